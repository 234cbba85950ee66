//! `Forecaster`.

use std::collections::BTreeMap;

use allotment::logistic::{self, ForecastOptions, Model};
use pyo3::prelude::*;

use crate::errors::bad_input;
use crate::values::{Id, Pickled, from_json, named, pickled, to_json, warn};

/// Follows the winners of a contested resource, and says who is next.
///
/// It is fitted to `winners`, oldest first; without any it learns as it goes. `model`, `lags`, `l2`
/// and `online` are the flags of `allotment forecast`.
#[pyclass(module = "allotment")]
pub(crate) struct Forecaster(logistic::Forecaster<Id>);

#[pymethods]
impl Forecaster {
    #[new]
    #[pyo3(signature = (winners=None, *, model=None, lags=None, l2=None, online=None))]
    fn new(
        py: Python<'_>,
        winners: Option<Bound<'_, PyAny>>,
        model: Option<&str>,
        lags: Option<usize>,
        l2: Option<f64>,
        online: Option<bool>,
    ) -> PyResult<Self> {
        let model = model.map(|name| named("model", Model::ALL, name)).transpose()?;
        let options = model.into_iter().fold(ForecastOptions::new(), ForecastOptions::model);
        let options = lags.into_iter().fold(options, ForecastOptions::lags);
        let options = l2.into_iter().fold(options, ForecastOptions::l2);
        let options = online.into_iter().fold(options, ForecastOptions::online);
        let winners: Vec<Id> = match winners {
            None if options == ForecastOptions::new() => {
                return Ok(Self(logistic::Forecaster::new()));
            }
            None => Vec::new(),
            Some(winners) => {
                winners.try_iter()?.map(|it| it?.extract()).collect::<PyResult<_>>()?
            }
        };
        let fitted = py.detach(|| options.fit(&winners)).map_err(bad_input)?;
        warn(py, fitted.warning())?;
        Ok(Self(fitted))
    }

    /// Tells it who won.
    fn observe(&mut self, winner: Id) -> PyResult<()> {
        self.0.observe(&winner).map_err(bad_input)
    }

    /// The likeliest next winner, or `None` before the first.
    fn predict(&self) -> Option<Id> {
        self.0.predict().cloned()
    }

    /// Each known player's chance of winning next. The rest is the chance of a newcomer.
    fn probabilities(&self) -> BTreeMap<Id, f64> {
        self.0.probabilities().map(|(player, chance)| (player.clone(), chance)).collect()
    }

    /// Saves it, in a form that every later release loads.
    fn to_json(&self) -> PyResult<String> {
        to_json(&self.0)
    }

    /// Loads what `to_json` saved.
    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        from_json(text).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Pickled<'py>> {
        pickled::<Self>(py, self.to_json()?)
    }
}
