//! The values of constant expressions: numbers, and the addresses that a linker can compute.
//!
//! An expression whose behaviour is undefined, such as a division by zero, is not constant.

use super::{
    BinaryOp, Comparison, ComplexPart, Definition, Expr, ExprKind, Intrinsic, Label, List, LogicalOp, Qualifiers,
    Storage, Symbol, SymbolFlags, Type, UnaryOp, Unit, float_op,
};
use crate::support::integer::{self, IntegerFormat};
use crate::target::Endian;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// The bit pattern of an integer, a pointer or a real floating number.
    Scalar(u128),
    Complex(u128, u128),
    /// An offset in bytes from something that the linker places.
    Address(Base, i64),
    /// The distance in bytes from the second label to the first.
    LabelDistance(Label, Label),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Symbol(Symbol),
    /// An [`ExprKind::String`].
    String(Expr),
    Label(Label),
}

/// The value of a scalar expression, if it is constant.
pub fn evaluate(unit: &Unit, expr: Expr) -> Option<Value> {
    Evaluator { unit }.value(expr)
}

/// The [`ExprKind::Aggregate`], [`ExprKind::String`] or other expression that a value is known to be a copy of.
pub fn look_through_loads(unit: &Unit, expr: Expr) -> Expr {
    match unit[expr].kind {
        ExprKind::Load(place) => Evaluator { unit }.contents(place).unwrap_or(expr),
        _ => expr,
    }
}

/// The bytes of the constant string that `pointer` points into, up to its terminator.
pub fn string_at(unit: &Unit, pointer: Expr) -> Option<&[u8]> {
    let Value::Address(base, offset) = evaluate(unit, pointer)? else { return None };
    let string = match base {
        Base::String(string) => string,
        Base::Symbol(symbol) => Evaluator { unit }.constant_contents(symbol)?,
        Base::Label(_) => return None,
    };
    let ExprKind::String(bytes) = unit[string].kind else { return None };
    let tail = unit[bytes].get(usize::try_from(offset).ok()?..)?;
    Some(&tail[..memchr::memchr(0, tail)?])
}

#[derive(Clone, Copy)]
struct Evaluator<'a> {
    unit: &'a Unit,
}

