//! The body of a function: its locals, its control flow, and its accesses to memory.

use super::expression::{Expression, call, label_value};
use super::{Unit, string_literal};
use crate::lir::text::Positions;
use crate::lir::{
    Access, Block, Function, Inst, LocationData, MemoryOrder, Op, Slot, Trees, Type, Value, ValueKind, Variable,
};
use crate::support::graph::reverse_postorder;
use crate::support::index::SecondaryMap;

/// C cannot free part of the stack, so a function that does keeps its allocations in a list, and reuses the pieces.
const STACK_PIECES: &str = "\
struct lir_piece { struct lir_piece *next; u64 size; };
#define lir_allocate(wanted) do { \\
    struct lir_piece *lir_old = lir_top->next; \\
    u64 lir_size = (wanted); \\
    if (!lir_old || lir_old->size < lir_size) { \\
        if (lir_old && lir_size < 2 * lir_old->size) lir_size = 2 * lir_old->size; \\
        lir_top->next = __builtin_alloca(sizeof *lir_top + lir_size); \\
        *lir_top->next = (struct lir_piece){lir_old ? lir_old->next : 0, lir_size}; \\
    } \\
    lir_top = lir_top->next; \\
} while (0)";

pub struct FunctionWriter<'u, 'a> {
    pub unit: &'u mut Unit<'a>,
    pub function: &'a Function,
    trees: Trees,
    register_names: SecondaryMap<Value, String>,
    slot_names: SecondaryMap<Slot, String>,
    local_count: usize,
    pub declarations: Vec<String>,
    /// The name of the last fixed parameter, for `va_start`.
    pub last_param: String,
    reuses_stack: bool,
    returns_twice: bool,
    /// Where each block stands in the output, and whether a `goto` names it.
    places: SecondaryMap<Block, (usize, bool)>,
    /// The statements of the current block.
    text: String,
    last_line: Option<LocationData>,
}

impl<'u, 'a> FunctionWriter<'u, 'a> {
    pub fn new(unit: &'u mut Unit<'a>, function: &'a Function) -> Self {
        // After a `longjmp`, the list of pieces would point into stack that was given up.
        let frees_stack = function.all_insts().any(|inst| function.op(inst) == Op::StackRestore);
        let returns_twice = function.calls_returns_twice(unit.globals);
        Self {
            reuses_stack: frees_stack && !returns_twice,
            returns_twice,
            unit,
            function,
            trees: Trees::new(function),
            register_names: SecondaryMap::new(),
            slot_names: SecondaryMap::new(),
            local_count: 0,
            declarations: Vec::new(),
            last_param: String::new(),
            places: SecondaryMap::new(),
            text: String::new(),
            last_line: None,
        }
    }

    pub fn write(mut self) -> Result<String, String> {
        let function = self.function;
        let order = reverse_postorder(function);
        order.iter().enumerate().for_each(|(place, &block)| self.places[block].0 = place);
        let header = self.header()?;
        if self.reuses_stack {
            self.unit.support("lir_allocate".to_owned(), |_, _| STACK_PIECES.to_owned());
            self.declarations.push("struct lir_piece lir_bottom = {0, 0}, *lir_top = &lir_bottom;".to_owned());
        }
        let mut texts = Vec::new();
        for &block in &order {
            for inst in function.insts(block) {
                if self.trees.is_root(function, inst) {
                    self.statement(inst, block)?;
                }
            }
            texts.push(std::mem::take(&mut self.text));
        }
        let mut body: String = self.declarations.iter().map(|declaration| format!("    {declaration}\n")).collect();
        for (block, text) in order.into_iter().zip(texts) {
            if let (place, true) = self.places[block] {
                body += &format!("L{place}:{}\n", if text.is_empty() { ";" } else { "" });
            }
            body += &text;
        }
        Ok(format!("{header}\n{{\n{body}}}\n\n"))
    }

    pub fn line(&mut self, statement: impl AsRef<str>) {
        self.text.extend(["    ", statement.as_ref(), "\n"]);
    }

    pub fn new_local(&mut self, variable: Option<Variable>) -> String {
        self.local_count += 1;
        self.unit.names.local(variable.map(|variable| &*self.unit.globals.variables[variable].name), self.local_count)
    }

