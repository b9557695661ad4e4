//! The unary, binary and assignment operators (6.5.3-6.5.14, 6.5.16).

use super::convert::Purpose;
use super::{Checked, Checker};
use crate::c::warnings;
use crate::hir::{BinaryOp, Comparison, Conversion, Expr, ExprKind, LogicalOp, Type, TypeKind, UnaryOp, Update};
use crate::support::source::Span;

/// An operator that stands between two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Arithmetic(BinaryOp),
    Compare(Comparison),
    Logical(LogicalOp),
}

impl Operator {
    pub(super) fn spelling(self) -> &'static str {
        match self {
            Self::Arithmetic(op) => match op {
                BinaryOp::Add => "+",
                BinaryOp::Subtract => "-",
                BinaryOp::Multiply => "*",
                BinaryOp::Divide => "/",
                BinaryOp::Remainder => "%",
                BinaryOp::And => "&",
                BinaryOp::Or => "|",
                BinaryOp::Xor => "^",
                BinaryOp::ShiftLeft => "<<",
                BinaryOp::ShiftRight => ">>",
            },
            Self::Compare(comparison) => match comparison {
                Comparison::Equal => "==",
                Comparison::NotEqual => "!=",
                Comparison::Less => "<",
                Comparison::LessEqual => "<=",
                Comparison::Greater => ">",
                Comparison::GreaterEqual => ">=",
            },
            Self::Logical(LogicalOp::And) => "&&",
            Self::Logical(LogicalOp::Or) => "||",
        }
    }
}

pub(super) fn is_shift(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
}

