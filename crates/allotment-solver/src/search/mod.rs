//! Local search among the lanes that the prices favour.

mod checkpoints;
mod choices;
mod deadlines;
mod exits;
mod first_plan;
mod guide;
mod makespan;
mod rhythm;
mod vectors;

use allotment_core::{Meter, Ticks};
pub(crate) use guide::Guide;

use crate::incumbent::Score;
use crate::plan::Plan;
use crate::pricing::Aim;
use crate::random::Random;
use crate::warm_start::Homes;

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
    /// When it ends, if it may take so much work for each job and lane. Later stages are longer, up
    /// to `longest` times the first.
    fn end(&self, meter: &Meter, work: u64, longest: u64) -> u64 {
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
}

/// One line of search. Its plan may have late jobs.
#[derive(Clone, Debug)]
pub(crate) struct Walker {
    plan: Plan,
    random: Random,
    /// How much it minds each lane passing the target.
    strains: Vec<i32>,
    rhythm: rhythm::Rhythm,
    /// The share of the gap that it asks for at once, where deadlines matter.
    stride: f32,
}

impl Walker {
    pub(crate) fn new(plan: Plan, seed: u64) -> Self {
        Self { plan, random: Random::new(seed), strains: Vec::new(), rhythm: rhythm::Rhythm::default(), stride: 0.1 }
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
