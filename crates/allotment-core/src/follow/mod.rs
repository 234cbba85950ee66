//! The rule by which a plan is followed when run times differ from the planned ones.
//!
//! Each job keeps its machine, its mode and its turn. It starts as soon as its release, its
//! predecessors, the job before it, its set-up and free resources allow. No job overtakes another
//! on a machine or on a resource.

mod pool;
mod scale;
mod step;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::{
    Feature, Features, JobId, MachineId, Placement, Problem, ResourceId, Schedule, Ticks, Window,
};

use pool::{Amounts, Holder, Pool, WIDTH};
pub use scale::{NEVER, Time, first_fit, scale_for};
pub use step::{Choice, Interval, Step, Wait};

/// What a follower honours. Budgets bind only the choices, which it keeps.
pub const FOLLOWED: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::FixedStarts,
    Feature::Setups,
    Feature::Modes,
    Feature::Budgets,
]);

/// Starts jobs one at a time, in the plan's order.
#[derive(Debug)]
pub struct Follower<'a> {
    problem: &'a Problem,
    scale: u64,
    /// Whether the jobs of a machine keep their order even if they share nothing.
    has_machine_turns: bool,
    /// For each machine, the pool of its slots and its first resources; then those of other resources.
    idle: Vec<Pool>,
    pools: Vec<Pool>,
    /// Each resource's pool and its place there. The owner of a shared resource is `None`.
    places: BTreeMap<(Option<MachineId>, ResourceId), (usize, usize)>,
    /// The last job of each slot that needs set-ups.
    last_on: BTreeMap<(MachineId, usize), JobId>,
    /// By job. Only the entries of jobs started since the last reset mean anything.
    pub runs: Vec<Interval>,
}

impl<'a> Follower<'a> {
    /// A follower whose [`Time`] is ticks times `scale`, which must be above 0.
    pub fn new(problem: &'a Problem, scale: u64) -> Self {
        Self::with_turns(problem, scale, true)
    }

    /// One for a caller that keeps the slots itself. Jobs take turns only on each resource.
    pub(crate) fn without_slots(problem: &'a Problem) -> Self {
        Self::with_turns(problem, 1, false)
    }

    fn with_turns(problem: &'a Problem, scale: u64, has_machine_turns: bool) -> Self {
        let time = |ticks: Ticks| ticks.saturating_mul(scale);
        let mut idle = vec![Pool::default(); problem.machine_count()];
        for (pool, machine) in idle.iter_mut().zip(problem.machines()) {
            let slots = machine.slot_limit().unwrap_or(0);
            let busy = (0..slots).map(|slot| (time(machine.busy_until(slot)), 1));
            pool.supply(0, slots as u64, busy.filter(|&(end, _)| end > 0));
        }
        let own = (problem.machine_ids().zip(problem.machines()))
            .map(|(id, machine)| (Some(id), machine.resources(), machine.holds()));
        let shared = (None, problem.shared_resources(), problem.shared_holds());
        let mut places = BTreeMap::new();
        for (owner, capacities, holds) in own.chain([shared]) {
            for (place, &(resource, capacity)) in (1..).zip(capacities) {
                let (pool, place) = match owner {
                    Some(machine) if has_machine_turns && place < WIDTH => (machine.index(), place),
                    _ => (idle.len(), 0),
                };
                idle.resize_with(idle.len().max(pool + 1), Pool::default);
                let held = holds.iter().filter(|hold| hold.resource == resource);
                idle[pool].supply(
                    place,
                    capacity,
                    held.map(|hold| (time(hold.until), hold.amount)),
                );
                places.insert((owner, resource), (pool, place));
            }
        }
        let unset = Interval { machine: MachineId::new(0), start: 0, end: 0 };
        let runs = vec![unset; problem.job_count()];
        Self {
            problem,
            scale,
            has_machine_turns,
            pools: idle.clone(),
            idle,
            places,
            last_on: BTreeMap::new(),
            runs,
        }
    }

    /// So many ticks, as a [`Time`].
    #[inline]
    pub fn time(&self, ticks: Ticks) -> Time {
        ticks.saturating_mul(self.scale)
    }

    /// `None` if the job may not run so. It is taken to last at least `least`.
    pub fn step(&self, choice: Choice, least: Ticks) -> Option<Step> {
        let (problem, Choice { job, machine, mode, slot }) = (self.problem, choice);
        let way = problem.mode(job, mode).filter(|way| way.meets_needs(machine))?;
        let (duration, host) =
            (way.duration(machine)?.max(least), &problem.machines()[machine.index()]);
        let slots = host.slot_limit().filter(|_| problem.setups(machine).is_some());
        let slot = slot.zip(slots).map(|(slot, slots)| slot % slots);
        let mut own = Amounts::only(
            0,
            u64::from(self.has_machine_turns && host.slot_limit().is_some() && slot.is_none()),
        );
        let mut others = Vec::new();
        // A job of no duration holds nothing.
        for &(resource, need) in way.needs().iter().filter(|_| duration > 0) {
            let owner = problem.shared_capacity(resource).is_none().then_some(machine);
            match *self.places.get(&(owner, resource))? {
                (pool, 0) => others.push((pool, Amounts::only(0, need))),
                (_, place) => own.add(Amounts::only(place, need)),
            }
        }
        let release = problem.release_on(job, machine).max(problem.fixed_start(job).unwrap_or(0));
        let (duration, release) = (self.time(duration), self.time(release));
        let has_windows = host.windows() != [Window::new(0, None)];
        Some(Step { job, machine, mode, slot, duration, has_windows, release, own, others })
    }

