//! Agreement with queueing theory on long runs, and how often the delay limit holds.

use allotment_sim::{Distribution, SimError};
use allotment_simulation_benches::{figures, queue};

const TRIALS: u64 = 400;

fn against_theory() -> Result<(), SimError> {
    let (exponential, constant) = (Distribution::exponential(1.0), Distribution::constant(1.0));
    println!("\nMean wait at load 0.8, 40 runs of 500,000 jobs, 95% intervals");
    for (name, servers, service, policy, theory) in [
        ("M/M/1", 1, exponential, "fcfs", 4.0),
        ("M/D/1", 1, constant, "fcfs", 2.0),
        ("M/M/4", 4, exponential, "fcfs", 0.745541),
        ("M/M/1", 1, exponential, "sjf", 1.882219),
        ("M/M/1", 1, exponential, "round-robin", 4.0),
    ] {
        let simulation = queue(servers, 0.8, service, 500_000)?.with_replications(40);
        if let Some(wait) = figures(&simulation.with_quantum(0.25), policy)?.intervals.mean_wait {
            println!(
                "{name} {policy:<12} {:.4} ± {:.4}, theory {theory}",
                wait.mean, wait.half_width
            );
        }
    }
    Ok(())
}

fn coverage() -> Result<(), SimError> {
    println!("The 95% limit on the M/M/1 wait that one job in ten reaches, {TRIALS} seeds");
    for (load, jobs) in [(0.5, 20_000), (0.8, 5000), (0.8, 50_000), (0.9, 5000), (0.9, 50_000)] {
        let threshold = f64::ln(load / 0.1) / (1.0 - load);
        let simulation = queue(1, load, Distribution::exponential(1.0), jobs)?;
        let mut limits = Vec::new();
        for seed in 0..TRIALS {
            let trial = simulation.clone().with_seed(seed).with_delay_threshold(threshold);
            limits.extend(figures(&trial, "fcfs")?.delay.and_then(|delay| delay.upper_limit));
        }
        let too_low = limits.iter().filter(|&&limit| limit < 0.1).count();
        println!("load {load}, {jobs:>6} jobs: given {:>3} times, too low {too_low}", limits.len());
    }
    Ok(())
}

fn main() -> Result<(), SimError> {
    coverage()?;
    against_theory()
}
