//! A function decoded into quick steps, and the loop that runs them.
//!
//! Every operand is a cell of the frame, constants too. A step does its instruction only in the plain case; on an
//! indeterminate operand or a bad address it stops, and the instruction's full meaning takes over. Steps alone move
//! between blocks, which includes the copies for phis. A slot whose address is only loaded and stored is just a cell.

use std::sync::Arc;

use super::lane::{Lane, Origin, regroup};
use super::memory::Memory;
use crate::lir::{Block, Cases, Form, Function, Inst, InstFlags, Op, Slot, Symbol, Type, Value, ValueKind, eval};
use crate::support::index::SecondaryMap;

/// Up to 64 bits of a value. A wider scalar takes two cells, and a vector one for each lane.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub bits: u64,
    pub unknown: u64,
}

/// The position of a cell in a frame.
type Place = u32;
type Evaluator = fn(u64, u64) -> Option<u64>;

#[derive(Clone, Copy)]
enum Step {
    Copy {
        to: Place,
        from: Place,
    },
    Compute {
        evaluate: Evaluator,
        to: Place,
        left: Place,
        right: Place,
    },
    /// `low_bits` of the address must be zero.
    Load {
        bytes: u8,
        low_bits: u8,
        to: Place,
        address: Place,
    },
    Store {
        bytes: u8,
        low_bits: u8,
        from: Place,
        address: Place,
    },
    Jump(u32),
    Branch {
        condition: Place,
        targets: [u32; 2],
    },
    Switch {
        selector: Place,
        table: u32,
    },
    Count,
    General,
}

struct Table {
    cases: Arc<Cases>,
    ty: Type,
    /// Subtracted from the selector: the address of label 0, for an indirect jump.
    bias: u64,
    targets: Vec<u32>,
}

pub struct Code<'a> {
    pub function: &'a Function,
    steps: Vec<Step>,
    /// The instruction that each step is for.
    pub insts: Vec<Inst>,
    tables: Vec<Table>,
    places: SecondaryMap<Value, Option<Place>>,
    /// The cells of a frame that has never been used.
    pub fresh_cells: Vec<Cell>,
    /// The cells that may be read before they are written, which a frame that is used again must reset.
    pub stale_places: Vec<Place>,
    /// The slots that need memory, each with the values that are addresses in it, and their offsets.
    pub slots: Vec<(Slot, Vec<(Value, i64)>)>,
}

/// What decoding needs to know of the whole program.
pub struct Surroundings<'s> {
    pub addresses: &'s SecondaryMap<Symbol, u64>,
    pub counts_instructions: bool,
}

/// The address of a label lies just after that of its function.
pub fn label_address(function_address: u64, label: u32) -> u64 {
    function_address + 1 + u64::from(label)
}

impl<'a> Code<'a> {
    pub fn new(function: &'a Function, surroundings: &Surroundings) -> Self {
        let code = Code {
            function,
            steps: Vec::new(),
            insts: Vec::new(),
            tables: Vec::new(),
            places: SecondaryMap::new(),
            fresh_cells: Vec::new(),
            stale_places: Vec::new(),
            slots: Vec::new(),
        };
        let mut decoder = Decoder {
            code,
            surroundings,
            slot_cells: SecondaryMap::new(),
            starts: SecondaryMap::new(),
            edges: Vec::new(),
        };
        decoder.place_slots();
        decoder.place_values();
        function.blocks().for_each(|block| decoder.block(block));
        decoder.link();
        decoder.code
    }

    /// The cells of `value`.
    pub fn range(&self, value: Value) -> std::ops::Range<usize> {
        let (start, ty) = (self.place(value) as usize, self.function.ty(value));
        start..start + if ty.is_vector() { ty.lanes() } else { ty.bits().div_ceil(64) } as usize
    }

    fn place(&self, value: Value) -> Place {
        self.places[value].expect("every operand has its cells")
    }

    /// Runs from the step `next`, and returns the first that it cannot do. `counts` has an entry for each step.
    pub fn run(&self, mut next: usize, cells: &mut [Cell], memory: &mut Memory, counts: &mut [u64]) -> usize {
        while let Some(following) = self.step(next, cells, memory, counts) {
            next = following;
        }
        next
    }

