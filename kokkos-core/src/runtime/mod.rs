//! Memory, queues, and the ordering of the work on them. Nothing here knows a view's element type.
//!
//! These modules use one another, because their subjects do: an allocation tracks the work
//! that uses it, a queue allocates memory and a memory opens queues, and observers watch all three.

pub(crate) mod batch;
pub(crate) mod hints;
pub(crate) mod launch;
pub(crate) mod leaves;
pub(crate) mod memory;
#[doc(hidden)]
pub mod observe;
pub(crate) mod order;
pub(crate) mod queue;
