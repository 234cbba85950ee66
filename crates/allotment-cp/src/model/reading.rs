//! From a problem to its model.

use std::collections::BTreeMap;

use allotment_core::{
    JobId, JobMode, MachineId, Meter, ModeId, Problem, ResourceId, Schedule, Ticks,
};

use super::{Link, Model, Resource, Scale, Setups, Task, Way};
use crate::tuning::{MOST_JOBS, MOST_SETUP_STEPS, MOST_WAYS, MOST_WINDOWS, work};

/// By owner and kind, the position of each resource: no owner if it is shared, and no kind for slots.
type Resources = BTreeMap<(Option<MachineId>, Option<ResourceId>), usize>;

pub(crate) fn is_small_enough(problem: &Problem) -> bool {
    let ways = || problem.job_ids().flat_map(|job| options(problem, job));
    let windows = |machine: MachineId| problem.machines()[machine.index()].windows().len();
    problem.job_count() <= MOST_JOBS
        && ways().nth(MOST_WAYS).is_none()
        && ways().map(|way| windows(way.1)).sum::<usize>() <= MOST_WINDOWS
        && setup_steps(problem) <= MOST_SETUP_STEPS
}

fn setup_steps(problem: &Problem) -> u64 {
    let machines = problem.machine_ids().filter(|&machine| Setups::are_stated(problem, machine));
    machines.map(|machine| (Setups::shortest(problem, machine).len() as u64).pow(3)).sum()
}

/// The job's modes, each with the machines that can run it and its duration there.
pub(super) fn options(
    problem: &Problem,
    job: JobId,
) -> impl Iterator<Item = (ModeId, MachineId, Ticks)> {
    let modes = problem.modes(job).enumerate();
    modes.flat_map(|(at, mode)| {
        mode.options().map(move |(machine, time)| (ModeId::new(at), machine, time))
    })
}

pub(super) fn earliest_start(problem: &Problem, job: JobId, id: MachineId) -> Ticks {
    let machine = &problem.machines()[id.index()];
    let opens = machine.windows().first().map_or(0, |window| window.from).max(machine.first_free());
    problem.release_on(job, id).max(opens).max(problem.fixed_start(job).unwrap_or(0))
}

impl<'a> Model<'a> {
    /// It holds an optimal schedule, if one beats `best`.
    pub(crate) fn new(problem: &'a Problem, best: &Schedule, meter: &mut Meter) -> Self {
        let scale = Scale::new(problem, best);
        let breaks = problem.machines().iter().map(|machine| {
            let pairs = machine.windows().windows(2);
            pairs
                .map(|it| (scale.time(it[0].until.unwrap_or(Ticks::MAX)), scale.time(it[1].from)))
                .collect()
        });
        let (tasks, links, resources) = Default::default();
        let mut model = Self { problem, scale, tasks, links, resources, breaks: breaks.collect() };
        let (mut known, mut position) = (Resources::new(), vec![0; problem.job_count()]);
        let weightless = problem.job_ids().filter(|&job| problem.weight(job) == 0).count() as u128;
        for job in problem.topological_order() {
            position[job.index()] = model.tasks.len();
            let ancestors = model.add_links(job, &position);
            let ways: Vec<_> =
                options(problem, job).filter_map(|way| model.way(job, way, &mut known)).collect();
            meter.spend(work::WAY * ways.len() as u64);
            let weight = u128::from(problem.weight(job));
            let due =
                problem.objective().due(problem, job).map_or(scale.horizon, |due| scale.due(due));
            let loss = (weight * (weightless + 1)).max(1);
            model.tasks.push(Task { job, ways, weight, due, loss, ancestors });
        }
        meter.spend(setup_steps(problem));
        model
    }

    /// Returns the job's ancestors.
    fn add_links(&mut self, job: JobId, position: &[usize]) -> Vec<bool> {
        let after = position[job.index()];
        let mut ancestors = vec![false; after];
        for link in self.problem.predecessors(job) {
            let before = position[link.job.index()];
            let [lag, transfer] =
                [true, false].map(|is_same| self.scale.duration(link.wait(is_same)));
            self.links.push(Link { before, after, lag, transfer });
            ancestors[before] = true;
            ancestors
                .iter_mut()
                .zip(&self.tasks[before].ancestors)
                .for_each(|(own, its)| *own |= its);
        }
        ancestors
    }

    /// `None` if the job cannot end in time there.
    fn way(
        &mut self,
        job: JobId,
        (mode, id, ticks): (ModeId, MachineId, Ticks),
        known: &mut Resources,
    ) -> Option<Way> {
        let (problem, scale) = (self.problem, self.scale);
        let (machine, duration) = (&problem.machines()[id.index()], scale.duration(ticks));
        // A job of no duration holds nothing, but cannot lie inside another on a single slot.
        let slot =
            machine.slot_limit().filter(|&slots| duration > 0 || slots == 1).map(|_| (None, 1));
        let needs =
            problem.mode(job, mode).map_or(&[][..], JobMode::needs).iter().filter(|_| duration > 0);
        let needs = needs.map(|&(kind, amount)| (Some(kind), amount)).chain(slot);
        let needs: Vec<_> =
            needs.map(|(kind, amount)| (self.resource(id, kind, known), amount)).collect();

        let setups = needs.iter().find_map(|need| self.resources[need.0].setups.as_ref());
        let set_up =
            setups.map_or(0, |setups| machine.first_free().saturating_add(setups.first(job)));
        let earliest = earliest_start(problem, job, id).max(set_up);
        let fixed_end = problem.fixed_start(job).map(|start| start.saturating_add(ticks));
        let limits = [machine.windows().last()?.until, problem.hard_deadline(job), fixed_end];
        let latest = limits.into_iter().flatten().min().unwrap_or(Ticks::MAX);
        let (earliest_start, latest_end) =
            (scale.time(earliest), scale.time(latest).min(scale.horizon));
        (earliest.saturating_add(ticks) <= latest && earliest_start + duration <= latest_end)
            .then_some(Way { machine: id, mode, duration, earliest_start, latest_end, needs })
    }

    /// The position of what a job on this machine draws on: a kind of resource, or else its slots.
    fn resource(
        &mut self,
        id: MachineId,
        kind: Option<ResourceId>,
        known: &mut Resources,
    ) -> usize {
        let (problem, machine) = (self.problem, &self.problem.machines()[id.index()]);
        let is_shared = kind.is_some_and(|kind| problem.shared_capacity(kind).is_some());
        *known.entry(((!is_shared).then_some(id), kind)).or_insert_with(|| {
            let (capacity, holds): (u64, Vec<_>) = match kind {
                Some(kind) => {
                    let holds = if is_shared { problem.shared_holds() } else { machine.holds() };
                    let holds = holds.iter().filter(|hold| hold.resource == kind);
                    (
                        problem.capacity(id, kind),
                        holds.map(|hold| (hold.until, hold.amount)).collect(),
                    )
                }
                None => {
                    // The earliest starts already wait for a single slot.
                    let slots = machine.slot_limit().unwrap_or(0);
                    let busy = machine.busy_times().iter().take(slots).filter(|_| slots > 1);
                    (slots as u64, busy.map(|&until| (until, 1)).collect())
                }
            };
            let holds = holds.into_iter().map(|(until, amount)| (self.scale.time(until), amount));
            let holds = holds.filter(|&(until, amount)| until > 0 && amount > 0).collect();
            let setups = (kind.is_none() && Setups::are_stated(problem, id))
                .then(|| Setups::new(problem, id));
            self.resources.push(Resource { capacity, holds, setups });
            self.resources.len() - 1
        })
    }
}
