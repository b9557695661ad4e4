//! The data layouts of Linux on SPARC.

use super::{Endian, Features, FloatFormat, Layout, RecordView, Target, Tools, VaList};

pub const SPARC64: Target = Target {
    name: "sparc64",
    triple: "sparc64-linux-gnu",
    endian: Endian::Big,
    pointer_bytes: 8,
    align_of_64_bits: 8,
    char_is_signed: true,
    has_int128: true,
    long_double_format: FloatFormat::Quad,
    long_double: Layout::natural(16),
    max_align: 16,
    allows_unaligned_access: false,
    va_list: VaList::Pointer,
    least_argument_bytes: 8,
    record_view: RecordView::PlainFloats,
    has_processor_model: false,
    possible_features: Features::VIS,
    header_folder: "sparc",
    macros: "__sparc__ __sparc __sparc_v9__ __arch64__",
    tools: Tools {
        triple: "sparc64-linux-gnu",
        assembler_flags: "-K PIC -Av9 -64 -no-undeclared-regs",
        linker_flags: "-Wl,--push-state,--as-needed -latomic -Wl,--pop-state",
        emulator: Some("qemu-sparc64"),
        packages: "libc6-dev-sparc64-cross",
    },
};

/// V8+: the 32-bit ABI, with V9's instructions.
pub const SPARC: Target = Target {
    name: "sparc",
    triple: "sparc-linux-gnu",
    pointer_bytes: 4,
    has_int128: false,
    long_double: Layout { size: 16, align: 8 },
    max_align: 8,
    least_argument_bytes: 4,
    record_view: RecordView::Whole,
    macros: "__sparc__ __sparc __sparc_v9__ __LONG_DOUBLE_128__",
    tools: Tools {
        assembler_flags: "-K PIC -Av8plus -32",
        linker_flags: "-m32 -Wl,--push-state,--as-needed -latomic -Wl,--pop-state",
        emulator: Some("qemu-sparc32plus"),
        packages: "gcc-12-multilib-sparc64-linux-gnu libc6-dev-sparc-sparc64-cross",
        ..SPARC64.tools
    },
    ..SPARC64
};

pub const SPARC_V8: Target = Target {
    name: "sparc-v8",
    possible_features: Features::empty(),
    macros: "__sparc__ __sparc __sparc_v8__ __LONG_DOUBLE_128__",
    tools: Tools { assembler_flags: "-K PIC -Av8 -32", ..SPARC.tools },
    ..SPARC
};
