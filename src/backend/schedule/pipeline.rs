//! Software pipelining of loops that are one block, by Jain's circular scheduling. It runs before allocation.
//!
//! The body is cut into an *early* stage, which includes the test, and a *late* one. The kernel runs the late stage of
//! one iteration together with the early stage of the next:
//!
//! ```text
//! prologue: early; test        kernel: late; early; test        epilogue: late
//! ```
//!
//! An iteration starts only after the test of the one before has passed, so nothing is speculative and the trip count
//! need not be known. Each possible cut is scheduled and timed, and the best is kept if it beats the loop as it is.

use rustc_hash::FxHashMap;

use super::footprint::{Footprint, Phase, Resource};
use super::graph::{Dependences, Kind, dependences};
use super::list::Machine;
use super::scheduled;
use crate::backend::description::Traits;
use crate::backend::machine_code::{Edge, MachineBlock, MachineFunction, MachineInst, Opcode, Operand, Reg};
use crate::lir::Block;
use crate::support::index::{EntitySet, SecondaryMap};

const MAX_BODY: usize = 80;
const MAX_CUTS: usize = 12;
const PHASE: Phase = Phase::BeforeAllocation;

pub fn run(code: &mut MachineFunction) {
    let survey = Survey::new(code);
    let mut absorbed = EntitySet::new();
    for block in std::mem::take(&mut code.order) {
        code.order.push(block);
        if let Some(simple) = SimpleLoop::at(code, block, &survey)
            && let Some(stages) = best_stages(code, &simple, &survey)
        {
            install(code, &simple, stages);
            absorbed.extend(Some(simple.latch).filter(|&latch| latch != block));
        }
    }
    code.order.retain(|&block| !absorbed.contains(block));
}

struct Survey {
    /// For each virtual register, the first and the last block that names it.
    blocks_of: Vec<Option<(Block, Block)>>,
    predecessor_counts: SecondaryMap<Block, u32>,
}

impl Survey {
    fn new(code: &MachineFunction) -> Self {
        let mut survey =
            Survey { blocks_of: vec![None; code.registers.len()], predecessor_counts: SecondaryMap::new() };
        for &block in &code.order {
            code.blocks[block].successors.iter().for_each(|edge| survey.predecessor_counts[edge.block] += 1);
            for operand in code.blocks[block].insts.iter().flat_map(|&inst| code.operands(inst)) {
                operand.for_each_reg(|used| {
                    if let Some(index) = used.reg.virtual_index() {
                        survey.blocks_of[index].get_or_insert((block, block)).1 = block;
                    }
                });
            }
        }
        survey
    }

    /// Whether no other block names a register.
    fn is_private(&self, register: Reg, block: Block) -> bool {
        register
            .virtual_index()
            .and_then(|index| self.blocks_of.get(index))
            .is_none_or(|&blocks| blocks == Some((block, block)))
    }
}

struct SimpleLoop {
    block: Block,
    /// The successor that leads back: the block itself, or one that holds only the copies for its phis.
    latch: Block,
    copies: Vec<MachineInst>,
    /// The number of instructions before the jumps.
    length: usize,
}

impl SimpleLoop {
    fn at(code: &MachineFunction, block: Block, survey: &Survey) -> Option<Self> {
        let data = &code.blocks[block];
        let leads_back = |&to: &Block| {
            to == block
                || (survey.predecessor_counts[to] == 1
                    && matches!(code.blocks[to].successors[..], [only] if only.block == block))
        };
        let [first, second] = data.successors[..] else { return None };
        let latch = [first.block, second.block].into_iter().find(leads_back).filter(|_| first.block != second.block)?;
        let copies = if latch == block { &[][..] } else { code.blocks[latch].insts.split_last()?.1 };
        let length = data
            .insts
            .iter()
            .position(|&inst| code.has_trait(inst, Traits::BRANCH))
            .filter(|&length| length <= MAX_BODY)?;
        let has_barrier = |insts| Footprint::of_block(code, insts, PHASE).iter().any(|footprint| footprint.is_barrier);
        let is_simple = copies.iter().all(|inst| inst.opcode == Opcode::COPY)
            && !has_barrier(copies)
            && !has_barrier(&data.insts[..length]);
        is_simple.then(|| SimpleLoop { block, latch, copies: copies.to_vec(), length })
    }
}

