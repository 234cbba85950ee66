//! From the lanes that the network chose to a valid schedule.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allotment_core::{Problem, Schedule, Ticks};

use super::choices::Choices;

/// For each job of the [`Choices`], the position of the choice that it took.
pub(super) type Assignment = Vec<Option<usize>>;

/// The part of an assignment that is on time, in real ticks.
#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    kept: Assignment,
    weight: u64,
    pub placed: usize,
    pub makespan: Ticks,
}

impl Reading {
    /// Runs each lane earliest deadline first. Where that makes a job late, the lightest job so
    /// far goes, and among equals the longest.
    pub(super) fn new(problem: &Problem, choices: &Choices, mut kept: Assignment) -> Self {
        let taken = |job: usize| Some((job, choices.jobs[job].choices[kept[job]?]));
        let mut queue: Vec<_> = choices.by_deadline.iter().filter_map(|&job| taken(job)).collect();
        queue.sort_by_key(|(_, choice)| choice.lane);
        let (mut weight, mut placed, mut makespan) = (0, 0, 0);
        let mut running = BinaryHeap::new();
        for lane in queue.chunk_by(|one, other| one.1.lane == other.1.lane) {
            let mut clock = lane[0].1.opens;
            for &(job, choice) in lane {
                if !choice.fits(Ticks::MAX) {
                    kept[job] = None;
                    continue;
                }
                clock += choice.duration;
                // Dropping a job of no duration would free nothing.
                let worth = Reverse(problem.weight(choices.jobs[job].id));
                running.push((choice.duration > 0, worth, choice.duration, job));
                while clock > choice.due
                    && let Some((_, _, duration, dropped)) = running.pop()
                {
                    clock -= duration;
                    kept[dropped] = None;
                }
            }
            if !running.is_empty() {
                makespan = clock.max(makespan);
            }
            placed += running.len();
            weight += running.drain().map(|(_, Reverse(worth), ..)| worth).sum::<u64>();
        }
        Self { kept, weight, placed, makespan }
    }

    pub(super) fn is_better_than(&self, other: &Self) -> bool {
        let rank = |reading: &Self| (reading.weight, reading.placed, Reverse(reading.makespan));
        rank(self) > rank(other)
    }

    pub(super) fn schedule(&self, problem: &Problem, choices: &Choices) -> Schedule {
        let mut lanes = vec![None; problem.job_count()];
        for (job, kept) in choices.jobs.iter().zip(&self.kept) {
            lanes[job.id.index()] = kept.map(|at| job.choices[at].lane);
        }
        Schedule::from_lanes(problem, |job| lanes[job.index()])
    }
}
