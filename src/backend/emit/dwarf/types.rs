//! The entries for source types.

use gimli::write::{AttributeValue, UnitEntryId};
use gimli::{DW_AT_byte_size, DW_AT_name, DwTag};

use super::Describer;
use crate::lir::debug::{Encoding, Member, Qualifier, TypeEntry};

fn tag(entry: &TypeEntry) -> DwTag {
    match entry {
        TypeEntry::Base { .. } => gimli::DW_TAG_base_type,
        TypeEntry::Pointer(_) => gimli::DW_TAG_pointer_type,
        TypeEntry::Qualified(Qualifier::Const, _) => gimli::DW_TAG_const_type,
        TypeEntry::Qualified(Qualifier::Volatile, _) => gimli::DW_TAG_volatile_type,
        TypeEntry::Qualified(Qualifier::Restrict, _) => gimli::DW_TAG_restrict_type,
        TypeEntry::Qualified(Qualifier::Atomic, _) => gimli::DW_TAG_atomic_type,
        TypeEntry::Typedef(..) => gimli::DW_TAG_typedef,
        TypeEntry::Array { .. } => gimli::DW_TAG_array_type,
        TypeEntry::Record { is_union: true, .. } => gimli::DW_TAG_union_type,
        TypeEntry::Record { .. } => gimli::DW_TAG_structure_type,
        TypeEntry::Enumeration { .. } => gimli::DW_TAG_enumeration_type,
        TypeEntry::Function { .. } => gimli::DW_TAG_subroutine_type,
    }
}

fn encoding(encoding: Encoding) -> gimli::DwAte {
    match encoding {
        Encoding::Boolean => gimli::DW_ATE_boolean,
        Encoding::Signed => gimli::DW_ATE_signed,
        Encoding::Unsigned => gimli::DW_ATE_unsigned,
        Encoding::SignedCharacter => gimli::DW_ATE_signed_char,
        Encoding::UnsignedCharacter => gimli::DW_ATE_unsigned_char,
        Encoding::Float => gimli::DW_ATE_float,
        Encoding::ComplexFloat => gimli::DW_ATE_complex_float,
        // gcc's extension, which gdb knows.
        Encoding::ComplexInteger => gimli::DW_ATE_lo_user,
    }
}

impl Describer<'_> {
    pub(super) fn describe_types(&mut self) {
        let (types, root) = (&self.globals.debug.types, self.dwarf.unit.root());
        let entries: Vec<_> = types.values().map(|data| self.add(root, tag(data))).collect();
        types.keys().zip(&entries).for_each(|(ty, &entry)| self.types[ty] = Some(entry));
        types.values().zip(entries).for_each(|(data, entry)| self.describe_type(entry, data));
    }

    fn describe_type(&mut self, entry: UnitEntryId, data: &TypeEntry) {
        match *data {
            TypeEntry::Base { ref name, bytes, encoding: kind } => {
                self.set_text(entry, DW_AT_name, name);
                self.set_number(entry, DW_AT_byte_size, bytes);
                self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(encoding(kind)));
            }
            TypeEntry::Pointer(inner) => {
                self.set_number(entry, DW_AT_byte_size, self.globals.target.pointer_bytes.into());
                self.set_type(entry, inner);
            }
            TypeEntry::Qualified(_, inner) => self.set_type(entry, inner),
            TypeEntry::Typedef(ref name, inner) => {
                self.set_text(entry, DW_AT_name, name);
                self.set_type(entry, inner);
            }
            TypeEntry::Array { element, length, is_vector } => {
                self.set_type(entry, element);
                self.set_flag(entry, gimli::DW_AT_GNU_vector, is_vector);
                let range = self.add(entry, gimli::DW_TAG_subrange_type);
                length.into_iter().for_each(|length| self.set_number(range, gimli::DW_AT_count, length));
            }
            TypeEntry::Record { ref tag, bytes, ref members, .. } => {
                tag.iter().for_each(|tag| self.set_text(entry, DW_AT_name, tag));
                bytes.into_iter().for_each(|bytes| self.set_number(entry, DW_AT_byte_size, bytes));
                self.set_flag(entry, gimli::DW_AT_declaration, bytes.is_none());
                members.iter().for_each(|member| self.describe_member(entry, member));
            }
            TypeEntry::Enumeration { ref tag, bytes, underlying, ref enumerators } => {
                tag.iter().for_each(|tag| self.set_text(entry, DW_AT_name, tag));
                self.set_number(entry, DW_AT_byte_size, bytes);
                self.set_type(entry, underlying);
                for (name, value) in enumerators {
                    let enumerator = self.add(entry, gimli::DW_TAG_enumerator);
                    self.set_text(enumerator, DW_AT_name, name);
                    let value =
                        u64::try_from(*value).map_or(AttributeValue::Sdata(*value as i64), AttributeValue::Udata);
                    self.set(enumerator, gimli::DW_AT_const_value, value);
                }
            }
            TypeEntry::Function { result, ref parameters, is_variadic, has_prototype } => {
                self.set_type(entry, result);
                self.set_flag(entry, gimli::DW_AT_prototyped, has_prototype);
                for &ty in parameters {
                    let parameter = self.add(entry, gimli::DW_TAG_formal_parameter);
                    self.set_type(parameter, ty);
                }
                if is_variadic {
                    self.add(entry, gimli::DW_TAG_unspecified_parameters);
                }
            }
        }
    }

    fn describe_member(&mut self, record: UnitEntryId, member: &Member) {
        let entry = self.add(record, gimli::DW_TAG_member);
        member.name.iter().for_each(|name| self.set_text(entry, DW_AT_name, name));
        self.set_type(entry, member.ty);
        match member.bit_width {
            Some(width) => {
                self.set_number(entry, gimli::DW_AT_bit_size, width.into());
                self.set_number(entry, gimli::DW_AT_data_bit_offset, member.bit_offset);
            }
            None => self.set_number(entry, gimli::DW_AT_data_member_location, member.bit_offset / 8),
        }
    }
}
