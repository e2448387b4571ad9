//! When a queue stops offering brief kernels to its batch.
//!
//! Holding a kernel costs about half a microsecond, which is lost if no other joins it. In a loop of
//! small stencils none ever does. So after a run of such groups, brief kernels go past the batch for
//! a while. Then they are offered again, since the program may have moved on to other work.

use std::sync::atomic::{AtomicU32, Ordering};

/// A kernel of fewer operations for each of its threads is brief. Holding a longer one costs a
/// negligible part of its time.
const MAX_BRIEF_WORK: usize = 1 << 17;
/// A pause begins when so many more kernels have run alone than with others.
const PATIENCE: u32 = 12;
/// How many brief kernels a pause lasts.
const LENGTH: u32 = 120;

/// The counts are only hints, so it does no harm if two threads overwrite each other's.
#[derive(Default)]
pub(crate) struct Pause {
    lone_groups: AtomicU32,
    kernels_left: AtomicU32,
}

impl Pause {
    /// Notes that a group of so many `members` has started.
    pub(crate) fn note_group(&self, members: usize) {
        let before = self.lone_groups.load(Ordering::Relaxed);
        let mut after = if members == 1 {
            before + 1
        } else {
            before.saturating_sub(members as u32)
        };
        if after >= PATIENCE {
            self.kernels_left.store(LENGTH, Ordering::Relaxed);
            after = 0;
        }
        self.lone_groups.store(after, Ordering::Relaxed);
    }

    /// Whether a kernel goes past the batch. `work` is the operations of each of its threads, if
    /// they are known.
    #[inline]
    pub(crate) fn skips(&self, work: Option<usize>) -> bool {
        let left = self.kernels_left.load(Ordering::Relaxed);
        if left == 0 || work.is_none_or(|work| work >= MAX_BRIEF_WORK) {
            return false;
        }
        self.kernels_left.store(left - 1, Ordering::Relaxed);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lone_groups_begin_a_pause_for_brief_kernels_that_ends_by_itself() {
        let pause = Pause::default();
        for _ in 0..PATIENCE {
            assert!(!pause.skips(Some(1000)));
            pause.note_group(1);
        }
        assert!(!pause.skips(None));
        assert!(!pause.skips(Some(MAX_BRIEF_WORK)));
        let skipped = (0..1000).filter(|_| pause.skips(Some(1000))).count();
        assert_eq!(skipped, LENGTH as usize);
    }

    #[test]
    fn groups_of_several_keep_a_pause_away() {
        let pause = Pause::default();
        for members in [1, 1, 2].repeat(100) {
            pause.note_group(members);
            assert!(!pause.skips(Some(1000)));
        }
    }
}
