//! The rules for floats that change no bit of any result, a NaN's sign and payload aside.

use super::Rewriter;
use crate::lir::{Op, Type, Value, eval};
use crate::support::float::FloatClass;

impl Rewriter<'_> {
    pub(super) fn float_operation(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let &[left, right] = args else {
            return match (op, self.as_unary(args[0])?) {
                (Op::Neg, (Op::Neg, source)) => Some(source),
                (Op::Abs, (Op::Neg | Op::Abs, source)) => Some(self.unary(Op::Abs, source)),
                _ => None,
            };
        };
        if op.is_compare() {
            return self.float_comparison(op, ty, left, right);
        }
        let whole = |number: i32| eval::convert(Op::SignedToFloat, ty, Type::I32, u128::from(number as u32)).ok();
        let negative_zero = ty.float_format()?.sign_bit();
        match (op, self.function.bits(right), self.operand_of(Op::Neg, right)) {
            (Op::Mul | Op::DivS, bits @ Some(_), _) if bits == whole(1) => Some(left),
            (Op::Mul | Op::DivS, bits @ Some(_), _) if bits == whole(-1) => Some(self.unary(Op::Neg, left)),
            (Op::Mul, bits @ Some(_), _) if bits == whole(2) => Some(self.binary(Op::Add, left, left)),
            (Op::Sub, Some(0), _) => Some(left),
            (Op::Add, Some(bits), _) if bits == negative_zero => Some(left),
            (Op::DivS, Some(bits), _) => {
                let format = ty.float_format().filter(|_| ty != Type::F80)?;
                let inverse = eval::binary(Op::DivS, ty, whole(1)?, bits).ok()?;
                let is_power_of_two = bits.trailing_zeros() >= format.precision() - 1;
                let is_exact =
                    is_power_of_two && [bits, inverse].iter().all(|&bits| format.classify(bits) == FloatClass::Normal);
                let inverse = is_exact.then(|| self.function.constant(ty, inverse))?;
                Some(self.binary(Op::Mul, left, inverse))
            }
            (Op::Add, _, Some(negated)) => Some(self.binary(Op::Sub, left, negated)),
            (Op::Sub, _, Some(negated)) => Some(self.binary(Op::Add, left, negated)),
            _ => None,
        }
    }

    fn float_comparison(&mut self, op: Op, ty: Type, left: Value, right: Value) -> Option<Value> {
        let format = self.ty(left).float_format()?;
        let bound = self.function.bits(right);
        let is_decided = match op {
            _ if bound.is_some_and(|bits| format.classify(bits) == FloatClass::Nan) => true,
            Op::LtS if bound == Some(0) => self.operand_of(Op::Abs, left).is_some(),
            Op::LtS => left == right || bound == Some(format.negate(format.infinity())),
            Op::GtS => left == right || bound == Some(format.infinity()),
            _ => false,
        };
        if is_decided {
            return Some(self.function.int(ty, (op == Op::Ne).into()));
        }
        let left = self.operand_of(Op::FloatExtend, left)?;
        let right = self.exactly_narrowed(right, self.ty(left))?;
        Some(self.make(op, ty, &[left, right]))
    }

    /// The same number in a narrower type.
    fn exactly_narrowed(&mut self, value: Value, narrow: Type) -> Option<Value> {
        let Some(bits) = self.function.bits(value) else {
            return self.operand_of(Op::FloatExtend, value).filter(|&source| self.ty(source) == narrow);
        };
        let (from, to) = (self.ty(value).float_format()?, narrow.float_format()?);
        let narrowed = from.convert(bits, to);
        (to.convert(narrowed, from) == bits).then(|| self.function.constant(narrow, narrowed))
    }

    pub(super) fn float_conversion(&mut self, op: Op, ty: Type, operand: Value) -> Option<Value> {
        match (op, self.as_unary(operand)) {
            (Op::FloatTruncate, Some((Op::FloatExtend, source))) if self.ty(source) == ty => Some(source),
            (Op::FloatExtend | Op::FloatToSigned | Op::FloatToUnsigned, Some((Op::FloatExtend, source))) => {
                Some(self.make(op, ty, &[source]))
            }
            (Op::UnsignedToFloat, _) if self.ty(operand) != Type::I128 && self.range(operand).is_non_negative() => {
                Some(self.make(Op::SignedToFloat, ty, &[operand]))
            }
            // Double precision has more than twice the digits of single, so rounding twice is rounding once.
            (Op::FloatTruncate, inner)
                if (ty, self.ty(operand)) == (Type::F32, Type::F64) && self.has_one_use(operand) =>
            {
                if let Some((op @ (Op::Sqrt | Op::Abs | Op::Neg), source)) = inner {
                    return self.exactly_narrowed(source, ty).map(|source| self.unary(op, source));
                }
                let (op, left, right) = self.as_binary(operand)?;
                let (left, right) = (self.exactly_narrowed(left, ty)?, self.exactly_narrowed(right, ty)?);
                Some(self.binary(op, left, right))
            }
            _ => None,
        }
    }
}
