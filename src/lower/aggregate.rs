//! The shape that an ABI sees in a record: its *leaves*, the scalars by offset.
//!
//! Where gcc passes a record otherwise than its members suggest, the leaves are those that give gcc's answer.

use super::types::value_type;
use crate::hir::{BitField, Field, Length, Type, TypeKind, Types};
use crate::lir::{self, Aggregate, AggregateKind};
use crate::target::{Endian, RecordView};

type Leaf = (u32, lir::Type);

pub fn describe(types: &Types, ty: Type) -> Aggregate {
    let size = types.size(ty);
    let mut leaves = match size {
        ..=Aggregate::MAX_SIZE_WITH_LEAVES => leaves(types, ty, 0),
        _ => aligned_wide_leaf(types, ty).into_iter().collect(),
    };
    match (types.target.record_view, &leaves[..]) {
        (RecordView::AlignedMembers, _) if types.is_record(ty) && aligned_wide_leaf(types, ty).is_none() => {
            leaves.retain(|leaf| leaf.1.bytes() != 16);
        }
        // Once the integer registers are used up, an aligned pair of floats counts as one integer, unless it is complex.
        (RecordView::PlainFloats, &[(0, part @ (lir::Type::F32 | lir::Type::F64)), _])
            if types.is_record(ty) && u64::from(types.align(ty)) == size && is_just_complex(types, ty) =>
        {
            leaves = vec![(0, if part == lir::Type::F32 { lir::Type::F64 } else { lir::Type::F128 })];
        }
        _ => {}
    }
    leaves.sort_unstable();
    leaves.dedup();
    let kind = if types.is_complex(ty) { AggregateKind::Complex } else { AggregateKind::Record };
    // A typedef's alignment does not change how its record is passed.
    let align = types.record(ty).and_then(|record| record.layout).map_or(types.align(ty), |layout| layout.align);
    Aggregate { size, align, kind, leaves }
}

fn leaves(types: &Types, ty: Type, offset: u32) -> Vec<Leaf> {
    let mut found = match types.kind(ty) {
        _ if types.size(ty) == 0 => Vec::new(),
        _ if let Some(whole) = value_type(types, ty) => vec![(offset, whole)],
        _ if has_clashing_floats(types, ty) => {
            // On 32-bit x86 a wide member still aligns the whole.
            let wide = aligned_wide_leaf(types, ty).map(|leaf| leaf.1).filter(|wide| !wide.is_int());
            [lir::Type::F80, lir::Type::F32].into_iter().chain(wide).map(|ty| (offset, ty)).collect()
        }
        TypeKind::Record(record) => record_leaves(types, &types[record].fields, types[record].is_union, offset),
        TypeKind::Array(element, Length::Fixed(count)) => array_leaves(types, element, count as u32, offset),
        TypeKind::Vector(lane, lanes) => array_leaves(types, lane, lanes, offset),
        TypeKind::Complex(part) => {
            [offset, offset + types.size(part) as u32].into_iter().flat_map(|at| leaves(types, part, at)).collect()
        }
        _ => Vec::new(),
    };
    // gcc ignores `packed` on a member that needs no alignment.
    let is_packed = |field: &Field| field.is_packed && (field.bits.is_some() || types.align(field.ty) > 1);
    if types.target.record_view == RecordView::PlainFloats
        && (types.is_array(ty)
            || types.record(ty).is_some_and(|record| record.is_union || record.fields.iter().any(is_packed)))
    {
        found.iter_mut().for_each(|leaf| leaf.1 = lir::Type::int(leaf.1.bits()).unwrap_or(leaf.1));
    }
    found
}

fn record_leaves(types: &Types, fields: &[Field], is_union: bool, offset: u32) -> Vec<Leaf> {
    let (mut found, mut padding) = (Vec::new(), Vec::new());
    for field in fields {
        let own = field_leaves(types, field, is_union, offset);
        if field.name.is_none() && field.bits.is_some() {
            padding.extend(own);
            continue;
        }
        // On SPARC V9 the integers behind a misaligned float take the register of the padding before it.
        if let Some(&(at, first)) = own.first()
            && types.target.record_view == RecordView::PlainFloats
            && first.is_float()
        {
            padding.retain(|&(byte, _)| byte / 8 != at / 8 || at.is_multiple_of(4));
        }
        found.extend(own);
    }
    [found, padding].concat()
}

