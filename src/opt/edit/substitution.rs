//! Replaces registers by other values everywhere, without lists of uses.

use crate::lir::{Function, Inst, Value};
use crate::support::index::{PackedOption, SecondaryMap};

/// A pass calls [`Substitution::update`] on each instruction before it reads it, and [`Substitution::finish`] last.
#[derive(Default)]
pub struct Substitution {
    replacements: SecondaryMap<Value, PackedOption<Value>>,
    count: usize,
}

impl Substitution {
    pub fn replace(&mut self, function: &mut Function, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert!(old != new && function.ty(old) == function.ty(new));
        function.inherit_variable(new, old);
        self.replacements[old] = new.into();
        self.count += 1;
    }

    /// Removes an instruction whose one result equals `new`.
    pub fn replace_inst(&mut self, function: &mut Function, inst: Inst, new: Value) {
        self.replace(function, function.result(inst), new);
        function.remove(inst);
    }

    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        let next = |this: &Self, value| this.replacements[value].expand();
        while let Some(replacement) = next(self, value) {
            // Halving the path keeps long chains cheap.
            let further = next(self, replacement).unwrap_or(replacement);
            self.replacements[value] = further.into();
            value = further;
        }
        value
    }

    /// What directly replaces a value, or else the value.
    pub fn replacement(&self, value: Value) -> Value {
        self.replacements[value].expand().unwrap_or(value)
    }

    pub fn update(&mut self, function: &mut Function, inst: Inst) {
        function.args_mut(inst).iter_mut().for_each(|arg| *arg = self.resolve(*arg));
    }

    /// Updates every instruction, and gives the number of registers replaced.
    pub fn finish(mut self, function: &mut Function) -> usize {
        if self.count > 0 {
            for block in function.block_list() {
                let mut insts = function.cursor(block);
                while let Some(inst) = insts.next(function) {
                    self.update(function, inst);
                }
            }
        }
        self.count
    }
}
