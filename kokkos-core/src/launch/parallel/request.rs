//! The part of a launch that needs no generic code.

use crate::base::float_mode::IeeeMode;
use crate::base::{Error, ErrorKind, Internal, Result};
use crate::kernel::{AnyBody, Kernel};
use crate::launch::backend::Launch;
use crate::launch::footprint::Footprint;
use crate::launch::hints::Hints;
use crate::launch::leaves::Leaves;
use crate::launch::policy::{Domain, MAX_SCRATCH_BYTES};
use crate::launch::space::ExecutionSpace;
use crate::runtime::memory::Placement;
use crate::runtime::observe::{LaunchKind, Work};
use crate::runtime::order::{Access, Mode, Ticket, await_poison, submit, submit_blocking};
use crate::runtime::queue::Queue;
use crate::value::reducer::ResultAddress;
use std::ops::Range;

pub(super) struct Request<'a> {
    label: &'a str,
    queue: &'a dyn Queue,
    ranges: &'a [Range<usize>],
    hints: &'a Hints,
    body: &'a dyn AnyBody,
    scratch: &'a [usize],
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
    /// The kernel, and so its views, stay borrowed by the request.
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
        let (body, scratch) = (&*kernel.body, &kernel.scratch);
        Self {
            label,
            queue: space.queue(Internal),
            ranges,
            hints,
            body,
            scratch,
            totals: &[],
            prefixes: &[],
            reduced_bytes: 0,
            is_blocking: false,
            follows_layout: false,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ranges.iter().any(Range::is_empty)
    }

    fn check(&self) -> Result<()> {
        let Self {
            label,
            queue,
            ranges,
            ..
        } = *self;
        let scratch = self
            .scratch
            .iter()
            .fold(0usize, |sum, &bytes| sum.saturating_add(bytes));
        let why = if let Some(range) = ranges.iter().find(|range| range.start > range.end) {
            format!("has the reversed range {range:?}; put the lower bound first")
        } else if scratch > MAX_SCRATCH_BYTES {
            format!(
                "asks for {scratch} bytes of scratch for each team, but the limit is {MAX_SCRATCH_BYTES}; use a view"
            )
        } else if self.body.syntax().is_host_only && !queue.memory().location().is_on_host() {
            format!(
                "is a `host_kernel!`, which cannot run on {}; launch it on `Threads`, or use `kernel!`",
                queue.name()
            )
        } else if let Some((view, ResultAddress { len, .. })) = self
            .prefixes
            .iter()
            .find(|(_, target)| target.len < ranges[0].end && !self.is_empty())
        {
            let message = format!(
                "scan `{label}` over {:?} does not fit into view `{}` of length {len}; each index writes its own element",
                ranges[0],
                view.label()
            );
            return Err(Error::new(ErrorKind::ShapeMismatch, message));
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("kernel `{label}` {why}")))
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
        let mut footprint = Footprint::empty();
        // SAFETY: this request borrows the kernel.
        unsafe { footprint.add_body(body, ranges) };
        for (view, _) in self.totals {
            footprint.accesses.push(Access::whole(view, Mode::Update));
        }
        for (view, _) in self.prefixes {
            let mut access = Access::whole(view, Mode::Update);
            view.narrow(&mut access.index_box, 0, ranges[0].clone());
            footprint.accesses.push(access);
        }
        footprint.check_reachable(label, queue)?;
        if self.is_empty() {
            return Ok(());
        }
        let too_many =
            || format!("kernel `{label}` has too many indices in {ranges:?}; check the bounds");
        let leaves = Leaves::of(ranges);
        let leaves = leaves.as_ref().ok_or_else(|| Error::invalid(too_many()))?;
        let is_host_only = body.syntax().is_host_only;
        if is_host_only {
            await_poison(&footprint.accesses)?;
        }
        let first_is_inner = self.follows_layout && footprint.prefers_first_inner();
        let (fast, has_unit_strides) = (
            &footprint.fast[..],
            footprint.has_unit_strides[usize::from(first_is_inner)],
        );
        let order = if self.is_blocking || is_host_only {
            submit_blocking
        } else {
            submit
        };
        let kind = match (self.prefixes, self.totals) {
            ([_, ..], _) => LaunchKind::Scan,
            (_, []) if !self.is_blocking => LaunchKind::For,
            _ => LaunchKind::Reduce,
        };
        order(
            queue,
            Work::Kernel(kind, label),
            &footprint.accesses,
            &mut |after| {
                let ticket = enqueue(&Launch {
                    label,
                    ranges,
                    leaves,
                    fast,
                    first_is_inner,
                    has_unit_strides,
                    hints,
                    scratch,
                    value_bytes: size_of_val(body) + footprint.element_bytes + self.reduced_bytes,
                    after,
                })?;
                if is_host_only {
                    // It borrows from the caller. A CPU queue's wait cannot fail.
                    ticket.wait()?;
                }
                Ok(Some(ticket))
            },
        )
    }
}
