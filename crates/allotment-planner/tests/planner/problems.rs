//! A problem means to a planner what it means to the solver.

use allotment_core::{
    FamilyId, Job, JobId, Machine, MachineId, Mode, ModeId, Placement, Problem, ResourceId,
    Schedule, Setups, Speed, verify,
};
use allotment_planner::{Budget, Planner, PlannerError, ProblemOptions};
use proptest::prelude::*;

use crate::{as_estimated, secs, seeded, serve};

fn planner_of(problem: &Problem) -> Result<Planner<JobId, MachineId>, PlannerError> {
    Planner::from_problem(problem, &ProblemOptions::new(secs(1)))
}

/// The start of each job that runs.
fn starts(machines: Vec<Machine>, jobs: Vec<Job>) -> Vec<u64> {
    let mut planner = planner_of(&Problem::builder(machines).jobs(jobs).build().unwrap()).unwrap();
    serve(&mut planner, 0, as_estimated).values().map(|it| it.start.as_secs()).collect()
}

#[test]
fn machines_mean_what_they_mean_to_the_solver() {
    let cores = |count| Machine::new().with_resource(ResourceId::new(0), count);
    let on_a_core = Job::with_duration(10).with_need(ResourceId::new(0), 1);
    assert_eq!(starts(vec![cores(1), cores(0)], vec![on_a_core; 3]), [0, 10, 20]);
    let meeting = Machine::new().with_window(0, 10).with_window(10, 20);
    assert!(starts(vec![meeting], vec![Job::with_duration(15)]).is_empty());
    let busy = Machine::new().with_slots(4).with_busy_until([1000]);
    assert_eq!(starts(vec![busy], vec![Job::with_duration(2000); 4]), [0, 0, 0, 1000]);
}

#[test]
fn a_rule_that_it_cannot_keep_is_refused_by_name() {
    let problem = Problem::builder([Machine::new()])
        .jobs([Job::with_duration(1).with_fixed_start(5)])
        .build();
    let message = planner_of(&problem.unwrap()).unwrap_err().to_string();
    assert!(message.contains("fixed start"), "{message}");
}

prop_compose! {
    fn machine()(
        (slots, cores, speed) in (1..3_usize, 1..4_u64, 1..3_u64),
        (busy, held, gap) in (0..9_u64, 0..9_u64, 0..30_u64),
    ) -> Machine {
        let machine = Machine::new().with_slots(slots).with_busy_until([busy]).with_speed(Speed::ratio(speed, 1));
        let machine = machine.with_resource(ResourceId::new(0), cores).with_held(ResourceId::new(0), 1, held);
        machine.with_window(0, gap).with_window(gap, None)
    }
}

prop_compose! {
    fn problem()(
        machines in prop::collection::vec(machine(), 1..3),
        jobs in prop::collection::vec((1..9_u64, 0..2_usize, 0..12_u64, 0..4_usize, 0..3_u64, 0..3_usize), 1..8),
        setup in 0..3_u64,
    ) -> Problem {
        let jobs = jobs.into_iter().enumerate().map(|(at, (work, family, release, back, wait, form))| {
            let mode = |cores| Mode::with_work(work * 2 / cores).with_need(ResourceId::new(0), cores);
            let job = if form == 0 { Job::with_modes([1, 2].map(mode)) } else { Job::with_work(work) };
            let job = job.with_family(FamilyId::new(family)).with_release(release);
            match at.checked_sub(back + 1).map(JobId::new) {
                Some(earlier) if form == 1 => job.after_lag(earlier, wait),
                Some(earlier) => job.after_transfer(earlier, wait),
                None => job,
            }
        });
        Problem::builder(machines).setups(Setups::new().with(None, None, setup)).jobs(jobs).build().unwrap()
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn what_it_runs_passes_the_verifier(problem in problem(), plans in any::<bool>()) {
        let mut planner = planner_of(&problem).unwrap();
        let plan = plans.then(|| planner.replan(secs(0), &Budget::work(5000)));
        let starts = serve(&mut planner, 0, as_estimated);
        let placed = starts.values().map(|it| {
            let [start, end] = [it.start + it.setup, it.end].map(|time| time.as_secs());
            Placement::new(it.job, it.machine, it.slot, start, end).in_mode(ModeId::new(it.mode))
        });
        let schedule = Schedule::new(placed.collect(), Vec::new());
        prop_assert_eq!(verify(&problem, &schedule), Ok(()));
        if let Some(plan) = plan.filter(|_| problem.default_setups().longest() == 0) {
            prop_assert!(secs(schedule.makespan()) <= plan.makespan(), "{plan}\n{starts:#?}");
        }
    }
}
