//! One stream on a device: what all the clones of a `Cuda` share.

use super::Device;
use super::peer::Staging;
use crate::route::Route;
use crate::runtime::driver::{Context, Stream, check_process};
use crate::runtime::memory::MappedWords;
use crate::runtime::stream::{Offer, StreamQueue, Submission, TimedEvent};
use kokkos_core::backend::{
    Accesses, Address, BatchCounts, Holder, HostTasks, Location, Memory, Progress, Queue,
    RadixPass, Stamp, Ticket, Walk, start_other_batches,
};
use kokkos_core::observe::Track;
use kokkos_core::{Layout, Result};
use parking_lot::Mutex;
use std::alloc;
use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// A batch holds only kernels. The driver's own copies and fills are quicker than those for more
/// bytes than these, and take so long that a graph would gain nothing.
const MAX_HELD_BYTES: usize = 16 << 20;

pub(crate) struct Instance {
    device: &'static Device,
    pub(super) queue: Arc<StreamQueue>,
    /// Keeps the stream alive, if that is not from the device's pool.
    pub(super) stream_owner: Option<Box<dyn Send + Sync>>,
    /// What the last copy through pinned memory used, which the next may use again.
    pub(super) staging: Mutex<Option<Box<Staging>>>,
    host_tasks: HostTasks,
}

impl Instance {
    /// An instance on a stream from the device's pool.
    pub(crate) fn new(device: &'static Device) -> Result<Self> {
        let queue = StreamQueue::new(&device.streams, None)?;
        Ok(Self::with_queue(device, queue, None))
    }

    /// An instance on `stream`, which is of this device and lives as long as `owner`.
    pub(crate) fn on_stream(
        device: &'static Device,
        stream: Stream,
        owner: Box<dyn Send + Sync>,
    ) -> Result<Self> {
        let queue = StreamQueue::new(&device.streams, Some(stream))?;
        Ok(Self::with_queue(device, queue, Some(owner)))
    }

    /// An instance on a stream of the highest priority.
    pub(super) fn urgent(device: &'static Device) -> Result<Self> {
        let context = device.context;
        let stream = Stream::urgent(&context.enter()?)?;
        Self::on_stream(device, stream, Box::new(StreamOwner { context, stream }))
    }

    fn with_queue(
        device: &'static Device,
        queue: Arc<StreamQueue>,
        stream_owner: Option<Box<dyn Send + Sync>>,
    ) -> Self {
        Self {
            device,
            queue,
            stream_owner,
            staging: Mutex::default(),
            host_tasks: HostTasks::default(),
        }
    }

