//! A summary of repeated measurements.

use serde_json::{Value, json};

const BINS: usize = 10;
/// The length of the bar of a bin that has all the samples.
const BAR_WIDTH: usize = 40;

/// One or more measurements, in rising order.
pub(crate) struct Samples(Vec<f64>);

#[derive(Debug, PartialEq)]
pub(crate) struct Summary {
    pub(crate) min: f64,
    pub(crate) median: f64,
    pub(crate) max: f64,
    /// The sample standard deviation, or 0 for a single sample.
    pub(crate) deviation: f64,
}

/// A bar of a histogram. It counts the samples from `low` up to, but without, `high`. The last bin
/// also counts those that equal `high`.
#[derive(Debug, PartialEq)]
pub(crate) struct Bin {
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) count: usize,
}

impl Samples {
    /// `values` must not be empty.
    pub(crate) fn new(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        Self(values)
    }

    pub(crate) fn summary(&self) -> Summary {
        let values = &self.0;
        let count = values.len();
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let variance = squares / (count - 1).max(1) as f64;
        Summary {
            min: values[0],
            // For an odd count, these two are the same sample.
            median: values[(count - 1) / 2].midpoint(values[count / 2]),
            max: values[count - 1],
            deviation: variance.sqrt(),
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        let summary = self.summary();
        json!({
            "min": summary.min,
            "median": summary.median,
            "max": summary.max,
            "deviation": summary.deviation,
        })
    }

    /// Divides the range of the samples into equal bins. Samples that are all alike get one bin.
    pub(crate) fn histogram(&self) -> Vec<Bin> {
        let Summary { min, max, .. } = self.summary();
        let bin_count = if max > min { BINS } else { 1 };
        let bound = |bin: usize| min + (max - min) * bin as f64 / bin_count as f64;

        let mut bins = Vec::new();
        let mut uncounted = self.0.as_slice();
        for bin in 0..bin_count {
            let high = bound(bin + 1);
            let count = if bin + 1 == bin_count {
                uncounted.len()
            } else {
                uncounted.partition_point(|&value| value < high)
            };
            uncounted = &uncounted[count..];
            bins.push(Bin {
                low: bound(bin),
                high,
                count,
            });
        }
        bins
    }

    /// The histogram as lines of text.
    pub(crate) fn bars(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Bin { low, high, count } in self.histogram() {
            // Rounding up keeps a single outlier visible.
            let bar = "#".repeat((count * BAR_WIDTH).div_ceil(self.0.len()));
            lines.push(format!("  {low:>9.2} to {high:>9.2} {count:>6} {bar}"));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_and_the_bins_account_for_every_sample() {
        let samples = Samples::new(vec![11.0, 1.0, 1.0, 3.0]);
        let summary = Summary {
            min: 1.0,
            median: 2.0,
            max: 11.0,
            deviation: (68.0f64 / 3.0).sqrt(),
        };
        assert_eq!(samples.summary(), summary);
        assert_eq!(
            Vec::from_iter(samples.histogram().iter().map(|bin| bin.count)),
            [2, 0, 1, 0, 0, 0, 0, 0, 0, 1]
        );
        let only_bin = Bin {
            low: 5.0,
            high: 5.0,
            count: 1,
        };
        assert_eq!(Samples::new(vec![5.0]).histogram(), [only_bin]);
    }
}
