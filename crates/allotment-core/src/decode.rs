//! Turns a scheduler's choices into a [`Schedule`] of the whole model.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::constraints::earliest_times;
use crate::follow::{Choice, Follower, Interval, Step};
use crate::{
    BudgetId, JobId, JobMode, Lane, MachineId, ModeId, Placement, Problem, Reason, Schedule, Ticks,
    Unplaced,
};

impl Schedule {
    /// The schedule in which each job runs on the machine and from the time that `start_of` gives,
    /// in its first mode, or is left out for `None`. It numbers the slots, marks late jobs and finds
    /// the reason for each job left out. It checks nothing; [`verify`](crate::verify) does.
    pub fn from_starts(
        problem: &Problem,
        mut start_of: impl FnMut(JobId) -> Option<(MachineId, Ticks)>,
    ) -> Self {
        let placement = |job| {
            let (machine, start) = start_of(job)?;
            let duration = problem.mode(job, ModeId::default())?.duration(machine)?;
            Some(Placement::new(job, machine, 0, start, start.saturating_add(duration)))
        };
        Self::completed(problem, problem.job_ids().filter_map(placement).collect(), |_| true)
    }

    /// As [`from_starts`](Self::from_starts), for a scheduler that chooses modes, or the slots of
    /// machines with set-ups. Other slots are numbered afresh.
    pub fn from_placements(problem: &Problem, placed: impl IntoIterator<Item = Placement>) -> Self {
        let is_known = |entry: &Placement| {
            entry.job.index() < problem.job_count()
                && entry.machine.index() < problem.machine_count()
        };
        let placed = placed.into_iter().filter(is_known).collect();
        Self::completed(problem, placed, |machine| problem.setups(machine).is_none())
    }

    fn completed(
        problem: &Problem,
        mut placed: Vec<Placement>,
        is_numbered: impl Fn(MachineId) -> bool,
    ) -> Self {
        for entry in &mut placed {
            entry.late = problem.deadline(entry.job).is_some_and(|deadline| entry.end > deadline);
        }
        let unplaced = left_out(problem, &placed);
        placed.sort_unstable_by_key(|entry| (entry.machine, entry.start, entry.end, entry.job));
        let on_machines = placed.chunk_by_mut(|a, b| a.machine == b.machine);
        for entries in on_machines.filter(|entries| is_numbered(entries[0].machine)) {
            number_slots(problem, entries);
        }
        Self::new(placed, unplaced)
    }
}

/// What is left of each budget.
struct Balances(BTreeMap<BudgetId, u64>);

impl Balances {
    fn new(problem: &Problem) -> Self {
        Self(problem.budgets().iter().copied().collect())
    }

    /// A budget that cannot pay for the mode.
    fn short_of(&self, mode: JobMode) -> Option<BudgetId> {
        mode.spends().iter().find(|(budget, amount)| self.0[budget] < *amount).map(|spend| spend.0)
    }

    fn pay(&mut self, mode: JobMode) {
        for &(budget, amount) in mode.spends() {
            self.0.entry(budget).and_modify(|left| *left = left.saturating_sub(amount));
        }
    }
}

/// Gives the entries of one machine, which come by start, each the lowest free slot.
fn number_slots(problem: &Problem, entries: &mut [Placement]) {
    let machine = &problem.machines()[entries[0].machine.index()];
    let mut slot_count = machine.busy_times().len();
    let mut busy: BinaryHeap<_> =
        (0..slot_count).map(|slot| Reverse((machine.busy_until(slot), slot))).collect();
    let mut free = BinaryHeap::new();
    for entry in entries {
        while let Some(&Reverse((_, slot))) = busy.peek().filter(|first| first.0.0 <= entry.start) {
            busy.pop();
            free.push(Reverse(slot));
        }
        entry.slot = free.pop().map_or(slot_count, |slot| slot.0);
        slot_count = slot_count.max(entry.slot + 1);
        busy.push(Reverse((entry.end, entry.slot)));
    }
}

