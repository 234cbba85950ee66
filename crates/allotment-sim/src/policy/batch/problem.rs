//! Turns a batch and the slots on offer into a problem for a scheduler.

use allotment_core::{Machine, Problem, ProblemError};

use super::bookings::{Offer, Waiting};
use crate::{Cluster, Time};

/// The longest time of a problem has at least this many ticks, unless a tick is given.
const PRECISION: f64 = 1e7;

/// The predicted time of each job of a batch on each offer.
pub(super) struct Estimates<'a> {
    batch: &'a [Waiting],
    offers: &'a [Offer],
    cluster: &'a Cluster,
    /// Staging and running, by job and then by group.
    in_group: Vec<Time>,
}

impl<'a> Estimates<'a> {
    pub(super) fn new(batch: &'a [Waiting], offers: &'a [Offer], cluster: &'a Cluster) -> Self {
        let in_group = batch.iter().flat_map(|waiting| {
            cluster.groups.iter().map(|group| cluster.predicted_in(&waiting.job, group))
        });
        Self { batch, offers, cluster, in_group: in_group.collect() }
    }

    fn row(&self, job: usize) -> &[Time] {
        let groups = self.cluster.groups.len();
        &self.in_group[job * groups..][..groups]
    }

    /// A switch depends on the order, which is not known yet. It is counted for each job that is
    /// not of the tenant that the slot is ready for.
    fn switch(&self, job: usize, offer: &Offer) -> Time {
        let is_ready = offer.tenant == Some(self.batch[job].job.tenant());
        if is_ready { Time::ZERO } else { self.cluster.groups[offer.group].switch_time }
    }

    pub(super) fn time(&self, job: usize, offer: &Offer) -> Time {
        self.switch(job, offer) + self.row(job)[offer.group]
    }

    /// A power of ten, so that round times stay exact.
    fn fine_tick(&self) -> Time {
        let openings = self.offers.iter().map(|offer| offer.from - self.cluster.now);
        let switches = self.cluster.groups.iter().map(|group| group.switch_time);
        let longest = openings.chain(switches).chain(self.in_group.iter().copied()).max();
        longest.unwrap_or_default().times(1.0 / PRECISION).power_of_ten_below()
    }

    /// Each offer is a machine, and time counts from now. Durations go up and deadlines down.
    pub(super) fn problem(
        &self,
        tick: Option<Time>,
        deadlines: bool,
    ) -> Result<Problem, ProblemError> {
        let (now, groups) = (self.cluster.now, &self.cluster.groups);
        let tick = tick.unwrap_or_else(|| self.fine_tick());
        let limit = |time: Time| {
            Some((time.finite()? - now).steps_down(tick)).filter(|&end| end < Problem::MAX_TIME)
        };
        let mut problem = Problem::builder(self.offers.iter().map(|offer| {
            let machine = Machine::new().with_busy_until([(offer.from - now).steps_up(tick)]);
            match limit(offer.until) {
                Some(until) => machine.with_window(0, until),
                None => machine,
            }
        }));
        let switches: Vec<u64> = groups.iter().map(|it| it.switch_time.steps_up(tick)).collect();
        let all_alike = switches == [0];
        let mut ticks = Vec::new();
        for (at, Waiting { job, .. }) in self.batch.iter().enumerate() {
            ticks.clear();
            ticks.extend(self.row(at).iter().map(|time| time.steps_up(tick)));
            let on_offer = self.offers.iter().map(|offer| {
                let switch =
                    if self.switch(at, offer) > Time::ZERO { switches[offer.group] } else { 0 };
                ticks[offer.group].saturating_add(switch)
            });
            let demand = if all_alike {
                allotment_core::Job::with_duration(ticks[0])
            } else {
                allotment_core::Job::with_durations(on_offer)
            };
            problem.add_job(
                demand.with_deadline(job.deadline().filter(|_| deadlines).and_then(limit)),
            );
        }
        problem.build()
    }
}
