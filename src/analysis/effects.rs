//! What calls do to memory, and which private objects are reached only by name.

use super::{Aliases, Dominators, EventKind, Events, Loops, Origin, is_finite};
use crate::lir::{AliasClass, Contents, Function, Globals, Inst, Linkage, Op, Piece, Symbol, SymbolFlags};
use crate::support::index::{EntityRef, EntitySet, SecondaryMap};

/// A set of alias classes. Classes share bits, so it may seem to hold more than was put in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassSet {
    members: u128,
    /// The members and their ancestors.
    closure: u128,
}

impl ClassSet {
    pub const EMPTY: ClassSet = ClassSet { members: 0, closure: 0 };
    pub const ALL: ClassSet = ClassSet { members: u128::MAX, closure: u128::MAX };

    pub fn of(globals: &Globals, mut class: AliasClass) -> ClassSet {
        let bit = |class: AliasClass| if class == AliasClass::ANY { 1 } else { 2u128 << (class.index() % 127) };
        let mut set = ClassSet { members: bit(class), closure: bit(class) };
        while class != AliasClass::ANY {
            class = globals.alias_classes[class].parent;
            set.closure |= bit(class);
        }
        set
    }

    pub fn add(&mut self, other: ClassSet) {
        (self.members, self.closure) = (self.members | other.members, self.closure | other.closure);
    }

    pub fn may_alias(self, other: ClassSet) -> bool {
        self.members & other.closure | self.closure & other.members != 0
    }
}

/// What a call may do to the memory that its caller can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    pub reads: ClassSet,
    pub writes: ClassSet,
    /// It is sure to return, and does nothing visible but its writes.
    pub returns: bool,
}

impl Effects {
    pub const UNKNOWN: Effects = Effects { reads: ClassSet::ALL, writes: ClassSet::ALL, returns: false };
    const PURE: Effects = Effects { reads: ClassSet::ALL, writes: ClassSet::EMPTY, returns: true };
    const CONST: Effects = Effects { reads: ClassSet::EMPTY, ..Effects::PURE };

    /// Whether only the call's results matter.
    pub fn is_pure(&self) -> bool {
        self.returns && self.writes == ClassSet::EMPTY
    }

    /// Whether, besides, they depend on the arguments alone.
    pub fn is_const(&self) -> bool {
        self.is_pure() && self.reads == ClassSet::EMPTY
    }
}

/// Facts that come from other functions. The default knows only what symbols declare.
#[derive(Default)]
pub struct ModuleFacts {
    effects: SecondaryMap<Symbol, Option<Effects>>,
    /// Objects whose address is used for nothing but accesses.
    confined: EntitySet<Symbol>,
}

/// The objects that one function exposes or changes.
#[derive(Clone, Default)]
pub struct ObjectUsage {
    leaked: Vec<Symbol>,
    written: Vec<Symbol>,
}

impl ModuleFacts {
    pub fn effects(&self, globals: &Globals, callee: Option<Symbol>) -> &Effects {
        let Some(callee) = callee else { return &Effects::UNKNOWN };
        let flags = globals.symbols[callee].flags;
        match &self.effects[callee] {
            _ if flags.intersects(SymbolFlags::NO_RETURN | SymbolFlags::RETURNS_TWICE) => &Effects::UNKNOWN,
            _ if flags.contains(SymbolFlags::CONST) => &Effects::CONST,
            Some(inferred) if inferred.is_pure() => inferred,
            _ if flags.contains(SymbolFlags::PURE) => &Effects::PURE,
            inferred => inferred.as_ref().unwrap_or(&Effects::UNKNOWN),
        }
    }

    /// The effects of a call that takes and gives only scalars.
    pub fn scalar_call_effects(&self, function: &Function, globals: &Globals, call: Inst) -> &Effects {
        let signature = function.call_signature(call);
        let has_aggregate =
            || signature.params.iter().chain(&signature.results).any(|param| param.aggregate().is_some());
        match self.effects(globals, function.callee(call)) {
            effects if effects.returns && !has_aggregate() => effects,
            _ => &Effects::UNKNOWN,
        }
    }

