//! Types as C writes them.

use crate::hir::{Length, Qualifiers, Type, TypeKind, Types};
use crate::support::intern::{Interner, Name};

const QUALIFIERS: [(Qualifiers, &str); 4] = [
    (Qualifiers::CONST, "const"),
    (Qualifiers::VOLATILE, "volatile"),
    (Qualifiers::RESTRICT, "restrict"),
    (Qualifiers::ATOMIC, "_Atomic"),
];

pub fn qualifiers(set: Qualifiers) -> String {
    let words: Vec<_> = QUALIFIERS.iter().filter(|(flag, _)| set.contains(*flag)).map(|(_, word)| *word).collect();
    words.join(" ")
}

/// A type in quotes, for a message, followed by what its typedef names stand for.
pub fn quoted(types: &Types, names: &Interner, ty: Type) -> String {
    let written = Speller { types, names, uses_typedefs: true }.declare(ty, String::new());
    let resolved = Speller { types, names, uses_typedefs: false }.declare(ty, String::new());
    if written == resolved || resolved.contains(ANONYMOUS) {
        format!("'{written}'")
    } else {
        format!("'{written}' (aka '{resolved}')")
    }
}

const ANONYMOUS: &str = "<anonymous>";

/// A message has no use for more of a declarator, and typedefs can make one exponentially long.
const MAX_DECLARATOR_BYTES: usize = 300;

#[derive(Clone, Copy)]
struct Speller<'a> {
    types: &'a Types,
    names: &'a Interner,
    uses_typedefs: bool,
}

impl Speller<'_> {
    /// A declaration that gives `declarator` the type `ty`.
    fn declare(self, ty: Type, declarator: String) -> String {
        let data = &self.types[ty];
        if let Some(typedef) = data.typedef.expand().filter(|_| self.uses_typedefs) {
            let typedef = &self.types[typedef];
            let added = qualifiers(data.qualifiers - self.types.qualifiers(typedef.ty));
            return join(&join(&added, &self.names.text(typedef.name)), &declarator);
        }
        if declarator.len() > MAX_DECLARATOR_BYTES {
            return format!("... {declarator}");
        }
        let bound = || if declarator.starts_with('*') { format!("({declarator})") } else { declarator.clone() };
        let specifier = match data.kind {
            TypeKind::Pointer(pointee) => {
                return self.declare(pointee, format!("*{}", join(&qualifiers(data.qualifiers), &declarator)));
            }
            TypeKind::Array(element, length) => {
                let length = match length {
                    Length::Fixed(length) => length.to_string(),
                    Length::Variable(_) | Length::Unspecified => "*".into(),
                    Length::Unknown => String::new(),
                };
                return self.declare(element, format!("{}[{length}]", bound()));
            }
            TypeKind::Function(_) => {
                let signature = self.types.signature(ty).expect("a function has a signature");
                return self.declare(signature.result, format!("{}({})", bound(), self.parameters(signature)));
            }
            TypeKind::Void => "void".into(),
            TypeKind::NullPointer => "nullptr_t".into(),
            TypeKind::Integer(kind) => kind.spelling().into(),
            TypeKind::Float(kind) => kind.spelling().into(),
            TypeKind::Complex(part) => format!("_Complex {}", self.declare(part, String::new())),
            TypeKind::Vector(lane, lanes) => format!("__vector({lanes}) {}", self.declare(lane, String::new())),
            TypeKind::Record(record) => {
                let record = &self.types[record];
                self.tagged(if record.is_union { "union" } else { "struct" }, record.tag)
            }
            TypeKind::Enumeration(enumeration) => self.tagged("enum", self.types[enumeration].tag),
        };
        join(&join(&qualifiers(data.qualifiers), &specifier), &declarator)
    }

    fn parameters(self, signature: &crate::hir::SignatureData) -> String {
        if !signature.has_prototype {
            return String::new();
        }
        let speller = Self { uses_typedefs: true, ..self };
        let mut list: Vec<_> = signature.parameters.iter().map(|&ty| speller.declare(ty, String::new())).collect();
        list.extend(signature.is_variadic.then(|| "...".into()));
        if list.is_empty() { "void".into() } else { list.join(", ") }
    }

    fn tagged(self, keyword: &str, tag: Option<Name>) -> String {
        format!("{keyword} {}", tag.map_or(ANONYMOUS.into(), |tag| self.names.text(tag)))
    }
}

fn join(first: &str, second: &str) -> String {
    let space = if first.is_empty() || second.is_empty() || second.starts_with('[') { "" } else { " " };
    format!("{first}{space}{second}")
}
