//! The methods that sort a slice, in one thread and with no further memory.

use kokkos_core::device_data::DeviceType;
use kokkos_core::probe::BuiltinOperand;
use kokkos_macros::standard_methods;
use std::cmp::Ordering;

/// Up to so many items, sorting by insertion is quicker than by a heap.
const MAX_INSERTED: usize = 24;

#[standard_methods]
impl<T: DeviceType + Copy> SortMethods<T> for [T] {
    // Equal items of these types cannot be told apart, so the CPU keeps the standard sort.
    fn sort_unstable(&mut self)
    where
        T: Ord + BuiltinOperand,
    {
        sort(self, |left, right| *left < *right);
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        sort(self, |left, right| compare(left, right).is_lt());
    }

    fn sort_unstable_by_key<K: Ord + BuiltinOperand, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        sort(self, |left, right| key(left) < key(right));
    }
}

#[crate::function]
fn sort<T: Copy>(items: &mut [T], is_less: impl FnMut(&T, &T) -> bool) {
    if items.len() <= MAX_INSERTED {
        insertion_sort(items, is_less);
    } else {
        heap_sort(items, is_less);
    }
}

#[crate::function]
fn insertion_sort<T: Copy>(items: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    for sorted in 1..items.len() {
        let item = items[sorted];
        let mut gap = sorted;
        while gap > 0 && is_less(&item, &items[gap - 1]) {
            items[gap] = items[gap - 1];
            gap -= 1;
        }
        items[gap] = item;
    }
}

#[crate::function]
fn heap_sort<T: Copy>(items: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    // The heap is `items[..end]`, and the parents from `unbuilt` on are no less than their children.
    // Each pass either adds a parent to those, or moves the greatest item to the end.
    let mut end = items.len();
    let mut unbuilt = end / 2;
    while end > 1 {
        if unbuilt > 0 {
            unbuilt -= 1;
        } else {
            end -= 1;
            items.swap(0, end);
        }
        let mut parent = unbuilt;
        while parent < end / 2 {
            let mut child = 2 * parent + 1;
            if child + 1 < end && is_less(&items[child], &items[child + 1]) {
                child += 1;
            }
            if !is_less(&items[parent], &items[child]) {
                break;
            }
            items.swap(parent, child);
            parent = child;
        }
    }
}
