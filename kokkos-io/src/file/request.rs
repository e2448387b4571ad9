//! One read or write, in tasks that threads claim.

use super::disk::BLOCK;
use super::{OpenFile, pool};
use crate::claims::Claim;
use crate::failure::{invalid, system};
use crate::watcher::when_ready;
use kokkos::__private::companion::{Buffer, Elements, HostTask, Internal, Memory, Queue, Ticket};
use kokkos::{Error, ErrorKind, Result, Transfer};
use parking_lot::Mutex;
use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Up to this size, handing a transfer to another thread takes about as long as doing it.
const SMALL_BYTES: usize = 64 << 10;

pub(super) struct Request {
    file: Arc<OpenFile>,
    elements: Elements,
    offset: u64,
    reads: bool,
    /// The elements of a task.
    task_len: usize,
    claimed: AtomicUsize,
}

/// A request whose host task ends when the last thread lets go of it.
struct Running {
    request: Request,
    host_task: Option<HostTask>,
    outcome: Mutex<Result<()>>,
}

impl Drop for Running {
    fn drop(&mut self) {
        let (request, outcome) = (
            &self.request,
            self.outcome
                .get_mut()
                .clone()
                .map_err(|error| self.request.explain(error)),
        );
        if let (false, Err(error)) = (request.reads, &outcome) {
            request
                .file
                .failed_write
                .lock()
                .get_or_insert_with(|| error.clone());
        }
        self.host_task
            .take()
            .into_iter()
            .for_each(|host_task| host_task.finish(outcome.clone()));
    }
}

/// A task's room in host memory, and the copy that is still using it.
struct StagingBuffer {
    buffer: Buffer,
    memory: &'static dyn Memory,
    len: usize,
    copy: Option<Ticket>,
}

impl StagingBuffer {
    fn new(memory: &'static dyn Memory, task_bytes: usize) -> Result<Self> {
        let len = task_bytes.next_multiple_of(BLOCK) + BLOCK;
        let stage = Self {
            buffer: Buffer::new(memory, len + BLOCK)?,
            memory,
            len,
            copy: None,
        };
        // SAFETY: the buffer has this room, and bytes must be initialised to be lent to a read.
        unsafe { stage.at(0).0.write_bytes(0, len) };
        Ok(stage)
    }

    fn at(&self, skew: usize) -> (*mut u8, &'static dyn Memory) {
        let data = self.buffer.data();
        (
            data.wrapping_add(data.addr().wrapping_neg() % BLOCK + skew),
            self.memory,
        )
    }

    fn await_copy(&mut self) -> Result<()> {
        self.copy.take().map_or(Ok(()), |copy| copy.wait())
    }
}

impl Request {
    pub(super) fn new(
        file: Arc<OpenFile>,
        elements: Elements,
        offset: u64,
        reads: bool,
    ) -> Result<Self> {
        let task_len =
            (file.options.task_bytes / elements.element_size()).clamp(1, elements.count().max(1));
        let request = Self {
            file,
            elements,
            offset,
            reads,
            task_len,
            claimed: AtomicUsize::new(0),
        };
        request
            .check()
            .map_err(|error| request.explain(error))
            .map(|()| request)
    }

    fn check(&self) -> Result<()> {
        let end = self
            .offset
            .checked_add(self.elements.bytes() as u64)
            .filter(|&end| i64::try_from(end).is_ok());
        let end = end.ok_or_else(|| invalid("no file is so long; check the offset".into()))?;
        if !self.reads && !self.file.is_writable {
            return Err(invalid(
                "it is open for reading only; open it with `create` or `edit`".into(),
            ));
        }
        if self.reads
            && self.elements.count() > 0
            && Claim::whole(self.file.place.clone(), false)
                .conflicting_transfers()
                .is_empty()
        {
            let metadata = self.file.disk.cached.metadata().map_err(system)?;
            if metadata.is_file() && metadata.len() < end {
                return Err(Error::new(
                    ErrorKind::Io,
                    format!("the file has only {} bytes", metadata.len()),
                ));
            }
        }
        Ok(())
    }

