//! One GPU, shared by all its instances and views.

pub(crate) mod foreign;
pub(crate) mod instance;
pub(crate) mod launch;
pub(crate) mod peer;
pub(crate) mod survey;

use crate::compile::Compiler;
use crate::runtime::device::survey::Gpu;
use crate::runtime::driver::{self, Handle, Stream, call};
use crate::runtime::kernel::kernels::Kernels;
use crate::runtime::memory::pool::{DeviceMemory, PinnedMemory};
use crate::runtime::stream::resources::StreamResources;
use crate::runtime::stream::stopwatch::Clock;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use kokkos_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::marker::PhantomData;
use std::ptr;

/// The first with `__grid_constant__` parameters.
const OLDEST_ARCHITECTURE: i32 = 70;

/// A device's primary context, which is retained for good.
#[derive(Clone, Copy)]
pub(crate) struct Context(Handle<sys::CUctx_st>);

/// Proof that a context is current on this thread. Dropping it restores the caller's.
pub(crate) struct Entered {
    was_pushed: bool,
    stays_on_this_thread: PhantomData<*const ()>,
}

impl Context {
    pub(crate) fn handle(self) -> sys::CUcontext {
        self.0.0
    }

    #[inline]
    pub(crate) fn enter(self) -> Result<Entered> {
        driver::check_process()?;
        let mut current = ptr::null_mut();
        // SAFETY: the context is never released.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            let was_pushed = !current.is_null() && current != self.0.0;
            if was_pushed {
                call!(cuCtxPushCurrent_v2(self.0.0))?;
            } else if current.is_null() {
                call!(cuCtxSetCurrent(self.0.0))?;
            }
            Ok(Entered {
                was_pushed,
                stays_on_this_thread: PhantomData,
            })
        }
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if self.was_pushed {
            // SAFETY: this pops what `enter` pushed on this thread.
            unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        }
    }
}

impl Entered {
    /// A stream that does not synchronise with the default one.
    pub(crate) fn new_stream(&self) -> Result<Stream> {
        let mut stream = ptr::null_mut();
        // SAFETY: a context is current.
        unsafe {
            call!(cuStreamCreate(
                &mut stream,
                sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32
            ))?
        };
        Ok(Handle(stream))
    }

    pub(crate) fn new_urgent_stream(&self) -> Result<Stream> {
        let (mut stream, flags) = (
            ptr::null_mut(),
            sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32,
        );
        // SAFETY: a context is current. The driver clamps the priority to its highest.
        unsafe { call!(cuStreamCreateWithPriority(&mut stream, flags, -1000))? };
        Ok(Handle(stream))
    }

    pub(crate) fn new_event(&self, flags: sys::CUevent_flags) -> Result<driver::Event> {
        let mut event = ptr::null_mut();
        // SAFETY: a context is current.
        unsafe { call!(cuEventCreate(&mut event, flags as u32))? };
        Ok(Handle(event))
    }
}

#[derive(Default)]
struct Kits {
    spare: Vec<StreamResources>,
    lent: usize,
}

pub(crate) struct Device {
    pub(crate) ordinal: usize,
    pub(crate) name: String,
    pub(crate) processors: usize,
    pub(crate) resident_threads: usize,
    /// The size of its L2 cache.
    pub(crate) cache_bytes: usize,
    pub(crate) context: Context,
    pub(crate) memory: DeviceMemory,
    pub(crate) pinned: PinnedMemory,
    pub(crate) kernels: Kernels,
    /// The GPUs whose memory it can access.
    pub(crate) peers: Vec<usize>,
    /// The GPUs that have been let into its memory.
    pub(crate) granted: Mutex<Vec<usize>>,
    pub(crate) clock: Clock,
    kits: Mutex<Kits>,
}

pub(crate) fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

impl Device {
    pub(crate) fn get(ordinal: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&Device>> = Mutex::new(Vec::new());
        kokkos_core::observe::start()?;
        driver::check_process()
            .map_err(|error| error.context(format!("cannot use GPU {ordinal}")))?;
        let mut open = OPEN.lock();
        if let Some(device) = open.iter().find(|device| device.ordinal == ordinal) {
            return Ok(device);
        }
        let device = Self::open(ordinal)
            .map_err(|error| error.context(format!("cannot use GPU {ordinal}")))?;
        let device = &*Box::leak(Box::new(device));
        open.push(device);
        Ok(device)
    }

    fn open(ordinal: usize) -> Result<Self> {
        let (newest_major, _) = driver::initialise()?;
        let (card, mut context) = (Gpu::get(ordinal)?, ptr::null_mut());
        let (name, architecture) = (card.name()?, card.architecture()?);
        let attribute = |attribute: Attribute| card.attribute(attribute);
        if architecture < OLDEST_ARCHITECTURE
            || attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? == 0
        {
            let needs = format!("sm_{OLDEST_ARCHITECTURE} or later, with memory pools");
            return Err(unavailable(format!(
                "{name} (sm_{architecture}) is not supported; use a GPU of {needs}"
            )));
        }
        let processors = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize;
        let threads_each =
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)? as usize;
        let compiler = Compiler::new(architecture, newest_major)?;
        // SAFETY: the handle is a device.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, card.0))? };
        let context = Context(Handle(context));
        Ok(Self {
            ordinal,
            name,
            processors,
            resident_threads: processors * threads_each,
            cache_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as usize,
            context,
            memory: DeviceMemory::new(context, ordinal)?,
            pinned: PinnedMemory::new(context),
            kernels: Kernels::new(compiler),
            peers: card.peers()?,
            granted: Mutex::default(),
            clock: Clock::default(),
            kits: Mutex::default(),
        })
    }

    /// The device of a caller's stream, which must be in its primary context.
    ///
    /// # Safety
    /// `stream` is a valid stream, or null.
    pub(crate) unsafe fn of_stream(stream: sys::CUstream) -> Result<(&'static Self, Stream)> {
        const PER_THREAD_DEFAULT: usize = 2;
        driver::initialise()?;
        let refuse = |why: &str| {
            Err(Error::new(
                ErrorKind::InvalidArgument,
                format!("cannot use this stream: {why}"),
            ))
        };
        if stream.addr() == PER_THREAD_DEFAULT {
            return refuse(
                "the per-thread default stream differs from thread to thread; create a stream",
            );
        }
        let (mut context, mut ordinal) = (ptr::null_mut(), 0);
        // SAFETY: the caller's promise. A stream keeps its context alive.
        unsafe {
            call!(cuStreamGetCtx(stream, &mut context))
                .map_err(|error| error.context("cannot find the stream's context"))?;
            let _entered = Context(Handle(context)).enter()?;
            call!(cuCtxGetDevice(&mut ordinal))?;
        }
        let device = Self::get(ordinal as usize)?;
        if device.context.0.0 != context {
            return refuse(
                "it is not in its device's primary context; create it there, as the CUDA runtime does",
            );
        }
        Ok((device, Handle(stream)))
    }

    pub(crate) fn lend_kit(&'static self, entered: &Entered) -> Result<StreamResources> {
        let mut kits = self.kits.lock();
        let resources = kits
            .spare
            .pop()
            .map_or_else(|| StreamResources::new(self, entered), Ok)?;
        kits.lent += 1;
        Ok(resources)
    }

    /// Takes back an idle kit. After the last one, unused memory goes back to the system.
    pub(crate) fn return_kit(&self, resources: StreamResources) {
        let mut kits = self.kits.lock();
        kits.spare.push(resources);
        kits.lent -= 1;
        if kits.lent == 0 {
            self.memory.trim();
            self.pinned.trim();
        }
    }
}