    /// Makes a parameter of the C function stand for `register`.
    pub fn name_as_param(&mut self, register: Value) -> String {
        self.register_names[register] = self.new_local(self.function.variable(register));
        self.register_names[register].clone()
    }

    pub fn register(&mut self, register: Value) -> String {
        if self.register_names[register].is_empty() {
            let (name, ty) = (self.name_as_param(register), self.function.ty(register));
            // LIR may read a register that was never assigned; C may not.
            let zero = if ty.is_vector() { "{0}" } else { "0" };
            self.declarations.push(format!("{} {name} = {zero};", self.unit.type_name(ty)));
        }
        self.register_names[register].clone()
    }

    fn slot(&mut self, slot: Slot) -> String {
        if self.slot_names[slot].is_empty() {
            let data = &self.function.slots[slot];
            self.slot_names[slot] = self.new_local(data.variable);
            self.declarations.push(format!(
                "_Alignas({}) u8 {}[{}];",
                data.align,
                self.slot_names[slot],
                data.size.max(1)
            ));
            if self.returns_twice {
                // A slot keeps its contents across a `longjmp`, so the C compiler must leave it in memory.
                let sink =
                    self.unit.support("lir_escaped".to_owned(), |_, name| format!("static void *volatile {name};"));
                self.declarations.push(format!("{sink} = {};", self.slot_names[slot]));
            }
        }
        self.slot_names[slot].clone()
    }

    pub fn assign(&mut self, register: Value, value: &Expression) {
        let name = self.register(register);
        self.line(format!("{name} = {};", value.text));
    }

    pub fn value(&mut self, value: Value) -> Expression {
        if let Some(inst) = self.trees.nested(value) {
            return self.computation(inst);
        }
        let ty = self.function.ty(value);
        let (start, offset) = match self.function.kind(value) {
            ValueKind::Register => return Expression::tight(self.register(value)),
            ValueKind::Constant(bits) => return self.unit.constant(ty, bits.get()),
            ValueKind::Undefined => return self.unit.constant(ty, 0),
            ValueKind::Label(label) => return self.unit.constant(ty, label_value(label.as_u32().into()) as u128),
            ValueKind::Static(symbol, offset) => (format!("&{}", self.unit.symbol_name(symbol)), offset),
            ValueKind::Frame(slot, offset) => (self.slot(slot), offset),
        };
        let start = Expression::tight(start).cast(&self.unit.type_name(ty));
        if offset == 0 {
            return start;
        }
        let offset = self.unit.constant(ty, offset as u128 & ty.mask());
        self.unit.operation(Op::Add, ty, &[ty, ty], &[start, offset])
    }

    /// An address that is about to be accessed, as a pointer.
    pub fn pointer(&mut self, address: Value) -> Expression {
        match self.function.kind(address) {
            ValueKind::Static(symbol, offset) => Expression::loose(self.unit.byte_pointer(symbol, offset)),
            ValueKind::Frame(slot, 0) => Expression::tight(self.slot(slot)),
            ValueKind::Frame(slot, offset) => Expression::loose(format!("{} + {offset}", self.slot(slot))),
            _ => self.value(address).cast("void *"),
        }
    }

    /// Reads `size` bytes as a value of the C type `name`.
    pub fn load(&mut self, name: &str, size: u64, address: Value) -> Expression {
        let function =
            self.unit.inline_function(format!("lir_load_{}", name.trim_start_matches("lir_")), size, |_, function| {
                let body = format!("{name} value; lir_copy(&value, from, {size}); return value;");
                format!("{name} {function}(const void *from) {{ {body} }}")
            });
        call(&function, &[self.pointer(address)])
    }

    pub fn store(&mut self, name: &str, size: u64, address: Value, value: Expression) {
        let function =
            self.unit.inline_function(format!("lir_store_{}", name.trim_start_matches("lir_")), size, |_, function| {
                format!("void {function}(void *to, {name} value) {{ lir_copy(to, &value, {size}); }}")
            });
        let statement = call(&function, &[self.pointer(address), value]);
        self.line(statement.text + ";");
    }

