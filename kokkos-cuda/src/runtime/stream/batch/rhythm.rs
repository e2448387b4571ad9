//! Where to cut a long stream of held work, so that the pieces between the cuts recur.
//!
//! Nothing tells a batch where a time step ends. If it started its work after every 64 pieces, a
//! step of 57 would be cut at another place each time, and would need 57 graphs. So it looks for the
//! period of its recent pieces, and cuts at multiples of that.

use crate::runtime::stream::reporting::MAX_HELD;
use std::collections::VecDeque;

/// So many pieces repay the launch of a graph. The GPU has nothing to do while the first are
/// gathered, so a longer wait gains nothing.
pub(super) const ENOUGH_HELD: usize = 32;
/// How many pieces are remembered, which is twice the longest period that can be found.
const HISTORY_LEN: usize = 1024;

#[derive(Default)]
pub(super) struct Rhythm {
    /// A hash of the kernels of each recent piece, the latest first.
    history: VecDeque<u64>,
    /// Each piece has been like the one so many before it, ever since this was found.
    period: Option<usize>,
    /// How far into a period that is too long to be held the last cut was.
    last_cut: usize,
}

impl Rhythm {
    /// Notes a piece that makes `held` in all, and tells whether they should start now.
    #[inline]
    pub(super) fn is_time_to_cut(&mut self, hash: u64, held: usize) -> bool {
        if self.history.len() == HISTORY_LEN {
            self.history.pop_back();
        }
        self.history.push_front(hash);
        self.period = self.period.filter(|&period| self.history[period] == hash);

        let Some(period) = self.period else {
            if !held.is_multiple_of(ENOUGH_HELD) {
                return false;
            }
            self.period = find_period(self.history.make_contiguous());
            self.last_cut = 0;
            return self.period.is_some() || held == MAX_HELD;
        };
        if period <= MAX_HELD {
            return held >= whole_periods(period);
        }
        // A long period is cut into equal parts, as 150 is into three of 50.
        let part = period.div_ceil(period.div_ceil(MAX_HELD));
        let is_time = held >= part.min(period - self.last_cut);
        if is_time {
            self.last_cut = (self.last_cut + held) % period;
        }
        is_time
    }

    /// Notes that something else has started the held work. A program mostly does that at the same
    /// place in its step, so the parts of a long period are counted from there.
    pub(super) fn restart(&mut self) {
        self.last_cut = 0;
    }
}

/// How many pieces to hold, of a stream with this short `period`.
fn whole_periods(period: usize) -> usize {
    // After two steps, buffers that are swapped are back in place, and no argument has changed.
    let unit = if 2 * period <= MAX_HELD {
        2 * period
    } else {
        period
    };
    ENOUGH_HELD.next_multiple_of(unit)
}

/// The period that explains the most of `history`, counted from its start. A loop within a step has
/// a period too, but that of the whole step goes back further.
fn find_period(history: &[u64]) -> Option<usize> {
    // `matches[shift]` is for how many items the history agrees with itself, moved by `shift`. This
    // is the Z algorithm: within `known`, the history is known to repeat its own start.
    let mut matches = vec![0; history.len() / 2 + 1];
    let mut known = 0..0;
    let mut best = None;
    let mut most_explained = ENOUGH_HELD - 1;
    for shift in 1..matches.len() {
        let mut len = 0;
        if known.contains(&shift) {
            len = matches[shift - known.start].min(known.end - shift);
        }
        while history.get(shift + len) == Some(&history[len]) {
            len += 1;
        }
        matches[shift] = len;
        if shift + len > known.end {
            known = shift..shift + len;
        }
        if len >= shift && shift + len > most_explained {
            best = Some(shift);
            most_explained = shift + len;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    /// The sequences into which `pieces` is cut.
    fn cut(pieces: impl Iterator<Item = u64>) -> Vec<Vec<u64>> {
        let mut rhythm = Rhythm::default();
        let mut sequences = Vec::new();
        let mut held = Vec::new();
        for piece in pieces {
            held.push(piece);
            if rhythm.is_time_to_cut(piece, held.len()) {
                sequences.push(std::mem::take(&mut held));
            }
            assert!(held.len() < MAX_HELD);
        }
        sequences
    }

    #[test]
    fn a_step_of_any_length_settles_into_few_sequences() {
        for period in 1..=500 {
            let sequences = cut((0..period).cycle().take(6000));
            let late: HashSet<_> = sequences[sequences.len() / 2..].iter().collect();
            assert_eq!(late.len(), (period as usize).div_ceil(MAX_HELD), "{period}");
            assert!(late.iter().all(|sequence| sequence.len() >= 25), "{period}");
        }
    }

    #[test]
    fn a_loop_within_a_step_does_not_hide_the_step() {
        let inner_loop = [1, 2].repeat(25);
        let step = [&inner_loop[..], &[3, 4, 5]].concat();
        let sequences = cut(step.iter().copied().cycle().take(3000));
        let late: HashSet<_> = sequences[10..].iter().collect();
        assert_eq!(Vec::from_iter(late.iter().map(|late| late.len())), [53]);
    }

    #[test]
    fn short_steps_come_in_pairs() {
        let sequences = cut((0..3).cycle().take(1000));
        assert!(sequences[1..].iter().all(|sequence| sequence.len() == 36));
    }

    #[test]
    fn work_that_never_recurs_starts_at_the_bound() {
        let sequences = cut(0..2000);
        assert_eq!(sequences.len(), 2000 / MAX_HELD);
        assert!(sequences.iter().all(|sequence| sequence.len() == MAX_HELD));
    }
}
