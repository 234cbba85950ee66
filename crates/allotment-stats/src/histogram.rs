//! Quantiles of a stream.

/// Each value is kept to one part in a thousand; all of `u64` then takes under half a megabyte.
const SIGNIFICANT_DIGITS: u8 = 3;

/// A mergeable histogram of whole numbers, such as waits in ticks or in nanoseconds.
///
/// A quantile is never below the true one and at most 0.1% above it. Values below 2048 are exact.
///
/// ```
/// let waits: allotment_stats::Histogram = (1..=1000).collect();
/// assert_eq!(waits.quantile(0.99), Some(990));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    buckets: hdrhistogram::Histogram<u64>,
    max: u64,
}

impl Histogram {
    /// An empty histogram, which grows as it needs to.
    pub fn new() -> Self {
        let buckets = hdrhistogram::Histogram::new(SIGNIFICANT_DIGITS);
        Self { buckets: buckets.expect("up to five digits are supported"), max: 0 }
    }

    /// Adds a sample.
    pub fn record(&mut self, value: u64) {
        self.count_in(value, 1);
        self.max = self.max.max(value);
    }

    fn count_in(&mut self, value: u64, times: u64) {
        // Growing fails only where `usize` has 16 bits.
        if self.buckets.record_n(value, times).is_err() {
            self.buckets.saturating_record_n(value, times);
        }
    }

    /// Adds all the samples of `other`.
    pub fn merge(&mut self, other: &Self) {
        for bucket in other.buckets.iter_recorded() {
            self.count_in(bucket.value_iterated_to(), bucket.count_at_value());
        }
        self.max = self.max.max(other.max);
    }

    /// The number of samples.
    pub fn count(&self) -> u64 {
        self.buckets.len()
    }

    /// The least value that `fraction` of the samples do not exceed. `None` without samples, or if
    /// `fraction` is not in `0.0..=1.0`.
    pub fn quantile(&self, fraction: f64) -> Option<u64> {
        if self.buckets.is_empty() || !(0.0..=1.0).contains(&fraction) {
            return None;
        }
        // Aiming between two ranks keeps the library's own rounding from skipping one.
        let between = (nearest_rank(self.count(), fraction) as f64 - 0.5) / self.count() as f64;
        let top = self.buckets.value_at_quantile(between);
        Some(if self.buckets.equivalent(top, self.max) { self.max } else { top })
    }
}

/// The position, from 1, of a quantile among `count` sorted samples.
pub(crate) fn nearest_rank(count: u64, fraction: f64) -> u64 {
    // 0.07 * 100.0 is a little over 7.
    let position = fraction * count as f64 * (1.0 - 2.0 * f64::EPSILON);
    (position.ceil() as u64).max(1)
}

impl Default for Histogram {
    fn default() -> Self {
        Self::new()
    }
}

impl Extend<u64> for Histogram {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.record(value));
    }
}

impl FromIterator<u64> for Histogram {
    fn from_iter<I: IntoIterator<Item = u64>>(values: I) -> Self {
        let mut histogram = Self::new();
        histogram.extend(values);
        histogram
    }
}
