//! How two pieces of held work are related.
//!
//! Ordering only asks which *queues* new work must follow. A back end that holds work back needs
//! more: which pieces of its own queue may run side by side, and which may be *fused*, so that each
//! index runs through one kernel and then the next without waiting for the other indices.
//!
//! For example, take these kernels over one range:
//!
//! | Earlier | Later | Relation |
//! |---|---|---|
//! | `y[i] = x[i]` | `w[i] = z[i]` | [`Apart`](Relation::Apart) |
//! | `y[i] = x[i]` | `w[i] = x[i + 1]` | [`ReadTogether`](Relation::ReadTogether) |
//! | `y[i] = x[i]` | `x[i] = 2.0 * y[i]` | [`IndexByIndex`](Relation::IndexByIndex) |
//! | `y[i] = x[i]` | `w[i] = y[i + 2]` | [`Within(2)`](Relation::Within) |
//! | `y[i] = x[i]` | `w[i] = y[k[i]]` | [`Ordered`](Relation::Ordered) |
//!
//! The third is `Within(1)` if its `y` is the slice `1..` of the first's, since index 5 of one
//! kernel then meets index 6 of the other. So subscripts are compared in the owner's coordinates.

use super::{Access, IndexBox, Mode};
use crate::runtime::memory::{Fit, Placement};
use kokkos_ir::syntax::Usage;

/// Kernels with more indices than these are never fused.
const MAX_FUSED_AXES: usize = 3;

/// What later work has in common with earlier work. Each allows less than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// They touch no common element.
    Apart,
    /// They have elements in common, which both only read.
    ReadTogether,
    /// Each index of the later must follow the same index of the earlier, and no other.
    IndexByIndex,
    /// Each must follow those that are at most so far from it on every axis, which is not 0.
    Within(usize),
    /// The later must follow all of the earlier.
    Ordered,
}

impl Relation {
    /// Whether the two may run at the same time.
    pub fn is_independent(self) -> bool {
        self <= Self::ReadTogether
    }
}

/// The views that the work which is being queued touches.
#[derive(Clone, Copy)]
pub struct Accesses<'a> {
    list: Option<&'a [Access<'a>]>,
    /// How a kernel uses its captures, and how many indices it has.
    kernel: Option<(&'static [Usage], usize)>,
}

impl<'a> Accesses<'a> {
    /// Those of work that may touch anything.
    pub const UNKNOWN: Self = Self {
        list: None,
        kernel: None,
    };

    /// Those of work that touches no view.
    pub const NONE: Self = Self {
        list: Some(&[]),
        kernel: None,
    };

    /// Those of one of the library's own operations.
    pub(crate) fn of(list: &'a [Access<'a>]) -> Self {
        Self {
            list: Some(list),
            kernel: None,
        }
    }

    /// Those of a kernel with `rank` indices.
    pub(crate) fn of_kernel(list: &'a [Access<'a>], usages: &'static [Usage], rank: usize) -> Self {
        Self {
            list: Some(list),
            kernel: Some((usages, rank)),
        }
    }

    /// Appends words to `key` that stand for these accesses. If two give the same words, their
    /// [`Touches`] are the same.
    pub fn add_to_key(self, key: &mut Vec<usize>) {
        let Some(list) = self.list else { return };
        let (usages, rank) = self.kernel.unwrap_or_default();
        key.extend([usages.as_ptr().addr(), usages.len(), rank]);
        for access in list {
            let view = access.view;
            let own_rank = access.index_box.rank();
            key.extend([
                std::ptr::from_ref(view.allocation()).addr(),
                access.capture.unwrap_or(usize::MAX),
                own_rank << 16 | (view.fit as usize) << 8 | access.mode as usize,
            ]);
            for axis in 0..own_rank {
                let range = access.index_box.range(axis);
                let origin = view.index_box.start(axis);
                key.extend([view.axes[axis].into(), origin, range.start, range.end]);
            }
        }
    }
}

/// Where a kernel's indices lie in an allocation: index `k` uses only elements whose coordinate on
/// the owner's axis `axes[k]` is at most `radius` from that index plus `origins[k]`.
#[derive(Clone, Copy, Default)]
struct Alignment {
    axes: [u8; MAX_FUSED_AXES],
    radius: u32,
    origins: [usize; MAX_FUSED_AXES],
}

impl Alignment {
    /// That of `view`, if a kernel with `rank` indices uses it only near those.
    #[inline]
    fn of(view: &Placement, usage: &Usage, rank: usize) -> Option<Self> {
        if view.fit != Fit::Exact || rank > MAX_FUSED_AXES {
            return None;
        }
        let mut alignment = Self::default();
        for index in 0..rank {
            let (own_axis, radius) = usage.axis_near(index)?;
            let axis = view.axes[own_axis];
            alignment.radius = alignment.radius.max(radius);
            alignment.axes[index] = axis;
            alignment.origins[index] = view.index_box.start(axis.into());
        }
        Some(alignment)
    }

    /// How far apart on any axis an index of each kernel can be, if they touch the same element.
    #[inline]
    fn distance(&self, other: &Self) -> Option<usize> {
        if self.axes != other.axes {
            return None;
        }
        let mut shift = 0;
        for (own, other) in self.origins.into_iter().zip(other.origins) {
            shift = own.abs_diff(other).max(shift);
        }
        shift.checked_add(self.radius as usize + other.radius as usize)
    }
}

/// An [`Access`] that borrows nothing.
struct Touch {
    /// The address of the allocation. One that is reused can only make work seem related.
    allocation: usize,
    is_write: bool,
    capture: Option<usize>,
    alignment: Option<Alignment>,
    index_box: IndexBox,
}

