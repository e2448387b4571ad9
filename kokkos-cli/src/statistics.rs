//! A summary of repeated measurements.

use serde_json::{Value, json};

const BINS: usize = 10;
const BAR_WIDTH: usize = 40;

/// At least one, in order.
pub(crate) struct Samples(Vec<f64>);

impl Samples {
    pub(crate) fn new(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        Self(values)
    }

    /// The minimum, median, maximum and standard deviation.
    pub(crate) fn summary(&self) -> [f64; 4] {
        let (values, count) = (&self.0, self.0.len());
        let mean = values.iter().sum::<f64>() / count as f64;
        let variance = values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / (count - 1).max(1) as f64;
        [
            values[0],
            values[(count - 1) / 2].midpoint(values[count / 2]),
            values[count - 1],
            variance.sqrt(),
        ]
    }

    pub(crate) fn to_json(&self) -> Value {
        let [min, median, max, deviation] = self.summary();
        json!({"min": min, "median": median, "max": max, "deviation": deviation})
    }

    /// The bounds and the count of each of some equal bins.
    pub(crate) fn histogram(&self) -> Vec<(f64, f64, usize)> {
        let [min, _, max, _] = self.summary();
        let bins = if max > min { BINS } else { 1 };
        let bound = |bin: usize| min + (max - min) * bin as f64 / bins as f64;
        let below = |bin: usize| {
            if bin == bins {
                self.0.len()
            } else {
                self.0.partition_point(|&value| value < bound(bin))
            }
        };
        (0..bins)
            .map(|bin| (bound(bin), bound(bin + 1), below(bin + 1) - below(bin)))
            .collect()
    }

    pub(crate) fn bars(&self) -> Vec<String> {
        let bar = |count: usize| "#".repeat((count * BAR_WIDTH).div_ceil(self.0.len()));
        self.histogram()
            .into_iter()
            .map(|(low, high, count)| {
                format!("  {low:>9.2} to {high:>9.2} {count:>6} {}", bar(count))
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_and_the_bins_account_for_every_sample() {
        let samples = Samples::new(vec![11.0, 1.0, 1.0, 3.0]);
        assert_eq!(samples.summary(), [1.0, 2.0, 11.0, (68.0f64 / 3.0).sqrt()]);
        assert_eq!(
            Vec::from_iter(samples.histogram().iter().map(|bin| bin.2)),
            [2, 0, 1, 0, 0, 0, 0, 0, 0, 1]
        );
        assert_eq!(Samples::new(vec![5.0]).histogram(), [(5.0, 5.0, 1)]);
    }
}
