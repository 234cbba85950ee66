//! Runs a plan on all the search's samples at once, redoing only the jobs that a move affects.
//!
//! In every sample a job waits for the same jobs as it does on the means. With one job at a time on
//! each machine that is exact. With slots or resources it is pessimistic, since a real job takes
//! whichever amount comes free first.

use allotment_core::{JobId, Machine, MachineId, Problem};

use super::plan::{Decoder, Plan};
use super::scenarios::Scenarios;
use allotment_core::follow::{Step, Time, Wait, first_fit, scale_for};

/// Times are scaled for at least this many ticks, since the next window may be far off.
const LONG_BATCH: f64 = 1e9;

/// A job's times in every sample.
#[derive(Clone, Default)]
struct Times {
    /// `None` if it is left out.
    machine: Option<MachineId>,
    waits: Vec<Wait>,
    starts: Vec<f32>,
    ends: Vec<f32>,
    /// The number of samples in which it is not on time.
    late: usize,
}

pub(super) struct Evaluator<'a> {
    problem: &'a Problem,
    scenarios: Scenarios,
    /// By job, the times in the plan last evaluated, and those that they replaced.
    times: Vec<Times>,
    replaced: Vec<Times>,
    changed: Vec<JobId>,
    is_changed: Vec<bool>,
    /// By job, whether another waits for its end, so that it cannot be the last.
    is_awaited: Vec<bool>,
    /// The end of the batch in each sample.
    pub(super) ends: Vec<f32>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(problem: &'a Problem, scenarios: Scenarios) -> Self {
        let (jobs, ends) = (problem.job_count(), vec![0.0; scenarios.count]);
        let times =
            vec![Times { starts: ends.clone(), ends: ends.clone(), ..Times::default() }; jobs];
        let [is_changed, is_awaited] = [vec![false; jobs], vec![false; jobs]];
        Self {
            problem,
            scenarios,
            replaced: times.clone(),
            times,
            changed: Vec::new(),
            is_changed,
            is_awaited,
            ends,
        }
    }

    /// Returns the work units spent.
    pub(super) fn evaluate(&mut self, decoder: &mut Decoder<'_>, plan: &Plan) -> u64 {
        self.changed.drain(..).for_each(|job| self.is_changed[job.index()] = false);
        self.is_awaited.fill(false);
        let (mut passes, mut links) = (0, 0);
        decoder.decode(plan, |step, waits| {
            let (machine, waits) = (waits.map(|_| step.machine), waits.unwrap_or_default());
            let old = &self.times[step.job.index()];
            let mut is_changed = old.machine != machine || old.waits != waits;
            for &wait in waits {
                if let Wait::StartOf(job) | Wait::EndOf(job, _) = wait {
                    is_changed |= self.is_changed[job.index()];
                    self.is_awaited[job.index()] |= matches!(wait, Wait::EndOf(..));
                }
            }
            links += 1 + waits.len();
            if is_changed {
                passes += self.redo(step, machine, waits);
            }
        });
        self.ends.fill(0.0);
        let last = self.times.iter().zip(&self.is_awaited);
        for (times, _) in last.filter(|&(times, &awaited)| times.machine.is_some() && !awaited) {
            raise(&mut self.ends, &times.ends, 0.0);
            passes += 1;
        }
        (15 * links + (passes + 2) * self.scenarios.count / 7) as u64
    }

    /// Panics unless the plan just evaluated has the times that a fresh evaluator gives it.
    pub(super) fn assert_as_rebuilt(&self, decoder: &mut Decoder<'_>, plan: &Plan) {
        let mut fresh = Self::new(self.problem, self.scenarios.clone());
        fresh.evaluate(decoder, plan);
        assert!(self.ends == fresh.ends, "the ends differ from a rebuild");
        for (job, (own, fresh)) in self.times.iter().zip(&fresh.times).enumerate() {
            let [own, fresh] =
                [own, fresh].map(|it| Some((it.machine?, &it.starts, &it.ends, it.late)));
            assert!(own == fresh, "the times of job {job} differ from a rebuild");
        }
    }

    /// Goes back to the plan before the last one. [`ends`](Self::ends) is not restored.
    pub(super) fn undo(&mut self) {
        for job in &self.changed {
            std::mem::swap(&mut self.times[job.index()], &mut self.replaced[job.index()]);
        }
    }

    /// Returns the number of passes over the samples.
    fn redo(&mut self, step: &Step, machine: Option<MachineId>, waits: &[Wait]) -> usize {
        let job = step.job.index();
        let new = &mut self.replaced[job];
        new.machine = machine;
        waits.clone_into(&mut new.waits);
        let mut passes = 0;
        if machine.is_some() {
            let fixed =
                waits.iter().map(|wait| if let Wait::Until(time) = wait { *time } else { 0 });
            new.starts.fill(fixed.max().unwrap_or(0) as f32);
            for &wait in waits {
                match wait {
                    Wait::Until(_) => {}
                    Wait::StartOf(other) => {
                        raise(&mut new.starts, &self.times[other.index()].starts, 0.0)
                    }
                    Wait::EndOf(other, transfer) => {
                        raise(&mut new.starts, &self.times[other.index()].ends, transfer as f32);
                    }
                }
            }
            let stretches =
                self.scenarios.jobs[job].iter().zip(&self.scenarios.machines[step.machine.index()]);
            let mean = step.duration as f32;
            let runs =
                new.starts.iter_mut().zip(&mut new.ends).zip(stretches.map(|(a, b)| mean * a * b));
            let deadline = self.problem.deadline(step.job);
            let has_windows = step.has_windows;
            if has_windows {
                let host = &self.problem.machines()[step.machine.index()];
                runs.for_each(|((start, end), duration)| {
                    (*start, *end) = fit(host, *start, duration)
                });
            } else {
                runs.for_each(|((start, end), duration)| *end = *start + duration);
            }
            let due = deadline.map_or(f32::MAX, |due| due as f32);
            new.late =
                if deadline.is_some() || has_windows { count_above(&new.ends, due) } else { 0 };
            if let Some(fixed) = self.problem.fixed_start(step.job) {
                new.late = new.late.max(count_above(&new.starts, fixed as f32));
            }
            passes =
                3 + waits.len() + usize::from(deadline.is_some()) + 15 * usize::from(has_windows);
        }
        std::mem::swap(&mut self.times[job], new);
        self.changed.push(step.job);
        self.is_changed[job] = true;
        passes
    }

    /// For each job, the share of the samples in which it is late; `None` if it is left out.
    pub(super) fn late_shares(&self) -> impl Iterator<Item = Option<f64>> {
        let count = self.scenarios.count as f64;
        self.times.iter().map(move |times| times.machine.map(|_| times.late as f64 / count))
    }

    /// The jobs that decide the end in one sample, from the last one backwards.
    pub(super) fn critical_path(&self, sample: usize) -> impl Iterator<Item = JobId> {
        let latest = |a: &(JobId, f32), b: &(JobId, f32)| a.1.total_cmp(&b.1);
        let placed =
            self.problem.job_ids().zip(&self.times).filter(|(_, times)| times.machine.is_some());
        let last = placed.map(|(job, times)| (job, times.ends[sample])).max_by(latest);
        let path = std::iter::successors(last, move |(job, _)| {
            let causes = self.times[job.index()].waits.iter().filter_map(|&wait| match wait {
                Wait::Until(_) => None,
                Wait::StartOf(job) => Some((job, self.times[job.index()].starts[sample])),
                Wait::EndOf(job, transfer) => {
                    Some((job, self.times[job.index()].ends[sample] + transfer as f32))
                }
            });
            causes.max_by(latest)
        });
        path.map(|(job, _)| job)
    }
}

/// A plain comparison, unlike `f32::max`, is one vector instruction.
fn raise(values: &mut [f32], floors: &[f32], lag: f32) {
    for (value, floor) in values.iter_mut().zip(floors) {
        *value = if *value > floor + lag { *value } else { floor + lag };
    }
}

pub(super) fn count_above(values: &[f32], limit: f32) -> usize {
    values.iter().map(|&value| u32::from(value > limit)).sum::<u32>() as usize
}

/// The start and the end of a job on a machine with windows.
fn fit(machine: &Machine, ready: f32, duration: f32) -> (f32, f32) {
    let scale = scale_for(f64::from(ready + duration).max(LONG_BATCH));
    let time = |ticks: f32| (ticks * scale as f32) as Time;
    let start =
        first_fit(machine, scale, time(ready), time(duration)).map(|it| it as f32 / scale as f32);
    start.map_or((ready, f32::INFINITY), |start| (start, start + duration))
}
