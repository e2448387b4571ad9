//! Launching a user's kernel. The argument is laid out as `Arguments` in the generated code.

use super::Instance;
use super::fault::{Explainer, RECORD_WORDS};
use super::kit::slot;
use super::lane::wait_until;
use super::memory::Mapped;
use super::output::Output;
use crate::codegen::Reducing;
use crate::shape;
use kokkos_core::Result;
use kokkos_core::backend::{Launch, Ticket};
use kokkos_core::ir::{Capture, Encoder, Layout};
use kokkos_core::kernel::AnyBody;
use smallvec::SmallVec;
use std::any::TypeId;
use std::sync::atomic::Ordering;

/// In a mailbox, the result starts at this word. The first turns from zero when it has arrived.
const RESULT_WORD: usize = 2;

/// What a reduction adds to a launch.
pub(crate) struct Reduce<'a> {
    pub(crate) reducer: TypeId,
    pub(crate) describe: fn() -> Reducing,
    pub(crate) partial_size: usize,
    /// Appends the reducer's own value.
    pub(crate) state: &'a dyn Fn(&mut Encoder),
    /// Where the result goes, unless there is a mailbox.
    pub(crate) targets: &'a [*mut u8],
    pub(crate) mailbox: Option<*mut u64>,
}

impl Instance {
    /// # Safety
    /// As for `Backend::launch_for` and `Backend::launch_reduce`.
    pub(crate) unsafe fn launch(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reduce: Option<&Reduce<'_>>,
    ) -> Result<Ticket> {
        let (device, start, len) = (self.device(), launch.range.start, launch.range.len());
        let entry = device.kernels.entry(body, reduce);
        let (mut is_aligned, mut views) = (true, SmallVec::new());
        // SAFETY: the caller promises that the views are borrowed.
        unsafe {
            body.visit_views(&mut |view| {
                let first = view.data.addr().wrapping_add(start.wrapping_mul(view.element_size));
                is_aligned &= view.capture.is_none_or(|capture| entry.profile.is_aligned(capture, first));
                views.push(view.placement.label().clone());
            });
        }
        let variant = entry.profile.variant(is_aligned, len);
        let in_context =
            |error: kokkos_core::Error| error.context(format!("cannot launch kernel `{}`", launch.label));
        let loaded = device.kernels.variant(entry, variant, || device.context.enter()).map_err(in_context)?;
        let grid = if reduce.is_some() {
            variant.reduce_grid(len)
        } else {
            variant.for_grid(len, device.processors)
        };

        let shared_bytes =
            reduce.map_or(0, |reduce| shape::shared_partials(grid.tiles) * reduce.partial_size);
        let output = loaded.prints.then(|| Output::new(&device.pinned)).transpose()?;

        let queued = self.lane.enqueue(launch.after, |mut turn| {
            let mut argument = Encoder::default();
            let reporting = turn.kit.reporting(turn.stream, turn.entered)?;
            reporting.last_token += 1;
            let (claim, record) =
                (reporting.words.0.addr(), reporting.records.word(slot(turn.number) * RECORD_WORDS));
            let (fast_start, fast_end) = (launch.fast.start - start, launch.fast.end - start);
            let token = reporting.last_token as usize;
            [
                start,
                len,
                fast_start,
                fast_end,
                claim,
                record.expose_provenance(),
                token,
                output.as_ref().map_or(0, Output::address),
                grid.tiles,
            ]
            .encode(&mut argument);
            if let Some(reduce) = reduce {
                let partials = turn
                    .kit
                    .partials
                    .reserve(turn.stream, shape::partials(grid.blocks) * reduce.partial_size)?;
                let mailbox = reduce.mailbox.map_or(0, <*mut u64>::expose_provenance);
                [partials.addr(), claim + size_of::<u64>(), mailbox].encode(&mut argument);
                for target in 0..entry.targets {
                    reduce
                        .targets
                        .get(target)
                        .map_or(0, |address| address.expose_provenance())
                        .encode(&mut argument);
                }
                (reduce.state)(&mut argument);
                argument.skip(Layout { size: 0, align: size_of::<u64>() });
            }
            if entry.profile.captures_spill {
                let mut captures = Encoder::default();
                body.encode(&mut captures);
                self.spill(&mut turn, captures.bytes())?.addr().encode(&mut argument);
            } else {
                body.encode(&mut argument);
            }
            // Room for the padding that C++ adds, and for the byte that it gives to no captures at all.
            0u64.encode(&mut argument);
            // SAFETY: the argument is laid out as the program declares it, and the caller vouches for the views.
            unsafe {
                loaded.function.launch(
                    turn.stream,
                    grid.blocks,
                    grid.threads,
                    shared_bytes as u32,
                    argument.bytes(),
                )?
            };
            Ok(Some(Explainer { label: launch.label.as_bytes().into(), sites: loaded.sites, views, output }))
        });
        queued.map_err(in_context)
    }

    /// Launches a reduction, and shows its result to `receive`. The kernel's last act is to write that to
    /// host memory, where polling finds it sooner than the driver would.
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
        const POLLS_PER_CHECK: usize = 2048;
        let size = reduce.partial_size;
        let mailbox = Mapped::new(&self.device().pinned, RESULT_WORD + size.div_ceil(size_of::<u64>()), 1)?;
        // SAFETY: the caller's promise. The mailbox stays until the kernel has written it or is lost.
        let ticket =
            unsafe { self.launch(launch, body, Some(&Reduce { mailbox: Some(mailbox.word(0)), ..reduce }))? };
        let has_arrived = |_| {
            std::hint::spin_loop();
            mailbox.atomic(0).load(Ordering::Acquire) != 0
        };
        // The driver is asked now and then, since only it knows of a lost device.
        wait_until(|| Ok((0..POLLS_PER_CHECK).any(has_arrived) || ticket.poll()?))?;
        self.lane.observe_finished(ticket.number());
        // SAFETY: the mailbox has room for the result, and the kernel has finished with it.
        receive(unsafe { std::slice::from_raw_parts(mailbox.word(RESULT_WORD).cast(), size) });
        Ok(ticket)
    }
}
