//! Streaming stores, for large views that a kernel overwrites and never reads.
//!
//! An ordinary store first reads its cache line from memory, even if the whole line is about to be
//! overwritten. A streaming store does not, which saves a third of the traffic of `y[i] = x[i]`.
//! But the optimiser cannot be made to use such stores in the kernel's loop.
//!
//! # Protocol
//!
//! The kernel's loop stays the usual one, and a row is run in short *pieces*. For each piece:
//!
//! 1. Each streamed view is redirected, so that the piece's first element is at the start of a
//!    small buffer in the nearest cache.
//! 2. The kernel runs for the piece, and so fills the buffers.
//! 3. Each buffer is copied to its view with streaming stores.
//!
//! This is right only if the kernel assigns every element of the piece and reads none, which is
//! what [`Write::Blind`] says. Streaming stores are weakly ordered, so a block ends with a fence
//! before the task counts it as complete.
//!
//! Only whole cache lines can be streamed, so pieces end where lines do. For example, take a row of
//! 1,000 doubles that starts 16 bytes into a line. Its first piece is `0..6`, which reaches the
//! next line. Then come `6..262`, `262..518` and `518..774`, of 32 lines each, and last
//! `774..1000`.

use super::interleave;
use crate::rows::Rows;
use crate::simd::{FenceOnExit, LINE, Simd};
use kokkos_core::backend::{Launch, MAX_AXES, ViewInfo};
use kokkos_core::kernel::{AnyBody, Redirect};
use kokkos_ir::syntax::{KernelSyntax, Subscript, Write};
use smallvec::SmallVec;
use std::mem::MaybeUninit;
use std::ops::Range;

/// A smaller output may stay in the cache for the next kernel, and streaming would evict it.
pub(super) const MIN_BYTES: usize = 32 << 20;
/// The ends of a row are partial lines, which are stored as usual. Short rows have little else.
const MIN_ROW_BYTES: usize = 1024;
/// A core has about a dozen write-combining buffers, and needs some for its loads.
const MAX_STREAMED_VIEWS: usize = 4;
/// The bytes of one piece of every interleaved part together. They are few, so that the stores of
/// one piece drain while the loads of the next are in flight.
const ROUND_BYTES: usize = 2048;
const MAX_ELEMENT_SIZE: usize = 64;

/// Room for one piece of one view. The longest is 64 of the largest elements.
#[repr(align(64))]
struct Buffer(MaybeUninit<[u8; LINE * MAX_ELEMENT_SIZE]>);

struct StreamedView {
    /// The view's position among the kernel's captures.
    capture: usize,
    data: *mut u8,
    element_size: usize,
    /// `strides[k]` is how many elements a step of the kernel's index `k` moves. For `a[[j, i]]` in
    /// `|i, j|`, these are the view's own strides in reverse.
    strides: [usize; MAX_AXES],
}

impl StreamedView {
    /// Describes `view` if streaming it is both right and worthwhile.
    fn of(view: ViewInfo<'_>, launch: &Launch<'_>, syntax: &KernelSyntax) -> Option<Self> {
        let ranges = launch.ranges;
        let capture = view.capture?;
        let usage = &syntax.captures[capture];
        let site = usage.sites.first()?;
        if usage.write != Write::Blind || site.len() != ranges.len() {
            return None;
        }

        // By the write rule, the subscripts of such a site are the kernel's indices in some order.
        let mut strides = [0; MAX_AXES];
        for ((subscript, &extent), &stride) in site.iter().zip(view.extents).zip(view.strides) {
            let Subscript::Near { index, .. } = *subscript else {
                return None;
            };
            // A launch that leaves the view will fault, and is left to ordinary stores.
            if ranges[index].end > extent {
                return None;
            }
            strides[index] = stride;
        }

        let inner = if launch.first_is_inner {
            0
        } else {
            ranges.len() - 1
        };
        let element_size = view.element_size;
        let has_contiguous_rows = strides[inner] == 1;
        let is_large = launch.count() * element_size >= MIN_BYTES
            && ranges[inner].len() * element_size >= MIN_ROW_BYTES;
        let suits_buffer = element_size <= MAX_ELEMENT_SIZE && view.align <= LINE;
        if !(has_contiguous_rows && is_large && suits_buffer) {
            return None;
        }
        Some(Self {
            capture,
            data: view.data,
            element_size,
            strides,
        })
    }

