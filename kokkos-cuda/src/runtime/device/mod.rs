//! Devices, their instances, and the copies and launches that those queue.

mod foreign;
mod instance;
mod launch;
mod memory;
mod peer;
mod recent;
mod survey;

pub(crate) use instance::Instance;
pub use survey::{GpuReport, Survey};

use crate::compile::Compiler;
use crate::runtime::driver::{self, Context, Gpu, Stream};
use crate::runtime::kernel::Kernels;
use crate::runtime::memory::{DeviceMemory, PinnedMemory};
use crate::runtime::stream::StreamPool;
use crate::shape::Capacity;
use kokkos_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::ffi::c_void;

/// The first architecture with `__grid_constant__` parameters.
const OLDEST_ARCHITECTURE: i32 = 70;
/// The first one whose kernels can start before the one in front has ended. See `platform.cu`.
const EARLY_START_ARCHITECTURE: i32 = 90;

/// One GPU, shared by all its instances and views. It is opened at its first use, and never closed.
pub(crate) struct Device {
    pub(crate) ordinal: usize,
    pub(crate) name: String,
    capacity: Capacity,
    /// How many threads it can hold at once.
    resident_threads: usize,
    /// The size of its L2 cache.
    cache_bytes: usize,
    context: Context,
    memory: &'static DeviceMemory,
    pinned: &'static PinnedMemory,
    streams: StreamPool,
    kernels: Kernels,
    /// The GPUs whose memory it can access.
    peers: Vec<usize>,
    /// The GPUs that have been let into its memory.
    granted: Mutex<Vec<usize>>,
}

/// Keeps `value` for the rest of the process.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl Device {
    /// The device with this ordinal, which is opened if it has not been.
    pub(crate) fn get(ordinal: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&Device>> = Mutex::new(Vec::new());

        kokkos_core::observe::start()?;
        let in_context = |error: Error| error.context(format!("cannot use GPU {ordinal}"));
        // After a `fork`, the lock may be held by a thread that stayed with the parent.
        driver::check_process().map_err(in_context)?;
        let mut open = OPEN.lock();
        if let Some(device) = open.iter().find(|device| device.ordinal == ordinal) {
            return Ok(device);
        }
        let device = leak(Self::open(ordinal).map_err(in_context)?);
        open.push(device);
        Ok(device)
    }

    fn open(ordinal: usize) -> Result<Self> {
        let (newest_major, _) = driver::initialise()?;
        let gpu = Gpu::get(ordinal)?;
        let name = gpu.name()?;
        let architecture = gpu.architecture()?;
        if architecture < OLDEST_ARCHITECTURE {
            let message = format!(
                "{name} (sm_{architecture}) is not supported; use a GPU of \
                 sm_{OLDEST_ARCHITECTURE} or later"
            );
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let processors = gpu.processors()? as usize;
        let capacity = Capacity {
            processors,
            most_shared_bytes: gpu.most_shared_bytes()? as usize,
        };
        let threads_per_processor = gpu.threads_per_processor()? as usize;
        // A context takes time and memory on the GPU, so a missing compiler is found out first.
        let compiler = Compiler::new(architecture, newest_major)?;
        let context = Context::retain_primary(gpu)?;
        let cache_bytes = gpu.cache_bytes()? as usize;
        let memory = leak(DeviceMemory::new(context, ordinal)?);
        let pinned = leak(PinnedMemory::new(context));
        Ok(Self {
            ordinal,
            name,
            capacity,
            resident_threads: processors * threads_per_processor,
            cache_bytes,
            context,
            memory,
            pinned,
            streams: StreamPool::new(memory, pinned),
            kernels: Kernels::new(compiler, capacity, architecture >= EARLY_START_ARCHITECTURE)?,
            peers: gpu.peers()?,
            granted: Mutex::default(),
        })
    }

    /// The device of a caller's stream, which must be in its primary context.
    ///
    /// # Safety
    /// `stream` is null or a valid stream, for as long as the result is used.
    pub(crate) unsafe fn of_stream(stream: *mut c_void) -> Result<(&'static Self, Stream)> {
        driver::initialise()?;
        // SAFETY: the caller's promise, and the driver is loaded.
        let stream = unsafe { Stream::from_raw(stream) };
        if stream.is_per_thread_default() {
            return Err(unusable_stream(
                "the per-thread default stream differs from thread to thread; create a stream",
            ));
        }
        let context = stream
            .context()
            .map_err(|error| error.context("cannot find the stream's context"))?;
        let ordinal = context.enter()?.ordinal()?;
        let device = Self::get(ordinal)?;
        if device.context != context {
            return Err(unusable_stream(
                "it is not in its device's primary context; create it there, as the CUDA runtime \
                 does",
            ));
        }
        Ok((device, stream))
    }
}

fn unusable_stream(reason: &str) -> Error {
    let message = format!("cannot use this stream: {reason}");
    Error::new(ErrorKind::InvalidArgument, message)
}
