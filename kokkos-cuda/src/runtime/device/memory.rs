//! A device's memory, as views see it.
//!
//! Whatever is done here without an instance runs on the memory's service stream, and is waited
//! for. Only a free is not.

use super::{Device, Instance};
use crate::runtime::driver::check_process;
use crate::runtime::memory::{DeviceMemory, pageable};
use crate::runtime::stream::{Launcher, StreamQueue};
use kokkos_core::Result;
use kokkos_core::backend::{Location, Memory, Queue, Ticket, Walk};
use std::alloc;
use std::ptr::NonNull;

impl Memory for DeviceMemory {
    fn location(&self) -> Location {
        Location::Device(self.ordinal)
    }

    fn check_inheritable(&self) -> Result<()> {
        check_process()
    }

    fn allocate(&self, layout: alloc::Layout) -> Result<NonNull<u8>> {
        let block = self.allocate_on(self.service, layout.size())?;
        // After this, the block is ready on every stream.
        self.service.synchronize()?;
        Ok(block)
    }

    unsafe fn free(&self, block: NonNull<u8>, _: alloc::Layout) {
        // This fails only when the context is gone, and the block with it.
        // SAFETY: the caller's promise.
        let _ = unsafe { self.free_on(self.service, block) };
    }

    unsafe fn free_after(&self, block: NonNull<u8>, last_user: &Ticket) -> bool {
        let Some(queue) = last_user.queue::<StreamQueue>() else {
            return false;
        };
        if queue.ordinal() != self.ordinal || !self.frees_in_order() {
            return false;
        }
        // SAFETY: the caller's promise, and `last_user` is then on that stream.
        let free = |stream| unsafe { self.free_on(stream, block) };
        let outcome = queue.behind(last_user.number(), free);
        // As in `free`, a failure means that the block is gone anyway.
        outcome.is_some()
    }

    fn staging(&self) -> Result<&'static dyn Memory> {
        Ok(Device::get(self.ordinal)?.pinned)
    }

    fn open_queue(&self, is_urgent: bool) -> Result<Option<Box<dyn Queue + Send + Sync>>> {
        let device = Device::get(self.ordinal)?;
        let instance = if is_urgent {
            Instance::urgent(device)?
        } else {
            Instance::new(device)?
        };
        Ok(Some(Box::new(instance)))
    }

    fn with_device(&self, foreign: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let _entered = self.context.enter()?;
        foreign()
    }

    unsafe fn rearrange(&self, to: *mut u8, from: *const u8, walk: &Walk) -> Result<()> {
        let entered = self.context.enter()?;
        let utilities = Device::get(self.ordinal)?.kernels.utilities(&entered)?;
        // SAFETY: the caller's promise, and the copy is waited for.
        unsafe { utilities.copy(&mut Launcher::Stream(self.service), to, from, walk)? };
        self.service.synchronize()
    }

    unsafe fn transfer(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let entered = self.context.enter()?;
        let pinned = Device::get(self.ordinal)?.pinned;
        let stream = self.service;
        // SAFETY: the caller's promise, and the stream is of the context that was entered.
        if unsafe { pageable::try_copy(self.context, &entered, pinned, stream, to, from, bytes)? } {
            return Ok(());
        }
        // SAFETY: the caller's promise, and the copy is waited for.
        unsafe { stream.copy(to, from, bytes)? };
        stream.synchronize()
    }
}
