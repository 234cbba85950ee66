//! Families, and the tables of set-up times between them.

use std::collections::BTreeSet;

use allotment_core::{FamilyId, Setups};

use super::Draft;
use crate::error::{Error, Result};
use crate::output::text::{is_slip, quoted, suggestion};
use crate::values::decimal::Decimal;
use crate::values::names::Names;

/// In a table, any other family.
const ANY: &str = "*";
/// So many names are searched for slips, which bounds the time that it takes.
const NAMES: usize = 300;

/// For each family before, the time to each family after.
#[derive(Clone, Debug, Default)]
pub(crate) struct SetupsDraft(pub(crate) Vec<(String, Vec<(String, Decimal)>)>);

impl SetupsDraft {
    /// The time to change to each of these families, from any other.
    pub(crate) fn to_each(times: Vec<(String, Decimal)>) -> Self {
        Self(vec![(ANY.to_owned(), times)])
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, &str, Decimal)> {
        self.0.iter().flat_map(|(before, row)| {
            row.iter().map(move |(after, time)| (before.as_str(), after.as_str(), *time))
        })
    }

    pub(super) fn scaled(&self, families: &Names, places: u8) -> Setups {
        let id = |name| families.position(name).map(FamilyId::new);
        self.entries().fold(Setups::new(), |table, (before, after, time)| {
            table.with(id(before), id(after), time.ceil(places))
        })
    }
}

impl Draft {
    pub(super) fn setup_entries(&self) -> impl Iterator<Item = (&str, &str, Decimal)> {
        let own = self.machines.iter().flat_map(|machine| &machine.setups);
        own.chain(&self.setups).flat_map(SetupsDraft::entries)
    }

    /// Every family. A misspelt one would silently lose its set-up times, so the names of the tables
    /// are held against those of the jobs and machines.
    pub(super) fn family_names(&self, warnings: &mut Vec<String>) -> Result<Names> {
        let of_machines = self.machines.iter().filter_map(|machine| machine.family.as_deref());
        let used: BTreeSet<_> = of_machines.chain(self.families.names()).collect();
        if used.contains(ANY) {
            return Err(Error::new("`*` stands for any family in `setups`; it cannot name one"));
        }
        let mut listed = BTreeSet::new();
        listed.extend(self.setup_entries().flat_map(|entry| [entry.0, entry.1]));
        let has_default = listed.remove(ANY);
        let unlisted: Vec<_> = used.difference(&listed).copied().collect();
        let has_twin = |name: &str, others: &BTreeSet<&str>| {
            others.iter().take(NAMES).any(|other| is_slip(name, other))
        };
        let spare = || listed.difference(&used).take(NAMES);
        let unknown = |name: &str| {
            let hint = suggestion(name, used.iter().copied());
            format!("setups: unknown family {}, which no job or machine has{hint}", quoted(name))
        };
        // A table may list more families than today's jobs have, if that can hide no slip.
        let may_hide_slip = used.is_empty() || !unlisted.is_empty() && !self.has_cluster_setups;
        let misspelt = spare().find(|name| has_twin(name, &used));
        if let Some(name) = misspelt.or(spare().find(|_| may_hide_slip)) {
            return Err(Error::new(unknown(name)));
        }
        warnings.extend(spare().find(|_| !self.has_cluster_setups).map(|name| unknown(name)));
        let unknown = |name: &str| {
            let hint = suggestion(name, listed.iter().copied());
            format!("unknown family {}, which `setups` does not name{hint}", quoted(name))
        };
        if let Some(name) = unlisted.iter().take(NAMES).find(|name| has_twin(name, &listed)) {
            return Err(Error::new(unknown(name) + ". If it is meant, give it a set-up time"));
        }
        let is_free = |_: &_| !has_default && !listed.is_empty();
        warnings.extend(unlisted.first().filter(is_free).map(|name| unknown(name)));
        if has_default {
            warnings.extend(self.stray_family());
        }
        Names::sorted(used.union(&listed).copied())
    }

    /// Where any family may be named, a slip makes a new one. Describes the first that has one job
    /// and looks like another.
    fn stray_family(&self) -> Option<String> {
        let names = self.families.names();
        let mut jobs = vec![0; names.len()];
        self.families.iter().for_each(|(_, family, _)| jobs[family] += 1);
        let mut strays = (0..names.len()).rev().filter(|&at| jobs[at] == 1).take(NAMES);
        strays.find_map(|at| {
            let is_twin = |other: &&&str| **other != names[at] && is_slip(names[at], other);
            let twin = names.iter().take(NAMES).find(is_twin)?;
            let job = self.job_names.get(self.families.first_job(at));
            let [job, name, twin] = [job, names[at], twin].map(quoted);
            Some(format!(
                "only job {job} has the family {name}, so it counts as another family than {twin}"
            ))
        })
    }
}
