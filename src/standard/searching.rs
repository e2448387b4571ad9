//! The methods that search a slice.

use kokkos_core::device_data::DeviceType;
use kokkos_core::probe::{BuiltinOperand, EQUALS, Operator};
use kokkos_macros::standard_methods;
use std::cmp::Ordering;

#[standard_methods]
impl<T: DeviceType> SearchMethods<T> for [T] {
    fn contains(&self, value: &T) -> bool
    where
        T: PartialEq + Operator<EQUALS, T>,
    {
        self.iter().any(|item| *item == *value)
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd + BuiltinOperand,
    {
        (1..self.len()).all(|position| self[position - 1] <= self[position])
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let mut start = 0;
        let mut end = self.len();
        while start < end {
            let middle = start + (end - start) / 2;
            if is_before(&self[middle]) {
                start = middle + 1;
            } else {
                end = middle;
            }
        }
        start
    }

    // Of several matches, this finds the first.
    fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut compare: F) -> Result<usize, usize> {
        let position = self.partition_point(|item| compare(item).is_lt());
        if position < self.len() && compare(&self[position]).is_eq() {
            Ok(position)
        } else {
            Err(position)
        }
    }

    fn binary_search(&self, value: &T) -> Result<usize, usize>
    where
        T: Ord + BuiltinOperand,
    {
        self.binary_search_by(|item| item.cmp(value))
    }

    fn binary_search_by_key<K, F>(&self, wanted: &K, mut key: F) -> Result<usize, usize>
    where
        K: Ord + BuiltinOperand,
        F: FnMut(&T) -> K,
    {
        self.binary_search_by(|item| key(item).cmp(wanted))
    }
}
