//! Streaming stores, for large views that a kernel overwrites and never reads.
//!
//! An ordinary store first reads its cache line from memory. To avoid that, the kernel writes a short
//! piece into a buffer, which is then streamed to the view. The kernel's loop is the usual one.

use super::interleave;
use crate::rows::Rows;
use crate::simd::{FenceOnExit, Simd};
use kokkos_core::backend::{Launch, MAX_AXES};
use kokkos_core::kernel::{AnyBody, Redirect};
use kokkos_ir::syntax::{Subscript, Write};
use smallvec::SmallVec;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Smaller outputs may stay in the cache for the next kernel.
pub(super) const MIN_BYTES: usize = 32 << 20;
/// The ends of a row are partial lines, which are stored as usual.
const MIN_ROW_BYTES: usize = 1024;
/// A core has about a dozen write-combining buffers, and needs some for its loads.
const MAX_STREAMS: usize = 4;
const LINE: usize = 64;
/// One piece of every way. Short, so that its stores drain while the next one's loads are in flight.
const ROUND_BYTES: usize = 2048;
const MAX_ELEMENT_SIZE: usize = 64;

#[repr(align(64))]
struct Buffer(MaybeUninit<[u8; LINE * MAX_ELEMENT_SIZE]>);

struct StreamedView {
    capture: usize,
    data: *mut u8,
    element_size: usize,
    /// By the kernel's indices, in elements.
    strides: [usize; MAX_AXES],
}

impl StreamedView {
    fn offset(&self, index: &[usize]) -> usize {
        index
            .iter()
            .zip(self.strides)
            .map(|(at, stride)| at * stride)
            .sum()
    }
}

pub(super) struct StreamedViews {
    streams: SmallVec<[StreamedView; MAX_STREAMS]>,
    simd: Simd,
    ways: usize,
}

// SAFETY: each thread writes only the elements of its own indices.
unsafe impl Send for StreamedViews {}
// SAFETY: as above.
unsafe impl Sync for StreamedViews {}

