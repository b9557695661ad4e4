//! What LIR keeps of HIR's types: widths, parameters and alias classes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::hir::{self, Expr, ExprKind, Qualifiers, Type, TypeKind, Types};
use crate::lir::{self, Aggregate, AliasClass, AliasClassData, Extension, Param, Signature};

#[derive(Default)]
pub struct Cache {
    aggregates: FxHashMap<Type, Arc<Aggregate>>,
    /// By function type, for calls that pass just its parameters.
    pub signatures: FxHashMap<Type, Arc<Signature>>,
    classes: FxHashMap<ClassKey, AliasClass>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ClassKey {
    Number(lir::Type),
    Pointer,
    Field(hir::Record, u32),
    /// Neighbouring bit-fields share their bytes.
    BitFields(hir::Record),
}

/// The type of an integer, a pointer or a real floating number.
pub fn scalar_type(types: &Types, ty: Type) -> Option<lir::Type> {
    match types.float_format(ty) {
        Some(format) => Some(lir::Type::float(format)),
        None => lir::Type::int(types.integer_format(ty)?.bits),
    }
}

/// The type of a vector that LIR can hold whole.
pub fn vector_type(types: &Types, ty: Type) -> Option<lir::Type> {
    let TypeKind::Vector(lane, lanes @ 2..=64) = types.kind(ty) else { return None };
    let whole = scalar_type(types, lane).filter(|lane| lane.bytes() <= 8)?.with_lanes(lanes);
    Some(if types.is_bool(lane) { whole.as_mask() } else { whole })
}

/// The type of a value that a register can hold.
pub fn value_type(types: &Types, ty: Type) -> Option<lir::Type> {
    scalar_type(types, ty).or_else(|| vector_type(types, ty))
}

impl Lowerer<'_> {
    pub(super) fn param(&mut self, ty: Type) -> Param {
        let types = &self.unit.types;
        if let Some(scalar) = value_type(types, ty) {
            let extension = match scalar {
                _ if !scalar.is_int() || scalar.bytes() >= types.target.least_argument_bytes => Extension::None,
                _ if types.is_signed(ty) => Extension::Signed,
                _ => Extension::Unsigned,
            };
            return Param::Scalar { ty: scalar, extension, restrict: false };
        }
        self.aggregate_param(ty)
    }

    pub(super) fn aggregate_param(&mut self, ty: Type) -> Param {
        let types = &self.unit.types;
        let describe = || Arc::new(super::aggregate::describe(types, ty));
        Param::Aggregate(self.types.aggregates.entry(ty).or_insert_with(describe).clone())
    }

    pub(super) fn results(&mut self, ty: Type) -> Vec<Param> {
        if self.unit.types.is_complete(ty) { vec![self.param(ty)] } else { Vec::new() }
    }

    /// The class of an access to a place (C17 6.5p7). As in gcc, whatever is reached through a union aliases
    /// everything, and a field aliases only itself and plain pointers to its type.
    pub(super) fn alias_class(&mut self, place: Expr) -> AliasClass {
        let (unit, types) = (self.unit, &self.unit.types);
        let ty = unit[place].ty;
        if let TypeKind::Vector(lane, _) = types.kind(ty)
            && types[ty].align == types.align(lane)
            && !types[ty].may_alias
            && matches!(unit[place].kind, ExprKind::Dereference(_))
        {
            return self.element_class(lane);
        }
        if scalar_type(types, ty).is_none()
            || !self.options.optimise
            || !unit.semantics.types_do_not_alias
            || unit.is_punned(place)
        {
            return AliasClass::ANY;
        }
        let field_of = |part: Expr| match unit[part].kind {
            ExprKind::Member(base, index) if let TypeKind::Record(record) = types.kind(unit[base].ty) => {
                Some((record, index, part == place))
            }
            _ => None,
        };
        let innermost_field =
            std::iter::successors(Some(place), |&part| unit.enclosing_object(part)).find_map(field_of);
        let of_type = self.element_class(ty);
        match innermost_field {
            Some((record, index, _)) if types[record].fields[index as usize].bits.is_some() => {
                self.class(ClassKey::BitFields(record), AliasClass::ANY)
            }
            // An array of characters is often storage for something else.
            Some((record, index, is_whole)) if is_whole || of_type != AliasClass::ANY => {
                self.class(ClassKey::Field(record, index), of_type)
            }
            _ => of_type,
        }
    }

    /// The class of an access through a plain pointer.
    pub(super) fn element_class(&mut self, ty: Type) -> AliasClass {
        let types = &self.unit.types;
        let is_apart = self.options.optimise && self.unit.semantics.types_do_not_alias && !types[ty].may_alias;
        match scalar_type(types, ty).filter(|_| is_apart) {
            None | Some(lir::Type::I8) => AliasClass::ANY,
            _ if types.is_pointer(ty) || types.kind(ty) == TypeKind::NullPointer => {
                self.class(ClassKey::Pointer, AliasClass::ANY)
            }
            Some(scalar) => self.class(ClassKey::Number(scalar), AliasClass::ANY),
        }
    }

    fn class(&mut self, key: ClassKey, parent: AliasClass) -> AliasClass {
        let (types, names, classes) = (&self.unit.types, self.names, &mut self.globals.alias_classes);
        *self.types.classes.entry(key).or_insert_with(|| {
            let spell = |name: Option<_>, number: String| name.map_or(number, |name| names.text(name).into_owned());
            let tag = |record: hir::Record| format!("{}#{}", spell(types[record].tag, String::new()), record.as_u32());
            let name = match key {
                ClassKey::Number(ty) => ty.to_string(),
                ClassKey::Pointer => "pointer".into(),
                ClassKey::Field(record, index) => {
                    format!("{}.{}", tag(record), spell(types[record].fields[index as usize].name, index.to_string()))
                }
                ClassKey::BitFields(record) => format!("{}:bits", tag(record)),
            };
            classes.push(AliasClassData { name, parent })
        })
    }

    pub(super) fn is_restrict(&self, ty: Type) -> bool {
        self.unit.types.qualifiers(ty).contains(Qualifiers::RESTRICT)
    }
}
