//! `cf` and `cpf`: constant folding, and propagation along def-use chains.

use std::collections::VecDeque;

use super::Context;
use super::def_use::DefUse;
use super::effects::Write;
use super::flow::{Point, Step};
use crate::hir::evaluate::{Value, evaluate};
use crate::hir::{
    Bits, Expr, ExprKind, Function, Intrinsic, List, LogicalOp, LoopForm, Node, Origin, Stmt, StmtKind, Symbol, Unit,
};
use crate::support::index::EntitySet;

pub(super) fn constants(context: &mut Context, function: Function) {
    fold_tree(context, context.unit[function].body.into());
}

fn fold_tree(context: &mut Context, root: Node) {
    let folds_floats = context.list.setting("evalFloat").is_some();
    for node in context.unit.nodes(root).into_iter().rev() {
        match node {
            Node::Expr(expr) => fold_expr(context.unit, expr, folds_floats),
            Node::Stmt(stmt) => fold_stmt(context.unit, stmt),
        }
    }
}

/// Folds one node whose operands have been folded.
fn fold_expr(unit: &mut Unit, expr: Expr, folds_floats: bool) {
    let mut computes_with_floats = unit.types.is_float(unit[expr].ty);
    let mut has_constant_operands = true;
    unit.for_each_child(expr, |child| {
        has_constant_operands &= matches!(child, Node::Expr(operand) if unit.constant(operand).is_some());
        computes_with_floats |= matches!(child, Node::Expr(operand) if unit.types.is_float(unit[operand].ty));
    });
    let may_fold = match unit[expr].kind {
        ExprKind::Conditional(condition, then, otherwise) if let Some(holds) = unit.truth(condition) => {
            let (taken, skipped) = if holds { (then, otherwise) } else { (otherwise, then) };
            if !unit.has_label(skipped) {
                unit[expr] = unit[taken];
            }
            return;
        }
        ExprKind::Logical(op, left, right) if unit.truth(left) == Some(op == LogicalOp::Or) => !unit.has_label(right),
        ExprKind::Constant(_, origin) => matches!(origin, Origin::Folded(_) | Origin::SizeOf(_)),
        ExprKind::Load(place) => unit.variable(place).is_some(),
        ExprKind::Intrinsic(Intrinsic::IsConstant, _) | ExprKind::Unary(..) | ExprKind::Binary(..) => {
            has_constant_operands
        }
        ExprKind::Convert(..) | ExprKind::Compare(..) | ExprKind::Logical(..) | ExprKind::Intrinsic(..) => {
            has_constant_operands
        }
        _ => false,
    };
    if may_fold
        && (folds_floats || !computes_with_floats)
        && let Some(Value::Scalar(bits)) = evaluate(unit, expr)
    {
        unit[expr].kind = ExprKind::Constant(Bits::new(bits), Origin::Literal);
    }
}

fn fold_stmt(unit: &mut Unit, stmt: Stmt) {
    let nothing = StmtKind::Block(List::default());
    unit[stmt].kind = match unit[stmt].kind {
        StmtKind::If(condition, then, otherwise) if let Some(holds) = unit.truth(condition) => {
            let (taken, skipped) =
                if holds { (Some(then), otherwise.expand()) } else { (otherwise.expand(), Some(then)) };
            if skipped.is_some_and(|skipped| unit.has_label(skipped)) {
                return;
            }
            taken.map_or(nothing, |taken| unit[taken].kind)
        }
        StmtKind::Loop(data) if data.form != LoopForm::DoWhile => {
            let never_runs = data.condition.expand().is_some_and(|condition| unit.truth(condition) == Some(false));
            if !never_runs || unit.has_label(stmt) {
                return;
            }
            StmtKind::Block(data.start)
        }
        _ => return,
    };
}

/// A use becomes a constant when every definition that reaches it assigns that constant.
pub(super) fn propagate(context: &mut Context, function: Function) {
    constants(context, function);
    if let Some(sets) = DefUse::new(context.unit, function) {
        let mut pending: VecDeque<Point> = sets.flow.steps.keys().collect();
        let mut is_pending = EntitySet::new();
        is_pending.extend(sets.flow.steps.keys());
        while let Some(point) = pending.pop_front() {
            is_pending.remove(point);
            if substitute(context, &sets, point) && assigned_constant(context.unit, &sets, point).is_some() {
                pending.extend(sets.users[point].iter().filter(|&&user| is_pending.insert(user)));
            }
        }
    }
    constants(context, function);
}

fn assigned_constant(unit: &Unit, sets: &DefUse, point: Point) -> Option<(Symbol, u128)> {
    let Some(Write::Variable(symbol)) = sets.effects[point].last else { return None };
    let value = match sets.flow.steps[point] {
        Step::Compute(expr) | Step::Discard(expr) if let ExprKind::Assign(_, value) = unit[expr].kind => value,
        Step::Execute(stmt) if let StmtKind::Declare(_, value) = unit[stmt].kind => value.expand()?,
        _ => return None,
    };
    Some((symbol, unit.constant(value).filter(|_| !sets.effects[point].writes_early(symbol))?))
}

/// Tells whether the step changed.
fn substitute(context: &mut Context, sets: &DefUse, point: Point) -> bool {
    let Some(root) = sets.flow.steps[point].root() else { return false };
    let known = |unit: &Unit, symbol: Symbol| {
        let mut values = sets
            .sources(point, symbol)
            .map(|source| assigned_constant(unit, sets, source).filter(|&(own, _)| own == symbol));
        let first = values.next().filter(|_| !sets.effects[point].writes_early(symbol))??;
        values.all(|value| value == Some(first)).then_some(first.1)
    };
    let (unit, mut has_changed) = (&mut *context.unit, false);
    for expr in unit.exprs_in(root) {
        if let Some(bits) = unit.loaded_variable(expr).and_then(|symbol| known(unit, symbol)) {
            unit[expr].kind = ExprKind::Constant(Bits::new(bits), Origin::Literal);
            has_changed = true;
        }
    }
    // `i += 2` with a known `i` becomes a plain assignment.
    if let Step::Discard(expr) = sets.flow.steps[point]
        && let ExprKind::Update(update) = unit[expr].kind
        && unit.types.is_real(update.computed_in)
        && let Some(bits) = unit.variable(update.target).and_then(|symbol| known(unit, symbol))
    {
        let (ty, span) = (unit[expr].ty, unit[expr].span);
        let old = unit.add_constant(bits, ty, span);
        let old = unit.add_conversion(old, update.computed_in);
        let new = unit.add_expr(ExprKind::Binary(update.op, old, update.operand), update.computed_in, span);
        unit[expr].kind = ExprKind::Assign(update.target, unit.add_conversion(new, ty));
        has_changed = true;
    }
    if has_changed {
        fold_tree(context, root);
    }
    has_changed
}
