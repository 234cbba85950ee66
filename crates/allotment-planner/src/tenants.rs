//! What each tenant holds and has lately used.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::cluster::{Attempt, Cluster};
use crate::spec::{Need, TenantSpec, WHOLE_DEVICE};
use crate::time::{INSTANT, SHORTEST_ESTIMATE, scaled};

/// Past use counts half once this many attempts have ended, or twice as many as run if that is
/// more. With fewer, the shares of a small cluster are noisy.
const HALF_LIFE: usize = 64;
/// A tenant's run times are compared with its estimates over about this many jobs.
const COMPARED_JOBS: u32 = 32;

static DEFAULT_SPEC: TenantSpec = TenantSpec::new();

/// What is saved of a tenant.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Account {
    spec: Option<TenantSpec>,
    /// The time for which its attempts that ended would have filled the cluster.
    used: Duration,
    /// Fading sums of the run times that it stated, and of those that came true.
    stated: Duration,
    measured: Duration,
}

/// What the running jobs of a tenant hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Holding {
    pub(crate) jobs: usize,
    pub(crate) slots: usize,
    /// In millionths.
    pub(crate) amounts: BTreeMap<String, u128>,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Tenants {
    accounts: BTreeMap<String, Account>,
    /// The attempts that have ended since past use was last halved.
    ended: usize,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) holdings: BTreeMap<String, Holding>,
}

impl Tenants {
    pub(crate) fn spec(&self, tenant: &str) -> &TenantSpec {
        self.accounts.get(tenant).and_then(|it| it.spec.as_ref()).unwrap_or(&DEFAULT_SPEC)
    }

    pub(crate) fn set_spec(&mut self, tenant: String, spec: TenantSpec) {
        self.accounts.entry(tenant).or_default().spec = (spec != DEFAULT_SPEC).then_some(spec);
    }

    /// Whether more than one is configured or has lately used the cluster.
    pub(crate) fn are_several(&self) -> bool {
        self.accounts.len() > 1
    }

    pub(crate) fn configured(&self) -> impl Iterator<Item = &str> {
        self.accounts.iter().filter(|(_, it)| it.spec.is_some()).map(|(name, _)| name.as_str())
    }

    /// Records that an attempt holds its room, or takes that record back.
    pub(crate) fn hold<J, M>(
        &mut self,
        attempt: &Attempt<M>,
        cluster: &Cluster<J, M>,
        holds: bool,
    ) {
        let holding = self.holdings.entry(attempt.tenant.clone()).or_default();
        let sign = if holds { 1 } else { -1 };
        holding.jobs = holding.jobs.wrapping_add_signed(sign);
        holding.slots = holding.slots.wrapping_add_signed(sign * attempt.nodes.len() as isize);
        for need in &attempt.needs {
            let held = holding.amounts.entry(need.resource.clone()).or_default();
            let amount = cluster.held_by(need, attempt.nodes.len()) as i128;
            *held = held.wrapping_add_signed(sign as i128 * amount);
        }
        holding.amounts.retain(|_, held| *held > 0);
        if holding.jobs == 0 {
            self.holdings.remove(&attempt.tenant);
        }
    }

    fn held(&self, tenant: &str, resource: &str) -> u128 {
        self.holdings.get(tenant).and_then(|it| it.amounts.get(resource)).copied().unwrap_or(0)
    }

    /// The largest share of any resource that the tenant would hold with one more job of these
    /// needs on so many nodes.
    pub(crate) fn share_with<J, M>(
        &self,
        tenant: &str,
        (needs, nodes): (&[Need], usize),
        cluster: &Cluster<J, M>,
    ) -> f64 {
        let holding = self.holdings.get(tenant);
        let held = holding.into_iter().flat_map(|it| &it.amounts).map(|(name, held)| (name, *held));
        let added = needs.iter().map(|need| {
            let held = self.held(tenant, &need.resource);
            (&need.resource, held.saturating_add(cluster.held_by(need, nodes)))
        });
        let slots = cluster.share_of_slots(holding.map_or(0, |it| it.slots).saturating_add(nodes));
        held.chain(added).map(|(name, amount)| cluster.share_of(name, amount)).fold(slots, f64::max)
    }

    /// The largest share of any resource that the tenant holds.
    pub(crate) fn share_held<J, M>(&self, tenant: &str, cluster: &Cluster<J, M>) -> f64 {
        self.share_with(tenant, (&[], 0), cluster)
    }

    /// How many more millionths of a resource its limit allows; `None` if it has no limit.
    pub(crate) fn allowance(&self, tenant: &str, resource: &str) -> Option<u128> {
        let limit = u128::from(*self.spec(tenant).limits.get(resource)?) * u128::from(WHOLE_DEVICE);
        Some(limit.saturating_sub(self.held(tenant, resource)))
    }

    pub(crate) fn may_run_another(&self, tenant: &str) -> bool {
        let running = || self.holdings.get(tenant).map_or(0, |it| it.jobs);
        self.spec(tenant).max_running.is_none_or(|most| running() < most)
    }

    /// A need that would take the tenant beyond a limit now.
    pub(crate) fn beyond_limit<'a, J, M>(
        &self,
        tenant: &str,
        (needs, nodes): (&'a [Need], usize),
        cluster: &Cluster<J, M>,
    ) -> Option<&'a Need> {
        needs.iter().find(|need| {
            let allowance = self.allowance(tenant, &need.resource);
            allowance.is_some_and(|left| left < cluster.held_by(need, nodes))
        })
    }

    /// What the tenant has lately used, in seconds of the whole cluster.
    pub(crate) fn used(&self, tenant: &str) -> f64 {
        self.accounts.get(tenant).map_or(0.0, |it| it.used.as_secs_f64())
    }

    /// How many times as long as it says the tenant's jobs take.
    pub(crate) fn understatement(&self, tenant: &str) -> f64 {
        let account = self.accounts.get(tenant).filter(|it| !it.stated.is_zero());
        account.map_or(1.0, |it| it.measured.max(INSTANT).div_duration_f64(it.stated))
    }

    /// Charges a tenant for an attempt that held this share of the cluster.
    pub(crate) fn charge(&mut self, tenant: &str, share: f64, span: Duration, running: usize) {
        let account = self.accounts.entry(tenant.to_owned()).or_default();
        account.used = account.used.saturating_add(scaled(span, share));
        self.ended += 1;
        if self.ended >= HALF_LIFE.max(2 * running) {
            self.ended = 0;
            self.accounts.retain(|name, account| {
                account.used /= 2;
                account.spec.is_some()
                    || !account.used.is_zero()
                    || self.holdings.contains_key(name)
            });
        }
    }

    pub(crate) fn compare(&mut self, tenant: &str, stated: Duration, measured: Duration) {
        let account = self.accounts.entry(tenant.to_owned()).or_default();
        let fade = |sum: Duration, new| (sum - sum / COMPARED_JOBS).saturating_add(new);
        account.stated = fade(account.stated, stated.max(SHORTEST_ESTIMATE));
        account.measured = fade(account.measured, measured);
    }
}
