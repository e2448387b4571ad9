//! The part of a launch that needs no generic code.
//!
//! A function such as `parallel_for` is compiled anew for every kernel. So it only fills in a
//! [`Request`], and all that follows is compiled once: checking the launch, working out its
//! [`Footprint`], and putting it in program order.

use crate::base::float_mode::IeeeMode;
use crate::base::{Error, ErrorKind, Internal, Result};
use crate::kernel::device_check::{Combining, DeviceCheck};
use crate::kernel::{AnyBody, Kernel};
use crate::launch::footprint::Footprint;
use crate::launch::policy::{Domain, MAX_SCRATCH_BYTES};
use crate::launch::space::ExecutionSpace;
use crate::launch::{facts, fast_box};
use crate::runtime::hints::Hints;
use crate::runtime::launch::Launch;
use crate::runtime::leaves::Leaves;
use crate::runtime::memory::Placement;
use crate::runtime::observe::{LaunchKind, Work, observers};
use crate::runtime::order::{
    Access, Accesses, Mode, Ticket, await_poison, submit, submit_blocking,
};
use crate::runtime::queue::Queue;
use crate::value::reducer::ResultAddress;
use std::fmt;
use std::ops::Range;

/// A launch that has not been checked or queued yet.
pub(super) struct Request<'a> {
    label: &'a str,
    queue: &'a dyn Queue,
    ranges: &'a [Range<usize>],
    hints: &'a Hints,
    body: &'a dyn AnyBody,
    /// The bytes of each of a team's scratch arrays.
    scratch: &'a [usize],
    device_check: &'static DeviceCheck,
    /// How a reduction or a scan combines its values.
    pub(super) combining: Option<&'static Combining>,
    /// The views of rank 0 that get the result.
    pub(super) totals: &'a [(&'a Placement, ResultAddress)],
    /// The views that get a scan's prefixes.
    pub(super) prefixes: &'a [(&'a Placement, ResultAddress)],
    /// The size of the reducer, a value and a partial result.
    pub(super) reduced_bytes: usize,
    /// Whether the caller waits for the result.
    pub(super) is_blocking: bool,
    /// Whether the order of the walk is free, as it is not in a reduction.
    pub(super) follows_layout: bool,
}

impl<'a> Request<'a> {
    /// A request for a launch with no result. It borrows the kernel, and so the kernel's views.
    #[inline]
    pub(super) fn new<K, const N: usize>(
        label: &'a str,
        domain: &'a Domain<impl ExecutionSpace, N>,
        kernel: &'a Kernel<'_, impl AnyBody, K>,
    ) -> Self {
        let Domain {
            space,
            ranges,
            hints,
        } = domain;
        Self {
            label,
            queue: space.queue(Internal),
            ranges,
            hints,
            body: &*kernel.body,
            scratch: &kernel.scratch,
            device_check: kernel.device_check,
            combining: None,
            totals: &[],
            prefixes: &[],
            reduced_bytes: 0,
            is_blocking: false,
            follows_layout: false,
        }
    }

    /// Whether it has no index.
    pub(super) fn is_empty(&self) -> bool {
        self.ranges.iter().any(Range::is_empty)
    }

    /// Fails if the launch makes no sense, or asks for what its instance cannot do.
    fn check(&self) -> Result<()> {
        for range in self.ranges {
            if range.start > range.end {
                return Err(self.refusal(format_args!(
                    "has the reversed range {range:?}; put the lower bound first"
                )));
            }
        }
        let mut scratch: usize = 0;
        for &bytes in self.scratch {
            scratch = scratch.saturating_add(bytes);
        }
        if scratch > MAX_SCRATCH_BYTES {
            return Err(self.refusal(format_args!(
                "asks for {scratch} bytes of scratch for each team, but the limit is \
                 {MAX_SCRATCH_BYTES}; use a view"
            )));
        }
        if self.body.syntax().is_host_only && !self.queue.memory().location().is_on_host() {
            return Err(self.refusal(format_args!(
                "is a `host_kernel!`, which cannot run on {}; launch it on `Threads`, or use \
                 `kernel!`",
                self.queue.name()
            )));
        }
        self.check_prefixes_fit()
    }

    /// Fails if a view is too short for a scan's prefixes. Back ends write those unchecked.
    #[inline]
    fn check_prefixes_fit(&self) -> Result<()> {
        for (view, target) in self.prefixes {
            let range = &self.ranges[0];
            if target.len < range.end && !self.is_empty() {
                let message = format!(
                    "scan `{}` over {range:?} does not fit into view `{}` of length {}; each \
                     index writes its own element",
                    self.label,
                    view.label(),
                    target.len
                );
                return Err(Error::new(ErrorKind::ShapeMismatch, message));
            }
        }
        Ok(())
    }

