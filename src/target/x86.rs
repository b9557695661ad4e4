//! The data layouts of the System V ABIs for x86-64 and i386.

use super::{Endian, Features, FloatFormat, Layout, RecordView, Target, Tools, VaList};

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
    least_argument_bytes: 4,
    record_view: RecordView::Whole,
    has_processor_model: true,
    possible_features: Features::all().difference(Features::VIS),
    header_folder: "x86",
    macros: "__x86_64__ __x86_64 __amd64__ __amd64 __GCC_ASM_FLAG_OUTPUTS__ __SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__ __SIZEOF_FLOAT128__=16",
    tools: Tools {
        triple: "x86_64-linux-gnu",
        assembler_flags: "",
        linker_flags: "",
        emulator: None,
        packages: "libc6-dev",
    },
};

pub const X86: Target = Target {
    name: "x86",
    triple: "i686-linux-gnu",
    pointer_bytes: 4,
    align_of_64_bits: 4,
    has_int128: false,
    long_double: Layout { size: 12, align: 4 },
    va_list: VaList::Pointer,
    record_view: RecordView::AlignedMembers,
    macros: "__i386__ __i386 __i686__ __i686 __GCC_ASM_FLAG_OUTPUTS__ __SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__ __SIZEOF_FLOAT128__=16",
    tools: Tools {
        triple: "i686-linux-gnu",
        assembler_flags: "--32",
        linker_flags: "-Wl,--push-state,--as-needed -latomic -Wl,--pop-state",
        emulator: None,
        packages: "libc6-dev-i386-cross",
    },
    ..X86_64
};
