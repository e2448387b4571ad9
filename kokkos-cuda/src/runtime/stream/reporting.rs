//! Where the kernels of one stream report their faults.
//!
//! A kernel's argument names a *claim*, a token and a *record*. The first of its threads to fail puts
//! the token in the claim, and writes the record. On the stream, each launch has a new token, and a
//! record of its own that the host can read. In a graph, that would change every node for every
//! launch. So a piece has the claim and the record of its position there, in one of two ways:
//!
//! - If the host waits for the graph's result, the records are the host's. Only one such graph is
//!   unfinished at a time, and after a fault the host clears the claims.
//! - Otherwise the next graph may run before the host has looked. So the records are on the device,
//!   and the graph's last node moves them into a *ring* of the host's, and clears the claims. A
//!   *cursor* on the device counts the pieces that have run, and the host counts along.
//!
//! A graph whose pieces cannot fail has no such node, and is not counted.

use super::fault::RECORD_WORDS;
use crate::argument::layout;
use crate::runtime::driver::{Handle, Stream};
use crate::runtime::memory::{DeviceMemory, MappedWords, PinnedMemory};
use crate::shape::{ARRIVAL_COUNTERS, PUBLISHED_WORDS};
use kokkos_core::Result;
use kokkos_core::backend::QUEUE_DEPTH;
use std::mem::offset_of;

/// The most pieces that a batch holds, and so that a graph has.
pub(super) const MAX_HELD: usize = 64;

const SLOTS: usize = QUEUE_DEPTH as usize;
/// The host has a record for each slot. The ring starts here.
const RING: usize = SLOTS;
/// The records of an awaited graph start here.
const AWAITED: usize = RING + SLOTS;

/// Which event and which fault record belong to work `number`, counting from 1.
///
/// Slots are used in a ring. Work keeps its slot until it is known to have finished, because a
/// queue never has more than `QUEUE_DEPTH` pieces of unfinished work.
pub(crate) fn slot(number: u64) -> usize {
    ((number - 1) % QUEUE_DEPTH) as usize
}

/// What kernels need to report faults, and the blocks of a reduction to meet.
pub(crate) struct Reporting {
    records: MappedWords,
    words: Handle<DeviceWords>,
    /// The token of the latest launch on the stream. Tokens never repeat, unlike the numbers of
    /// work, which start again from 1 for each queue that borrows these resources.
    last_token: u64,
    /// What the cursor will be when all the graphs so far have run.
    cursor: usize,
    /// Whether a claim of an awaited graph may have been taken.
    has_taken_claims: bool,
}

/// The part of that which is on the device, and starts as zeros.
#[repr(C)]
struct DeviceWords {
    /// The token of the last launch on the stream to fail.
    claim: u64,
    cursor: u64,
    /// The pieces of a graph run side by side, so each has a claim of its own.
    claims: [u64; MAX_HELD],
    awaited_claims: [u64; MAX_HELD],
    records: [[u64; RECORD_WORDS]; MAX_HELD],
    published: [u64; PUBLISHED_WORDS],
    arrivals: [u32; ARRIVAL_COUNTERS],
}

impl Reporting {
    /// Its memory is ready for the next work on `stream`.
    pub(super) fn new(
        memory: &DeviceMemory,
        pinned: &'static PinnedMemory,
        stream: Stream,
    ) -> Result<Self> {
        let record_words = (AWAITED + MAX_HELD) * RECORD_WORDS;
        let records = MappedWords::new(pinned, record_words, record_words)?;
        let bytes = size_of::<DeviceWords>();
        let words = memory.allocate_on(stream, bytes)?.as_ptr();
        // SAFETY: the block has this size, and is ready on this stream.
        unsafe { stream.fill_u8(words, 0, bytes)? };
        Ok(Self {
            records,
            words: Handle(words.cast()),
            last_token: 0,
            cursor: 0,
            has_taken_claims: false,
        })
    }

    /// The host's records.
    pub(super) fn records(&self) -> &MappedWords {
        &self.records
    }

    fn address(&self, offset: usize) -> usize {
        self.words.0.addr() + offset
    }

    fn record(&self, record: usize) -> usize {
        self.records.word(record * RECORD_WORDS).expose_provenance()
    }

    /// The address of the arrival counters.
    pub(crate) fn arrivals(&self) -> usize {
        self.address(offset_of!(DeviceWords, arrivals))
    }

    /// The address of the words in which the blocks of a small reduction publish their trees.
    pub(crate) fn published(&self) -> usize {
        self.address(offset_of!(DeviceWords, published))
    }

    /// How work `number` reports from the stream. Its record is its [`slot`].
    #[inline]
    pub(crate) fn on_stream(&mut self, number: u64, output: usize) -> layout::Reporting {
        self.last_token += 1;
        layout::Reporting {
            claim: self.address(offset_of!(DeviceWords, claim)),
            record: self.record(slot(number)),
            token: self.last_token as usize,
            output,
        }
    }

    /// How the piece at `position` of a graph reports a fault.
    #[inline]
    pub(super) fn in_graph(&self, position: usize, is_awaited: bool) -> layout::Reporting {
        let mut claims = offset_of!(DeviceWords, claims);
        let staged = offset_of!(DeviceWords, records) + position * size_of::<[u64; RECORD_WORDS]>();
        let mut record = self.address(staged);
        if is_awaited {
            claims = offset_of!(DeviceWords, awaited_claims);
            record = self.record(AWAITED + position);
        }
        layout::Reporting {
            claim: self.address(claims + position * size_of::<u64>()),
            record,
            token: 1,
            output: 0,
        }
    }

    /// The fields of `Collect` in `utilities.cu`.
    pub(super) fn collector_argument(&self) -> [usize; 6] {
        [
            self.address(offset_of!(DeviceWords, cursor)),
            self.address(offset_of!(DeviceWords, claims)),
            self.address(offset_of!(DeviceWords, records)),
            self.record(RING),
            SLOTS,
            RECORD_WORDS,
        ]
    }

    /// Counts the piece at `position` of the graph that has just been launched, and gives the
    /// host's record that gets its fault.
    pub(super) fn count_piece(&mut self, position: usize, is_awaited: bool) -> usize {
        if is_awaited {
            return AWAITED + position;
        }
        let record = RING + self.cursor % SLOTS;
        self.cursor += 1;
        record
    }

    /// Notes that the host has found a fault in some record.
    pub(super) fn note_fault(&mut self) {
        self.has_taken_claims = true;
    }

    /// Queues what an awaited graph needs before it. The last one has been retired.
    #[inline]
    pub(super) fn clear_awaited_claims(&mut self, stream: Stream) -> Result<()> {
        if self.has_taken_claims {
            let offset = offset_of!(DeviceWords, awaited_claims);
            let claims = self.words.0.cast::<u8>().wrapping_add(offset);
            // SAFETY: those are the claims, which only this stream uses.
            unsafe { stream.fill_u8(claims, 0, size_of::<[u64; MAX_HELD]>())? };
            self.has_taken_claims = false;
        }
        Ok(())
    }
}
