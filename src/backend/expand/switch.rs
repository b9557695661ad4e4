//! Turns a switch into a search tree whose leaves are comparisons, bit tests and jump tables.
//!
//! The switches that remain are the tables: their selector has the address type, and their cases are all the
//! numbers from zero, with no default.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::backend::Options;
use crate::lir::{Block, Builder, Detail, Function, Op, Value, Values};

/// Consecutive values with one target.
#[derive(Clone, Copy)]
struct Run {
    low: i64,
    high: i64,
    target: Block,
}

struct Lowerer<'f> {
    builder: Builder<'f>,
    selector: Value,
    default: Block,
    /// Other values cannot occur, so they need no test.
    default_is_unreachable: bool,
    phi_args: FxHashMap<Block, Values>,
    /// A table may have this many entries for each run.
    max_sparseness: u128,
}

pub fn lower(function: &mut Function, block: Block, options: &Options) {
    let switch = function.terminator(block);
    let (table, successors) = (function.cases(switch).clone(), function.successors(block).to_vec());
    let default = successors[table.default.unwrap_or(0) as usize];
    let mut runs: Vec<Run> = Vec::new();
    for &(value, position) in &table.cases {
        match (runs.last_mut(), successors[position as usize]) {
            (_, target) if target == default => {}
            (Some(run), target) if run.target == target && run.high == value - 1 => run.high = value,
            (_, target) => runs.push(Run { low: value, high: value, target }),
        }
    }
    let phi_args = successors.iter().map(|&successor| (successor, function.phi_args(block, successor))).collect();
    let default_is_unreachable =
        function.first_inst(default).is_some_and(|first| function.op(first) == Op::Unreachable);
    let (selector, location) = (function.arg(switch, 0), function.location(switch));
    function.remove_terminator(block);
    let mut builder = Builder::at_end(function, block);
    builder.location = location;
    let max_sparseness = if options.small { 3 } else { 8 };
    Lowerer { builder, selector, default, default_is_unreachable, phi_args, max_sparseness }.search(&runs);
}

impl Lowerer<'_> {
    const MAX_LINEAR_RUNS: usize = 4;
    const MAX_BIT_TEST_TARGETS: usize = 2;

    fn search(&mut self, runs: &[Run]) {
        let (Some(first), Some(last)) = (runs.first(), runs.last()) else {
            self.builder.jump(self.default);
            return self.feed_phis();
        };
        let span = u128::from(last.high.abs_diff(first.low)) + 1;
        let mut targets: Vec<Block> = runs.iter().map(|run| run.target).collect();
        targets.sort_unstable();
        targets.dedup();
        if span <= self.builder.address_type.bits().into()
            && targets.len() <= Self::MAX_BIT_TEST_TARGETS
            && runs.len() > targets.len() + 1
        {
            self.test_bits(runs, &targets);
        } else if runs.len() <= Self::MAX_LINEAR_RUNS {
            self.compare_in_turn(runs);
        } else if span <= (self.max_sparseness * runs.len() as u128).max(64) {
            self.jump_through_table(runs);
        } else {
            // Cutting at the widest gap near the middle keeps dense stretches whole.
            let gap = |&at: &usize| {
                (runs[at].low.abs_diff(runs[at - 1].high), std::cmp::Reverse(at.abs_diff(runs.len() / 2)))
            };
            let margin = runs.len().div_ceil(8);
            let cut = (margin..=runs.len() - margin).max_by_key(gap).unwrap_or(runs.len() / 2);
            let (below, above) = (self.builder.new_block(), self.builder.new_block());
            let is_below = self.builder.compare_with_int(Op::LtS, self.selector, runs[cut].low);
            self.builder.branch(is_below, below, above, Some((100 * cut / runs.len()).clamp(1, 99) as u8));
            for (block, half) in [(below, &runs[..cut]), (above, &runs[cut..])] {
                self.builder.switch_to(block);
                self.search(half);
            }
        }
    }

    /// Gives the phis of the switch's targets their operands for the edges that were just made.
    fn feed_phis(&mut self) {
        for successor in self.builder.successors(self.builder.block()).to_vec() {
            let phis: Vec<_> = self.builder.phis(successor).collect();
            for (phi, &arg) in phis.into_iter().zip(self.phi_args.get(&successor).into_iter().flatten()) {
                self.builder.push_arg(phi, arg);
            }
        }
    }

    /// Leaves for `target` if the condition holds, and otherwise goes on in a new block.
    fn leave_if(&mut self, condition: Value, target: Block, likelihood: usize) {
        let rest = self.builder.new_block();
        self.builder.branch(condition, target, rest, Some(likelihood.clamp(1, 99) as u8));
        self.feed_phis();
        self.builder.switch_to(rest);
    }

    fn above(&mut self, low: i64) -> Value {
        if low == 0 { self.selector } else { self.builder.binary_with_int(Op::Sub, self.selector, low) }
    }

    fn compare_in_turn(&mut self, runs: &[Run]) {
        for (position, run) in runs.iter().enumerate() {
            let matches = if run.low == run.high {
                self.builder.compare_with_int(Op::Eq, self.selector, run.low)
            } else {
                let distance = self.above(run.low);
                self.builder.compare_with_int(Op::LeU, distance, run.high.wrapping_sub(run.low))
            };
            self.leave_if(matches, run.target, 100 / (runs.len() - position + 1));
        }
        self.search(&[]);
    }

    /// The selector's distance from `low` as an address, where it is at most `high`.
    fn checked_index(&mut self, low: i64, high: i64, default_likelihood: usize) -> Value {
        let distance = self.above(low);
        if !self.default_is_unreachable {
            let is_outside = self.builder.compare_with_int(Op::GtU, distance, high - low);
            self.leave_if(is_outside, self.default, default_likelihood);
        }
        self.builder.resize(Op::ZeroExtend, self.builder.address_type, distance)
    }

    fn test_bits(&mut self, runs: &[Run], targets: &[Block]) {
        let (first, high, ty) = (runs[0].low, runs[runs.len() - 1].high, self.builder.address_type);
        let low = if first >= 0 && high < ty.bits().into() { 0 } else { first };
        let index = self.checked_index(low, high, 30);
        for &target in targets {
            let members = runs.iter().filter(|run| run.target == target).flat_map(|run| run.low..=run.high);
            let mask = self.builder.constant(ty, members.map(|value| 1 << (value - low)).sum());
            let shifted = self.builder.binary(Op::ShrU, mask, index);
            let bit = self.builder.binary_with_int(Op::And, shifted, 1);
            let is_member = self.builder.compare_with_int(Op::Ne, bit, 0);
            self.leave_if(is_member, target, 50);
        }
        self.search(&[]);
    }

    fn jump_through_table(&mut self, runs: &[Run]) {
        let (first, high) = (runs[0].low, runs[runs.len() - 1].high);
        let low = if (0..4).contains(&first) { 0 } else { first };
        let index = self.checked_index(low, high, 100 / (runs.len() + 1));
        let mut cases: Vec<_> = (0..=high - low).map(|distance| (distance, self.default)).collect();
        for run in runs {
            cases[(run.low - low) as usize..=(run.high - low) as usize].iter_mut().for_each(|case| case.1 = run.target);
        }
        let switch = self.builder.switch(index, &cases, runs[0].target);
        let table = crate::lir::Cases { default: None, ..(**self.builder.cases(switch)).clone() };
        self.builder.set_detail(switch, Detail::Cases(Arc::new(table)));
        self.feed_phis();
    }
}
