//! Device memory from a stream-ordered pool, and pinned host memory.

use crate::runtime::device::Context;
use crate::runtime::device::survey::Gpu;
use crate::runtime::driver::{Handle, Stream, call, check_process};
use crate::runtime::stream::queue::StreamQueue;
use cudarc::driver::sys::{self, CUmemPool_attribute as PoolAttribute};
use kokkos_core::backend::{HostMemory, Location, Memory, Queue, Ticket, Walk};
use kokkos_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::alloc::Layout;
use std::ptr::{self, NonNull};

/// The pool keeps freed pages until the device's last instance is dropped, or memory runs out.
pub(crate) struct DeviceMemory {
    context: Context,
    ordinal: usize,
    total: usize,
    pool: Handle<sys::CUmemPoolHandle_st>,
    /// For work that no instance owns. It never waits for another stream.
    service: Stream,
}

/// `CUmemPoolProps`, whose fields cudarc spells differently for each CUDA version.
#[repr(C, align(8))]
struct PoolProperties {
    allocation_type: u32,
    handle_types: u32,
    location_type: u32,
    ordinal: u32,
    reserved: [u8; 72],
}
const _: () = assert!(size_of::<PoolProperties>() == size_of::<sys::CUmemPoolProps>());

pub(crate) fn device_address(pointer: *const u8) -> sys::CUdeviceptr {
    pointer.addr() as sys::CUdeviceptr
}

impl DeviceMemory {
    pub(crate) fn new(context: Context, ordinal: usize) -> Result<Self> {
        let entered = context.enter()?;
        let properties = PoolProperties {
            allocation_type: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED as u32,
            handle_types: 0,
            location_type: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32,
            ordinal: ordinal as u32,
            reserved: [0; 72],
        };
        let (mut pool, mut total, mut keep_all, mut never) = (ptr::null_mut(), 0, u64::MAX, 0i32);
        // SAFETY: the context is current, and each attribute's value has the type that it is documented with.
        unsafe {
            call!(cuMemGetInfo_v2(&mut 0, &mut total))?;
            call!(cuMemPoolCreate(&mut pool, (&raw const properties).cast()))?;
            call!(cuMemPoolSetAttribute(
                pool,
                PoolAttribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                (&raw mut keep_all).cast()
            ))?;
            // Reusing a block early would make one instance wait for another's unrelated work.
            let hidden_waits = PoolAttribute::CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
            call!(cuMemPoolSetAttribute(
                pool,
                hidden_waits,
                (&raw mut never).cast()
            ))?;
        }
        Ok(Self {
            context,
            ordinal,
            total,
            pool: Handle(pool),
            service: entered.new_stream()?,
        })
    }

    /// A block that is ready for the next work on `stream`, which is alive and of this device.
    pub(crate) fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<NonNull<u8>> {
        if bytes > self.total {
            let advice = format!("the GPU has only {} bytes; use smaller extents", self.total);
            return Err(Error::new(ErrorKind::OutOfMemory, advice));
        }
        let _entered = self.context.enter()?;
        let mut address = 0;
        // SAFETY: the pool and the stream are alive, and their context is current.
        unsafe {
            let mut allocate = || {
                call!(cuMemAllocFromPoolAsync(
                    &mut address,
                    bytes,
                    self.pool.0,
                    stream.0
                ))
            };
            if allocate().is_err() {
                // Frees that are queued behind unfinished work may make room.
                call!(cuCtxSynchronize())?;
                self.trim();
                allocate()?;
            }
        }
        Ok(NonNull::new(ptr::without_provenance_mut(address as usize))
            .expect("a block has an address"))
    }

