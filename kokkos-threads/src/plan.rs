//! Arithmetic: how indices become blocks, and threads become parts.

use kokkos_core::backend::BLOCK;
use std::ops::Range;

/// The operations that repay handing work to one more thread.
const WORK_PER_THREAD: usize = 1 << 15;

/// Consecutive blocks, dealt out in equal shares. With several, their length is a power of two, so each
/// is a subtree of a reduction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    len: usize,
    block_len: usize,
    pub(crate) blocks: usize,
    pub(crate) shares: usize,
}

impl Plan {
    /// Plans `len` indices of `cost` operations each, or of unknown cost.
    pub(crate) fn new(len: usize, cost: Option<u32>, threads: usize) -> Self {
        let worthwhile = cost.map_or(len, |cost| {
            len.saturating_mul(cost.max(1) as usize) / WORK_PER_THREAD
        });
        // Kernels over the same range then mostly have the same shares, and find their data in their own caches.
        let shares = if worthwhile >= threads.div_ceil(4).max(2) {
            threads
        } else {
            worthwhile
        }
        .min(threads)
        .min(len);
        if shares <= 1 {
            return Self {
                len,
                block_len: len,
                blocks: 1,
                shares: 1,
            };
        }
        // Enough blocks to balance the load, but long enough to amortise claiming them.
        let share = len / shares;
        let shortest = match cost {
            // Taking a part of so short a share from its owner costs more than waiting for it.
            Some(_) if worthwhile < 2 * shares => share,
            Some(_) => BLOCK.min(share),
            None => 1,
        };
        let block_len = 1
            << (share / 64)
                .max((share / 8).min(1 << 14))
                .max(shortest)
                .ilog2();
        Self {
            len,
            block_len,
            blocks: len.div_ceil(block_len),
            shares,
        }
    }

    /// The same shares in as many blocks as a queue can count, for indices of uneven cost.
    pub(crate) fn fine(self) -> Self {
        self.with_blocks_of((self.len / self.shares / 256).max(1).next_power_of_two())
    }

    /// The same shares in about two blocks each, for work that costs much per block.
    pub(crate) fn coarse(self) -> Self {
        self.with_blocks_of(self.len.div_ceil(2 * self.shares))
    }

    /// The same shares in at most four blocks each, for a reduction whose blocks each keep a large result.
    pub(crate) fn in_few_subtrees(self) -> Self {
        self.with_blocks_of(self.len.div_ceil(4 * self.shares).next_power_of_two())
    }

    /// The same shares in blocks of at least `len` indices, a power of two, if each share has that many.
    pub(crate) fn at_least(self, len: usize) -> Self {
        if self.block_len < len && self.len / self.shares >= len {
            self.with_blocks_of(len)
        } else {
            self
        }
    }

    fn with_blocks_of(self, block_len: usize) -> Self {
        if self.shares == 1 {
            self
        } else {
            Self {
                block_len,
                blocks: self.len.div_ceil(block_len),
                ..self
            }
        }
    }

    /// The blocks of one share.
    pub(crate) fn share(&self, share: usize) -> Range<usize> {
        self.blocks * share / self.shares..self.blocks * (share + 1) / self.shares
    }

    /// The indices of one block, counted from 0.
    pub(crate) fn block(&self, block: usize) -> Range<usize> {
        let start = block * self.block_len;
        start..start + self.block_len.min(self.len - start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_cover_every_length_exactly_once() {
        let lens = [
            1,
            2,
            3,
            255,
            257,
            4097,
            1_000_003,
            (1 << 32) + 5,
            usize::MAX,
        ];
        for (len, threads) in lens
            .into_iter()
            .flat_map(|len| [1, 2, 3, 16, 4096].map(|threads| (len, threads)))
        {
            for cost in [None, Some(0), Some(12), Some(u32::MAX)] {
                let plan = Plan::new(len, cost, threads);
                assert!(
                    plan.shares <= threads
                        && (plan.blocks == 1 || plan.block_len.is_power_of_two())
                );
                let mut next = 0;
                for share in (0..plan.shares).map(|share| plan.share(share)) {
                    assert!((1..=256).contains(&share.len()), "{plan:?}");
                    for block in share.map(|block| plan.block(block)) {
                        assert!(block.start == next && block.end > next, "{plan:?}");
                        next = block.end;
                    }
                }
                assert_eq!(next, len);
            }
        }
    }

    #[test]
    fn little_work_stays_on_one_thread_unless_its_cost_is_unknown() {
        assert_eq!(Plan::new(1024, Some(12), 16).shares, 1);
        assert_eq!(Plan::new(4, None, 16).shares, 4);
    }
}
