//! Planning and promising from a history of run times.

mod commands;
mod model;
mod report;
mod run;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::Read;
use std::sync::Mutex;
use std::time::Duration;

use crate::io::{self, Batch, JobRow, PastRun, ReadOptions, RunTimes, WarmStart};
use crate::risk::{Estimate, Estimator, JobProfile, retimed};
use crate::{Error, JobId, MachineId, Schedule};
use commands::Commands;
pub use report::{ByTime, CriticalJob, DeadlineRisk, EndQuantile, Odds, RiskReport};
pub use run::{NoPromise, RunSnapshot};

/// A shorter wait in a queue counts as this many seconds, which is as finely as Slurm tells.
const SHORTEST_WAIT: f64 = 1.0;
/// A stated duration is contradicted if nine runs in ten take over this times as long.
const CONTRADICTION: f64 = 1.2;

/// What past runs say about a batch: how long its jobs take, and how sure an end is.
///
/// ```
/// use allotment::io::ReadOptions;
/// use allotment::{Budget, RunHistory, SolveOptions, solve_batch};
///
/// let table = "run,kind,duration\nmon,build,300\nmon,test,95\ntue,build,330\ntue,test,110\n\
///              wed,build,290\nwed,test,90\n";
/// let history = RunHistory::read(table.as_bytes())?;
/// let jobs = "job,kind\nb1,build\nb2,build\nt1,test\nt2,test\n";
/// let batch = history.read_batch(jobs.as_bytes(), &ReadOptions::new().with_machines(2))?;
///
/// let model = history.risk_model(&batch).with_confidence(0.95);
/// let options = SolveOptions::new().with_risk_model(model).with_budget(Budget::work(1_000_000));
/// let solution = solve_batch(batch, &options)?;
/// assert!(solution.risk_report().unwrap().promise.unwrap() > solution.makespan());
/// # Ok::<(), allotment::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RunHistory {
    run_times: Estimator,
    /// Waits in a cluster's queue, by the kind of the job.
    waits: Estimator,
    /// The number of each run's name.
    runs: HashMap<String, u64>,
    commands: Commands,
    learned: usize,
    warnings: Vec<String>,
}

