//! Where a launch may leave out bounds checks. The compiler's range analysis decides that.

use super::outline::{Outline, encode_integers};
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

/// For what the range analysis is to prove the subscripts of a launch on `queue`, if it is asked.
#[inline]
pub(super) fn executor_of(queue: &dyn Queue) -> Option<Executor> {
    if !queue.memory().location().is_on_host() {
        return Some(Executor::Device);
    }
    // A debug build has no loop that skips checks.
    (!cfg!(debug_assertions)).then_some(Executor::Cpu)
}

/// Narrows `fast`, whose indices lie within the views that they subscript, to the fast box.
pub(super) fn find(
    body: &dyn AnyBody,
    integers: &[u8],
    executor: Option<Executor>,
    fast: &mut [Range<usize>],
) -> Option<&'static Derivation> {
    // A host kernel skips no check, so it may take the vectorised loop anywhere.
    if body.syntax().is_host_only {
        return None;
    }
    let Some(executor) = executor else {
        fast[0].end = fast[0].start;
        return None;
    };
    if fast.iter().any(Range::is_empty) {
        return None;
    }
    let question = Question {
        kernel: body.id(),
        executor,
        captures: integers,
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
        let mut integers = Encoder::of_integers();
        encode_integers(body, &mut integers);
        // SAFETY: the caller's promise.
        let walk = unsafe { Outline::of(body, integers.bytes(), self.ranges, Some(executor)) }.walk;
        then(&Launch {
            fast: &walk.fast[..self.ranges.len()],
            derivation: walk.derivation,
            ..*self
        })
    }
}
