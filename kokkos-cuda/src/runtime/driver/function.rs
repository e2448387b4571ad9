//! Machine code on a device, and launches of it.

use super::status::call;
use super::{Entered, Handle, Stream};
use cudarc::driver::sys;
use kokkos_core::Result;
use smallvec::SmallVec;
use std::ffi::{CString, c_void};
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

    /// Queues a grid of `blocks`, each with `threads` and `shared_bytes` of dynamic shared memory.
    ///
    /// # Safety
    /// `argument` is the function's first parameter, and `addresses` are the others. What they
    /// point at is valid while the function runs.
    #[inline]
    pub(crate) unsafe fn launch(
        self,
        stream: Stream,
        blocks: [u32; 3],
        threads: [u32; 2],
        shared_bytes: usize,
        argument: &[u8],
        addresses: &[usize],
    ) -> Result<()> {
        // The driver takes a pointer to each parameter, and only reads through them.
        let mut parameters = SmallVec::<[*mut c_void; 8]>::with_capacity(1 + addresses.len());
        parameters.push(argument.as_ptr().cast_mut().cast());
        for address in addresses {
            parameters.push(ptr::from_ref(address).cast_mut().cast());
        }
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
            sharedMemBytes: shared_bytes as u32,
            hStream: stream.raw(),
            attrs: &mut early_start,
            numAttrs: self.starts_early.into(),
        };
        // SAFETY: the caller's promise. The driver copies the parameters before it returns.
        unsafe {
            call!(cuLaunchKernelEx(
                &config,
                self.handle.0,
                parameters.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
    }
}
