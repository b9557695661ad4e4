//! The `__atomic_` and `__sync_` builtins, on which `<stdatomic.h>` rests.

use super::{Checked, Checker};
use crate::hir::{AtomicOp, BinaryOp, Expr, ExprKind, Intrinsic, MemoryOrder, Type, UnaryOp};
use crate::support::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct AtomicBuiltin {
    action: Action,
    /// A `__sync_` builtin takes no memory order.
    is_legacy: bool,
    /// Values are passed and returned through pointers.
    is_indirect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Action {
    Load,
    Store,
    Update {
        op: AtomicOp,
        yields_new: bool,
    },
    CompareExchange,
    /// The expected value is given directly.
    CompareAndSwap {
        yields_old: bool,
    },
    TestAndSet,
    Clear,
    ThreadFence,
    SignalFence,
    IsLockFree,
}

impl AtomicBuiltin {
    /// `name` lacks its leading underscores.
    pub fn find(name: &str) -> Option<Self> {
        const EXCHANGE: Action = Action::Update { op: AtomicOp::Exchange, yields_new: false };
        let (family, name) = name.split_once('_').filter(|(family, _)| matches!(*family, "sync" | "atomic"))?;
        let is_legacy = family == "sync";
        let direct = ["_n", "_1", "_2", "_4", "_8", "_16"].into_iter().find_map(|suffix| name.strip_suffix(suffix));
        let action = match (is_legacy, direct.unwrap_or(name)) {
            (false, "load") => Action::Load,
            (false, "store") => Action::Store,
            (false, "exchange") | (true, "lock_test_and_set") => EXCHANGE,
            (false, "compare_exchange") => Action::CompareExchange,
            (false, "test_and_set") => Action::TestAndSet,
            (false, "clear") | (true, "lock_release") => Action::Clear,
            (false, "thread_fence") | (true, "synchronize") => Action::ThreadFence,
            (false, "signal_fence") => Action::SignalFence,
            (false, "always_lock_free" | "is_lock_free") => Action::IsLockFree,
            (true, "bool_compare_and_swap") => Action::CompareAndSwap { yields_old: false },
            (true, "val_compare_and_swap") => Action::CompareAndSwap { yields_old: true },
            (_, name) => Self::arithmetic(name, if is_legacy { "_and_" } else { "_" })?,
        };
        let has_indirect_form = matches!(action, Action::Load | Action::Store | EXCHANGE | Action::CompareExchange);
        Some(Self { action, is_legacy, is_indirect: has_indirect_form && !is_legacy && direct.is_none() })
    }

    fn arithmetic(name: &str, separator: &str) -> Option<Action> {
        let (word, yields_new) = match name.split_once(separator)? {
            ("fetch", word) => (word, false),
            (word, "fetch") => (word, true),
            _ => return None,
        };
        let op = match word {
            "add" => AtomicOp::Add,
            "sub" => AtomicOp::Subtract,
            "and" => AtomicOp::And,
            "or" => AtomicOp::Or,
            "xor" => AtomicOp::Xor,
            "nand" => AtomicOp::Nand,
            _ => return None,
        };
        Some(Action::Update { op, yields_new })
    }

    /// The number of arguments before the memory order.
    fn operand_count(self) -> usize {
        match self.action {
            Action::ThreadFence | Action::SignalFence => 0,
            Action::TestAndSet | Action::Clear | Action::IsLockFree => 1,
            Action::Load => 1 + usize::from(self.is_indirect),
            Action::Store => 2,
            Action::Update { .. } => 2 + usize::from(self.is_indirect),
            Action::CompareAndSwap { .. } => 3,
            Action::CompareExchange => 4,
        }
    }

    pub fn arity(self) -> (usize, usize) {
        let with_orders = self.operand_count() + if self.action == Action::CompareExchange { 2 } else { 1 };
        if self.is_legacy { (self.operand_count(), usize::MAX) } else { (with_orders, with_orders) }
    }
}

impl Checker<'_> {
    pub(super) fn atomic_builtin(&mut self, builtin: AtomicBuiltin, arguments: &[Expr], span: Span) -> Checked<Expr> {
        let (operands, orders) = arguments.split_at(builtin.operand_count());
        let order = match builtin.action {
            Action::Clear if builtin.is_legacy => MemoryOrder::Release,
            Action::SignalFence => MemoryOrder::Relaxed,
            _ if builtin.is_legacy => MemoryOrder::Sequential,
            _ => self.memory_order(orders),
        };
        let result = match builtin.action {
            Action::ThreadFence | Action::SignalFence => self.intrinsic(Intrinsic::Fence(order), &[], Type::VOID, span),
            Action::IsLockFree => {
                let is_native =
                    |size: u64| size.is_power_of_two() && size <= self.types().target.pointer_bytes.max(8).into();
                let answer = self.as_integer(operands[0]).is_some_and(|size| is_native(size as u64));
                self.constant(answer.into(), Type::BOOL, span)
            }
            _ => self.atomic_access(builtin, operands, order, span)?,
        };
        Ok(orders.iter().fold(result, |result, &order| self.after_effects_of(order, result)))
    }

    /// An order that covers all the given ones. One that is not constant counts as the strongest.
    fn memory_order(&self, orders: &[Expr]) -> MemoryOrder {
        let mut numbers = orders.iter().map(|&order| self.as_integer(order).unwrap_or(5) & 0xffff);
        match (numbers.next(), numbers.next()) {
            (Some(0), None | Some(0)) => MemoryOrder::Relaxed,
            (Some(0..=2), None | Some(0..=2)) => MemoryOrder::Acquire,
            (Some(3), None | Some(0)) => MemoryOrder::Release,
            (Some(3 | 4), None | Some(0..=2)) => MemoryOrder::AcquireRelease,
            _ => MemoryOrder::Sequential,
        }
    }

    fn atomic_access(
        &mut self,
        builtin: AtomicBuiltin,
        operands: &[Expr],
        order: MemoryOrder,
        span: Span,
    ) -> Checked<Expr> {
        let mut pointer = operands[0];
        if matches!(builtin.action, Action::TestAndSet | Action::Clear) && !builtin.is_legacy {
            let flag = self.unit.types.pointer_to(Type::UNSIGNED_CHAR);
            pointer = self.cast(pointer, flag, span)?;
        }
        let types = self.types();
        let computes = matches!(builtin.action, Action::Update { op, .. } if op != AtomicOp::Exchange);
        let is_suitable = |&ty: &Type| match builtin.is_indirect {
            true => types.is_complete(ty) && types.size(ty) > 0 && !types.is_array(ty),
            false => types.integer_format(ty).is_some() && !(computes && types.is_bool(ty)),
        };
        let Some(ty) = types.pointee(self.type_of(pointer)).filter(is_suitable).map(|ty| types.unqualified(ty)) else {
            return self
                .fail(span, format!("operand type {} does not suit this atomic builtin", self.spell_type_of(pointer)));
        };
        let operand = |checker: &mut Self, position: usize| match builtin.is_indirect {
            true => checker.object_behind(operands[position], ty).and_then(|place| checker.value(place)),
            false => checker.cast(operands[position], ty, span),
        };
        let result = match builtin.action {
            Action::Load => self.intrinsic(Intrinsic::AtomicLoad(order), &[pointer], ty, span),
            Action::Store | Action::Clear => {
                let value =
                    if builtin.action == Action::Store { operand(self, 1)? } else { self.constant(0, ty, span) };
                return Ok(self.intrinsic(Intrinsic::AtomicStore(order), &[pointer, value], Type::VOID, span));
            }
            Action::Update { op, yields_new } => {
                let value = operand(self, 1)?;
                self.atomic_update(Intrinsic::AtomicUpdate(op, order), pointer, value, yields_new.then_some(op))?
            }
            Action::CompareExchange => {
                let expected = self.object_behind(operands[1], ty)?;
                let arguments = [pointer, self.address_of(expected, span)?, operand(self, 2)?];
                return Ok(self.intrinsic(Intrinsic::AtomicCompareExchange(order), &arguments, Type::BOOL, span));
            }
            Action::CompareAndSwap { yields_old } => {
                let (expected, desired) = (operand(self, 1)?, operand(self, 2)?);
                return self.compare_and_swap(pointer, expected, desired, yields_old, span);
            }
            _ => {
                let one = self.constant(1, ty, span);
                let old = self.intrinsic(Intrinsic::AtomicUpdate(AtomicOp::Exchange, order), &[pointer, one], ty, span);
                self.convert(old, Type::BOOL)
            }
        };
        if !builtin.is_indirect {
            return Ok(result);
        }
        let destination = self.object_behind(operands[operands.len() - 1], ty)?;
        let stored = self.add(ExprKind::Assign(destination, result), ty, span);
        self.cast(stored, Type::VOID, span)
    }

    /// The place that `pointer` points to, as an object of type `ty`.
    fn object_behind(&mut self, pointer: Expr, ty: Type) -> Checked<Expr> {
        let span = self.span_of(pointer);
        if !self.types().is_pointer(self.type_of(pointer)) {
            return self.fail(span, "this argument of an atomic builtin must be a pointer");
        }
        let any = self.unit.types.intern(crate::hir::TypeData { may_alias: true, ..self.types()[ty] });
        Ok(self.add(ExprKind::Dereference(pointer), any, span))
    }

    /// With `redone`, the operation is repeated on the old value to yield the new one. Pointers count in bytes.
    fn atomic_update(
        &mut self,
        update: Intrinsic,
        pointer: Expr,
        value: Expr,
        redone: Option<AtomicOp>,
    ) -> Checked<Expr> {
        let (ty, span) = (self.type_of(value), self.span_of(pointer));
        let Some(op) = redone else { return Ok(self.intrinsic(update, &[pointer, value], ty, span)) };
        self.with_saved(value, |checker, value| {
            let old = checker.intrinsic(update, &[pointer, value], ty, span);
            let format = checker.types().integer_format(ty).expect("the type has been checked");
            let bits = checker.integer_of(crate::support::integer::IntegerFormat::unsigned(format.bits), span)?;
            let (old, value) = (checker.convert(old, bits), checker.convert(value, bits));
            let new = match op {
                AtomicOp::Add => checker.operate(BinaryOp::Add, old, value),
                AtomicOp::Subtract => checker.operate(BinaryOp::Subtract, old, value),
                AtomicOp::Or => checker.operate(BinaryOp::Or, old, value),
                AtomicOp::Xor => checker.operate(BinaryOp::Xor, old, value),
                _ => checker.operate(BinaryOp::And, old, value),
            }?;
            let new = if op == AtomicOp::Nand { checker.unary(Some(UnaryOp::Complement), new, span)? } else { new };
            Ok(checker.convert(new, ty))
        })
    }

    fn compare_and_swap(
        &mut self,
        pointer: Expr,
        expected: Expr,
        desired: Expr,
        yields_old: bool,
        span: Span,
    ) -> Checked<Expr> {
        let ty = self.type_of(expected);
        let seen = self.unit.add_temporary(ty, span);
        let definition = self.add(ExprKind::Define(seen, expected), ty, span);
        let arguments = [pointer, self.address_of(definition, span)?, desired];
        let swapped =
            self.intrinsic(Intrinsic::AtomicCompareExchange(MemoryOrder::Sequential), &arguments, Type::BOOL, span);
        let old = self.unit.add_load(seen, span);
        Ok(if yields_old { self.sequence(swapped, old) } else { swapped })
    }
}
