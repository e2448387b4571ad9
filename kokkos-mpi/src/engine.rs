//! The thread that makes a communicator's transfers progress.
//!
//! Each transfer is a future that never blocks, so none delays another. MPI can only be polled, so
//! nothing wakes these futures. The thread polls them all: at full speed while the program waits
//! for one, and with pauses while the program computes. With no transfers, it sleeps.
//!
//! The engine stops when its communicator is dropped or MPI is finalised, whichever comes first:
//!
//! 1. Every call that uses MPI has the engine's lock for reading, through
//!    [`Engine::while_running`]. Stopping takes it for writing, and so waits for those calls.
//! 2. Stopping closes the channel of jobs. The thread polls those that it has to their end, which
//!    the `unsafe` code in them relies on, and exits.
//! 3. Only then are the duplicated communicators freed. Later calls find no engine, and fail.

use crate::polling::pause_after;
use crate::queues::Queues;
use crate::raw::{RawComm, call};
use kokkos::__private::companion::fork::Process;
use kokkos::__private::companion::{Internal, float_mode, observe};
use kokkos::{Error, ErrorKind, Result, Transfer};
use mpi::ffi;
use parking_lot::{Mutex, RwLock};
use std::ffi::{c_int, c_void};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Waker};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// How long the thread polls at full speed while nothing finishes. A longer wait is for another
/// rank's work, and pauses add little to it.
const SPIN_TIME: Duration = Duration::from_millis(20);

/// The future that carries out one transfer, and finishes it.
pub(crate) type JobFuture = Pin<Box<dyn Future<Output = ()>>>;

/// A transfer on its way to the thread. Its future cannot be sent, so the thread makes it.
struct Job {
    transfer: Option<Transfer>,
    make_future: Box<dyn FnOnce(Rc<Queues>) -> JobFuture + Send>,
}

/// One communicator for each kind of traffic, so that no kind is matched with another.
#[derive(Clone, Copy)]
pub(crate) struct RawComms {
    pub(crate) messages: RawComm,
    pub(crate) halos: RawComm,
    pub(crate) collectives: RawComm,
    pub(crate) meetings: RawComm,
}

/// What an engine has until it is stopped.
pub(crate) struct Running {
    pub(crate) comms: RawComms,
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
}

pub(crate) struct Engine {
    /// `None` once the engine has been stopped.
    running: RwLock<Option<Running>>,
    /// The process that has the thread. A child after `fork` has a copy of the engine, but no
    /// thread.
    process: Process,
}

/// The engines that must be stopped before MPI is finalised.
static ENGINES: Mutex<Vec<Arc<Engine>>> = Mutex::new(Vec::new());

impl Running {
    /// Has the thread poll the future that `make_future` gives, which must finish any `transfer`.
    ///
    /// The future is polled to its end, and the communicators outlive it.
    pub(crate) fn spawn(
        &self,
        transfer: Option<Transfer>,
        make_future: impl FnOnce(Rc<Queues>) -> JobFuture + Send + 'static,
    ) {
        let job = Job {
            transfer,
            make_future: Box::new(make_future),
        };
        self.jobs
            .send(job)
            .expect("the thread runs until it is stopped");
    }
}

impl Engine {
    /// Duplicates `original`, and starts the thread.
    ///
    /// # Safety
    /// As for [`RawComm::duplicate`].
    pub(crate) unsafe fn start(original: ffi::MPI_Comm) -> Result<Arc<Self>> {
        static HOOK: OnceLock<Result<()>> = OnceLock::new();
        // SAFETY: the caller promises that MPI is running, and that every rank calls this.
        let comms = unsafe {
            HOOK.get_or_init(|| install_finalising_hook()).clone()?;
            RawComms {
                messages: RawComm::duplicate(original)?,
                halos: RawComm::duplicate(original)?,
                collectives: RawComm::duplicate(original)?,
                meetings: RawComm::duplicate(original)?,
            }
        };
        let (jobs, inbox) = channel();
        let thread = std::thread::Builder::new()
            .name("kokkos-mpi".into())
            .spawn(move || serve(&inbox))
            .map_err(|error| {
                Error::new(
                    ErrorKind::Unavailable,
                    format!("cannot start a thread for MPI: {error}; raise the limit on processes"),
                )
            })?;
        let engine = Arc::new(Self {
            running: RwLock::new(Some(Running {
                comms,
                jobs,
                thread,
            })),
            process: Process::current(),
        });

        let mut engines = ENGINES.lock();
        engines.retain(|engine| !engine.has_stopped());
        engines.push(engine.clone());
        Ok(engine)
    }

    /// Whether it has stopped. This does not wait for an engine that is stopping just now.
    fn has_stopped(&self) -> bool {
        self.running
            .try_read()
            .is_some_and(|running| running.is_none())
    }

