//! `KOKKOS_TOOLS_LIBS`: a tool written for C++ Kokkos, through its C interface.
//!
//! Tools are not thread-safe, and keep one stack of what has begun. So a thread must *enter* the
//! tool before it calls it, which takes a lock, and it keeps that lock from each begin to its end.
//! The lock is reentrant, because a tool may call us back to ask for a fence.
//!
//! Most tools time a kernel by reading a clock at its begin and its end. For those, we wait for the
//! earlier work before the begin, and for the kernel before the end. A tool can turn that off, and
//! ask for fences when it needs them.

use super::tool_interface::{Bracket, Callbacks, SpaceName, device_id};
use super::{LaunchKind, ViewStart, Work, c_label, observers};
use crate::base::fault::is_inside_kernel;
use crate::base::{Error, ErrorKind, Result};
use crate::runtime::order::{Ticket, Tickets, wait_for_all};
use crate::runtime::queue::Queue;
use libloading::Library;
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::path::Path;
use std::thread::ThreadId;
use std::time::Duration;

/// A tool that has been loaded and started.
pub(super) struct Tool {
    callbacks: Callbacks,
    /// Whether we wait around each piece of work.
    wants_fences: bool,
    state: ReentrantMutex<State>,
}

#[derive(Default)]
struct State {
    /// Whether the tool has been finalised, after which nothing may call it.
    has_ended: Cell<bool>,
    /// The thread whose regions the tool sees, and how many it has open.
    regions: Cell<Option<(ThreadId, usize)>>,
    /// The work that a fence must wait for, if the tool asks for its own fences.
    unfinished: RefCell<Tickets>,
}

/// What a tool calls to ask for a fence.
extern "C" fn fence_everything(_device_id: u32) {
    if let Some(observers) = observers()
        && let Some(tool) = &observers.tool
        && let Some(state) = tool.enter()
    {
        for ticket in state.unfinished.take() {
            // A lost device is reported to the program, at its next call.
            let _ = ticket.wait();
        }
    }
}

impl Tool {
    /// Loads and starts the first of `paths`, which are separated by semicolons. As in C++ Kokkos,
    /// a tool that forwards to the others loads them itself.
    pub(super) fn load(paths: &Path) -> Result<Self> {
        let path = match paths.to_str().and_then(|paths| paths.split_once(';')) {
            Some((first, _)) => Path::new(first),
            None => paths,
        };
        let refuse = |why: &str| {
            let advice = "set it to a tool's library, or unset it";
            let message = format!("KOKKOS_TOOLS_LIBS is {paths:?}: {why}; {advice}");
            Error::new(ErrorKind::Environment, message)
        };
        // SAFETY: the user named the file as a tool, which is made to be loaded.
        let library = unsafe { Library::new(path) }.map_err(|error| {
            // The system's own words, which name the cause, are in the error's source.
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            refuse(&cause.to_string())
        })?;
        // Its functions are called until the process ends, so it is never unloaded.
        let library = Box::leak(Box::new(library));
        // SAFETY: the user named the file as a tool, so its functions have the interface's types.
        let Some(callbacks) = (unsafe { Callbacks::find(library) }) else {
            return Err(refuse("it has no `kokkosp_` function"));
        };
        // SAFETY: it has only just been loaded.
        let wants_fences = unsafe { callbacks.start(fence_everything) };
        Ok(Self {
            callbacks,
            wants_fences,
            state: ReentrantMutex::default(),
        })
    }

