//! The initial contents of static objects.

use super::Lowerer;
use super::types::scalar_type;
use crate::hir::evaluate::{Base, Value, evaluate, look_through_loads};
use crate::hir::{BitField, Expr, ExprKind};
use crate::lir::{self, Contents, Piece, encode_scalar};
use crate::target::Endian;

/// An object being filled from its start.
struct Image {
    pieces: Vec<(u64, Piece)>,
    /// An initialised flexible array member may end past the object's type.
    end: u64,
    endian: Endian,
}

impl Image {
    /// The run of scalars that ends at `offset`, or a new one.
    fn run(&mut self, offset: u64, ty: lir::Type) -> &mut Vec<u8> {
        let goes_on = match self.pieces.last() {
            Some((start, Piece::Scalars(own, bytes))) => *own == ty && start + bytes.len() as u64 == offset,
            _ => false,
        };
        if !goes_on {
            self.pieces.push((offset, Piece::Scalars(ty, Vec::new())));
        }
        let Some((_, Piece::Scalars(_, bytes))) = self.pieces.last_mut() else { unreachable!("a run was just made") };
        bytes
    }

    fn scalar(&mut self, offset: u64, ty: lir::Type, bits: u128) {
        let endian = self.endian;
        encode_scalar(self.run(offset, ty), ty, bits, endian);
    }

    /// Only its first byte can be shared with an earlier field.
    fn bit_field(&mut self, offset: u64, field: BitField, bits: u128) {
        let bits = bits & u128::MAX.checked_shr(128 - u32::from(field.width)).unwrap_or(0);
        for position in 0..field.unit_bytes {
            let significance = if self.endian == Endian::Little { position } else { field.unit_bytes - 1 - position };
            let byte = match (8 * u32::from(significance)).checked_sub(field.shift.into()) {
                Some(below) => bits.checked_shr(below).unwrap_or(0),
                None => bits.checked_shl(u32::from(field.shift - 8 * significance)).unwrap_or(0),
            } as u8;
            let at = offset + u64::from(position);
            match self.pieces.last_mut() {
                _ if byte == 0 => {}
                Some((start, Piece::Scalars(_, bytes))) if at < *start + bytes.len() as u64 => {
                    bytes[(at - *start) as usize] |= byte
                }
                _ => self.run(at, lir::Type::I8).push(byte),
            }
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn define_object(&mut self, symbol: lir::Symbol, value: Expr) {
        let mut image = Image { pieces: Vec::new(), end: 0, endian: self.globals.target.endian };
        self.write_constant(&mut image, 0, value);
        let data = &mut self.globals.symbols[symbol];
        (data.contents, data.size) = (Contents::Object(image.pieces), data.size.max(image.end));
    }

    fn write_constant(&mut self, image: &mut Image, offset: u64, value: Expr) {
        let (unit, types) = (self.unit, &self.unit.types);
        let source = look_through_loads(unit, value);
        let ty = unit[source].ty;
        image.end = image.end.max(offset + types.size(ty));
        match unit[source].kind {
            ExprKind::String(bytes) => image.run(offset, lir::Type::I8).extend_from_slice(&unit[bytes]),
            ExprKind::Reinterpret(inner) => self.write_constant(image, offset, inner),
            ExprKind::Aggregate(elements) => {
                for element in &unit[elements] {
                    let Some(field) = types.fields(ty).get(element.index as usize) else {
                        self.write_constant(
                            image,
                            offset + element.index * types.size(types.element_or_self(ty)),
                            element.value,
                        );
                        continue;
                    };
                    match (field.bits, field.bits.and_then(|_| evaluate(unit, element.value))) {
                        (Some(bit_field), Some(Value::Scalar(bits))) => {
                            image.bit_field(offset + field.offset, bit_field, bits)
                        }
                        _ => self.write_constant(image, offset + field.offset, element.value),
                    }
                }
            }
            _ => self.write_scalar(image, offset, value),
        }
    }

    fn write_scalar(&mut self, image: &mut Image, offset: u64, value: Expr) {
        let (unit, types) = (self.unit, &self.unit.types);
        let part = types.element_or_self(unit[value].ty);
        let piece = match (evaluate(unit, value), scalar_type(types, part)) {
            (Some(Value::Scalar(bits)), Some(ty)) => return image.scalar(offset, ty, bits),
            (Some(Value::Complex(real, imaginary)), Some(ty)) => {
                image.scalar(offset, ty, real);
                return image.scalar(offset + types.size(part), ty, imaginary);
            }
            (Some(Value::Address(Base::Symbol(symbol), by)), _) => Some(Piece::Address(self.symbol(symbol), by)),
            (Some(Value::Address(Base::String(string), by)), _) => Some(Piece::Address(self.string(string), by)),
            (Some(Value::Address(Base::Label(label), 0)), _) => {
                self.labels.get(&label).map(|&(function, label)| Piece::Label(function, label))
            }
            (Some(Value::LabelDistance(to, from)), Some(ty)) => self
                .labels
                .get(&to)
                .zip(self.labels.get(&from))
                .map(|(to, from)| Piece::LabelDifference(ty, to.0, to.1, from.1)),
            _ => None,
        };
        match piece {
            Some(piece) => image.pieces.push((offset, piece)),
            None => self.refuse(unit[value].span, "initializer element is not computable at load time"),
        }
    }
}
