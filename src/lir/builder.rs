//! Inserts instructions at a point of a function. It folds nothing but address offsets.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::debug::InlinedCall;
use super::{
    Access, Block, Cases, Detail, Function, Inst, InstFlags, Location, Op, Signature, Type, Value, ValueKind, Values,
};

/// Dereferences to its function, so constants, registers and blocks are made through it too.
pub struct Builder<'f> {
    pub function: &'f mut Function,
    block: Block,
    /// New instructions go before this one, or else at the block's end.
    next: Option<Inst>,
    /// The source position that new instructions get.
    pub location: Option<Location>,
    pub inlined_call: Option<Arc<InlinedCall>>,
}

impl Deref for Builder<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl<'f> Builder<'f> {
    pub fn at_end(function: &'f mut Function, block: Block) -> Self {
        Builder { function, block, next: None, location: None, inlined_call: None }
    }

    /// Inserts before an instruction, at its source position.
    pub fn before(function: &'f mut Function, inst: Inst) -> Self {
        let block = function.block_of(inst).expect("the instruction is in a block");
        Builder {
            location: function.location(inst),
            inlined_call: function.inlined_call(inst).cloned(),
            function,
            block,
            next: Some(inst),
        }
    }

    /// Inserts after an instruction that is not a terminator, at its source position.
    pub fn after(function: &'f mut Function, inst: Inst) -> Self {
        let next = function.next_inst(inst);
        Builder { next, ..Self::before(function, inst) }
    }

    /// Inserts where an operand is read: before the instruction or, for a phi, at the end of that predecessor.
    pub fn before_use(function: &'f mut Function, inst: Inst, position: usize) -> Self {
        match function.block_of(inst).filter(|_| function.op(inst) == Op::Phi) {
            Some(block) => Self::before(function, function.terminator(function.predecessors(block)[position])),
            None => Self::before(function, inst),
        }
    }

    pub fn block(&self) -> Block {
        self.block
    }

    /// Goes on at the end of another block.
    pub fn switch_to(&mut self, block: Block) {
        (self.block, self.next) = (block, None);
    }

    pub fn is_terminated(&self) -> bool {
        self.last_inst(self.block).is_some_and(|last| self.op(last).is_terminator())
    }

