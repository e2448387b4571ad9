//! Streams, and the work other than kernels that can be queued on them.
//!
//! A function that queues work returns before the work has run, and expects the stream's context
//! to be current.

use super::api;
use super::memory::device_address;
use super::status::call;
use super::{Context, Entered, Event, Handle};
use cudarc::driver::sys::{self, CUstream_flags};
use kokkos_core::Result;
use std::ffi::c_void;
use std::ptr;

/// Without this flag, a stream and the default stream would wait for each other.
const NON_BLOCKING: u32 = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;

#[derive(Clone, Copy)]
pub(crate) struct Stream(Handle<sys::CUstream_st>);

impl Stream {
    pub(crate) fn new(_: &Entered) -> Result<Self> {
        let mut stream = ptr::null_mut();
        // SAFETY: a context is current.
        unsafe { call!(cuStreamCreate(&mut stream, NON_BLOCKING))? };
        Ok(Self(Handle(stream)))
    }

    /// A stream of the highest priority.
    pub(crate) fn urgent(_: &Entered) -> Result<Self> {
        // A lower number is a higher priority, and the driver clamps it to the range that it has.
        let rank = -1000;
        let mut stream = ptr::null_mut();
        // SAFETY: a context is current.
        unsafe { call!(cuStreamCreateWithPriority(&mut stream, NON_BLOCKING, rank))? };
        Ok(Self(Handle(stream)))
    }

    /// # Safety
    /// The driver is loaded. `stream` is null or a valid `CUstream`, for as long as any copy of the
    /// result is used.
    pub(crate) unsafe fn from_raw(stream: *mut c_void) -> Self {
        Self(Handle(stream.cast()))
    }

    /// The `CUstream`.
    pub(crate) fn raw(self) -> sys::CUstream {
        self.0.0
    }

    /// Whether this is `CU_STREAM_PER_THREAD`, which means another stream on each thread.
    pub(crate) fn is_per_thread_default(self) -> bool {
        self.raw().addr() == 2
    }

    /// The context that it belongs to, which is alive as long as the stream is.
    pub(crate) fn context(self) -> Result<Context> {
        let mut context = ptr::null_mut();
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamGetCtx(self.raw(), &mut context))? };
        Ok(Context(Handle(context)))
    }

    /// Waits for all the work on it.
    pub(crate) fn synchronize(self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.raw())) }
    }

    /// Moves `event` to the present end of the stream.
    #[inline]
    pub(crate) fn record(self, event: Event) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        unsafe { call!(cuEventRecord(event.raw(), self.raw())) }
    }

    /// Makes later work wait for the place that `event` marks now, which may be on another GPU.
    pub(crate) fn wait_for_event(self, event: Event) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        unsafe { call!(cuStreamWaitEvent(self.raw(), event.raw(), 0)) }
    }

    /// Makes later work wait until `word` is `value`.
    ///
    /// # Safety
    /// The device can read `word` until then.
    pub(crate) unsafe fn wait_for_value(self, word: *const u32, value: u32) -> Result<()> {
        const EQUAL: u32 = 1;
        let address = device_address(word.cast());
        // SAFETY: the caller's promise.
        unsafe { call!(cuStreamWaitValue32_v2(self.raw(), address, value, EQUAL)) }
    }

    /// Queues a copy. If a side is ordinary host memory, the driver may block.
    ///
    /// # Safety
    /// Both sides have `bytes` bytes, which the copy may use until it has ended.
    pub(crate) unsafe fn copy(self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let to = device_address(to);
        let from = device_address(from);
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemcpyAsync(to, from, bytes, self.raw())) }
    }

    /// Queues a copy between the memories of two contexts.
    ///
    /// # Safety
    /// As for [`copy`](Self::copy), and each side belongs to its context.
    pub(crate) unsafe fn copy_between(
        self,
        to: *mut u8,
        to_context: Context,
        from: *const u8,
        from_context: Context,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            call!(cuMemcpyPeerAsync(
                device_address(to),
                to_context.raw(),
                device_address(from),
                from_context.raw(),
                bytes,
                self.raw()
            ))
        }
    }

    /// Queues the writing of `count` copies of `byte`.
    ///
    /// # Safety
    /// There is room for them at `to`, which the fill may use until it has ended.
    pub(crate) unsafe fn fill_u8(self, to: *mut u8, byte: u8, count: usize) -> Result<()> {
        let to = device_address(to);
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemsetD8Async(to, byte, count, self.raw())) }
    }

    /// Queues the writing of `count` copies of `word`.
    ///
    /// # Safety
    /// As for [`fill_u8`](Self::fill_u8), and `to` is aligned for the words.
    pub(crate) unsafe fn fill_u32(self, to: *mut u8, word: u32, count: usize) -> Result<()> {
        let to = device_address(to);
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemsetD32Async(to, word, count, self.raw())) }
    }

    /// # Safety
    /// No copy of the handle is used afterwards.
    pub(crate) unsafe fn destroy(self, _: &Entered) {
        // SAFETY: the caller's promise, and a context is current.
        unsafe { api::cuStreamDestroy_v2(self.raw()) };
    }
}
