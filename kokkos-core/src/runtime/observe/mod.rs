//! Seeing what happens: a trace, a profile, Kokkos Tools and NVTX. Environment variables switch
//! them on when the first space is made.
//!
//! Ordering calls `Observers::around` for each piece of work, and that brackets the call which
//! queues it. This is all that tools and NVTX need. The trace and the profile want to know when the
//! work really ran, which only the back end can tell:
//!
//! 1. `around` leaves the work's [`Activity`] with this thread while the work is being queued.
//! 2. The back end picks it up with [`Activity::current`], and keeps it with the work.
//! 3. When the work has run, the back end calls [`Activity::report`] with the times.

mod lap;
mod launches;
mod nvtx;
mod profile;
mod region;
mod tool_interface;
mod tools;
mod trace;

pub use lap::{Activity, BatchNumber, Category, HostLap, Joining, Lap, Track, on_host};
pub(crate) use launches::LaunchFacts;
pub use region::{Region, region};

use crate::base::fork::Process;
use crate::base::{Result, env};
use crate::runtime::memory::Location;
use crate::runtime::order::Ticket;
use crate::runtime::queue::Queue;
use nvtx::Nvtx;
use parking_lot::Mutex;
use profile::Profile;
use std::ffi::CString;
use std::sync::OnceLock;
use tools::Tool;
use trace::Trace;

/// Which of `parallel_for`, `parallel_reduce` and `parallel_scan` has launched a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaunchKind {
    For,
    Reduce,
    Scan,
}

/// Where a view's elements start.
#[derive(Clone, Copy)]
pub(crate) struct ViewStart<'a> {
    pub(crate) label: &'a str,
    pub(crate) location: Location,
    pub(crate) data: *const u8,
}

/// A piece of work, as observers are told of it.
#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    /// A launch of the user's kernel, with its label.
    Kernel(LaunchKind, &'a str),
    /// What the library does, such as "fill", and the label of the view that it does it to.
    OnView(&'static str, &'a str),
    Copy {
        to: ViewStart<'a>,
        from: ViewStart<'a>,
        bytes: usize,
    },
}

impl Work<'_> {
    fn activity(self) -> Activity {
        match self {
            Self::Kernel(_, label) => Activity::new(Category::Kernel, label),
            Self::OnView(verb, view) => Activity::new(Category::Kernel, &format!("{verb} {view}")),
            Self::Copy { to, from, .. } => {
                Activity::new(Category::Copy, &format!("{} to {}", from.label, to.label))
            }
        }
    }
}

/// A label as a C string. Tools and NVTX need one that is not empty, and a NUL would cut it short.
fn c_label(label: &str) -> CString {
    let text = if label.is_empty() {
        "(no label)".into()
    } else {
        label.replace('\0', " ")
    };
    CString::new(text).expect("the NULs are gone")
}

/// The observers that are switched on, of which there is at least one.
pub(crate) struct Observers {
    trace: Option<Mutex<Trace>>,
    profile: Option<Mutex<Profile>>,
    tool: Option<Tool>,
    nvtx: Option<Nvtx>,
    /// A child after `fork` is not observed. It would write into its parent's trace, and end its
    /// parent's tool.
    process: Process,
}

static OBSERVERS: OnceLock<Observers> = OnceLock::new();

/// The observers, if there are any. With none, this one load is all that a launch pays.
#[inline]
pub(crate) fn observers() -> Option<&'static Observers> {
    OBSERVERS
        .get()
        .filter(|observers| observers.process.is_current())
}

/// Switches on the observers that the environment asks for. Every new space calls this, but only
/// the first call does anything, and the others repeat its outcome.
pub fn start() -> Result<()> {
    static OUTCOME: OnceLock<Result<()>> = OnceLock::new();
    OUTCOME.get_or_init(start_from_environment).clone()
}

