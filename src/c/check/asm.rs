//! GNU C's `asm` statements.

use super::{Checked, Checker, Identifier};
use crate::hir::{AsmData, AsmOperand, Expr, Label, StmtKind, SymbolFlags};
use crate::support::intern::Name;
use crate::support::source::Span;

const MAX_OPERANDS: usize = 30;

pub struct AsmOperandSyntax {
    pub name: Option<Name>,
    pub constraint: Name,
    pub expr: Expr,
}

#[derive(Default)]
pub struct AsmSyntax {
    pub template: Vec<u8>,
    /// It has colons, so `%` is special in its template.
    pub is_extended: bool,
    pub is_volatile: bool,
    pub outputs: Vec<AsmOperandSyntax>,
    pub inputs: Vec<AsmOperandSyntax>,
    pub clobbers: Vec<Name>,
    pub labels: Vec<Identifier>,
}

impl Checker<'_> {
    pub fn asm_statement(&mut self, syntax: AsmSyntax, span: Span) -> Checked<StmtKind> {
        if syntax.outputs.len() + syntax.inputs.len() + syntax.labels.len() > MAX_OPERANDS {
            return self.fail(span, format!("more than {MAX_OPERANDS} operands in 'asm'"));
        }
        let mut operands = Vec::new();
        for (position, operand) in syntax.outputs.iter().chain(&syntax.inputs).enumerate() {
            let constraint = self.numbered_constraint(operand.constraint, &syntax, self.span_of(operand.expr))?;
            operands.push(self.asm_operand(constraint, operand.expr, position < syntax.outputs.len())?);
        }
        let labels: Vec<Label> = syntax.labels.iter().map(|&label| self.jump_target(label)).collect();
        let template = self.numbered_template(&syntax, span)?;
        let is_volatile = syntax.is_volatile || syntax.outputs.is_empty() || !labels.is_empty();
        let data =
            AsmData { template, output_count: syntax.outputs.len(), clobbers: syntax.clobbers, labels, is_volatile };
        Ok(StmtKind::Asm(self.unit.asms.push(data), self.unit.add_list(&operands)))
    }

    /// An input may name the output that it shares a place with.
    fn numbered_constraint(&mut self, constraint: Name, syntax: &AsmSyntax, span: Span) -> Checked<Name> {
        let text = self.names.bytes(constraint);
        let tied = match text {
            [b'[', name @ .., b']'] => {
                syntax.outputs.iter().position(|output| output.name.is_some_and(|own| self.names.bytes(own) == name))
            }
            [b'0'..=b'9', ..] if text.iter().all(u8::is_ascii_digit) => self.text(constraint).parse().ok(),
            _ => return Ok(constraint),
        };
        match tied.filter(|&position| position < syntax.outputs.len()) {
            Some(position) => Ok(self.names.intern(position.to_string().as_bytes())),
            None => self.fail(span, "matching constraint does not refer to an output"),
        }
    }

    fn asm_operand(&mut self, constraint: Name, expr: Expr, is_output: bool) -> Checked<AsmOperand> {
        let (text, span) = (self.names.bytes(constraint), self.span_of(expr));
        if is_output != text.iter().any(|letter| b"=+".contains(letter)) {
            return self.fail(span, "the constraint of an output, and only of an output, must have '=' or '+'");
        }
        let in_memory = crate::hir::is_memory_constraint(text);
        if in_memory && (self.is_bit_field(expr) || !self.is_lvalue(expr)) {
            return self.fail(span, "a memory operand must be an object that has an address");
        }
        if in_memory && let Some(symbol) = self.unit.root_variable(expr) {
            self.unit[symbol].flags |= SymbolFlags::ADDRESS_TAKEN;
        }
        if is_output && (!in_memory || self.types().is_scalar(self.type_of(expr))) {
            self.check_modifiable(expr, "an 'asm' output")?;
        }
        let expr = if is_output || in_memory { expr } else { self.value(expr)? };
        if self.types().is_void(self.type_of(expr)) && !self.is_lvalue(expr) {
            return self.fail(span, "invalid use of void expression");
        }
        Ok(AsmOperand { constraint, expr })
    }

    /// The template with a number for every operand and label.
    fn numbered_template(&mut self, syntax: &AsmSyntax, span: Span) -> Checked<Vec<u8>> {
        let operands = syntax.outputs.iter().chain(&syntax.inputs).map(|operand| operand.name);
        let names: Vec<_> = operands.chain(syntax.labels.iter().map(|label| Some(label.name))).collect();
        // In gcc's numbering, each `+` output appears again between the inputs and the labels.
        let operand_count = syntax.outputs.len() + syntax.inputs.len();
        let repeated =
            (0..syntax.outputs.len()).filter(|&at| self.names.bytes(syntax.outputs[at].constraint).contains(&b'+'));
        let positions: Vec<usize> = (0..operand_count).chain(repeated).chain(operand_count..names.len()).collect();
        let (mut numbered, mut rest) = (Vec::new(), &syntax.template[..]);
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            numbered.extend((!syntax.is_extended && b"%{|}".contains(&byte)).then_some(b'%'));
            numbered.push(byte);
            if byte != b'%' || !syntax.is_extended {
                continue;
            }
            let modifier = rest.first().copied().filter(|&next| next != b'[' && !next.is_ascii_digit());
            numbered.extend(modifier);
            rest = &rest[usize::from(modifier.is_some())..];
            if modifier.is_some_and(|modifier| !modifier.is_ascii_alphabetic()) {
                continue;
            }
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let (position, length) = match memchr::memchr(b']', rest).filter(|_| rest[0] == b'[') {
                Some(end) => (
                    names.iter().position(|name| name.is_some_and(|name| self.names.bytes(name) == &rest[1..end])),
                    end + 1,
                ),
                None if digits == 0 => continue,
                None => {
                    let number = String::from_utf8_lossy(&rest[..digits]).parse::<usize>().ok();
                    (number.and_then(|number| positions.get(number).copied()), digits)
                }
            };
            let Some(position) = position else {
                return self.fail(span, format!("'asm' has no operand {}", String::from_utf8_lossy(&rest[..length])));
            };
            numbered.extend(position.to_string().bytes());
            rest = &rest[length..];
        }
        Ok(numbered)
    }
}
