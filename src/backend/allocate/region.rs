//! Splits a bundle into the regions where one register is free and worth having, and the rest.
//!
//! Each of the bundle's spans, one to a block, gives nodes that could be in the register: the whole span if it is
//! free there, else a head and a tail around the interference. A node gains its uses; an edge between register and
//! memory costs a load or a store. All nodes start in the register and leave it while that costs nothing, which
//! moves loads and stores to the coldest edges. Each connected region that gains becomes a bundle.

use super::colour::{Colourer, Stage};
use super::{Range, Ranges, Use, append};
use crate::backend::machine_code::{Reg, RegisterSet};

/// How many registers are tried in full, the least disturbed first.
const CANDIDATES: usize = 3;

struct Span<'a> {
    range: Range,
    frequency: f32,
    is_live_in: bool,
    is_live_out: bool,
    uses: &'a [Use],
    busy: RegisterSet,
}

/// Nodes `2s` and `2s + 1` are the head and tail of span `s`. A free span is its head alone.
#[derive(Clone, Copy)]
struct Node {
    range: Range,
    gain: f32,
}

struct Graph<'a> {
    spans: Vec<Span<'a>>,
    /// From span to span, with frequency; `OUTSIDE` where the bundle does not go on.
    edges: Vec<(u32, u32, f32)>,
    /// For each span, where its edges start in `incident`.
    incident_starts: Vec<u32>,
    incident: Vec<u32>,
    store_cost: f32,
}

const OUTSIDE: u32 = u32::MAX;

struct Plan {
    gain: f32,
    regions: Vec<Ranges>,
}

impl<'a> Colourer<'a> {
    /// Splits unless nothing is gained, or the loads and stores that remain cost more than `budget`.
    pub(super) fn split_around_interference(&mut self, id: u32, next_stage: Stage, budget: f32) -> bool {
        let graph = self.span_graph(id);
        let units = |register| self.code.description.units(register);
        let mut disturbance = [0f32; u64::BITS as usize];
        let class_units = self.class(id).units;
        for span in &graph.spans {
            let harm = span.frequency * if span.uses.is_empty() { 1.0 } else { 4.0 };
            (span.busy & class_units).iter().for_each(|unit| disturbance[unit.0 as usize] += harm);
        }
        let disturbance =
            |&register: &Reg| units(register).iter().map(|unit| disturbance[unit.0 as usize]).sum::<f32>();
        let mut candidates: Vec<_> =
            self.candidates(id, if budget.is_finite() { self.unopened } else { RegisterSet::EMPTY }).collect();
        let preferred = self.choose(id, self.unopened).filter(|_| budget.is_finite());
        candidates.sort_by(|a, b| disturbance(a).total_cmp(&disturbance(b)));
        let plans = preferred
            .into_iter()
            .chain(candidates.into_iter().take(CANDIDATES))
            .map(|register| (register, graph.plan(self, units(register))));
        let Some((register, plan)) = plans.reduce(|best, next| if next.1.gain > best.1.gain { next } else { best })
        else {
            return false;
        };
        let in_memory: f32 = graph.spans.iter().map(|span| graph.gain_of(span, span.uses)).sum();
        if plan.regions.is_empty() || in_memory - plan.gain > budget {
            return false;
        }

        let family = self.bundles[id as usize].family;
        let mut taken: Vec<Range> = plan.regions.iter().flatten().copied().collect();
        taken.sort_unstable_by_key(|range| range.start);
        let rest = self.remainder(family, &self.bundles[id as usize].ranges, &taken);
        for region in plan.regions {
            let bundle = self.new_bundle(family, region, next_stage);
            self.assign(bundle, register);
        }
        self.enqueue_new(family, rest, next_stage);
        true
    }

