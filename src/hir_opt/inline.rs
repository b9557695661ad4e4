//! `inline`: replaces calls of small functions by their bodies, callees first.
//!
//! A body goes before the calling statement where that keeps the order of effects, so that the other passes see its
//! flow. Elsewhere it becomes a block expression.

use rustc_hash::FxHashMap;

use super::copy::can_copy;
use super::effects::is_harmless;
use super::{Context, has_plain_flow};
use crate::analysis::CallGraph;
use crate::hir::{
    Conversion, Definition, Expr, ExprKind, FunctionData, Intrinsic, LabelData, LabelKind, Linkage, Node, Renaming,
    Stmt, StmtKind, Symbol, SymbolFlags, Type, Unit, Visibility,
};

const DEFAULT_MAX_NODES: u32 = 100;
const DEFAULT_DEPTH: u32 = 2;
/// A function of this many nodes takes in no more.
const MAX_CALLER_NODES: usize = 200_000;

pub(super) fn run(context: &mut Context) {
    let depth = context.list.setting("inlinedepth").flatten().unwrap_or(DEFAULT_DEPTH);
    let unit = &*context.unit;
    let definitions = unit.symbols.iter().filter_map(|(symbol, data)| {
        let Definition::Function(function) = data.definition else { return None };
        Some((symbol, unit.exprs_in(unit[function].body.into()).filter_map(|expr| callee_of(unit, expr)).collect()))
    });
    let graph = CallGraph::new(unit.symbols.len(), definitions);
    let recursive = graph.recursive();
    let mut bodies = FxHashMap::default();
    // A recursive function is copied as it was written; any other as it is once its own calls are inlined.
    for symbol in recursive.iter() {
        bodies.extend(template(context, symbol).map(|body| (symbol, body)));
    }
    for symbol in graph.bottom_up() {
        let Definition::Function(function) = context.unit[symbol].definition else { continue };
        let rounds = if recursive.contains(symbol) { depth } else { 1 };
        let body = context.unit[function].body;
        (0..rounds).take_while(|_| inline_calls(context.unit, body, &bodies)).for_each(drop);
        if !recursive.contains(symbol) {
            bodies.extend(template(context, symbol).map(|body| (symbol, body)));
        }
    }
}

fn callee_of(unit: &Unit, expr: Expr) -> Option<Symbol> {
    if let ExprKind::Call(callee, _) = unit[expr].kind { unit.direct_callee(callee) } else { None }
}

/// A copy of a function that may be inlined.
fn template(context: &mut Context, symbol: Symbol) -> Option<FunctionData> {
    let unit = &mut *context.unit;
    let (data, Definition::Function(function)) = (&unit[symbol], unit[symbol].definition) else { return None };
    let is_visible =
        data.linkage == Linkage::External && matches!(data.rare().visibility, None | Some(Visibility::Default));
    let body = unit[function].body;
    let needs_own_frame = |expr: Expr| {
        use Intrinsic::*;
        matches!(unit[expr].kind, ExprKind::Intrinsic(Allocate { .. } | FrameAddress | ReturnAddress, _))
    };
    let is_replaceable = is_visible && context.exports_are_replaceable;
    let is_suitable = !data.flags.intersects(SymbolFlags::NO_INLINE | SymbolFlags::WEAK | SymbolFlags::INLINE_ONLY)
        && !is_replaceable
        && !unit.types.signature(data.ty)?.is_variadic
        && unit.nodes(body).len() <= context.argument.unwrap_or(DEFAULT_MAX_NODES) as usize
        && can_copy(unit, body)
        && has_plain_flow(unit, function)
        && !unit.exprs_in(body.into()).any(needs_own_frame);
    is_suitable.then(|| FunctionData { body: unit.rewrite(body, &mut |_, _| {}), ..unit[function] })
}

