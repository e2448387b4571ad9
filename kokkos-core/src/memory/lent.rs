//! The copies of an allocation's views that captured structs refer to: one for each distinct slice.

use crate::order::MAX_RANK;
use parking_lot::Mutex;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// A copy's type, its first element's address, and its extents and strides.
type Key = (TypeId, usize, [[usize; MAX_RANK]; 2]);

#[derive(Default)]
pub(crate) struct LentCopies(Mutex<BTreeMap<Key, Arc<dyn Send + Sync>>>);

impl LentCopies {
    /// The copy stays at its address as long as `self` lives, and its destructor never runs.
    pub(crate) fn find_or_make<V: Send + Sync + 'static, const N: usize>(
        &self,
        address: usize,
        extents: &[usize; N],
        strides: &[usize; N],
        make: impl FnOnce() -> V,
    ) -> *const V {
        let padded = |values: &[usize; N]| std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(0));
        let (key, mut copies) = ((TypeId::of::<V>(), address, [extents, strides].map(padded)), self.0.lock());
        Arc::as_ptr(copies.entry(key).or_insert_with(|| Arc::new(ManuallyDrop::new(make())))).cast()
    }
}