struct Stages {
    /// With the jumps that end the block.
    early: Vec<MachineInst>,
    late: Vec<MachineInst>,
    kernel: Vec<MachineInst>,
    /// The number of values that are carried from one stage to the other in a register of their own.
    carried: usize,
}

fn best_stages(code: &mut MachineFunction, simple: &SimpleLoop, survey: &Survey) -> Option<Stages> {
    let insts = code.blocks[simple.block].insts.clone();
    let footprints = Footprint::of_block(code, &insts, PHASE);
    let dependences = dependences(&footprints);
    let starts = start_times(&footprints, &dependences);
    let mut cuts = starts[..simple.length].to_vec();
    cuts.sort_unstable();
    cuts.dedup();
    let mut best = (cycles(code, &scheduled(code, &[&simple.copies[..], &insts].concat(), PHASE), 0), None);
    for &cut in cuts.iter().skip(1).take(MAX_CUTS) {
        let is_wanted =
            |position: usize| position < simple.length && (starts[position] >= cut || footprints[position].is_free);
        let stages = split(code, simple, &footprints, &late_stage(&footprints, &dependences, is_wanted), survey);
        let time = cycles(code, &stages.kernel, stages.carried);
        if time < best.0 {
            best = (time, Some(stages));
        }
    }
    best.1
}

/// When each instruction could start, with enough units.
fn start_times(footprints: &[Footprint], dependences: &Dependences) -> Vec<u32> {
    let mut starts: Vec<u32> = Vec::with_capacity(footprints.len());
    for own in dependences {
        let inputs = own.iter().filter(|&&(_, kind)| kind == Kind::Flow);
        starts.push(inputs.map(|&(earlier, _)| starts[earlier] + footprints[earlier].latency).max().unwrap_or(0));
    }
    starts
}

/// The instructions that are wanted late and that nothing early depends on. A copy undoes an anti-dependence.
fn late_stage(footprints: &[Footprint], dependences: &Dependences, is_wanted: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut is_late: Vec<bool> =
        (0..footprints.len()).map(|position| is_wanted(position) && !footprints[position].uses_flags).collect();
    for (position, own) in dependences.iter().enumerate().rev() {
        if !is_late[position] {
            own.iter()
                .filter(|(_, kind)| matches!(kind, Kind::Flow | Kind::Order))
                .for_each(|&(earlier, _)| is_late[earlier] = false);
        }
    }
    is_late
}

fn registers(resources: &[Resource]) -> impl Iterator<Item = Reg> {
    resources
        .iter()
        .filter_map(|resource| if let Resource::Register(register) = *resource { Some(register) } else { None })
}

fn split(
    code: &mut MachineFunction,
    simple: &SimpleLoop,
    footprints: &[Footprint],
    is_late: &[bool],
    survey: &Survey,
) -> Stages {
    let (insts, known_registers) = (code.blocks[simple.block].insts.clone(), code.registers.len());
    let (mut early, mut late) = (Vec::new(), Vec::new());
    let written_early_after = |position: usize, register| {
        (position..insts.len()).any(|at| !is_late[at] && footprints[at].writes.contains(&Resource::Register(register)))
    };
    for (position, &inst) in insts.iter().enumerate() {
        if !is_late[position] {
            early.push(inst);
            continue;
        }
        let mut saved = FxHashMap::default();
        for register in
            registers(&footprints[position].reads).filter(|&register| written_early_after(position, register))
        {
            saved.entry(register).or_insert_with(|| copy_of(code, register, inst, &mut early));
        }
        late.push(renamed(code, inst, &saved));
    }

    // The late stage takes over what the early one made for it alone, so that the next iteration can start at once.
    let (mut kernel, mut taken) = (Vec::new(), FxHashMap::default());
    let early_footprints = Footprint::of_block(code, &early, PHASE);
    let is_made_early = |register| {
        let resource = Resource::Register(register);
        let first = early_footprints
            .iter()
            .find(|footprint| footprint.reads.contains(&resource) || footprint.writes.contains(&resource));
        let is_slow =
            early_footprints.iter().any(|footprint| footprint.latency > 1 && footprint.writes.contains(&resource));
        is_slow && first.is_some_and(|first| !first.reads.contains(&resource))
    };
    for (footprint, &inst) in Footprint::of_block(code, &late, PHASE).iter().zip(&late) {
        for register in registers(&footprint.reads)
            .filter(|&register| survey.is_private(register, simple.block) && is_made_early(register))
        {
            taken.entry(register).or_insert_with(|| copy_of(code, register, inst, &mut kernel));
        }
    }
    kernel.extend(late.iter().map(|&inst| renamed(code, inst, &taken)));
    // Allocation edits operands in place, so no two blocks may share an instruction.
    kernel.extend(simple.copies.iter().chain(&early).map(|&inst| renamed(code, inst, &FxHashMap::default())));
    Stages { early, late, kernel: scheduled(code, &kernel, PHASE), carried: code.registers.len() - known_registers }
}

