//! Takes a batch from its file to a verified schedule.

mod options;
mod rounding;

use std::io::Write;
use std::path::Path;

use crate::io::{self, Batch, ReadOptions};
use crate::{Error, Labels, Outcome, Problem, run_late, verify_outcome};
#[cfg(feature = "risk")]
use crate::{RiskReport, risk::Risk, risk::RiskModel};
pub use options::SolveOptions;

/// Reads a batch in any [format](io::InputFormat) and [solves](solve_batch) it.
///
/// # Errors
/// If the file cannot be read, and as `solve_batch`.
pub fn solve_file(
    path: impl AsRef<Path>,
    reading: &ReadOptions,
    solving: &SolveOptions,
) -> Result<Solution, Error> {
    solve_batch(Batch::open(path, reading)?, solving)
}

/// Schedules the batch and verifies the result, as `allotment solve` does.
///
/// Prefer it to a scheduler on [`Batch::problem`]. That problem is in whole ticks, and this call
/// claims that jobs cannot fit only if that holds for the file's exact times too.
///
/// ```
/// use allotment::io::{Batch, ReadOptions};
/// use allotment::{SolveOptions, Status, solve_batch};
///
/// let table = "job,duration\nbuild,90\ntest,50\nlint,30\n";
/// let batch = Batch::read(table.as_bytes(), &ReadOptions::new().with_machines(2))?;
/// let solution = solve_batch(batch, &SolveOptions::new())?;
/// assert_eq!((solution.outcome().status(), solution.makespan()), (Status::Optimal, 90.0));
/// solution.write_csv(std::io::stdout())?;
/// # Ok::<(), allotment::Error>(())
/// ```
///
/// # Errors
/// If the scheduler cannot take the batch, or the options contradict each other.
pub fn solve_batch(batch: Batch, options: &SolveOptions) -> Result<Solution, Error> {
    let problem = batch.problem();
    let found = options.search(&batch)?.with_objective_of(problem);
    let mut outcome = rounding::without_unsound_proofs(&batch, found, options);
    if options.runs_late_jobs && !outcome.schedule().unplaced().is_empty() {
        let with_late_jobs = run_late(problem, outcome.schedule());
        outcome = outcome.with_schedule(with_late_jobs).with_objective_of(problem);
    }
    verified(problem, &outcome, &batch)?;
    Ok(Solution {
        #[cfg(feature = "risk")]
        risk: assessed(problem, &outcome, options)?,
        batch,
        outcome,
    })
}

#[cfg(feature = "risk")]
fn assessed(
    problem: &Problem,
    outcome: &Outcome,
    options: &SolveOptions,
) -> Result<Option<Risk>, Error> {
    let Some(model) = &options.risk_model else { return Ok(None) };
    let budget = options.budget.start(0).part(RiskModel::SAMPLING_SHARE);
    Ok(Some(model.assess_within(problem, outcome.schedule(), &budget)?))
}

pub(crate) fn verified(
    problem: &Problem,
    outcome: &Outcome,
    labels: &dyn Labels,
) -> Result<(), Error> {
    verify_outcome(problem, outcome).map_err(|violations| {
        Error::Unverified(violations.first().map(|it| it.describe(labels)).unwrap_or_default())
    })
}

/// A batch with its verified schedule.
#[derive(Clone, Debug)]
pub struct Solution {
    batch: Batch,
    outcome: Outcome,
    #[cfg(feature = "risk")]
    risk: Option<Risk>,
}

impl Solution {
    /// The batch, which has the names, the unit of time and the reader's warnings.
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// The schedule in ticks, and what is proved about it.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// What the schedule can promise, in ticks, if it was planned with a risk model.
    #[cfg(feature = "risk")]
    pub fn risk(&self) -> Option<&Risk> {
        self.risk.as_ref()
    }

    /// The same in the batch's names and unit.
    #[cfg(feature = "risk")]
    pub fn risk_report(&self) -> Option<RiskReport<'_>> {
        Some(RiskReport::new(&self.batch, self.outcome.schedule(), self.risk()?, None))
    }

    /// When the last job ends, in the file's unit.
    pub fn makespan(&self) -> f64 {
        self.batch.time_scale().to_f64(self.outcome.makespan())
    }

    /// What the rounding of the file's times takes from the outcome's claims, if any were rounded.
    /// Show it to the user.
    pub fn rounding_caveat(&self) -> Option<String> {
        rounding::caveat(&self.batch, self.outcome.status())
    }

    /// Writes schedule JSON, with the promise if there is one.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_json(&self, output: impl Write) -> Result<(), io::Error> {
        #[cfg(feature = "risk")]
        if let Some(RiskReport { promise: Some(time), confidence, .. }) = self.risk_report() {
            let promise = Some(io::PromisedEnd::new(time, confidence));
            return io::write_schedule_json(&self.batch, &self.outcome, promise, output);
        }
        io::write_schedule_json(&self.batch, &self.outcome, None, output)
    }

    /// Writes a table with a row for each job.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_csv(&self, output: impl Write) -> Result<(), io::Error> {
        io::write_schedule_csv(&self.batch, &self.outcome, output)
    }
}
