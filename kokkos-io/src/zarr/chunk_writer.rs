//! Gets the chunks of a save from views to the disk.
//!
//! A thread gathers a chunk out of the views, and writes it while it is in the cache. But once the program waits
//! for the views, or if they are on a device, gathering goes first, for as long as the budget allows.

use super::Limits;
use super::array::Array;
use super::durable::Unsynced;
use super::encoder::Encoder;
use super::grid::Area;
use super::options::COPIES;
use super::schedule::{Schedule, Scheduled};
use super::threads::run_on_threads;
use kokkos::__private::companion::{Buffer, Elements, HostMemory, HostTask, Internal};
use kokkos::Result;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::VecDeque;

/// With more, the records of small chunks would outgrow the chunks.
const MAX_SLOTS: usize = 1 << 16;

/// A view, and where it goes in an array.
pub(super) struct Piece {
    pub(super) dtype: &'static str,
    pub(super) area: Area,
    pub(super) elements: Elements,
}

/// An array in the draft, and what changes in it. Later pieces cover earlier ones.
pub(super) struct ArrayWrite<'a> {
    pub(super) array: Array,
    pub(super) pieces: &'a [Piece],
    /// Whether it has no chunks yet. All are then written, so that a missing one is damage.
    pub(super) is_new: bool,
}

struct Chunk<'a> {
    target: &'a ArrayWrite<'a>,
    index: Vec<usize>,
    /// The positions, among the target's pieces, of those that touch it.
    pieces: Vec<usize>,
}

impl<'a> ArrayWrite<'a> {
    fn chunks(&'a self) -> impl Iterator<Item = Chunk<'a>> + Send {
        let regions = self.pieces.iter().map(|piece| &piece.area);
        let required = self.is_new.then(|| Area::whole(&self.array.info.shape));
        Schedule::new(self.array.grid(), regions, required).map(
            move |Scheduled { index, regions }| Chunk {
                target: self,
                index,
                pieces: regions,
            },
        )
    }
}

impl Chunk<'_> {
    /// # Safety
    /// A host task has the right to read the pieces, and `slot` is the caller's, with room for the chunk.
    unsafe fn gather(&self, slot: *mut u8) -> Result<()> {
        let ArrayWrite {
            array,
            pieces,
            is_new,
        } = self.target;
        let chunk = Area::of_chunk(&self.index, array.grid());
        let touching = || self.pieces.iter().map(|&position| &pieces[position]);
        let covers = |area: &Area| touching().any(|piece| piece.area.common(&chunk) == *area);
        // SAFETY: the caller's promise. What is read has the chunk's size, and each part lies within the chunk.
        unsafe {
            if !is_new && !covers(&chunk.common(&Area::whole(&array.info.shape))) {
                slot.copy_from_nonoverlapping(
                    array.read(&self.index)?.as_ptr(),
                    array.chunk_bytes(),
                );
            } else if !covers(&chunk) {
                slot.write_bytes(0, array.chunk_bytes());
            }
            for piece in touching() {
                let common = piece.area.common(&chunk);
                let to = slot.add(common.position_within(&chunk) * array.element_size);
                let part = piece
                    .elements
                    .part(&common.first_within(&piece.area), &common.extents);
                part.copy(false, (to, &HostMemory), &chunk.extents, None)?;
            }
        }
        Ok(())
    }
}

struct Progress<'a, Chunks: Iterator> {
    ungathered: std::iter::Peekable<Chunks>,
    gathering: usize,
    /// Each with its slot.
    gathered: VecDeque<(Chunk<'a>, usize)>,
    free_slots: Vec<usize>,
    reading: &'a mut Option<HostTask>,
    has_failed: bool,
}

/// Writes the chunks of `targets`, and finishes `reading` as soon as the views are no longer needed.
///
/// # Safety
/// `reading` has started, with the right to read the pieces. Each lies within its array, and has its type.
pub(super) unsafe fn write(
    targets: &[ArrayWrite<'_>],
    limits: Limits,
    reading: &mut Option<HostTask>,
) -> Result<()> {
    let largest = targets
        .iter()
        .map(|target| target.array.working_bytes())
        .max()
        .unwrap_or(1);
    let chunks = || targets.iter().flat_map(ArrayWrite::chunks);
    let count = chunks().take(MAX_SLOTS).count();
    let threads = limits.threads(largest, count)?;
    let slots = count.min(limits.memory_bytes / largest - threads * COPIES);
    // One block gets huge pages, which take far less time to fault in.
    let arena = Buffer::new(&HostMemory, slots * largest)?;
    let slot_at = |slot: usize| arena.data().wrapping_add(slot * largest);
    let (ungathered, free_slots) = (chunks().peekable(), (0..slots).rev().collect());
    let progress = Progress {
        ungathered,
        gathering: 0,
        gathered: VecDeque::new(),
        free_slots,
        reading,
        has_failed: false,
    };
    let (progress, changed) = (Mutex::new(progress), Condvar::new());
    let mut pieces = targets.iter().flat_map(|target| target.pieces);
    let has_device_views = pieces.any(|piece| !piece.elements.memory.location().is_on_host());
    run_on_threads(threads, || {
        let (mut encoder, mut unsynced) = (Encoder::default(), Unsynced::default());
        let mut state = progress.lock();
        while !state.has_failed {
            let (free_slot, is_gathered) = (
                state.free_slots.last().copied(),
                state.gathering == 0 && state.ungathered.peek().is_none(),
            );
            let is_urgent = has_device_views
                || state
                    .reading
                    .as_ref()
                    .is_some_and(|reading| reading.handle().is_awaited(Internal));
            let free_slot = free_slot.filter(|_| is_urgent || state.gathered.is_empty());
            let outcome = if let Some(reading) = state.reading.take_if(|_| is_gathered) {
                reading.finish(Ok(()));
                Ok(())
            } else if let Some((slot, chunk)) =
                free_slot.and_then(|slot| Some((slot, state.ungathered.next()?)))
            {
                state.free_slots.pop();
                state.gathering += 1;
                // SAFETY: the caller's promise, and `reading` waits for this. The slot was free.
                let gathered =
                    MutexGuard::unlocked(&mut state, || unsafe { chunk.gather(slot_at(slot)) });
                state.gathering -= 1;
                gathered.map(|()| state.gathered.push_back((chunk, slot)))
            } else if let Some((
                Chunk {
                    target: ArrayWrite { array, .. },
                    index,
                    ..
                },
                slot,
            )) = state.gathered.pop_front()
            {
                // SAFETY: `gather` has filled the slot, which is not free until this is written.
                let bytes =
                    unsafe { std::slice::from_raw_parts(slot_at(slot), array.chunk_bytes()) };
                let written = MutexGuard::unlocked(&mut state, || {
                    array.write(&index, bytes, &mut encoder, &mut unsynced)
                });
                state.free_slots.push(slot);
                written
            } else if is_gathered {
                break;
            } else {
                changed.wait(&mut state);
                continue;
            };
            state.has_failed |= outcome.is_err();
            changed.notify_all();
            outcome?;
        }
        drop(state);
        unsynced.sync()
    })
}
