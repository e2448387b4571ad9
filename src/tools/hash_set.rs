//! A set of integers that kernels insert into and search.
//!
//! The table has a power of two of *slots*, at least twice the capacity, and then one more. A key is
//! in the first slot from its hash on that was free when it came. Nothing is ever removed, so a
//! search can stop at a free slot.
//!
//! A slot holds 0 if it is free, and else its key plus one. The key of all ones would give 0 too, so
//! it has the last slot to itself, which holds 1 if that key is present.

use super::offsets::invalid;
use crate::{Capture, ExecutionSpace, Integer, Result, Scan, Sum, View, fill, kernel};
use crate::{parallel_for, parallel_reduce, parallel_scan, sort_by_key};
use kokkos_core::UpdatedView;

const FREE: u64 = 0;
/// An insertion that has passed so many slots gives up. In a table that is half full, the chance of
/// that is below 10⁻⁸⁰.
const MAX_PROBES: usize = 1024;

/// A set of integers with a fixed capacity, which kernels insert into and search.
///
/// A kernel captures either the set, to search it, or its [`inserter`](Self::inserter). For keys of
/// several parts, pack those into a `u64`.
///
/// ```
/// use kokkos::HashSet;
/// use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut squares = HashSet::<usize>::new(&space, "squares", 10)?;
/// let inserter = squares.inserter();
/// parallel_for("insert", space.range(0..100), kernel!(|i| {
///     inserter.insert(i * i % 10);
/// }))?;
/// assert_eq!(squares.sorted(&space)?.to_vec()?, [0, 1, 4, 5, 6, 9]);
///
/// let is_odd_square = kernel!(|i| squares.contains(2 * i + 1) as u32);
/// assert_eq!(parallel_reduce("search", space.range(0..5), Sum, is_odd_square)?, 3);
/// # Ok::<(), kokkos::Error>(())
/// ```
///
/// # What depends on the order of insertion
///
/// Which keys it holds does not, while they are within its capacity. Which of several indices with
/// one key is told that it was new does. Beyond the capacity, an insertion may fault and say that the
/// set is full. It never holds more than 4 × capacity + 2 keys. The fault poisons the set
/// until it is [cleared](Self::clear).
#[derive(Capture, Debug)]
pub struct HashSet<K: Integer> {
    slots: View<u64>,
    capacity: usize,
    /// Only its type matters.
    key: K,
}

/// What a kernel captures to insert into a [`HashSet`]. Nothing can search the set while this exists.
#[derive(Capture)]
pub struct SetInserter<'a, K: Integer> {
    slots: UpdatedView<'a, u64>,
    capacity: usize,
    /// Only its type matters.
    key: K,
}

/// The way of one key through a table.
#[derive(Clone, Copy, Capture)]
struct Probe {
    /// What a slot holds if it has the key.
    content: u64,
    slot: usize,
    /// The slots but the last are `0..=mask`.
    mask: usize,
}

