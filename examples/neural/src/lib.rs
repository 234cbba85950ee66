//! The experiments of Kalantari and Akbari, *A Neural Network Realization of Scheduling in Grid
//! Computing Environment*, as the examples and their tests share them.
#![forbid(unsafe_code)]

mod experiment;
mod gantt;
mod trial;

pub use experiment::{Experiment, LONGEST_DURATION};
pub use gantt::gantt;
pub use trial::{MOST_ITERATIONS, Method, Tally, run_network};

/// An example only prints its error.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
