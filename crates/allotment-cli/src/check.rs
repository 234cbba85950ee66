//! `allotment check`.

use std::path::PathBuf;

use allotment::io::check_schedule;
use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::flags::{BatchFlags, Report};
use crate::text::counted;
use crate::{Ending, estimate, files};

/// Check a schedule against its problem, in exact arithmetic
#[derive(Args)]
#[command(after_help = "\
Example:
  allotment solve batch.json --output plan.json
  allotment check batch.json plan.json")]
pub(crate) struct Check {
    /// The batch, in any format that solve reads, and with the same flags
    problem: PathBuf,
    /// The schedule, as JSON
    schedule: PathBuf,
    /// Past runs, from which jobs without a duration get one, as for solve
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    input: BatchFlags,
}

#[derive(Serialize)]
struct Findings<'a> {
    valid: bool,
    violations: &'a [String],
    certificates_checked: usize,
    bound_proved: bool,
    rests_on_prover: bool,
}

impl Check {
    pub(crate) fn run(self) -> Result<Ending> {
        let history = self.history.as_deref();
        let inputs =
            [Some(&*self.problem), Some(&*self.schedule), history, self.input.cluster_path()];
        files::check_inputs(inputs)?;
        files::check_outputs(&inputs, &[self.report.path()])?;
        let (batch, _) =
            estimate::read_batch(&self.problem, &self.input.options(&self.problem)?, history)?;
        let verdict = files::read(&self.schedule, |input| check_schedule(&batch, input))?;
        let findings = Findings {
            valid: verdict.is_valid(),
            violations: verdict.violations(),
            certificates_checked: verdict.certificates_checked(),
            bound_proved: verdict.is_bound_proved(),
            rests_on_prover: verdict.rests_on_prover(),
        };
        self.report.write(&findings, |out| {
            match findings.certificates_checked {
                _ if !findings.valid => {
                    return writeln!(out, "invalid\n  {}", findings.violations.join("\n  "));
                }
                0 => writeln!(out, "valid")?,
                count => writeln!(out, "valid, with {} rechecked", counted(count, "certificate"))?,
            }
            let grounds =
                if findings.rests_on_prover { "rests on the prover" } else { "is not proved" };
            for claim in verdict.unproved() {
                writeln!(out, "  {claim} {grounds}: no certificate covers it")?;
            }
            if batch.is_rounded() && findings.certificates_checked > 0 {
                writeln!(
                    out,
                    "  the certificates are about the batch's times as rounded to {} decimals",
                    batch.time_scale().decimals()
                )?;
            }
            Ok(())
        })?;
        Ok(if findings.valid { Ending::Done } else { Ending::Wanting })
    }
}
