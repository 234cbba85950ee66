//! How tenants share the cluster: dominant resource fairness (Ghodsi et al., 2011) up to each
//! tenant's share, and short waits beyond it.

use std::collections::BTreeSet;

use crate::cluster::Cluster;
use crate::queue::{Band, Queue};
use crate::spec::Need;
use crate::tenants::Tenants;

/// Keeps rounding from putting a tenant beyond a share that it fills exactly.
pub(super) const ROUNDING: f64 = 1e-9;

/// On what grounds a job asks for room. The first goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grounds {
    WithinShare,
    /// A job of its tenant has run out of patience.
    Starving,
    Lent,
}

/// The tenants that have jobs ready or running.
pub(crate) struct Shares<'a> {
    total: f64,
    /// What they have lately used together.
    used: f64,
    /// Those with a starving job.
    starving: BTreeSet<&'a str>,
}

impl<'a> Shares<'a> {
    /// `None` if there is no more than one.
    pub(crate) fn new<J, M>(queue: &'a Queue<J, M>, tenants: &Tenants) -> Option<Self> {
        let waiting = queue.classes.keys().map(|key| key.tenant.as_str());
        let names = waiting.chain(tenants.holdings.keys().map(String::as_str));
        let first = names.clone().next()?;
        names.clone().find(|name| *name != first)?;
        let names = BTreeSet::from_iter(names);
        let starving = queue.classes.keys().filter(|key| key.band == Band::Starving);
        Some(Self {
            total: names.iter().map(|name| f64::from(tenants.spec(name).share)).sum(),
            used: names.iter().map(|name| tenants.used(name)).sum(),
            starving: starving.map(|key| key.tenant.as_str()).collect(),
        })
    }

    /// The part of the cluster that is the tenant's.
    pub(crate) fn entitlement(&self, tenant: &str, tenants: &Tenants) -> f64 {
        f64::from(tenants.spec(tenant).share) / self.total.max(1.0)
    }

    pub(super) fn is_within_share<J, M>(
        &self,
        tenant: &str,
        job: (&[Need], usize),
        (tenants, cluster): (&Tenants, &Cluster<J, M>),
    ) -> bool {
        let entitlement = self.entitlement(tenant, tenants);
        entitlement > 0.0 && tenants.share_with(tenant, job, cluster) <= entitlement + ROUNDING
    }

    /// A job's grounds, and how much of its share the tenant takes: now if the job is within it,
    /// and otherwise now and lately.
    ///
    /// A share can be too small for a job. That job is within it too while its tenant has used
    /// less than its share lately, so that shares hold over time where they cannot at once.
    pub(super) fn standing<J, M>(
        &self,
        tenant: &str,
        job: (&[Need], usize),
        (tenants, cluster): (&Tenants, &Cluster<J, M>),
    ) -> (Grounds, f64) {
        let (entitlement, held) =
            (self.entitlement(tenant, tenants), tenants.share_held(tenant, cluster));
        let used = if self.used > 0.0 { tenants.used(tenant) / self.used } else { 0.0 };
        let is_owed = held < entitlement - ROUNDING && used <= entitlement + ROUNDING;
        let is_starving = self.starving.contains(tenant) && entitlement > 0.0;
        let grounds = match is_starving {
            true if is_owed => Grounds::WithinShare,
            true => Grounds::Starving,
            false if is_owed && held == 0.0 => Grounds::WithinShare,
            false if self.is_within_share(tenant, job, (tenants, cluster)) => Grounds::WithinShare,
            false => Grounds::Lent,
        };
        let taken = if grounds == Grounds::WithinShare { held } else { (held + used) / 2.0 };
        (grounds, (taken + ROUNDING) / (entitlement + ROUNDING * ROUNDING))
    }
}
