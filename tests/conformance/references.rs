//! Inputs, and the definitions of what reductions and scans make of them.

/// Values of both signs and many magnitudes, whose sum depends on the order of additions.
pub(crate) fn noise(len: usize) -> Vec<f64> {
    let value = |k: u64| {
        let bits = (k + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((bits >> 20) as f64 / (1u64 << 43) as f64 - 1.0) * (1 << (bits % 13)) as f64
    };
    (0..len as u64).map(value).collect()
}

/// The definition of a reduction.
pub(crate) fn tree_by<T: Copy>(values: &[T], join: fn(T, T) -> T) -> T {
    match values {
        [only] => *only,
        _ => {
            let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
            join(tree_by(left, join), tree_by(right, join))
        }
    }
}

pub(crate) fn tree(values: &[f64]) -> f64 {
    tree_by(values, |left, right| left + right)
}

/// The definition of a scan: the prefix of each count of values, from none to all.
pub(crate) fn prefixes(values: &[f64]) -> Vec<f64> {
    let mut prefixes = vec![0.0];
    for count in 1..=values.len() {
        let earlier = count & (count - 1);
        let last = tree(&values[earlier..count]);
        prefixes.push(if earlier == 0 {
            last
        } else {
            prefixes[earlier] + last
        });
    }
    prefixes
}

pub(crate) fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}
