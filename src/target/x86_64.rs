//! The data layout of the System V ABI for x86-64.

use super::{Endian, FloatFormat, Layout, Target, VaList};

pub const X86_64: Target = Target {
    name: "x86_64",
    triple: "x86_64-linux-gnu",
    endian: Endian::Little,
    pointer_bytes: 8,
    align_of_64_bits: 8,
    char_is_signed: true,
    has_int128: true,
    long_double_format: FloatFormat::Extended,
    long_double: Layout::natural(16),
    max_align: 16,
    allows_unaligned_access: true,
    va_list: VaList::Record(Layout { size: 24, align: 8 }),
    header_folder: "x86",
    macros: &[
        ("__x86_64__", "1"),
        ("__x86_64", "1"),
        ("__amd64__", "1"),
        ("__amd64", "1"),
        ("__GCC_ASM_FLAG_OUTPUTS__", "1"),
        ("__SSE__", "1"),
        ("__SSE2__", "1"),
        ("__SIZEOF_FLOAT128__", "16"),
        ("__SSE_MATH__", "1"),
        ("__SSE2_MATH__", "1"),
    ],
};
