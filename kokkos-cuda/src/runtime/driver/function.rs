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
        Ok(handles.map(|handle| Function(Handle(handle))))
    }
}

/// An entry point.
#[derive(Clone, Copy)]
pub(crate) struct Function(Handle<sys::CUfunc_st>);

impl Function {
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
        // SAFETY: the caller's promise. The driver copies the parameters before it returns.
        unsafe {
            call!(cuLaunchKernel(
                self.0.0,
                blocks[0],
                blocks[1],
                blocks[2],
                threads[0],
                threads[1],
                1,
                shared_bytes as u32,
                stream.raw(),
                parameters.as_mut_ptr(),
                ptr::null_mut()
            ))
        }
    }
}
