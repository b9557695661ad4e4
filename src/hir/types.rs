//! Interned types. A [`Type`] carries its qualifiers and the name that the source gave it, but its [`TypeKind`] sees
//! through both, so no user has to strip them.

use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Symbol;
use crate::define_index;
use crate::support::index::{PackedOption, PrimaryMap};
use crate::support::integer::IntegerFormat;
use crate::support::intern::Name;
use crate::support::source::Span;
use crate::target::{FloatFormat, Layout, Target};

define_index! {
    pub struct Type = "type";
}

define_index! {
    pub struct Record = "record";
}

define_index! {
    pub struct Enumeration = "enumeration";
}

define_index! {
    pub struct Signature = "signature";
}

define_index! {
    pub struct Typedef = "typedef";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Integer(IntegerKind),
    Float(FloatKind),
    /// Two values of an integer or a floating type.
    Complex(Type),
    Pointer(Type),
    /// The type of `nullptr`.
    NullPointer,
    Array(Type, Length),
    Vector(Type, u32),
    Function(Signature),
    Record(Record),
    Enumeration(Enumeration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    /// The value of this automatic variable, which never changes.
    Variable(Symbol),
    /// Variable, in a declaration that is never executed.
    Unspecified,
    Unknown,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
        const ATOMIC = 8;
    }
}

/// Declares the arithmetic kinds with their spellings, and a constant of [`Type`] for each.
macro_rules! basic_types {
    ($($family:ident $kinds:ident { $($kind:ident $constant:ident $spelling:literal,)* })*) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub enum $kinds { $($kind),* }

            impl $kinds {
                pub fn spelling(self) -> &'static str {
                    match self { $(Self::$kind => $spelling),* }
                }

                pub fn ty(self) -> Type {
                    match self { $(Self::$kind => Type::$constant),* }
                }
            }
        )*

        enum Basic { Void, $($($kind,)*)* }

        const BASIC_KINDS: &[TypeKind] = &[TypeKind::Void, $($(TypeKind::$family($kinds::$kind),)*)*];

        impl Type {
            pub const VOID: Type = Type(Basic::Void as u32);
            $($(pub const $constant: Type = Type(Basic::$kind as u32);)*)*
        }
    };
}

// Each family is in rising order of conversion rank.
basic_types! {
    Integer IntegerKind {
        Bool BOOL "_Bool",
        Char CHAR "char",
        SignedChar SIGNED_CHAR "signed char",
        UnsignedChar UNSIGNED_CHAR "unsigned char",
        Short SHORT "short",
        UnsignedShort UNSIGNED_SHORT "unsigned short",
        Int INT "int",
        UnsignedInt UNSIGNED_INT "unsigned int",
        Long LONG "long",
        UnsignedLong UNSIGNED_LONG "unsigned long",
        LongLong LONG_LONG "long long",
        UnsignedLongLong UNSIGNED_LONG_LONG "unsigned long long",
        Int128 INT128 "__int128",
        UnsignedInt128 UNSIGNED_INT128 "unsigned __int128",
    }
    Float FloatKind {
        Float FLOAT "float",
        Float32 FLOAT32 "_Float32",
        Float32x FLOAT32X "_Float32x",
        Double DOUBLE "double",
        Float64 FLOAT64 "_Float64",
        Float64x FLOAT64X "_Float64x",
        LongDouble LONG_DOUBLE "long double",
        Float128 FLOAT128 "_Float128",
    }
}

