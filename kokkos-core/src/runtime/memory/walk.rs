//! The bytes that a copy moves, in as few axes as their strides allow.
//!
//! A [`Walk`] knows no element type. It is a grid of *runs*, each of which is contiguous on both
//! sides. For example, take matrices of 10 by 10 `f64`s in row-major order:
//!
//! | Copy | Run | Axes |
//! |---|---|---|
//! | One matrix to another | 800 bytes | none |
//! | Their first 3 columns | 24 bytes | 10 steps of 80 bytes on both sides |
//! | A column to a row | 8 bytes | 10 steps, of 8 bytes in the row and 80 in the column |
//!
//! So that threads can share a copy, the grid is cut into numbered *pieces*. A piece is a tile of
//! the two fastest axes.

use smallvec::SmallVec;
use std::mem::MaybeUninit;
use std::ops::Range;

/// A transposing copy takes square tiles of this many runs, so that it uses whole cache lines on
/// both sides.
const TILE: usize = 32;
/// Any other copy takes rows of about this many bytes.
const ROW_BYTES: usize = 4096;

/// One axis of a walk. Its steps are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// How many steps there are. In a walk there are at least 2.
    pub extent: usize,
    /// The step in the destination.
    pub to: usize,
    /// The step in the source.
    pub from: usize,
}

impl Step {
    /// Stands in for an axis that a walk lacks.
    const SINGLE: Self = Self {
        extent: 1,
        to: 0,
        from: 0,
    };

    /// Whether its steps are `to` and `from` bytes long.
    fn is(&self, to: usize, from: usize) -> bool {
        self.to == to && self.from == from
    }
}

/// An axis that is cut into lengths of `len` steps, of which the last may be shorter.
#[derive(Clone, Copy)]
struct Cut {
    axis: Step,
    len: usize,
}

impl Cut {
    /// How many lengths there are.
    #[inline]
    fn count(self) -> usize {
        self.axis.extent.div_ceil(self.len)
    }
}

/// Finds a piece from its number, which has a digit for each axis, with the fastest axis lowest.
struct Cursor {
    to: *mut u8,
    from: *const u8,
    /// The digits that have not been used yet.
    number: usize,
}

impl Cursor {
    /// Moves along the next axis to where the piece starts, and returns the piece's part of it.
    #[inline]
    fn advance(&mut self, cut: Cut) -> Step {
        let Cut { axis, len } = cut;
        let count = cut.count();
        let start = self.number % count * len;
        self.number /= count;
        self.to = self.to.wrapping_add(start * axis.to);
        self.from = self.from.wrapping_add(start * axis.from);
        Step {
            extent: len.min(axis.extent - start),
            ..axis
        }
    }
}

/// A grid of runs of bytes, which is not empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Walk {
    /// The bytes that are contiguous on both sides.
    pub run: usize,
    /// The destination's fastest axis comes first. The source's, if that is another, comes second.
    pub axes: SmallVec<[Step; 8]>,
}

impl Walk {
    /// The walk over elements of `size` bytes that lie on the axes `steps`, given in any order.
    pub fn new(size: usize, steps: impl Iterator<Item = Step>) -> Self {
        let mut steps: SmallVec<[Step; 8]> = steps.filter(|step| step.extent > 1).collect();
        steps.sort_unstable_by_key(|step| step.to);
        let mut walk = Self {
            run: size,
            axes: SmallVec::new(),
        };
        for step in steps {
            match walk.axes.last_mut() {
                // Each step lands where the run ends, so the run grows.
                None if step.is(walk.run, walk.run) => walk.run *= step.extent,
                // Each step lands where the last axis ends, so that axis grows.
                Some(last) if step.is(last.to * last.extent, last.from * last.extent) => {
                    last.extent *= step.extent;
                }
                _ => walk.axes.push(step),
            }
        }
        // The source's fastest axis moves up to second place, so that a tile covers it.
        let fastest = (0..walk.axes.len()).min_by_key(|&axis| walk.axes[axis].from);
        if let Some(fastest) = fastest
            && fastest >= 2
        {
            walk.axes[1..=fastest].rotate_right(1);
        }
        walk
    }

    /// How many runs it has.
    pub fn runs(&self) -> usize {
        self.axes.iter().map(|step| step.extent).product()
    }

    /// Whether the destination has no gaps.
    pub fn fills_a_block(&self) -> bool {
        match self.axes[..] {
            [] => true,
            [only] => only.to == self.run,
            _ => false,
        }
    }

