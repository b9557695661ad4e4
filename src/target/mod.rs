//! The data layout of each machine. Every size, alignment and format comes from here, never from the host.

mod calling;
mod features;
mod processor;
mod sparc;
mod x86;

pub use crate::support::float::FloatFormat;
pub use calling::Calling;
pub use features::Features;
pub use processor::{Caches, Processor, VectorUnit};
pub use sparc::{SPARC, SPARC_V8, SPARC64};
pub use x86::{X86, X86_64};

/// Every machine that the compiler can generate code for.
pub const TARGETS: &[&Target] = &[&X86_64, &X86, &SPARC, &SPARC_V8, &SPARC64];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    Little,
    Big,
}

/// What an atomic access or a fence promises about the order of other accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryOrder {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

/// Size and alignment in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
}

impl Layout {
    /// A scalar that is aligned to its size.
    pub const fn natural(size: u32) -> Self {
        Self { size: size as u64, align: size }
    }
}

/// What a `va_list` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VaList {
    /// A pointer to the next argument.
    Pointer,
    /// An array of one record with this layout.
    Record(Layout),
}

/// What a calling convention sees of the members of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordView {
    Whole,
    /// A member of 16 bytes counts only if every record around it is aligned for it.
    AlignedMembers,
    /// The floats in a union, an array or a packed record count as integers.
    PlainFloats,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    /// The name in `-coins:target=` and in LIR text.
    pub name: &'static str,
    /// The GNU triple, which also names the multiarch folders.
    pub triple: &'static str,
    pub endian: Endian,
    /// The size of a pointer and of `long`.
    pub pointer_bytes: u32,
    /// The alignment of 64-bit integers and of `double` inside records.
    pub align_of_64_bits: u32,
    pub char_is_signed: bool,
    pub has_int128: bool,
    pub long_double_format: FloatFormat,
    pub long_double: Layout,
    /// The alignment of the stack at a call, and of `max_align_t`.
    pub max_align: u32,
    pub allows_unaligned_access: bool,
    pub va_list: VaList,
    /// A narrower integer is extended to this size when it is passed or returned.
    pub least_argument_bytes: u32,
    pub record_view: RecordView,
    /// libgcc has the model of the processor that `__builtin_cpu_supports` reads.
    pub has_processor_model: bool,
    /// Those that some processor of this machine has.
    pub possible_features: Features,
    /// The folder under `runtime/include` with the headers that only this family of machines has.
    pub header_folder: &'static str,
    /// The macros that name the machine, as `-D` would take them.
    pub macros: &'static str,
    pub tools: Tools,
}

/// The outside programs that make and run a machine's executables. Lists are words between blanks.
#[derive(Debug, PartialEq, Eq)]
pub struct Tools {
    /// What the names of the cross assembler and link driver start with, and the folder of their C library.
    pub triple: &'static str,
    pub assembler_flags: &'static str,
    /// They follow the inputs.
    pub linker_flags: &'static str,
    pub emulator: Option<&'static str>,
    /// The Debian packages with the C library.
    pub packages: &'static str,
}

impl Target {
    fn has_sse(&self) -> bool {
        self.possible_features.contains(Features::SSE3)
    }

    pub fn by_name(name: &str) -> Option<&'static Target> {
        TARGETS.iter().copied().find(|target| target.name == name)
    }

    /// The target when the user names none.
    pub fn host() -> &'static Target {
        &X86_64
    }
}
