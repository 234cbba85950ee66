//! Pacing: how far a stretch of a search has come.

use allotment_core::Meter;

use crate::sequencing::tuning::annealing::{COOLING_STEPS, Temperatures};

/// A stretch of a search. It ends after some work, or at a share of the budget if that comes first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Phase {
    first_work: u64,
    most_work: f64,
    from: f64,
    pub(super) until: f64,
}

impl Phase {
    pub(super) fn new(meter: &Meter, until: f64, most_work: f64) -> Self {
        Self { first_work: meter.spent(), most_work, from: meter.share_used(), until }
    }

    /// A phase for this part of what is left of this one.
    pub(super) fn part_of_rest(&self, part: f64, meter: &Meter) -> Self {
        let (used, spent) = (meter.share_used(), (meter.spent() - self.first_work) as f64);
        Self::new(
            meter,
            used + part * (self.until - used),
            (part * (self.most_work - spent)).max(1.0),
        )
    }

    /// About how many work units it has left.
    pub(super) fn work_left(&self, meter: &Meter) -> f64 {
        let used = meter.share_used().max(f64::MIN_POSITIVE);
        let by_pace = meter.spent() as f64 / used * (self.until - used);
        by_pace.min(self.most_work - (meter.spent() - self.first_work) as f64).min(u64::MAX as f64)
    }

    /// How far it has come, from 0; `None` once it is over.
    pub(super) fn progress(&self, meter: &Meter) -> Option<f64> {
        let used = meter.share_used();
        let by_work = (meter.spent() - self.first_work) as f64 / self.most_work;
        (used < self.until && by_work < 1.0)
            .then(|| by_work.max((used - self.from) / (self.until - self.from)))
    }
}

/// One run of simulated annealing, whose temperature falls geometrically.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cooling {
    pub(super) phase: Phase,
    temperatures: Temperatures,
    current: f64,
    next_step: f64,
}

impl Cooling {
    /// For a run whose work is given for each square of the number of jobs.
    pub(super) fn new(
        meter: &Meter,
        until: f64,
        jobs: usize,
        (work, temperatures): (f64, Temperatures),
    ) -> Self {
        Self::during(Phase::new(meter, until, work * jobs as f64 * jobs as f64), temperatures)
    }

    pub(super) fn during(phase: Phase, temperatures: Temperatures) -> Self {
        Self { phase, temperatures, current: temperatures.0, next_step: 0.0 }
    }

    /// `None` once the run is over.
    #[inline]
    pub(super) fn temperature(&mut self, meter: &Meter) -> Option<f64> {
        let progress = self.phase.progress(meter)?;
        if progress >= self.next_step {
            let (first, last) = self.temperatures;
            self.current = first * libm::pow(last / first, progress);
            self.next_step = progress + 1.0 / COOLING_STEPS;
        }
        Some(self.current)
    }

    /// How far the run has come, from 0 to 1.
    pub(super) fn progress(&self) -> f64 {
        self.next_step.min(1.0)
    }
}
