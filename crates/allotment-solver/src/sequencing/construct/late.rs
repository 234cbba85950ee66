//! Adds the jobs that a schedule leaves out, whatever their deadlines.

use allotment_core::{Problem, Schedule};

use super::{Choice, Serial};
use crate::sequencing::model::{Instance, Run, Solution, by_priority};

/// Each job takes the earliest room that the others leave, heaviest first.
pub(crate) fn run_late(problem: &Problem, schedule: &Schedule) -> Schedule {
    if schedule.unplaced().is_empty() || allotment_core::verify(problem, schedule).is_err() {
        return schedule.clone();
    }
    let instance = Instance::new(problem, false);
    let (mut serial, mut runs) = (Serial::new(&instance), vec![Run::OUT; problem.job_count()]);
    let mut entries = schedule.placed().to_vec();
    entries.sort_by_key(|entry| (entry.start, entry.end));
    for entry in &entries {
        let run = Run::of(entry);
        serial.timetable.book(entry.job.index(), run);
        runs[entry.job.index()] = run;
    }
    for job in by_priority(&instance, |job| u64::MAX - instance.jobs[job].weight) {
        let job = job as usize;
        if !runs[job].is_placed() {
            runs[job] = serial.place(job, Choice::EARLIEST_END, 0, &runs);
        }
    }
    Solution::new(&instance, runs).schedule(&instance)
}
