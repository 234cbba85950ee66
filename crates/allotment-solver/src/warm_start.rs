//! Replanning from an earlier schedule.

use allotment_core::{JobId, MachineId, Placement, Schedule, Ticks};

use crate::instance::Instance;
use crate::plan::{OUT, Plan};
use crate::slots::Slots;

/// How far a job looks for another window of its machine. Beyond that it counts as new.
const LANES_TRIED: usize = 64;

/// Where jobs were in an earlier plan, for [`Solver::solve_from`](crate::Solver::solve_from).
///
/// It is a hint, in the ids of the new problem. Jobs that it lacks are added. An entry that no
/// longer makes sense, such as one on a machine that left, is ignored.
#[derive(Clone, Debug, Default)]
pub struct WarmStart {
    placements: Vec<Placement>,
    move_cost: Ticks,
}

impl WarmStart {
    /// Starts from this schedule, which need not be valid or complete.
    pub fn new(schedule: &Schedule) -> Self {
        Self { placements: schedule.placed().to_vec(), move_cost: 0 }
    }

    /// Charges this many ticks of makespan for each job that changes its machine, so that a job
    /// moves only for a gain that is worth it. Weight on time still comes first.
    #[must_use]
    pub fn with_move_cost(self, move_cost: Ticks) -> Self {
        Self { move_cost, ..self }
    }

    /// The lane of each job that still has one. Lanes may be overfull.
    pub(crate) fn plan(&self, instance: &Instance) -> Plan {
        let (mut plan, slots) = (Plan::empty(instance.problem), Slots::new(instance.lanes));
        // Late jobs come last in their lanes, and must not displace those that are on time.
        for entry in self.placements.iter().filter(|entry| !entry.late) {
            let Some(ticks) = instance.problem.duration(entry.job, entry.machine) else { continue };
            let deadline = instance.problem.deadline(entry.job);
            let (earlier, later) = slots.around(entry);
            let own_slot =
                later.iter().take(LANES_TRIED).chain(earlier.iter().rev().take(LANES_TRIED));
            let any_slot = instance.problem.lanes_of(entry.machine).take(LANES_TRIED);
            let mut lanes = own_slot.map(|&at| at as usize).chain(any_slot);
            let lane = lanes.find(|&at| instance.lanes[at].fits(ticks, deadline));
            plan[entry.job] = lane.map_or(OUT, |at| at as u32);
        }
        plan
    }

    pub(crate) fn homes(&self, plan: &Plan) -> Homes {
        let plan = (self.move_cost > 0).then(|| plan.clone());
        Homes { plan, move_cost: self.move_cost }
    }
}

/// The lanes from whose machines it costs something to move.
#[derive(Debug, Default)]
pub(crate) struct Homes {
    plan: Option<Plan>,
    pub(crate) move_cost: Ticks,
}

impl Homes {
    #[inline]
    pub(crate) fn matter(&self) -> bool {
        self.plan.is_some()
    }

    #[inline]
    pub(crate) fn lane(&self, job: JobId) -> Option<u32> {
        self.plan.as_ref().map(|plan| plan[job]).filter(|&lane| lane != OUT)
    }

    /// Whether the job has moved if it is in this lane. One that is left out has not.
    #[inline]
    pub(crate) fn is_away(&self, instance: &Instance, job: JobId, lane: u32) -> bool {
        let machine = |lane: u32| -> MachineId { instance.lanes[lane as usize].machine };
        lane != OUT && self.lane(job).is_some_and(|home| machine(home) != machine(lane))
    }

    pub(crate) fn moves(&self, instance: &Instance, plan: &Plan) -> usize {
        if !self.matter() {
            return 0;
        }
        plan.placed().filter(|&(job, lane)| self.is_away(instance, job, lane)).count()
    }

    #[inline]
    pub(crate) fn cost(&self, makespan: Ticks, moves: usize) -> u128 {
        u128::from(makespan) + u128::from(self.move_cost) * moves as u128
    }
}
