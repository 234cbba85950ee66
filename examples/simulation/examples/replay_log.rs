//! Replays a log in the Standard Workload Format, plain or gzipped, on identical machines.

use std::error::Error;
use std::process::ExitCode;

use allotment_io::{SwfJob, SwfLog, open_input};
use allotment_sim::{Grid, JobRecord, Predictor, Simulation, Workload};
use allotment_simulation_examples::{policies, print_table};

const USAGE: &str = "usage: replay_log FILE.swf MACHINES [exact|requested|learned]";

fn record(job: SwfJob) -> JobRecord {
    let record = JobRecord::new(job.number, job.submit, job.run_time);
    let tenant = job.user.map_or("unknown".to_owned(), |user| user.to_string());
    record.with_requested(job.requested_time).with_tenant(tenant)
}

fn read(path: &str) -> Result<Workload, Box<dyn Error>> {
    let mut log = SwfLog::new(open_input(path)?)?;
    let workload = Workload::from_records(log.arrivals()?.into_iter().map(record))?;
    println!("{} jobs, {} skipped", workload.job_count(), log.skipped());
    Ok(workload)
}

fn replay(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [path, machines, rest @ ..] = arguments else { return Err(USAGE.into()) };
    let predictor = match rest.join(" ").as_str() {
        "" | "exact" => Predictor::exact(),
        "requested" => Predictor::requested(),
        "learned" => Predictor::learned(),
        _ => return Err(USAGE.into()),
    };
    let grid = Grid::identical(machines.parse().map_err(|_| USAGE)?)?.with_predictor(predictor)?;
    let workload = read(path).map_err(|error| format!("{path}: {error}"))?;
    print_table(&Simulation::new(grid, workload)?.compare(&policies(), ["fcfs", "sjf", "auto"])?);
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = replay(&Vec::from_iter(std::env::args().skip(1))) {
        eprintln!("{error}");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
