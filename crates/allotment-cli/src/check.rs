//! `allotment check`.

use std::path::PathBuf;

use allotment::io::check_schedule;
use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::flags::{self, Report};
use crate::text::counted;
use crate::{Ending, files};

/// Check a schedule against its problem, in exact arithmetic
#[derive(Args)]
#[command(after_help = "\
Example:
  allotment solve batch.json --output plan.json
  allotment check batch.json plan.json")]
pub(crate) struct Check {
    /// The batch: problem JSON, a CSV table, an ETC matrix or a JUnit report
    problem: PathBuf,
    /// The schedule, as JSON
    schedule: PathBuf,
    /// The number of machines, as given to solve
    #[arg(long, value_name = "N", value_parser = flags::machines)]
    machines: Option<usize>,
    #[command(flatten)]
    report: Report,
}

#[derive(Serialize)]
struct Findings<'a> {
    valid: bool,
    violations: &'a [String],
    certificates_checked: usize,
}

impl Check {
    pub(crate) fn run(self) -> Result<Ending> {
        let inputs = [Some(&*self.problem), Some(&*self.schedule)];
        files::check_inputs(inputs)?;
        files::check_outputs(&inputs, &[self.report.path()])?;
        let batch = files::read_batch(&self.problem, self.machines)?;
        let verdict = files::read(&self.schedule, |input| check_schedule(&batch, input))?;
        let findings = Findings {
            valid: verdict.is_valid(),
            violations: verdict.violations(),
            certificates_checked: verdict.certificates_checked(),
        };
        self.report.write(&findings, |out| match findings.certificates_checked {
            _ if !findings.valid => {
                writeln!(out, "invalid\n  {}", findings.violations.join("\n  "))
            }
            0 => writeln!(out, "valid"),
            count => writeln!(out, "valid, with {} rechecked", counted(count, "certificate")),
        })?;
        Ok(if findings.valid { Ending::Done } else { Ending::Wanting })
    }
}
