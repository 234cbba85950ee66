//! Times a first plan of 100,000 jobs on 1000 machines, and a second after a machine leaves.

use std::time::{Duration, Instant};

use allotment::{Budget, JobSpec, MachineSpec, Planner, PlannerError};

fn timed(label: &str, planner: &mut Planner<u64, u32>, now: Duration, budget: &Budget) {
    let started = Instant::now();
    let plan = planner.replan(now, budget);
    let above =
        plan.lower_bound().map_or(f64::NAN, |bound| plan.makespan().div_duration_f64(bound));
    println!("{label}: {:.0?}, {:.3}% above the bound", started.elapsed(), 100.0 * (above - 1.0));
}

fn main() -> Result<(), PlannerError> {
    for (label, budget) in [("no search", Budget::work(0)), ("default budget", Budget::default())] {
        let mut planner = Planner::new();
        for machine in 0..1000 {
            planner
                .add_machine(machine, MachineSpec::new().with_speed((1 + machine % 4).into()))?;
        }
        for job in 0..100_000 {
            planner.add_job(job, JobSpec::new(Duration::from_millis(1 + job * 7919 % 600_000)))?;
        }
        timed(&format!("{label}, first plan"), &mut planner, Duration::ZERO, &budget);
        for machine in 0..1000 {
            planner.start_next(&machine, Duration::ZERO)?;
        }
        planner.remove_machine(&0)?;
        timed(&format!("{label}, second plan"), &mut planner, Duration::from_secs(1), &budget);
    }
    Ok(())
}