    /// How many elements from the view's first the kernel writes for `index`.
    fn offset(&self, index: &[usize]) -> usize {
        index
            .iter()
            .zip(self.strides)
            .map(|(at, stride)| at * stride)
            .sum()
    }

    /// How many elements lie between the one for `index` and the first that starts a cache line.
    /// With some sizes and addresses no element ever does, and then this is 0.
    #[inline(always)]
    fn elements_to_next_line(&self, index: &[usize]) -> usize {
        let starts_line = |k: &usize| {
            let address = self.data.addr() + (self.offset(index) + k) * self.element_size;
            address.is_multiple_of(LINE)
        };
        (0..LINE).find(starts_line).unwrap_or(0)
    }
}

pub(super) struct StreamedViews {
    /// There is at least one.
    views: SmallVec<[StreamedView; MAX_STREAMED_VIEWS]>,
    simd: Simd,
    /// How many parts of a row are interleaved, or 1.
    ways: usize,
}

// SAFETY: each thread writes only the elements of its own indices.
unsafe impl Send for StreamedViews {}
// SAFETY: as above.
unsafe impl Sync for StreamedViews {}

/// Runs the kernel for a piece of a row, given as its first index and its length. Before that, it
/// lets the last argument redirect the kernel's written views.
type RunPiece<'a, const N: usize> =
    dyn FnMut([usize; N], usize, &mut dyn FnMut(usize, &mut Redirect)) + 'a;

impl StreamedViews {
    /// Picks the views to stream, if any.
    ///
    /// # Safety
    /// The body's views are borrowed.
    pub(super) unsafe fn plan(
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        simd: Simd,
    ) -> Option<Box<Self>> {
        // Most launches are too short for any view to qualify, and leave here at once.
        let is_long = launch.count() >= MIN_BYTES / MAX_ELEMENT_SIZE;
        if !is_long || !simd.has_fast_loops() || !cfg!(target_arch = "x86_64") {
            return None;
        }

        let syntax = body.syntax();
        let mut views = SmallVec::new();
        let mut consider = |view: ViewInfo<'_>| {
            if views.len() < MAX_STREAMED_VIEWS
                && let Some(streamed) = StreamedView::of(view, launch, syntax)
            {
                views.push(streamed);
            }
        };
        // SAFETY: the caller promises that the views are borrowed.
        unsafe { body.visit_views(&mut consider) };
        if views.is_empty() {
            return None;
        }

