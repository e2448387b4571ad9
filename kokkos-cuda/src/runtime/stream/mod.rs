//! Streams: the work that is queued on them, what it needs, and what it reports when it has run.

mod events;
pub(crate) mod fault;
pub(super) mod output;
mod pool;
mod queue;
mod resources;
mod stamp;
mod stopwatch;

pub(super) use pool::StreamPool;
pub(super) use queue::{StreamQueue, Submission, wait_until};
pub(super) use resources::slot;
pub(super) use stamp::TimedEvent;
