//! Launching a user's kernel.

use super::Instance;
use crate::argument::layout::Reporting;
use crate::argument::{Planned, Reduce, Resources};
use crate::runtime::kernel::Entry;
use crate::runtime::memory::MappedWords;
use crate::runtime::stream::fault::{Explainer, RECORD_WORDS};
use crate::runtime::stream::output::Output;
use crate::runtime::stream::{Submission, slot, wait_until};
use crate::shape::Shape;
use kokkos_core::Result;
use kokkos_core::backend::{Launch, Ticket};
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
        let queued = unsafe { self.try_launch(launch, body, reduce) };
        queued.map_err(|error| error.context(format!("cannot launch kernel `{}`", launch.label)))
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    #[inline]
    unsafe fn try_launch(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reduce: Option<&Reduce<'_>>,
    ) -> Result<Ticket> {
        let device = self.device();
        let entry: &'static Entry = device.kernels.entry(launch, body, reduce)?;
        let profile = &entry.prepared.profile;
        let mut views = SmallVec::new();
        // SAFETY: the caller promises that the views are borrowed.
        let shape = unsafe {
            body.visit_views(&mut |view| views.push(view.label().clone()));
            Shape::of(profile, launch, body, device.processors)
        };
        let enter = || device.context.enter();
        let mut function = device
            .kernels
            .variant(entry, shape.variant, launch.label, enter)?;
        if device.starts_kernels_early {
            // SAFETY: the entry point of every user's kernel begins with `await_turn`.
            function = unsafe { function.starting_early() };
        }
        let output = if entry.prints {
            Some(Output::new(device.pinned)?)
        } else {
            None
        };
        let planned = Planned {
            launch,
            body,
            reduce,
            profile,
            shape: &shape,
        };

        // The owner of a stream may queue long work behind this at any time.
        let is_brief = self.stream_owner.is_none() && profile.is_brief(launch.count());
        let start_stopwatch = || self.queue.start_stopwatch();
        let work = |mut submission: Submission<'_>| {
            let resources = self.lend_resources(&mut submission, &planned, output.as_ref())?;
            let mut argument = Encoder::default();
            planned.encode(&resources, &mut argument);
            // SAFETY: the argument is laid out as the program declares it, and the caller vouches
            // for the views.
            unsafe {
                function.launch(
                    submission.stream,
                    shape.grid.blocks,
                    shape.grid.threads,
                    shape.shared.bytes,
                    argument.bytes(),
                    &shape.read_only,
                )?;
            }
            let label = launch.label.as_bytes().into();
            Ok(Some(Explainer {
                label,
                sites: &entry.prepared.program.sites,
                views,
                output,
            }))
        };
        self.queue
            .enqueue_timed(launch.after, is_brief, start_stopwatch, work)
    }

    /// Finds the memory that a launch needs among its stream's, and queues what prepares it.
    #[inline]
    fn lend_resources(
        &self,
        submission: &mut Submission<'_>,
        planned: &Planned<'_>,
        output: Option<&Output>,
    ) -> Result<Resources> {
        let stream = submission.stream;
        let scratch = submission
            .resources
            .team_scratch
            .reserve(stream, planned.shape.spill_bytes)?;
        let reporting = submission.resources.reporting(stream, submission.entered)?;
        reporting.last_token += 1;
        let record = reporting
            .records
            .word(slot(submission.number) * RECORD_WORDS);
        let mut resources = Resources {
            reporting: Reporting {
                claim: reporting.words.0.addr(),
                record: record.expose_provenance(),
                token: reporting.last_token as usize,
                output: output.map_or(0, Output::address),
            },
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
            let partials = submission.resources.partials.reserve(stream, bytes)?;
            if reduce.prefixes.is_some() {
                // SAFETY: the block has this size, and is this stream's.
                unsafe { stream.fill_u8(partials, 0, bytes)? };
            }
            resources.partials = partials.addr();
        }
        if planned.profile.captures_spill {
            let mut captures = Encoder::default();
            planned.body.encode(&mut captures);
            let address = self.device().kernels.spill(submission, captures.bytes())?;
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