        // SAFETY: as above.
        let interleaves = unsafe { interleave::pays(launch, body) };
        let ways = if interleaves { interleave::WAYS } else { 1 };
        Some(Box::new(Self { views, simd, ways }))
    }

    /// Takes one capture out of the views that are `streamed`.
    pub(super) fn leave_out(streamed: &mut Option<Box<Self>>, capture: usize) {
        if let Some(Self { views, .. }) = streamed.as_deref_mut() {
            views.retain(|view| view.capture != capture);
            if views.is_empty() {
                *streamed = None;
            }
        }
    }

    /// Runs the block at `positions` piece by piece, and streams what each piece writes.
    ///
    /// # Safety
    /// `positions` are this thread's, and `run_piece` runs the planned kernel for exactly its
    /// piece.
    #[inline(never)]
    pub(super) unsafe fn run<const N: usize>(
        &self,
        rows: &Rows<N>,
        positions: Range<usize>,
        run_piece: &mut RunPiece<'_, N>,
    ) {
        let _fence = FenceOnExit;
        let mut buffers = [const { Buffer(MaybeUninit::uninit()) }; MAX_STREAMED_VIEWS];
        let buffers = buffers
            .each_mut()
            .map(|buffer| buffer.0.as_mut_ptr().cast::<u8>());
        let sizes = self.views.iter().map(|view| view.element_size);
        let widest = sizes.max().unwrap_or(1);
        // A multiple of 64 elements is whole lines, whatever their size.
        let piece_len = (ROUND_BYTES / self.ways / widest).next_multiple_of(LINE);
        // The views may be aligned differently, and pieces can follow the lines of only one.
        let lead = &self.views[0];
        let inner = if rows.first_is_inner { 0 } else { N - 1 };

        rows.walk(positions, &mut |row, len| {
            let mut stream_piece = |piece: Range<usize>| {
                let mut first = row;
                first[inner] += piece.start;
                run_piece(first, piece.len(), &mut |capture, redirect| {
                    if let Some(k) = self.views.iter().position(|view| view.capture == capture) {
                        redirect.data = buffers[k];
                        redirect.first = self.views[k].offset(&first);
                    }
                });
                for (view, buffer) in self.views.iter().zip(buffers) {
                    let size = view.element_size;
                    // SAFETY: the kernel has assigned every element of the piece in the buffer.
                    // `plan` found those elements contiguous and within the view.
                    unsafe {
                        let to = view.data.add(view.offset(&first) * size);
                        self.simd.stream_bytes(to, buffer, piece.len() * size);
                    }
                }
            };
            if len * widest <= size_of::<Buffer>() {
                // The whole row fits into the buffers.
                return stream_piece(0..len);
            }

            // The head brings the rest of the row to the start of a line.
            let head = lead.elements_to_next_line(&row);
            stream_piece(0..head);

            // The middle is `ways` equal parts of whole pieces, which take turns.
            let part_len = (len - head) / (self.ways * piece_len) * piece_len;
            for offset in (head..head + part_len).step_by(piece_len) {
                for way in 0..self.ways {
                    let first = offset + way * part_len;
                    stream_piece(first..first + piece_len);
                }
            }

            // The tail is what is too short to give every part another piece.
            for first in (head + self.ways * part_len..len).step_by(piece_len) {
                stream_piece(first..len.min(first + piece_len));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEN: usize = 9010;
    const CAPTURE: usize = 7;

    /// Its size does not divide a cache line.
    type Element = [u16; 3];

    fn element(index: usize) -> Element {
        [index as u16, 1, 2]
    }

    /// Streams `indices` into a zeroed view. Returns the view, and how many indices were run.
    fn stream(ways: usize, indices: Range<usize>) -> (Vec<Element>, usize) {
        let mut elements = vec![[0; 3]; LEN];
        let view = StreamedView {
            capture: CAPTURE,
            data: elements.as_mut_ptr().cast(),
            element_size: size_of::<Element>(),
            strides: [1; MAX_AXES],
        };
        let streamed = StreamedViews {
            views: SmallVec::from_iter([view]),
            simd: Simd::detect().unwrap(),
            ways,
        };
        let rows = Rows::new([const { 0..LEN }; 1], false, 0);
        let mut runs = 0;
        let run_piece: &mut RunPiece<'_, 1> = &mut |[first], len, redirect| {
            let mut to = Redirect {
                data: std::ptr::null_mut(),
                first: 0,
                is_private: false,
                cache: None,
                start_copy: |_, _| {},
                merge_copy: |_, _, _| {},
            };
            redirect(CAPTURE, &mut to);
            let buffer = to.data.cast::<Element>();
            for index in first..first + len {
                // SAFETY: the buffer has room for the piece, and starts at element `to.first`.
                unsafe { buffer.add(index - to.first).write(element(index)) };
            }
            runs += len;
        };
        // SAFETY: the indices are in the view, and each piece writes exactly its elements.
        unsafe { streamed.run(&rows, indices, run_piece) };
        (elements, runs)
    }

    #[test]
    fn each_index_is_streamed_once_at_any_alignment() {
        for ways in [1, 4] {
            for indices in [0..1, 3..70, 1..9000] {
                let mut expected = vec![[0; 3]; LEN];
                for index in indices.clone() {
                    expected[index] = element(index);
                }
                let (elements, runs) = stream(ways, indices.clone());
                assert_eq!(runs, indices.len(), "{ways} ways, {indices:?}");
                assert!(elements == expected, "{ways} ways, {indices:?}");
            }
        }
    }
}