/// Tells whether there was a call to inline.
fn inline_calls(unit: &mut Unit, body: Stmt, bodies: &FxHashMap<Symbol, FunctionData>) -> bool {
    let nodes = unit.nodes(body);
    let mut room = MAX_CALLER_NODES.saturating_sub(nodes.len());
    let mut hosts: FxHashMap<Expr, Stmt> = FxHashMap::default();
    for parent in unit.stmts_in(body.into()) {
        let is_block = matches!(unit[parent].kind, StmtKind::Block(_));
        unit.for_each_child(parent, |child| match child {
            Node::Stmt(stmt) if is_block || !matches!(unit[stmt].kind, StmtKind::Declare(..)) => {
                hosts.extend(leading_call(unit, stmt).map(|call| (call, stmt)));
            }
            _ => {}
        });
    }
    let mut preludes: FxHashMap<Stmt, Vec<Stmt>> = FxHashMap::default();
    let mut has_inlined = false;
    for node in nodes.into_iter().rev() {
        match node {
            Node::Expr(call) => {
                let Some(&callee) = callee_of(unit, call).and_then(|symbol| bodies.get(&symbol)) else { continue };
                let Some(rest) = room.checked_sub(unit.nodes(callee.body).len()) else { continue };
                let Some((statements, result)) = expansion(unit, call, callee) else { continue };
                (room, has_inlined) = (rest, true);
                unit[call].kind = match hosts.get(&call) {
                    Some(&host) => {
                        preludes.insert(host, statements);
                        unit[result].kind
                    }
                    None => ExprKind::Block(unit.add_list(&statements), result.into()),
                };
            }
            Node::Stmt(stmt) => place_preludes(unit, stmt, &mut preludes),
        }
    }
    has_inlined
}

/// Puts the bodies that belong before `stmt` or its children there. A declaration must stay in its own block.
fn place_preludes(unit: &mut Unit, stmt: Stmt, preludes: &mut FxHashMap<Stmt, Vec<Stmt>>) {
    match unit[stmt].kind {
        StmtKind::Declare(symbol, value)
            if let (Some(prelude), Some(value)) = (preludes.remove(&stmt), value.expand()) =>
        {
            // The arguments may mention the variable, so it is declared first and assigned last.
            unit[symbol].ty = unit.types.unqualified(unit[symbol].ty);
            let assignment = unit.add_assignment(symbol, value);
            let statements = [prelude, vec![unit.add_evaluation(assignment)]].concat();
            unit[stmt].kind = StmtKind::Declare(symbol, None.into());
            preludes.insert(stmt, vec![unit.add_block(&statements, unit[stmt].span)]);
        }
        StmtKind::Block(list) if unit[list].iter().any(|inner| preludes.contains_key(inner)) => {
            let with_followers =
                |&inner: &Stmt| std::iter::once(inner).chain(preludes.remove(&inner).into_iter().flatten());
            let statements: Vec<Stmt> = unit[list].iter().flat_map(with_followers).collect();
            unit[stmt].kind = StmtKind::Block(unit.add_list(&statements));
        }
        _ if let Some(mut statements) = preludes.remove(&stmt) => {
            statements.push(unit.stmts.push(unit[stmt]));
            unit[stmt].kind = StmtKind::Block(unit.add_list(&statements));
        }
        _ => {}
    }
}

/// The call that a statement makes before anything else that the call could affect.
fn leading_call(unit: &Unit, stmt: Stmt) -> Option<Expr> {
    let mut expr = match unit[stmt].kind {
        StmtKind::Evaluate(expr) | StmtKind::If(expr, ..) | StmtKind::Switch(expr, ..) => expr,
        StmtKind::Return(value) => value.expand()?,
        StmtKind::Declare(symbol, value) if super::effects::is_tracked(unit, symbol) => value.expand()?,
        _ => return None,
    };
    loop {
        expr = match unit[expr].kind {
            ExprKind::Call(..) => return Some(expr),
            ExprKind::Assign(_, first) | ExprKind::Convert(first, _) | ExprKind::Unary(_, first) => first,
            ExprKind::Logical(_, first, _) | ExprKind::Conditional(first, ..) | ExprKind::Sequence(first, _) => first,
            ExprKind::Update(update) => update.operand,
            ExprKind::Binary(_, left, right) | ExprKind::Compare(_, left, right) => {
                if is_harmless(unit, left) {
                    right
                } else {
                    left
                }
            }
            _ => return None,
        };
    }
}

