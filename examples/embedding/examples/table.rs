//! Solves a table of jobs, finds how many machines it needs, and draws its chart.
//!
//! `cargo run --example table -- JOBS.csv FINISH_BY CHART.svg`

use std::error::Error;
use std::{env, fs};

use allotment::capacity::{CapacityOptions, fewest_machines};
use allotment::io::ReadOptions;
use allotment::plot::Gantt;
use allotment::{SolveOptions, solve_file};

fn plan(table: &str, finish_by: &str, chart: &str) -> Result<String, Box<dyn Error>> {
    let solve = |machines| {
        solve_file(table, &ReadOptions::new().with_machines(machines), &SolveOptions::new())
    };
    let alone = solve(1)?;
    let limit = alone.batch().parse_time(finish_by)?;
    let capacity = fewest_machines(alone.batch(), limit, &CapacityOptions::new())?;
    let machines = capacity.machines.ok_or("no number of machines is enough")?;

    let solution = solve(machines)?;
    fs::write(chart, Gantt::of_plan(solution.batch(), solution.outcome()).svg())?;
    Ok(format!(
        "one machine takes {}, and {machines} take {}",
        alone.makespan(),
        solution.makespan()
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    let [table, finish_by, chart] = &Vec::from_iter(env::args().skip(1))[..] else {
        return Err("usage: table JOBS.csv FINISH_BY CHART.svg".into());
    };
    println!("{}", plan(table, finish_by, chart)?);
    Ok(())
}

#[test]
fn two_machines_finish_within_an_hour() {
    let folder = tempfile::tempdir().unwrap();
    let [table, chart] =
        ["jobs.csv", "plan.svg"].map(|it| folder.path().join(it).display().to_string());
    fs::write(&table, "job,minutes,after\nbuild,20,\ntest,35,build\ndocs,30,build\nlint,10,\n")
        .unwrap();
    assert_eq!(plan(&table, "1h", &chart).unwrap(), "one machine takes 95, and 2 take 55");
    assert!(fs::read_to_string(chart).unwrap().contains("build"));
}
