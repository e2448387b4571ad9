//! Copies between GPUs. Tickets order them with the streams of both sides, since a stream can wait
//! for an event on another device.
//!
//! Here `ends` are always the ordinals of the destination's GPU and the source's, in that order.

use super::{Device, Instance};
use crate::route::{self, Route};
use kokkos_core::Result;
use kokkos_core::backend::{Buffer, Location, Ticket, Walk};

const PIECE_BYTES: usize = 8 << 20;

/// What an instance needs to copy through pinned memory, between GPUs that it cannot both reach.
pub(super) struct Staging {
    ends: [usize; 2],
    // The instances are declared before the buffers, so they are dropped first. That waits for the
    // buffers' last use.
    /// Empties the buffers, on the destination's GPU.
    receiver: Instance,
    /// Fills the buffers, on the source's GPU.
    sender: Instance,
    /// One is filled while the other is emptied.
    buffers: [Buffer; 2],
}

impl Staging {
    /// The buffers are from the pinned memory of `here`.
    fn new(here: &Device, ends: [usize; 2]) -> Result<Self> {
        let [to, from] = ends;
        Ok(Self {
            ends,
            receiver: Instance::new(Device::get(to)?)?,
            sender: Instance::new(Device::get(from)?)?,
            buffers: [
                Buffer::new(here.pinned, PIECE_BYTES)?,
                Buffer::new(here.pinned, PIECE_BYTES)?,
            ],
        })
    }

    /// Queues a copy in pieces behind `start`, and gives the ticket of the last piece to arrive.
    ///
    /// Pieces 0, 2, 4, … use the first buffer, and the others the second. So the sender may send
    /// piece 2 once the receiver has taken piece 0, and while that is taking piece 1.
    ///
    /// # Safety
    /// As for `Queue::copy`, with the sides on the GPUs of `self.ends`. All earlier use of the
    /// buffers is before `start`.
    unsafe fn copy(
        &self,
        start: Ticket,
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    ) -> Result<Ticket> {
        // For each buffer, the work after which it may be filled.
        let mut emptied = [start.clone(), start.clone()];
        let mut last = start;
        for (piece, offset) in (0..bytes).step_by(PIECE_BYTES).enumerate() {
            let which = piece % 2;
            let buffer = self.buffers[which].data();
            let to = to.wrapping_add(offset);
            let from = from.wrapping_add(offset);
            let len = PIECE_BYTES.min(bytes - offset);
            // SAFETY: the caller's promise, and the tickets give the buffer to one stream at a
            // time.
            unsafe {
                let filled = self.sender.copy_piece(&emptied[which], buffer, from, len)?;
                last = self.receiver.copy_piece(&filled, to, buffer, len)?;
            }
            emptied[which] = last.clone();
        }
        Ok(last)
    }
}

impl Device {
    /// Lets this GPU's streams reach the memory of `owner`, which is a peer or this GPU itself.
    fn gain_access(&self, owner: &Self) -> Result<()> {
        let mut granted = owner.granted.lock();
        if granted.contains(&self.ordinal) {
            return Ok(());
        }
        let entered = self.context.enter()?;
        if self.ordinal != owner.ordinal {
            entered.enable_peer_access(owner.context)?;
        }
        // Peer access does not cover memory from pools, which have their own permissions.
        owner.memory.grant_access(self.ordinal, &entered)?;
        granted.push(self.ordinal);
        Ok(())
    }
}

impl Instance {
    pub(super) fn route(&self, to: Location, from: Location, walk: &Walk) -> Route {
        #[cfg(test)]
        if let Some(route) = tests::FORCED.get()
            && matches!([to, from], [Location::Device(_), Location::Device(_)])
        {
            return route;
        }
        let here = self.device();
        let is_contiguous = walk.axes.is_empty();
        let is_peer = |other: usize| here.peers.contains(&other);
        route::choose(here.ordinal, [to, from], is_contiguous, is_peer)
    }

    /// Gains access to both ends, and gives their devices.
    pub(super) fn gain_access_to(&self, [to, from]: [usize; 2]) -> Result<[&'static Device; 2]> {
        let devices = [Device::get(to)?, Device::get(from)?];
        for owner in devices {
            self.device().gain_access(owner)?;
        }
        Ok(devices)
    }

