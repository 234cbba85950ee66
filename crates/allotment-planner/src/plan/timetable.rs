//! The plan that `dispatch` follows.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::cluster::Cluster;
use crate::jobs::JobEntry;
use crate::sets::{set_keyed_member, set_member};
use crate::time::INSTANT;

/// A plan runs late once its first job is overdue by one part in this many of its length.
const TOLERANCE: u32 = 10;

/// When a slot is to be given a job, when that should end, and the job.
pub(crate) type PlannedStart<J> = (Duration, Duration, J);

/// What the jobs of a plan have in common, and how it goes.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Terms {
    pub(crate) tenant: String,
    pub(crate) priority: i32,
    pub(crate) group: Option<String>,
    /// The mean cost of its jobs. A cheaper job goes ahead of them.
    pub(crate) mean_cost: f32,
    /// How much later than planned its jobs have lately started.
    pub(crate) delay: Duration,
}

impl Terms {
    /// Whether the job can wait its turn with those of the plan. The solver knows nothing of
    /// shares, priorities and groups.
    pub(crate) fn admit<J, M>(&self, entry: &JobEntry<J, M>) -> bool {
        entry.request.tenant == self.tenant
            && entry.priority() == self.priority
            && entry.request.group == self.group
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Timetable<J, M> {
    /// `None` if no plan is followed.
    pub(crate) terms: Option<Terms>,
    /// The planned jobs that have not started.
    pub(crate) all: BTreeSet<PlannedStart<J>>,
    pub(crate) by_machine: BTreeMap<M, BTreeSet<PlannedStart<J>>>,
    /// Those that need a shared resource.
    pub(crate) sharing: BTreeSet<PlannedStart<J>>,
}

impl<J, M> Timetable<J, M> {
    pub(crate) fn new() -> Self {
        Self {
            terms: None,
            all: BTreeSet::new(),
            by_machine: BTreeMap::new(),
            sharing: BTreeSet::new(),
        }
    }

    pub(crate) fn delay(&self) -> Duration {
        self.terms.as_ref().map_or(Duration::ZERO, |terms| terms.delay)
    }
}

impl<J: Clone + Ord, M: Clone + Ord> Timetable<J, M> {
    pub(crate) fn index(
        &mut self,
        job: &J,
        entry: &JobEntry<J, M>,
        cluster: &Cluster<J, M>,
        enters: bool,
    ) {
        let Some(placement) = entry.planned() else { return };
        let start = (placement.handover(), placement.end, job.clone());
        if !enters
            || entry.request.modes[placement.mode].needs.iter().any(|it| cluster.is_shared(it))
        {
            set_member(&mut self.sharing, start.clone(), enters);
        }
        set_keyed_member(&mut self.by_machine, &placement.machine, start.clone(), enters);
        set_member(&mut self.all, start, enters);
    }

    /// Compares it with a rebuild.
    pub(crate) fn assert_consistent(
        &self,
        entries: &BTreeMap<J, JobEntry<J, M>>,
        cluster: &Cluster<J, M>,
    ) {
        let mut rebuilt = Self::new();
        entries.iter().for_each(|(job, entry)| rebuilt.index(job, entry, cluster, true));
        assert!(self.all == rebuilt.all && self.by_machine == rebuilt.by_machine);
        assert!(
            self.sharing.is_subset(&rebuilt.sharing)
                && (self.terms.is_some() || self.all.is_empty())
        );
    }

    /// When the last job to start should end.
    pub(crate) fn end(&self) -> Option<Duration> {
        Some(self.all.last()?.1.saturating_add(self.delay()))
    }

    /// From when the plan runs late, unless its first job starts before.
    pub(crate) fn late_from(&self) -> Option<Duration> {
        let (start, end, _) = self.all.first()?;
        let grace = self.delay().saturating_add(end.saturating_sub(*start) / TOLERANCE);
        Some(start.saturating_add(grace).saturating_add(INSTANT))
    }

    /// Call it before the job leaves the timetable.
    pub(crate) fn note_start(&mut self, job: &J, now: Duration) {
        if let Some((terms, first)) = self.terms.as_mut().zip(self.all.first())
            && first.2 == *job
        {
            terms.delay = now.saturating_sub(first.0);
        }
    }
}
