//! `hli`: moves what a loop computes alike in every iteration to its preheader.
//!
//! Requires SSA form, and adds preheaders. A load moves if nothing in the loop may write its place. What may fault
//! moves only if it would have run anyway, and nothing moves out of a block that the loop seldom runs.

use std::cell::LazyCell;

use super::certain_instructions;
use crate::analysis::{Aliases, Event, EventKind, Events, Frequencies, Loop, Loops, is_invariant};
use crate::lir::{Effect, Function, Inst, Op};
use crate::opt::Context;
use crate::opt::edit::{add_preheaders, move_to_end};

/// A hoisted value holds a register throughout the loop, so its block must run in this share of the iterations.
const MIN_SHARE: f32 = 0.1;
/// A loop with more writes keeps its loads.
const MAX_WRITES: usize = 256;
const MAX_DEPTH: u32 = 16;

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    if context.loops(function).is_empty() {
        return 0;
    }
    let loops = add_preheaders(function, context);
    let (frequencies, aliases) = (context.frequencies(function), context.aliases(function));
    let hoister = Hoister { context, loops: &loops, frequencies, events: Events::new(function, &aliases), aliases };
    loops.all().filter(|&this| loops.loop_depth(this) <= MAX_DEPTH).map(|this| hoister.hoist(function, this)).sum()
}

struct Hoister<'a> {
    context: &'a Context<'a>,
    loops: &'a Loops,
    frequencies: Frequencies,
    events: Events,
    aliases: Aliases<'a>,
}

impl Hoister<'_> {
    /// Inner loops have been done, so what they gave up now lies in this loop's own blocks.
    fn hoist(&self, function: &mut Function, this: Loop) -> usize {
        let loops = self.loops;
        let Some(preheader) = loops.preheader(function, this) else { return 0 };
        let certain = certain_instructions(function, self.context, loops, this);
        let writes = LazyCell::new(|| {
            let events = loops.members(this).iter().flat_map(|&block| self.events.of(block));
            events.filter(|event| event.kind != EventKind::Read).take(MAX_WRITES + 1).collect::<Vec<_>>()
        });
        let least = self.frequencies.of(preheader).max(MIN_SHARE * self.frequencies.of(loops.header(this)));
        let mut count = 0;
        for &block in loops.members(this) {
            if loops.innermost(block) != Some(this) || self.frequencies.of(block) < least {
                continue;
            }
            let mut insts = function.cursor(block);
            while let Some(inst) = insts.next(function) {
                let (op, is_certain) = (function.op(inst), || certain.contains(&inst));
                let may_move = function.args(inst).iter().all(|&arg| is_invariant(function, loops, this, arg))
                    && match function.effect(inst) {
                        Effect::Pure => op != Op::Phi,
                        Effect::MayTrap => is_certain(),
                        Effect::Reads => self.load_may_move(function, inst, is_certain(), &writes),
                        _ => op == Op::Call && is_certain() && self.call_may_move(function, inst, &writes),
                    };
                if may_move {
                    move_to_end(function, inst, preheader);
                    count += 1;
                }
            }
        }
        count
    }

    fn load_may_move(&self, function: &Function, load: Inst, is_certain: bool, writes: &[&Event]) -> bool {
        let place = self.aliases.accessed(function, load);
        let is_unchanged =
            || writes.len() <= MAX_WRITES && !writes.iter().any(|event| event.may_write(&self.aliases, &place));
        (is_certain || self.aliases.is_dereferenceable(function, &place))
            && (self.aliases.is_read_only(&place) || is_unchanged())
    }

    fn call_may_move(&self, function: &Function, call: Inst, writes: &[&Event]) -> bool {
        let Context { facts, globals, .. } = self.context;
        let effects = facts.scalar_call_effects(function, globals, call);
        let is_harmless =
            |event: &&Event| matches!(event.kind, EventKind::Call(callee) if facts.effects(globals, callee).is_pure());
        effects.is_const() || effects.is_pure() && writes.len() <= MAX_WRITES && writes.iter().all(is_harmless)
    }
}
