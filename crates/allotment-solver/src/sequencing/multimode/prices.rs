//! Chooses modes by Lagrangian prices: on each job's time, on the load of each resource, and on
//! each budget. Each job in turn takes its cheapest mode, and the prices follow what is scarce.

use std::ops::Range;

use allotment_core::{JobId, JobMode, Meter, ModeId, Problem, ResourceId};

use super::selection::{Balances, Selection, by_worth};
use crate::common::Random;
use crate::sequencing::model::{Instance, NEVER};
use crate::sequencing::search::{Task, Tasks};
use crate::sequencing::tuning::multimode::*;
use crate::sequencing::tuning::work;

/// A mode that some machine can run and the budgets could pay for.
#[derive(Clone, Copy, Debug)]
struct Candidate<'a> {
    id: ModeId,
    mode: JobMode<'a>,
    duration: f64,
}

#[derive(Debug)]
pub(super) struct Prices<'a> {
    instance: &'a Instance<'a>,
    candidates: Vec<Candidate<'a>>,
    /// By job.
    of_job: Vec<Range<usize>>,
    chosen: Vec<usize>,
    time: Vec<f64>,
    /// By resource, with the slots last: one over the capacity of all machines, and the price.
    scarcity: Vec<f64>,
    load: Vec<f64>,
    /// By budget. A price is for all of it.
    limits: Vec<u64>,
    spent: Vec<u128>,
    money: Vec<f64>,
    /// What it counts to overspend each budget, which grows while that lasts.
    penalties: Vec<f64>,
}

impl<'a> Prices<'a> {
    pub(super) fn new(instance: &'a Instance<'a>) -> Self {
        let (problem, balances) = (instance.problem, Balances::new(instance.problem));
        let (mut candidates, mut of_job) = (Vec::new(), vec![0..0; problem.job_count()]);
        for job in instance.live_jobs() {
            let first = candidates.len();
            let modes = problem.modes(JobId::new(job)).enumerate();
            candidates.extend(modes.filter(|it| balances.cover(it.1)).filter_map(|(at, mode)| {
                let durations =
                    mode.options().take(MACHINES_AVERAGED).map(|option| option.1 as f64);
                let (sum, count) =
                    durations.fold((0.0, 0.0), |all, time| (all.0 + time, all.1 + 1.0));
                (count > 0.0).then(|| Candidate {
                    id: ModeId::new(at),
                    mode,
                    duration: sum / count,
                })
            }));
            of_job[job] = first..candidates.len();
        }
        let budgets = 0..problem.budgets().last().map_or(0, |last| last.0.index() + 1);
        let limit = |at| problem.budget(allotment_core::BudgetId::new(at)).unwrap_or(0);
        let scarcity = scarcity(problem, &candidates);
        let mut prices = Self {
            instance,
            chosen: of_job.iter().map(|range| range.start).collect(),
            time: vec![FIRST_TIME_PRICE / problem.job_count() as f64; of_job.len()],
            load: vec![1.0 / scarcity.len() as f64; scarcity.len()],
            limits: budgets.clone().map(limit).collect(),
            spent: vec![0; budgets.len()],
            money: vec![0.0; budgets.len()],
            penalties: vec![1.0; budgets.len()],
            candidates,
            of_job,
            scarcity,
        };
        for job in prices.jobs().collect::<Vec<_>>() {
            prices.account(prices.chosen[job], 1);
        }
        let horizon = prices.loads().into_iter().fold(1.0, f64::max);
        prices.money.fill(FIRST_MONEY_PRICE * horizon);
        prices
    }

    /// The jobs that have a candidate.
    fn jobs(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.instance.live_jobs().filter(|&job| !self.of_job[job].is_empty())
    }

    /// Whether some job has two candidates, or the budgets cannot pay for every job.
    pub(super) fn has_choice(&self) -> bool {
        let is_one = |job: usize| self.of_job[job].len() == 1;
        self.overspending() > 0.0
            || !self.instance.live_jobs().all(is_one)
            || self.instance.order.len() < self.of_job.len()
    }

    /// Whether the jobs cannot all be paid for. That is so if, at some prices of the budgets, their
    /// cheapest modes cost more than the budgets are worth.
    pub(super) fn prove_overspending(&self) -> bool {
        let problem = self.instance.problem;
        let proves = |prices: &[u128]| {
            let cost = |mode: JobMode| {
                let costs = mode.spends().iter().map(|it| prices[it.0.index()] * u128::from(it.1));
                costs.fold(0, u128::saturating_add)
            };
            let cheapest = problem.job_ids().filter_map(|job| problem.modes(job).map(cost).min());
            let worth =
                prices.iter().zip(&self.limits).map(|(price, &limit)| price * u128::from(limit));
            cheapest.fold(0, u128::saturating_add) > worth.sum()
        };
        let count = self.limits.len();
        let rates = (0..count).map(|at| self.penalties[at] / self.limits[at].max(1) as f64);
        let most = rates.clone().fold(f64::MIN_POSITIVE, f64::max);
        let alone = |budget| (0..count).map(|at| u128::from(at == budget)).collect::<Vec<_>>();
        proves(&rates.map(|rate| (rate / most * 1e9) as u128).collect::<Vec<_>>())
            || (0..count).any(|budget| {
                self.spent[budget] > self.limits[budget].into() && proves(&alone(budget))
            })
    }

