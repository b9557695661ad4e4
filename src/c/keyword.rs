//! The reserved words, and the dialects that reserve them.

use super::dialect::{Dialect, Standard};
use crate::hir::{FloatKind, Qualifiers};
use crate::support::index::SecondaryMap;
use crate::support::intern::{Interner, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Storage(StorageClass),
    ThreadLocal,
    Constexpr,
    Inline,
    Noreturn,
    Qualifier(Qualifiers),
    Base(BaseType),
    Short,
    Long,
    Signed,
    Unsigned,
    Complex,
    Struct,
    Union,
    Enum,
    Typeof,
    TypeofUnqualified,
    AutoType,
    VaList,
    /// A type specifier that this compiler refuses.
    UnsupportedType,
    Alignas,
    Attribute,

    Asm,
    Break,
    Case,
    Continue,
    Default,
    Do,
    Else,
    For,
    Goto,
    If,
    LocalLabel,
    Return,
    StaticAssert,
    Switch,
    While,

    Alignof,
    ChooseExpr,
    ConvertVector,
    Extension,
    False,
    FunctionName,
    Generic,
    Imaginary,
    Nullptr,
    Offsetof,
    Real,
    Sizeof,
    True,
    TypesCompatible,
    VaArg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageClass {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

/// The type specifiers that exclude each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseType {
    Void,
    Bool,
    Char,
    Int,
    Int128,
    Float(FloatKind),
}

use Keyword::*;

const ALWAYS: &[(&str, Keyword)] = &[
    ("typedef", Storage(StorageClass::Typedef)),
    ("extern", Storage(StorageClass::Extern)),
    ("static", Storage(StorageClass::Static)),
    ("auto", Storage(StorageClass::Auto)),
    ("register", Storage(StorageClass::Register)),
    ("_Thread_local __thread", ThreadLocal),
    ("__inline __inline__", Inline),
    ("_Noreturn", Noreturn),
    ("const __const __const__", Qualifier(Qualifiers::CONST)),
    ("volatile __volatile __volatile__", Qualifier(Qualifiers::VOLATILE)),
    ("__restrict __restrict__", Qualifier(Qualifiers::RESTRICT)),
    ("_Atomic", Qualifier(Qualifiers::ATOMIC)),
    ("void", Base(BaseType::Void)),
    ("_Bool", Base(BaseType::Bool)),
    ("char", Base(BaseType::Char)),
    ("int", Base(BaseType::Int)),
    ("__int128 __int128__", Base(BaseType::Int128)),
    ("float", Base(BaseType::Float(FloatKind::Float))),
    ("double", Base(BaseType::Float(FloatKind::Double))),
    ("_Float32", Base(BaseType::Float(FloatKind::Float32))),
    ("_Float32x", Base(BaseType::Float(FloatKind::Float32x))),
    ("_Float64", Base(BaseType::Float(FloatKind::Float64))),
    ("_Float64x", Base(BaseType::Float(FloatKind::Float64x))),
    ("_Float128 __float128", Base(BaseType::Float(FloatKind::Float128))),
    ("short", Short),
    ("long", Long),
    ("signed __signed __signed__", Signed),
    ("unsigned", Unsigned),
    ("_Complex __complex __complex__", Complex),
    ("struct", Struct),
    ("union", Union),
    ("enum", Enum),
    ("__typeof __typeof__", Typeof),
    ("__typeof_unqual __typeof_unqual__", TypeofUnqualified),
    ("__auto_type", AutoType),
    ("__builtin_va_list", VaList),
    ("_BitInt _Decimal32 _Decimal64 _Decimal128 _Float16 _Imaginary", UnsupportedType),
    ("_Alignas", Alignas),
    ("__attribute __attribute__", Attribute),
    ("__asm __asm__", Asm),
    ("break", Break),
    ("case", Case),
    ("continue", Continue),
    ("default", Default),
    ("do", Do),
    ("else", Else),
    ("for", For),
    ("goto", Goto),
    ("if", If),
    ("__label__", LocalLabel),
    ("return", Return),
    ("_Static_assert", StaticAssert),
    ("switch", Switch),
    ("while", While),
    ("_Alignof __alignof __alignof__", Alignof),
    ("__builtin_choose_expr", ChooseExpr),
    ("__builtin_convertvector", ConvertVector),
    ("__extension__", Extension),
    ("__func__ __FUNCTION__ __PRETTY_FUNCTION__", FunctionName),
    ("_Generic", Generic),
    ("__imag __imag__", Imaginary),
    ("__builtin_offsetof", Offsetof),
    ("__real __real__", Real),
    ("sizeof", Sizeof),
    ("__builtin_types_compatible_p", TypesCompatible),
    ("__builtin_va_arg", VaArg),
];

const GNU: &[(&str, Keyword)] = &[("asm", Asm), ("inline", Inline), ("typeof", Typeof)];

const SINCE_C99: &[(&str, Keyword)] = &[("inline", Inline), ("restrict", Qualifier(Qualifiers::RESTRICT))];

const SINCE_C23: &[(&str, Keyword)] = &[
    ("alignas", Alignas),
    ("alignof", Alignof),
    ("bool", Base(BaseType::Bool)),
    ("constexpr", Constexpr),
    ("false", False),
    ("nullptr", Nullptr),
    ("static_assert", StaticAssert),
    ("thread_local", ThreadLocal),
    ("true", True),
    ("typeof", Typeof),
    ("typeof_unqual", TypeofUnqualified),
];

/// The keyword, if any, that each name is.
pub fn table(names: &mut Interner, dialect: &Dialect) -> SecondaryMap<Name, Option<Keyword>> {
    let groups = [
        (ALWAYS, true),
        (GNU, !dialect.strict_iso),
        (SINCE_C99, dialect.standard >= Standard::C99),
        (SINCE_C23, dialect.standard >= Standard::C23),
    ];
    let mut table = SecondaryMap::new();
    for &(spellings, keyword) in groups.iter().filter(|(_, reserved)| *reserved).flat_map(|(group, _)| *group) {
        for spelling in spellings.split(' ') {
            table[names.intern(spelling.as_bytes())] = Some(keyword);
        }
    }
    table
}

/// Whether `name` is a builtin with a syntax of its own.
pub fn is_builtin(name: &[u8]) -> bool {
    name.starts_with(b"__builtin_") && ALWAYS.iter().any(|(spelling, _)| spelling.as_bytes() == name)
}

impl Keyword {
    /// Whether it can start a type name.
    pub fn starts_type(self) -> bool {
        let is_modifier =
            matches!(self, Qualifier(_) | Short | Long | Signed | Unsigned | Complex | Alignas | Attribute);
        let is_computed = matches!(self, Typeof | TypeofUnqualified | AutoType | VaList | UnsupportedType);
        is_modifier || is_computed || matches!(self, Base(_) | Struct | Union | Enum)
    }

    pub fn starts_declaration(self) -> bool {
        self.starts_type() || matches!(self, Storage(_) | ThreadLocal | Constexpr | Inline | Noreturn | StaticAssert)
    }
}
