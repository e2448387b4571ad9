//! A reducer and the place for its result, with their types erased.

use super::layout::{UserValue, WORD};
use crate::shape::{self, LaunchKind, Profile, Shape};
use kokkos_core::Scan;
use kokkos_core::backend::ResultAddress;
use kokkos_ir::Reducing;
use std::any::TypeId;

/// What a reduction or a scan adds to a launch.
pub(crate) struct Reduce<'a> {
    /// Identifies the reducer and the type of its index.
    pub(crate) reducer: TypeId,
    pub(crate) describe: fn() -> Reducing,
    pub(crate) partial_size: usize,
    /// Appends the reducer's own value.
    pub(crate) state: UserValue<'a>,
    /// For a scan, its kind and the views that receive its prefixes.
    pub(crate) prefixes: Option<(Scan, &'a [ResultAddress])>,
    /// Where the result goes, unless there is a mailbox.
    pub(crate) targets: &'a [ResultAddress],
    /// Host memory for the result, if the host waits for it.
    pub(crate) mailbox: Option<*mut u64>,
}

impl Reduce<'_> {
    pub(crate) fn kind(&self) -> LaunchKind {
        if self.prefixes.is_some() {
            LaunchKind::Scan
        } else {
            LaunchKind::Reduce
        }
    }

    /// The bytes in which its blocks leave their partial results for each other.
    pub(crate) fn partials_bytes(&self, profile: &Profile, shape: &Shape) -> usize {
        let blocks = shape.grid.blocks;
        if self.prefixes.is_some() {
            shape::published_trees(blocks[0]) * profile.partial_size.div_ceil(4) * WORD
        } else {
            shape::partials(blocks) * profile.partial_size
        }
    }
}
