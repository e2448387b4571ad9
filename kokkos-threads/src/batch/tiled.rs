//! The job of stencils that go through the cache together, though each index needs its neighbours.
//!
//! Each loop has a *lag*. If an index of one loop may touch the same element as an index of an
//! earlier loop up to `d` away, its lag is at least `d` more than that loop's. Two things keep such
//! indices in their order:
//!
//! - A *front* moves along the outermost axis, and each loop stays its lag behind that.
//! - The rows are cut into *strips* for the threads. A loop first runs only the *core* of each
//!   strip, which leaves out its lag on either side. The *seam* around a cut runs once both cores
//!   beside it have.
//!
//! For example, three steps of a stencil of radius 1 have the lags 0, 1 and 2. With a cut at row 8,
//! they run these rows:
//!
//! ```text
//! step  first core  seam   second core
//! 1     0..8        none   8..16
//! 2     0..7        7..9   9..16
//! 3     0..6        6..10  10..16
//! ```
//!
//! A strip is at least twice as wide as the greatest lag, so no two seams have anything in common.

use super::Members;
use super::offer::Walk;
use crate::job::{Job, PIECE_LEN};
use crate::needs::Needs;
use std::ops::Range;
use std::sync::Once;

/// A smaller box has its views in the last level of the cache anyway.
const MIN_LEN: usize = 1 << 23;
/// With more lag, the planes between the first loop and the last no longer fit in a core's cache.
const MAX_LAG: usize = 3;
/// How many indices a strip should have in one plane.
const STRIP_INDICES: usize = 1 << 13;

/// A box of at most three axes, as planes of rows. A range is one plane of rows with one index each.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    planes: usize,
    rows: usize,
    row_len: usize,
}

impl Shape {
    pub(super) fn of(walk: &Walk) -> Option<Self> {
        let (planes, rows, row_len) = match walk.lens_from_outside()[..] {
            [len] => (1, len, 1),
            [rows, row_len] => (1, rows, row_len),
            [planes, rows, row_len] => (planes, rows, row_len),
            _ => return None,
        };
        Some(Self {
            planes,
            rows,
            row_len,
        })
    }

    /// Whether so many `threads` can tile it with this greatest `lag`, and would gain by that.
    pub(super) fn suits(self, lag: usize, threads: usize) -> bool {
        let is_large = self.planes * self.rows * self.row_len >= MIN_LEN;
        is_large && lag <= MAX_LAG && self.rows / threads >= 2 * lag
    }

    /// How many strips it is cut into. It [`suits`](Self::suits) these numbers.
    pub(super) fn strips(self, lag: usize, threads: usize) -> usize {
        if self.planes == 1 {
            // The front moves along the rows, so a strip of any width stays in the cache.
            return threads;
        }
        let rows_wanted = (STRIP_INDICES / self.row_len).max(2 * lag);
        let for_each_thread = self.rows / threads / rows_wanted;
        threads * for_each_thread.clamp(1, 64)
    }
}

/// Loops over one box, whose positions go through its planes and rows in order. Block `k` is the
/// core of strip `k` and the seam after it.
pub(super) struct Tiled {
    members: Members,
    /// One for each member. They never decrease.
    lags: Vec<usize>,
    shape: Shape,
    /// Whichever thread first needs a core runs it, so one thread alone can finish the job.
    cores: Vec<Once>,
}

impl Tiled {
    pub(super) fn new(members: Members, lags: Vec<usize>, shape: Shape, strips: usize) -> Self {
        Self {
            members,
            lags,
            shape,
            cores: (0..strips).map(|_| Once::new()).collect(),
        }
    }

    /// The first row of a strip.
    fn cut(&self, strip: usize) -> usize {
        let rows = self.shape.rows as u128;
        (rows * strip as u128 / self.cores.len() as u128) as usize
    }

    /// Returns once the core of `strip` has been run.
    ///
    /// # Safety
    /// The job has the turn.
    unsafe fn complete_core(&self, strip: usize) {
        let start = self.cut(strip);
        let end = self.cut(strip + 1);
        // There is no seam at the edges of the box.
        let rows_at = |lag: usize| {
            let first = if start == 0 { start } else { start + lag };
            let beyond = if end == self.shape.rows {
                end
            } else {
                end - lag
            };
            first..beyond
        };
        // SAFETY: the caller's promise. A core depends on no other, and runs only here.
        self.cores[strip].call_once(|| unsafe { self.sweep(&rows_at) });
    }

    /// Moves the front through the rows that `rows_at` gives for each lag.
    ///
    /// # Safety
    /// The job has the turn. No other call has these rows, and what they need from others has run.
    unsafe fn sweep(&self, rows_at: &dyn Fn(usize) -> Range<usize>) {
        let Shape {
            planes, row_len, ..
        } = self.shape;
        let greatest_lag = self.lags.last().copied().unwrap_or(0);
        let run = |member: usize, plane: usize, rows: Range<usize>| {
            if rows.is_empty() {
                return;
            }
            let before = plane * self.shape.rows;
            let positions = (before + rows.start) * row_len..(before + rows.end) * row_len;
            // SAFETY: the caller's promise. A loop with no atomics can run any of its positions
            // at a time, and has no use for the block's number.
            self.members.0[member].guarded(&mut |job| unsafe { job.run(0, positions.clone()) });
        };
        if planes > 1 {
            for front in 0..planes + greatest_lag {
                for (member, &lag) in self.lags.iter().enumerate() {
                    if (lag..planes + lag).contains(&front) {
                        run(member, front - lag, rows_at(lag));
                    }
                }
            }
            return;
        }
        let step = PIECE_LEN.div_ceil(row_len);
        let start = rows_at(0).start.min(rows_at(greatest_lag).start);
        let end = rows_at(0).end.max(rows_at(greatest_lag).end) + greatest_lag;
        for front in (start..end).step_by(step) {
            for (member, &lag) in self.lags.iter().enumerate() {
                let own = rows_at(lag);
                let first = front.saturating_sub(lag).max(own.start);
                let beyond = (front + step).saturating_sub(lag).min(own.end);
                run(member, 0, first..beyond);
            }
        }
    }
}

impl Job for Tiled {
    fn needs(&self) -> Needs {
        self.members.needs()
    }

    unsafe fn run(&self, _: usize, strips: Range<usize>) {
        for strip in strips {
            // SAFETY: the caller's promise.
            unsafe { self.complete_core(strip) };
            if strip + 1 == self.cores.len() {
                continue;
            }
            let cut = self.cut(strip + 1);
            // SAFETY: the caller's promise, and a seam needs only the two cores beside it.
            unsafe {
                self.complete_core(strip + 1);
                self.sweep(&|lag| cut - lag..cut + lag);
            }
        }
    }

    unsafe fn conclude(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.members.conclude() }
    }
}
