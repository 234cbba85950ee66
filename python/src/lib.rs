//! `allotment._native`: the calls of the library, for the Python package around it.
#![forbid(unsafe_code)]

mod batch;
mod delay;
mod errors;
mod estimator;
mod forecaster;
mod input;
mod interrupt;
mod planner;
mod solution;
mod values;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        batch::{Batch, Schedule},
        delay::delay,
        estimator::Estimator,
        forecaster::Forecaster,
        input::{Cluster, History, seconds_in},
        planner::Planner,
        solution::Solution,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
