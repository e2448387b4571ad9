//! Contexts. Most of the driver's functions act on the one that is current on the calling thread.

use super::api;
use super::status::{PEER_ACCESS_ALREADY_ENABLED, call, check};
use super::{Gpu, Handle, check_process};
use cudarc::driver::sys;
use kokkos_core::Result;
use std::marker::PhantomData;
use std::ptr;

/// A context. Those that the back end keeps are primary ones, which it retains for good.
#[derive(Clone, Copy)]
pub(crate) struct Context(pub(super) Handle<sys::CUctx_st>);

/// Proof that a context is current on this thread. Dropping it restores the caller's.
pub(crate) struct Entered {
    was_pushed: bool,
    stays_on_this_thread: PhantomData<*const ()>,
}

impl Context {
    /// The context that the CUDA runtime, and so most other libraries, use on `gpu`.
    pub(crate) fn retain_primary(gpu: Gpu) -> Result<Self> {
        let mut context = ptr::null_mut();
        // SAFETY: the handle is a device.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, gpu.0))? };
        Ok(Self(Handle(context)))
    }

    /// The `CUcontext`.
    pub(crate) fn raw(self) -> sys::CUcontext {
        self.0.0
    }

    /// Makes this context current until the result is dropped.
    ///
    /// A thread that had no context keeps this one afterwards, as it would with the CUDA runtime.
    /// So from a thread's second launch on, this costs one question to the driver.
    #[inline]
    pub(crate) fn enter(self) -> Result<Entered> {
        check_process()?;
        let mut current = ptr::null_mut();
        // SAFETY: the driver is loaded.
        unsafe { call!(cuCtxGetCurrent(&mut current))? };
        let has_another = !current.is_null() && current != self.raw();
        if has_another {
            // SAFETY: the context is alive.
            unsafe { call!(cuCtxPushCurrent_v2(self.raw()))? };
        } else if current.is_null() {
            // SAFETY: as above.
            unsafe { call!(cuCtxSetCurrent(self.raw()))? };
        }
        Ok(Entered {
            was_pushed: has_another,
            stays_on_this_thread: PhantomData,
        })
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        self.raw() == other.raw()
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if self.was_pushed {
            // SAFETY: this pops what `enter` pushed on this thread.
            unsafe { api::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        }
    }
}

impl Entered {
    /// The ordinal of the context's GPU.
    pub(crate) fn ordinal(&self) -> Result<usize> {
        let mut ordinal = 0;
        // SAFETY: a context is current.
        unsafe { call!(cuCtxGetDevice(&mut ordinal))? };
        Ok(ordinal as usize)
    }

    /// How much memory the context has in all, used or not.
    pub(crate) fn memory_bytes(&self) -> Result<usize> {
        let mut free = 0;
        let mut total = 0;
        // SAFETY: a context is current.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total))? };
        Ok(total)
    }

    /// Waits for the work on all the context's streams.
    pub(crate) fn synchronize(&self) -> Result<()> {
        // SAFETY: a context is current.
        unsafe { call!(cuCtxSynchronize()) }
    }

    /// Lets the context reach the memory of `owner` that is from no pool.
    pub(crate) fn enable_peer_access(&self, owner: Context) -> Result<()> {
        // SAFETY: both contexts are alive, and this one is current.
        match unsafe { api::cuCtxEnablePeerAccess(owner.raw(), 0) } {
            // Another library in this process may have asked first.
            PEER_ACCESS_ALREADY_ENABLED => Ok(()),
            status => check("cuCtxEnablePeerAccess", status),
        }
    }
}
