//! A kind's past errors, on their way to becoming its noise.

use std::collections::HashMap;

use super::KindNoise;
use super::errors::{Errors, mean};
use super::split::{RunSums, correlation};
use crate::estimator::{PastError, Rise, median, suspected_rise};

/// Latest errors are no rise if ones of this share of their size come by chance more often than this.
const AS_WILD: f64 = 0.75;
const RAREST_CHANCE: f64 = 0.01;

/// What the history has of a kind, and the kind's part in the batch.
pub(super) struct KindHistory {
    /// Oldest first, and less `offset`.
    pub(super) errors: Vec<PastError>,
    pub(super) offset: f64,
    pub(super) jobs: usize,
    pub(super) work: f64,
    /// A factor on the jobs' own errors.
    pub(super) steadying: f64,
    pub(super) drift: f64,
    pub(super) rise: Option<Rise>,
}

impl KindHistory {
    /// Takes a rise out of the errors from this order on, and keeps their mean at 0.
    pub(super) fn remove(&mut self, rise: f64, since: u64) {
        self.errors.iter_mut().filter(|it| it.order >= since).for_each(|it| it.error -= rise);
        let centre = mean(&Vec::from_iter(self.errors.iter().map(|it| it.error)));
        self.errors.iter_mut().for_each(|it| it.error -= centre);
        self.offset += centre;
    }

    /// How far each error lies above the median.
    pub(super) fn excesses(&self) -> impl Iterator<Item = f64> {
        let usual = median(self.errors.iter().map(|it| it.error)).unwrap_or_default();
        self.errors.iter().map(move |it| it.error - usual)
    }

    /// Looks for a rise of this kind alone. `all` has the sorted excesses of all kinds.
    pub(super) fn find_rise(&mut self, all: &[f64]) {
        let (runs, places) = self.by_run();
        let Some(rise) = suspected_rise(&Vec::from_iter(runs.iter().map(RunSums::mean))) else {
            return;
        };
        let Some(first) = places.iter().position(|&place| place >= rise.at) else { return };
        let rows = places.len() - first;
        let as_wild = all.len() - all.partition_point(|&excess| excess < AS_WILD * rise.size);
        let share = as_wild.saturating_sub(rows) as f64 / (all.len() - rows).max(1) as f64;
        if libm::pow(share, rows as f64) < RAREST_CHANCE {
            self.remove(rise.size, self.errors[first].order);
            self.rise = Some(rise);
        }
    }

    /// The sums of each run in order, and each error's position among them.
    fn by_run(&self) -> (Vec<RunSums>, Vec<usize>) {
        let (mut runs, mut of_run) = (Vec::<RunSums>::new(), HashMap::new());
        let places = Vec::from_iter(self.errors.iter().map(|it| {
            let next = runs.len();
            let place = it.run.map_or(next, |run| *of_run.entry(run).or_insert(next));
            runs.resize_with(next.max(place + 1), RunSums::default);
            runs[place].add(it.error, 1.0);
            place
        }));
        (runs, places)
    }

    /// Splits what is left of the errors into what the kind's jobs share and their own.
    pub(super) fn into_noise(self, is_compared: bool) -> KindNoise {
        let mut own = Vec::from_iter(self.errors.iter().map(|it| it.error));
        let mut shared = Vec::new();
        if !is_compared {
            shared = Vec::from_iter(own.drain(..).map(|error| error * self.steadying));
        } else if self.jobs > 1 {
            let (runs, places) = self.by_run();
            let together = correlation(&runs, 0.0);
            shared.extend(runs.iter().map(|run| run.split(together).0));
            for (error, place) in own.iter_mut().zip(places) {
                *error = (*error - runs[place].split(together).1) * self.steadying;
            }
        }
        let (shared, own) = (Errors::of_runs(shared, !is_compared), Errors::of_jobs(own));
        let Self { offset, drift, rise, .. } = self;
        KindNoise { is_compared, shared, own, likeness: 0.0, offset, drift, rise }
    }
}
