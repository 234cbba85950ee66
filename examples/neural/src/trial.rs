//! Seeded runs of each way to meet the deadlines.

use std::time::{Duration, Instant};

use allotment_core::{Budget, CancelFlag, Problem, Schedule, Ticks, verify};
use allotment_neural::engine::{Ending, run};
use allotment_neural::hysteresis::{HysteresisNetwork, Settings};
use allotment_solver::Solver;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Experiment, Result};

/// The iterations, or guesses, after which a run has failed.
pub const MOST_ITERATIONS: u64 = 5_000;

/// A way to find a schedule with every job on time.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// The hysteresis network, until it converges.
    Network(Settings),
    /// The default solver, until its first such schedule.
    Solver,
    /// Each job on a random lane on which it would fit alone, again and again.
    Guessing,
}

/// What a number of runs came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// The runs that met every deadline, as the verifier confirmed.
    pub solved: u32,
    /// The mean iterations of those runs, for a method that counts them.
    pub mean_iterations: Option<f64>,
    /// The mean wall time of all runs, setting up included.
    pub mean_time: Duration,
}

impl Method {
    /// Runs with each seed from 0 up to `runs`.
    pub fn tally(&self, experiment: &Experiment, runs: u32) -> Result<Tally> {
        let (mut solved, mut iterations, mut time) = (0, 0, Duration::ZERO);
        for seed in 0..runs.into() {
            let problem = experiment.problem(seed)?;
            let started = Instant::now();
            let found = match self {
                Self::Network(settings) => run_network(&problem, settings, seed, |_| {})?,
                Self::Solver => solve(&problem, seed).map(|schedule| (schedule, 0)),
                Self::Guessing => guess(&problem, seed),
            };
            time += started.elapsed();
            let Some((schedule, needed)) = found else { continue };
            if verify(&problem, &schedule).is_err() || !schedule.is_complete() {
                return Err(format!("{}, seed {seed}: a false success", experiment.name).into());
            }
            solved += 1;
            iterations += needed;
        }
        let mean_iterations = (iterations > 0).then(|| iterations as f64 / f64::from(solved));
        Ok(Tally { solved, mean_iterations, mean_time: time / runs.max(1) })
    }
}

/// The network's schedule and iterations, if it converges. `watch` sees it after each iteration.
pub fn run_network(
    problem: &Problem,
    settings: &Settings,
    seed: u64,
    mut watch: impl FnMut(&HysteresisNetwork<'_>),
) -> Result<Option<(Schedule, u64)>> {
    let mut network = HysteresisNetwork::new(problem, settings, seed)?;
    let mut meter = Budget::default().start(u64::MAX);
    let ran = run(&mut network, MOST_ITERATIONS, &mut meter, |_, network| watch(network));
    Ok((ran.ending == Ending::Converged).then(|| (network.schedule(), ran.iterations)))
}

fn solve(problem: &Problem, seed: u64) -> Option<Schedule> {
    let flag = CancelFlag::new();
    let budget = Budget::default().with_cancel(flag.clone()).with_progress(move |progress| {
        if progress.unplaced == 0 {
            flag.cancel();
        }
    });
    let schedule = Solver::new().with_seed(seed).solve(problem, &budget).into_schedule();
    schedule.is_complete().then_some(schedule)
}

fn guess(problem: &Problem, seed: u64) -> Option<(Schedule, u64)> {
    let lanes = problem.lanes();
    let mut jobs: Vec<_> = problem
        .job_ids()
        .map(|job| {
            let options = lanes.iter().enumerate().filter_map(|(at, lane)| {
                let duration = problem.duration(job, lane.machine)?;
                lane.fits(duration, problem.deadline(job)).then_some((at, duration))
            });
            (problem.deadline(job).unwrap_or(Ticks::MAX), job, options.collect::<Vec<_>>())
        })
        .collect();
    jobs.sort_unstable();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut chosen = vec![None; jobs.len()];
    let guesses = (1..=MOST_ITERATIONS).find(|_| {
        let mut clocks: Vec<Ticks> = lanes.iter().map(|lane| lane.opens).collect();
        jobs.iter().all(|(deadline, job, options)| {
            options.choose(&mut random).is_some_and(|&(at, duration)| {
                chosen[job.index()] = Some(at);
                clocks[at] += duration;
                clocks[at] <= lanes[at].closes.min(*deadline)
            })
        })
    })?;
    Some((Schedule::from_lanes(problem, |job| chosen[job.index()]), guesses))
}
