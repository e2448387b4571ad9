//! Moves the tasks of a request through buffers in host memory.
//!
//! This is the way for a view that the system cannot read or write as it is: one that has gaps,
//! padding or `bool`s, one on a GPU without cuFile, and any view if the file uses `O_DIRECT`.
//!
//! For a GPU's view each thread has two buffers, which take turns. While the disk works on one, the
//! GPU copies the other. A write of three tasks goes like this:
//!
//! | Round | The GPU copies | The disk writes |
//! |---|---|---|
//! | 1 | Task 0 to buffer A | |
//! | 2 | Task 1 to buffer B | Task 0 from A |
//! | 3 | Task 2 to buffer A | Task 1 from B |
//! | 4 | | Task 2 from A |

use super::request::{Direction, Request, Task};
use crate::failure::system;
use kokkos::__private::companion::{Buffer, Memory, Queue, Ticket};
use kokkos::Result;
use std::slice;

/// Room for one task in host memory, aligned for `O_DIRECT`.
struct StagingBuffer {
    buffer: Buffer,
    memory: &'static dyn Memory,
    /// The alignment.
    block: usize,
    /// The size of the aligned part of `buffer`.
    len: usize,
    /// The copy to or from the view that may still be using it.
    copy: Option<Ticket>,
    /// In a write, the task that it has been given, and that is not in the file yet.
    unwritten: Option<Task>,
}

impl StagingBuffer {
    fn new(memory: &'static dyn Memory, task_bytes: usize, block: usize) -> Result<Self> {
        // One more block makes room for the skew, and another for aligning the start.
        let len = task_bytes.next_multiple_of(block) + block;
        let staging = Self {
            buffer: Buffer::new(memory, len + block)?,
            memory,
            block,
            len,
            copy: None,
            unwritten: None,
        };
        // A read is given the bytes as a slice, so they must be initialised.
        // SAFETY: the buffer has `len` bytes from its first aligned address on.
        unsafe { staging.address(0).write_bytes(0, len) };
        Ok(staging)
    }

    /// The address that is `skew` bytes after the first aligned one.
    fn address(&self, skew: usize) -> *mut u8 {
        let data = self.buffer.data();
        let to_next_block = data.addr().wrapping_neg() % self.block;
        data.wrapping_add(to_next_block + skew)
    }

    fn wait_for_copy(&mut self) -> Result<()> {
        match self.copy.take() {
            Some(copy) => copy.wait(),
            None => Ok(()),
        }
    }
}

/// Does tasks of `request` until none is left.
///
/// # Safety
/// The request's host task has started, and has not finished.
pub(super) unsafe fn do_tasks(request: &Request) -> Result<()> {
    let elements = &request.elements;
    let memory = elements.memory;
    let has_several_tasks = request.task_len < elements.count();
    let overlaps_copies = has_several_tasks && !memory.location().is_on_host();

    let buffer_count = if overlaps_copies { 2 } else { 1 };
    let task_bytes = request.task_len * elements.element_size();
    let mut buffers = Vec::with_capacity(buffer_count);
    for _ in 0..buffer_count {
        buffers.push(StagingBuffer::new(
            memory.staging()?,
            task_bytes,
            request.file.disk.block,
        )?);
    }

    // The queue is declared after the buffers, so it is dropped before them. It then waits for its
    // copies, which after an error may still be using them. Without a queue, a copy is made at
    // once.
    let queue = if overlaps_copies {
        memory.open_queue(false)?
    } else {
        None
    };
    let queue = queue.as_deref().map(|queue| queue as &dyn Queue);
    // SAFETY: the host task has the view, and the buffers outlive the queue's work.
    unsafe {
        match request.direction {
            Direction::Read => read(request, &mut buffers, queue),
            Direction::Write => write(request, &mut buffers, queue),
        }
    }
}

/// Reads into one buffer while the other is copied to the view.
///
/// # Safety
/// As for [`do_tasks`], and the buffers outlive the queue's work.
unsafe fn read(
    request: &Request,
    buffers: &mut [StagingBuffer],
    queue: Option<&dyn Queue>,
) -> Result<()> {
    let disk = &request.file.disk;
    let elements = &request.elements;
    while let Some(task) = request.next_task() {
        buffers.rotate_left(1);
        let buffer = &mut buffers[0];
        buffer.wait_for_copy()?;

        // SAFETY: the buffer is initialised, and no copy is using it.
        let bytes = unsafe { slice::from_raw_parts_mut(buffer.address(0), buffer.len) };
        disk.read(bytes, task.bytes, task.offset).map_err(system)?;
        let skew = disk.skew(task.offset);
        elements.validate(&bytes[skew..skew + task.bytes], task.positions.start)?;

        let source = (buffer.address(skew), buffer.memory);
        // SAFETY: the host task may write the view, and the bytes are valid elements.
        buffer.copy = unsafe { elements.copy_packed(true, task.positions, source, queue) }?;
    }
    for buffer in buffers {
        buffer.wait_for_copy()?;
    }
    Ok(())
}

/// Writes one buffer while the other is copied from the view.
///
/// # Safety
/// As for [`do_tasks`], and the buffers outlive the queue's work.
unsafe fn write(
    request: &Request,
    buffers: &mut [StagingBuffer],
    queue: Option<&dyn Queue>,
) -> Result<()> {
    let disk = &request.file.disk;
    let elements = &request.elements;
    loop {
        // The first buffer is free, since it is new or was written at the end of the last round.
        if let Some(task) = request.next_task() {
            let buffer = &mut buffers[0];
            let destination = (buffer.address(disk.skew(task.offset)), buffer.memory);
            // SAFETY: the host task may read the view, and the buffer is free and has room.
            buffer.copy =
                unsafe { elements.copy_packed(false, task.positions.clone(), destination, queue) }?;
            buffer.unwritten = Some(task);
        } else if buffers.iter().all(|buffer| buffer.unwritten.is_none()) {
            return Ok(());
        }

        // With two buffers this turns to the older one. With one, it is the one just filled.
        buffers.rotate_left(1);
        let buffer = &mut buffers[0];
        if let Some(task) = buffer.unwritten.take() {
            buffer.wait_for_copy()?;
            let data = buffer.address(disk.skew(task.offset));
            // SAFETY: the copy has put the task's elements there. Once their padding is zero, all
            // their bytes are initialised.
            let bytes = unsafe {
                elements.zero_padding(data, task.positions.len());
                slice::from_raw_parts(data, task.bytes)
            };
            disk.write(bytes, task.offset).map_err(system)?;
        }
    }
}
