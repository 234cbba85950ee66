//! `allotment shard`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use allotment::io::{Error, Grouping, TestList, TestReport, TestSuite};
use allotment::shard_suite;
use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use crate::flags::{self, Report};
use crate::{Ending, files, terminal};

/// Print the tests that one shard of a suite must run
#[derive(Args)]
#[command(after_help = "\
Every shard must be given the same reports and the same list. A shard without tests prints
nothing; do not start the runner then, since most run everything when given no test.

Example, for a script; docs/sharding.md has recipes for pytest, nextest and Jest too:
  go list ./... > tests.txt || exit
  allotment shard old/*.xml --tests tests.txt --of 3 --index 1 > shard.txt || exit
  xargs -r gotestsum --junitfile report-1.xml -- < shard.txt || exit")]
pub(crate) struct Shard {
    /// JUnit reports of earlier runs; without any, the shards get equal numbers of tests
    #[arg(value_name = "REPORT", required_unless_present = "tests")]
    reports: Vec<PathBuf>,
    /// The tests to split, from `pytest --collect-only -q`, `cargo nextest list`,
    /// `jest --listTests` or `go test -list .`, or one path a line
    #[arg(long, value_name = "LIST")]
    tests: Option<PathBuf>,
    /// Split the tests that the reports hold, so that a newer test runs in no shard
    #[arg(long, conflicts_with = "tests")]
    tests_from_reports: bool,
    /// The number of shards
    #[arg(long, value_name = "N", value_parser = flags::machines)]
    of: usize,
    /// The shard to print, from 1 to N
    #[arg(long, value_name = "I", value_parser = flags::machines)]
    index: usize,
    /// What stays together in one shard, to share its set-up
    #[arg(long, value_name = "WHAT", default_value_t = Grouping::Test)]
    #[arg(value_parser = flags::one_of(Grouping::ALL.iter().copied()))]
    by: Grouping,
    #[command(flatten)]
    result: Report,
}

#[derive(Serialize)]
struct Part<'a> {
    index: usize,
    of: usize,
    tests: &'a [&'a str],
    seconds: f64,
    slowest_seconds: f64,
}

impl Shard {
    pub(crate) fn run(self) -> Result<Ending> {
        let Self { index, of, .. } = self;
        ensure!(index <= of, "--index is {index}, but there are {of} shards; count from 1 to {of}");
        ensure!(
            self.tests.is_some() || self.tests_from_reports,
            "a test that is newer than the reports would run in no shard; give the runner's list \
             with --tests, or accept that with --tests-from-reports"
        );
        let inputs = self.reports.iter().chain(&self.tests);
        let piped = inputs.clone().filter(|path| files::is_standard(path)).count();
        ensure!(piped <= 1, "only one of the files can be standard input");
        let inputs = Vec::from_iter(inputs.map(|path| Some(path.as_path())));
        files::check_outputs(&inputs, &[self.result.path()])?;

        let suite = self.read_suite()?;
        suite.warnings().iter().for_each(terminal::warn);
        let shards = shard_suite(&suite, of)?;
        let mine = &shards[index - 1];
        if mine.jobs.is_empty() {
            terminal::warn(format_args!(
                "shard {index} of {of} is empty; do not start the runner, which would run every test"
            ));
        }
        let slowest = shards.iter().map(|shard| shard.total).max().unwrap_or_default();
        let (seconds, slowest_seconds) = (mine.total.as_secs_f64(), slowest.as_secs_f64());
        let part = Part { index, of, tests: &mine.jobs, seconds, slowest_seconds };
        self.result
            .write(&part, |out| mine.jobs.iter().try_for_each(|id| writeln!(out, "{id}")))?;
        Ok(Ending::Done)
    }

    fn read_suite(&self) -> Result<TestSuite> {
        let list =
            self.tests.as_deref().map(|path| files::read(path, TestList::read)).transpose()?;
        let mut reports = Vec::new();
        for path in &self.reports {
            match files::read(path, TestReport::read) {
                Ok(report) => {
                    files::warn_about(path, report.warnings());
                    reports.push(report);
                }
                Err(error) if list.is_some() && fails_everywhere(path, &error) => {
                    terminal::warn(format_args!("{error:#}; the split does without it"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(match list {
            Some(list) => TestSuite::new(&list, &reports, self.by),
            None => TestSuite::from_reports(&reports, self.by)?,
        })
    }
}

/// A damaged report, or a pattern that the shell found no file for, is the same on every runner, so
/// they still agree without it. Other failures may be this runner's alone.
fn fails_everywhere(path: &Path, error: &anyhow::Error) -> bool {
    let is_missing =
        error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::NotFound);
    matches!(error.downcast_ref(), Some(Error::Content { .. }))
        || is_missing && path.to_string_lossy().contains('*')
}
