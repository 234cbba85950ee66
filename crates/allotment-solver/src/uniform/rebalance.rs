//! Shares the jobs of two lanes out again, as evenly as some dozen of them allow.

use std::collections::BTreeSet;

use allotment_core::{JobId, Meter, Ticks};

use super::Uniform;
use crate::plan::Plan;
use crate::random::Random;

/// The most jobs that are shared out at once. Every split is tried, by meeting in the middle, so two
/// more double the time and quarter what is left uneven.
const MOST_SHARED: usize = 16;
/// When the last lane is stuck, this share of the steps stirs two others, with so many jobs.
const STIR_SHARE: f32 = 0.6;
const STIRRED: (usize, usize) = (4, 9);

/// Some of the shared jobs: their ticks in the first lane, their ticks in the second, and which.
type Subset = (Ticks, Ticks, u32);

#[derive(Debug)]
pub(crate) struct Balancer<'a> {
    uniform: &'a Uniform<'a>,
    /// Each lane's jobs, as positions in the uniform instance.
    members: Vec<Vec<u32>>,
    loads: Vec<Ticks>,
    /// The lanes by when they end; 0 for one without jobs.
    by_end: BTreeSet<(Ticks, u32)>,
    random: Random,
    shared: Vec<u32>,
    halves: [Vec<Subset>; 2],
    merged: Vec<Subset>,
    failures: usize,
}

impl<'a> Balancer<'a> {
    /// Starts from a plan with every job.
    pub(crate) fn new(uniform: &'a Uniform<'a>, plan: &Plan, seed: u64) -> Self {
        let lanes = uniform.speeds.len();
        let mut balancer = Self {
            uniform,
            members: vec![Vec::new(); lanes],
            loads: vec![0; lanes],
            by_end: BTreeSet::new(),
            random: Random::new(seed),
            shared: Vec::new(),
            halves: [Vec::new(), Vec::new()],
            merged: Vec::new(),
            failures: 0,
        };
        for (at, &(_, job)) in (0..).zip(&uniform.jobs) {
            balancer.add(plan[job], at);
        }
        balancer.by_end = (0..lanes as u32).map(|lane| (balancer.end(lane), lane)).collect();
        balancer
    }

    pub(crate) fn makespan(&self) -> Ticks {
        self.by_end.last().map_or(0, |last| last.0)
    }

    pub(crate) fn plan(&self) -> Plan {
        let mut plan = Plan::empty(self.uniform.instance.problem);
        for (lane, members) in (0..).zip(&self.members) {
            members.iter().for_each(|&at| plan[self.job(at)] = lane);
        }
        plan
    }

    /// Lowers the makespan, never raising it, until it reaches `floor` or this much work is done.
    pub(crate) fn run(&mut self, floor: Ticks, work: u64, meter: &mut Meter) {
        let (until, lanes) = (meter.spent().saturating_add(work), self.loads.len());
        while self.makespan() > floor && lanes > 1 && meter.spent() < until && meter.spend(250) {
            let (Some(&(_, emptiest)), Some(&(makespan, last))) =
                (self.by_end.first(), self.by_end.last())
            else {
                return;
            };
            let other = |random: &mut Random, lane: u32| {
                (lane + 1 + random.below(lanes - 1) as u32) % lanes as u32
            };
            if self.failures > lanes / 4 && self.random.share() < STIR_SHARE {
                // Stuck: other lanes trade jobs, which changes what they can offer the last one.
                let first = self.random.below(lanes) as u32;
                let second = other(&mut self.random, first);
                let lean = self.random.share();
                let count = STIRRED.0 + self.random.below(STIRRED.1 - STIRRED.0 + 1);
                self.share_out([first, second], count, Some((makespan - 1, lean)), meter);
                continue;
            }
            let partner = match self.failures.is_multiple_of(4) && emptiest != last {
                true => emptiest,
                false => other(&mut self.random, last),
            };
            let count = (8 + 2 * self.random.below(1 + self.failures / 2)).min(MOST_SHARED);
            self.share_out([last, partner], count, None, meter);
            let improved = self.end(last).max(self.end(partner)) < makespan;
            self.failures = if improved { self.failures / 2 } else { self.failures + 1 };
        }
    }

    fn job(&self, at: u32) -> JobId {
        self.uniform.jobs[at as usize].1
    }

