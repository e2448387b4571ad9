//! What a handle owns.

use crate::route::Route;
use crate::runtime::Device;
use crate::runtime::device::peer::Staging;
use crate::runtime::driver::{Stream, call, check_process};
use crate::runtime::memory::pool::{MappedWords, device_address};
use crate::runtime::stream::queue::{StreamQueue, Submission};
use crate::runtime::stream::stamp::TimedEvent;
use kokkos_core::Result;
use kokkos_core::backend::{
    Address, HostTasks, Location, Memory, Progress, Queue, RadixPass, Stamp, Ticket, Walk,
};
use kokkos_core::observe::Track;
use parking_lot::Mutex;
use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub(crate) struct Instance {
    pub(crate) queue: Arc<StreamQueue>,
    /// Keeps a caller's stream alive.
    stream_owner: Option<Box<dyn Send + Sync>>,
    pub(crate) staging: Mutex<Option<Box<Staging>>>,
    host_tasks: HostTasks,
}

impl Instance {
    pub(crate) fn new(
        device: &'static Device,
        borrowed: Option<(Stream, Box<dyn Send + Sync>)>,
    ) -> Result<Self> {
        let (stream, owner) = borrowed.unzip();
        Ok(Self {
            queue: StreamQueue::new(device, stream)?,
            stream_owner: owner,
            staging: Mutex::default(),
            host_tasks: HostTasks::default(),
        })
    }

    /// An instance on a stream of the highest priority.
    pub(crate) fn urgent(device: &'static Device) -> Result<Self> {
        struct Owner(&'static Device, Stream);

        impl Drop for Owner {
            fn drop(&mut self) {
                if let Ok(_entered) = self.0.context.enter() {
                    // SAFETY: a context is current, and the instance has closed its queue.
                    unsafe { cudarc::driver::sys::cuStreamDestroy_v2(self.1.0) };
                }
            }
        }
        let stream = device.context.enter()?.new_urgent_stream()?;
        Self::new(device, Some((stream, Box::new(Owner(device, stream)))))
    }

    pub(crate) fn device(&self) -> &'static Device {
        self.queue.device
    }

    /// Leaves work to the host, where it keeps its place in this queue by waiting for what came before.
    fn decline(&self) -> Result<Option<Ticket>> {
        self.queue.drain().map(|()| None)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if check_process().is_err() {
            // The stream, its work and its faults are the parent's.
            std::mem::forget(self.stream_owner.take());
            std::mem::forget(self.staging.get_mut().take());
            return;
        }
        self.queue.close();
        self.queue.timeline().print_uncollected();
    }
}

impl Queue for Instance {
    fn name(&self) -> &'static str {
        "Cuda"
    }

    fn track(&self) -> Track {
        self.queue.track
    }

    fn concurrency(&self) -> usize {
        self.device().resident_threads
    }

    fn preferred_layout(&self) -> kokkos_core::Layout {
        kokkos_core::Layout::Left
    }

    fn memory(&self) -> &'static dyn Memory {
        &self.device().memory
    }

    fn pinned_memory(&self) -> &'static dyn Memory {
        &self.device().pinned
    }

    fn reaches(&self, location: Location) -> bool {
        location == Location::Pinned || location == Location::Device(self.device().ordinal)
    }

    fn allocate(&self, layout: Layout) -> Result<NonNull<u8>> {
        check_process()?;
        // The lock is not held for the allocation, which may wait for the device.
        let stream = self
            .queue
            .while_open(|stream| stream)
            .expect("this instance is alive");
        self.device().memory.allocate_on(stream, layout.size())
    }

    unsafe fn copy(
        &self,
        after: &[Ticket],
        to: Address,
        from: Address,
        walk: &Walk,
    ) -> Result<Option<Ticket>> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.route(to.location, from.location, walk) {
                Route::Host => return self.decline(),
                Route::Staged(ends) => {
                    return self
                        .copy_staged(after, ends, [to.data, from.data], walk.run)
                        .map(Some);
                }
                Route::Peer(ends) => {
                    let ends = self.open_peers(ends)?;
                    if walk.axes.is_empty() {
                        return self
                            .copy_peer(after, ends, [to.data, from.data], walk.run)
                            .map(Some);
                    }
                }
                Route::Local => {}
            }
        }
        // SAFETY: the caller's promise.
        let copy = |submission: Submission<'_>| unsafe {
            match walk.axes[..] {
                [] => call!(cuMemcpyAsync(
                    device_address(to.data),
                    device_address(from.data),
                    walk.run,
                    submission.stream.0
                )),
                _ => self.device().kernels.utilities(submission.entered)?.copy(
                    submission.stream,
                    to.data,
                    from.data,
                    walk,
                ),
            }
        };
        self.queue
            .enqueue(after, |submission| copy(submission).map(|()| None))
            .map(Some)
    }

    unsafe fn fill(
        &self,
        after: &[Ticket],
        to: Address,
        pattern: &[u8],
        walk: &Walk,
    ) -> Result<Option<Ticket>> {
        if !self.reaches(to.location) {
            return self.decline();
        }
        self.queue
            .enqueue(after, |mut submission| {
                // SAFETY: the caller's promise.
                unsafe { self.fill_in_turn(&mut submission, to, pattern, walk) }.map(|()| None)
            })
            .map(Some)
    }

    unsafe fn sort_by_digit(&self, after: &[Ticket], pass: &RadixPass) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        self.queue.enqueue(after, |mut submission| {
            unsafe { self.sort_in_turn(&mut submission, pass) }.map(|()| None)
        })
    }

    fn follow(&self, ticket: &Ticket) -> Result<()> {
        self.queue.mark(std::slice::from_ref(ticket)).map(drop)
    }

    fn last_work(&self) -> Result<Option<Ticket>> {
        // A caller's stream may have work that no ticket stands for.
        if self.stream_owner.is_some() {
            self.queue.mark(&[]).map(Some)
        } else {
            self.queue.last_work()
        }
    }

    fn host_tasks(&self) -> &HostTasks {
        &self.host_tasks
    }

    fn stamp(&self) -> Result<(Ticket, Arc<dyn Stamp>)> {
        let stamp = TimedEvent::on(self.device(), self.queue.stream)?;
        Ok((self.queue.mark(&[])?, Arc::new(stamp)))
    }

    fn fence(&self) -> Result<()> {
        self.queue.drain()?;
        self.queue.timeline().report()
    }

    fn hold(&self) -> Result<Box<dyn Send>> {
        const EQUAL: u32 = 1;
        let flag = MappedWords::new(&self.device().pinned, 1, 1)?;
        let address = device_address(flag.word(0).cast());
        self.queue.enqueue(&[], |submission| {
            // SAFETY: the flag is mapped, and the gate never gives it back.
            unsafe {
                call!(cuStreamWaitValue32_v2(
                    submission.stream.0,
                    address,
                    1,
                    EQUAL
                ))
            }
            .map(|()| None)
        })?;
        Ok(Box::new(Gate(std::mem::ManuallyDrop::new(flag))))
    }
}

/// Opens when it is dropped. Its word is leaked, since the stream may read it at any later time.
struct Gate(std::mem::ManuallyDrop<MappedWords>);

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.atomic(0).store(1, Ordering::Release);
    }
}
