//! `cstp`: Wegman and Zadeck's sparse conditional constant propagation.
//!
//! Requires SSA form. Fixed addresses and loads from constant objects count as constants. It folds branches.

use rustc_hash::FxHashSet;

use super::edit::{Substitution, fold_terminator, successor_for};
use super::{Context, fold};
use crate::analysis::{Uses, find_uses};
use crate::lir::{Block, Effect, Function, Globals, Inst, Op, Value, ValueKind, Values};
use crate::support::index::{EntitySet, SecondaryMap};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    /// No definition has run yet.
    #[default]
    Unreached,
    Constant(Value),
    Varying,
}

impl State {
    fn meet(self, other: State) -> State {
        match (self, other) {
            (State::Unreached, state) | (state, State::Unreached) => state,
            _ if self == other => self,
            _ => State::Varying,
        }
    }
}

struct Solver<'a> {
    function: &'a mut Function,
    globals: &'a Globals,
    states: SecondaryMap<Value, State>,
    reached: EntitySet<Block>,
    /// The edges into blocks with phis that can be taken.
    edges: FxHashSet<(Block, Block)>,
    pending_blocks: Vec<Block>,
    pending_values: Vec<Value>,
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let uses = find_uses(function);
    let mut solver = Solver {
        pending_blocks: vec![function.entry()],
        function,
        globals: context.globals,
        states: SecondaryMap::new(),
        reached: EntitySet::new(),
        edges: FxHashSet::default(),
        pending_values: Vec::new(),
    };
    solver.solve(&uses);
    let Solver { states, reached, .. } = solver;
    let mut substitution = Substitution::default();
    for (register, state) in states.iter() {
        if let (State::Constant(constant), Some(inst)) = (*state, function.definition(register)) {
            substitution.replace_inst(function, inst, constant);
        }
    }
    substitution.finish(function) + reached.iter().filter(|&block| fold_terminator(function, block)).count()
}

impl Solver<'_> {
    fn solve(&mut self, uses: &Uses) {
        self.states.resize(self.function.value_count());
        // Values go first, so that a block is visited with operands that have settled.
        loop {
            if let Some(value) = self.pending_values.pop() {
                for site in &uses[value] {
                    let Some(block) = self.function.block_of(site.inst) else { continue };
                    if self.function.op(site.inst) != Op::Phi {
                        self.visit(block, site.inst);
                    } else if self.edges.contains(&(site.block(self.function), block)) {
                        self.lower(self.function.result(site.inst), self.states[value]);
                    }
                }
            } else if let Some(block) = self.pending_blocks.pop() {
                if self.reached.insert(block) {
                    let mut insts = self.function.cursor(block);
                    while let Some(inst) = insts.next(self.function) {
                        self.visit(block, inst);
                    }
                }
            } else {
                return;
            }
        }
    }

    fn state(&self, value: Value) -> State {
        match self.function.kind(value) {
            ValueKind::Register => self.states[value],
            ValueKind::Undefined => State::Varying,
            _ => State::Constant(value),
        }
    }

    fn lower(&mut self, register: Value, state: State) {
        let lowered = self.states[register].meet(state);
        if std::mem::replace(&mut self.states[register], lowered) != lowered {
            self.pending_values.push(register);
        }
    }

    fn take_edge(&mut self, from: Block, to: Block) {
        if self.function.phis(to).next().is_some() && self.edges.insert((from, to)) {
            let position = self.function.predecessor_position(from, to);
            let mut insts = self.function.cursor(to);
            while let Some(phi) = insts.next(self.function).filter(|&inst| self.function.op(inst) == Op::Phi) {
                self.lower(self.function.result(phi), self.state(self.function.arg(phi, position)));
            }
        }
        if !self.reached.contains(to) {
            self.pending_blocks.push(to);
        }
    }

    fn visit(&mut self, block: Block, inst: Inst) {
        let op = self.function.op(inst);
        if op == Op::Phi || !self.reached.contains(block) {
            return;
        }
        if op.is_terminator() {
            return self.visit_terminator(block, inst);
        }
        for position in 0..self.function.results(inst).len() {
            let result = self.function.results(inst)[position];
            if self.states[result] != State::Varying {
                let state = if op.effect() <= Effect::Reads { self.evaluate(inst) } else { State::Varying };
                self.lower(result, state);
            }
        }
    }

    fn evaluate(&mut self, inst: Inst) -> State {
        let function = &*self.function;
        let constant = |value| if let State::Constant(constant) = self.state(value) { Some(constant) } else { None };
        if let (Op::Select, &[condition, if_true, if_false]) = (function.op(inst), function.args(inst)) {
            return match constant(condition).and_then(|condition| function.signed(condition)) {
                Some(condition) => self.state(if condition != 0 { if_true } else { if_false }),
                None => self.state(if_true).meet(self.state(if_false)),
            };
        }
        let Some(args) = function.args(inst).iter().map(|&arg| constant(arg)).collect::<Option<Values>>() else {
            return State::Varying;
        };
        fold::instruction(self.function, self.globals, inst, &args).map_or(State::Varying, State::Constant)
    }

    fn visit_terminator(&mut self, block: Block, terminator: Inst) {
        let only = match self.function.args(terminator).first().map(|&operand| self.state(operand)) {
            Some(State::Constant(operand)) => {
                self.function.signed(operand).and_then(|operand| successor_for(self.function, block, operand))
            }
            _ => None,
        };
        for position in 0..self.function.successors(block).len() {
            let successor = self.function.successors(block)[position];
            if only.is_none_or(|only| only == successor) {
                self.take_edge(block, successor);
            }
        }
    }
}
