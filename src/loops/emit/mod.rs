//! From the statements of a nest back to HIR.
//!
//! Every variable gets a new symbol, so the source's own are only read, until the nest ends. A loop that threads
//! share declares the variables that it sets.

mod fans;
mod term;

use rustc_hash::FxHashMap;

use super::analysis::access::errno_of;
use super::nest::{
    Allocation, Block, For, Mode, Nest, Op, Poly, Role, Stmt, Store, Team, Term, Ty, Var, VarSet, written,
};
use crate::hir::{
    self, BinaryOp, Clause, Comparison, Construct, Expr, ExprKind, Intrinsic, Length, Linkage, LoopForm, Schedule,
    Section, SignatureData, StmtKind, Storage, Symbol, SymbolData, SymbolFlags, Type, Unit, VectorOp,
};
use crate::support::intern::Interner;
use crate::support::source::Span;

/// A larger buffer comes from `malloc`.
pub const MAX_STACK_BYTES: i64 = 32 << 10;

pub struct Emitter<'a> {
    unit: &'a mut Unit,
    names: &'a mut Interner,
    nest: &'a mut Nest,
    span: Span,
    /// The HIR is for people, and for another compiler.
    is_source: bool,
    symbols: FxHashMap<Var, Symbol>,
    /// Those of the nest, or of the innermost loop that threads share.
    declarations: Vec<hir::Stmt>,
    out: Vec<hir::Stmt>,
    /// The parts of the present statement that it needs more than once, and the variables that hold them so far.
    shared: FxHashMap<Term, Option<Symbol>>,
    /// How many loops were open where each variable was last set.
    depths: FxHashMap<Var, usize>,
    depth: usize,
    /// The first row of each fan, by its base and moving part.
    fans: FxHashMap<(Term, Term), Poly>,
}

impl<'a> Emitter<'a> {
    pub fn new(unit: &'a mut Unit, names: &'a mut Interner, nest: &'a mut Nest, span: Span, is_source: bool) -> Self {
        let (symbols, shared, depths, fans) = Default::default();
        Self {
            unit,
            names,
            nest,
            span,
            is_source,
            symbols,
            declarations: Vec::new(),
            out: Vec::new(),
            shared,
            depths,
            depth: 0,
            fans,
        }
    }

    /// Runs `body` and hands its results to the source's variables, if the guard passes, and else `original`.
    pub fn guarded(
        mut self,
        guard: &super::analysis::guard::Guard,
        body: &[Stmt],
        results: &[(Symbol, Var)],
        original: hir::Stmt,
    ) -> hir::Stmt {
        let condition = self.conjunction(&guard.conditions);
        let is_done = (!guard.inspections.is_empty()).then(|| self.local(None, Type::INT));
        let fast = self.nested(|this| {
            for &var in &guard.preloads {
                let Role::Preloaded(value) = this.nest[var].role else { continue };
                this.block(&[Stmt::Set(var, value)]);
            }
            this.inspected(&guard.inspections, &mut |this| {
                this.block(body);
                for &(symbol, var) in results {
                    let value = this.nest.var(var);
                    let value = this.value_as(value, this.unit.types.unqualified(this.unit[symbol].ty));
                    this.assign(symbol, value);
                }
                is_done.into_iter().for_each(|flag| this.assign_number(flag, 1));
            });
        });
        is_done.into_iter().for_each(|flag| self.assign_number(flag, 0));
        match condition {
            Some(condition) => self.push(StmtKind::If(condition, fast, is_done.is_none().then_some(original).into())),
            None => self.out.push(fast),
        }
        if let Some(flag) = is_done {
            let (flag, nothing) = (self.unit.add_load(flag, self.span), self.unit.add_block(&[], self.span));
            let flag = self.likely(flag);
            self.push(StmtKind::If(flag, nothing, original.into()));
        }
        self.unit.add_block(&[self.declarations, self.out].concat(), self.span)
    }

