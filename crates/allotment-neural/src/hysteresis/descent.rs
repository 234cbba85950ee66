//! The search for the least makespan: a series of networks under a falling common deadline.

use std::num::NonZeroU64;
use std::sync::Arc;

use allotment_core::{Meter, Outcome, Problem, Progress, Refusal, Ticks};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::choices::Choices;
use super::grid::{Axis, Grid};
use super::network::HysteresisNetwork;
use super::reading::{Assignment, Reading};
use super::settings::Settings;
use crate::engine::{Network, run};

/// The time steps of an average job in the first network. More round less but iterate slower.
const FIRST_RESOLUTION: Ticks = 4;
/// The time steps of an average job at which refining stops: rounding then costs about 0.2%.
const LAST_RESOLUTION: Ticks = 256;
/// The first stride is the gap to the lower bound over this.
const FIRST_STRIDES: Ticks = 8;
/// The iterations given to one common deadline, if the settings never restart.
const PATIENCE: u64 = 2_000;
/// Work units to read one job off the network.
const READING_WORK: u64 = 60;

/// The last assignment on which a network converged.
struct Foothold {
    assignment: Assignment,
    /// Its makespan with durations rounded up to whole steps.
    end: Ticks,
    /// How far below that the next common deadline is.
    stride: Ticks,
}

/// The best schedule so far, and what it is measured against.
struct Record {
    best: Reading,
    bound: Ticks,
    /// The jobs that fit somewhere.
    placeable: usize,
    job_count: usize,
}

impl Record {
    fn is_unbeatable(&self) -> bool {
        self.best.placed == self.placeable && self.best.makespan <= self.bound
    }
}

/// A network that is read after every iteration, because it may pass a good schedule and move on.
struct Recorded<'a> {
    network: HysteresisNetwork<'a>,
    record: &'a mut Record,
}

impl Recorded<'_> {
    fn read(&mut self, meter: &mut Meter) {
        let (reading, record) = (self.network.reading(), &mut *self.record);
        meter.spend(READING_WORK * record.placeable as u64);
        if reading.is_better_than(&record.best) {
            let unplaced = record.job_count - reading.placed;
            meter.report(Progress::new(reading.makespan, record.bound, unplaced));
            record.best = reading;
        }
    }
}

impl Network for Recorded<'_> {
    fn iterate(&mut self, iteration: u64, meter: &mut Meter) {
        self.network.iterate(iteration, meter);
        self.read(meter);
    }

    fn has_converged(&self) -> bool {
        self.record.is_unbeatable() || self.network.has_converged()
    }
}

pub(super) struct Descent<'a> {
    problem: &'a Problem,
    settings: &'a Settings,
    choices: Arc<Choices>,
    meter: Meter,
    random: Xoshiro256PlusPlus,
    record: Record,
}

impl<'a> Descent<'a> {
    pub(super) fn solve(
        problem: &'a Problem,
        settings: &'a Settings,
        seed: u64,
        mut meter: Meter,
    ) -> Result<Outcome, Refusal> {
        let choices = Arc::new(Choices::new(problem, settings, &mut meter)?);
        let (bound, placeable) = (choices.lower_bound(), choices.jobs.len());
        let record =
            Record { best: Reading::default(), bound, placeable, job_count: problem.job_count() };
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut descent = Self { problem, settings, choices, meter, random, record };
        if placeable > 0 && descent.meter.stop_reason().is_none() {
            descent.descend()?;
        }
        let schedule = descent.record.best.schedule(problem, &descent.choices);
        Ok(Outcome::new(schedule, &descent.meter).with_lower_bound(bound))
    }

    fn descend(&mut self) -> Result<(), Refusal> {
        let (choices, bound) = (Arc::clone(&self.choices), self.record.bound);
        let widen = |deadline: Ticks| deadline.saturating_add((deadline - choices.origin) / 2 + 1);
        let mut deadline = widen(choices.rough_makespan().max(bound));
        let mut step = (choices.typical_duration() / FIRST_RESOLUTION).max(1);
        let finest = (choices.typical_duration() / LAST_RESOLUTION).max(1);
        let (mut foothold, mut is_first, mut afresh) = (None::<Foothold>, true, false);
        let has_freedom = choices.leave_freedom();
        while let Some(axis) =
            Axis::within_limit(&choices, self.settings, deadline, step, &mut self.meter)
        {
            if std::mem::take(&mut is_first) {
                axis.check_resolution(self.settings)?;
            }
            let grid = axis.into_grid(&mut self.meter);
            let (used_step, finer) = (grid.step, (grid.step / 2).max(finest));
            let reached = self.attempt(grid, foothold.as_ref().filter(|_| !afresh));
            // Settled jobs do not move, so a foothold can be a trap that finer steps do not open.
            let is_stuck = reached.is_none() && (used_step == finest || used_step > step);
            afresh = is_stuck && !afresh;
            match (reached, &mut foothold) {
                (Some(assignment), _) => {
                    let end = self.rounded_end(&assignment, used_step).min(deadline);
                    let first_stride = end.saturating_sub(bound) / FIRST_STRIDES;
                    let stride = foothold.map_or(first_stride, |old| old.stride);
                    foothold = Some(Foothold { assignment, end, stride });
                }
                (None, Some(old)) if old.stride > used_step => old.stride /= 2,
                (None, Some(_)) => step = finer,
                (None, None) => (deadline, step) = (widen(deadline), finer),
            }
            if self.record.is_unbeatable() || !has_freedom {
                break;
            }
            if let Some(Foothold { end, stride, .. }) = foothold {
                deadline = end.saturating_sub(stride.max(1)).max(bound);
            }
        }
        Ok(())
    }

    /// Runs one network, keeping the best schedule that it passes. Returns where it converged.
    fn attempt(&mut self, grid: Grid, foothold: Option<&Foothold>) -> Option<Assignment> {
        let (choices, seed) = (Arc::clone(&self.choices), self.random.next_u64());
        let mut network =
            HysteresisNetwork::on_grid(self.problem, choices, self.settings, grid, seed);
        if let Some(foothold) = foothold {
            network.start_from(&foothold.assignment);
        }
        let patience = self.settings.restart_interval.map_or(PATIENCE, NonZeroU64::get);
        let mut recorded = Recorded { network, record: &mut self.record };
        recorded.read(&mut self.meter);
        run(&mut recorded, patience, &mut self.meter, |_, _| {});
        recorded.network.has_converged().then(|| recorded.network.assignment())
    }

    fn rounded_end(&self, assignment: &Assignment, step: Ticks) -> Ticks {
        let mut loads: Vec<Ticks> = vec![0; self.choices.lane_count];
        let taken = self.choices.jobs.iter().zip(assignment);
        let ends = taken.filter_map(|(job, &at)| Some(job.choices[at?])).map(|choice| {
            let load = &mut loads[choice.lane];
            *load = load.saturating_add(choice.duration.div_ceil(step).saturating_mul(step));
            load.saturating_add(choice.opens)
        });
        ends.max().unwrap_or(0)
    }
}
