//! Launching a user's kernel.

use crate::runtime::Instance;
use crate::runtime::driver::call;
use crate::runtime::kernel::argument::{self, Resources, WORD};
use crate::runtime::memory::pool::{MappedWords, device_address};
use crate::runtime::stream::fault::{Explainer, RECORD_WORDS};
use crate::runtime::stream::output::Output;
use crate::runtime::stream::queue::wait_until;
use crate::runtime::stream::resources::slot;
use crate::shape::{self, Pattern, Profile, Shape};
use kokkos_core::backend::{Launch, ResultAddress, Ticket};
use kokkos_core::device_data::Encoder;
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Result, Scan};
use kokkos_ir::Reducing;
use smallvec::SmallVec;
use std::any::TypeId;
use std::sync::atomic::Ordering;

const POLLS_PER_CHECK: usize = 2048;

/// What a reduction or a scan adds to a launch.
pub(crate) struct Reduce<'a> {
    pub(crate) reducer: TypeId,
    pub(crate) describe: fn() -> Reducing,
    pub(crate) partial_size: usize,
    /// Appends the reducer's own value.
    pub(crate) state: &'a dyn Fn(&mut Encoder),
    pub(crate) prefixes: Option<(Scan, &'a [ResultAddress])>,
    /// Where the result goes, unless there is a mailbox.
    pub(crate) targets: &'a [ResultAddress],
    pub(crate) mailbox: Option<*mut u64>,
}

impl Reduce<'_> {
    pub(crate) fn pattern(&self) -> Pattern {
        if self.prefixes.is_some() {
            Pattern::Scan
        } else {
            Pattern::Reduce
        }
    }

    /// The bytes in which its blocks leave their partial results for each other.
    pub(crate) fn partials_bytes(&self, profile: &Profile, shape: &Shape) -> usize {
        let blocks = shape.grid.blocks[0];
        if self.prefixes.is_some() {
            shape::published_trees(blocks) * profile.partial_size.div_ceil(4) * WORD
        } else {
            shape::partials(blocks) * profile.partial_size
        }
    }
}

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
            .then(|| Output::new(&device.pinned))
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
                    unsafe {
                        call!(cuMemsetD8Async(
                            device_address(partials),
                            0,
                            bytes,
                            submission.stream.0
                        ))?
                    };
                }
                resources.partials = partials.addr();
            }
            if entry.profile.captures_spill {
                let mut captures = Encoder::default();
                body.encode(&mut captures);
                resources.captures = Some(self.spill(&mut submission, captures.bytes())?.addr());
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
                loaded.function.launch_grid(
                    submission.stream,
                    &shape.grid,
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
        let mailbox = MappedWords::new(&self.device().pinned, words, words)?;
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
