//! What the build script makes of a `.tmd` machine description. The back end knows a machine only through these
//! tables and through [`super::machine::Machine`].

use super::machine_code::{Condition, Opcode, Operand, Reg, RegisterSet, Role};
use super::select::{Matcher, State};
use crate::lir::{Inst, Op, Type, Value};

pub struct Description {
    pub registers: &'static [Register],
    pub classes: &'static [Class],
    pub storages: &'static [Storage],
    /// The registers that a call leaves unchanged.
    pub preserved: RegisterSet,
    pub stack_pointer: Reg,
    pub frame_pointer: Reg,
    pub conditions: &'static [&'static str],
    /// The letters of inline assembly that name registers.
    pub constraints: &'static [(char, Place)],
    /// The letters that name a range of constants.
    pub constant_constraints: &'static [(char, i64, i64)],
    /// Names that inline assembly may list as destroyed, though they are never allocated.
    pub other_registers: &'static [&'static str],
    pub instructions: &'static [Instruction],
    pub jump: Opcode,
    pub rules: &'static [Rule],
    /// A type without a storage is split by the legaliser.
    pub storage_of: fn(Type) -> Option<StorageId>,
    /// By operator, type, and the type of the first operand. A test goes by the type of its operands.
    pub action: fn(Op, Type, Type) -> Action,
    pub label_inst: fn(&Matcher, Inst, &mut State),
    pub label_leaf: fn(&Matcher, Value, &mut State),
    /// Labels a value of this type that is already in a register.
    pub label_register: fn(Type, &mut State),
}

pub struct Register {
    pub name: &'static str,
    pub dwarf: u16,
    /// Its names at other sizes in bytes.
    pub views: &'static [(u8, &'static str)],
    /// Two registers overlap where their units do.
    pub units: RegisterSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassId(pub u8);

/// Interchangeable registers, best first. The values of an empty class live in the frame.
pub struct Class {
    pub order: &'static [Reg],
    pub units: RegisterSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StorageId(pub u8);

/// How values of some types are held and moved. Each of the instructions takes a destination, then a source.
pub struct Storage {
    pub class: ClassId,
    pub bytes: u8,
    pub copy: Opcode,
    pub load: Opcode,
    pub store: Opcode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Anywhere,
    Class(ClassId),
    Register(Reg),
}

pub struct Instruction {
    pub name: &'static str,
    pub operands: &'static [OperandSpec],
    pub template: &'static [TemplatePiece],
    pub traits: Traits,
    /// Those whose last instruction is this one.
    pub peepholes: &'static [Peephole],
}

#[derive(Clone, Copy)]
pub struct OperandSpec {
    pub role: Role,
    pub place: Place,
    pub bytes: u8,
    /// A spilled register may be replaced by its slot, if no other operand is in memory.
    pub memory_allowed: bool,
}

pub enum TemplatePiece {
    Text(&'static str),
    /// A position, and a modifier as in inline assembly.
    Operand(u8, Option<char>),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Traits: u8 {
        const SETS_FLAGS = 1 << 0;
        const USES_FLAGS = 1 << 1;
        /// With constant operands it may be repeated anywhere in place of a reload. It writes its first operand.
        const REMATERIALISABLE = 1 << 2;
        /// It goes to its first operand.
        const JUMP = 1 << 3;
        /// It goes to its first operand if its second, a condition, holds.
        const BRANCH = 1 << 4;
        const INDIRECT_JUMP = 1 << 5;
        /// It destroys the registers that are not preserved.
        const CALLS = 1 << 6;
        /// It leaves the function, so the frame is taken down before it.
        const EXITS = 1 << 7;
    }
}

/// What must happen to an operation before selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Select,
    /// Compute its integer side in this type.
    Widen(Type),
    Library(&'static str),
    /// Build it from simpler operators.
    Expand,
    /// Compute it lane by lane.
    Scalarise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nonterminal(pub u8);

impl Nonterminal {
    pub const REG: Nonterminal = Nonterminal(0);
    pub const STATEMENT: Nonterminal = Nonterminal(1);
}

/// What to do once a tree rule has been chosen. Its pattern is compiled into the labelling functions.
pub struct Rule {
    /// Its line in the description.
    pub line: u32,
    pub bindings: &'static [Binding],
    /// Numbered after the bindings.
    pub temporaries: &'static [Type],
    pub steps: &'static [Step],
    pub value: Term,
}

/// A variable of a pattern: the operand positions that lead to it, and its goal unless it is a leaf.
pub struct Binding {
    pub path: &'static [u8],
    pub goal: Option<Nonterminal>,
}

pub struct Step {
    pub opcode: Opcode,
    pub terms: &'static [Term],
}

pub enum Term {
    Variable(u8),
    /// The register that receives the rule's result.
    Out,
    /// A result that nothing reads.
    Ignored,
    Int(i64),
    Register(Reg),
    Condition(Condition),
    Successor(u32),
    /// The address of the switch's jump table.
    Table,
    /// The address of these 128 bits.
    Pooled(&'static u128),
    Apply(fn(&[Operand]) -> Operand, &'static [Term]),
}

pub struct Peephole {
    /// What each variable may stand for. Different variables stand for different operands.
    pub kinds: &'static [OperandKind],
    pub before: &'static [Step],
    pub after: &'static [Step],
}

#[derive(Clone, Copy)]
pub enum OperandKind {
    Register,
    Int,
    Spill,
    Any,
}

impl Description {
    pub fn instruction(&self, opcode: Opcode) -> &'static Instruction {
        &self.instructions[usize::from(opcode.0)]
    }

    pub fn has_trait(&self, opcode: Opcode, traits: Traits) -> bool {
        self.instruction(opcode).traits.intersects(traits)
    }

    pub fn register(&self, register: Reg) -> &'static Register {
        &self.registers[register.0 as usize]
    }

    pub fn units(&self, register: Reg) -> RegisterSet {
        self.register(register).units
    }

    pub fn class(&self, class: ClassId) -> &'static Class {
        &self.classes[usize::from(class.0)]
    }

    pub fn storage(&self, storage: StorageId) -> &'static Storage {
        &self.storages[usize::from(storage.0)]
    }

    /// The storage of a type that the legaliser has let through.
    pub fn storage_for(&self, ty: Type) -> StorageId {
        (self.storage_of)(ty).unwrap_or_else(|| panic!("{ty} was not legalised"))
    }

    pub fn lives_in_frame(&self, ty: Type) -> bool {
        self.class(self.storage(self.storage_for(ty)).class).order.is_empty()
    }

    /// The registers that a call may change.
    pub fn clobbered(&self) -> RegisterSet {
        self.classes.iter().fold(RegisterSet::EMPTY, |all, class| all | class.units) - self.preserved
    }

    /// The register that has this name at any size.
    pub fn register_named(&self, name: &str) -> Option<Reg> {
        let is_named = |register: &Register| register.name == name || register.views.iter().any(|view| view.1 == name);
        self.registers.iter().position(is_named).map(|number| Reg(number as u32))
    }

    pub fn register_name(&self, register: Reg, bytes: u8) -> &'static str {
        let register = self.register(register);
        register.views.iter().find(|view| view.0 == bytes).map_or(register.name, |view| view.1)
    }
}
