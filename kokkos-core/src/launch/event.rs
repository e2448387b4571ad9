//! Points in an instance's queue.

use crate::base::fault::refuse_inside_kernel;
use crate::base::{Error, Result};
use crate::runtime::order::Ticket;
use crate::runtime::queue::Stamp;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A point in an instance's queue, from [`record`](crate::ExecutionSpace::record).
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let mut x = View::<f64>::zeros(&space, "x", [1000])?;
/// let start = space.record()?;
/// fill(&space, &mut x, 1.0)?;
/// let end = space.record()?;
/// end.synchronize()?;
/// assert!(end.is_complete()?);
/// println!("the fill took {:?}", end.elapsed_since(&start)?);
/// # Ok::<(), kokkos::Error>(())
/// ```
#[derive(Clone)]
pub struct Event {
    pub(crate) ticket: Ticket,
    pub(crate) stamp: Arc<dyn Stamp>,
}

impl Event {
    /// Whether the work before it has finished.
    pub fn is_complete(&self) -> Result<bool> {
        self.ticket.poll()
    }

    /// Blocks until the work before it has finished. Faults are left to fences and reads.
    pub fn synchronize(&self) -> Result<()> {
        refuse_inside_kernel()?;
        self.ticket.wait()
    }

    /// Waits for both events, and gives the time from `earlier` to this one, or zero if this came
    /// first.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        earlier.synchronize()?;
        self.synchronize()?;
        let Some(elapsed) = self.stamp.since(&*earlier.stamp)? else {
            let message =
                "these events have different clocks; record both on the CPU or on one GPU";
            return Err(Error::invalid(message.into()));
        };
        Ok(elapsed)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("position", &self.ticket.number())
            .finish_non_exhaustive()
    }
}