    /// What `taken` leaves of `ranges`. A part starts where a move can go, or where the value is written.
    fn remainder(&self, family: u32, ranges: &[Range], taken: &[Range]) -> Ranges {
        let mut rest = Ranges::new();
        let mut keep = |start: u32, end: u32| {
            let start = if start < end && start % 2 == 1 && !self.families.is_defined_at(family, start) {
                start + 1
            } else {
                start
            };
            if start < end {
                rest.push(Range { start, end });
            }
        };
        let mut taken = taken.iter().peekable();
        for range in ranges {
            let mut start = range.start;
            while let Some(hole) = taken.next_if(|hole| hole.start < range.end) {
                keep(start, hole.start);
                start = hole.end;
            }
            keep(start, range.end);
        }
        rest
    }

    fn span_graph(&mut self, id: u32) -> Graph<'a> {
        let (numbering, families, bundle) = (self.numbering, self.families, &self.bundles[id as usize]);
        let mut spans = Vec::new();
        let mut blocks = Vec::new();
        for (block, range) in numbering.by_block(&bundle.ranges) {
            let (extent, uses) = (numbering.extent(block), families.uses_within(bundle.family, range));
            let is_live_in = range.start == extent.start
                && uses.first().is_none_or(|first| first.role.reads() || first.range().start > range.start);
            if is_live_in {
                self.entry_spans[block as usize] = spans.len() as u32;
            }
            let frequency = numbering.frequencies[block as usize];
            spans.push(Span {
                range,
                frequency,
                is_live_in,
                is_live_out: range.end == extent.end,
                uses,
                busy: self.occupied_in(range),
            });
            blocks.push(block as usize);
        }
        let mut edges = Vec::new();
        for ((span, &block), number) in spans.iter().zip(&blocks).zip(0..) {
            let onward = numbering.successors[block].iter().filter(|_| span.is_live_out);
            let inside = onward.map(|link| (number, self.entry_spans[link.block as usize], link.frequency));
            edges.extend(inside.filter(|edge| edge.1 != OUTSIDE));
            let entering = numbering.predecessors[block].iter().filter(|_| span.is_live_in);
            let outside = entering.filter(|link| !super::covers(&bundle.ranges, numbering.extent(link.block).end - 1));
            edges.extend(outside.map(|link| (OUTSIDE, number, link.frequency)));
        }
        blocks.into_iter().for_each(|block| self.entry_spans[block] = OUTSIDE);

        let mut ends: Vec<(u32, u32)> =
            edges.iter().zip(0..).flat_map(|(edge, number)| [(edge.0, number), (edge.1, number)]).collect();
        ends.sort_unstable();
        ends.dedup();
        let incident_starts =
            (0..=spans.len() as u32).map(|span| ends.partition_point(|end| end.0 < span) as u32).collect();
        // A value that is written once can be stored once, where it is written.
        let writes = families.uses(bundle.family).iter().filter(|used| used.role.writes()).count();
        let store_cost = match families.all[bundle.family as usize].recipe {
            Some(_) => 0.0,
            None if writes <= 1 => 0.5,
            None => 1.0,
        };
        Graph { spans, edges, incident_starts, incident: ends.into_iter().map(|end| end.1).collect(), store_cost }
    }
}

