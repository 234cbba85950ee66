use allotment_core::{Budget, Outcome, Problem, Refusal, Schedule, Scheduler};
use allotment_sim::{
    Arrivals, Distribution, EventKind, Grid, JobRecord, Machines, Policies, Run, Simulation, Site,
    Tenant, Time, Watch, Workload,
};

/// Gives each job in turn the lane in which it ends first.
pub(crate) struct Greedy;

impl Scheduler for Greedy {
    fn name(&self) -> &str {
        "greedy"
    }

    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal> {
        let mut lanes = problem.lanes().to_vec();
        let schedule = Schedule::from_lanes(problem, |job| {
            let ends = lanes.iter().enumerate().filter_map(|(at, lane)| {
                let duration = problem.duration(job, lane.machine)?;
                lane.fits(duration, problem.deadline(job)).then_some((lane.opens + duration, at))
            });
            let (end, at) = ends.min()?;
            lanes[at].opens = end;
            Some(at)
        });
        Ok(Outcome::new(schedule, &budget.start(0)))
    }
}

pub(crate) fn policies() -> Policies {
    Policies::new().with_scheduler(Box::new(Greedy))
}

/// Jobs numbered from 1, from their submit and run times.
pub(crate) fn records(jobs: &[(f64, f64)]) -> Vec<JobRecord> {
    jobs.iter().zip(1..).map(|(job, number)| JobRecord::new(number, job.0, job.1)).collect()
}

pub(crate) fn site(machines: impl IntoIterator<Item = Machines>) -> Site {
    Site::new("site", machines)
}

pub(crate) fn replay(
    sites: impl IntoIterator<Item = Site>,
    jobs: impl IntoIterator<Item = JobRecord>,
) -> Simulation {
    Simulation::new(Grid::new(sites).unwrap(), Workload::from_records(jobs).unwrap()).unwrap()
}

pub(crate) fn one_machine(jobs: &[(f64, f64)]) -> Simulation {
    replay([site([Machines::new(1)])], records(jobs))
}

/// Poisson arrivals at a load of 0.8, if the mean service is 1.
pub(crate) fn queue(servers: usize, service: Distribution, jobs: u64) -> Simulation {
    let tenant = Tenant::new("all", service).with_arrivals(Arrivals::poisson(0.8 * servers as f64));
    let workload = Workload::generated(jobs, [tenant]).unwrap();
    Simulation::new(Grid::identical(servers).unwrap(), workload).unwrap()
}

pub(crate) fn run(simulation: &Simulation, policy: &str) -> Run {
    simulation.compare(&policies(), [policy]).unwrap().runs.remove(0)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Logged {
    pub(crate) time: Time,
    pub(crate) kind: EventKind,
    pub(crate) job: Option<u64>,
    pub(crate) machine: Option<usize>,
    pub(crate) slot: Option<usize>,
}

pub(crate) fn logged(simulation: &Simulation, policy: &str) -> (Run, Vec<Logged>) {
    let mut log = Vec::new();
    let watch = Watch::new().on_event(|event| {
        let allotment_sim::Event { time, kind, job, machine, slot, .. } = *event;
        log.push(Logged { time, kind, job, machine, slot });
        Ok(())
    });
    (simulation.compare_watched(&policies(), [policy], watch).unwrap().runs.remove(0), log)
}

/// The job, the time and the machine of each finish.
pub(crate) fn finishes(simulation: &Simulation, policy: &str) -> Vec<(u64, f64, usize)> {
    let log = logged(simulation, policy).1.into_iter();
    let ends = log.filter(|event| event.kind == EventKind::Finish);
    ends.map(|end| (end.job.unwrap(), end.time.as_f64(), end.machine.unwrap())).collect()
}
