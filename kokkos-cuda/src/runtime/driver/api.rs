//! The driver's library, and the functions of it that are used.
//!
//! Only the types are cudarc's. Its functions return an enum, so a status from a newer driver would
//! be undefined behaviour. It also looks for `libcuda.so` first, which may be the toolkit's stub.
#![allow(non_snake_case, reason = "the names are the driver's")]

use super::status::{NOT_FOUND, Status};
use cudarc::driver::sys::{
    CUDA_KERNEL_NODE_PARAMS, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent,
    CUfunction, CUfunction_attribute, CUgraph, CUgraphExec, CUgraphNode, CUlaunchConfig,
    CUmemAccessDesc, CUmemPool_attribute, CUmemPoolProps, CUmemoryPool, CUmodule,
    CUpointer_attribute, CUstream,
};
use libloading::Library;
use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ulonglong, c_void};
use std::sync::OnceLock;

/// Every driver installs the first name. The second is a link that some containers have instead.
#[cfg(not(windows))]
const FILE_NAMES: [&str; 2] = ["libcuda.so.1", "libcuda.so"];
#[cfg(windows)]
const FILE_NAMES: [&str; 1] = ["nvcuda.dll"];

/// The library, if the machine has it. It is never unloaded.
pub(super) fn library() -> Option<&'static Library> {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    // SAFETY: a file of this name is NVIDIA's library.
    let open = |name: &str| unsafe { Library::new(name) }.ok();
    LIBRARY
        .get_or_init(|| FILE_NAMES.into_iter().find_map(open))
        .as_ref()
}

/// The function `name`, if the driver has it.
///
/// # Safety
/// `F` is its type.
pub(super) unsafe fn find<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller's promise. The library stays loaded, so the copy stays valid.
    let symbol = unsafe { library()?.get::<F>(name) }.ok()?;
    Some(*symbol)
}

