//! A planner as a policy of the simulator.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use allotment_sim::{Cluster, Job, MachineGroup, Policy, SimError, Time};

use crate::{JobSpec, MachineSpec, Obstacle, Planner, PlannerError};

const SLOTS: &str = "slots";
/// A tenant's waiting jobs are predicted anew once this many times as many have finished, at the
/// latest. A long backlog then costs no more for each job than a short one.
const WAITING_PER_FINISHED: usize = 8;

/// Runs a [`Planner`] in a [simulation](crate::sim::Simulation), as a service would run it. This is
/// the policy that `allotment simulate` calls `auto`.
///
/// Each group of like machines is one machine of the planner, with its slots as a resource. The
/// planner is told each job's predicted time, width, request and deadline, and
/// [`dispatch`](Planner::dispatch) makes every decision.
///
/// ```
/// use allotment::PlannerPolicy;
/// use allotment::sim::{Grid, JobRecord, Policies, Simulation, Workload};
///
/// let jobs = [JobRecord::new(1, 0.0, 8.0).with_width(2), JobRecord::new(2, 0.0, 2.0)];
/// let simulation = Simulation::new(Grid::identical(2)?, Workload::from_records(jobs)?)?;
/// let policies = Policies::new().with("auto", |_| PlannerPolicy::new());
/// let runs = simulation.compare(&policies, ["easy", "auto"])?.runs;
/// assert_eq!([0, 1].map(|at| runs[at].figures.mean_wait), [Some(4.0), Some(1.0)]);
/// # Ok::<(), allotment::sim::SimError>(())
/// ```
#[derive(Debug)]
pub struct PlannerPolicy {
    planner: Planner<u64, usize>,
    /// What the planner was last told of each group: its working slots, and its number of windows.
    groups: Vec<(usize, usize)>,
    arrived: Vec<Job>,
    waiting: BTreeMap<u64, Job>,
    /// The tenant of each running job.
    running: BTreeMap<u64, usize>,
    tenants: BTreeMap<usize, Tenant>,
    is_fair: bool,
}

#[derive(Debug, Default)]
struct Tenant {
    waiting: BTreeSet<u64>,
    /// How many of its jobs have finished since those were predicted.
    finished: usize,
}

impl Default for PlannerPolicy {
    fn default() -> Self {
        Self::new()
    }
}

impl PlannerPolicy {
    /// The policy, with the planner's default patience.
    pub fn new() -> Self {
        Self {
            planner: Planner::new(),
            groups: Vec::new(),
            arrived: Vec::new(),
            waiting: BTreeMap::new(),
            running: BTreeMap::new(),
            tenants: BTreeMap::new(),
            is_fair: false,
        }
    }

    /// Sets the planner's [patience](Planner::with_patience), in the workload's unit.
    #[must_use]
    pub fn with_patience(self, patience: Time) -> Self {
        Self { planner: self.planner.with_patience(patience.to_duration()), ..self }
    }

    /// Tells the planner of the workload's [tenants](JobSpec::with_tenant) too, which have equal
    /// shares. This is the policy that `allotment simulate` calls `fair`.
    #[must_use]
    pub fn with_tenants(self) -> Self {
        Self { is_fair: true, ..self }
    }

    /// Tells the planner what has happened since the last decision.
    fn catch_up(&mut self, cluster: &Cluster) -> Result<(), PlannerError> {
        for (at, group) in cluster.groups().enumerate() {
            let state = (group.working_slots(), group.windows().len());
            if at == self.groups.len() {
                self.groups.push(state);
                self.planner.add_machine(at, machine(group))?;
            } else if std::mem::replace(&mut self.groups[at], state) != state {
                self.planner.update_machine(&at, machine(group))?;
            }
        }
        for order in cluster.finished() {
            self.planner.finish(order)?;
            let Some(tenant) = self.running.remove(order).and_then(|at| self.tenants.get_mut(&at))
            else {
                continue;
            };
            tenant.finished += 1;
            if tenant.finished * WAITING_PER_FINISHED >= tenant.waiting.len() {
                tenant.finished = 0;
                for order in &tenant.waiting {
                    self.planner
                        .update_job(order, spec(&self.waiting[order], cluster, self.is_fair))?;
                }
            }
        }
        for order in cluster.interrupted() {
            self.running.remove(order);
            self.planner.remove_job(order)?;
        }
        for job in self.arrived.drain(..) {
            self.planner.add_job(job.order(), spec(&job, cluster, self.is_fair))?;
            self.tenants.entry(job.tenant()).or_default().waiting.insert(job.order());
            self.waiting.insert(job.order(), job);
        }
        Ok(())
    }

