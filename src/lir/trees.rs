//! COINS's expression trees, as a view of flat code. The printer, lir2c and the instruction selector share it.
//!
//! A value nests in its user when it has one definition and one use, in that order in one block, and computing it
//! at the root of the user's tree gives the same result: no write lies between a load and that root, and no operand
//! is assigned there.

use super::{Effect, Function, Inst, Op, Value};
use crate::support::index::{EntityRef, PackedOption};

pub struct Trees {
    values: Vec<Usage>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    definitions: u32,
    uses: u32,
    nested: PackedOption<Inst>,
    /// Times count instructions backward from 1, so zero is "never" and a later instruction has a smaller time.
    /// This is the time of the root whose tree next reads the value.
    next_read: u32,
    next_assignment: u32,
}

impl Trees {
    pub fn new(function: &Function) -> Trees {
        Self::with_limit(function, |_| true)
    }

    /// Only instructions that `may_nest` accepts are nested, in trees of bounded depth, so recursion over one is safe.
    pub fn with_limit(function: &Function, may_nest: impl Fn(Inst) -> bool) -> Trees {
        const MAX_DEPTH: u8 = 32;
        let mut values = vec![Usage::default(); function.value_count()];
        for inst in function.all_insts() {
            function.args(inst).iter().for_each(|arg| values[arg.index()].uses += 1);
            function.results(inst).iter().for_each(|result| values[result.index()].definitions += 1);
        }
        let mut depths = vec![0u8; function.value_count()];
        let mut time = 0;
        for block in function.blocks() {
            let (block_end, mut next_write) = (time, 0);
            for inst in function.insts_backward(block).take_while(|&inst| function.op(inst) != Op::Phi) {
                time += 1;
                let (mut root, mut depth) = (time, 0);
                let effect = function.effect(inst);
                if let (&[result], true) = (function.results(inst), effect <= Effect::Reads) {
                    let usage = values[result.index()];
                    let survives = |conflict: u32| conflict <= usage.next_read;
                    if (usage.definitions, usage.uses) == (1, 1)
                        && usage.next_read > block_end
                        && depths[result.index()] < MAX_DEPTH
                        && (effect == Effect::Pure || survives(next_write))
                        && function.args(inst).iter().all(|arg| survives(values[arg.index()].next_assignment))
                        && may_nest(inst)
                    {
                        values[result.index()].nested = inst.into();
                        (root, depth) = (usage.next_read, depths[result.index()] + 1);
                    }
                }
                if effect >= Effect::Writes {
                    next_write = time;
                }
                if root == time {
                    function.results(inst).iter().for_each(|result| values[result.index()].next_assignment = time);
                }
                for arg in function.args(inst) {
                    values[arg.index()].next_read = root;
                    depths[arg.index()] = depth;
                }
            }
        }
        Trees { values }
    }

    /// The instruction that stands in place of this operand, if it nests.
    pub fn nested(&self, value: Value) -> Option<Inst> {
        self.values[value.index()].nested.expand()
    }

    /// Whether the instruction is a statement of its own.
    pub fn is_root(&self, function: &Function, inst: Inst) -> bool {
        !matches!(*function.results(inst), [result] if self.nested(result).is_some())
    }

    pub fn use_count(&self, value: Value) -> u32 {
        self.values[value.index()].uses
    }
}
