//! The thread that makes a communicator's transfers progress.
//!
//! Each is a future that never blocks, so none delays another. MPI can only be polled, so nothing wakes them:
//! the thread polls them all, at full speed while the program waits for one, and with pauses while it computes.

use crate::raw::{RawComm, call};
use kokkos::__private::companion::fork::Process;
use kokkos::__private::companion::{Internal, float_mode};
use kokkos::__private::companion::{Location, Memory, Queue};
use kokkos::{Error, ErrorKind, Result, Transfer};
use mpi::ffi;
use parking_lot::{Mutex, RwLock};
use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_micros(30);
/// A longer wait is for another rank's work, and pauses add little to it.
const PATIENCE: Duration = Duration::from_millis(20);

pub(crate) type JobFuture = Pin<Box<dyn Future<Output = ()>>>;
type Job = (Transfer, Box<dyn FnOnce(Rc<Queues>) -> JobFuture + Send>);

/// Ends when `holds` does, or fails.
pub(crate) fn until(mut holds: impl FnMut() -> Result<bool>) -> impl Future<Output = Result<()>> {
    std::future::poll_fn(move |_| match holds() {
        Ok(false) => Poll::Pending,
        outcome => Poll::Ready(outcome.map(drop)),
    })
}

/// Polls `tasks` together, each to its end, and gives the first error.
pub(crate) async fn all(
    mut tasks: Vec<Pin<Box<dyn Future<Output = Result<()>> + '_>>>,
) -> Result<()> {
    let (mut context, mut outcome) = (Context::from_waker(Waker::noop()), Ok(()));
    let ended = until(|| {
        tasks.retain_mut(|task| {
            task.as_mut()
                .poll(&mut context)
                .map(|own| outcome = outcome.clone().and(own))
                .is_pending()
        });
        Ok(tasks.is_empty())
    });
    ended.await.and(outcome)
}

/// The thread's own queue on each device, for packing and unpacking.
#[derive(Default)]
pub(crate) struct Queues(RefCell<Vec<(Location, Rc<dyn Queue>)>>);

impl Queues {
    pub(crate) fn of(&self, memory: &dyn Memory) -> Result<Option<Rc<dyn Queue>>> {
        let mut queues = self.0.borrow_mut();
        let find = |queues: &[(Location, Rc<dyn Queue>)]| {
            queues
                .iter()
                .find(|(at, _)| *at == memory.location())
                .map(|(_, queue)| queue.clone())
        };
        if find(&queues).is_none() {
            queues.extend(
                // Packing must not wait behind the kernel that it is to overlap.
                memory
                    .open_queue(true)?
                    .map(|queue| (memory.location(), Rc::from(queue as Box<dyn Queue>))),
            );
        }
        Ok(find(&queues))
    }
}

/// One wire for each kind of traffic, so that none is matched with another.
#[derive(Clone, Copy)]
pub(crate) struct RawComms {
    pub(crate) messages: RawComm,
    pub(crate) halos: RawComm,
    pub(crate) collectives: RawComm,
}

pub(crate) struct Running {
    pub(crate) comms: RawComms,
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
}

impl Running {
    /// Has the thread run the task that `make` gives, which ends `transfer`. The wires outlive it.
    pub(crate) fn spawn(
        &self,
        transfer: Transfer,
        make: impl FnOnce(Rc<Queues>) -> JobFuture + Send + 'static,
    ) {
        self.jobs
            .send((transfer, Box::new(make)))
            .expect("the thread runs until it is stopped");
    }
}

/// It runs until it is stopped, or MPI is finalised.
pub(crate) struct Engine {
    running: RwLock<Option<Running>>,
    /// The one that has the thread.
    process: Process,
}

static ENGINES: Mutex<Vec<Arc<Engine>>> = Mutex::new(Vec::new());

