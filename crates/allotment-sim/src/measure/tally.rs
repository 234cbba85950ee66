//! The figures of a set of jobs: in one run, and over the replications.

use allotment_stats::{Confidence, Histogram, Summary};

use crate::{Delay, Figures, Intervals, Time};

/// Exact sums over a set of jobs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) submitted: u64,
    pub(super) completed: u64,
    pub(super) dropped: u64,
    pub(super) interruptions: u64,
    pub(super) with_deadline: u64,
    pub(super) on_time: u64,
    pub(super) waits: Time,
    pub(super) max_wait: Time,
    pub(super) responses: Time,
    pub(super) slowdowns: f64,
    /// The time for which they held slots.
    pub(super) held: Time,
}

impl Tally {
    pub(super) fn merge(&mut self, other: &Self) {
        self.submitted += other.submitted;
        self.completed += other.completed;
        self.dropped += other.dropped;
        self.interruptions += other.interruptions;
        self.with_deadline += other.with_deadline;
        self.on_time += other.on_time;
        self.waits += other.waits;
        self.max_wait = self.max_wait.max(other.max_wait);
        self.responses += other.responses;
        self.slowdowns += other.slowdowns;
        self.held += other.held;
    }

    /// The mean over the completed jobs of what adds up to `sum`.
    pub(super) fn mean(&self, sum: f64) -> Option<f64> {
        (self.completed > 0).then(|| sum / self.completed as f64)
    }

    fn misses(&self) -> u64 {
        self.with_deadline.saturating_sub(self.on_time)
    }
}

/// Adds a figure, if there is one.
pub(super) fn observe(summary: &mut Summary, figure: Option<f64>) {
    if let Some(figure) = figure {
        let pushed = summary.push(figure);
        debug_assert!(pushed.is_ok(), "times and their ratios are finite, and far below 1e100");
    }
}

/// Quantiles of waits, counted in steps of `resolution`.
#[derive(Clone, Debug)]
pub(super) struct Quantiles {
    pub(super) histogram: Histogram,
    pub(super) resolution: Time,
}

impl Quantiles {
    #[inline]
    pub(super) fn record(&mut self, wait: Time) {
        self.histogram.record(wait.steps_up(self.resolution));
    }

    fn at(&self, fraction: f64) -> Option<Time> {
        // A wait beyond the histogram's range is left to the caller's maximum.
        let steps = self.histogram.quantile(fraction)?;
        Some(if steps == u64::MAX { Time::NEVER } else { self.resolution.repeated(steps) })
    }
}

/// A set of jobs over all replications.
#[derive(Clone, Debug, Default)]
pub(super) struct Pool {
    pub(super) quantiles: Option<Quantiles>,
    pub(super) total: Tally,
    wait: Summary,
    response: Summary,
    slowdown: Summary,
    utilization: Summary,
    miss_rate: Summary,
}

impl Pool {
    pub(super) fn add_run(&mut self, run: &Tally, available: Time) {
        self.total.merge(run);
        observe(&mut self.wait, run.mean(run.waits.as_f64()));
        observe(&mut self.response, run.mean(run.responses.as_f64()));
        observe(&mut self.slowdown, run.mean(run.slowdowns));
        observe(&mut self.utilization, run.held.share_of(available));
        let due = run.with_deadline;
        observe(&mut self.miss_rate, (due > 0).then(|| run.misses() as f64 / due as f64));
    }

    pub(super) fn figures(
        &self,
        all: &Self,
        confidence: Confidence,
        delay: Option<Delay>,
    ) -> Figures {
        let Tally { submitted, completed, dropped, max_wait, .. } = self.total;
        let quantile = |at| Some(self.quantiles.as_ref()?.at(at)?.min(max_wait).as_f64());
        Figures {
            submitted,
            completed,
            dropped,
            waiting: submitted.saturating_sub(completed + dropped),
            interruptions: self.total.interruptions,
            with_deadline: self.total.with_deadline,
            deadline_misses: self.total.misses(),
            mean_wait: self.wait.mean(),
            max_wait: (completed > 0).then(|| max_wait.as_f64()),
            median_wait: quantile(0.5),
            p95_wait: quantile(0.95),
            p99_wait: quantile(0.99),
            mean_response: self.response.mean(),
            mean_slowdown: self.slowdown.mean(),
            utilization: self.utilization.mean(),
            share: self.total.held.share_of(all.total.held),
            intervals: Intervals {
                mean_wait: self.wait.mean_interval(confidence),
                mean_response: self.response.mean_interval(confidence),
                mean_slowdown: self.slowdown.mean_interval(confidence),
                utilization: self.utilization.mean_interval(confidence),
                miss_rate: self.miss_rate.mean_interval(confidence),
            },
            delay,
        }
    }
}