    fn explain(&self, error: Error) -> Error {
        let (label, bytes, offset, path) = (
            &self.elements.label,
            self.elements.bytes(),
            self.offset,
            self.file.place.path.display(),
        );
        let (verb, side) = if self.reads {
            ("read", "from")
        } else {
            ("write", "to")
        };
        error.context(format!(
            "cannot {verb} the {bytes} bytes of view `{label}` {side} {path} at offset {offset}"
        ))
    }

    /// # Safety
    /// `host_task` has the request's view, for writing if the request reads the file.
    pub(super) unsafe fn queue(self, mut host_task: HostTask) -> Result<Transfer> {
        let (transfer, is_blocking, bytes) = (
            host_task.handle(),
            host_task.is_blocking(),
            self.elements.bytes(),
        );
        let claimed = self.offset..self.offset + bytes as u64;
        Claim {
            place: self.file.place.clone(),
            bytes: claimed,
            is_exclusive: !self.reads,
        }
        .register(&mut host_task);
        let is_inline =
            bytes <= SMALL_BYTES && self.file.disk.uncached.is_none() && host_task.is_ready();
        // SAFETY: the caller's promise.
        when_ready(host_task, move |host_task| unsafe {
            self.run(host_task, is_inline)
        });
        transfer.waited_if(is_blocking, Internal)
    }

    /// # Safety
    /// As for [`queue`](Self::queue).
    unsafe fn run(self, mut host_task: HostTask, is_inline: bool) {
        let (threads, tasks) = (
            self.file.options.threads,
            self.elements.count().div_ceil(self.task_len),
        );
        let pool = host_task.start().and_then(|()| {
            (!is_inline)
                .then(|| pool::with_threads(threads))
                .transpose()
        });
        let running = Arc::new(Running {
            request: self,
            host_task: Some(host_task),
            outcome: Mutex::new(pool.clone().map(drop)),
        });
        let work = |running: Arc<Running>| {
            // SAFETY: the host task has started, and lasts as long as `running`.
            if let Err(error) = unsafe { running.request.work() } {
                running
                    .request
                    .claimed
                    .store(running.request.elements.count(), Ordering::Relaxed);
                let mut outcome = running.outcome.lock();
                *outcome = outcome.clone().and(Err(error));
            }
        };
        match pool {
            Ok(Some(pool)) => std::iter::repeat_n(running, threads.min(tasks))
                .for_each(|running| pool.spawn(move || work(running))),
            Ok(None) if tasks > 0 => work(running),
            _ => {}
        }
    }

    /// The positions of the next task's elements.
    fn claim(&self) -> Option<Range<usize>> {
        let (start, count) = (
            self.claimed.fetch_add(self.task_len, Ordering::Relaxed),
            self.elements.count(),
        );
        (start < count).then(|| start..count.min(start + self.task_len))
    }

    /// A task's offset in the file, and its size.
    fn span(&self, task: &Range<usize>) -> (u64, usize) {
        let size = self.elements.element_size();
        (self.offset + (task.start * size) as u64, task.len() * size)
    }

