//! Dividing the threads of an instance among its parts.

use std::ops::Range;

/// Divides `threads` among parts in proportion to their `weights`, and gives each part's range.
///
/// Every part gets at least one thread. If there are too few for that, parts have to share: three
/// parts on two threads get `0..1`, `1..2` and `0..1` again.
pub(crate) fn share_threads(threads: usize, weights: &[usize]) -> Vec<Range<usize>> {
    let mut ranges = Vec::with_capacity(weights.len());
    if weights.len() >= threads {
        for part in 0..weights.len() {
            let thread = part % threads;
            ranges.push(thread..thread + 1);
        }
        return ranges;
    }

    let mut counts = vec![1; weights.len()];
    for _ in weights.len()..threads {
        let part = neediest_part(weights, &counts);
        counts[part] += 1;
    }

    let mut start = 0;
    for count in counts {
        ranges.push(start..start + count);
        start += count;
    }
    ranges
}

/// The part that gets the next thread, given the `counts` that the parts have so far.
///
/// This is the Sainte-Laguë method: the part with the largest `weight / (2 * count + 1)` wins, and
/// the earlier part wins a tie.
fn neediest_part(weights: &[usize], counts: &[usize]) -> usize {
    let divisor = |part: usize| (2 * counts[part] + 1) as u128;
    let mut best = 0;
    for part in 1..weights.len() {
        // The quotients are compared by cross-multiplying, which is exact in 128 bits.
        if weights[part] as u128 * divisor(best) > weights[best] as u128 * divisor(part) {
            best = part;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_follow_weights() {
        assert_eq!(share_threads(16, &[3, 1]), [0..12, 12..16]);
        assert_eq!(share_threads(16, &[1; 4]), [0..4, 4..8, 8..12, 12..16]);
        assert_eq!(
            share_threads(4, &[usize::MAX, 1, usize::MAX]),
            [0..2, 2..3, 3..4]
        );
        assert_eq!(share_threads(2, &[1, 9, 1]), [0..1, 1..2, 0..1]);
    }
}
