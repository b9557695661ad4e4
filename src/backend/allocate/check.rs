//! Proves an allocation right, knowing nothing of how it was made.
//!
//! It runs the allocated code on symbols: each register, spill slot and recipe holds the set of original registers
//! whose current value is there, on every path. Each instruction must then find in its operands what it read before
//! allocation. A register that no path has written may be read from anywhere.

use fixedbitset::FixedBitSet;

use crate::backend::machine_code::{
    Address, Anchor, MachineFunction, MachineInst, Opcode, Operand, Reg, RegOperand, Role,
};
use crate::lir::{Block, Slot};
use crate::support::index::SecondaryMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Register(Reg),
    Spill(Slot),
    /// By the position of the instruction's operands.
    Recipe(usize),
}

#[derive(Clone, Default, PartialEq)]
struct State {
    holds: Vec<(Place, Reg)>,
    written: FixedBitSet,
}

struct Checker<'a> {
    code: &'a MachineFunction,
    /// The operands before allocation. Instructions beyond them are the allocator's own copies.
    original: &'a [Operand],
}

/// Panics if the allocation is wrong.
pub fn check(code: &MachineFunction, original: &[Operand]) {
    let checker = Checker { code, original };
    let outlives_block = checker.registers_that_outlive_a_block();
    let mut entries = SecondaryMap::<Block, Option<State>>::new();
    let mut is_stale = SecondaryMap::<Block, bool>::new();
    entries[code.order[0]] =
        Some(State { holds: Vec::new(), written: FixedBitSet::with_capacity(outlives_block.len()) });
    is_stale[code.order[0]] = true;
    while code.order.iter().any(|&block| is_stale[block]) {
        for &block in &code.order {
            let Some(mut state) = std::mem::take(&mut is_stale[block]).then(|| entries[block].clone()).flatten() else {
                continue;
            };
            code.blocks[block].insts.iter().for_each(|&inst| checker.run(inst, &mut state));
            state.written.intersect_with(&outlives_block);
            state.holds.retain(|&(_, reg)| state.written.contains(reg.0 as usize));
            state.holds.sort_unstable();
            for edge in &code.blocks[block].successors {
                let met = entries[edge.block].as_ref().map_or_else(|| state.clone(), |known| known.meet(&state));
                is_stale[edge.block] |= entries[edge.block].as_ref() != Some(&met);
                entries[edge.block] = Some(met);
            }
        }
    }
}

impl State {
    fn finds(&self, place: Place, reg: Reg) -> bool {
        !self.written.contains(reg.0 as usize) || self.holds.contains(&(place, reg))
    }

    /// Both must be sorted.
    fn meet(&self, other: &State) -> State {
        let agrees = |state: &State, pair: &(Place, Reg)| {
            !state.written.contains(pair.1.0 as usize) || state.holds.binary_search(pair).is_ok()
        };
        let mut holds: Vec<_> = self
            .holds
            .iter()
            .chain(&other.holds)
            .copied()
            .filter(|pair| agrees(self, pair) && agrees(other, pair))
            .collect();
        holds.sort_unstable();
        holds.dedup();
        State { holds, written: &self.written | &other.written }
    }

    /// Gives a register a new value, which is in these places.
    fn write(&mut self, reg: Reg, places: impl IntoIterator<Item = Place>) {
        self.holds.retain(|pair| pair.1 != reg);
        self.holds.extend(places.into_iter().map(|place| (place, reg)));
        self.written.insert(reg.0 as usize);
    }
}

fn place_of(operand: &Operand) -> Option<Place> {
    match *operand {
        Operand::Reg(operand) => Some(Place::Register(operand.reg)),
        Operand::Address(Address { anchor: Anchor::Spill(slot), .. }) => Some(Place::Spill(slot)),
        Operand::Rematerialised(recipe) => Some(Place::Recipe(recipe.range().start)),
        _ => None,
    }
}