    /// The value of an instruction that may nest.
    fn computation(&mut self, inst: Inst) -> Expression {
        let function = self.function;
        let (op, ty, args) = (function.op(inst), function.inst_type(inst), function.args(inst));
        match op {
            Op::Load => {
                let name = self.unit.type_name(ty);
                self.load(&name, ty.bytes().into(), args[0])
            }
            Op::IsConstant | Op::VaCount => self.unit.constant(ty, 0),
            Op::ObjectSize => self.unit.constant(ty, if function.signed(args[1]) < Some(2) { ty.mask() } else { 0 }),
            _ => {
                let types: Vec<_> = args.iter().map(|&arg| function.ty(arg)).collect();
                let is_condition = |position| op == Op::Select && position == 0;
                let mut operand =
                    |(position, &arg)| if is_condition(position) { self.condition(arg, true) } else { self.value(arg) };
                let operands: Vec<_> = args.iter().enumerate().map(&mut operand).collect();
                self.unit.operation(op, ty, &types, &operands)
            }
        }
    }

    /// An expression that holds where `value` is not zero, or else where it is.
    fn condition(&mut self, value: Value, holds: bool) -> Expression {
        let function = self.function;
        let is_scalar_test = |&inst: &Inst| function.op(inst).is_compare() && function.ty(value).is_int();
        let plain = match self.trees.nested(value).filter(is_scalar_test) {
            Some(test) => {
                let (op, ty) = (function.op(test), function.ty(function.arg(test, 0)));
                let [left, right] = [0, 1].map(|position| self.value(function.arg(test, position)));
                if let Some(opposite) = op.negated().filter(|_| !holds && ty.is_int()) {
                    return self.unit.test(opposite, ty, &left, &right);
                }
                self.unit.test(op, ty, &left, &right)
            }
            None => self.value(value),
        };
        if holds { plain } else { Expression::tight(format!("!{plain}")) }
    }

    fn statement(&mut self, inst: Inst, block: Block) -> Result<(), String> {
        let function = self.function;
        let (op, args) = (function.op(inst), function.args(inst));
        self.mark_line(inst);
        if op.has_access() && op != Op::Alloca {
            return self.memory_statement(inst, function.access(inst));
        }
        match op {
            Op::Phi | Op::Prologue => {}
            Op::Call => self.call(inst)?,
            Op::Return => self.return_statement(args),
            Op::VaStart | Op::VaArg | Op::VaCopy => self.variadic_statement(inst),
            Op::Asm => self.inline_asm(inst),
            Op::Alloca | Op::StackSave | Op::StackRestore | Op::FrameAddress | Op::ReturnAddress => {
                self.stack_statement(inst)
            }
            Op::Prefetch => {
                let address = self.value(args[0]).cast("void *");
                self.line(format!("__builtin_prefetch({address});"));
            }
            Op::Trap => self.line("__builtin_trap();"),
            Op::Unreachable => self.line("lir_unreachable();"),
            Op::Jump | Op::Branch => self.jump(args.first().copied(), block),
            Op::Switch | Op::JumpIndirect => self.switch(inst, block),
            _ => {
                let value = self.computation(inst);
                self.assign(function.result(inst), &value);
            }
        }
        Ok(())
    }

    fn mark_line(&mut self, inst: Inst) {
        let globals = self.unit.globals;
        let Some(location) = self.function.location(inst).filter(|_| self.unit.positions == Positions::Shown) else {
            return;
        };
        let location = LocationData { column: 0, ..globals.locations[location] };
        if self.last_line.replace(location) != Some(location) {
            self.text +=
                &format!("#line {} {}\n", location.line, string_literal(globals.files[location.file].as_bytes()));
        }
    }

