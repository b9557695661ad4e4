//! `unroll`: peels every iteration off a small innermost loop that runs a known, small number of times.
//!
//! Requires SSA form. The emptied loop stays until a pass that folds branches finds it unreachable.

use crate::analysis::{CountedExit, Dominators, Loop, Loops};
use crate::lir::{Function, Op};
use crate::opt::edit::{block_cost, duplicate_block, is_duplicable};
use crate::opt::{Context, Level, ssa};

const MAX_ITERATIONS: u32 = 16;
/// What the counter and its test cost in each iteration, and a peeled one does not.
const OVERHEAD: u32 = 3;

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let (dominators, loops) = (context.dominators(function), context.loops(function));
    let limit = match context.options.level {
        Level::Size => 8,
        Level::Aggressive => 300,
        _ => 64,
    };
    let plans: Vec<_> =
        loops.all().filter_map(|this| Some((this, iterations(function, &dominators, &loops, this, limit)?))).collect();
    let mut reassigned = Vec::new();
    for &(this, count) in &plans {
        for &block in loops.members(this).iter().cycle().take(count as usize * loops.members(this).len()) {
            let mut entries = function.predecessors(block).to_vec();
            entries.retain(|&source| !loops.contains(this, source));
            duplicate_block(function, block, &entries, None, &mut reassigned);
        }
    }
    ssa::repair(function, context, &reassigned);
    plans.len()
}

/// How often the header runs at most, if that many copies of the loop cost no more than `limit`.
fn iterations(function: &Function, dominators: &Dominators, loops: &Loops, this: Loop, limit: u32) -> Option<u32> {
    let blocks = Some(loops.members(this)).filter(|blocks| loops.is_innermost(this) && blocks.len() <= 8)?;
    let exits = CountedExit::all(function, dominators, loops, this);
    let count = 1 + exits.iter().filter_map(|exit| exit.passes(function, MAX_ITERATIONS - 1)).min()?;
    let is_acyclic = |&block| {
        function
            .successors(block)
            .iter()
            .all(|&to| to == blocks[0] || !loops.contains(this, to) || loops.position(to) > loops.position(block))
    };
    let calls = blocks.iter().flat_map(|&block| function.insts(block)).any(|inst| function.op(inst) == Op::Call);
    let size = blocks.iter().map(|&block| block_cost(function, block)).sum::<u32>().saturating_sub(OVERHEAD).max(1);
    let is_small = count == 1 || size * count <= if calls { limit / 4 } else { limit };
    (is_small && blocks.iter().all(|block| is_acyclic(block) && is_duplicable(function, *block))).then_some(count)
}
