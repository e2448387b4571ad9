//! Large copies between a device and ordinary host memory.
//!
//! The driver stages these through pinned memory on one thread, which is several times slower than
//! the bus. Here the copy is cut into pieces, which several threads claim one at a time. Each
//! thread fills or empties a pinned buffer of its own while the other threads' are on the bus.

use super::{MappedWords, PinnedMemory};
use crate::runtime::driver::{Context, Entered, Event, Stream, is_pageable};
use kokkos_core::Result;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, thread};

/// Starting a piece costs the bus as much time as 1.5 MiB do, so a copy that has enough pieces
/// takes large ones.
const MIN_PIECE_BYTES: usize = 1 << 20;
const MAX_PIECE_BYTES: usize = 4 << 20;
/// Starting a thread costs about as much as copying a piece, so each should get several.
const PIECES_PER_THREAD: usize = 4;
const MAX_THREADS: usize = 8;

/// Makes the copy on `stream` and waits for it. Returns `false`, having copied nothing, if the
/// driver's own copy is as fast or there is no pinned memory to spare.
///
/// # Safety
/// As for `Memory::transfer`. `entered` is of `context`, which the stream belongs to.
pub(crate) unsafe fn try_copy(
    context: Context,
    entered: &Entered,
    pinned: &'static PinnedMemory,
    stream: Stream,
    to: *mut u8,
    from: *const u8,
    bytes: usize,
) -> Result<bool> {
    let even_share = (bytes / MAX_THREADS / PIECES_PER_THREAD).next_multiple_of(MIN_PIECE_BYTES);
    let piece_bytes = even_share.clamp(MIN_PIECE_BYTES, MAX_PIECE_BYTES);
    let threads = threads_for(bytes / piece_bytes);
    if threads < 2 {
        return Ok(false);
    }
    let is_upload = is_pageable(from, entered);
    let is_download = is_pageable(to, entered);
    if is_upload == is_download {
        return Ok(false);
    }
    let buffers: Result<Vec<MappedWords>> = (0..threads)
        .map(|_| MappedWords::new(pinned, piece_bytes / size_of::<u64>(), 0))
        .collect();
    let Ok(buffers) = buffers else {
        return Ok(false);
    };
    let copy = SharedCopy {
        context,
        stream,
        to: to.expose_provenance(),
        from: from.expose_provenance(),
        bytes,
        piece_bytes,
        is_upload,
        claimed_bytes: AtomicUsize::new(0),
    };
    // SAFETY: the caller's promise, and each buffer has room for a piece.
    unsafe { copy.run(&buffers)? };
    Ok(true)
}

/// How many threads should copy this many pieces.
fn threads_for(pieces: usize) -> usize {
    let wanted = (pieces / PIECES_PER_THREAD).min(MAX_THREADS);
    // Counting the CPUs reads files, which a small copy should not pay for.
    if wanted < 2 {
        return 1;
    }
    thread::available_parallelism().map_or(1, |cpus| wanted.min(cpus.get()))
}

/// One copy, of which threads claim pieces.
struct SharedCopy {
    context: Context,
    stream: Stream,
    to: usize,
    from: usize,
    bytes: usize,
    piece_bytes: usize,
    /// Whether the source is the side in ordinary memory.
    is_upload: bool,
    claimed_bytes: AtomicUsize,
}

impl SharedCopy {
    /// Makes the copy with a thread for each buffer. The caller's thread is one of them.
    ///
    /// # Safety
    /// As for `Memory::transfer`, and each buffer has room for a piece.
    unsafe fn run(&self, buffers: &[MappedWords]) -> Result<()> {
        // SAFETY: the caller's promise, and each thread has its own buffer.
        let work = |buffer: &MappedWords| unsafe { self.work(buffer.word(0).cast()) };
        thread::scope(|scope| {
            let mut helpers = Vec::new();
            for buffer in &buffers[1..] {
                // A thread that cannot start leaves its pieces to the others.
                if let Ok(helper) = thread::Builder::new().spawn_scoped(scope, || work(buffer)) {
                    helpers.push(helper);
                }
            }
            let mut outcome = work(&buffers[0]);
            for helper in helpers {
                outcome = outcome.and(helper.join().expect("a copy does not panic"));
            }
            outcome
        })
    }

    /// One thread's part.
    ///
    /// # Safety
    /// As for `Memory::transfer`, and `buffer` is a pinned piece that only this thread uses.
    unsafe fn work(&self, buffer: *mut u8) -> Result<()> {
        let entered = self.context.enter()?;
        let event = Event::untimed(&entered)?;
        // SAFETY: the caller's promise, and the event is not used after it is destroyed.
        unsafe {
            let outcome = self.copy_pieces(buffer, event);
            event.destroy();
            outcome
        }
    }

    /// Claims and copies pieces until none is left.
    ///
    /// # Safety
    /// As for [`work`](Self::work).
    unsafe fn copy_pieces(&self, buffer: *mut u8, event: Event) -> Result<()> {
        // The threads share the stream, so each waits for an event of its own.
        let send_over_the_bus = |to: *mut u8, from: *const u8, bytes: usize| {
            // SAFETY: the sides are a claimed piece and the buffer, and the copy is waited for.
            unsafe { self.stream.copy(to, from, bytes)? };
            self.stream.record(event)?;
            event.synchronize()
        };
        loop {
            // The counter only shares out pieces. Joining the threads publishes what they wrote.
            let start = self
                .claimed_bytes
                .fetch_add(self.piece_bytes, Ordering::Relaxed);
            if start >= self.bytes {
                return Ok(());
            }
            let to = ptr::with_exposed_provenance_mut::<u8>(self.to + start);
            let from = ptr::with_exposed_provenance::<u8>(self.from + start);
            let bytes = self.piece_bytes.min(self.bytes - start);
            if self.is_upload {
                // SAFETY: the source is on the host, and the previous piece has left the buffer.
                unsafe { buffer.copy_from_nonoverlapping(from, bytes) };
                send_over_the_bus(to, buffer, bytes)?;
            } else {
                send_over_the_bus(buffer, from, bytes)?;
                // SAFETY: the destination is on the host, and only this thread has this piece.
                unsafe { to.copy_from_nonoverlapping(buffer, bytes) };
            }
        }
    }
}