/// Adds a copy of a virtual register to `insts`, and gives the new register.
fn copy_of(code: &mut MachineFunction, register: Reg, user: MachineInst, insts: &mut Vec<MachineInst>) -> Reg {
    let data = code.registers[register.virtual_index().expect("a loop with physical registers has a barrier")];
    let copy = code.new_register(data.class, data.storage);
    insts.push(code.new_copy(Operand::reg(copy), Operand::reg(register), data.storage, user.location));
    copy
}

fn renamed(code: &mut MachineFunction, inst: MachineInst, names: &FxHashMap<Reg, Reg>) -> MachineInst {
    let rename = |register: &mut Reg| *register = names.get(register).copied().unwrap_or(*register);
    let mut operands = code.operands(inst).to_vec();
    for operand in &mut operands {
        match operand {
            Operand::Reg(used) => rename(&mut used.reg),
            Operand::Address(address) => address.base.iter_mut().chain(&mut address.index).for_each(rename),
            _ => {}
        }
    }
    code.new_raw_inst(inst.opcode, &operands, inst.location)
}

/// The cycles that some iterations take once the loop is under way. A carried value counts as half a cycle.
fn cycles(code: &MachineFunction, insts: &[MachineInst], carried: usize) -> u32 {
    const ITERATIONS: usize = 4;
    let (footprints, mut machine) = (Footprint::of_block(code, insts, PHASE), Machine::new(code.description));
    let [start, end] = [(); 2].map(|()| {
        footprints.iter().cycle().take(ITERATIONS * insts.len()).for_each(|footprint| machine.issue(footprint));
        machine.cycle
    });
    end - start + (ITERATIONS * carried / 2) as u32
}

/// The loop's own block becomes the prologue, so the edges into it stay.
fn install(
    code: &mut MachineFunction,
    &SimpleLoop { block, latch, .. }: &SimpleLoop,
    Stages { early, mut late, kernel, .. }: Stages,
) {
    let original = code.blocks[block].clone();
    let exit = *original.successors.iter().find(|edge| edge.block != latch).expect("the loop has an exit");
    let outside = MachineBlock {
        frequency: exit.frequency,
        innermost_loop: code.blocks[exit.block].innermost_loop,
        ..MachineBlock::default()
    };
    late.push(code.new_jump());
    let epilogue =
        code.blocks.push(MachineBlock { insts: late, successors: [exit].into_iter().collect(), ..outside.clone() });
    let repeated = code.blocks.next_key();
    let edges = |share: f32| {
        let redirect = |edge: &Edge| Edge {
            block: if edge.block == latch { repeated } else { epilogue },
            frequency: edge.frequency * share,
        };
        original.successors.iter().map(redirect).collect()
    };
    let share = exit.frequency / original.frequency.max(f32::MIN_POSITIVE);
    code.blocks[block] = MachineBlock { insts: early, successors: edges(share), ..outside };
    code.blocks.push(MachineBlock { insts: kernel, successors: edges(1.0), ..original.clone() });
    code.order.extend([repeated, epilogue]);
}
