//! List scheduling for a machine that issues in order, and the model of that machine.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::footprint::{Footprint, Phase, Resource};
use super::graph::{Kind, dependences};
use crate::backend::description::Description;

/// Before allocation an instruction passes fewer than this many others, which bounds the registers that it can cost.
const MAX_LEAD_BEFORE_ALLOCATION: usize = 16;

/// Each unit starts one instruction in a cycle, and an instruction waits for its operands.
pub struct Machine<'a> {
    description: &'a Description,
    pub cycle: u32,
    /// The units of the instructions that have started in this cycle.
    busy: Vec<u8>,
    ready_at: FxHashMap<Resource, u32>,
    flags_ready_at: u32,
}

impl<'a> Machine<'a> {
    pub fn new(description: &'a Description) -> Self {
        Machine { description, cycle: 0, busy: Vec::new(), ready_at: FxHashMap::default(), flags_ready_at: 0 }
    }

    /// The first cycle in which an instruction could start.
    fn earliest(&self, footprint: &Footprint) -> u32 {
        let copies =
            self.description.units.get(usize::from(footprint.unit)).map_or(usize::MAX, |&(_, count)| count.into());
        let is_full = self.busy.len() >= (self.description.facts.issue_width as usize).max(1)
            || self.busy.iter().filter(|&&unit| unit == footprint.unit).count() >= copies;
        let operands = footprint.reads.iter().filter_map(|resource| self.ready_at.get(resource).copied());
        operands
            .chain(footprint.uses_flags.then_some(self.flags_ready_at))
            .fold(self.cycle + u32::from(is_full && !footprint.is_free), u32::max)
    }

    pub fn issue(&mut self, footprint: &Footprint) {
        let start = self.earliest(footprint);
        if !footprint.is_free {
            if start > self.cycle {
                self.cycle = start;
                self.busy.clear();
            }
            self.busy.push(footprint.unit);
        }
        self.ready_at.extend(footprint.writes.iter().map(|&resource| (resource, start + footprint.latency)));
        if footprint.sets_flags {
            self.flags_ready_at = start + footprint.latency;
        }
    }
}

/// The new order of a region. Of the instructions that can start soonest, the one with the longest path after it goes
/// first.
pub fn order(description: &Description, region: &[Footprint], phase: Phase) -> Vec<usize> {
    if region.len() == 1 {
        return vec![0];
    }
    let dependences = dependences(region);
    let mut heights: Vec<u32> = region.iter().map(|footprint| footprint.latency).collect();
    for (later, own) in dependences.iter().enumerate().rev() {
        for &(earlier, kind) in own {
            let delay = if kind == Kind::Flow { region[earlier].latency } else { 0 };
            heights[earlier] = heights[earlier].max(heights[later] + delay);
        }
    }
    let lead =
        if phase == Phase::BeforeAllocation { MAX_LEAD_BEFORE_ALLOCATION } else { 2 * MAX_LEAD_BEFORE_ALLOCATION };
    let (mut machine, mut is_done) = (Machine::new(description), vec![false; region.len()]);
    let (mut order, mut first) = (Vec::with_capacity(region.len()), 0);
    while first < region.len() {
        let is_ready = |&position: &usize| {
            !is_done[position] && dependences[position].iter().all(|&(earlier, _)| is_done[earlier])
        };
        let candidates = (first..region.len().min(first + lead)).filter(is_ready);
        let best = candidates.min_by_key(|&position| (machine.earliest(&region[position]), Reverse(heights[position])));
        let best = best.expect("the first instruction that is left depends only on scheduled ones");
        machine.issue(&region[best]);
        is_done[best] = true;
        order.push(best);
        first += is_done[first..].iter().take_while(|&&done| done).count();
    }
    order
}