fn start_from_environment() -> Result<()> {
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
    }

    let profile = match env::switch("KOKKOS_PROFILE")? {
        Some(true) => Some(Mutex::default()),
        Some(false) | None => None,
    };
    let tool = match env::path("KOKKOS_TOOLS_LIBS") {
        Some(paths) => Some(Tool::load(&paths)?),
        None => None,
    };
    let trace = match env::destination("KOKKOS_TRACE", "kokkos-trace-%p.json") {
        Some(path) => Some(Mutex::new(Trace::create(&path)?)),
        None => None,
    };
    let nvtx = Nvtx::attach();
    if trace.is_none() && profile.is_none() && tool.is_none() && nvtx.is_none() {
        return Ok(());
    }
    OBSERVERS.get_or_init(|| Observers {
        trace,
        profile,
        tool,
        nvtx,
        process: Process::current(),
    });
    // Exit handlers run in reverse order. The tool has been loaded by now, so ours runs before the
    // tool's own destructors.
    atexit(finish);
    Ok(())
}

/// Ends the Kokkos Tool now, and not at the exit. One that uses MPI must end before MPI does.
pub fn finalise_tool() {
    if let Some(observers) = observers()
        && let Some(tool) = &observers.tool
    {
        tool.finalise();
    }
}

/// Ends the observers when the process exits.
extern "C" fn finish() {
    let Some(observers) = observers() else {
        return;
    };
    if let Some(trace) = &observers.trace {
        trace.lock().close();
    }
    if let Some(profile) = &observers.profile {
        profile.lock().print();
    }
    finalise_tool();
}

impl Observers {
    /// Whether one of them needs to know when work ran.
    fn takes_times(&self) -> bool {
        self.trace.is_some() || self.profile.is_some()
    }

    /// Calls `enqueue`, which queues `work` behind `after`, or does it on the host.
    #[cold]
    pub(crate) fn around(
        &self,
        queue: &dyn Queue,
        work: Work<'_>,
        after: &[Ticket],
        enqueue: &mut dyn FnMut() -> Result<Option<Ticket>>,
    ) -> Result<Option<Ticket>> {
        let activity = work.activity();
        let _range = self.nvtx.as_ref().map(|nvtx| nvtx.push(&activity.label));
        let mut timed = || {
            if self.takes_times() {
                activity.during(enqueue)
            } else {
                enqueue()
            }
        };
        match &self.tool {
            Some(tool) => tool.around(queue, work, &activity.label, after, &mut timed),
            None => timed(),
        }
    }

    /// Whether a Kokkos Tool has every piece of work waited for.
    pub(crate) fn has_fencing_tool(&self) -> bool {
        self.tool.as_ref().is_some_and(Tool::wants_fences)
    }

    /// Whether [`launched`](Self::launched) has any use for a launch.
    pub(crate) fn has_profile(&self) -> bool {
        self.profile.is_some()
    }

    /// Tells the profile of a launch that this thread is about to queue.
    pub(crate) fn launched(&self, label: &str, launch: &LaunchFacts<'_>) {
        if let Some(profile) = &self.profile {
            profile.lock().add_launch(label, launch);
        }
    }

    /// Fences `queue`, and shows that to a tool and to NVTX.
    #[cold]
    pub(crate) fn fence(&self, queue: &dyn Queue) -> Result<()> {
        let _range = self.nvtx.as_ref().map(|nvtx| nvtx.push("fence"));
        match &self.tool {
            Some(tool) => tool.fence(queue),
            None => queue.fence(),
        }
    }

    /// Notes that a view has been made, or dropped.
    #[cold]
    pub(crate) fn memory_changed(&self, is_new: bool, start: ViewStart<'_>, bytes: usize) {
        if let Some(profile) = &self.profile {
            profile.lock().memory_changed(is_new, start.location, bytes);
        }
        if let Some(tool) = &self.tool {
            tool.memory_changed(is_new, start, bytes);
        }
    }
}
