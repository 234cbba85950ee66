//! Replays a cluster's log in the Standard Workload Format.
//!
//! ```
//! use allotment::replay::{RunTimes, Trace};
//! use allotment::sim::Policies;
//!
//! let log = "1 0 0 8 2 -1 -1 2 -1 -1 1 7 -1 -1 -1 -1 -1 -1\n\
//!            2 0 0 2 1 -1 -1 1 -1 -1 1 8 -1 -1 -1 -1 -1 -1\n";
//! let mut trace = Trace::read(log.as_bytes())?;
//! trace.fit(2);
//! let simulation = RunTimes::Exact.simulation(trace.parallel(RunTimes::Exact)?, 2)?;
//! let runs = simulation.compare(&Policies::new(), ["easy"])?.runs;
//! assert_eq!(runs[0].figures.mean_wait, Some(4.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::io::Read;

use crate::io::{self, SwfLog};
use crate::sim::{Grid, JobRecord, Predictor, SimError, Simulation, Workload};

/// What the policies know of a logged job's run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunTimes {
    /// See [`Predictor::exact`].
    #[default]
    Exact,
    /// See [`Predictor::requested`]. The true time stands in for a request that is missing.
    Requested,
    /// See [`Predictor::learned`].
    Learned,
    /// See [`Predictor::estimated`].
    #[cfg(feature = "risk")]
    Estimated,
}

impl RunTimes {
    /// The jobs on a cluster of like slots.
    ///
    /// # Errors
    /// If there are no slots or too many, or a job is wider than all of them.
    pub fn simulation(self, workload: Workload, slots: usize) -> Result<Simulation, SimError> {
        let predictor = match self {
            Self::Exact => Predictor::exact(),
            Self::Requested => Predictor::requested(),
            Self::Learned => Predictor::learned(),
            #[cfg(feature = "risk")]
            Self::Estimated => Predictor::estimated(),
        };
        Simulation::new(Grid::identical(slots)?.with_predictor(predictor)?, workload)
    }
}

/// Kept small, so that a log past the limit of jobs is refused before memory runs out.
#[derive(Clone, Copy, Debug)]
struct Logged {
    number: u64,
    submit: f64,
    run_time: f64,
    /// Infinite if there is none.
    requested: f64,
    /// `u64::MAX` if there is none.
    user: u64,
    /// 0 if it is unknown.
    width: u32,
}

impl Logged {
    fn requested(&self) -> Option<f64> {
        self.requested.is_finite().then_some(self.requested)
    }

    fn record(&self) -> JobRecord {
        let record = JobRecord::new(self.number, self.submit, self.run_time);
        if self.user == u64::MAX { record } else { record.with_tenant(self.user.to_string()) }
    }
}

/// How many of a log's jobs are not replayed, and why.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Those with no run time or submit time.
    pub without_times: usize,
    /// Those with no number of processors.
    pub without_width: usize,
    /// Those that need more processors than there are.
    pub too_wide: usize,
}

impl Skipped {
    /// All of them.
    pub fn total(&self) -> usize {
        self.without_times + self.without_width + self.too_wide
    }
}

/// The jobs of a log, in order of arrival. Its users are their tenants.
#[derive(Clone, Debug)]
pub struct Trace {
    jobs: Vec<Logged>,
    skipped: Skipped,
}

impl Trace {
    /// Reads a log, plain or gzipped.
    ///
    /// # Errors
    /// If it is malformed or too long.
    pub fn read(input: impl Read) -> Result<Self, io::Error> {
        let (mut log, mut jobs) = (SwfLog::new(input)?, Vec::new());
        for job in &mut log {
            let job = job?;
            jobs.push(Logged {
                number: job.number,
                submit: job.submit,
                run_time: job.run_time,
                requested: job.requested_time.unwrap_or(f64::INFINITY),
                user: job.user.unwrap_or(u64::MAX),
                width: job.width().map_or(0, |width| u32::try_from(width).unwrap_or(u32::MAX)),
            });
        }
        jobs.sort_by(|a, b| a.submit.total_cmp(&b.submit).then(a.number.cmp(&b.number)));
        Ok(Self { jobs, skipped: Skipped { without_times: log.skipped(), ..Skipped::default() } })
    }

    /// The jobs that are left to replay.
    pub fn job_count(&self) -> usize {
        self.jobs.len()
    }

    /// The jobs that are not.
    pub fn skipped(&self) -> Skipped {
        self.skipped
    }

    /// How many jobs take more than one processor.
    pub fn parallel_count(&self) -> usize {
        self.jobs.iter().filter(|job| job.width > 1).count()
    }

    /// How many jobs request no time.
    pub fn unrequested_count(&self) -> usize {
        self.jobs.iter().filter(|job| job.requested().is_none_or(|time| time == 0.0)).count()
    }

    /// The processors of the widest job.
    pub fn widest(&self) -> usize {
        self.jobs.iter().map(|job| job.width as usize).max().unwrap_or(1)
    }

    /// The processors that the jobs keep busy on average, from the first arrival to the last end.
    pub fn mean_demand(&self) -> f64 {
        let work: f64 = self.jobs.iter().map(|job| job.run_time * f64::from(job.width)).sum();
        let end = self.jobs.iter().map(|job| job.submit + job.run_time).fold(0.0, f64::max);
        if work > 0.0 { work / (end - self.jobs[0].submit) } else { 0.0 }
    }

    /// Skips the jobs that cannot run on this many processors.
    pub fn fit(&mut self, processors: usize) {
        self.skipped.without_width += self.jobs.extract_if(.., |job| job.width == 0).count();
        self.skipped.too_wide +=
            self.jobs.extract_if(.., |job| job.width as usize > processors).count();
    }

    /// The workload in which every job takes one slot.
    ///
    /// # Errors
    /// If a time is out of the simulator's range.
    pub fn one_slot_each(&self) -> Result<Workload, SimError> {
        Workload::from_records(
            self.jobs.iter().map(|job| job.record().with_requested(job.requested())),
        )
    }

    /// The workload in which every job takes its processors; [`fit`](Self::fit) the jobs first. A
    /// request counts as at least the run time, since a cluster ends the jobs that pass theirs.
    ///
    /// # Errors
    /// If a time or a width is out of the simulator's range.
    pub fn parallel(&self, run_times: RunTimes) -> Result<Workload, SimError> {
        Workload::from_records(self.jobs.iter().map(|job| {
            // A predictor that learns must not see the true run time in place of a request.
            let stand_in = (run_times == RunTimes::Requested).then_some(job.run_time);
            let request = job.requested().filter(|&time| time > 0.0).or(stand_in);
            let record = job.record().with_width(job.width as usize);
            record.with_requested(request.map(|time| time.max(job.run_time)))
        }))
    }
}