    fn inspected(&mut self, inspections: &[super::analysis::guard::Inspection], rest: &mut dyn FnMut(&mut Self)) {
        let Some((first, others)) = inspections.split_first() else { return rest(self) };
        self.block(&first.body);
        let passed = self.nest.var(first.passed);
        let (passed, then) = (self.value(passed), self.nested(|this| this.inspected(others, rest)));
        let passed = self.likely(passed);
        self.push(StmtKind::If(passed, then, None.into()));
    }

    /// An expression that tests invariant conditions in order, unless there are none.
    pub fn conjunction(&mut self, conditions: &[Term]) -> Option<Expr> {
        let tests: Vec<Expr> = conditions.iter().map(|&condition| self.condition(condition)).collect();
        let all = tests
            .into_iter()
            .reduce(|all, test| self.add(ExprKind::Logical(hir::LogicalOp::And, all, test), Type::INT))?;
        Some(self.likely(all))
    }

    fn likely(&mut self, condition: Expr) -> Expr {
        if self.is_source {
            return condition;
        }
        let arguments =
            [self.unit.add_conversion(condition, Type::LONG), self.unit.add_constant(1, Type::LONG, self.span)];
        self.intrinsic(Intrinsic::Expect, &arguments, Type::LONG)
    }

    fn add(&mut self, kind: ExprKind, ty: Type) -> Expr {
        self.unit.add_expr(kind, ty, self.span)
    }

