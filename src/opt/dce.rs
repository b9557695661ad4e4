//! `dce`: Cytron et al.'s dead code elimination, which also removes branches that decide nothing. `sweep` is the same
//! marking with every branch taken as live.
//!
//! Both require SSA form, and `sweep` keeps the flow graph. A loop stays unless it is proved to end.

use super::Context;
use crate::analysis::{Dominators, is_finite};
use crate::lir::{Block, Builder, Effect, Function, Inst, Op};
use crate::support::graph::{Digraph, Frontiers};
use crate::support::index::{EntitySet, set_of};

/// Whether an instruction matters for more than its results.
pub fn has_effect(function: &Function, context: &Context, inst: Inst) -> bool {
    match function.op(inst) {
        Op::Call => !context.facts.scalar_call_effects(function, context.globals, inst).is_pure(),
        Op::Alloca | Op::StackSave | Op::FrameAddress | Op::ReturnAddress => false,
        Op::Load => !function.access(inst).is_plain(),
        op => op.effect() >= Effect::Writes,
    }
}

struct Marker<'a> {
    function: &'a Function,
    live: EntitySet<Inst>,
    pending: Vec<Inst>,
}

impl<'a> Marker<'a> {
    fn new(function: &'a Function, is_root: impl Fn(Inst) -> bool) -> Self {
        let mut marker =
            Marker { function, live: EntitySet::with_capacity(function.inst_count()), pending: Vec::new() };
        function.all_insts().filter(|&inst| is_root(inst)).for_each(|inst| marker.mark(inst));
        marker
    }

    fn mark(&mut self, inst: Inst) {
        if self.live.insert(inst) {
            self.pending.push(inst);
        }
    }

    /// A newly live instruction, whose operands are now live too.
    fn next(&mut self) -> Option<Inst> {
        let (inst, function) = (self.pending.pop()?, self.function);
        function.args(inst).iter().filter_map(|&arg| function.definition(arg)).for_each(|source| self.mark(source));
        Some(inst)
    }
}

fn remove_unmarked(function: &mut Function, live: &EntitySet<Inst>) -> usize {
    let is_dead = |&inst: &Inst| !live.contains(inst) && !function.op(inst).is_terminator();
    let dead: Vec<Inst> = function.all_insts().filter(is_dead).collect();
    dead.iter().for_each(|&inst| function.remove(inst));
    dead.len()
}

pub fn sweep(function: &mut Function, context: &mut Context) -> usize {
    let mut marker = Marker::new(function, |inst| has_effect(function, context, inst));
    while marker.next().is_some() {}
    let live = marker.live;
    remove_unmarked(function, &live)
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let reversed = Digraph::reversed(function);
    let post_dominators = Dominators::new(&reversed);
    let controllers = Frontiers::new(&reversed, &post_dominators);
    let (dominators, loops) = (context.dominators(function), context.loops(function));
    let is_choice = |inst| matches!(function.op(inst), Op::Jump | Op::Branch | Op::Switch);
    let mut marker = Marker::new(function, |inst| !is_choice(inst) && has_effect(function, context, inst));
    let finite = set_of(loops.all().filter(|&this| is_finite(function, &dominators, &loops, this)));
    for block in function.blocks() {
        let may_spin = |&to: &Block| {
            dominators.rank(to) <= dominators.rank(block)
                && !loops.headed_by(to).is_some_and(|this| loops.contains(this, block) && finite.contains(this))
        };
        let has_no_join = post_dominators.depth(block) == 1;
        if has_no_join || function.successors(block).iter().any(may_spin) {
            marker.mark(function.terminator(block));
        }
    }
    let mut useful = EntitySet::with_capacity(function.block_count());
    while let Some(inst) = marker.next() {
        let block = function.block_of(inst).expect("a live instruction is in a block");
        if useful.insert(block) {
            controllers.of(block).iter().for_each(|&controller| marker.mark(function.terminator(controller)));
        }
        if function.op(inst) == Op::Phi {
            function.predecessors(block).iter().for_each(|&from| marker.mark(function.terminator(from)));
        }
    }
    let live = marker.live;
    let mut changes = remove_unmarked(function, &live);
    // Nothing live lies between a dead branch and its post-dominator, which therefore has no phi left.
    for block in function.block_list() {
        let terminator = function.terminator(block);
        if let Some(join) =
            post_dominators.parent(block).filter(|_| !live.contains(terminator) && function.op(terminator) != Op::Jump)
        {
            function.remove_terminator(block);
            Builder::at_end(function, block).jump(join);
            changes += 1;
        }
    }
    changes
}
