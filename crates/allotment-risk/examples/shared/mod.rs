//! Plans a batch from a history, and gives its promise.

use allotment_core::{Job, Machine, Problem, Schedule};
use allotment_risk::{Estimator, JobProfile, RiskModel, UncertainJob};

/// The result of an experiment.
pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const TICKS_PER_SECOND: f64 = 1000.0;

/// Each job's machine, and the promise in seconds.
pub(crate) struct Promised {
    machines: Vec<usize>,
    pub(crate) promise: f64,
}

impl Promised {
    /// Puts each job, longest first, on the machine where it ends first.
    pub(crate) fn new(
        estimator: &Estimator,
        kinds: &[&str],
        machines: &[&str],
        samples: usize,
    ) -> Result<Self> {
        let profile =
            |job: usize, at: usize| JobProfile::new(kinds[job]).with_machine(machines[at]);
        let mean = |job, at| estimator.estimate(profile(job, at)).map_or(0.0, |it| it.mean);
        let mut order = Vec::from_iter(0..kinds.len());
        order.sort_by(|&a, &b| mean(b, 0).total_cmp(&mean(a, 0)));
        let (mut loads, mut chosen) = (vec![0.0; machines.len()], vec![0; kinds.len()]);
        for job in order {
            let ends = (0..machines.len()).map(|at| (loads[at] + mean(job, at), at));
            let (end, at) =
                ends.min_by(|a: &(f64, _), b| a.0.total_cmp(&b.0)).ok_or("no machine")?;
            (loads[at], chosen[job]) = (end, at);
        }
        let mut batch = Problem::builder(vec![Machine::new(); machines.len()]);
        for (job, &at) in chosen.iter().enumerate() {
            batch.add_job(Job::with_duration((TICKS_PER_SECOND * mean(job, at)).ceil() as u64));
        }
        let problem = batch.build()?;
        let schedule = Schedule::from_lanes(&problem, |job| Some(chosen[job.index()]));
        let jobs = chosen.iter().enumerate().map(|(job, &at)| UncertainJob::new(profile(job, at)));
        let model = RiskModel::from_history(estimator, jobs).with_samples(samples);
        let promise = model.assess(&problem, &schedule)?.promise().ok_or("no promise")?;
        Ok(Self { machines: chosen, promise: promise / TICKS_PER_SECOND })
    }

    /// When the plan ends with these run times. This shares no code with the library.
    pub(crate) fn end(&self, run_times: &[f64]) -> f64 {
        let mut loads = vec![0.0; self.machines.iter().max().map_or(0, |last| last + 1)];
        self.machines.iter().zip(run_times).for_each(|(&at, time)| loads[at] += time);
        loads.into_iter().fold(0.0, f64::max)
    }
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
