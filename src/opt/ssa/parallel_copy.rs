//! Orders copies that are meant to happen at once.

use rustc_hash::FxHashMap;

use crate::lir::{Builder, Value};

/// Emits `(destination, source)` pairs so that no source is overwritten before it is read. A cycle costs one new
/// register. Pairs with the same destination must be equivalent.
pub fn emit_parallel_copies(builder: &mut Builder, copies: &[(Value, Value)]) {
    let copies = || copies.iter().copied().filter(|(destination, source)| destination != source);
    let mut sources: FxHashMap<Value, Value> = copies().collect();
    let mut readers: FxHashMap<Value, u32> = FxHashMap::default();
    sources.values().for_each(|&source| *readers.entry(source).or_default() += 1);
    for (mut destination, _) in copies() {
        while readers.get(&destination).is_none_or(|&count| count == 0) {
            let Some(source) = sources.remove(&destination) else { break };
            builder.copy(destination, source);
            readers.entry(source).and_modify(|count| *count -= 1);
            destination = source;
        }
    }
    // Only cycles are left.
    for (first, _) in copies() {
        if sources.contains_key(&first) {
            let saved = builder.new_register_like(first);
            builder.copy(saved, first);
            let mut destination = first;
            while let Some(source) = sources.remove(&destination) {
                builder.copy(destination, if source == first { saved } else { source });
                destination = source;
            }
        }
    }
}
