//! Real run times on identical and proportional machines.

use std::cmp::Reverse;
use std::fs::File;
use std::path::{Path, PathBuf};

use allotment::io::SwfLog;
use allotment::{Budget, Job, ListHeuristic, Machine, Problem, Scheduler, Solver, Speed};
use anyhow::{Context, Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{mean, percent_gap, solve_for};

const SECONDS: f64 = 0.1;
const CLOSE_PERCENT: f64 = 0.01;

pub(crate) fn report(logs: &[PathBuf]) -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut gaps, mut greedy_gaps, mut worse) = (Vec::new(), Vec::new(), 0);
    for log in logs {
        let all = microseconds(log).with_context(|| log.display().to_string())?;
        for (jobs, machines) in
            [300, 1000, 3000].into_iter().flat_map(|jobs| [8, 32, 64].map(|count| (jobs, count)))
        {
            ensure!(all.len() > jobs, "{} has too few jobs", log.display());
            for (kind, fastest) in [("identical", 10), ("proportional", 40)] {
                let mut sizes = all[random.random_range(0..all.len() - jobs)..][..jobs].to_vec();
                // In this order, minimum completion time is longest-first.
                sizes.sort_unstable_by_key(|&size| Reverse(size));
                let speeds =
                    (0..machines).map(|_| Speed::ratio(random.random_range(10..=fastest), 10));
                let problem =
                    Problem::builder(speeds.map(|speed| Machine::new().with_speed(speed)))
                        .jobs(sizes.into_iter().map(Job::with_work))
                        .build()?;
                let greedy = ListHeuristic::Mct.schedule(&problem, &Budget::default())?.makespan();
                let outcome = solve_for(&Solver::new(), &problem, SECONDS)?;
                let (gap, bound) =
                    (percent_gap(&outcome), outcome.lower_bound().unwrap_or(0).max(1));
                worse += usize::from(outcome.makespan() > greedy);
                greedy_gaps.push(100.0 * (greedy as f64 / bound as f64 - 1.0));
                gaps.push(gap);
                if gap > CLOSE_PERCENT {
                    let is_huge = |job: &_| problem.work(*job).is_some_and(|work| 4 * work > bound);
                    let huge = problem.job_ids().filter(is_huge).count();
                    println!(
                        "{} {jobs}x{machines} {kind}: {gap:.3}%; {huge} jobs above a quarter of the bound",
                        log.display()
                    );
                }
            }
        }
    }
    let close = |gaps: &[f64]| gaps.iter().filter(|&&gap| gap <= CLOSE_PERCENT).count();
    println!("{} batches, {SECONDS} s each; worse than longest-first: {worse}", gaps.len());
    println!(
        "within {CLOSE_PERCENT}% of the bound: {}; longest-first: {}",
        close(&gaps),
        close(&greedy_gaps)
    );
    println!("mean gap: {:.4}%; longest-first: {:.4}%", mean(gaps), mean(greedy_gaps));
    Ok(())
}

fn microseconds(log: &Path) -> Result<Vec<u64>> {
    SwfLog::new(File::open(log)?)?.map(|job| Ok((job?.run_time * 1e6) as u64)).collect()
}
