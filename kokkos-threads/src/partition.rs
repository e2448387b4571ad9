//! Dividing the threads of an instance among its parts.

use std::ops::Range;

/// Divides `threads` by weight, at least one each. With too few, parts take turns at them.
pub(crate) fn share_threads(threads: usize, weights: &[usize]) -> Vec<Range<usize>> {
    if weights.len() >= threads {
        return (0..weights.len())
            .map(|part| part % threads..part % threads + 1)
            .collect();
    }
    // Each further thread goes to the part with the most weight for each thread that it would have.
    let mut counts = vec![1usize; weights.len()];
    for _ in weights.len()..threads {
        let claim =
            |part: usize, other: usize| weights[part] as u128 * (2 * counts[other] + 1) as u128;
        let neediest = (1..weights.len()).fold(0, |best, part| {
            if claim(part, best) > claim(best, part) {
                part
            } else {
                best
            }
        });
        counts[neediest] += 1;
    }
    let place = |start: &mut usize, count: usize| {
        *start += count;
        Some(*start - count..*start)
    };
    counts.into_iter().scan(0, place).collect()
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
