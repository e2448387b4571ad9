//! What a launch tests, before it relies on a proof.

use crate::Number;
use std::ops::Range;

/// However short an axis is, so many of its indices count as a rim.
const RIM: usize = 16;

/// An integer among a launch's captures: an extent, or a number that the user has captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Given {
    /// Where it starts, in the device's layout.
    pub(crate) offset: usize,
    pub(crate) number: Number,
}

/// Says that a given has this value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pin {
    pub(crate) given: Given,
    pub(crate) value: i128,
}

/// Says that a sum of givens and indices, each with a factor, is not negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    pub(crate) constant: i128,
    pub(crate) givens: Vec<(Given, i64)>,
    /// Each index goes by its axis.
    pub(crate) indices: Vec<(usize, i64)>,
}

impl Given {
    #[inline]
    pub(crate) fn read(self, captures: &[u8]) -> i128 {
        let bytes = &captures[self.offset..];
        // Nearly every given is a `usize`, and a copy of a known length is a single load.
        if let (Number::Unsigned(8), Some(word)) = (self.number, bytes.first_chunk()) {
            return u64::from_le_bytes(*word).into();
        }
        let len = self.number.bytes();
        let mut word = [0; size_of::<u64>()];
        word[..len].copy_from_slice(&bytes[..len]);
        self.number.wrap(u64::from_le_bytes(word).into())
    }
}

impl Pin {
    pub(super) fn holds(&self, captures: &[u8]) -> bool {
        self.given.read(captures) == self.value
    }
}

impl Condition {
    pub(crate) fn new(constant: i128) -> Self {
        Self {
            constant,
            givens: Vec::new(),
            indices: Vec::new(),
        }
    }

    /// The least that the sum is for the indices in `ranges`, none of which is empty.
    #[inline]
    pub(crate) fn least(&self, captures: &[u8], ranges: &[Range<usize>]) -> i128 {
        let mut least = self.constant;
        for &(given, factor) in &self.givens {
            least += i128::from(factor) * given.read(captures);
        }
        for &(axis, factor) in &self.indices {
            let range = &ranges[axis];
            let worst = if factor > 0 {
                range.start
            } else {
                range.end - 1
            };
            least += i128::from(factor) * worst as i128;
        }
        least
    }

    /// Whether it is true of all the indices in `ranges`.
    pub(crate) fn holds(&self, captures: &[u8], ranges: &[Range<usize>]) -> bool {
        self.least(captures, ranges) >= 0
    }

    /// Narrows `ranges` to indices for which it is true. It returns `false` if that would leave
    /// none, or if it depends on several indices and is not true of all.
    #[inline]
    pub(crate) fn narrow(&self, captures: &[u8], ranges: &mut [Range<usize>]) -> bool {
        let least = self.least(captures, ranges);
        if least >= 0 {
            return true;
        }
        let [(axis, factor)] = self.indices[..] else {
            return false;
        };
        // Each index that is left out at the worse end adds the factor to the least sum.
        let left_out = least.unsigned_abs().div_ceil(factor.unsigned_abs().into());
        let range = &mut ranges[axis];
        if left_out >= range.len() as u128 {
            return false;
        }
        if factor > 0 {
            range.start += left_out as usize;
        } else {
            range.end -= left_out as usize;
        }
        true
    }

    /// Whether the box `fast`, narrowed to where it is true, would still be most of `whole`.
    pub(crate) fn is_affordable(
        &self,
        captures: &[u8],
        fast: &[Range<usize>],
        whole: &[Range<usize>],
    ) -> bool {
        if self.indices.len() != 1 {
            return self.holds(captures, fast);
        }
        let mut narrowed = [const { 0..0 }; super::MAX_AXES];
        let narrowed = &mut narrowed[..fast.len()];
        narrowed.clone_from_slice(fast);
        self.narrow(captures, narrowed) && is_most_of(narrowed, whole)
    }

    /// Whether the two differ at most in their constants.
    pub(crate) fn has_terms_of(&self, other: &Self) -> bool {
        self.givens == other.givens && self.indices == other.indices
    }
}

/// Whether `part` lacks only a rim of `whole`. To lose more of a fast box would cost more than a
/// check does.
pub(super) fn is_most_of(part: &[Range<usize>], whole: &[Range<usize>]) -> bool {
    let mut axes = part.iter().zip(whole);
    axes.all(|(part, whole)| whole.len() - part.len() <= RIM.max(whole.len() / 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries every index of small ranges.
    #[test]
    fn narrowing_keeps_exactly_the_indices_for_which_the_condition_is_true() {
        let given = Given {
            offset: 1,
            number: Number::Signed(1),
        };
        for value in -20..20i8 {
            for factor in [-3, -1, 1, 2] {
                let condition = Condition {
                    constant: 4,
                    givens: vec![(given, 2)],
                    indices: vec![(1, factor)],
                };
                let sum = |index: usize| 4 + 2 * i64::from(value) + factor * index as i64;
                let expected: Vec<usize> = (3..12).filter(|&index| sum(index) >= 0).collect();
                let mut ranges = [0..1, 3..12];
                let is_any = condition.narrow(&[0, value as u8], &mut ranges);
                assert_eq!(is_any, !expected.is_empty());
                if is_any {
                    assert_eq!(Vec::from_iter(ranges[1].clone()), expected);
                }
            }
        }
    }
}
