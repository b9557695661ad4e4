//! Functions, their blocks and the calls inlined into them, each with the addresses that it covers.

use std::sync::Arc;

use gimli::write::{AttributeValue, Expression, UnitEntryId};
use rustc_hash::FxHashMap;

use super::Describer;
use crate::lir::debug::{DebugInfo, Holder, InlinedCall, Scope, TypeEntry};
use crate::lir::{Function, Globals, Location, Symbol, Variable};

/// A scope within one function's code: the same block may be inlined many times.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instance {
    scope: Scope,
    /// The location of the call that brought it in.
    call: Option<Location>,
}

/// For the locations of inlined code, the location of their call.
#[derive(Default)]
pub struct Sites(FxHashMap<Location, Location>);

fn function_of(debug: &DebugInfo, location: Location) -> Option<Symbol> {
    let body = debug.enclosing(debug.scope_at[location].expand()?).last()?;
    if let Holder::Static(symbol) = debug.scopes[body].function.as_ref()?.holder { Some(symbol) } else { None }
}

impl Sites {
    /// Gives inlined instructions locations of their own. One that has lost track of its call gets none.
    pub fn assign(&mut self, function: &mut Function, globals: &mut Globals) {
        let mut known = FxHashMap::default();
        for inst in function.inst_list() {
            let location =
                self.within(function.location(inst), function.inlined_call(inst), function.symbol, globals, &mut known);
            function.set_location(inst, location);
        }
    }

    fn within(
        &mut self,
        location: Option<Location>,
        call: Option<&Arc<InlinedCall>>,
        function: Symbol,
        globals: &mut Globals,
        known: &mut FxHashMap<(Location, *const InlinedCall), Option<Location>>,
    ) -> Option<Location> {
        let expected = call.map_or(function, |call| call.callee);
        let location =
            location.filter(|&location| function_of(&globals.debug, location).is_none_or(|owner| owner == expected))?;
        let Some(call) = call else { return Some(location) };
        if let Some(&own) = known.get(&(location, Arc::as_ptr(call))) {
            return own;
        }
        let own = self.within(call.location, call.outer.as_ref(), function, globals, known).map(|site| {
            let own = globals.locations.push(globals.locations[location]);
            globals.debug.scope_at[own] = globals.debug.scope_at[location];
            self.0.insert(own, site);
            own
        });
        known.insert((location, Arc::as_ptr(call)), own);
        own
    }

    pub fn instance_at(&self, debug: &DebugInfo, location: Location) -> Option<Instance> {
        Some(Instance { scope: debug.scope_at[location].expand()?, call: self.0.get(&location).copied() })
    }

    fn parent(&self, debug: &DebugInfo, instance: Instance) -> Option<Instance> {
        match debug.scopes[instance.scope].parent {
            Some(scope) => Some(Instance { scope, ..instance }),
            None => self.instance_at(debug, instance.call?),
        }
    }
}

struct Covered {
    instance: Instance,
    /// Its parent's position.
    parent: Option<usize>,
    /// From mark to mark.
    ranges: Vec<(u32, u32)>,
}

/// What the printing of a function leaves for its description.
#[derive(Default)]
pub struct FunctionRecord {
    /// The marks at its start and end.
    start: u32,
    end: u32,
    /// Outer ones first.
    instances: Vec<Covered>,
    positions: FxHashMap<Instance, usize>,
    /// From the caller's stack pointer.
    offsets: FxHashMap<Variable, i32>,
}

impl FunctionRecord {
    /// `changes` has each mark at which the code enters another instance; the first is the function's start.
    pub fn new(
        debug: &DebugInfo,
        sites: &Sites,
        changes: &[(u32, Option<Instance>)],
        end: u32,
        offsets: FxHashMap<Variable, i32>,
    ) -> Self {
        let mut record = FunctionRecord { start: changes[0].0, end, offsets, ..Self::default() };
        let ends = changes[1..].iter().map(|change| change.0).chain([end]);
        for (&(start, instance), end) in changes.iter().zip(ends) {
            let chain: Vec<_> = std::iter::successors(instance, |&inner| sites.parent(debug, inner)).collect();
            let mut parent = None;
            for &instance in chain.iter().rev() {
                let position = *record.positions.entry(instance).or_insert(record.instances.len());
                if position == record.instances.len() {
                    record.instances.push(Covered { instance, parent, ranges: Vec::new() });
                }
                let ranges = &mut record.instances[position].ranges;
                match ranges.last_mut() {
                    Some(last) if last.1 == start => last.1 = end,
                    _ => ranges.push((start, end)),
                }
                parent = Some(position);
            }
        }
        record
    }

    pub(super) fn extent(&self) -> (u32, u32) {
        (self.start, self.end)
    }

    pub(super) fn offset_of(&self, variable: Variable) -> Option<i32> {
        self.offsets.get(&variable).copied()
    }
}

impl Describer<'_> {
    pub(super) fn describe_functions(&mut self, functions: &[FunctionRecord]) {
        let (scopes, root) = (&self.globals.debug.scopes, self.dwarf.unit.root());
        for record in functions {
            let mut entries: Vec<UnitEntryId> = Vec::new();
            for Covered { instance, parent, ranges } in &record.instances {
                let entry = match (*parent, scopes[instance.scope].parent) {
                    (None, _) => self.describe_body(root, instance.scope, record),
                    (Some(parent), Some(_)) => self.add(entries[parent], gimli::DW_TAG_lexical_block),
                    (Some(parent), None) => self.describe_inlined(entries[parent], *instance),
                };
                if parent.is_some() {
                    self.set_ranges(entry, ranges);
                }
                for declaration in &scopes[instance.scope].declarations {
                    self.describe_variable(entry, declaration, Some(record));
                }
                entries.push(entry);
            }
        }
    }

    fn describe_signature(&mut self, parent: UnitEntryId, body: Scope) -> UnitEntryId {
        let (debug, entry) = (&self.globals.debug, self.add(parent, gimli::DW_TAG_subprogram));
        if let Some(declaration) = &debug.scopes[body].function {
            self.name_entry(entry, declaration);
            let mut ty = declaration.ty.map(|ty| &debug.types[ty]);
            while let Some(&TypeEntry::Typedef(_, inner)) = ty {
                ty = inner.map(|inner| &debug.types[inner]);
            }
            if let Some(&TypeEntry::Function { result, has_prototype, .. }) = ty {
                self.set_type(entry, result);
                self.set_flag(entry, gimli::DW_AT_prototyped, has_prototype);
            }
        }
        entry
    }

    fn describe_body(&mut self, root: UnitEntryId, body: Scope, record: &FunctionRecord) -> UnitEntryId {
        let (entry, mut base) = (self.describe_signature(root, body), Expression::new());
        self.set_ranges(entry, &[record.extent()]);
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(base));
        entry
    }

    fn describe_inlined(&mut self, parent: UnitEntryId, instance: Instance) -> UnitEntryId {
        let origin = self.origins[instance.scope].unwrap_or_else(|| {
            let origin = self.describe_signature(self.dwarf.unit.root(), instance.scope);
            self.set(origin, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            origin
        });
        self.origins[instance.scope] = Some(origin);
        let entry = self.add(parent, gimli::DW_TAG_inlined_subroutine);
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        self.set_position(entry, [gimli::DW_AT_call_file, gimli::DW_AT_call_line], instance.call);
        entry
    }
}
