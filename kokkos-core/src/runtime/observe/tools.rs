//! `KOKKOS_TOOLS_LIBS`: a tool written for C++ Kokkos, through its C interface.
//!
//! Tools are not thread-safe, and keep one stack of what has begun. So one lock is held from each begin to its end.

use super::{LaunchKind, ViewStart, Work, c_label, observers};
use crate::base::fault::is_inside_kernel;
use crate::base::{Error, ErrorKind, Result};
use crate::runtime::memory::Location;
use crate::runtime::order::{Ticket, Tickets};
use crate::runtime::queue::Queue;
use libloading::Library;
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_void};
use std::marker::PhantomData;
use std::path::Path;
use std::thread::ThreadId;
use std::time::Duration;

const INTERFACE_VERSION: u64 = 20_240_906;

#[derive(Clone, Copy)]
#[repr(C)]
struct SpaceName([u8; 64]);

/// What a tool may call.
#[repr(C)]
struct Actions {
    fence: extern "C" fn(u32),
    reserved: [usize; 31],
}

type Label = *const c_char;
type Begin = Option<unsafe extern "C" fn(Label, u32, *mut u64)>;
type End = Option<unsafe extern "C" fn(u64)>;
type Plain = Option<unsafe extern "C" fn()>;
type OnMemory = Option<unsafe extern "C" fn(SpaceName, Label, *const u8, u64)>;
type BeginCopy =
    Option<unsafe extern "C" fn(SpaceName, Label, *const u8, SpaceName, Label, *const u8, u64)>;

pub(super) struct Tool {
    /// By [`LaunchKind`].
    kernels: [(Begin, End); 3],
    fences: (Begin, End),
    copies: (BeginCopy, Plain),
    regions: (Option<unsafe extern "C" fn(Label)>, Plain),
    allocate: OnMemory,
    deallocate: OnMemory,
    finalise: Plain,
    wants_fences: bool,
    state: ReentrantMutex<State>,
}

#[derive(Default)]
struct State {
    has_ended: Cell<bool>,
    /// The thread whose regions the tool sees, and how many it has open.
    regions: Cell<Option<(ThreadId, usize)>>,
    /// For a tool that does its own fences.
    unfinished: RefCell<Tickets>,
}

fn space_name(location: Location) -> SpaceName {
    let name = match location {
        Location::Host => "Host",
        Location::Pinned => "CudaHostPinned",
        Location::Device(_) => "Cuda",
    };
    SpaceName(std::array::from_fn(|k| {
        name.as_bytes().get(k).copied().unwrap_or(0)
    }))
}

/// Eight bits for the back end, seven for the device and 17 for the instance.
fn device_id(queue: &dyn Queue) -> u32 {
    let (back_end, device) = if let Location::Device(ordinal) = queue.memory().location() {
        (2, ordinal as u32)
    } else {
        (6, 0)
    };
    back_end << 24 | (device % (1 << 7)) << 17 | (queue.track().number % (1 << 17))
}

extern "C" fn fence_everything(_: u32) {
    let state = observers().and_then(|observers| observers.tool.as_ref()?.enter());
    // A lost device is reported to the program, at its next call.
    state
        .iter()
        .flat_map(|state| state.unfinished.take())
        .for_each(|ticket| _ = ticket.wait());
}

impl Tool {
    /// As in C++ Kokkos, only the first of `paths` is loaded. A tool that forwards to others loads them itself.
    pub(super) fn load(paths: &Path) -> Result<Self> {
        let path = paths
            .to_str()
            .and_then(|paths| paths.split(';').next())
            .map_or(paths, Path::new);
        let refuse = |why: String| {
            Error::new(
                ErrorKind::Environment,
                format!(
                    "KOKKOS_TOOLS_LIBS is {paths:?}: {why}; set it to a tool's library, or unset it"
                ),
            )
        };
        // SAFETY: the user named the file as a tool, so its functions have these types. It is never unloaded.
        unsafe {
            let library = Library::new(path).map_err(|error| {
                refuse(
                    std::error::Error::source(&error)
                        .unwrap_or(&error)
                        .to_string(),
                )
            })?;
            let (library, mut found) = (Box::leak(Box::new(library)), 0);
            macro_rules! function {
                ($name:expr) => {
                    library
                        .get(format!("kokkosp_{}", $name))
                        .ok()
                        .map(|function| *function)
                        .inspect(|_| found += 1)
                };
            }
            let mut pair = |name: &str| {
                (
                    function!(format!("begin_{name}")),
                    function!(format!("end_{name}")),
                )
            };
            let mut tool = Self {
                kernels: ["parallel_for", "parallel_reduce", "parallel_scan"].map(&mut pair),
                fences: pair("fence"),
                copies: (function!("begin_deep_copy"), function!("end_deep_copy")),
                regions: (
                    function!("push_profile_region"),
                    function!("pop_profile_region"),
                ),
                allocate: function!("allocate_data"),
                deallocate: function!("deallocate_data"),
                finalise: function!("finalize_library"),
                wants_fences: true,
                state: ReentrantMutex::default(),
            };
            let initialise: Option<unsafe extern "C" fn(c_int, u64, u32, *mut c_void)> =
                function!("init_library");
            let request: Option<unsafe extern "C" fn(u32, *mut [u8; 256])> =
                function!("request_tool_settings");
            let provide: Option<unsafe extern "C" fn(u32, Actions)> =
                function!("provide_tool_programming_interface");
            if found == 0 {
                return Err(refuse("it has no `kokkosp_` function".into()));
            }
            let mut settings = std::array::from_fn(|k| u8::from(k == 0));
            initialise
                .inspect(|initialise| initialise(0, INTERFACE_VERSION, 0, std::ptr::null_mut()));
            request.inspect(|request| request(1, &mut settings));
            provide.inspect(|provide| {
                provide(
                    1,
                    Actions {
                        fence: fence_everything,
                        reserved: [0; 31],
                    },
                )
            });
            tool.wants_fences = settings[0] != 0;
            Ok(tool)
        }
    }

