//! `gra`: Briggs and Cooper's global reassociation.
//!
//! Requires SSA form and keeps the flow graph. The operands of each integer sum, product or bitwise chain are sorted
//! by rank, the lowest for what is defined earliest, so that constants fold and invariants meet for `hli` and `cse`.

use super::{Context, fold};
use crate::analysis::count_uses;
use crate::lir::{Builder, Effect, Function, Inst, Op, Value};
use crate::support::index::{EntitySet, SecondaryMap};

const MAX_TERMS: usize = 32;

/// An operand of a chain, and whether it is subtracted.
type Term = (Value, bool);

/// The associative operator of the chain that an instruction can be part of.
fn family(function: &Function, inst: Inst) -> Option<Op> {
    match function.op(inst) {
        _ if !function.inst_type(inst).is_int() => None,
        Op::Sub => Some(Op::Add),
        op => matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor).then_some(op),
    }
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let dominators = context.dominators(function);
    let insts: Vec<Inst> = dominators.reverse_postorder().iter().flat_map(|&block| function.insts(block)).collect();
    let mut ranks: SecondaryMap<Value, u32> = SecondaryMap::new();
    for &inst in &insts {
        let rank = match function.block_of(inst) {
            Some(block) if function.op(inst) == Op::Phi || function.effect(inst) != Effect::Pure => {
                dominators.rank(block) + 1
            }
            _ => function.args(inst).iter().map(|&arg| ranks[arg]).max().unwrap_or(0),
        };
        function.results(inst).iter().for_each(|&result| ranks[result] = rank);
    }
    let (uses, mut absorbed, mut count) = (count_uses(function), EntitySet::new(), 0);
    for &root in insts.iter().rev() {
        let Some(op) = family(function, root).filter(|_| !absorbed.contains(root)) else { continue };
        let (mut terms, inner) = flatten(function, root, op, &uses);
        absorbed.extend(inner.iter().copied());
        let key = |&(value, _): &Term| (ranks[value], function.bits(value).is_none(), value);
        if !inner.is_empty() && !terms.is_sorted_by_key(key) {
            terms.sort_by_key(key);
            rebuild(function, context, root, op, &terms);
            inner.into_iter().for_each(|inst| function.remove(inst));
            count += 1;
        }
    }
    count
}

/// The operands of a chain from left to right, and the instructions inside it.
fn flatten(function: &Function, root: Inst, op: Op, uses: &SecondaryMap<Value, u32>) -> (Vec<Term>, Vec<Inst>) {
    let operands = |inst, is_negated: bool| {
        [(function.arg(inst, 1), is_negated != (function.op(inst) == Op::Sub)), (function.arg(inst, 0), is_negated)]
    };
    let (mut terms, mut inner, mut pending) = (Vec::new(), Vec::new(), operands(root, false).to_vec());
    while let Some((value, is_negated)) = pending.pop() {
        let belongs = |&inst: &Inst| {
            family(function, inst) == Some(op) && uses[value] == 1 && function.block_of(inst) == function.block_of(root)
        };
        match function.definition(value).filter(belongs).filter(|_| inner.len() < MAX_TERMS) {
            Some(inst) => {
                inner.push(inst);
                pending.extend(operands(inst, is_negated));
            }
            None => terms.push((value, is_negated)),
        }
    }
    (terms, inner)
}

fn rebuild(function: &mut Function, context: &Context, root: Inst, op: Op, terms: &[Term]) {
    let (ty, mut builder) = (function.inst_type(root), Builder::before(function, root));
    // The total so far may stand for its own negation.
    let total = terms.iter().copied().reduce(|(total, is_negated), (value, is_subtracted)| {
        let (op, args) = match (is_negated, is_subtracted) {
            (false, true) => (Op::Sub, [total, value]),
            (true, false) => (Op::Sub, [value, total]),
            _ if builder.is_register(total) => (op, [total, value]),
            _ => (op, [value, total]),
        };
        let folded = fold::operation(&mut builder, context.globals, op, ty, &args);
        (folded.unwrap_or_else(|| builder.compute(op, ty, &args)), is_negated && is_subtracted)
    });
    let (total, _) = total.expect("a chain has operands, and the first is not subtracted");
    function.rewrite(root, Op::Copy, &[total]);
}
