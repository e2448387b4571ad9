//! One read or write of a file.
//!
//! A request is cut into tasks, which are runs of elements in row-major order. Once its host task
//! is ready, a few threads each take the next task until none is left. The last thread to leave
//! finishes the host task. After a failure no more tasks are handed out, and the first error is the
//! outcome.

use super::cufile::Registered;
use super::{OpenFile, pool, staging};
use crate::claims::Claim;
use crate::failure::{invalid, system};
use crate::watcher::when_ready;
use kokkos::__private::companion::{Elements, HostTask, Internal};
use kokkos::{Error, ErrorKind, Result, Transfer};
use parking_lot::Mutex;
use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Up to this size, handing a transfer to another thread takes about as long as doing it.
const SMALL_BYTES: usize = 64 << 10;

/// What is done to the file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

pub(super) struct Request {
    pub(super) file: Arc<OpenFile>,
    pub(super) elements: Elements,
    /// Where the first element is in the file.
    offset: u64,
    pub(super) direction: Direction,
    /// How many elements a task has. The last one may have fewer.
    pub(super) task_len: usize,
    /// The position of the first element that no thread has taken.
    next_position: AtomicUsize,
}

/// The part of a request that one thread moves at a time.
pub(super) struct Task {
    /// The row-major positions of its elements in the view.
    pub(super) positions: Range<usize>,
    /// Where its first element is in the file.
    pub(super) offset: u64,
    pub(super) bytes: usize,
}

/// A request that threads are working on. Its host task ends when the last one lets go of it.
struct Running {
    request: Request,
    /// It is taken only when this is dropped.
    host_task: Option<HostTask>,
    first_error: Mutex<Option<Error>>,
}

impl Running {
    /// Does one thread's share of the tasks, and records a failure.
    ///
    /// # Safety
    /// As for [`Request::queue`], and the host task has started.
    unsafe fn work(&self) {
        let request = &self.request;
        // SAFETY: the host task has started, and does not finish while `self` lives.
        if let Err(error) = unsafe { request.do_tasks() } {
            // The other threads find no more tasks.
            request
                .next_position
                .store(request.elements.count(), Ordering::Relaxed);
            self.first_error.lock().get_or_insert(error);
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let request = &self.request;
        let outcome = match self.first_error.get_mut().take() {
            Some(error) => Err(request.explain(error)),
            None => Ok(()),
        };
        // This comes first, so that a `sync` that waits for the host task finds the error.
        if request.direction == Direction::Write
            && let Err(error) = &outcome
        {
            request
                .file
                .failed_write
                .lock()
                .get_or_insert_with(|| error.clone());
        }
        if let Some(host_task) = self.host_task.take() {
            host_task.finish(outcome);
        }
    }
}

impl Request {
    /// Fails if the request can be seen to be wrong already, which leaves the view unpoisoned.
    pub(super) fn new(
        file: Arc<OpenFile>,
        elements: Elements,
        offset: u64,
        direction: Direction,
    ) -> Result<Self> {
        let fitting = file.options.task_bytes / elements.element_size();
        let task_len = fitting.clamp(1, elements.count().max(1));
        let request = Self {
            file,
            elements,
            offset,
            direction,
            task_len,
            next_position: AtomicUsize::new(0),
        };
        request.check().map_err(|error| request.explain(error))?;
        Ok(request)
    }

    fn check(&self) -> Result<()> {
        // The system takes offsets as signed numbers.
        let end = self.offset.saturating_add(self.elements.bytes() as u64);
        if i64::try_from(end).is_err() {
            return Err(invalid("no file is so long; check the offset".into()));
        }
        match self.direction {
            Direction::Write if !self.file.is_writable => Err(invalid(
                "it is open for reading only; open it with `create` or `edit`".into(),
            )),
            Direction::Read if self.elements.count() > 0 => self.check_file_reaches(end),
            Direction::Read | Direction::Write => Ok(()),
        }
    }

