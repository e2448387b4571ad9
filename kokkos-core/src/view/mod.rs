//! Arrays in any memory.
//!
//! Invariants of every [`Window`]:
//! 1. Each index within its extents names an initialised `T` in its allocation, once the work queued
//!    before it has run.
//! 2. No two indices name the same element, and its elements are contiguous in row-major order.
//! 3. Its region holds all of those elements, and the allocation outlives it.
//! 4. While it can be borrowed mutably, no other window that can be used shares an element with it.

mod chunks;
mod field;
mod index;
mod owner;
mod read;
mod reference;
mod slice;
mod span;
mod window;

pub use chunks::{Chunks, ChunksMut};
pub use index::{Hoisted, ViewIndex};
pub use owner::{View, create_mirror};
pub use reference::{SubView, SubViewMut, ViewRef};
pub use slice::SliceArg;
pub(crate) use span::RawSpan;
pub use span::{Span, SpanMut};
pub use window::Placement;
pub(crate) use window::Window;