impl Evaluator<'_> {
    fn value(self, expr: Expr) -> Option<Value> {
        let (unit, ty) = (self.unit, self.unit[expr].ty);
        let truth = |holds: bool| Value::Scalar(holds.into());
        match unit[expr].kind {
            ExprKind::Constant(bits, _) => Some(Value::Scalar(bits.get())),
            ExprKind::Load(place) => self.load(place),
            ExprKind::AddressOf(place) => self.address(place),
            ExprKind::LabelAddress(label) => Some(Value::Address(Base::Label(label), 0)),
            ExprKind::Convert(operand, _) => self.convert(self.value(operand)?, unit[operand].ty, ty),
            ExprKind::Complex(real, imaginary) => Some(Value::Complex(self.scalar(real)?, self.scalar(imaginary)?)),
            ExprKind::Unary(UnaryOp::Not, operand) => Some(truth(!self.condition(operand)?)),
            ExprKind::Unary(op, operand) => self.unary(op, self.value(operand)?, ty),
            ExprKind::Binary(op, left, right) => self.binary(op, self.value(left)?, self.value(right)?, ty),
            ExprKind::Compare(comparison, left, right) => self.compare(comparison, left, right).map(truth),
            ExprKind::Advance(pointer, index) => self.advance(self.value(pointer)?, index, unit.types.pointee(ty)?),
            ExprKind::Distance(left, right) => {
                let size = unit.types.size(unit.types.pointee(unit[left].ty)?);
                let bytes = self.binary(BinaryOp::Subtract, self.value(left)?, self.value(right)?, ty)?;
                if size == 1 {
                    Some(bytes)
                } else {
                    self.binary(BinaryOp::Divide, bytes, Value::Scalar(size.into()), ty)
                }
            }
            ExprKind::Logical(op, left, right) => {
                let decisive = op == LogicalOp::Or;
                Some(truth(if self.condition(left)? == decisive { decisive } else { self.condition(right)? }))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.value(if self.condition(condition)? { then } else { otherwise })
            }
            ExprKind::Intrinsic(intrinsic, arguments) => self.intrinsic(intrinsic, arguments).map(Value::Scalar),
            _ => None,
        }
    }

    fn scalar(self, expr: Expr) -> Option<u128> {
        match self.value(expr)? {
            Value::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    fn condition(self, expr: Expr) -> Option<bool> {
        self.is_nonzero(self.value(expr)?, self.unit[expr].ty)
    }

    fn is_nonzero(self, value: Value, ty: Type) -> Option<bool> {
        let types = &self.unit.types;
        let sign = types.float_format(types.element_or_self(ty)).map_or(0, |format| format.sign_bit());
        match value {
            Value::Scalar(bits) => Some(bits & !sign != 0),
            Value::Complex(real, imaginary) => Some((real | imaginary) & !sign != 0),
            // A later declaration may still make a symbol weak, but gcc too assumes that it will not.
            Value::Address(Base::Symbol(symbol), _) if self.unit[symbol].flags.contains(SymbolFlags::WEAK) => None,
            Value::Address(..) => Some(true),
            Value::LabelDistance(..) => None,
        }
    }

    fn address(self, place: Expr) -> Option<Value> {
        let (unit, ty) = (self.unit, self.unit[place].ty);
        match unit[place].kind {
            ExprKind::Variable(symbol) if unit[symbol].storage == Storage::Static => {
                Some(Value::Address(Base::Symbol(symbol), 0))
            }
            ExprKind::String(_) => Some(Value::Address(Base::String(place), 0)),
            ExprKind::Dereference(pointer) => self.value(pointer),
            ExprKind::Index(base, index) if unit.types.is_pointer(unit[base].ty) => {
                self.advance(self.value(base)?, index, ty)
            }
            ExprKind::Index(base, index) => self.advance(self.address(base)?, index, ty),
            ExprKind::Member(base, _) => self.displace(self.address(base)?, unit.selected_field(place)?.offset as i64),
            ExprKind::Part(base, ComplexPart::Real) => self.address(base),
            ExprKind::Part(base, ComplexPart::Imaginary) => {
                self.displace(self.address(base)?, unit.types.size(ty) as i64)
            }
            _ => None,
        }
    }

    fn advance(self, pointer: Value, index: Expr, element: Type) -> Option<Value> {
        let types = &self.unit.types;
        if types.has_variable_size(element) {
            return None;
        }
        let index = integer::sign_extend(self.scalar(index)?, 8 * types.target.pointer_bytes) as i64;
        self.displace(pointer, index.wrapping_mul(types.size(element) as i64))
    }

    fn displace(self, pointer: Value, bytes: i64) -> Option<Value> {
        let bits = 8 * self.unit.types.target.pointer_bytes;
        match pointer {
            Value::Scalar(address) => Some(Value::Scalar(integer::truncate(address.wrapping_add(bytes as u128), bits))),
            Value::Address(base, offset) => {
                Some(Value::Address(base, integer::sign_extend(offset.wrapping_add(bytes) as u128, bits) as i64))
            }
            _ => None,
        }
    }

    /// The initial value of a variable that keeps it.
    fn constant_contents(self, symbol: Symbol) -> Option<Expr> {
        let data = &self.unit[symbol];
        let Definition::Value(value) = data.definition else { return None };
        let qualifiers = self.unit.types.qualifiers(data.ty) - Qualifiers::RESTRICT;
        let is_constant = qualifiers == Qualifiers::CONST || data.name.is_none();
        (is_constant && !data.flags.contains(SymbolFlags::WEAK)).then(|| look_through_loads(self.unit, value))
    }

    /// The expression that gave a constant place its value.
    fn contents(self, place: Expr) -> Option<Expr> {
        let element = |base: Expr, index: u64| {
            let ExprKind::Aggregate(elements) = self.unit[self.contents(base)?].kind else { return None };
            let elements = &self.unit[elements];
            let position = elements.binary_search_by_key(&index, |element| element.index).ok()?;
            Some(look_through_loads(self.unit, elements[position].value))
        };
        match self.unit[place].kind {
            ExprKind::Variable(symbol) => self.constant_contents(symbol),
            ExprKind::Define(_, value) => Some(look_through_loads(self.unit, value)),
            ExprKind::String(_) | ExprKind::Aggregate(_) => Some(place),
            ExprKind::Member(base, index) if self.unit.selected_field(place)?.bits.is_none() => {
                element(base, index.into())
            }
            ExprKind::Index(base, index) => element(base, self.scalar(index)? as u64),
            _ => None,
        }
    }

    fn load(self, place: Expr) -> Option<Value> {
        let unit = self.unit;
        match unit[place].kind {
            ExprKind::Part(base, part) => {
                let whole = if unit[base].kind.is_place() { self.load(base) } else { self.value(base) };
                let Value::Complex(real, imaginary) = whole? else { return None };
                return Some(Value::Scalar(if part == ComplexPart::Real { real } else { imaginary }));
            }
            ExprKind::Index(base, index) => {
                if let Some(ExprKind::String(bytes)) = self.contents(base).map(|string| unit[string].kind) {
                    let size = unit.types.size(unit[place].ty) as usize;
                    let bytes = unit[bytes].chunks(size).nth(usize::try_from(self.scalar(index)?).ok()?)?.iter();
                    let append = |value: u128, &byte: &u8| value << 8 | u128::from(byte);
                    return Some(Value::Scalar(match unit.types.target.endian {
                        Endian::Little => bytes.rfold(0, append),
                        Endian::Big => bytes.fold(0, append),
                    }));
                }
            }
            _ => {}
        }
        self.value(self.contents(place)?)
    }

    fn convert(self, value: Value, from: Type, to: Type) -> Option<Value> {
        let types = &self.unit.types;
        if types.is_bool(to) {
            return Some(Value::Scalar(self.is_nonzero(value, from)?.into()));
        }
        if !types.is_scalar(to) {
            return None;
        }
        let part = |bits: u128| self.convert_scalar(bits, types.element_or_self(from), types.element_or_self(to));
        match value {
            Value::Scalar(real) if types.is_complex(to) => Some(Value::Complex(part(real)?, 0)),
            Value::Complex(real, imaginary) if types.is_complex(to) => {
                Some(Value::Complex(part(real)?, part(imaginary)?))
            }
            Value::Scalar(real) | Value::Complex(real, _) => part(real).map(Value::Scalar),
            Value::Address(..) => (types.integer_format(to)?.bits == 8 * types.target.pointer_bytes).then_some(value),
            Value::LabelDistance(..) => types.is_integer(to).then_some(value),
        }
    }

    fn convert_scalar(self, bits: u128, from: Type, to: Type) -> Option<u128> {
        let types = &self.unit.types;
        Some(match (types.float_format(from), types.float_format(to)) {
            (Some(from), Some(to)) => from.convert(bits, to),
            (Some(from), None) => from.to_integer(bits, types.integer_format(to)?).unwrap_or_else(|nearest| nearest),
            (None, Some(to)) => to.round_integer(bits, types.integer_format(from)?),
            (None, None) => types.conversion_source(from)?.convert(bits, types.integer_format(to)?),
        })
    }

    fn unary(self, op: UnaryOp, operand: Value, ty: Type) -> Option<Value> {
        let types = &self.unit.types;
        let part = types.element_or_self(ty);
        let negate = |bits: u128| match types.float_format(part) {
            Some(format) => Some(format.negate(bits)),
            None => self.arithmetic(BinaryOp::Subtract, 0, bits, part),
        };
        Some(match (op, operand) {
            (UnaryOp::Negate, Value::Scalar(bits)) => Value::Scalar(negate(bits)?),
            (UnaryOp::Negate, Value::Complex(real, imaginary)) => Value::Complex(negate(real)?, negate(imaginary)?),
            (_, Value::Scalar(bits)) => Value::Scalar(integer::truncate(!bits, types.integer_format(ty)?.bits)),
            (_, Value::Complex(real, imaginary)) => Value::Complex(real, negate(imaginary)?),
            _ => return None,
        })
    }

    fn arithmetic(self, op: BinaryOp, left: u128, right: u128, ty: Type) -> Option<u128> {
        let Some(format) = self.unit.types.float_format(ty) else {
            return self.unit.types.integer_format(ty)?.apply(op, left, right);
        };
        Some(format.apply(float_op(op)?, left, right))
    }

    fn binary(self, op: BinaryOp, left: Value, right: Value, ty: Type) -> Option<Value> {
        use Value::{Address, Scalar};
        match (op, left, right) {
            (_, Scalar(left), Scalar(right)) => self.arithmetic(op, left, right, ty).map(Scalar),
            (BinaryOp::Add, address @ Address(..), Scalar(bytes))
            | (BinaryOp::Add, Scalar(bytes), address @ Address(..)) => self.displace(address, bytes as i64),
            (BinaryOp::Subtract, Address(..), Scalar(bytes)) => self.displace(left, (bytes as i64).wrapping_neg()),
            (BinaryOp::Subtract, Address(base, left), Address(other, right)) if self.is_same_base(base, other) => {
                self.arithmetic(op, left as u128, right as u128, ty).map(Scalar)
            }
            (BinaryOp::Subtract, Address(Base::Label(left), 0), Address(Base::Label(right), 0)) => {
                Some(Value::LabelDistance(left, right))
            }
            _ => self.complex_binary(op, left, right, self.unit.types.element(ty)?),
        }
    }

    /// Whether nothing else can have this address.
    fn is_own_object(self, base: Base) -> bool {
        let Base::Symbol(symbol) = base else { return false };
        let data = &self.unit[symbol];
        matches!(data.definition, Definition::Zero | Definition::Value(_) | Definition::Function(_))
            && !data.flags.contains(SymbolFlags::WEAK)
            && data.rare().assembler_name.is_none()
            && self.unit.types.size(data.ty) > 0
    }

    /// Equal strings share their storage.
    fn is_same_base(self, left: Base, right: Base) -> bool {
        let (Base::String(left), Base::String(right)) = (left, right) else { return left == right };
        matches!((self.unit[left].kind, self.unit[right].kind),
            (ExprKind::String(left), ExprKind::String(right)) if self.unit[left] == self.unit[right])
    }

    fn complex_binary(self, op: BinaryOp, left: Value, right: Value, part: Type) -> Option<Value> {
        use BinaryOp::{Add, Divide, Multiply, Subtract};
        use Value::{Complex, Scalar};
        let apply = |op, left, right| self.arithmetic(op, left, right, part);
        let products = |op, [a, b, c, d]: [u128; 4]| apply(op, apply(Multiply, a, b)?, apply(Multiply, c, d)?);
        Some(match (op, left, right) {
            (Add | Subtract, Complex(a, b), Complex(c, d)) => Complex(apply(op, a, c)?, apply(op, b, d)?),
            (Add | Subtract, Complex(a, b), Scalar(c)) | (Add, Scalar(c), Complex(a, b)) => {
                Complex(apply(op, a, c)?, b)
            }
            (Subtract, Scalar(_), Complex(..)) => {
                let negated = self.unary(UnaryOp::Negate, right, part)?;
                return self.complex_binary(Add, left, negated, part);
            }
            (Multiply | Divide, Complex(a, b), Scalar(c)) | (Multiply, Scalar(c), Complex(a, b)) => {
                Complex(apply(op, a, c)?, apply(op, b, c)?)
            }
            (Multiply, Complex(a, b), Complex(c, d)) => {
                Complex(products(Subtract, [a, c, b, d])?, products(Add, [a, d, b, c])?)
            }
            (Divide, Scalar(a), Complex(..)) => return self.complex_binary(op, Complex(a, 0), right, part),
            (Divide, Complex(a, b), Complex(c, d)) => {
                let norm = products(Add, [c, c, d, d])?;
                let (real, imaginary) = (products(Add, [a, c, b, d])?, products(Subtract, [b, c, a, d])?);
                Complex(apply(Divide, real, norm)?, apply(Divide, imaginary, norm)?)
            }
            _ => return None,
        })
    }

    fn compare(self, comparison: Comparison, left: Expr, right: Expr) -> Option<bool> {
        let (types, ty) = (&self.unit.types, self.unit[left].ty);
        let part = types.element_or_self(ty);
        let order = |left: u128, right: u128| match types.float_format(part) {
            Some(format) => format.compare(left, right),
            None => types.integer_format(part).map(|format| format.compare(left, right)),
        };
        let ordering = match (self.value(left)?, self.value(right)?) {
            (Value::Scalar(left), Value::Scalar(right)) => order(left, right),
            (Value::Complex(a, b), Value::Complex(c, d)) => order(a, c).filter(|real| real.is_eq()).and(order(b, d)),
            (Value::Address(base, left), Value::Address(other, right)) if self.is_same_base(base, other) => {
                Some(left.cmp(&right))
            }
            (Value::Address(left, 0), Value::Address(right, 0)) if comparison.is_equality() => {
                (self.is_own_object(left) && self.is_own_object(right)).then_some(Some(std::cmp::Ordering::Less))?
            }
            (address, Value::Scalar(0)) | (Value::Scalar(0), address) if comparison.is_equality() => {
                self.is_nonzero(address, ty)?.then_some(std::cmp::Ordering::Greater)
            }
            _ => return None,
        };
        Some(comparison.holds(ordering))
    }

    fn intrinsic(self, intrinsic: Intrinsic, arguments: List<Expr>) -> Option<u128> {
        let (types, arguments) = (&self.unit.types, &self.unit[arguments]);
        let first = *arguments.first()?;
        if intrinsic == Intrinsic::IsConstant {
            return Some(
                matches!(self.value(first), Some(Value::Scalar(_) | Value::Address(Base::String(_), 0))).into(),
            );
        }
        let (ty, bits) = (self.unit[first].ty, self.scalar(first)?);
        if let Some(format) = types.float_format(ty) {
            let sign = format.sign_bit();
            return match intrinsic {
                Intrinsic::Absolute => Some(bits & !sign),
                Intrinsic::CopySign => Some(bits & !sign | self.scalar(arguments[1])? & sign),
                Intrinsic::SignBit => Some((bits & sign != 0).into()),
                _ => None,
            };
        }
        let format = types.integer_format(ty)?;
        match intrinsic {
            Intrinsic::Expect => Some(bits),
            Intrinsic::LeadingZeros => Some(integer::leading_zeros(bits, format.bits).into()),
            Intrinsic::TrailingZeros => Some(integer::trailing_zeros(bits, format.bits).into()),
            Intrinsic::CountOnes => Some(bits.count_ones().into()),
            Intrinsic::SwapBytes => Some(integer::swap_bytes(bits, format.bits)),
            Intrinsic::Absolute if format.is_negative(bits) => format.apply(BinaryOp::Subtract, 0, bits),
            Intrinsic::Absolute => Some(bits),
            _ => None,
        }
    }
}

impl super::Types {
    /// How an integer or a pointer is read when it is converted. As in gcc, a pointer widens with its sign.
    pub fn conversion_source(&self, ty: Type) -> Option<IntegerFormat> {
        self.integer_format(ty).map(|format| IntegerFormat { signed: format.signed || self.is_pointer(ty), ..format })
    }
}
