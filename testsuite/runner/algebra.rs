//! The optimiser's algebraic rules against the evaluator.
//!
//! Seeded expressions over two parameters go through the passes. Wherever one is defined, it must keep its value: for
//! all inputs at 8 bits, and for boundary values at other widths. So a new rule is checked without being listed.

use std::sync::Arc;

use coinsc::lir::{
    Builder, Contents, Detail, Function, InstFlags, Linkage, Module, Op, Relocation, Shape, Signature, SymbolData,
    Type, Value, eval, text,
};
use coinsc::opt;
use coinsc::support::index::EntityRef;
use coinsc::target::Target;
use fastrand::Rng;
use libtest_mimic::Trial;

use crate::Options;
use crate::common::Result;

const TYPES: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::I128, Type::F32, Type::F64];
const EXPRESSIONS_PER_SEED: usize = 250;
/// What the optimised code gets where it computes a value that it must not use.
const JUNK: u128 = u128::MAX / 255 * 0xa5;

pub fn tests(options: &Options) -> Result<Vec<Trial>> {
    let trial =
        |seed, ty: Type| Trial::test(format!("algebra/{seed} {ty}"), move || Ok(check(&mut Rng::with_seed(seed), ty)?));
    Ok(options.seeds(10, 200).flat_map(|seed| TYPES.map(|ty| trial(seed, ty))).collect())
}

fn check(random: &mut Rng, ty: Type) -> Result {
    let inputs = if ty == Type::I8 { (0..256).collect() } else { boundary_values(ty, random) };
    for _ in 0..EXPRESSIONS_PER_SEED {
        let mut module = random_module(ty, random);
        let original = module.functions[0].clone();
        opt::run(&mut module, &opt::Options { level: opt::Level::Full, verifies_each: true, ..Default::default() })?;
        let (mut before, mut after) = (Evaluator::new(&original), Evaluator::new(&module.functions[0]));
        // Where the second parameter is unused, one value of it is all.
        let seconds =
            if original.all_insts().any(|inst| original.args(inst).contains(&original.results(original.prologue())[1]))
            {
                &inputs[..]
            } else {
                &[0]
            };
        for (x, y) in inputs.iter().flat_map(|&x| seconds.iter().map(move |&y| (x, y))) {
            let Some(expected) = before.run([x, y], None) else { continue };
            let is_nan = |bits| eval::compare(Op::Ne, ty, bits, bits);
            if !after
                .run([x, y], Some(JUNK))
                .is_some_and(|found| found == expected || (is_nan(found) && is_nan(expected)))
            {
                let [from, to] =
                    [&original, &module.functions[0]].map(|function| text::print_function(function, &module.globals));
                return Err(
                    format!("for {x:#x} and {y:#x} the value is no longer {expected:#x}:{from}became{to}").into()
                );
            }
        }
    }
    Ok(())
}

fn boundary_values(ty: Type, random: &mut Rng) -> Vec<u128> {
    if let Some(format) = ty.float_format() {
        let numbers = ["0", "1", "2", "0.5", "3", "0.1", "1e30", "1e-40", "16777217"]
            .map(|number| format.parse(number).unwrap_or(0));
        let magnitudes = numbers.into_iter().chain([1, format.infinity() - 1, format.infinity(), format.quiet_nan(0)]);
        return magnitudes.flat_map(|bits| [bits, format.negate(bits)]).collect();
    }
    let powers =
        [0, 2, 3, 7, 8, ty.bits() / 2, ty.bits() - 1, random.u32(..ty.bits())].map(|exponent| 1_u128 << exponent);
    let near = powers
        .into_iter()
        .chain([ty.bits().into(), random.u128(..)])
        .flat_map(|middle| [middle - 1, middle, middle + 1]);
    near.flat_map(|bits| [bits & ty.mask(), bits.wrapping_neg() & ty.mask()]).collect()
}

fn random_module(ty: Type, random: &mut Rng) -> Module {
    let mut module = Module::new("algebra", Target::host(), Relocation::Executable);
    let symbol = module.globals.add_symbol(SymbolData::new("f", Contents::Function, Linkage::Exported));
    let mut function =
        Function::new(symbol, Arc::new(Signature::of_scalars(&[ty, ty], &[ty])), module.globals.address_type());
    let entry = function.entry();
    let mut builder = Builder::at_end(&mut function, entry);
    let parameters = [builder.new_register(ty), builder.new_register(ty)];
    builder.emit(Op::Prologue, ty, &[], &parameters, Detail::None);
    let made = parameters[..if random.u8(..3) == 0 { 2 } else { 1 }].to_vec();
    let depth = random.u32(1..=3);
    let result = Generator { builder: &mut builder, random, made }.operation(ty, depth);
    builder.statement(Op::Return, &[result], Detail::None);
    module.functions.push(function);
    module
}

