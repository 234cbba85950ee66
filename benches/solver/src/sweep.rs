//! The solver against simple greedy rules, on many shapes and sizes.

use std::time::{Duration, Instant};

use allotment_core::{Budget, Problem, Schedule};
use allotment_solver::Solver;
use anyhow::Result;

use crate::cases::rules::{RULES, ratio};
use crate::cases::shapes::{Draw, SHAPES};
use crate::{most, verified};

/// A rule is stopped after this long, which is more than the default budget ever takes here.
const RULE_LIMIT: Duration = Duration::from_millis(600);
/// The first pass is timed so many times, and the fastest counts.
const RUNS: usize = 3;

pub(crate) fn report(seed: u64, most_jobs: u64, milliseconds: &[u64]) -> Result<()> {
    println!(
        "The solver's result over that of the best rule that fits in the time; above 1 it is behind."
    );
    let limits: String = milliseconds.iter().map(|limit| format!("{limit:>6} ms")).collect();
    println!("shape                      jobs{limits}  default  its ms  first pass ms");
    let (mut worst, mut growth) = (vec![0.0_f64; milliseconds.len() + 1], [0.0_f64; 2]);
    for (name, make) in SHAPES {
        let mut before = None::<[f64; 2]>;
        for jobs in (1..).map(|power| 10_u64.pow(power)).take_while(|&jobs| jobs <= most_jobs) {
            let problem = make(jobs, &mut Draw::new(seed));
            let (ratios, times) = measure(&problem, milliseconds)?;
            let cells: String = ratios
                .iter()
                .map(|ratio| ratio.map_or("        -".to_owned(), |it| format!("{it:9.4}")))
                .collect();
            println!("{name:24} {jobs:6}{cells} {:7.1} {:14.2}", times[0], times[1]);
            for (worst, ratio) in worst.iter_mut().zip(ratios) {
                *worst = worst.max(ratio.unwrap_or(0.0));
            }
            if let Some(before) = before.replace(times) {
                growth = [0, 1].map(|at| {
                    most(
                        [growth[at], times[at] / before[at]]
                            .into_iter()
                            .filter(|it| it.is_finite()),
                    )
                });
            }
        }
    }
    let cells: String = worst.iter().map(|ratio| format!("{ratio:9.4}")).collect();
    println!("worst ratio                    {cells}");
    println!(
        "worst growth in time for ten times the jobs: default budget {:.1}, first pass {:.1}",
        growth[0], growth[1]
    );
    Ok(())
}

/// The ratio at each limit and at the default budget. Then the milliseconds of the default budget,
/// and of the first pass. The former is NaN if the run ended early, which says nothing about growth.
fn measure(problem: &Problem, milliseconds: &[u64]) -> Result<(Vec<Option<f64>>, [f64; 2])> {
    let rules = RULES.iter().filter_map(|(_, rule)| {
        let started = Instant::now();
        rule(problem, RULE_LIMIT).map(|schedule| (schedule, started.elapsed()))
    });
    let rules: Vec<(Schedule, Duration)> = rules.collect();
    let against_rules = |schedule: &Schedule, limit: Duration| {
        let in_time = rules.iter().filter(|rule| rule.1 <= limit);
        in_time.map(|rule| ratio(problem, schedule, &rule.0)).reduce(f64::max)
    };
    let mut ratios = Vec::new();
    for limit in milliseconds.iter().map(|&limit| Duration::from_millis(limit)) {
        let outcome = verified(problem, Solver::new().solve(problem, &Budget::time(limit)))?;
        ratios.push(against_rules(outcome.schedule(), limit));
    }
    let outcome = verified(problem, Solver::new().solve(problem, &Budget::default()))?;
    ratios.push(against_rules(outcome.schedule(), RULE_LIMIT));
    let is_whole = outcome.stop_reason() == allotment_core::StopReason::WorkLimit;
    let whole = if is_whole { outcome.elapsed().as_secs_f64() } else { f64::NAN };
    let first = (0..RUNS).map(|_| Solver::new().solve(problem, &Budget::work(0)).elapsed()).min();
    Ok((ratios, [1e3 * whole, 1e3 * first.unwrap_or_default().as_secs_f64()]))
}
