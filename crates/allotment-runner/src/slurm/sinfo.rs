//! What Slurm says of nodes and licences.

use std::collections::BTreeMap;
use std::process::Command;

use super::client::{self, Failure};
use super::time_limits::parse_minutes;
use crate::backend::{Attempt, Node};

/// A node in one of its partitions.
#[derive(Clone, Debug)]
pub(super) struct NodeRow {
    pub(super) node: Node,
    pub(super) partition: String,
    pub(super) in_default_partition: bool,
    /// The partition's limits, in minutes.
    pub(super) max_time: Option<u64>,
    pub(super) default_time: Option<u64>,
    pub(super) is_up: bool,
    pub(super) is_reserved: bool,
    free_cores: u64,
    free_memory: u64,
}

impl NodeRow {
    pub(super) fn has_room(&self, attempt: &Attempt) -> bool {
        self.is_up && attempt.cores <= self.free_cores && attempt.memory <= self.free_memory
    }

    fn parse(line: &str) -> Option<Self> {
        let fields = Vec::from_iter(line.split('|').map(str::trim));
        let [name, partition, cores, memory, used, state, gres, max_time, default_time, features] =
            fields.try_into().ok()?;
        // Allocated, idle, other and all.
        let mut cores = cores.split('/').map(str::parse);
        let (free_cores, cores) = (cores.nth(1)?.ok()?, cores.nth(1)?.ok()?);
        let memory: u64 = memory.parse().ok()?;
        let tags = features.split(',').filter(|tag| !matches!(*tag, "" | "(null)"));
        let tags = tags.map(str::to_owned).collect();
        // The signs that are kept here mean that a node saves power, or is planned for a job.
        let state = state.trim_end_matches(['~', '#', '%', '!', '-', '+']);
        Some(Self {
            node: Node { name: name.to_owned(), cores, memory, resources: resources(gres), tags },
            partition: partition.trim_end_matches('*').to_owned(),
            in_default_partition: partition.ends_with('*'),
            max_time: parse_minutes(max_time),
            default_time: parse_minutes(default_time),
            is_up: ["idle", "mixed", "allocated", "completing", "planned", "reserved"]
                .contains(&state),
            is_reserved: state == "reserved",
            free_cores,
            free_memory: memory.saturating_sub(used.parse().ok()?),
        })
    }
}

/// Adds up the types in a list such as `gpu:a100:2(S:0,2),gpu:t4:1`. A batch calls `gpu` `gpus`.
fn resources(gres: &str) -> Vec<(String, u64)> {
    let plain = String::from_iter(gres.split(['(', ')']).step_by(2));
    let mut amounts = BTreeMap::<_, u64>::new();
    for (name, rest) in plain.split(',').filter_map(|item| item.split_once(':')) {
        if let Some(count) = rest.rsplit(':').next().and_then(|it| it.parse::<u64>().ok()) {
            *amounts.entry(if name == "gpu" { "gpus" } else { name }).or_default() += count;
        }
    }
    amounts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}

pub(super) fn nodes() -> Result<Vec<NodeRow>, Failure> {
    let fields = "NodeList:|,Partition:|,CPUsState:|,Memory:|,AllocMem:|,StateLong:|,Gres:|,\
                  Time:|,DefaultTime:|,Features:";
    let text = client::output(Command::new("sinfo").args(["-h", "-N", "--all", "-O", fields]))?;
    Ok(text.lines().filter_map(NodeRow::parse).collect())
}

/// How many there are of each.
pub(super) fn licences() -> Result<Vec<(String, u64)>, Failure> {
    let text = client::output(Command::new("scontrol").args(["--oneliner", "show", "licenses"]))?;
    let licence = |line: &str| {
        let value = |key| line.split_whitespace().find_map(|word| word.strip_prefix(key));
        Some((value("LicenseName=")?.to_owned(), value("Total=")?.parse().ok()?))
    };
    Ok(text.lines().filter_map(licence).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(state: &str, gres: &str) -> NodeRow {
        let line = format!("n1|all*|1/3/0/4|8000|500|{state}|{gres}|1-00:00:00|n/a|a,b");
        NodeRow::parse(&line).unwrap()
    }

    #[test]
    fn a_node_that_does_not_respond_is_not_up() {
        let fits = |cores, memory| {
            row("mixed", "").has_room(&Attempt { cores, memory, ..Attempt::default() })
        };
        assert!(fits(3, 7500) && !fits(4, 0) && !fits(1, 7501) && row("idle~", "").is_up);
        for state in ["idle*", "down", "draining", "drained", "maint"] {
            assert!(!row(state, "").is_up, "{state}");
        }
    }

    #[test]
    fn gpus_of_all_types_add_up() {
        let node = row("idle", "gpu:a100:2(S:0,2),gpu:t4:1(S:1),fpga:4");
        assert_eq!(node.node.resources, [("fpga".to_owned(), 4), ("gpus".to_owned(), 3)]);
        assert_eq!((node.max_time, node.default_time), (Some(1440), None));
        assert_eq!(row("idle", "(null)").node.resources, []);
    }
}
