//! Where a launch may leave out bounds checks. The compiler's range analysis decides that.

use super::footprint::Footprint;
use crate::base::stack;
use crate::kernel::AnyBody;
use crate::runtime::launch::Launch;
use crate::runtime::queue::Queue;
use crate::value::device_data::Encoder;
use kokkos_ir::analyse::{Derivation, Executor, Question};
use std::ops::Range;

/// The compiler recurses through a kernel's syntax. It gets as much stack as values of this size
/// would, which is a megabyte.
const ANALYSIS_VALUE_BYTES: usize = 8 << 10;

/// Calls `analyse` where the compiler has enough stack.
pub(super) fn with_room_to_analyse<T>(analyse: impl FnOnce() -> T) -> T {
    stack::with_room(ANALYSIS_VALUE_BYTES, analyse)
}

/// Narrows `fast`, which is the [`Footprint`]'s, to the fast box of a launch on `queue`.
#[inline]
pub(super) fn find(
    body: &dyn AnyBody,
    queue: &dyn Queue,
    fast: &mut [Range<usize>],
) -> Option<&'static Derivation> {
    if !queue.memory().location().is_on_host() {
        return derive(body, Executor::Device, fast);
    }
    // A host kernel skips no check, so it may take the vectorised loop anywhere.
    if body.syntax().is_host_only {
        return None;
    }
    // A debug build has no such loop.
    if cfg!(debug_assertions) {
        fast[0].end = fast[0].start;
        return None;
    }
    derive(body, Executor::Cpu, fast)
}

fn derive(
    body: &dyn AnyBody,
    executor: Executor,
    fast: &mut [Range<usize>],
) -> Option<&'static Derivation> {
    if fast.iter().any(Range::is_empty) {
        return None;
    }
    let mut captures = Encoder::default();
    body.encode(&mut captures);
    let question = Question {
        kernel: body.id(),
        executor,
        captures: captures.bytes(),
        describe: &|| body.describe(),
        with_stack: &|analyse| with_room_to_analyse(analyse),
    };
    let derivation = body.syntax().derivations.answer(&question, fast);
    // With nothing proved, a device's fast body has all its checks, but the CPU's has not.
    let is_usable = derivation.is_some_and(|derivation| derivation.is_usable);
    if executor == Executor::Cpu && !is_usable {
        fast[0].end = fast[0].start;
    }
    derivation
}

impl Launch<'_> {
    /// Shows `then` the same launch with the fast box that it would have on `executor`. This is
    /// for compiling or interpreting a kernel whose views are on the host.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub unsafe fn as_on<T>(
        &self,
        executor: Executor,
        body: &dyn AnyBody,
        then: impl FnOnce(&Launch<'_>) -> T,
    ) -> T {
        let mut footprint = Footprint::empty();
        // SAFETY: the caller's promise.
        unsafe { footprint.add_body(body, self.ranges) };
        let derivation = derive(body, executor, &mut footprint.fast);
        then(&Launch {
            fast: &footprint.fast,
            derivation,
            ..*self
        })
    }
}
