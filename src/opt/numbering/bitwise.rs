//! Rules for logical operators and shifts, which rest on the bits that are known.

use super::{Rewriter, Work};
use crate::lir::{Op, Type, Value};

impl Rewriter<'_> {
    pub(super) fn and(&mut self, left: Value, right: Value) -> Option<Value> {
        for (a, b) in [(left, right), (right, left)] {
            let absorbs = self.partner_in(Op::Or, b, a).is_some() || self.partner_in(Op::And, a, b).is_some();
            if a == b || absorbs || self.range(a).possible & !self.range(b).ones == 0 {
                return Some(a);
            }
        }
        let (ty, mask) = (self.ty(left), self.function.bits(right)? as u64);
        if let Some(narrow) =
            self.operand_of(Op::SignExtend, left).filter(|&narrow| u128::from(mask) <= self.ty(narrow).mask())
        {
            let widened = self.make(Op::ZeroExtend, ty, &[narrow]);
            return Some(self.binary(Op::And, widened, right));
        }
        match self.as_binary(left)? {
            (Op::And, inner, first) => Some(self.with_int(Op::And, inner, self.int(first)? & mask as i64)),
            (Op::Or | Op::Xor, a, b) => {
                let (kept, _) =
                    [(a, b), (b, a)].into_iter().find(|&(_, other)| self.range(other).possible & mask == 0)?;
                Some(self.binary(Op::And, kept, right))
            }
            _ => None,
        }
    }

    /// `op` is `Or` or `Xor`.
    pub(super) fn or(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        for (a, b) in [(left, right), (right, left)] {
            let absorbs =
                || a == b || self.partner_in(Op::And, b, a).is_some() || self.partner_in(Op::Or, a, b).is_some();
            match op {
                Op::Or if self.range(b).possible & !self.range(a).ones == 0 || absorbs() => return Some(a),
                Op::Xor if a == b => return Some(self.int_like(a, 0)),
                Op::Xor if self.partner_in(Op::Xor, a, b).is_some() => return self.partner_in(Op::Xor, a, b),
                _ => {}
            }
        }
        let Some(constant) = self.int(right) else {
            return self.rotation(op, left, right).or_else(|| self.common_mask(op, left, right));
        };
        match (op, constant, self.constant_operand_of(op, left)) {
            (_, 0, _) => Some(left),
            (Op::Xor, -1, _) => Some(self.unary(Op::Not, left)),
            (_, _, Some((inner, first))) => {
                Some(self.with_int(op, inner, if op == Op::Or { first | constant } else { first ^ constant }))
            }
            (Op::Xor, 1, _) => self.negated_comparison(left, self.ty(left)),
            _ => None,
        }
    }

    /// `x & a | x & b` is `x & (a | b)`.
    fn common_mask(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let ((source, first), (other, second)) =
            (self.constant_operand_of(Op::And, left)?, self.constant_operand_of(Op::And, right)?);
        (source == other)
            .then(|| self.with_int(Op::And, source, if op == Op::Or { first | second } else { first ^ second }))
    }

    /// The rotation that two opposite shifts of one value make when `join` combines them.
    pub(super) fn rotation(&mut self, join: Op, left: Value, right: Value) -> Option<Value> {
        let ((source, up), (other, down)) = [(left, right), (right, left)]
            .into_iter()
            .find_map(|(a, b)| self.operands_of(Op::Shl, a).zip(self.operands_of(Op::ShrU, b)))?;
        let width = i64::from(self.ty(source).bits());
        let is_complement = |count: Value, of: Value| match (self.int(count), self.int(of)) {
            (Some(count), Some(of)) => count > 0 && of > 0 && count.checked_add(of) == Some(width),
            _ => self
                .operands_of(Op::Sub, count)
                .is_some_and(|(whole, part)| self.int(whole) == Some(width) && part == of),
        };
        // With masked counts, a count of zero gives `x | x`, so only `Or` makes a rotation.
        let unmasked =
            |count| self.constant_operand_of(Op::And, count).filter(|found| found.1 == width - 1).map(|found| found.0);
        let is_masked_complement = |count, of| {
            let Some(count) = unmasked(count).filter(|_| join == Op::Or) else { return false };
            [Some(of), unmasked(of)]
                .into_iter()
                .flatten()
                .any(|of| self.operand_of(Op::Neg, count) == Some(of) || is_complement(count, of))
        };
        let (op, count) = match source == other {
            true if is_complement(down, up) || is_masked_complement(down, up) => (Op::RotateLeft, up),
            true if is_complement(up, down) || is_masked_complement(up, down) => (Op::RotateRight, down),
            _ => return None,
        };
        Some(self.binary(op, source, count))
    }

    pub(super) fn shift(&mut self, op: Op, operand: Value, count: Value) -> Option<Value> {
        let (ty, range) = (self.ty(operand), self.range(operand));
        let width = i64::from(ty.bits());
        let Some(count) = self.int(count).filter(|count| (0..width).contains(count)) else {
            let unmasked = self.constant_operand_of(Op::And, count).filter(|found| !found.1 & (width - 1) == 0);
            return match (op, unmasked) {
                _ if range.possible == 0 || op == Op::ShrS && range.constant() == Some(-1) => Some(operand),
                (Op::RotateLeft | Op::RotateRight, Some((count, _))) => Some(self.binary(op, operand, count)),
                _ => None,
            };
        };
        if count == 0 {
            return Some(operand);
        } else if op == Op::ShrS && range.is_non_negative() {
            return Some(self.with_int(Op::ShrU, operand, count));
        }
        let inner_op = Some(self.as_binary(operand)?.0).filter(|inner_op| !inner_op.is_compare())?;
        let (inner, first) = self.constant_operand_of(inner_op, operand)?;
        let loses_nothing = self.range(inner).possible.trailing_zeros() >= count as u32;
        match (op, inner_op) {
            (Op::ShrS, Op::ShrS) => Some(self.with_int(op, inner, (first + count).min(width - 1))),
            (Op::Shl, Op::Shl) | (Op::ShrU, Op::ShrU) if first + count < width => {
                Some(self.with_int(op, inner, first + count))
            }
            (Op::Shl, Op::Mul) if self.has_one_use(operand) => Some(self.with_int(Op::Mul, inner, first << count)),
            (Op::ShrU, Op::Shl) if first == count => Some(self.with_int(Op::And, inner, (ty.mask() >> count) as i64)),
            (Op::Shl, Op::ShrU | Op::ShrS) if first == count && (loses_nothing || self.has_one_use(operand)) => {
                Some(self.with_int(Op::And, inner, -1 << count))
            }
            (Op::ShrS, Op::Shl) if first == count => self.sign_extension_in_place(operand, inner, width - count),
            // `(x >> 7 & 255) << 4` is `x >> 3 & 255 << 4`. A shift by three or less is free in an address.
            (Op::Shl, Op::And) if self.work.contains(Work::NARROWING) && count > 3 && self.has_one_use(operand) => {
                let (source, down) = self
                    .constant_operand_of(Op::ShrU, inner)
                    .filter(|found| found.1 >= count && self.has_one_use(inner))?;
                let shifted = self.with_int(Op::ShrU, source, down - count);
                Some(self.with_int(Op::And, shifted, first << count))
            }
            _ => None,
        }
    }

    /// The low `bits` bits of `source`, sign-extended, which a pair of shifts computes by way of `shifted`.
    fn sign_extension_in_place(&mut self, shifted: Value, source: Value, bits: i64) -> Option<Value> {
        let range = self.range(source);
        if self.never_wraps(shifted) || [range.min, range.max].iter().all(|bound| matches!(bound >> (bits - 1), 0 | -1))
        {
            return Some(source);
        }
        let narrow = self.make(Op::Truncate, Type::int(bits as u32)?, &[source]);
        Some(self.make(Op::SignExtend, self.ty(source), &[narrow]))
    }
}
