//! The chart of a plan.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use allotment_core::analysis::critical_path;
use allotment_core::{Labels, Objective, Outcome, Schedule, Status, Ticks};
use allotment_io::Batch;

use super::colours::{Colours, FEW_DEADLINES};
use super::layout::Layout;
use super::waits::waits;
use super::{Bar, Downtime, DowntimeKind, Gantt, Limit, needs, strips};
use crate::text::{Times, batch_size, counted, percent_at_most};

/// The chart runs on to show the line of a deadline up to this many makespans away.
const DEADLINE_REACH: f64 = 1.3;

impl<'a> Gantt<'a> {
    /// The chart of a plan for this batch.
    ///
    /// # Panics
    /// If the outcome names a job or a machine that the batch does not have.
    pub fn of_plan(batch: &'a Batch, outcome: &Outcome) -> Self {
        let (problem, schedule, times) = (batch.problem(), outcome.schedule(), Times::of(batch));
        let time = |ticks| batch.time_scale().to_f64(ticks);
        let bars = schedule.placed().iter().zip(waits(problem, schedule)).map(|(it, wait)| Bar {
            job: it.job,
            machine: it.machine,
            slot: Some(it.slot),
            mode: it.mode,
            needs: needs(problem, it.job, it.mode),
            ready: time(wait.ready),
            start: time(it.start),
            end: time(it.end),
            deadline: problem.deadline(it.job).map(time),
            is_bad: it.late,
            after: wait.after,
            cause: wait.cause,
        });
        let bars = Vec::from_iter(bars);
        let limits = limits(batch, outcome);
        let end = limits.iter().map(|limit| limit.time).fold(time(outcome.makespan()), f64::max);
        let layout = Layout::new(batch, &bars);
        let path = critical_path(problem, schedule).into_iter();
        let path = path.filter_map(|it| bars.binary_search_by_key(&it.job, |bar| bar.job).ok());

        let mut left_out = schedule.unplaced().to_vec();
        left_out.sort_by_key(|entry| Reverse(problem.weight(entry.job)));
        let mut subtitle = batch_size(problem, schedule);
        if problem.has_deadlines() && schedule.is_complete() {
            subtitle += ", all on time";
        }
        // Independent jobs are all ready at once, so their queue says nothing.
        let queue = strips::queue(&bars).filter(|_| bars.iter().any(|bar| bar.ready > 0.0));
        Self {
            batch,
            title: title(batch, outcome),
            subtitle,
            times,
            end,
            colours: Colours::new(batch, &bars, times, "late"),
            downtimes: downtimes(batch, schedule, &layout, end),
            limits,
            strips: strips::usage(batch, &bars).into_iter().chain(queue).collect(),
            path: path.collect(),
            left_out: left_out.iter().map(|it| (it.job, it.reason.describe(batch))).collect(),
            layout,
            bars,
        }
    }
}

fn title(batch: &Batch, outcome: &Outcome) -> String {
    let problem = batch.problem();
    let on_time = outcome.schedule().placed().iter().filter(|entry| !entry.late).count();
    let verdict = match (outcome.status(), outcome.gap()) {
        (Status::Optimal, _) => ", proved optimal".to_owned(),
        (Status::Feasible, Some(gap)) => format!(", within {} of optimal", percent_at_most(gap)),
        (Status::Feasible, None) => String::new(),
        _ => format!(", with {on_time} of {} on time", counted(problem.job_count(), "job")),
    };
    match (problem.objective(), outcome.objective_value()) {
        (Objective::Makespan, _) | (_, None) => {
            let makespan = batch.time_scale().to_f64(outcome.makespan());
            format!("Makespan {}{verdict}", Times::of(batch).length(makespan))
        }
        (sum, Some(value)) => format!("Weighted {sum} {}{verdict}", batch.weighted_time(value)),
    }
}

/// The bound, and the deadlines if they are few.
fn limits(batch: &Batch, outcome: &Outcome) -> Vec<Limit> {
    let problem = batch.problem();
    let bound = outcome.lower_bound().filter(|_| !outcome.objective().is_sum());
    let dues = BTreeSet::from_iter(problem.job_ids().filter_map(|job| problem.deadline(job)));
    let is_drawn = |due: &&Ticks| {
        dues.len() <= FEW_DEADLINES && **due as f64 <= DEADLINE_REACH * outcome.makespan() as f64
    };
    let dues = dues.iter().filter(is_drawn).map(|&due| ("due", due));
    let limits = bound.map(|bound| ("lower bound", bound)).into_iter().chain(dues);
    let limit = |(name, ticks)| {
        let time = batch.time_scale().to_f64(ticks);
        Limit { label: format!("{name} {}", Times::of(batch).moment(time)), time }
    };
    limits.map(limit).collect()
}

fn downtimes(batch: &Batch, schedule: &Schedule, layout: &Layout, end: f64) -> Vec<Downtime> {
    let time = |ticks| batch.time_scale().to_f64(ticks);
    let mut all = Vec::new();
    for (machine, band) in batch.problem().machines().iter().zip(&layout.bands) {
        let leaves = machine.windows().iter().map(|window| window.until.unwrap_or(Ticks::MAX));
        let returns = machine.windows().iter().map(|window| window.from).chain([Ticks::MAX]);
        let absences = [0].into_iter().chain(leaves).zip(returns);
        let away = absences.map(|(from, until)| (DowntimeKind::Away, from, until, band.y));
        let busy = (0..machine.busy_times().len().min(band.rows()))
            .map(|slot| (DowntimeKind::Busy, 0, machine.busy_until(slot), band.row(slot)));
        for (kind, from, until, y) in busy.chain(away) {
            if from < until && time(from) < end {
                all.push(Downtime { kind, time: (time(from), time(until)), y });
            }
        }
    }
    // A set-up may begin whenever the slot is free. It is drawn just before its job.
    for setup in schedule.changeovers(batch.problem()) {
        all.extend(schedule.placement(setup.job).map(|it| Downtime {
            kind: DowntimeKind::Setup,
            time: (time(it.start.saturating_sub(setup.time)), time(it.start)),
            y: layout.bands[it.machine.index()].row(it.slot),
        }));
    }
    all
}
