//! Streaming stores, for large views that a kernel overwrites and never reads.
//!
//! An ordinary store first reads its cache line from memory. To avoid that, the kernel writes a short
//! piece into a buffer, which is then streamed to the view. The kernel's loop is the usual one.

use super::interleave;
use crate::simd::{Simd, finish_streaming};
use kokkos_core::backend::Launch;
use kokkos_core::ir::syntax::Write;
use kokkos_core::kernel::{AnyBody, Redirect};
use smallvec::SmallVec;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Smaller outputs may stay in the cache for the next kernel.
const MIN_BYTES: usize = 32 << 20;
/// A core has about a dozen write-combining buffers, and needs some for its loads.
const MAX_STREAMS: usize = 4;
const LINE: usize = 64;
/// One piece of every way. Short, so that its stores drain while the next one's loads are in flight.
const ROUND_BYTES: usize = 2048;
const MAX_ELEMENT_SIZE: usize = 64;

#[repr(align(64))]
struct Buffer(MaybeUninit<[u8; LINE * MAX_ELEMENT_SIZE]>);

struct Stream {
    capture: usize,
    data: *mut u8,
    element_size: usize,
}

pub(super) struct Streams {
    streams: SmallVec<[Stream; MAX_STREAMS]>,
    simd: Simd,
    ways: usize,
}

// SAFETY: each thread writes only the elements of its own indices.
unsafe impl Send for Streams {}
// SAFETY: as above.
unsafe impl Sync for Streams {}

/// Runs the kernel for a piece, after letting the second argument redirect its written views.
type RunPiece<'a> = dyn FnMut(Range<usize>, &mut dyn FnMut(usize, &mut Redirect)) + 'a;

impl Streams {
    /// Picks the views to stream, if any.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub(super) unsafe fn plan(launch: &Launch<'_>, body: &dyn AnyBody, simd: Simd) -> Option<Self> {
        let (len, syntax) = (launch.range.len(), body.syntax());
        if len < MIN_BYTES / MAX_ELEMENT_SIZE || !simd.has_fast_loops() || !cfg!(target_arch = "x86_64") {
            return None;
        }
        let mut streams = SmallVec::new();
        let mut consider = |view: kokkos_core::kernel::ViewInfo<'_>| {
            let (data, element_size) = (view.data, view.element_size);
            if let Some(capture) = view.capture
                && syntax.captures[capture].write == Write::Blind
                && view.strides == [1]
                && launch.range.end <= view.extents[0]
                && element_size <= MAX_ELEMENT_SIZE
                && len * element_size >= MIN_BYTES
                && streams.len() < MAX_STREAMS
            {
                streams.push(Stream { capture, data, element_size });
            }
        };
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut consider) };
        // SAFETY: the caller's promise.
        let ways = if unsafe { interleave::pays(launch, body) } { interleave::WAYS } else { 1 };
        (!streams.is_empty()).then_some(Self { streams, simd, ways })
    }

    /// # Safety
    /// `indices` are this thread's, and `run_piece` runs the planned kernel for exactly its piece.
    pub(super) unsafe fn run(&self, indices: Range<usize>, run_piece: &mut RunPiece<'_>) {
        struct FenceOnExit;
        impl Drop for FenceOnExit {
            fn drop(&mut self) {
                finish_streaming();
            }
        }
        let _even_after_a_fault = FenceOnExit;
        let mut buffers = [const { Buffer(MaybeUninit::uninit()) }; MAX_STREAMS];
        let buffers = buffers.each_mut().map(|buffer| buffer.0.as_mut_ptr().cast::<u8>());
        let widest = self.streams.iter().map(|stream| stream.element_size).max().unwrap_or(1);
        // A multiple of 64 elements is whole lines, whatever their size.
        let piece_len = (ROUND_BYTES / self.ways / widest).next_multiple_of(LINE);
        let lead = &self.streams[0];
        let starts_line = |index: &usize| (lead.data.addr() + index * lead.element_size).is_multiple_of(LINE);
        let aligned = indices.clone().take(LINE).find(starts_line).unwrap_or(indices.start);
        let mut stream_piece = |piece: Range<usize>| {
            run_piece(piece.clone(), &mut |capture, view| {
                if let Some(position) = self.streams.iter().position(|stream| stream.capture == capture) {
                    (view.data, view.first) = (buffers[position], piece.start);
                }
            });
            for (stream, buffer) in self.streams.iter().zip(buffers) {
                let size = stream.element_size;
                // SAFETY: the kernel assigned every element of the piece, which `plan` found in bounds.
                unsafe { self.flush(stream.data.add(piece.start * size), buffer, piece.len() * size) };
            }
        };
        stream_piece(indices.start..aligned);
        let part = (indices.end - aligned) / (self.ways * piece_len) * piece_len;
        for offset in (aligned..aligned + part).step_by(piece_len) {
            for first in (0..self.ways).map(|way| offset + way * part) {
                stream_piece(first..first + piece_len);
            }
        }
        for first in (aligned + self.ways * part..indices.end).step_by(piece_len) {
            stream_piece(first..indices.end.min(first + piece_len));
        }
    }

    /// # Safety
    /// As for `copy_nonoverlapping`.
    #[inline]
    unsafe fn flush(&self, to: *mut u8, from: *const u8, bytes: usize) {
        let head = (to.addr().wrapping_neg() % LINE).min(bytes);
        let lines = (bytes - head) / LINE;
        let tail = head + lines * LINE;
        // SAFETY: the three parts make up the caller's range, and the second starts a line.
        unsafe {
            if head > 0 {
                to.copy_from_nonoverlapping(from, head);
            }
            self.simd.stream(to.add(head), from.add(head), lines);
            if tail < bytes {
                to.add(tail).copy_from_nonoverlapping(from.add(tail), bytes - tail);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_index_is_streamed_once_at_any_alignment() {
        for (ways, indices) in
            [1, 4].into_iter().flat_map(|ways| [0..1, 3..70, 1..9000].map(|range| (ways, range)))
        {
            let (mut view, mut runs) = (vec![[0u16; 3]; 9010], 0);
            let stream = Stream { capture: 7, data: view.as_mut_ptr().cast(), element_size: 6 };
            let streams =
                Streams { streams: SmallVec::from_iter([stream]), simd: Simd::detect().unwrap(), ways };
            // SAFETY: the indices are in the view, and each piece writes exactly its elements.
            unsafe {
                streams.run(indices.clone(), &mut |piece, redirect| {
                    let mut to = Redirect { data: std::ptr::null_mut(), first: 0, element_size: 6 };
                    redirect(7, &mut to);
                    runs += piece.len();
                    piece.for_each(|i| to.data.cast::<[u16; 3]>().add(i - to.first).write([i as u16, 1, 2]));
                });
            }
            let expected = (0..9010).map(|i| if indices.contains(&i) { [i as u16, 1, 2] } else { [0; 3] });
            assert!(runs == indices.len() && view.into_iter().eq(expected), "{ways} ways, {indices:?}");
        }
    }
}
