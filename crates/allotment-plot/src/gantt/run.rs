//! The chart of what really ran.

use allotment_core::{JobId, MachineId, ModeId};
use allotment_io::Batch;

use super::colours::Colours;
use super::layout::Layout;
use super::waits::Cause;
use super::{Bar, Gantt, needs, strips};
use crate::text::{Times, counted};

/// A wait below this share of the run is the time that it takes to start a process.
const LEAST_WAIT: f64 = 0.005;

/// One attempt to run a job. Its times are in seconds since the run began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attempt {
    job: JobId,
    mode: ModeId,
    machine: MachineId,
    start: f64,
    end: f64,
    queued: f64,
    has_failed: bool,
}

impl Attempt {
    /// An attempt that succeeded.
    pub fn new(job: JobId, machine: MachineId, start: f64, end: f64) -> Self {
        Self {
            job,
            mode: ModeId::default(),
            machine,
            start,
            end: end.max(start),
            queued: 0.0,
            has_failed: false,
        }
    }

    /// The job ran in this mode, and not in its first.
    #[must_use]
    pub fn in_mode(self, mode: ModeId) -> Self {
        Self { mode, ..self }
    }

    /// Says whether it failed.
    #[must_use]
    pub fn with_failure(self, has_failed: bool) -> Self {
        Self { has_failed, ..self }
    }

    /// It spent this long in a cluster's queue before its start.
    #[must_use]
    pub fn with_queue_wait(self, queued: f64) -> Self {
        Self { queued, ..self }
    }
}

impl<'a> Gantt<'a> {
    /// The chart of a run of this batch, with the time that each attempt waited.
    ///
    /// # Panics
    /// If an attempt names a job or a machine that the batch does not have.
    pub fn of_run(batch: &'a Batch, title: &str, attempts: &[Attempt]) -> Self {
        let (problem, times) = (batch.problem(), Times::in_seconds());
        let mut attempts = attempts.to_vec();
        attempts.sort_by(|a, b| a.job.cmp(&b.job).then(a.start.total_cmp(&b.start)));
        let mut ends = vec![None; problem.job_count()];
        attempts.iter().for_each(|it| ends[it.job.index()] = Some(it.end));
        let end = attempts.iter().map(|it| it.end).fold(0.0, f64::max);
        let seconds =
            |ticks| batch.time_scale().to_f64(ticks) * batch.seconds_per_unit().unwrap_or(1.0);

        let bar = |(at, it): (usize, &Attempt)| {
            let links = problem.predecessors(it.job).iter();
            let last = links
                .filter_map(|link| Some((ends[link.job.index()]? + seconds(link.lag), link.job)));
            let last = last.max_by(|a, b| a.0.total_cmp(&b.0));
            let retried = attempts[..at].last().filter(|before| before.job == it.job);
            let earlier = retried.map(|before| before.end).into_iter().chain(last.map(|it| it.0));
            let ready = earlier.fold(seconds(problem.release(it.job)), f64::max);
            let ready = ready.min(it.start - it.queued).max(0.0);
            let is_queued = 2.0 * it.queued >= it.start - ready;
            let cause = if is_queued { Cause::Queue } else { Cause::Turn };
            Bar {
                job: it.job,
                machine: it.machine,
                slot: None,
                mode: it.mode,
                needs: needs(problem, it.job, it.mode),
                ready,
                start: it.start,
                end: it.end,
                deadline: None,
                is_bad: it.has_failed,
                after: last.map(|(_, job)| job),
                cause: (it.start - ready > LEAST_WAIT * end).then_some(cause),
            }
        };
        let bars = Vec::from_iter(attempts.iter().enumerate().map(bar));
        Self {
            batch,
            title: title.to_owned(),
            subtitle: subtitle(&bars, times),
            times,
            end,
            layout: Layout::new(batch, &bars),
            colours: Colours::new(batch, &bars, times, "failed"),
            downtimes: Vec::new(),
            limits: Vec::new(),
            strips: strips::usage(batch, &bars).into_iter().chain(strips::queue(&bars)).collect(),
            path: Vec::new(),
            left_out: Vec::new(),
            bars,
        }
    }
}

fn subtitle(bars: &[Bar<'_>], times: Times<'_>) -> String {
    let waiting = bars.iter().filter(|bar| bar.cause.is_some());
    let mut waits = Vec::from_iter(waiting.map(|bar| bar.start - bar.ready));
    waits.sort_by(f64::total_cmp);
    let all = counted(bars.len(), "attempt");
    let Some(&longest) = waits.last() else { return format!("{all}; none had to wait") };
    let [median, longest] = [waits[waits.len() / 2], longest].map(|wait| times.length(wait));
    format!("{} of {all} waited to start: typically {median}, at most {longest}", waits.len())
}