    /// Does tasks until none is left.
    ///
    /// # Safety
    /// The host task has started, and has not finished.
    unsafe fn work(&self) -> Result<()> {
        let (OpenFile { disk, cufile, .. }, memory) = (&*self.file, self.elements.memory);
        let (is_on_host, is_small) = (
            memory.location().is_on_host(),
            self.elements.bytes() <= SMALL_BYTES,
        );
        let in_place = |block: *mut u8, act: &dyn Fn(*mut u8, usize, u64) -> Result<()>| {
            std::iter::from_fn(|| self.claim())
                .map(|task| self.span(&task))
                .try_for_each(|(offset, len)| {
                    act(
                        block.wrapping_add((offset - self.offset) as usize),
                        len,
                        offset,
                    )
                })
        };
        // SAFETY: the caller's promise. Each task is one thread's, and any bytes are valid in a plain block.
        unsafe {
            match (self.elements.as_plain_block(), cufile) {
                (Some(block), _) if is_on_host && disk.uncached.is_none() => {
                    in_place(block, &|data, len, offset| {
                        match self.reads {
                            true => disk.read(slice::from_raw_parts_mut(data, len), len, offset),
                            false => disk.write(slice::from_raw_parts(data, len), offset),
                        }
                        .map_err(system)
                    })
                }
                (Some(block), Ok(cufile)) if !is_on_host && !is_small => {
                    memory.with_device(&mut || {
                        in_place(block, &|data, len, offset| {
                            cufile.transfer(self.reads, data, len, offset)
                        })
                    })
                }
                _ => {
                    let overlaps = !is_on_host && self.task_len < self.elements.count();
                    let stage = |_| {
                        StagingBuffer::new(
                            memory.staging()?,
                            self.task_len * self.elements.element_size(),
                        )
                    };
                    let mut stages = (0..1 + usize::from(overlaps))
                        .map(stage)
                        .collect::<Result<Vec<_>>>()?;
                    // It is dropped before the stages, and waits for its copies then.
                    let queue = if overlaps {
                        memory.open_queue(false)?
                    } else {
                        None
                    };
                    let queue = queue.as_deref().map(|queue| queue as &dyn Queue);
                    if self.reads {
                        self.read_staged(&mut stages, queue)
                    } else {
                        self.write_staged(&mut stages, queue)
                    }
                }
            }
        }
    }

    /// Reads into one stage while the other is copied to the view.
    ///
    /// # Safety
    /// As for [`work`](Self::work), and the stages outlive the queue's work.
    unsafe fn read_staged(
        &self,
        stages: &mut [StagingBuffer],
        queue: Option<&dyn Queue>,
    ) -> Result<()> {
        while let Some(task) = self.claim() {
            stages.rotate_left(1);
            let (stage, (offset, len)) = (&mut stages[0], self.span(&task));
            let skew = self.file.disk.skew(offset);
            stage.await_copy()?;
            // SAFETY: the caller's promise. The stage is initialised and idle, and what is copied is validated.
            unsafe {
                let bytes = slice::from_raw_parts_mut(stage.at(0).0, stage.len);
                self.file.disk.read(bytes, len, offset).map_err(system)?;
                self.elements
                    .validate(&bytes[skew..skew + len], task.start)?;
                stage.copy = self
                    .elements
                    .copy_packed(true, task, stage.at(skew), queue)?;
            }
        }
        stages.iter_mut().try_for_each(StagingBuffer::await_copy)
    }

    /// Writes one stage while the other is copied from the view.
    ///
    /// # Safety
    /// As for [`read_staged`](Self::read_staged).
    unsafe fn write_staged(
        &self,
        stages: &mut [StagingBuffer],
        queue: Option<&dyn Queue>,
    ) -> Result<()> {
        let skew = |task: &Range<usize>| self.file.disk.skew(self.span(task).0);
        let flush = |stage: &mut StagingBuffer, task: Range<usize>| {
            let (data, (offset, len)) = (stage.at(skew(&task)).0, self.span(&task));
            stage.await_copy()?;
            // SAFETY: the copy has filled the stage with the task's elements.
            unsafe {
                self.elements.zero_padding(data, task.len());
                self.file
                    .disk
                    .write(slice::from_raw_parts(data, len), offset)
                    .map_err(system)
            }
        };
        let mut tasks = vec![None; stages.len()];
        loop {
            if let Some(task) = self.claim() {
                // SAFETY: the caller's promise, and this stage has been flushed.
                stages[0].copy = unsafe {
                    self.elements
                        .copy_packed(false, task.clone(), stages[0].at(skew(&task)), queue)
                }?;
                tasks[0] = Some(task);
            } else if tasks.iter().all(Option::is_none) {
                return Ok(());
            }
            stages.rotate_left(1);
            tasks.rotate_left(1);
            tasks[0]
                .take()
                .map_or(Ok(()), |task| flush(&mut stages[0], task))?;
        }
    }
}