#[crate::function]
impl Probe {
    /// The start of that of the key with these `bits`, in a table of `len` slots.
    fn new(bits: u64, len: usize) -> Self {
        let mask = len - 2;
        if bits == u64::MAX {
            return Self {
                content: 1,
                slot: len - 1,
                mask,
            };
        }
        // Each product carries low bits upwards, and each shift brings high bits down again.
        let mut hash = (bits ^ (bits >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        hash = (hash ^ (hash >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        hash ^= hash >> 32;
        Self {
            content: bits + 1,
            slot: hash as usize & mask,
            mask,
        }
    }

    fn advance(&mut self) {
        self.slot = (self.slot + 1) & self.mask;
    }
}

impl<K: Integer> HashSet<K> {
    /// An empty set in the memory of `space`, with room for `capacity` keys. That takes 16 to 32
    /// bytes a key.
    pub fn new<E: ExecutionSpace>(space: &E, label: &str, capacity: usize) -> Result<Self> {
        let doubled = capacity.checked_mul(2);
        let Some(len) = doubled.and_then(usize::checked_next_power_of_two) else {
            return Err(invalid(format!(
                "the size of `{label}` overflows: a capacity of {capacity} exceeds the address space"
            )));
        };
        Ok(Self {
            slots: View::zeros(space, label, [len + 1])?,
            capacity,
            key: K::ZERO,
        })
    }

    /// How many keys it has room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Borrows it for kernels that insert.
    pub fn inserter(&mut self) -> SetInserter<'_, K> {
        SetInserter {
            slots: UpdatedView::new(&mut self.slots),
            capacity: self.capacity,
            key: self.key,
        }
    }

    /// Queues the removal of all its keys.
    pub fn clear<E: ExecutionSpace>(&mut self, instance: &E) -> Result<()> {
        fill(instance, &mut self.slots, FREE)
    }

    /// Waits for the number of its keys.
    pub fn count<E: ExecutionSpace>(&self, instance: &E) -> Result<usize> {
        let is_taken = kernel!(|slot| usize::from(self.slots[slot] != FREE));
        parallel_reduce("count", instance.range(0..self.slots.len()), Sum, is_taken)
    }

    /// Its keys from the smallest, as a new view. It waits for their number.
    pub fn sorted<E: ExecutionSpace>(&self, instance: &E) -> Result<View<K>> {
        let (keys, _) = self.sorted_with_slots(instance)?;
        Ok(keys)
    }

    pub(super) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// The same, and the slot of each.
    pub(super) fn sorted_with_slots(
        &self,
        instance: &impl ExecutionSpace,
    ) -> Result<(View<K>, View<usize>)> {
        let len = self.slots.len();
        let all = || instance.range(0..len);
        let label = self.slots.label();
        let mut keys_before = View::<usize>::zeros(instance, label, [len])?;
        let is_taken = kernel!(|slot| usize::from(self.slots[slot] != FREE));
        let count = parallel_scan(
            "sorted",
            all(),
            Sum,
            is_taken,
            Scan::Exclusive,
            &mut keys_before,
        )?;

        let mut keys = View::<K>::zeros(instance, label, [count])?;
        let mut slots = View::<usize>::zeros(instance, label, [count])?;
        let list = kernel!(|slot| if self.slots[slot] != FREE {
            let bits = if slot == len - 1 {
                u64::MAX
            } else {
                self.slots[slot] - 1
            };
            keys.store(keys_before[slot], K::kokkos_from_bits(bits));
            slots.store(keys_before[slot], slot);
        });
        parallel_for("sorted", all(), list)?;
        sort_by_key(instance, &mut keys, &mut slots)?;
        Ok((keys, slots))
    }
}

#[crate::function]
impl<K: Integer> HashSet<K> {
    /// Whether it holds `key`.
    pub fn contains(&self, key: K) -> bool {
        self.slot_of(key).is_some()
    }

    pub(super) fn slot_of(&self, key: K) -> Option<usize> {
        let mut probe = Probe::new(key.kokkos_bits(), self.slots.len());
        let mut passed = 0;
        while passed < MAX_PROBES {
            let content = self.slots[probe.slot];
            if content == probe.content {
                return Some(probe.slot);
            }
            if content == FREE {
                break;
            }
            probe.advance();
            passed += 1;
        }
        None
    }
}

#[crate::function]
impl<K: Integer> SetInserter<'_, K> {
    /// Adds `key`, and tells whether it was new. Only a `kernel!` or a `team_kernel!` can call it.
    #[track_caller]
    pub fn insert(&self, key: K) -> bool {
        let (_, is_new) = self.claim(key);
        is_new
    }

    /// The slot of `key`, and whether this call has put it there.
    #[track_caller]
    pub(super) fn claim(&self, key: K) -> (usize, bool) {
        let slots = self.slots.shared();
        let mut probe = Probe::new(key.kokkos_bits(), slots.len());
        let mut passed = 0;
        while passed < MAX_PROBES {
            // A taken slot never changes, so only a free one needs the costlier exchange.
            let mut content = slots.load(probe.slot);
            if content == FREE {
                content = slots.atomic_compare_exchange(probe.slot, FREE, probe.content);
            }
            if content == FREE || content == probe.content {
                return (probe.slot, content == FREE);
            }
            probe.advance();
            passed += 1;
        }
        let capacity = self.capacity;
        panic!("a hash map or set with room for {capacity} keys is full; give it a larger capacity")
    }
}
