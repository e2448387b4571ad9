//! Arrays in any memory.
//!
//! # The types
//!
//! A [`Window`] says which elements of an allocation a view shows. [`View`] owns its allocation,
//! [`SubView`] and [`SubViewMut`] borrow a part of another view, and [`BorrowedView`] and
//! [`BorrowedViewMut`] borrow the caller's memory. Each holds a window and derefs to [`ViewRef`],
//! which has most of the methods.
//!
//! A view's elements may be on a device, or in use by queued work, so a view cannot simply be
//! indexed. A *span* can. One exists only while its elements are on the host and no conflicting
//! work is pending: inside a kernel, or after a wait such as that of [`ViewRef::host`].
//!
//! # Invariants
//!
//! The unsafe code of this crate relies on these, which hold for every [`Window`]:
//!
//! 1. Each index within its extents names an initialised `T` in its allocation, once the work
//!    queued before it has run.
//! 2. No two indices name the same element, unless it can only be read.
//! 3. Its box, by which work on it is ordered, holds all of those elements, and the allocation
//!    outlives it.
//! 4. While it can be borrowed mutably, no other window that can be used shares an element with it.
//! 5. Its size in bytes fits an `isize`, even with each extent of 0 counted as 1. So no product of
//!    its extents overflows.
//!
//! A window starts out as the whole of a new or borrowed allocation, whose extents have passed
//! `owner::measure` (5), and whose maker promises 1 and 2. The methods of [`Window`] derive all
//! others from it, and preserve 1 to 3. The lifetimes of subviews give 4, together with the check
//! for overlap in [`ViewRef::slices_mut`].

#[cfg(feature = "ndarray")]
mod arrays;
mod atomic;
mod borrowed;
mod chunks;
mod elements;
mod field;
mod index;
mod integer;
mod own;
mod owner;
mod parts;
mod raw;
mod read;
mod reference;
mod representation;
mod reshape;
mod rows;
mod scatter;
mod shared;
mod slice;
mod span;
mod sum_cache;
mod updated;
mod window;

pub(crate) use atomic::{merge_private_copy, start_private_copy};
pub(crate) use borrowed::check_len;
pub use borrowed::{BorrowedView, BorrowedViewMut};
pub use chunks::{Chunks, ChunksMut};
pub use elements::{Elements, InnerAxis};
pub(crate) use index::Coordinate;
pub use index::{Hoisted, ViewIndex};
pub use integer::Integer;
pub use own::OwnSpan;
pub use owner::{View, create_mirror};
pub(crate) use parts::Sliceable;
pub use raw::{Loan, RawView, submit_foreign};
pub use read::HostView;
pub use reference::{SubView, SubViewMut, ViewRef};
pub use rows::{OwnRows, Rows, RowsMut};
pub use scatter::ScatterSpan;
pub use shared::SharedSpan;
pub(crate) use shared::Updates;
pub(crate) use slice::Rank;
pub use slice::SliceArg;
pub(crate) use span::{RawSpan, shape_methods};
pub use span::{Span, SpanMut};
pub use sum_cache::SumCache;
pub use updated::UpdatedView;
pub(crate) use window::Window;