    fn memory_statement(&mut self, inst: Inst, access: Access) -> Result<(), String> {
        let function = self.function;
        let (op, ty, args) = (function.op(inst), function.inst_type(inst), function.args(inst));
        let name = self.unit.type_name(ty);
        match op {
            _ if ty.is_mask() => return Err("C cannot hold a mask in memory".to_owned()),
            _ if op.is_masked_access() => {
                let outcome = self.computation(inst);
                match function.results(inst) {
                    &[result] => self.assign(result, &outcome),
                    _ => self.line(outcome.text + ";"),
                }
            }
            Op::MemCopy | Op::MemSet => {
                let source = if op == Op::MemCopy { self.pointer(args[1]) } else { self.value(args[1]) };
                let helper = if op == Op::MemCopy { "lir_copy" } else { "lir_fill" };
                let statement = call(helper, &[self.pointer(args[0]), source, self.value(args[2])]);
                self.line(statement.text + ";");
                if access.volatile {
                    let place = self.pointer(args[0]);
                    self.line(format!("__asm__ volatile(\"\" : : \"r\"({}) : \"memory\");", place.text));
                }
            }
            Op::Load if access.is_plain() => {
                let value = self.computation(inst);
                self.assign(function.result(inst), &value);
            }
            Op::Store if access.is_plain() => {
                let value = self.value(args[1]);
                self.store(&name, ty.bytes().into(), args[0], value);
            }
            Op::Load | Op::Store if access.atomic.is_none() => {
                let pointer = self.pointer(args[0]);
                let place = if access.align >= ty.natural_align() {
                    format!("*(volatile {name} *){pointer}")
                } else {
                    format!("((volatile struct __attribute__((packed)) {{ {name} value; }} *){pointer})->value")
                };
                let (to, from) = if op == Op::Load {
                    (self.register(function.result(inst)), place)
                } else {
                    (place, self.value(args[1]).text)
                };
                self.line(format!("{to} = {from};"));
            }
            _ => self.atomic_statement(inst, access.atomic.unwrap_or(MemoryOrder::Relaxed))?,
        }
        Ok(())
    }

    fn atomic_statement(&mut self, inst: Inst, order: MemoryOrder) -> Result<(), String> {
        let function = self.function;
        let (op, ty, args) = (function.op(inst), function.inst_type(inst), function.args(inst));
        let (success, failure) = match order {
            MemoryOrder::Relaxed => ("__ATOMIC_RELAXED", "__ATOMIC_RELAXED"),
            MemoryOrder::Acquire => ("__ATOMIC_ACQUIRE", "__ATOMIC_ACQUIRE"),
            MemoryOrder::Release => ("__ATOMIC_RELEASE", "__ATOMIC_RELAXED"),
            MemoryOrder::AcquireRelease => ("__ATOMIC_ACQ_REL", "__ATOMIC_ACQUIRE"),
            MemoryOrder::Sequential => ("__ATOMIC_SEQ_CST", "__ATOMIC_SEQ_CST"),
        };
        if op == Op::Fence {
            let is_relaxed = order == MemoryOrder::Relaxed;
            self.line(if is_relaxed {
                "__atomic_signal_fence(__ATOMIC_SEQ_CST);".to_owned()
            } else {
                format!("__atomic_thread_fence({success});")
            });
            return Ok(());
        }
        let integer = Type::int(ty.bits()).ok_or_else(|| format!("C has no atomic access to {ty}"))?;
        let name = self.unit.type_name(integer);
        let recast = if ty == integer { Op::Copy } else { Op::Bitcast };
        let mut operands = vec![self.pointer(args[0]).cast(&format!("volatile {name} *"))];
        for &arg in &args[1..] {
            let value = self.value(arg);
            operands.push(self.unit.operation(recast, integer, &[ty], &[value]));
        }
        let builtin = match op {
            Op::Load => "__atomic_load_n".to_owned(),
            Op::Store => "__atomic_store_n".to_owned(),
            Op::AtomicSwap => "__atomic_exchange_n".to_owned(),
            Op::AtomicAdd => "__atomic_fetch_add".to_owned(),
            _ => self.unit.support(format!("lir_compare_swap_{name}"), |_, helper| {
                format!(
                    "lir_inline {name} {helper}(volatile {name} *place, {name} old, {name} new, \
                     int success, int failure) \
                     {{ __atomic_compare_exchange_n(place, &old, new, 0, success, failure); return old; }}"
                )
            }),
        };
        let orders = if op == Op::AtomicCompareSwap { &[success, failure][..] } else { &[success] };
        operands.extend(orders.iter().map(|order| Expression::tight(order.to_string())));
        let outcome = call(&builtin, &operands);
        match function.results(inst) {
            &[result] => {
                let value = self.unit.operation(recast, ty, &[integer], &[outcome]);
                self.assign(result, &value);
            }
            _ => self.line(outcome.text + ";"),
        }
        Ok(())
    }

