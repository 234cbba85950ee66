//! `allotment simulate`.

mod policies;
mod summary;
mod trace;

use std::convert::identity;
use std::io::{self, Write};
use std::path::PathBuf;

use allotment::io::{read_text, terminal_safe};
use allotment::sim::{Comparison, Event, EventLog, Scenario, SimError, Simulation, Watch};
use anyhow::{Context, Result, bail};
use clap::Args;
use serde::Serialize;

use crate::flags::{self, Report};
use crate::{Ending, files, plot, terminal};
pub(crate) use policies::{policies, policy_names};
pub(crate) use trace::{MAX_PROCESSORS, PredictorName, parallel};

const DEFAULT_SCENARIO: &str = "grid";
const DEFAULT_POLICIES: [&str; 3] = ["fcfs", "sjf", "auto"];
const PARALLEL_POLICIES: [&str; 3] = ["fcfs", "easy", "auto"];
const MAX_REPLICATIONS: i64 = 100_000;

/// Compare scheduling policies on the same jobs, generated or from a cluster's log
#[derive(Args)]
#[command(after_help = "\
Examples:
  allotment simulate contested --policy fcfs,sjf --replications 3 --plot waits.svg
  allotment simulate grid --print-scenario --output mine.toml
  allotment simulate --trace cluster.swf --processors 8 --predictor learned --policy easy,auto")]
pub(crate) struct Simulate {
    /// A scenario file, or a bundled one: grid or contested [default: grid]
    scenario: Option<PathBuf>,
    /// Replay this SWF log, on --processors, --machines or the scenario's grid
    #[arg(long, value_name = "FILE.swf")]
    trace: Option<PathBuf>,
    /// The number of processors for the log; a job takes as many as the log says
    #[arg(long, value_name = "N", value_parser = flags::count(1..=MAX_PROCESSORS), group = "size")]
    #[arg(requires = "trace", conflicts_with = "scenario")]
    processors: Option<usize>,
    /// The number of identical machines for the log; a job takes one
    #[arg(long, value_name = "N", value_parser = flags::machines, group = "size")]
    #[arg(requires = "trace", conflicts_with = "scenario")]
    machines: Option<usize>,
    /// What the policies know of a logged job's run time [default: exact]
    #[arg(long, value_enum, value_name = "NAME", requires = "size")]
    predictor: Option<PredictorName>,
    /// The policies to compare [default: the scenario's, or fcfs,sjf,auto; with --processors, fcfs,easy,auto]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    #[arg(value_parser = flags::one_of(policy_names()))]
    policy: Vec<String>,
    /// The seed of the jobs, the failures and the solvers
    #[arg(long, value_name = "N", value_parser = flags::whole)]
    seed: Option<u64>,
    /// Run each policy this often; two or more give confidence intervals
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_REPLICATIONS))]
    replications: Option<u32>,
    /// The quantum of round-robin [default: a tenth of the mean work]
    #[arg(long, value_name = "TIME", value_parser = TimeFlag::parse)]
    quantum: Option<TimeFlag>,
    /// Also bound the chance that a wait reaches this threshold
    #[arg(long, value_name = "TIME", value_parser = TimeFlag::parse)]
    threshold: Option<TimeFlag>,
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

#[derive(Clone, Copy)]
enum TimeFlag {
    /// In the workload's own unit.
    Bare(f64),
    Seconds(f64),
}

impl TimeFlag {
    fn parse(text: &str) -> Result<Self, String> {
        let is_bare = text.trim().parse::<f64>().is_ok();
        flags::simulated_time(text).map(if is_bare { Self::Bare } else { Self::Seconds })
    }

    fn in_unit(self, seconds_per_unit: Option<f64>) -> f64 {
        match self {
            Self::Bare(time) => time,
            Self::Seconds(seconds) => seconds / seconds_per_unit.unwrap_or(1.0),
        }
    }
}

#[derive(Serialize)]
struct Findings<'a> {
    /// The log's jobs that could not be replayed.
    skipped: usize,
    /// The seconds in a unit of time, if that is known.
    #[serde(skip)]
    unit: Option<f64>,
    #[serde(flatten)]
    comparison: &'a Comparison,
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
        // A log's times are seconds.
        let unit =
            self.trace.as_ref().map(|_| 1.0).or_else(|| scenario.as_ref()?.seconds_per_unit());
        let simulation = self.with_settings(simulation, unit);
        let comparison = self.compare_and_log(&simulation, scenario.as_ref())?;
        comparison.warnings.iter().for_each(terminal::warn);
        let findings = Findings { skipped, unit, comparison: &comparison };
        self.report.write(&findings, |out| summary::write(out, &findings, self.tenants))?;
        plot::save(self.plot.as_deref(), || plot::simulation(&comparison, unit))?;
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
        let run_times = self.predictor.unwrap_or_default().run_times();
        match (scenario, &self.trace, self.processors, self.machines) {
            (Some(scenario), None, ..) => Ok((scenario.simulation()?, 0)),
            (Some(scenario), Some(path), ..) => {
                let (trace, workload) = trace::one_slot_each(path)?;
                let unit = scenario.seconds_per_unit().filter(|&seconds| seconds != 1.0);
                let warning = "the log's times are seconds, so the scenario's count as seconds too";
                files::warn_about(path, unit.map(|_| warning));
                Ok((scenario.simulation_of(workload)?, trace.skipped().total()))
            }
            (None, Some(path), Some(processors), _) => {
                let (trace, workload) = parallel(path, processors, run_times)?;
                Ok((run_times.simulation(workload, processors)?, trace.skipped().total()))
            }
            (None, Some(path), _, Some(machines)) => {
                let (trace, workload) = trace::one_slot_each(path)?;
                Ok((run_times.simulation(workload, machines)?, trace.skipped().total()))
            }
            _ => bail!(
                "--trace needs --machines, --processors, or a scenario whose grid runs the jobs"
            ),
        }
    }

    fn with_settings(&self, simulation: Simulation, unit: Option<f64>) -> Simulation {
        let [quantum, threshold] =
            [self.quantum, self.threshold].map(|flag| Some(flag?.in_unit(unit)));
        let simulation = self.seed.into_iter().fold(simulation, Simulation::with_seed);
        let simulation = quantum.into_iter().fold(simulation, Simulation::with_quantum);
        let simulation = threshold.into_iter().fold(simulation, Simulation::with_delay_threshold);
        self.replications.into_iter().fold(simulation, Simulation::with_replications)
    }

    fn compare_and_log(
        &self,
        simulation: &Simulation,
        scenario: Option<&Scenario>,
    ) -> Result<Comparison> {
        let policies = policies(simulation.seed(), simulation.batching());
        let names = match scenario {
            Some(scenario) if self.policy.is_empty() => scenario.policies(&policies)?,
            _ => &self.policy,
        };
        let defaults = if self.processors.is_some() { PARALLEL_POLICIES } else { DEFAULT_POLICIES };
        let defaults = defaults.map(String::from);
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