    /// Fails if the file is known to have fewer than `end` bytes.
    fn check_file_reaches(&self, end: u64) -> Result<()> {
        // An unfinished write may yet make the file long enough.
        let writes = Claim::shared(self.file.place.clone()).conflicting_transfers();
        if !writes.is_empty() {
            return Ok(());
        }
        // The length of a device says nothing about what can be read from it.
        let metadata = self.file.disk.cached.metadata().map_err(system)?;
        if metadata.is_file() && metadata.len() < end {
            let message = format!("the file has only {} bytes", metadata.len());
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(())
    }

    /// Adds to `error` what the request was.
    fn explain(&self, error: Error) -> Error {
        let (verb, preposition) = match self.direction {
            Direction::Read => ("read", "from"),
            Direction::Write => ("write", "to"),
        };
        error.context(format!(
            "cannot {verb} the {} bytes of view `{}` {preposition} {} at offset {}",
            self.elements.bytes(),
            self.elements.label,
            self.file.place.path.display(),
            self.offset
        ))
    }

    /// Has the request carried out once `host_task` is ready. If that is blocking, this waits for
    /// it.
    ///
    /// # Safety
    /// `host_task` has the right to read the request's view, or to write it if the file is read.
    pub(super) unsafe fn queue(self, mut host_task: HostTask) -> Result<Transfer> {
        let transfer = host_task.handle();
        let is_blocking = host_task.is_blocking();
        let claim = Claim {
            place: self.file.place.clone(),
            bytes: self.offset..self.offset + self.elements.bytes() as u64,
            is_exclusive: self.direction == Direction::Write,
        };
        claim.register(&mut host_task);

        // The caller's thread does a small transfer, unless it would have to wait: for earlier
        // work, or with `O_DIRECT` for the disk.
        let is_inline =
            self.is_small() && self.file.disk.uncached.is_none() && host_task.is_ready();
        // SAFETY: the caller promises that the host task has the view.
        when_ready(host_task, move |host_task| unsafe {
            self.run(host_task, is_inline)
        });
        transfer.waited_if(is_blocking, Internal)
    }

    fn is_small(&self) -> bool {
        self.elements.bytes() <= SMALL_BYTES
    }

    /// Starts `host_task`, and does the tasks: on this thread if `is_inline`, or else on the pool.
    ///
    /// # Safety
    /// As for [`queue`](Self::queue).
    unsafe fn run(self, mut host_task: HostTask, is_inline: bool) {
        let threads = self.file.options.threads;
        let task_count = self.elements.count().div_ceil(self.task_len);
        let started = host_task.start();
        // Every way out of this function drops `running`, which finishes the host task.
        let running = Arc::new(Running {
            request: self,
            host_task: Some(host_task),
            first_error: Mutex::new(None),
        });
        if let Err(error) = started {
            *running.first_error.lock() = Some(error);
            return;
        }
        if is_inline {
            if task_count > 0 {
                // SAFETY: the host task has the view, and has started.
                unsafe { running.work() };
            }
            return;
        }
        match pool::with_threads(threads) {
            Ok(pool) => {
                for running in std::iter::repeat_n(running, threads.min(task_count)) {
                    // SAFETY: the host task has the view, and has started.
                    pool.spawn(move || unsafe { running.work() });
                }
            }
            Err(error) => *running.first_error.lock() = Some(error),
        }
    }

    /// Takes the next task, which no other thread gets.
    pub(super) fn next_task(&self) -> Option<Task> {
        // The counter only divides the work, and guards no data, so it needs no stronger ordering.
        let start = self
            .next_position
            .fetch_add(self.task_len, Ordering::Relaxed);
        let count = self.elements.count();
        if start >= count {
            return None;
        }
        let positions = start..count.min(start + self.task_len);
        let element_size = self.elements.element_size();
        Some(Task {
            offset: self.offset + (start * element_size) as u64,
            bytes: positions.len() * element_size,
            positions,
        })
    }

    /// Does tasks until none is left, in the fastest way that the view and the file allow.
    ///
    /// # Safety
    /// The host task has started, and has not finished.
    unsafe fn do_tasks(&self) -> Result<()> {
        let memory = self.elements.memory;
        let is_on_host = memory.location().is_on_host();
        // The view's own memory can be used if it has no gaps, and any bytes are valid in it.
        if let Some(block) = self.elements.as_plain_block() {
            // `O_DIRECT` needs an alignment that a view does not have.
            if is_on_host && self.file.disk.uncached.is_none() {
                // SAFETY: the host task has the view, which is this block in host memory.
                return unsafe { self.do_tasks_in_place(block) };
            }
            if !is_on_host
                && !self.is_small()
                && let Ok(cufile) = &self.file.cufile
            {
                // SAFETY: the host task has the view, which is this block on the current device.
                return memory
                    .with_device(&mut || unsafe { self.do_tasks_with_cufile(block, cufile) });
            }
        }
        // SAFETY: the host task has started, and has not finished.
        unsafe { staging::do_tasks(self) }
    }

    /// The address of the first element of `task`, if the view is the plain `block`.
    fn address_of(&self, task: &Task, block: *mut u8) -> *mut u8 {
        block.wrapping_add(task.positions.start * self.elements.element_size())
    }

    /// # Safety
    /// As for [`do_tasks`](Self::do_tasks), and the view is the plain `block` in host memory.
    unsafe fn do_tasks_in_place(&self, block: *mut u8) -> Result<()> {
        let disk = &self.file.disk;
        while let Some(task) = self.next_task() {
            let data = self.address_of(&task, block);
            let outcome = match self.direction {
                Direction::Read => {
                    // SAFETY: only this thread has the task, and any bytes are valid in a plain
                    // block.
                    let bytes = unsafe { slice::from_raw_parts_mut(data, task.bytes) };
                    disk.read(bytes, task.bytes, task.offset)
                }
                Direction::Write => {
                    // SAFETY: nothing writes the view meanwhile, and a plain block has no padding.
                    let bytes = unsafe { slice::from_raw_parts(data, task.bytes) };
                    disk.write(bytes, task.offset)
                }
            };
            outcome.map_err(system)?;
        }
        Ok(())
    }

    /// # Safety
    /// As for [`do_tasks`](Self::do_tasks), and the view is the plain `block` on the current
    /// device.
    unsafe fn do_tasks_with_cufile(&self, block: *mut u8, cufile: &Registered) -> Result<()> {
        while let Some(task) = self.next_task() {
            let data = self.address_of(&task, block);
            // SAFETY: only this thread has the task, and any bytes are valid in a plain block.
            unsafe { cufile.transfer(self.direction, data, task.bytes, task.offset) }?;
        }
        Ok(())
    }
}
