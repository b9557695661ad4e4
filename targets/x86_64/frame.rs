//! Prologues and epilogues, with unwind directives that hold at every instruction.

use super::{Opcodes as O, Registers as R};
use crate::backend::frame::Frame;
use crate::backend::machine::Code;
use crate::backend::machine_code::{Opcode, Operand, Reg};

fn put(code: &mut Code, opcode: Opcode, operands: &[Operand]) {
    code.push((opcode, operands.into()));
}

/// The registers in the order pushed, each with its distance below the caller's stack pointer.
fn pushed(frame: &Frame) -> Vec<(Operand, i64)> {
    let registers = frame.has_frame_pointer.then_some(R::RBP).into_iter().chain(frame.saved.iter().copied());
    registers.map(Operand::reg).zip((16..).step_by(8)).collect()
}

fn note_depth(frame: &Frame, code: &mut Code, depth: i64) {
    if !frame.has_frame_pointer {
        put(code, O::CFI_DEPTH, &[Operand::Int(depth)]);
    }
}

fn note_base(code: &mut Code, base: Reg, depth: i64) {
    put(code, O::CFI_FRAME, &[Operand::reg(base), Operand::Int(depth)]);
}

pub fn enter(frame: &Frame, code: &mut Code) {
    for (register, depth) in pushed(frame) {
        put(code, O::PUSH, &[register]);
        if frame.has_frame_pointer && depth == 16 {
            note_base(code, R::RSP, depth);
            put(code, O::MOV_Q, &[register, Operand::reg(R::RSP)]);
            note_base(code, R::RBP, depth);
        }
        note_depth(frame, code, depth);
        put(code, O::CFI_SAVED, &[register, Operand::Int(-depth)]);
    }
    if frame.local_bytes > 0 {
        put(code, O::SUB_Q, &[Operand::reg(R::RSP), Operand::Int(frame.local_bytes.into())]);
        note_depth(frame, code, frame.depth.into());
    }
    frame.guard.into_iter().for_each(|guard| put(code, O::SET_GUARD, &[guard]));
}

pub fn leave(frame: &Frame, code: &mut Code) {
    frame.guard.into_iter().for_each(|guard| put(code, O::CHECK_GUARD, &[guard]));
    if frame.local_bytes > 0 || frame.moves_stack {
        match frame.has_frame_pointer {
            true => put(code, O::LEA_Q, &[Operand::reg(R::RSP), Operand::based(R::RBP, -8 * frame.saved.len() as i32)]),
            false => put(code, O::ADD_Q, &[Operand::reg(R::RSP), Operand::Int(frame.local_bytes.into())]),
        }
        note_depth(frame, code, (frame.depth - frame.local_bytes).into());
    }
    // A popped value stays in the red zone, so the directive that locates it remains true.
    for (register, depth) in pushed(frame).into_iter().rev() {
        put(code, O::POP, &[register]);
        note_depth(frame, code, depth - 8);
    }
    if frame.has_frame_pointer {
        note_base(code, R::RSP, 8);
    }
}

pub fn describe(frame: &Frame, is_framed: bool, code: &mut Code) {
    match (is_framed, frame.has_frame_pointer) {
        (true, true) => note_base(code, R::RBP, 16),
        (true, false) => note_base(code, R::RSP, frame.depth.into()),
        (false, _) => note_base(code, R::RSP, 8),
    }
    for (register, depth) in pushed(frame) {
        match is_framed {
            true => put(code, O::CFI_SAVED, &[register, Operand::Int(-depth)]),
            false => put(code, O::CFI_UNSAVED, &[register]),
        }
    }
}
