//! Workflows in WfFormat 1.5, the format of WfCommons: each task takes its recorded run time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use serde::de::{IgnoredAny, MapAccess};

use crate::batch::details::Details;
use crate::batch::draft::{Draft, MachineDraft};
use crate::batch::{CORES, MEMORY, ReadOptions};
use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::json::{self, ByteBudget, Document, Raw, optional};
use crate::limits::{MAX_LINE_BYTES, MAX_WORKFLOW_BYTES};
use crate::output::text::quoted;
use crate::table::Unit;
use crate::values::decimal::Decimal;

const MEBIBYTE: u64 = 1 << 20;

#[derive(Deserialize)]
struct Workflow {
    specification: Option<Specification>,
    #[serde(default)]
    execution: Execution,
}

#[derive(Deserialize)]
struct Specification {
    tasks: Vec<Task>,
    #[serde(default)]
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    id: String,
    name: Option<String>,
    #[serde(default)]
    parents: Vec<String>,
    #[serde(default)]
    children: Vec<String>,
    #[serde(default)]
    input_files: BTreeSet<String>,
    #[serde(default)]
    output_files: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    id: String,
    size_in_bytes: Raw,
}

#[derive(Default, Deserialize)]
struct Execution {
    tasks: Vec<Record>,
    #[serde(default)]
    machines: Vec<Node>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    id: String,
    runtime_in_seconds: Raw,
    core_count: Option<Raw>,
    memory_in_bytes: Option<Raw>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    node_name: String,
    #[serde(default)]
    cpu: Cpu,
    memory_in_bytes: Option<Raw>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cpu {
    core_count: Option<Raw>,
}

struct WorkflowFile(Option<Workflow>);

impl Document for WorkflowFile {
    const NAME: &'static str = "a workflow";
    const REQUIRED: &'static [&'static str] = &["workflow"];

    fn read_value<'de, A: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut A,
        bytes: &ByteBudget,
    ) -> Result<(), A::Error> {
        if key != "workflow" {
            return map.next_value::<IgnoredAny>().map(drop);
        }
        bytes.allow(MAX_WORKFLOW_BYTES - MAX_LINE_BYTES);
        map.next_value().map(|workflow| self.0 = workflow)
    }
}

/// Whether the JSON has an object under the key `workflow`, which problem JSON never has.
pub(crate) fn is_workflow(source: &Source<'_>) -> bool {
    const KEY: &[u8] = b"\"workflow\"";
    memchr::memmem::find_iter(source.head(), KEY).any(|at| {
        let value = source.head()[at + KEY.len()..].trim_ascii_start().strip_prefix(b":");
        value.is_some_and(|value| value.trim_ascii_start().starts_with(b"{"))
    })
}

pub(crate) fn read(source: Source<'_>, options: &ReadOptions) -> Result<Draft> {
    let mut file = WorkflowFile(None);
    json::read(source, &mut file)?;
    let Some(Workflow { specification: Some(specification), execution }) = file.0 else {
        return Err(Error::new(
            "`workflow` has no `specification`; expected WfFormat 1.5 or later",
        ));
    };
    let mut draft = Draft { sizes_are_work: true, unit: Some(Unit::SECOND), ..Draft::default() };
    let cluster = options.any_cluster();
    if cluster.is_none() && options.machines.is_none() {
        add_machines(&execution, options, &mut draft)?;
    }
    // What a task used is a measurement, so it counts only where the machines state an amount.
    let [has_cores, has_memory] = [CORES, MEMORY].map(|name| {
        let machines = cluster.map_or(&draft.machines, |cluster| &cluster.machines);
        machines.iter().any(|it| it.has(name)) || options.amounts().any(|it| it.0 == name)
    });
    let records: HashMap<_, _> = execution.tasks.iter().map(|it| (it.id.as_str(), it)).collect();
    let mut unused = BTreeSet::new();
    for (at, task) in specification.tasks.iter().enumerate() {
        let record = records.get(task.id.as_str());
        let numbers = record.map(|record| record.numbers()).transpose();
        let (time, cores, memory) = numbers
            .map_err(|error| json::under(&format!("task {}", quoted(&task.id)), error))?
            .unwrap_or_default();
        for (name, amount, counts) in [(CORES, cores, has_cores), (MEMORY, memory, has_memory)] {
            match amount.filter(|amount| amount.digits > 0) {
                Some(amount) if counts => draft.needs.push(at, name, Some(amount))?,
                Some(amount) if amount != Decimal::ONE => drop(unused.insert(name)),
                _ => {}
            }
        }
        let kind = task.name.clone().filter(|name| *name != task.id);
        draft.describe(Details { kind, is_untimed: record.is_none(), ..Details::default() });
        draft.add_job(&task.id, time, None, None)?;
    }
    let warning = |name| {
        format!(
            "the tasks' use of {name} is passed over; to limit it, set {}",
            options.names.of(name)
        )
    };
    draft.warnings.extend(unused.into_iter().map(warning));
    add_links(&specification, options.bandwidth, &mut draft)?;
    Ok(draft)
}

