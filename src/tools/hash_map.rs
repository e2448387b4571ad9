//! A map from integers: a set, with a value beside each of its slots.

use super::{HashSet, SetInserter, gather};
use crate::{Capture, Element, ExecutionSpace, Integer, Result, View, fill};
use kokkos_core::{UpdatedView, zeroed};

/// A map from integers to elements with a fixed capacity, which kernels insert into and search.
///
/// A kernel captures either the map, to search it, or its [`inserter`](Self::inserter).
///
/// ```
/// use kokkos::HashMap;
/// use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let words = View::from_slice(&space, "words", [5], &[70u64, 5, 70, 70, 900])?;
/// let mut counts = HashMap::<u64, u32>::new(&space, "counts", 5)?;
/// let inserter = counts.inserter();
/// parallel_for("count", space.range(0..5), kernel!(|i| inserter.add(words[i], 1)))?;
///
/// let count = kernel!(|i| counts.get(words[i]).unwrap_or(0));
/// assert_eq!(parallel_reduce("commonest", space.range(0..5), Max, count)?, 3);
/// let (keys, values) = counts.sorted(&space)?;
/// assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![5, 70, 900], vec![1, 3, 1]));
/// # Ok::<(), kokkos::Error>(())
/// ```
///
/// # What depends on the order of insertion
///
/// All that does in a [`HashSet`], and also:
///
/// - which value a key keeps, if it is inserted with different ones;
/// - the last bits of floats that are added;
/// - the value of a key that one kernel both inserts and adds to.
#[derive(Capture, Debug)]
pub struct HashMap<K: Integer, V: Element> {
    keys: HashSet<K>,
    /// That of a free slot is zero.
    values: View<V>,
}

/// What a kernel captures to insert into a [`HashMap`]. Nothing can search the map while this exists.
#[derive(Capture)]
pub struct MapInserter<'a, K: Integer, V: Element> {
    keys: SetInserter<'a, K>,
    values: UpdatedView<'a, V>,
}

impl<K: Integer, V: Element> HashMap<K, V> {
    /// An empty map in the memory of `space`, with room for `capacity` keys. Each takes 16 to 32
    /// bytes, and two to four values.
    pub fn new<E: ExecutionSpace>(space: &E, label: &str, capacity: usize) -> Result<Self> {
        let keys = HashSet::new(space, label, capacity)?;
        let values = View::zeros(space, label, [keys.slot_count()])?;
        Ok(Self { keys, values })
    }

    /// How many keys it has room for.
    pub fn capacity(&self) -> usize {
        self.keys.capacity()
    }

    /// Borrows it for kernels that insert.
    pub fn inserter(&mut self) -> MapInserter<'_, K, V> {
        MapInserter {
            keys: self.keys.inserter(),
            values: UpdatedView::new(&mut self.values),
        }
    }

    /// Queues the removal of all its keys.
    pub fn clear<E: ExecutionSpace>(&mut self, instance: &E) -> Result<()> {
        self.keys.clear(instance)?;
        fill(instance, &mut self.values, zeroed())
    }

    /// Waits for the number of its keys.
    pub fn count<E: ExecutionSpace>(&self, instance: &E) -> Result<usize> {
        self.keys.count(instance)
    }

    /// Its keys from the smallest, and their values, as new views. It waits for their number.
    pub fn sorted<E: ExecutionSpace>(&self, instance: &E) -> Result<(View<K>, View<V>)> {
        let (keys, slots) = self.keys.sorted_with_slots(instance)?;
        let mut values = View::zeros(instance, self.values.label(), [keys.len()])?;
        gather(instance, &mut values, &self.values, &slots)?;
        Ok((keys, values))
    }
}

#[crate::function]
impl<K: Integer, V: Element> HashMap<K, V> {
    /// The value of `key`, if it holds that.
    pub fn get(&self, key: K) -> Option<V> {
        let slot = self.keys.slot_of(key)?;
        Some(self.values[slot])
    }

    /// Whether it holds `key`.
    pub fn contains_key(&self, key: K) -> bool {
        self.keys.contains(key)
    }
}

#[crate::function]
impl<K: Integer, V: Element> MapInserter<'_, K, V> {
    /// Adds `key` with `value`, and tells whether it was new. A key that was there keeps its value.
    /// Only a `kernel!` or a `team_kernel!` can call it.
    #[track_caller]
    pub fn insert(&self, key: K, value: V) -> bool {
        let (slot, is_new) = self.keys.claim(key);
        if is_new {
            self.values.shared().store(slot, value);
        }
        is_new
    }

    /// Adds `value` to that of `key`, as `atomic_add` does. A new key starts with zero.
    #[track_caller]
    pub fn add(&self, key: K, value: V) {
        let (slot, _) = self.keys.claim(key);
        self.values.shared().atomic_add(slot, value);
    }
}
