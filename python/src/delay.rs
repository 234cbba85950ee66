//! `delay`.

use allotment::stats::{Confidence, DelayQuery, Thinning};
use pyo3::prelude::*;

use crate::errors::{bad, bad_input};
use crate::values::{plain, seconds, warn};

/// Says what can be promised from measured delays, which must be in the order of their measurement.
///
/// With a `threshold`, the key `upper_limit` is a limit on the chance of reaching it. With a
/// `quantile`, `quantiles[0]["upper_limit"]` is a limit on that quantile, or `None` for too few
/// samples. Limits hold with the chance `confidence` if the samples are independent; `thin` keeps
/// only as many as seem so. A `timedelta` counts in seconds.
#[pyfunction]
#[pyo3(signature = (samples, *, threshold=None, quantile=None, confidence=0.95, thin=false))]
pub(crate) fn delay<'py>(
    samples: &Bound<'py, PyAny>,
    threshold: Option<Bound<'py, PyAny>>,
    quantile: Option<f64>,
    confidence: f64,
    thin: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let query = match (threshold, quantile) {
        (Some(limit), None) => DelayQuery::new(seconds(&limit)?),
        (Some(limit), Some(quantile)) => DelayQuery::new(seconds(&limit)?).quantiles([quantile]),
        (None, Some(quantile)) => DelayQuery::for_quantile(quantile),
        (None, None) => return Err(bad_input("give a threshold or a quantile")),
    };
    let query = query
        .confidence(Confidence::new(confidence).map_err(bad("confidence"))?)
        .thinning(if thin { Thinning::Auto } else { Thinning::None });
    let delays: Vec<f64> = samples.try_iter()?.map(|it| seconds(&it?)).collect::<PyResult<_>>()?;
    let report = samples.py().detach(|| query.report(&delays)).map_err(bad_input)?;
    warn(samples.py(), &report.warnings)?;
    plain(samples.py(), &report)
}