    fn take(&mut self, order: u64) -> Job {
        let job =
            self.waiting.remove(&order).expect("the planner has only the jobs that it was given");
        self.tenants.entry(job.tenant()).or_default().waiting.remove(&order);
        job
    }
}

impl Policy for PlannerPolicy {
    fn enqueue(&mut self, job: Job) {
        self.arrived.push(job);
    }

    fn decide(&mut self, cluster: &mut Cluster) -> Result<(), SimError> {
        self.catch_up(cluster).map_err(|error| cluster.error(error))?;
        let decided = self.planner.dispatch(cluster.now().to_duration());
        for started in decided.started {
            let job = self.take(started.job);
            let slot =
                cluster.groups().nth(started.machine).and_then(|group| group.idle_slot_for(&job));
            let slot = slot.ok_or_else(|| cluster.error(format_args!("no room for {started}")))?;
            self.running.insert(job.order(), job.tenant());
            cluster.start(job, slot)?;
        }
        for left_out in decided.left_out {
            // Other obstacles pass when a machine is repaired.
            if matches!(left_out.reason, Obstacle::TooLongForAnyWindow { .. })
                && self.groups.iter().all(|&(working, _)| working > 0)
            {
                self.planner.remove_job(&left_out.job).map_err(|error| cluster.error(error))?;
                cluster.drop_job(self.take(left_out.job))?;
            }
        }
        if let Some(time) = decided.next_call {
            cluster.wake_at(Time::from_duration(time));
        }
        Ok(())
    }
}

fn machine(group: MachineGroup<'_>) -> MachineSpec {
    let windows = group
        .windows()
        .map(|(from, until)| from.to_duration()..until.map_or(Duration::MAX, Time::to_duration));
    MachineSpec::new().with_resource(SLOTS, group.working_slots() as u64).with_windows(windows)
}

fn spec(job: &Job, cluster: &Cluster, is_fair: bool) -> JobSpec<usize> {
    let times =
        Vec::from_iter(cluster.groups().map(|group| group.predicted_time(job).to_duration()));
    let spec = match times[..] {
        [only] => JobSpec::new(only),
        _ => JobSpec::from_fn(move |&group: &usize| times.get(group).copied()),
    };
    let spec = if is_fair { spec.with_tenant(job.tenant().to_string()) } else { spec };
    let or_never = |time: Option<Time>| time.map_or(Duration::MAX, Time::to_duration);
    let limit = cluster.groups().filter_map(|group| group.requested_time(job)).max();
    spec.with_need(SLOTS, job.width() as u64)
        .with_time_limit(or_never(limit))
        .with_soft_deadline(or_never(job.deadline()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn with_tenants_a_flood_of_short_jobs_does_not_hold_up_another_tenant() {
        use allotment_sim::{Grid, JobRecord, Policies, Simulation, Workload};

        let flood = (0..60).map(|id| JobRecord::new(id, 0.0, 1.0).with_tenant("flood"));
        let jobs = flood.chain([JobRecord::new(60, 0.5, 20.0).with_tenant("other")]);
        let simulation =
            Simulation::new(Grid::identical(2).unwrap(), Workload::from_records(jobs).unwrap());
        let policies = Policies::new().with("fair", |_| super::PlannerPolicy::new().with_tenants());
        let other =
            &simulation.unwrap().compare(&policies, ["fair"]).unwrap().runs[0].tenants[1].figures;
        assert_eq!((other.mean_wait, other.share), (Some(0.5), Some(0.25)));
    }

    #[test]
    fn waits_are_far_shorter_than_in_a_plain_queue() {
        use allotment_sim::{Arrivals, Distribution, Grid, Policies, Simulation, Tenant, Workload};

        let jobs = Tenant::new("all", Distribution::exponential(1.0))
            .with_arrivals(Arrivals::poisson(7.2));
        let workload = Workload::generated(5000, [jobs]).unwrap();
        let policies = Policies::new().with("auto", |_| super::PlannerPolicy::new());
        let simulation = Simulation::new(Grid::identical(8).unwrap(), workload).unwrap();
        let runs = simulation.compare(&policies, ["fcfs", "auto"]).unwrap().runs;
        let [plain, ours] = [0, 1].map(|at| runs[at].figures.mean_wait.unwrap());
        assert!(ours <= 0.7 * plain, "{ours} against {plain}");
    }
}
