//! The nodes that a run may use, and how it submits to them.

use std::env;
use std::process::Command;

use allotment::Labels;
use allotment::io::Batch;

use super::options::Options;
use super::sinfo::{self, NodeRow};
use super::squeue::job_name;
use super::time_limits::{TimeLimits, minutes, parse_minutes};
use crate::backend::{Attempt, Node};
use crate::error::{Result, RunError};
use crate::workload::duration;

/// A partition of a Slurm cluster, with the options that its jobs get.
#[derive(Clone, Debug)]
pub struct Partition {
    name: String,
    pub(super) rows: Vec<NodeRow>,
    pub(super) options: Options,
    pub(super) limits: TimeLimits,
    /// Or why Slurm did not tell.
    pub(super) licences: Result<Vec<(String, u64)>, String>,
}

impl Partition {
    /// Asks Slurm for this partition, or else for the one that `sbatch` would use. Each of the
    /// options is one argument for `sbatch`, such as `--qos=high`.
    ///
    /// # Errors
    /// If Slurm does not answer, it has no such partition, or an option is one that the run sets.
    pub fn find(name: Option<&str>, options: Vec<String>) -> Result<Self> {
        let options = Options::new(options)?;
        let all = sinfo::nodes().map_err(|failure| RunError::Backend(failure.message))?;
        let licences = sinfo::licences().map_err(|failure| failure.message);
        let default = all.iter().find(|row| row.in_default_partition).map(|row| &row.partition);
        let name = name.map(str::to_owned).or(env::var("SBATCH_PARTITION").ok());
        let name = name.or(default.cloned()).unwrap_or_default();
        let mut partition =
            Self { name, rows: Vec::new(), options, limits: TimeLimits::default(), licences };
        partition.update(&all);
        if partition.rows.is_empty() {
            let mut names = Vec::from_iter(all.iter().map(|row| row.partition.as_str()));
            names.sort_unstable();
            names.dedup();
            let asked = match partition.name.as_str() {
                "" => "default partition".to_owned(),
                name => format!("partition {name:?}"),
            };
            let names = names.join(", ");
            return Err(RunError::Backend(format!(
                "Slurm has no {asked}; --partition may be {names}"
            )));
        }
        Ok(partition)
    }

    /// Its nodes, those that are down too.
    pub fn nodes(&self) -> Vec<Node> {
        self.rows.iter().map(|row| row.node.clone()).collect()
    }

    /// The cluster's licences, with the number of each.
    pub fn licences(&self) -> &[(String, u64)] {
        self.licences.as_deref().unwrap_or_default()
    }

    /// Checks that the batch's machines are among its nodes, and that its jobs can get their time.
    ///
    /// # Errors
    /// If not.
    pub fn check(&self, batch: &Batch) -> Result<()> {
        let (problem, name) = (batch.problem(), &self.name);
        if let Some(it) =
            problem.machine_ids().find(|&it| self.row(batch.machine_name(it)).is_none())
        {
            return Err(RunError::Batch(format!(
                "{} is not a node of Slurm's partition {name}; name its nodes, or give no machines",
                batch.machine(it)
            )));
        }
        let Some(max) = self.limits.max else { return Ok(()) };
        let refuse = |what: String, asked: u64| {
            let most = format!("the MaxTime of Slurm's partition {name} is {max} min");
            Err(RunError::Batch(format!("{what} {asked} min, but {most}")))
        };
        if let Some(asked) =
            self.options.time().and_then(|it| parse_minutes(&it)).filter(|&it| it > max)
        {
            return refuse("--time asks for".to_owned(), asked);
        }
        for job in problem.job_ids() {
            let shortest =
                || problem.modes(job).flat_map(|it| it.options()).map(|(_, ticks)| ticks).min();
            let given =
                || shortest().filter(|_| !batch.is_estimated(job)).map(|it| duration(batch, it));
            if let Some(asked) =
                batch.time_limit(job).or_else(given).map(minutes).filter(|&it| it > max)
            {
                return refuse(format!("{} needs", batch.job(job)), asked);
            }
        }
        Ok(())
    }

    /// Whether the batch's machines are the nodes as they are, so that Slurm keeps their limits.
    pub(super) fn describes(&self, batch: &Batch) -> bool {
        let problem = batch.problem();
        let is_as_found = |machine| {
            let mut amounts =
                self.row(batch.machine_name(machine)).into_iter().flat_map(|it| it.node.amounts());
            amounts.all(|(name, amount)| {
                batch.resource_id(name).is_none_or(|it| {
                    batch.resource_scale(it).to_f64(problem.capacity(machine, it)) >= amount as f64
                })
            })
        };
        batch.has_default_cluster() && problem.machine_ids().all(is_as_found)
    }

