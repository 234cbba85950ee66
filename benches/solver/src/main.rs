//! Measures how good the default solver's schedules are for the time that they take.
#![forbid(unsafe_code)]

/// The shapes and the rules, which the solver's tests share.
#[path = "../../../crates/allotment-solver/tests/sweep"]
mod cases {
    pub(crate) mod pipelines;
    pub(crate) mod rules;
    pub(crate) mod shapes;
}
mod deadlines;
mod logs;
mod pipelines;
mod published;
mod scale;
mod sweep;

use std::path::PathBuf;
use std::time::Duration;

use allotment::{Budget, Outcome, Problem, Solver, verify_outcome};
use anyhow::{Result, anyhow};
use clap::Parser;

/// Every schedule and certificate is verified. Run it on an idle machine.
#[derive(Debug, Parser)]
enum Report {
    /// Makespans against a table with the columns instance, lp_bound, best_published and min_min
    Published {
        /// The folder in which the table's instances lie
        folder: PathBuf,
        table: PathBuf,
        #[arg(long, value_delimiter = ',', default_value = "0.01,0.1,1")]
        seconds: Vec<f64>,
    },
    /// How many planted batches with tight deadlines are fully placed
    Planted {
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Weight on time in overloaded batches, against the proved bound
    Overload {
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Run times from cluster logs on identical and proportional machines
    Logs { logs: Vec<PathBuf> },
    /// The time to a given gap as the batch grows
    Scale,
    /// Many shapes and sizes against the best simple greedy rule, and the growth in time
    Sweep {
        #[arg(long, default_value_t = 1)]
        seed: u64,
        #[arg(long, default_value_t = 100_000)]
        most_jobs: u64,
        /// The time limits, beside the default budget
        #[arg(long, value_delimiter = ',', default_value = "1,10,100")]
        milliseconds: Vec<u64>,
    },
    /// Pipelines of many shapes and sizes, each said in several ways, against the best simple rule
    Pipelines {
        #[arg(long, default_value_t = 1)]
        seed: u64,
        #[arg(long, value_delimiter = ',', default_value = "20,200,2000,20000,100000")]
        jobs: Vec<u64>,
        #[arg(long, default_value_t = 1.0)]
        seconds: f64,
        /// Only the shapes whose name holds this
        #[arg(long, default_value = "")]
        shape: String,
    },
    /// One thread against two, which get 60% of the time
    Threads,
}

fn main() -> Result<()> {
    match Report::parse() {
        Report::Published { folder, table, seconds } => {
            published::report(&folder, &table, &seconds)
        }
        Report::Planted { seed } => deadlines::planted(seed),
        Report::Overload { seed } => deadlines::overload(seed),
        Report::Logs { logs } => logs::report(&logs),
        Report::Scale => scale::growth(),
        Report::Sweep { seed, most_jobs, milliseconds } => {
            sweep::report(seed, most_jobs, &milliseconds)
        }
        Report::Pipelines { seed, jobs, seconds, shape } => {
            pipelines::report(seed, &jobs, seconds, &shape)
        }
        Report::Threads => scale::threads(),
    }
}

fn verified(problem: &Problem, outcome: Outcome) -> Result<Outcome> {
    verify_outcome(problem, &outcome).map_err(|broken| anyhow!("invalid: {}", broken[0]))?;
    Ok(outcome)
}

fn solve_for(solver: &Solver, problem: &Problem, seconds: f64) -> Result<Outcome> {
    verified(problem, solver.solve(problem, &Budget::time(Duration::try_from_secs_f64(seconds)?)))
}

fn percent_gap(outcome: &Outcome) -> f64 {
    100.0 * outcome.gap().unwrap_or(f64::INFINITY)
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (count, sum) =
        values.into_iter().fold((0.0, 0.0), |so_far, value| (so_far.0 + 1.0, so_far.1 + value));
    sum / count
}

fn most(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, f64::max)
}