    #[inline(always)]
    fn step(&self, current: usize, cells: &mut [Cell], memory: &mut Memory, counts: &mut [u64]) -> Option<usize> {
        let known = |place: Place| Some(cells[place as usize]).filter(|cell| cell.unknown == 0).map(|cell| cell.bits);
        let aligned = |place, low_bits: u8| known(place).filter(|address| address & u64::from(low_bits) == 0);
        match self.steps[current] {
            Step::Copy { to, from } => cells[to as usize] = cells[from as usize],
            Step::Compute { evaluate, to, left, right } => {
                cells[to as usize] = Cell { bits: evaluate(known(left)?, known(right)?)?, unknown: 0 };
            }
            Step::Load { bytes, low_bits, to, address } => {
                let address = aligned(address, low_bits)?;
                cells[to as usize] = match bytes {
                    1 => memory.quick_load::<1>(address),
                    2 => memory.quick_load::<2>(address),
                    4 => memory.quick_load::<4>(address),
                    _ => memory.quick_load::<8>(address),
                }?;
            }
            Step::Store { bytes, low_bits, from, address } => {
                let (address, value) = (aligned(address, low_bits)?, cells[from as usize]);
                match bytes {
                    1 => memory.quick_store::<1>(address, value),
                    2 => memory.quick_store::<2>(address, value),
                    4 => memory.quick_store::<4>(address, value),
                    _ => memory.quick_store::<8>(address, value),
                }?;
            }
            Step::Jump(target) => return Some(target as usize),
            Step::Branch { condition, targets } => {
                return Some(if known(condition)? != 0 { targets[0] } else { targets[1] } as usize);
            }
            Step::Switch { selector, table } => {
                let table = &self.tables[table as usize];
                let value = table.ty.sign_extend(known(selector)?.wrapping_sub(table.bias).into());
                return Some(table.targets[table.cases.successor_for(value as i64)? as usize] as usize);
            }
            Step::Count => counts[current] += 1,
            Step::General => return None,
        }
        Some(current + 1)
    }

    /// Where the branch at `step` goes.
    pub fn branch_target(&self, step: usize, holds: bool) -> usize {
        let Step::Branch { targets, .. } = self.steps[step] else { unreachable!("a JUMPC has its step") };
        targets[usize::from(!holds)] as usize
    }
}

pub fn write_cells(cells: &mut [Cell], lanes: &[Lane]) {
    let cell =
        |lane: &Lane, shift: u32| Cell { bits: (lane.bits >> shift) as u64, unknown: (lane.unknown >> shift) as u64 };
    match (cells, lanes) {
        ([low, high], [wide]) => (*low, *high) = (cell(wide, 0), cell(wide, 64)),
        (cells, _) => cells.iter_mut().zip(lanes).for_each(|(place, lane)| *place = cell(lane, 0)),
    }
}

struct Decoder<'a, 's> {
    code: Code<'a>,
    surroundings: &'s Surroundings<'s>,
    slot_cells: SecondaryMap<Slot, Option<Place>>,
    starts: SecondaryMap<Block, u32>,
    /// The step that ends each block.
    edges: Vec<(usize, Block)>,
}

/// How a function uses a slot.
#[derive(Clone, Copy, Default, PartialEq)]
enum SlotUse {
    #[default]
    Never,
    OnlyAs(Type),
    AsMemory,
}

impl Decoder<'_, '_> {
    fn new_cells(&mut self, ty: Type, lanes: &[Lane]) -> Place {
        let cells = &mut self.code.fresh_cells;
        let start = cells.len();
        cells.resize(start + lanes.len().max(ty.lane().bits().div_ceil(64) as usize), Cell::default());
        write_cells(&mut cells[start..], lanes);
        start as Place
    }

    fn indeterminate_cells(&mut self, ty: Type) -> Place {
        self.new_cells(ty, &vec![Lane::indeterminate(ty.lane(), Origin::UNINITIALISED); ty.lanes() as usize])
    }

    fn place_slots(&mut self) {
        let function = self.code.function;
        let mut uses: SecondaryMap<Slot, SlotUse> = SecondaryMap::new();
        for inst in function.all_insts() {
            let ty = function.inst_type(inst);
            for (position, &arg) in function.args(inst).iter().enumerate() {
                let ValueKind::Frame(slot, offset) = function.kind(arg) else { continue };
                let is_access = matches!(function.op(inst), Op::Load | Op::Store) && (position, offset) == (0, 0);
                let is_whole = is_access && is_narrow(ty) && u64::from(ty.bytes()) <= function.slots[slot].size;
                let agrees = uses[slot] == SlotUse::Never || uses[slot] == SlotUse::OnlyAs(ty);
                uses[slot] = if is_whole && agrees { SlotUse::OnlyAs(ty) } else { SlotUse::AsMemory };
            }
        }
        for (slot, &usage) in uses.iter() {
            match usage {
                SlotUse::Never => {}
                SlotUse::AsMemory => self.code.slots.push((slot, Vec::new())),
                SlotUse::OnlyAs(ty) => {
                    let place = self.indeterminate_cells(ty);
                    self.slot_cells[slot] = Some(place);
                    self.code.stale_places.push(place);
                }
            }
        }
    }

