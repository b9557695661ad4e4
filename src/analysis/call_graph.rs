//! Which symbols refer to which, and the order in which callees come before their callers.

use crate::lir::{Contents, Function, Globals, Linkage, Module, Piece, Symbol, SymbolData, SymbolFlags, ValueKind};
use crate::support::graph::{Digraph, Graph, reverse_postorder, strongly_connected_components};
use crate::support::index::{EntityRef, EntitySet};

/// Every mention of a symbol in a function's instructions.
pub fn code_references(function: &Function) -> Vec<Symbol> {
    let args = function.all_insts().flat_map(|inst| function.args(inst));
    args.filter_map(|&arg| if let ValueKind::Static(symbol, _) = function.kind(arg) { Some(symbol) } else { None })
        .collect()
}

/// Every mention of a symbol in the definition of an object or an alias.
pub fn data_references(data: &SymbolData) -> Vec<Symbol> {
    let mentioned = |(_, piece): &(u64, Piece)| match *piece {
        Piece::Scalars(..) => None,
        Piece::Address(symbol, _) | Piece::Label(symbol, _) | Piece::LabelDifference(_, symbol, ..) => Some(symbol),
    };
    match &data.contents {
        Contents::Function => Vec::new(),
        Contents::Object(pieces) => pieces.iter().filter_map(mentioned).collect(),
        Contents::Alias(symbol) | Contents::Indirect(symbol) => vec![*symbol],
    }
}

/// Whether a definition is needed even if nothing in the module refers to it.
pub fn is_root(data: &SymbolData) -> bool {
    data.linkage == Linkage::Exported
        || data.flags.contains(SymbolFlags::USED)
        || data.constructor.is_some()
        || data.destructor.is_some()
}

/// The symbols that the roots lead to through code and data.
pub fn needed_symbols(module: &Module) -> EntitySet<Symbol> {
    let symbols = &module.globals.symbols;
    let mut bodies = vec![None; symbols.len()];
    module.functions.iter().for_each(|function| bodies[function.symbol.index()] = Some(function));
    let mut needed = EntitySet::with_capacity(symbols.len());
    let mut pending: Vec<Symbol> = symbols.keys().filter(|&symbol| is_root(&symbols[symbol])).collect();
    while let Some(symbol) = pending.pop() {
        if needed.insert(symbol) {
            pending.extend(bodies[symbol.index()].map_or_else(|| data_references(&symbols[symbol]), code_references));
        }
    }
    needed
}

/// A function has an edge to each function that it calls or whose address it takes.
pub struct CallGraph<N> {
    graph: Digraph<N>,
}

impl CallGraph<Symbol> {
    pub fn of_module(globals: &Globals, functions: &[Function]) -> Self {
        let callees = |function| {
            let mut symbols = code_references(function);
            symbols.retain(|&symbol| matches!(globals.symbols[symbol].contents, Contents::Function));
            symbols
        };
        CallGraph::new(globals.symbols.len(), functions.iter().map(|function| (function.symbol, callees(function))))
    }
}

impl<N: crate::support::graph::Node + Ord> CallGraph<N> {
    /// `definitions` gives each function that has a body with those that it refers to.
    pub fn new(symbol_count: usize, definitions: impl Iterator<Item = (N, Vec<N>)>) -> Self {
        let outside = N::new(symbol_count);
        let mut graph = Digraph::new(symbol_count + 1, outside);
        for (function, mut callees) in definitions {
            callees.sort_unstable();
            callees.dedup();
            graph.add_edge(outside, function);
            callees.into_iter().for_each(|callee| graph.add_edge(function, callee));
        }
        CallGraph { graph }
    }

    pub fn callees(&self, function: N) -> &[N] {
        self.graph.successors(function)
    }

    /// Every function, after those that it refers to except where that closes a cycle.
    pub fn bottom_up(&self) -> Vec<N> {
        reverse_postorder(&self.graph).into_iter().skip(1).rev().collect()
    }

    /// The functions that lie on a cycle.
    pub fn recursive(&self) -> EntitySet<N> {
        let mut recursive = EntitySet::new();
        let successors = |function| self.callees(function).iter().copied();
        strongly_connected_components(self.graph.node_count(), [self.graph.entry()], successors, |members| {
            if members.len() > 1 || self.callees(members[0]).contains(&members[0]) {
                recursive.extend(members.iter().copied());
            }
        });
        recursive
    }
}