    /// # Safety
    /// The block came from this pool, and nothing uses it after the work now queued on `stream`.
    pub(crate) unsafe fn free_on(&self, stream: Stream, block: NonNull<u8>) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemFreeAsync(device_address(block.as_ptr()), stream.0)) }
    }

    /// Lets GPU `ordinal` read and write the blocks, present and future, of this pool and of the default one,
    /// where other libraries' buffers are. A context is current.
    pub(crate) fn grant(&self, ordinal: usize) -> Result<()> {
        let access = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE as u32;
        let grant = [
            sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32,
            ordinal as u32,
            access,
        ];
        let mut default = ptr::null_mut();
        const { assert!(size_of::<[u32; 3]>() == size_of::<sys::CUmemAccessDesc>()) };
        // SAFETY: the words are a `CUmemAccessDesc`, whose fields cudarc spells differently for each version.
        unsafe {
            call!(cuDeviceGetDefaultMemPool(
                &mut default,
                Gpu::get(self.ordinal)?.0
            ))?;
            [self.pool.0, default]
                .into_iter()
                .try_for_each(|pool| call!(cuMemPoolSetAccess(pool, grant.as_ptr().cast(), 1)))
        }
    }

    pub(crate) fn trim(&self) {
        // SAFETY: the stream and the pool are alive. If the calls fail, the memory merely stays.
        unsafe {
            sys::cuStreamSynchronize(self.service.0);
            sys::cuMemPoolTrimTo(self.pool.0, 0);
        }
    }
}

impl Memory for DeviceMemory {
    fn location(&self) -> Location {
        Location::Device(self.ordinal)
    }

    fn check_inheritable(&self) -> Result<()> {
        check_process()
    }

    fn allocate(&self, layout: Layout) -> Result<NonNull<u8>> {
        let block = self.allocate_on(self.service, layout.size())?;
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.service.0)) }.map(|()| block)
    }

    unsafe fn free(&self, block: NonNull<u8>, _: Layout) {
        // SAFETY: the caller's promise. It fails only when the context, and the block with it, is gone.
        let _ = unsafe { self.free_on(self.service, block) };
    }

    unsafe fn free_after(&self, block: NonNull<u8>, last_user: &Ticket) -> bool {
        let queue = last_user
            .queue::<StreamQueue>()
            .filter(|queue| queue.device.ordinal == self.ordinal);
        // SAFETY: the caller's promise, and `last_user` is already on that stream.
        queue
            .and_then(|queue| queue.while_open(|stream| unsafe { self.free_on(stream, block) }))
            .is_some()
    }

    fn staging(&self) -> Result<&'static dyn Memory> {
        Ok(&crate::runtime::Device::get(self.ordinal)?.pinned)
    }

    fn open_queue(&self, is_urgent: bool) -> Result<Option<Box<dyn Queue + Send + Sync>>> {
        let device = crate::runtime::Device::get(self.ordinal)?;
        let instance = if is_urgent {
            crate::runtime::Instance::urgent(device)
        } else {
            crate::runtime::Instance::new(device, None)
        };
        Ok(Some(Box::new(instance?)))
    }

    fn with_device(&self, foreign: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let _entered = self.context.enter()?;
        foreign()
    }

    unsafe fn rearrange(&self, to: *mut u8, from: *const u8, walk: &Walk) -> Result<()> {
        let entered = self.context.enter()?;
        let utilities = crate::runtime::Device::get(self.ordinal)?
            .kernels
            .utilities(&entered)?;
        // SAFETY: the caller's promise, and the copy has ended when this returns.
        unsafe {
            utilities.copy(self.service, to, from, walk)?;
            call!(cuStreamSynchronize(self.service.0))
        }
    }

    unsafe fn transfer(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let _entered = self.context.enter()?;
        // SAFETY: the caller's promise, and the context is current.
        if unsafe {
            crate::runtime::Device::get(self.ordinal)?.transfer_pageable(
                self.service,
                to,
                from,
                bytes,
            )?
        } {
            return Ok(());
        }
        let (to, from) = (
            to.expose_provenance() as sys::CUdeviceptr,
            from.expose_provenance() as sys::CUdeviceptr,
        );
        // SAFETY: the caller's promise, and the copy has ended when this returns.
        unsafe {
            call!(cuMemcpyAsync(to, from, bytes, self.service.0))?;
            call!(cuStreamSynchronize(self.service.0))
        }
    }
}

