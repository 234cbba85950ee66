//! Anneals a plan until no job is late, then asks for less lost weight or a lower makespan.
//!
//! The cost is the sum of the reduced costs plus the weighted excess at every checkpoint. Staying
//! out is one more lane, in which a job's size is its weight.

use allotment_core::{Meter, Ticks};

use super::checkpoints::{Checkpoints, Claim};
use super::choices::Choices;
use super::rhythm::{Cycles, Rhythm, from_log, to_log};
use super::vectors::{Loop, Vectors, WIDTH, run_on_best};
use super::{Stage, Walker};
use crate::instance::common_divisor;
use crate::knob;
use crate::plan::{OUT, Plan};
use crate::pricing::Aim;
use crate::random::Random;

/// The most jobs of a lane that are looked at to make room for one.
const MOST_PUSHED: usize = 48;

#[derive(Clone, Copy, Debug)]
struct Tuning {
    focus: f32,
    under: f32,
    grow: f32,
    cycles: Cycles,
    least_weight: f32,
    period: usize,
}

/// A job in the lane that it holds.
#[derive(Clone, Copy, Debug)]
struct Member {
    job: u32,
    claim: Claim,
    /// The least by which its reduced cost rises if it leaves.
    least_rise: f32,
}

struct Annealer<'a> {
    stage: &'a Stage<'a>,
    tuning: Tuning,
    choices: Choices,
    /// One for each choice.
    claims: Vec<Claim>,
    lanes: Vec<Checkpoints>,
    /// Each lane's exact load.
    loads: Vec<u64>,
    members: Vec<Vec<Member>>,
    /// Each job's place among its lane's members.
    places: Vec<u32>,
    late_lanes: usize,
    hot: Vec<u32>,
    random: Random,
    rhythm: Rhythm,
    /// The least lost weight or makespan reached, and the share of its gap that is asked for next.
    ceiling: u64,
    stride: f32,
    best_cost: u128,
    found: bool,
    done: bool,
    heat: f32,
    temperature: f32,
    level: f32,
    shrink: f32,
    work: u64,
}

