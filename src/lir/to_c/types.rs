//! C's names for LIR's types, and structures that an ABI treats as it treats an [`Aggregate`].

use super::Unit;
use crate::lir::{Aggregate, AggregateKind, Extension, Param, Signature, Type};
use crate::target::RecordView;

type Leaf = (u32, Type);

impl Unit<'_> {
    /// Integers are unsigned. A mask has a byte for each lane.
    pub(super) fn type_name(&mut self, ty: Type) -> String {
        let is_long_double = ty.float_format() == Some(self.globals.target.long_double_format);
        let definition = match ty {
            _ if ty.is_vector() => return self.vector_name(ty),
            Type::VOID => return "void".to_owned(),
            Type::I128 => "__extension__ typedef unsigned __int128 u128;\n__extension__ typedef __int128 i128;",
            Type::F80 => "typedef long double f80;",
            Type::F128 if is_long_double => "typedef long double f128;",
            Type::F128 => "typedef __float128 f128;",
            _ => "",
        };
        let name = format!("{}{}", if ty.is_float() { 'f' } else { 'u' }, ty.bits().max(8));
        if definition.is_empty() { name } else { self.support(name, |_, _| definition.to_owned()) }
    }

    pub(super) fn signed_name(&mut self, ty: Type) -> String {
        self.type_name(ty).replacen('u', "i", 1)
    }

    pub(super) fn param_name(&mut self, param: &Param) -> String {
        match *param {
            Param::Scalar { ty, extension: Extension::Signed, .. } if ty.is_int() => self.signed_name(ty),
            Param::Scalar { ty, .. } => self.type_name(ty),
            Param::Aggregate(ref aggregate) => self.aggregate_name(aggregate),
        }
    }

    /// Several results are the members `r0`, `r1` and so on of one structure.
    pub(super) fn result_name(&mut self, signature: &Signature) -> String {
        let names: Vec<_> = signature.results.iter().map(|result| self.param_name(result)).collect();
        match &names[..] {
            [] => "void".to_owned(),
            [only] => only.clone(),
            _ => self.support(format!("lir_results_{}", names.join("_")), |_, name| {
                let members: String = names.iter().enumerate().map(|(index, ty)| format!(" {ty} r{index};")).collect();
                format!("typedef struct {{{members} }} {name};")
            }),
        }
    }

    /// Declares `declarator` as a function. Parameters beyond `names` stay nameless.
    pub(super) fn prototype(&mut self, signature: &Signature, declarator: &str, names: &[String]) -> String {
        let fixed = signature.variadic_after.map_or(signature.params.len(), |fixed| fixed as usize);
        let mut params: Vec<_> = signature.params[..fixed].iter().map(|param| self.param_name(param)).collect();
        params.iter_mut().zip(names).for_each(|(param, name)| param.extend([" ", name]));
        match (signature.variadic_after, fixed) {
            (None, 0) => params.push("void".to_owned()),
            (Some(_), 1..) => params.push("...".to_owned()),
            _ => {}
        }
        format!("{} {}{declarator}({})", self.result_name(signature), signature.calling.attribute(), params.join(", "))
    }

    fn vector_name(&mut self, ty: Type) -> String {
        let lane = self.type_name(ty.lane());
        let bytes = ty.lane().bytes() * ty.lanes();
        self.support(format!("lir_v{}{lane}", ty.lanes()), |_, name| {
            format!("typedef {lane} {name} __attribute__((vector_size({bytes})));")
        })
    }

    pub(super) fn aggregate_name(&mut self, aggregate: &Aggregate) -> String {
        if let Some(name) = self.aggregates.get(aggregate) {
            return name.clone();
        }
        let name = format!("lir_aggregate{}", self.aggregates.len() + 1);
        self.aggregates.insert(aggregate.clone(), name.clone());
        self.support(name, |unit, name| {
            let (ty, size) = (unit.aggregate_type(aggregate), aggregate.size);
            format!("typedef {ty} {name};\n_Static_assert(sizeof({name}) == {size}, \"the layout of {name}\");")
        })
    }

    /// A leaf that overlaps another goes into a structure of its own, behind the leaves that come before it.
    fn aggregate_type(&mut self, aggregate: &Aggregate) -> String {
        if let (AggregateKind::Complex, Some(&(_, part))) = (aggregate.kind, aggregate.leaves.first()) {
            match part {
                Type::F32 => return "float _Complex".to_owned(),
                Type::F64 => return "double _Complex".to_owned(),
                _ if part.float_format() == Some(self.globals.target.long_double_format) => {
                    return "long double _Complex".to_owned();
                }
                _ => {}
            }
        }
        let mut leaves = aggregate.leaves.clone();
        leaves.sort_unstable();
        leaves.dedup();
        let (mut base, mut others): (Vec<Leaf>, Vec<Vec<Leaf>>) = Default::default();
        for leaf in leaves {
            let before = base.iter().take_while(|&&earlier| self.end_of(earlier) <= leaf.0.into()).count();
            if before == base.len() { base.push(leaf) } else { others.push([&base[..before], &[leaf]].concat()) }
        }
        others.retain(|_| self.sees_whole_records());
        let extent = (base.iter().chain(others.iter().flatten())).map(|&leaf| self.end_of(leaf)).max().unwrap_or(0);
        let needs_tail = extent.next_multiple_of(aggregate.align.into()) < aggregate.size;
        let first = (needs_tail.then(|| self.padded_by_alignment(&base, aggregate)).flatten())
            .unwrap_or_else(|| self.structure(&base, aggregate.align, needs_tail.then_some(aggregate.size)));
        if others.is_empty() {
            return first;
        }
        let mut member = |(index, leaves): (usize, &Vec<Leaf>)| {
            format!(" {} view{index};", self.structure(leaves, aggregate.align, None))
        };
        format!("union {{ {first} view;{} }}", others.iter().enumerate().map(&mut member).collect::<String>())
    }

    /// Padding at the end that the whole's alignment does not explain, as a packed member with a greater alignment.
    /// A plain gap does as well where it shares its word with a leaf.
    fn padded_by_alignment(&mut self, leaves: &[Leaf], aggregate: &Aggregate) -> Option<String> {
        let (&last, size) = (leaves.last()?, aggregate.size);
        let end = self.end_of(last);
        if !self.sees_whole_records() || size > Aggregate::MAX_SIZE_WITH_LEAVES || size <= end.next_multiple_of(8) {
            return None;
        }
        let (head, start, align) = leaves.iter().enumerate().find_map(|(index, &(start, _))| {
            let (head, place) = (&leaves[..index], u64::from(start));
            let is_reached = place <= head.last().map_or(0, |&leaf| self.end_of(leaf)).next_multiple_of(8);
            let fills = |&align: &u32| {
                (place + (end - place).next_multiple_of(align.into())).next_multiple_of(aggregate.align.into()) == size
            };
            Some((head, start, [2, 4, 8, 16, 32, 64].into_iter().find(fills).filter(|_| is_reached)?))
        })?;
        let tail: Vec<Leaf> = leaves[head.len()..].iter().map(|&(offset, ty)| (offset - start, ty)).collect();
        let padded_size = head.last().and_then(|&leaf| (self.end_of(leaf) < start.into()).then_some(start.into()));
        let head =
            if head.is_empty() { String::new() } else { format!(" {} head;", self.structure(head, 1, padded_size)) };
        let tail = self.structure(&tail, align, None);
        Some(format!("struct __attribute__((packed, aligned({}))) {{{head} {tail} tail; }}", aggregate.align))
    }

    /// Gaps are made by alignment where they can be, since bytes of padding would count as integers in an ABI.
    fn structure(&mut self, leaves: &[Leaf], align: u32, padded_size: Option<u64>) -> String {
        let (mut members, mut end, mut implied_align) = (String::new(), 0_u64, 1);
        let mut is_iso = leaves.first().is_none_or(|leaf| leaf.0 == 0);
        for &(offset, ty) in leaves {
            let usual = self.member_align(ty);
            let is_aligned = usual <= align && offset.is_multiple_of(usual);
            let (name, own) = if is_aligned { (self.type_name(ty), usual) } else { (self.unaligned_name(ty), 1) };
            let mut choices = (own.ilog2()..=align.ilog2()).map(|power| 1_u32 << power);
            match choices.find(|&choice| end.next_multiple_of(choice.into()) == u64::from(offset)) {
                Some(choice) if choice > own && is_aligned => members += &format!(" _Alignas({choice})"),
                Some(choice) if choice > own => members += &format!(" __attribute__((aligned({choice})))"),
                Some(_) => {}
                None => members += &self.gap(leaves, end, offset.into()),
            }
            members += &format!(" {name} at{offset};");
            is_iso &= is_aligned;
            (end, implied_align) = (self.end_of((offset, ty)), implied_align.max(own));
        }
        members.extend(padded_size.map(|size| self.gap(leaves, end, size)));
        match implied_align == align || members.is_empty() {
            true => format!("struct {{{members} }}"),
            false if !is_iso => format!("struct __attribute__((aligned({align}))) {{{members} }}"),
            false => format!("struct {{ _Alignas({align}){members} }}"),
        }
    }

    fn member_align(&self, ty: Type) -> u32 {
        let target = self.globals.target;
        match ty {
            Type::I64 | Type::F64 => target.align_of_64_bits,
            _ if !ty.is_vector() && ty.float_format() == Some(target.long_double_format) => target.long_double.align,
            _ => ty.natural_align(),
        }
    }

    /// The type of a member without alignment. `packed` would change how SPARC V9 passes the floats beside it.
    fn unaligned_name(&mut self, ty: Type) -> String {
        let usual = self.type_name(ty);
        if self.sees_whole_records() {
            return format!("__attribute__((packed)) {usual}");
        }
        self.support(format!("lir_unaligned_{usual}"), |_, name| {
            format!("typedef {usual} {name} __attribute__((aligned(1)));")
        })
    }

    /// Whether padding and overlaps must be told apart from integers.
    fn sees_whole_records(&self) -> bool {
        self.globals.target.record_view != RecordView::PlainFloats
    }

    /// Members that fill a gap. Beside a float in a word it takes another, so that the word stays a floating one.
    fn gap(&mut self, leaves: &[Leaf], start: u64, end: u64) -> String {
        let is_beside_float = |at: u64| {
            self.sees_whole_records()
                && at.is_multiple_of(4)
                && leaves.iter().any(|&(offset, ty)| u64::from(offset) == at ^ 4 && !ty.is_int())
        };
        match end - start {
            0 => String::new(),
            // On SPARC V9 it matters where the integers behind a float start.
            _ if !self.sees_whole_records()
                && leaves.iter().any(|leaf| u64::from(leaf.0) == end)
                && let Some(bytes) = [2, 4, 8].into_iter().find(|&bytes| start.next_multiple_of(bytes) == end) =>
            {
                format!(" u{} : 0;", 8 * bytes)
            }
            4.. if is_beside_float(start) => {
                format!(" {} gap{start};{}", self.unaligned_name(Type::F32), self.gap(leaves, start + 4, end))
            }
            5.. if is_beside_float(end - 4) => self.gap(leaves, start, end - 4) + &self.gap(leaves, end - 4, end),
            length => format!(" u8 gap{start}[{length}];"),
        }
    }

    fn end_of(&self, (offset, ty): Leaf) -> u64 {
        u64::from(offset) + if ty == Type::F80 { self.globals.target.long_double.size } else { ty.bytes().into() }
    }
}
