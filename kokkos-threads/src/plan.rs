//! How the indices of a job are cut into blocks, and the blocks dealt out to threads.
//!
//! A *block* is a run of consecutive indices that one thread claims at once. A *share* is the run
//! of consecutive blocks that one thread starts with.
//!
//! For example, take a million indices of 12 operations each, on four threads. That is work enough
//! for all four, so there are four shares of about 250,000 indices. Blocks of 16,384 indices make
//! 62 blocks, of which the last is short. The shares are the blocks `0..15`, `15..31`, `31..46` and
//! `46..62`. A thousand such indices would not repay a second thread, and make a single block.

use kokkos_core::backend::BLOCK;
use std::ops::Range;

/// How many operations repay handing work to one more thread.
const WORK_PER_THREAD: usize = 1 << 15;

/// The most indices that one vector instruction commonly takes.
const VECTOR_LEN: usize = 16;

/// Blocks of one length, dealt out in equal shares. Only the last block may be shorter.
///
/// If there are several blocks, their length is a power of two, except after
/// [`coarse`](Self::coarse) or [`even`](Self::even). Each block is then a subtree of a reduction,
/// so the result has the same bits for any number of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    len: usize,
    block_len: usize,
    pub(crate) blocks: usize,
    pub(crate) shares: usize,
}

impl Plan {
    /// Plans `len` indices of `cost` operations each, or of unknown cost, for at most `threads`.
    pub(crate) fn new(len: usize, cost: Option<u32>, threads: usize) -> Self {
        let worthwhile = worthwhile_threads(len, cost);
        // A kernel that is worth a quarter of the threads gets them all. Kernels over one range
        // then mostly have the same shares, and each thread finds its data in its own cache.
        let takes_all = worthwhile >= threads.div_ceil(4).max(2);
        let wanted = if takes_all { threads } else { worthwhile };
        let shares = wanted.min(threads).min(len);
        if shares <= 1 {
            return Self {
                len,
                block_len: len,
                blocks: 1,
                shares: 1,
            };
        }

        let share_len = len / shares;
        let shortest = match cost {
            // Taking a part of so short a share from its owner costs more than waiting for it.
            Some(_) if worthwhile < 2 * shares => share_len,
            // A reduction joins this many values at once.
            Some(_) => BLOCK.min(share_len),
            // A single index may be a long loop.
            None => 1,
        };
        let block_len = balanced_block_len(share_len, shortest);
        Self {
            len,
            block_len,
            blocks: len.div_ceil(block_len),
            shares,
        }
    }

    /// Plans `len` indices that are a block each, and that have so much `work` in all.
    pub(crate) fn of_single_blocks(len: usize, work: Option<usize>, threads: usize) -> Self {
        let worthwhile = work.map_or(len, |work| work / WORK_PER_THREAD);
        Self {
            len,
            block_len: 1,
            blocks: len,
            shares: worthwhile.clamp(1, threads.min(len)),
        }
    }

    /// Whether indices of this `cost` are too little work to repay another thread, even if that had
    /// them all.
    #[inline]
    pub(crate) fn is_trivial(&self, cost: Option<u32>) -> bool {
        cost.is_some_and(|cost| self.len.saturating_mul(cost as usize) < WORK_PER_THREAD / 2)
    }

    /// How many indices it has.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The same shares in a few hundred blocks each, for indices of uneven cost.
    pub(crate) fn fine(self) -> Self {
        let share_len = self.len / self.shares;
        self.with_blocks_of((share_len / 256).max(1).next_power_of_two())
    }

    /// The same shares, each with as many blocks and so as many indices as the others. With powers of
    /// two, 17 blocks for 16 threads would take as long as 32.
    pub(crate) fn even(self) -> Self {
        let blocks = self.blocks / self.shares * self.shares;
        let block_len = self.len.div_ceil(blocks);
        // Rounding up so short a block could leave a share with none.
        if self.shares == 1 || block_len < VECTOR_LEN * self.shares {
            return self;
        }
        self.with_blocks_of(block_len.next_multiple_of(VECTOR_LEN))
    }

    /// The same shares in about two blocks each, for work that costs much per block.
    pub(crate) fn coarse(self) -> Self {
        self.with_blocks_of(self.len.div_ceil(2 * self.shares))
    }