    /// Takes the right to call the tool, unless it must not be called now.
    fn enter(&self) -> Option<ReentrantMutexGuard<'_, State>> {
        // The thread that launched this kernel may have the lock, and be waiting for the kernel.
        if is_inside_kernel() {
            return None;
        }
        let state = self.state.lock();
        if state.has_ended.get() {
            return None;
        }
        Some(state)
    }

    pub(super) fn wants_fences(&self) -> bool {
        self.wants_fences
    }

    /// Calls `enqueue`, which queues `work` behind `after`, between the tool's begin and end.
    pub(super) fn around(
        &self,
        queue: &dyn Queue,
        work: Work<'_>,
        label: &str,
        after: &[Ticket],
        enqueue: &mut dyn FnMut() -> Result<Option<Ticket>>,
    ) -> Result<Option<Ticket>> {
        // This wait comes before the lock, so that other threads can use the tool meanwhile.
        if self.wants_fences {
            let last_work = queue.last_work()?;
            wait_for_all(after)?;
            wait_for_all(last_work.as_slice())?;
        }
        let Some(state) = self.enter() else {
            return enqueue();
        };
        let run = || {
            let ticket = enqueue()?;
            if let Some(ticket) = &ticket {
                self.wait_or_remember(&state, ticket);
            }
            Ok(ticket)
        };
        let kind = match work {
            Work::Kernel(kind, _) => kind,
            Work::OnView(..) => LaunchKind::For,
            Work::Copy { to, from, bytes } => {
                // SAFETY: this thread has entered.
                return unsafe { self.around_copy(to, from, bytes, run) };
            }
        };
        // SAFETY: this thread has entered.
        unsafe { between(self.callbacks.kernel(kind), label, queue, run) }
    }

    /// Waits for work that has just been queued, or else remembers it for the tool's own fence.
    fn wait_or_remember(&self, state: &State, ticket: &Ticket) {
        if self.wants_fences {
            // The work is queued, so ordering must get its ticket even if the wait fails.
            let _ = ticket.wait();
        } else {
            let mut unfinished = state.unfinished.borrow_mut();
            unfinished.retain(|earlier| !earlier.is_finished());
            ticket.add_to(&mut unfinished);
        }
    }

    /// Calls `copy` between the tool's begin and end of a copy.
    ///
    /// # Safety
    /// This thread has entered.
    unsafe fn around_copy<T>(
        &self,
        to: ViewStart<'_>,
        from: ViewStart<'_>,
        bytes: usize,
        copy: impl FnOnce() -> T,
    ) -> T {
        // A tool may keep these pointers until the end, so the labels must last that long.
        let to_label = c_label(to.label);
        let from_label = c_label(from.label);
        if let Some(begin) = self.callbacks.begin_copy {
            // SAFETY: the caller's promise.
            unsafe {
                begin(
                    SpaceName::of(to.location),
                    to_label.as_ptr(),
                    to.data,
                    SpaceName::of(from.location),
                    from_label.as_ptr(),
                    from.data,
                    bytes as u64,
                );
            }
        }
        let outcome = copy();
        if let Some(end) = self.callbacks.end_copy {
            // SAFETY: the caller's promise.
            unsafe { end() };
        }
        outcome
    }

    /// Fences `queue` between the tool's begin and end of a fence.
    pub(super) fn fence(&self, queue: &dyn Queue) -> Result<()> {
        let Some(_state) = self.enter() else {
            return queue.fence();
        };
        // SAFETY: this thread has entered.
        unsafe { between(self.callbacks.fence, "fence", queue, || queue.fence()) }
    }

    /// Tells the tool that a view has been made, or dropped.
    pub(super) fn memory_changed(&self, is_new: bool, start: ViewStart<'_>, bytes: usize) {
        let Some(_state) = self.enter() else {
            return;
        };
        let notify = if is_new {
            self.callbacks.allocate
        } else {
            self.callbacks.deallocate
        };
        if let Some(notify) = notify {
            let space = SpaceName::of(start.location);
            let label = c_label(start.label);
            // SAFETY: this thread has entered.
            unsafe { notify(space, label.as_ptr(), start.data, bytes as u64) };
        }
    }

    /// Pushes a region onto the tool's stack, if the tool can be shown it.
    pub(super) fn open_region(&self, name: &str) -> Option<OpenRegion<'_>> {
        let state = self.enter()?;
        let thread = std::thread::current().id();
        let depth = match state.regions.get() {
            None => 0,
            Some((owner, depth)) if owner == thread => depth,
            // Another thread has a region open, and the two would not nest.
            Some(_) => return None,
        };
        state.regions.set(Some((thread, depth + 1)));
        if let Some(push) = self.callbacks.push_region {
            // SAFETY: this thread has entered.
            unsafe { push(c_label(name).as_ptr()) };
        }
        Some(OpenRegion {
            tool: self,
            stays_on_this_thread: PhantomData,
        })
    }

    /// Closes the regions that are still open, and ends the tool, unless it has ended.
    pub(super) fn finalise(&self) {
        // A thread that is still in a kernel must not keep the process from ending.
        let Some(state) = self.state.try_lock_for(Duration::from_secs(5)) else {
            return;
        };
        if state.has_ended.get() {
            return;
        }
        if let Some((_, depth)) = state.regions.take()
            && let Some(pop) = self.callbacks.pop_region
        {
            for _ in 0..depth {
                // SAFETY: this thread has the lock, and the tool has this many regions open.
                unsafe { pop() };
            }
        }
        if let Some(finalise) = self.callbacks.finalise {
            // SAFETY: this thread has the lock, and nothing calls the tool afterwards.
            unsafe { finalise() };
        }
        state.has_ended.set(true);
    }
}

/// Calls `work` between the two functions of `bracket`.
///
/// # Safety
/// This thread has entered the tool.
unsafe fn between<T>(
    bracket: Bracket,
    label: &str,
    queue: &dyn Queue,
    work: impl FnOnce() -> T,
) -> T {
    let label = c_label(label);
    let mut id = 0;
    if let Some(begin) = bracket.begin {
        // SAFETY: the caller's promise, and the label outlives both calls.
        unsafe { begin(label.as_ptr(), device_id(queue), &mut id) };
    }
    let outcome = work();
    if let Some(end) = bracket.end {
        // SAFETY: as above.
        unsafe { end(id) };
    }
    outcome
}

/// A region that the tool has been shown, which ends when this is dropped.
pub(super) struct OpenRegion<'a> {
    tool: &'a Tool,
    stays_on_this_thread: PhantomData<*const ()>,
}

impl Drop for OpenRegion<'_> {
    fn drop(&mut self) {
        let Some(state) = self.tool.enter() else {
            return;
        };
        let still_open = match state.regions.get() {
            Some((thread, depth)) if depth > 1 => Some((thread, depth - 1)),
            // With the last one closed, any thread may open the next.
            _ => None,
        };
        state.regions.set(still_open);
        if let Some(pop) = self.tool.callbacks.pop_region {
            // SAFETY: this thread has entered, and has pushed a region.
            unsafe { pop() };
        }
    }
}
