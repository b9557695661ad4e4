//! What a port writes in Rust beside its description: its calling convention, its frames and its operand syntax.

use smallvec::SmallVec;

use super::description::Description;
use super::emit::Printer;
use super::frame::Frame;
use super::machine_code::{Opcode, Operand, Reg};
use crate::lir::{Builder, Function, Inst, Param, Signature, Type, Value};

pub trait Machine: Sync {
    fn description(&self) -> &'static Description;

    /// Where arguments and results travel, or nothing if the machine cannot return that many results.
    fn convention(&self, signature: &Signature) -> Option<Convention>;

    /// Where the unnamed arguments of a variadic function may be when it starts.
    fn unnamed_arguments(&self, signature: &Signature) -> Vec<Part>;

    /// Writes the code for these `VaStart` instructions, before each. `unnamed` are the prologue's values for the
    /// parts above.
    fn start_varargs(&self, function: &mut Function, signature: &Signature, unnamed: &[Value], starts: &[Inst]);

    /// Steps a `va_list` past one argument, and gives the address of each of its pieces by offset. A scalar is one
    /// piece.
    fn next_vararg(&self, builder: &mut Builder, list: Value, param: &Param) -> SmallVec<[(u32, Value); 2]>;

    fn frame_shape(&self) -> &'static FrameShape;

    fn enter_frame(&self, frame: &Frame, code: &mut Code);

    fn leave_frame(&self, frame: &Frame, code: &mut Code);

    /// Unwind directives for code that has the frame, or has none, and follows code in the other state.
    fn describe_frame(&self, frame: &Frame, is_framed: bool, code: &mut Code);

    /// The instruction that sets a register to a number and jumps, which ends each way out of an `asm goto`.
    fn leave_asm(&self) -> Opcode;

    /// For an output of inline assembly whose constraint is `@cc` and a condition: the lines to add to the template,
    /// which put that condition in the operand of this number.
    fn flag_output(&self, _condition: &str, _operand: usize) -> Option<String> {
        None
    }

    /// What stands before and after a thread-local symbol to give its offset in its module's block.
    fn thread_offset_syntax(&self) -> (&'static str, &'static str);

    /// Prints an operand, or returns `None` if the modifier does not apply to it.
    fn print_operand(&self, printer: &mut Printer, operand: &Operand, modifier: Option<char>) -> Option<()>;
}

/// Instructions, each with its operands.
pub type Code = Vec<(Opcode, SmallVec<[Operand; 2]>)>;

pub struct FrameShape {
    /// What a call pushes.
    pub return_address_bytes: u32,
    /// The space below the stack pointer that a function without calls may use.
    pub red_zone: u32,
    /// From a frame's address to where it holds its caller's frame address, and its return address.
    pub link_offset: i64,
    pub return_offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Reg),
    /// This far into the arguments on the stack.
    Stack(u32),
    /// For a parameter only: its value is the address of that place.
    StackAddress(u32),
}

/// A piece of an argument or result. Its type may be wider than what is left of the whole.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub offset: u32,
    pub ty: Type,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum Passing {
    Parts(SmallVec<[Part; 2]>),
    /// A copy of the whole, this far into the arguments on the stack.
    OnStack(u32),
    /// For a result only: the caller passes its address here, and gets it back in that register.
    ByReference(Location, Reg),
}

#[derive(Clone, Debug, Default)]
pub struct Convention {
    pub params: SmallVec<[Passing; 4]>,
    pub results: SmallVec<[Passing; 1]>,
    pub stack_bytes: u32,
    pub stack_align: u32,
    /// A number that the caller puts in a register besides the arguments.
    pub hidden_constant: Option<(Reg, i64)>,
}
