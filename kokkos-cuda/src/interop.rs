//! Sharing streams and memory with other CUDA libraries.

use crate::Cuda;
use kokkos_core::backend::{Backend, Internal, submit_foreign};
use kokkos_core::{BorrowedViewMut, Element, Loan, RawView, Result};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl Cuda {
    /// Lets another library queue work on this instance's stream, in program order, and returns
    /// what `enqueue` does.
    ///
    /// `enqueue` gets the `CUstream` and the addresses of `views`, with the GPU's context current.
    /// What it puts on that stream runs after earlier work on the views, and before later work.
    /// Nothing blocks.
    ///
    /// ```no_run
    /// # use kokkos_core::View;
    /// # let gpu = kokkos_cuda::Cuda::new(0)?;
    /// # let x = View::<f32>::zeros(&gpu, "x", [9])?;
    /// # let mut y = View::<f32>::zeros(&gpu, "y", [9])?;
    /// # unsafe fn saxpy(stream: *mut std::ffi::c_void, n: usize, x: *const f32, y: *mut f32) {}
    /// gpu.with_stream("saxpy", [x.lend(), y.lend_mut()], |stream, [x, y]| unsafe {
    ///     saxpy(stream, x.extents()[0], x.as_ptr(), y.as_ptr())
    /// })?;
    /// # Ok::<(), kokkos_core::Error>(())
    /// ```
    pub fn with_stream<'a, R, const K: usize>(
        &self,
        label: &str,
        views: [Loan<'a>; K],
        enqueue: impl FnOnce(*mut c_void, [RawView<'a>; K]) -> R,
    ) -> Result<R> {
        // `enqueue` can be called only once, but the closure that calls it is an `FnMut`.
        let mut enqueue = Some(enqueue);
        let mut outcome = None;
        let ordered = submit_foreign(self.queue(Internal), label, views, |after, views| {
            self.0.lend_stream(after, |stream| {
                // Work that was queued before a panic must be ordered too, so the panic is put off.
                outcome = enqueue
                    .take()
                    .map(|enqueue| catch_unwind(AssertUnwindSafe(|| enqueue(stream, views))));
            })
        });
        let returned = match outcome {
            Some(Err(panic)) => resume_unwind(panic),
            Some(Ok(returned)) => Some(returned),
            None => None,
        };
        ordered?;
        Ok(returned.expect("work that is ordered has been queued"))
    }

    /// A row-major view over `len` elements that the caller has in this GPU's memory. Nothing is
    /// copied.
    ///
    /// # Safety
    /// They are valid, and were allocated in the GPU's primary context. No other work uses them for
    /// `'a`. To be copied to another GPU, they are from no memory pool but the device's default
    /// one.
    pub unsafe fn view_over_raw<'a, T: Element, const N: usize>(
        &self,
        label: &str,
        extents: [usize; N],
        data: *mut T,
        len: usize,
    ) -> Result<BorrowedViewMut<'a, T, N>> {
        // SAFETY: the caller's promise.
        unsafe {
            BorrowedViewMut::in_memory(label, self.queue(Internal).memory(), extents, data, len)
        }
    }

    /// A row-major view over a buffer of cudarc's, once the work on that has finished. Nothing is
    /// copied.
    ///
    /// ```no_run
    /// let stream = cudarc::driver::CudaContext::new(0)?.new_stream()?;
    /// let gpu = kokkos_cuda::Cuda::from_stream(stream.clone())?;
    /// let mut buffer = stream.alloc_zeros::<f32>(6)?;
    /// kokkos_core::fill(&gpu, &mut *gpu.view_over("x", [2, 3], &mut buffer)?, 1.0)?;
    /// assert_eq!(stream.clone_dtoh(&buffer)?, [1.0; 6]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "cudarc-019")]
    pub fn view_over<'a, T: Element, const N: usize>(
        &self,
        label: &str,
        extents: [usize; N],
        buffer: &'a mut cudarc::driver::CudaSlice<T>,
    ) -> Result<BorrowedViewMut<'a, T, N>> {
        use crate::runtime::driver::check_cudarc;
        use kokkos_core::{Error, ErrorKind};
        if !self.0.runs_in(buffer.context().cu_ctx().cast()) {
            let message = format!(
                "the buffer for view `{label}` is not in the primary context of {self:?}; \
                 allocate it there"
            );
            return Err(Error::new(ErrorKind::WrongMemory, message));
        }
        let stream = buffer.stream().clone();
        let len = buffer.len();
        // Asking for the address makes the buffer's stream follow its uses on other streams, so
        // waiting for that one stream is enough.
        let (address, _) = cudarc::driver::DevicePtrMut::device_ptr_mut(buffer, &stream);
        check_cudarc("cuStreamSynchronize", stream.synchronize())?;
        let data = std::ptr::without_provenance_mut(address as usize);
        // SAFETY: the buffer is borrowed mutably, and is idle.
        unsafe { self.view_over_raw(label, extents, data, len) }
    }
}
