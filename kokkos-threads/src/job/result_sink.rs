//! Where the result of a reduction or a scan goes.

use kokkos_core::backend::{ResultAddress, Sink};
use kokkos_core::{Position, Reducer};
use smallvec::SmallVec;

pub(super) enum ResultSink<P> {
    Caller(*mut P),
    Views(SmallVec<[ResultAddress; 2]>),
}

// SAFETY: one thread writes the result, while nothing else uses its place.
unsafe impl<P: Send> Send for ResultSink<P> {}
// SAFETY: as above.
unsafe impl<P: Send> Sync for ResultSink<P> {}

impl<P> ResultSink<P> {
    pub(super) fn new(sink: Sink<'_, P>) -> Self {
        match sink {
            Sink::Caller(result) => Self::Caller(result),
            Sink::Views(targets) => Self::Views(SmallVec::from_slice(targets)),
        }
    }

    /// # Safety
    /// The sink is still this job's, and no other thread calls this.
    pub(super) unsafe fn deliver<V, I: Position, R: Reducer<V, I, Partial = P>>(&self, total: P) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Caller(result) => result.write(total),
                Self::Views(targets) => R::store(total, &mut &targets[..], 0).0,
            }
        }
    }
}
