//! Seeing what happens: a trace, a profile, Kokkos Tools and NVTX. Variables switch them on when the first space is made.
//!
//! Ordering calls `Observers::around` each piece of work, which is all that tools and NVTX need. For the trace and the
//! profile, it leaves the work's [`Activity`] with this thread. A back end picks that up, and reports when it really ran.

mod lap;
mod nvtx;
mod profile;
mod region;
mod tools;
mod trace;

pub use lap::{Activity, Category, HostLap, Lap, Track, on_host};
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

#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    Kernel(LaunchKind, &'a str),
    /// What the library does, and to which view.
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

/// Tools and NVTX need a label that is not empty, and ends at its end.
fn c_label(label: &str) -> CString {
    CString::new(if label.is_empty() {
        "(no label)".into()
    } else {
        label.replace('\0', " ")
    })
    .expect("the NULs are gone")
}

/// At least one is there.
pub(crate) struct Observers {
    trace: Option<Mutex<Trace>>,
    profile: Option<Mutex<Profile>>,
    tool: Option<Tool>,
    nvtx: Option<Nvtx>,
    /// A child after `fork` is not observed. It would write into its parent's trace, and end its parent's tool.
    process: Process,
}

static OBSERVERS: OnceLock<Observers> = OnceLock::new();

/// With none, this load is all that a launch pays.
#[inline]
pub(crate) fn observers() -> Option<&'static Observers> {
    OBSERVERS
        .get()
        .filter(|observers| observers.process.is_current())
}

/// Reads the variables, once. Every new space calls this.
pub fn start() -> Result<()> {
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
    }
    static OUTCOME: OnceLock<Result<()>> = OnceLock::new();
    let begin = || {
        let parse = |text: &str| ["0", "1"].iter().position(|&known| known == text);
        let profile =
            (env::setting("KOKKOS_PROFILE", "1 or 0", parse)? == Some(1)).then(Mutex::default);
        let tool = env::path("KOKKOS_TOOLS_LIBS")
            .map(|paths| Tool::load(&paths))
            .transpose()?;
        let trace = env::path("KOKKOS_TRACE")
            .map(|path| Trace::create(&path).map(Mutex::new))
            .transpose()?;
        let nvtx = Nvtx::attach();
        if trace.is_some() || profile.is_some() || tool.is_some() || nvtx.is_some() {
            OBSERVERS.get_or_init(|| Observers {
                trace,
                profile,
                tool,
                nvtx,
                process: Process::current(),
            });
            // After the tool's own start, so that this runs before its destructors.
            atexit(finish);
        }
        Ok(())
    };
    OUTCOME.get_or_init(begin).clone()
}

extern "C" fn finish() {
    let Some(Observers {
        trace,
        profile,
        tool,
        ..
    }) = observers()
    else {
        return;
    };
    trace.iter().for_each(|trace| trace.lock().close());
    profile.iter().for_each(|profile| profile.lock().print());
    tool.iter().for_each(Tool::finalise);
}

impl Observers {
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

    #[cold]
    pub(crate) fn fence(&self, queue: &dyn Queue) -> Result<()> {
        let _range = self.nvtx.as_ref().map(|nvtx| nvtx.push("fence"));
        self.tool
            .as_ref()
            .map_or_else(|| queue.fence(), |tool| tool.fence(queue))
    }

    /// Notes that a view has been made, or dropped.
    #[cold]
    pub(crate) fn memory_changed(&self, is_new: bool, start: ViewStart<'_>, bytes: usize) {
        self.profile
            .iter()
            .for_each(|profile| profile.lock().memory_changed(is_new, start.location, bytes));
        self.tool
            .iter()
            .for_each(|tool| tool.memory_changed(is_new, start, bytes));
    }
}
