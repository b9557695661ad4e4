//! Who reads each register, in either form.

use crate::lir::{Block, Function, Inst, Op, Value};
use crate::support::groups::Groups;
use crate::support::index::SecondaryMap;

/// An operand of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub inst: Inst,
    pub position: u32,
}

impl Use {
    /// The block in which the operand is read: for a phi, the predecessor that brings it.
    pub fn block(self, function: &Function) -> Block {
        let block = function.block_of(self.inst).expect("the user is in a block");
        if function.op(self.inst) == Op::Phi { function.predecessors(block)[self.position as usize] } else { block }
    }
}

pub type Uses = Groups<Value, Use>;

pub fn find_uses(function: &Function) -> Uses {
    let mut pairs = Vec::with_capacity(function.inst_count());
    for inst in function.all_insts() {
        for (position, &arg) in (0..).zip(function.args(inst)) {
            if function.is_register(arg) {
                pairs.push((arg, Use { inst, position }));
            }
        }
    }
    Groups::new(function.value_count(), &pairs)
}

pub fn count_uses(function: &Function) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::new();
    counts.resize(function.value_count());
    for inst in function.all_insts() {
        function.args(inst).iter().for_each(|&arg| counts[arg] += 1);
    }
    counts
}
