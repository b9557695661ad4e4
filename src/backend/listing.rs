//! Machine code in the notation of LIR text, for people to read.

use super::machine_code::{Address, Anchor, MachineFunction, Opcode, Operand, Reg};
use crate::lir::{Block, Globals};
use crate::support::index::EntityRef;

pub(super) fn print(code: &MachineFunction, globals: &Globals, stage: &str) -> String {
    let mut text = format!("; after {stage}\n(FUNCTION {:?}", globals.symbols[code.symbol].name);
    for &block in &code.order {
        text += &format!("\n  (DEFLABEL \"{block}\")");
        for &inst in &code.blocks[block].insts {
            let name = match inst.opcode {
                Opcode::COPY => "COPY",
                Opcode::ENTRY => "ENTRY",
                Opcode::UNDEFINED => "UNDEFINED",
                Opcode::ASM => "ASM",
                opcode => code.description.instruction(opcode).name,
            };
            let operands = code.operands(inst).iter().filter_map(|&each| operand(code, globals, block, each));
            text += &format!("\n    ({name}{})", operands.map(|operand| format!(" {operand}")).collect::<String>());
        }
    }
    text + ")\n"
}

fn register(code: &MachineFunction, register: Reg) -> String {
    match register.virtual_index() {
        Some(index) => format!("(REG \"v{index}\")"),
        None => format!("(REG \"%{}\")", code.description.register(register).name),
    }
}

fn operand(code: &MachineFunction, globals: &Globals, block: Block, operand: Operand) -> Option<String> {
    Some(match operand {
        Operand::Reg(used) => register(code, used.reg),
        Operand::Int(number) => format!("(INTCONST {number})"),
        Operand::Symbol(symbol, 0) => format!("(STATIC {:?})", globals.symbols[symbol].name),
        Operand::Symbol(symbol, offset) => format!("(STATIC {:?} &offset {offset})", globals.symbols[symbol].name),
        Operand::Address(place) => address(code, globals, place),
        Operand::Successor(position) => {
            format!("(LABEL \"{}\")", code.blocks[block].successors.get(position as usize)?.block)
        }
        Operand::Condition(condition) => code.description.conditions[usize::from(condition.0)].into(),
        Operand::Implicit(role, units) if !units.is_empty() => {
            let registers: String = units.iter().map(|unit| format!(" {}", register(code, unit))).collect();
            format!("({}{registers})", if role.writes() { "CLOBBER" } else { "USE" })
        }
        Operand::Asm(position) => format!("{:?}", code.asms[position as usize].template),
        _ => return None,
    })
}

fn address(code: &MachineFunction, globals: &Globals, address: Address) -> String {
    let anchor = match address.anchor {
        Anchor::None => None,
        Anchor::Symbol(symbol) => Some(format!("(STATIC {:?})", globals.symbols[symbol].name)),
        Anchor::Slot(slot) => Some(format!("(FRAME \"{slot}\")")),
        Anchor::Spill(slot) => Some(format!("(FRAME \"spill{}\")", slot.index())),
        Anchor::Incoming => Some("(FRAME \"incoming\")".into()),
        Anchor::Constant(position) => Some(format!("(STATIC \"constant{position}\")")),
        Anchor::Table(position) => Some(format!("(STATIC \"table{position}\")")),
        Anchor::Label(label) => Some(format!("(LABEL \"{label}\")")),
    };
    let index = address.index.map(|index| match address.shift {
        0 => register(code, index),
        shift => format!("(LSHU {} (INTCONST {shift}))", register(code, index)),
    });
    let offset = (address.offset != 0).then(|| format!("(INTCONST {})", address.offset));
    let parts = [anchor, address.base.map(|base| register(code, base)), index, offset].into_iter().flatten();
    format!(
        "(MEM {})",
        parts.reduce(|sum, part| format!("(ADD {sum} {part})")).unwrap_or_else(|| "(INTCONST 0)".into())
    )
}