    pub(crate) fn device(&self) -> &'static Device {
        self.device
    }

    /// Answers a request for work that the host must do. The work keeps its place in this queue,
    /// because everything before it is waited for here.
    fn leave_to_host(&self) -> Result<Option<Ticket>> {
        self.queue.drain()?;
        Ok(None)
    }

    /// Queues one of the back end's own operations. If it has an `offer`, a batch may hold it.
    fn enqueue_own(
        &self,
        after: &[Ticket],
        offer: Option<Offer<'_>>,
        work: impl FnOnce(&mut Submission<'_>) -> Result<()>,
    ) -> Result<Ticket> {
        let work = |mut submission: Submission<'_>| work(&mut submission).map(|()| None);
        match offer {
            Some(offer) => self.queue.enqueue_or_hold(after, false, || offer, work),
            None => self.queue.enqueue(after, work),
        }
    }

    /// Queues a copy whose two sides this GPU reaches. If it has `accesses`, a batch may hold it.
    ///
    /// # Safety
    /// As for `Queue::copy`.
    unsafe fn copy_directly(
        &self,
        after: &[Ticket],
        accesses: Option<Accesses<'_>>,
        to: *mut u8,
        from: *const u8,
        walk: &Walk,
    ) -> Result<Ticket> {
        let offer = accesses.map(|accesses| Offer::of_own_work(accesses, walk.run * walk.runs()));
        self.enqueue_own(after, offer, |submission| {
            if walk.axes.is_empty() && !submission.is_held() {
                // SAFETY: the caller's promise, and the copy is one run of bytes.
                return unsafe { submission.stream.copy(to, from, walk.run) };
            }
            let utilities = self.device.kernels.utilities(submission.entered)?;
            // SAFETY: the caller's promise.
            unsafe { utilities.copy(&mut submission.launcher, to, from, walk) }
        })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if check_process().is_err() {
            // This is a child after `fork`. The stream, its work and its faults are the parent's.
            mem::forget(self.stream_owner.take());
            mem::forget(self.staging.get_mut().take());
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
        self.device.resident_threads
    }

    fn preferred_layout(&self) -> Layout {
        Layout::Left
    }

    fn memory(&self) -> &'static dyn Memory {
        self.device.memory
    }

    fn pinned_memory(&self) -> &'static dyn Memory {
        self.device.pinned
    }

    fn reaches(&self, location: Location) -> bool {
        location == Location::Pinned || location == Location::Device(self.device.ordinal)
    }

    fn allocate(&self, layout: alloc::Layout) -> Result<NonNull<u8>> {
        check_process()?;
        // The lock is not held for the allocation, which may wait for the device.
        let stream = self
            .queue
            .behind(0, |stream| stream)
            .expect("this instance is alive");
        self.device.memory.allocate_on(stream, layout.size())
    }

    unsafe fn copy(
        &self,
        after: &[Ticket],
        accesses: Accesses<'_>,
        to: Address,
        from: Address,
        walk: &Walk,
    ) -> Result<Option<Ticket>> {
        // SAFETY: the caller's promise. The route says which GPUs the sides are on, and is staged
        // only for one run of bytes.
        let ticket = unsafe {
            match self.route(to.location, from.location, walk) {
                Route::Host => return self.leave_to_host(),
                Route::Local => {
                    // A copy engine carries a run to or from the host beside the kernels.
                    let is_on_device = !to.location.is_on_host() && !from.location.is_on_host();
                    let suits_kernel =
                        !walk.axes.is_empty() || (is_on_device && walk.run <= MAX_HELD_BYTES);
                    let accesses = suits_kernel.then_some(accesses);
                    self.copy_directly(after, accesses, to.data, from.data, walk)?
                }
                Route::Staged(ends) => {
                    self.copy_staged(after, ends, to.data, from.data, walk.run)?
                }
                Route::Peer(ends) => {
                    let devices = self.gain_access_to(ends)?;
                    if walk.axes.is_empty() {
                        self.copy_between_peers(after, devices, to.data, from.data, walk.run)?
                    } else {
                        self.copy_directly(after, None, to.data, from.data, walk)?
                    }
                }
            }
        };
        Ok(Some(ticket))
    }

    unsafe fn fill(
        &self,
        after: &[Ticket],
        accesses: Accesses<'_>,
        to: Address,
        element: &[u8],
        walk: &Walk,
    ) -> Result<Option<Ticket>> {
        if !self.reaches(to.location) {
            return self.leave_to_host();
        }
        let kernels = &self.device.kernels;
        let bytes = element.len() * walk.runs();
        let suits_kernel = !walk.fills_a_block() || bytes <= MAX_HELD_BYTES;
        let offer = suits_kernel.then(|| Offer::of_own_work(accesses, bytes));
        let ticket = self.enqueue_own(after, offer, |submission| {
            // SAFETY: the caller's promise, and the device reaches the destination.
            unsafe { kernels.fill(submission, to, element, walk) }
        })?;
        Ok(Some(ticket))
    }

    unsafe fn sort_by_digit(
        &self,
        after: &[Ticket],
        accesses: Accesses<'_>,
        pass: &RadixPass,
    ) -> Result<Ticket> {
        let kernels = &self.device.kernels;
        let offer = Offer::of_own_work(accesses, pass.len * (pass.key.bytes() + pass.value_size));
        self.enqueue_own(after, Some(offer), |submission| {
            // SAFETY: the caller's promise.
            unsafe { kernels.sort_by_digit(submission, pass, self.device.capacity.processors) }
        })
    }

    fn follow(&self, ticket: &Ticket) -> Result<()> {
        self.queue.mark(std::slice::from_ref(ticket))?;
        Ok(())
    }

    fn last_work(&self) -> Result<Option<Ticket>> {
        // A caller's stream may have work that no ticket stands for.
        if self.stream_owner.is_some() {
            return Ok(Some(self.queue.mark(&[])?));
        }
        self.queue.last_work()
    }

    fn host_tasks(&self) -> &HostTasks {
        &self.host_tasks
    }

    fn stamp(&self) -> Result<(Ticket, Arc<dyn Stamp>)> {
        self.queue.start_held();
        let stamp = TimedEvent::record(self.device.context, self.queue.stream)?;
        // The ticket comes second, so that the stamp has its time once the ticket has finished.
        let ticket = self.queue.mark(&[])?;
        Ok((ticket, Arc::new(stamp)))
    }

    fn fence(&self) -> Result<()> {
        start_other_batches(&*self.queue);
        self.queue.drain()?;
        self.queue.timeline().report()
    }

    fn open_batch(&self) -> Option<Arc<dyn Holder>> {
        // The owner of a stream may queue work behind ours, or wait for it, without telling us.
        if self.stream_owner.is_some() || check_process().is_err() {
            return None;
        }
        self.queue.open_batch(&self.device.kernels);
        Some(self.queue.clone())
    }

    fn batch_counts(&self) -> BatchCounts {
        self.queue.batch_counts()
    }

    fn hold(&self) -> Result<Box<dyn Send>> {
        let flag = MappedWords::new(self.device.pinned, 1, 1)?;
        let word = flag.word(0).cast();
        self.queue.enqueue(&[], |submission| {
            // SAFETY: the flag is mapped, and the gate never gives it back.
            unsafe { submission.stream.wait_for_value(word, 1)? };
            Ok(None)
        })?;
        self.device.kernels.gates.fetch_add(1, Ordering::Relaxed);
        Ok(Box::new(Gate {
            flag: ManuallyDrop::new(flag),
            device: self.device,
        }))
    }
}

/// Destroys a stream that was made for one instance.
struct StreamOwner {
    context: Context,
    stream: Stream,
}

impl Drop for StreamOwner {
    fn drop(&mut self) {
        if let Ok(entered) = self.context.enter() {
            // SAFETY: an instance closes its queue before it drops its fields.
            unsafe { self.stream.destroy(&entered) };
        }
    }
}

/// Holds a stream back until it is dropped. Its word is leaked, since the stream may read it at
/// any later time.
struct Gate {
    flag: ManuallyDrop<MappedWords>,
    device: &'static Device,
}

impl Drop for Gate {
    fn drop(&mut self) {
        // With `Release`, the held work sees what the host wrote before it opened the gate.
        self.flag.atomic(0).store(1, Ordering::Release);
        self.device.kernels.gates.fetch_sub(1, Ordering::Relaxed);
    }
}
