//! Early cuts, which give an idle GPU something to do while the host gathers more.
//!
//! Gathering a brief kernel takes the host about as long as running it takes the GPU. If a step of
//! 20 such kernels ends with a wait, holding them all would make the two take turns. So after the
//! queue has been idle, the first sequence is short, and each further one is twice as long as the
//! last: 3, 6, and then the other 11.
//!
//! A long kernel should start at once, unless the next can be fused with it or run beside it. Only
//! holding it can show that, so the first of each run is held until it is known to stay alone.

use super::rhythm::ENOUGH_HELD;
use std::collections::VecDeque;

/// The length of the first sequence, and the fewest pieces that should be left after a cut.
const SHORTEST: usize = 3;
/// How many runs with different first kernels are remembered. A step may wait several times.
const MAX_EARLIER_RUNS: usize = 8;

/// A piece that has just been held.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// It identifies the piece's kernel.
    pub(super) kernel: u64,
    pub(super) is_brief: bool,
    /// Whether it is fused with the piece before it, or can run beside that.
    pub(super) joins_last: bool,
}

/// A *run* is the work from one time that the queue is idle to the next.
#[derive(Clone, Copy, Default)]
struct Run {
    first_kernel: u64,
    len: usize,
    /// The position and the kernel of its first long piece, unless the next has joined that.
    lone: Option<(usize, u64)>,
}

#[derive(Default)]
pub(super) struct Ramp {
    current: Run,
    /// The last run that began with the same kernel, which is the best guess for this one.
    last: Run,
    /// The latest run of each other first kernel, the oldest first.
    earlier: VecDeque<Run>,
    /// The length of the next sequence, until the ramp has ended.
    next_len: Option<usize>,
    /// Whether this run has had a long piece.
    is_busy: bool,
    /// Whether that was started early, so that the next could not join it.
    has_cut_lone: bool,
}

impl Ramp {
    /// Notes that all the queue's work has finished.
    #[inline]
    pub(super) fn restart(&mut self) {
        // A program that has changed must show anew that the piece stays alone.
        if self.has_cut_lone && self.current.len != self.last.len {
            self.current.lone = None;
        }
        let mut earlier = std::mem::take(&mut self.earlier);
        if earlier.len() == MAX_EARLIER_RUNS {
            earlier.pop_front();
        }
        earlier.push_back(self.current);
        *self = Self {
            earlier,
            next_len: Some(SHORTEST),
            ..Self::default()
        };
    }

    /// Notes a piece that makes `held` in all, and tells whether they should start now.
    #[inline]
    pub(super) fn is_time_to_cut(&mut self, piece: Arrival, held: usize) -> bool {
        let position = self.current.len;
        self.current.len += 1;
        if position == 0 {
            self.begin_with(piece.kernel);
        }
        if self.is_busy {
            let is_joined = |&mut (lone, _): &mut _| piece.joins_last && lone + 1 == position;
            self.current.lone.take_if(is_joined);
            return false;
        }
        if !piece.is_brief {
            self.is_busy = true;
            self.current.lone = Some((position, piece.kernel));
            self.has_cut_lone = self.last.lone == self.current.lone;
            return self.has_cut_lone;
        }
        if self.next_len != Some(held) || self.current.len + SHORTEST > self.last.len {
            return false;
        }
        self.next_len = Some(2 * held).filter(|&len| len < ENOUGH_HELD);
        true
    }

    fn begin_with(&mut self, kernel: u64) {
        self.current.first_kernel = kernel;
        let is_alike = |run: &Run| run.first_kernel == kernel;
        if let Some(position) = self.earlier.iter().position(is_alike) {
            self.last = self.earlier[position];
            self.earlier.remove(position);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lengths of the sequences that start early in one run. In `pieces`, `b` is a brief one and
    /// `L` a long one, and `+` is a long one that joins the last unless that has started.
    fn early_lens(ramp: &mut Ramp, pieces: &str) -> Vec<usize> {
        let mut lens = Vec::new();
        let mut held = 0;
        ramp.restart();
        for letter in pieces.chars() {
            held += 1;
            let piece = Arrival {
                kernel: letter.into(),
                is_brief: letter == 'b',
                joins_last: letter == '+' && held > 1,
            };
            if ramp.is_time_to_cut(piece, held) {
                lens.push(std::mem::take(&mut held));
            }
        }
        lens
    }

    #[test]
    fn a_run_starts_early_if_the_last_one_would_have_gained_by_that() {
        let long_run = "b".repeat(1000);
        let cases: [(&str, &[usize]); 8] = [
            ("bbbbb", &[]),
            ("bbbbbb", &[3]),
            (&long_run[..20], &[3, 6]),
            (&long_run, &[3, 6, 12, 24]),
            ("L", &[1]),
            ("bbbbLL+bbb", &[3, 2]),
            ("bL+L", &[]),
            ("L+", &[]),
        ];
        for (pieces, expected) in cases {
            let mut ramp = Ramp::default();
            assert_eq!(early_lens(&mut ramp, pieces), []);
            for _ in 0..3 {
                assert_eq!(early_lens(&mut ramp, pieces), expected, "{pieces}");
            }
        }
    }

    #[test]
    fn runs_that_take_turns_each_learn_from_their_own_kind() {
        let mut ramp = Ramp::default();
        let runs = ["bLbbLbbL", "Lb"].repeat(3);
        let lens = Vec::from_iter(runs.iter().map(|pieces| early_lens(&mut ramp, pieces)));
        assert_eq!(lens, [&[][..], &[], &[2], &[1], &[2], &[1]]);
    }

    #[test]
    fn a_kernel_that_was_alone_is_held_again_once_it_has_company() {
        let mut ramp = Ramp::default();
        let runs = ["L", "L", "L+++", "L+++", "L+++"];
        let cuts = runs.map(|pieces| early_lens(&mut ramp, pieces).len());
        assert_eq!(cuts, [0, 1, 1, 0, 0]);
    }
}
