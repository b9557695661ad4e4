//! `regpromote`: keeps a place that a loop writes in a register, and stores it when the loop ends.
//!
//! Requires SSA form. Nothing else in the loop may touch the place. Where the loop need not have written it, a flag
//! guards the final store, because another thread may own the place.

use super::certain_instructions;
use crate::analysis::{Aliases, Event, EventKind, Events, Loop, Loops, Origin, Place, is_invariant};
use crate::lir::{Access, AliasClass, Block, Builder, Function, Inst, Op, Type, Value};
use crate::opt::edit::{add_preheaders, before_terminator};
use crate::opt::{Context, ssa};

const MAX_EVENTS: usize = 256;
const MAX_EXITS: usize = 8;
/// More would not stay in registers.
const MAX_PLACES: usize = 6;

struct Promotion {
    place: Place,
    ty: Type,
    access: Access,
    accesses: Vec<Inst>,
    needs_flag: bool,
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    if context.loops(function).is_empty() || function.calls_returns_twice(context.globals) {
        return 0;
    }
    let loops = add_preheaders(function, context);
    let (aliases, frequencies) = (context.aliases(function), context.frequencies(function));
    let events = Events::new(function, &aliases);
    let (mut variables, mut count) = (Vec::new(), 0);
    // Outer loops go first, and what they promote is no access any more for those inside.
    for this in loops.all().rev() {
        let is_access = |event: &&Event| function.op(event.inst) != Op::Copy;
        let inside = loops.members(this).iter().flat_map(|&block| events.of(block));
        let inside: Vec<&Event> = inside.take(MAX_EVENTS + 1).collect();
        let Some(preheader) = loops.preheader(function, this).filter(|_| inside.len() <= MAX_EVENTS) else { continue };
        let inside: Vec<&Event> = inside.into_iter().filter(is_access).collect();
        let mut promotions = find(function, context, &aliases, &loops, this, &inside);
        let runs = |inst: &Inst| function.block_of(*inst).map_or(0.0, |block| frequencies.of(block));
        promotions
            .retain(|promotion| promotion.accesses.iter().map(runs).sum::<f32>() > 2.0 * frequencies.of(preheader));
        for promotion in promotions.iter().take(MAX_PLACES) {
            let exits: Vec<_> = loops.exits(function, this).collect();
            if exits.len() <= MAX_EXITS {
                promote(function, promotion, preheader, &exits, &mut variables);
                count += 1;
            }
        }
    }
    ssa::repair(function, context, &variables);
    count
}

fn find(
    function: &Function,
    context: &Context,
    aliases: &Aliases,
    loops: &Loops,
    this: Loop,
    events: &[&Event],
) -> Vec<Promotion> {
    let mut promotions: Vec<Promotion> = Vec::new();
    let mut certain = None;
    for store in events.iter().filter(|event| event.is_plain && function.op(event.inst) == Op::Store) {
        let (place, ty) = (store.place, function.inst_type(store.inst));
        let is_fixed = place.base.register().is_none_or(|base| is_invariant(function, loops, this, base));
        if !is_fixed || promotions.iter().any(|promotion| promotion.place.is_same(&place)) {
            continue;
        }
        let is_own = |event: &Event| {
            let is_scalar =
                matches!(function.op(event.inst), Op::Load | Op::Store) && function.inst_type(event.inst) == ty;
            is_scalar && event.is_plain && event.place.is_same(&place)
        };
        let own: Vec<&Event> = events.iter().copied().filter(|event| is_own(event)).collect();
        // Stores of two types may share memory that has no declared type, so without a load their order matters.
        let keeps_type = matches!(place.origin, Origin::Slot(_) | Origin::Static(_))
            || own.iter().any(|event| event.kind == EventKind::Read);
        let has_one_class = own.iter().all(|event| event.place.class == place.class);
        let place = Place { class: if keeps_type && has_one_class { place.class } else { AliasClass::ANY }, ..place };
        if events
            .iter()
            .any(|event| !is_own(event) && (event.may_read(aliases, &place) || event.may_write(aliases, &place)))
        {
            continue;
        }
        let certain = certain.get_or_insert_with(|| certain_instructions(function, context, loops, this));
        let certain: Vec<_> = own.iter().filter(|event| certain.contains(&event.inst)).collect();
        if !certain.is_empty() || aliases.is_dereferenceable(function, &place) {
            let is_private = matches!(place.origin, Origin::Slot(_)) && !aliases.has_leaked(place.origin);
            let needs_flag = !is_private && !certain.iter().any(|event| event.kind == EventKind::Write);
            let align = own.iter().map(|event| function.access(event.inst).align).min().unwrap_or(1);
            let access = Access { class: place.class, ..Access::aligned(align) };
            promotions.push(Promotion {
                place,
                ty,
                access,
                accesses: own.iter().map(|event| event.inst).collect(),
                needs_flag,
            });
        }
    }
    promotions
}

fn promote(
    function: &mut Function,
    promotion: &Promotion,
    preheader: Block,
    exits: &[(Block, Block)],
    variables: &mut Vec<Value>,
) {
    let &Promotion { place, ty, access, .. } = promotion;
    let (register, base) = (function.new_register(ty), place.base.value(function));
    let flag = promotion.needs_flag.then(|| function.new_register(Type::I32));
    let [clear, set] = [0, 1].map(|value| function.int(Type::I32, value));
    let mut builder = before_terminator(function, preheader);
    let address = builder.offset(base, place.offset);
    let initial = builder.load(ty, address, access);
    builder.copy(register, initial);
    flag.map(|flag| builder.copy(flag, clear));
    for &inst in &promotion.accesses {
        if function.op(inst) == Op::Load {
            function.rewrite(inst, Op::Copy, &[register]);
        } else {
            function.rewrite(inst, Op::Copy, &[function.arg(inst, 1)]);
            function.set_results(inst, &[register]);
            flag.map(|flag| Builder::before(function, inst).copy(flag, set));
        }
    }
    for &(from, to) in exits {
        let landing = function.split_edge(from, to);
        let store = before_terminator(function, landing).store(address, register, access);
        if let Some(flag) = flag {
            let rest = function.split_block(function.terminator(landing));
            let storing = function.split_block(store);
            Builder::at_end(function, storing).jump(rest);
            Builder::at_end(function, landing).branch(flag, storing, rest, None);
        }
    }
    variables.extend([Some(register), flag].into_iter().flatten());
}
