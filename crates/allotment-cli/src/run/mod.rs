//! `allotment run` and `allotment status`.
// Without Unix only the flags are left.
#![cfg_attr(not(unix), allow(dead_code))]

#[cfg(unix)]
mod execute;
#[cfg(unix)]
mod history;
mod kinds;
#[cfg(unix)]
mod signals;
mod status;
mod summary;
#[cfg(unix)]
mod watcher;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::{Ending, flags};
pub(crate) use status::Status;

const MOST_RETRIES: usize = 1000;
const MOST_GPUS: usize = 1024;

/// Run the jobs of a batch, on this computer or on a Slurm cluster
#[derive(Args)]
#[command(after_help = "\
Every job needs a command; durations and machines are optional. A run that was interrupted goes on
where it stopped. After a finished one, every job runs again unless its outputs are up to date.

Examples:
  allotment run pipeline.json --retries 2 --gantt run.svg
  allotment run jobs.csv --cores 8 --dry-run
  allotment run nightly.csv --label $(date +%F)
  allotment run pipeline.json --on slurm --partition short --time 2:00:00 --sbatch=--qos=high")]
pub(crate) struct Run {
    /// The batch: problem JSON or a table
    #[arg(required_unless_present = "supervise")]
    file: Option<PathBuf>,
    /// Where the jobs run
    #[arg(long, value_enum, value_name = "WHERE", default_value = "local")]
    on: Place,
    /// The folder for the record of the run and the jobs' output [default: .allotment/FILE]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// Try a job that fails up to this many times more
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = flags::count(0..=MOST_RETRIES))]
    retries: usize,
    /// The table of run times to plan with and add to [default: history.csv in the state's folder]
    #[arg(long, value_name = "FILE", value_parser = flags::side_file())]
    history: Option<PathBuf>,
    /// Begin anew, and run every job
    #[arg(long)]
    fresh: bool,
    /// Go on with the last run even if it has finished: run only the jobs that are not done
    #[arg(long, conflicts_with = "fresh")]
    resume: bool,
    /// Name the run, such as by the date; the same label goes on, and another begins anew
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Run this job again, and those that depend on it; may be repeated
    #[arg(long, value_name = "JOB", conflicts_with = "fresh")]
    only: Vec<String>,
    /// The shell for commands that are strings, with its options [default: bash -e -o pipefail]
    #[arg(long, value_name = "COMMAND", value_parser = shell)]
    shell: Option<Shell>,
    /// How many GPUs to hand out [default: those in CUDA_VISIBLE_DEVICES, or of nvidia-smi]
    #[arg(long, value_name = "N", value_parser = flags::count(0..=MOST_GPUS))]
    gpus: Option<usize>,
    /// How certain the promised end is to be
    #[arg(long, value_name = "P", default_value = "0.95", value_parser = flags::fraction)]
    confidence: f64,
    /// Show the plan, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Draw what happened, as a picture or, with .html, as a page
    #[arg(long, value_name = "OUT.svg|OUT.html", value_parser = flags::side_file())]
    gantt: Option<PathBuf>,
    /// List every job in the text, however many there are
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    report: flags::Report,
    /// Be the parent of another run's jobs
    #[arg(long, hide = true, exclusive = true)]
    supervise: bool,
    #[command(flatten, next_help_heading = "With --on slurm")]
    slurm: SlurmFlags,
    #[command(flatten)]
    input: flags::BatchFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Place {
    Local,
    Slurm,
}

#[derive(Clone)]
struct Shell(Vec<String>);

fn shell(text: &str) -> Result<Shell, &'static str> {
    let mut words = shlex::split(text).unwrap_or_default();
    // The run adds it, or gives the shell a file.
    words.pop_if(|last| last == "-c");
    if words.is_empty() { Err("expected a program, such as /bin/sh") } else { Ok(Shell(words)) }
}

#[derive(Args, Default, PartialEq)]
struct SlurmFlags {
    /// The partition, or several with commas between them [default: Slurm's]
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// The time limit of jobs that have none: minutes, or [DAYS-]HOURS:MINUTES:SECONDS [default: by
    /// their run times]
    #[arg(long, value_name = "LIMIT")]
    time: Option<String>,
    /// One more option for sbatch, such as --sbatch=--qos=high; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// The most jobs to have in Slurm at once, running or pending [default: 500]
    #[arg(long, value_name = "N")]
    max_jobs: Option<NonZeroUsize>,
}

#[cfg(not(unix))]
impl Run {
    pub(crate) fn run(self) -> Result<Ending> {
        anyhow::bail!("run needs Linux, macOS or another Unix; on Windows, use WSL")
    }
}

#[cfg(unix)]
impl Run {
    pub(crate) fn run(self) -> Result<Ending> {
        match &self.file {
            Some(file) => self.execute(file),
            None => Ok(allotment_runner::supervise().map(|()| Ending::Done)?),
        }
    }
}
