//! The answers to `__has_builtin`, `__has_attribute` and `__has_c_attribute`, from the tables that the checker uses.

use super::check::attribute::{self, Treatment};
use super::check::builtin::Builtin;
use super::check::library;
use super::keyword;

pub fn has_builtin(name: &[u8]) -> bool {
    let plain = name.strip_prefix(b"__builtin_").unwrap_or(name);
    Builtin::find(name).is_some() || keyword::is_builtin(name) || library::find(plain).is_some()
}

pub fn has_attribute(name: &[u8]) -> bool {
    !matches!(attribute::treatment(name), None | Some(Treatment::Ineffective | Treatment::Refused))
}

/// The date of the standard attribute's specification (C23 6.7.13), or 0.
pub fn has_c_attribute(name: &[u8]) -> u32 {
    match attribute::bare(name) {
        b"deprecated" => 201904,
        b"fallthrough" => 201910,
        b"nodiscard" => 202003,
        b"maybe_unused" => 202106,
        b"noreturn" | b"_Noreturn" => 202202,
        b"reproducible" | b"unsequenced" => 202207,
        _ => 0,
    }
}
