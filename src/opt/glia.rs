//! `glia`: Sumikawa and Takimoto's global load instruction aggregation.
//!
//! Requires SSA form and keeps the flow graph. A load moves up, past accesses to other arrays, to follow the previous
//! load from its own array, whose cache line is then still present. It moves only between blocks that run equally
//! often, and past nothing that may write its place.

use super::Context;
use crate::analysis::{Aliases, Base, Dominators, Event, Loops, Place};
use crate::lir::{Effect, Function, Inst, Op, Value};
use crate::support::graph::Digraph;
use crate::support::index::EntitySet;

/// How many instructions one load may pass.
const MAX_DISTANCE: usize = 64;

struct Mover<'a> {
    aliases: Aliases<'a>,
    dominators: &'a Dominators,
    post_dominators: Dominators,
    loops: &'a Loops,
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let (dominators, loops) = (context.dominators(function), context.loops(function));
    let post_dominators = Dominators::new(&Digraph::reversed(function));
    let mover = Mover { aliases: context.aliases(function), dominators: &dominators, post_dominators, loops: &loops };
    let insts = dominators.reverse_postorder().iter().flat_map(|&block| function.insts(block));
    let loads: Vec<Inst> = insts.filter(|&inst| function.effect(inst) == Effect::Reads).collect();
    loads.into_iter().filter(|&load| mover.aggregate(function, load).is_some()).count()
}

/// What stands for the array that an access is in: its address without any index.
fn array(function: &Function, access: Inst) -> Base {
    let unindexed = |&address: &Value| {
        function.expression(address).filter(|found| found.0 == Op::Add).map(|found| {
            let is_fixed = |arg| !function.is_register(arg) && function.bits(arg).is_none();
            if is_fixed(found.1[1]) { found.1[1] } else { found.1[0] }
        })
    };
    let start = std::iter::successors(Some(function.arg(access, 0)), unindexed).take(8).last();
    Base::split(function, start.expect("the address itself is first")).0
}

impl Mover<'_> {
    fn is_obstacle(&self, function: &Function, inst: Inst, place: &Place) -> bool {
        let mut is_obstacle = false;
        Event::decode(function, &self.aliases, inst, |event| {
            is_obstacle |= event.may_write(&self.aliases, place) || event.may_interrupt(&self.aliases)
        });
        is_obstacle
    }

    /// The instruction before this one, or else the last of the dominator, if nothing between is in the way.
    fn step_back(&self, function: &Function, inst: Inst, place: &Place) -> Option<Inst> {
        let block = function.block_of(inst)?;
        function.previous_inst(inst).or_else(|| {
            let above = self.dominators.parent(block)?;
            (self.post_dominators.dominates(block, above)
                && self.loops.innermost(above) == self.loops.innermost(block))
            .then_some(())?;
            let (mut between, mut pending, mut budget) = (EntitySet::new(), vec![block], MAX_DISTANCE);
            while let Some(next) = pending.pop() {
                for &from in function.predecessors(next).iter().filter(|&&from| from != above) {
                    (self.dominators.rank(from) < self.dominators.rank(next)).then_some(())?;
                    for inst in function.insts(from).filter(|_| !between.contains(from)) {
                        budget = budget.checked_sub(1).filter(|_| !self.is_obstacle(function, inst, place))?;
                    }
                    pending.extend(between.insert(from).then_some(from));
                }
            }
            function.last_inst(above)
        })
    }

    fn aggregate(&self, function: &mut Function, load: Inst) -> Option<()> {
        let (own, place) = (array(function, load), self.aliases.accessed(function, load));
        // The load takes the computation of its address along.
        let (mut moved, mut passes_another, mut inst) = (vec![load], false, load);
        for _ in 0..MAX_DISTANCE {
            inst = self.step_back(function, inst, &place).filter(|&inst| !self.is_obstacle(function, inst, &place))?;
            let is_access = matches!(function.op(inst), Op::Load | Op::Store);
            if function.op(inst) == Op::Load && array(function, inst) == own {
                let block = function.block_of(inst).filter(|_| passes_another)?;
                moved.iter().for_each(|&member| function.remove(member));
                moved.into_iter().for_each(|member| function.place(member, block, function.next_inst(inst)));
                return Some(());
            } else if moved
                .iter()
                .any(|&member| function.args(member).iter().any(|arg| function.results(inst).contains(arg)))
            {
                moved.push(
                    Some(inst).filter(|&inst| function.effect(inst) == Effect::Pure && function.op(inst) != Op::Phi)?,
                );
            }
            passes_another |= is_access && array(function, inst) != own;
        }
        None
    }
}
