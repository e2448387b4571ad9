//! What the streams of one device share.

use super::resources::StreamResources;
use super::stopwatch::Clock;
use crate::runtime::driver::{Context, Entered};
use crate::runtime::memory::{DeviceMemory, PinnedMemory};
use kokkos_core::Result;
use parking_lot::Mutex;

/// Lends each of a device's queues its resources, and keeps those of closed queues for new ones.
pub(crate) struct StreamPool {
    pub(super) context: Context,
    pub(super) clock: Clock,
    memory: &'static DeviceMemory,
    pinned: &'static PinnedMemory,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    spare: Vec<StreamResources>,
    /// How many are in use.
    lent: usize,
}

impl StreamPool {
    pub(crate) fn new(memory: &'static DeviceMemory, pinned: &'static PinnedMemory) -> Self {
        Self {
            context: memory.context,
            clock: Clock::new(memory.context),
            memory,
            pinned,
            stock: Mutex::default(),
        }
    }

    /// The ordinal of the device.
    pub(super) fn ordinal(&self) -> usize {
        self.memory.ordinal
    }

    pub(super) fn lend(&self, entered: &Entered) -> Result<StreamResources> {
        let mut stock = self.stock.lock();
        let resources = match stock.spare.pop() {
            Some(resources) => resources,
            None => StreamResources::new(self.memory, self.pinned, entered)?,
        };
        stock.lent += 1;
        Ok(resources)
    }

    /// Takes back idle resources. After the last ones, unused memory goes back to the system.
    pub(super) fn take_back(&self, resources: StreamResources) {
        let mut stock = self.stock.lock();
        stock.spare.push(resources);
        stock.lent -= 1;
        if stock.lent == 0 {
            self.memory.trim();
            self.pinned.trim();
        }
    }
}
