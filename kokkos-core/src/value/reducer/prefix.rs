//! The prefixes of a scan on a CPU.
//!
//! Write P(m) for the prefix of the first m values. To define it, split those values into aligned
//! blocks, one for each set bit of m and the longest first. Each block is reduced by the
//! [tree](super::tree), and the results are joined from left to right. As a formula, with l for the
//! lowest set bit of m:
//!
//! ```text
//! P(m) = tree(0..m)                  if l = m
//! P(m) = P(m − l) ⊕ tree(m − l..m)   otherwise
//! ```
//!
//! For the values `a` to `g` that gives:
//!
//! ```text
//! P(1) = a                    P(5) = P(4) ⊕ e
//! P(2) = a ⊕ b                P(6) = P(4) ⊕ (e ⊕ f)
//! P(3) = P(2) ⊕ c             P(7) = P(6) ⊕ g
//! P(4) = (a ⊕ b) ⊕ (c ⊕ d)
//! ```
//!
//! P(5) to P(7) use nothing from before `e` except P(4). In general, an aligned block needs only
//! its own values and the prefixes at its two ends. So threads can scan blocks independently with
//! [`sweep_up`] and [`sweep_down`], while [`Prefixes`] works out the prefixes between the blocks.

use super::tree::HEIGHTS;
use crate::base::stack::Slots;
use crate::value::device_data::standard::plain;
use kokkos_ir::Type;

/// Whether the prefix that a scan gives for an index includes that index's own value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// It does not, so the first prefix is the reducer's identity.
    Exclusive,
    /// It does.
    Inclusive,
}

plain! {
    impl[] for Scan {
        describe: Type::enumeration(
            "Scan",
            vec![("Exclusive", 0, Vec::new()), ("Inclusive", 1, Vec::new())],
        ),
        layout: u32::LAYOUT,
        encode: |this, out| (*this as u32).encode(out),
        decode: |input| match u32::decode(input) {
            0 => Self::Exclusive,
            _ => Self::Inclusive,
        },
    }
}

/// The prefixes of a sequence of values, or of equal blocks, that arrive one at a time.
///
/// Like [`Subtrees`](super::Subtrees), it is a binary counter. After the values `a` to `f`, the
/// count is `0b110`. Height 2 then holds the tree of `a` to `d` with P(4), and height 1 holds
/// `e ⊕ f` with P(6). The entries are on the heap unless they fit into `BYTES`.
pub struct Prefixes<P, const BYTES: usize> {
    /// For each set bit of `count`: the tree of that height, and the prefix at its end.
    waiting: Slots<(P, P), HEIGHTS, BYTES>,
    /// The number of values so far.
    count: usize,
}

impl<P: Copy, const BYTES: usize> Default for Prefixes<P, BYTES> {
    #[inline]
    fn default() -> Self {
        Self {
            waiting: Slots::uninit(),
            count: 0,
        }
    }
}

impl<P: Copy, const BYTES: usize> Prefixes<P, BYTES> {
    /// The prefix of the first `count` values, where `count` is `self.count` without some low bits.
    #[inline]
    fn at(&self, count: usize) -> Option<P> {
        if count == 0 {
            return None;
        }
        let height = count.trailing_zeros() as usize;
        // SAFETY: the lowest set bit of `count` is set in `self.count`.
        Some(unsafe { self.waiting[height].assume_init().1 })
    }

    /// The prefix of everything so far.
    #[inline]
    pub fn last(&self) -> Option<P> {
        self.at(self.count)
    }

    /// Appends a value, and gives the prefix that ends with it.
    #[inline]
    pub fn push(&mut self, mut tree: P, join: impl Fn(P, P) -> P) -> P {
        // Adding one to the count carries through its trailing ones. The trees at those heights
        // merge with the new value into the last block of the new count.
        let height = self.count.trailing_ones() as usize;
        for lower in &self.waiting[..height] {
            // SAFETY: this height's bit is set.
            tree = join(unsafe { lower.assume_init().0 }, tree);
        }
        // Without its trailing ones, the old count is where that block starts.
        let start = self.count & (self.count + 1);
        let prefix = self.at(start).map_or(tree, |before| join(before, tree));
        self.waiting[height].write((tree, prefix));
        self.count += 1;
        prefix
    }
}

/// The first pass over an aligned block. It replaces the m-th value with tree(m − l..m), where l is
/// the lowest set bit of m. So `[a, b, c, d]` becomes `[a, ab, c, (ab)(cd)]`.
#[inline(always)]
pub fn sweep_up<P: Copy>(block: &mut [P], join: impl Fn(P, P) -> P) {
    for half in (0..block.len().ilog2()).map(|height| 1 << height) {
        // Each half of a span has its tree in its last place. The span's own goes in the last too.
        for span in block.chunks_exact_mut(2 * half) {
            span[2 * half - 1] = join(span[half - 1], span[2 * half - 1]);
        }
    }
}

/// The second pass, which turns what [`sweep_up`] left into inclusive prefixes. `before` is the
/// prefix of everything before the block, or `None` for the first block.
///
/// With `before` as `p`, `[a, ab, c]` becomes `[p ⊕ a, p ⊕ ab, (p ⊕ ab) ⊕ c]`. If the block is
/// whole, its last prefix depends on the trees of earlier blocks, so the caller must set that one.
#[inline(always)]
pub fn sweep_down<P: Copy>(block: &mut [P], before: Option<P>, join: impl Fn(P, P) -> P) {
    // Each round finishes the prefixes whose count has `half` as its lowest set bit. Such a prefix
    // needs the one that is `half` places earlier, which an earlier round has finished.
    for half in (0..=block.len().ilog2()).rev().map(|height| 1 << height) {
        // For the first of them, that earlier prefix is the one before the block.
        if let Some(before) = before {
            block[half - 1] = join(before, block[half - 1]);
        }
        // For the others, each span starts at a finished prefix.
        let later = block.get_mut(2 * half - 1..).unwrap_or_default();
        for span in later.chunks_mut(2 * half) {
            if span.len() > half {
                span[half] = join(span[0], span[half]);
            }
        }
    }
}
