//! Numbers a draft's resources, budgets and tags in the order of their names, and scales the amounts.

use super::Draft;
use super::scaling::amount_scale;
use crate::batch::catalog::{Catalog, Quantities};
use crate::batch::{CORES, MEMORY};
use crate::error::{Error, Result};
use crate::limits::{self, MAX_BUDGETS, MAX_RESOURCES, MAX_TAGS};
use crate::output::text::{quoted, suggestion};
use crate::values::decimal::Decimal;
use crate::values::names::Names;

impl Draft {
    pub(super) fn catalog(&self, warnings: &mut Vec<String>) -> Result<Catalog> {
        let own = self.machines.iter().flat_map(|machine| machine.resources.iter().flatten());
        let resources = Quantities::of(
            own.chain(&self.shared),
            self.all_needs(),
            warnings,
            |job, name, known| self.unknown_resource(job, name, known),
        )?;
        limits::ensure(resources.names.len(), MAX_RESOURCES, "kinds of resource")?;
        let budgets = Quantities::of(
            self.budgets.iter(),
            self.all_spends(),
            warnings,
            |job, name, known| {
                let hint = Some(suggestion(name, known.iter())).filter(|hint| !hint.is_empty());
                let hint = hint.unwrap_or_else(|| "; list it in `budgets`".to_owned());
                self.fault(job, &format!("spends from the unknown budget {}{hint}", quoted(name)))
            },
        )?;
        limits::ensure(budgets.names.len(), MAX_BUDGETS, "budgets")?;
        let (tags, families) = (self.tags(warnings)?, self.family_names(warnings)?);
        Ok(Catalog { resources, budgets, tags, families })
    }

    fn unknown_resource(&self, job: usize, name: &str, known: &Names) -> Error {
        let option = |name| self.option_names.of(name);
        let remedy = match (name, suggestion(name, known.iter())) {
            (CORES | MEMORY, _) => format!(
                "; say how {} each machine has, with {} or {}",
                if name == CORES { "many" } else { "much" },
                option(name),
                option("cluster")
            ),
            (_, hint) if hint.is_empty() => {
                format!("; list it in `resources`, or with {}", option("cluster"))
            }
            (_, hint) => hint,
        };
        let name = quoted(name);
        self.fault(job, &format!("needs the resource {name}, which no machine has{remedy}"))
    }

    fn tags(&self, warnings: &mut Vec<String>) -> Result<Names> {
        let offered = self.machines.iter().flat_map(|machine| &machine.tags);
        let offered = Names::sorted(offered.map(String::as_str))?;
        refuse_jobs_as_tags(self, &offered)?;
        let mut required = self.requires.names();
        required.extend(self.modes.iter().flat_map(|mode| &mode.requires).map(String::as_str));
        let lacked = required.iter().find(|tag| offered.position(tag).is_none());
        if let Some(tag) = lacked.filter(|_| offered.len() > 0) {
            let hint = suggestion(tag, offered.iter());
            warnings.push(format!("no machine has the tag {}{hint}", quoted(tag)));
        }
        let tags = Names::sorted(offered.iter().chain(required))?;
        limits::ensure(tags.len(), MAX_TAGS, "tags").map(|()| tags)
    }
}

impl Quantities {
    /// The things that are offered. `unknown` is the error for a job that takes some of another.
    fn of<'a>(
        offered: impl Iterator<Item = &'a (String, Decimal)> + Clone,
        taken: impl Iterator<Item = (usize, &'a str, Decimal)>,
        warnings: &mut Vec<String>,
        unknown: impl Fn(usize, &str, &Names) -> Error,
    ) -> Result<Self> {
        let names = Names::sorted(offered.clone().map(|(name, _)| name.as_str()))?;
        let mut amounts = vec![Vec::new(); names.len()];
        for (job, name, amount) in offered.map(|it| (0, it.0.as_str(), it.1)).chain(taken) {
            match names.position(name) {
                Some(at) => amounts[at].push(amount),
                None if amount == Decimal::default() => {}
                None => return Err(unknown(job, name, &names)),
            }
        }
        let scales = names.iter().zip(amounts).map(|(name, all)| amount_scale(name, all, warnings));
        Ok(Self { scales: scales.collect(), names })
    }

    /// The position of what is offered, and its amount, rounded down.
    pub(super) fn offered(&self, (name, amount): &(String, Decimal)) -> Option<(usize, u64)> {
        self.names.position(name).map(|at| (at, amount.floor(self.scale(at).places)))
    }

    /// The position of what a job takes, and its amount, rounded up.
    pub(super) fn taken(&self, (name, amount): (&str, Decimal)) -> Option<(usize, u64)> {
        self.names.position(name).map(|at| (at, amount.ceil(self.scale(at).places)))
    }
}

/// People also write `requires` above a column of dependencies.
fn refuse_jobs_as_tags(draft: &Draft, offered: &Names) -> Result<()> {
    if !draft.is_table || draft.requires.iter().len() == 0 {
        return Ok(());
    }
    for name in draft.job_names.iter() {
        if let Some(number) =
            draft.requires.number(name).filter(|_| offered.position(name).is_none())
        {
            let fault = format!(
                "requires {}, which is a job and no machine's tag; if the column lists dependencies, \
                 call it `after`",
                quoted(name)
            );
            return Err(draft.fault(draft.requires.first_job(number), &fault));
        }
    }
    Ok(())
}
