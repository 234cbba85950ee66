//! What a batch's file may leave unsaid.

use std::fmt;
use std::sync::Arc;

use allotment_core::Objective;

use super::{Cluster, InputFormat, Start};
use crate::error::{Error, Result};
use crate::values::decimal::Decimal;

type EstimateFn = dyn Fn(&str, Option<f64>, &str, f64) -> Option<(f64, f64)> + Send + Sync;

/// What [`ReadOptions::with_estimate`] was given.
#[derive(Clone)]
pub(super) struct RunTimeSource(pub(super) Arc<EstimateFn>);

impl fmt::Debug for RunTimeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RunTimeSource")
    }
}

/// What a file may leave unsaid.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(super) machines: Option<usize>,
    pub(super) cores: Option<u64>,
    pub(super) memory: Option<u64>,
    pub(super) cluster: Option<Cluster>,
    pub(super) default_cluster: Option<Cluster>,
    pub(super) objective: Option<Objective>,
    pub(super) format: Option<InputFormat>,
    pub(super) bandwidth: Option<u64>,
    pub(super) start: Option<Start>,
    pub(super) default_start: Option<Start>,
    pub(super) machine_columns: Vec<String>,
    pub(super) ignored_columns: Vec<String>,
    pub(super) sheet: Option<String>,
    pub(super) estimate: Option<RunTimeSource>,
    pub(super) names: OptionNames,
}

/// Spells the name of an option for a message.
#[derive(Clone, Copy, Debug)]
pub(super) struct OptionNames(fn(&str) -> String);

impl Default for OptionNames {
    fn default() -> Self {
        Self(|name| format!("the option `{name}`"))
    }
}

impl OptionNames {
    pub(super) fn of(self, name: &str) -> String {
        self.0(name)
    }
}

impl ReadOptions {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of machines: identical ones for a file that gives each job one duration, or
    /// the columns of an ETC matrix without a header. A file that has another number is refused.
    #[must_use]
    pub fn with_machines(self, machines: impl Into<Option<usize>>) -> Self {
        Self { machines: machines.into(), ..self }
    }

    /// Gives every machine this much of the resource `cores`. A job that states none takes one.
    #[must_use]
    pub fn with_cores(self, cores: impl Into<Option<u64>>) -> Self {
        Self { cores: cores.into(), ..self }
    }

    /// Gives every machine this much of the resource `memory`, which tables count in MiB.
    #[must_use]
    pub fn with_memory(self, memory: impl Into<Option<u64>>) -> Self {
        Self { memory: memory.into(), ..self }
    }

    /// Sets the machines. A file that has its own is refused.
    #[must_use]
    pub fn with_cluster(self, cluster: impl Into<Option<Cluster>>) -> Self {
        Self { cluster: cluster.into(), ..self }
    }

    /// Sets the machines to use if neither the file nor another option gives any.
    #[must_use]
    pub fn with_default_cluster(self, cluster: impl Into<Option<Cluster>>) -> Self {
        Self { default_cluster: cluster.into(), ..self }
    }

    /// Sets what to minimise, whatever the file says.
    #[must_use]
    pub fn with_objective(self, objective: impl Into<Option<Objective>>) -> Self {
        Self { objective: objective.into(), ..self }
    }

    /// Sets the format, which is otherwise told by the content.
    #[must_use]
    pub fn with_format(self, format: impl Into<Option<InputFormat>>) -> Self {
        Self { format: format.into(), ..self }
    }

    /// Sets the bytes a second at which a WfFormat workflow's files pass between machines. Without
    /// it they take no time.
    #[must_use]
    pub fn with_bandwidth(self, bandwidth: impl Into<Option<u64>>) -> Self {
        Self { bandwidth: bandwidth.into(), ..self }
    }

    /// Sets what the clock shows at time 0. A table's releases and deadlines may then be clock times.
    #[must_use]
    pub fn with_start(self, start: impl Into<Option<Start>>) -> Self {
        Self { start: start.into(), ..self }
    }

    /// Sets the start to use if there is no other, and a table has a time that can only be a clock
    /// time, such as `06:00`.
    #[must_use]
    pub fn with_default_start(self, start: impl Into<Option<Start>>) -> Self {
        Self { default_start: start.into(), ..self }
    }

    /// Names the columns of a table that hold the durations on a machine. No other column does then.
    #[must_use]
    pub fn with_machine_columns(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { machine_columns: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Names columns of a table to pass over, whatever they hold.
    #[must_use]
    pub fn with_ignore_columns(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { ignored_columns: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Names the sheet of a workbook that has the jobs.
    #[must_use]
    pub fn with_sheet(self, name: impl Into<Option<String>>) -> Self {
        Self { sheet: name.into(), ..self }
    }

    /// Lets a job lack a duration. The function gets the job's kind (or else its name) and size, and
    /// a machine's name and speed. It returns the mean in seconds on that machine and the coefficient
    /// of variation, or `None`, which is an error. The job gets each mean, rounded up to three
    /// decimals, and the largest `cv` unless the file gives one.
    #[must_use]
    pub fn with_estimate(
        self,
        estimate: impl Fn(&str, Option<f64>, &str, f64) -> Option<(f64, f64)> + Send + Sync + 'static,
    ) -> Self {
        Self { estimate: Some(RunTimeSource(Arc::new(estimate))), ..self }
    }

    /// Sets how messages name an option, such as by a program's flag. The function gets the name of
    /// the method without `with_`, as in `machines`.
    #[must_use]
    pub fn with_option_names(self, spell: fn(&str) -> String) -> Self {
        Self { names: OptionNames(spell), ..self }
    }

    pub(super) fn any_cluster(&self) -> Option<&Cluster> {
        self.cluster.as_ref().or(self.default_cluster.as_ref())
    }

    /// The resources that the options give every machine.
    pub(super) fn amounts(&self) -> impl Iterator<Item = (&'static str, Decimal)> + use<> {
        let amounts = [(super::CORES, self.cores), (super::MEMORY, self.memory)];
        amounts.into_iter().filter_map(|(name, amount)| Some((name, Decimal::new(amount?, 0))))
    }

    /// Refuses an option that would have no effect on this format.
    pub(super) fn check(&self, format: InputFormat) -> Result<()> {
        if !self.machine_columns.is_empty() && format != InputFormat::Csv {
            return Err(Error::new(format!("{} is for tables", self.names.of("machine_columns"))));
        }
        let fault = match self.bandwidth {
            Some(0) => "must be above 0",
            Some(_) if format != InputFormat::WfFormat => {
                "is for WfFormat files, which give the sizes of what tasks pass on"
            }
            _ => return Ok(()),
        };
        Err(Error::new(format!("{} {fault}", self.names.of("bandwidth"))))
    }
}