    /// The error that names the kernel, and goes on with `why`.
    #[cold]
    fn refusal(&self, why: fmt::Arguments<'_>) -> Error {
        Error::invalid(format!("kernel `{}` {why}", self.label))
    }

    /// What observers are told that it is.
    #[inline]
    fn kind(&self) -> LaunchKind {
        if !self.prefixes.is_empty() {
            LaunchKind::Scan
        } else if self.is_blocking || !self.totals.is_empty() {
            LaunchKind::Reduce
        } else {
            LaunchKind::For
        }
    }

    /// Adds the views that receive its results to `footprint`.
    #[inline]
    fn add_results(&self, footprint: &mut Footprint<'a>) {
        for (view, _) in self.totals {
            footprint.accesses.push(Access::whole(view, Mode::Update));
        }
        for (view, _) in self.prefixes {
            // A scan writes only the elements at its own indices.
            let mut access = Access::whole(view, Mode::Update);
            view.narrow(&mut access.index_box, 0, self.ranges[0].clone());
            footprint.accesses.push(access);
        }
    }

    /// Checks the launch and, unless it has no index, has `enqueue` queue it in program order.
    pub(super) fn run(&self, enqueue: &mut dyn FnMut(&Launch<'_>) -> Result<Ticket>) -> Result<()> {
        let Self {
            label,
            queue,
            ranges,
            hints,
            body,
            scratch,
            ..
        } = *self;
        self.check()?;
        // This thread may run the kernel, or print its constants for a device and compile it.
        let _ieee = IeeeMode::enter();
        let mut footprint = Footprint::default();
        // SAFETY: this request borrows the kernel.
        unsafe { footprint.add_body(body, ranges, fast_box::executor_of(queue)) };
        self.add_results(&mut footprint);
        // Even an empty launch is checked, so that this mistake does not hide behind a small input.
        footprint.check_reachable(label, queue)?;
        if self.is_empty() {
            return Ok(());
        }
        let Some(leaves) = &Leaves::of(ranges) else {
            return Err(self.refusal(format_args!(
                "has too many indices in {ranges:?}; check the bounds"
            )));
        };
        let syntax = body.syntax();
        let is_host_only = syntax.is_host_only;
        if is_host_only {
            await_poison(&footprint.accesses)?;
        }
        let walk = &footprint.walk;
        let first_is_inner = self.follows_layout && walk.prefers_first_inner();
        let derivation = walk.derivation;
        let launch = Launch {
            label,
            outline: walk.outline,
            ranges,
            leaves,
            fast: &walk.fast[..ranges.len()],
            derivation,
            // The macro cannot see into calls, so its estimate is the poorer one.
            cost: derivation.map_or(syntax.cost, |derivation| derivation.cost),
            first_is_inner,
            first_is_inner_in_memory: walk.prefers_first_inner(),
            has_unit_strides: walk.has_unit_strides(first_is_inner),
            has_short_views: walk.has_short_views,
            hints,
            scratch,
            value_bytes: size_of_val(body) + walk.element_bytes + self.reduced_bytes,
            accesses: Accesses::of_kernel(&footprint.accesses, syntax.captures, ranges.len()),
            after: &[],
        };
        // This comes before the launch is put in order, so a refusal leaves no mark on any view.
        if DeviceCheck::may_be_on() {
            // SAFETY: this request borrows the kernel.
            unsafe {
                self.device_check
                    .run(queue, &launch, body, self.combining)?
            };
        }
        if let Some(observers) = observers()
            && observers.has_profile()
        {
            let is_on_host = queue.memory().location().is_on_host();
            // SAFETY: this request borrows the kernel.
            observers.launched(label, &unsafe { facts::of(&launch, body, is_on_host) });
        }
        let mut enqueue_after = |after: &[Ticket]| {
            let ticket = enqueue(&Launch { after, ..launch })?;
            if is_host_only {
                // A `host_kernel!` borrows from the caller, so it must finish before we return. A
                // CPU queue's wait cannot fail, so this never leaves it running.
                ticket.wait()?;
            }
            Ok(Some(ticket))
        };
        let work = Work::Kernel(self.kind(), label);
        if self.is_blocking || is_host_only {
            submit_blocking(queue, work, &footprint.accesses, &mut enqueue_after)
        } else {
            submit(queue, work, &footprint.accesses, &mut enqueue_after)
        }
    }
}
