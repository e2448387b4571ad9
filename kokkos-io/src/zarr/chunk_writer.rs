//! Gets the chunks of a save from the views to the disk.
//!
//! Each chunk takes two steps. It is *gathered*, which copies it out of the views into a free slot
//! of one large buffer. Then it is *written*, which encodes it into its file and frees the slot.
//! All threads do both, and [`Progress::next_step`] says which comes next:
//!
//! - As a rule, a thread writes a gathered chunk if there is one. So a chunk is written while it is
//!   still in the cache, and few slots are ever touched.
//! - Once the program waits for the views, or if they are on a device, gathering goes first, for as
//!   long as slots are free. The memory budget decides how many there are.
//!
//! When the last chunk has been gathered, the views are given back, although many chunks may not
//! have been written yet. So a program that overwrites its views waits for a copy, and not for the
//! disk.

use super::Limits;
use super::array::Array;
use super::durable::Unsynced;
use super::encoder::Encoder;
use super::grid::Area;
use super::options::COPIES;
use super::piece::Piece;
use super::schedule::{Schedule, Scheduled};
use super::threads::run_on_threads;
use kokkos::__private::companion::{Buffer, HostMemory, HostTask, Internal};
use kokkos::Result;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::{HashSet, VecDeque};
use std::iter::Peekable;
use std::sync::Arc;

/// The most chunks that are kept in memory. With more, the bookkeeping for tiny chunks would take
/// more memory than they do, which the budget does not count.
const MAX_SLOTS: usize = 1 << 16;

/// An array in the draft, and what changes in it. Later pieces cover earlier ones.
pub(super) struct ArrayWrite<'a> {
    pub(super) array: Arc<Array>,
    pub(super) pieces: &'a [Piece],
    /// Whether it has no chunks yet. All are then written, so that a missing one is damage.
    pub(super) is_new: bool,
    /// The indices of the only chunks to write, if other ranks write the rest.
    pub(super) only: Option<&'a HashSet<Vec<usize>>>,
}

/// A chunk that is to be written.
struct Chunk<'a> {
    write: &'a ArrayWrite<'a>,
    /// Its index in the array's grid of chunks.
    index: Vec<usize>,
    /// The positions, in `write.pieces`, of the pieces that touch it.
    pieces: Vec<usize>,
}

impl<'a> ArrayWrite<'a> {
    fn chunks(&'a self) -> impl Iterator<Item = Chunk<'a>> + Send {
        let regions = self.pieces.iter().map(|piece| &piece.area);
        let required = if self.is_new {
            Some(Area::whole(&self.array.info.shape))
        } else {
            None
        };
        let schedule = Schedule::new(self.array.grid(), regions, required);
        let is_own = |chunk: &Scheduled| self.only.is_none_or(|only| only.contains(&chunk.index));
        schedule
            .filter(is_own)
            .map(move |Scheduled { index, regions }| Chunk {
                write: self,
                index,
                pieces: regions,
            })
    }

    fn has_device_views(&self) -> bool {
        !self.pieces.iter().all(|piece| piece.column.is_on_host())
    }
}

impl Chunk<'_> {
    /// The pieces that touch it, the earliest first.
    fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces
            .iter()
            .map(|&position| &self.write.pieces[position])
    }

    /// Fills `slot` with the chunk's new elements, in row-major order.
    ///
    /// # Safety
    /// A host task has the right to read the pieces. Nothing else uses `slot`, which has room for
    /// the chunk.
    unsafe fn gather(&self, slot: *mut u8) -> Result<()> {
        let array = &self.write.array;
        let chunk = Area::of_chunk(&self.index, array.grid());
        let one_piece_fills = |area: &Area| {
            self.pieces()
                .any(|piece| piece.area.common(&chunk) == *area)
        };

        // What the pieces may leave out is filled first: with the old elements if there are any,
        // and otherwise with zeros. A chunk at the edge reaches beyond the array, where no piece
        // can.
        if !self.write.is_new && !one_piece_fills(&chunk.common(&Area::whole(&array.info.shape))) {
            let old = array.read(&self.index)?;
            // SAFETY: what has been read has the chunk's size, and so has the slot.
            unsafe { slot.copy_from_nonoverlapping(old.as_ptr(), array.chunk_bytes()) };
        } else if !one_piece_fills(&chunk) {
            // SAFETY: the slot has room for the chunk.
            unsafe { slot.write_bytes(0, array.chunk_bytes()) };
        }

        for piece in self.pieces() {
            let common = piece.area.common(&chunk);
            // SAFETY: the host task may read the piece, and the part lies within the chunk.
            unsafe {
                let destination = slot.add(common.position_within(&chunk) * array.element_size);
                piece.part(&common).copy_to(destination, &chunk.extents)?;
            }
        }
        Ok(())
    }
}

