//! A scheduler of your own: choose a lane for each job, and let the library time and check it.

use allotment::{
    Budget, Job, Machine, Outcome, Problem, Refusal, Schedule, Scheduler, verify_outcome,
};

/// Deals jobs to lanes in turn.
struct Dealer;

impl Scheduler for Dealer {
    fn name(&self) -> &str {
        "dealer"
    }

    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal> {
        let meter = budget.start(u64::MAX);
        let lanes = problem.lanes().len();
        let schedule = Schedule::from_lanes(problem, |job| job.index().checked_rem(lanes));
        Ok(Outcome::new(schedule, &meter))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let jobs = [9, 2, 7, 3, 5].map(Job::with_duration);
    let problem = Problem::builder([Machine::new().with_slots(2)]).jobs(jobs).build()?;
    let outcome = Dealer.schedule(&problem, &Budget::default())?;
    verify_outcome(&problem, &outcome).map_err(|violations| violations[0].clone())?;
    println!("{}: makespan {}", outcome.status(), outcome.makespan());
    Ok(())
}