impl Checker<'_> {
    /// Forgetting the others at the end of each block keeps the states small.
    fn registers_that_outlive_a_block(&self) -> FixedBitSet {
        let count = Reg::from_virtual(self.code.registers.len()).0 as usize;
        let (mut outlives, mut written_in) = (FixedBitSet::with_capacity(count), vec![None; count]);
        for &block in &self.code.order {
            for operands in self.code.blocks[block].insts.iter().filter_map(|inst| self.original.get(inst.range())) {
                let mut named = Vec::new();
                operands.iter().for_each(|operand| operand.for_each_reg(|reg| named.push(reg)));
                named.retain(|named| named.reg.virtual_index().is_some());
                outlives.extend(
                    named
                        .iter()
                        .filter(|named| named.role.reads())
                        .map(|named| named.reg.0 as usize)
                        .filter(|&reg| written_in[reg] != Some(block)),
                );
                named
                    .iter()
                    .filter(|named| named.role.writes())
                    .for_each(|named| written_in[named.reg.0 as usize] = Some(block));
            }
        }
        outlives
    }

    fn overlap(&self, a: Place, b: Place) -> bool {
        match (a, b) {
            (Place::Register(a), Place::Register(b)) => {
                self.code.description.units(a).intersects(self.code.description.units(b))
            }
            _ => a == b,
        }
    }

    /// The original code may write a physical register and then read it under the names of its halves, or the reverse.
    fn forget_overlapping(&self, state: &mut State, reg: Reg) {
        let registers = self.code.description.registers;
        if let Some(own) = registers.get(reg.0 as usize) {
            (0..registers.len())
                .filter(|&other| registers[other].units.intersects(own.units))
                .for_each(|other| state.written.remove(other));
        }
    }

    fn clear(&self, state: &mut State, place: Place) {
        state.holds.retain(|pair| !self.overlap(pair.0, place));
    }

    fn run(&self, inst: MachineInst, state: &mut State) {
        let (now, before) = (self.code.operands(inst), self.original.get(inst.range()).unwrap_or(&[]));
        let mut named: Vec<(RegOperand, Place)> = Vec::new();
        for (before, now) in before.iter().zip(now) {
            match (before, now) {
                (Operand::Reg(operand), _) => named.extend(place_of(now).map(|place| (*operand, place))),
                (&Operand::Implicit(role, set), _) => {
                    let operand = |reg| RegOperand { reg, role, bytes: 0, memory_allowed: false };
                    named.extend(set.iter().map(|reg| (operand(reg), Place::Register(reg))));
                }
                _ => {
                    let mut chosen = Vec::new();
                    now.for_each_reg(|operand| chosen.insert(0, Place::Register(operand.reg)));
                    before.for_each_reg(|operand| named.extend(chosen.pop().map(|place| (operand, place))));
                }
            }
        }
        named
            .iter()
            .filter(|(operand, _)| operand.role == Role::EarlyWrite)
            .for_each(|&(_, place)| self.clear(state, place));
        for &(operand, place) in named.iter().filter(|(operand, _)| operand.role.reads()) {
            let name = self.code.description.instruction(inst.opcode).name;
            assert!(
                state.finds(place, operand.reg),
                "allocation is wrong: {name} {before:?} misses {:?} in {place:?}",
                operand.reg
            );
        }
        if let (Opcode::COPY, Some(to), Some(from)) =
            (inst.opcode, now.first().and_then(place_of), now.get(1).and_then(place_of))
        {
            return self.run_copy(to, from, before, state);
        }
        let recipe = self.code.is_rematerialisable(inst).then_some(Place::Recipe(inst.range().start));
        for &(operand, place) in named.iter().filter(|(operand, _)| operand.role.writes()) {
            self.clear(state, place);
            self.forget_overlapping(state, operand.reg);
            state.write(operand.reg, [place].into_iter().chain(recipe.filter(|&recipe| recipe != place)));
            if inst.opcode == Opcode::UNDEFINED {
                state.write(operand.reg, []);
                state.written.remove(operand.reg.0 as usize);
            }
        }
    }

    fn run_copy(&self, to: Place, from: Place, before: &[Operand], state: &mut State) {
        if to != from {
            let moved: Vec<_> = state.holds.iter().filter(|pair| pair.0 == from).map(|pair| (to, pair.1)).collect();
            self.clear(state, to);
            state.holds.extend(moved);
        }
        if let [Operand::Reg(destination), Operand::Reg(source), _] = before {
            let places: Vec<_> = state.holds.iter().filter(|pair| pair.1 == source.reg).map(|pair| pair.0).collect();
            let is_written = state.written.contains(source.reg.0 as usize);
            self.forget_overlapping(state, destination.reg);
            state.write(destination.reg, places);
            state.written.set(destination.reg.0 as usize, is_written);
        }
    }
}
