//! Gets the chunks of a save from views to the disk.
//!
//! Threads copy chunks out of the views for as long as the budget allows, and only then encode and write. So
//! the views are free as early as they can be.

use super::Limits;
use super::array::Array;
use super::crew::together;
use super::grid::Area;
use super::options::COPIES;
use kokkos::__private::backend::{Elements, HostMemory};
use kokkos::Result;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::{BTreeSet, VecDeque};

/// A view, and where it goes in an array.
pub(super) struct Piece {
    pub(super) dtype: &'static str,
    pub(super) area: Area,
    pub(super) elements: Elements,
}

/// An array in the draft, and what changes in it. Later pieces cover earlier ones.
pub(super) struct Target<'a> {
    pub(super) array: Array,
    pub(super) pieces: &'a [Piece],
    /// Whether it has no chunks yet. All are then written, so that a missing one is damage.
    pub(super) is_new: bool,
}

struct Chunk<'a> {
    target: &'a Target<'a>,
    index: Vec<usize>,
}

impl<'a> Target<'a> {
    fn chunks(&'a self) -> Box<dyn Iterator<Item = Chunk<'a>> + Send + 'a> {
        let indices = |area: &Area| {
            let touched = area.touched(self.array.grid());
            (0..touched.len()).map(move |position| touched.index(position))
        };
        let chunk = move |index| Chunk { target: self, index };
        if self.is_new {
            return Box::new(indices(&Area::whole(&self.array.info.shape)).map(chunk));
        }
        Box::new(
            BTreeSet::from_iter(self.pieces.iter().flat_map(|piece| indices(&piece.area)))
                .into_iter()
                .map(chunk),
        )
    }
}

impl Chunk<'_> {
    /// # Safety
    /// An errand has the right to read the pieces.
    unsafe fn gather(&self) -> Result<Vec<u8>> {
        let Target { array, pieces, is_new } = self.target;
        let chunk = Area::of_chunk(&self.index, array.grid());
        let used = chunk.common(&Area::whole(&array.info.shape));
        let is_covered = pieces.iter().any(|piece| piece.area.common(&chunk) == used);
        let mut bytes =
            if *is_new || is_covered { vec![0; array.chunk_bytes()] } else { array.read(&self.index)? };
        for (piece, common) in pieces
            .iter()
            .map(|piece| (piece, piece.area.common(&chunk)))
            .filter(|(_, common)| common.len() > 0)
        {
            let part = piece.elements.part(&common.first_within(&piece.area), &common.extents);
            let to = bytes[common.position_within(&chunk) * array.element_size..].as_mut_ptr();
            // SAFETY: the caller's promise, and the part lies within the chunk, whose type it has.
            unsafe { part.copy(false, (to, &HostMemory), &chunk.extents, None) }?;
        }
        Ok(bytes)
    }
}

struct Progress<'a, Chunks: Iterator, Release> {
    ungathered: std::iter::Peekable<Chunks>,
    gathering: usize,
    gathered: VecDeque<(Chunk<'a>, Vec<u8>)>,
    /// What the budget has left for gathered chunks.
    room: usize,
    release: Option<Release>,
    has_failed: bool,
}

/// Writes the chunks of `targets`, and calls `release` as soon as the views are no longer needed.
///
/// # Safety
/// Until then, an errand has the right to read the pieces. Each lies within its array, and has its type.
pub(super) unsafe fn write(
    targets: &[Target<'_>],
    limits: Limits,
    release: impl FnOnce() + Send,
) -> Result<()> {
    let largest = targets.iter().map(|target| target.array.working_bytes()).max().unwrap_or(0);
    let chunks = || targets.iter().flat_map(Target::chunks);
    let threads = limits.threads(largest, chunks().take(1 << 10).count())?;
    let (ungathered, room) = (chunks().peekable(), limits.memory_bytes - threads * COPIES * largest);
    let progress = Progress {
        ungathered,
        gathering: 0,
        gathered: VecDeque::new(),
        room,
        release: Some(release),
        has_failed: false,
    };
    let (progress, changed) = (Mutex::new(progress), Condvar::new());
    // Small chunks cost more than their elements.
    let cost = |chunk: &Chunk<'_>| chunk.target.array.chunk_bytes().max(largest.min(256));
    together(threads, || {
        let mut state = progress.lock();
        while !state.has_failed {
            let (room, is_gathered) = (state.room, state.gathering == 0 && state.ungathered.peek().is_none());
            let outcome = if let Some(release) = state.release.take_if(|_| is_gathered) {
                release();
                Ok(())
            } else if let Some(chunk) = state.ungathered.next_if(|chunk| cost(chunk) <= room) {
                (state.room, state.gathering) = (room - cost(&chunk), state.gathering + 1);
                // SAFETY: the caller's promise, and `release` waits for this.
                let bytes = MutexGuard::unlocked(&mut state, || unsafe { chunk.gather() });
                state.gathering -= 1;
                bytes.map(|bytes| state.gathered.push_back((chunk, bytes)))
            } else if let Some((chunk, bytes)) = state.gathered.pop_front() {
                let written =
                    MutexGuard::unlocked(&mut state, || chunk.target.array.write(&chunk.index, &{ bytes }));
                state.room += cost(&chunk);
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
        Ok(())
    })
}
