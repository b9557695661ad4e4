//! lir2c: a module as C that any compiler for the same target turns into the same program.
//!
//! The C relies on nothing that LIR leaves defined and C does not: integers and addresses are unsigned, memory is
//! reached through `memcpy`, and floats are written in hexadecimal. It is ISO C11 unless the module needs more, as
//! for vectors, atomics or assembly. The address of a label is a small number, so a computed jump is a `switch`.

mod calls;
mod data;
mod declarations;
mod expression;
mod function;
mod names;
mod types;
mod vector;

use rustc_hash::{FxHashMap, FxHashSet};

use self::function::FunctionWriter;
use self::names::Names;
use super::text::Positions;
use super::{Aggregate, Globals, Linkage, Module, Signature, Symbol};
use crate::support::index::SecondaryMap;
use crate::target::{Endian, Features};

/// Fails, with the reason, on the few things that C cannot say.
pub fn to_c(module: &Module, positions: Positions) -> Result<String, String> {
    let globals = &module.globals;
    let mut unit = Unit {
        globals,
        positions,
        names: Names::new(globals),
        signatures: SecondaryMap::new(),
        is_needed: SecondaryMap::new(),
        aggregates: FxHashMap::default(),
        support_names: FxHashSet::default(),
        support: String::new(),
        features: Features::empty(),
    };
    let defined =
        || module.functions.iter().filter(|function| globals.symbols[function.symbol].linkage != Linkage::Imported);
    for function in defined() {
        unit.signatures[function.symbol] = Some(Signature::clone(&function.signature));
        unit.is_needed[function.symbol] = true;
    }
    let mut bodies = String::new();
    for function in defined() {
        let name = &globals.symbols[function.symbol].name;
        unit.features = globals.symbols[function.symbol].features;
        bodies += &FunctionWriter::new(&mut unit, function).write().map_err(|reason| format!("in {name}: {reason}"))?;
    }
    let objects = unit.object_definitions();
    let declarations = unit.declarations();
    let assembly: String =
        globals.assembly.iter().map(|text| format!("__asm__({});\n", string_literal(text.as_bytes()))).collect();
    let entry_point = unit.entry_point();
    let parts = [prelude(globals), unit.support, declarations, assembly, objects, bodies, entry_point];
    Ok(parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n")
}

/// What the parts of the output share.
struct Unit<'a> {
    globals: &'a Globals,
    positions: Positions,
    names: Names,
    /// How each function is declared: as it is defined, or else as it is first called.
    signatures: SecondaryMap<Symbol, Option<Signature>>,
    is_needed: SecondaryMap<Symbol, bool>,
    aggregates: FxHashMap<Aggregate, String>,
    support_names: FxHashSet<String>,
    /// The types and small functions that the rest turned out to need, each after those that it uses.
    support: String,
    /// Those of the function that is being written.
    features: Features,
}

impl Unit<'_> {
    /// Returns `name`, after adding its `definition` to the output if this is its first use.
    fn support(&mut self, name: String, definition: impl FnOnce(&mut Self, &str) -> String) -> String {
        if !self.support_names.contains(&name) {
            let text = definition(self, &name);
            self.support.extend([&text, "\n"]);
            self.support_names.insert(name.clone());
        }
        name
    }

    /// Support for a function that takes or returns up to `bytes` bytes. clang passes wide vectors only between
    /// functions that agree on the registers for them.
    fn inline_function(
        &mut self,
        name: String,
        bytes: u64,
        definition: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let choices = [(Features::AVX512, "avx512f"), (Features::AVX, "avx")];
        let (name, attribute) = match choices.into_iter().find(|choice| bytes > 16 && self.features.contains(choice.0))
        {
            Some((_, feature)) => (format!("{name}_{feature}"), format!("lir_hint(target(\"{feature}\")) ")),
            None => (name, String::new()),
        };
        self.support(name, |unit, name| format!("lir_inline {attribute}{}", definition(unit, name)))
    }

    fn symbol_name(&mut self, symbol: Symbol) -> &str {
        self.is_needed[symbol] = true;
        self.names.of(symbol)
    }
}

fn prelude(globals: &Globals) -> String {
    let target = globals.target;
    // The macro that tells of fused operations does not heed the attributes of functions.
    let has_fma = globals.symbols.values().any(|symbol| symbol.features.contains(Features::FMA));
    let order = if target.endian == Endian::Little { "LITTLE" } else { "BIG" };
    include_str!("../../../runtime/lir2c_prelude.h")
        .replace("@TARGET@", target.name)
        .replace("@POINTER_BYTES@", &target.pointer_bytes.to_string())
        .replace("@ORDER@", order)
        .replace("@HAS_FMA@", if has_fma { "1" } else { "0" })
}

fn string_literal(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' | b'\n' | b'\t' => literal.extend(byte.escape_ascii().map(char::from)),
            // Two question marks could start a trigraph.
            b'?' if literal.ends_with('?') => literal += "\\?",
            b' '..=b'~' => literal.push(byte.into()),
            _ => literal += &format!("\\{byte:03o}"),
        }
    }
    literal + "\""
}
