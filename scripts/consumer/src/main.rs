//! Uses the facade as a stranger's program would.

use std::time::Duration;

use allotment::{Budget, JobSpec, MachineSpec, Planner, PlannerError, Status};

fn main() -> Result<(), PlannerError> {
    let mut planner = Planner::new();
    planner.add_machine("only", MachineSpec::new().with_slots(2))?;
    for (job, seconds) in [3, 3, 2, 2, 2].into_iter().enumerate() {
        planner.add_job(job, JobSpec::new(Duration::from_secs(seconds)))?;
    }
    let plan = planner.replan(Duration::ZERO, &Budget::default());
    assert_eq!((plan.status(), plan.makespan()), (Status::Optimal, Duration::from_secs(6)));
    println!("{plan}");
    Ok(())
}
