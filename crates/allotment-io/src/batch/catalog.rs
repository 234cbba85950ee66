//! The names and scales of a batch's resources, tags, families and budgets.

use allotment_core::{BudgetId, FamilyId, JobMode, Machine, Problem, ResourceId, Setups, TagId};

use super::Batch;
use crate::error::Result;
use crate::limits::{self, MAX_JOBS, MAX_TAGS};
use crate::values::decimal::Scale;
use crate::values::names::Names;

/// Each list is in natural order, so a position in it is an id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Catalog {
    pub(super) resources: Quantities,
    pub(super) budgets: Quantities,
    pub(super) tags: Names,
    pub(super) families: Names,
}

/// Things that have amounts, each on a scale of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Quantities {
    pub(super) names: Names,
    pub(super) scales: Vec<Scale>,
}

impl Quantities {
    fn numbered(prefix: char, count: usize) -> Self {
        Self { names: Names::numbered(prefix, count), scales: vec![Scale::default(); count] }
    }

    pub(super) fn scale(&self, at: usize) -> Scale {
        self.scales.get(at).copied().unwrap_or_default()
    }
}

impl Catalog {
    /// Names the resources `r0`, `r1`..., and likewise tags `t0`, families `f0` and budgets `b0`.
    pub(super) fn numbered(problem: &Problem) -> Result<Self> {
        fn count(ids: impl Iterator<Item = usize>) -> usize {
            ids.max().map_or(0, |last| last + 1)
        }
        let machines = || problem.machines().iter();
        let amounts = machines().flat_map(Machine::resources).chain(problem.shared_resources());
        let modes = problem.job_ids().flat_map(|job| problem.modes(job));
        let tags = machines().flat_map(Machine::tags).chain(modes.flat_map(JobMode::requires));
        let tables = machines().filter_map(Machine::setups).chain([problem.default_setups()]);
        let families = (tables.flat_map(Setups::entries).flat_map(|entry| [entry.0, entry.1]))
            .chain(machines().map(Machine::family))
            .chain(problem.job_ids().map(|job| problem.family(job)));
        let tags = count(tags.map(|tag| tag.index()));
        let families = count(families.flatten().map(|family| family.index()));
        limits::ensure(tags, MAX_TAGS, "tags")?;
        limits::ensure(families, MAX_JOBS, "families")?;
        let budgets = problem.budgets().iter().map(|budget| budget.0.index());
        Ok(Self {
            resources: Quantities::numbered('r', count(amounts.map(|amount| amount.0.index()))),
            budgets: Quantities::numbered('b', count(budgets)),
            tags: Names::numbered('t', tags),
            families: Names::numbered('f', families),
        })
    }
}

impl Batch {
    /// The resource's name as the file has it; empty for an id of another problem.
    pub fn resource_name(&self, resource: ResourceId) -> &str {
        self.labels.catalog.resources.names.get(resource.index())
    }

    /// The resource of this name.
    pub fn resource_id(&self, name: &str) -> Option<ResourceId> {
        self.labels.catalog.resources.names.position(name).map(ResourceId::new)
    }

    /// How the problem's amounts of this resource map to the file's.
    pub fn resource_scale(&self, resource: ResourceId) -> Scale {
        self.labels.catalog.resources.scale(resource.index())
    }

    /// The tag's name as the file has it; empty for an id of another problem.
    pub fn tag_name(&self, tag: TagId) -> &str {
        self.labels.catalog.tags.get(tag.index())
    }

    /// The tag of this name.
    pub fn tag_id(&self, name: &str) -> Option<TagId> {
        self.labels.catalog.tags.position(name).map(TagId::new)
    }

    /// The family's name as the file has it; empty for an id of another problem.
    pub fn family_name(&self, family: FamilyId) -> &str {
        self.labels.catalog.families.get(family.index())
    }

    /// The family of this name.
    pub fn family_id(&self, name: &str) -> Option<FamilyId> {
        self.labels.catalog.families.position(name).map(FamilyId::new)
    }

    /// The budget's name as the file has it; empty for an id of another problem.
    pub fn budget_name(&self, budget: BudgetId) -> &str {
        self.labels.catalog.budgets.names.get(budget.index())
    }

    /// The budget of this name.
    pub fn budget_id(&self, name: &str) -> Option<BudgetId> {
        self.labels.catalog.budgets.names.position(name).map(BudgetId::new)
    }

    /// How the problem's amounts of this budget map to the file's.
    pub fn budget_scale(&self, budget: BudgetId) -> Scale {
        self.labels.catalog.budgets.scale(budget.index())
    }
}