    /// The same shares in at most four blocks each, for a reduction that keeps a large partial
    /// result for each block.
    pub(crate) fn in_few_subtrees(self) -> Self {
        self.with_blocks_of(self.len.div_ceil(4 * self.shares).next_power_of_two())
    }

    /// The same shares in blocks of at least `block_len` indices, or as many as a share has.
    /// `block_len` is a power of two.
    pub(crate) fn at_least(self, block_len: usize) -> Self {
        let share_len = (self.len / self.shares).max(1);
        let block_len = block_len.min(1 << share_len.ilog2());
        if self.block_len < block_len {
            self.with_blocks_of(block_len)
        } else {
            self
        }
    }

    fn with_blocks_of(self, block_len: usize) -> Self {
        // A single thread has no load to balance, and keeps its single block.
        if self.shares == 1 {
            return self;
        }
        Self {
            block_len,
            blocks: self.len.div_ceil(block_len),
            ..self
        }
    }

    /// The numbers of the blocks in one share.
    pub(crate) fn share(&self, share: usize) -> Range<usize> {
        let start = self.blocks * share / self.shares;
        let end = self.blocks * (share + 1) / self.shares;
        start..end
    }

    /// The indices of one block, counted from 0.
    pub(crate) fn block(&self, block: usize) -> Range<usize> {
        let start = block * self.block_len;
        // The length is limited before it is added, since `len` may be close to `usize::MAX`.
        let len = self.block_len.min(self.len - start);
        start..start + len
    }
}

/// How many threads the work would repay, if there were no limit on them.
fn worthwhile_threads(len: usize, cost: Option<u32>) -> usize {
    match cost {
        Some(cost) => len.saturating_mul(cost.max(1) as usize) / WORK_PER_THREAD,
        // An index of unknown cost may be worth a thread by itself.
        None => len,
    }
}

/// A power of two that is short enough to balance the load, and long enough to repay a claim.
fn balanced_block_len(share_len: usize, shortest: usize) -> usize {
    // A short share gets about 8 blocks. As it grows, the blocks stop at 16,384 indices and become
    // more numerous, until there are about 64. From there on they grow again.
    let preferred = (share_len / 8).min(1 << 14).max(share_len / 64);
    1 << preferred.max(shortest).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_cover_every_length_exactly_once() {
        let small = [1, 2, 3, 255, 257, 4097];
        let large = [1_000_003, (1 << 32) + 5, usize::MAX];
        for len in small.into_iter().chain(large) {
            for threads in [1, 2, 3, 16, 4096] {
                for cost in [None, Some(0), Some(12), Some(u32::MAX)] {
                    let plan = Plan::new(len, cost, threads);
                    assert!(plan.shares <= threads);
                    assert!(plan.blocks == 1 || plan.block_len.is_power_of_two());
                    assert_covers(&plan, len);
                    assert_covers(&plan.even(), len);
                }
            }
        }
    }

    fn assert_covers(plan: &Plan, len: usize) {
        let mut next = 0;
        for share in 0..plan.shares {
            let blocks = plan.share(share);
            assert!((1..=256).contains(&blocks.len()), "{plan:?}");
            for block in blocks {
                let indices = plan.block(block);
                assert!(indices.start == next && indices.end > next, "{plan:?}");
                next = indices.end;
            }
        }
        assert_eq!(next, len);
    }

    #[test]
    fn a_million_light_indices_are_cut_as_the_example_says() {
        let plan = Plan::new(1_000_000, Some(12), 4);
        assert_eq!(plan.block(0), 0..16_384);
        let shares = [0, 1, 2, 3].map(|share| plan.share(share));
        assert_eq!(shares, [0..15, 15..31, 31..46, 46..62]);
    }

    #[test]
    fn even_shares_differ_by_little() {
        for len in [8_700, 15_376, 17_161, 70_000, 1_100_000] {
            let plan = Plan::new(len, Some(40), 16).even();
            let indices_of = |share| plan.share(share).map(|block| plan.block(block).len());
            let longest = (0..16).map(|share| indices_of(share).sum()).max();
            assert!(longest <= Some(len / 16 * 103 / 100), "{plan:?}");
        }
    }

    #[test]
    fn little_work_stays_on_one_thread_unless_its_cost_is_unknown() {
        assert_eq!(Plan::new(1024, Some(12), 16).shares, 1);
        assert_eq!(Plan::new(4, None, 16).shares, 4);
    }
}
