//! Reads a valid schedule back.

use std::io::Read;

use allotment_core::{Placement, Schedule, verify};

use super::check::check;
use super::timeline;
use crate::Batch;
use crate::error::{Error, Result};
use crate::input::source::Source;

/// Reads schedule JSON that passes [`check_schedule`](crate::check_schedule). Starts that are finer than the batch's ticks
/// are rounded down, which keeps every order.
///
/// # Errors
/// If the file is no schedule, or no valid one for this batch.
pub fn read_schedule(batch: &Batch, input: impl Read) -> Result<Schedule> {
    let (verdict, runs) = check(batch, Source::open(input)?)?;
    let invalid = |fault: &str| Error::new(format!("the schedule does not fit the batch: {fault}"));
    if let Some(fault) = verdict.violations().first() {
        return Err(invalid(fault));
    }
    let (problem, tick) = (batch.problem(), timeline::tick(batch));
    let placed = runs.iter().map(|run| {
        let start = u64::try_from(run.start / tick).map_err(|_| invalid("a start is too late"))?;
        let end = start.saturating_add(run.duration(problem).unwrap_or(0));
        let late = problem.deadline(run.job).is_some_and(|deadline| end > deadline);
        Ok(Placement::new(run.job, run.machine, run.slot, start, end)
            .in_mode(run.mode)
            .marked_late(late))
    });
    let placed: Vec<_> = placed.collect::<Result<_>>()?;
    let unplaced = Schedule::from_placements(problem, placed.clone()).unplaced().to_vec();
    let schedule = Schedule::new(placed, unplaced);
    match verify(problem, &schedule).err().and_then(|faults| faults.into_iter().next()) {
        Some(fault) => {
            Err(invalid(&format!("with the batch's rounded times, {}", fault.describe(batch))))
        }
        None => Ok(schedule),
    }
}
