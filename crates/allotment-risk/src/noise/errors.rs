//! The distribution of the next error in log time, from past ones.
//!
//! The next value is as likely to fall into each gap between the sorted past values, or past the
//! largest (Hill 1968). That assumes no shape, except for how far past the largest it falls.

use crate::normal;

/// What the spread of whole runs is taken to be before a second one is seen. It counts as one run.
const ASSUMED_SPREAD: f64 = 0.15;
/// Fewer degrees of freedom would make a promise from two runs useless.
const LEAST_FREEDOM: f64 = 2.5;
/// A batch draws many errors of jobs, so one wild run would decide its promise. The largest is
/// therefore passed this many times less often than Hill's rule says, about as in Blom's.
const TAIL_DISCOUNT: f64 = 1.6;
/// The shape of a tail is read from the largest tenth of the errors, but from at least this many.
const FEWEST_LARGEST: usize = 8;
/// No error is further past the largest, so that the mean run time is finite.
const LONGEST_TAIL: f64 = 3.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Errors {
    sorted: Vec<f64>,
    /// The chance of passing the largest, and the normal value at which that begins.
    tail: f64,
    tail_start: f64,
    /// The tail is that of Student's t, or else of a normal distribution, with this scale.
    freedom: Option<f64>,
    scale: f64,
}

impl Errors {
    /// From errors that jobs made each on their own.
    pub(super) fn of_jobs(errors: Vec<f64>) -> Self {
        let count = errors.len() as f64;
        let scale = (squares(&errors) / (count - 1.0).max(1.0)).sqrt();
        Self::new(errors, TAIL_DISCOUNT * (count - 1.0) + 1.0, None, scale)
    }

    /// From errors that the jobs of a run shared, oldest first. These are few and decide the
    /// promise, so doubt about their spread counts too. `has_prior` adds [`ASSUMED_SPREAD`].
    pub(super) fn of_runs(errors: Vec<f64>, has_prior: bool) -> Self {
        let count = independent_count(&errors);
        let squares = squares(&errors) + if has_prior { ASSUMED_SPREAD.powi(2) } else { 0.0 };
        let variance = squares / (errors.len() as f64 - 1.0).max(1.0) * (1.0 + 1.0 / count);
        Self::new(errors, count, Some((count - 1.0).max(LEAST_FREEDOM)), variance.sqrt())
    }

    fn new(mut sorted: Vec<f64>, count: f64, freedom: Option<f64>, scale: f64) -> Self {
        if sorted.is_empty() {
            return Self::default();
        }
        sorted.sort_unstable_by(f64::total_cmp);
        let tail = 1.0 / (count + 1.0);
        Self { sorted, tail, tail_start: normal::quantile(1.0 - tail), freedom, scale }
    }

    /// The scale of a normal distribution that would fit its largest values, if it has enough.
    pub(super) fn scale_of_largest(&self) -> Option<f64> {
        let count = self.sorted.len();
        let top = Some((count / 10).max(FEWEST_LARGEST)).filter(|top| 3 * top <= count)?;
        let z = |rank: usize| normal::quantile(1.0 - (rank as f64 - 0.5) / count as f64);
        Some((self.sorted[count - 1] - self.sorted[count - top]) / (z(1) - z(top)))
    }

    pub(super) fn limit_scale(&mut self, most: f64) {
        self.scale = self.scale.min(most);
    }

    pub(super) fn values(&self) -> &[f64] {
        &self.sorted
    }

    /// The error at the quantile of this standard normal value.
    #[inline]
    pub(super) fn at(&self, z: f64) -> f64 {
        let Some(&largest) = self.sorted.last() else { return 0.0 };
        if z >= self.tail_start {
            let reach = |z| self.freedom.map_or(z, |freedom| normal::to_student(z, freedom));
            return largest + (self.scale * (reach(z) - reach(self.tail_start))).min(LONGEST_TAIL);
        }
        // What would fall short of the smallest counts as the smallest.
        let place = normal::below(z) / (1.0 - self.tail) * self.sorted.len() as f64 - 1.0;
        let (at, part) = (place as usize, place.max(0.0).fract());
        match self.sorted.get(at..at + 2) {
            Some(&[low, high]) => low + part * (high - low),
            _ => largest,
        }
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The sum of squares around the mean.
pub(super) fn squares(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

/// How many independent values these are worth, if each is like the one before it.
fn independent_count(values: &[f64]) -> f64 {
    let (count, mean) = (values.len() as f64, mean(values));
    let products: f64 = values.windows(2).map(|it| (it[0] - mean) * (it[1] - mean)).sum();
    // So much correlation would show by chance.
    let likeness = (products / squares(values) - 0.5 / count.sqrt()).max(0.0);
    (count * (1.0 - likeness) / (1.0 + likeness)).max(count.min(3.0))
}
