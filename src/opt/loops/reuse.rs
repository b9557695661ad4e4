//! `presr`: scalar replacement of the array elements that an earlier iteration read or wrote, after Callahan, Carr and
//! Kennedy.
//!
//! Requires SSA form, and adds preheaders. The element travels from one iteration to the next in a chain of phis, which
//! loads in the preheader start.

use super::{certain_instructions, first_value};
use crate::analysis::{Affine, Aliases, Counter, EventKind, Events, Loop, Loops};
use crate::lir::{Block, Function, Inst, Op, Values};
use crate::opt::Context;
use crate::opt::edit::{add_phi, add_preheaders, before_terminator, recompute};

/// How many iterations an element may wait in registers.
const MAX_DISTANCE: i64 = 4;
const MAX_EVENTS: usize = 64;

struct Reuse {
    load: Inst,
    /// The load or store that has the element first.
    source: Inst,
    distance: i64,
    /// How far the address moves in one iteration.
    stride: i64,
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    if context.loops(function).is_empty() {
        return 0;
    }
    let loops = add_preheaders(function, context);
    let aliases = context.aliases(function);
    let events = Events::new(function, &aliases);
    let mut plans = Vec::new();
    for this in loops.all().filter(|&this| loops.is_innermost(this)) {
        for counter in Counter::all(function, &loops, this) {
            plans.extend(
                find(function, context, &aliases, &events, (&loops, this), &counter)
                    .into_iter()
                    .map(|reuse| (this, counter, reuse)),
            );
        }
    }
    for (this, counter, reuse) in &plans {
        let preheader = loops.preheader(function, *this).expect("it was added");
        replace(function, (&loops, *this), preheader, counter, reuse);
    }
    plans.len()
}

fn find(
    function: &Function,
    context: &Context,
    aliases: &Aliases,
    events: &Events,
    (loops, this): (&Loops, Loop),
    counter: &Counter,
) -> Vec<Reuse> {
    let inside: Vec<_> = loops.members(this).iter().flat_map(|&block| events.of(block)).take(MAX_EVENTS + 1).collect();
    let Some(step) = counter.step.constant(function).filter(|_| inside.len() <= MAX_EVENTS) else { return Vec::new() };
    // What is certain in the first iteration also runs in every other.
    let certain = certain_instructions(function, context, loops, this);
    let is_scalar = |inst| matches!(function.op(inst), Op::Load | Op::Store) && function.access(inst).is_plain();
    let sums: Vec<_> = inside
        .iter()
        .map(|event| {
            is_scalar(event.inst).then(|| Affine::of(function, loops, this, counter, function.arg(event.inst, 0)))?
        })
        .collect();
    let reuse_for = |position: usize| {
        let (load, sum) = (inside[position], sums[position].as_ref()?);
        let (ty, stride) = (function.inst_type(load.inst), sum.factor.checked_mul(step)?);
        (load.kind == EventKind::Read && certain.contains(&load.inst) && stride.unsigned_abs() >= ty.bytes().into())
            .then_some(())?;
        // How many bytes ahead of the load another access to the same array is.
        let lead = |other: usize| {
            sums[other]
                .as_ref()
                .filter(|other| (&other.invariants, other.factor) == (&sum.invariants, sum.factor))?
                .offset
                .checked_sub(sum.offset)
        };
        let distance = |other: usize| {
            lead(other)
                .filter(|lead| lead % stride == 0 && function.inst_type(inside[other].inst) == ty)
                .map(|lead| lead / stride)
        };
        let sources = (0..inside.len()).rev().filter(|&other| certain.contains(&inside[other].inst));
        let (steps, source) = sources
            .filter_map(|other| Some((distance(other).filter(|steps| (1..=MAX_DISTANCE).contains(steps))?, other)))
            .min_by_key(|found| found.0)?;
        let is_harmless = |other: usize| match (lead(other), distance(other)) {
            _ if inside[other].kind == EventKind::Read || other == source => true,
            (_, Some(ahead)) => {
                ahead < 0 || ahead > steps || ahead == 0 && other > position || ahead == steps && other < source
            }
            (Some(_), None) => false,
            (None, _) => !inside[other].may_write(aliases, &load.place) && inside[other].place.base != load.place.base,
        };
        (0..inside.len()).all(is_harmless).then_some(Reuse {
            load: load.inst,
            source: inside[source].inst,
            distance: steps,
            stride,
        })
    };
    (0..inside.len()).filter_map(reuse_for).collect()
}

fn replace(function: &mut Function, (loops, this): (&Loops, Loop), preheader: Block, counter: &Counter, reuse: &Reuse) {
    let (header, result) = (loops.header(this), function.result(reuse.load));
    let address = first_value(function, (loops, this), preheader, counter, function.arg(reuse.load, 0));
    let mut carried = function.results(reuse.source).first().copied().unwrap_or_else(|| function.arg(reuse.source, 1));
    for iteration in (0..reuse.distance).rev() {
        let mut builder = before_terminator(function, preheader);
        let element = builder.offset(address, iteration * reuse.stride);
        let initial = recompute(&mut builder, reuse.load, &[element]);
        let args: Values = function
            .predecessors(header)
            .iter()
            .map(|&from| if from == preheader { initial } else { carried })
            .collect();
        carried = add_phi(function, header, result, &args);
    }
    function.rewrite(reuse.load, Op::Copy, &[carried]);
}
