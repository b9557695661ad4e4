//! The one legaliser. It widens, expands, splits or calls a library routine, as the description says, until every
//! operation has a rule. What it writes is legalised in turn.

mod lanes;
mod recipes;
mod split;
mod wide;

use super::description::Action;
use super::{Lowering, Result};
use crate::lir::{Builder, Function, Inst, Op, Shape, Type, Value, Values};
use split::Splitter;

impl Lowering<'_> {
    pub(super) fn legalise(&mut self, function: &mut Function) -> Result<()> {
        let description = self.machine.description();
        let lacks_storage = |function: &Function, value: Value| (description.storage_of)(function.ty(value)).is_none();
        let mut may_need_splitting = function.values().any(|value| lacks_storage(function, value));
        let mut splitter = Splitter::new(description, self.globals.target.endian);
        for block in function.blocks().collect::<Vec<_>>() {
            let mut next = function.first_inst(block);
            while let Some(inst) = next {
                let action = self.action(function, inst);
                let mut values = function.args(inst).iter().chain(function.results(inst));
                let must_split = may_need_splitting && values.any(|&value| lacks_storage(function, value));
                if action == Action::Select && !must_split {
                    next = function.next_inst(inst);
                    continue;
                }
                let previous = function.previous_inst(inst);
                let builder = &mut Builder::before(function, inst);
                let args = Values::from_slice(builder.args(inst));
                let result = match action {
                    Action::Widen(ty) => Some(recipes::widen(builder, inst, &args, ty)),
                    Action::Expand => Some(recipes::expand(builder, inst, &args)),
                    Action::Library(name) => Some(self.compute_in_library(builder, inst, &args, name)?),
                    Action::Select | Action::Scalarise => splitter.split(self, builder, inst, &args)?,
                };
                if let Some(value) = result {
                    builder.copy(builder.result(inst), value);
                }
                if !function.op(inst).is_terminator() {
                    function.remove(inst);
                }
                may_need_splitting = true;
                next = previous.map_or(function.first_inst(block), |previous| function.next_inst(previous));
            }
        }
        Ok(())
    }

    fn action(&self, function: &Function, inst: Inst) -> Action {
        let (op, ty) = (function.op(inst), function.inst_type(inst));
        let operand = function.args(inst).first().map_or(ty, |&first| function.ty(first));
        match op {
            Op::Copy | Op::Phi | Op::Prologue | Op::Call | Op::Return | Op::Asm => Action::Select,
            _ => (self.machine.description().action)(op, if op.is_compare() { operand } else { ty }, operand),
        }
    }

    /// A routine for a test returns a number that stands to zero as its first argument does to its second.
    fn compute_in_library(&mut self, builder: &mut Builder, inst: Inst, args: &[Value], name: &str) -> Result<Value> {
        let (op, ty) = (builder.op(inst), builder.inst_type(inst));
        if op.shape() != Shape::Compare {
            return Ok(self.call_library(builder, name, args, &[ty])?[0]);
        }
        let (order, zero) = (self.call_library(builder, name, args, &[Type::I32])?[0], builder.int(Type::I32, 0));
        Ok(builder.compute(op, ty, &[order, zero]))
    }
}
