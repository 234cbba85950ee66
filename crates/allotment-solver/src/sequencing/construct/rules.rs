//! Priority rules: the orders in which a first plan takes the jobs.

use allotment_core::{Meter, Objective};

use super::{Choice, Serial};
use crate::common::Random;
use crate::sequencing::bounds::{Energies, Loads};
use crate::sequencing::model::{Instance, NEVER, Score, Solution, by_priority, float_key};
use crate::sequencing::tuning::construct::{MOST_MACHINES_TRIED, SAMPLED_MACHINES, SCARCE_LOAD};
use crate::sequencing::tuning::work;

/// By job, the longest path from its start to the end, in mean durations and transfers.
/// No job's rank is below `least`.
fn upward_ranks(instance: &Instance, least: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut ranks = vec![0.0; instance.jobs.len()];
    for job in instance.live_jobs().rev() {
        let links = instance.jobs[job].successors.iter();
        let after =
            links.map(|link| link.transfer as f64 + ranks[link.job.index()]).fold(0.0, f64::max);
        // Among very many machines, a sample gives the mean.
        let count = instance.modes(job).len();
        let sample = (0..count).step_by(if count > MOST_MACHINES_TRIED {
            (count / SAMPLED_MACHINES) | 1
        } else {
            1
        });
        let total: u128 = sample.clone().map(|at| u128::from(instance.mode(job, at).1)).sum();
        ranks[job] = least(job).max(total as f64 / sample.len() as f64 + after);
    }
    ranks
}

/// The list of HEFT (Topcuoglu, Hariri and Wu 2002): by falling upward rank.
pub(crate) fn heft(instance: &Instance) -> Vec<u32> {
    let ranks = upward_ranks(instance, |_| 0.0);
    by_priority(instance, |job| float_key(-ranks[job]))
}

/// As [`heft`], where the jobs that queue for a scarce resource count as one long path. `None` if no
/// job does, or all do.
pub(crate) fn scarce_first(instance: &Instance, loads: &Loads) -> Option<Vec<u32>> {
    let (mut queues, least) = (vec![0.0; instance.jobs.len()], SCARCE_LOAD * loads.longest());
    instance.live_jobs().for_each(|job| queues[job] = loads.longest_for(instance, job));
    let scarce = instance.live_jobs().filter(|&job| queues[job] > least).count();
    (0 < scarce && scarce < instance.order.len()).then(|| {
        let plain = upward_ranks(instance, |_| 0.0);
        let ranks = upward_ranks(instance, |job| {
            if queues[job] > least { queues[job] + plain[job] } else { 0.0 }
        });
        by_priority(instance, |job| float_key(-ranks[job]))
    })
}

/// One member of a family of rules. A job's key is a weighted sum of four times.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    /// For how long a job of little weight for its size gives way.
    density: f64,
    /// How fast that grows with the size.
    exponent: f64,
    /// For the latest start that keeps its deadlines.
    urgency: f64,
    /// For its upward rank, which brings it forward.
    path: f64,
    /// What a tick of duration counts when it chooses a machine; see [`Choice::Least`].
    duration: f64,
    /// How much less that counts for a wide job of little weight, which leaves fast machines to others.
    width: f64,
}

impl Rule {
    const PLAIN: Self =
        Self { density: 0.0, exponent: 1.0, urgency: 0.0, path: 0.0, duration: 1.0, width: 0.0 };
}

/// What the rules know about each job.
#[derive(Debug)]
pub(crate) struct Rules<'a> {
    instance: &'a Instance<'a>,
    /// The logarithm of its energy for each unit of weight, less the mean of that over all jobs.
    log_size: Vec<f64>,
    /// Its share of the resources for each unit of weight that waits for it. The mean is 1.
    width: Vec<f64>,
    latest_start: Vec<f64>,
    upward_rank: Vec<f64>,
    /// About how long all the jobs take.
    horizon: f64,
}

