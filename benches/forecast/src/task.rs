//! One regression problem, and how near each library comes to its optimum.

use std::hint::black_box;

use cpu_time::ThreadTime;
use serde::{Deserialize, Serialize};

/// Losses count as equal within this fraction. Each peer runs at the loosest setting that gets there.
const EQUAL_LOSS: f64 = 1e-6;
/// Each measurement is repeated for this long, and the fastest run counts.
const SECONDS: f64 = 0.25;

/// Minimise the summed log-loss plus half the squares of the coefficients.
#[derive(Serialize)]
pub(crate) struct Task {
    pub(crate) rows: Vec<Vec<f64>>,
    pub(crate) labels: Vec<usize>,
    /// The highest loss that counts as equal to allotment's.
    goal: f64,
    seconds: f64,
}

/// A fitted model. Two classes have one intercept and one list of coefficients, for class 1.
#[derive(Deserialize)]
pub(crate) struct Run {
    pub(crate) name: String,
    pub(crate) seconds: f64,
    pub(crate) intercepts: Vec<f64>,
    pub(crate) coefficients: Vec<Vec<f64>>,
}

impl Task {
    pub(crate) fn new(rows: Vec<Vec<f64>>, labels: Vec<usize>, reference: &Run) -> Self {
        let task = Self { rows, labels, goal: 0.0, seconds: SECONDS };
        Self { goal: task.loss(reference) * (1.0 + EQUAL_LOSS), ..task }
    }

    /// The fraction by which a run's loss is above allotment's.
    pub(crate) fn excess(&self, run: &Run) -> f64 {
        self.loss(run) * (1.0 + EQUAL_LOSS) / self.goal - 1.0
    }

    #[cfg(feature = "peers")]
    pub(crate) fn is_solved_by(&self, run: &Run) -> bool {
        self.loss(run) <= self.goal
    }

    /// Computed here, so that no library is taken at its word.
    fn loss(&self, run: &Run) -> f64 {
        let losses = self.rows.iter().zip(&self.labels).map(|(row, &label)| {
            let mut scores = if run.intercepts.len() == 1 { vec![0.0] } else { vec![] };
            for (intercept, weights) in run.intercepts.iter().zip(&run.coefficients) {
                scores.push(intercept + row.iter().zip(weights).map(|(x, w)| x * w).sum::<f64>());
            }
            scores.iter().map(|score| (score - scores[label]).exp()).sum::<f64>().ln()
        });
        losses.sum::<f64>() + run.coefficients.iter().flatten().map(|w| w * w / 2.0).sum::<f64>()
    }
}

/// The result of `work`, and the processor seconds of its fastest run.
pub(crate) fn fastest<T>(mut work: impl FnMut() -> T) -> (T, f64) {
    let (begun, mut least) = (ThreadTime::now(), f64::MAX);
    loop {
        let start = ThreadTime::now();
        let result = black_box(work());
        least = least.min(start.elapsed().as_secs_f64());
        if begun.elapsed().as_secs_f64() > SECONDS {
            return (result, least);
        }
    }
}
