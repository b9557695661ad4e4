//! Types: their spelling in declarators, and the definitions that a spelling needs before it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Thing, identifier};
use super::{Writer, attributes};
use crate::hir::{
    Enumeration, IntegerKind, Length, Qualifiers, Record, SignatureData, Type, TypeData, TypeKind, Typedef,
};
use crate::support::intern::Name;

const VA_LIST: &str = "__builtin_va_list";

#[derive(Default)]
pub struct Progress {
    mentioned: FxHashSet<Record>,
    completed: FxHashSet<Record>,
    records_under_way: usize,
    enumerations: FxHashSet<Enumeration>,
    /// Those of them that were defined with a tag.
    tagged: FxHashSet<Enumeration>,
    /// The typedefs of our own, for what only an attribute can say.
    invented: FxHashMap<TypeData, String>,
    enumerators: Option<FxHashMap<(Name, i128), (Enumeration, usize)>>,
}

impl Writer<'_> {
    pub(super) fn type_name(&mut self, ty: Type) -> String {
        self.declaration(ty, String::new())
    }

    /// Declares `inner`, a name or a part of a declarator, to have a type.
    pub(super) fn declaration(&mut self, ty: Type, inner: String) -> String {
        let types = &self.unit.types;
        if let Some((name, implied)) = self.typedef_name(ty) {
            return joined(&[&qualifiers(types.qualifiers(ty) - implied), &name, &inner]);
        }
        self.structural_declaration(ty, inner)
    }

    fn structural_declaration(&mut self, ty: Type, inner: String) -> String {
        let types = &self.unit.types;
        let qualifiers = qualifiers(types.qualifiers(ty));
        let tight = |inner: String| if inner.starts_with('*') { format!("({inner})") } else { inner };
        let base = match types.kind(ty) {
            TypeKind::Pointer(pointee) => {
                return self.declaration(pointee, format!("*{}", joined(&[&qualifiers, &inner])));
            }
            TypeKind::Array(element, _) if self.is_va_list_record(element) => VA_LIST.into(),
            TypeKind::Array(element, length) => {
                self.complete(element);
                let length = match length {
                    Length::Fixed(length) => length.to_string(),
                    Length::Variable(symbol) => self.length(symbol),
                    Length::Unspecified => "*".into(),
                    Length::Unknown => String::new(),
                };
                return self.declaration(element, format!("{}[{length}]", tight(inner)));
            }
            TypeKind::Function(signature) => {
                let signature = &types[signature];
                let outer = std::mem::replace(&mut self.body.is_in_prototype, true);
                let parameters = signature.parameters.iter().map(|&ty| self.parameter(ty, String::new())).collect();
                self.body.is_in_prototype = outer;
                return self.function_declaration(signature, tight(inner), parameters);
            }
            TypeKind::Void => "void".into(),
            TypeKind::NullPointer => return joined(&[&format!("void *{qualifiers}"), &inner]),
            TypeKind::Integer(IntegerKind::Char) if types.is_signed(ty) != types.target.char_is_signed => {
                if types.is_signed(ty) { "signed char" } else { "unsigned char" }.into()
            }
            TypeKind::Integer(kind) => kind.spelling().into(),
            TypeKind::Float(kind) => kind.spelling().into(),
            TypeKind::Complex(part) => format!("_Complex {}", self.type_name(part)),
            TypeKind::Record(record) => self.mention_record(record),
            TypeKind::Enumeration(enumeration) => self.enumeration(enumeration),
            TypeKind::Vector(..) => unreachable!("a vector has a typedef"),
        };
        joined(&[&qualifiers, &base, &inner])
    }

    pub(super) fn function_declaration(
        &mut self,
        signature: &SignatureData,
        name: String,
        mut parameters: Vec<String>,
    ) -> String {
        if signature.is_variadic && !parameters.is_empty() {
            parameters.push("...".into());
        } else if parameters.is_empty() && signature.has_prototype && !signature.is_variadic {
            parameters.push("void".into());
        }
        let declaration = self.declaration(signature.result, format!("{name}({})", parameters.join(", ")));
        signature.calling.attribute() + &declaration
    }

    /// A pointer to an array is written as an array of them.
    pub(super) fn parameter(&mut self, ty: Type, name: String) -> String {
        let types = &self.unit.types;
        match types.pointee(ty).filter(|_| types[ty].typedef.is_none()) {
            Some(pointee) if self.is_va_list_record(pointee) => joined(&[VA_LIST, &name]),
            Some(pointee) if types.is_array(pointee) && types.is_complete(pointee) => {
                self.declaration(pointee, format!("{name}[{}]", qualifiers(types.qualifiers(ty))))
            }
            _ => self.declaration(ty, name),
        }
    }

    pub(super) fn is_va_list_record(&self, ty: Type) -> bool {
        self.unit.types.record(ty).is_some_and(|record| record.span == Default::default() && record.tag.is_some())
    }

    /// The typedef that spells a type, and the qualifiers that it includes.
    fn typedef_name(&mut self, ty: Type) -> Option<(String, Qualifiers)> {
        let (types, data) = (&self.unit.types, self.unit.types[ty]);
        if types.is_variably_modified(ty) {
            return None;
        }
        let is_faithful = |typedef: &Typedef| {
            let named = types[types[*typedef].ty];
            let kinds = [ty, types[*typedef].ty].map(|ty| types.kind(types.unqualified(ty)));
            kinds[0] == kinds[1] && (named.align, named.may_alias) == (data.align, data.may_alias)
        };
        if let Some(typedef) = data.typedef.expand().filter(is_faithful) {
            return Some((self.typedef(typedef), types.qualifiers(types[typedef].ty)));
        }
        if !self.needs_attributes(ty) {
            return None;
        }
        let bare = TypeData { typedef: None.into(), ..types[types.unqualified(ty)] };
        if !self.types.invented.contains_key(&bare) {
            let wanted = match bare.kind {
                TypeKind::Vector(lane, lanes) => {
                    format!("{}{lanes}", self.type_name(lane).trim_start_matches('_').replace(' ', "_"))
                }
                _ => "adjusted".into(),
            };
            let name = self.names.claim_ordinary(&wanted, None);
            self.define_typedef(types.unqualified(ty), &name);
            self.types.invented.insert(bare, name);
        }
        Some((self.types.invented[&bare].clone(), Qualifiers::empty()))
    }

    fn needs_attributes(&self, ty: Type) -> bool {
        let data = self.unit.types[ty];
        data.align != 0 || data.may_alias || self.unit.types.is_vector(ty) || self.is_va_list_record(ty)
    }

    fn typedef(&mut self, typedef: Typedef) -> String {
        if let Some(name) = self.names.known(Thing::Typedef(typedef)) {
            return name;
        }
        let (types, wanted) = (&self.unit.types, self.interner.text(self.unit.types[typedef].name));
        let ty = types[typedef].ty;
        // A type without a tag takes this name as its tag too. Its definition may use the typedef.
        match types.kind(ty) {
            TypeKind::Record(record) if types[record].tag.is_none() => {
                _ = self.names.of(Thing::Record(record), &wanted)
            }
            TypeKind::Enumeration(own) if types[own].tag.is_none() => {
                _ = self.names.of(Thing::Enumeration(own), &wanted)
            }
            _ => {}
        }
        self.types.records_under_way += 1;
        let name = self.names.of(Thing::Typedef(typedef), &wanted);
        self.define_typedef(ty, &name);
        self.types.records_under_way -= 1;
        name
    }

    fn define_typedef(&mut self, ty: Type, name: &str) {
        let (types, data) = (&self.unit.types, self.unit.types[ty]);
        let is_renamed = data.typedef.expand().is_some_and(|other| {
            types[types[other].ty].align == data.align && types.kind(types[other].ty) == data.kind
        });
        if !self.needs_attributes(ty) || is_renamed && !data.may_alias {
            let is_internal = data.typedef.expand().is_some_and(|other| !self.is_own(types[other].span))
                && !self.needs_attributes(ty);
            let declaration = if is_internal {
                self.structural_declaration(ty, name.into())
            } else {
                self.declaration(ty, name.into())
            };
            return self.emit(&format!("typedef {declaration};"));
        }
        let mut extras = Vec::new();
        let bare = match data.kind {
            _ if self.is_va_list_record(ty) => format!("__typeof__(**({VA_LIST} *)0) {name}"),
            TypeKind::Vector(lane, _) => {
                extras.push(format!("vector_size({})", types.size(ty)));
                self.declaration(if types.is_bool(lane) { Type::SIGNED_CHAR } else { lane }, name.into())
            }
            _ => self.structural_declaration(types.unqualified(ty), name.into()),
        };
        extras.extend((data.align != 0).then(|| format!("aligned({})", data.align)));
        extras.extend(data.may_alias.then(|| "may_alias".into()));
        let bare = if types.is_pointer(ty) { bare } else { joined(&[&qualifiers(data.qualifiers), &bare]) };
        self.emit(&format!("typedef {bare}{};", attributes(extras)));
    }

    /// Makes the size of a type known.
    pub(super) fn complete(&mut self, ty: Type) {
        let types = &self.unit.types;
        match types.kind(ty) {
            TypeKind::Array(element, _) => self.complete(element),
            TypeKind::Record(record) if types[record].layout.is_some() && !self.is_va_list_record(ty) => {
                self.define_record(record)
            }
            _ => {}
        }
    }

    fn record_name(&mut self, record: Record) -> String {
        let data = &self.unit.types[record];
        let tag =
            self.names.of(Thing::Record(record), &data.tag.map_or("unnamed".into(), |tag| self.interner.text(tag)));
        format!("{} {tag}", if data.is_union { "union" } else { "struct" })
    }

    /// A record of the system's that is only pointed to stays incomplete.
    fn mention_record(&mut self, record: Record) -> String {
        let (name, data) = (self.record_name(record), &self.unit.types[record]);
        // gcc forgets `may_alias` in the typedefs that come before it.
        if data.layout.is_some()
            && (self.types.records_under_way == 0 && self.is_own(data.span)
                || data.may_alias && !self.types.completed.contains(&record))
        {
            self.define_record(record);
        } else if self.types.mentioned.insert(record) {
            self.emit(&format!("{name};"));
        }
        name
    }

    fn define_record(&mut self, record: Record) {
        if !self.types.completed.insert(record) {
            return;
        }
        self.types.records_under_way += 1;
        let (name, body) = (self.record_name(record), self.record_body(record, 0));
        self.types.records_under_way -= 1;
        self.types.mentioned.insert(record);
        self.emit(&match self.unit.types[record].field_align_limit {
            Some(limit) => format!("#pragma pack(push, {limit})\n{name} {body};\n#pragma pack(pop)"),
            None => format!("{name} {body};"),
        });
    }

    fn record_body(&mut self, record: Record, depth: usize) -> String {
        let (types, indent) = (&self.unit.types, "    ".repeat(depth));
        let data = &types[record];
        let is_packed = !data.fields.is_empty() && data.fields.iter().all(|field| field.is_packed);
        let (mut text, mut implied_align) = (String::from("{\n"), 1);
        for field in &data.fields {
            let mut line = match (field.name, self.record_of(field.ty)) {
                (None, Some(inner)) => {
                    format!(
                        "{} {}",
                        if types[inner].is_union { "union" } else { "struct" },
                        self.record_body(inner, depth + 1)
                    )
                }
                (name, _) => {
                    self.complete(field.ty);
                    self.declaration(field.ty, name.map_or(String::new(), |name| identifier(&self.interner.text(name))))
                }
            };
            line.extend(field.bits.map(|bits| format!(" : {}", bits.width)));
            let extras = [
                (field.is_packed && !is_packed).then(|| "packed".into()),
                (field.demanded_align > 0).then(|| format!("aligned({})", field.demanded_align)),
            ];
            text += &format!("{indent}    {line}{};\n", attributes(extras.into_iter().flatten()));
            implied_align =
                implied_align.max(if field.name.is_some() || field.bits.is_none() { field.align } else { 1 });
        }
        let align = data.layout.map_or(1, |layout| layout.align);
        let flags = [(is_packed, "packed"), (data.is_transparent, "transparent_union"), (data.may_alias, "may_alias")];
        let extras = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned());
        format!(
            "{text}{indent}}}{}",
            attributes(extras.chain((align > implied_align).then(|| format!("aligned({align})"))))
        )
    }

    /// An enumeration that C would give another representation is spelt as that integer.
    fn enumeration(&mut self, enumeration: Enumeration) -> String {
        let data = &self.unit.types[enumeration];
        let has_negative = data.enumerators.iter().any(|item| item.1 < 0);
        let is_usual = data.underlying == Some(if has_negative { IntegerKind::Int } else { IntegerKind::UnsignedInt });
        let has_tag = data.tag.is_some() || self.names.known(Thing::Enumeration(enumeration)).is_some();
        let tag = (is_usual && has_tag).then(|| {
            format!(
                "enum {}",
                self.names.of(
                    Thing::Enumeration(enumeration),
                    &data.tag.map(|tag| self.interner.text(tag)).unwrap_or_default()
                )
            )
        });
        let was_defined = !self.types.enumerations.insert(enumeration);
        if !was_defined && !data.enumerators.is_empty() {
            let (mut items, mut next) = (Vec::new(), 0);
            for (position, &(name, value)) in data.enumerators.iter().enumerate() {
                let name = self.names.of(Thing::Enumerator(enumeration, position), &self.interner.text(name));
                let suffix = if value > i64::MAX.into() { "u" } else { "" };
                items.push(if value == next { name } else { format!("{name} = {value}{suffix}") });
                next = value.wrapping_add(1);
            }
            self.emit(&format!("{} {};", tag.as_deref().unwrap_or("enum"), super::constant::braced(&items, " ", 0)));
        }
        tag.filter(|_| !was_defined || self.types.tagged.contains(&enumeration))
            .inspect(|_| _ = self.types.tagged.insert(enumeration))
            .unwrap_or_else(|| data.underlying.unwrap_or(IntegerKind::UnsignedInt).spelling().into())
    }

    pub(super) fn enumerator_of(&mut self, ty: Type, bits: u128) -> Option<String> {
        let TypeKind::Enumeration(enumeration) = self.unit.types.kind(ty) else { return None };
        let &(name, value) = self.unit.types[enumeration].enumerators.iter().find(|item| item.1 == bits as i128)?;
        self.enumerator(name, value)
    }

    pub(super) fn enumerator(&mut self, name: Name, value: i128) -> Option<String> {
        let all = self.unit.types.enumerations.iter();
        let positions =
            all.flat_map(|(own, data)| data.enumerators.iter().enumerate().map(move |(at, &item)| (item, (own, at))));
        let &(enumeration, position) =
            self.types.enumerators.get_or_insert_with(|| positions.collect()).get(&(name, value))?;
        self.enumeration(enumeration);
        self.names.known(Thing::Enumerator(enumeration, position))
    }

    /// Whether C takes two types for one, leaving their own qualifiers aside.
    pub(super) fn is_same(&self, first: Type, second: Type) -> bool {
        let types = &self.unit.types;
        let is_equal = |a: Type, b: Type| types.qualifiers(a) == types.qualifiers(b) && self.is_same(a, b);
        match (types.kind(first), types.kind(second)) {
            (a, b) if a == b => true,
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => is_equal(a, b),
            (TypeKind::Array(a, one), TypeKind::Array(b, other)) => one == other && is_equal(a, b),
            (TypeKind::Vector(a, one), TypeKind::Vector(b, other)) => one == other && self.is_same(a, b),
            (TypeKind::Function(a), TypeKind::Function(b)) => {
                let (a, b) = (&types[a], &types[b]);
                (a.has_prototype, a.is_variadic, a.parameters.len())
                    == (b.has_prototype, b.is_variadic, b.parameters.len())
                    && self.is_same(a.result, b.result)
                    && a.parameters.iter().zip(&b.parameters).all(|(&a, &b)| self.is_same(a, b))
            }
            _ => types.integer_kind(first).is_some_and(|kind| types.integer_kind(second) == Some(kind)),
        }
    }
}

fn qualifiers(qualifiers: Qualifiers) -> String {
    let words = [
        (Qualifiers::CONST, "const"),
        (Qualifiers::VOLATILE, "volatile"),
        (Qualifiers::RESTRICT, "restrict"),
        (Qualifiers::ATOMIC, "_Atomic"),
    ];
    joined(&words.map(|(qualifier, word)| if qualifiers.contains(qualifier) { word } else { "" }))
}

/// The words that are not empty, with blanks between them.
pub fn joined(words: &[&str]) -> String {
    words.iter().copied().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
