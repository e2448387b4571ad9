//! Launching a user's kernel.

use super::Instance;
use super::recent::{Decided, with_decided};
use crate::argument::{Planned, Reduce, Resources};
use crate::runtime::driver::Extents;
use crate::runtime::memory::MappedWords;
use crate::runtime::stream::fault::Explainer;
use crate::runtime::stream::output::Output;
use crate::runtime::stream::{Offer, Submission, Workspace, slot, wait_until};
use kokkos_core::Result;
use kokkos_core::backend::{Launch, Ticket, start_other_batches};
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use smallvec::SmallVec;
use std::sync::atomic::Ordering;

/// How often a mailbox is looked at between two questions to the driver.
const POLLS_PER_CHECK: usize = 2048;

impl Instance {
    /// # Safety
    /// As for the launches of `Backend`.
    pub(crate) unsafe fn launch(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reduce: Option<&Reduce<'_>>,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        let queued = unsafe {
            with_decided(self.device(), launch, body, reduce, |decided| {
                self.enqueue_decided(decided, launch, body, reduce)
            })
        };
        queued.map_err(|error| error.context(format!("cannot launch kernel `{}`", launch.label)))
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    #[inline]
    unsafe fn enqueue_decided(
        &self,
        decided: &Decided,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reduce: Option<&Reduce<'_>>,
    ) -> Result<Ticket> {
        let device = self.device();
        let entry = decided.entry;
        let shape = &decided.shape;
        let profile = &entry.prepared.profile;
        let output = if entry.prints {
            Some(Output::new(device.pinned)?)
        } else {
            None
        };
        let planned = Planned {
            header: &decided.header,
            body,
            reduce,
            profile,
            shape,
        };

        // The owner of a stream may queue long work behind this at any time.
        let is_brief = self.stream_owner.is_none() && decided.is_brief;
        // A decision is for one kernel on one list of views, but results may go to any others.
        let has_result_views =
            reduce.is_some_and(|reduce| reduce.mailbox.is_none() || reduce.prefixes.is_some());
        let offer = || Offer {
            identity: (!has_result_views).then_some(decided.number),
            accesses: launch.accesses,
            is_awaited: reduce.is_some_and(|reduce| reduce.mailbox.is_some()),
            is_brief,
            can_fail: profile.can_fail,
            part: decided.part.as_ref(),
        };
        let work = |mut submission: Submission<'_>| {
            let resources = self.lend_resources(&mut submission, &planned, output.as_ref())?;
            let mut argument = Encoder::default();
            planned.encode(&resources, &mut argument);
            let extents = Extents {
                blocks: shape.grid.blocks,
                threads: shape.grid.threads,
                shared_bytes: shape.shared.bytes as u32,
            };
            let launcher = &mut submission.launcher;
            // SAFETY: the argument is laid out as the program declares it, and the caller vouches
            // for the views.
            unsafe {
                launcher.launch(
                    decided.function,
                    extents,
                    argument.bytes(),
                    &shape.read_only,
                )?
            };
            Ok(Some(Explainer {
                label: SmallVec::from_slice(launch.label.as_bytes()),
                sites: &entry.prepared.program.sites,
                views: decided.labels.clone(),
                output,
                record: slot(submission.number),
                refusal: None,
            }))
        };
        self.queue
            .enqueue_or_hold(launch.after, is_brief, offer, work)
    }

    /// Finds the memory that a launch needs among its stream's, and queues what prepares it.
    #[inline]
    fn lend_resources(
        &self,
        submission: &mut Submission<'_>,
        planned: &Planned<'_>,
        output: Option<&Output>,
    ) -> Result<Resources> {
        let kernels = &self.device().kernels;
        let scratch = submission.reserve(Workspace::TeamScratch, planned.shape.spill_bytes)?;
        let stream = submission.stream;
        let reporting = submission.resources.reporting(stream, submission.entered)?;
        let mut resources = Resources {
            reporting: reporting.on_stream(submission.number, output.map_or(0, Output::address)),
            arrivals: reporting.arrivals(),
            published: reporting.published(),
            scratch: scratch.addr(),
            partials: 0,
            captures: None,
            cache_bytes: self.device().cache_bytes,
            runs_backwards: submission
                .resources
                .direction
                .turn(planned.profile, &planned.shape.grid),
        };
        if let Some(reduce) = planned.reduce {
            let bytes = reduce.partials_bytes(planned.profile, planned.shape);
            // Several blocks meet in shared words, even if their results take no room.
            let least = usize::from(planned.shape.grid.blocks != [1; 3]);
            let partials = submission.reserve(Workspace::Partials, bytes.max(least))?;
            if reduce.prefixes.is_some() && bytes > 0 {
                // SAFETY: the block has this size, and is this stream's.
                unsafe { kernels.clear(submission, partials, bytes)? };
            }
            resources.partials = partials.addr();
        }
        if planned.profile.captures_spill {
            let mut captures = Encoder::default();
            planned.body.encode(&mut captures);
            let address = kernels.spill(submission, captures.bytes())?;
            resources.captures = Some(address.addr());
        }
        Ok(resources)
    }

    /// Launches a reduction or a scan, and shows its result to `receive`.
    ///
    /// A reduction's last act is to write that to a mailbox in host memory, where polling finds it
    /// sooner than the driver would. Each word there has 32 bits of the result and a flag above
    /// them, so a word that is not zero has arrived. See `Published` in `publish.cu`.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub(crate) unsafe fn reduce_to_host(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        mut reduce: Reduce<'_>,
        receive: &mut dyn FnMut(&[u8]),
    ) -> Result<Ticket> {
        let words = reduce.partial_size.div_ceil(size_of::<u32>());
        let mailbox = MappedWords::new(self.device().pinned, words, words)?;
        reduce.mailbox = Some(mailbox.word(0));
        // SAFETY: the caller's promise. The mailbox stays until the kernel has written it or is lost.
        let ticket = unsafe { self.launch(launch, body, Some(&reduce))? };
        start_other_batches(&*self.queue);

        let read = |word: usize| mailbox.atomic(word).load(Ordering::Acquire);
        let has_arrived = |_| {
            std::hint::spin_loop();
            (0..words).all(|word| read(word) != 0)
        };
        // A scan writes its total while other blocks are still running, so only the driver knows when
        // it has ended. For a reduction it is asked now and then, in case the device is lost.
        let is_scan = reduce.prefixes.is_some();
        wait_until(|| Ok((!is_scan && (0..POLLS_PER_CHECK).any(has_arrived)) || ticket.poll()?))?;
        self.queue.observe_finished(ticket.number());
        let result: SmallVec<[u32; 16]> = (0..words).map(|word| read(word) as u32).collect();
        receive(bytemuck::cast_slice(&result));
        Ok(ticket)
    }
}
