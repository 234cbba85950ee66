//! Figures for a dashboard or an autoscaler.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use crate::Planner;
use crate::dispatch::Shares;
use crate::spec::WHOLE_DEVICE;

/// How a [`Planner`] stands. A job is *ready* if it waited for nothing but room at the last
/// [`dispatch`](Planner::dispatch) or [`start_next`](Planner::start_next).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Stats {
    /// The jobs that have not started, ready or not.
    pub waiting: usize,
    /// Those of them that are ready.
    pub ready: usize,
    /// Those that wait for a predecessor.
    pub blocked: usize,
    /// Those that cannot start as things are.
    pub left_out: usize,
    /// The jobs that run.
    pub running: usize,
    /// The machines, drained or not.
    pub machines: usize,
    /// How long the machines together would need for the ready jobs.
    pub backlog: Duration,
    /// Since when the oldest ready job has waited.
    pub waiting_since: Option<Duration>,
    /// How many attempts were ever started.
    pub attempts: u64,
    /// How many of them were preempted.
    pub preemptions: u64,
    /// The slots. Their capacity counts the machines that have a limit on them.
    pub slots: ResourceStats,
    /// Each resource that exists or that a ready job needs.
    pub resources: BTreeMap<String, ResourceStats>,
    /// Each tenant that was set, or has jobs ready or running.
    pub tenants: BTreeMap<String, TenantStats>,
}

/// The supply of and the demand for one resource, over all machines.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ResourceStats {
    /// What there is.
    pub capacity: f64,
    /// What running jobs hold.
    pub used: f64,
    /// What the ready jobs need.
    pub wanted: f64,
}

/// How one tenant stands.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct TenantStats {
    /// Its jobs that are ready.
    pub ready: usize,
    /// Its jobs that run.
    pub running: usize,
    /// Since when its oldest ready job has waited.
    pub waiting_since: Option<Duration>,
    /// The part of the cluster that is its share, from 0 to 1. It is 0 while it has no such jobs.
    pub entitled: f64,
    /// The largest part of any resource that it holds.
    pub held: f64,
    /// What it holds of each resource.
    pub used: BTreeMap<String, f64>,
}

fn units(millionths: u128) -> f64 {
    millionths as f64 / WHOLE_DEVICE as f64
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Counts jobs, and supply and demand by resource and by tenant. Its cost does not grow with
    /// the number of jobs or machines.
    pub fn stats(&self) -> Stats {
        let cluster = &self.cluster;
        let own = cluster.totals.resources.iter().map(|(name, total)| (name, total.1 as f64));
        let capacities =
            own.chain(cluster.shared.iter().map(|(name, usage)| (name, usage.capacity as f64)));
        let mut resources = BTreeMap::from_iter(capacities.map(|(name, capacity)| {
            (name.clone(), ResourceStats { capacity, ..Default::default() })
        }));
        let mut slots =
            ResourceStats { capacity: cluster.totals.slots as f64, ..Default::default() };
        let mut tenants = BTreeMap::from_iter(
            self.tenants.configured().map(|name| (name.to_owned(), TenantStats::default())),
        );
        for (name, holding) in &self.tenants.holdings {
            let tenant = tenants.entry(name.clone()).or_default();
            (tenant.running, tenant.held) = (holding.jobs, self.tenants.share_held(name, cluster));
            slots.used += holding.slots as f64;
            for (resource, &amount) in &holding.amounts {
                resources.entry(resource.clone()).or_default().used += units(amount);
                tenant.used.insert(resource.clone(), units(amount));
            }
        }
        for (key, class) in &self.queue.classes {
            let (tenant, nodes) =
                (tenants.entry(key.tenant.clone()).or_default(), key.constraints.nodes);
            tenant.ready += class.sums.jobs;
            tenant.waiting_since = tenant
                .waiting_since
                .into_iter()
                .chain(class.tree.summary().map(|it| it.oldest))
                .min();
            slots.wanted += class.sums.jobs as f64 * nodes as f64;
            for (need, &sum) in key.constraints.needs.iter().zip(&class.sums.amounts) {
                resources.entry(need.resource.clone()).or_default().wanted +=
                    units(sum.saturating_mul(cluster.held_by(need, nodes)));
            }
        }
        let shares = Shares::new(&self.queue, &self.tenants);
        for (name, tenant) in tenants.iter_mut().filter(|(_, it)| it.ready + it.running > 0) {
            tenant.entitled =
                shares.as_ref().map_or(1.0, |shares| shares.entitlement(name, &self.tenants));
        }
        Stats {
            waiting: self.jobs.entries.len() - cluster.ends.len(),
            ready: self.queue.len(),
            blocked: self.jobs.indexes.blocked,
            left_out: self.jobs.indexes.left_out.len(),
            running: cluster.ends.len(),
            machines: cluster.machines.len(),
            backlog: self.queue.load(|sums| &sums.area),
            waiting_since: tenants.values().filter_map(|tenant| tenant.waiting_since).min(),
            attempts: self.attempts,
            preemptions: self.preemptions,
            slots,
            resources,
            tenants,
        }
    }
}
