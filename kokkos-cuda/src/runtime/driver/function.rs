//! Machine code on a device, and launches of it.

use super::status::call;
use super::{Entered, Handle, Stream};
use cudarc::driver::sys;
use kokkos_core::Result;
use std::ffi::CString;
use std::ptr;

/// A loaded program. None is ever unloaded.
#[derive(Clone, Copy)]
pub(crate) struct Module(Handle<sys::CUmod_st>);

impl Module {
    /// # Safety
    /// `cubin` is a whole image, as NVRTC made it. The driver is not told its length.
    pub(crate) unsafe fn load(cubin: &[u8], _: &Entered) -> Result<Self> {
        let mut module = ptr::null_mut();
        // SAFETY: the caller's promise, and a context is current.
        unsafe { call!(cuModuleLoadData(&mut module, cubin.as_ptr().cast()))? };
        Ok(Self(Handle(module)))
    }

    /// The entry points with these names.
    pub(crate) fn functions<const N: usize>(self, names: [&str; N]) -> Result<[Function; N]> {
        let mut handles = [ptr::null_mut(); N];
        for (handle, name) in handles.iter_mut().zip(names) {
            let name = CString::new(name).expect("entry points have plain names");
            // SAFETY: the module is loaded.
            unsafe { call!(cuModuleGetFunction(handle, self.0.0, name.as_ptr()))? };
        }
        Ok(handles.map(|handle| Function {
            handle: Handle(handle),
            starts_early: false,
        }))
    }
}

/// An entry point.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    handle: Handle<sys::CUfunc_st>,
    /// Whether a launch may start while the kernel before it on the stream is still ending.
    starts_early: bool,
}

impl Function {
    /// The same, for launches that start early. They take less time on the host and on the device.
    ///
    /// # Safety
    /// It calls `gpu::wait_for_earlier_work` before it touches memory, on a GPU that has that.
    pub(crate) unsafe fn starting_early(self) -> Self {
        Self {
            starts_early: true,
            ..self
        }
    }

    /// Lets its launches have so many `bytes` of dynamic shared memory.
    pub(crate) fn allow_shared_bytes(self, bytes: usize, _: &Entered) -> Result<()> {
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is loaded.
        unsafe { call!(cuFuncSetAttribute(self.raw(), attribute, bytes as i32)) }
    }

    pub(super) fn starts_early(self) -> bool {
        self.starts_early
    }

    /// A number that no other function has.
    #[inline]
    pub(crate) fn id(self) -> u64 {
        self.handle.0.addr() as u64
    }

    pub(super) fn raw(self) -> sys::CUfunction {
        self.handle.0
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

/// The size of a launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Extents {
    pub(crate) blocks: [u32; 3],
    /// The threads of a block.
    pub(crate) threads: [u32; 2],
    /// A block's dynamic shared memory.
    pub(crate) shared_bytes: u32,
}

/// One launch of a function.
pub(crate) struct Call<'a> {
    pub(crate) function: Function,
    pub(crate) extents: Extents,
    /// The address of each parameter. The driver only reads through them.
    pub(crate) parameters: &'a [*const u8],
}

impl Call<'_> {
    /// # Safety
    /// The parameters are those of the function. What they point at is valid while it runs.
    #[inline]
    pub(crate) unsafe fn launch(&self, stream: Stream) -> Result<()> {
        let Extents {
            blocks,
            threads,
            shared_bytes,
        } = self.extents;
        let mut early_start = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue {
                programmaticStreamSerializationAllowed: 1,
            },
        };
        let config = sys::CUlaunchConfig {
            gridDimX: blocks[0],
            gridDimY: blocks[1],
            gridDimZ: blocks[2],
            blockDimX: threads[0],
            blockDimY: threads[1],
            blockDimZ: 1,
            sharedMemBytes: shared_bytes,
            hStream: stream.raw(),
            attrs: &mut early_start,
            numAttrs: self.function.starts_early.into(),
        };
        // SAFETY: the caller's promise. The driver copies the parameters before it returns.
        unsafe {
            call!(cuLaunchKernelEx(
                &config,
                self.function.raw(),
                self.parameters.as_ptr().cast_mut().cast(),
                ptr::null_mut()
            ))
        }
    }
}
