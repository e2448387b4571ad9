//! Copies between GPUs. Tickets order them with both sides' streams, since an event works across devices.

use crate::route::{self, Route};
use crate::runtime::driver::{call, check};
use crate::runtime::memory::pool::device_address;
use crate::runtime::{Device, Instance};
use cudarc::driver::sys::{self, CUresult};
use kokkos_core::Result;
use kokkos_core::backend::{Buffer, Location, Ticket, Walk};

const PIECE_BYTES: usize = 8 << 20;

/// What an instance needs to copy through pinned memory.
pub(crate) struct Staging {
    ends: [usize; 2],
    /// A stream on each end. They are dropped first, and so wait for the buffers' last use.
    legs: [Instance; 2],
    /// One is filled while the other is emptied.
    buffers: [Buffer; 2],
}

impl Device {
    /// Lets this GPU's streams reach the memory of `owner`, which is a peer.
    fn gain_access(&self, owner: &Self) -> Result<()> {
        let mut granted = owner.granted.lock();
        if granted.contains(&self.ordinal) {
            return Ok(());
        }
        let _entered = self.context.enter()?;
        if self.ordinal != owner.ordinal {
            // SAFETY: both contexts are retained for good, and this one is current.
            match unsafe { sys::cuCtxEnablePeerAccess(owner.context.handle(), 0) } {
                CUresult::CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED => {}
                status => check("cuCtxEnablePeerAccess", status)?,
            }
        }
        // That covers only memory from outside a pool.
        owner.memory.grant(self.ordinal)?;
        granted.push(self.ordinal);
        Ok(())
    }
}

impl Instance {
    pub(crate) fn route(&self, to: Location, from: Location, walk: &Walk) -> Route {
        #[cfg(test)]
        if let (Some(route), Location::Device(_), Location::Device(_)) =
            (tests::FORCED.get(), to, from)
        {
            return route;
        }
        let here = self.device();
        route::choose(here.ordinal, [to, from], walk.axes.is_empty(), |other| {
            here.peers.contains(&other)
        })
    }

    /// Gains access to both ends.
    pub(crate) fn open_peers(&self, [to, from]: [usize; 2]) -> Result<[&'static Device; 2]> {
        let ends = [Device::get(to)?, Device::get(from)?];
        ends.iter()
            .try_for_each(|end| self.device().gain_access(end))
            .map(|()| ends)
    }

    /// # Safety
    /// As for `Queue::copy`, with the destination and the source on these GPUs.
    pub(crate) unsafe fn copy_peer(
        &self,
        after: &[Ticket],
        ends: [&Device; 2],
        data: [*mut u8; 2],
        bytes: usize,
    ) -> Result<Ticket> {
        let ([to, from], contexts) = (
            data.map(|data| device_address(data)),
            ends.map(|end| end.context.handle()),
        );
        self.queue.enqueue(after, |submission| {
            // SAFETY: the caller's promise.
            unsafe {
                call!(cuMemcpyPeerAsync(
                    to,
                    contexts[0],
                    from,
                    contexts[1],
                    bytes,
                    submission.stream.0
                ))
            }
            .map(|()| None)
        })
    }

    /// The legs start after this stream's work, and this stream waits for them, so its events time the copy.
    ///
    /// # Safety
    /// As for [`copy_peer`](Self::copy_peer).
    pub(crate) unsafe fn copy_staged(
        &self,
        after: &[Ticket],
        ends: [usize; 2],
        [to, from]: [*mut u8; 2],
        bytes: usize,
    ) -> Result<Ticket> {
        let mut kept = self.staging.lock();
        let staging = match kept.take().filter(|staging| staging.ends == ends) {
            Some(staging) => staging,
            None => {
                let leg = |end: usize| Self::new(Device::get(end)?, None);
                let buffer = || Buffer::new(&self.device().pinned, PIECE_BYTES);
                Box::new(Staging {
                    ends,
                    legs: [leg(ends[0])?, leg(ends[1])?],
                    buffers: [buffer()?, buffer()?],
                })
            }
        };
        let start = self.queue.mark(after)?;
        let (mut emptied, mut last) = ([start.clone(), start.clone()], start);
        for (piece, offset) in (0..bytes).step_by(PIECE_BYTES).enumerate() {
            let (buffer, len) = (
                staging.buffers[piece % 2].data(),
                PIECE_BYTES.min(bytes - offset),
            );
            let leg = |end: usize, after: &Ticket, to: *mut u8, from: *mut u8| {
                staging.legs[end]
                    .queue
                    .enqueue(std::slice::from_ref(after), |submission| {
                        // SAFETY: the caller's promise, and the tickets give the buffer to one leg at a time. After
                        // an error the staging is dropped, which waits for both.
                        unsafe {
                            call!(cuMemcpyAsync(
                                device_address(to),
                                device_address(from),
                                len,
                                submission.stream.0
                            ))
                        }
                        .map(|()| None)
                    })
            };
            let filled = leg(1, &emptied[piece % 2], buffer, from.wrapping_add(offset))?;
            last = leg(0, &filled, to.wrapping_add(offset), buffer)?;
            emptied[piece % 2] = last.clone();
        }
        let end = self.queue.mark(&[last])?;
        *kept = Some(staging);
        Ok(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cuda;
    use kokkos_core::backend::Backend;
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
        let (mut from, mut to) = (
            View::zeros(&source, "from", [n])?,
            View::zeros(&sink, "to", [n])?,
        );
        let mut result = View::<u32>::pinned(&sink, "result", [n])?;
        for route in [
            Route::Peer([0, 0]),
            Route::Staged([0, 0]),
            Route::Staged([0, 0]),
        ] {
            let gate = source.queue().hold()?;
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