    /// Calls `act`, during which MPI and the communicators stay usable.
    pub(crate) fn while_running<T>(&self, act: impl FnOnce(&Running) -> Result<T>) -> Result<T> {
        if !self.process.is_current() {
            return Err(Error::new(
                ErrorKind::Unavailable,
                "a child after `fork` cannot use its parent's communicator; communicate in the \
                 parent",
            ));
        }
        // This does not queue behind a waiting `stop`, which may itself be waiting for a call that
        // needs this one to go ahead.
        let running = self.running.read_recursive();
        match running.as_ref() {
            Some(running) => act(running),
            None => Err(Error::new(
                ErrorKind::Unavailable,
                "MPI has been finalised; keep its `Universe` until the last transfer",
            )),
        }
    }

    /// Waits for the transfers, and frees the communicators.
    pub(crate) fn stop(&self) {
        if !self.process.is_current() {
            return;
        }
        // The lock is kept to the end, so that a second caller also waits until all is freed.
        let mut running = self.running.write();
        let Some(Running {
            comms,
            jobs,
            thread,
        }) = running.take()
        else {
            return;
        };
        drop(jobs);
        // A job that panicked has failed its transfer, so the panic needs no further report.
        let _ = thread.join();
        for RawComm(mut comm) in [
            comms.messages,
            comms.halos,
            comms.collectives,
            comms.meetings,
        ] {
            // SAFETY: finalising waits for this lock, and nothing uses the communicator any more.
            unsafe { ffi::MPI_Comm_free(&mut comm) };
        }
    }
}

/// The thread's life: it sleeps until a job comes, and polls until none is left.
fn serve(inbox: &Receiver<Job>) {
    // A thread inherits the floating-point mode of the one that started it. Waiting for earlier
    // work can join a reduction on this thread, which needs IEEE arithmetic.
    float_mode::reset();
    let queues = Rc::new(Queues::default());
    while let Ok(first) = inbox.recv() {
        poll_until_idle(first, inbox, &queues);
    }
}

/// Polls `first`, and all jobs that come meanwhile, to their end.
fn poll_until_idle(first: Job, inbox: &Receiver<Job>, queues: &Rc<Queues>) {
    let begin = |job: Job| (job.transfer, (job.make_future)(queues.clone()));
    let mut context = Context::from_waker(Waker::noop());
    let mut last_progress = Instant::now();
    let mut active: Vec<(Option<Transfer>, JobFuture)> = vec![begin(first)];
    loop {
        active.extend(inbox.try_iter().map(begin));
        let count_before = active.len();
        active.retain_mut(|(_, future)| future.as_mut().poll(&mut context).is_pending());
        if active.is_empty() {
            return;
        }
        if active.len() < count_before {
            last_progress = Instant::now();
        }

        let waited = last_progress.elapsed();
        if waited < SPIN_TIME
            && active
                .iter()
                .filter_map(|(transfer, _)| transfer.as_ref())
                .any(|transfer| transfer.is_awaited(Internal))
        {
            std::thread::yield_now();
        } else {
            pause_after(waited);
        }
    }
}

/// Has `MPI_Finalize` stop all engines, and end the Kokkos Tool.
///
/// MPI has no call for that. But the first step of finalising is to delete the attributes of
/// `MPI_COMM_SELF`, while all of MPI still works, and an attribute may have a destructor.
///
/// # Safety
/// As for [`RawComm`].
unsafe fn install_finalising_hook() -> Result<()> {
    let mut key = 0;
    let no_value = std::ptr::null_mut();
    // SAFETY: MPI is running, so `MPI_COMM_SELF` exists. Neither callback reads the value.
    unsafe {
        call!(MPI_Comm_create_keyval(
            Some(copy_nothing),
            Some(before_finalising),
            &mut key,
            no_value
        ))?;
        call!(MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, no_value))
    }
}

/// The attribute's destructor.
extern "C" fn before_finalising(
    _: ffi::MPI_Comm,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
) -> c_int {
    let mut engines = ENGINES.lock();
    for engine in std::mem::take(&mut *engines) {
        engine.stop();
    }
    // Some tools gather their figures over MPI as they end.
    observe::finalise_tool();
    ffi::MPI_SUCCESS as c_int
}

/// Keeps the attribute out of duplicates of `MPI_COMM_SELF`. Freeing one would stop all engines.
///
/// # Safety
/// `copies` points to a flag that may be written, as it does when MPI calls this.
unsafe extern "C" fn copy_nothing(
    _: ffi::MPI_Comm,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    copies: *mut c_int,
) -> c_int {
    // SAFETY: the caller promises that the flag may be written.
    unsafe { copies.write(0) };
    ffi::MPI_SUCCESS as c_int
}
