//! Makes one child after another: crossover, mutation, and a pass in each direction.

use allotment_core::{Meter, Ticks};

use super::super::population::{Member, Population, scaled};
use super::list::{List, Lists};
use super::ticks::TickDecoder;
use crate::common::Random;
use crate::sequencing::construct::{Choice, Serial};
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::Instance;
use crate::sequencing::tuning::work;

#[derive(Debug)]
pub(super) struct Breeder<'a> {
    instance: &'a Instance<'a>,
    serial: Serial<'a>,
    ticks: Option<TickDecoder>,
    /// Whether a schedule that is built backward in time is valid when it is mirrored.
    is_reversible: bool,
    list: List,
    /// By job, from the last pass and the one before. Each has a last entry of 0.
    ends: [Vec<Ticks>; 2],
    durations: Vec<Ticks>,
}

impl<'a> Breeder<'a> {
    pub(super) fn new(instance: &'a Instance<'a>) -> Self {
        let jobs = instance.jobs.len();
        Self {
            instance,
            serial: Serial::new(instance),
            ticks: TickDecoder::new(instance),
            is_reversible: instance.starts_empty() && !instance.has_releases(),
            list: List::default(),
            ends: [vec![0; jobs + 1], vec![0; jobs + 1]],
            durations: (0..jobs)
                .map(|job| instance.modes(job).next().map_or(0, |mode| mode.1))
                .collect(),
        }
    }

    /// Starts a child from a list that runs forward in time.
    pub(super) fn found(&mut self, list: Vec<u32>) {
        self.list.jobs = list;
    }

    /// Starts a child from two parents. Returns whether its list runs backward in time.
    pub(super) fn cross(&mut self, population: &Population<Lists>, random: &mut Random) -> bool {
        let is_backward = self.is_reversible && random.below(2) == 0;
        let parents = population.parents(random).map(|parent| &parent.genes);
        self.list.cross(self.instance, parents, is_backward, random, |_| ());
        is_backward
    }

    /// Decodes and justifies the child. Returns it if the population may take it.
    pub(super) fn raise(
        &mut self,
        mut is_backward: bool,
        population: &Population<Lists>,
        incumbent: &mut Incumbent,
        meter: &mut Meter,
    ) -> Option<Member<Lists>> {
        let mut makespan = self.decode(is_backward, meter)?;
        for _ in 0..if self.is_reversible { 1 } else { 2 } {
            self.turn(makespan);
            is_backward = !is_backward;
            makespan = self.decode(is_backward, meter)?;
        }
        if !population.admits(makespan) {
            return None;
        }
        // The mean of the two passes does not depend on the direction of the last.
        let middle = |job: usize| {
            let twice = (self.ends[0][job] + makespan).saturating_sub(self.ends[1][job]);
            scaled(
                if is_backward { (2 * makespan).saturating_sub(twice) } else { twice },
                2 * makespan,
            )
        };
        let times = (0..self.durations.len()).map(middle).collect();
        let mut own = self.list.jobs.clone();
        own.sort_by_key(|&job| self.ends[0][job as usize] - self.durations[job as usize]);
        self.turn(makespan);
        let genes =
            if is_backward { [self.list.jobs.clone(), own] } else { [own, self.list.jobs.clone()] };
        meter.spend(
            work::JOB * self.list.jobs.len() as u64 + work::MODE * population.members.len() as u64,
        );
        if makespan < incumbent.best.makespan() {
            incumbent.offer(&self.serial.try_decode(&genes[0], |_| Choice::EARLIEST_END, meter)?);
        }
        Some(Member { makespan, times, genes })
    }

    /// Returns the makespan; `None` if the budget ends or a job finds no window.
    fn decode(&mut self, is_backward: bool, meter: &mut Meter) -> Option<Ticks> {
        self.ends.swap(0, 1);
        if let Some(ticks) = &mut self.ticks {
            let (makespan, searched) =
                ticks.decode(&self.list.jobs, is_backward, &mut self.ends[0]);
            return meter
                .spend(work::JOB * self.list.jobs.len() as u64 + work::MODE * searched)
                .then_some(makespan);
        }
        let runs = match is_backward {
            true => {
                self.serial.decode_backward(&self.list.jobs, |_| Choice::EARLIEST_END, meter)?
            }
            false => self.serial.try_decode(&self.list.jobs, |_| Choice::EARLIEST_END, meter)?.runs,
        };
        self.list.jobs.iter().for_each(|&job| self.ends[0][job as usize] = runs[job as usize].end);
        meter.spend(work::JOB * self.list.jobs.len() as u64);
        self.list.jobs.iter().map(|&job| runs[job as usize].end).max()
    }

    fn turn(&mut self, makespan: Ticks) {
        self.list.turn(|job| self.ends[0][job], makespan);
    }
}
