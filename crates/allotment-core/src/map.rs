//! Copies a problem with changes. This is the one place that copies the model rule by rule.

use crate::constraints::Constraints;
use crate::job::Conditions;
use crate::{
    Job, JobId, JobMode, Link, Machine, MachineId, Mode, ModeId, Problem, ProblemBuilder,
    ProblemError, RunTime, Ticks,
};

/// What [`Problem::map`] changes. By default that is nothing. The ids that its methods get are those
/// of the old problem.
#[allow(unused_variables, reason = "the names document the arguments")]
pub trait Mapping {
    /// The machines of the copy. One may come several times, or not at all.
    fn machines(&self, problem: &Problem) -> Vec<MachineId> {
        problem.machine_ids().collect()
    }

    /// The jobs of the copy, each with the mode that it is held to, if any. A dependency on a job
    /// that is not among them is dropped, and one on a repeated job goes to its first copy.
    fn jobs(&self, problem: &Problem) -> Vec<(JobId, Option<ModeId>)> {
        problem.job_ids().map(|job| (job, None)).collect()
    }

    /// A time from which something may run: a release, or the end of a wait or of earlier work.
    fn opening(&self, time: Ticks) -> Ticks {
        time
    }

    /// A time by which something must end.
    fn closing(&self, time: Ticks) -> Ticks {
        time
    }

    /// A fixed start. `None` lets the job start at any time.
    fn fixed_start(&self, time: Ticks) -> Option<Ticks> {
        Some(time)
    }

    /// The run time of a job in one of its modes.
    fn run_time(&self, job: JobId, mode: ModeId, run_time: RunTime) -> RunTime {
        run_time
    }

    /// A transfer, a lag or a set-up time.
    fn wait(&self, time: Ticks) -> Ticks {
        time
    }

    /// A job's link to a predecessor, after [`wait`](Self::wait). `None` drops it.
    fn link(&self, job: JobId, link: Link) -> Option<Link> {
        Some(link)
    }

    /// The copy of a machine, after every other change.
    fn machine(&self, id: MachineId, machine: Machine) -> Machine {
        machine
    }

    /// The copy of a job, after every other change. It names machines and jobs by their new ids.
    fn job(&self, id: JobId, job: Job) -> Job {
        job
    }
}

impl Problem {
    /// A builder that holds this problem with every rule kept, as changed by `how`.
    ///
    /// ```
    /// use allotment_core::{Job, Machine, MachineId, Mapping, Problem};
    ///
    /// struct Copies(usize);
    /// impl Mapping for Copies {
    ///     fn machines(&self, _: &Problem) -> Vec<MachineId> {
    ///         vec![MachineId::new(0); self.0]
    ///     }
    /// }
    /// let one = Problem::builder([Machine::new()]).jobs([Job::with_durations([5])]).build()?;
    /// assert_eq!(one.map(&Copies(3)).build()?.machine_count(), 3);
    /// # Ok::<(), allotment_core::ProblemError>(())
    /// ```
    pub fn map(&self, how: &impl Mapping) -> ProblemBuilder {
        // No `..`, so that a new rule cannot be lost. `Copier::job` takes the tables by job.
        let Constraints {
            objective,
            shared,
            holds,
            budgets,
            setups,
            releases: _,
            fixed_starts: _,
            inputs: _,
            predecessors: _,
            needs: _,
            requires: _,
            spends: _,
            modes: _,
            families: _,
            successors: _,
            order: _,
            has_machine_without_slot_limit: _,
        } = &self.constraints;
        let (mut machines, mut jobs) = (how.machines(self), how.jobs(self));
        machines.retain(|id| id.index() < self.machine_count());
        jobs.retain(|job| job.0.index() < self.job_count());
        let machine = |&id: &MachineId| how.machine(id, self.machines[id.index()].map(how));
        let mut builder = Self::builder(machines.iter().map(machine))
            .objective(*objective)
            .setups(setups.map(|time| how.wait(time)));
        for &(resource, capacity) in shared {
            builder = builder.shared(resource, capacity);
        }
        for hold in holds {
            builder = builder.held(hold.resource, hold.amount, how.opening(hold.until));
        }
        for &(budget, amount) in budgets {
            builder = builder.budget(budget, amount);
        }
        let copier = Copier::new(self, how, machines, &jobs);
        builder.jobs(jobs.iter().map(|&(job, mode)| how.job(job, copier.job(job, mode))))
    }

