//! Streams, and what their work needs.

pub(crate) mod fault;
pub(crate) mod output;
pub(crate) mod queue;
pub(crate) mod resources;
pub(crate) mod stamp;
pub(crate) mod stopwatch;
