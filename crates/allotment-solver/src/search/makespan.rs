//! Anneals a plan towards a lower makespan, where no deadline is in the way.
//!
//! The cost is the sum of the reduced costs plus, for each lane, a weight times the priced time by
//! which it passes a target. A move is a chain: a job enters a lane and pushes one of about its size
//! on to the next.

use allotment_core::{Meter, Ticks};

use super::choices::Choices;
use super::exits::Exits;
use super::rhythm::{Cycles, Rhythm, from_log, to_log};
use super::vectors::{Loop, Vectors, WIDTH, run_on_best};
use super::{Stage, Walker};
use crate::knob;
use crate::plan::Plan;
use crate::random::Random;

const MOST_LINKS: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Tuning {
    links: usize,
    under: f32,
    focus: f32,
    target: f32,
    heat: f32,
    hottest: f32,
    grow: f32,
    cycles: Cycles,
    most_weight: f32,
    forget: f32,
    least_weight: f32,
    period: usize,
}

/// What a move needs to know of a lane.
#[derive(Clone, Copy, Debug)]
struct Pressure {
    /// The priced time by which the lane passes the target; below zero if it has room.
    excess: f32,
    weight: f32,
}

impl Pressure {
    #[inline(always)]
    fn penalty_with(self, added: f32) -> f32 {
        self.weight * positive(self.excess + added)
    }
}

#[inline(always)]
fn positive(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

#[derive(Clone, Copy, Debug)]
struct Load {
    ticks: Ticks,
    /// What the lane may hold at the target, and in a better plan than the best.
    at_target: Ticks,
    at_most: Ticks,
}

struct Annealer<'a> {
    stage: &'a Stage<'a>,
    tuning: Tuning,
    choices: Choices,
    exits: Exits,
    random: Random,
    rhythm: Rhythm,
    pressures: Vec<Pressure>,
    loads: Vec<Load>,
    rates: Vec<f32>,
    strains: Vec<i32>,
    /// Lanes that hold more than `at_most`.
    overfull: usize,
    /// Lanes that passed the target when weights last changed, or since.
    hot: Vec<u32>,
    /// The least makespan reached, and the least cost with moves.
    ceiling: Ticks,
    best_cost: u128,
    temperature: f32,
    tick_cost: f32,
    work: u64,
}

pub(super) fn search(stage: &Stage, walker: &mut Walker, meter: &mut Meter) -> Option<Plan> {
    let (guide, instance) = (stage.guide, stage.guide.instance);
    let lanes = instance.lanes.len();
    walker.strains.resize(lanes, 0);
    let wanted = knob("ARCS", 14.0) as f64 * libm::sqrt((guide.task.jobs.len() * lanes) as f64);
    let sparse = (6.0 * lanes as f32 / guide.task.jobs.len() as f32).min(1.0);
    let strain = knob("STRAIN", 3.5);
    let pressure = |lane: u32| (from_log(walker.strains[lane as usize]) / strain).max(1.0);
    let choices = Choices::draw(
        stage,
        &mut walker.plan,
        wanted as usize,
        pressure,
        &mut walker.random,
        meter,
    );
    let rates: Vec<f32> =
        (0..lanes).map(|lane| guide.rate(instance.pool_of(lane as u32), Ticks::MAX)).collect();
    let loads = walker.plan.loads(instance).into_iter();
    let share = meter.share_used() as f32;
    let (hot, cold) = (knob("HEAT0", 0.08), knob("HEAT1", 0.055));
    let mut annealer = Annealer {
        stage,
        tuning: Tuning {
            links: (knob("LINKS", 6.0).round() as usize).min(MOST_LINKS),
            under: knob("UNDER", 0.15),
            focus: knob("FOCUS", 1.0),
            target: knob("TARGET", 0.05),
            heat: hot + (cold - hot) * share,
            hottest: knob("HOTTEST", 0.12),
            grow: knob("GROW", 0.18),
            cycles: Cycles { low: knob("LOW", 0.023) + knob("LOW_S", 0.45) * sparse * sparse, high: knob("HIGH", 5.5), shortest: (knob("CYCLE0", 18000.0) * lanes as f32) as u64, longest: (knob("CYCLE", 80000.0) * lanes as f32) as u64, growth: 1.0 + knob("CGROW", 0.8) }, most_weight: knob("WMAX", 1000.0), forget: knob("FORGET", 0.006),
            least_weight: knob("WMIN", 1.2) / (1.0 + knob("WMIN_S", 7.0) * sparse),
            period: (knob("PERIOD", 2.0) * lanes as f32) as usize + 1,
        },
        exits: Exits::new(&choices, &rates),
        choices,
        random: walker.random.clone(),
 rhythm: walker.rhythm,
        pressures: vec![Pressure { excess: 0.0, weight: 1.0 }; lanes],
 strains: walker.strains.clone(),
        loads: loads.map(|ticks| Load { ticks, at_target: 0, at_most: 0 }).collect(),
        rates,
        overfull: 0,
        hot: Vec::new(),
        ceiling: stage.best.makespan,
        best_cost: stage.best.cost,
        temperature: 0.0,
        tick_cost: stage.tick_cost(),
        work: 0,
    };
    run_on_best(Run { annealer: &mut annealer, meter });

    walker.random = annealer.random;
    walker.rhythm = annealer.rhythm;
    walker.strains = annealer.strains;
    annealer.choices.write_held(&mut walker.plan);
    (annealer.best_cost < stage.best.cost).then(|| {
        let mut best = walker.plan.clone();
        annealer.choices.write_kept(&mut best);
        best
    })
}

