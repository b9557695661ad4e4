//! Fills in the template of an inline assembly statement.

use super::Printer;
use crate::backend::description::TemplatePiece;
use crate::backend::machine::Machine;
use crate::backend::machine_code::{MachineInst, Operand};
use crate::backend::{Result, refuse};

/// `unique` differs for each statement of the module.
pub fn print(printer: &mut Printer, machine: &dyn Machine, inst: MachineInst, unique: u32) -> Result<()> {
    let [Operand::Asm(position), operands @ .., _] = printer.code.operands(inst) else {
        unreachable!("selection made this")
    };
    let asm = &printer.code.asms[*position as usize];
    let fail = |message: &str| refuse(inst.location.expand(), format!("invalid asm: {message}"));
    printer.text.put("\t");
    let mut rest = asm.template.as_str();
    while let Some(special) = rest.find(['%', '{', '|', '}']) {
        printer.text.put(&rest[..special]);
        let (mark, after) = rest[special..].split_at(1);
        rest = match (mark, after.chars().next()) {
            // Of `{att|intel}` the first dialect is kept.
            ("|", _) if asm.template.contains('{') => after.split_once('}').map_or("", |split| split.1),
            ("|", _) => (printer.text.put("|"), after).1,
            ("{" | "}", _) => after,
            (_, Some('%' | '{' | '|' | '}')) => (printer.text.put(&after[..1]), &after[1..]).1,
            (_, Some('=')) => (printer.text.number(unique), &after[1..]).1,
            (_, first) => {
                let modifier = first.filter(char::is_ascii_alphabetic);
                let after = &after[usize::from(modifier.is_some())..];
                let (digits, after) =
                    after.split_at(after.find(|next: char| !next.is_ascii_digit()).unwrap_or(after.len()));
                let Ok(number) = digits.parse::<usize>() else { return fail("an operand number must follow '%'") };
                match number.checked_sub(asm.operands.len()) {
                    Some(label) if label < asm.labels as usize => exit_label(printer, unique, label + 1),
                    Some(_) => return fail("operand number out of range"),
                    None if machine.print_operand(printer, &operands[number], modifier).is_some() => {}
                    None => return fail("the modifier does not suit its operand"),
                }
                after
            }
        };
    }
    printer.text.put(rest).put("\n");
    if asm.labels > 0 {
        print_exits(printer, machine, operands[operands.len() - 1], asm.labels as usize, unique);
    }
    Ok(())
}

fn exit_label(printer: &mut Printer, unique: u32, exit: usize) {
    printer.text.put(".Lasm").number(unique).put("_").number(exit);
}

/// Each way out of an `asm goto` puts its number in `result`, and all go on together.
fn print_exits(printer: &mut Printer, machine: &dyn Machine, result: Operand, labels: usize, unique: u32) {
    for exit in 0..=labels + 1 {
        exit_label(printer, unique, exit);
        printer.text.put(":\n");
        for piece in
            printer.code.description.instruction(machine.leave_asm()).template.iter().filter(|_| exit <= labels)
        {
            match *piece {
                TemplatePiece::Text(text) => _ = printer.text.put(text),
                TemplatePiece::Operand(2, _) => exit_label(printer, unique, labels + 1),
                TemplatePiece::Operand(position, modifier) => {
                    machine.print_operand(
                        printer,
                        &[result, Operand::Int(exit as i64)][usize::from(position)],
                        modifier,
                    );
                }
            }
        }
    }
}
