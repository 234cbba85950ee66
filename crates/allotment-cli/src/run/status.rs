//! `allotment status`.

use std::path::{Path, PathBuf};

use allotment::plot::Kinds;
use allotment_runner::State;
use anyhow::Result;
use clap::Args;

use super::summary;
use crate::{Ending, files, flags};

/// Show where the run of a batch stands, also while it goes on
#[derive(Args)]
#[command(after_help = "\
Give it in the folder in which the run was started. The exit status is 1 if a job has failed, or was
skipped or cancelled.

Example:
  allotment status pipeline.json --format json")]
pub(crate) struct Status {
    /// The batch, as it was given to run
    file: PathBuf,
    /// The run's --state, if it had one
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// List every job in the text, however many there are
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    report: flags::Report,
}

impl Status {
    pub(crate) fn run(self) -> Result<Ending> {
        let file = named(&self.file);
        let folder = self.state.map_or_else(|| State::default_folder(file), Ok)?;
        files::check_outputs(&[file, Some(&folder.join("journal.jsonl"))], &[self.report.path()])?;
        let report = allotment_runner::status(&folder, file)?;
        let kinds = Kinds::of_names(report.jobs.iter().map(|job| job.job.as_str()));
        self.report.write(&report, |out| summary::write(out, &report, kinds, false, self.list))?;
        Ok(if summary::has_failures(&report) { Ending::Wanting } else { Ending::Done })
    }
}

/// The path, unless it stands for standard input.
pub(super) fn named(file: &Path) -> Option<&Path> {
    (!files::is_standard(file)).then_some(file)
}
