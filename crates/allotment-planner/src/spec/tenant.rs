//! What the caller says about a tenant.

use std::collections::BTreeMap;

/// The share and the limits of a [tenant](crate::Planner::set_tenant): by default a share of 1, and
/// no limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct TenantSpec {
    pub(crate) share: u32,
    pub(crate) limits: BTreeMap<String, u64>,
    pub(crate) max_running: Option<usize>,
}

impl Default for TenantSpec {
    fn default() -> Self {
        Self::new()
    }
}

impl TenantSpec {
    /// A tenant with the defaults.
    pub const fn new() -> Self {
        Self { share: 1, limits: BTreeMap::new(), max_running: None }
    }

    /// Sets its share, relative to those of the other tenants that have jobs ready or running. With
    /// 0 it only gets what they leave idle.
    #[must_use]
    pub fn with_share(self, share: u32) -> Self {
        Self { share, ..self }
    }

    /// Lets its running jobs hold at most this much of a resource, even if more is idle.
    #[must_use]
    pub fn with_limit(mut self, resource: impl Into<String>, amount: u64) -> Self {
        self.limits.insert(resource.into(), amount);
        self
    }

    /// Lets at most this many of its jobs run at once.
    #[must_use]
    pub fn with_max_running(self, jobs: usize) -> Self {
        Self { max_running: Some(jobs), ..self }
    }

    pub(crate) fn has_limits(&self) -> bool {
        !self.limits.is_empty() || self.max_running.is_some()
    }
}
