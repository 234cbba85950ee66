//! Runs Slurm's commands.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// Slurm's own words, from its table of errors, for trouble that passes. A site's message may say
/// "try again" of a refusal that never will.
const PASSING: [&str; 17] = [
    "Socket timed out",
    "Unable to contact slurm controller",
    "Zero Bytes were transmitted",
    "Communication connection failure",
    "Message send failure",
    "Message receive failure",
    "Unexpected missing socket",
    "Connection timed out",
    "Connection refused",
    "Connection reset",
    "Protocol authentication error",
    "in standby mode",
    "Process is shutting down",
    "Rate limit exceeded",
    "Resource temporarily unavailable",
    "Unable to create job record",
    "MaxJobCount limit reached",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    /// A submission may even have been accepted.
    NoAnswer,
    /// The user, account or QOS has all the jobs that it may have.
    SubmitLimit,
    /// The job asks for more time than it may.
    TimeLimit,
    /// Asking again would get the same answer.
    Refusal,
}

impl Cause {
    /// Of an error message, or of the reason for which a job is pending.
    pub(super) fn of(text: &str) -> Self {
        let has = |words: &[&str]| words.iter().any(|it| text.contains(it));
        if has(&["MaxSubmitJob", "GrpSubmitJob"]) {
            Self::SubmitLimit
        } else if has(&["MaxWallDuration", "PartitionTimeLimit", "Requested time limit is invalid"])
        {
            Self::TimeLimit
        } else if has(&PASSING) {
            Self::NoAnswer
        } else {
            Self::Refusal
        }
    }
}

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) message: String,
    pub(super) cause: Cause,
}

pub(super) fn cancel(ids: &[&str]) -> Result<(), Failure> {
    match ids {
        [] => Ok(()),
        _ => output(Command::new("scancel").arg("--quiet").args(ids)).map(drop),
    }
}

pub(super) fn output(command: &mut Command) -> Result<String, Failure> {
    // A user's defaults for these commands could hide jobs or nodes, or ask questions.
    let hides =
        |name: &String| ["SQUEUE_", "SINFO_", "SCANCEL_"].iter().any(|it| name.starts_with(it));
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(hides) {
        command.env_remove(name);
    }
    let program = command.get_program().to_string_lossy().into_owned();
    // In a group of its own, Ctrl-C does not cut off its answer.
    let output = command.process_group(0).stdin(Stdio::null()).output().map_err(|error| {
        let message = format!("cannot run Slurm's {program}: {error}");
        Failure { cause: Cause::of(&message), message }
    })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(match Vec::from_iter(String::from_utf8_lossy(&output.stderr).lines()).join("; ") {
        said if said.is_empty() => {
            Failure { message: format!("{program}: {}", output.status), cause: Cause::NoAnswer }
        }
        message => Failure { cause: Cause::of(&message), message },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slurms_own_words_mean_that_trouble_passes() {
        let policy = "Batch job submission failed: Job violates accounting/QOS policy \
                      (job submit limit, user's size and/or time limits)";
        for (line, cause) in [
            ("QOSGrpSubmitJobsLimit", Cause::SubmitLimit),
            ("AssocMaxSubmitJobLimit", Cause::SubmitLimit),
            ("QOSMaxWallDurationPerJobLimit", Cause::TimeLimit),
            ("QOSMaxCpuPerJobLimit", Cause::Refusal),
            ("No connection to your project: name an account and try again", Cause::Refusal),
        ] {
            assert_eq!(Cause::of(&format!("sbatch: error: {line}; {policy}")), cause, "{line}");
        }
        assert_eq!(Cause::of("Rate limit exceeded, please retry later"), Cause::NoAnswer);
    }
}
