//! Keeps tenants within their limits.

use std::fmt::Debug;

use super::Pass;
use crate::jobs::JobEntry;
use crate::queue::{Band, ClassKey, Size};
use crate::spec::Mode;

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Pass<'_, J, M> {
    /// The largest job of the class that its tenant's limits allow; `None` if they allow none.
    pub(super) fn limit(&self, key: &ClassKey<M>) -> Option<Size> {
        let mut limit = Size::ANY;
        if !self.tenants.spec(&key.tenant).has_limits() {
            return Some(limit);
        }
        for (most, need) in limit.needs.iter_mut().zip(&key.constraints.needs) {
            if self.stalled.contains(&(key.tenant.as_str(), need.resource.as_str())) {
                return None;
            }
            // A starving job must be seen, so that the limit is drained for it.
            let allowance = self
                .tenants
                .allowance(&key.tenant, &need.resource)
                .filter(|_| key.band != Band::Starving);
            let each = self.cluster.held_by(need, key.constraints.nodes).max(1);
            *most =
                allowance.map_or(u64::MAX, |left| u64::try_from(left / each).unwrap_or(u64::MAX));
        }
        self.tenants.may_run_another(&key.tenant).then_some(limit)
    }

    pub(super) fn is_within_limits(&self, entry: &JobEntry<J, M>, mode: &Mode<M>) -> bool {
        let tenant = entry.request.tenant.as_str();
        !self.tenants.spec(tenant).has_limits()
            || (self.tenants.may_run_another(tenant)
                && self
                    .tenants
                    .beyond_limit(tenant, (&mode.needs, entry.request.nodes), self.cluster)
                    .is_none()
                && mode
                    .needs
                    .iter()
                    .all(|need| !self.stalled.contains(&(tenant, need.resource.as_str()))))
    }
}
