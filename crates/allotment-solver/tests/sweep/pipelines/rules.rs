//! Simple rules for pipelines. They share no code with the solver, but for HEFT.

use std::collections::HashMap;

use allotment_core::{
    Budget, JobId, MachineId, ModeId, Placement, Problem, ResourceId, Schedule, Scheduler, Ticks,
    verify,
};
use allotment_solver::Heft;

use super::Quality;
use super::shapes::Pipeline;

/// The insertion of Nawaz, Enscore and Ham takes the cube of the units, so it stops at this many.
const MOST_INSERTED_UNITS: usize = 24;

/// The name and the schedule of the best rule.
pub(crate) fn best_rule(pipeline: &Pipeline) -> (&'static str, Schedule) {
    let problem = &pipeline.problem;
    let least =
        |job: JobId| problem.durations(job).map(|option| option.1).min().unwrap_or(0) as f64;
    let total =
        |unit: &[JobId], of: &dyn Fn(JobId) -> f64| unit.iter().map(|&job| of(job)).sum::<f64>();
    let sorted = |key: &dyn Fn(&[JobId]) -> f64| {
        let mut keyed: Vec<_> = pipeline.units.iter().map(|unit| (key(unit), &unit[..])).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        keyed.into_iter().map(|it| it.1).collect::<Vec<_>>()
    };
    let shares = |job: JobId| {
        problem.needs(job).iter().any(|need| problem.shared_capacity(need.0).is_some())
    };
    let slope = |unit: &[JobId]| {
        let lateness =
            |(at, &job): (usize, &JobId)| (2.0 * at as f64 + 1.0 - unit.len() as f64) * least(job);
        unit.iter().enumerate().map(lateness).sum::<f64>()
    };
    let longest_first = sorted(&|unit| -total(unit, &least));
    let mut orders = vec![
        ("as given", sorted(&|_| 0.0)),
        ("longest first", longest_first.clone()),
        (
            "weight over work",
            sorted(&|unit| -total(unit, &|job| problem.weight(job) as f64) / total(unit, &least)),
        ),
        (
            "earliest deadline",
            sorted(&|unit| total(unit, &|job| problem.deadline(job).unwrap_or(0) as f64)),
        ),
        ("Palmer", sorted(&|unit| -slope(unit))),
        (
            "licence first",
            sorted(&|unit| if shares(unit[0]) { f64::MIN } else { -total(unit, &least) }),
        ),
        ("by family", sorted(&|unit| problem.family(unit[0]).map_or(0.0, |it| it.index() as f64))),
    ];
    if longest_first.len() <= MOST_INSERTED_UNITS {
        orders.push(("NEH", by_insertion(problem, &longest_first)));
    }
    let mut tried = Vec::new();
    orders.retain(|(_, order)| {
        !tried.contains(order) && {
            tried.push(order.clone());
            true
        }
    });
    let heft = Heft::new().schedule(problem, &Budget::default()).expect("HEFT takes every rule");
    let listed = orders.iter().flat_map(|(name, order)| {
        [false, true].map(|together| {
            (*name, Schedule::from_placements(problem, append(problem, order, together)))
        })
    });
    let quality = |schedule: &Schedule| Quality::of(problem, schedule, 1);
    let best = listed.fold(("HEFT", heft.into_schedule()), |best, rule| {
        if quality(&rule.1).over(quality(&best.1)) < 1.0 { rule } else { best }
    });
    assert_eq!(verify(problem, &best.1), Ok(()), "{}", best.0);
    best
}

fn by_insertion<'u>(problem: &Problem, units: &[&'u [JobId]]) -> Vec<&'u [JobId]> {
    units.iter().fold(Vec::new(), |order, &unit| {
        let orders = (0..=order.len()).map(|at| [&order[..at], &[unit], &order[at..]].concat());
        let last_end = |order: &Vec<_>| append(problem, order, false).iter().map(|it| it.end).max();
        orders.min_by_key(last_end).expect("a place")
    })
}

/// A machine, or all machines for `None`; and a resource, or slots for `None`.
type Capacity = (Option<MachineId>, Option<ResourceId>);

/// When each unit of a capacity is free, earliest first.
type Clocks = HashMap<Capacity, Vec<Ticks>>;