/// Of a member of the record at `offset`.
fn field_leaves(types: &Types, field: &Field, in_union: bool, offset: u32) -> Vec<Leaf> {
    let start = offset + field.offset as u32;
    let Some(BitField { unit_bytes, shift, width }) = field.bits else { return leaves(types, field.ty, start) };
    if width == 0 {
        return Vec::from_iter(in_union.then_some((offset, lir::Type::I8)));
    }
    let first = u32::from(if types.target.endian == Endian::Little { shift } else { 8 * unit_bytes - shift - width });
    // gcc takes a bit-field for an integer if it is a union's, or fills a place where one could lie. A packed record may
    // misalign that integer.
    let (width, position) = (u32::from(width), 8 * field.offset as u32 + first);
    let whole = width.next_power_of_two().max(8);
    let is_whole = in_union || !field.is_packed && width == whole && position.is_multiple_of(whole);
    let place = offset + position / 8;
    // That integer may be larger than the record, but two misaligned bytes have the same effect.
    let misaligned = (is_whole && !place.is_multiple_of(whole / 8)).then_some((place | 1, lir::Type::I16));
    (first / 8..(first + width).div_ceil(8)).map(|byte| (start + byte, lir::Type::I8)).chain(misaligned).collect()
}

/// gcc judges an array by its first element. So a later one that is misaligned counts as plain bytes, and a last word
/// that holds only padding counts like the words before it.
fn array_leaves(types: &Types, element: Type, count: u32, offset: u32) -> Vec<Leaf> {
    let size = types.size(element) as u32;
    let mut found = leaves(types, element, offset);
    for (at, leaf) in (1..count).flat_map(|index| leaves(types, element, offset + index * size)) {
        match at % leaf.natural_align() {
            0 => found.push((at, leaf)),
            _ => found.extend((at..at + leaf.bytes()).map(|at| (at, lir::Type::I8))),
        }
    }
    let last_word = (offset + count * size - 1) & !7;
    if last_word >= offset + size && found.iter().all(|&(at, leaf)| at + leaf.bytes() <= last_word) {
        found.extend(found.iter().any(|leaf| leaf.1.is_int()).then_some((last_word, lir::Type::I8)));
    }
    found
}

/// Whether a union has a `long double` that its integers come too late to outweigh. The ABI of x86-64 merges the members
/// in order, for each eight bytes, and once a `long double` has met a float no later member helps.
fn has_clashing_floats(types: &Types, union: Type) -> bool {
    let Some(record) = types.record(union).filter(|record| record.is_union) else { return false };
    let members: Vec<_> = record.fields.iter().map(|field| field_leaves(types, field, true, 0)).collect();
    [0, 8].into_iter().any(|start| {
        let has = |member: &[Leaf], wanted: fn(lir::Type) -> bool| {
            member.iter().any(|&(offset, ty)| wanted(ty) && offset < start + 8 && offset + ty.bytes() > start)
        };
        let is_extended = |ty| ty == lir::Type::F80;
        let is_other = |ty: lir::Type| !ty.is_int() && ty != lir::Type::F80;
        let mut early = members.iter().take_while(|member| !has(member, lir::Type::is_int));
        let is_mixed = |member: &Vec<_>| has(member, is_extended) && member.iter().any(|&(_, ty)| !is_extended(ty));
        early.clone().any(|member| has(member, is_extended)) && early.any(|member| has(member, is_other))
            || members.iter().any(|member| is_mixed(member) && !has(member, lir::Type::is_int))
    })
}

fn is_just_complex(types: &Types, ty: Type) -> bool {
    let fills = |field: &Field| types.size(field.ty) == types.size(ty) && is_just_complex(types, field.ty);
    types.is_complex(ty) || types.is_record(ty) && types.fields(ty).iter().any(fills)
}

/// The first member of 16 bytes for which every record around it is aligned.
fn aligned_wide_leaf(types: &Types, ty: Type) -> Option<Leaf> {
    let in_field = |field: &Field| {
        let (offset, leaf) = aligned_wide_leaf(types, field.ty).filter(|_| field.bits.is_none())?;
        Some((offset.checked_add(field.offset.try_into().ok()?)?, leaf))
    };
    match value_type(types, ty) {
        _ if types.align(ty) < 16 => None,
        Some(whole) => (whole.bytes() == 16).then_some((0, whole)),
        None if types.is_record(ty) => types.fields(ty).iter().find_map(in_field),
        None => aligned_wide_leaf(types, types.element(ty).filter(|_| types.size(ty) > 0)?),
    }
}
