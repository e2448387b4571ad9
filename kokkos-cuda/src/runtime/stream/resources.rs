//! The driver's objects that one instance needs.
//!
//! Kits are reused and never destroyed: making one is slow, and destroying one would wait for the device.

use crate::runtime::device::{Device, Entered};
use crate::runtime::driver::{Event, Handle, Stream, call};
use crate::runtime::memory::pool::{MappedWords, device_address};
use crate::runtime::stream::fault::RECORD_WORDS;
use crate::shape::ARRIVAL_COUNTERS;
use cudarc::driver::sys::CUevent_flags;
use kokkos_core::Result;
use kokkos_core::backend::QUEUE_DEPTH;
use std::ptr::NonNull;

pub(crate) struct StreamResources {
    pub(crate) device: &'static Device,
    /// Idle while the kit serves a caller's stream.
    pub(crate) stream: Stream,
    /// The event after each piece of work, by its slot.
    events: Vec<Event>,
    reporting: Option<Reporting>,
    pub(crate) partials: GrowingBuffer,
    pub(crate) spilled: GrowingBuffer,
    pub(crate) team_scratch: GrowingBuffer,
}

/// What kernels need to report faults and count arrivals. It is made for the first kernel.
pub(crate) struct Reporting {
    /// A fault record for each slot.
    pub(crate) records: MappedWords,
    /// On the device: the token of the last launch to fail, then the arrival counters.
    pub(crate) words: Handle<u8>,
    /// Never repeats, unlike the numbers of the instances that use this kit in turn.
    pub(crate) last_token: u64,
}

/// Work `number` has this slot until it is known to have finished; the queue's depth sees to that.
pub(crate) fn slot(number: u64) -> usize {
    ((number - 1) % QUEUE_DEPTH) as usize
}

impl StreamResources {
    pub(crate) fn new(device: &'static Device, entered: &Entered) -> Result<Self> {
        let scratch = || GrowingBuffer {
            device,
            block: None,
            bytes: 0,
        };
        Ok(Self {
            device,
            stream: entered.new_stream()?,
            events: Vec::new(),
            reporting: None,
            partials: scratch(),
            spilled: scratch(),
            team_scratch: scratch(),
        })
    }

    /// The event of work that has been queued.
    pub(crate) fn event(&self, number: u64) -> Event {
        self.events[slot(number)]
    }

    pub(crate) fn prepare_event(&mut self, number: u64, entered: &Entered) -> Result<Event> {
        if self.events.len() == slot(number) {
            self.events
                .push(entered.new_event(CUevent_flags::CU_EVENT_DISABLE_TIMING)?);
        }
        Ok(self.event(number))
    }

    pub(crate) fn records(&self) -> Option<&MappedWords> {
        self.reporting.as_ref().map(|reporting| &reporting.records)
    }

    pub(crate) fn reporting(&mut self, stream: Stream, _: &Entered) -> Result<&mut Reporting> {
        if let Some(ref mut reporting) = self.reporting {
            return Ok(reporting);
        }
        let (words, bytes) = (
            QUEUE_DEPTH as usize * RECORD_WORDS,
            size_of::<u64>() + ARRIVAL_COUNTERS * size_of::<u32>(),
        );
        let records = MappedWords::new(&self.device.pinned, words, words)?;
        let words = Handle(self.device.memory.allocate_on(stream, bytes)?.as_ptr());
        // SAFETY: the block has this size, and is ready on this stream.
        unsafe { call!(cuMemsetD8Async(device_address(words.0), 0, bytes, stream.0))? };
        Ok(self.reporting.insert(Reporting {
            records,
            words,
            last_token: 0,
        }))
    }
}

/// Device memory that one launch after another uses, and that grows on demand.
pub(crate) struct GrowingBuffer {
    device: &'static Device,
    block: Option<Handle<u8>>,
    bytes: usize,
}

impl GrowingBuffer {
    /// At least `bytes` bytes for the next work on `stream`, which all its unfinished users are on.
    pub(crate) fn reserve(&mut self, stream: Stream, bytes: usize) -> Result<*mut u8> {
        if bytes > self.bytes {
            let larger = self
                .device
                .memory
                .allocate_on(stream, bytes.next_power_of_two())?;
            self.bytes = bytes.next_power_of_two();
            if let Some(smaller) = self
                .block
                .replace(Handle(larger.as_ptr()))
                .and_then(|block| NonNull::new(block.0))
            {
                // SAFETY: its users are already queued on this stream.
                unsafe { self.device.memory.free_on(stream, smaller)? };
            }
        }
        Ok(self.block.map_or(std::ptr::null_mut(), |block| block.0))
    }
}
