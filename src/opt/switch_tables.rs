//! `table`: turns a switch whose cases only choose constants into a look-up in a table.
//!
//! Requires SSA form, and adds read-only objects to the module.

use super::Context;
use crate::analysis::{Range, has_range};
use crate::lir::{
    Access, Block, Builder, Contents, Detail, Function, Linkage, Op, Piece, SymbolData, SymbolFlags, Type, Value,
    Values, encode_scalar,
};

const MIN_TARGETS: usize = 3;
/// A table may have this many entries for each case.
const MAX_SPARSENESS: u64 = 12;
const MAX_COLUMNS: usize = 4;

/// The block to which an edge brings values without doing anything else, or none if it returns them.
type Outcome = (Option<Block>, Values);

pub fn run(function: &mut Function, context: &mut Context) -> usize {
    let switches: Vec<Block> =
        function.blocks().filter(|&block| function.op(function.terminator(block)) == Op::Switch).collect();
    switches.into_iter().filter(|&block| convert(function, context, block).is_some()).count()
}

fn outcome(function: &Function, from: Block, to: Block) -> Outcome {
    let only = function.first_inst(to).filter(|&first| first == function.terminator(to));
    match only.map(|only| (function.op(only), function.args(only))) {
        Some((Op::Jump, _)) => (Some(function.successors(to)[0]), function.phi_args(to, function.successors(to)[0])),
        Some((Op::Return, args)) => (None, args.into()),
        _ => (Some(to), function.phi_args(from, to)),
    }
}

fn convert(function: &mut Function, context: &mut Context, block: Block) -> Option<()> {
    let switch = function.terminator(block);
    let (cases, selector) = (function.cases(switch).clone(), function.arg(switch, 0));
    let (low, high) = (cases.cases.first()?.0, cases.cases.last()?.0);
    let is_dense = high.abs_diff(low) < MAX_SPARSENESS * cases.cases.len() as u64;
    (is_dense && function.successors(block).len() >= MIN_TARGETS).then_some(())?;
    let outcomes: Vec<Outcome> = function.successors(block).iter().map(|&to| outcome(function, block, to)).collect();
    let rows: Vec<&Outcome> =
        (low..=high).map(|value| Some(&outcomes[cases.successor_for(value)? as usize])).collect::<Option<_>>()?;
    let (join, first) = rows.iter().all(|row| row.0 == rows[0].0).then_some(rows[0])?;
    let column = |position: usize| match rows.iter().all(|row| row.1[position] == first[position]) {
        true => Some(None),
        false => rows
            .iter()
            .map(|row| function.signed(row.1[position]).filter(|_| has_range(function.ty(first[position]))))
            .collect::<Option<Vec<_>>>()
            .map(Some),
    };
    let columns: Vec<_> = (0..first.len()).map(column).collect::<Option<_>>()?;
    (1..=MAX_COLUMNS).contains(&columns.iter().flatten().count()).then_some(())?;

    let default = function.successors(block)[cases.default? as usize];
    let (default_args, look_up, location) =
        (function.phi_args(block, default), function.new_block(), function.location(switch));
    function.remove_terminator(block);
    let mut builder = Builder::at_end(function, block);
    builder.location = location;
    let index = builder.binary_with_int(Op::Sub, selector, low);
    let is_inside = builder.compare_with_int(Op::LeU, index, high.wrapping_sub(low));
    builder.statement(Op::Branch, &[is_inside], Detail::None);
    builder.add_edge(block, look_up);
    builder.add_edge_with(block, default, &default_args);
    builder.switch_to(look_up);
    let index = builder.resize(Op::ZeroExtend, builder.address_type, index);
    let entry = |(column, &same): (&Option<Vec<i64>>, &Value)| {
        column.as_ref().map_or(same, |entries| read_table(&mut builder, context, entries, index, same))
    };
    let values: Values = columns.iter().zip(first).map(entry).collect();
    if let Some(join) = *join {
        builder.statement(Op::Jump, &[], Detail::None);
        builder.add_edge_with(look_up, join, &values);
    } else {
        builder.statement(Op::Return, &values, Detail::None);
    }
    Some(())
}

/// Makes a table of the narrowest type that holds `entries`, and loads one with the type of `model`.
fn read_table(builder: &mut Builder, context: &mut Context, entries: &[i64], index: Value, model: Value) -> Value {
    let holds_all = |&ty: &Type| entries.iter().all(|&entry| Range::full(ty).contains(ty, entry));
    let ty = [Type::I8, Type::I16, Type::I32].into_iter().find(holds_all).unwrap_or(Type::I64);
    let mut bytes = Vec::new();
    entries.iter().for_each(|&entry| encode_scalar(&mut bytes, ty, entry as u128, context.globals.target.endian));
    let (size, contents) = (bytes.len() as u64, Contents::Object(vec![(0, Piece::Scalars(ty, bytes))]));
    let data = SymbolData {
        size,
        align: ty.bytes(),
        flags: SymbolFlags::READ_ONLY,
        ..SymbolData::new("table", contents, Linkage::Private)
    };
    let table = builder.static_address(context.add_object(data), 0);
    let offset = builder.binary_with_int(Op::Shl, index, ty.bytes().ilog2().into());
    let address = builder.binary(Op::Add, offset, table);
    let entry = builder.load(ty, address, Access::aligned(ty.bytes()));
    builder.resize(Op::SignExtend, builder.ty(model), entry)
}
