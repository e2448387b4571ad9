//! Launching a user's kernel. The argument is laid out as `Arguments` in the generated code.

use super::Instance;
use super::driver::call;
use super::fault::{Explainer, RECORD_WORDS};
use super::kit::slot;
use super::lane::{Turn, wait_until};
use super::memory::{Mapped, device_address};
use super::output::Output;
use crate::shape::{self, Pattern, Profile, Shape};
use kokkos_core::backend::{Launch, Target, Ticket};
use kokkos_core::ir::{Capture, Encoder, Layout, Reducing};
use kokkos_core::kernel::AnyBody;
use kokkos_core::{Result, Scan};
use smallvec::SmallVec;
use std::any::TypeId;
use std::sync::atomic::Ordering;

const POLLS_PER_CHECK: usize = 2048;
const WORD: usize = size_of::<u64>();

/// What a reduction or a scan adds to a launch.
pub(crate) struct Reduce<'a> {
    pub(crate) reducer: TypeId,
    pub(crate) describe: fn() -> Reducing,
    pub(crate) partial_size: usize,
    /// Appends the reducer's own value.
    pub(crate) state: &'a dyn Fn(&mut Encoder),
    pub(crate) prefixes: Option<(Scan, &'a [Target])>,
    /// Where the result goes, unless there is a mailbox.
    pub(crate) targets: &'a [Target],
    pub(crate) mailbox: Option<*mut u64>,
}

impl Reduce<'_> {
    pub(super) fn pattern(&self) -> Pattern {
        if self.prefixes.is_some() { Pattern::Scan } else { Pattern::Reduce }
    }

    /// Appends the `Pattern` of `reduce.cu` or `scan.cu`.
    fn encode(
        &self,
        turn: &mut Turn<'_>,
        profile: &Profile,
        shape: &Shape,
        arrivals: usize,
        argument: &mut Encoder,
    ) -> Result<()> {
        let (blocks, size) = (shape.grid.blocks[0], profile.partial_size);
        let targets = |targets: &[Target], argument: &mut Encoder| {
            for position in 0..profile.targets {
                targets
                    .get(position)
                    .map_or([0; 2], |target| [target.data.expose_provenance(), target.stride])
                    .encode(argument);
            }
        };
        if let Some((kind, prefixes)) = self.prefixes {
            let bytes = shape::published_trees(blocks) * size.div_ceil(4) * WORD;
            let trees = turn.kit.partials.reserve(turn.stream, bytes)?;
            // SAFETY: the block has this size, and is this stream's.
            unsafe { call!(cuMemsetD8Async(device_address(trees), 0, bytes, turn.stream.0))? };
            let ahead = profile.tiles_ahead(shape.variant, turn.kit.device.cache_bytes);
            argument.words([usize::from(kind == Scan::Inclusive), trees.addr(), ahead]);
            targets(prefixes, argument);
        } else {
            let partials = turn.kit.partials.reserve(turn.stream, shape::partials(blocks) * size)?;
            argument.words([shape.grid.words[0], partials.addr(), arrivals]);
        }
        self.mailbox.map_or(0, <*mut u64>::expose_provenance).encode(argument);
        targets(self.targets, argument);
        (self.state)(argument);
        argument.skip(Layout { size: 0, align: WORD });
        Ok(())
    }
}

/// Appends the start of a `Launch`: its box, and the fast part of that.
fn encode_box(launch: &Launch<'_>, argument: &mut Encoder) {
    let leaves = launch.leaves;
    leaves.axes.iter().for_each(|(range, bits)| argument.words([range.start, range.len(), *bits as usize]));
    leaves.len.encode(argument);
    // Only a range stages views, which needs their strides to be 1.
    let has_fast = launch.has_unit_strides || launch.ranges.len() > 1;
    launch.fast.iter().for_each(|fast| fast.start.encode(argument));
    launch.fast.iter().for_each(|fast| if has_fast { fast.len() } else { 0 }.encode(argument));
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
            body.visit_views(&mut |view| views.push(view.placement.label().clone()));
            Shape::of(&entry.profile, launch, body, device.processors)
        };
        let in_context =
            |error: kokkos_core::Error| error.context(format!("cannot launch kernel `{}`", launch.label));
        let loaded = device
            .kernels
            .variant(entry, shape.variant, launch.label, || device.context.enter())
            .map_err(in_context)?;
        let output = loaded.prints.then(|| Output::new(&device.pinned)).transpose()?;

        let queued = self.lane.enqueue(launch.after, |mut turn| {
            let mut argument = Encoder::default();
            encode_box(launch, &mut argument);
            let spill = turn.kit.team_scratch.reserve(turn.stream, shape.spill_bytes)?;
            let reporting = turn.kit.reporting(turn.stream, turn.entered)?;
            reporting.last_token += 1;
            let (claim, record) =
                (reporting.words.0.addr(), reporting.records.word(slot(turn.number) * RECORD_WORDS));
            let (token, [scratch_start, private_start, shared_bytes]) =
                (reporting.last_token as usize, shape.shared);
            argument.words([
                claim,
                record.expose_provenance(),
                token,
                output.as_ref().map_or(0, Output::address),
            ]);
            argument.words([spill.addr(), scratch_start, private_start]);
            shape.scratch_offsets.iter().for_each(|offset| offset.encode(&mut argument));
            match reduce {
                Some(reduce) => {
                    reduce.encode(&mut turn, &entry.profile, &shape, claim + WORD, &mut argument)?
                }
                None => shape.grid.words.iter().for_each(|word| word.encode(&mut argument)),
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
                loaded.function.launch_grid(
                    turn.stream,
                    &shape.grid,
                    shared_bytes,
                    argument.bytes(),
                    &shape.read_only,
                )?
            };
            Ok(Some(Explainer { label: launch.label.as_bytes().into(), sites: loaded.sites, views, output }))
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
        let mailbox = Mapped::new(&self.device().pinned, words, words)?;
        // SAFETY: the caller's promise. The mailbox stays until the kernel has written it or is lost.
        let ticket =
            unsafe { self.launch(launch, body, Some(&Reduce { mailbox: Some(mailbox.word(0)), ..reduce }))? };
        let read = |word: usize| mailbox.atomic(word).load(Ordering::Acquire);
        let has_arrived = |_| {
            std::hint::spin_loop();
            (0..words).all(|word| read(word) != 0)
        };
        // The driver is asked now and then, since only it knows of a lost device, or that a scan has ended.
        wait_until(|| Ok(!is_scan && (0..POLLS_PER_CHECK).any(has_arrived) || ticket.poll()?))?;
        self.lane.observe_finished(ticket.number());
        receive(bytemuck::cast_slice(&SmallVec::<[u32; 16]>::from_iter(
            (0..words).map(|word| read(word) as u32),
        )));
        Ok(ticket)
    }
}
