//! Predicts unknown run times from those of like jobs.

use std::collections::BTreeMap;
use std::time::Duration;

use super::is_worth_refreshing;
use crate::spec::Request;

/// Until any job has finished.
const FIRST_GUESS: Duration = Duration::from_secs(60);
/// A prediction is a mean over about this many jobs.
const MEMORY: u32 = 32;
/// Beyond this many cohorts, the half that has been quiet for longest is forgotten.
const MAX_COHORTS: usize = 1 << 16;

/// Jobs that are alike in all that is set here.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Cohort {
    kind: Option<String>,
    tenant: Option<String>,
    /// The binary logarithms of the nodes and of each need.
    size: Vec<u8>,
}

impl Cohort {
    pub(crate) fn of<M>(request: &Request<M>) -> Self {
        let amounts = request.modes[0].needs.iter().map(|need| need.amount);
        let size = [request.nodes as u64].into_iter().chain(amounts);
        Self {
            kind: request.kind.clone(),
            tenant: Some(request.tenant.clone()),
            size: size.map(|amount| amount.max(1).ilog2() as u8).collect(),
        }
    }

    /// The cohorts that it belongs to, from the one that says most about it.
    fn circles(&self) -> impl Iterator<Item = Self> {
        let by_size = Self { kind: None, ..self.clone() };
        let by_tenant = Self { size: Vec::new(), ..by_size.clone() };
        let by_kind = self
            .kind
            .is_some()
            .then(|| [self.clone(), Self { kind: self.kind.clone(), ..Self::default() }]);
        by_kind.into_iter().flatten().chain([by_size, by_tenant, Self::default()])
    }
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
struct Record {
    count: u32,
    /// At speed 1.
    mean: Duration,
    /// The jobs that have finished since the waiting ones were predicted.
    changes: usize,
    /// How many jobs had finished in all when it last learned.
    serial: u64,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub(crate) struct Predictor {
    #[cfg_attr(feature = "serde", serde(with = "crate::sets::as_pairs"))]
    records: BTreeMap<Cohort, Record>,
    learned: u64,
}

impl Predictor {
    /// The run time at speed 1.
    pub(crate) fn predict(&self, cohort: &Cohort) -> Duration {
        cohort.circles().find_map(|it| self.records.get(&it)).map_or(FIRST_GUESS, |it| it.mean)
    }

    /// Returns whether the cohort's waiting jobs, of which there are so many, are due for a new
    /// prediction.
    pub(crate) fn learn(&mut self, cohort: &Cohort, work: Duration, waiting: usize) -> bool {
        self.learned = self.learned.saturating_add(1);
        if self.records.len() >= MAX_COHORTS {
            let mut serials = Vec::from_iter(self.records.values().map(|it| it.serial));
            let median = *serials.select_nth_unstable(MAX_COHORTS / 2).1;
            self.records.retain(|_, record| record.serial >= median);
        }
        for circle in cohort.circles() {
            let record = self.records.entry(circle).or_default();
            record.count = record.count.saturating_add(1);
            let memory = record.count.min(MEMORY);
            record.mean = (record.mean - record.mean / memory).saturating_add(work / memory);
            record.serial = self.learned;
        }
        let record = self.records.get_mut(cohort).expect("it is one of its circles");
        record.changes = record.changes.saturating_add(1);
        let is_due = record.count.is_power_of_two() || is_worth_refreshing(record.changes, waiting);
        if is_due {
            record.changes = 0;
        }
        is_due
    }
}