impl<'a> Rules<'a> {
    pub(crate) fn new(instance: &'a Instance<'a>, energies: &Energies) -> Self {
        let (count, live) = (instance.jobs.len(), instance.order.len().max(1) as f64);
        let longest_path = instance.live_jobs().map(|job| instance.jobs[job].earliest_end).max();
        let horizon = energies.total_time().max(longest_path.unwrap_or(0) as f64).max(1.0);
        // Weight and energy of each job with the successors that raise its density, as in Horn's
        // rule for trees. A job with several predecessors is shared out among them.
        let (mut weight, mut energy) = (vec![0.0; count], vec![0.0; count]);
        let (mut waiting, mut latest_start) = (vec![0.0; count], vec![f64::INFINITY; count]);
        let (mut log_size, mut width) = (vec![0.0; count], vec![0.0; count]);
        for job in instance.live_jobs().rev() {
            let data = &instance.jobs[job];
            let due =
                if instance.objective == Objective::Tardiness { data.due } else { data.deadline };
            let counts = instance.objective != Objective::Tardiness || due != NEVER;
            weight[job] = if counts { data.weight as f64 } else { 0.0 } + 1e-3;
            energy[job] = energies.time(job) + 1e-9 * horizon;
            waiting[job] = weight[job];
            let mut latest_end = if due == NEVER { 2.0 * horizon } else { due as f64 };
            for next in data.successors.iter().map(|link| link.job.index()) {
                let share = 1.0 / instance.jobs[next].predecessors.len() as f64;
                if weight[next] * energy[job] > weight[job] * energy[next] {
                    weight[job] += share * weight[next];
                    energy[job] += share * energy[next];
                }
                waiting[job] += share * waiting[next];
                latest_end = latest_end.min(latest_start[next]);
            }
            latest_start[job] = latest_end - instance.shortest(job) as f64;
            log_size[job] = libm::log(energy[job] / weight[job]);
            let waiting = if instance.objective.is_sum() { waiting[job] } else { 1.0 };
            width[job] = energies.time(job) / instance.shortest(job).max(1) as f64 / waiting;
        }
        let mean = |values: &[f64]| instance.live_jobs().map(|job| values[job]).sum::<f64>() / live;
        let (mean_size, mean_width) = (mean(&log_size), mean(&width).max(f64::MIN_POSITIVE));
        log_size.iter_mut().for_each(|size| *size -= mean_size);
        width.iter_mut().for_each(|width| *width /= mean_width);
        Self {
            instance,
            log_size,
            width,
            latest_start,
            upward_rank: upward_ranks(instance, |_| 0.0),
            horizon,
        }
    }

    pub(crate) fn earliest_deadline(&self) -> Rule {
        Rule { urgency: 100.0, ..Rule::PLAIN }
    }

    /// The rules to try first, the most promising first.
    pub(crate) fn classic(&self) -> Vec<Rule> {
        let (plain, earliest_deadline) = (Rule::PLAIN, self.earliest_deadline());
        let smith = Rule { density: 100.0, ..plain };
        let balanced = Rule { density: 0.03, exponent: 1.0, width: 0.3, ..plain };
        let mut rules = match self.instance.objective {
            Objective::Response => vec![balanced, smith],
            Objective::Tardiness => {
                vec![Rule { urgency: 0.5, ..balanced }, earliest_deadline, smith]
            }
            _ => [1.0, 0.5, 4.0].map(|duration| Rule { path: 1.0, duration, ..plain }).to_vec(),
        };
        if self.instance.has_deadlines() {
            rules.splice(0..0, [earliest_deadline]);
            rules.extend([smith, Rule { urgency: 3.0, ..balanced }]);
        }
        rules
    }

    /// The rule with some of its numbers changed at random.
    pub(crate) fn vary(&self, mut rule: Rule, random: &mut Random) -> Rule {
        let Rule { density, exponent, urgency, path, duration, width } = &mut rule;
        let mut numbers = [
            (density, 0.01),
            (exponent, 0.3),
            (urgency, 0.1),
            (path, 0.1),
            (duration, 0.3),
            (width, 0.1),
        ];
        for _ in 0..=random.below(3) {
            let (number, least) = &mut numbers[random.below(numbers.len())];
            let factor = libm::exp(2.0 * f64::from(random.share()) - 1.0);
            **number = ((**number + *least) * factor - *least).max(0.0);
        }
        Rule { exponent: rule.exponent.min(3.0), ..rule }
    }

    /// As [`Serial::decode`], for the list and the choices of a rule.
    pub(crate) fn decode(
        &self,
        rule: Rule,
        serial: &mut Serial,
        to_beat: Score,
        meter: &mut Meter,
        is_optional: bool,
    ) -> Option<Solution> {
        meter.spend(2 * work::SORTED_JOB * self.instance.order.len() as u64);
        let choice =
            |job: usize| Choice::Least(rule.duration / (1.0 + rule.width * self.width[job]));
        serial.decode(&self.list(rule), choice, to_beat, meter, is_optional)
    }

    fn list(&self, rule: Rule) -> Vec<u32> {
        by_priority(self.instance, |job| {
            let gives_way = self.horizon * libm::exp(rule.exponent * self.log_size[job]);
            let key = self.instance.jobs[job].release as f64 + rule.density * gives_way;
            float_key(
                key + rule.urgency * self.latest_start[job] - rule.path * self.upward_rank[job],
            )
        })
    }
}
