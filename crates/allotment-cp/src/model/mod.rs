//! The problem in the terms of constraint programming. Every valid schedule is a solution.

mod reading;
mod scale;
mod setups;

use allotment_core::{BudgetId, JobId, JobMode, MachineId, ModeId, Placement, Problem, Schedule};

pub(crate) use self::reading::is_small_enough;
use self::scale::Scale;
use self::setups::Setups;

#[derive(Debug)]
pub(crate) struct Model<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) scale: Scale,
    /// One for each job, each after its predecessors.
    pub(crate) tasks: Vec<Task>,
    pub(crate) links: Vec<Link>,
    pub(crate) resources: Vec<Resource>,
    /// By machine: from the end of each window to the start of the next.
    pub(crate) breaks: Vec<Vec<(i32, i32)>>,
}

#[derive(Debug)]
pub(crate) struct Task {
    pub(crate) job: JobId,
    pub(crate) ways: Vec<Way>,
    /// Under a sum, it costs `weight` for each step that it ends after `due`.
    pub(crate) weight: u128,
    pub(crate) due: i32,
    /// What leaving it out costs. Any weight outweighs all the jobs that have none.
    pub(crate) loss: u128,
    /// By earlier task, whether this one waits for it, directly or not.
    pub(crate) ancestors: Vec<bool>,
}

/// One way to run a task.
#[derive(Debug)]
pub(crate) struct Way {
    pub(crate) machine: MachineId,
    mode: ModeId,
    pub(crate) duration: i32,
    pub(crate) earliest_start: i32,
    pub(crate) latest_end: i32,
    /// The amounts that it holds, by position in `resources`.
    pub(crate) needs: Vec<(usize, u64)>,
}

impl Way {
    pub(crate) fn need(&self, resource: usize) -> u64 {
        self.needs.iter().find(|need| need.0 == resource).map_or(0, |need| need.1)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) before: usize,
    pub(crate) after: usize,
    /// The wait on one machine, and on two.
    pub(crate) lag: i32,
    pub(crate) transfer: i32,
}

/// A shared resource, one of a machine, or a machine's slots.
#[derive(Debug)]
pub(crate) struct Resource {
    pub(crate) capacity: u64,
    /// Until when earlier work holds how much.
    pub(crate) holds: Vec<(i32, u64)>,
    /// Only for a single slot.
    pub(crate) setups: Option<Setups>,
}

/// How and when a task runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) way: usize,
    pub(crate) start: i32,
    pub(crate) end: i32,
}

/// By task; `None` for one that is left out.
pub(crate) type Plan = Vec<Option<Run>>;

impl Model<'_> {
    pub(crate) fn plan(&self, schedule: &Schedule) -> Plan {
        let run = |task: &Task| {
            let entry = schedule.placement(task.job)?;
            let way = task
                .ways
                .iter()
                .position(|way| (way.machine, way.mode) == (entry.machine, entry.mode))?;
            let start = self.scale.time(entry.start);
            Some(Run { way, start, end: start + task.ways[way].duration })
        };
        self.tasks.iter().map(run).collect()
    }

    /// The plan's machines, modes and times. It has no slots, and may break what the model relaxes.
    pub(crate) fn proposal(&self, plan: &Plan) -> Vec<Placement> {
        let placements = self.tasks.iter().zip(plan).filter_map(|(task, &run)| {
            let Run { way, start, end } = run?;
            let (start, end) = (self.scale.ticks(start), self.scale.ticks(end));
            let Way { machine, mode, .. } = task.ways[way];
            Some(Placement::new(task.job, machine, 0, start, end).in_mode(mode))
        });
        placements.collect()
    }

    /// What the task spends of the budget if it runs in this way.
    pub(crate) fn spending(&self, task: usize, way: &Way, budget: BudgetId) -> u64 {
        let spends =
            self.problem.mode(self.tasks[task].job, way.mode).map_or(&[][..], JobMode::spends);
        spends.iter().find(|spend| spend.0 == budget).map_or(0, |spend| spend.1)
    }

    /// The least time between two tasks that take this resource in this order.
    pub(crate) fn gap(&self, resource: usize, before: usize, after: usize) -> i32 {
        let setups = self.resources[resource].setups.as_ref();
        setups.map_or(0, |it| {
            self.scale.duration(it.between(self.tasks[before].job, self.tasks[after].job))
        })
    }

    pub(crate) fn loss(&self, plan: &Plan) -> u128 {
        self.tasks.iter().zip(plan).filter(|it| it.1.is_none()).map(|it| it.0.loss).sum()
    }

    pub(crate) fn is_sum(&self) -> bool {
        self.problem.objective().is_sum()
    }

    /// The objective's value, in steps of the scale.
    pub(crate) fn cost(&self, plan: &Plan) -> u128 {
        let ends =
            self.tasks.iter().zip(plan).filter_map(|(task, run)| Some((task, run.as_ref()?.end)));
        match self.is_sum() {
            true => ends.map(|(task, end)| task.weight * (end - task.due).max(0) as u128).sum(),
            false => ends.map(|(_, end)| end as u128).max().unwrap_or(0),
        }
    }

    /// The least value of the objective that a schedule of this cost has.
    pub(crate) fn value(&self, cost: u128) -> u128 {
        let origin = if self.is_sum() { 0 } else { self.scale.origin };
        u128::from(origin) + cost * u128::from(self.scale.grain)
    }

    /// The least cost of a schedule with this value of the objective.
    pub(crate) fn cost_of(&self, value: u128) -> u128 {
        value.saturating_sub(self.value(0)).div_ceil(self.scale.grain.into())
    }

    /// The highest cost of a schedule that is better than this one; `None` if none can be.
    pub(crate) fn cost_to_beat(&self, schedule: &Schedule) -> Option<u128> {
        self.cost_of(self.problem.objective().value(self.problem, schedule)).checked_sub(1)
    }
}
