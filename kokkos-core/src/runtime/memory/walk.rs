//! The bytes that a copy moves, in as few axes as their strides allow.

use smallvec::SmallVec;
use std::mem::MaybeUninit;
use std::ops::Range;

/// A transposing copy takes square tiles of this many runs, so that it uses whole cache lines on both sides.
const TILE: usize = 32;
/// Any other copy takes rows of about this many bytes.
const ROW_BYTES: usize = 4096;

/// One axis. Its steps are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// At least 2.
    pub extent: usize,
    /// The step in the destination.
    pub to: usize,
    /// The step in the source.
    pub from: usize,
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
    /// Walks elements of `size` bytes.
    pub fn new(size: usize, steps: impl Iterator<Item = Step>) -> Self {
        let mut steps: SmallVec<[Step; 8]> = steps.filter(|step| step.extent > 1).collect();
        steps.sort_unstable_by_key(|step| step.to);
        let mut walk = Self {
            run: size,
            axes: SmallVec::new(),
        };
        for step in steps {
            match walk.axes.last_mut() {
                None if (step.to, step.from) == (walk.run, walk.run) => walk.run *= step.extent,
                Some(last)
                    if (step.to, step.from) == (last.to * last.extent, last.from * last.extent) =>
                {
                    last.extent *= step.extent
                }
                _ => walk.axes.push(step),
            }
        }
        if let Some(fastest @ 2..) = (0..walk.axes.len()).min_by_key(|&axis| walk.axes[axis].from) {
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
        matches!(self.axes[..], [] | [_]) && self.axes.iter().all(|step| step.to == self.run)
    }

    /// Whether the two sides are fastest on different axes.
    pub fn transposes(&self) -> bool {
        matches!(self.axes[..], [first, second, ..] if second.from < first.from)
    }

    /// The two fastest axes, and how many runs of each a piece has.
    fn piece(&self) -> [(Step, usize); 2] {
        let axis = |number: usize| {
            self.axes.get(number).copied().unwrap_or(Step {
                extent: 1,
                to: 0,
                from: 0,
            })
        };
        let (first, second) = (axis(0), axis(1));
        let along = if self.transposes() {
            TILE
        } else {
            ROW_BYTES.div_ceil(self.run)
        }
        .min(first.extent);
        let across = if self.transposes() {
            TILE
        } else {
            ROW_BYTES.div_ceil(self.run * along)
        };
        [(first, along), (second, across.min(second.extent))]
    }

    /// How many pieces threads can share, and the bytes of each.
    pub fn pieces(&self) -> (usize, usize) {
        if self.axes.is_empty() {
            return (self.run, 1);
        }
        let [(first, along), (second, across)] = self.piece();
        let planes = self.runs() / first.extent / second.extent;
        (
            first.extent.div_ceil(along) * second.extent.div_ceil(across) * planes,
            self.run * along * across,
        )
    }

    /// Copies some of the [`pieces`](Self::pieces) within host memory.
    ///
    /// # Safety
    /// The walk's bytes are allocated on both sides and disjoint, and nothing else writes these pieces.
    pub unsafe fn copy(&self, to: *mut u8, from: *const u8, pieces: Range<usize>) {
        if self.axes.is_empty() {
            // SAFETY: the caller's promise.
            return unsafe {
                to.add(pieces.start)
                    .copy_from_nonoverlapping(from.add(pieces.start), pieces.len())
            };
        }
        let [(first, along), (second, across)] = self.piece();
        for mut rest in pieces {
            let (mut to, mut from) = (to, from);
            let mut enter = |step: Step, len: usize| {
                let count = step.extent.div_ceil(len);
                let start = rest % count * len;
                (to, from, rest) = (
                    to.wrapping_add(start * step.to),
                    from.wrapping_add(start * step.from),
                    rest / count,
                );
                Step {
                    extent: len.min(step.extent - start),
                    ..step
                }
            };
            let tile = [enter(first, along), enter(second, across)];
            self.axes
                .iter()
                .skip(2)
                .for_each(|&step| _ = enter(step, 1));
            let copy = match self.run {
                1 => copy_tile::<1>,
                2 => copy_tile::<2>,
                4 => copy_tile::<4>,
                8 => copy_tile::<8>,
                16 => copy_tile::<16>,
                _ => copy_tile::<0>,
            };
            // SAFETY: the caller's promise, and the tile is one of the pieces.
            unsafe { copy(to, from, tile, self.run) };
        }
    }
}

/// `KNOWN` is `run`, or else 0.
///
/// # Safety
/// As for [`Walk::copy`].
unsafe fn copy_tile<const KNOWN: usize>(
    to: *mut u8,
    from: *const u8,
    [first, second]: [Step; 2],
    run: usize,
) {
    for row in 0..second.extent {
        for column in 0..first.extent {
            // SAFETY: the caller's promise.
            unsafe {
                let to = to
                    .add(row * second.to + column * first.to)
                    .cast::<MaybeUninit<u8>>();
                to.copy_from_nonoverlapping(
                    from.add(row * second.from + column * first.from).cast(),
                    if KNOWN > 0 { KNOWN } else { run },
                );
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
        assert_eq!(
            walk(&[[3, 8, 8], [1, 999, 5], [5, 24, 24]]),
            Walk {
                run: 120,
                axes: SmallVec::new()
            }
        );
        let face = walk(&[[4, 80, 800], [10, 8, 80]]);
        assert_eq!(
            (face.run, &face.axes[..]),
            (
                8,
                &[Step {
                    extent: 40,
                    to: 8,
                    from: 80
                }][..]
            )
        );
        assert!(face.fills_a_block() && !face.transposes());
        assert!(walk(&[[2, 8, 48], [3, 16, 16], [2, 48, 8]]).transposes());
    }
}
