//! What the examples show, held to its figures.

use allotment_core::{Budget, Job, Machine, Problem, Schedule, Scheduler};
use allotment_neural::Hysteresis;
use allotment_neural::hysteresis::Settings;
use allotment_neural_examples::{Experiment, Method, Result, gantt};

#[test]
fn the_amended_network_solves_every_figure_on_every_seed_faster_than_the_paper() -> Result<()> {
    // The variant of Figure 4 is held to the paper's number for Figure 4.
    for (figure, paper) in Experiment::FIGURES.iter().zip([280.0, 280.0, 192.0, 65.0]) {
        let tally = Method::Network(Settings::amended()).tally(figure, 1_000)?;
        assert_eq!(tally.solved, 1_000, "{}", figure.name);
        assert!(tally.mean_iterations.is_some_and(|mean| mean < paper), "{tally:?}");
    }
    Ok(())
}

#[test]
fn the_amended_network_solves_95_of_100_tight_batches() -> Result<()> {
    for experiment in Experiment::GENERATED {
        let tally = Method::Network(Settings::amended()).tally(&experiment, 100)?;
        assert!(tally.solved >= 95, "{}: {tally:?}", experiment.name);
    }
    Ok(())
}

#[test]
fn the_printed_network_solves_figure_5_but_not_figure_4() -> Result<()> {
    let [figure4, _, figure5, _] = Experiment::FIGURES;
    let printed = Method::Network(Settings::printed());
    assert_eq!((printed.tally(&figure4, 3)?.solved, printed.tally(&figure5, 3)?.solved), (0, 3));
    Ok(())
}

#[test]
fn the_scheduler_reaches_the_least_makespan_of_every_figure() -> Result<()> {
    for (figure, least) in Experiment::FIGURES.iter().zip([14, 14, 8, 7]) {
        let outcome = Hysteresis::new().schedule(&figure.problem(0)?, &Budget::default())?;
        assert!(outcome.schedule().is_complete());
        assert_eq!(outcome.makespan(), least, "{}", figure.name);
    }
    Ok(())
}

#[test]
fn a_chart_lines_up_with_its_axis() -> Result<()> {
    let machines = [Machine::new().with_window(1, None), Machine::new()];
    let problem = Problem::builder(machines).jobs([2, 1].map(Job::with_duration)).build()?;
    let chart = gantt(&problem, &Schedule::from_lanes(&problem, |_| Some(0)));
    assert_eq!(chart, "  m0  ....[==j0==][j1]\n  m1\n      0   1   2   3   4");
    Ok(())
}
