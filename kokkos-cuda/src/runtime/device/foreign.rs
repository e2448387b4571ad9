//! Other libraries' work on our streams.

use super::Instance;
use kokkos_core::Result;
use kokkos_core::backend::Ticket;
use std::ffi::c_void;

impl Instance {
    /// Lets `enqueue` put work on the stream behind `after`, and gives a ticket for that work.
    ///
    /// No lock is held meanwhile, so `enqueue` may call this library.
    pub(crate) fn lend_stream(
        &self,
        after: &[Ticket],
        enqueue: impl FnOnce(*mut c_void),
    ) -> Result<Ticket> {
        let _entered = self.device().context.enter()?;
        let stream = self.queue.stream;
        let _loan = self.queue.lend();
        self.queue.mark(after)?;
        let stopwatch = self.queue.start_stopwatch();
        enqueue(stream.raw().cast());
        // An empty piece of work behind the other library's finishes when that does.
        let ticket = self
            .queue
            .enqueue_timed(&[], false, || stopwatch, |_| Ok(None));
        if ticket.is_err() {
            // Without a ticket nobody could wait for the work, so it must not outlive this call.
            let _ = stream.synchronize();
        }
        ticket
    }

    /// Whether this instance's kernels run in `context`, which is a `CUcontext`.
    #[cfg(feature = "cudarc-019")]
    pub(crate) fn runs_in(&self, context: *mut c_void) -> bool {
        self.device().context.raw().cast() == context
    }
}
