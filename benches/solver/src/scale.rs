//! More jobs, and more threads.

use allotment::generate::Braun;
use allotment::{Job, Machine, Problem, Solver};
use anyhow::{Result, bail};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{mean, percent_gap, solve_for};

/// Time limits are tried from the first, each this much longer than the one before, up to the last.
const LADDER: (f64, f64, f64) = (0.001, 1.15, 5.0);
/// The first limit that is enough runs so many times, and the fastest run that reaches the gap counts.
const RUNS: usize = 3;

pub(crate) fn growth() -> Result<()> {
    println!("batch                   gap %  seconds  times the tenth");
    for class in Braun::all().step_by(4) {
        ladder(&format!("{class} x256"), [10_000, 100_000], 1.0, |jobs| {
            Ok(class.problem(jobs, 256, 1)?)
        })?;
    }
    ladder("identical x1000", [100_000, 1_000_000], 0.01, |jobs| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let jobs = (0..jobs).map(|_| Job::with_duration(random.random_range(1..=1_000_000)));
        Ok(Problem::builder(vec![Machine::new(); 1000]).jobs(jobs).build()?)
    })
}

fn ladder(
    name: &str,
    sizes: [usize; 2],
    percent: f64,
    make: impl Fn(usize) -> Result<Problem>,
) -> Result<()> {
    let (mut limit, mut before) = (LADDER.0, None);
    for jobs in sizes {
        let problem = make(jobs)?;
        let outcome = loop {
            let outcome = solve_for(&Solver::new(), &problem, limit)?;
            if percent_gap(&outcome) <= percent {
                break outcome;
            } else if limit > LADDER.2 {
                bail!("{jobs} {name} is not within {percent}% after {limit:.1} s");
            }
            limit = LADDER.1 * limit.max(outcome.elapsed().as_secs_f64());
        };
        let mut seconds = outcome.elapsed().as_secs_f64();
        for _ in 1..RUNS {
            let again = solve_for(&Solver::new(), &problem, limit)?;
            if percent_gap(&again) <= percent {
                seconds = seconds.min(again.elapsed().as_secs_f64());
            }
        }
        let times = before
            .replace(seconds)
            .map_or(String::new(), |tenth| format!("{:.1}", seconds / tenth));
        println!(
            "{:22} {:6.3} {seconds:8.3} {times:>16}",
            format!("{jobs} {name}"),
            percent_gap(&outcome)
        );
    }
    Ok(())
}

pub(crate) fn threads() -> Result<()> {
    println!("batches     seconds  mean gap %: one thread  two in 60%  one in 60%");
    for (jobs, machines, seconds) in
        [(512, 16, 0.1), (1024, 32, 0.1), (2048, 64, 0.1), (8192, 256, 0.25)]
    {
        let mut gaps = [const { Vec::new() }; 3];
        for (class, seed) in (0..3).flat_map(|_| Braun::all()).zip(1..) {
            let problem = class.problem(jobs, machines, seed)?;
            for (gaps, (threads, share)) in gaps.iter_mut().zip([(1, 1.0), (2, 0.6), (1, 0.6)]) {
                let solver = Solver::new().with_threads(threads);
                gaps.push(percent_gap(&solve_for(&solver, &problem, share * seconds)?));
            }
        }
        let [one, two, short] = gaps.map(mean);
        println!(
            "{:11} {seconds:7} {one:23.4} {two:11.4} {short:11.4}",
            format!("{jobs}x{machines}")
        );
    }
    Ok(())
}