pub(super) fn search(stage: &Stage, walker: &mut Walker, meter: &mut Meter) -> Option<Plan> {
    let (guide, instance) = (stage.guide, stage.guide.instance);
    let jobs = guide.task.jobs.len();
    let wanted = knob("D_ARCS", 9.0) as f64 * libm::sqrt((jobs * instance.lanes.len()) as f64);
    let choices =
        Choices::draw(stage, &mut walker.plan, wanted as usize, |_| 1.0, &mut walker.random, meter);
    let mut annealer = Annealer::new(stage, choices, walker, meter.share_used() as f32);
    run_on_best(Run { annealer: &mut annealer, meter });

    walker.random = annealer.random;
    walker.rhythm = annealer.rhythm;
    walker.stride = if annealer.found { annealer.stride } else { annealer.stride / 4.0 };
    annealer.choices.write_held(&mut walker.plan);
    annealer.found.then(|| {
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
        let until = annealer.stage.end(meter, knob("D_STAGE", 1600.0) as u64, knob("D_LONGEST", 16.0) as u64);
        annealer.aim();
        annealer.record();
        annealer.adapt_weights(meter);
        while !annealer.done && meter.spent() < until && !annealer.choices.jobs.is_empty() {
            for _ in 0..annealer.tuning.period {
                annealer.try_move();
                if annealer.work > 4096 && !meter.spend(std::mem::take(&mut annealer.work)) {
                    return;
                }
            }
            annealer.adapt_weights(meter);
        }
    }
}

impl<'a> Annealer<'a> {
    fn new(stage: &'a Stage<'a>, choices: Choices, walker: &Walker, share: f32) -> Self {
        let (guide, instance) = (stage.guide, stage.guide.instance);
        let (jobs, plan, out) = (&guide.task.jobs, &walker.plan, instance.lanes.len());
        let lost = stage.best.loss.weight() - stage.fixed_loss;
        let due = |job, lane: usize| match instance.lanes.get(lane) {
            Some(lane) => instance.due(job).min(lane.closes).min(stage.horizon),
            None => lost,
        };
        let held = || {
            jobs.iter().map(|&job| match plan[job] {
                OUT => (job, out, instance.problem.weight(job)),
                lane => (job, lane as usize, instance.ticks(job, lane)),
            })
        };
        let mut dues = vec![Vec::new(); out + 1];
        held().for_each(|(job, lane, _)| dues[lane].push(due(job, lane)));
        for choice in &choices.all {
            let lane = choice.lane as usize;
            dues[lane].push(due(choices.jobs[choice.job as usize], lane));
        }
        let (start, spread) = (1.0, knob("D_SPREAD", 0.62));
        let lanes =
            dues.into_iter().enumerate().map(|(at, mut dues)| match instance.lanes.get(at) {
                Some(lane) => {
                    dues.sort_unstable();
                    dues.dedup();
                    let share = start / libm::powf(dues.len().max(1) as f32, spread);
                    let rate = |due| guide.rate(instance.pool_of(at as u32), due) * share;
                    Checkpoints::new(lane.opens, instance.grain, dues, rate)
                }
                None => {
                    let grain = jobs
                        .iter()
                        .map(|&job| instance.problem.weight(job))
                        .fold(0, common_divisor);
                    Checkpoints::new(0, grain.max(1), dues, |_| {
                        guide.weight_cost * start * knob("D_OUTW", 1.0)
                    })
                }
            });
        let (mut lanes, mut loads) = (lanes.collect::<Vec<_>>(), vec![0; out + 1]);
        let mut work = 60 * (choices.all.len() + jobs.len()) as u64;
        for (job, at, size) in held() {
            let lane = &mut lanes[at];
            lane.apply(lane.claim(size, due(job, at)), Claim::NONE);
            loads[at] += size;
            work += lane.work_from(0);
        }
        let claims = choices.all.iter().map(|choice| {
            let (job, lane) = (choices.jobs[choice.job as usize], choice.lane as usize);
            lanes[lane].claim(choice.size, due(job, lane))
        });
        let (hot, cold) = (knob("D_HEAT0", 0.006), knob("D_HEAT1", 0.004));
        let mut annealer = Self {
            stage,
            tuning: Tuning {
                focus: knob("D_FOCUS", 0.65),
                under: knob("D_UNDER", 0.055),
                grow: knob("D_GROW", 0.17),
                cycles: Cycles { low: knob("D_LOW", 0.02), high: knob("D_HIGH", 7.0), shortest: (knob("D_CYCLE0", 1000.0) * jobs.len() as f32) as u64, longest: (knob("D_CYCLE", 12000.0) * jobs.len() as f32) as u64, growth: 1.0 + knob("D_CGROW", 1.0) },
                least_weight: knob("D_WMIN", 0.23),
                period: (knob("D_PERIOD", 4.0) * out as f32) as usize + 1,
            },
            claims: claims.collect(),
            members: vec![Vec::new(); out + 1],
            places: vec![0; choices.jobs.len()],
            late_lanes: 0,
            hot: Vec::new(),
            random: walker.random.clone(),
 rhythm: walker.rhythm,
            ceiling: if guide.task.aim == Aim::Makespan { stage.best.makespan } else { lost },
            stride: walker.stride,
            best_cost: stage.best.cost,
            found: false,
            done: false,
            heat: hot + (cold - hot) * share,
            temperature: 0.0,
            level: 1.0,
            shrink: 1.0,
            choices,
            lanes,
            loads,
            work,
        };
        (0..annealer.places.len()).for_each(|job| annealer.enlist(job as u32));
        annealer
    }

    /// Asks for a step beyond the best so far, and sets the temperature by the gap that is left.
    fn aim(&mut self) {
        let (stage, out) = (self.stage, self.lanes.len() - 1);
        let gap = self.ceiling.saturating_sub(stage.floor);
        let target = self.ceiling.saturating_sub(((gap as f32 * self.stride) as u64).max(1));
        let waste = match stage.guide.task.aim {
            Aim::Complete => {
                self.lanes[out].set_horizon(0);
                stage.guide.allowance(Ticks::MAX)
            }
            Aim::Weight => {
                self.lanes[out].set_horizon(target);
                gap as f32 * stage.guide.weight_cost
            }
            Aim::Makespan => {
                self.lanes[..out].iter_mut().for_each(|lane| lane.set_horizon(target));
                self.lanes[out].set_horizon(0);
                stage.guide.allowance(target)
            }
        };
        self.temperature = self
            .heat
            .min(knob("D_GAPHEAT", 0.025) * waste / out as f32)
            .max(knob("D_COLDEST", 0.001));
        self.late_lanes = self.lanes.iter().filter(|lane| lane.is_late).count();
        self.work += self.lanes.iter().map(|lane| 20 + lane.count() as u64).sum::<u64>();
    }

    /// Keeps the plan if no job is late.
    fn record(&mut self) {
        if self.late_lanes > 0 || self.done {
            return;
        }
        let (aim, out) = (self.stage.guide.task.aim, self.lanes.len() - 1);
        let lanes = self.stage.guide.instance.lanes.iter().zip(&self.loads);
        let ends = lanes.filter(|(_, load)| **load > 0).map(|(lane, load)| lane.opens + load);
        self.ceiling = if aim == Aim::Makespan { ends.max().unwrap_or(0) } else { self.loads[out] };
        let cost = self.stage.homes.cost(self.ceiling, self.choices.moves);
        if aim != Aim::Makespan || cost < self.best_cost {
            (self.best_cost, self.found) = (cost, true);
            self.choices.keep();
        }
        self.stride = (self.stride * 1.2).min(knob("D_STRIDE", 0.1));
        self.done = aim == Aim::Complete || self.ceiling <= self.stage.floor;
        self.aim();
    }

    #[inline(always)]
    fn try_move(&mut self) {
        self.work += 20;
        let focused = self.random.share() < self.tuning.focus && !self.hot.is_empty();
        let job = if focused {
            let members = &self.members[self.hot[self.random.below(self.hot.len())] as usize];
            let Some(member) = members.get(self.random.below(members.len())) else { return };
            member.job
        } else {
            self.random.below(self.places.len()) as u32
        };
        let (held, others) = (self.choices.held[job as usize], self.choices.of_job(job));
        let choice = others.start + self.random.below(others.len() - 1) as u32;
        let choice = choice + u32::from(choice >= held);
        let (from, to) = (self.choices.all[held as usize], self.choices.all[choice as usize]);
        let (leaves, enters) = (self.claims[held as usize], self.claims[choice as usize]);
        let (source, receiver) = (&self.lanes[from.lane as usize], &self.lanes[to.lane as usize]);

        let limit = self.temperature * self.random.exponential();
        let (mut relief, level) = (0.0, self.level);
        if source.is_late {
            self.work += source.work_from(leaves.first);
            relief = level * source.change(Claim::NONE, leaves);
        }
        let cost = to.cost - from.cost + relief;
        if cost >= limit {
            return;
        }
        self.work += 10 + receiver.work_from(enters.first);
        if cost + level * receiver.change(enters, Claim::NONE) < limit {
            self.apply(choice);
            return self.record_if_on_time();
        }

        // A job can make room only if it is due by the worst checkpoint, and large enough.
        let (checkpoint, excess, weight) = receiver.worst_with(enters);
        let already = (excess - enters.size_at(checkpoint)).max(0);
        let members = &self.members[to.lane as usize];
        let skipped = self.random.below(members.len().saturating_sub(MOST_PUSHED) + 1);
        let (mut best, mut pushed) = (limit, None);
        self.work += 10 + receiver.work_from(enters.first);
        for member in members[skipped..].iter().take(MOST_PUSHED) {
            self.work += 2;
            let left = excess - member.claim.size_at(checkpoint);
            let rough = level * weight
                * ((left.max(0) - already) as f32 + self.tuning.under * (-left).max(0) as f32);
            if cost + member.least_rise + rough >= best {
                continue;
            }
            self.work += 10 + receiver.work_from(enters.first.min(member.claim.first));
            let so_far = cost + level * receiver.change(enters, member.claim);
            if so_far + member.least_rise >= best {
                continue;
            }
            let held_cost = self.choices.held_by(member.job).cost;
            for onward in self.choices.of_job(member.job) {
                self.work += 4;
                let (next, claim) =
                    (&self.choices.all[onward as usize], self.claims[onward as usize]);
                let so_far = so_far + next.cost - held_cost;
                if so_far >= best || next.lane == to.lane {
                    continue;
                }
                let lane = &self.lanes[next.lane as usize];
                let (undone, leaves) =
                    if next.lane == from.lane { (relief, leaves) } else { (0.0, Claim::NONE) };
                self.work += 4 + lane.work_from(claim.first.min(leaves.first));
                let total = so_far - undone + level * lane.change(claim, leaves);
                if total < best {
                    (best, pushed) = (total, Some(onward));
                }
            }
        }
        if let Some(onward) = pushed {
            self.apply(choice);
            self.apply(onward);
            self.record_if_on_time();
        }
    }

    #[inline(always)]
    fn record_if_on_time(&mut self) {
        if self.late_lanes == 0 {
            self.record();
        }
    }

    #[inline(always)]
    fn apply(&mut self, choice: u32) {
        let job = self.choices.all[choice as usize].job;
        let leaves = self.claims[self.choices.held[job as usize] as usize];
        let (from, to) = self.choices.switch(choice);
        let (members, place) = (&mut self.members[from.lane as usize], self.places[job as usize]);
        members.swap_remove(place as usize);
        if let Some(shifted) = members.get(place as usize) {
            self.places[shifted.job as usize] = place;
        }
        self.enlist(job);
        self.loads[from.lane as usize] -= from.size;
        self.loads[to.lane as usize] += to.size;
        let enters = self.claims[choice as usize];
        for (lane, enters, leaves) in
            [(from.lane, Claim::NONE, leaves), (to.lane, enters, Claim::NONE)]
        {
            let lane = &mut self.lanes[lane as usize];
            self.late_lanes -= usize::from(lane.is_late);
            lane.apply(enters, leaves);
            self.late_lanes += usize::from(lane.is_late);
            self.work += 25 + lane.work_from(0);
        }
    }

    #[inline(always)]
    fn enlist(&mut self, job: u32) {
        let (held, choice) = (self.choices.held[job as usize], self.choices.held_by(job));
        let others = self.choices.of_job(job).filter(|&other| other != held);
        let least =
            others.map(|other| self.choices.all[other as usize].cost).fold(f32::MAX, f32::min);
        let members = &mut self.members[choice.lane as usize];
        self.places[job as usize] = members.len() as u32;
        members.push(Member {
            job,
            claim: self.claims[held as usize],
            least_rise: least - choice.cost,
        });
    }

    #[inline(always)]
    fn adapt_weights(&mut self, meter: &Meter) {
        let Tuning { grow, cycles, least_weight, .. } = self.tuning;
        self.level = self.rhythm.level(&cycles, meter.spent(), meter.share_used());
        self.hot.clear();
        let mut total = 0_i64;
        for (at, lane) in (0..).zip(&mut self.lanes) {
            let strain = lane.adapt((1.0 + grow) * self.shrink, self.shrink, least_weight, 1e5);
            total += i64::from(to_log(strain));
            self.work += 4 + lane.work_from(0);
            if lane.is_late {
                self.hot.push(at);
            }
        }
        self.shrink = from_log(-(total / self.lanes.len() as i64) as i32);
    }
}