    fn place_values(&mut self) {
        let function = self.code.function;
        let mut assigned_in: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
        for inst in function.all_insts() {
            let block = function.block_of(inst);
            function.args(inst).iter().chain(function.results(inst)).for_each(|&value| self.place_value(value));
            for &arg in function.args(inst) {
                if function.form == Form::Plain && function.is_register(arg) && assigned_in[arg] != block {
                    let range = self.code.range(arg);
                    self.code.stale_places.extend(range.map(|place| place as Place));
                }
            }
            function.results(inst).iter().for_each(|&result| assigned_in[result] = block);
        }
        self.code.stale_places.sort_unstable();
        self.code.stale_places.dedup();
    }

    fn place_value(&mut self, value: Value) {
        if self.code.places[value].is_some() {
            return;
        }
        let (function, addresses) = (self.code.function, self.surroundings.addresses);
        let ty = function.ty(value);
        let address = |address: u64| [Lane::known(u128::from(address) & ty.mask())];
        self.code.places[value] = Some(match function.kind(value) {
            ValueKind::Register | ValueKind::Undefined => self.indeterminate_cells(ty),
            ValueKind::Constant(bits) => self.new_cells(ty, &regroup(&[Lane::known(bits.get())], Type::I128, ty)),
            ValueKind::Static(symbol, offset) => {
                self.new_cells(ty, &address(addresses[symbol].wrapping_add_signed(offset)))
            }
            ValueKind::Label(label) => {
                self.new_cells(ty, &address(label_address(addresses[function.symbol], label.as_u32())))
            }
            ValueKind::Frame(slot, offset) => {
                if let Ok(index) = self.code.slots.binary_search_by_key(&slot, |&(slot, _)| slot) {
                    self.code.slots[index].1.push((value, offset));
                }
                self.indeterminate_cells(ty)
            }
        });
    }

    fn push(&mut self, step: Step, inst: Inst) {
        self.code.steps.push(step);
        self.code.insts.push(inst);
    }

    fn block(&mut self, block: Block) {
        let function = self.code.function;
        self.starts[block] = self.code.steps.len() as u32;
        for inst in function.insts(block) {
            if self.surroundings.counts_instructions {
                self.push(Step::Count, inst);
            }
            if !matches!(function.op(inst), Op::Phi | Op::Prologue) {
                let step = self.step(inst);
                self.push(step, inst);
            }
        }
        self.edges.push((self.code.steps.len() - 1, block));
    }

    /// Jumps get their targets in [`Decoder::link`].
    fn step(&mut self, inst: Inst) -> Step {
        let (code, function) = (&self.code, self.code.function);
        let (op, ty, args) = (function.op(inst), function.inst_type(inst), function.args(inst));
        let (operand, result) = (|position| code.place(args[position]), || code.place(function.result(inst)));
        let slot_cell =
            || if let ValueKind::Frame(slot, _) = function.kind(args[0]) { self.slot_cells[slot] } else { None };
        let low_bits = || u8::try_from(function.access(inst).align - 1).ok();
        let step = match op {
            Op::Jump => Some(Step::Jump(0)),
            Op::Branch if is_narrow(function.ty(args[0])) => {
                Some(Step::Branch { condition: operand(0), targets: [0; 2] })
            }
            // A wide condition is left to the general meaning by a cell that is never known.
            Op::Branch => Some(Step::Branch { condition: self.indeterminate_cells(Type::I8), targets: [0; 2] }),
            Op::Switch | Op::JumpIndirect => {
                let (selector, table) = (operand(0), code.tables.len() as u32);
                let bias =
                    if op == Op::Switch { 0 } else { label_address(self.surroundings.addresses[function.symbol], 0) };
                self.code.tables.push(Table {
                    cases: function.cases(inst).clone(),
                    ty: function.ty(args[0]),
                    bias,
                    targets: Vec::new(),
                });
                Some(Step::Switch { selector, table })
            }
            _ if !is_narrow(ty) || !args.iter().all(|&arg| is_narrow(function.ty(arg))) => None,
            Op::Copy | Op::Bitcast | Op::ZeroExtend => Some(Step::Copy { to: result(), from: operand(0) }),
            Op::Load if let Some(from) = slot_cell() => Some(Step::Copy { to: result(), from }),
            Op::Store if let Some(to) = slot_cell() => Some(Step::Copy { to, from: operand(1) }),
            Op::Load => low_bits().map(|low_bits| Step::Load {
                bytes: ty.bytes() as u8,
                low_bits,
                to: result(),
                address: operand(0),
            }),
            Op::Store => low_bits().map(|low_bits| Step::Store {
                bytes: ty.bytes() as u8,
                low_bits,
                from: operand(1),
                address: operand(0),
            }),
            _ => args.first().and_then(|&first| evaluator(op, ty, function.ty(first), function.flags(inst))).map(
                |evaluate| Step::Compute { evaluate, to: result(), left: operand(0), right: operand(args.len() - 1) },
            ),
        };
        step.unwrap_or(Step::General)
    }

