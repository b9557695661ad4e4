//! Gives each delayed jump, call and return the instruction that runs after it: an earlier one of its block that
//! nothing in between depends on, or else the description's filler.

use super::description::{Sequence, Traits};
use super::machine_code::{MachineFunction, MachineInst, Opcode, Operand, RegisterSet};

/// How far back a candidate is sought.
const REACH: usize = 6;

pub fn fill(code: &mut MachineFunction, moves_code: bool) {
    if (code.description.sequence)(Sequence::FillSlot).is_empty() {
        return;
    }
    for position in 0..code.order.len() {
        let block = code.order[position];
        let mut filled = Vec::new();
        // What stands before this is in a slot, or before one.
        let mut settled = 0;
        for inst in std::mem::take(&mut code.blocks[block].insts) {
            filled.push(inst);
            if code.has_trait(inst, Traits::DELAYED) {
                match find_candidate(code, &filled[settled..]).filter(|_| moves_code) {
                    Some(found) => filled[settled + found..].rotate_left(1),
                    None => filled.extend(code.sequence(Sequence::FillSlot, &[], inst.location)),
                }
                settled = filled.len();
            }
        }
        code.blocks[block].insts = filled;
    }
}

/// What an instruction names. A call reads its arguments only after its slot.
#[derive(Clone, Copy, Default)]
struct Footprint {
    reads: RegisterSet,
    writes: RegisterSet,
    touches_memory: bool,
    touches_flags: bool,
}

fn footprint(code: &MachineFunction, inst: MachineInst) -> Footprint {
    let mut footprint = Footprint {
        touches_flags: code.has_trait(inst, Traits::USES_FLAGS)
            || code.has_trait(inst, Traits::SETS_FLAGS) && !code.has_trait(inst, Traits::CALLS),
        ..Footprint::default()
    };
    for operand in code.operands(inst) {
        footprint.touches_memory |= matches!(operand, Operand::Address(_)) && !code.has_trait(inst, Traits::NO_ACCESS);
        operand.for_each_reg(|named| {
            let set = if named.role.writes() { &mut footprint.writes } else { &mut footprint.reads };
            *set |= code.description.units(named.reg);
        });
    }
    footprint
}

/// The position of an instruction that can move to the end of `insts`, whose last is the delayed one.
fn find_candidate(code: &MachineFunction, insts: &[MachineInst]) -> Option<usize> {
    let (&delayed, before) = insts.split_last()?;
    let mut passed = footprint(code, delayed);
    for (position, &inst) in before.iter().enumerate().rev().take(REACH) {
        // A sequence may use registers that it does not name, so nothing passes one.
        let is_single = code.description.instruction(inst.opcode).lines == 1;
        if !is_single || inst.opcode == Opcode::ASM || code.has_trait(inst, Traits::ORDERED | Traits::CALLS) {
            return None;
        }
        let own = footprint(code, inst);
        let conflicts = own.writes.intersects(passed.reads | passed.writes)
            || own.reads.intersects(passed.writes)
            || own.touches_memory && passed.touches_memory
            || own.touches_flags && passed.touches_flags;
        if !conflicts {
            return Some(position);
        }
        passed.reads |= own.reads;
        passed.writes |= own.writes;
        passed.touches_memory |= own.touches_memory;
        passed.touches_flags |= own.touches_flags;
    }
    None
}