/// Compiles the whole loop for the widest instructions at hand.
struct Run<'a, 'b> {
    annealer: &'a mut Annealer<'b>,
    meter: &'a mut Meter,
}

impl Loop for Run<'_, '_> {
    #[inline(always)]
    fn run(self, vectors: impl Vectors) {
        let Self { annealer, meter } = self;
        let (until, floor) =
            (annealer.stage.end(meter, knob("STAGE0", 2500.0) as u64, 3), annealer.stage.floor);
        annealer.aim();
        annealer.record();
        annealer.adapt_weights(meter);
        while annealer.ceiling > floor && meter.spent() < until {
            for _ in 0..annealer.tuning.period {
                annealer.try_chain(vectors);
                if annealer.work > 4096 && !meter.spend(std::mem::take(&mut annealer.work)) {
                    return;
                }
            }
            annealer.adapt_weights(meter);
        }
    }
}

impl Annealer<'_> {
    /// Sets the target and the temperature by the gap that is left.
    fn aim(&mut self) {
        let instance = self.stage.guide.instance;
        let gap = self.ceiling.saturating_sub(self.stage.floor);
        let step = ((gap as f32 * self.tuning.target) as Ticks).max(instance.grain);
        self.overfull = 0;
        for lane in 0..self.loads.len() {
            let load = &mut self.loads[lane];
            load.at_target = instance.lane_room(lane as u32, self.ceiling.saturating_sub(step));
            load.at_most = instance.lane_room(lane as u32, self.ceiling.saturating_sub(1));
            self.overfull += usize::from(load.ticks > load.at_most);
            self.refresh(lane);
        }
        let gap = self.ceiling.saturating_sub(self.stage.guide.floor);
        let waste = gap as f32 * self.tick_cost / self.loads.len() as f32;
        self.temperature = (self.tuning.heat * waste).min(self.tuning.hottest);
        self.work += 6 * self.loads.len() as u64;
    }

    #[inline(always)]
    fn refresh(&mut self, lane: usize) {
        let load = &self.loads[lane];
        let excess = load.ticks.min(i64::MAX as u64) as i64 - load.at_target as i64;
        self.pressures[lane].excess = excess as f32 * self.rates[lane];
    }

    /// Keeps the plan if it ends earlier than any before.
    #[inline(always)]
    fn record(&mut self) {
        if self.overfull > 0 || self.ceiling <= self.stage.floor {
            return;
        }
        let lanes = self.stage.guide.instance.lanes.iter().zip(&self.loads);
        let ends =
            lanes.filter(|(_, load)| load.ticks > 0).map(|(lane, load)| lane.opens + load.ticks);
        self.ceiling = ends.max().unwrap_or(0);
        let cost = self.stage.homes.cost(self.ceiling, self.choices.moves);
        if cost < self.best_cost {
            self.best_cost = cost;
            self.choices.keep();
        }
        self.aim();
    }

    #[inline(always)]
    fn try_chain(&mut self, vectors: impl Vectors) {
        self.work += 9;
        let bits = self.random.bits();
        let pick = |shift: u32, count: usize| ((bits >> shift & 0xff_ffff) as usize * count) >> 24;
        let focused = f32::from(bits as u16) < self.tuning.focus * 65536.0 && !self.hot.is_empty();
        let from = match focused {
            true => self.hot[pick(16, self.hot.len())] as usize,
            false => pick(16, self.loads.len()),
        };
        let (first, count) = self.exits.of_lane[from];
        if count == 0 {
            return;
        }
        let mut exit = first as usize + pick(40, count as usize);
        let limit = self.temperature * self.random.exponential();
        let (mut freed, rise) = self.exits.departure(exit);
        let start = self.pressures[from];
        // What the chain costs, but for the penalty of the lane that its last job enters.
        let mut cost = rise + start.penalty_with(-freed) - start.penalty_with(0.0);
        if cost >= limit {
            return;
        }

        let (mut chain, mut links) = ([0; MOST_LINKS], 0);
        let (mut jobs, mut touched) = ([u32::MAX; MOST_LINKS], [0; MOST_LINKS + 1]);
        let (mut best, mut best_links, mut best_last) = (limit, 0, 0);
        let mut lane = from;
        touched[0] = from;
        loop {
            self.pressures[lane].excess -= freed;
            let arrival = self.exits.arrivals[exit];
            lane = arrival.lane as usize;
            let before = self.pressures[lane];
            cost -= before.penalty_with(0.0);
            (chain[links], jobs[links], touched[links + 1]) = (arrival.choice, arrival.job, lane);
            links += 1;
            let total = cost + before.penalty_with(arrival.taken);
            if total < best {
                (best, best_links, best_last) = (total, links - 1, arrival.choice);
            }
            let here = Pressure { excess: before.excess + arrival.taken, ..before };
            self.pressures[lane] = here;
            if here.excess <= 0.0 || links >= self.tuning.links {
                break;
            }

            let (first, count) = self.exits.of_lane[lane];
            let (mut next, mut next_promise) = (None, f32::INFINITY);
            self.work += 22;
            for at in first as usize / WIDTH..((first + count) as usize).div_ceil(WIDTH) {
                let block = &self.exits.blocks[at];
                let promises = block.promises(here.excess, here.weight, self.tuning.under);
let mut bits = vectors.below(promises, best - cost);
                self.work += 3;
                while bits != 0 {
                    let place = bits.trailing_zeros() as usize % WIDTH;
                    bits &= bits - 1;
                    self.work += 8;
                    let arrival = &self.exits.arrivals[at * WIDTH + place];
                    if jobs.iter().fold(false, |found, &job| found | (job == arrival.job)) {
                        continue;
                    }
                    let there = self.pressures[arrival.lane as usize];
                    let so_far = cost + block.rise[place] + here.penalty_with(-block.freed[place]);
                    let total =
                        so_far + there.penalty_with(arrival.taken) - there.penalty_with(0.0);
                    if total < best {
                        (best, best_links, best_last) = (total, links, arrival.choice);
                    }
                    let promise = promises[place];
                    if promise < next_promise {
                        (next, next_promise) = (Some((at * WIDTH + place, so_far)), promise);
                    }
                }
            }
            let Some(next) = next.filter(|_| links + 1 < self.tuning.links && best >= limit) else {
                break;
            };
            (exit, cost) = next;
            freed = self.exits.departure(exit).0;
        }

        for &lane in &touched[..=links] {
            self.refresh(lane);
        }
        if best < limit {
            chain[best_links] = best_last;
            for &choice in &chain[..=best_links] {
                self.apply(choice);
            }
            self.record();
        }
    }

    #[inline(always)]
    fn apply(&mut self, choice: u32) {
        let job = self.choices.all[choice as usize].job;
        self.exits.close(&self.choices, job);
        let (from, to) = self.choices.switch(choice);
        self.exits.open(&self.choices, job);
        self.work += 25 + 8 * self.choices.of_job(job).len() as u64;
        let (from_lane, to_lane) = (from.lane as usize, to.lane as usize);
        self.set_load(from_lane, self.loads[from_lane].ticks - from.size);
        self.set_load(to_lane, self.loads[to_lane].ticks + to.size);
    }

    #[inline(always)]
    fn set_load(&mut self, lane: usize, ticks: Ticks) {
        let load = &mut self.loads[lane];
        self.overfull = self.overfull + usize::from(ticks > load.at_most)
            - usize::from(load.ticks > load.at_most);
        load.ticks = ticks;
        self.refresh(lane);
    }

    #[inline(always)]
    fn adapt_weights(&mut self, meter: &Meter) {
        let Tuning { grow, least_weight, cycles, most_weight, forget, .. } = self.tuning;
        let level = self.rhythm.level(&cycles, meter.spent(), meter.share_used());
        let (mut total, step) = (0_i64, (grow * (1 << 23) as f32) as i32);
        self.hot.clear();
        for (lane, (pressure, strain)) in (0..).zip(self.pressures.iter().zip(&mut self.strains)) {
            if pressure.excess > 0.0 {
                *strain += step;
                self.hot.push(lane);
            }
            total += i64::from(*strain);
        }
        let mean = (total / self.strains.len() as i64) as i32;
        let (least, most) = (to_log(least_weight), to_log(most_weight));
        let keep = 1.0 - forget * grow;
        for (pressure, strain) in self.pressures.iter_mut().zip(&mut self.strains) {
            *strain = ((((*strain - mean) as f32) * keep) as i32).clamp(least, most);
            pressure.weight = from_log(*strain) * level;
        }
        self.work += 20 + 3 * self.loads.len() as u64;
    }
}