    fn link(&mut self) {
        let function = self.code.function;
        for (last, block) in std::mem::take(&mut self.edges) {
            let entries: Vec<u32> =
                function.successors(block).iter().map(|&successor| self.edge(block, successor)).collect();
            match &mut self.code.steps[last] {
                Step::Jump(target) => *target = entries[0],
                Step::Branch { targets, .. } => *targets = [entries[0], entries[1]],
                Step::Switch { table, .. } => self.code.tables[*table as usize].targets = entries,
                _ => {}
            }
        }
    }

    /// The step at which an edge starts. Phis act at once, so a source that is also a result is saved first.
    fn edge(&mut self, from: Block, to: Block) -> u32 {
        let function = self.code.function;
        let (start, sources) = (self.code.steps.len() as u32, function.phi_args(from, to));
        let mut copies = Vec::new();
        for (phi, &source) in function.phis(to).zip(&sources) {
            let is_overwritten = function
                .definition(source)
                .is_some_and(|other| function.op(other) == Op::Phi && function.block_of(other) == Some(to));
            for (to, from) in self.code.range(function.result(phi)).zip(self.code.range(source)) {
                let (to, mut from) = (to as Place, from as Place);
                if is_overwritten {
                    let saved = self.indeterminate_cells(Type::I64);
                    self.push(Step::Copy { to: saved, from: std::mem::replace(&mut from, saved) }, phi);
                }
                copies.push((Step::Copy { to, from }, phi));
            }
        }
        if copies.is_empty() {
            return self.starts[to];
        }
        copies.into_iter().for_each(|(copy, phi)| self.push(copy, phi));
        self.push(Step::Jump(self.starts[to]), function.terminator(from));
        start
    }
}

/// Whether a value takes one cell.
fn is_narrow(ty: Type) -> bool {
    !ty.is_vector() && (1..=64).contains(&ty.bits())
}

/// The shared evaluator, compiled anew for one common operator and its types.
fn evaluator(op: Op, ty: Type, from: Type, flags: InstFlags) -> Option<Evaluator> {
    macro_rules! each {
        ($actual:expr, $enumeration:ident: $($case:ident)*, $name:ident => $body:expr) => {
            match $actual {
                $($enumeration::$case => {
                    const $name: $enumeration = $enumeration::$case;
                    $body
                })*
                _ => None,
            }
        };
    }
    fn narrowed(outcome: eval::Outcome) -> Option<u64> {
        outcome.ok().map(|bits| bits as u64)
    }
    if flags.contains(InstFlags::NO_SIGNED_WRAP) {
        return each!(op, Op: Add Sub Mul Shl, OP => each!(ty, Type: I32 I64, TYPE => Some(|left, right| {
            narrowed(eval::binary(OP, TYPE, left.into(), right.into())).filter(|_| !eval::wraps_as_signed(OP, TYPE, &[left.into(), right.into()]))
        })));
    }
    let integers = || {
        each!(op, Op: Add Sub Mul DivS DivU ModS ModU And Or Xor Shl ShrS ShrU RotateLeft RotateRight, OP => {
            each!(ty, Type: I8 I16 I32 I64, TYPE => Some((|left, right| narrowed(eval::binary(OP, TYPE, left.into(), right.into()))) as Evaluator))
        })
    };
    let floats = || {
        each!(op, Op: Add Sub Mul DivS, OP => {
            each!(ty, Type: F32 F64, TYPE => Some((|left, right| narrowed(eval::binary(OP, TYPE, left.into(), right.into()))) as Evaluator))
        })
    };
    let tests = || {
        each!(op, Op: Eq Ne LtS LeS GtS GeS LtU LeU GtU GeU, OP => {
            each!(from, Type: I8 I16 I32 I64 F32 F64, TYPE => Some((|left, right| Some(eval::compare(OP, TYPE, left.into(), right.into()).into())) as Evaluator))
        })
    };
    let unary = || {
        each!(op, Op: Neg Not, OP => {
            each!(ty, Type: I32 I64 F64, TYPE => Some((|operand, _| narrowed(eval::unary(OP, TYPE, operand.into()))) as Evaluator))
        })
    };
    let conversions = || {
        each!(op, Op: SignExtend Truncate SignedToFloat, OP => each!(ty, Type: I8 I16 I32 I64 F64, TO => {
            each!(from, Type: I8 I16 I32 I64, FROM => Some((|operand, _| narrowed(eval::convert(OP, TO, FROM, operand.into()))) as Evaluator))
        }))
    };
    integers().or_else(floats).or_else(tests).or_else(unary).or_else(conversions)
}