impl IntegerKind {
    /// The unsigned kind of the same rank.
    pub fn unsigned(self) -> Self {
        match self {
            Self::Char | Self::SignedChar => Self::UnsignedChar,
            Self::Short => Self::UnsignedShort,
            Self::Int => Self::UnsignedInt,
            Self::Long => Self::UnsignedLong,
            Self::LongLong => Self::UnsignedLongLong,
            Self::Int128 => Self::UnsignedInt128,
            unsigned => unsigned,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeData {
    pub kind: TypeKind,
    /// Those of an array are those of its elements.
    pub qualifiers: Qualifiers,
    pub typedef: PackedOption<Typedef>,
    /// Replaces the natural alignment, unless it is zero.
    pub align: u32,
    /// An access of this type may overlap one of any other.
    pub may_alias: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct TypedefData {
    pub name: Name,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct SignatureData {
    pub result: Type,
    pub parameters: Box<[Type]>,
    pub is_variadic: bool,
    /// Without a prototype, callers pass whatever they have.
    pub has_prototype: bool,
    pub calling: crate::target::Calling,
}

#[derive(Clone, Debug)]
pub struct RecordData {
    pub tag: Option<Name>,
    pub span: Span,
    pub is_union: bool,
    pub fields: Vec<Field>,
    /// `None` until the record is complete.
    pub layout: Option<Layout>,
    /// The argument of the `#pragma pack` under which it was laid out.
    pub field_align_limit: Option<u32>,
    /// A union that is passed as its first field is.
    pub is_transparent: bool,
    pub may_alias: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// An anonymous record and a padding bit-field have none.
    pub name: Option<Name>,
    pub ty: Type,
    pub span: Span,
    /// In bytes. For a bit-field, that of its unit.
    pub offset: u64,
    /// The alignment that the field has in every aligned record.
    pub align: u32,
    /// The least alignment that the source demands, or zero.
    pub demanded_align: u32,
    /// By its own or its record's attribute, as opposed to a pragma.
    pub is_packed: bool,
    pub bits: Option<BitField>,
}

/// A bit-field's position in its *unit*: the bytes, read as one integer, that an access may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub unit_bytes: u8,
    /// The number of less significant bits in the unit.
    pub shift: u8,
    pub width: u8,
}

#[derive(Clone, Debug)]
pub struct EnumerationData {
    pub tag: Option<Name>,
    pub span: Span,
    /// `None` until the enumeration is complete.
    pub underlying: Option<IntegerKind>,
    pub enumerators: Vec<(Name, i128)>,
}

pub struct Types {
    pub target: &'static Target,
    char_is_signed: bool,
    /// Each type, with its unqualified version.
    entries: PrimaryMap<Type, (TypeData, Type)>,
    interned: FxHashMap<TypeData, Type>,
    pub records: PrimaryMap<Record, RecordData>,
    pub enumerations: PrimaryMap<Enumeration, EnumerationData>,
    pub signatures: PrimaryMap<Signature, SignatureData>,
    pub typedefs: PrimaryMap<Typedef, TypedefData>,
}

/// Making types.
impl Types {
    pub fn new(target: &'static Target, char_is_signed: bool) -> Self {
        let mut types = Self {
            target,
            char_is_signed,
            entries: PrimaryMap::new(),
            interned: FxHashMap::default(),
            records: PrimaryMap::new(),
            enumerations: PrimaryMap::new(),
            signatures: PrimaryMap::new(),
            typedefs: PrimaryMap::new(),
        };
        for &kind in BASIC_KINDS {
            types.of_kind(kind);
        }
        types
    }

    pub fn intern(&mut self, data: TypeData) -> Type {
        if let Some(&ty) = self.interned.get(&data) {
            return ty;
        }
        let unqualified = (!data.qualifiers.is_empty()).then(|| {
            let kind = match data.kind {
                TypeKind::Array(element, length) => TypeKind::Array(self.unqualified(element), length),
                kind => kind,
            };
            let typedef = data.typedef.expand().filter(|&typedef| self.qualifiers(self[typedef].ty).is_empty());
            self.intern(TypeData { kind, qualifiers: Qualifiers::empty(), typedef: typedef.into(), ..data })
        });
        let ty = self.entries.push((data, unqualified.unwrap_or(self.entries.next_key())));
        self.interned.insert(data, ty);
        ty
    }

    pub fn of_kind(&mut self, kind: TypeKind) -> Type {
        let qualifiers = match kind {
            TypeKind::Array(element, _) => self.qualifiers(element),
            _ => Qualifiers::empty(),
        };
        self.intern(TypeData { kind, qualifiers, typedef: None.into(), align: 0, may_alias: false })
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        self.of_kind(TypeKind::Pointer(pointee))
    }

    pub fn array_of(&mut self, element: Type, length: Length) -> Type {
        self.of_kind(TypeKind::Array(element, length))
    }

    pub fn function(&mut self, signature: SignatureData) -> Type {
        let signature = self.signatures.push(signature);
        self.of_kind(TypeKind::Function(signature))
    }

    /// `ty` with more qualifiers.
    pub fn qualified(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        let mut data = self[ty];
        if data.qualifiers.contains(qualifiers) {
            return ty;
        }
        data.qualifiers |= qualifiers;
        if let TypeKind::Array(element, length) = data.kind {
            data.kind = TypeKind::Array(self.qualified(element, qualifiers), length);
        }
        self.intern(data)
    }

    /// `ty` under a new name.
    pub fn named(&mut self, typedef: TypedefData) -> Type {
        let data = self[typedef.ty];
        let typedef = self.typedefs.push(typedef).into();
        self.intern(TypeData { typedef, ..data })
    }
}

/// Asking about types.
impl Types {
    pub fn kind(&self, ty: Type) -> TypeKind {
        self[ty].kind
    }

    pub fn qualifiers(&self, ty: Type) -> Qualifiers {
        self[ty].qualifiers
    }

    pub fn unqualified(&self, ty: Type) -> Type {
        self.entries[ty].1
    }

    /// The unsigned integer as wide as a pointer: `size_t`.
    pub fn size_type(&self) -> Type {
        if self.target.pointer_bytes == 8 { Type::UNSIGNED_LONG } else { Type::UNSIGNED_INT }
    }

    /// The signed integer as wide as a pointer: `ptrdiff_t`.
    pub fn index_type(&self) -> Type {
        if self.target.pointer_bytes == 8 { Type::LONG } else { Type::INT }
    }

    /// The first integer type with this format.
    pub fn integer_with(&self, format: IntegerFormat) -> Option<Type> {
        BASIC_KINDS.iter().find_map(|&kind| match kind {
            TypeKind::Integer(IntegerKind::Bool | IntegerKind::Char) => None,
            TypeKind::Integer(kind) if self.format_of_integer(kind) == format => Some(kind.ty()),
            _ => None,
        })
    }

    /// The kind of an integer, or of the integer under an enumeration.
    pub fn integer_kind(&self, ty: Type) -> Option<IntegerKind> {
        match self.kind(ty) {
            TypeKind::Integer(kind) => Some(kind),
            TypeKind::Enumeration(enumeration) => self[enumeration].underlying,
            _ => None,
        }
    }

    pub fn format_of_integer(&self, kind: IntegerKind) -> IntegerFormat {
        use IntegerKind::*;
        // With only constants in its arms, a match becomes a table.
        let bits = match kind {
            Bool | Char | SignedChar | UnsignedChar => 8,
            Short | UnsignedShort => 16,
            Int | UnsignedInt => 32,
            Long | UnsignedLong => 0,
            LongLong | UnsignedLongLong => 64,
            Int128 | UnsignedInt128 => 128,
        };
        let is_signed = matches!(kind, SignedChar | Short | Int | Long | LongLong | Int128);
        IntegerFormat {
            bits: if bits == 0 { self.target.pointer_bytes * 8 } else { bits },
            signed: is_signed || kind == Char && self.char_is_signed,
        }
    }

    /// The format of an integer, an enumeration or a pointer.
    pub fn integer_format(&self, ty: Type) -> Option<IntegerFormat> {
        match self.kind(ty) {
            TypeKind::Pointer(_) | TypeKind::NullPointer => {
                Some(IntegerFormat::unsigned(self.target.pointer_bytes * 8))
            }
            _ => self.integer_kind(ty).map(|kind| self.format_of_integer(kind)),
        }
    }

    pub fn float_format(&self, ty: Type) -> Option<FloatFormat> {
        let TypeKind::Float(kind) = self.kind(ty) else { return None };
        Some(match kind {
            FloatKind::Float | FloatKind::Float32 => FloatFormat::Single,
            FloatKind::Double | FloatKind::Float32x | FloatKind::Float64 => FloatFormat::Double,
            FloatKind::LongDouble | FloatKind::Float64x => self.target.long_double_format,
            FloatKind::Float128 => FloatFormat::Quad,
        })
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// The type of the parts of an array, a vector or a complex number.
    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Array(element, _) | TypeKind::Vector(element, _) | TypeKind::Complex(element) => Some(element),
            _ => None,
        }
    }

    /// The type of the parts of `ty`, or else `ty` itself.
    pub fn element_or_self(&self, ty: Type) -> Type {
        self.element(ty).unwrap_or(ty)
    }

    pub fn record(&self, ty: Type) -> Option<&RecordData> {
        match self.kind(ty) {
            TypeKind::Record(record) => Some(&self[record]),
            _ => None,
        }
    }

    pub fn fields(&self, ty: Type) -> &[Field] {
        self.record(ty).map_or(&[], |record| &record.fields)
    }

    /// Whether C forbids assigning to an object of this type (C17 6.3.2.1p1).
    pub fn has_constant_part(&self, ty: Type) -> bool {
        self.has_constant_part_outside(ty, &mut FxHashSet::default())
    }

    fn has_constant_part_outside(&self, ty: Type, seen: &mut FxHashSet<Record>) -> bool {
        self.qualifiers(ty).contains(Qualifiers::CONST)
            || match self.kind(ty) {
                TypeKind::Array(element, _) => self.has_constant_part_outside(element, seen),
                TypeKind::Record(record) if seen.insert(record) => {
                    self[record].fields.iter().any(|field| self.has_constant_part_outside(field.ty, seen))
                }
                _ => false,
            }
    }

    pub fn signature(&self, ty: Type) -> Option<&SignatureData> {
        match self.kind(ty) {
            TypeKind::Function(signature) => Some(&self[signature]),
            _ => None,
        }
    }

    pub fn is_void(&self, ty: Type) -> bool {
        self.kind(ty) == TypeKind::Void
    }

    pub fn is_bool(&self, ty: Type) -> bool {
        self.integer_kind(ty) == Some(IntegerKind::Bool)
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        self.integer_kind(ty).is_some()
    }

    pub fn is_signed(&self, ty: Type) -> bool {
        self.integer_format(ty).is_some_and(|format| format.signed)
    }

    pub fn is_float(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Float(_))
    }

    pub fn is_complex(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Complex(_))
    }

    pub fn is_real(&self, ty: Type) -> bool {
        self.is_integer(ty) || self.is_float(ty)
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_real(ty) || self.is_complex(ty)
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer(_))
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || matches!(self.kind(ty), TypeKind::Pointer(_) | TypeKind::NullPointer)
    }

