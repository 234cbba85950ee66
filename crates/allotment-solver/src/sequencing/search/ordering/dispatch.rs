//! Decodes an order of units by dispatching: a unit is let in when its first stage has a free lane,
//! and from then on every stage serves whoever comes first. So units overtake where lanes allow it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allotment_core::{Meter, Ticks};

use super::annealing::{Decoder, Rating};
use super::pipeline::{Pipeline, Task};
use crate::sequencing::tuning::ordering::*;

const NO_JOB: u32 = u32::MAX;

/// A schedule up to the moment at which a unit is let in.
#[derive(Clone, Debug, Default)]
struct State {
    /// By lane: when it is free and, with set-ups, its last job.
    free: Vec<f32>,
    last: Vec<u32>,
    /// The tasks whose predecessors all have a lane, as [`key`]s of their arrival.
    queue: BinaryHeap<Reverse<u64>>,
    /// For each task with several predecessors: how many have a lane, and the last arrival.
    joins: Vec<(u32, f32)>,
    value: f64,
}

impl State {
    fn copy_from(&mut self, other: &Self) {
        self.free.clone_from(&other.free);
        self.last.clone_from(&other.last);
        self.queue.clone_from(&other.queue);
        self.joins.clone_from(&other.joins);
        self.value = other.value;
    }
}

/// Sorts as the time does, which is not negative, and then as the number.
#[inline(always)]
fn key(time: f32, number: u32) -> u64 {
    u64::from(time.to_bits()) << 32 | u64::from(number)
}

#[inline(always)]
fn time_of(key: u64) -> f32 {
    f32::from_bits((key >> 32) as u32)
}

#[derive(Debug)]
pub(super) struct Dispatcher<'s> {
    pipeline: &'s Pipeline<'s>,
    /// 0 forward in time, 1 backward.
    side: usize,
    /// By task, its place in `State::joins`.
    joins: Vec<u32>,
    /// The states before every `stride`th unit: of the accepted order, and of the last one rated.
    accepted: Vec<State>,
    rated: Vec<State>,
    stride: usize,
    first_rated: usize,
    state: State,
    work_per_task: u64,
    /// By task, its lane and its end. After an order is rated from its start, they are of that one.
    pub(super) places: Vec<(u32, f32)>,
}

impl<'s> Dispatcher<'s> {
    pub(super) fn new(pipeline: &'s Pipeline<'s>, side: usize) -> Self {
        let (lanes, units, mut count) = (&pipeline.lanes, pipeline.units.len(), 0);
        let place = |task: &Task| {
            count += u32::from(task.links[side].len() > 1);
            count.wrapping_sub(1)
        };
        let joins = pipeline.tasks.iter().map(place).collect();
        let state = State {
            free: lanes.iter().map(|lane| lane.opens).collect(),
            last: vec![NO_JOB; if pipeline.instance.has_setups { lanes.len() } else { 0 }],
            joins: vec![(0, 0.0); count as usize],
            ..State::default()
        };
        let stride = units.div_ceil(CHECKPOINTS).max(LEAST_STRIDE);
        let accepted = vec![state.clone(); units.div_ceil(stride)];
        let options: usize = pipeline.options.iter().map(|option| option.0.len()).sum();
        let is_plain = !pipeline.instance.has_setups && !pipeline.instance.has_windows;
        let work = options as u64 * if is_plain { WORK_PER_LANE } else { 5 * WORK_PER_LANE };
        Self {
            pipeline,
            side,
            joins,
            rated: accepted.clone(),
            accepted,
            stride,
            first_rated: 0,
            state,
            work_per_task: WORK_PER_TASK
                + (work + 2 * pipeline.links.len() as u64) / pipeline.tasks.len() as u64,
            places: vec![(0, 0.0); pipeline.tasks.len()],
        }
    }

    /// The lane on which the task ends first, as a [`key`] of that end.
    #[inline(always)]
    fn first_end(&self, task: &Task, ready: f32) -> u64 {
        let (pipeline, state, mut best) = (self.pipeline, &self.state, u64::MAX);
        let instance = pipeline.instance;
        for (lanes, duration) in &pipeline.options[task.options.clone()] {
            let free = lanes.clone().zip(&state.free[lanes.start as usize..lanes.end as usize]);
            if !instance.has_setups && !instance.has_windows {
                // Among like lanes, the first that is free ends first.
                let first = free.map(|(lane, &free)| key(free, lane)).fold(u64::MAX, u64::min);
                let start = if time_of(first) > ready { time_of(first) } else { ready };
                best = best.min(key(start + duration, first as u32));
                continue;
            }
            for (lane, &free) in free {
                let machine = pipeline.lanes[lane as usize].machine;
                let setup = match (state.last.get(lane as usize), self.side) {
                    (None, _) | (Some(&NO_JOB), 1) => 0,
                    (Some(&NO_JOB), _) => instance.setup(machine, None, task.job),
                    (Some(&last), 0) => instance.setup(machine, Some(last as usize), task.job),
                    (Some(&next), _) => instance.setup(machine, Some(task.job), next as usize),
                };
                let mut start = ready.max(free + setup as f32);
                if instance.has_windows {
                    let host = &instance.problem.machines()[machine];
                    // A task that fits in no window is far too late, but the rest still counts.
                    let open = host.first_in_window(start as Ticks, *duration as Ticks);
                    start = open.map_or(start + MISSED_WINDOW * duration, |open| open as f32);
                }
                best = best.min(key(start + duration, lane));
            }
        }
        best
    }