impl Graph<'_> {
    /// In memory, a run of uses costs a load before it and a store after it.
    fn gain_of(&self, span: &Span, uses: &[Use]) -> f32 {
        let loads = uses.first().is_some_and(|first| first.role.reads());
        let stores = uses.iter().any(|used| used.role.writes()) && self.store_cost > 0.0;
        span.frequency * (f32::from(u8::from(loads)) + f32::from(u8::from(stores)))
    }

    fn nodes(&self, colourer: &Colourer, span: &Span, units: RegisterSet) -> [Option<Node>; 2] {
        if !span.busy.intersects(units) {
            return [Some(Node { range: span.range, gain: self.gain_of(span, span.uses) }), None];
        }
        if span.uses.is_empty() {
            return [None; 2];
        }
        let points = &colourer.occupied[span.range.points()];
        let is_taken = |set: &RegisterSet| set.intersects(units);
        let first_taken = span.range.start + points.iter().position(is_taken).unwrap_or(0) as u32;
        let last_taken = span.range.start + points.iter().rposition(is_taken).unwrap_or(0) as u32;
        let before = &span.uses[..span.uses.partition_point(|used| used.range().end <= first_taken)];
        let after = &span.uses[span.uses.partition_point(|used| used.range().start <= last_taken)..];
        // A head saves the first load but must be stored; a tail is loaded, or written, as it would be anyway.
        let head = before.last().filter(|_| span.is_live_in).map(|last| Node {
            range: Range { start: span.range.start, end: last.range().end },
            gain: span.frequency * (1.0 - 0.5 * self.store_cost),
        });
        let tail = after.first().filter(|_| span.is_live_out).map(|first| Node {
            range: Range { start: first.range().start, end: span.range.end },
            gain: if after.iter().any(|used| used.role.writes()) { span.frequency * self.store_cost } else { 0.0 },
        });
        [head, tail]
    }

    fn plan(&self, colourer: &Colourer, units: RegisterSet) -> Plan {
        let mut nodes: Vec<Option<Node>> =
            self.spans.iter().flat_map(|span| self.nodes(colourer, span, units)).collect();
        let exit_node = |span: u32| 2 * span as usize + usize::from(self.spans[span as usize].busy.intersects(units));
        // A node's neighbours, each with what it costs if only the node is in the register, or only the neighbour.
        let neighbours = |node: usize| {
            let span = node / 2;
            let edges =
                self.incident[self.incident_starts[span] as usize..self.incident_starts[span + 1] as usize].iter();
            edges.filter_map(move |&edge| {
                let (from, to, frequency) = self.edges[edge as usize];
                let (from, to) = ((from != OUTSIDE).then(|| exit_node(from)), 2 * to as usize);
                match (from == Some(node), to == node) {
                    (true, false) => Some((Some(to), frequency * self.store_cost, frequency)),
                    (false, true) => Some((from, frequency, frequency * self.store_cost)),
                    _ => None,
                }
            })
        };
        let mut pending: Vec<usize> = (0..nodes.len()).rev().collect();
        let mut is_pending = vec![true; nodes.len()];
        while let Some(node) = pending.pop() {
            is_pending[node] = false;
            let Some(Node { gain, .. }) = nodes[node] else { continue };
            let (mut for_staying, mut for_leaving) = (gain, 0.0);
            for (other, alone, left_out) in neighbours(node) {
                if other.is_some_and(|other| nodes[other].is_some()) {
                    for_staying += left_out
                } else {
                    for_leaving += alone
                }
            }
            if for_staying <= for_leaving * 1.001 && for_leaving > 0.0 {
                nodes[node] = None;
                let affected = neighbours(node).filter_map(|neighbour| neighbour.0);
                pending.extend(affected.filter(|&other| !std::mem::replace(&mut is_pending[other], true)));
            }
        }

        let mut plan = Plan { gain: 0.0, regions: Vec::new() };
        let mut is_seen = is_pending;
        for root in 0..nodes.len() {
            let (mut members, mut gain) = (Vec::new(), 0.0);
            pending.push(root);
            while let Some(node) = pending.pop() {
                let Some(data) = nodes[node].filter(|_| !std::mem::replace(&mut is_seen[node], true)) else { continue };
                members.push(data.range);
                gain += data.gain;
                for (other, alone, _) in neighbours(node) {
                    match other.filter(|&other| nodes[other].is_some()) {
                        Some(other) => pending.push(other),
                        None => gain -= alone,
                    }
                }
            }
            if gain > 0.0 {
                members.sort_unstable_by_key(|range| range.start);
                let mut ranges = Ranges::new();
                members.into_iter().for_each(|range| append(&mut ranges, range));
                plan.gain += gain;
                plan.regions.push(ranges);
            }
        }
        plan
    }
}
