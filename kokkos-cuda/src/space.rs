//! The public face of the back end.

use crate::argument::Reduce;
use crate::runtime::{Device, Instance, driver};
use kokkos_core::backend::{Backend, Launch, Queue, ResultAddress, Sink, Ticket};
use kokkos_core::backend::{Internal, describe_reducer};
use kokkos_core::device_data::{Capture, Data, Decoder};
use kokkos_core::kernel::{AnyBody, Body};
use kokkos_core::{ExecutionSpace, Position, Reducer, Result, Scan};
use std::any::TypeId;
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

/// A stream on a CUDA GPU, in the device's primary context.
///
/// The first launch of each kernel compiles it, or loads it from the cache on disk.
///
/// ```
/// use kokkos_core::ExecutionSpace;
///
/// match kokkos_cuda::Cuda::new(0) {
///     Ok(gpu) => println!("{} threads at once", gpu.concurrency()),
///     Err(error) => println!("no GPU: {error}"),
/// }
/// ```
#[derive(Clone)]
pub struct Cuda(pub(crate) Arc<Instance>);

impl Cuda {
    /// A new stream on the GPU with this ordinal.
    pub fn new(ordinal: usize) -> Result<Self> {
        Self::on(Device::get(ordinal)?)
    }

    fn on(device: &'static Device) -> Result<Self> {
        Ok(Self(Arc::new(Instance::new(device)?)))
    }

    /// An instance on the caller's stream, a `CUstream` or `cudaStream_t`. Null is the default
    /// stream of this thread's current context.
    ///
    /// # Safety
    /// `stream` is a valid stream. It is neither destroyed nor captured into a graph until the last
    /// handle of this instance is dropped.
    pub unsafe fn from_raw_stream(stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::borrowing(stream, Box::new(())) }
    }

    /// An instance on a stream of cudarc's.
    #[cfg(feature = "cudarc-019")]
    pub fn from_stream(stream: Arc<cudarc::driver::CudaStream>) -> Result<Self> {
        // cudarc's default stream is null, which means that of the thread's current context.
        let bound = stream.context().bind_to_thread();
        driver::check_cudarc("bind the stream's context", bound)?;
        // SAFETY: the instance keeps the stream alive.
        unsafe { Self::borrowing(stream.cu_stream().cast(), Box::new(stream)) }
    }

    /// An instance on the caller's stream, which keeps `owner` until it is dropped.
    ///
    /// # Safety
    /// As for [`from_raw_stream`](Self::from_raw_stream), for as long as `owner` lives.
    unsafe fn borrowing(stream: *mut c_void, owner: Box<dyn Send + Sync>) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (device, stream) = unsafe { Device::of_stream(stream)? };
        let instance = Instance::on_stream(device, stream, owner)?;
        Ok(Self(Arc::new(instance)))
    }

    /// Whether the machine shows this process a GPU, usable or not.
    #[doc(hidden)]
    pub fn is_present() -> bool {
        driver::gpu_is_present()
    }
}

impl fmt::Debug for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.0.device();
        f.debug_struct("Cuda")
            .field("ordinal", &device.ordinal)
            .field("device", &device.name)
            .finish()
    }
}

impl ExecutionSpace for Cuda {}

#[doc(hidden)]
// SAFETY: a stream runs its work in order, behind the events of the tickets that it follows, and a
// ticket finishes only when its own event has happened.
unsafe impl Backend for Cuda {
    fn queue(&self, _: Internal) -> &dyn Queue {
        &*self.0
    }

    fn split(&self, weights: &[usize], _: Internal) -> Result<Vec<Self>> {
        // The GPU shares itself out among streams, so the weights only say how many there are.
        weights.iter().map(|_| Self::on(self.0.device())).collect()
    }

    unsafe fn launch_for<J: Body<N, Output = ()>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe { self.0.launch(launch, body, None) }
    }

    unsafe fn launch_reduce<J: Body<N>, I: Position, R: Reducer<J::Output, I>, const N: usize>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe { self.combine::<J::Output, I, R>(launch, body, reducer, None, sink) }
    }

    unsafe fn launch_scan<J: Body<1>, R: Reducer<J::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &J,
        reducer: R,
        prefixes: (Scan, &[ResultAddress]),
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        // SAFETY: the caller's promise.
        unsafe { self.combine::<J::Output, usize, R>(launch, body, reducer, Some(prefixes), sink) }
    }
}

impl Cuda {
    /// Launches a reduction, or with `prefixes` a scan. It erases the types, so that the runtime is
    /// not compiled again for each kernel.
    ///
    /// # Safety
    /// As for `launch_reduce` and `launch_scan`, and the body's values have type `V`.
    unsafe fn combine<V: Data, I: Position, R: Reducer<V, I>>(
        &self,
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        reducer: R,
        prefixes: Option<(Scan, &[ResultAddress])>,
        sink: Sink<'_, R::Partial>,
    ) -> Result<Ticket> {
        let reduce = Reduce {
            reducer: TypeId::of::<(R, I)>(),
            describe: describe_reducer::<V, I, R>,
            partial_size: R::Partial::LAYOUT.size,
            state: &|out| reducer.encode(out),
            prefixes,
            targets: &[],
            mailbox: None,
        };
        // SAFETY: the caller's promise.
        unsafe {
            match sink {
                Sink::Views(targets) => {
                    self.0
                        .launch(launch, body, Some(&Reduce { targets, ..reduce }))
                }
                Sink::Caller(result) => self.0.reduce_to_host(launch, body, reduce, &mut |bytes| {
                    *result = Data::decode(&mut Decoder::new(bytes));
                }),
            }
        }
    }
}