    /// The library's mathematical functions touch nothing but `errno`.
    pub fn learn_library(&mut self, globals: &Globals) {
        const NAMES: &str = "acos asin atan atan2 cbrt cos cosh erf exp exp2 expm1 fmod hypot ldexp log log10 log1p log2 pow sin sinh sqrt tan tanh";
        let of_errno =
            globals.alias_classes.iter().find(|(_, data)| data.name == "I32" && data.parent == AliasClass::ANY);
        let writes = ClassSet::of(globals, of_errno.map_or(AliasClass::ANY, |found| found.0));
        for name in NAMES.split(' ').flat_map(|name| ["", "f", "l"].map(|suffix| format!("{name}{suffix}"))) {
            if let Some(symbol) = globals
                .symbol_named(&name)
                .filter(|&symbol| globals.symbols[symbol].flags.contains(SymbolFlags::LIBRARY))
            {
                self.effects[symbol] = Some(Effects { writes, ..Effects::CONST });
            }
        }
    }

    pub fn is_confined(&self, object: Symbol) -> bool {
        self.confined.contains(object)
    }

    /// Learns the effects of an SSA function, for its callers.
    pub fn summarize(
        &mut self,
        function: &Function,
        globals: &Globals,
        dominators: &Dominators,
        loops: &Loops,
    ) -> ObjectUsage {
        let aliases = Aliases::new(function, globals, self, dominators);
        let mut usage = ObjectUsage { leaked: aliases.leaked_statics().collect(), written: Vec::new() };
        let mut effects = Effects::CONST;
        for event in Events::new(function, &aliases).all() {
            if let (EventKind::Write, Origin::Static(object)) = (event.kind, event.place.origin) {
                usage.written.push(object);
            }
            match event.kind {
                EventKind::Call(callee) if callee == Some(function.symbol) => effects.returns = false,
                EventKind::Call(callee) => {
                    let inner = self.effects(globals, callee);
                    effects.reads.add(inner.reads);
                    effects.writes.add(inner.writes);
                    effects.returns &= inner.returns;
                }
                _ if !event.is_plain => effects = Effects::UNKNOWN,
                _ if matches!(event.place.origin, Origin::Slot(_)) => {}
                EventKind::Read => effects.reads.add(ClassSet::of(globals, event.place.class)),
                EventKind::Write => effects.writes.add(ClassSet::of(globals, event.place.class)),
            }
        }
        let may_stop = |inst| {
            matches!(function.op(inst), Op::Trap | Op::Asm | Op::FrameAddress | Op::ReturnAddress | Op::Prefetch)
        };
        effects.returns = effects.returns
            && !function.all_insts().any(may_stop)
            && !loops.is_irreducible()
            && loops.all().all(|this| is_finite(function, dominators, loops, this));
        let is_opaque = globals.symbols[function.symbol].flags.contains(SymbolFlags::OPAQUE);
        if globals.definition_is_final(function.symbol) && !is_opaque {
            self.effects[function.symbol] = Some(effects);
        }
        usage
    }

    /// Given the usage of every function, finds the confined objects, and marks those that nothing writes read-only.
    pub fn confine_objects<'a>(&mut self, globals: &mut Globals, usages: impl Iterator<Item = &'a ObjectUsage>) {
        let (mut leaked, mut written) = (EntitySet::new(), EntitySet::new());
        for usage in usages {
            leaked.extend(usage.leaked.iter().copied());
            written.extend(usage.written.iter().copied());
        }
        for data in globals.symbols.values() {
            match &data.contents {
                Contents::Object(pieces) => leaked.extend(pieces.iter().filter_map(|piece| match piece.1 {
                    Piece::Address(symbol, _) => Some(symbol),
                    _ => None,
                })),
                Contents::Alias(symbol) => _ = leaked.insert(*symbol),
                _ => {}
            }
        }
        for (symbol, data) in globals.symbols.iter_mut() {
            let is_hidden = data.linkage == Linkage::Private && !data.flags.contains(SymbolFlags::USED);
            let Contents::Object(pieces) = &data.contents else { continue };
            if is_hidden && data.section.is_none() && !leaked.contains(symbol) {
                self.confined.insert(symbol);
                // A large object of zeros costs nothing in the file only while it is writable.
                let stays_small = !pieces.is_empty() || data.size <= 256;
                if !written.contains(symbol) && stays_small && !data.flags.contains(SymbolFlags::THREAD_LOCAL) {
                    data.flags |= SymbolFlags::READ_ONLY;
                }
            }
        }
    }
}
