//! Figures 4, 5 and 6 of the paper: the input, the network's schedule and the true optimum.

use allotment_core::{Budget, Problem, Scheduler, Status};
use allotment_neural::Hysteresis;
use allotment_neural::hysteresis::Settings;
use allotment_neural_examples::{Experiment, Result, gantt, run_network};
use allotment_solver::Exact;

const SEED: u64 = 1;

fn main() -> Result<()> {
    for figure in Experiment::FIGURES {
        let problem = figure.problem(SEED)?;
        println!("== {} ==\n", figure.name);
        print_input(&problem);

        let (schedule, iterations) = run_network(&problem, &Settings::amended(), SEED, |_| {})?
            .ok_or("the network did not converge")?;
        let paper = figure.paper.map_or("does not converge".into(), |(mean, _)| mean.to_string());
        println!("\nIterations to meet every deadline: {iterations} (paper: {paper})");
        println!("{}", gantt(&problem, &schedule));

        let lowest = Hysteresis::new().with_seed(SEED).schedule(&problem, &Budget::default())?;
        let exact = Exact::new().schedule(&problem, &Budget::default())?;
        if exact.status() != Status::Optimal {
            return Err("exact search did not finish".into());
        }
        let claim = if figure.name.starts_with("Figure 4") { "; paper: 15" } else { "" };
        println!(
            "\nMakespan under a falling deadline: {} (proved optimum: {}{claim})",
            lowest.makespan(),
            exact.makespan()
        );
        println!("{}\n", gantt(&problem, lowest.schedule()));
    }
    Ok(())
}

fn print_input(problem: &Problem) {
    let line = |head: &str, cells: &mut dyn Iterator<Item = String>| {
        println!("  {head:<6}{}", cells.map(|cell| format!("{cell:>5}")).collect::<String>());
    };
    let number = |time: Option<u64>| time.map_or("-".into(), |time| time.to_string());
    let names = problem.machine_ids().map(|machine| format!("m{}", machine.index()));
    line("", &mut names.chain(["due".into()]));
    for job in problem.job_ids() {
        let row = problem.machine_ids().map(|machine| problem.duration(job, machine));
        line(&format!("j{}", job.index()), &mut row.chain([problem.deadline(job)]).map(number));
    }
    line("opens", &mut problem.lanes().iter().map(|lane| lane.opens.to_string()));
}
