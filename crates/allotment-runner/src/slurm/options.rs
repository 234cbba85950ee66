//! The user's options for `sbatch`.

use std::env;

use crate::error::{Result, RunError};

/// The options of `sbatch` that the run sets itself, or that would hide a job's end from it.
const RESERVED: [(&str, Option<char>); 16] = [
    ("array", Some('a')),
    ("chdir", Some('D')),
    ("clusters", Some('M')),
    ("cpus-per-task", Some('c')),
    ("error", Some('e')),
    ("job-name", Some('J')),
    ("nodefile", Some('F')),
    ("nodelist", Some('w')),
    ("nodes", Some('N')),
    ("ntasks", Some('n')),
    ("output", Some('o')),
    ("partition", Some('p')),
    ("requeue", None),
    ("test-only", None),
    ("wait", Some('W')),
    ("wrap", None),
];

/// Each is one argument, such as `--qos=high`.
#[derive(Clone, Debug)]
pub(super) struct Options(pub(super) Vec<String>);

impl Options {
    pub(super) fn new(options: Vec<String>) -> Result<Self> {
        options.iter().try_for_each(|option| check_option(option))?;
        Ok(Self(options))
    }

    pub(super) fn time(&self) -> Option<String> {
        self.value(&["--time=", "-t"], "SBATCH_TIMELIMIT")
    }

    pub(super) fn constraint(&self) -> Option<String> {
        self.value(&["--constraint=", "-C"], "SBATCH_CONSTRAINT")
    }

    pub(super) fn reservation(&self) -> Option<String> {
        self.value(&["--reservation="], "SBATCH_RESERVATION")
    }

    /// What the user adds to every job's generic resources or licences.
    pub(super) fn list(&self, option: &str, variable: &str) -> Vec<String> {
        let list = self.value(&[option], variable).unwrap_or_default();
        list.split_terminator(',').map(str::to_owned).collect()
    }

    /// As for `sbatch`, the last option counts, and else the environment.
    fn value(&self, prefixes: &[&str], variable: &str) -> Option<String> {
        let value = |option: &String| {
            prefixes.iter().find_map(|it| Some(option.strip_prefix(it)?.to_owned()))
        };
        self.0.iter().rev().find_map(value).or_else(|| env::var(variable).ok())
    }
}

fn check_option(option: &str) -> Result<()> {
    let refuse = |cause| Err(RunError::Backend(format!("the sbatch option {option:?} {cause}")));
    let Some(rest) = option.strip_prefix('-').filter(|rest| !matches!(*rest, "" | "-")) else {
        return refuse("must have the form --name or --name=value");
    };
    let is_reserved = |&(long, short): &(&str, _)| match rest.strip_prefix('-') {
        // `sbatch` takes any beginning of an option's name.
        Some(rest) => long.starts_with(rest.split_once('=').map_or(rest, |(name, _)| name)),
        None => rest.chars().next() == short,
    };
    match RESERVED.iter().find(|option| is_reserved(option)) {
        Some(("partition", _)) => refuse("cannot be passed on; use --partition"),
        Some(_) => refuse("cannot be passed on, because the run must control it"),
        None => Ok(()),
    }
}