    fn ticks(&self, lane: u32, at: u32) -> Ticks {
        self.uniform.speeds[lane as usize].time_for(self.uniform.jobs[at as usize].0)
    }

    fn opens(&self, lane: u32) -> Ticks {
        self.uniform.instance.lanes[lane as usize].opens
    }

    fn end(&self, lane: u32) -> Ticks {
        if self.members[lane as usize].is_empty() {
            0
        } else {
            self.opens(lane) + self.loads[lane as usize]
        }
    }

    fn add(&mut self, lane: u32, at: u32) {
        self.loads[lane as usize] += self.ticks(lane, at);
        self.members[lane as usize].push(at);
    }

    /// Takes up to `count` random jobs from two lanes and puts them back so that the later lane ends
    /// first. With a limit and a lean, the lanes are instead made uneven by that share of what the
    /// limit allows.
    fn share_out(
        &mut self,
        pair: [u32; 2],
        count: usize,
        uneven: Option<(Ticks, f32)>,
        meter: &mut Meter,
    ) {
        let ends = pair.map(|lane| self.end(lane));
        for (lane, end) in pair.into_iter().zip(ends) {
            self.by_end.remove(&(end, lane));
        }
        self.shared.clear();
        let from_second = self.members[pair[1] as usize].len().min(count / 2);
        self.take(pair[0], count - from_second);
        let unchanged = (1 << self.shared.len()) - 1;
        self.take(pair[1], count - self.shared.len());

        let (mut limit, mut handicap) = (ends[0].max(ends[1]), 0);
        if let Some((most, lean)) = uneven {
            limit = limit.max(most);
            handicap = ((2 * limit - ends[0] - ends[1]) as f32 * lean) as Ticks;
        }
        let in_first = self.best_split(pair, handicap, limit, meter).unwrap_or(unchanged);
        for place in 0..self.shared.len() {
            self.add(pair[usize::from(in_first >> place & 1 == 0)], self.shared[place]);
        }
        self.by_end.extend(pair.map(|lane| (self.end(lane), lane)));
    }

    fn take(&mut self, lane: u32, count: usize) {
        for _ in 0..count.min(self.members[lane as usize].len()) {
            let members = &mut self.members[lane as usize];
            let at = members.swap_remove(self.random.below(members.len()));
            self.loads[lane as usize] -= self.ticks(lane, at);
            self.shared.push(at);
        }
    }

    /// Which shared jobs go to the first lane, if both can end by the limit.
    fn best_split(
        &mut self,
        pair: [u32; 2],
        handicap: Ticks,
        limit: Ticks,
        meter: &mut Meter,
    ) -> Option<u32> {
        let mut starts = pair.map(|lane| self.opens(lane) + self.loads[lane as usize]);
        self.halves.iter_mut().for_each(|half| {
            half.clear();
            half.push((0, 0, 0));
        });
        for place in 0..self.shared.len() {
            let [first, second] = pair.map(|lane| self.ticks(lane, self.shared[place]));
            starts[1] += second;
            extend_sorted(
                &mut self.halves[place % 2],
                (first, second, 1 << place),
                &mut self.merged,
            );
        }
        let [low, high] = &self.halves;
        meter.spend(14 * (low.len() + high.len()) as u64 + 20 * self.shared.len() as u64);
        let (mut best, mut up, mut down) = (None::<(Ticks, u32)>, 0, high.len());
        while up < low.len() && down > 0 {
            let (a, b) = (low[up], high[down - 1]);
            let (first, second) = (starts[0] + a.0 + b.0, starts[1] - a.1 - b.1);
            let later = first.saturating_add(handicap).max(second);
            if first.max(second) <= limit && best.is_none_or(|best| later < best.0) {
                best = Some((later, a.2 | b.2));
            }
            if later > second { down -= 1 } else { up += 1 }
        }
        best.map(|best| best.1)
    }
}

/// Adds to sorted subsets those with one more job, and keeps them sorted.
fn extend_sorted(subsets: &mut Vec<Subset>, job: Subset, merged: &mut Vec<Subset>) {
    merged.clear();
    let mut without = 0;
    for subset in subsets.iter() {
        let with = (subset.0 + job.0, subset.1 + job.1, subset.2 | job.2);
        while let Some(&next) = subsets.get(without).filter(|next| next.0 <= with.0) {
            merged.push(next);
            without += 1;
        }
        merged.push(with);
    }
    std::mem::swap(subsets, merged);
}