    /// Gives lanes to the tasks that arrive by this time. Returns how many there were.
    #[inline(always)]
    fn serve(&mut self, until: f32) -> u64 {
        let (pipeline, side, mut served) = (self.pipeline, self.side, 0);
        while let Some(&Reverse(first)) = self.state.queue.peek()
            && time_of(first) <= until
        {
            let at = first as u32 as usize;
            let task = &pipeline.tasks[at];
            let best = self.first_end(task, time_of(first));
            let (lane, end, state) = (best as u32, time_of(best), &mut self.state);
            (state.free[lane as usize], self.places[at]) = (end, (lane, end));
            state.last.get_mut(lane as usize).into_iter().for_each(|last| *last = task.job as u32);
            state.value = match pipeline.instance.objective.is_sum() {
                true => {
                    let (delay, late) = ((end - task.due).max(0.0), (end - task.deadline).max(0.0));
                    state.value + f64::from(task.weight * delay + pipeline.penalty * late)
                }
                false => state.value.max((end + task.heads[1 - side]).into()),
            };
            let mut is_replaced = false;
            for &(next, wait) in &pipeline.links[task.links[1 - side].clone()] {
                let (successor, mut ready) = (&pipeline.tasks[next as usize], end + wait);
                let waits_for = successor.links[side].len() as u32;
                if waits_for > 1 {
                    let join = &mut state.joins[self.joins[next as usize] as usize];
                    *join = (join.0 + 1, join.1.max(ready));
                    if join.0 < waits_for {
                        continue;
                    }
                    ready = join.1;
                }
                let entry = Reverse(key(ready.max(successor.heads[side]), next));
                // The first successor takes the task's place in the queue, which is faster.
                if std::mem::replace(&mut is_replaced, true) {
                    state.queue.push(entry);
                } else if let Some(mut top) = state.queue.peek_mut() {
                    *top = entry;
                }
            }
            if !is_replaced {
                state.queue.pop();
            }
            served += 1;
        }
        served
    }

    /// Lets a unit in, after all that arrives before its first task can have a lane.
    #[inline(always)]
    fn admit(&mut self, unit: usize) -> u64 {
        let (pipeline, side) = (self.pipeline, self.side);
        let tasks = pipeline.units[unit].clone();
        let first = &pipeline.tasks[[tasks.start, tasks.end - 1][side]];
        let first_free = |state: &State| {
            let lanes =
                pipeline.options[first.options.clone()].iter().flat_map(|option| option.0.clone());
            f32::from_bits(
                lanes.map(|lane| state.free[lane as usize].to_bits()).fold(u32::MAX, u32::min),
            )
        };
        let (mut served, mut now) = (0, first_free(&self.state));
        while self.state.queue.peek().is_some_and(|first| time_of(first.0) <= now) {
            served += self.serve(now);
            now = first_free(&self.state);
        }
        for at in tasks.filter(|&at| pipeline.tasks[at].links[side].is_empty()) {
            self.state.queue.push(Reverse(key(now.max(pipeline.tasks[at].heads[side]), at as u32)));
        }
        served + 1
    }
}

impl Decoder for Dispatcher<'_> {
    fn rate(
        &mut self,
        order: &[usize],
        unchanged: usize,
        limit: f64,
        meter: &mut Meter,
    ) -> Option<Rating> {
        self.first_rated = unchanged / self.stride;
        self.state.copy_from(&self.accepted[self.first_rated]);
        for (at, units) in order.chunks(self.stride).enumerate().skip(self.first_rated) {
            self.rated[at].copy_from(&self.state);
            let served: u64 = units.iter().map(|&unit| self.admit(unit)).sum();
            let copied =
                (self.state.free.len() + self.state.queue.len() + self.state.joins.len()) as u64;
            (meter.spend(self.work_per_task * served + copied / 4) && self.state.value <= limit)
                .then_some(())?;
        }
        let served = self.serve(f32::INFINITY);
        meter.spend(self.work_per_task * served);
        let (value, free) = (self.state.value, &self.state.free);
        let mean_end = f64::from(free.iter().sum::<f32>()) / free.len() as f64;
        let cost = if self.pipeline.instance.objective.is_sum() { value } else { value + mean_end };
        (cost <= limit).then_some(Rating { value, cost })
    }

    fn accept(&mut self) {
        self.accepted[self.first_rated..].swap_with_slice(&mut self.rated[self.first_rated..]);
    }
}
