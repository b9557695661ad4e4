//! Warnings about what is computed or declared and never used, and about expressions that look like slips.

use super::function::FunctionState;
use super::operator::Operator;
use super::{Checked, Checker, Facts};
use crate::c::warnings;
use crate::hir::{BinaryOp, Definition, Expr, ExprKind, Linkage, LogicalOp, Qualifiers, Symbol, SymbolFlags};
use crate::support::index::EntityRef;

impl Checker<'_> {
    /// An expression that is evaluated only for its effects (6.8.3p2).
    pub fn discarded(&mut self, expr: Expr) -> Checked<Expr> {
        let value = self.value(expr)?;
        let span = self.span_of(value);
        let is_idle = match self.unit[value].kind {
            ExprKind::Assign(target, _) | ExprKind::Update(crate::hir::Update { target, .. }) => {
                if matches!(self.unit[value].kind, ExprKind::Assign(..))
                    && let Some(symbol) = self.unit.root_variable(target)
                {
                    self.reads[symbol] = self.reads[symbol].saturating_sub(1);
                }
                false
            }
            ExprKind::Call(callee, _) => {
                if let Some(function) =
                    self.unit.direct_callee(callee).filter(|&function| self.advice[function].must_use)
                {
                    self.warn(
                        warnings::UNUSED_RESULT,
                        span,
                        format!("ignoring return value of '{}'", self.name_of(function)),
                    );
                }
                false
            }
            ExprKind::Load(_) | ExprKind::Constant(..) | ExprKind::AddressOf(_) | ExprKind::Advance(..) => true,
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Compare(..) => true,
            _ => false,
        };
        let is_written_out = !span.start.is_in_macro() && !span.end.is_in_macro();
        if is_idle && is_written_out && !self.types().is_void(self.type_of(value)) && !self.unit.has_effects(value) {
            self.warn(warnings::UNUSED_VALUE, span, "expression has no effect");
        }
        Ok(value)
    }

    /// The condition of a statement.
    pub fn controlling(&mut self, expr: Expr) -> Checked<Expr> {
        if matches!(self.unit[expr].kind, ExprKind::Assign(..)) && !self.parenthesized.contains(expr) {
            self.warn(
                warnings::PARENTHESES,
                self.span_of(expr),
                "suggest parentheses around assignment used as truth value",
            );
        }
        self.condition(expr)
    }

    /// Warns of an operand whose operator binds more tightly than people expect.
    pub fn check_precedence(&mut self, outer: Operator, operand: Expr) {
        use {BinaryOp::*, Operator::*};
        let inner = match self.unit[operand].kind {
            ExprKind::Binary(op, ..) => Arithmetic(op),
            ExprKind::Compare(comparison, ..) => Compare(comparison),
            ExprKind::Logical(op, ..) => Logical(op),
            _ => return,
        };
        let surprises = matches!(
            (outer, inner),
            (Logical(LogicalOp::Or), Logical(LogicalOp::And))
                | (Arithmetic(And | Or | Xor) | Compare(_), Compare(_))
                | (Arithmetic(ShiftLeft | ShiftRight), Arithmetic(Add | Subtract))
        );
        if surprises && !self.parenthesized.contains(operand) {
            let message = format!("suggest parentheses around '{}' within '{}'", inner.spelling(), outer.spelling());
            self.warn(warnings::PARENTHESES, self.span_of(operand), message);
        }
    }

    pub(super) fn warn_of_local_address(&mut self, returned: Expr) {
        match self.unit[returned].kind {
            ExprKind::Convert(inner, _) | ExprKind::Advance(inner, _)
                if self.types().is_pointer(self.type_of(returned)) =>
            {
                self.warn_of_local_address(inner);
            }
            ExprKind::AddressOf(place)
                if self.unit.root_variable(place).is_some_and(|symbol| self.unit[symbol].is_automatic()) =>
            {
                self.warn(
                    warnings::RETURN_LOCAL_ADDRESS,
                    self.span_of(returned),
                    "function returns the address of a local variable",
                );
            }
            _ => {}
        }
    }

    fn should_be_used(&self, symbol: Symbol) -> bool {
        let data = &self.unit[symbol];
        data.name.is_some()
            && !self.facts[symbol].contains(Facts::MAY_BE_UNUSED)
            && !data.flags.contains(SymbolFlags::KEEP)
            && !self.types().qualifiers(data.ty).contains(Qualifiers::VOLATILE)
    }

    pub(super) fn warn_of_unused_locals(&mut self, state: &FunctionState) {
        for &parameter in &state.parameters {
            if self.should_be_used(parameter) && !self.facts[parameter].contains(Facts::MENTIONED) {
                let message = format!("unused parameter '{}'", self.name_of(parameter));
                self.warn(warnings::UNUSED_PARAMETER, self.unit[parameter].span, message);
            }
        }
        for symbol in (state.first_local..self.unit.symbols.len()).map(Symbol::new) {
            let data = &self.unit[symbol];
            let is_variable = data.linkage == Linkage::None && data.storage != crate::hir::Storage::Parameter;
            if !is_variable || self.reads[symbol] > 0 || !self.should_be_used(symbol) {
                continue;
            }
            let (span, name) = (data.span, self.name_of(symbol));
            if self.facts[symbol].contains(Facts::MENTIONED) {
                self.warn(warnings::UNUSED_BUT_SET, span, format!("variable '{name}' set but not used"));
            } else {
                self.warn(warnings::UNUSED_VARIABLE, span, format!("unused variable '{name}'"));
            }
        }
    }

    pub(super) fn warn_of_unused_statics(&mut self) {
        if self.error_count() > 0 {
            return;
        }
        let symbols = || self.unit.symbols.values();
        let aliased = symbols().filter_map(|data| match data.definition {
            Definition::Alias(target) | Definition::Indirect(target) => Some(target),
            _ => None,
        });
        let aliased: rustc_hash::FxHashSet<_> = aliased.collect();
        for symbol in self.unit.symbols.keys() {
            let data = &self.unit[symbol];
            if data.linkage != Linkage::Internal
                || self.facts[symbol].contains(Facts::MENTIONED)
                || !self.should_be_used(symbol)
            {
                continue;
            }
            let runs_by_itself = data.rare().constructor.or(data.rare().destructor).is_some();
            let is_constant = self.types().qualifiers(data.ty).contains(Qualifiers::CONST);
            let is_aliased = data.link_name().is_some_and(|name| aliased.contains(&name));
            if !runs_by_itself && !is_constant && !is_aliased && !data.flags.contains(SymbolFlags::INLINE_HINT) {
                let kind = if self.types().is_function(data.ty) {
                    warnings::UNUSED_FUNCTION
                } else {
                    warnings::UNUSED_VARIABLE
                };
                self.warn(kind, data.span, format!("'{}' defined but not used", self.name_of(symbol)));
            }
        }
    }
}
