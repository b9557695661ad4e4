//! Many short lists, keyed by a dense index, in two allocations.

use std::marker::PhantomData;
use std::ops::Index;

use super::index::EntityRef;

#[derive(Clone, Debug)]
pub struct Groups<K, V> {
    starts: Vec<u32>,
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K: EntityRef, V: Copy> Groups<K, V> {
    /// Each group keeps the order of `pairs`, whose keys are below `key_count`.
    pub fn new(key_count: usize, pairs: &[(K, V)]) -> Self {
        let mut starts = vec![0u32; key_count + 1];
        pairs.iter().for_each(|(key, _)| starts[key.index()] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = pairs.first().map_or(Vec::new(), |first| vec![first.1; pairs.len()]);
        for &(key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Groups { starts, items, key: PhantomData }
    }
}

/// A key that is newer than the table has an empty group.
impl<K: EntityRef, V> Index<K> for Groups<K, V> {
    type Output = [V];

    fn index(&self, key: K) -> &[V] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
