//! `allotment generate`.

use std::path::PathBuf;

use allotment::generate::{Braun, Durations, Planted};
use allotment::io::Batch;
use allotment::io::limits::{MAX_CELLS, MAX_JOBS};
use allotment::{Job, Machine, Problem};
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use crate::{Ending, files, flags};

const PLANTED: &str = "planted";
const IDENTICAL: &str = "identical";
/// The class whose durations on one machine are the work on identical ones.
const CLASS_OF_IDENTICAL: &str = "i_hilo";

/// Make a seeded batch for trials and benchmarks
#[derive(Args)]
#[command(after_help = "\
A class of Braun et al. is consistent (c), inconsistent (i) or semi-consistent (s); then come how
much jobs differ and how much machines do. A planted batch has tight deadlines, but is known to fit.

Examples:
  allotment generate c_hihi --jobs 1024 --machines 32 --output batch.etc
  allotment generate planted --jobs 100 --machines 10 --slack 0.01 --tiers 4 --output batch.json")]
pub(crate) struct Generate {
    /// One of Braun's twelve classes, planted or identical
    #[arg(default_value = "i_hihi", value_parser = flags::one_of(kinds()))]
    kind: String,
    /// The number of jobs
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = flags::count(0..=MAX_JOBS))]
    jobs: usize,
    /// The number of machines
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = flags::machines)]
    machines: usize,
    /// One seed gives one batch
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = flags::whole)]
    seed: u64,
    /// How to write the batch [default: the extension of --output, or json]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the batch to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    planting: Planting,
}

#[derive(Args)]
#[command(next_help_heading = "Planted batches")]
struct Planting {
    /// How durations are drawn [default: uniform]
    #[arg(long, value_name = "NAME", value_parser = flags::one_of(Durations::ALL.iter().copied()))]
    durations: Option<Durations>,
    /// The room behind the planted schedule, as a share of the mean load; below 0 the batch is
    /// overloaded [default: 0.03]
    #[arg(long, value_name = "SHARE", value_parser = flags::number(-1.0..=1000.0))]
    slack: Option<f64>,
    /// The number of different deadlines [default: 0, which gives each job its own]
    #[arg(long, value_name = "N", value_parser = flags::count(0..=MAX_JOBS))]
    tiers: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Json,
    // Every command takes `text`.
    #[value(alias = "text")]
    Etc,
    Csv,
}

fn kinds() -> impl Iterator<Item = String> {
    Braun::all().map(|class| class.to_string()).chain([PLANTED, IDENTICAL].map(String::from))
}

impl Generate {
    pub(crate) fn run(self) -> Result<Ending> {
        let output = self.output.as_deref();
        let format = self.format.or_else(|| flags::by_extension(output)).unwrap_or(Format::Json);
        self.check(format)?;
        files::check_outputs(&[], &[output])?;
        let batch = self.batch()?;
        files::write(output, |out| {
            Ok(match format {
                Format::Json => batch.write_json(out),
                Format::Etc => batch.write_etc(out),
                Format::Csv => batch.write_csv(out),
            }?)
        })?;
        Ok(Ending::Done)
    }

    fn check(&self, format: Format) -> Result<()> {
        let Planting { durations, slack, tiers } = self.planting;
        ensure!(
            self.kind == PLANTED || (durations, slack, tiers) == (None, None, None),
            "--durations, --slack and --tiers are for `generate {PLANTED}`"
        );
        let is_matrix = self.kind != IDENTICAL || format != Format::Json;
        ensure!(
            !is_matrix || self.jobs.saturating_mul(self.machines) <= MAX_CELLS,
            "{} jobs on {} machines are more than the limit of {MAX_CELLS} durations; only \
             `{IDENTICAL}` machines, written as JSON, need no matrix",
            self.jobs,
            self.machines
        );
        Ok(())
    }

    fn batch(&self) -> Result<Batch> {
        let Self { jobs, machines, seed, .. } = *self;
        let class = |name| Braun::from_name(name).with_context(|| format!("no class {name}"));
        let (problem, decimals) = match self.kind.as_str() {
            PLANTED => (self.planting.recipe().batch(jobs, machines, seed)?.0, 0),
            IDENTICAL => {
                let column = class(CLASS_OF_IDENTICAL)?.problem(jobs, 1, seed)?;
                let durations = column.job_ids().flat_map(|job| column.durations(job));
                let jobs = durations.map(|(_, duration)| Job::with_duration(duration));
                let builder = Problem::builder(vec![Machine::new(); machines]);
                (builder.jobs(jobs).build()?, Braun::DECIMALS)
            }
            name => (class(name)?.problem(jobs, machines, seed)?, Braun::DECIMALS),
        };
        Ok(Batch::from_problem(problem, decimals)?)
    }
}

impl Planting {
    fn recipe(&self) -> Planted {
        let planted = Planted::new(self.durations.unwrap_or(Durations::Uniform));
        let planted = self.slack.map_or(planted, |slack| planted.with_slack(slack));
        self.tiers.map_or(planted, |tiers| planted.with_tiers(tiers))
    }
}
