//! Machines that are given apart from the jobs.

use std::io::Read;

use super::draft::{Draft, MachineDraft, SetupsDraft};
use super::formats::json;
use super::table;
use super::table::roles::resource_key;
use crate::error::{Error, Result};
use crate::input::source::{Markup, Source};
use crate::table::{Unit, same_name};
use crate::values::decimal::Decimal;
use crate::values::names::{Names, check_name};

/// Machines for a batch whose file has none.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub(super) names: Names,
    pub(super) machines: Vec<MachineDraft>,
    pub(super) shared: Vec<(String, Decimal)>,
    pub(super) budgets: Vec<(String, Decimal)>,
    pub(super) setups: Option<SetupsDraft>,
    pub(super) unit: Option<Unit>,
    warnings: Vec<String>,
}

impl Cluster {
    /// No machines.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a machine with these amounts of resources and these tags.
    ///
    /// # Errors
    /// If a name is empty or too long.
    pub fn with_machine<'a>(
        mut self,
        name: &str,
        resources: impl IntoIterator<Item = (&'a str, u64)>,
        tags: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let mut machine = MachineDraft::PLAIN;
        for (resource, amount) in resources {
            check_name(resource)?;
            machine.set_amount(resource, Decimal::new(amount, 0));
        }
        machine.tags = tags.into_iter().map(str::to_owned).collect();
        self.names.push(name)?;
        self.machines.push(machine);
        Ok(self)
    }

    /// Adds a resource that all machines share, such as licences.
    ///
    /// # Errors
    /// If the name is empty or too long.
    pub fn with_shared(mut self, resource: &str, amount: u64) -> Result<Self> {
        check_name(resource)?;
        self.shared.retain(|(name, _)| name != resource);
        self.shared.push((resource.to_owned(), Decimal::new(amount, 0)));
        Ok(self)
    }

    /// Reads a table with a row for each machine, or problem JSON without regard to its jobs.
    ///
    /// # Errors
    /// If reading fails, or the content is malformed, ambiguous or past a limit.
    pub fn read(input: impl Read) -> Result<Self> {
        let source = Source::open(input)?.filled("a cluster")?;
        let is_json = matches!(source.markup(), Some(Markup::Json));
        let draft =
            if is_json { json::read_cluster(source)? } else { table::cluster::read(source)? };
        draft.refuse_repeated_names(&[], &draft.machine_names.order())?;
        let Draft {
            machine_names: names, machines, shared, budgets, setups, unit, warnings, ..
        } = draft;
        if machines.is_empty() {
            return Err(Error::new("the cluster has no machine"));
        }
        Ok(Self { names, machines, shared, budgets, setups, unit, warnings })
    }

    /// What the reader assumed or passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn has_machine(&self, name: &str) -> bool {
        self.names.iter().any(|machine| machine == name)
    }

    pub(super) fn names_and_tags(&self) -> impl Iterator<Item = &str> {
        let tags = self.machines.iter().flat_map(|machine| &machine.tags);
        self.names.iter().chain(tags.map(String::as_str))
    }

    pub(super) fn budget_named(&self, column: &str) -> Option<&str> {
        self.budgets.iter().map(|budget| budget.0.as_str()).find(|name| same_name(column, name))
    }

    /// The resource that a column of this name stands for, in the singular or the plural.
    pub(super) fn resource_named(&self, column: &str) -> Option<&str> {
        let own = self.machines.iter().flat_map(|machine| machine.resources.iter().flatten());
        let mut names = own.chain(&self.shared).map(|(name, _)| name.as_str());
        let wanted = resource_key(column);
        names.find(|name| resource_key(name) == wanted)
    }
}
