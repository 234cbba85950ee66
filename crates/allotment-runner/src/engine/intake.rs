//! A batch, in the terms of the planner.

use std::time::Duration;

use allotment::{
    Assignment, Feature, Job, JobId, MachineId, Mapping, ModeId, Node, Planner, ProblemOptions,
    ResourceId, Ticks,
};

use super::attempt::Placement;
use super::session::Session;
use crate::error::{Result, RunError};
use crate::workload::GPUS;

/// No process takes less, and a job of no length would hold no core in the plan.
const SHORTEST_RUN: Duration = Duration::from_millis(1);

/// A planner with the jobs that are not settled.
pub(super) fn planner(session: &Session) -> Result<Planner<JobId, MachineId>> {
    let (batch, problem) = (session.batch, session.batch.problem());
    let tick = batch.time_scale().to_f64(1) * batch.seconds_per_unit().unwrap_or(1.0);
    let names = (0..).map(|at| batch.resource_name(ResourceId::new(at)));
    let mut options = ProblemOptions::new(Duration::from_secs_f64(tick))
        .with_resource_names(names.take_while(|it| !it.is_empty()).map(str::to_owned).collect())
        .with_soft_deadlines()
        .with_finished(problem.job_ids().filter(|&job| session.entry(job).is_settled()));
    if let Some(gpus) = batch.resource_id(GPUS) {
        options = options.with_devices(gpus, 10_u64.pow(batch.resource_scale(gpus).decimals()));
    }
    let mut planner = match problem.has(Feature::Lags) {
        true => {
            let released = problem.map(&LagsAsReleases { session, tick }).build();
            Planner::from_problem(
                &released.map_err(|it| RunError::Batch(it.to_string()))?,
                &options,
            )?
        }
        false => Planner::from_problem(problem, &options)?,
    };
    estimate(&mut planner, session)?;
    Ok(planner)
}

/// The planner knows nothing of the predecessors that are done, but their lags still hold.
struct LagsAsReleases<'a, 's> {
    session: &'a Session<'s>,
    /// In seconds.
    tick: f64,
}

impl Mapping for LagsAsReleases<'_, '_> {
    fn job(&self, id: JobId, job: Job) -> Job {
        let (session, problem) = (self.session, self.session.batch.problem());
        let ends = problem.predecessors(id).iter().filter_map(|link| {
            let end = session.entry(link.job).last().filter(|it| it.is_success())?.end.as_ref()?;
            let ticks = (end.end - session.state.replay.run.origin) / self.tick + link.lag as f64;
            (link.lag > 0).then_some(ticks.ceil() as Ticks)
        });
        job.with_release(ends.fold(problem.release(id), Ticks::max))
    }
}

/// Gives the jobs the run times that the history now expects.
pub(super) fn estimate(planner: &mut Planner<JobId, MachineId>, session: &Session) -> Result<()> {
    let (batch, problem, history) = (session.batch, session.batch.problem(), &session.history);
    if history.is_empty() {
        return Ok(());
    }
    let jobs = planner.waiting().chain(planner.running().map(|(job, _)| job));
    for job in Vec::from_iter(jobs.copied().filter(|&job| !problem.has_modes(job))) {
        // Machines that the history does not name differ only by their durations, and there may be
        // thousands in a row.
        let mut last = None;
        let times = Vec::from_iter(problem.machine_ids().map(|machine| {
            let is_named = history.estimator().knows_machine(batch.machine_name(machine));
            let class = (is_named.then_some(machine), problem.duration(job, machine));
            last.take_if(|(earlier, _)| *earlier != class);
            last.get_or_insert_with(|| (class, history.expected(batch, job, machine))).1
        }));
        let shortest = if batch.is_estimated(job) { SHORTEST_RUN } else { Duration::ZERO };
        planner
            .set_run_times(&job, move |_, machine| Some(times[machine.index()]?.max(shortest)))?;
    }
    Ok(())
}

pub(super) fn placement(assignment: &Assignment<JobId, MachineId>) -> Placement {
    let gpus = assignment.nodes.iter().flat_map(|node| node.indices(GPUS)).collect();
    let (job, machine) = (assignment.job, assignment.machine);
    Placement { job, machine, mode: ModeId::new(assignment.mode), gpus }
}

/// Books a job that already runs, and returns the planner's number for the attempt if it has room.
pub(super) fn book(
    planner: &mut Planner<JobId, MachineId>,
    place: &Placement,
    since: Duration,
) -> Option<u64> {
    let node = Node::new(place.machine).with_devices(GPUS, place.gpus.iter().copied());
    planner.start_with(&place.job, place.mode.index(), &[node], since).ok().map(|it| it.attempt)
}