    pub(super) fn update(&mut self, all: &[NodeRow]) {
        let is_ours = |row: &&NodeRow| self.name.split(',').any(|name| name == row.partition);
        self.rows = all.iter().filter(is_ours).cloned().collect();
        let has_no_reservation = self.options.reservation().is_none();
        self.rows.iter_mut().for_each(|row| row.is_up &= !(row.is_reserved && has_no_reservation));
        let max = self.rows.iter().map(|row| row.max_time.unwrap_or(u64::MAX)).max();
        self.limits.max = max.filter(|&it| it < u64::MAX);
        self.limits.default = self.rows.iter().filter_map(|row| row.default_time).min();
        self.rows.sort_by(|a, b| a.node.name.cmp(&b.node.name));
        self.rows.dedup_by(|a, b| a.node.name == b.node.name);
    }

    pub(super) fn row(&self, node: &str) -> Option<&NodeRow> {
        self.rows.binary_search_by_key(&node, |row| &row.node.name).ok().map(|at| &self.rows[at])
    }

    /// `sbatch` with the options that say what the attempt is and needs.
    pub(super) fn sbatch(&self, attempt: &Attempt, folder: &str) -> Command {
        let mut sbatch = Command::new("sbatch");
        let gres = self.gres(attempt);
        // The user's amounts are for the jobs that state none. Slurm refuses two ways to give one.
        let clashes = |option: &&String| {
            (attempt.memory > 0 && option.starts_with("--mem-per-"))
                || (gres.iter().any(|it| it.starts_with("gpu:")) && option.starts_with("--gpus"))
        };
        sbatch.args(self.options.0.iter().filter(|option| !clashes(option)));
        sbatch.args(["--parsable", "--no-requeue", "--nodes=1", "--ntasks=1", "--chdir", folder]);
        sbatch.arg(format!("--partition={}", self.name));
        sbatch.arg(format!("--job-name={}", job_name(attempt)));
        sbatch.arg(format!("--output={}", literal_pattern(&attempt.log.to_string_lossy())));
        sbatch.arg(format!("--cpus-per-task={}", attempt.cores));
        sbatch.args((attempt.memory > 0).then(|| format!("--mem={}M", attempt.memory)));
        let is_licence = |need: &&(String, u64)| self.licences().iter().any(|it| it.0 == need.0);
        let licences = attempt.needs.iter().filter(is_licence);
        let licences = licences.map(|(name, count)| format!("{name}:{count}")).collect();
        sbatch.args(self.merged("--gres=", "SBATCH_GRES", gres));
        sbatch.args(self.merged("--licenses=", "SBATCH_LICENSES", licences));
        for variable in ["ARRAY_INX", "CLUSTERS", "ERROR", "WAIT"] {
            sbatch.env_remove(format!("SBATCH_{variable}"));
        }
        sbatch
    }

    fn gres(&self, attempt: &Attempt) -> Vec<String> {
        let resources = || self.rows.iter().flat_map(|row| &row.node.resources);
        // GPUs are asked for even where no node has one, so that Slurm says so.
        let is_gres = |name: &str| name == "gpus" || resources().any(|it| it.0 == name);
        let needs = attempt.needs.iter().filter(|need| is_gres(&need.0));
        let item = |(name, count): &(String, u64)| {
            format!("{}:{count}", if name == "gpus" { "gpu" } else { name })
        };
        needs.map(item).collect()
    }

    /// The option with the job's own items, and with the user's of other names.
    fn merged(&self, option: &str, variable: &str, own: Vec<String>) -> Option<String> {
        let name = |item: &str| item.split(':').next().map(str::to_owned);
        let mut all = self.options.list(option, variable);
        all.retain(|item| own.iter().all(|it| name(it) != name(item)));
        (!own.is_empty()).then(|| format!("{option}{}", [all, own].concat().join(",")))
    }

    /// The option that keeps the attempt to nodes with its tags.
    pub(super) fn constraint(&self, attempt: &Attempt) -> Option<String> {
        // Slurm reads from left to right, so the user's part needs no brackets.
        let terms = self.options.constraint().into_iter().chain(attempt.requires.iter().cloned());
        (!attempt.requires.is_empty())
            .then(|| format!("--constraint={}", Vec::from_iter(terms).join("&")))
    }
}

/// Slurm expands `%` in a file's name, unless the name has a backslash. Then it unescapes those.
fn literal_pattern(path: &str) -> String {
    if path.contains('\\') { path.replace('\\', r"\\") } else { path.replace('%', "%%") }
}
