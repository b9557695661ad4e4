//! `widen`: gives a counter that cannot wrap the address type, so that the loop need not extend it to index with it.
//!
//! Requires SSA form and keeps the flow graph. Other users of the counter get the wide one truncated.

use crate::analysis::{Counter, Loop, Loops, Uses, find_uses, is_invariant};
use crate::lir::{Block, Builder, Function, Inst, InstFlags, Op, Value, Values};
use crate::opt::Context;
use crate::opt::edit::{add_phi, after_phis, before_terminator};

/// How many operations may lie between a counter and its extension.
const MAX_CHAIN: u32 = 3;
const MAX_DEPTH: u32 = 6;

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let (dominators, loops) = (context.dominators(function), context.loops(function));
    let mut count = 0;
    // An inner loop extends outer counters on its way in, so each depth needs to see what the last one made.
    for depth in (1..=MAX_DEPTH).rev() {
        let mut uses = None;
        for this in loops.all().filter(|&this| loops.loop_depth(this) == depth) {
            let Some(entry) = dominators.parent(loops.header(this)) else { continue };
            for counter in Counter::all(function, &loops, this) {
                if counter.step.may_wrap() || function.ty(counter.current) >= function.address_type {
                    continue;
                }
                let widener =
                    Widener { loops: &loops, this, entry, uses: uses.get_or_insert_with(|| find_uses(function)) };
                if widener.leads_to_extension(function, counter.current, MAX_CHAIN + 1) {
                    widener.widen_counter(function, counter);
                    count += 1;
                }
            }
        }
    }
    count
}

struct Widener<'a> {
    loops: &'a Loops,
    this: Loop,
    /// The header's immediate dominator, where invariants are extended.
    entry: Block,
    uses: &'a Uses,
}

impl Widener<'_> {
    fn is_inside(&self, function: &Function, inst: Inst) -> bool {
        function.block_of(inst).is_some_and(|block| self.loops.contains(self.this, block))
    }

    /// Whether an instruction's operands are `narrow` and an invariant.
    fn has_invariant_partner(&self, function: &Function, inst: Inst, narrow: Value) -> bool {
        let is_fixed = |value| is_invariant(function, self.loops, self.this, value);
        self.is_inside(function, inst)
            && matches!(*function.args(inst), [a, b] if a == narrow && is_fixed(b) || b == narrow && is_fixed(a))
    }

    /// Whether extending an instruction's operands extends its result.
    fn commutes_with_extension(&self, function: &Function, inst: Inst, narrow: Value) -> bool {
        let is_exact = match function.op(inst) {
            Op::Add | Op::Sub | Op::Mul => true,
            Op::Shl => function.arg(inst, 0) == narrow && function.signed(function.arg(inst, 1)).is_some(),
            _ => false,
        };
        is_exact
            && function.flags(inst).contains(InstFlags::NO_SIGNED_WRAP)
            && self.has_invariant_partner(function, inst, narrow)
    }

    fn is_extension(function: &Function, inst: Inst) -> bool {
        function.op(inst) == Op::SignExtend && function.inst_type(inst) == function.address_type
    }

    fn leads_to_extension(&self, function: &Function, narrow: Value, steps: u32) -> bool {
        self.uses[narrow].iter().any(|site| match site.inst {
            user if Self::is_extension(function, user) => self.is_inside(function, user),
            user => {
                steps > 0
                    && self.commutes_with_extension(function, user, narrow)
                    && self.leads_to_extension(function, function.result(user), steps - 1)
            }
        })
    }

    fn extend(&self, function: &mut Function, invariant: Value) -> Value {
        let ty = function.address_type;
        match function.signed(invariant) {
            Some(value) => function.int(ty, value),
            None => before_terminator(function, self.entry).convert(Op::SignExtend, ty, invariant),
        }
    }

    fn wide_operands(&self, function: &mut Function, inst: Inst, narrow: Value, wide: Value) -> [Value; 2] {
        [0, 1].map(|position| {
            Some(function.arg(inst, position))
                .filter(|&arg| arg != narrow)
                .map_or(wide, |arg| self.extend(function, arg))
        })
    }

    /// Repeats an operation on the wide value.
    fn widen_operation(&self, function: &mut Function, inst: Inst, narrow: Value, wide: Value) -> Value {
        let ([left, right], op) = (self.wide_operands(function, inst, narrow, wide), function.op(inst));
        let mut builder = Builder::before(function, inst);
        let result = builder.binary(op, left, right);
        builder.flagged(result, InstFlags::NO_SIGNED_WRAP)
    }

    fn widen_counter(&self, function: &mut Function, counter: Counter) {
        let header = self.loops.header(self.this);
        let step = function.definition(counter.next).expect("an instruction steps the counter");
        let initial = self.extend(function, counter.initial);
        let current = add_phi(function, header, initial, &[]);
        let next = self.widen_operation(function, step, counter.current, current);
        let args: Values =
            function.args(counter.phi).iter().map(|&arg| if arg == counter.next { next } else { initial }).collect();
        function.set_args(function.definition(current).expect("it was just made"), &args);
        function.rewrite(step, Op::Truncate, &[next]);
        function.remove(counter.phi);
        let ty = function.ty(counter.current);
        after_phis(function, header).emit(Op::Truncate, ty, &[current], &[counter.current], Default::default());
        self.widen_users(function, counter.current, current, MAX_CHAIN);
        self.widen_users(function, counter.next, next, MAX_CHAIN);
    }

    fn widen_users(&self, function: &mut Function, narrow: Value, wide: Value, steps: u32) {
        for user in self.uses[narrow].iter().map(|site| site.inst) {
            let op = function.op(user);
            if Self::is_extension(function, user) {
                function.rewrite(user, Op::Copy, &[wide]);
            } else if op.is_compare() && self.has_invariant_partner(function, user, narrow) {
                let args = self.wide_operands(function, user, narrow, wide);
                function.set_args(user, &args);
            } else if steps > 0
                && self.commutes_with_extension(function, user, narrow)
                && self.leads_to_extension(function, function.result(user), steps - 1)
            {
                let widened = self.widen_operation(function, user, narrow, wide);
                function.rewrite(user, Op::Truncate, &[widened]);
                self.widen_users(function, function.result(user), widened, steps - 1);
            }
        }
    }
}
