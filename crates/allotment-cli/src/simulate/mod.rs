//! `allotment simulate`.

mod summary;

use std::convert::identity;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use allotment::io::{SwfLog, read_text, terminal_safe};
use allotment::sim::{
    Comparison, Event, EventLog, Grid, JobRecord, Policies, Predictor, Scenario, SimError,
    Simulation, Watch, Workload,
};
use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::flags::{self, Report};
use crate::text::counted;
use crate::{Ending, files, plot, solve, terminal};

const DEFAULT_SCENARIO: &str = "grid";
const DEFAULT_POLICIES: [&str; 3] = ["fcfs", "sjf", "auto"];
const MAX_REPLICATIONS: i64 = 100_000;

/// Compare scheduling policies on the same jobs, generated or from a cluster's log
#[derive(Args)]
#[command(after_help = "\
Examples:
  allotment simulate contested --policy fcfs,sjf --replications 3 --plot waits.svg
  allotment simulate grid --print-scenario --output mine.toml
  allotment simulate --trace cluster.swf --machines 8 --policy fcfs,sjf,auto")]
pub(crate) struct Simulate {
    /// A scenario file, or a bundled one: grid or contested [default: grid]
    scenario: Option<PathBuf>,
    /// Replay this SWF log, on --machines or on the scenario's grid
    #[arg(long, value_name = "FILE.swf")]
    trace: Option<PathBuf>,
    /// The number of identical machines for the log; a job takes one
    #[arg(long, value_name = "N", value_parser = flags::machines)]
    #[arg(requires = "trace", conflicts_with = "scenario")]
    machines: Option<usize>,
    /// What the policies know of a logged job's run time [default: exact]
    #[arg(long, value_enum, value_name = "NAME", requires = "machines")]
    predictor: Option<Knowledge>,
    /// The policies to compare [default: the scenario's, or fcfs,sjf,auto]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    #[arg(value_parser = flags::one_of(policies(0).names().map(str::to_owned)))]
    policy: Vec<String>,
    /// The seed of the jobs, the failures and the solvers
    #[arg(long, value_name = "N", value_parser = flags::whole)]
    seed: Option<u64>,
    /// Run each policy this often; two or more give confidence intervals
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_REPLICATIONS))]
    replications: Option<u32>,
    /// The quantum of round-robin [default: a tenth of the mean work]
    #[arg(long, value_name = "TIME", value_parser = flags::simulated_time)]
    quantum: Option<f64>,
    /// Also bound the chance that a wait reaches this threshold
    #[arg(long, value_name = "TIME", value_parser = flags::simulated_time)]
    threshold: Option<f64>,
    /// List each tenant in the text
    #[arg(long)]
    tenants: bool,
    /// Draw waits and utilisation
    #[arg(long, value_name = "OUT.svg", value_parser = flags::side_file())]
    plot: Option<PathBuf>,
    /// Write every event as CSV
    #[arg(long, value_name = "OUT.csv", value_parser = flags::side_file())]
    events: Option<PathBuf>,
    /// Print a bundled scenario, as a start for your own
    #[arg(long, conflicts_with_all = ["trace", "plot", "events", "format"])]
    print_scenario: bool,
    #[command(flatten)]
    report: Report,
}

#[derive(Clone, Copy, ValueEnum)]
enum Knowledge {
    Exact,
    Requested,
    Learned,
}

#[derive(Serialize)]
struct Findings<'a> {
    /// The log's jobs that have no run time or no submit time.
    skipped: usize,
    #[serde(flatten)]
    comparison: &'a Comparison,
}

fn policies(seed: u64) -> Policies {
    solve::schedulers(seed).fold(Policies::new(), Policies::with_scheduler)
}

impl Simulate {
    pub(crate) fn run(self) -> Result<Ending> {
        let inputs = [self.scenario.as_deref(), self.trace.as_deref()];
        files::check_inputs(inputs)?;
        let outputs = [self.report.path(), self.plot.as_deref(), self.events.as_deref()];
        files::check_outputs(&inputs, &outputs)?;
        if self.print_scenario {
            let name = self.scenario.as_deref().map_or(DEFAULT_SCENARIO.into(), files::name);
            let scenario = Scenario::bundled(&name)?;
            files::write(self.report.path(), |out| Ok(out.write_all(scenario.text().as_bytes())?))?;
            return Ok(Ending::Done);
        }
        let scenario = self.read_scenario()?;
        let (simulation, skipped) = self.simulation(scenario.as_ref())?;
        let simulation = self.with_settings(simulation);
        let comparison = self.compare_and_log(&simulation, scenario.as_ref())?;
        comparison.warnings.iter().for_each(terminal::warn);
        let findings = Findings { skipped, comparison: &comparison };
        self.report.write(&findings, |out| summary::write(out, &findings, self.tenants))?;
        plot::save(self.plot.as_deref(), || plot::simulation(&comparison))?;
        Ok(Ending::Done)
    }

