//! Program order on the disk. Views order transfers that share elements; this orders those that share bytes
//! of a file, or a checkpoint, within one process.

use crate::place::Place;
use kokkos::__private::companion::{HostTask, Internal};
use kokkos::{Result, Transfer};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Claim {
    pub(crate) place: Arc<Place>,
    pub(crate) bytes: Range<u64>,
    pub(crate) is_exclusive: bool,
}

static UNFINISHED: Mutex<Vec<(Claim, Transfer)>> = Mutex::new(Vec::new());

impl Claim {
    pub(crate) fn whole(place: Arc<Place>, is_exclusive: bool) -> Self {
        Self {
            place,
            bytes: 0..u64::MAX,
            is_exclusive,
        }
    }

    fn conflicts(&self, other: &Self) -> bool {
        (self.is_exclusive || other.is_exclusive)
            && self.bytes.start.max(other.bytes.start) < self.bytes.end.min(other.bytes.end)
            && self.place.overlaps(&other.place)
    }

    /// The unfinished transfers that it conflicts with.
    pub(crate) fn conflicting_transfers(&self) -> Vec<Transfer> {
        let unfinished = UNFINISHED.lock();
        let rivals = unfinished
            .iter()
            .filter(|(claim, transfer)| !transfer.is_complete() && self.conflicts(claim));
        rivals.map(|(_, transfer)| transfer.clone()).collect()
    }

    /// Their failures are left to their own handles and fences.
    pub(crate) fn wait_for_conflicts(&self) -> Result<()> {
        self.conflicting_transfers()
            .iter()
            .try_for_each(|rival| rival.await_end(Internal))
    }

    /// Makes `task` follow its rivals, and later ones follow it.
    pub(crate) fn register(self, task: &mut HostTask) {
        let mut unfinished = UNFINISHED.lock();
        unfinished.retain(|(_, transfer)| !transfer.is_complete());
        unfinished
            .iter()
            .filter(|(claim, _)| self.conflicts(claim))
            .for_each(|(_, rival)| task.follow(rival));
        unfinished.push((self, task.handle()));
    }
}
