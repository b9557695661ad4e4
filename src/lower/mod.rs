//! HIR to LIR.
//!
//! Only what the unit exports, and what that refers to, is lowered. Functions come out in [`lir::Form::Plain`], with
//! a register for each scalar variable whose address is not taken. Code that cannot be reached may remain, in blocks
//! without predecessors.

mod aggregate;
mod arithmetic;
mod asm;
mod atomic;
mod call;
mod complex;
mod condition;
mod data;
mod debug;
mod expr;
mod function;
mod initialise;
mod intrinsic;
mod overflow;
mod place;
mod stmt;
mod symbols;
mod types;
mod vector;
mod vector_operation;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::hir::{self, Definition, Unit};
use crate::lir;
use crate::support::diagnostic::Diagnostic;
use crate::support::index::{PackedOption, SecondaryMap};
use crate::support::intern::{Interner, Name};
use crate::support::source::{FileName, SourceMap, Span};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The module's name.
    pub name: String,
    pub relocation: lir::Relocation,
    /// That of the definitions which name none.
    pub visibility: lir::Visibility,
    /// Passes will follow. Otherwise every named variable stays in the frame, where a debugger finds it.
    pub optimise: bool,
    pub debug_info: bool,
    /// The folder that relative file names start from.
    pub directory: String,
}

struct Lowerer<'a> {
    unit: &'a Unit,
    names: &'a Interner,
    sources: &'a SourceMap,
    options: &'a Options,
    globals: lir::Globals,
    symbols: SecondaryMap<hir::Symbol, PackedOption<lir::Symbol>>,
    /// The private copies of the functions that exist only to be inlined.
    inline_copies: FxHashMap<hir::Symbol, lir::Symbol>,
    /// What the unit defines, by the name that the linker sees.
    defined: FxHashMap<Name, hir::Symbol>,
    strings: FxHashMap<(&'a [u8], u32), lir::Symbol>,
    pending_functions: VecDeque<(hir::Function, lir::Symbol)>,
    pending_objects: VecDeque<(hir::Expr, lir::Symbol)>,
    labels: FxHashMap<hir::Label, (lir::Symbol, lir::Label)>,
    homes: SecondaryMap<hir::Symbol, Option<function::Home>>,
    types: types::Cache,
    debug: debug::Progress,
    files: FxHashMap<FileName, lir::SourceFile>,
    declares_returns_twice: bool,
    /// The first thing that could not be lowered.
    error: Option<Diagnostic>,
}

pub fn lower(
    unit: &Unit,
    names: &Interner,
    sources: &SourceMap,
    options: &Options,
) -> Result<lir::Module, Box<Diagnostic>> {
    let mut globals = lir::Module::new(&options.name, unit.types.target, options.relocation).globals;
    globals.assembly = unit.file_asm.iter().map(|text| String::from_utf8_lossy(text).into_owned()).collect();
    let mut lowerer = Lowerer {
        unit,
        names,
        sources,
        options,
        globals,
        symbols: SecondaryMap::new(),
        inline_copies: FxHashMap::default(),
        defined: FxHashMap::default(),
        strings: FxHashMap::default(),
        pending_functions: VecDeque::new(),
        pending_objects: VecDeque::new(),
        labels: FxHashMap::default(),
        homes: SecondaryMap::new(),
        types: types::Cache::default(),
        debug: debug::Progress::default(),
        files: FxHashMap::default(),
        declares_returns_twice: unit.symbols.values().any(|data| data.flags.contains(hir::SymbolFlags::RETURNS_TWICE)),
        error: None,
    };
    lowerer.declare_roots();
    let mut functions = Vec::new();
    // Functions go first, so that an object finds the labels whose addresses it holds.
    loop {
        if let Some((function, symbol)) = lowerer.pending_functions.pop_front() {
            functions.extend(lowerer.function(function, symbol).map(|lowered| (function, lowered)));
        } else if let Some((value, symbol)) = lowerer.pending_objects.pop_front() {
            lowerer.define_object(symbol, value);
        } else {
            break;
        }
    }
    if options.debug_info {
        lowerer.globals.debug.directory = options.directory.clone();
        lowerer.finish_debug_info();
    }
    functions.sort_by_key(|(function, _)| *function);
    match lowerer.error {
        Some(error) => Err(error.into()),
        None => Ok(lir::Module {
            globals: lowerer.globals,
            functions: functions.into_iter().map(|(_, lowered)| lowered).collect(),
        }),
    }
}

impl Lowerer<'_> {
    fn refuse(&mut self, span: Span, message: impl Into<String>) {
        self.error.get_or_insert_with(|| Diagnostic::error(span, message));
    }

    fn location(&mut self, span: Span, scope: Option<lir::debug::Scope>) -> Option<lir::Location> {
        let at = self.sources.locate(span.start)?;
        let path = || self.sources.path(at.file).to_string_lossy().into_owned();
        let file = *self.files.entry(at.file).or_insert_with(|| self.globals.files.push(path()));
        let data = lir::LocationData { file, line: at.line, column: at.column };
        let lir::Globals { locations, debug, .. } = &mut self.globals;
        let repeated =
            locations.last().filter(|&(last, known)| *known == data && debug.scope_at[last].expand() == scope);
        let location = repeated.map(|(last, _)| last).unwrap_or_else(|| locations.push(data));
        if scope.is_some() {
            debug.scope_at[location] = scope.into();
        }
        Some(location)
    }

    /// Whether the unit gives a symbol the definition that the linker will see.
    fn defines(&self, symbol: hir::Symbol) -> bool {
        let data = &self.unit[symbol];
        data.definition != Definition::None && !data.flags.contains(hir::SymbolFlags::INLINE_ONLY)
    }
}