    fn read_scenario(&self) -> Result<Option<Scenario>> {
        let Some(path) = &self.scenario else {
            return Ok(self
                .trace
                .is_none()
                .then(|| Scenario::bundled(DEFAULT_SCENARIO))
                .transpose()?);
        };
        let name = files::name(path);
        let is_name = path.extension().is_none() && path.components().count() == 1;
        let is_bundled = is_name && !path.is_file() && !files::is_standard(path);
        Ok(Some(if is_bundled {
            Scenario::bundled(&name)?
        } else {
            Scenario::parse(&name, files::read(path, read_text)?)?
        }))
    }

    /// The simulation, and how many jobs of its log were skipped.
    fn simulation(&self, scenario: Option<&Scenario>) -> Result<(Simulation, usize)> {
        match (scenario, &self.trace, self.machines) {
            (Some(scenario), None, _) => Ok((scenario.simulation()?, 0)),
            (Some(scenario), Some(trace), _) => {
                let (workload, skipped) = read_trace(trace)?;
                Ok((scenario.simulation_of(workload)?, skipped))
            }
            (None, Some(trace), Some(machines)) => {
                let predictor = match self.predictor {
                    None | Some(Knowledge::Exact) => Predictor::exact(),
                    Some(Knowledge::Requested) => Predictor::requested(),
                    Some(Knowledge::Learned) => Predictor::learned(),
                };
                let grid = Grid::identical(machines)?.with_predictor(predictor)?;
                let (workload, skipped) = read_trace(trace)?;
                Ok((Simulation::new(grid, workload)?, skipped))
            }
            _ => bail!("--trace needs --machines, or a scenario whose grid runs the jobs"),
        }
    }

    fn with_settings(&self, simulation: Simulation) -> Simulation {
        let simulation = self.seed.into_iter().fold(simulation, Simulation::with_seed);
        let simulation = self.quantum.into_iter().fold(simulation, Simulation::with_quantum);
        let simulation =
            self.threshold.into_iter().fold(simulation, Simulation::with_delay_threshold);
        self.replications.into_iter().fold(simulation, Simulation::with_replications)
    }

    fn compare_and_log(
        &self,
        simulation: &Simulation,
        scenario: Option<&Scenario>,
    ) -> Result<Comparison> {
        let policies = policies(simulation.seed());
        let names = match scenario {
            Some(scenario) if self.policy.is_empty() => scenario.policies(&policies)?,
            _ => &self.policy,
        };
        let defaults = DEFAULT_POLICIES.map(String::from);
        let names = if names.is_empty() { &defaults } else { names };
        let compare = |watch: Watch<'_>| {
            let line = terminal::progress("{spinner} {elapsed} {bar:30} {percent}% {wide_msg}");
            let watch = watch.on_progress(move |progress| {
                line.set_length(progress.total);
                line.set_position(progress.done);
                line.set_message(progress.policy.to_owned());
            });
            simulation.compare_watched(&policies, names, watch)
        };
        let Some(path) = &self.events else { return Ok(compare(Watch::new())?) };
        let mut comparison = None;
        let written = files::write(Some(path), |out| {
            let mut log = EventLog::new(out)?;
            let mut has_reader = true;
            let watch = Watch::new().on_event(|event| {
                match has_reader.then(|| write_event(&mut log, event)) {
                    // The comparison is still wanted when the reader of the events has left.
                    Some(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                        has_reader = false
                    }
                    Some(written) => written?,
                    None => {}
                }
                Ok(())
            });
            comparison =
                Some(terminal::stoppable(|cancel| compare(watch.with_cancel(cancel.clone())))?);
            Ok(log.finish()?)
        });
        // A failure of the simulation is not the file's.
        written.map_err(|error| error.downcast::<SimError>().map_or_else(identity, Into::into))?;
        comparison.context("the reader of --events left before the first event")
    }
}

fn write_event(log: &mut EventLog<impl Write>, event: &Event<'_>) -> io::Result<()> {
    let [tenant, site] = [event.tenant, event.site].map(|name| name.map(terminal_safe));
    let mut event = *event;
    (event.tenant, event.site) = (tenant.as_deref(), site.as_deref());
    log.write(&event)
}

fn read_trace(path: &Path) -> Result<(Workload, usize)> {
    let (workload, skipped) = files::read(path, |input| {
        let mut log = SwfLog::new(input)?;
        let records = log.arrivals()?.into_iter().map(|job| {
            let record = JobRecord::new(job.number, job.submit, job.run_time);
            let record = record.with_requested(job.requested_time);
            job.user.iter().fold(record, |record, user| record.with_tenant(user.to_string()))
        });
        let workload = Workload::from_records(records)?;
        ensure!(workload.job_count() > 0, "no job has a submit time and a run time");
        Ok((workload, log.skipped()))
    })?;
    let warning = || format!("skipped {} with no run time or submit time", counted(skipped, "job"));
    files::warn_about(path, (skipped > 0).then(warning));
    Ok((workload, skipped))
}
