//! The flags that say how to read a batch.

use std::path::{Path, PathBuf};

use allotment::io::{Cluster, InputFormat, ReadOptions, Start, parse_mebibytes};
use allotment::{Objective, Problem};
use anyhow::Result;
use byte_unit::Byte;
use clap::Args;

use crate::files;

#[derive(Args)]
#[command(next_help_heading = "The batch")]
pub(crate) struct BatchFlags {
    /// The number of identical machines, for a file that gives each job one duration
    #[arg(long, value_name = "N", value_parser = super::machines)]
    machines: Option<usize>,
    /// The cores of each machine; a job that states none takes one
    #[arg(long, value_name = "C", value_parser = clap::value_parser!(u64).range(1..=Problem::MAX_AMOUNT))]
    cores: Option<u64>,
    /// The memory of each machine, in MiB or as in 64GB
    #[arg(long, value_name = "M", value_parser = memory)]
    memory: Option<u64>,
    /// The machines, as a table or JSON
    #[arg(long, value_name = "FILE")]
    cluster: Option<PathBuf>,
    /// What to minimise [default: the file's, or makespan]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = super::one_of(Objective::ALL.iter().copied()))]
    objective: Option<Objective>,
    /// When the batch begins, as 22:00 or "2026-03-01 22:00"; a table may then hold clock times
    #[arg(long, value_name = "TIME")]
    start: Option<Start>,
    /// The batch's format [default: by its extension or content]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = super::one_of(InputFormat::ALL.iter().copied()))]
    input_format: Option<InputFormat>,
    /// The columns of a table that are machines, between commas [default: those whose names show it]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    machine_columns: Vec<String>,
    /// Columns of a table to pass over, between commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    ignore_columns: Vec<String>,
    /// The sheet of a workbook that has the jobs
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// How fast a WfFormat workflow's files move: bytes a second, or as in 100MB/s or 1Gbit/s
    #[arg(long, value_name = "RATE", value_parser = bandwidth)]
    bandwidth: Option<u64>,
}

impl BatchFlags {
    pub(crate) fn has_start(&self) -> bool {
        self.start.is_some()
    }

    pub(crate) fn cluster_path(&self) -> Option<&Path> {
        self.cluster.as_deref()
    }

    /// The options for the batch at this path. It reads the cluster.
    pub(crate) fn options(&self, path: &Path) -> Result<ReadOptions> {
        files::check_inputs([Some(path), self.cluster_path()])?;
        let cluster = self.cluster_path().map(|path| {
            files::read(path, Cluster::read).inspect(|it| files::warn_about(path, it.warnings()))
        });
        Ok(ReadOptions::new()
            .with_option_names(|name| format!("--{}", name.replace('_', "-")))
            .with_machines(self.machines)
            .with_cores(self.cores)
            .with_memory(self.memory)
            .with_cluster(cluster.transpose()?)
            .with_objective(self.objective)
            .with_start(self.start)
            .with_machine_columns(&self.machine_columns)
            .with_ignore_columns(&self.ignore_columns)
            .with_sheet(self.sheet.clone())
            .with_format(self.input_format.or_else(|| InputFormat::of_path(path)))
            .with_bandwidth(self.bandwidth))
    }
}

fn memory(text: &str) -> Result<u64, &'static str> {
    let amount = parse_mebibytes(text).ok().filter(|it| (1..=Problem::MAX_AMOUNT).contains(it));
    amount.ok_or("expected a number of MiB from 1, or an amount such as 64GB")
}

/// Networks count in powers of ten, and a small `b` is a bit.
fn bandwidth(text: &str) -> Result<u64, &'static str> {
    let amount = text.trim().trim_end_matches("/s").trim_end_matches("ps");
    let with_unit = || Byte::parse_str(amount, false).ok().map(|bytes| bytes.as_u64() as f64);
    let rate = amount.parse().ok().or_else(with_unit);
    let rate = rate.filter(|rate| (1.0..1e18).contains(rate));
    rate.map(|rate| rate.round() as u64)
        .ok_or("expected bytes a second, or a rate such as 100MB/s or 1Gbit/s")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_are_in_bytes() {
        for text in ["12500000", "1.25e7", "12.5MB/s", "12.5M", "100Mbit/s", "100 Mbps", "0.1Gb/s"]
        {
            assert_eq!(bandwidth(text), Ok(12_500_000), "{text}");
        }
        assert_eq!(bandwidth("1MiB/s"), Ok(1 << 20));
        assert!(["0", "NaN", "5 parsecs", ""].iter().all(|text| bandwidth(text).is_err()));
    }
}