/// What a thread is to do next. A number is that of a slot.
enum Step<'a> {
    /// Finish the host task that has the views, since all chunks have been gathered.
    ReleaseViews,
    Gather(Chunk<'a>, usize),
    Write(Chunk<'a>, usize),
    /// Sleep until another thread has finished a step.
    Wait,
    /// Nothing is left to start, or a thread has failed.
    Stop,
}

/// How far the threads have come.
struct Progress<'a, Chunks: Iterator> {
    ungathered: Peekable<Chunks>,
    /// How many chunks are being gathered just now.
    gathering: usize,
    /// The chunks that wait to be written, each with its slot.
    gathered: VecDeque<(Chunk<'a>, usize)>,
    /// The slot that was freed last is used first, since it is likely to be in the cache.
    free_slots: Vec<usize>,
    /// The host task that has the views, until they are released.
    reading: &'a mut Option<HostTask>,
    has_device_views: bool,
    has_failed: bool,
}

impl<'a, Chunks: Iterator<Item = Chunk<'a>>> Progress<'a, Chunks> {
    /// Whether the views should be copied out as fast as the free slots allow.
    fn is_urgent(&self) -> bool {
        let is_awaited = |reading: &HostTask| reading.handle().is_awaited(Internal);
        self.has_device_views || self.reading.as_ref().is_some_and(is_awaited)
    }

    /// Chooses a step. It takes the chunk and the slot for it, so that no other thread gets those.
    fn next_step(&mut self) -> Step<'a> {
        if self.has_failed {
            return Step::Stop;
        }
        let is_all_gathered = self.gathering == 0 && self.ungathered.peek().is_none();
        if is_all_gathered && self.reading.is_some() {
            return Step::ReleaseViews;
        }
        if (self.is_urgent() || self.gathered.is_empty())
            && let Some(&slot) = self.free_slots.last()
            && let Some(chunk) = self.ungathered.next()
        {
            self.free_slots.pop();
            self.gathering += 1;
            return Step::Gather(chunk, slot);
        }
        if let Some((chunk, slot)) = self.gathered.pop_front() {
            return Step::Write(chunk, slot);
        }
        if is_all_gathered {
            Step::Stop
        } else {
            Step::Wait
        }
    }
}

/// What the threads of one save share.
struct Writer<'a, Chunks: Iterator> {
    progress: Mutex<Progress<'a, Chunks>>,
    /// It is notified after every step.
    changed: Condvar,
    /// The memory of all the slots.
    arena: Buffer,
    slot_bytes: usize,
}

impl<'a, Chunks: Iterator<Item = Chunk<'a>>> Writer<'a, Chunks> {
    fn address_of(&self, slot: usize) -> *mut u8 {
        self.arena.data().wrapping_add(slot * self.slot_bytes)
    }

    /// Takes steps until none is left, and syncs the files that this thread has written.
    ///
    /// # Safety
    /// As for [`write()`].
    unsafe fn work(&self) -> Result<()> {
        let mut encoder = Encoder::default();
        let mut unsynced = Unsynced::default();
        // The lock is given up only to sleep, to gather and to write.
        let mut progress = self.progress.lock();
        loop {
            let outcome = match progress.next_step() {
                Step::ReleaseViews => {
                    if let Some(reading) = progress.reading.take() {
                        reading.finish(Ok(()));
                    }
                    Ok(())
                }
                Step::Gather(chunk, slot) => {
                    // SAFETY: the views are not released while `gathering` counts this chunk. The
                    // slot was free, and has room for the largest chunk.
                    let gather = || unsafe { chunk.gather(self.address_of(slot)) };
                    let outcome = MutexGuard::unlocked(&mut progress, gather);
                    progress.gathering -= 1;
                    if outcome.is_ok() {
                        progress.gathered.push_back((chunk, slot));
                    }
                    outcome
                }
                Step::Write(chunk, slot) => {
                    let array = &chunk.write.array;
                    // SAFETY: `gather` has filled the slot, which is not free until it has been
                    // written.
                    let bytes = unsafe {
                        std::slice::from_raw_parts(self.address_of(slot), array.chunk_bytes())
                    };
                    let outcome = MutexGuard::unlocked(&mut progress, || {
                        array.write(&chunk.index, bytes, &mut encoder, &mut unsynced)
                    });
                    progress.free_slots.push(slot);
                    outcome
                }
                Step::Wait => {
                    self.changed.wait(&mut progress);
                    continue;
                }
                Step::Stop => break,
            };
            progress.has_failed |= outcome.is_err();
            self.changed.notify_all();
            outcome?;
        }
        drop(progress);
        unsynced.sync()
    }
}

/// Writes the chunks of all `writes`, and finishes `reading` as soon as the views are no longer
/// needed.
///
/// # Safety
/// The pieces may be read until this returns, or until it finishes `reading`. Each piece lies
/// within its array, and has its type.
pub(super) unsafe fn write(
    writes: &[ArrayWrite<'_>],
    limits: Limits,
    reading: &mut Option<HostTask>,
) -> Result<()> {
    let sizes = writes.iter().map(|write| write.array.working_bytes());
    let slot_bytes = sizes.max().unwrap_or(1);
    let chunks = || writes.iter().flat_map(ArrayWrite::chunks);
    let useful_slots = chunks().take(MAX_SLOTS).count();
    let threads = limits.threads(slot_bytes, useful_slots)?;
    // The slots get what the codecs' copies leave of the budget, which is at least one for each
    // thread.
    let affordable_slots = limits.memory_bytes / slot_bytes - threads * COPIES;
    let mut slots = useful_slots.min(affordable_slots);
    if HostMemory::check_fits(slots * slot_bytes).is_err() {
        // A job that is close to its limit can still save, if more slowly.
        slots = slots.min(threads);
    }
    // One large block gets huge pages, which take far less time to fault in.
    let arena = Buffer::new(&HostMemory, slots * slot_bytes)?;

    let progress = Progress {
        ungathered: chunks().peekable(),
        gathering: 0,
        gathered: VecDeque::new(),
        free_slots: (0..slots).rev().collect(),
        reading,
        has_device_views: writes.iter().any(ArrayWrite::has_device_views),
        has_failed: false,
    };
    let writer = Writer {
        progress: Mutex::new(progress),
        changed: Condvar::new(),
        arena,
        slot_bytes,
    };
    // SAFETY: the caller's promise is the one that `work` needs.
    run_on_threads(threads, || unsafe { writer.work() })
}