/// Declares functions that look themselves up at their first call. Each is as safe as cuda.h says.
macro_rules! functions {
    ($($name:ident($($parameter:ident: $ty:ty),*);)*) => {$(
        #[inline]
        pub(super) unsafe fn $name($($parameter: $ty),*) -> Status {
            type Function = unsafe extern "C" fn($($ty),*) -> Status;
            static FUNCTION: OnceLock<Option<Function>> = OnceLock::new();
            // SAFETY: the type is that of cuda.h.
            let found = FUNCTION.get_or_init(|| unsafe { find(stringify!($name)) });
            match found {
                // SAFETY: the caller's promise.
                Some(function) => unsafe { function($($parameter),*) },
                None => NOT_FOUND,
            }
        }
    )*};
}
functions! {
    cuCtxEnablePeerAccess(a: CUcontext, b: c_uint);
    cuCtxGetCurrent(a: *mut CUcontext);
    cuCtxGetDevice(a: *mut CUdevice);
    cuCtxPopCurrent_v2(a: *mut CUcontext);
    cuCtxPushCurrent_v2(a: CUcontext);
    cuCtxSetCurrent(a: CUcontext);
    cuCtxSynchronize();
    cuDeviceCanAccessPeer(a: *mut c_int, b: CUdevice, c: CUdevice);
    cuDeviceGet(a: *mut CUdevice, b: c_int);
    cuDeviceGetAttribute(a: *mut c_int, b: CUdevice_attribute, c: CUdevice);
    cuDeviceGetCount(a: *mut c_int);
    cuDeviceGetDefaultMemPool(a: *mut CUmemoryPool, b: CUdevice);
    cuDeviceGetName(a: *mut c_char, b: c_int, c: CUdevice);
    cuDevicePrimaryCtxRetain(a: *mut CUcontext, b: CUdevice);
    cuDeviceTotalMem_v2(a: *mut usize, b: CUdevice);
    cuDriverGetVersion(a: *mut c_int);
    cuEventCreate(a: *mut CUevent, b: c_uint);
    cuEventDestroy_v2(a: CUevent);
    cuEventElapsedTime(a: *mut f32, b: CUevent, c: CUevent);
    cuEventQuery(a: CUevent);
    cuEventRecord(a: CUevent, b: CUstream);
    cuEventSynchronize(a: CUevent);
    cuFuncSetAttribute(a: CUfunction, b: CUfunction_attribute, c: c_int);
    cuGetErrorString(a: Status, b: *mut *const c_char);
    cuGraphAddKernelNode_v2(
        a: *mut CUgraphNode, b: CUgraph, c: *const CUgraphNode, d: usize, e: *const CUDA_KERNEL_NODE_PARAMS
    );
    cuGraphCreate(a: *mut CUgraph, b: c_uint);
    cuGraphDestroy(a: CUgraph);
    cuGraphExecDestroy(a: CUgraphExec);
    cuGraphExecKernelNodeSetParams_v2(
        a: CUgraphExec, b: CUgraphNode, c: *const CUDA_KERNEL_NODE_PARAMS
    );
    cuGraphInstantiateWithFlags(a: *mut CUgraphExec, b: CUgraph, c: c_ulonglong);
    cuGraphLaunch(a: CUgraphExec, b: CUstream);
    cuInit(a: c_uint);
    cuLaunchKernelEx(
        a: *const CUlaunchConfig, b: CUfunction, c: *mut *mut c_void, d: *mut *mut c_void
    );
    cuMemAllocFromPoolAsync(a: *mut CUdeviceptr, b: usize, c: CUmemoryPool, d: CUstream);
    cuMemAlloc_v2(a: *mut CUdeviceptr, b: usize);
    cuMemFreeAsync(a: CUdeviceptr, b: CUstream);
    cuMemFreeHost(a: *mut c_void);
    cuMemFree_v2(a: CUdeviceptr);
    cuMemGetInfo_v2(a: *mut usize, b: *mut usize);
    cuMemHostAlloc(a: *mut *mut c_void, b: usize, c: c_uint);
    cuMemPoolCreate(a: *mut CUmemoryPool, b: *const CUmemPoolProps);
    cuMemPoolSetAccess(a: CUmemoryPool, b: *const CUmemAccessDesc, c: usize);
    cuMemPoolSetAttribute(a: CUmemoryPool, b: CUmemPool_attribute, c: *mut c_void);
    cuMemPoolTrimTo(a: CUmemoryPool, b: usize);
    cuMemcpyAsync(a: CUdeviceptr, b: CUdeviceptr, c: usize, d: CUstream);
    cuMemcpyPeerAsync(
        a: CUdeviceptr, b: CUcontext, c: CUdeviceptr, d: CUcontext, e: usize, f: CUstream
    );
    cuMemsetD32Async(a: CUdeviceptr, b: c_uint, c: usize, d: CUstream);
    cuMemsetD8Async(a: CUdeviceptr, b: c_uchar, c: usize, d: CUstream);
    cuModuleGetFunction(a: *mut CUfunction, b: CUmodule, c: *const c_char);
    cuModuleLoadData(a: *mut CUmodule, b: *const c_void);
    cuPointerGetAttributes(
        a: c_uint, b: *mut CUpointer_attribute, c: *mut *mut c_void, d: CUdeviceptr
    );
    cuStreamCreate(a: *mut CUstream, b: c_uint);
    cuStreamCreateWithPriority(a: *mut CUstream, b: c_uint, c: c_int);
    cuStreamDestroy_v2(a: CUstream);
    cuStreamGetCtx(a: CUstream, b: *mut CUcontext);
    cuStreamSynchronize(a: CUstream);
    cuStreamWaitEvent(a: CUstream, b: CUevent, c: c_uint);
    cuStreamWaitValue32_v2(a: CUstream, b: CUdeviceptr, c: u32, d: c_uint);
}
