//! Control-flow clean-up. `ebe` bypasses empty blocks, `cbb` joins blocks that always run in turn, and `cfg` does
//! both after simplifying terminators. `esplt` splits critical edges. All take either form.

use super::Context;
use super::edit::{Substitution, fold_terminator};
use crate::analysis::count_uses;
use crate::lir::{Block, Builder, Form, Function, Op, Value, Values};
use crate::support::index::SecondaryMap;

pub fn clean(function: &mut Function, context: &mut Context) -> usize {
    let mut changes = function.block_list().into_iter().filter(|&block| simplify_terminator(function, block)).count();
    if changes > 0 {
        context.remove_unreachable_blocks(function);
    }
    changes += concatenate(function, context);
    let bypassed = bypass_empty_blocks(function, context);
    changes + bypassed + if bypassed > 0 { concatenate(function, context) } else { 0 }
}

fn simplify_terminator(function: &mut Function, block: Block) -> bool {
    let terminator = function.terminator(block);
    if fold_terminator(function, block) {
        return true;
    } else if function.op(terminator) != Op::Switch || function.successors(block).len() > 2 {
        return false;
    }
    let table = function.cases(terminator).clone();
    let mut special = table.cases.iter().filter(|case| Some(case.1) != table.default);
    match (special.next(), special.next()) {
        (None, _) => function.keep_only_successor(block, function.successors(block)[0]),
        (Some(&(value, target)), None) => {
            let selector = function.arg(terminator, 0);
            let op = if target == 0 { Op::Eq } else { Op::Ne };
            let condition = Builder::before(function, terminator).compare_with_int(op, selector, value);
            function.rewrite(terminator, Op::Branch, &[condition]);
        }
        _ => return false,
    }
    true
}

pub fn concatenate(function: &mut Function, _: &mut Context) -> usize {
    let mut substitution = Substitution::default();
    let follows = |function: &Function, block: Block| match *function.successors(block) {
        [next] if function.predecessors(next).len() == 1 && function.op(function.terminator(block)) == Op::Jump => {
            Some(next)
        }
        _ => None,
    };
    // Starting from the head of each chain moves every instruction once.
    let mut heads = function.block_list();
    heads.retain(|&block| !matches!(*function.predecessors(block), [from] if follows(function, from).is_some()));
    let mut count = 0;
    for block in heads {
        while let Some(next) = follows(function, block) {
            while let Some(phi) = { function.phis(next).next() } {
                substitution.replace_inst(function, phi, function.arg(phi, 0));
            }
            function.merge_with_successor(block);
            count += 1;
        }
    }
    substitution.finish(function);
    count
}

pub fn bypass_empty_blocks(function: &mut Function, context: &mut Context) -> usize {
    let mut empty = function.block_list();
    empty.retain(|&block| {
        let is_empty = function.first_ordinary_inst(block).is_some_and(|first| function.op(first) == Op::Jump);
        is_empty && block != function.entry()
    });
    let has_phis = function.form == Form::Ssa && empty.iter().any(|&block| function.phis(block).next().is_some());
    let uses = if has_phis { count_uses(function) } else { SecondaryMap::new() };
    empty.retain(|&block| phis_only_pass_through(function, block, &uses));
    if !empty.is_empty() {
        let dominators = context.dominators(function);
        // An empty header keeps its loop apart from the one that it leads into.
        empty.retain(|&block| !function.predecessors(block).iter().any(|&from| dominators.dominates(block, from)));
        // Going backward moves each edge once, however long a chain of empty blocks is.
        empty.sort_unstable_by_key(|&block| std::cmp::Reverse(dominators.rank(block)));
    }
    empty.into_iter().map(|block| bypass(function, block)).sum()
}

/// Whether the phis of a block that only jumps serve nothing but its successor's phis.
fn phis_only_pass_through(function: &Function, block: Block, uses: &SecondaryMap<Value, u32>) -> bool {
    const MAX_PHIS: usize = 32;
    let results: Values = function.phis(block).map(|phi| function.result(phi)).collect();
    results.is_empty()
        || results.len() <= MAX_PHIS && {
            let passed = function.phi_args(block, function.successors(block)[0]);
            results.iter().all(|&result| passed.iter().filter(|&&arg| arg == result).count() == uses[result] as usize)
        }
}

fn bypass(function: &mut Function, block: Block) -> usize {
    let target = function.successors(block)[0];
    if target == block {
        return 0;
    }
    let passed = function.phi_args(block, target);
    let mut count = 0;
    for position in (0..function.predecessors(block).len()).rev() {
        let from = function.predecessors(block)[position];
        let brought = |&arg: &Value| match function.definition(arg) {
            Some(phi) if function.block_of(phi) == Some(block) => function.arg(phi, position),
            _ => arg,
        };
        let args: Values = passed.iter().map(brought).collect();
        // Two labels keep their own blocks, so that their addresses differ.
        let merges_labels =
            function.op(function.terminator(from)) == Op::JumpIndirect && function.successors(from).contains(&target);
        if !merges_labels && function.can_redirect_edge(from, target, &args) {
            function.redirect_edge(from, block, target, &args);
            count += 1;
        }
    }
    if function.predecessors(block).is_empty() {
        function.remove_block(block);
    }
    count
}

pub fn split_critical_edges(function: &mut Function, _: &mut Context) -> usize {
    let forks = function.blocks().filter(|&block| function.successors(block).len() > 1);
    let edges = forks.flat_map(|from| function.successors(from).iter().map(move |&to| (from, to)));
    let critical: Vec<_> = edges.filter(|&(_, to)| function.predecessors(to).len() > 1).collect();
    critical.iter().for_each(|&(from, to)| _ = function.split_edge(from, to));
    critical.len()
}

/// Removes the branch edges that lead straight to `Unreachable`, once nothing more is to be learnt from them.
pub fn drop_impossible_edges(function: &mut Function, _: &mut Context) -> usize {
    let mut count = 0;
    for block in function.block_list() {
        let &[first, second] = function.successors(block) else { continue };
        let is_impossible =
            |to| function.first_ordinary_inst(to).is_some_and(|inst| function.op(inst) == Op::Unreachable);
        if function.op(function.terminator(block)) == Op::Branch && (is_impossible(first) || is_impossible(second)) {
            function.keep_only_successor(block, if is_impossible(first) { second } else { first });
            count += 1;
        }
    }
    count
}
