//! `srd1`, `srd2` and `srd3`: leave SSA form by Sreedhar, Ju, Gillies and Santhanam's methods.
//!
//! Requires SSA form and keeps the flow graph. The *resources* of a phi, its operands and its result, either join
//! its congruence class or get a copy; the methods differ in which get one. SSA-based coalescing then removes the
//! copies whose two classes do not interfere, and each class becomes one register.

use super::live_ranges::{LiveRanges, Occupancy, Segment};
use super::parallel_copy::emit_parallel_copies;
use crate::lir::{Block, Form, Function, Inst, Op, Value, ValueKind, Values};
use crate::opt::Context;
use crate::opt::edit::{Substitution, after_phis, before_terminator};
use crate::support::index::SecondaryMap;

/// Methods II and III compare resources in pairs. A phi with more leaves its conflicts to the check at each union.
const MAX_PAIRED_RESOURCES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Method I: every resource gets a copy.
    Naive,
    /// Method II: both resources of each interfering pair do.
    Interference,
    /// Method III: liveness picks one of the two where it can, and a greedy cover settles the other pairs.
    Liveness,
}

#[derive(Clone, Copy)]
struct Resource {
    value: Value,
    stub: Segment,
    /// The predecessor that brings an operand; none for the result.
    source: Option<Block>,
}

struct Phi {
    block: Block,
    /// A new register that stands for the phi in its stubs.
    name: Value,
    resources: Vec<Resource>,
}

pub fn leave_by_sreedhar(function: &mut Function, context: &mut Context, method: Method) -> usize {
    let loops = context.loops(function);
    let ranges = LiveRanges::new(function, loops.order());
    let mut classes = Classes { ranges, leaders: Substitution::default(), occupancies: SecondaryMap::new() };
    // Inner loops choose first, since their copies cost most.
    let mut blocks = loops.order().to_vec();
    blocks.sort_by_key(|&block| std::cmp::Reverse(loops.depth(block)));
    let of_op =
        |op| blocks.iter().flat_map(|&block| function.insts(block)).filter(|&inst| function.op(inst) == op).collect();
    let [phi_insts, copies]: [Vec<Inst>; 2] = [Op::Phi, Op::Copy].map(of_op);

    let phis: Vec<Phi> = phi_insts.iter().map(|&phi| classes.open(function, phi)).collect();
    let mut copied = Vec::new();
    for phi in &phis {
        let needs_copy = classes.choose_copies(function, phi, method);
        for (resource, needs_copy) in phi.resources.iter().zip(needs_copy) {
            if needs_copy || !classes.unite(function, phi.name, resource.value) {
                copied.push((phi.name, resource.value));
            }
        }
    }
    if context.options.coalesces {
        copied.extend(copies.iter().map(|&copy| (function.result(copy), function.arg(copy, 0))));
        copied.into_iter().for_each(|(a, b)| _ = classes.unite(function, a, b));
    }

    phi_insts.iter().for_each(|&phi| function.remove(phi));
    insert_copies(function, &phis, &mut classes.leaders);
    rename(function, &mut classes.leaders);
    function.form = Form::Plain;
    phis.len()
}

struct Classes {
    ranges: LiveRanges,
    /// Maps each register to the one that names its class.
    leaders: Substitution,
    occupancies: SecondaryMap<Value, Option<Box<Occupancy>>>,
}

impl Classes {
    /// Starts the class of a phi with its stubs.
    fn open(&mut self, function: &mut Function, phi: Inst) -> Phi {
        let (block, result) = (function.block_of(phi).expect("the phi is in a block"), function.result(phi));
        let mut resources =
            vec![Resource { value: result, stub: self.ranges.result_stub(block, result), source: None }];
        for (&from, &value) in function.predecessors(block).iter().zip(function.args(phi)) {
            if function.kind(value) != ValueKind::Undefined {
                resources.push(Resource { value, stub: self.ranges.operand_stub(from, value), source: Some(from) });
            }
        }
        let name = function.new_register_like(result);
        let stubs = self.occupancies[name].insert(Box::default());
        resources.iter().for_each(|resource| stubs.add(resource.stub));
        Phi { block, name, resources }
    }

