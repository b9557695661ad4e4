//! `dce`: removes the assignments to tracked variables whose values nothing needs, even in cycles. Branches and loops
//! stay.

use super::Context;
use super::def_use::DefUse;
use super::effects::{Write, is_tracked};
use super::flow::{Point, Step};
use crate::hir::{Conversion, Expr, ExprKind, Function, List, Stmt, StmtKind, Type, Unit};
use crate::support::index::EntitySet;

pub(super) fn remove(context: &mut Context, function: Function) {
    let unit = &mut *context.unit;
    let Some(sets) = DefUse::new(unit, function) else { return };
    // The steps that run, at least in part, and those whose assignment is needed.
    let runs_anyway = |&point: &Point| assigned_value(unit, &sets, point).is_none_or(|value| unit.has_effects(value));
    let mut pending: Vec<Point> = sets.flow.steps.keys().filter(runs_anyway).collect();
    let mut needed = EntitySet::new();
    while let Some(point) = pending.pop() {
        pending.extend(sets.reaching[point].iter().map(|&(_, source)| source).filter(|&source| needed.insert(source)));
    }
    for point in sets.flow.steps.keys().filter(|&point| !needed.contains(point)) {
        let Some(value) = assigned_value(unit, &sets, point) else { continue };
        match (sets.flow.steps[point], unit.has_effects(value)) {
            (Step::Discard(expr), has_effects) => {
                let rest = if has_effects { value } else { unit.add_constant(0, Type::INT, unit[expr].span) };
                (unit[expr].kind, unit[expr].ty) = (ExprKind::Convert(rest, Conversion::Implicit), Type::VOID);
            }
            (Step::Execute(stmt), false) if let StmtKind::Declare(symbol, _) = unit[stmt].kind => {
                unit[stmt].kind = StmtKind::Declare(symbol, None.into());
            }
            _ => {}
        }
    }
    sweep(unit, function);
}

/// The operand of a step that does nothing else but store in a tracked variable.
fn assigned_value(unit: &Unit, sets: &DefUse, point: Point) -> Option<Expr> {
    sets.effects[point].last.filter(|&write| matches!(write, Write::Variable(symbol) if is_tracked(unit, symbol)))?;
    match sets.flow.steps[point] {
        Step::Discard(expr) if let ExprKind::Assign(_, value) = unit[expr].kind => Some(value),
        Step::Discard(expr) if let ExprKind::Update(update) = unit[expr].kind => Some(update.operand),
        Step::Execute(stmt) if let StmtKind::Declare(_, value) = unit[stmt].kind => value.expand(),
        _ => None,
    }
}

/// Drops the statements that are left without an effect.
fn sweep(unit: &mut Unit, function: Function) {
    for stmt in unit.stmts_in(unit[function].body.into()).rev() {
        match unit[stmt].kind {
            StmtKind::Evaluate(expr) if !unit.has_effects(expr) => unit[stmt].kind = StmtKind::Block(List::default()),
            StmtKind::Block(statements) => {
                let is_empty = |inner: Stmt| matches!(unit[inner].kind, StmtKind::Block(list) if list.is_empty());
                let kept: Vec<_> = unit[statements].iter().copied().filter(|&inner| !is_empty(inner)).collect();
                unit[stmt].kind = StmtKind::Block(unit.add_list(&kept));
            }
            _ => {}
        }
    }
}
