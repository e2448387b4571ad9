//! The order in which `parallel_for` walks a box, as rows along its inner axis.
//!
//! With three axes or more, the rows of a plane are cut into *bands*, and each band is walked
//! through all the planes before the next band starts. A stencil then finds the rows of the
//! previous planes still in the cache, even if a whole plane would not fit there.
//!
//! For example, two planes of six rows, in bands of four rows, are walked in this order:
//!
//! ```text
//! plane 0, rows 0..4
//! plane 1, rows 0..4
//! plane 0, rows 4..6
//! plane 1, rows 4..6
//! ```
//!
//! An index's *position* is its place in that order. The blocks of a plan are ranges of positions,
//! so a block may start and end in the middle of a row.

use kokkos_core::backend::Launch;
use std::ops::Range;

/// How many indices a band has in one plane. A few such slices of doubles fit in a core's cache.
const BAND_INDICES: usize = 1 << 14;
/// The fewest rows of a band, however long they are.
const MIN_BAND_ROWS: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Rows<const N: usize> {
    /// The box from the inner axis outwards: the columns, the rows, and then the axes of the
    /// planes.
    ranges: [Range<usize>; N],
    /// Whether the kernel's first index is the inner one. If not, it takes `ranges` in reverse.
    pub(crate) first_is_inner: bool,
    /// How many rows a band has in one plane. The last band may have fewer.
    band_rows: usize,
}

impl<const N: usize> Rows<N> {
    pub(crate) fn of(launch: &Launch<'_>) -> Self {
        // The kernel's axis that is `level` steps outside the inner one.
        let axis = |level: usize| {
            if launch.first_is_inner {
                level
            } else {
                N - 1 - level
            }
        };
        let hint = if N > 2 { launch.hints.tile[axis(1)] } else { 0 };
        let ranges = std::array::from_fn(|level| launch.ranges[axis(level)].clone());
        Self::new(ranges, launch.first_is_inner, hint)
    }

    /// `ranges` go from the inner axis outwards. `hint` is the rows of a band, or 0 for the
    /// default.
    pub(crate) fn new(ranges: [Range<usize>; N], first_is_inner: bool, hint: usize) -> Self {
        let rows = ranges.get(1).map_or(1, Range::len);
        let band_rows = if N < 3 {
            // There is only one plane, so bands would not change the order.
            rows
        } else if hint > 0 {
            hint.min(rows)
        } else {
            (BAND_INDICES / ranges[0].len()).clamp(MIN_BAND_ROWS.min(rows), rows)
        };
        Self {
            ranges,
            first_is_inner,
            band_rows,
        }
    }

    /// Makes all the rows one band, so that each plane is walked to its end before the next.
    pub(crate) fn drop_bands(&mut self) {
        self.band_rows = self.ranges.get(1).map_or(1, Range::len);
    }

    /// Gives `run` the first index and the length of each piece of a row within `positions`.
    #[inline]
    pub(crate) fn walk(&self, mut positions: Range<usize>, run: &mut dyn FnMut([usize; N], usize)) {
        if N == 1 {
            return run([self.ranges[0].start + positions.start; N], positions.len());
        }
        let width = self.ranges[0].len();
        let rows = self.ranges[1].len();
        let planes: usize = self.ranges.iter().skip(2).map(Range::len).product();

        // Each pass finds its place by division, and then walks the rest of one band in one plane.
        while !positions.is_empty() {
            let rows_walked = positions.start / width;
            let mut column = positions.start % width;

            // All earlier bands are whole, and have been walked through every plane.
            let band_start = rows_walked / (self.band_rows * planes) * self.band_rows;
            let band_rows = self.band_rows.min(rows - band_start);
            let walked_in_band = rows_walked - band_start * planes;
            let corner = self.corner_of_plane(walked_in_band / band_rows);

            for row in walked_in_band % band_rows..band_rows {
                let len = positions.len().min(width - column);
                let mut first = corner;
                first[0] += column;
                first[1] += band_start + row;
                if !self.first_is_inner {
                    first.reverse();
                }
                run(first, len);

                positions.start += len;
                // Only the first row can start in the middle.
                column = 0;
                if positions.is_empty() {
                    return;
                }
            }
        }
    }

    /// The first index of the plane with this number, from the inner axis outwards.
    #[inline(always)]
    fn corner_of_plane(&self, mut plane: usize) -> [usize; N] {
        let mut corner = self.ranges.clone().map(|range| range.start);
        for (at, range) in corner.iter_mut().zip(&self.ranges).skip(2) {
            *at += plane % range.len();
            plane /= range.len();
        }
        corner
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_pieces_cover_the_box_once() {
        let expected: Vec<_> = (0..126)
            .map(|k| [5 + k / 42, k / 21 % 2, 2 + k / 3 % 7, 1 + k % 3])
            .collect();
        for (hint, piece) in [(0, 1), (2, 7), (3, 1000), (99, 4)] {
            let rows = Rows::new([1..4, 2..9, 0..2, 5..8], false, hint);
            let mut seen = Vec::new();
            for start in (0..126).step_by(piece) {
                rows.walk(start..126.min(start + piece), &mut |[a, b, c, d], len| {
                    seen.extend((d..d + len).map(|d| [a, b, c, d]))
                });
            }
            seen.sort();
            assert_eq!(seen, expected);
        }
    }

    #[test]
    fn a_band_goes_through_every_plane_before_the_next() {
        let rows = Rows::new([0..10, 0..6, 0..2], false, 4);
        let mut order = Vec::new();
        rows.walk(0..120, &mut |[plane, row, _], _| {
            order.push(10 * plane + row)
        });
        assert_eq!(order, [0, 1, 2, 3, 10, 11, 12, 13, 4, 5, 14, 15]);
    }
}
