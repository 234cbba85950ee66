//! Simulated annealing on a list of jobs, which is kept in order of start.
//!
//! A position sweeps along the list, with the jobs before it booked once. Moves change the list from
//! there on.

use allotment_core::{Meter, Ticks};

use super::super::Cooling;
use super::costs::{JobCost, typical_cost};
use super::moves::{Attention, Move, Mover};
use super::trial::{Allowance, ProfileState};
use crate::common::Random;
use crate::sequencing::model::{Instance, NEVER, Run, Timetable};
use crate::sequencing::tuning::annealing::{HOPELESS_MARGIN, LOSS_TEMPERATURE, MOVES_PER_JOB};
use crate::sequencing::tuning::work;

#[derive(Clone, Debug)]
pub(super) struct Annealer<'a> {
    pub(super) instance: &'a Instance<'a>,
    /// By job. Those outside the list stay as they are.
    pub(super) runs: Vec<Run>,
    pub(super) costs: Vec<JobCost>,
    pub(super) list: Vec<u32>,
    pub(super) position: usize,
    /// No job of a trial starts before this.
    pub(super) floor: Ticks,
    pub(super) before_position: Timetable<'a>,
    pub(super) trial: Timetable<'a>,
    pub(super) stamp: u64,
    pub(super) profiles: Vec<ProfileState>,
    /// By job, the stamp of the last move that made it need a new place.
    pub(super) unsettled: Vec<u64>,
    pub(super) mover: Mover,
    /// The runs that the current move replaced.
    pub(super) replaced: Vec<(usize, Run)>,
    pub(super) work: u64,
}

impl<'a> Annealer<'a> {
    pub(super) fn new(instance: &'a Instance<'a>, runs: Vec<Run>, costs: Vec<JobCost>) -> Self {
        let trial = Timetable::empty(instance);
        Self {
            instance,
            runs,
            costs,
            list: Vec::new(),
            position: 0,
            floor: 0,
            before_position: trial.clone(),
            stamp: 0,
            profiles: vec![ProfileState::default(); trial.profile_count()],
            trial,
            unsettled: vec![0; instance.jobs.len()],
            mover: Mover::new(instance.jobs.len()),
            replaced: Vec::new(),
            work: 0,
        }
    }

    /// Anneals the list on top of `base`, from the time `floor` on. `moved` sees the runs after each
    /// move that is made, and whether their cost is the lowest so far. It says whether to go on.
    pub(super) fn cool(
        &mut self,
        (base, floor): (&Timetable<'a>, Ticks),
        mut cooling: Cooling,
        random: &mut Random,
        meter: &mut Meter,
        mut moved: impl FnMut(&[Run], bool, &Meter) -> bool,
    ) {
        self.sort_first(floor);
        let jobs = || self.list.iter().map(|&job| job as usize);
        let typical = typical_cost(self.instance, &self.costs, &self.list, &self.runs);
        let typical_loss =
            jobs().map(|job| self.costs[job].loss).sum::<f64>() / self.list.len() as f64;
        let is_overloaded = jobs().any(|job| !self.runs[job].is_placed());
        let attention = Attention::new(self.instance, &self.list);
        let (mut total, mut least) = ((0.0, 0.0), (0.0, 0.0));
        loop {
            self.before_position.copy_from(base, floor);
            self.floor = floor;
            for position in 0..self.list.len() {
                let Some(temperature) = cooling.temperature(meter) else { return };
                self.position = position;
                for _ in 0..attention.trials(self.list[position], MOVES_PER_JOB, random) {
                    let luck = f64::from(random.exponential());
                    let cost = typical * temperature * luck;
                    let allowance = match is_overloaded {
                        true => Allowance {
                            loss: typical_loss
                                * LOSS_TEMPERATURE
                                * (1.0 - cooling.progress())
                                * luck,
                            cost,
                            hopeless: None,
                        },
                        false => Allowance {
                            loss: 0.0,
                            cost,
                            hopeless: Some(cost + typical * (temperature + HOPELESS_MARGIN)),
                        },
                    };
                    let step =
                        Move::random(self.instance, &self.list[position..], &self.runs, random);
                    let Some(change) = self.try_move(step, random.below(2) == 0, allowance) else {
                        continue;
                    };
                    self.sort_from(position);
                    total = (total.0 + change.0, total.1 + change.1);
                    let is_lowest = total < least;
                    least = if is_lowest { total } else { least };
                    self.work += work::PASSED_JOB * self.list.len() as u64;
                    if !moved(&self.runs, is_lowest, meter) {
                        return;
                    }
                }
                let job = self.list[position] as usize;
                if self.runs[job].is_placed() {
                    self.before_position.book(job, self.runs[job]);
                    self.floor = self.runs[job].start;
                }
                meter.spend(
                    work::JOB
                        + std::mem::take(&mut self.work)
                        + self.trial.take_work()
                        + self.before_position.take_work(),
                );
            }
            self.sort_from(0);
        }
    }

    /// Gives the jobs that are left out a place in the order, and sorts the list.
    fn sort_first(&mut self, floor: Ticks) {
        for at in 0..self.list.len() {
            let job = self.list[at] as usize;
            if !self.runs[job].is_placed() {
                let last_start = at
                    .checked_sub(1)
                    .map_or(floor, |before| self.runs[self.list[before] as usize].start);
                self.runs[job] = self.left_out(job, self.instance.mode(job, 0).0, last_start);
            }
        }
        self.list.sort_by_key(|&job| {
            (self.runs[job as usize].start, self.instance.jobs[job as usize].rank)
        });
    }

    /// It waits in the list at its deadline, behind all that could have made it late.
    pub(super) fn left_out(&self, job: usize, machine: usize, otherwise: Ticks) -> Run {
        let data = &self.instance.jobs[job];
        let own = if data.deadline == NEVER { otherwise } else { data.deadline };
        let start = data
            .predecessors
            .iter()
            .map(|link| self.runs[link.job.index()].start)
            .fold(own, Ticks::max);
        Run { machine: machine as u32, start, ..Run::OUT }
    }

    /// Insertion sort, which is stable, and fast since few jobs are out of place.
    fn sort_from(&mut self, from: usize) {
        let list = &mut self.list[from..];
        for next in 1..list.len() {
            let (job, mut at) = (list[next], next);
            while at > 0 && self.runs[list[at - 1] as usize].start > self.runs[job as usize].start {
                list[at] = list[at - 1];
                at -= 1;
            }
            list[at] = job;
        }
        self.work += work::PASSED_JOB * list.len() as u64;
    }
}
