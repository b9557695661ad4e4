//! `dse`: removes the stores, copies and fills whose bytes nothing reads.
//!
//! Requires SSA form and keeps the flow graph. A search goes forward from each write, with a budget, until every path
//! has overwritten the place or ended its frame.

use super::Context;
use crate::analysis::{Aliases, Event, EventKind, Events, Origin, Place};
use crate::lir::{Block, Function, Op};
use crate::support::index::{SecondaryMap, set_of};

/// How many events and blocks one write may look at.
const BUDGET: u32 = 120;

enum Fate {
    Overwritten,
    Read,
    Open,
}

struct Searcher<'a> {
    function: &'a Function,
    aliases: &'a Aliases<'a>,
    events: &'a Events,
    budget: u32,
    /// The number of the search that last reached each block.
    visits: SecondaryMap<Block, u32>,
    searches: u32,
    pending: Vec<Block>,
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let aliases = context.aliases(function);
    if aliases.returns_twice() {
        return 0;
    }
    let events = Events::new(function, &aliases);
    let slot_of = |event: &Event| if let Origin::Slot(slot) = event.place.origin { Some(slot) } else { None };
    let read = set_of(events.all().iter().filter(|event| event.kind == EventKind::Read).filter_map(slot_of));
    let mut searcher = Searcher {
        function,
        aliases: &aliases,
        events: &events,
        budget: 0,
        visits: SecondaryMap::new(),
        searches: 0,
        pending: Vec::new(),
    };
    let mut dead = Vec::new();
    for block in function.blocks() {
        for (position, event) in events.of(block).iter().enumerate() {
            let is_write = event.kind == EventKind::Write
                && event.is_plain
                && matches!(function.op(event.inst), Op::Store | Op::MemCopy | Op::MemSet);
            let is_never_read =
                || slot_of(event).is_some_and(|slot| !read.contains(slot)) && !aliases.has_leaked(event.place.origin);
            if is_write && (is_never_read() || searcher.is_dead(block, position, &event.place)) {
                dead.push(event.inst);
            }
        }
    }
    dead.iter().for_each(|&inst| function.remove(inst));
    dead.len()
}

impl Searcher<'_> {
    fn scan(&mut self, events: &[Event], place: &Place) -> Fate {
        let is_local = matches!(place.origin, Origin::Slot(_));
        for event in events {
            if self.budget == 0 || event.may_read(self.aliases, place) || !is_local && event.may_interrupt(self.aliases)
            {
                return Fate::Read;
            } else if event.kind == EventKind::Write && event.is_plain && event.place.covers(place) {
                return Fate::Overwritten;
            }
            self.budget -= 1;
        }
        self.budget = self.budget.saturating_sub(1);
        if self.budget == 0 { Fate::Read } else { Fate::Open }
    }

    fn is_dead(&mut self, start: Block, position: usize, place: &Place) -> bool {
        let (function, events) = (self.function, self.events);
        let home = place.base.register().and_then(|base| function.defining_block(base));
        (self.budget, self.searches) = (BUDGET, self.searches + 1);
        self.pending.clear();
        let (mut block, mut rest, mut has_end) = (start, &events.of(start)[position + 1..], false);
        loop {
            match (self.scan(rest, place), function.successors(block)) {
                (Fate::Read, _) => return false,
                (Fate::Open, []) if !matches!(place.origin, Origin::Slot(_)) => return false,
                (Fate::Overwritten, _) | (Fate::Open, []) => has_end = true,
                (Fate::Open, successors)
                    if successors.len() > self.budget as usize
                        || home.is_some_and(|home| successors.contains(&home)) =>
                {
                    return false;
                }
                (Fate::Open, successors) => {
                    let is_new = |&&successor: &&Block| {
                        std::mem::replace(&mut self.visits[successor], self.searches) != self.searches
                    };
                    self.pending.extend(successors.iter().filter(is_new));
                }
            }
            let Some(next) = self.pending.pop() else { return has_end };
            (block, rest) = (next, events.of(next));
        }
    }
}
