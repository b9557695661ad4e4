//! x86-64 under the System V ABI.

mod abi;
mod frame;
mod syntax;

// Generated code spells out every test, needed or not.
#[allow(warnings, clippy::pedantic, clippy::style, clippy::complexity, clippy::correctness, clippy::suspicious)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/x86_64.rs"));
}

use smallvec::SmallVec;

use crate::backend::description::Description;
use crate::backend::emit::Printer;
use crate::backend::frame::Frame;
use crate::backend::machine::{Code, Convention, FrameShape, Machine, Part};
use crate::backend::machine_code::{Opcode, Operand};
use crate::lir::{Builder, Function, Inst, Param, Signature, Value};
use generated::{DESCRIPTION, Opcodes, Registers};

pub struct X86_64;

impl Machine for X86_64 {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    fn convention(&self, signature: &Signature) -> Option<Convention> {
        abi::convention(signature)
    }

    fn unnamed_arguments(&self, signature: &Signature) -> Vec<Part> {
        abi::unnamed_arguments(signature)
    }

    fn start_varargs(&self, function: &mut Function, signature: &Signature, unnamed: &[Value], starts: &[Inst]) {
        abi::start_varargs(function, signature, unnamed, starts);
    }

    fn next_vararg(&self, builder: &mut Builder, list: Value, param: &Param) -> SmallVec<[(u32, Value); 2]> {
        abi::next_vararg(builder, list, param)
    }

    fn frame_shape(&self) -> &'static FrameShape {
        &FrameShape { return_address_bytes: 8, red_zone: 128, link_offset: 0, return_offset: 8 }
    }

    fn enter_frame(&self, frame: &Frame, code: &mut Code) {
        frame::enter(frame, code);
    }

    fn leave_frame(&self, frame: &Frame, code: &mut Code) {
        frame::leave(frame, code);
    }

    fn describe_frame(&self, frame: &Frame, is_framed: bool, code: &mut Code) {
        frame::describe(frame, is_framed, code);
    }

    fn leave_asm(&self) -> Opcode {
        Opcodes::LEAVE_ASM
    }

    fn flag_output(&self, condition: &str, operand: usize) -> Option<String> {
        let plain = condition.strip_prefix('n').unwrap_or(condition);
        let is_known = ["a", "ae", "b", "be", "c", "e", "g", "ge", "l", "le", "o", "p", "s", "z"].contains(&plain);
        is_known.then(|| format!("\n\tset{condition} %b{operand}\n\tmovzbl %b{operand}, %k{operand}"))
    }

    fn thread_offset_syntax(&self) -> (&'static str, &'static str) {
        ("", "@dtpoff")
    }

    fn print_operand(&self, printer: &mut Printer, operand: &Operand, modifier: Option<char>) -> Option<()> {
        syntax::print(printer, operand, modifier)
    }
}