impl Touch {
    #[inline]
    fn overlaps(&self, other: &Self) -> bool {
        self.allocation == other.allocation && self.index_box.overlaps(&other.index_box)
    }
}

/// What one piece of held work touches. It keeps no view alive.
#[derive(Default)]
pub struct Touches {
    list: Vec<Touch>,
    is_unknown: bool,
}

impl Touches {
    /// Becomes the record of `accesses`, in the memory that it has.
    pub fn assign(&mut self, accesses: Accesses<'_>) {
        self.is_unknown = accesses.list.is_none();
        self.list.clear();
        let touch = |access: &Access<'_>| {
            let alignment = match (access.capture, accesses.kernel) {
                (Some(capture), Some((usages, rank))) => {
                    Alignment::of(access.view, &usages[capture], rank)
                }
                _ => None,
            };
            Touch {
                allocation: std::ptr::from_ref(access.view.allocation()).addr(),
                is_write: access.mode != Mode::Read,
                capture: access.capture,
                alignment,
                index_box: access.index_box,
            }
        };
        let list = accesses.list.unwrap_or_default();
        self.list.extend(list.iter().map(touch));
    }

    /// How this work is related to `earlier`. What that says about indices has a meaning only if
    /// the two are kernels over the same ones.
    #[inline]
    pub fn relation(&self, earlier: &Self) -> Relation {
        if self.is_unknown || earlier.is_unknown {
            return Relation::Ordered;
        }
        let mut relation = Relation::Apart;
        for own in &self.list {
            for other in earlier.list.iter().filter(|other| own.overlaps(other)) {
                if !own.is_write && !other.is_write {
                    relation = relation.max(Relation::ReadTogether);
                    continue;
                }
                let alignments = own.alignment.as_ref().zip(other.alignment.as_ref());
                relation = match alignments.and_then(|(own, other)| own.distance(other)) {
                    Some(0) => relation.max(Relation::IndexByIndex),
                    Some(distance) => relation.max(Relation::Within(distance)),
                    None => return Relation::Ordered,
                };
            }
        }
        relation
    }

    /// The captures that this kernel writes, and that `other` touches too.
    pub fn written_captures_in<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> {
        let is_shared =
            |own: &&Touch| own.is_write && other.list.iter().any(|other| own.overlaps(other));
        let shared = self.list.iter().filter(is_shared);
        shared.filter_map(|touch| touch.capture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::memory::{Allocation, HostMemory};
    use kokkos_ir::syntax::{Subscript, Write};

    const I: Subscript = near(0, 0);
    const J: Subscript = near(1, 0);

    const fn near(index: usize, offset: i32) -> Subscript {
        Subscript::Near { index, offset }
    }

    fn touches(view: &Placement, write: Write, sites: &[&[Subscript]], rank: usize) -> Touches {
        let sites: Vec<&'static [Subscript]> =
            sites.iter().map(|site| &*site.to_vec().leak()).collect();
        let usage = Usage {
            name: "v",
            write,
            escapes: false,
            sites: sites.leak(),
            is_lent: false,
        };
        let mode = match write {
            Write::Never => Mode::Read,
            _ => Mode::Update,
        };
        let mut access = Access::whole(view, mode);
        access.capture = Some(0);
        let mut touches = Touches::default();
        touches.assign(Accesses::of_kernel(&[access], vec![usage].leak(), rank));
        touches
    }

    #[test]
    fn only_the_same_elements_at_the_same_indices_are_fused() {
        let layout = std::alloc::Layout::new::<()>();
        // SAFETY: there is no block.
        let allocation = unsafe { Allocation::new("v", &HostMemory, None, layout) };
        let whole = Placement::whole(&allocation, &[10, 10]);
        let top = whole.part(&[0..5, 0..10]);
        let shifted = whole.part(&[1..6, 0..10]);
        let bottom = whole.part(&[5..10, 0..10]);
        let mut reshaped = top;
        reshaped.fit = Fit::Reshaped;

        let writer = touches(&top, Write::Blind, &[&[I, J]], 2);
        let cases: [(&Placement, Write, &[&[Subscript]], Relation); 8] = [
            (&whole, Write::Never, &[&[I, J]], Relation::IndexByIndex),
            (&top, Write::Always, &[&[I, J]], Relation::IndexByIndex),
            (&bottom, Write::Always, &[&[I, J]], Relation::Apart),
            (&shifted, Write::Never, &[&[I, J]], Relation::Within(1)),
            (&reshaped, Write::Never, &[&[I, J]], Relation::Ordered),
            (&top, Write::Never, &[&[J, I]], Relation::Ordered),
            (&top, Write::Shared, &[&[I, J]], Relation::Ordered),
            (
                &shifted,
                Write::Never,
                &[&[I, J], &[near(0, 2), near(1, -1)]],
                Relation::Within(3),
            ),
        ];
        for (view, write, sites, expected) in cases {
            let other = touches(view, write, sites, 2);
            assert_eq!(other.relation(&writer), expected, "{write:?} {sites:?}");
            assert_eq!(writer.relation(&other), expected, "{write:?} {sites:?}");
        }

        let row_writer = touches(&top, Write::Always, &[&[I, Subscript::Other]], 1);
        let row_reader = touches(&top, Write::Never, &[&[I, near(0, 1)]], 1);
        let column_reader = touches(&top, Write::Never, &[&[Subscript::Other, I]], 1);
        assert_eq!(row_reader.relation(&row_writer), Relation::IndexByIndex);
        assert_eq!(column_reader.relation(&row_writer), Relation::Ordered);
        assert_eq!(column_reader.relation(&row_reader), Relation::ReadTogether);

        let mut unknown = Touches::default();
        unknown.assign(Accesses::UNKNOWN);
        assert_eq!(Touches::default().relation(&unknown), Relation::Ordered);
    }
}