    pub fn is_array(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..))
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Vector(..))
    }

    pub fn is_record(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Record(_))
    }

    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Function(_))
    }

    /// Whether the size is known only at run time.
    pub fn has_variable_size(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Array(_, Length::Variable(_) | Length::Unspecified) => true,
            TypeKind::Array(element, _) => self.has_variable_size(element),
            _ => false,
        }
    }

    /// Whether a variable length takes part in the type, if only behind a pointer.
    pub fn is_variably_modified(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Array(_, Length::Variable(_) | Length::Unspecified) => true,
            TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => self.is_variably_modified(inner),
            TypeKind::Function(signature) => self.is_variably_modified(self[signature].result),
            _ => false,
        }
    }

    /// Whether objects of this type can exist.
    pub fn is_complete(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Array(_, Length::Unknown) => false,
            TypeKind::Record(record) => self[record].layout.is_some(),
            TypeKind::Enumeration(enumeration) => self[enumeration].underlying.is_some(),
            _ => true,
        }
    }
}

impl Index<Type> for Types {
    type Output = TypeData;

    fn index(&self, ty: Type) -> &TypeData {
        &self.entries[ty].0
    }
}

index_arenas! { Types:
    records: Record => RecordData,
    enumerations: Enumeration => EnumerationData,
    signatures: Signature => SignatureData,
    typedefs: Typedef => TypedefData,
}
