//! Where the result of a reduction or a scan goes.

use kokkos_core::backend::{ResultAddress, Sink};
use kokkos_core::{Position, Reducer};
use smallvec::SmallVec;

/// A [`Sink`] without its borrow, so that a job can keep it.
pub(super) enum ResultSink<P> {
    /// A variable of the caller, who waits for the job.
    Caller(*mut P),
    /// One view for each reducer of a tuple.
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

    /// Writes the result.
    ///
    /// # Safety
    /// The sink is still this job's, and no other thread calls this.
    pub(super) unsafe fn deliver<V, I: Position, R: Reducer<V, I, Partial = P>>(&self, total: P) {
        // SAFETY: the caller promises that the places are alive, and that nothing else uses them.
        unsafe {
            match self {
                Self::Caller(result) => result.write(total),
                Self::Views(targets) => R::store(total, &mut &targets[..], 0).0,
            }
        }
    }
}
