//! The driver's objects and the memory that one queue needs.
//!
//! They are reused and never destroyed: making them is slow, and destroying them would wait for
//! the device.

use super::events::Events;
use super::fault::RECORD_WORDS;
use crate::argument::layout;
use crate::runtime::driver::{Entered, Handle, Stream};
use crate::runtime::memory::{DeviceMemory, GrowingBuffer, MappedWords, PinnedMemory};
use crate::shape::{ARRIVAL_COUNTERS, Direction};
use kokkos_core::Result;
use kokkos_core::backend::QUEUE_DEPTH;
use std::mem::offset_of;

const SLOTS: usize = QUEUE_DEPTH as usize;

pub(crate) struct StreamResources {
    memory: &'static DeviceMemory,
    pinned: &'static PinnedMemory,
    /// This is idle while the other resources serve a caller's stream.
    pub(super) stream: Stream,
    pub(super) events: Events,
    reporting: Option<Reporting>,
    /// One for each [`Workspace`].
    pub(super) workspaces: [GrowingBuffer; 3],
    pub(crate) direction: Direction,
}

/// The kinds of working memory that a stream's kernels use in turn.
#[derive(Clone, Copy)]
pub(crate) enum Workspace {
    /// Where the blocks of a reduction, a scan or a sort leave their results for each other.
    Partials,
    /// Data that is too large to be part of a launch's argument.
    Spilled,
    /// The teams' scratch that does not fit in shared memory.
    TeamScratch,
}

/// What kernels need to report faults and count arrivals. It is made for the first kernel.
pub(crate) struct Reporting {
    /// A fault record for each [`slot`], and then as many for the pieces of graphs.
    records: MappedWords,
    words: Handle<DeviceWords>,
    /// The token of the latest launch on the stream. Tokens never repeat, unlike the numbers of
    /// work, which start again from 1 for each queue that borrows these resources.
    last_token: u64,
    /// What the cursor will be when all the graphs so far have run.
    pieces_in_graphs: u64,
}

/// The part of that which is on the device, and starts as zeros.
#[repr(C)]
struct DeviceWords {
    /// The token of the last launch on the stream to fail.
    claim: u64,
    /// How many pieces have run in graphs.
    cursor: u64,
    /// Those run side by side, so each has a claim of its own.
    claims_in_graphs: [u64; SLOTS],
    arrivals: [u32; ARRIVAL_COUNTERS],
}

impl Reporting {
    fn address(&self, offset: usize) -> usize {
        self.words.0.addr() + offset
    }

    fn record(&self, record: usize) -> usize {
        self.records.word(record * RECORD_WORDS).expose_provenance()
    }

    /// The address of the cursor.
    pub(super) fn cursor(&self) -> usize {
        self.address(offset_of!(DeviceWords, cursor))
    }

    /// The address of the arrival counters.
    pub(crate) fn arrivals(&self) -> usize {
        self.address(offset_of!(DeviceWords, arrivals))
    }

    /// How work `number` reports from the stream. Its record is its [`slot`].
    #[inline]
    pub(crate) fn on_stream(&mut self, number: u64, output: usize) -> layout::Reporting {
        self.last_token += 1;
        layout::Reporting {
            claim: self.address(offset_of!(DeviceWords, claim)),
            record: self.record(slot(number)),
            token: self.last_token as usize,
            cursor: 0,
            output,
        }
    }

    /// How the piece at `position` of any graph reports a fault.
    #[inline]
    pub(super) fn in_graph(&self, position: usize) -> layout::Reporting {
        layout::Reporting {
            claim: self.address(offset_of!(DeviceWords, claims_in_graphs)),
            record: self.record(SLOTS),
            token: position + 1,
            cursor: self.cursor(),
            output: 0,
        }
    }

    /// Counts a piece of the graph that has just been launched, and gives the record that it uses.
    pub(super) fn count_piece_in_graph(&mut self) -> usize {
        self.pieces_in_graphs += 1;
        SLOTS + (self.pieces_in_graphs % QUEUE_DEPTH) as usize
    }
}

/// Which event and which fault record belong to work `number`, counting from 1.
///
/// Slots are used in a ring. Work keeps its slot until it is known to have finished, because a
/// queue never has more than `QUEUE_DEPTH` pieces of unfinished work.
pub(crate) fn slot(number: u64) -> usize {
    ((number - 1) % QUEUE_DEPTH) as usize
}

impl StreamResources {
    pub(super) fn new(
        memory: &'static DeviceMemory,
        pinned: &'static PinnedMemory,
        entered: &Entered,
    ) -> Result<Self> {
        Ok(Self {
            memory,
            pinned,
            stream: Stream::new(entered)?,
            events: Events::default(),
            reporting: None,
            direction: Direction::default(),
            workspaces: std::array::from_fn(|_| GrowingBuffer::new(memory)),
        })
    }

    /// Frees the working memory that has been replaced by more.
    ///
    /// # Safety
    /// `stream` is the one that these serve, and no work is held.
    #[inline]
    pub(super) unsafe fn free_outgrown(&mut self, stream: Stream) {
        for workspace in &mut self.workspaces {
            // SAFETY: the caller's promise.
            unsafe { workspace.free_outgrown(stream) };
        }
    }

    /// The fault records, if a kernel has ever been queued.
    pub(super) fn records(&self) -> Option<&MappedWords> {
        self.reporting.as_ref().map(|reporting| &reporting.records)
    }

    /// What a kernel on `stream` reports through.
    pub(crate) fn reporting(&mut self, stream: Stream, _: &Entered) -> Result<&mut Reporting> {
        if let Some(ref mut reporting) = self.reporting {
            return Ok(reporting);
        }
        let record_words = 2 * SLOTS * RECORD_WORDS;
        let records = MappedWords::new(self.pinned, record_words, record_words)?;

        let bytes = size_of::<DeviceWords>();
        let words = self.memory.allocate_on(stream, bytes)?.as_ptr();
        // SAFETY: the block has this size, and is ready on this stream.
        unsafe { stream.fill_u8(words, 0, bytes)? };

        Ok(self.reporting.insert(Reporting {
            records,
            words: Handle(words.cast()),
            last_token: 0,
            pieces_in_graphs: 0,
        }))
    }
}