    /// Whether the two sides are fastest on different axes.
    pub fn transposes(&self) -> bool {
        matches!(self.axes[..], [first, second, ..] if second.from < first.from)
    }

    /// How the two fastest axes are cut into pieces.
    fn cuts(&self) -> [Cut; 2] {
        let first = self.axes.first().copied().unwrap_or(Step::SINGLE);
        let second = self.axes.get(1).copied().unwrap_or(Step::SINGLE);
        let along;
        let across;
        if self.transposes() {
            along = TILE.min(first.extent);
            across = TILE.min(second.extent);
        } else {
            // If the first axis is too short to make up a row, the piece takes several of them.
            along = ROW_BYTES.div_ceil(self.run).min(first.extent);
            across = ROW_BYTES.div_ceil(self.run * along).min(second.extent);
        }
        [
            Cut {
                axis: first,
                len: along,
            },
            Cut {
                axis: second,
                len: across,
            },
        ]
    }

    /// How many pieces threads can share, and the bytes of each.
    pub fn pieces(&self) -> (usize, usize) {
        if self.axes.is_empty() {
            // A single run can be split anywhere, so each byte is a piece.
            return (self.run, 1);
        }
        let [first, second] = self.cuts();
        let planes = self.runs() / first.axis.extent / second.axis.extent;
        let count = first.count() * second.count() * planes;
        let bytes = self.run * first.len * second.len;
        (count, bytes)
    }

    /// Copies some of the [`pieces`](Self::pieces) within host memory.
    ///
    /// # Safety
    /// The walk's bytes are allocated on both sides and disjoint, and nothing else writes these
    /// pieces.
    pub unsafe fn copy(&self, to: *mut u8, from: *const u8, pieces: Range<usize>) {
        if self.axes.is_empty() {
            // SAFETY: the caller's promise, and each piece is one byte of the run.
            unsafe {
                let to = to.add(pieces.start);
                let from = from.add(pieces.start);
                to.copy_from_nonoverlapping(from, pieces.len());
            }
            return;
        }
        let [first, second] = self.cuts();
        for number in pieces {
            let mut cursor = Cursor { to, from, number };
            let tile = [cursor.advance(first), cursor.advance(second)];
            for &axis in self.axes.iter().skip(2) {
                cursor.advance(Cut { axis, len: 1 });
            }
            // With a constant size, copying a run is a load and a store, and not a call of
            // `memcpy`.
            let copy = match self.run {
                1 => copy_tile::<1>,
                2 => copy_tile::<2>,
                4 => copy_tile::<4>,
                8 => copy_tile::<8>,
                16 => copy_tile::<16>,
                _ => copy_tile::<0>,
            };
            // SAFETY: the caller's promise, and the tile is one of the pieces.
            unsafe { copy(cursor.to, cursor.from, tile, self.run) };
        }
    }
}

/// Copies a tile of runs of `run` bytes. `KNOWN` equals `run`, or is 0 if that is not a constant.
///
/// # Safety
/// As for [`Walk::copy`].
unsafe fn copy_tile<const KNOWN: usize>(
    to: *mut u8,
    from: *const u8,
    [first, second]: [Step; 2],
    run: usize,
) {
    let bytes = if KNOWN > 0 { KNOWN } else { run };
    for row in 0..second.extent {
        for column in 0..first.extent {
            // SAFETY: the caller's promise. The bytes may be an element's padding, so they are
            // copied as `MaybeUninit`.
            unsafe {
                let to = to.add(row * second.to + column * first.to);
                let from = from.add(row * second.from + column * first.from);
                to.cast::<MaybeUninit<u8>>()
                    .copy_from_nonoverlapping(from.cast(), bytes);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walk(steps: &[[usize; 3]]) -> Walk {
        Walk::new(
            8,
            steps
                .iter()
                .map(|&[extent, to, from]| Step { extent, to, from }),
        )
    }

    #[test]
    fn axes_merge_where_both_sides_allow() {
        let block = walk(&[[3, 8, 8], [1, 999, 5], [5, 24, 24]]);
        assert_eq!(block.run, 120);
        assert!(block.axes.is_empty());

        let face = walk(&[[4, 80, 800], [10, 8, 80]]);
        let merged = Step {
            extent: 40,
            to: 8,
            from: 80,
        };
        assert_eq!(face.run, 8);
        assert_eq!(face.axes[..], [merged]);
        assert!(face.fills_a_block() && !face.transposes());
        assert!(walk(&[[2, 8, 48], [3, 16, 16], [2, 48, 8]]).transposes());
    }
}
