//! Simulated annealing for a sum over independent jobs that need only a slot. A move is rated on
//! the one or two lanes that it changes.

mod moves;
mod sequence;

use allotment_core::{Feature, Features, Lane, Meter, Objective};

use self::sequence::{Item, Sequence};
use super::{Context, Cooling};
use crate::common::Random;
use crate::sequencing::construct::Serial;
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, Run, float_key};
use crate::sequencing::tuning::budget::SAFE_SHARE;
use crate::sequencing::tuning::lanes::{ASSIGNING_RUN, MOST_LANES_PER_JOB, RUN};
use crate::sequencing::tuning::work;

pub(super) fn suits(instance: &Instance) -> bool {
    use Feature::{Releases, Response, Tardiness};
    instance.objective.is_sum()
        && instance.problem.has_only(Features::BASIC.with(&[Releases, Response, Tardiness]))
        && instance.problem.lanes().len() <= MOST_LANES_PER_JOB * instance.order.len()
}

/// Whether Smith's rule gives the best order in every lane.
pub(super) fn is_smith(instance: &Instance) -> bool {
    instance.objective == Objective::Response
        && !instance.has_releases()
        && !instance.has_deadlines()
}

pub(super) fn anneal(context: &mut Context, until: f64) {
    let jobs = context.incumbent.instance.order.len();
    let run = if is_smith(context.incumbent.instance) { ASSIGNING_RUN } else { RUN };
    while context.goes_on(until) {
        let cooling = Cooling::new(context.meter, context.share_of(SAFE_SHARE, until), jobs, run);
        context.on_each_worker(|incumbent, random, meter| {
            Lanes::new(incumbent).cool(cooling, incumbent, random, meter)
        });
    }
}

#[derive(Debug)]
struct Lanes<'a> {
    instance: &'a Instance<'a>,
    lanes: &'a [Lane],
    sequences: Vec<Sequence>,
    /// The lanes that hold jobs or have done so.
    used: Vec<usize>,
    is_smith: bool,
    spare: Vec<Item>,
    steps: usize,
}

impl<'a> Lanes<'a> {
    fn new(incumbent: &Incumbent<'a>) -> Self {
        let (instance, solution) = (incumbent.instance, &incumbent.best);
        let lanes = instance.problem.lanes();
        let empty =
            |lane: &Lane| Sequence { items: Vec::new(), totals: vec![(lane.opens as f64, 0.0)] };
        let is_smith = is_smith(instance);
        let mut this = Self {
            instance,
            lanes,
            sequences: lanes.iter().map(empty).collect(),
            used: Vec::new(),
            is_smith,
            spare: Vec::new(),
            steps: 0,
        };
        let lane_of = solution.lanes(instance);
        let mut jobs: Vec<usize> = instance.live_jobs().collect();
        jobs.sort_by_key(|&job| (solution.runs[job].start, solution.runs[job].end));
        for job in jobs {
            let (lane, run) = (lane_of[job] as usize, solution.runs[job]);
            let item = this.item(job, lane, run.end - run.start);
            this.sequences[lane].items.push(item);
        }
        for sequence in &mut this.sequences {
            if is_smith {
                sequence.items.sort_by_key(|item| {
                    float_key(item.duration / (item.weight + f64::MIN_POSITIVE))
                });
            }
            sequence.update(0);
        }
        this.used =
            (0..lanes.len()).filter(|&lane| !this.sequences[lane].items.is_empty()).collect();
        this
    }

    #[inline]
    fn item(&self, job: usize, lane: usize, duration: u64) -> Item {
        let (instance, data, lane) = (self.instance, &self.instance.jobs[job], &self.lanes[lane]);
        Item {
            job,
            release: instance.release_on(job, lane.machine.index()) as f64,
            duration: duration as f64,
            due: data.due as f64,
            weight: data.weight as f64,
            latest_end: data.deadline.min(lane.closes) as f64,
            move_cost: instance.move_price(job, lane.machine.index()),
        }
    }

    fn cost(&self) -> f64 {
        self.sequences.iter().map(Sequence::cost).sum()
    }

    /// Whether the moves' ratings add up to the change in cost, but for rounding. Times too large
    /// for a float may round a job past its deadline, and then the cost is infinite.
    fn has_changed_by(&self, ratings: f64, first_cost: f64) -> bool {
        let cost = self.cost();
        !(first_cost + cost).is_finite()
            || (first_cost + ratings - cost).abs() <= 1e-6 * (first_cost + cost + 1.0)
    }

    fn cool(
        &mut self,
        mut cooling: Cooling,
        incumbent: &mut Incumbent,
        random: &mut Random,
        meter: &mut Meter,
    ) {
        let count = self.instance.order.len();
        let items = self.sequences.iter().flat_map(|sequence| &sequence.items);
        let typical = items.map(|item| item.weight * item.duration).sum::<f64>() / count as f64;
        let (mut cost, mut least, mut best) = (0.0, 0.0, self.sequences.clone());
        let (instance, first_cost) = (self.instance, self.cost());
        let sorts_by_due = instance.objective == Objective::Tardiness && !instance.has_releases();
        let floor = (incumbent.bound.cost as f64 - incumbent.best.score.cost as f64)
            / instance.cost_scale as f64;
        while let Some(temperature) = cooling.temperature(meter).filter(|_| least > floor) {
            for _ in 0..count.max(64) {
                cost +=
                    self.try_move(typical * temperature * f64::from(random.exponential()), random);
                if !meter
                    .spend(work::MOVE + work::PASSED_JOB * std::mem::take(&mut self.steps) as u64)
                {
                    break;
                }
            }
            debug_assert!(self.sequences.iter().all(Sequence::matches_rebuild));
            debug_assert!(self.has_changed_by(cost, first_cost));
            if sorts_by_due {
                self.sequences.iter_mut().for_each(Sequence::sort_on_time_jobs);
            }
            if cost < least {
                least = cost;
                best.clone_from(&self.sequences);
            }
        }
        let mut hints = vec![None; self.instance.jobs.len()];
        for (sequence, lane) in best.iter().zip(self.lanes) {
            for (item, &(end, _)) in sequence.items.iter().zip(&sequence.totals[1..]) {
                hints[item.job] = Some(Run::new(
                    lane.machine.index(),
                    (end - item.duration) as u64,
                    item.duration as u64,
                ));
            }
        }
        incumbent.offer(&Serial::new(self.instance).follow(&hints, meter));
    }
}