    /// Adjusts the prices and the modes so many times. As `haste` goes from 0 to 1, jobs pay more for
    /// their time, and so take faster modes.
    pub(super) fn select(
        &mut self,
        haste: f64,
        sweeps: usize,
        random: &mut Random,
        meter: &mut Meter,
    ) -> Selection {
        let jobs: Vec<usize> = self.jobs().filter(|&job| self.of_job[job].len() > 1).collect();
        let work = work::SORTED_JOB * self.candidates.len() as u64;
        for sweep in 0..sweeps.max((SWEEP_WORK_TO_PAY / work.max(1)) as usize) {
            if jobs.is_empty() || (sweep >= sweeps && self.overspending() == 0.0) {
                break;
            }
            self.price_time(haste);
            self.sweep(&jobs, random);
            if !meter.spend(work) && sweep >= LEAST_SWEEPS && self.overspending() == 0.0 {
                break;
            }
        }
        let mode = |job: usize| {
            self.candidates.get(self.chosen[job]).filter(|_| !self.of_job[job].is_empty())
        };
        // The best ratios first need not fill a budget best, so later rounds vary the order.
        let order =
            by_worth(self.instance, || libm::exp(ORDER_NOISE * haste * f64::from(random.share())));
        Selection::new(self.instance, [], order, |job| mode(job).map(|candidate| candidate.id))
    }

    /// The candidates at today's prices; `None` unless the selection pays for every job.
    pub(super) fn tasks(&self, selection: &Selection) -> Option<Tasks> {
        let (budgets, mut all) = (self.limits.len(), Vec::new());
        let (mut spends, mut first) =
            (vec![0; budgets * self.candidates.len()], vec![0; self.of_job.len()]);
        for job in self.instance.live_jobs() {
            let mode = selection.mode(job)?;
            first[job] =
                self.of_job[job].clone().find(|&at| self.candidates[at].id == mode)? as u32;
            for at in self.of_job[job].clone() {
                let load =
                    self.uses(at).map(|(row, load)| self.load[row] * load).sum::<f64>() as f32;
                all.push(Task { job: JobId::new(job), mode: self.candidates[at].id, load });
                for &(budget, amount) in self.candidates[at].mode.spends() {
                    spends[at * budgets + budget.index()] = amount;
                }
            }
        }
        let money = self.money.iter().zip(&self.limits);
        Some(Tasks {
            money: money.map(|(price, &limit)| (price / limit.max(1) as f64) as f32).collect(),
            time: self.time.iter().map(|&price| price as f32).collect(),
            of_job: self.of_job.clone(),
            limits: self.limits.clone(),
            all,
            spends,
            first,
        })
    }

    fn sweep(&mut self, jobs: &[usize], random: &mut Random) {
        let mut is_wanted = vec![false; self.limits.len()];
        let first = random.below(jobs.len());
        for &job in jobs[first..].iter().chain(&jobs[..first]) {
            self.account(self.chosen[job], -1);
            // Noise parts equal jobs, which would otherwise all change at one price.
            let time = self.time[job] * (1.0 + TIME_PRICE_NOISE * f64::from(random.share() - 0.5));
            let rated =
                self.of_job[job].clone().map(|at| (self.excess_with(at), self.cost(at, time), at));
            let cheapest = rated.clone().min_by(|a, b| a.1.total_cmp(&b.1));
            let best = rated.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
            for &(budget, amount) in
                cheapest.into_iter().flat_map(|it| self.candidates[it.2].mode.spends())
            {
                let at = budget.index();
                is_wanted[at] |= self.spent[at] + u128::from(amount) > self.limits[at].into();
            }
            self.chosen[job] = best.map_or(self.chosen[job], |best| best.2);
            self.account(self.chosen[job], 1);
        }
        for (at, is_wanted) in is_wanted.into_iter().enumerate() {
            self.money[at] *= if is_wanted { PRICE_STEP } else { 1.0 / PRICE_STEP };
            self.money[at] = self.money[at].clamp(1e-9, 1e30);
            if self.spent[at] > self.limits[at].into() {
                self.penalties[at] += f64::from(random.share());
            }
        }
        let loads = self.loads();
        let most = loads.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        self.load
            .iter_mut()
            .zip(loads)
            .for_each(|(price, load)| *price = *price * load / most + 1e-3);
        let sum: f64 = self.load.iter().sum();
        self.load.iter_mut().for_each(|price| *price /= sum);
    }

