//! The order in which `parallel_for` walks a box, as rows along its inner axis.
//!
//! With three axes or more, the second is cut into bands, and each band is walked through all further axes.
//! A stencil then finds the previous planes' rows still in the cache.

use kokkos_core::backend::Launch;
use std::ops::Range;

/// The indices of a band within one plane. A few planes of doubles then fit in a core's cache.
const BAND_INDICES: usize = 1 << 14;

#[derive(Clone, Debug)]
pub(crate) struct Rows<const N: usize> {
    /// From the inner axis outwards.
    ranges: [Range<usize>; N],
    pub(crate) first_is_inner: bool,
    /// The rows of a band.
    band: usize,
}

impl<const N: usize> Rows<N> {
    pub(crate) fn of(launch: &Launch<'_>) -> Self {
        let axis = |level: usize| {
            if launch.first_is_inner {
                level
            } else {
                N - 1 - level
            }
        };
        let hint = if N > 2 { launch.hints.tile[axis(1)] } else { 0 };
        Self::new(
            std::array::from_fn(|level| launch.ranges[axis(level)].clone()),
            launch.first_is_inner,
            hint,
        )
    }

    pub(crate) fn new(ranges: [Range<usize>; N], first_is_inner: bool, hint: usize) -> Self {
        let rows = ranges.get(1).map_or(1, Range::len);
        let band = if N < 3 {
            rows
        } else if hint > 0 {
            hint.min(rows)
        } else {
            (BAND_INDICES / ranges[0].len()).clamp(4.min(rows), rows)
        };
        Self {
            ranges,
            first_is_inner,
            band,
        }
    }

    /// Gives `run` the first index and the length of each piece of a row within `positions`.
    #[inline]
    pub(crate) fn walk(&self, mut positions: Range<usize>, run: &mut dyn FnMut([usize; N], usize)) {
        if N == 1 {
            return run([self.ranges[0].start + positions.start; N], positions.len());
        }
        let (width, rows) = (self.ranges[0].len(), self.ranges[1].len());
        let planes: usize = self.ranges.iter().skip(2).map(Range::len).product();
        while !positions.is_empty() {
            let (row, column) = (positions.start / width, positions.start % width);
            let band_start = row / (self.band * planes) * self.band;
            let (band, row) = (self.band.min(rows - band_start), row - band_start * planes);
            let (mut index, mut plane) = (self.ranges.clone().map(|range| range.start), row / band);
            for (at, range) in index.iter_mut().zip(&self.ranges).skip(2) {
                (*at, plane) = (*at + plane % range.len(), plane / range.len());
            }
            let mut column = column;
            for row in row % band..band {
                let (mut first, len) = (index, positions.len().min(width - column));
                (first[0], first[1]) = (first[0] + column, first[1] + band_start + row);
                if !self.first_is_inner {
                    first.reverse();
                }
                run(first, len);
                (positions.start, column) = (positions.start + len, 0);
                if positions.is_empty() {
                    return;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_pieces_cover_the_box_once() {
        for (hint, piece) in [(0, 1), (2, 7), (3, 1000), (99, 4)] {
            let (rows, mut seen) = (Rows::new([1..4, 2..9, 0..2, 5..8], false, hint), Vec::new());
            for start in (0..126).step_by(piece) {
                rows.walk(start..126.min(start + piece), &mut |[a, b, c, d], len| {
                    seen.extend((d..d + len).map(|d| [a, b, c, d]))
                });
            }
            seen.sort();
            assert!(seen.into_iter().eq((0..126).map(|k| [
                5 + k / 42,
                k / 21 % 2,
                2 + k / 3 % 7,
                1 + k % 3
            ])));
        }
    }
}
