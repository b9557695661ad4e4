//! The answers to `__has_builtin`, `__has_attribute` and `__has_c_attribute`.

pub fn has_builtin(name: &[u8]) -> bool {
    name.starts_with(b"__builtin_")
}

pub fn has_attribute(name: &[u8]) -> bool {
    matches!(name, b"aligned" | b"packed" | b"cleanup")
}

/// The date of the standard attribute's specification, or 0.
pub fn has_c_attribute(_name: &[u8]) -> u32 {
    0
}
