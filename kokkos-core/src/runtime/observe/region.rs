//! Parts of a program that the user names.

use super::nvtx::NvtxRange;
use super::tools::OpenRegion;
use super::{Category, HostLap, observers, on_host, start};
use std::fmt;

/// A named part of a program, which ends when this is dropped. See [`region`].
#[must_use = "the region ends when this is dropped"]
pub struct Region {
    _lap: Option<HostLap>,
    _range: Option<NvtxRange<'static>>,
    _tool: Option<OpenRegion<'static>>,
}

/// Starts a region for traces, profiles, Kokkos Tools and Nsight, as in
/// `let _solving = region("solve");`.
///
/// It covers this thread's time. It does not wait, so work that it queued may run after it.
///
/// ```
/// # use kokkos::prelude::*;
/// # let space = Space::auto()?;
/// let setting_up = kokkos::region("set up");
/// let x = View::<f64>::zeros(&space, "x", [1000])?;
/// drop(setting_up);
/// # Ok::<(), kokkos::Error>(())
/// ```
pub fn region(name: &str) -> Region {
    // This cannot return an error, so a wrong variable is left for the first space to report.
    let observers = start().ok().and(observers());
    let nvtx = observers.and_then(|observers| observers.nvtx.as_ref());
    let tool = observers.and_then(|observers| observers.tool.as_ref());
    Region {
        _lap: on_host(Category::Region, name),
        _range: nvtx.map(|nvtx| nvtx.push(name)),
        _tool: tool.and_then(|tool| tool.open_region(name)),
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Region").finish_non_exhaustive()
    }
}
