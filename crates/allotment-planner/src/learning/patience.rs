//! How long a job may be passed over, and how far estimates can be trusted.

use std::time::Duration;

use crate::time::{INSTANT, from_nanos, scaled};

/// The default patience adds up so many backlogs, mean run times and loads of the job's group. With
/// less, a busy queue turns into first come, first served. With more, the longest waits grow.
const BACKLOGS: f64 = 0.7;
const MEAN_RUN_TIMES: f64 = 8.0;
const GROUP_LOADS: f64 = 10.0;
/// A peak of the backlog counts until the backlog is this many times smaller.
const PEAK_PER_BACKLOG: f64 = 2.0;
/// At most so many mean run times of a job count towards the backlog.
const LONGEST_COUNTED: f64 = 8.0;
/// What a job that fills the cluster counts for beyond its run time.
const WIDTH_LOSS: f64 = 1.5;
/// Among tenants the patience is this many times as long, since its end overrides their shares.
const AMONG_TENANTS: f64 = 2.0;
/// As a share of the patience.
const HEAD_START: f64 = 0.93;
/// For so long after its patience has ended, as a share of it, cheap jobs still pass a job.
const GRACE: f64 = 0.25;
/// Estimates count as wholly uncertain once there is one bad overrun for this many attempts.
const ATTEMPTS_PER_OVERRUN: f64 = 10.0;
/// So that one early overrun does not put all estimates in doubt.
const FEWEST_STARTS: u64 = 100;
/// At this many starts, all that was counted counts half.
const MOST_STARTS: u64 = 1 << 14;
const COSTS_REMEMBERED: f32 = 256.0;
/// What a remembered peak keeps of its height with each later one.
const PEAK_FADING: f64 = 0.998;

/// The caller's patience, and what the planner has seen of the work.
///
/// A backlog is the time that all machines together would need for the ready jobs.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Patience {
    pub(crate) given: Option<Duration>,
    pub(crate) is_among_tenants: bool,
    backlog: Duration,
    /// The highest backlog since the queue was last all but empty.
    peak: Duration,
    /// The two highest of the earlier peaks. Only the lower counts, so one burst leaves no trace.
    past_peaks: [Duration; 2],
    starts: u64,
    /// The sum of the estimates of those starts.
    estimated: Duration,
    bad_overruns: u64,
    /// A running mean of the costs by which the latest starts were ranked.
    usual_cost: f32,
}

impl Patience {
    #[cfg(feature = "serde")]
    pub(crate) fn resumed(
        given: Option<Duration>,
        starts: u64,
        estimated: Duration,
        bad_overruns: u64,
    ) -> Self {
        Self { given, starts, estimated, bad_overruns, ..Self::default() }
    }

    fn mean_run_time(&self) -> Option<Duration> {
        self.estimated.as_nanos().checked_div(self.starts.into()).map(from_nanos)
    }

    pub(crate) fn limit(&self) -> Duration {
        let usual = self.mean_run_time().map(|mean| {
            let backlog =
                self.peak.min(scaled(self.backlog, PEAK_PER_BACKLOG)).max(self.past_peaks[1]);
            let alone = scaled(backlog, BACKLOGS).saturating_add(scaled(mean, MEAN_RUN_TIMES));
            if self.is_among_tenants { scaled(alone, AMONG_TENANTS) } else { alone }
        });
        self.given.or(usual).unwrap_or(Duration::MAX)
    }

    /// From when the patience counts for a job that waits `since` then, and for whose group all
    /// machines together would need this `load`. Room on several machines takes long to gather, so
    /// a job of several nodes begins sooner.
    pub(crate) fn ages_from(&self, since: Duration, load: Duration, nodes: usize) -> Duration {
        match self.limit() {
            Duration::MAX if nodes > 1 => since,
            _ if self.given.is_some() => since,
            limit if nodes > 1 => since.saturating_sub(scaled(limit, HEAD_START)),
            _ => since.saturating_add(scaled(load, GROUP_LOADS)),
        }
    }

    /// How much of a run time counts towards the backlog, for a job that holds this share of the
    /// cluster. Others need not wait for all of a long job, since they run beside it. A wide job
    /// counts for more, since room lies idle around it.
    pub(crate) fn counted(&self, run_time: Duration, share: f64) -> Duration {
        let longest = self.mean_run_time().map_or(run_time, |mean| scaled(mean, LONGEST_COUNTED));
        scaled(run_time.min(longest), 1.0 + WIDTH_LOSS * share)
    }

    /// The cost at which a job ranks whose patience has ended, after this wait. Cheap jobs still
    /// pass it, since they are many and delay it little. Ever fewer do, or it would never start.
    pub(crate) fn starving_cost(&self, wait: Duration) -> f64 {
        if self.given.is_some() {
            return 0.0;
        }
        let overdue = wait.div_duration_f64(self.limit().max(INSTANT)) - 1.0;
        f64::from(self.usual_cost) * (1.0 - overdue / GRACE).clamp(0.0, 1.0)
    }

    /// From 0 while jobs keep to their estimates, up to 1.
    pub(crate) fn uncertainty(&self) -> f64 {
        let starts = self.starts.max(FEWEST_STARTS);
        (ATTEMPTS_PER_OVERRUN * self.bad_overruns as f64 / starts as f64).min(1.0)
    }

    pub(crate) fn note_backlog(&mut self, backlog: Duration) {
        (self.backlog, self.peak) = (backlog, self.peak.max(backlog));
        let Some(mean) = self.mean_run_time() else { return };
        if backlog < mean / 4 && self.peak > mean {
            let [highest, second] = self.past_peaks.map(|peak| scaled(peak, PEAK_FADING));
            self.past_peaks = [highest.max(self.peak), second.max(highest.min(self.peak))];
            self.peak = backlog;
        }
    }

    pub(crate) fn note_start(&mut self, estimate: Duration, cost: Option<f32>) {
        if let Some(cost) = cost.filter(|&cost| cost < f32::MAX) {
            self.usual_cost += (cost - self.usual_cost) / COSTS_REMEMBERED;
        }
        if self.starts >= MOST_STARTS {
            (self.starts, self.bad_overruns) = (self.starts / 2, self.bad_overruns / 2);
            self.estimated /= 2;
        }
        self.starts += 1;
        self.estimated = self.estimated.saturating_add(estimate);
    }

    /// A job was expected to take `before` in all, and now `after`. It counts once, when that
    /// passes twice its estimate.
    pub(crate) fn note_overrun(&mut self, estimate: Duration, before: Duration, after: Duration) {
        let bad = estimate.saturating_mul(2);
        self.bad_overruns = self.bad_overruns.saturating_add((before <= bad && bad < after).into());
    }
}
