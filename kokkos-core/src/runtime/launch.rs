//! What a back end is told about one launch of a kernel.

use super::hints::Hints;
use super::leaves::Leaves;
use super::order::{Accesses, Ticket};
use kokkos_ir::analyse::Derivation;
use kokkos_ir::program::SiteId;
use std::ops::Range;

/// One launch over a box that is not empty.
pub struct Launch<'a> {
    /// The user's name for it.
    pub label: &'a str,
    /// Launches have the same number here only if they have the same kernel and ranges, and the
    /// same integers among their captures.
    pub outline: u64,
    /// Its indices on each axis.
    pub ranges: &'a [Range<usize>],
    /// Its indices in the order of a reduction.
    pub leaves: &'a Leaves,
    /// The fast box: the part of each range in which the proven checks pass. It may be empty.
    pub fast: &'a [Range<usize>],
    /// What the range analysis has found out about this launch, if it has looked at it.
    pub derivation: Option<&'static Derivation>,
    /// Roughly the operations of one index, or `None` if a loop makes that unknowable.
    pub cost: Option<u32>,
    /// Whether the first index should vary fastest, and not the last.
    pub first_is_inner: bool,
    /// Whether the first index varies fastest in memory. A reduction's order is fixed, so this may
    /// hold though `first_is_inner` does not.
    pub first_is_inner_in_memory: bool,
    /// Whether the strides are 1 where [`Proof::for_walk`](crate::kernel::Proof::for_walk) says so.
    pub has_unit_strides: bool,
    /// Whether the extents and strides of all its views are below
    /// [`SHORT_INDEX_LIMIT`](kokkos_ir::program::SHORT_INDEX_LIMIT).
    pub has_short_views: bool,
    /// What the policy suggests.
    pub hints: &'a Hints,
    /// The bytes of each scratch array.
    pub scratch: &'a [usize],
    /// The size of the values that running it on a CPU moves about: captures, elements and results.
    /// It tells how much stack a thread needs.
    pub value_bytes: usize,
    /// What it touches.
    pub accesses: Accesses<'a>,
    /// The work that it must follow.
    pub after: &'a [Ticket],
}

impl Launch<'_> {
    /// The checks that cannot fail in the fast box.
    pub fn proven(&self) -> &'static [SiteId] {
        self.derivation.map_or(&[], |derivation| &derivation.proven)
    }

    /// A key for [`proven`](Self::proven), among the launches of one kernel.
    #[inline]
    pub fn proof_class(&self) -> Option<usize> {
        self.derivation.map(|derivation| derivation.class)
    }

    /// How many indices it has.
    pub fn count(&self) -> usize {
        self.ranges.iter().map(Range::len).product()
    }
}