    /// The leader of a register's class, whose occupancy is then known.
    fn class(&mut self, function: &Function, value: Value) -> Option<Value> {
        let leader = self.leaders.resolve(Some(value).filter(|&value| function.is_register(value))?);
        if self.occupancies[leader].is_none() {
            self.occupancies[leader] = Some(Box::new(self.ranges.occupancy(function, leader)));
        }
        Some(leader)
    }

    fn occupancy(&self, leader: Value) -> &Occupancy {
        self.occupancies[leader].as_ref().expect("`class` has filled it in")
    }

    fn interfere(&self, a: Value, b: Value) -> bool {
        a != b && self.occupancy(a).interferes_with(self.occupancy(b))
    }

    /// Merges the classes of two values, if they are registers and do not interfere.
    fn unite(&mut self, function: &mut Function, a: Value, b: Value) -> bool {
        let (Some(a), Some(b)) = (self.class(function, a), self.class(function, b)) else { return false };
        if a == b || self.interfere(a, b) {
            return a == b;
        }
        let (kept, merged) = (a.min(b), a.max(b));
        let absorbed = self.occupancies[merged].take().unwrap_or_default();
        self.occupancies[kept].get_or_insert_default().absorb(*absorbed);
        self.leaders.replace(function, merged, kept);
        true
    }

    fn choose_copies(&mut self, function: &Function, phi: &Phi, method: Method) -> Vec<bool> {
        let count = phi.resources.len();
        let mut copies = vec![method == Method::Naive; count];
        if method == Method::Naive || count > MAX_PAIRED_RESOURCES {
            return copies;
        }
        let classes: Vec<_> = phi.resources.iter().map(|resource| self.class(function, resource.value)).collect();
        let mut unresolved = Vec::new();
        for (i, j) in (0..count).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (Some(a), Some(b)) = (classes[i], classes[j]) else { continue };
            // Whether each class is live where the other resource's copy would stand.
            let in_the_way =
                [(a, j), (b, i)].map(|(class, other)| self.occupancy(class).conflicts_with(phi.resources[other].stub));
            if a == b || in_the_way == [false; 2] && !self.interfere(a, b) {
                continue;
            }
            copies[i] |= in_the_way[0] || method == Method::Interference;
            copies[j] |= in_the_way[1] || method == Method::Interference;
            unresolved.push([i, j]);
        }
        loop {
            unresolved.retain(|pair| !copies[pair[0]] && !copies[pair[1]]);
            let neighbours = |&resource: &usize| unresolved.iter().filter(|pair| pair.contains(&resource)).count();
            let Some(busiest) = unresolved.iter().flatten().copied().max_by_key(neighbours) else { return copies };
            copies[busiest] = true;
        }
    }
}

fn insert_copies(function: &mut Function, phis: &[Phi], leaders: &mut Substitution) {
    // For each block, the copies at its start and at its end.
    let mut copies: SecondaryMap<Block, [Vec<(Value, Value)>; 2]> = SecondaryMap::new();
    for phi in phis {
        let class = leaders.resolve(phi.name);
        for resource in &phi.resources {
            match (leaders.resolve(resource.value), resource.source) {
                (value, _) if value == class => {}
                (value, Some(predecessor)) => copies[predecessor][1].push((class, value)),
                (value, None) => copies[phi.block][0].push((value, class)),
            }
        }
    }
    for (block, [first, last]) in copies.iter().filter(|entry| entry.1.iter().any(|copies| !copies.is_empty())) {
        emit_parallel_copies(&mut after_phis(function, block), first);
        emit_parallel_copies(&mut before_terminator(function, block), last);
    }
}

fn rename(function: &mut Function, leaders: &mut Substitution) {
    for inst in function.inst_list() {
        leaders.update(function, inst);
        let results: Values = function.results(inst).iter().map(|&result| leaders.resolve(result)).collect();
        if function.op(inst) == Op::Copy && results[..] == *function.args(inst) {
            function.remove(inst);
        } else {
            function.set_results(inst, &results);
        }
    }
}
