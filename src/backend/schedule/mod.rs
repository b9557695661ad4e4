//! Instruction scheduling, from the latencies and units of the machine description.
//!
//! [`footprint`] says what each instruction touches, and [`graph`] which must therefore stay in order. [`list`] orders
//! the instructions between two barriers, and [`pipeline`] overlaps the iterations of simple loops.

pub(super) mod footprint;
mod graph;
mod list;
pub(super) mod pipeline;

use self::footprint::{Footprint, Phase};
use super::machine_code::{MachineFunction, MachineInst};

/// A longer run of instructions is scheduled in pieces, which keeps the time linear.
const MAX_REGION: usize = 128;

pub(super) fn run(code: &mut MachineFunction, phase: Phase) {
    for position in 0..code.order.len() {
        let block = code.order[position];
        code.blocks[block].insts = scheduled(code, &code.blocks[block].insts, phase);
    }
}

fn scheduled(code: &MachineFunction, insts: &[MachineInst], phase: Phase) -> Vec<MachineInst> {
    let footprints = Footprint::of_block(code, insts, phase);
    let regions = footprints.chunk_by(|a, b| !a.is_barrier && !b.is_barrier).flat_map(|run| run.chunks(MAX_REGION));
    let mut result = Vec::with_capacity(insts.len());
    for region in regions {
        let start = result.len();
        result.extend(list::order(code.description, region, phase).into_iter().map(|position| insts[start + position]));
    }
    result
}
