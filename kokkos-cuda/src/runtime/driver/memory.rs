//! Pools of device memory, and pinned host memory.
//!
//! The host and the devices share one space of addresses, so a plain pointer can stand for any of
//! their memory. The host never follows one that points at a device's.

use super::api;
use super::status::call;
use super::{Entered, Gpu, Handle, Stream};
use cudarc::driver::sys::{self, CUmemPool_attribute as PoolAttribute, CUmemorytype};
use kokkos_core::Result;
use std::ptr::{self, NonNull};

const ON_DEVICE: u32 = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32;

/// `CUmemPoolProps`, whose fields cudarc spells differently for each version of CUDA.
#[repr(C, align(8))]
struct PoolProperties {
    allocation_type: u32,
    handle_types: u32,
    location_type: u32,
    ordinal: u32,
    reserved: [u8; 72],
}
const _: () = assert!(size_of::<PoolProperties>() == size_of::<sys::CUmemPoolProps>());

/// `CUmemAccessDesc`, for the same reason.
#[repr(C)]
struct PoolAccess {
    location_type: u32,
    ordinal: u32,
    flags: u32,
}
const _: () = assert!(size_of::<PoolAccess>() == size_of::<sys::CUmemAccessDesc>());

/// A pointer as the driver takes it. The driver may use the memory, so its provenance is exposed.
pub(super) fn device_address(pointer: *const u8) -> sys::CUdeviceptr {
    pointer.expose_provenance() as sys::CUdeviceptr
}

fn block_at(address: sys::CUdeviceptr) -> NonNull<u8> {
    NonNull::new(ptr::without_provenance_mut(address as usize)).expect("a block has an address")
}

/// A pool whose blocks are allocated and freed in a stream's order. None is ever destroyed.
#[derive(Clone, Copy)]
pub(crate) struct MemoryPool(Handle<sys::CUmemPoolHandle_st>);

impl MemoryPool {
    /// A pool on GPU `ordinal`, which keeps freed pages until it is trimmed.
    pub(crate) fn new(ordinal: usize, _: &Entered) -> Result<Self> {
        let properties = PoolProperties {
            allocation_type: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED as u32,
            handle_types: 0,
            location_type: ON_DEVICE,
            ordinal: ordinal as u32,
            reserved: [0; 72],
        };
        let mut handle = ptr::null_mut();
        // SAFETY: a context is current, and the properties are a `CUmemPoolProps`.
        unsafe { call!(cuMemPoolCreate(&mut handle, (&raw const properties).cast()))? };
        let pool = Self(Handle(handle));

        // By default, a pool gives its free pages back at every synchronisation.
        let bytes_to_keep = PoolAttribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: this attribute is a `u64`.
        unsafe { pool.set(bytes_to_keep, u64::MAX)? };

        // Reusing a block early would make one instance wait for another's unrelated work.
        let may_add_waits = PoolAttribute::CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
        // SAFETY: this attribute is an `i32`.
        unsafe { pool.set(may_add_waits, 0i32)? };
        Ok(pool)
    }

    /// The pool that other libraries allocate from, unless they make their own.
    pub(crate) fn default_of(gpu: Gpu) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: the handle is a device.
        unsafe { call!(cuDeviceGetDefaultMemPool(&mut handle, gpu.0))? };
        Ok(Self(Handle(handle)))
    }

    fn raw(self) -> sys::CUmemoryPool {
        self.0.0
    }

    /// # Safety
    /// `T` is the type that the attribute is documented with.
    unsafe fn set<T>(self, attribute: PoolAttribute, mut value: T) -> Result<()> {
        let address = (&raw mut value).cast();
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemPoolSetAttribute(self.raw(), attribute, address)) }
    }

    /// A block that is ready for the next work on `stream`. `bytes` is not zero.
    pub(crate) fn allocate(self, stream: Stream, bytes: usize, _: &Entered) -> Result<NonNull<u8>> {
        let mut address = 0;
        // SAFETY: the pool and the stream are alive, and a context is current.
        unsafe {
            call!(cuMemAllocFromPoolAsync(
                &mut address,
                bytes,
                self.raw(),
                stream.raw()
            ))?
        };
        Ok(block_at(address))
    }

    /// # Safety
    /// The block came from this pool, and nothing uses it after the work now queued on `stream`.
    pub(crate) unsafe fn free(self, stream: Stream, block: NonNull<u8>, _: &Entered) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFreeAsync(device_address(block.as_ptr()), stream.raw())) }
    }

    /// Lets GPU `ordinal` read and write the pool's blocks, present and future.
    pub(crate) fn grant_access(self, ordinal: usize, _: &Entered) -> Result<()> {
        let access = PoolAccess {
            location_type: ON_DEVICE,
            ordinal: ordinal as u32,
            flags: sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE as u32,
        };
        let list = (&raw const access).cast();
        // SAFETY: the list is one `CUmemAccessDesc`.
        unsafe { call!(cuMemPoolSetAccess(self.raw(), list, 1)) }
    }

    /// Gives the unused pages back to the system. If that fails, they merely stay.
    pub(crate) fn trim(self) {
        // SAFETY: the pool is alive.
        unsafe { api::cuMemPoolTrimTo(self.raw(), 0) };
    }
}

/// A block on the current device, from no pool. `bytes` is not zero.
pub(crate) fn allocate_plain(bytes: usize, _: &Entered) -> Result<NonNull<u8>> {
    let mut address = 0;
    // SAFETY: a context is current.
    unsafe { call!(cuMemAlloc_v2(&mut address, bytes))? };
    Ok(block_at(address))
}

/// # Safety
/// The block came from [`allocate_plain`], and nothing uses it.
pub(crate) unsafe fn free_plain(block: NonNull<u8>, _: &Entered) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { call!(cuMemFree_v2(device_address(block.as_ptr()))) }
}

/// Host memory that every GPU can reach, at the same address as the host. `bytes` is not zero.
pub(crate) fn allocate_pinned(bytes: usize, _: &Entered) -> Result<NonNull<u8>> {
    let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
    let mut block = ptr::null_mut();
    // SAFETY: a context is current.
    unsafe { call!(cuMemHostAlloc(&mut block, bytes, flags))? };
    Ok(NonNull::new(block.cast()).expect("a block has an address"))
}

/// Gives a block back to the system, which waits for the whole device.
///
/// # Safety
/// The block came from [`allocate_pinned`], and nothing uses it.
pub(crate) unsafe fn free_pinned(block: *mut u8, _: &Entered) {
    // SAFETY: the caller's promise.
    unsafe { api::cuMemFreeHost(block.cast()) };
}

/// Whether `pointer` is to ordinary host memory, which the driver does not know.
pub(crate) fn is_pageable(pointer: *const u8, _: &Entered) -> bool {
    let mut attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    let mut kind = 0u32;
    let mut answer = (&raw mut kind).cast();
    // SAFETY: this attribute is one `u32`, which stays zero for an unknown address.
    unsafe { api::cuPointerGetAttributes(1, &mut attribute, &mut answer, device_address(pointer)) };
    let is_pinned = kind == CUmemorytype::CU_MEMORYTYPE_HOST as u32;
    let is_on_device = kind == CUmemorytype::CU_MEMORYTYPE_DEVICE as u32;
    !is_pinned && !is_on_device
}