impl Checker<'_> {
    /// 6.5.3.3. Without an operator this is unary plus.
    pub fn unary(&mut self, op: Option<UnaryOp>, operand: Expr, span: Span) -> Checked<Expr> {
        if op == Some(UnaryOp::Not) {
            let condition = self.condition(operand)?;
            return Ok(self.fold(ExprKind::Unary(UnaryOp::Not, condition), Type::INT, span));
        }
        let value = self.promoted(operand)?;
        let (types, ty) = (self.types(), self.type_of(value));
        let lane = if types.is_vector(ty) { types.element_or_self(ty) } else { ty };
        if !types.is_arithmetic(lane) || (op == Some(UnaryOp::Complement) && types.is_float(lane)) {
            let name = op.map_or("+", |op| if op == UnaryOp::Negate { "-" } else { "~" });
            return self.fail(span, format!("invalid operand to unary {name} (have {})", self.spell(ty)));
        }
        if op == Some(UnaryOp::Complement) && types.is_complex(ty) {
            self.extension(span, "'~' for complex conjugation");
        }
        let kind = op.map_or(ExprKind::Convert(value, Conversion::Implicit), |op| ExprKind::Unary(op, value));
        let result = self.fold(kind, ty, span);
        Ok(self.cut_to(result, self.odd_width(&[value])))
    }

    pub fn binary(&mut self, operator: Operator, left: Expr, right: Expr, span: Span) -> Checked<Expr> {
        if let Operator::Logical(op) = operator {
            let (left, right) = (self.condition(left)?, self.condition(right)?);
            return Ok(self.fold(ExprKind::Logical(op, left, right), Type::INT, span));
        }
        if self.types().is_vector(self.type_of(left)) || self.types().is_vector(self.type_of(right)) {
            return self.vector_binary(operator, left, right, span);
        }
        let (left, right) = (self.promoted(left)?, self.promoted(right)?);
        let shifts = matches!(operator, Operator::Arithmetic(op) if is_shift(op));
        let odd_width = self.odd_width(&[left, right][..if shifts { 1 } else { 2 }]);
        let (left, right) = (self.cut_to(left, odd_width), self.cut_to(right, odd_width.filter(|_| !shifts)));
        let result = match operator {
            Operator::Arithmetic(op) => {
                self.arithmetic(op, left, right, span)?.map(|result| self.cut_to(result, odd_width))
            }
            Operator::Compare(comparison) => self.comparison(comparison, left, right, span),
            Operator::Logical(_) => None,
        };
        result.map_or_else(|| self.invalid_operands(operator, left, right, span), Ok)
    }

    pub(super) fn invalid_operands<T>(
        &mut self,
        operator: Operator,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Checked<T> {
        let (left, right) = (self.spell_type_of(left), self.spell_type_of(right));
        self.fail(span, format!("invalid operands to binary {} (have {left} and {right})", operator.spelling()))
    }

    /// `None` if the operator does not apply to the operands.
    fn arithmetic(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Checked<Option<Expr>> {
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        if let Some(ty) = self.computation_type(op, left_type, right_type) {
            let (left, right) = (self.operand_in(left, ty), self.right_operand(op, right, ty));
            self.check_signed_overflow(op, left, right, span);
            return Ok(Some(self.fold(ExprKind::Binary(op, left, right), ty, span)));
        }
        // 6.5.6p2-3
        let types = self.types();
        let (pointer, offset) = match (op, types.pointee(left_type), types.pointee(right_type)) {
            (BinaryOp::Subtract, Some(pointee), Some(other)) if self.are_alike_targets(pointee, other) => {
                self.check_pointer_arithmetic(other, span)?;
                self.check_pointer_arithmetic(pointee, span)?;
                if self.types().size(pointee) == 0 && !self.types().has_variable_size(pointee) {
                    return self.fail(span, "arithmetic on pointer to an empty aggregate");
                }
                return Ok(Some(self.add(ExprKind::Distance(left, right), self.types().index_type(), span)));
            }
            (BinaryOp::Add | BinaryOp::Subtract, Some(_), None) if types.is_integer(right_type) => (left, right),
            (BinaryOp::Add, None, Some(_)) if types.is_integer(left_type) => (right, left),
            _ => return Ok(None),
        };
        let mut index = self.pointer_step(self.type_of(pointer), offset, span)?;
        if op == BinaryOp::Subtract {
            index = self.fold(ExprKind::Unary(UnaryOp::Negate, index), self.type_of(index), span);
        }
        Ok(Some(self.add(ExprKind::Advance(pointer, index), self.type_of(pointer), span)))
    }

    /// The type of an operation on two promoted numbers, if it applies to them.
    pub(super) fn computation_type(&mut self, op: BinaryOp, left: Type, right: Type) -> Option<Type> {
        let types = self.types();
        let applies = |ty| types.is_integer(ty) || (types.is_arithmetic(ty) && crate::hir::float_op(op).is_some());
        if !applies(left) || !applies(right) {
            return None;
        }
        if is_shift(op) {
            return Some(left);
        }
        let real = self.common_real_type(left, right);
        let is_complex = types.is_complex(left) || types.is_complex(right);
        Some(if is_complex { self.complex_type(real) } else { real })
    }

    pub fn complex_type(&mut self, part: Type) -> Type {
        let part = self.unit.types.of_kind(self.types().kind(part));
        self.unit.types.of_kind(TypeKind::Complex(part))
    }

    /// Converts an operand without making a real one complex (6.3.1.8p1).
    fn operand_in(&mut self, value: Expr, ty: Type) -> Expr {
        let is_complex = self.types().is_complex(self.type_of(value));
        self.convert(value, if is_complex { ty } else { self.types().element_or_self(ty) })
    }

    fn right_operand(&mut self, op: BinaryOp, value: Expr, ty: Type) -> Expr {
        let bits = self.types().integer_format(ty).map(|format| u128::from(format.bits));
        if let (Some(bits), Some(constant), false) = (bits, self.unit.constant(value), self.is_unevaluated) {
            if is_shift(op) && constant >= bits {
                let message = "shift count is negative, or not less than the width of the type";
                self.warn(warnings::SHIFT_COUNT, self.span_of(value), message);
            } else if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) && constant == 0 {
                self.warn(warnings::DIVISION_BY_ZERO, self.span_of(value), "division by zero");
            }
        }
        if is_shift(op) { value } else { self.operand_in(value, ty) }
    }

    /// 6.6p4
    fn check_signed_overflow(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) {
        if let (Some(a), Some(b)) = (self.unit.constant(left), self.unit.constant(right))
            && self
                .types()
                .integer_format(self.type_of(left))
                .is_some_and(|format| format.signed && format.overflows(op, a, b))
            && !self.is_unevaluated
        {
            let message = format!("integer overflow in expression of type {}", self.spell_type_of(left));
            self.warn(warnings::OVERFLOW, span, message);
        }
    }

    /// The integer `offset` as a number of elements for a pointer of type `pointer`.
    fn pointer_step(&mut self, pointer: Type, offset: Expr, span: Span) -> Checked<Expr> {
        self.check_pointer_arithmetic(self.types().pointee(pointer).unwrap_or(pointer), span)?;
        Ok(self.convert(offset, self.types().index_type()))
    }

    pub(super) fn check_pointer_arithmetic(&mut self, pointee: Type, span: Span) -> Checked<()> {
        if self.types().is_void(pointee) || self.types().is_function(pointee) {
            self.extension(span, "arithmetic on pointers to 'void' and to functions");
        } else if !self.types().is_complete(pointee) {
            return self.fail(span, format!("arithmetic on a pointer to incomplete type {}", self.spell(pointee)));
        }
        Ok(())
    }

    /// 6.5.8p2, 6.5.9p2
    fn comparison(&mut self, comparison: Comparison, left: Expr, right: Expr, span: Span) -> Option<Expr> {
        let (types, left_type, right_type) = (self.types(), self.type_of(left), self.type_of(right));
        let is_null = |value| self.is_null_pointer_constant(value);
        let common = match (types.kind(left_type), types.kind(right_type)) {
            (TypeKind::Complex(_), _) | (_, TypeKind::Complex(_)) if !comparison.is_equality() => return None,
            (TypeKind::NullPointer, _) | (_, TypeKind::NullPointer) => {
                let is_pointer = |value| is_null(value) || types.is_pointer(self.type_of(value));
                (comparison.is_equality() && is_pointer(left) && is_pointer(right)).then_some(())?;
                self.unit.types.pointer_to(Type::VOID)
            }
            (TypeKind::Pointer(first), TypeKind::Pointer(second)) => {
                let involves_null = is_null(left) || is_null(right);
                let is_excused = comparison.is_equality()
                    && (involves_null || self.is_generic_target(first) || self.is_generic_target(second));
                if !is_excused && !self.are_alike_targets(first, second) {
                    let message = "comparison of distinct pointer types lacks a cast";
                    self.warn(warnings::COMPARE_DISTINCT_POINTERS, span, message);
                } else if !comparison.is_equality() && types.is_function(first) {
                    self.extension(span, "ordered comparisons of pointers to functions");
                } else if !comparison.is_equality() && types.is_complete(first) != types.is_complete(second) {
                    self.extension_before(
                        super::Standard::C11,
                        span,
                        "ordering pointers to complete and incomplete types",
                    );
                } else if !involves_null {
                    self.check_function_pointer_mix(first, second, span);
                }
                left_type
            }
            (TypeKind::Pointer(_), TypeKind::Integer(_)) | (TypeKind::Integer(_), TypeKind::Pointer(_)) => {
                let (pointer, integer) =
                    if types.is_pointer(left_type) { (left_type, right) } else { (right_type, left) };
                if !is_null(integer) {
                    self.warn(warnings::CONSTRAINT, span, "comparison between pointer and integer");
                } else if !comparison.is_equality() {
                    self.extension(span, "ordered comparison of a pointer with zero");
                }
                pointer
            }
            _ => self.computation_type(BinaryOp::Subtract, left_type, right_type)?,
        };
        let (left, right) = (self.convert(left, common), self.convert(right, common));
        Some(self.fold(ExprKind::Compare(comparison, left, right), Type::INT, span))
    }

    /// 6.5.16.1
    pub fn assign(&mut self, target: Expr, source: Expr, span: Span) -> Checked<Expr> {
        self.check_modifiable(target, "assignment")?;
        let ty = self.types().unqualified(self.type_of(target));
        let value = self.assigned(source, ty, Purpose::Assignment)?;
        Ok(self.add(ExprKind::Assign(target, value), ty, span))
    }

    /// 6.5.16.2
    pub fn compound_assign(&mut self, op: BinaryOp, target: Expr, operand: Expr, span: Span) -> Checked<Expr> {
        self.check_modifiable(target, "assignment")?;
        self.update(op, target, operand, false, span)
    }

    /// 6.5.2.4, 6.5.3.1
    pub fn increment(&mut self, op: BinaryOp, target: Expr, postfix: bool, span: Span) -> Checked<Expr> {
        let action = if op == BinaryOp::Add { "increment" } else { "decrement" };
        self.check_modifiable(target, action)?;
        let ty = self.type_of(target);
        if !self.types().is_scalar(ty) && !self.types().is_vector(ty) {
            return self.fail(span, format!("cannot {action} a value of type {}", self.spell(ty)));
        }
        if self.types().is_complex(ty) {
            self.extension(span, "'++' and '--' on complex numbers");
        }
        let one = self.constant(1, Type::INT, span);
        self.update(op, target, one, postfix, span)
    }

    fn update(&mut self, op: BinaryOp, target: Expr, operand: Expr, postfix: bool, span: Span) -> Checked<Expr> {
        let ty = self.types().unqualified(self.type_of(target));
        let operand = self.promoted(operand)?;
        let moves = matches!(op, BinaryOp::Add | BinaryOp::Subtract) && self.types().is_integer(self.type_of(operand));
        let (computed_in, operand) = if self.types().is_pointer(ty) && moves {
            (ty, self.pointer_step(ty, operand, span)?)
        } else if self.types().is_vector(ty) {
            (ty, self.vector_operands(Operator::Arithmetic(op), target, operand, span)?.1)
        } else if let Some(common) = self.computation_type(op, self.promoted_type_of(target), self.type_of(operand)) {
            (common, self.right_operand(op, operand, common))
        } else {
            return self.invalid_operands(Operator::Arithmetic(op), target, operand, span);
        };
        Ok(self.add(ExprKind::Update(Update { op, target, operand, computed_in, postfix }), ty, span))
    }

    /// 6.3.2.1p1
    pub(super) fn check_modifiable(&mut self, target: Expr, action: &str) -> Checked<()> {
        let (ty, span) = (self.type_of(target), self.span_of(target));
        if !self.is_lvalue(target) || self.types().is_function(ty) {
            return self.fail(span, format!("lvalue required as the target of {action}"));
        }
        if self.types().is_array(ty) {
            return self.fail(span, format!("{action} of an expression with array type"));
        }
        if !self.types().is_complete(ty) {
            return self.fail(span, format!("{action} of an object with incomplete type {}", self.spell(ty)));
        }
        if self.types().has_constant_part(ty) {
            let what = match (self.unit[target].kind, self.unit.selected_field(target).and_then(|field| field.name)) {
                (ExprKind::Variable(symbol), _) => format!("variable '{}'", self.name_of(symbol)),
                (_, Some(name)) => format!("member '{}'", self.text(name)),
                _ => "location".into(),
            };
            return self.fail(span, format!("{action} of read-only {what}"));
        }
        Ok(())
    }

    /// 6.5.17
    pub fn comma(&mut self, left: Expr, right: Expr, span: Span) -> Checked<Expr> {
        let (left, right) = (self.discarded(left)?, self.value(right)?);
        Ok(self.add(ExprKind::Sequence(left, right), self.type_of(right), span))
    }
}
