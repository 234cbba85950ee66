//! A mode for each job, within the budgets.

use allotment_core::{Job, JobId, JobMode, Mapping, ModeId, Placement, Problem, Schedule};

use crate::sequencing::model::{Instance, by_priority, float_key};

/// What is left of each budget, by its number.
#[derive(Clone, Debug)]
pub(super) struct Balances(Vec<u64>);

impl Balances {
    pub(super) fn new(problem: &Problem) -> Self {
        let mut left = vec![0; problem.budgets().last().map_or(0, |last| last.0.index() + 1)];
        problem.budgets().iter().for_each(|&(budget, amount)| left[budget.index()] = amount);
        Self(left)
    }

    pub(super) fn cover(&self, mode: JobMode) -> bool {
        mode.spends().iter().all(|&(budget, amount)| amount <= self.0[budget.index()])
    }

    /// Pays for the mode if it can.
    fn pay(&mut self, mode: JobMode) -> bool {
        let is_covered = self.cover(mode);
        for &(budget, amount) in mode.spends().iter().filter(|_| is_covered) {
            self.0[budget.index()] -= amount;
        }
        is_covered
    }
}

/// By job; `None` for one that no money is left for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Selection(Vec<Option<ModeId>>);

impl Selection {
    /// Pays for the jobs of `first` in their modes, and then for the others in this order:
    /// in the wished mode, or else in the shortest that is covered.
    pub(super) fn new(
        instance: &Instance,
        first: impl IntoIterator<Item = (JobId, ModeId)>,
        order: Vec<u32>,
        wish: impl Fn(usize) -> Option<ModeId>,
    ) -> Self {
        let problem = instance.problem;
        let (mut balances, mut modes) = (Balances::new(problem), vec![None; problem.job_count()]);
        let usable = |job, id| problem.mode(job, id).filter(|it| it.options().next().is_some());
        for (job, id) in first {
            if job.index() < modes.len() && modes[job.index()].is_none() {
                let is_paid = usable(job, id).is_some_and(|mode| balances.pay(mode));
                modes[job.index()] = is_paid.then_some(id);
            }
        }
        for job in order.into_iter().map(|job| JobId::new(job as usize)) {
            let is_cut_off =
                problem.predecessors(job).iter().any(|it| modes[it.job.index()].is_none());
            if modes[job.index()].is_some() || is_cut_off {
                continue;
            }
            let covered = |&id: &ModeId| usable(job, id).is_some_and(|mode| balances.cover(mode));
            let shortest = |&id: &ModeId| usable(job, id)?.options().map(|option| option.1).min();
            let all = (0..problem.modes(job).len()).map(ModeId::new);
            let id = wish(job.index())
                .filter(covered)
                .or_else(|| all.filter(covered).min_by_key(shortest));
            modes[job.index()] =
                id.filter(|&id| usable(job, id).is_some_and(|it| balances.pay(it)));
        }
        Self(modes)
    }

    pub(super) fn mode(&self, job: usize) -> Option<ModeId> {
        self.0.get(job).copied().flatten()
    }

    /// With the modes of these entries, as far as they are still possible.
    pub(super) fn keeping(&self, instance: &Instance, entries: &[Placement]) -> Self {
        let first = entries.iter().map(|entry| (entry.job, entry.mode));
        Self::new(instance, first, by_worth(instance, || 1.0), |job| self.mode(job))
    }

    /// The problem with each job held to its mode, and without budgets.
    pub(super) fn problem(&self, problem: &Problem) -> Problem {
        let fixed = problem.map(&Held { problem, modes: &self.0 }).build();
        fixed.expect("a problem is within the limits in any of its modes")
    }

    /// A schedule of [`problem`](Self::problem) as one of the problem itself.
    pub(super) fn schedule(&self, problem: &Problem, fixed: &Schedule) -> Schedule {
        let entry = |entry: &Placement| Some(entry.in_mode(self.0[entry.job.index()]?));
        Schedule::from_placements(problem, fixed.placed().iter().filter_map(entry))
    }
}

/// The live jobs by falling weight for their share of the budgets. A job counts as part of its best
/// successor where that raises its worth. `factor` varies each job's share.
pub(super) fn by_worth(instance: &Instance, mut factor: impl FnMut() -> f64) -> Vec<u32> {
    let problem = instance.problem;
    let share = |mode: JobMode| {
        let limit = |budget| problem.budget(budget).unwrap_or(0).max(1) as f64;
        mode.spends().iter().map(|&(budget, amount)| amount as f64 / limit(budget)).sum::<f64>()
    };
    let mut chains = vec![(0.0, 0.0); instance.jobs.len()];
    let price = |(weight, cost): (f64, f64)| cost / (weight + 1e-3);
    for job in instance.live_jobs().rev() {
        let data = &instance.jobs[job];
        let own = (
            data.weight as f64,
            factor() * problem.modes(JobId::new(job)).map(share).fold(f64::MAX, f64::min),
        );
        let next = data.successors.iter().map(|link| chains[link.job.index()]);
        let joined = next.map(|next: (f64, f64)| (own.0 + next.0, own.1 + next.1));
        chains[job] = joined.fold(own, |best, it| if price(it) < price(best) { it } else { best });
    }
    by_priority(instance, |job| float_key(price(chains[job])))
}

struct Held<'s> {
    problem: &'s Problem,
    modes: &'s [Option<ModeId>],
}

impl Mapping for Held<'_> {
    fn jobs(&self, problem: &Problem) -> Vec<(JobId, Option<ModeId>)> {
        // A job that is held to a mode that it lacks may run nowhere.
        let mode = |job: JobId| self.modes[job.index()].unwrap_or(ModeId::new(Problem::MAX_MODES));
        problem.job_ids().map(|job| (job, Some(mode(job)))).collect()
    }

    fn job(&self, id: JobId, job: Job) -> Job {
        let mode = self.modes[id.index()].and_then(|mode| self.problem.mode(id, mode));
        let spends = mode.into_iter().flat_map(JobMode::spends);
        spends.fold(job, |job, &(budget, _)| job.with_spend(budget, 0))
    }
}
