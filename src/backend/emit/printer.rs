//! What a machine uses to print an operand: the parts whose spelling is the same everywhere.

use super::Text;
use crate::backend::machine_code::{Anchor, Condition, MachineFunction, Reg};
use crate::lir::{Block, Globals, Symbol};
use crate::support::index::SecondaryMap;

pub struct Printer<'a> {
    pub text: &'a mut Text,
    pub globals: &'a Globals,
    pub(super) code: &'a MachineFunction,
    pub(super) referenced: &'a mut SecondaryMap<Symbol, bool>,
    /// The module's number for each of the function's constants.
    pub(super) constants: &'a [usize],
    pub(super) block: Block,
}

impl Printer<'_> {
    pub fn register(&mut self, register: Reg, bytes: u8) {
        self.text.put("%").put(self.code.description.register_name(register, bytes));
    }

    pub fn condition(&mut self, condition: Condition) {
        self.text.put(self.code.description.conditions[usize::from(condition.0)]);
    }

    pub fn successor(&mut self, position: u32) {
        self.text.block(self.code.symbol, self.code.blocks[self.block].successors[position as usize].block);
    }

    pub fn symbol(&mut self, symbol: Symbol, offset: i64) {
        self.referenced[symbol] = true;
        self.text.symbol(self.globals, symbol).offset(offset);
    }

    /// An anchor that the assembler resolves, plus an offset. Frame anchors are gone by now.
    pub fn anchor(&mut self, anchor: Anchor, offset: i32) {
        let text = match anchor {
            Anchor::Symbol(symbol) => return self.symbol(symbol, offset.into()),
            Anchor::Constant(position) => self.text.constant(self.constants[position as usize]),
            Anchor::Table(number) => self.text.table(self.code.symbol, number as usize),
            Anchor::Label(label) => self.text.label(self.code.symbol, label),
            Anchor::None | Anchor::Slot(_) | Anchor::Spill(_) | Anchor::Incoming => {
                unreachable!("{anchor:?} has no name")
            }
        };
        text.offset(offset.into());
    }
}