impl Record {
    /// The run time, the cores and the memory in whole MiB.
    fn numbers(&self) -> Result<(Option<Decimal>, Option<Decimal>, Option<Decimal>)> {
        let bytes = optional(&self.memory_in_bytes, "memoryInBytes")?;
        let memory = bytes.map(|bytes| Decimal::new(bytes.ceil(0).div_ceil(MEBIBYTE), 0));
        let time = self.runtime_in_seconds.number("runtimeInSeconds")?;
        Ok((Some(time), optional(&self.core_count, "coreCount")?, memory))
    }
}

/// The machines of the recorded run. One that states no cores has enough for all tasks at once.
fn add_machines(run: &Execution, options: &ReadOptions, draft: &mut Draft) -> Result<()> {
    let nodes = &run.machines;
    let all_have_memory = nodes.iter().all(|node| node.memory_in_bytes.is_some());
    let cores = |task: &Record| optional(&task.core_count, "coreCount").ok().flatten();
    let each = run.tasks.iter().map(|task| cores(task).map_or(1, |cores| cores.ceil(0).max(1)));
    let enough = Decimal::new(each.fold(0, u64::saturating_add).max(1), 0);
    if let Some(node) =
        nodes.iter().find(|it| it.cpu.core_count.is_none() && options.cores.is_none())
    {
        draft.warnings.push(format!(
            "machine {} has no `coreCount`, so its cores limit nothing; to limit them, set {}",
            quoted(&node.node_name),
            options.names.of(CORES)
        ));
    }
    nodes.iter().try_for_each(|node| {
        let mut machine = MachineDraft::PLAIN;
        machine.set_amount(CORES, optional(&node.cpu.core_count, "coreCount")?.unwrap_or(enough));
        if let Some(bytes) =
            optional(&node.memory_in_bytes, "memoryInBytes")?.filter(|_| all_have_memory)
        {
            machine.set_amount(MEMORY, Decimal::new(bytes.floor(0) / MEBIBYTE, 0));
        }
        draft.add_machine(&node.node_name, machine)
    })
}

/// A link's transfer is the time for the files that the parent writes and the child reads, rounded
/// up to a microsecond.
fn add_links(workflow: &Specification, bandwidth: Option<u64>, draft: &mut Draft) -> Result<()> {
    let tasks: HashMap<_, _> = workflow.tasks.iter().map(|task| (task.id.as_str(), task)).collect();
    let sizes: HashMap<_, _> =
        workflow.files.iter().map(|it| (&it.id, &it.size_in_bytes)).collect();
    let mut parents: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (at, task) in workflow.tasks.iter().enumerate() {
        parents.entry(&task.id).or_default().extend(task.parents.iter().map(String::as_str));
        for child in &task.children {
            if !tasks.contains_key(child.as_str()) {
                return Err(draft.fault(at, &format!("has the unknown child {}", quoted(child))));
            }
            parents.entry(child).or_default().insert(&task.id);
        }
    }
    for (at, task) in workflow.tasks.iter().enumerate() {
        for parent in parents.remove(task.id.as_str()).unwrap_or_default() {
            let transfer = bandwidth.zip(tasks.get(parent)).map(|(bandwidth, parent)| {
                let mut bytes = 0;
                for file in parent.output_files.intersection(&task.input_files) {
                    let fault =
                        || draft.fault(at, &format!("reads the unknown file {}", quoted(file)));
                    bytes += u128::from(
                        sizes.get(file).ok_or_else(fault)?.number("sizeInBytes")?.ceil(0),
                    );
                }
                let micros = (bytes * 1_000_000).div_ceil(bandwidth.into());
                Ok::<_, Error>(Decimal::new(u64::try_from(micros).unwrap_or(u64::MAX), 6))
            });
            draft.links.push(at, parent, transfer.transpose()?)?;
        }
    }
    Ok(())
}