fn serve(jobs: &Receiver<Job>) {
    // Reductions are joined here, and a thread inherits the mode of the one that started it.
    float_mode::reset();
    let (queues, mut context) = (
        Rc::new(Queues::default()),
        Context::from_waker(Waker::noop()),
    );
    while let Ok(first) = jobs.recv() {
        let (mut tasks, mut next, mut last_change) = (
            Vec::<(Transfer, JobFuture)>::new(),
            Some(first),
            Instant::now(),
        );
        while next.is_some() || !tasks.is_empty() {
            tasks.extend(
                next.into_iter()
                    .chain(jobs.try_iter())
                    .map(|(transfer, make)| (transfer, make(queues.clone()))),
            );
            if tasks
                .extract_if(.., |(_, task)| task.as_mut().poll(&mut context).is_ready())
                .count()
                > 0
            {
                last_change = Instant::now();
            }
            let waited = last_change.elapsed();
            if waited < PATIENCE
                && tasks
                    .iter()
                    .any(|(transfer, _)| transfer.is_awaited(Internal))
            {
                std::thread::yield_now();
            } else if !tasks.is_empty() {
                std::thread::sleep((waited / 1000).clamp(PAUSE, Duration::from_millis(1)));
            }
            next = None;
        }
    }
}

/// MPI deletes the attributes of `MPI_COMM_SELF` first when it is finalised, while it still works.
extern "C" fn before_finalising(
    _: ffi::MPI_Comm,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
) -> c_int {
    std::mem::take(&mut *ENGINES.lock())
        .iter()
        .for_each(|engine| engine.stop());
    ffi::MPI_SUCCESS as c_int
}

impl Engine {
    /// # Safety
    /// As for [`RawComm::duplicate`].
    pub(crate) unsafe fn start(original: ffi::MPI_Comm) -> Result<Arc<Self>> {
        static HOOK: OnceLock<Result<()>> = OnceLock::new();
        // SAFETY: the caller's promise. The attribute has no value, and `MPI_COMM_SELF` is always there.
        let comms = unsafe {
            let hook = || {
                let (mut key, nothing) = (0, std::ptr::null_mut());
                call!(MPI_Comm_create_keyval(
                    Some(copy_nothing),
                    Some(before_finalising),
                    &mut key,
                    nothing
                ))?;
                call!(MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, nothing))
            };
            HOOK.get_or_init(hook).clone()?;
            RawComms {
                messages: RawComm::duplicate(original)?,
                halos: RawComm::duplicate(original)?,
                collectives: RawComm::duplicate(original)?,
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
        engines.retain(|engine| {
            engine
                .running
                .try_read()
                .is_none_or(|running| running.is_some())
        });
        engines.push(engine.clone());
        Ok(engine)
    }

    /// Calls `act`, during which MPI and the wires stay usable.
    pub(crate) fn while_running<T>(&self, act: impl FnOnce(&Running) -> Result<T>) -> Result<T> {
        if !self.process.is_current() {
            let message = "a child after `fork` cannot use its parent's communicator; communicate in the parent";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let gone = || {
            Error::new(
                ErrorKind::Unavailable,
                "MPI has been finalised; keep its `Universe` until the last transfer",
            )
        };
        act(self.running.read_recursive().as_ref().ok_or_else(gone)?)
    }

    /// Waits for the transfers, and frees the wires.
    pub(crate) fn stop(&self) {
        if !self.process.is_current() {
            return;
        }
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
        // A task that panicked has failed its transfer.
        let _ = thread.join();
        for RawComm(mut comm) in [comms.messages, comms.halos, comms.collectives] {
            // SAFETY: finalising waits for this lock, and nothing uses the wire any more.
            unsafe { ffi::MPI_Comm_free(&mut comm) };
        }
    }
}

/// # Safety
/// MPI calls it, with a flag to write.
unsafe extern "C" fn copy_nothing(
    _: ffi::MPI_Comm,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    copies: *mut c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { copies.write(0) };
    ffi::MPI_SUCCESS as c_int
}
