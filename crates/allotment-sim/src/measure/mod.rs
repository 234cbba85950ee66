//! Keeps the books of one policy, in memory that does not grow with the jobs.

mod delays;
mod tally;
mod timeline;

use std::mem;
use std::time::Duration;

use allotment_stats::{Confidence, Histogram, Interval, Summary, jain_index};

use crate::{Job, Period, Run, Simulation, TenantFigures, Time};
use delays::Delays;
use tally::{Pool, Quantiles, Tally, observe};
use timeline::{Levels, Timeline, Totals};

/// A histogram takes up to a few hundred kilobytes.
const MAX_HISTOGRAMS: usize = 256;
/// The resolution of quantiles, as a share of the mean work.
const RESOLUTION: f64 = 1e-4;

/// The mean wait and the mean response of each replication.
#[derive(Clone, Debug, Default)]
pub(crate) struct Means {
    waits: Vec<Option<f64>>,
    responses: Vec<Option<f64>>,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    pub(crate) deciding: Duration,
    pub(crate) means: Means,
    // The run in progress.
    pub(crate) levels: Levels,
    tallies: Vec<Tally>,
    useful: Time,
    timeline: Option<Timeline>,
    /// The totals when a job last left a slot.
    end: Option<Totals>,
    // All runs.
    closed_runs: u64,
    slowdown_floor: f64,
    all: Pool,
    tenants: Vec<Pool>,
    makespan: Summary,
    overhead: Summary,
    fairness: Summary,
    periods: Vec<Period>,
    delays: Option<Delays>,
}

impl Ledger {
    pub(crate) fn new(simulation: &Simulation) -> Self {
        let count = simulation.workload.tenants().len();
        let resolution = Time::near(simulation.workload.mean_work() * RESOLUTION);
        let quantiles =
            Quantiles { histogram: Histogram::new(), resolution: resolution.power_of_ten_below() };
        let mut all = Pool::default();
        all.quantiles = Some(quantiles);
        let tenant = if count <= MAX_HISTOGRAMS { all.clone() } else { Pool::default() };
        Self {
            deciding: Duration::ZERO,
            means: Means::default(),
            levels: Levels::default(),
            tallies: vec![Tally::default(); count],
            useful: Time::ZERO,
            timeline: None,
            end: None,
            closed_runs: 0,
            slowdown_floor: simulation.slowdown_floor(),
            all,
            tenants: vec![tenant; count],
            makespan: Summary::new(),
            overhead: Summary::new(),
            fairness: Summary::new(),
            periods: Vec::new(),
            delays: Delays::new(simulation),
        }
    }

    #[inline]
    pub(crate) fn advance(&mut self, now: Time) {
        if let Some(timeline) = &mut self.timeline {
            timeline.advance(now, self.levels);
        }
    }

    #[inline]
    pub(crate) fn submit(&mut self, job: &Job) {
        self.timeline.get_or_insert_with(|| Timeline::new(job.arrival(), self.closed_runs == 0));
        self.levels.waiting += 1;
        let tally = &mut self.tallies[job.tenant()];
        tally.submitted += 1;
        tally.with_deadline += u64::from(job.deadline().is_some());
    }

    /// The job leaves the slots that it has `held`, of which time so much was `useful`.
    #[inline]
    pub(crate) fn vacate(&mut self, job: &Job, held: Time, useful: Time) {
        self.levels.running -= 1;
        let width = job.width() as u64;
        self.levels.busy -= width;
        self.tallies[job.tenant()].held += held.repeated(width);
        self.useful += useful.repeated(width);
        self.end = self.timeline.as_ref().map(|timeline| timeline.totals);
    }

