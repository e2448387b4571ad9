//! Which event tells that a piece of work has finished.
//!
//! An event after each small kernel would slow both the host and the device. So a few *brief* kernels
//! in a row share one, which is recorded behind the last of them. That happens before any other work
//! is queued, when somebody asks about one of them, and at the latest after [`MAX_SHARING`].
//!
//! So whoever waits for a brief kernel may also wait for a few later ones that are as brief, but
//! never for long work, nor for what that follows. In the same way, the work that a batch starts
//! together shares one event.

use super::slot;
use crate::runtime::driver::{Entered, Event, Stream};
use kokkos_core::Result;
use kokkos_core::backend::QUEUE_DEPTH;

/// Work whose number is a multiple of this always has an event.
pub(super) const MAX_SHARING: u64 = 16;

/// The events of one queue.
#[derive(Default)]
pub(super) struct Events {
    /// By [`slot`]. Each is made at its slot's first use.
    slots: Vec<Slot>,
    /// The number of the latest work that has an event behind it.
    last_recorded: u64,
}

struct Slot {
    own: Event,
    /// The first event that was recorded after this slot's work.
    next_recorded: Event,
}

impl Events {
    /// Prepares them for a queue whose numbers start again from 1.
    pub(super) fn restart(&mut self) {
        self.last_recorded = 0;
    }

    /// Makes sure that work `number`, which is about to be queued, can have an event.
    pub(super) fn prepare(&mut self, number: u64, entered: &Entered) -> Result<()> {
        // Numbers come in order, so a slot that has no event yet is the next one.
        if self.slots.len() == slot(number) {
            let own = Event::untimed(entered)?;
            self.slots.push(Slot {
                own,
                next_recorded: own,
            });
        }
        Ok(())
    }

    /// The first event behind work `number`, if there is one yet.
    pub(super) fn after(&self, number: u64) -> Option<Event> {
        (number <= self.last_recorded).then(|| self.slots[slot(number)].next_recorded)
    }

    /// Records an event behind work `latest`, which is the last on `stream`.
    pub(super) fn record(&mut self, latest: u64, stream: Stream, _: &Entered) -> Result<Event> {
        let event = self.slots[slot(latest)].own;
        stream.record(event)?;
        // Work whose slot has been used again has long finished.
        let known = self.last_recorded.max(latest.saturating_sub(QUEUE_DEPTH));
        for number in known + 1..=latest {
            self.slots[slot(number)].next_recorded = event;
        }
        self.last_recorded = latest;
        Ok(event)
    }
}
