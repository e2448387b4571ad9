//! The driver's objects and the memory that one queue needs.
//!
//! They are reused and never destroyed: making them is slow, and destroying them would wait for
//! the device.

use super::events::Events;
use super::fault::RECORD_WORDS;
use crate::runtime::driver::{Entered, Handle, Stream};
use crate::runtime::memory::{DeviceMemory, GrowingBuffer, MappedWords, PinnedMemory};
use crate::shape::{ARRIVAL_COUNTERS, Direction};
use kokkos_core::Result;
use kokkos_core::backend::QUEUE_DEPTH;

pub(crate) struct StreamResources {
    memory: &'static DeviceMemory,
    pinned: &'static PinnedMemory,
    /// This is idle while the other resources serve a caller's stream.
    pub(super) stream: Stream,
    pub(super) events: Events,
    reporting: Option<Reporting>,
    /// Where the blocks of a reduction, a scan or a sort leave their results for each other.
    pub(crate) partials: GrowingBuffer,
    /// Data that is too large to be part of a launch's argument.
    pub(crate) spilled: GrowingBuffer,
    /// The teams' scratch that does not fit in shared memory.
    pub(crate) team_scratch: GrowingBuffer,
    pub(crate) direction: Direction,
}

/// What kernels need to report faults and count arrivals. It is made for the first kernel.
pub(crate) struct Reporting {
    /// A fault record for each [`slot`].
    pub(crate) records: MappedWords,
    /// On the device: the token of the last launch to fail, then the arrival counters.
    pub(crate) words: Handle<u8>,
    /// The token of the latest launch. Tokens never repeat, unlike the numbers of work, which
    /// start again from 1 for each queue that borrows these resources.
    pub(crate) last_token: u64,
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
            partials: GrowingBuffer::new(memory),
            spilled: GrowingBuffer::new(memory),
            team_scratch: GrowingBuffer::new(memory),
        })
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
        let record_words = QUEUE_DEPTH as usize * RECORD_WORDS;
        let records = MappedWords::new(self.pinned, record_words, record_words)?;

        let bytes = size_of::<u64>() + ARRIVAL_COUNTERS * size_of::<u32>();
        let words = self.memory.allocate_on(stream, bytes)?.as_ptr();
        // SAFETY: the block has this size, and is ready on this stream.
        unsafe { stream.fill_u8(words, 0, bytes)? };

        Ok(self.reporting.insert(Reporting {
            records,
            words: Handle(words),
            last_token: 0,
        }))
    }
}
