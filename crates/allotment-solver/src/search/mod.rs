//! Local search among the lanes that the prices favour.

mod candidates;
mod choices;
mod deadlines;
mod first_plan;
mod guide;
mod makespan;
mod packing;
mod quote;
mod rhythm;
mod selection;

use allotment_core::{Meter, Ticks};
pub(crate) use guide::Guide;
use makespan::Strains;
use rhythm::Rhythm;

use crate::incumbent::Score;
use crate::instance::Instance;
use crate::plan::Plan;
use crate::pricing::Aim;
use crate::random::Random;
use crate::warm_start::Homes;

/// Work units that a search gathers before it charges the meter.
const CHARGE_EVERY: u64 = 4096;

/// A stretch of search with one draw of choices.
#[derive(Debug)]
pub(crate) struct Stage<'a> {
    pub(crate) guide: &'a Guide<'a>,
    pub(crate) homes: &'a Homes,
    /// The score to beat.
    pub(crate) best: Score,
    /// The weight that is lost on jobs outside the task.
    pub(crate) fixed_loss: u64,
    /// The makespan, or else the task's lost weight, that cannot be beaten.
    pub(crate) floor: u64,
    /// When the jobs of a better plan end at the latest.
    pub(crate) horizon: Ticks,
    /// How many stages came before it.
    pub(crate) number: u64,
}

impl Stage<'_> {
    /// When it ends, if the first may take so much work for each job and lane, and later ones are
    /// longer, up to so many times.
    fn end(&self, meter: &Meter, (work, longest): (u64, u64)) -> u64 {
        let size = (self.guide.task.jobs.len() + self.guide.instance.lanes.len()) as u64;
        meter.spent().saturating_add(work * size * (self.number + 1).min(longest))
    }

    /// Whether only the lanes' loads matter, and not the order in them.
    fn is_about_loads(&self) -> bool {
        let (instance, task) = (self.guide.instance, &self.guide.task);
        task.aim == Aim::Makespan && task.jobs.iter().all(|&job| instance.due(job) >= self.horizon)
    }

    /// What a tick of makespan is worth in reduced costs.
    fn tick_cost(&self) -> f32 {
        let (instance, time) = (self.guide.instance, self.guide.floor);
        let open = (0..)
            .zip(instance.lanes)
            .filter(|(_, lane)| (lane.opens..=lane.closes).contains(&time));
        open.map(|(lane, _)| self.guide.rate(instance.pool_of(lane), Ticks::MAX)).sum()
    }

    /// When the last lane with a load ends.
    fn makespan(&self, loads: impl Iterator<Item = Ticks>) -> Ticks {
        let used = self.guide.instance.lanes.iter().zip(loads).filter(|&(_, load)| load > 0);
        used.map(|(lane, load)| lane.opens + load).max().unwrap_or(0)
    }
}

/// One line of search. Its plan may have late jobs.
#[derive(Clone, Debug)]
pub(crate) struct Walker {
    plan: Plan,
    random: Random,
    rhythm: Rhythm,
    strains: Strains,
    /// The share of the gap that it asks for at once, where deadlines matter.
    stride: f32,
}

impl Walker {
    pub(crate) fn new(instance: &Instance, plan: Plan, seed: u64) -> Self {
        let (random, strains) = (Random::new(seed), Strains::new(instance.lanes.len()));
        Self { plan, random, rhythm: Rhythm::default(), strains, stride: deadlines::LONGEST_STRIDE }
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Goes on from where another walker stands, by its own chance.
    pub(crate) fn follow(&mut self, leader: &Self) {
        *self = Self { random: self.random.clone(), ..leader.clone() };
    }

    /// Returns a valid plan for the task's jobs that should beat the stage's best, if it finds one.
    pub(crate) fn walk(&mut self, stage: &Stage, meter: &mut Meter) -> Option<Plan> {
        if stage.is_about_loads() {
            makespan::search(stage, self, meter)
        } else {
            deadlines::search(stage, self, meter)
        }
    }
}
