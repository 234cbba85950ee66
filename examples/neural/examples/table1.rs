//! Table 1 of the paper, for both presets of the network, the default solver and random guessing.
//!
//! The printed preset spends all its iterations on most runs, so it gets few. An argument gives it
//! that many times more.

use allotment_neural::hysteresis::Settings;
use allotment_neural_examples::{Experiment, LONGEST_DURATION, MOST_ITERATIONS, Method, Result};

fn main() -> Result<()> {
    let factor: u16 = match std::env::args().nth(1) {
        Some(text) => {
            text.parse().map_err(|_| format!("{text} is no factor; give one such as 10"))?
        }
        None => 1,
    };
    println!(
        "A run fails after {MOST_ITERATIONS} iterations or guesses. Iterations are the mean of the \
         solved runs,\ntime is the mean of all. Each generated run has its own batch: durations \
         uniform in 1..={LONGEST_DURATION},\nand one deadline at the better of min-min's and \
         max-min's makespans.\n"
    );
    print_row("", "solved", "iterations", "time");
    let figures = Experiment::FIGURES.map(|figure| (figure, 1_000, 10));
    let [medium, large] = Experiment::GENERATED;
    for (experiment, runs, printed_runs) in
        figures.into_iter().chain([(medium, 100, 2), (large, 100, 1)])
    {
        println!("{}", experiment.name);
        match experiment.paper {
            Some((mean, seconds)) => {
                print_row("paper", "", &mean.to_string(), &format!("{seconds} s"))
            }
            None => print_row("paper", "no", "-", "-"),
        }
        for (name, method, runs) in [
            ("as printed", Method::Network(Settings::printed()), printed_runs * u32::from(factor)),
            ("amended", Method::Network(Settings::amended()), runs),
            ("default solver", Method::Solver, runs),
            ("random guessing", Method::Guessing, runs),
        ] {
            let tally = method.tally(&experiment, runs)?;
            print_row(
                name,
                &format!("{} of {runs}", tally.solved),
                &tally.mean_iterations.map_or("-".into(), |mean| format!("{mean:.1}")),
                &format!("{:.3} ms", tally.mean_time.as_secs_f64() * 1e3),
            );
        }
    }
    Ok(())
}

fn print_row(method: &str, solved: &str, iterations: &str, time: &str) {
    println!("  {method:<18}{solved:>14}{iterations:>12}{time:>14}");
}
