//! The prefixes of a scan on a CPU.
//!
//! The prefix of m values is P(m) = P(m − l) ⊕ tree(m − l..m), where l is the lowest set bit of m, and the
//! tree alone when l = m. So an aligned block needs only the prefixes at its two ends.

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

plain!(
    [] Scan, Type::enumeration("Scan", vec![("Exclusive", 0, Vec::new()), ("Inclusive", 1, Vec::new())]), u32::LAYOUT,
    |this, out| (*this as u32).encode(out), |input| if u32::decode(input) == 0 { Self::Exclusive } else { Self::Inclusive }
);

/// The prefixes of a sequence of values, or of equal blocks, that arrive one at a time.
/// They are on the heap unless they fit into `BYTES`.
pub struct Prefixes<P, const BYTES: usize> {
    /// For each set bit of `count`: the tree of that height, and the prefix at its end.
    waiting: Slots<(P, P), HEIGHTS, BYTES>,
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
        // SAFETY: the lowest set bit of `count` is set in `self.count`.
        (count != 0).then(|| unsafe {
            self.waiting[count.trailing_zeros() as usize]
                .assume_init()
                .1
        })
    }

    /// The prefix of everything so far.
    #[inline]
    pub fn last(&self) -> Option<P> {
        self.at(self.count)
    }

    /// Appends a value, and gives the prefix that ends with it.
    #[inline]
    pub fn push(&mut self, mut tree: P, join: impl Fn(P, P) -> P) -> P {
        let height = self.count.trailing_ones() as usize;
        for lower in &self.waiting[..height] {
            // SAFETY: this height's bit is set.
            tree = join(unsafe { lower.assume_init().0 }, tree);
        }
        let prefix = self
            .at(self.count & (self.count + 1))
            .map_or(tree, |before| join(before, tree));
        self.waiting[height].write((tree, prefix));
        self.count += 1;
        prefix
    }
}

/// Replaces the value at each count m of an aligned block with tree(m − l..m).
#[inline(always)]
pub fn sweep_up<P: Copy>(block: &mut [P], join: impl Fn(P, P) -> P) {
    for half in (0..block.len().ilog2()).map(|height| 1 << height) {
        block
            .chunks_exact_mut(2 * half)
            .for_each(|span| span[2 * half - 1] = join(span[half - 1], span[2 * half - 1]));
    }
}

/// Turns what [`sweep_up`] left into inclusive prefixes, given the prefix `before` the block. If the block
/// is whole, its last prefix depends on earlier blocks' trees, and is the caller's to set.
#[inline(always)]
pub fn sweep_down<P: Copy>(block: &mut [P], before: Option<P>, join: impl Fn(P, P) -> P) {
    for half in (0..=block.len().ilog2()).rev().map(|height| 1 << height) {
        if let Some(before) = before {
            block[half - 1] = join(before, block[half - 1]);
        }
        let later = block
            .get_mut(2 * half - 1..)
            .unwrap_or_default()
            .chunks_mut(2 * half);
        later
            .filter(|span| span.len() > half)
            .for_each(|span| span[half] = join(span[0], span[half]));
    }
}