    fn stack_statement(&mut self, inst: Inst) {
        let function = self.function;
        let word = self.unit.type_name(function.address_type);
        let operand = function.args(inst).first().map(|&arg| self.value(arg).to_string()).unwrap_or_default();
        let value = match function.op(inst) {
            Op::Alloca => {
                let align = function.access(inst).align;
                let start = if self.reuses_stack {
                    self.line(format!("lir_allocate({operand} + {align});"));
                    "(lir_top + 1)".to_owned()
                } else {
                    format!("__builtin_alloca({operand} + {align})")
                };
                format!("(({word}){start} + {}) & -({word}){align}", align - 1)
            }
            Op::StackSave if self.reuses_stack => format!("({word})lir_top"),
            Op::StackSave => "0".to_owned(),
            Op::StackRestore if self.reuses_stack => {
                return self.line(format!("lir_top = (struct lir_piece *){operand};"));
            }
            Op::StackRestore => return,
            Op::FrameAddress => format!("({word})__builtin_frame_address({operand})"),
            _ => format!("({word})__builtin_return_address({operand})"),
        };
        self.assign(function.result(inst), &Expression::loose(value));
    }

    /// A jump, or with a `condition` a branch. The edge to the block that comes next needs no `goto`.
    fn jump(&mut self, condition: Option<Value>, block: Block) {
        let successors = self.function.successors(block);
        let next_place = self.places[block].0 + 1;
        let last = successors
            .iter()
            .position(|&successor| self.places[successor].0 == next_place)
            .unwrap_or(successors.len() - 1);
        if let Some(condition) = condition {
            let test = self.condition(condition, last == 1);
            let edge = self.edge(block, successors[1 - last]);
            self.line(format!("if ({}) {edge}", test.text));
        }
        let statement = if self.places[successors[last]].0 == next_place {
            self.phi_copies(block, successors[last])
        } else {
            self.edge(block, successors[last])
        };
        if !statement.is_empty() {
            self.line(statement);
        }
    }

    fn switch(&mut self, inst: Inst, block: Block) {
        let function = self.function;
        let (table, selector, successors) = (function.cases(inst), function.arg(inst, 0), function.successors(block));
        let mut labels = vec![String::new(); successors.len()];
        for &(value, successor) in &table.cases {
            let (ty, value) = (function.ty(selector), if table.default.is_some() { value } else { label_value(value) });
            labels[successor as usize] += &format!("case {}: ", self.unit.constant(ty, value as u128 & ty.mask()).text);
        }
        let selector = self.value(selector);
        self.line(format!("switch ({}) {{", selector.text));
        for (position, (label, &successor)) in labels.iter().zip(successors).enumerate() {
            let edge = self.edge(block, successor);
            self.line(format!(
                "{label}{}{edge}",
                if table.default == Some(position as u32) { "default: " } else { "" }
            ));
        }
        if table.default.is_none() {
            self.line("default: lir_unreachable();");
        }
        self.line("}");
    }

    /// The one statement that takes an edge.
    fn edge(&mut self, from: Block, to: Block) -> String {
        self.places[to].1 = true;
        let (copies, place) = (self.phi_copies(from, to), self.places[to].0);
        if copies.is_empty() { format!("goto L{place};") } else { format!("{{ {copies} goto L{place}; }}") }
    }

    /// Phis act at once, so a value that an earlier copy would overwrite is saved first.
    fn phi_copies(&mut self, from: Block, to: Block) -> String {
        let function = self.function;
        let (mut saves, mut copies, mut assigned) = (Vec::new(), Vec::new(), rustc_hash::FxHashSet::default());
        for (phi, source) in
            function.phis(to).zip(function.phi_args(from, to)).filter(|&(phi, source)| function.result(phi) != source)
        {
            let mut value = self.value(source).text;
            if assigned.contains(&source) {
                let saved = self.new_local(None);
                self.declarations.push(format!("{} {saved};", self.unit.type_name(function.ty(source))));
                saves.push(format!("{saved} = {value};"));
                value = saved;
            }
            assigned.insert(function.result(phi));
            copies.push(format!("{} = {value};", self.register(function.result(phi))));
        }
        [saves, copies].concat().join(" ")
    }
}
