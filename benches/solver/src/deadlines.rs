//! Batches with tight deadlines, and overloaded ones.

use std::time::Duration;

use allotment::generate::{Durations, Planted};
use allotment::{Budget, CancelFlag, ListHeuristic, Scheduler, Solver, Status};
use anyhow::{Result, ensure};

use crate::{solve_for, verified};

const SECONDS: f64 = 0.5;

pub(crate) fn planted(seed: u64) -> Result<()> {
    let (mut milliseconds, mut greedy_placed, mut count) = (Vec::new(), 0, 0);
    for &durations in Durations::ALL {
        for (jobs, machines) in [(100, 50), (500, 20), (2000, 50)] {
            for (slack, tiers) in [(0.03, 0), (0.01, 0), (0.01, 4), (0.003, 4)] {
                let planted = Planted::new(durations).with_slack(slack).with_tiers(tiers);
                let (problem, _) = planted.batch(jobs, machines, seed)?;
                let greedy =
                    verified(&problem, ListHeuristic::Edf.schedule(&problem, &Budget::default())?)?;
                greedy_placed += usize::from(greedy.schedule().is_complete());
                count += 1;

                // The run ends with its first complete schedule, to time that.
                let flag = CancelFlag::new();
                let budget =
                    Budget::time(Duration::from_secs_f64(SECONDS)).with_cancel(flag.clone());
                let budget = budget.with_progress(move |best| {
                    if best.unplaced == 0 {
                        flag.cancel();
                    }
                });
                let outcome = verified(&problem, Solver::new().solve(&problem, &budget))?;
                let name = format!("{durations} {jobs}x{machines}, slack {slack}, {tiers} tiers");
                ensure!(
                    outcome.status() != Status::Infeasible,
                    "{name} fits, but was called infeasible"
                );
                match outcome.schedule().unplaced().len() {
                    0 => milliseconds.push(1e3 * outcome.elapsed().as_secs_f64()),
                    left_out => println!("{name}: {left_out} left out"),
                }
            }
        }
    }
    milliseconds.sort_by(f64::total_cmp);
    println!(
        "fully placed in {SECONDS} s: {} of {count}; earliest deadline first: {greedy_placed}",
        milliseconds.len()
    );
    if let Some(median) = milliseconds.get(milliseconds.len() / 2) {
        println!("median time to a complete schedule: {median:.1} ms");
    }
    Ok(())
}

pub(crate) fn overload(seed: u64) -> Result<()> {
    println!("batch                  greedy  allotment  bound    all");
    for (jobs, machines) in [(100, 10), (500, 20)] {
        for &durations in Durations::ALL {
            let planted = Planted::new(durations).with_slack(-0.15).with_tiers(4);
            let (problem, _) = planted.batch(jobs, machines, seed)?;
            let greedy =
                verified(&problem, ListHeuristic::Edf.schedule(&problem, &Budget::default())?)?;
            let outcome = solve_for(&Solver::new(), &problem, SECONDS)?;
            println!(
                "{:22} {:6} {:10} {:6} {:6}",
                format!("{durations} {jobs}x{machines}"),
                greedy.schedule().on_time_weight(&problem),
                outcome.schedule().on_time_weight(&problem),
                outcome.weight_bound().unwrap_or(problem.total_weight()),
                problem.total_weight(),
            );
        }
    }
    Ok(())
}