    /// Queues a copy that goes straight from one GPU to the other.
    ///
    /// # Safety
    /// As for `Queue::copy`, with the destination and the source on these devices.
    pub(super) unsafe fn copy_between_peers(
        &self,
        after: &[Ticket],
        [to_device, from_device]: [&Device; 2],
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    ) -> Result<Ticket> {
        self.queue.enqueue(after, |submission| {
            let stream = submission.stream;
            // SAFETY: the caller's promise.
            unsafe {
                stream.copy_between(to, to_device.context, from, from_device.context, bytes)?
            };
            Ok(None)
        })
    }

    /// Queues a copy through pinned memory. It runs on two other streams, which start after this
    /// one's work. This stream waits for them, so its events order and time the copy.
    ///
    /// # Safety
    /// As for `Queue::copy`, with the destination and the source on the GPUs `ends`.
    pub(super) unsafe fn copy_staged(
        &self,
        after: &[Ticket],
        ends: [usize; 2],
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    ) -> Result<Ticket> {
        // The staging is taken out, and put back only on success. So an error drops it, which
        // waits for whatever part of the copy was queued.
        let mut kept = self.staging.lock();
        let reusable = kept.take().filter(|staging| staging.ends == ends);
        let staging = match reusable {
            Some(staging) => staging,
            None => Box::new(Staging::new(self.device(), ends)?),
        };
        let start = self.queue.mark(after)?;
        // SAFETY: the caller's promise. This stream waits for each staged copy, so `start` is
        // behind the previous one.
        let last = unsafe { staging.copy(start, to, from, bytes)? };
        let end = self.queue.mark(&[last])?;
        *kept = Some(staging);
        Ok(end)
    }

    /// Queues one piece of a staged copy.
    ///
    /// # Safety
    /// This GPU reaches both sides, and may use `bytes` bytes of them once `after` has finished.
    unsafe fn copy_piece(
        &self,
        after: &Ticket,
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    ) -> Result<Ticket> {
        let after = std::slice::from_ref(after);
        self.queue.enqueue(after, |submission| {
            // SAFETY: the caller's promise.
            unsafe { submission.stream.copy(to, from, bytes)? };
            Ok(None)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cuda;
    use kokkos_core::backend::{Backend, Internal};
    use kokkos_core::{ExecutionSpace, Layout, View, deep_copy, fill, partition_space};
    use std::cell::Cell;

    thread_local! {
        /// Lets one GPU stand for both ends.
        pub(crate) static FORCED: Cell<Option<Route>> = const { Cell::new(None) };
    }

    #[test]
    #[ignore = "needs a CUDA GPU"]
    fn both_routes_are_ordered_with_both_sides_on_cuda() -> Result<()> {
        let [source, copier, sink] = partition_space(&Cuda::new(0)?, [1; 3])?;
        let n = 5 * PIECE_BYTES / 4 + 3;
        let values = Vec::from_iter(0..n as u32);
        let original = View::from_slice(&source, "original", [n], &values)?;
        let mut from = View::zeros(&source, "from", [n])?;
        let mut to = View::zeros(&sink, "to", [n])?;
        let mut result = View::<u32>::pinned(&sink, "result", [n])?;
        for route in [
            Route::Peer([0, 0]),
            Route::Staged([0, 0]),
            Route::Staged([0, 0]),
        ] {
            let gate = source.queue(Internal).hold()?;
            deep_copy(&source, &mut from, &original)?;
            let start = copier.record()?;
            FORCED.set(Some(route));
            deep_copy(&copier, &mut to, &from)?;
            FORCED.set(None);
            assert_eq!(
                *Device::get(0)?.granted.lock(),
                [0],
                "the pool was not opened to the copy"
            );
            let end = copier.record()?;
            fill(&source, &mut from, 0)?;
            deep_copy(&sink, &mut result, &to)?;
            fill(&sink, &mut to, 0)?;
            std::thread::sleep(std::time::Duration::from_millis(20));
            assert!(!end.is_complete()?, "{route:?} ran ahead of its source");
            drop(gate);
            assert!(result.to_vec()? == values, "{route:?}");
            assert!(!end.elapsed_since(&start)?.is_zero());
        }
        let rows = View::from_slice(&source, "rows", [30, 40], &values[..1200])?;
        for route in [Route::Peer([0, 0]), Route::Host] {
            let mut columns = View::zeros_with(&sink, "columns", [30, 40], Layout::Left)?;
            FORCED.set(Some(route));
            deep_copy(&copier, &mut columns, &rows)?;
            assert_eq!(columns.to_vec()?, values[..1200]);
        }
        Ok(())
    }
}