/// The statements that do what a call does, and the expression for its result. `None` if the call does not suit the
/// definition, as one without a prototype may not.
fn expansion(unit: &mut Unit, call: Expr, callee: FunctionData) -> Option<(Vec<Stmt>, Expr)> {
    let ExprKind::Call(_, arguments) = unit[call].kind else { return None };
    let (ty, span) = (unit[call].ty, unit[call].span);
    let (arguments, parameters) = (unit[arguments].to_vec(), unit[callee.parameters].to_vec());
    let types = &unit.types;
    let agree = |a: Type, b: Type| types.kind(a) == types.kind(b) || (types.is_pointer(a) && types.is_pointer(b));
    let is_pack = |argument: Expr| matches!(unit[argument].kind, ExprKind::Intrinsic(Intrinsic::VaArgPack, _));
    let suits =
        |(&argument, &parameter): (&Expr, &Symbol)| agree(unit[argument].ty, unit[parameter].ty) && !is_pack(argument);
    if arguments.len() != parameters.len()
        || !arguments.iter().zip(&parameters).all(suits)
        || !agree(ty, types.signature(unit[callee.symbol].ty)?.result)
    {
        return None;
    }

    let result = (!unit.types.is_void(ty)).then(|| unit.add_temporary(ty, span));
    let mut statements: Vec<Stmt> =
        result.iter().map(|&result| unit.add_stmt(StmtKind::Declare(result, None.into()), span)).collect();
    let mut renamed = FxHashMap::default();
    for (&parameter, &argument) in parameters.iter().zip(&arguments).rev() {
        let local = unit.add_twin(parameter);
        renamed.insert(parameter, local);
        statements.push(unit.add_stmt(StmtKind::Declare(local, argument.into()), span));
    }
    let body = Renaming::of(renamed).copy(unit, callee.body);
    statements.push(body);
    statements.extend(replace_returns(unit, body, result, callee));
    let value = match result {
        Some(result) => unit.add_load(result, span),
        None => {
            let zero = unit.add_constant(0, Type::INT, span);
            unit.add_expr(ExprKind::Convert(zero, Conversion::Implicit), ty, span)
        }
    };
    Some((statements, value))
}

/// Gives the label that must follow the body, if any return is not its last statement.
fn replace_returns(unit: &mut Unit, body: Stmt, result: Option<Symbol>, callee: FunctionData) -> Option<Stmt> {
    let last = if let StmtKind::Block(list) = unit[body].kind { unit[list].last().copied() } else { None };
    let (kind, span) = (LabelKind::Named(unit[callee.symbol].name?), callee.end);
    let mut end = None;
    for stmt in unit.stmts_in(body.into()) {
        let StmtKind::Return(value) = unit[stmt].kind else { continue };
        let value = value.map(|value| result.map_or(value, |result| unit.add_assignment(result, value)));
        let mut steps: Vec<Stmt> = value.into_iter().map(|value| unit.add_evaluation(value)).collect();
        if Some(stmt) != last {
            let label = *end.get_or_insert_with(|| {
                unit.labels.push(LabelData { kind, span, is_used: true, is_address_taken: false })
            });
            steps.push(unit.add_stmt(StmtKind::Goto(label), unit[stmt].span));
        }
        unit[stmt].kind = StmtKind::Block(unit.add_list(&steps));
    }
    end.map(|label| unit.add_stmt(StmtKind::Label(label), span))
}
