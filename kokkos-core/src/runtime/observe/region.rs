//! Parts of a program that the user names.

use super::nvtx::NvtxRange;
use super::tools::OpenRegion;
use super::{Category, HostLap, observers, on_host, start};
use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, Weak};

thread_local! {
    /// The names of the regions that this thread has started, the latest last. A region may end in
    /// any order, so it is not taken off the list, but lets its name die.
    static STARTED: RefCell<Vec<Weak<str>>> = const { RefCell::new(Vec::new()) };
}

/// A named part of a program, which ends when this is dropped. See [`region`].
#[must_use = "the region ends when this is dropped"]
pub struct Region {
    _name: Option<Arc<str>>,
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
    let has_profile = observers.is_some_and(|observers| observers.has_profile());
    Region {
        _name: has_profile.then(|| note_start(name)),
        _lap: on_host(Category::Region, name),
        _range: nvtx.map(|nvtx| nvtx.push(name)),
        _tool: tool.and_then(|tool| tool.open_region(name)),
    }
}

fn note_start(name: &str) -> Arc<str> {
    let name: Arc<str> = name.into();
    // The list is gone if this thread is ending.
    let _ = STARTED.try_with(|started| {
        let mut started = started.borrow_mut();
        started.retain(|earlier| earlier.strong_count() > 0);
        started.push(Arc::downgrade(&name));
    });
    name
}

/// The name of the latest region of this thread that has not ended.
pub(super) fn innermost_region() -> Option<Arc<str>> {
    let latest = STARTED.try_with(|started| started.borrow().iter().rev().find_map(Weak::upgrade));
    // The profile gets a copy, since keeping this name would keep the region open.
    Some(Arc::from(&*latest.ok()??))
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Region").finish_non_exhaustive()
    }
}