    #[inline]
    pub(crate) fn finish(&mut self, job: &Job, now: Time) {
        let response = now - job.arrival();
        let wait = response - job.time_run();
        let work = job.0.submission.work.as_f64().max(self.slowdown_floor);
        let tally = &mut self.tallies[job.tenant()];
        tally.completed += 1;
        tally.on_time += u64::from(job.deadline().is_some_and(|deadline| now <= deadline));
        tally.waits += wait;
        tally.max_wait = tally.max_wait.max(wait);
        tally.responses += response;
        tally.slowdowns += (response.as_f64() / work).max(1.0);
        if let Some(timeline) = &mut self.timeline {
            timeline.totals.completed += 1;
            timeline.totals.waits += wait;
            self.end = Some(timeline.totals);
        }
        // The tenants' histograms, if they have any, are merged at the end.
        let own = self.tenants[job.tenant()].quantiles.as_mut();
        if let Some(quantiles) = own.or(self.all.quantiles.as_mut()) {
            quantiles.record(wait);
        }
        if let Some(delays) = &mut self.delays {
            delays.record(job, self.closed_runs, wait);
        }
    }

    pub(crate) fn interrupt(&mut self, job: &Job) {
        self.tallies[job.tenant()].interruptions += 1;
    }

    pub(crate) fn drop_job(&mut self, job: &Job) {
        self.tallies[job.tenant()].dropped += 1;
    }

    /// Ends a replication, and is ready for the next.
    pub(crate) fn close_run(&mut self) {
        let (timeline, end) = (self.timeline.take(), self.end.take());
        let available = end.map_or(Time::ZERO, |end| end.available);
        let (mut all, mut slowdowns) = (Tally::default(), Vec::new());
        for (tally, pool) in self.tallies.iter_mut().map(mem::take).zip(&mut self.tenants) {
            pool.add_run(&tally, available);
            all.merge(&tally);
            slowdowns.extend(tally.mean(tally.slowdowns));
        }
        self.all.add_run(&all, available);
        self.means.waits.push(all.mean(all.waits.as_f64()));
        self.means.responses.push(all.mean(all.responses.as_f64()));
        observe(&mut self.overhead, (all.held - mem::take(&mut self.useful)).share_of(available));
        observe(&mut self.fairness, jain_index(&slowdowns).ok().flatten());
        if let Some((timeline, end)) = timeline.zip(end) {
            observe(&mut self.makespan, Some((end.time - timeline.start).as_f64()));
            if self.closed_runs == 0 {
                self.periods = timeline.periods(end);
            }
        }
        self.levels = Levels::default();
        self.closed_runs += 1;
    }

    /// `baseline` is of the policy to compare with.
    pub(crate) fn into_run(
        mut self,
        policy: &str,
        names: &[String],
        baseline: Option<&Means>,
        confidence: Confidence,
    ) -> Run {
        if let Some(all) = &mut self.all.quantiles {
            let own = self.tenants.iter().filter_map(|pool| pool.quantiles.as_ref());
            own.for_each(|quantiles| all.histogram.merge(&quantiles.histogram));
        }
        let figures = |pool: &Pool, tenant| {
            let all_completed = pool.total.completed == pool.total.submitted;
            let delay = |delays: &Delays| delays.report(tenant, all_completed, confidence);
            pool.figures(&self.all, confidence, self.delays.as_ref().and_then(delay))
        };
        let tenants = names.iter().zip(&self.tenants).enumerate().map(|(at, (name, pool))| {
            TenantFigures { tenant: name.clone(), figures: figures(pool, Some(at)) }
        });
        let Means { waits, responses } = &self.means;
        Run {
            policy: policy.to_owned(),
            figures: figures(&self.all, None),
            makespan: self.makespan.mean(),
            overhead: self.overhead.mean(),
            fairness: self.fairness.mean(),
            deciding_seconds: self.deciding.as_secs_f64(),
            wait_difference: baseline.and_then(|base| difference(waits, &base.waits, confidence)),
            response_difference: baseline
                .and_then(|base| difference(responses, &base.responses, confidence)),
            tenants: tenants.collect(),
            timeline: self.periods,
        }
    }
}

fn difference(ours: &[Option<f64>], theirs: &[Option<f64>], at: Confidence) -> Option<Interval> {
    let pairs = ours.iter().zip(theirs).filter_map(|(&ours, &theirs)| Some(ours? - theirs?));
    Summary::of(pairs).ok()?.mean_interval(at)
}
