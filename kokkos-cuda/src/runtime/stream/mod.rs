//! Streams: the work that is queued on them, what it needs, and what it reports when it has run.

mod batch;
mod events;
pub(crate) mod fault;
mod launcher;
pub(super) mod output;
mod pool;
mod queue;
mod reporting;
mod resources;
mod stamp;
mod stopwatch;
mod submission;

pub(super) use batch::{BatchKernels, DiscardedGraphs, Offer, Part, Sharing};
pub(super) use launcher::Launcher;
pub(super) use pool::StreamPool;
pub(super) use queue::{StreamQueue, wait_until};
pub(super) use reporting::slot;
pub(super) use resources::Workspace;
pub(super) use stamp::TimedEvent;
pub(super) use submission::Submission;
