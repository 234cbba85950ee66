//! Agreement with queueing theory at service rate 1 and load 0.8.

use allotment_sim::{Distribution, Figures, Simulation};
use allotment_stats::Interval;
use approx::assert_abs_diff_eq;

use crate::common::{queue, run};

fn exponential() -> Distribution {
    Distribution::exponential(1.0)
}

fn figures(simulation: Simulation, policy: &str) -> Figures {
    run(&simulation.with_replications(20).with_confidence(0.99), policy).figures
}

/// The 99% interval must hold the true value, and reach no further than 10% of it either way.
#[track_caller]
fn assert_agrees(found: Option<Interval>, theory: f64) {
    let found = found.unwrap();
    assert!(found.contains(theory) && found.half_width < 0.1 * theory, "{found:?} for {theory}");
}

#[test]
fn one_exponential_server() {
    let found = figures(queue(1, exponential(), 20_000).with_delay_threshold(10.0), "fcfs");
    assert_agrees(found.intervals.mean_wait, 4.0);
    assert_agrees(found.intervals.utilization, 0.8);
    // P(wait > t) = 0.8 exp(-t / 5). The tolerances are about three standard errors.
    let delay = found.delay.unwrap();
    assert_abs_diff_eq!(delay.measured, 0.108268, epsilon = 0.013);
    assert_abs_diff_eq!(found.p95_wait.unwrap(), 5.0 * 16_f64.ln(), epsilon = 1.0);
    assert!((0.108268..0.17).contains(&delay.upper_limit.unwrap()), "{delay:?}");
    assert_abs_diff_eq!(delay.markov, 0.4, epsilon = 0.025);
}

#[test]
fn constant_service() {
    let found = figures(queue(1, Distribution::constant(1.0), 20_000), "fcfs");
    assert_agrees(found.intervals.mean_wait, 2.0);
}

#[test]
fn four_servers() {
    assert_agrees(figures(queue(4, exponential(), 20_000), "fcfs").intervals.mean_wait, 0.745541);
}

#[test]
fn shortest_job_first() {
    assert_agrees(figures(queue(1, exponential(), 20_000), "sjf").intervals.mean_wait, 1.882219);
}

/// Exponential service would give 5 under any quantum; constant service gives 3 without one.
#[test]
fn round_robin_approaches_processor_sharing() {
    let found = figures(queue(1, exponential(), 10_000).with_quantum(0.5), "round-robin");
    assert_agrees(found.intervals.mean_response, 5.0);
    let constant = queue(1, Distribution::constant(1.0), 20_000).with_quantum(0.05);
    let response = run(&constant, "round-robin").figures.mean_response.unwrap();
    assert_abs_diff_eq!(response, 5.0, epsilon = 0.8);
}
