//! Removes the machine instructions whose results nothing reads.
//!
//! A virtual register is dead if no instruction of the function reads it. A physical one is dead where its block
//! overwrites it before reading it or reaching a barrier.

use rustc_hash::FxHashSet;

use super::machine_code::MachineFunction;
use super::schedule::footprint::{Footprint, Phase, Resource};

pub(super) fn run(code: &mut MachineFunction, phase: Phase) {
    let mut readers = vec![0_u32; code.registers.len()];
    for &inst in code.order.iter().flat_map(|&block| &code.blocks[block].insts) {
        for operand in code.operands(inst) {
            operand.for_each_reg(|used| {
                used.reg.virtual_index().into_iter().for_each(|index| readers[index] += u32::from(used.role.reads()))
            });
        }
    }
    let virtual_index =
        |resource: &Resource| if let Resource::Register(register) = resource { register.virtual_index() } else { None };
    for position in (0..code.order.len()).rev() {
        let block = code.order[position];
        let mut overwritten: FxHashSet<Resource> = FxHashSet::default();
        let mut kept = Vec::with_capacity(code.blocks[block].insts.len());
        for (footprint, &inst) in
            Footprint::of_block(code, &code.blocks[block].insts, phase).iter().zip(&code.blocks[block].insts).rev()
        {
            let own_reads =
                |resource: &Resource| footprint.reads.iter().filter(|&read| read == resource).count() as u32;
            let is_dead = |resource: &Resource| {
                overwritten.contains(resource)
                    || virtual_index(resource).is_some_and(|index| readers[index] == own_reads(resource))
            };
            let is_needed = footprint.is_barrier || (footprint.sets_flags && footprint.leaves_flags_live);
            if !is_needed && footprint.writes.iter().all(is_dead) {
                footprint.reads.iter().filter_map(virtual_index).for_each(|index| readers[index] -= 1);
                continue;
            }
            kept.push(inst);
            overwritten.extend(footprint.writes.iter().filter(|resource| matches!(resource, Resource::Register(_))));
            footprint.reads.iter().for_each(|resource| _ = overwritten.remove(resource));
            if footprint.is_barrier {
                overwritten.clear();
            }
        }
        kept.reverse();
        code.blocks[block].insts = kept;
    }
}
