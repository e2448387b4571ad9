//! Launching a user's kernel.

use super::Instance;
use crate::runtime::kernel::Reduce;
use crate::runtime::kernel::argument::{self, Resources};
use crate::runtime::memory::MappedWords;
use crate::runtime::stream::fault::{Explainer, RECORD_WORDS};
use crate::runtime::stream::output::Output;
use crate::runtime::stream::{slot, wait_until};
use crate::shape::Shape;
use kokkos_core::Result;
use kokkos_core::backend::{Launch, Ticket};
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use smallvec::SmallVec;
use std::sync::atomic::Ordering;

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
        let (device, mut views) = (self.device(), SmallVec::new());
        let entry = device.kernels.entry(body, reduce);
        // SAFETY: the caller promises that the views are borrowed.
        let shape = unsafe {
            body.visit_views(&mut |view| views.push(view.label().clone()));
            Shape::of(&entry.profile, launch, body, device.processors)
        };
        let in_context = |error: kokkos_core::Error| {
            error.context(format!("cannot launch kernel `{}`", launch.label))
        };
        let loaded = device
            .kernels
            .variant(entry, shape.variant, launch.label, || {
                device.context.enter()
            })
            .map_err(in_context)?;
        let output = loaded
            .prints
            .then(|| Output::new(device.pinned))
            .transpose()?;

        let queued = self.queue.enqueue(launch.after, |mut submission| {
            let spill = submission
                .resources
                .team_scratch
                .reserve(submission.stream, shape.spill_bytes)?;
            let reporting = submission
                .resources
                .reporting(submission.stream, submission.entered)?;
            reporting.last_token += 1;
            let mut resources = Resources {
                counters: reporting.words.0.addr(),
                record: reporting
                    .records
                    .word(slot(submission.number) * RECORD_WORDS)
                    .expose_provenance(),
                token: reporting.last_token as usize,
                output: output.as_ref().map_or(0, Output::address),
                scratch: spill.addr(),
                partials: 0,
                captures: None,
                cache_bytes: device.cache_bytes,
            };
            if let Some(reduce) = reduce {
                let bytes = reduce.partials_bytes(&entry.profile, &shape);
                let partials = submission
                    .resources
                    .partials
                    .reserve(submission.stream, bytes)?;
                if reduce.prefixes.is_some() {
                    // SAFETY: the block has this size, and is this stream's.
                    unsafe { submission.stream.fill_u8(partials, 0, bytes)? };
                }
                resources.partials = partials.addr();
            }
            if entry.profile.captures_spill {
                let mut captures = Encoder::default();
                body.encode(&mut captures);
                resources.captures = Some(
                    device
                        .kernels
                        .spill(&mut submission, captures.bytes())?
                        .addr(),
                );
            }
            let [_, _, shared_bytes] = shape.shared;
            let mut argument = Encoder::default();
            argument::encode(
                launch,
                body,
                reduce,
                &entry.profile,
                &shape,
                &resources,
                &mut argument,
            );
            // SAFETY: the argument is laid out as the program declares it, and the caller vouches for the views.
            unsafe {
                loaded.function.launch(
                    submission.stream,
                    shape.grid.blocks,
                    shape.grid.threads,
                    shared_bytes,
                    argument.bytes(),
                    &shape.read_only,
                )?
            };
            Ok(Some(Explainer {
                label: launch.label.as_bytes().into(),
                sites: loaded.sites,
                views,
                output,
            }))
        });
        queued.map_err(in_context)
    }

    /// Launches a reduction or a scan, and shows its result to `receive`. A reduction's last act is to write
    /// that to host memory, where polling finds it sooner than the driver would.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub(crate) unsafe fn reduce_to_host(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reduce: Reduce<'_>,
        receive: &mut dyn FnMut(&[u8]),
    ) -> Result<Ticket> {
        // See `Published` in `reducers.cu`.
        let (words, is_scan) = (reduce.partial_size.div_ceil(4), reduce.prefixes.is_some());
        let mailbox = MappedWords::new(self.device().pinned, words, words)?;
        // SAFETY: the caller's promise. The mailbox stays until the kernel has written it or is lost.
        let ticket = unsafe {
            self.launch(
                launch,
                body,
                Some(&Reduce {
                    mailbox: Some(mailbox.word(0)),
                    ..reduce
                }),
            )?
        };
        let read = |word: usize| mailbox.atomic(word).load(Ordering::Acquire);
        let has_arrived = |_| {
            std::hint::spin_loop();
            (0..words).all(|word| read(word) != 0)
        };
        // The driver is asked now and then, since only it knows of a lost device, or that a scan has ended.
        wait_until(|| Ok(!is_scan && (0..POLLS_PER_CHECK).any(has_arrived) || ticket.poll()?))?;
        self.queue.observe_finished(ticket.number());
        receive(bytemuck::cast_slice(&SmallVec::<[u32; 16]>::from_iter(
            (0..words).map(|word| read(word) as u32),
        )));
        Ok(ticket)
    }
}
