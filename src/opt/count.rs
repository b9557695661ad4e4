//! `cnt`: makes the program count the instructions that it executes, as they are at this point of the list.
//!
//! Takes either form. Each unit prints its total on stderr when the program ends. Phis are not counted.

use std::sync::Arc;

use super::Context;
use super::edit::after_phis;
use crate::lir::{
    Access, Builder, Contents, DEFAULT_PRIORITY, Detail, Function, Linkage, Module, Op, Piece, Signature, SymbolData,
    SymbolFlags, Type,
};

const COUNTER: &str = "__coinsc_executed";
const REPORTER: &str = "__coinsc_report_executed";
const FORMAT: &str = "__coinsc_executed_format";

/// Adds the counter, and the destructor that prints it.
pub fn prepare(module: &mut Module) {
    let globals = &mut module.globals;
    if globals.symbol_named(COUNTER).is_some() {
        return;
    }
    let object = |name, pieces, size, flags| SymbolData {
        size,
        align: 8,
        flags,
        ..SymbolData::new(name, Contents::Object(pieces), Linkage::Private)
    };
    let text = format!("{}: %llu instructions executed\n\0", globals.name.replace('%', "%%")).into_bytes();
    let size = text.len() as u64;
    let counter = globals.add_symbol(object(COUNTER, Vec::new(), 8, SymbolFlags::empty()));
    let format =
        globals.add_symbol(object(FORMAT, vec![(0, Piece::Scalars(Type::I8, text))], size, SymbolFlags::READ_ONLY));
    let reporter = SymbolData {
        destructor: Some(DEFAULT_PRIORITY),
        ..SymbolData::new(REPORTER, Contents::Function, Linkage::Private)
    };
    let (reporter, print, address_type) =
        (globals.add_symbol(reporter), globals.import_function("dprintf"), globals.address_type());

    let mut function = Function::new(reporter, Arc::default(), address_type);
    let entry = function.entry();
    let mut builder = Builder::at_end(&mut function, entry);
    builder.statement(Op::Prologue, &[], Detail::None);
    let [counter, format, print] = [counter, format, print].map(|symbol| builder.static_address(symbol, 0));
    let args = [builder.int(Type::I32, 2), format, builder.load(Type::I64, counter, Access::aligned(8))];
    let signature = Signature::of_scalars(&[Type::I32, address_type, Type::I64], &[Type::I32]);
    builder.call(print, &args, Arc::new(Signature { variadic_after: Some(2), ..signature }));
    builder.statement(Op::Return, &[], Detail::None);
    module.functions.push(function);
}

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let is_counted = context.globals.symbols[function.symbol].name != REPORTER;
    let Some(counter) = context.globals.symbol_named(COUNTER).filter(|_| is_counted) else { return 0 };
    let (counter, blocks) = (function.static_address(counter, 0), function.block_list());
    for &block in &blocks {
        let length = function.insts(block).filter(|&inst| function.op(inst) != Op::Phi).count();
        let mut builder = after_phis(function, block);
        let before = builder.load(Type::I64, counter, Access::aligned(8));
        let after = builder.binary_with_int(Op::Add, before, length as i64);
        builder.store(counter, after, Access::aligned(8));
    }
    blocks.len()
}