    /// The placed jobs of a schedule in the order of their starts, but each after its predecessors.
    pub fn steps(&self, schedule: &Schedule, least: impl Fn(JobId) -> Ticks) -> Vec<Step> {
        let problem = self.problem;
        let turn =
            |job| schedule.placement(job).map(|it| Reverse((it.start, it.end > it.start, job)));
        let mut blockers =
            Vec::from_iter(problem.job_ids().map(|job| problem.predecessors(job).len()));
        let first = problem.job_ids().filter(|job| blockers[job.index()] == 0);
        let (mut ready, mut steps) = (BinaryHeap::from_iter(first.filter_map(turn)), Vec::new());
        while let Some(Reverse((.., job))) = ready.pop() {
            steps.extend(schedule.placement(job).and_then(|it| self.step(it.into(), least(job))));
            for link in problem.successors(job) {
                blockers[link.job.index()] -= 1;
                ready.extend(turn(link.job).filter(|_| blockers[link.job.index()] == 0));
            }
        }
        steps
    }

    /// The schedule of these started steps. The scale must be 1.
    pub fn schedule<'s>(&self, steps: impl Iterator<Item = &'s Step>) -> Schedule {
        let placed = steps.map(|step| {
            let Interval { machine, start, end } = self.runs[step.job.index()];
            Placement::new(step.job, machine, step.slot.unwrap_or(0), start, end).in_mode(step.mode)
        });
        Schedule::from_placements(self.problem, placed)
    }

    /// Goes back to before the first job.
    pub fn reset(&mut self) {
        self.pools.iter_mut().zip(&self.idle).for_each(|(pool, idle)| pool.reset_to(idle));
        self.last_on.clear();
    }

    /// Tells `wait` of the job's release and its predecessors, and when each is over.
    #[inline]
    pub fn waits_to_be_ready(&self, step: &Step, wait: &mut impl FnMut(Wait, Time)) {
        wait(Wait::Until(step.release), step.release);
        for link in self.problem.predecessors(step.job) {
            let before = self.runs[link.job.index()];
            let gap = self.time(link.wait(before.machine == step.machine));
            wait(Wait::EndOf(link.job, gap), before.end.saturating_add(gap));
        }
    }

    /// Tells `wait` of everything that the job waits for, and when that is over.
    #[inline]
    pub fn waits(&mut self, step: &Step, mut wait: impl FnMut(Wait, Time)) {
        self.waits_to_be_ready(step, &mut wait);
        if let Some(slot) = step.slot {
            let (set_up, time) = self.setup(step, slot);
            wait(set_up, time);
        }
        for (pool, need) in step.claims().skip(usize::from(!self.has_machine_turns)) {
            let pool = &mut self.pools[pool];
            let mut turn = pool.last_started;
            pool.in_the_way(need, |&Holder { job, end, .. }| {
                // To wait for a job's end is to wait for its start too.
                turn = turn.filter(|&last| Some(last) != job);
                wait(job.map_or(Wait::Until(end), |job| Wait::EndOf(job, 0)), end);
            });
            if let Some(job) = turn {
                wait(Wait::StartOf(job), self.runs[job.index()].start);
            }
        }
    }

    /// When all that the job waits for is over.
    pub fn ready(&mut self, step: &Step) -> Time {
        let mut ready = 0;
        self.waits(step, |_, time| ready = time.max(ready));
        ready
    }

    fn setup(&self, step: &Step, slot: usize) -> (Wait, Time) {
        let last = self.last_on.get(&(step.machine, slot)).copied();
        let setup = self.time(self.problem.setup(step.machine, last, step.job));
        let Some(last) = last else {
            let busy = self.problem.machines()[step.machine.index()].busy_until(slot);
            let ready = self.time(busy).saturating_add(setup);
            return (Wait::Until(ready), ready);
        };
        // At one instant, jobs of no duration count in the problem's order.
        let Interval { start, end, .. } = self.runs[last.index()];
        let gap = setup.max((start == end && step.duration == 0 && last > step.job).into());
        (Wait::EndOf(last, gap), end.saturating_add(gap))
    }

    /// What the job lacks to start now, out of its turn: the bits of [`Step::uses`], and whether
    /// another resource. Time must not go back between calls.
    #[inline]
    pub fn lacks(&mut self, step: &Step, now: Time) -> (u8, bool) {
        let mut lacking = step.claims().map(|(pool, need)| {
            self.pools[pool].release(now);
            self.pools[pool].free.short_of(need)
        });
        (lacking.next().unwrap_or(0), lacking.any(|bits| bits != 0))
    }

    /// When earlier work gives something back.
    pub fn returns(&self) -> impl Iterator<Item = Time> {
        self.idle.iter().flat_map(Pool::ends)
    }

    /// The job's run in the first window from `ready` on that is long enough. That is also how it
    /// ends if a window closes on it and it starts again in the next.
    #[inline]
    pub fn fit(&self, step: &Step, ready: Time, duration: Time) -> Interval {
        let machine = step.machine;
        let start = match step.has_windows {
            true => {
                first_fit(&self.problem.machines()[machine.index()], self.scale, ready, duration)
            }
            false => Some(ready),
        };
        let end = start.map_or(NEVER, |start| start.saturating_add(duration));
        Interval { machine, start: start.unwrap_or(ready), end }
    }

    /// Starts the job, which then holds its slot and resources until the run's end.
    #[inline]
    pub fn start(&mut self, step: &Step, run: Interval) {
        self.runs[step.job.index()] = run;
        if let Some(slot) = step.slot {
            self.last_on.insert((step.machine, slot), step.job);
        }
        for (pool, amounts) in step.claims() {
            self.pools[pool].admit(Holder { end: run.end, amounts, job: Some(step.job) });
        }
    }
}
