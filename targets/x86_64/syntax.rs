//! Operands in AT&T syntax, with the modifiers of gcc's inline assembly. `N` gives the opposite of a condition.

use super::Registers as R;
use crate::backend::emit::Printer;
use crate::backend::machine_code::{Address, Anchor, Operand};

pub fn print(printer: &mut Printer, operand: &Operand, modifier: Option<char>) -> Option<()> {
    match (*operand, modifier) {
        (Operand::Reg(operand), None | Some('x')) => printer.register(operand.reg, operand.bytes),
        (Operand::Reg(operand), Some('h')) => {
            let high_bytes = [(R::RAX, "%ah"), (R::RBX, "%bh"), (R::RCX, "%ch"), (R::RDX, "%dh")];
            printer.text.put(high_bytes.iter().find(|entry| entry.0 == operand.reg)?.1);
        }
        (Operand::Reg(operand), Some('z')) => {
            _ = printer.text.put(["b", "w", "l", "q"].get(operand.bytes.ilog2() as usize)?)
        }
        (Operand::Reg(operand), Some('a')) => {
            address(printer, Address { base: Some(operand.reg), ..Address::default() })
        }
        (Operand::Reg(operand), Some(size)) => printer.register(operand.reg, 1 << "bwkq".find(size)?),
        (Operand::Int(number), Some('c' | 'a' | 'p' | 'P')) => _ = printer.text.number(number),
        (Operand::Int(number), Some('n')) => _ = printer.text.number(number.wrapping_neg()),
        (Operand::Int(number), None | Some('b' | 'w' | 'k' | 'q')) => _ = printer.text.put("$").number(number),
        (Operand::Symbol(symbol, offset), _) => {
            let (before, after) = match modifier {
                None => ("$", ""),
                Some('a') => ("", "(%rip)"),
                Some('P') if !printer.globals.binds_locally(symbol) => ("", "@PLT"),
                Some('c' | 'p' | 'P') => ("", ""),
                Some(_) => return None,
            };
            printer.text.put(before);
            printer.symbol(symbol, offset);
            printer.text.put(after);
        }
        (Operand::Address(at), Some('H')) => address(printer, Address { offset: at.offset + 8, ..at }),
        (Operand::Address(at), None | Some('b' | 'w' | 'k' | 'q' | 'P')) => address(printer, at),
        (Operand::Successor(position), None) => printer.successor(position),
        (Operand::Condition(condition), None) => printer.condition(condition),
        (Operand::Condition(condition), Some('N')) => printer.condition(condition.opposite()),
        _ => return None,
    }
    Some(())
}

fn address(printer: &mut Printer, Address { anchor, base, index, shift, offset }: Address) {
    if anchor != Anchor::None {
        printer.anchor(anchor, offset);
        printer.text.put("(%rip)");
        return;
    }
    if offset != 0 {
        printer.text.number(offset);
    }
    printer.text.put("(");
    base.into_iter().for_each(|base| printer.register(base, 8));
    if let Some(index) = index {
        printer.text.put(",");
        printer.register(index, 8);
        if shift > 0 {
            printer.text.put(",").number(1u8 << shift);
        }
    }
    printer.text.put(")");
}