    /// The same problem with each job's durations, or its work, multiplied by a factor and rounded.
    ///
    /// # Errors
    /// If times could then overflow.
    pub fn stretched(&self, factor: impl Fn(JobId) -> f64) -> Result<Self, ProblemError> {
        struct Stretch<F>(F);
        impl<F: Fn(JobId) -> f64> Mapping for Stretch<F> {
            fn run_time(&self, job: JobId, _: ModeId, run_time: RunTime) -> RunTime {
                match self.0(job) {
                    1.0 => run_time,
                    factor => run_time.map(|size| (size as f64 * factor).round() as u64),
                }
            }
        }
        self.map(&Stretch(factor)).build()
    }
}

struct Copier<'a, M> {
    problem: &'a Problem,
    how: &'a M,
    /// By new machine, the old one; and by old machine, the new ones.
    originals: Vec<MachineId>,
    copies: Vec<Vec<MachineId>>,
    /// By old job.
    first_copy: Vec<Option<JobId>>,
}

impl<'a, M: Mapping> Copier<'a, M> {
    fn new(
        problem: &'a Problem,
        how: &'a M,
        originals: Vec<MachineId>,
        jobs: &[(JobId, Option<ModeId>)],
    ) -> Self {
        let mut copies = vec![Vec::new(); problem.machine_count()];
        for (new, old) in originals.iter().enumerate() {
            copies[old.index()].push(MachineId::new(new));
        }
        let mut first_copy = vec![None; problem.job_count()];
        for (new, (old, _)) in jobs.iter().enumerate() {
            first_copy[old.index()].get_or_insert(JobId::new(new));
        }
        Self { problem, how, originals, copies, first_copy }
    }

    fn job(&self, id: JobId, held_to: Option<ModeId>) -> Job {
        let (problem, how) = (self.problem, self.how);
        let nowhere = || Mode::new(RunTime::Only(Vec::new()));
        let mode = |at| problem.mode(id, at).map_or_else(nowhere, |mode| self.mode(id, at, mode));
        let (own, modes) = match held_to {
            None if problem.has_modes(id) => {
                (nowhere(), (0..problem.modes(id).len()).map(ModeId::new).map(mode).collect())
            }
            _ => (mode(held_to.unwrap_or_default()), Vec::new()),
        };
        let Mode { run_time, needs, requires, spends } = own;
        let (mut release, mut inputs) = (how.opening(problem.release(id)), Vec::new());
        for &(machine, arrives) in problem.inputs(id) {
            match self.copies[machine.index()].first() {
                Some(&copy) => inputs.push((copy, how.opening(arrives))),
                None => release = release.max(how.opening(arrives)),
            }
        }
        let after = problem.predecessors(id).iter().filter_map(|&Link { job, transfer, lag }| {
            let link =
                how.link(id, Link { job, transfer: how.wait(transfer), lag: how.wait(lag) })?;
            Some(Link { job: (*self.first_copy.get(link.job.index())?)?, ..link })
        });
        let conditions = Conditions {
            release,
            fixed_start: problem.fixed_start(id).and_then(|time| how.fixed_start(time)),
            inputs,
            after: after.collect(),
            needs,
            requires,
            spends,
            modes,
            family: problem.family(id),
        };
        Job {
            run_time,
            deadline: problem.deadline(id).map(|time| how.closing(time)),
            weight: problem.weight(id),
            conditions: Some(Box::new(conditions)),
        }
    }

    fn mode(&self, job: JobId, at: ModeId, mode: JobMode) -> Mode {
        let run_time = match self.how.run_time(job, at, mode.run_time()) {
            RunTime::Row(row) => {
                let time = |old: &MachineId| row.get(old.index()).copied().flatten();
                RunTime::Row(self.originals.iter().map(time).collect())
            }
            RunTime::Only(options) => {
                let copied = options.into_iter().flat_map(|(old, time)| {
                    self.copies.get(old.index()).into_iter().flatten().map(move |&new| (new, time))
                });
                RunTime::Only(copied.collect())
            }
            one_number @ (RunTime::Fixed(_) | RunTime::Work(_)) => one_number,
        };
        Mode {
            run_time,
            needs: mode.needs().to_vec(),
            requires: mode.requires().to_vec(),
            spends: mode.spends().to_vec(),
        }
    }
}
