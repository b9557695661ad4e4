//! What a debugger needs to know of the source: types, scopes and variables. No pass reads it, and it keeps nothing
//! alive.

use std::sync::Arc;

use super::{Location, Symbol, Variable};
use crate::define_index;
use crate::support::index::{PackedOption, PrimaryMap, SecondaryMap};

define_index! {
    pub struct SourceType = "type";
}
define_index! {
    /// The body of a function, or a block in it that declares something.
    pub struct Scope = "scope";
}

#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// The folder that relative file names start from.
    pub directory: String,
    pub types: PrimaryMap<SourceType, TypeEntry>,
    pub scopes: PrimaryMap<Scope, ScopeEntry>,
    /// The objects of file scope.
    pub objects: Vec<Declaration>,
    pub scope_at: SecondaryMap<Location, PackedOption<Scope>>,
}

/// Nothing stands for `void`.
pub type MaybeType = Option<SourceType>;

#[derive(Clone, Debug)]
pub enum TypeEntry {
    Base {
        name: String,
        bytes: u64,
        encoding: Encoding,
    },
    Pointer(MaybeType),
    Qualified(Qualifier, MaybeType),
    Typedef(String, MaybeType),
    Array {
        element: MaybeType,
        length: Option<u64>,
        is_vector: bool,
    },
    /// An incomplete record has no size.
    Record {
        tag: Option<String>,
        is_union: bool,
        bytes: Option<u64>,
        members: Vec<Member>,
    },
    Enumeration {
        tag: Option<String>,
        bytes: u64,
        underlying: MaybeType,
        enumerators: Vec<(String, i128)>,
    },
    Function {
        result: MaybeType,
        parameters: Vec<MaybeType>,
        is_variadic: bool,
        has_prototype: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    Boolean,
    Signed,
    Unsigned,
    SignedCharacter,
    UnsignedCharacter,
    Float,
    ComplexFloat,
    ComplexInteger,
}

#[derive(Clone, Copy, Debug)]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Atomic,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: Option<String>,
    pub ty: MaybeType,
    /// From the start of the record, in the order in which the target allocates bits.
    pub bit_offset: u64,
    pub bit_width: Option<u8>,
}

#[derive(Clone, Debug)]
pub struct ScopeEntry {
    pub parent: Option<Scope>,
    /// For the body of a function, its declaration.
    pub function: Option<Declaration>,
    pub declarations: Vec<Declaration>,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub ty: MaybeType,
    pub location: Option<Location>,
    pub holder: Holder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Static(Symbol),
    Parameter(Variable),
    Local(Variable),
    /// The variable holds the object's address.
    Indirect(Variable),
}

/// The call through which an instruction was inlined, and the calls through which that one was.
#[derive(Debug)]
pub struct InlinedCall {
    pub callee: Symbol,
    pub location: Option<Location>,
    pub outer: Option<Arc<InlinedCall>>,
}

impl DebugInfo {
    /// A scope and those around it, up to the function's body.
    pub fn enclosing(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(scope), |&inner| self.scopes[inner].parent)
    }
}
