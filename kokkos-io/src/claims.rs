//! Keeps the transfers of one process in program order on the disk.
//!
//! Views already order the transfers that share elements. Claims order those that share bytes of a
//! file, or a checkpoint. Each transfer registers a claim when it is queued, and follows every
//! unfinished transfer whose claim conflicts with its own.
//!
//! For example, a write of the bytes `0..100` is queued, and then reads of `50..60` and `100..200`.
//! The first read waits for the write, even on another instance. The second waits for nothing.

use crate::place::Place;
use kokkos::__private::companion::{HostTask, Internal};
use kokkos::{Result, Transfer};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// The part of a file or folder that a transfer uses.
#[derive(Clone)]
pub(crate) struct Claim {
    pub(crate) place: Arc<Place>,
    pub(crate) bytes: Range<u64>,
    /// Whether no other transfer may use the bytes meanwhile, as when they are written.
    pub(crate) is_exclusive: bool,
}

/// The registered claims. Those of finished transfers stay until the next one is registered.
static CLAIMS: Mutex<Vec<(Claim, Transfer)>> = Mutex::new(Vec::new());

impl Claim {
    /// A claim to all of `place` that conflicts only with exclusive ones.
    pub(crate) fn shared(place: Arc<Place>) -> Self {
        Self {
            place,
            bytes: 0..u64::MAX,
            is_exclusive: false,
        }
    }

    /// A claim to all of `place` that conflicts with any other.
    pub(crate) fn exclusive(place: Arc<Place>) -> Self {
        Self {
            is_exclusive: true,
            ..Self::shared(place)
        }
    }

    fn conflicts(&self, other: &Self) -> bool {
        let common_start = self.bytes.start.max(other.bytes.start);
        let common_end = self.bytes.end.min(other.bytes.end);
        (self.is_exclusive || other.is_exclusive)
            && common_start < common_end
            && self.place.overlaps(&other.place)
    }

    /// The unfinished transfers whose claims conflict with this one.
    pub(crate) fn conflicting_transfers(&self) -> Vec<Transfer> {
        let mut transfers = Vec::new();
        for (claim, transfer) in CLAIMS.lock().iter() {
            if !transfer.is_complete() && self.conflicts(claim) {
                transfers.push(transfer.clone());
            }
        }
        transfers
    }

    /// Blocks until those transfers have ended. Their failures are left to their handles and
    /// fences.
    pub(crate) fn wait_for_conflicts(&self) -> Result<()> {
        for transfer in self.conflicting_transfers() {
            transfer.await_end(Internal)?;
        }
        Ok(())
    }

    /// Makes `host_task` follow the transfers that conflict with this claim, and later ones follow
    /// it.
    pub(crate) fn register(self, host_task: &mut HostTask) {
        let mut claims = CLAIMS.lock();
        claims.retain(|(_, transfer)| !transfer.is_complete());
        for (claim, transfer) in claims.iter() {
            if self.conflicts(claim) {
                host_task.follow(transfer);
            }
        }
        claims.push((self, host_task.handle()));
    }
}