impl RunHistory {
    /// A history without runs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads what [`RunTimes::read`] does, and keeps only what its [`Estimator`] remembers.
    ///
    /// # Errors
    /// If reading fails, or the content is malformed, ambiguous or past a limit.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        let (mut history, mut fault) = (Self::new(), None);
        let warnings = RunTimes::read_each(input, |run| {
            fault = fault.take().or(history.learn(&run).err());
        })?;
        fault.map_or(Ok(Self { warnings, ..history }), Err)
    }

    /// Learns from one more job, unless it failed. This only stores it.
    ///
    /// # Errors
    /// If a time or the size is negative, above 1e100 or not a number.
    pub fn learn(
        &mut self,
        PastRun { job, seconds, is_success, .. }: &PastRun,
    ) -> Result<(), Error> {
        let run = job.run.as_ref().map(|name| {
            let next = self.runs.len() as u64;
            self.runs
                .get(name)
                .copied()
                .unwrap_or_else(|| *self.runs.entry(name.clone()).or_insert(next))
        });
        if let Some(wait) = job.wait {
            let wait = if (0.0..SHORTEST_WAIT).contains(&wait) { SHORTEST_WAIT } else { wait };
            self.waits.learn(JobProfile::new(&job.kind).with_run(run), wait)?;
        }
        if *is_success {
            let is_changed = self.commands.is_changed(job);
            self.run_times.learn(profile(job).with_run(run).with_change(is_changed), *seconds)?;
            self.commands.record(job);
            self.learned += 1;
        }
        Ok(())
    }

    /// How many jobs it has learned from.
    pub fn len(&self) -> usize {
        self.learned
    }

    /// Whether it has learned from none.
    pub fn is_empty(&self) -> bool {
        self.learned == 0
    }

    /// What the reader assumed or passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The estimator of run times, in seconds.
    pub fn estimator(&self) -> &Estimator {
        &self.run_times
    }

    /// The run time of a row of a table of jobs, in seconds; `None` if the history is empty.
    pub fn estimate(&self, job: &JobRow) -> Option<Estimate> {
        self.run_times.estimate(profile(job))
    }

    /// As [`Batch::read`], but a job without a duration gets its estimated mean on each machine. On
    /// a machine that the history does not name, that for any machine is divided by its speed.
    ///
    /// # Errors
    /// As `Batch::read`, and if such a job meets an empty history.
    pub fn read_batch(&self, input: impl Read, options: &ReadOptions) -> Result<Batch, io::Error> {
        // All machines that the history does not know share one estimate, and there may be thousands.
        let latest = Mutex::new(None::<(String, Option<f64>, Estimate)>);
        // The copy keeps the fit, if that is made first.
        self.run_times.estimate(JobProfile::new(""));
        let run_times = self.run_times.clone();
        let options = options.clone().with_estimate(move |kind, size, machine, speed| {
            let job = JobProfile::new(kind).with_size(size);
            if run_times.knows_machine(machine) {
                return run_times.estimate(job.with_machine(machine)).map(|it| (it.mean, it.cv));
            }
            let mut latest = latest.lock().ok()?;
            if latest.as_ref().is_none_or(|known| (&*known.0, known.1) != (kind, size)) {
                *latest = Some((kind.to_owned(), size, run_times.estimate(job)?));
            }
            latest.as_ref().map(|(.., anywhere)| (anywhere.mean / speed, anywhere.cv))
        });
        Batch::read(input, &options)
    }

    /// As [`io::read_schedule`], but a plan that was made from an earlier state of the history is
    /// [laid out again](retimed) on today's estimates. Also says whether it was.
    ///
    /// # Errors
    /// If the file is no schedule, or does not fit the batch for another reason.
    pub fn read_plan(
        &self,
        batch: &Batch,
        input: impl Read,
    ) -> Result<(Schedule, bool), io::Error> {
        let problem = batch.problem();
        if !problem.job_ids().any(|job| batch.is_estimated(job)) {
            return Ok((io::read_schedule(batch, input)?, false));
        }
        let mut file = Vec::new();
        input.take(io::limits::MAX_BYTES as u64 + 1).read_to_end(&mut file)?;
        io::read_schedule(batch, &file[..]).map(|schedule| (schedule, false)).or_else(|misfit| {
            let plan = WarmStart::read(batch, &file[..]).ok().filter(|it| it.warnings().is_empty());
            let today = plan.and_then(|plan| retimed(problem, plan.schedule()).ok());
            today.map(|schedule| (schedule, true)).ok_or(misfit)
        })
    }

    /// The run time to plan with: the job's duration, unless it has none or the history contradicts
    /// it. `None` if the job may not run there, or has no duration and the history is empty.
    pub fn expected(&self, batch: &Batch, job: JobId, machine: MachineId) -> Option<Duration> {
        let stated = batch.problem().duration(job, machine)? as f64 * seconds_per_tick(batch);
        let estimate = self.estimate_on(batch, job, machine);
        let seconds = match batch.is_estimated(job) {
            true => estimate?.mean,
            false => {
                let is_longer = |it: &Estimate| it.median.powi(2) / it.p90 > CONTRADICTION * stated;
                let is_known = |it: &Estimate| it.runs > 0 && !self.is_changed(batch, job);
                estimate.filter(is_longer).filter(is_known).map_or(stated, |it| it.mean)
            }
        };
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    }

    fn estimate_on(&self, batch: &Batch, job: JobId, machine: MachineId) -> Option<Estimate> {
        let (name, speed) = self.place(batch, machine);
        let mut estimate = self.run_times.estimate(profile_in(batch, job).with_machine(name))?;
        for time in [&mut estimate.mean, &mut estimate.median, &mut estimate.p90] {
            *time /= speed;
        }
        Some(estimate)
    }

    /// The machine's name if the history knows it, and the speed by which to divide its estimates.
    fn place<'a>(&self, batch: &'a Batch, machine: MachineId) -> (Option<&'a str>, f64) {
        let name = batch.machine_name(machine);
        if self.run_times.knows_machine(name) {
            return (Some(name), 1.0);
        }
        (None, batch.speed(machine))
    }

    fn is_changed(&self, batch: &Batch, job: JobId) -> bool {
        batch.command(job).is_some() && self.commands.is_changed(&JobRow::of(batch, job))
    }
}

fn profile(job: &JobRow) -> JobProfile<'_> {
    JobProfile::new(&job.kind).with_machine(job.machine.as_deref()).with_size(job.size)
}

fn kind_of(batch: &Batch, job: JobId) -> &str {
    batch.kind(job).unwrap_or(batch.job_name(job))
}

fn profile_in(batch: &Batch, job: JobId) -> JobProfile<'_> {
    JobProfile::new(kind_of(batch, job)).with_size(batch.size(job))
}

/// A file that names no unit counts in seconds, as a history does.
fn seconds_per_tick(batch: &Batch) -> f64 {
    batch.time_scale().to_f64(1) * batch.seconds_per_unit().unwrap_or(1.0)
}