struct Generator<'g, 'f> {
    builder: &'g mut Builder<'f>,
    random: &'g mut Rng,
    /// Rules look for the same value in two places, so values are used again.
    made: Vec<Value>,
}

impl Generator<'_, '_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn operand(&mut self, ty: Type, depth: u32) -> Value {
        let earlier: Vec<Value> = self.made.iter().copied().filter(|&value| self.builder.ty(value) == ty).collect();
        match self.random.u8(..4) {
            0 | 1 if depth > 0 => self.operation(ty, depth - 1),
            0..=2 if !earlier.is_empty() => self.pick(&earlier),
            0..=2 => self.conversion(ty, self.made[0]),
            _ => self.constant(ty),
        }
    }

    fn constant(&mut self, ty: Type) -> Value {
        let values = boundary_values(ty, self.random);
        let bits = if ty.is_int() && self.random.bool() { self.random.u128(..8) } else { self.pick(&values) };
        self.builder.constant(ty, bits)
    }

    fn conversion(&mut self, ty: Type, operand: Value) -> Value {
        let from = self.builder.ty(operand);
        let ops: &[Op] = match (from.is_int(), ty.is_int(), from.bits().cmp(&ty.bits())) {
            _ if from == ty => &[Op::Copy],
            (true, true, std::cmp::Ordering::Less) => &[Op::SignExtend, Op::ZeroExtend],
            (true, true, _) => &[Op::Truncate],
            (false, false, std::cmp::Ordering::Less) => &[Op::FloatExtend],
            (false, false, _) => &[Op::FloatTruncate],
            (true, false, _) => &[Op::SignedToFloat, Op::UnsignedToFloat],
            (false, true, _) => &[Op::FloatToSigned, Op::FloatToUnsigned],
        };
        let op = self.pick(ops);
        self.builder.convert(op, ty, operand)
    }

    fn operation(&mut self, ty: Type, depth: u32) -> Value {
        let own = self.builder.ty(self.made[0]);
        let other = if self.random.u8(..4) == 0 { self.pick(&TYPES) } else { own };
        let (op, types) = loop {
            let op = self.pick(Op::ALL);
            let types = match op.shape() {
                Shape::Unary => vec![ty],
                Shape::Binary | Shape::Shift => vec![ty, ty],
                Shape::Compare => vec![other, other],
                Shape::Convert => vec![self.pick(&TYPES)],
                Shape::Special => vec![if own.is_int() { own } else { Type::I32 }, ty, ty],
            };
            if op == Op::Select || coinsc::lir::verify::check_operator(op, ty, &types).is_ok() {
                break (op, types);
            }
        };
        let mut operand = |(position, ty)| {
            if position == 1 && self.random.bool() { self.constant(ty) } else { self.operand(ty, depth) }
        };
        let operands: Vec<Value> = types.into_iter().enumerate().map(&mut operand).collect();
        let result = self.builder.compute(op, ty, &operands);
        if matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Neg) && ty.is_int() && self.random.bool() {
            self.builder.flagged(result, InstFlags::NO_SIGNED_WRAP);
        }
        self.made.push(result);
        result
    }
}

/// Runs a function of one block.
struct Evaluator<'f> {
    function: &'f Function,
    values: Vec<u128>,
}

impl<'f> Evaluator<'f> {
    fn new(function: &'f Function) -> Self {
        Self {
            function,
            values: function
                .values()
                .map(|value| function.bits(value).unwrap_or(JUNK & function.ty(value).mask()))
                .collect(),
        }
    }

    /// `None` if the run is undefined, or has an indeterminate value and no `junk` for it. A NaN's bits are one too.
    fn run(&mut self, arguments: [u128; 2], junk: Option<u128>) -> Option<u128> {
        let Self { function, values } = self;
        function
            .results(function.prologue())
            .iter()
            .zip(arguments)
            .for_each(|(value, bits)| values[value.index()] = bits);
        for inst in function.insts(function.entry()).skip(1) {
            let (op, ty, args) = (function.op(inst), function.inst_type(inst), function.args(inst));
            let mut operands = [0; 3];
            operands.iter_mut().zip(args).for_each(|(operand, arg)| *operand = values[arg.index()]);
            let (operands, from) = (&operands[..args.len()], function.ty(*args.first()?));
            let wraps =
                function.flags(inst).contains(InstFlags::NO_SIGNED_WRAP) && eval::wraps_as_signed(op, ty, operands);
            let shows_nan =
                op == Op::Bitcast && junk.is_none() && eval::compare(Op::Ne, from, operands[0], operands[0]);
            let bits = match eval::evaluate(op, ty, from, operands) {
                _ if op == Op::Return => return Some(operands[0]),
                Ok(bits) if !wraps && !shows_nan => bits,
                Ok(_) | Err(eval::Fault::Unspecified) => junk? & ty.mask(),
                Err(_) => return None,
            };
            values[function.result(inst).index()] = bits;
        }
        None
    }
}
