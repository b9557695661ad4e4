//! Sizes, alignments and the positions of fields, by the System V rules as gcc applies them.

use super::{BitField, Field, Length, Qualifiers, Record, Type, TypeKind, Types};
use crate::support::intern::Name;
use crate::support::source::Span;
use crate::target::{Endian, FloatFormat, Layout};

/// A field before it has a position.
#[derive(Clone, Copy, Debug)]
pub struct MemberRequest {
    pub name: Option<Name>,
    pub ty: Type,
    pub span: Span,
    pub width: Option<u8>,
    /// The least alignment that the source demands, or zero.
    pub align: u32,
    pub is_packed: bool,
}

/// What the source demands of a whole record.
#[derive(Clone, Copy, Debug, Default)]
pub struct RecordRequest {
    pub align: u32,
    pub is_packed: bool,
    /// No field is aligned more strictly than this.
    pub field_align_limit: Option<u32>,
}

impl Types {
    /// The size in bytes. It is one for `void` and functions, which makes their pointers count bytes, and zero for
    /// incomplete types and those of variable size.
    pub fn size(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) => 1,
            TypeKind::Integer(_) | TypeKind::Enumeration(_) | TypeKind::Pointer(_) | TypeKind::NullPointer => {
                self.integer_format(ty).map_or(0, |format| u64::from(format.bits / 8))
            }
            TypeKind::Float(_) => match self.float_format(ty) {
                Some(FloatFormat::Extended) | None => self.target.long_double.size,
                Some(format) => u64::from(format.bits() / 8),
            },
            TypeKind::Complex(part) => 2 * self.size(part),
            TypeKind::Array(element, Length::Fixed(length)) => self.size(element).saturating_mul(length),
            TypeKind::Array(..) => 0,
            TypeKind::Vector(element, lanes) => self.size(element) * u64::from(lanes),
            TypeKind::Record(record) => self[record].layout.map_or(0, |layout| layout.size),
        }
    }

    pub fn align(&self, ty: Type) -> u32 {
        let data = &self[ty];
        if data.align != 0 {
            return data.align;
        }
        if data.qualifiers.contains(Qualifiers::ATOMIC) && !self.is_array(ty) {
            let size = self.size(ty);
            if size.is_power_of_two() && size <= 16 {
                return self.align(self.unqualified(ty)).max(size as u32);
            }
        }
        match data.kind {
            TypeKind::Complex(element) | TypeKind::Array(element, _) => self.align(element),
            TypeKind::Record(record) => self[record].layout.map_or(1, |layout| layout.align),
            TypeKind::Vector(..) => self.size(ty).min(1 << 28) as u32,
            _ if self.float_format(ty) == Some(self.target.long_double_format) => self.target.long_double.align,
            _ => match self.size(ty) {
                8 => self.target.align_of_64_bits,
                size => size.max(1) as u32,
            },
        }
    }

    pub fn layout(&self, ty: Type) -> Layout {
        Layout { size: self.size(ty), align: self.align(ty) }
    }

    /// The size of the largest object: pointers into it must have a difference.
    pub fn max_object_size(&self) -> u64 {
        u64::MAX >> (65 - 8 * self.target.pointer_bytes)
    }

    /// Gives `record` its fields and its layout.
    pub fn complete_record(&mut self, record: Record, members: &[MemberRequest], request: RecordRequest) {
        let is_union = self[record].is_union;
        let mut align = request.align.max(1);
        let mut end = 0u128;
        let mut first_bits = Vec::with_capacity(members.len());
        let mut fields = Vec::with_capacity(members.len());
        for member in members {
            let (first_bit, member_align) = self.place_member(member, if is_union { 0 } else { end }, request);
            if member.name.is_some() || member.width.is_none() {
                align = align.max(member_align);
            }
            end = end.max(first_bit + member.width.map_or(u128::from(self.size(member.ty)) * 8, u128::from));
            first_bits.push(first_bit);
            let &MemberRequest { name, ty, span, .. } = member;
            fields.push(Field {
                name,
                ty,
                span,
                offset: (first_bit / 8) as u64,
                align: member_align,
                demanded_align: member.align,
                is_packed: member.is_packed || request.is_packed,
                bits: None,
            });
        }
        let size = u64::try_from(end.div_ceil(8).next_multiple_of(align.into())).unwrap_or(u64::MAX);

        // An access may touch the adjacent bit-fields and the padding after them, but no other field (C17 3.14).
        let mut start = 0;
        for run in members.chunk_by(|a, b| !is_union && a.width > Some(0) && b.width > Some(0)) {
            let next = start + run.len();
            let limit = fields.get(next).filter(|_| !is_union).map_or(size, |field| field.offset);
            let region = fields[start].offset..limit;
            for index in start..next {
                if let Some(width) = members[index].width {
                    self.choose_unit(&mut fields[index], (first_bits[index] % 8) as u8, width, &region);
                }
            }
            start = next;
        }
        self[record].fields = fields;
        self[record].field_align_limit = request.field_align_limit;
        self[record].layout = Some(Layout { size, align });
    }

    /// The first bit of a member that follows bit `end`, and the member's alignment.
    fn place_member(&self, member: &MemberRequest, end: u128, request: RecordRequest) -> (u128, u32) {
        let round_up = |bit: u128, align: u32| bit.next_multiple_of(u128::from(align) * 8);
        let limited = |align: u32| align.min(request.field_align_limit.unwrap_or(u32::MAX));
        // On 32-bit x86 any demand gives an aligned bit-field of 64 bits the alignment that its type lacks.
        let is_whole_word = member.width == Some(64) && member.align != 0 && end.is_multiple_of(64);
        let natural = self.align(member.ty).max(if is_whole_word { 8 } else { 1 });
        let is_packed = member.is_packed || request.is_packed;
        // For the alignment of a bit-field, the pragma overrides the attribute.
        let is_unaligned = is_packed && (member.width.is_none() || request.field_align_limit.is_none());
        let align = limited(member.align.max(if is_unaligned { 1 } else { natural }));
        match member.width {
            None => (round_up(end, align), align),
            Some(0) => (round_up(end, natural.max(member.align)), 1),
            Some(width) => {
                let start = if member.align == 0 { end } else { round_up(end, limited(member.align)) };
                let room = u128::from(self.size(member.ty)) * 8;
                let straddles = start % (u128::from(natural) * 8) + u128::from(width) > room;
                let may_straddle = is_packed || request.field_align_limit.is_some();
                (if straddles && !may_straddle { round_up(start, natural) } else { start }, align)
            }
        }
    }

    /// Chooses the bytes through which a bit-field is reached: an aligned word in `region` if there is one.
    fn choose_unit(&self, field: &mut Field, first_bit: u8, width: u8, region: &std::ops::Range<u64>) {
        let needed = (u64::from(first_bit) + u64::from(width)).div_ceil(8);
        let aligned_word = [self.size(field.ty), 1, 2, 4, 8].into_iter().find_map(|bytes| {
            let start = field.offset - field.offset % bytes;
            let end = start.saturating_add(bytes);
            (region.start <= start && end <= region.end && field.offset + needed <= end).then_some((start, bytes))
        });
        let (start, bytes) = aligned_word.unwrap_or((field.offset, needed));
        let (before, unit_bytes) = ((field.offset - start) as u8 * 8 + first_bit, bytes as u8);
        let shift = match self.target.endian {
            Endian::Little => before,
            Endian::Big => unit_bytes * 8 - before - width,
        };
        field.offset = start;
        field.bits = Some(BitField { unit_bytes, shift, width });
    }
}
