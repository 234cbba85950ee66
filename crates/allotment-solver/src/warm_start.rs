//! Replanning from an earlier schedule.

use allotment_core::{JobId, MachineId, Placement, Schedule, Ticks};

use crate::instance::Instance;
use crate::plan::{OUT, Plan};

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
        let mut plan = Plan::empty(instance.problem);
        // Late jobs come last in their lanes, and must not displace those that are on time.
        for entry in self.placements.iter().filter(|entry| !entry.late) {
            let Some(ticks) = instance.problem.duration(entry.job, entry.machine) else { continue };
            let deadline = instance.problem.deadline(entry.job);
            let lanes = instance.problem.lanes_of(entry.machine);
            // Lanes come by window, so those of the window that held the job start here.
            let first =
                instance.lanes[lanes.clone()].partition_point(|lane| lane.closes < entry.end);
            let (earlier, later) =
                (lanes.start..lanes.start + first, lanes.start + first..lanes.end);
            let fits = |at: &usize| instance.lanes[*at].fits(ticks, deadline);
            let mut fitting = later.chain(earlier.rev()).filter(fits);
            let same_slot = fitting.clone().find(|&at| instance.lanes[at].slot == entry.slot);
            plan[entry.job] = same_slot.or_else(|| fitting.next()).map_or(OUT, |at| at as u32);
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
