//! C identifiers for symbols and locals. They never collide with each other, with keywords or with our own words.

use rustc_hash::FxHashSet;

use crate::lir::{Globals, Linkage, Symbol};
use crate::support::index::SecondaryMap;

/// Keywords of any dialect, macros that compilers predefine, and our names of types.
const RESERVED: &str = "\
    alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern false \
    float for goto if inline int long nullptr register restrict return short signed sizeof static static_assert \
    struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while linux unix i386 \
    sparc va_list va_start va_arg va_copy va_end main u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64 f80 f128";

/// gcc would take a definition of one of these for the library's, and fold its calls wrongly on unsigned types.
const RESERVED_IN_DEFINITIONS: [&str; 4] = ["abs", "labs", "llabs", "imaxabs"];

/// All other words of ours start with this.
const OWN_PREFIX: &str = "lir_";

pub struct Names {
    symbols: SecondaryMap<Symbol, String>,
    taken: FxHashSet<String>,
}

impl Names {
    /// Symbols that the linker sees get the first choice of names.
    pub fn new(globals: &Globals) -> Self {
        let mut names = Self { symbols: SecondaryMap::new(), taken: RESERVED.split(' ').map(String::from).collect() };
        let (private, linked): (Vec<_>, Vec<_>) =
            globals.symbols.iter().partition(|(_, data)| data.linkage == Linkage::Private);
        for (symbol, data) in linked.into_iter().chain(private) {
            let is_reserved = data.linkage != Linkage::Imported && RESERVED_IN_DEFINITIONS.contains(&&*data.name);
            let name = names.unused(identifier(&data.name) + if is_reserved { "_" } else { "" });
            names.taken.insert(name.clone());
            names.symbols[symbol] = name;
        }
        names
    }

    pub fn of(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol]
    }

    /// The name of a local, which its `number` sets apart from the function's others.
    pub fn local(&self, variable: Option<&str>, number: usize) -> String {
        self.unused(variable.map_or_else(|| format!("t{number}"), |name| format!("{}_{number}", identifier(name))))
    }

    fn unused(&self, mut name: String) -> String {
        while self.taken.contains(&name) {
            name.push('_');
        }
        name
    }
}

fn identifier(name: &str) -> String {
    let start =
        if name.starts_with(|first: char| first.is_ascii_digit()) || name.starts_with(OWN_PREFIX) { "x" } else { "" };
    start
        .chars()
        .chain(name.chars().map(|character| if character.is_ascii_alphanumeric() { character } else { '_' }))
        .collect()
}