/// Puts each job, in its first mode, after all that its machine has so far. A unit is placed whole or
/// not at all, once those that it waits for are. If `together`, it stays on its first job's machine.
fn append(problem: &Problem, order: &[&[JobId]], together: bool) -> Vec<Placement> {
    let mut state = State {
        problem,
        clocks: Clocks::new(),
        last: HashMap::new(),
        placed: vec![None; problem.job_count()],
    };
    let mut waiting = order.to_vec();
    loop {
        let count = waiting.len();
        waiting.retain(|unit| {
            let is_ready = problem
                .predecessors(unit[0])
                .iter()
                .all(|link| state.placed[link.job.index()].is_some());
            if is_ready {
                state.place_unit(unit, together);
            }
            !is_ready
        });
        if waiting.len() == count {
            return state.placed.into_iter().flatten().collect();
        }
    }
}

struct State<'a> {
    problem: &'a Problem,
    clocks: Clocks,
    /// By machine, its last job.
    last: HashMap<MachineId, JobId>,
    placed: Vec<Option<Placement>>,
}

impl State<'_> {
    fn place_unit(&mut self, unit: &[JobId], together: bool) {
        let (problem, mut home, mut undo) = (self.problem, None, Vec::new());
        for &job in unit {
            let mode = problem.mode(job, ModeId::new(0)).expect("a first mode");
            let kept = home.and_then(|machine| Some((machine, mode.duration(machine)?)));
            let options: Vec<_> = kept.map_or_else(|| mode.options().collect(), |kept| vec![kept]);
            let runs = options.into_iter().filter_map(|(machine, duration)| {
                let start = self.start(job, machine)?;
                Some(Placement::new(job, machine, 0, start, start + duration))
            });
            let deadline = problem.hard_deadline(job).unwrap_or(Ticks::MAX);
            let Some(entry) =
                runs.min_by_key(|entry| entry.end).filter(|entry| entry.end <= deadline)
            else {
                self.clocks.extend(undo.into_iter().rev());
                return unit.iter().for_each(|job| self.placed[job.index()] = None);
            };
            for (key, need) in self.uses(job, entry.machine) {
                let clocks = self.clocks.get_mut(&key).expect("seen for the start");
                undo.push((key, clocks.clone()));
                // It takes the units that it leaves idle for the shortest time.
                let free = clocks.partition_point(|&time| time <= entry.start);
                clocks[free - need..free].fill(entry.end);
                clocks.sort_unstable();
            }
            self.last.insert(entry.machine, job);
            (self.placed[job.index()], home) = (Some(entry), together.then_some(entry.machine));
        }
    }

    fn uses(&self, job: JobId, machine: MachineId) -> Vec<(Capacity, usize)> {
        let (problem, mode) =
            (self.problem, self.problem.mode(job, ModeId::new(0)).expect("a first mode"));
        let owner = |resource| problem.shared_capacity(resource).is_none().then_some(machine);
        let needs = mode
            .needs()
            .iter()
            .map(|&(resource, need)| ((owner(resource), Some(resource)), need as usize));
        needs
            .chain(
                problem.machines()[machine.index()]
                    .slot_limit()
                    .map(|_| ((Some(machine), None), 1)),
            )
            .collect()
    }

    /// Set-ups count only on machines of one slot.
    fn start(&mut self, job: JobId, machine: MachineId) -> Option<Ticks> {
        let problem = self.problem;
        let mut start = problem.release(job);
        for link in problem.predecessors(job) {
            let before = self.placed[link.job.index()]?;
            start = start.max(before.end + link.wait(before.machine == machine));
        }
        let setup = problem.setup(machine, self.last.get(&machine).copied(), job);
        for (key, need) in self.uses(job, machine) {
            let slots = problem.machines()[machine.index()].slot_limit().unwrap_or(0);
            let count =
                key.1.map_or(slots, |resource| problem.capacity(machine, resource) as usize);
            start = start
                .max(self.clocks.entry(key).or_insert_with(|| vec![0; count])[need - 1] + setup);
        }
        problem.fixed_start(job).map_or(Some(start), |fixed| (start <= fixed).then_some(fixed))
    }
}
