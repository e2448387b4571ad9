//! Other libraries' work on our streams.

use crate::runtime::Instance;
use crate::runtime::driver::call;
use kokkos_core::Result;
use kokkos_core::backend::Ticket;
use std::ffi::c_void;

impl Instance {
    /// Lets `enqueue` put work on the stream behind `after`. No lock is held meanwhile, so it may call this library.
    pub(crate) fn lend_stream(
        &self,
        after: &[Ticket],
        enqueue: impl FnOnce(*mut c_void),
    ) -> Result<Ticket> {
        let (_entered, stream) = (self.device().context.enter()?, self.queue.stream);
        self.queue.mark(after)?;
        let stopwatch = self.queue.stopwatch();
        enqueue(stream.0.cast());
        self.queue
            .enqueue_timed(&[], || stopwatch, |_| Ok(None))
            .inspect_err(|_| {
                // SAFETY: the stream is alive. Nobody will know of the work, so it must not outlive this call.
                let _ = unsafe { call!(cuStreamSynchronize(stream.0)) };
            })
    }

    /// Whether `context` is the one that this instance's kernels run in.
    #[cfg(feature = "cudarc-019")]
    pub(crate) fn runs_in(&self, context: cudarc::driver::sys::CUcontext) -> bool {
        self.device().context.handle() == context
    }
}