    fn push(&mut self, kind: StmtKind) {
        self.out.push(self.unit.add_stmt(kind, self.span));
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Expr], ty: Type) -> Expr {
        let arguments = self.unit.add_list(arguments);
        self.add(ExprKind::Intrinsic(intrinsic, arguments), ty)
    }

    fn assign(&mut self, symbol: Symbol, value: Expr) {
        let assignment = self.unit.add_assignment(symbol, value);
        self.push(StmtKind::Evaluate(assignment));
    }

    fn assign_number(&mut self, symbol: Symbol, number: u128) {
        let value = self.unit.add_constant(number, self.unit[symbol].ty, self.span);
        self.assign(symbol, value);
    }

    fn new_symbol(&mut self, origin: Option<Symbol>, ty: Type) -> Symbol {
        let symbol = self.unit.add_temporary(ty, self.span);
        self.unit[symbol].name = origin.filter(|_| self.is_source).and_then(|origin| self.unit[origin].name);
        symbol
    }

    /// Gives a variable that stands for none of the source a name for the reader.
    fn name(&mut self, symbol: Symbol, name: &str) {
        if self.is_source {
            self.unit[symbol].name.get_or_insert_with(|| self.names.intern(name.as_bytes()));
        }
    }

    fn local(&mut self, origin: Option<Symbol>, ty: Type) -> Symbol {
        let symbol = self.new_symbol(origin, ty);
        self.declarations.push(self.unit.add_stmt(StmtKind::Declare(symbol, None.into()), self.span));
        symbol
    }

    fn symbol(&mut self, var: Var) -> Symbol {
        if let Some(&symbol) = self.symbols.get(&var) {
            return symbol;
        }
        let ty = self.hir_type(self.nest[var].ty);
        let loaded = match self.nest[var].role {
            Role::Preloaded(load) => self.nest[load].site.and_then(|site| self.unit.variable(site)),
            _ => None,
        };
        let symbol = self.local(self.nest[var].origin.or(loaded), ty);
        *self.symbols.entry(var).or_insert(symbol)
    }

    fn nested(&mut self, work: impl FnOnce(&mut Self)) -> hir::Stmt {
        let outer = std::mem::take(&mut self.out);
        work(self);
        let inner = std::mem::replace(&mut self.out, outer);
        self.unit.add_block(&inner, self.span)
    }

    fn block(&mut self, block: &[Stmt]) {
        let mut heap = Vec::new();
        self.find_fans(block);
        for stmt in block {
            self.share(&stmt.terms());
            match stmt {
                &Stmt::Set(var, value) => {
                    let (value, symbol) = (self.value(value), self.symbol(var));
                    self.assign(symbol, value);
                }
                Stmt::Store(store) => self.store(store),
                Stmt::Call(call) => self.call(call),
                Stmt::Allocate(allocation) => heap.extend(self.allocate(allocation)),
                Stmt::If(condition, then, otherwise) => self.branch(*condition, then, otherwise),
                Stmt::For(counted) => self.counted(counted),
                Stmt::While(repeated) => {
                    let body = self.body(&repeated.body);
                    self.push(StmtKind::Loop(plain_loop(LoopForm::For, body)));
                }
                Stmt::Break | Stmt::Leave(_) => self.push(StmtKind::Break),
            }
            self.depths.extend(stmt.target().map(|var| (var, self.depth)));
        }
        for pointer in heap {
            let (test, argument) = (self.unit.add_load(pointer, self.span), self.unit.add_load(pointer, self.span));
            let release = self.library_call("free", argument, Type::VOID);
            let release = self.unit.add_evaluation(release);
            self.push(StmtKind::If(test, release, None.into()));
        }
    }

    fn body(&mut self, block: &[Stmt]) -> hir::Stmt {
        self.depth += 1;
        let body = self.nested(|this| this.block(block));
        self.depth -= 1;
        body
    }

    fn branch(&mut self, condition: Term, then: &Block, otherwise: &Block) {
        if let Some(holds) = self.nest.constant_bits(condition) {
            let arm = self.nested(|this| this.block(if holds != 0 { then } else { otherwise }));
            return self.out.push(arm);
        }
        let (condition, then, otherwise) =
            if then.is_empty() { (self.nest.not(condition), otherwise, then) } else { (condition, then, otherwise) };
        let (condition, then) = (self.condition(condition), self.nested(|this| this.block(then)));
        let otherwise = (!otherwise.is_empty()).then(|| self.nested(|this| this.block(otherwise)));
        self.push(StmtKind::If(condition, then, otherwise.into()));
    }

    fn store(&mut self, store: &Store) {
        let (ty, value) = (self.nest[store.value].ty, self.value(store.value));
        let effect = match store.mask {
            None => {
                let place = self.place(store.address, ty, store.memory);
                self.add(ExprKind::Assign(place, value), self.unit[value].ty)
            }
            Some(mask) => {
                let mut arguments = vec![self.pointer(store.address, ty.lane(), store.memory)];
                arguments.extend(
                    store
                        .indices
                        .into_iter()
                        .chain([mask])
                        .map(|term| self.value(term))
                        .chain([value])
                        .collect::<Vec<_>>(),
                );
                let op = if store.indices.is_some() { VectorOp::Scatter } else { VectorOp::MaskedStore };
                self.intrinsic(Intrinsic::Vector(op), &arguments, Type::VOID)
            }
        };
        self.push(StmtKind::Evaluate(effect));
    }

    fn call(&mut self, call: &super::nest::Call) {
        let hir::ExprData { kind: ExprKind::Call(callee, originals), ty, span } = self.unit[call.site] else {
            unreachable!("the site is a call")
        };
        let callee = self.unit.rewrite_expr(callee, &mut |_, _| {});
        let arguments: Vec<Expr> = call
            .args
            .iter()
            .zip(self.unit[originals].to_vec())
            .map(|(&arg, original)| self.value_as(arg, self.unit[original].ty))
            .collect();
        let arguments = self.unit.add_list(&arguments);
        let result = self.unit.add_expr(ExprKind::Call(callee, arguments), ty, span);
        match call.result.map(|var| self.symbol(var)) {
            Some(symbol) => {
                let result = self.unit.add_conversion(result, self.unit[symbol].ty);
                self.assign(symbol, result);
            }
            None => self.push(StmtKind::Evaluate(result)),
        }
    }

    fn library_call(&mut self, name: &str, argument: Expr, result: Type) -> Expr {
        let signature = SignatureData {
            result,
            parameters: [self.unit[argument].ty].into(),
            is_variadic: false,
            has_prototype: true,
            calling: Default::default(),
        };
        let (name, ty) = (self.names.intern(name.as_bytes()), self.unit.types.function(signature));
        let symbol =
            self.unit.symbols.push(SymbolData::new(Some(name), ty, self.span, Storage::Static, Linkage::External));
        let (place, pointer, arguments) =
            (self.unit.add_place(symbol, self.span), self.unit.types.pointer_to(ty), self.unit.add_list(&[argument]));
        let callee = self.add(ExprKind::AddressOf(place), pointer);
        self.add(ExprKind::Call(callee, arguments), result)
    }

    /// Gives the variable that must be freed, if there may be one.
    fn allocate(&mut self, &Allocation { var, bytes, align, may_fail }: &Allocation) -> Option<Symbol> {
        let (limit, one, pointer) = (self.nest.index(MAX_STACK_BYTES), self.nest.index(1), self.hir_type(Ty::POINTER));
        let is_large = if may_fail { self.nest.less(limit, bytes) } else { self.nest.truth(false) };
        let (length, target) = (self.nest.max(bytes, one), self.symbol(var));
        let length = self.nest.select(is_large, one, length);
        let array = match self.nest.index_value(length) {
            Some(length) => {
                let ty = self.unit.types.array_of(Type::UNSIGNED_CHAR, Length::Fixed(length as u64));
                self.local(self.nest[var].origin, ty)
            }
            None => {
                let size_type = self.unit.types.size_type();
                let (count, length) = (self.new_symbol(None, size_type), self.value_as(length, size_type));
                self.unit[count].flags |= SymbolFlags::ARRAY_LENGTH;
                let ty = self.unit.types.array_of(Type::UNSIGNED_CHAR, Length::Variable(count));
                let array = self.new_symbol(self.nest[var].origin, ty);
                self.push(StmtKind::Declare(count, length.into()));
                self.push(StmtKind::Declare(array, None.into()));
                array
            }
        };
        (self.unit[array].flags, self.unit[array].align) = (SymbolFlags::ADDRESS_TAKEN, align);
        let place = self.unit.add_place(array, self.span);
        let address = self.add(ExprKind::AddressOf(place), pointer);
        self.assign(target, address);
        if !may_fail {
            return None;
        }
        // Rounding up leaves a null pointer null.
        let (heap, word) = (self.local(None, pointer), self.unit.types.size_type());
        let (is_large, padded) = (self.condition(is_large), self.nest.plus(bytes, align.into()));
        let then = self.nested(|this| {
            let size = this.value_as(padded, word);
            let block = this.library_call("malloc", size, pointer);
            this.assign(heap, block);
            let start = this.unit.add_load(heap, this.span);
            let aligned = [(BinaryOp::Add, u128::from(align - 1)), (BinaryOp::And, !u128::from(align - 1))]
                .into_iter()
                .fold(this.unit.add_conversion(start, word), |value, (op, operand)| {
                    let operand = this.unit.add_constant(operand, word, this.span);
                    this.add(ExprKind::Binary(op, value, operand), word)
                });
            let aligned = this.unit.add_conversion(aligned, pointer);
            this.assign(target, aligned);
        });
        self.assign_number(heap, 0);
        self.push(StmtKind::If(is_large, then, None.into()));
        Some(heap)
    }

    /// An index that is cheap to repeat. A long one is computed now, into a variable of this name.
    fn short_index(&mut self, index: Term, name: &str) -> Expr {
        let value = self.value(index);
        if matches!(self.nest[index].op, Op::Constant(_) | Op::Variable(_))
            || self.is_source && self.nest[index].size < 6
        {
            return value;
        }
        let ty = self.hir_type(Ty::INDEX);
        let variable = self.local(None, ty);
        self.name(variable, name);
        self.assign(variable, value);
        self.unit.add_load(variable, self.span)
    }

    fn counted(&mut self, counted: &For) {
        let (outer_span, ty) = (self.span, self.hir_type(Ty::INDEX));
        self.span = counted.source.map_or(self.span, |source| self.unit[source].span);
        let (lower, upper) = (self.value(counted.lower), self.short_index(counted.upper, "end"));
        let team = if let Mode::Threads(team) = &counted.mode { Some(team) } else { None };
        let clauses = team.map(|team| self.clauses(team, counted));
        let counter = self.new_symbol(self.nest[counted.counter].origin, ty);
        self.name(counter, if counted.is_innermost() { "index" } else { "tile" });
        let outer = self.symbols.insert(counted.counter, counter);
        self.depths.insert(counted.counter, self.depth + 1);
        let (start, position, target) = (
            self.unit.add_stmt(StmtKind::Declare(counter, lower.into()), self.span),
            self.unit.add_load(counter, self.span),
            self.unit.add_place(counter, self.span),
        );
        let (condition, operand) = (
            self.add(ExprKind::Compare(Comparison::Less, position, upper), Type::INT),
            self.unit.add_constant(counted.step as u128, ty, self.span),
        );
        let step = self.add(
            ExprKind::Update(hir::Update {
                op: BinaryOp::Add,
                target,
                operand,
                computed_in: ty,
                postfix: counted.step == 1,
            }),
            ty,
        );
        let body = if team.is_some() { self.private_body(&counted.body) } else { self.body(&counted.body) };
        let data = hir::Loop {
            start: self.unit.add_list(&[start]),
            condition: condition.into(),
            step: step.into(),
            ..plain_loop(LoopForm::For, body)
        };
        let stmt = self.unit.add_stmt(StmtKind::Loop(data), self.span);
        self.out.push(clauses.map_or(stmt, |clauses| self.unit.add_directive(Construct::ParallelFor, &clauses, stmt)));
        self.symbols.remove(&counted.counter);
        self.symbols.extend(outer.map(|outer| (counted.counter, outer)));
        self.span = outer_span;
    }

    fn clauses(&mut self, team: &Team, counted: &For) -> Vec<Clause> {
        let sets_errno = !errno_of(&counted.body).is_empty();
        let mut clauses = vec![Clause::Automatic { sets_errno }];
        clauses.extend(
            self.nest.constant_bits(team.condition).is_none().then(|| Clause::If(self.condition(team.condition))),
        );
        clauses.extend(team.is_uneven.then_some(Clause::Schedule(Schedule::Dynamic, None.into())));
        for array in &team.reductions {
            let (element, var) =
                (self.hir_type(array.ty), self.nest.as_var(array.start).expect("a variable leads to the array"));
            let pointer = self.unit.types.pointer_to(element);
            let (typed, start) = (self.local(self.nest[var].origin, pointer), self.value_as(array.start, pointer));
            self.assign(typed, start);
            self.symbols.insert(var, typed);
            let section = Section {
                start: self.unit.add_constant(0, self.unit.types.index_type(), self.span),
                length: self.short_index(array.length, "length"),
            };
            clauses.push(Clause::Reduction(array.op, self.unit.add_place(typed, self.span), Some(section)));
        }
        clauses
    }

    fn private_body(&mut self, block: &[Stmt]) -> hir::Stmt {
        // What is only read there belongs to the scope outside.
        let own: VarSet = written(block);
        for var in self.nest.exposed(block).without(&own).iter() {
            self.symbol(var);
        }
        let (symbols, declarations) = (self.symbols.clone(), std::mem::take(&mut self.declarations));
        self.symbols.retain(|&var, _| !own.contains(var));
        let body = self.body(block);
        self.symbols = symbols;
        let mut statements = std::mem::replace(&mut self.declarations, declarations);
        statements.push(body);
        self.unit.add_block(&statements, self.span)
    }
}

fn plain_loop(form: LoopForm, body: hir::Stmt) -> hir::Loop {
    hir::Loop {
        form,
        start: Default::default(),
        condition: None.into(),
        step: None.into(),
        body,
        hints: Default::default(),
        notes: None.into(),
    }
}