fn left_out(problem: &Problem, placed: &[Placement]) -> Vec<Unplaced> {
    if placed.len() == problem.job_count() {
        return Vec::new();
    }
    let mut is_out = vec![true; problem.job_count()];
    placed.iter().for_each(|entry| is_out[entry.job.index()] = false);
    let earliest = earliest_times(problem);
    let mut balances = Balances::new(problem);
    placed.iter().filter_map(|it| problem.mode(it.job, it.mode)).for_each(|it| balances.pay(it));
    let lacking = |job| {
        let usable = problem.modes(job).filter(|mode| mode.options().next().is_some());
        usable.map(|mode| balances.short_of(mode)).reduce(|a, b| b.and(a)).flatten()
    };
    let reason = |job| match problem.predecessors(job).iter().find(|link| is_out[link.job.index()])
    {
        Some(link) => Reason::PredecessorLeftOut { predecessor: link.job },
        None => match Reason::in_chain(problem, job, earliest[job.index()]) {
            Reason::CrowdedOut => {
                lacking(job).map_or(Reason::CrowdedOut, |budget| Reason::OverBudget { budget })
            }
            reason => reason,
        },
    };
    let out = problem.job_ids().filter(|job| is_out[job.index()]);
    out.map(|job| Unplaced { job, reason: reason(job) }).collect()
}

/// Serial schedule generation for [`Schedule::from_lanes`]. No job overtakes one that was started
/// before it in its lane or on one of its resources, which keeps the cost near linear.
pub(crate) fn serial_schedule(
    problem: &Problem,
    mut lane_of: impl FnMut(JobId) -> Option<usize>,
) -> Schedule {
    let due = |job| problem.fixed_start(job).or(problem.deadline(job)).unwrap_or(Ticks::MAX);
    let key = |job| Reverse((due(job), problem.release(job), job));
    let mut waits_for: Vec<_> =
        problem.job_ids().map(|job| problem.predecessors(job).len()).collect();
    let mut ready: BinaryHeap<_> =
        problem.job_ids().filter(|job| waits_for[job.index()] == 0).map(key).collect();
    let mut decoder = Decoder::new(problem);
    while let Some(Reverse((.., job))) = ready.pop() {
        if lane_of(job).and_then(|lane| decoder.place(job, lane)).is_none() {
            continue;
        }
        for link in problem.successors(job) {
            waits_for[link.job.index()] -= 1;
            if waits_for[link.job.index()] == 0 {
                ready.push(key(link.job));
            }
        }
    }
    Schedule::from_placements(problem, decoder.placed)
}

struct Decoder<'a> {
    problem: &'a Problem,
    follower: Follower<'a>,
    lane_clocks: Vec<Ticks>,
    balances: Balances,
    placed: Vec<Placement>,
}

impl<'a> Decoder<'a> {
    fn new(problem: &'a Problem) -> Self {
        let lane_clocks = problem.lanes().iter().map(|lane| lane.opens).collect();
        let (follower, balances) = (Follower::without_slots(problem), Balances::new(problem));
        Self { problem, follower, lane_clocks, balances, placed: Vec::new() }
    }

    /// The job's predecessors must be placed.
    fn place(&mut self, job: JobId, at: usize) -> Option<()> {
        let modes = (0..self.problem.modes(job).len()).map(ModeId::new);
        let (step, entry) =
            modes.filter_map(|mode| self.fit(job, mode, at)).min_by_key(|(_, it)| it.end)?;
        let Placement { machine, start, end, mode, .. } = entry;
        if self.problem.machines()[machine.index()].slot_limit().is_some() {
            self.lane_clocks[at] = end;
        }
        self.follower.start(&step, Interval { machine, start, end });
        self.balances.pay(self.problem.mode(job, mode)?);
        self.placed.push(entry);
        Some(())
    }

    fn fit(&mut self, job: JobId, mode: ModeId, at: usize) -> Option<(Step, Placement)> {
        let (problem, &Lane { machine, slot, closes, .. }) =
            (self.problem, self.problem.lanes().get(at)?);
        problem.mode(job, mode).filter(|&way| self.balances.short_of(way).is_none())?;
        let step = self.follower.step(Choice { job, machine, mode, slot: Some(slot) }, 0)?;
        let start = self.follower.ready(&step).max(self.lane_clocks[at]);
        let end = start + step.duration;
        let is_in_time = end <= closes.min(problem.hard_deadline(job).unwrap_or(Ticks::MAX))
            && problem.fixed_start(job).is_none_or(|fixed| start == fixed);
        is_in_time.then(|| (step, Placement::new(job, machine, slot, start, end).in_mode(mode)))
    }
}
