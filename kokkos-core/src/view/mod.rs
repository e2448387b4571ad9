//! Arrays in any memory.
//!
//! Invariants of every [`Window`]:
//! 1. Each index within its extents names an initialised `T` in its allocation, once the work queued
//!    before it has run.
//! 2. No two indices name the same element, unless it can only be read.
//! 3. Its box holds all of those elements, and the allocation outlives it.
//! 4. While it can be borrowed mutably, no other window that can be used shares an element with it.

#[cfg(feature = "ndarray")]
mod arrays;
mod atomic;
mod borrowed;
mod chunks;
mod elements;
mod field;
mod index;
mod own;
mod owner;
mod raw;
mod read;
mod reference;
mod representation;
mod reshape;
mod shared;
mod slice;
mod span;
mod window;

pub(crate) use atomic::{merge_private_copy, start_private_copy};
pub(crate) use borrowed::check_len;
pub use borrowed::{BorrowedView, BorrowedViewMut};
pub use chunks::{Chunks, ChunksMut};
pub use elements::Elements;
pub(crate) use index::Integer;
pub use index::{Hoisted, ViewIndex};
pub use own::OwnSpan;
pub use owner::{View, create_mirror};
pub use raw::{Loan, RawView, submit_foreign};
pub use read::HostView;
pub use reference::{SubView, SubViewMut, ViewRef};
pub use shared::SharedSpan;
pub(crate) use slice::Rank;
pub use slice::SliceArg;
pub(crate) use span::{RawSpan, shape_methods};
pub use span::{Span, SpanMut};
pub(crate) use window::Window;