/// Runs the kernel for a piece of a row, after letting the last argument redirect its written views.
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
        let (len, syntax, ranges) = (launch.count(), body.syntax(), launch.ranges);
        if len < MIN_BYTES / MAX_ELEMENT_SIZE
            || !simd.has_fast_loops()
            || !cfg!(target_arch = "x86_64")
        {
            return None;
        }
        let (mut streams, inner) = (
            SmallVec::new(),
            if launch.first_is_inner {
                0
            } else {
                ranges.len() - 1
            },
        );
        let mut consider = |view: kokkos_core::backend::ViewInfo<'_>| {
            let (capture, data, element_size) = (view.capture?, view.data, view.element_size);
            let (usage, mut strides) = (&syntax.captures[capture], [0; MAX_AXES]);
            let site = usage
                .sites
                .first()
                .filter(|site| usage.write == Write::Blind && site.len() == ranges.len())?;
            // By the write rule, such a site is the indices in some order.
            for ((subscript, &extent), &stride) in site.iter().zip(view.extents).zip(view.strides) {
                let Subscript::Near { index, .. } = *subscript else {
                    return None;
                };
                strides[index] = (ranges[index].end <= extent).then_some(stride)?;
            }
            let is_large = len * element_size >= MIN_BYTES
                && ranges[inner].len() * element_size >= MIN_ROW_BYTES;
            (strides[inner] == 1
                && is_large
                && element_size <= MAX_ELEMENT_SIZE
                && view.align <= LINE
                && streams.len() < MAX_STREAMS)
                .then(|| {
                    streams.push(StreamedView {
                        capture,
                        data,
                        element_size,
                        strides,
                    })
                })
        };
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut |view| _ = consider(view)) };
        // SAFETY: the caller's promise.
        let ways = if unsafe { interleave::pays(launch, body) } {
            interleave::WAYS
        } else {
            1
        };
        (!streams.is_empty()).then(|| {
            Box::new(Self {
                streams,
                simd,
                ways,
            })
        })
    }

    /// # Safety
    /// `positions` are this thread's, and `run_piece` runs the planned kernel for exactly its piece.
    #[inline(never)]
    pub(super) unsafe fn run<const N: usize>(
        &self,
        rows: &Rows<N>,
        positions: Range<usize>,
        run_piece: &mut RunPiece<'_, N>,
    ) {
        let _even_after_a_fault = FenceOnExit;
        let mut buffers = [const { Buffer(MaybeUninit::uninit()) }; MAX_STREAMS];
        let buffers = buffers
            .each_mut()
            .map(|buffer| buffer.0.as_mut_ptr().cast::<u8>());
        let widest = self
            .streams
            .iter()
            .map(|stream| stream.element_size)
            .max()
            .unwrap_or(1);
        // A multiple of 64 elements is whole lines, whatever their size.
        let piece_len = (ROUND_BYTES / self.ways / widest).next_multiple_of(LINE);
        let (lead, inner) = (
            &self.streams[0],
            if rows.first_is_inner { 0 } else { N - 1 },
        );
        rows.walk(positions, &mut |row, len| {
            let mut stream_piece = |piece: Range<usize>| {
                let mut first = row;
                first[inner] += piece.start;
                run_piece(first, piece.len(), &mut |capture, view| {
                    if let Some(position) = self
                        .streams
                        .iter()
                        .position(|stream| stream.capture == capture)
                    {
                        (view.data, view.first) =
                            (buffers[position], self.streams[position].offset(&first));
                    }
                });
                for (stream, buffer) in self.streams.iter().zip(buffers) {
                    let size = stream.element_size;
                    // SAFETY: the kernel assigned every element of the piece, which `plan` found in bounds.
                    unsafe {
                        self.simd.stream_bytes(
                            stream.data.add(stream.offset(&first) * size),
                            buffer,
                            piece.len() * size,
                        )
                    };
                }
            };
            if len * widest <= size_of::<Buffer>() {
                return stream_piece(0..len);
            }
            let starts_line = |k: &usize| {
                (lead.data.addr() + (lead.offset(&row) + k) * lead.element_size)
                    .is_multiple_of(LINE)
            };
            let aligned = (0..LINE).find(starts_line).unwrap_or(0);
            stream_piece(0..aligned);
            let part = (len - aligned) / (self.ways * piece_len) * piece_len;
            for offset in (aligned..aligned + part).step_by(piece_len) {
                for first in (0..self.ways).map(|way| offset + way * part) {
                    stream_piece(first..first + piece_len);
                }
            }
            for first in (aligned + self.ways * part..len).step_by(piece_len) {
                stream_piece(first..len.min(first + piece_len));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_index_is_streamed_once_at_any_alignment() {
        for (ways, indices) in [1, 4]
            .into_iter()
            .flat_map(|ways| [0..1, 3..70, 1..9000].map(|range| (ways, range)))
        {
            let (mut view, mut runs) = (vec![[0u16; 3]; 9010], 0);
            let stream = StreamedView {
                capture: 7,
                data: view.as_mut_ptr().cast(),
                element_size: 6,
                strides: [1; MAX_AXES],
            };
            let streams = StreamedViews {
                streams: SmallVec::from_iter([stream]),
                simd: Simd::detect().unwrap(),
                ways,
            };
            // SAFETY: the indices are in the view, and each piece writes exactly its elements.
            unsafe {
                streams.run(
                    &Rows::new([const { 0..9010 }; 1], false, 0),
                    indices.clone(),
                    &mut |[first], len, redirect| {
                        let piece = first..first + len;
                        let mut to = Redirect {
                            data: std::ptr::null_mut(),
                            first: 0,
                            is_private: false,
                            start_copy: |_, _| {},
                            merge_copy: |_, _, _| {},
                        };
                        redirect(7, &mut to);
                        runs += piece.len();
                        piece.for_each(|i| {
                            to.data
                                .cast::<[u16; 3]>()
                                .add(i - to.first)
                                .write([i as u16, 1, 2])
                        });
                    },
                );
            }
            let expected = (0..9010).map(|i| {
                if indices.contains(&i) {
                    [i as u16, 1, 2]
                } else {
                    [0; 3]
                }
            });
            assert!(
                runs == indices.len() && view.into_iter().eq(expected),
                "{ways} ways, {indices:?}"
            );
        }
    }
}
