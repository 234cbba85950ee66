//! What Slurm says of jobs.

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use super::client::{self, Failure};
use crate::backend::Attempt;
use crate::exit::Exit;

/// In a job's name, it comes before the attempt's id.
const INFIX: &str = "allotment-";
const NAME_LETTERS: usize = 60;

#[derive(Debug)]
pub(super) struct JobRow {
    pub(super) id: String,
    pub(super) state: String,
    /// Why it is pending, if that is more than waiting its turn.
    pub(super) obstacle: Option<String>,
    /// `None` until the job has ended.
    pub(super) exit: Option<Exit>,
    pub(super) start: Option<f64>,
    pub(super) end: Option<f64>,
}

impl JobRow {
    /// The row with its attempt's id.
    fn parse(line: &str) -> Option<(String, Self)> {
        let fields = Vec::from_iter(line.splitn(7, '|').map(str::trim));
        let [id, state, status, start, end, reason, name] = fields.try_into().ok()?;
        let failed = |reason: &str| Exit::Failed(format!("Slurm ended it: {reason}"));
        // The status can be 0 for a job that did not succeed, so the state decides.
        let exit = match state {
            "COMPLETED" => Some(Exit::SUCCESS),
            "FAILED" => Some(failure(status).unwrap_or_else(|| failed("it could not be launched"))),
            "TIMEOUT" | "DEADLINE" => Some(failed("time limit reached")),
            "OUT_OF_MEMORY" => Some(failed("out of memory")),
            "CANCELLED" => Some(Exit::Cancelled),
            "NODE_FAIL" | "BOOT_FAIL" | "PREEMPTED" => Some(Exit::Lost),
            _ => None,
        };
        let turns = ["None", "Resources", "Priority", "Dependency", "Licenses", "Nodes ", "Prolog"];
        let is_blocked = state == "PENDING" && !turns.iter().any(|it| reason.starts_with(it));
        let row = Self {
            id: id.to_owned(),
            state: state.to_owned(),
            obstacle: is_blocked.then(|| reason.to_owned()),
            exit,
            start: start.parse().ok(),
            end: end.parse().ok(),
        };
        Some((name.rsplit_once(INFIX)?.1.to_owned(), row))
    }
}

/// Up to 22.05 Slurm prints a wait status, and from 23.02 on `CODE:SIGNAL`.
fn failure(status: &str) -> Option<Exit> {
    let exit = match status.split_once(':') {
        Some((code, "0")) => Exit::Code(code.parse().ok()?),
        Some((_, signal)) => Exit::Signal(signal.parse().ok()?),
        None => Exit::of(ExitStatus::from_raw(status.parse().ok()?)),
    };
    exit.is_failure().then_some(exit)
}

/// The job's own name, and then what finds the attempt even if its number was never heard.
pub(super) fn job_name(attempt: &Attempt) -> String {
    let safe = |it: char| if it.is_alphanumeric() || "-.:+/".contains(it) { it } else { '_' };
    let own = String::from_iter(attempt.name.chars().take(NAME_LETTERS).map(safe));
    format!("{own}.{INFIX}{}", attempt.id)
}

/// This user's attempts that Slurm still knows, by id.
pub(super) fn jobs() -> Result<HashMap<String, JobRow>, Failure> {
    let fields = "JobID:|,State:|,exit_code:|,StartTime:|,EndTime:|,Reason:|,Name:";
    let mut squeue = Command::new("squeue");
    squeue.args(["-h", "--me", "--all", "-t", "all", "-O", fields]).env("SLURM_TIME_FORMAT", "%s");
    Ok(client::output(&mut squeue)?.lines().filter_map(JobRow::parse).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_state_of_a_job_outranks_its_status_in_either_form() {
        let row = |fields| JobRow::parse(&format!("7|{fields}|N/A|N/A|None|a|b.allotment-1-2"));
        let exit = |fields| row(fields).filter(|(id, _)| id == "1-2").unwrap().1.exit;
        assert_eq!(["FAILED|768", "FAILED|3:0"].map(exit), [3, 3].map(|it| Some(Exit::Code(it))));
        assert_eq!(["FAILED|9", "FAILED|0:9"].map(exit), [9, 9].map(|it| Some(Exit::Signal(it))));
        assert_eq!(exit("NODE_FAIL|0"), Some(Exit::Lost));
        assert_eq!(exit("CANCELLED|0:15"), Some(Exit::Cancelled));
        assert_eq!(exit("COMPLETING|0"), None);
        for fields in ["FAILED|0", "FAILED|0:0", "TIMEOUT|0", "OUT_OF_MEMORY|0:125"] {
            assert!(exit(fields).unwrap().is_failure(), "{fields}");
        }
    }
}
