//! Rules for calls, and for the copies and fills that stand for `memcpy` and `memset`.

use super::Rewriter;
use crate::lir::{Access, Builder, Detail, Globals, Inst, Op, Signature, Symbol, SymbolFlags, Type, Value, ValueKind};
use crate::opt::{fold, sra};

/// The longest constant string that is read.
const MAX_STRING: i64 = 4096;

/// The functions that round to an integer, which is as exact in single precision as in double.
const ROUNDINGS: [(&str, &str); 6] = [
    ("floor", "floorf"),
    ("ceil", "ceilf"),
    ("trunc", "truncf"),
    ("round", "roundf"),
    ("rint", "rintf"),
    ("nearbyint", "nearbyintf"),
];

/// A weak definition of a rounding function only stands in for the library's.
fn is_library_rounding(globals: &Globals, symbol: Symbol) -> bool {
    globals.symbols[symbol].flags.intersects(SymbolFlags::LIBRARY | SymbolFlags::WEAK)
}

/// Passes cannot add symbols, so those that a rule may need are added first.
pub fn import_single_precision_variants(globals: &mut Globals) {
    for (double, single) in ROUNDINGS {
        if let (Some(double), None) = (globals.symbol_named(double), globals.symbol_named(single)) {
            let single = globals.import_function(single);
            globals.symbols[single].flags = globals.symbols[double].flags & (SymbolFlags::LIBRARY | SymbolFlags::CONST);
        }
    }
}

impl Rewriter<'_> {
    /// A call that depends only on its arguments is numbered like an operator.
    pub(super) fn number_call(&mut self, call: Inst) -> Option<Value> {
        let is_const = self.facts.scalar_call_effects(self.function, self.globals, call).is_const();
        (is_const && self.function.results(call).len() == 1).then(|| self.number(call))?
    }

    /// The byte at an offset from the address of a constant.
    fn constant_byte(&self, address: Value, offset: i64) -> Option<u8> {
        let ValueKind::Static(symbol, start) = self.function.kind(address) else { return None };
        let mut byte = [0];
        fold::read_bytes(self.globals, symbol, start.checked_add(offset)?, &mut byte).map(|()| byte[0])
    }

    /// Compares constants as `memcmp` does, or as `strncmp` does if `stops_at_null`.
    fn compare_constants(&self, left: Value, right: Value, limit: i64, stops_at_null: bool) -> Option<i64> {
        for offset in 0..limit.min(MAX_STRING) {
            let (a, b) = (self.constant_byte(left, offset)?, self.constant_byte(right, offset)?);
            if a != b || a == 0 && stops_at_null {
                return Some(a.cmp(&b) as i64);
            }
        }
        (0..=MAX_STRING).contains(&limit).then_some(0)
    }

    fn constant_length(&self, string: Value) -> Option<i64> {
        let bytes = (0..MAX_STRING).map_while(|offset| self.constant_byte(string, offset));
        bytes.zip(0..).find(|&(byte, _)| byte == 0).map(|(_, length)| length)
    }

    pub(super) fn simplify_call(&mut self, call: Inst) -> Option<Value> {
        let callee = self.function.callee(call)?;
        if self.function.inst_type(call) == Type::F64 {
            self.round_in_single_precision(call, callee);
        }
        self.globals.symbols[callee].flags.contains(SymbolFlags::LIBRARY).then(|| self.fold_library_call(call))?
    }

    fn round_in_single_precision(&mut self, call: Inst, callee: Symbol) -> Option<()> {
        let (&[_, arg], &[result]) = (self.function.args(call), self.function.results(call)) else { return None };
        let narrow = self.operand_of(Op::FloatExtend, arg).filter(|&narrow| self.ty(narrow) == Type::F32)?;
        let (_, name) = ROUNDINGS.iter().find(|names| names.0 == self.globals.symbols[callee].name)?;
        let single = self.globals.symbol_named(name).filter(|&single| single != self.function.symbol)?;
        [callee, single].into_iter().all(|symbol| is_library_rounding(self.globals, symbol)).then_some(())?;
        let (address, rounded) = (self.function.static_address(single, 0), self.function.new_register(Type::F32));
        self.set_args(call, &[address, narrow]);
        self.function.set_results(call, &[rounded]);
        self.function.set_inst_type(call, Type::F32);
        self.function.set_detail(call, Detail::Signature(Signature::of_scalars(&[Type::F32], &[Type::F32]).into()));
        Builder::after(self.function, call).emit(Op::FloatExtend, Type::F64, &[rounded], &[result], Detail::None);
        Some(())
    }

    fn fold_library_call(&mut self, call: Inst) -> Option<Value> {
        let ty = Some(self.function.inst_type(call)).filter(|ty| ty.is_int())?;
        let name = self.globals.symbols[self.function.callee(call)?].name.as_str();
        let result = match (name, &self.function.args(call)[1..]) {
            ("strlen", &[string]) => self.constant_length(string)?,
            ("strcmp", &[left, right]) => self.compare_constants(left, right, i64::MAX, true)?,
            ("strncmp" | "memcmp", &[left, right, limit]) => {
                self.compare_constants(left, right, self.int(limit)?, name == "strncmp")?
            }
            ("strcpy", &[destination, source]) if self.ty(destination) == ty => {
                let size = self.function.int(ty, self.constant_length(source)? + 1);
                // The call itself becomes the copy, so that the walk sees the write.
                self.substitution.replace(self.function, self.function.result(call), destination);
                self.function.rewrite(call, Op::MemCopy, &[destination, source, size]);
                self.function.set_results(call, &[]);
                self.function.set_inst_type(call, Type::VOID);
                self.function.set_detail(call, Detail::Access(Access::aligned(1)));
                return None;
            }
            _ => return None,
        };
        Some(self.function.int(ty, result))
    }

    /// Drops a copy or fill that does nothing, and turns one of a word or less into a store.
    pub(super) fn simplify_bulk(&mut self, inst: Inst) {
        let (&[destination, source, size], access) = (self.function.args(inst), self.function.access(inst)) else {
            return;
        };
        let is_copy = self.function.op(inst) == Op::MemCopy;
        if !access.is_plain() {
            return;
        } else if self.int(size) == Some(0) || is_copy && destination == source {
            self.changes += 1;
            return self.function.remove(inst);
        }
        let bits = self.int(size).and_then(|size| u32::try_from(size.checked_mul(8)?).ok());
        let Some(ty) = bits.and_then(Type::int).filter(|&ty| ty <= self.function.address_type) else { return };
        let value = match self.function.bits(source) {
            _ if is_copy => Builder::before(self.function, inst).load(ty, source, access),
            Some(byte) => sra::repeat_byte(self.function, byte as u8, ty),
            None => return,
        };
        self.function.rewrite(inst, Op::Store, &[destination, value]);
        self.function.set_inst_type(inst, ty);
        self.function.set_detail(inst, Detail::Access(access));
        self.changes += 1;
    }
}