    /// Any instruction, with results that already exist.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value], results: &[Value], detail: Detail) -> Inst {
        let inst = self.function.new_inst(op, ty, args, results);
        self.function.set_detail(inst, detail);
        self.function.set_location(inst, self.location);
        self.function.set_inlined_call(inst, self.inlined_call.clone());
        self.function.place(inst, self.block, self.next);
        inst
    }

    /// An instruction without a result.
    pub fn statement(&mut self, op: Op, args: &[Value], detail: Detail) -> Inst {
        self.emit(op, Type::VOID, args, &[], detail)
    }

    /// An instruction whose result is a new register.
    pub fn compute_with(&mut self, op: Op, ty: Type, args: &[Value], detail: Detail) -> Value {
        let result = self.new_register(ty);
        self.emit(op, ty, args, &[result], detail);
        result
    }

    pub fn compute(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.compute_with(op, ty, args, Detail::None)
    }

    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.compute(op, self.ty(operand), &[operand])
    }

    /// A binary operator or a shift.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.compute(op, self.ty(left), &[left, right])
    }

    pub fn binary_with_int(&mut self, op: Op, left: Value, right: i64) -> Value {
        let right = self.function.int(self.function.ty(left), right);
        self.binary(op, left, right)
    }

    /// Marks the instruction that just made `result`.
    pub fn flagged(&mut self, result: Value, flags: InstFlags) -> Value {
        let inst = self.definition(result).expect("an instruction made the value");
        self.set_flags(inst, flags);
        result
    }

    /// A scalar test, as an `I32`.
    pub fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.compute(op, Type::I32, &[left, right])
    }

    pub fn compare_with_int(&mut self, op: Op, left: Value, right: i64) -> Value {
        let right = self.function.int(self.function.ty(left), right);
        self.compare(op, left, right)
    }

    pub fn convert(&mut self, op: Op, ty: Type, operand: Value) -> Value {
        self.compute(op, ty, &[operand])
    }

    /// An integer at another width: truncated, unchanged, or widened by the operator `extend`.
    pub fn resize(&mut self, extend: Op, ty: Type, operand: Value) -> Value {
        match ty.bits().cmp(&self.ty(operand).bits()) {
            std::cmp::Ordering::Less => self.convert(Op::Truncate, ty, operand),
            std::cmp::Ordering::Equal => operand,
            std::cmp::Ordering::Greater => self.convert(extend, ty, operand),
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.compute(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Assigns to an existing register.
    pub fn copy(&mut self, register: Value, value: Value) -> Inst {
        self.emit(Op::Copy, self.ty(register), &[value], &[register], Detail::None)
    }

    /// An address plus a constant.
    pub fn offset(&mut self, address: Value, offset: i64) -> Value {
        match self.kind(address) {
            _ if offset == 0 => address,
            ValueKind::Static(symbol, base) => self.static_address(symbol, base.wrapping_add(offset)),
            ValueKind::Frame(slot, base) => self.frame_address(slot, base.wrapping_add(offset)),
            _ => self.binary_with_int(Op::Add, address, offset),
        }
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.compute_with(Op::Load, ty, &[address], Detail::Access(access))
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Inst {
        self.emit(Op::Store, self.ty(value), &[address, value], &[], Detail::Access(access))
    }

    pub fn copy_memory(&mut self, destination: Value, source: Value, size: u64, access: Access) -> Inst {
        let size = self.function.int(self.function.address_type, size as i64);
        self.statement(Op::MemCopy, &[destination, source, size], Detail::Access(access))
    }

    /// A call with new registers for its scalar results. `args` ends with the destination of an aggregate result.
    pub fn call(&mut self, callee: Value, args: &[Value], signature: Arc<Signature>) -> Inst {
        let types = signature.results.iter().filter_map(|result| result.scalar_type());
        let results: Values = types.map(|ty| self.new_register(ty)).collect();
        let operands: Values = std::iter::once(callee).chain(args.iter().copied()).collect();
        let ty = results.first().map_or(Type::VOID, |&first| self.ty(first));
        self.emit(Op::Call, ty, &operands, &results, Detail::Signature(signature))
    }

    // Terminators. Each adds its edges; where a target has phis, the caller pushes their operands.

    pub fn jump(&mut self, target: Block) -> Inst {
        self.function.add_edge(self.block, target);
        self.statement(Op::Jump, &[], Detail::None)
    }

    /// A jump if both targets are the same.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block, likelihood: Option<u8>) -> Inst {
        if if_true == if_false {
            return self.jump(if_true);
        }
        self.function.add_edge(self.block, if_true);
        self.function.add_edge(self.block, if_false);
        self.statement(Op::Branch, &[condition], likelihood.map_or(Detail::None, Detail::Likelihood))
    }

    /// `cases` have distinct values, sign-extended from the selector's type.
    pub fn switch(&mut self, selector: Value, cases: &[(i64, Block)], default: Block) -> Inst {
        self.multiway(Op::Switch, selector, cases, Some(default))
    }

    /// `labels` pairs each label's number with its block.
    pub fn jump_indirect(&mut self, address: Value, labels: &[(i64, Block)]) -> Inst {
        self.multiway(Op::JumpIndirect, address, labels, None)
    }

    fn multiway(&mut self, op: Op, selector: Value, cases: &[(i64, Block)], default: Option<Block>) -> Inst {
        let mut sorted = cases.to_vec();
        sorted.sort_unstable();
        let mut positions = FxHashMap::default();
        let mut position_of = |target: Block| {
            let next = positions.len() as u32;
            *positions.entry(target).or_insert_with(|| {
                self.function.add_edge(self.block, target);
                next
            })
        };
        let cases = sorted.into_iter().map(|(value, target)| (value, position_of(target))).collect();
        let table = Cases { cases, default: default.map(position_of) };
        self.statement(op, &[selector], Detail::Cases(Arc::new(table)))
    }
}
