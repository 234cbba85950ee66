//! What a comparison found. Times are in the workload's unit. A figure with no samples is `None`.

use allotment_stats::Interval;

/// How several policies did on the same jobs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Comparison {
    /// The seed.
    pub seed: u64,
    /// How often each policy ran.
    pub replications: u32,
    /// The confidence of each interval and limit.
    pub confidence: f64,
    /// One entry for each policy, in the order asked for.
    pub runs: Vec<Run>,
    /// What to know before reading the figures.
    pub warnings: Vec<String>,
}

/// How one policy did. Counts are totals over the replications, and means are means of theirs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Run {
    /// The policy's name.
    pub policy: String,
    /// The figures of all jobs. They serialize as keys of the run itself.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub figures: Figures,
    /// The time from the first arrival until the last job left its slot.
    pub makespan: Option<f64>,
    /// The part of the utilisation that went on switching, staging and lost work.
    pub overhead: Option<f64>,
    /// Jain's index of the tenants' mean slowdowns: 1 if all are slowed alike.
    pub fairness: Option<f64>,
    /// The wall time spent in the policy; for `fcfs`, `round-robin`, `sjf` and `ljf` it is estimated
    /// from a sample. No other figure differs between runs with one seed.
    pub deciding_seconds: f64,
    /// Its mean wait less that of the first policy, paired by replication. If this interval leaves
    /// out zero, the two differ, even if their own intervals overlap.
    pub wait_difference: Option<Interval>,
    /// The same for the mean response.
    pub response_difference: Option<Interval>,
    /// The figures of each tenant, in the workload's order.
    pub tenants: Vec<TenantFigures>,
    /// The first replication, cut into at most 256 periods, for a plot.
    pub timeline: Vec<Period>,
}

/// How one tenant did under one policy.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct TenantFigures {
    /// The tenant's name.
    pub tenant: String,
    /// The figures of its jobs. They serialize beside the name.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub figures: Figures,
}

/// The figures of a set of jobs. Waits, responses and slowdowns are of those that completed.
///
/// A job's *response* is the time from its arrival to its end. Its *wait* is the part of that in
/// which it made no lasting progress: queueing, switching, staging and lost work.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Figures {
    /// The jobs that arrived: `completed + dropped + waiting`.
    pub submitted: u64,
    /// Those that ran to their end.
    pub completed: u64,
    /// Those that the policy gave up, or that ran out of retries.
    pub dropped: u64,
    /// Those still queued when nothing more could happen.
    pub waiting: u64,
    /// How often a job lost its machine.
    pub interruptions: u64,
    /// The jobs that had a deadline.
    pub with_deadline: u64,
    /// Those of them that ended late or never.
    pub deadline_misses: u64,
    /// The mean wait.
    pub mean_wait: Option<f64>,
    /// The longest wait of any replication.
    pub max_wait: Option<f64>,
    /// The median wait of all replications. A quantile is rounded up, by at most 0.1% and a
    /// ten-thousandth of the mean work. Tenants have quantiles if there are at most 256 tenants.
    pub median_wait: Option<f64>,
    /// The 95th percentile of the waits.
    pub p95_wait: Option<f64>,
    /// The 99th percentile of the waits.
    pub p99_wait: Option<f64>,
    /// The mean response.
    pub mean_response: Option<f64>,
    /// The mean bounded slowdown: response over work, at least 1. See
    /// [`Simulation::with_slowdown_floor`](crate::Simulation::with_slowdown_floor).
    pub mean_slowdown: Option<f64>,
    /// The share of the available slot time, within the makespan, in which these jobs held a slot.
    pub utilization: Option<f64>,
    /// Their part of the slot time that all jobs held.
    pub share: Option<f64>,
    /// Confidence intervals, given two replications.
    pub intervals: Intervals,
    /// How often a wait reaches the [threshold](crate::Simulation::with_delay_threshold).
    pub delay: Option<Delay>,
}

/// Student-t intervals from one figure for each replication.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Intervals {
    /// Of the mean wait.
    pub mean_wait: Option<Interval>,
    /// Of the mean response.
    pub mean_response: Option<Interval>,
    /// Of the mean slowdown.
    pub mean_slowdown: Option<Interval>,
    /// Of the utilisation.
    pub utilization: Option<Interval>,
    /// Of the share of deadlines that were missed.
    pub miss_rate: Option<Interval>,
}

/// The chance that a wait reaches a threshold.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Delay {
    /// The threshold.
    pub threshold: f64,
    /// The share of all waits that reached it.
    pub measured: f64,
    /// Markov's bound from the measured mean: an estimate.
    pub markov: f64,
    /// Cantelli's bound from the measured mean and variance: an estimate.
    pub cantelli: Option<f64>,
    /// The Clopper-Pearson limit, from up to 1000 jobs drawn far apart. It is given only if the
    /// workload is generated, every job completed, and those jobs' waits pass as independent.
    pub upper_limit: Option<f64>,
    /// Why there is no upper limit.
    pub withheld: Option<String>,
}

/// A stretch of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Period {
    /// When it starts.
    pub from: f64,
    /// When it ends.
    pub until: f64,
    /// The mean wait of the jobs that ended in it.
    pub mean_wait: Option<f64>,
    /// The share of the available slot time that jobs held.
    pub utilization: Option<f64>,
    /// The mean number of waiting jobs.
    pub queue: f64,
}