    /// The right to call the tool. Inside a kernel there is none: the launch has the lock.
    fn enter(&self) -> Option<ReentrantMutexGuard<'_, State>> {
        (!is_inside_kernel())
            .then(|| self.state.lock())
            .filter(|state| !state.has_ended.get())
    }

    /// # Safety
    /// This thread has entered.
    unsafe fn between<T>(
        (begin, end): (Begin, End),
        label: &str,
        queue: &dyn Queue,
        work: impl FnOnce() -> T,
    ) -> T {
        let (label, mut id) = (c_label(label), 0);
        // SAFETY: the caller's promise, and the label outlives both calls.
        begin.inspect(|begin| unsafe { begin(label.as_ptr(), device_id(queue), &mut id) });
        let outcome = work();
        // SAFETY: as above.
        end.inspect(|end| unsafe { end(id) });
        outcome
    }

    pub(super) fn around(
        &self,
        queue: &dyn Queue,
        work: Work<'_>,
        label: &str,
        after: &[Ticket],
        enqueue: &mut dyn FnMut() -> Result<Option<Ticket>>,
    ) -> Result<Option<Ticket>> {
        if self.wants_fences {
            after
                .iter()
                .chain(&queue.last_work()?)
                .try_for_each(Ticket::wait)?;
        }
        let Some(state) = self.enter() else {
            return enqueue();
        };
        let mut run = || {
            let ticket = enqueue()?;
            if self.wants_fences {
                // The work is queued, so ordering must get its ticket whatever happens.
                ticket.iter().for_each(|ticket| _ = ticket.wait());
            } else if let (Some(ticket), mut unfinished) = (&ticket, state.unfinished.borrow_mut())
            {
                unfinished.retain(|earlier| !earlier.is_finished());
                ticket.add_to(&mut unfinished);
            }
            Ok(ticket)
        };
        // SAFETY: this thread has entered, and the labels outlive the calls.
        unsafe {
            match work {
                Work::Kernel(kind, _) => {
                    Self::between(self.kernels[kind as usize], label, queue, run)
                }
                Work::OnView(..) => {
                    Self::between(self.kernels[LaunchKind::For as usize], label, queue, run)
                }
                Work::Copy { to, from, bytes } => {
                    let (labels, spaces) = (
                        [to, from].map(|side| c_label(side.label)),
                        [to, from].map(|side| space_name(side.location)),
                    );
                    self.copies.0.inspect(|begin| {
                        begin(
                            spaces[0],
                            labels[0].as_ptr(),
                            to.data,
                            spaces[1],
                            labels[1].as_ptr(),
                            from.data,
                            bytes as u64,
                        )
                    });
                    let outcome = run();
                    self.copies.1.inspect(|end| end());
                    outcome
                }
            }
        }
    }

    pub(super) fn fence(&self, queue: &dyn Queue) -> Result<()> {
        let Some(_state) = self.enter() else {
            return queue.fence();
        };
        // SAFETY: this thread has entered.
        unsafe { Self::between(self.fences, "fence", queue, || queue.fence()) }
    }

    pub(super) fn memory_changed(&self, is_new: bool, start: ViewStart<'_>, bytes: usize) {
        if let Some((_state, notify)) = self.enter().zip(if is_new {
            self.allocate
        } else {
            self.deallocate
        }) {
            // SAFETY: this thread has entered.
            unsafe {
                notify(
                    space_name(start.location),
                    c_label(start.label).as_ptr(),
                    start.data,
                    bytes as u64,
                )
            }
        }
    }

    /// `None` while another thread has a region open, since the two would not nest.
    pub(super) fn open_region(&self, name: &str) -> Option<OpenRegion<'_>> {
        let (state, thread) = (self.enter()?, std::thread::current().id());
        let (_, depth) = Some(state.regions.get().unwrap_or((thread, 0)))
            .filter(|(owner, _)| *owner == thread)?;
        state.regions.set(Some((thread, depth + 1)));
        // SAFETY: this thread has entered.
        self.regions
            .0
            .inspect(|push| unsafe { push(c_label(name).as_ptr()) });
        Some(OpenRegion(self, PhantomData))
    }

    pub(super) fn finalise(&self) {
        // A thread that is still in a kernel must not keep the process from ending.
        let Some(state) = self.state.try_lock_for(Duration::from_secs(5)) else {
            return;
        };
        let open = state.regions.take().map_or(0, |(_, depth)| depth);
        // SAFETY: this thread has the lock, and nothing calls the tool afterwards.
        std::iter::repeat_n(self.regions.1, open)
            .chain([self.finalise])
            .flatten()
            .for_each(|call| unsafe { call() });
        state.has_ended.set(true);
    }
}

/// Ends when it is dropped, on the thread that opened it.
pub(super) struct OpenRegion<'a>(&'a Tool, PhantomData<*const ()>);

impl Drop for OpenRegion<'_> {
    fn drop(&mut self) {
        let Some(state) = self.0.enter() else { return };
        state.regions.set(
            state
                .regions
                .get()
                .and_then(|(thread, depth)| (depth > 1).then_some((thread, depth - 1))),
        );
        // SAFETY: this thread has entered, and has pushed a region.
        self.0.regions.1.inspect(|pop| unsafe { pop() });
    }
}
