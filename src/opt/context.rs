//! What a pass may consult besides its function.

use std::rc::Rc;

use super::Options;
use super::inline::Bodies;
use crate::analysis::{Aliases, Cache, Dominators, Frequencies, Loops, ModuleFacts};
use crate::lir::{Function, Globals, Symbol, SymbolData};
use crate::support::index::EntityRef;

pub struct Context<'a> {
    pub globals: &'a Globals,
    pub facts: &'a ModuleFacts,
    pub options: &'a Options,
    pub(super) bodies: &'a mut Bodies,
    /// What `lir2c` has made since the runner last looked: the start of a file name, and the C or why there is none.
    pub(super) listings: Vec<(String, Result<String, String>)>,
    /// What the runner will add to the module when the pass ends.
    pub(super) new_objects: Vec<SymbolData>,
    pub(super) cache: Cache,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        globals: &'a Globals,
        facts: &'a ModuleFacts,
        options: &'a Options,
        bodies: &'a mut Bodies,
    ) -> Self {
        Context {
            globals,
            facts,
            options,
            bodies,
            listings: Vec::new(),
            new_objects: Vec::new(),
            cache: Cache::default(),
        }
    }

    /// Cached until an edge changes.
    pub fn dominators(&mut self, function: &Function) -> Rc<Dominators> {
        self.cache.dominators(function)
    }

    /// Cached until an edge changes.
    pub fn loops(&mut self, function: &Function) -> Rc<Loops> {
        self.cache.loops(function)
    }

    pub fn frequencies(&mut self, function: &Function) -> Frequencies {
        Frequencies::new(function, self.globals, &self.loops(function))
    }

    pub fn aliases(&mut self, function: &Function) -> Aliases<'a> {
        Aliases::new(function, self.globals, self.facts, &self.dominators(function))
    }

    /// Adds a private object, whose name gets a number. It is not in `globals` until the pass ends.
    pub fn add_object(&mut self, mut data: SymbolData) -> Symbol {
        let symbol = Symbol::new(self.globals.symbols.len() + self.new_objects.len());
        data.name = format!("{}..{}", data.name, symbol.index());
        while self.globals.symbol_named(&data.name).is_some() {
            data.name.push('.');
        }
        self.new_objects.push(data);
        symbol
    }

    pub fn remove_unreachable_blocks(&mut self, function: &mut Function) {
        let dominators = self.dominators(function);
        let unreachable: Vec<_> = function.blocks().filter(|&block| !dominators.is_reachable(block)).collect();
        unreachable.into_iter().for_each(|block| function.remove_block(block));
        // The analyses never saw those blocks, so they still hold.
        self.cache.keep(function);
    }

    /// Does work on another function, whose analyses are kept apart.
    pub(super) fn for_other_function<T>(&mut self, work: impl FnOnce(&mut Context) -> T) -> T {
        work(&mut Context::new(self.globals, self.facts, self.options, self.bodies))
    }
}
