//! Large copies between a device and ordinary host memory.
//!
//! The driver stages these through pinned memory on one thread, which is several times slower than the bus.
//! Here several threads each fill or empty a pinned buffer while the others' are in flight.

use crate::runtime::Device;
use crate::runtime::driver::{Stream, call};
use crate::runtime::memory::pool::{MappedWords, device_address};
use cudarc::driver::sys::{self, CUevent_flags, CUmemorytype, CUpointer_attribute};
use kokkos_core::Result;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Each piece costs the bus as much time as 1.5 MiB do, so a copy that has enough of them takes large ones.
const MIN_PIECE_BYTES: usize = 1 << 20;
const MAX_PIECE_BYTES: usize = 4 << 20;
/// Starting a thread costs about as much as copying a piece.
const PIECES_PER_THREAD: usize = 4;
const MAX_THREADS: usize = 8;

/// One copy, of which threads claim pieces.
struct Transfer {
    to: usize,
    from: usize,
    bytes: usize,
    piece_bytes: usize,
    uploads: bool,
    claimed: AtomicUsize,
}

/// Whether the driver does not know this address.
fn is_pageable(address: *const u8) -> bool {
    let (mut kind, mut attribute) = (0u32, CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
    let mut result = (&raw mut kind).cast();
    // SAFETY: this attribute is one `u32`, which stays zero for an unknown address.
    unsafe {
        sys::cuPointerGetAttributes(
            1,
            &mut attribute,
            &mut result,
            device_address(address.cast_mut()),
        )
    };
    kind != CUmemorytype::CU_MEMORYTYPE_HOST as u32
        && kind != CUmemorytype::CU_MEMORYTYPE_DEVICE as u32
}

impl Device {
    /// Makes the copy on `stream` and waits for it, or returns `false` if the driver's own is as fast.
    ///
    /// # Safety
    /// As for `Memory::transfer`, and the device's context is current.
    pub(crate) unsafe fn transfer_pageable(
        &'static self,
        stream: Stream,
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    ) -> Result<bool> {
        let even_share =
            (bytes / MAX_THREADS / PIECES_PER_THREAD).next_multiple_of(MIN_PIECE_BYTES);
        let piece_bytes = even_share.clamp(MIN_PIECE_BYTES, MAX_PIECE_BYTES);
        let wanted = (bytes / piece_bytes / PIECES_PER_THREAD).min(MAX_THREADS);
        let threads = if wanted < 2 {
            1
        } else {
            std::thread::available_parallelism().map_or(1, |cpus| wanted.min(cpus.get()))
        };
        if threads < 2 || is_pageable(from) == is_pageable(to) {
            return Ok(false);
        }
        let Ok(buffers) = (0..threads)
            .map(|_| MappedWords::new(&self.pinned, piece_bytes / size_of::<u64>(), 0))
            .collect::<Result<Vec<_>>>()
        else {
            return Ok(false);
        };
        let (to, from, uploads) = (
            to.expose_provenance(),
            from.expose_provenance(),
            is_pageable(from),
        );
        let transfer = Transfer {
            to,
            from,
            bytes,
            piece_bytes,
            uploads,
            claimed: AtomicUsize::new(0),
        };
        // SAFETY: the caller's promise, and each thread has its own buffer.
        let work =
            |buffer: &MappedWords| unsafe { transfer.work(self, stream, buffer.word(0).cast()) };
        std::thread::scope(|scope| {
            // A thread that cannot start leaves its pieces to the others.
            let helpers = Vec::from_iter(buffers[1..].iter().flat_map(|buffer| {
                std::thread::Builder::new().spawn_scoped(scope, || work(buffer))
            }));
            let own = work(&buffers[0]);
            helpers
                .into_iter()
                .map(|helper| helper.join().expect("a copy does not panic"))
                .fold(own, Result::and)
                .map(|()| true)
        })
    }
}

impl Transfer {
    /// # Safety
    /// As for `Memory::transfer`, and `buffer` is a pinned piece that only this thread uses.
    unsafe fn work(&self, device: &Device, stream: Stream, buffer: *mut u8) -> Result<()> {
        let entered = device.context.enter()?;
        let event = entered.new_event(CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
        // SAFETY: the caller's promise. Each piece is one thread's, and has left the buffer before the next.
        unsafe {
            let over_the_bus = |to: *mut u8, from: *mut u8, len: usize| {
                call!(cuMemcpyAsync(
                    device_address(to),
                    device_address(from),
                    len,
                    stream.0
                ))?;
                call!(cuEventRecord(event.0, stream.0))?;
                call!(cuEventSynchronize(event.0))
            };
            let starts = std::iter::repeat_with(|| {
                self.claimed.fetch_add(self.piece_bytes, Ordering::Relaxed)
            });
            let outcome = starts
                .take_while(|&start| start < self.bytes)
                .try_for_each(|start| {
                    let [to, from] = [self.to, self.from]
                        .map(|side| std::ptr::with_exposed_provenance_mut::<u8>(side + start));
                    let len = self.piece_bytes.min(self.bytes - start);
                    if self.uploads {
                        buffer.copy_from_nonoverlapping(from, len);
                        over_the_bus(to, buffer, len)
                    } else {
                        over_the_bus(buffer, from, len)
                            .map(|()| to.copy_from_nonoverlapping(buffer, len))
                    }
                });
            sys::cuEventDestroy_v2(event.0);
            outcome
        }
    }
}