    /// Time gets dearer on paths that are long beside the load or their deadlines. Under a sum it
    /// costs at least in proportion to the weight that waits for it.
    fn price_time(&mut self, haste: f64) {
        let (instance, mut duration) = (self.instance, vec![0.0; self.chosen.len()]);
        self.jobs().for_each(|job| duration[job] = self.candidates[self.chosen[job]].duration);
        let mut ends = vec![0.0; duration.len()];
        for job in instance.live_jobs() {
            let links = instance.jobs[job].predecessors.iter();
            let ready = links.map(|link| ends[link.job.index()] + link.lag as f64);
            ends[job] = ready.fold(instance.jobs[job].head as f64, f64::max) + duration[job];
        }
        let is_sum = instance.objective.is_sum();
        let load = self.loads().into_iter().fold(f64::MIN_POSITIVE, f64::max);
        let horizon = if is_sum { f64::INFINITY } else { load * (1.0 - PATH_MARGIN * haste) };
        let per_weight = libm::pow(SUM_PRICES.1 / SUM_PRICES.0, haste) * SUM_PRICES.0
            / instance.problem.total_weight().max(1) as f64;
        let (mut latest, mut waiting) = (vec![horizon; ends.len()], vec![0.0; ends.len()]);
        for job in instance.live_jobs().rev() {
            let data = &instance.jobs[job];
            let due = if instance.objective.allows_late_jobs() { data.due } else { data.deadline };
            latest[job] = latest[job].min(if due == NEVER { horizon } else { due as f64 });
            waiting[job] += if is_sum && data.due != NEVER { data.weight as f64 } else { 0.0 };
            for link in data.predecessors {
                let before = link.job.index();
                latest[before] = latest[before].min(latest[job] - duration[job] - link.lag as f64);
                waiting[before] += waiting[job] / data.predecessors.len() as f64;
            }
            let lateness = (ends[job] - latest[job]) / load.max(ends[job]);
            let factor = (1.0 + PATH_GAIN * lateness).clamp(1.0 / PRICE_STEP, MOST_PATH_STEP);
            let least = (per_weight * waiting[job]).max(1e-3 / ends.len() as f64);
            self.time[job] = (self.time[job] * factor).clamp(least, least.max(MOST_TIME_PRICE));
        }
    }

    /// By resource, how long all machines take for the chosen modes.
    fn loads(&self) -> Vec<f64> {
        let mut loads = vec![0.0; self.scarcity.len()];
        for job in self.jobs() {
            self.uses(self.chosen[job]).for_each(|(row, load)| loads[row] += load);
        }
        loads
    }

    fn uses(&self, at: usize) -> impl Iterator<Item = (usize, f64)> {
        let Candidate { mode, duration, .. } = self.candidates[at];
        let needs = mode.needs().iter().map(|&(resource, need)| (resource.index(), need));
        let needs = needs.chain([(self.scarcity.len() - 1, 1)]);
        needs.map(move |(row, need)| (row, need as f64 * duration * self.scarcity[row]))
    }

    fn cost(&self, at: usize, time_price: f64) -> f64 {
        let Candidate { mode, duration, .. } = self.candidates[at];
        let load: f64 = self.uses(at).map(|(row, load)| self.load[row] * load).sum();
        let money = mode.spends().iter().map(|&(budget, amount)| {
            self.money[budget.index()] * amount as f64 / self.limits[budget.index()] as f64
        });
        time_price * duration + load + money.sum::<f64>()
    }

    /// What the budgets would be overspent by with this candidate too, less what they are without.
    fn excess_with(&self, at: usize) -> f64 {
        let added = self.candidates[at].mode.spends().iter().map(|&(budget, amount)| {
            let at = budget.index();
            self.excess(at, self.spent[at] + u128::from(amount)) - self.excess(at, self.spent[at])
        });
        added.sum()
    }

    fn excess(&self, budget: usize, spent: u128) -> f64 {
        let limit = self.limits[budget];
        self.penalties[budget] * spent.saturating_sub(limit.into()) as f64 / limit.max(1) as f64
    }

    fn overspending(&self) -> f64 {
        self.spent.iter().enumerate().map(|(budget, &spent)| self.excess(budget, spent)).sum()
    }

    fn account(&mut self, at: usize, sign: i128) {
        for &(budget, amount) in self.candidates[at].mode.spends() {
            let spent = &mut self.spent[budget.index()];
            *spent = spent.wrapping_add_signed(sign * i128::from(amount));
        }
    }
}

fn scarcity(problem: &Problem, candidates: &[Candidate]) -> Vec<f64> {
    let needed = candidates.iter().filter_map(|it| it.mode.needs().last());
    let resources =
        (0..needed.map(|need| need.0.index() + 1).max().unwrap_or(0)).map(ResourceId::new);
    let capacity = |resource| match problem.shared_capacity(resource) {
        Some(amount) => amount as f64,
        None => problem.machine_ids().map(|id| problem.capacity(id, resource) as f64).sum(),
    };
    let slots =
        problem.machines().iter().map(|it| it.slot_limit().map_or(f64::INFINITY, |n| n as f64));
    resources.map(capacity).chain([slots.sum()]).map(|total: f64| 1.0 / total.max(1.0)).collect()
}
