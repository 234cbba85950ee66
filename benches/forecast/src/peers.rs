//! The Rust libraries to compare with. Converting the data to their types is not timed.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_logistic::{LogisticRegression, MultiLogisticRegression};
use ndarray::{Array1, Array2};
use smartcore::linalg::basic::arrays::Array;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::logistic_regression as smart;

use crate::Result;
use crate::task::{Run, Task, fastest};

/// Finds by bisection the fewest iterations that reach the goal, which is linfa at its best.
pub(crate) fn linfa(task: &Task) -> Result<Run> {
    let rows = Array2::from_shape_vec((task.rows.len(), task.rows[0].len()), task.rows.concat())?;
    let data = Dataset::new(rows, Array1::from(task.labels.clone()));
    let is_binary = task.labels.iter().all(|&label| label < 2);
    let fit = |iterations: u64| -> Result<Run> {
        let (intercepts, coefficients) = if is_binary {
            let model = LogisticRegression::default().max_iterations(iterations).fit(&data)?;
            let sign = if model.labels().pos.class == 1 { 1.0 } else { -1.0 };
            (vec![sign * model.intercept()], vec![(model.params() * sign).to_vec()])
        } else {
            let model = MultiLogisticRegression::default().max_iterations(iterations).fit(&data)?;
            let classes = model.params().columns().into_iter().map(|class| class.to_vec());
            (model.intercept().to_vec(), classes.collect())
        };
        Ok(Run { name: "linfa-logistic".into(), seconds: 0.0, intercepts, coefficients })
    };
    let (mut too_few, mut enough) = (0, 128);
    while enough - too_few > 1 {
        let middle = (too_few + enough) / 2;
        *(if task.is_solved_by(&fit(middle)?) { &mut enough } else { &mut too_few }) = middle;
    }
    let (run, seconds) = fastest(|| fit(enough));
    Ok(Run { seconds, ..run? })
}

/// It has no setting for when to stop.
pub(crate) fn smartcore(task: &Task) -> Result<Run> {
    let rows = DenseMatrix::from_2d_vec(&task.rows)?;
    let settings = smart::LogisticRegressionParameters::default().with_alpha(1.0);
    let (model, seconds) =
        fastest(|| smart::LogisticRegression::fit(&rows, &task.labels, settings.clone()));
    let model = model?;
    let flat: Vec<f64> = model.coefficients().iterator(0).copied().collect();
    Ok(Run {
        name: "smartcore".into(),
        seconds,
        intercepts: model.intercept().iterator(0).copied().collect(),
        coefficients: flat.chunks(task.rows[0].len()).map(Vec::from).collect(),
    })
}