/// Returning pinned memory to the system waits for the whole device, so freed blocks are kept. They go
/// back when they exceed a limit at the next allocation, or with the device's last instance.
pub(crate) struct PinnedMemory {
    context: Context,
    spare: Mutex<Vec<(Handle<u8>, usize)>>,
}

const MAX_SPARE_PINNED_BYTES: usize = 1 << 30;
const MAX_SPARE_PINNED_BLOCKS: usize = 256;

fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of(4096)
}

impl PinnedMemory {
    pub(crate) fn new(context: Context) -> Self {
        Self {
            context,
            spare: Mutex::default(),
        }
    }

    pub(crate) fn trim(&self) {
        let blocks = std::mem::take(&mut *self.spare.lock());
        let Ok(_entered) = self.context.enter() else {
            return;
        };
        for (block, _) in blocks {
            // SAFETY: the block came from `cuMemHostAlloc`, and nothing uses it.
            unsafe { sys::cuMemFreeHost(block.0.cast()) };
        }
    }
}

impl Memory for PinnedMemory {
    fn location(&self) -> Location {
        Location::Pinned
    }

    fn check_inheritable(&self) -> Result<()> {
        check_process()
    }

    fn allocate(&self, layout: Layout) -> Result<NonNull<u8>> {
        check_process()?;
        let bytes = size_class(layout.size());
        let mut spare = self.spare.lock();
        let mut block: *mut std::ffi::c_void = spare
            .iter()
            .rposition(|&(_, size)| size == bytes)
            .map_or(ptr::null_mut(), |k| spare.swap_remove(k).0.0.cast());
        if block.is_null() {
            let spare_bytes: usize = spare.iter().map(|(_, size)| size).sum();
            let keeps_too_much =
                spare_bytes > MAX_SPARE_PINNED_BYTES || spare.len() > MAX_SPARE_PINNED_BLOCKS;
            drop(spare);
            HostMemory::check_fits(bytes)?;
            let _entered = self.context.enter()?;
            let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
            // SAFETY: the context is current.
            let mut allocate = || unsafe { call!(cuMemHostAlloc(&mut block, bytes, flags)) };
            if keeps_too_much || allocate().is_err() {
                self.trim();
                allocate()?;
            }
        }
        Ok(NonNull::new(block.cast()).expect("a block has an address"))
    }

    unsafe fn free(&self, block: NonNull<u8>, layout: Layout) {
        if check_process().is_ok() {
            self.spare
                .lock()
                .push((Handle(block.as_ptr()), size_class(layout.size())));
        }
    }
}

/// Pinned words that the host and a device both use. They go back to the spare blocks when dropped, by
/// which time the device must have finished with them.
pub(crate) struct MappedWords {
    memory: &'static PinnedMemory,
    block: Handle<u64>,
    layout: Layout,
}

impl MappedWords {
    /// Only the first `zeroed` words are initialised.
    pub(crate) fn new(memory: &'static PinnedMemory, words: usize, zeroed: usize) -> Result<Self> {
        assert!(zeroed <= words && words > 0);
        let layout = Layout::array::<u64>(words).expect("the back end asks for little");
        let block = memory.allocate(layout)?.cast::<u64>();
        // SAFETY: the block has `words` words.
        unsafe { block.write_bytes(0, zeroed) };
        Ok(Self {
            memory,
            block: Handle(block.as_ptr()),
            layout,
        })
    }

    pub(crate) fn word(&self, index: usize) -> *mut u64 {
        assert!(index < self.layout.size() / size_of::<u64>());
        self.block.0.wrapping_add(index)
    }

    pub(crate) fn atomic(&self, index: usize) -> &std::sync::atomic::AtomicU64 {
        // SAFETY: the word is in the block, which is memory from the system and so has a value.
        unsafe { std::sync::atomic::AtomicU64::from_ptr(self.word(index)) }
    }
}

impl Drop for MappedWords {
    fn drop(&mut self) {
        // SAFETY: the block came from this memory with this layout.
        unsafe {
            self.memory
                .free(NonNull::new_unchecked(self.block.0.cast()), self.layout)
        }
    }
}
