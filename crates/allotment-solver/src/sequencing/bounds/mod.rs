//! Lower bounds, and proofs that not every job can be on time.

mod capacities;
mod energy;
mod fluid;
mod loads;
mod periods;
mod prices;

use std::mem::discriminant;

use allotment_core::{
    Certificate, Claim, Conflict, Evidence, Feature, Features, JobId, Meter, Outcome, Ticks,
};

use self::capacities::Capacities;
pub(super) use self::capacities::Energies;
pub(super) use self::loads::Loads;
use super::incumbent::Incumbent;
use super::model::{Instance, NEVER};

/// The rules under which every bound here is known to hold. Set-ups, budgets and the choice of a
/// mode only make a schedule longer than the bounds assume.
const TAKES: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::FixedStarts,
    Feature::Setups,
    Feature::Modes,
    Feature::Budgets,
]);

/// Energies for a first plan, which cannot wait for the bounds.
pub(super) fn rough_energies(instance: &Instance, meter: &mut Meter) -> Energies {
    Capacities::new(instance).rough_energies(meter)
}

/// What is proved so far.
#[derive(Debug, Default)]
pub(super) struct Bounds {
    /// On the makespan and on the sum of a schedule of all the live jobs.
    makespan: Ticks,
    sum: u128,
    /// On the weight on time.
    weight: Option<u64>,
    conflict: Option<Conflict>,
    /// The strongest for each kind of claim.
    certificates: Vec<Certificate>,
}

impl Bounds {
    /// The bounds that follow from each job's earliest end.
    pub(super) fn by_critical_paths(instance: &Instance) -> Self {
        if !instance.problem.has_only(TAKES) {
            return Self::default();
        }
        let live = || instance.live_jobs().map(|job| &instance.jobs[job]);
        let makespan = live().map(|job| job.earliest_end).max().unwrap_or(0);
        let sum = live()
            .map(|job| {
                u128::from(job.weight) * u128::from(job.earliest_end.saturating_sub(job.due))
            })
            .sum();
        let mut bounds = Self { makespan, sum, ..Self::default() };
        bounds.certify(Claim::MakespanAtLeast(makespan), Evidence::CriticalPath);
        if instance.objective.is_sum() {
            bounds.certify(Claim::ObjectiveAtLeast(sum), Evidence::CriticalPath);
        }
        let is_hopeless = |job: &JobId| {
            let data = &instance.jobs[job.index()];
            data.earliest_end == NEVER || data.earliest_end > data.deadline
        };
        if let Some(job) = instance.problem.topological_order().find(is_hopeless) {
            let data = &instance.jobs[job.index()];
            let until = Some(data.deadline).filter(|_| data.earliest_end != NEVER);
            bounds.conflict = Some(Conflict::new(vec![job], data.release, until));
            bounds.certify(Claim::Infeasible, Evidence::CriticalPath);
            let others = instance.problem.job_ids().filter(|job| !is_hopeless(job));
            let weight = others.map(|job| instance.jobs[job.index()].weight).sum();
            bounds.certify(Claim::WeightAtMost(weight), Evidence::CriticalPath);
        }
        bounds
    }

    fn certify(&mut self, claim: Claim, evidence: Evidence) {
        self.certificates.retain(|known| discriminant(&known.claim) != discriminant(&claim));
        self.certificates.push(Certificate::new(claim, evidence));
    }

    /// Adds the bounds that count resources, within the `limits` of `for_each_pricing`. Returns
    /// the jobs' energies under the prices that show the most load.
    pub(super) fn count_resources(
        &mut self,
        incumbent: &Incumbent,
        meter: &mut Meter,
        limits: (f64, f64),
    ) -> Energies {
        let (instance, known_makespan) = (incumbent.instance, incumbent.best.makespan());
        if !instance.problem.has_only(TAKES) {
            return Energies::none(instance);
        }
        let is_choice_of_speed = !instance.objective.is_sum()
            && instance.live_jobs().any(|job| instance.modes(job).len() > 1);
        let capacities = Capacities::new(instance);
        let mut heaviest = Energies::none(instance);
        let has_deadlines = instance.has_deadlines() && instance.order.len() == instance.jobs.len();
        let latest_ends = has_deadlines.then(|| energy::latest_ends(instance));
        capacities.for_each_pricing(meter, limits, |energies, meter| {
            let plain = energy::makespan_bound(&capacities, &energies, meter);
            let open = plain.map_or(0, |bound| bound.makespan).max(self.makespan)..known_makespan;
            let refuted = is_choice_of_speed
                .then(|| energy::refute(&capacities, &energies, open, meter, limits.1));
            if let Some(bound) =
                refuted.flatten().or(plain).filter(|bound| bound.makespan > self.makespan)
                && let Some(evidence) = bound.evidence(&capacities, &energies)
            {
                self.makespan = bound.makespan;
                self.certify(Claim::MakespanAtLeast(bound.makespan), evidence);
            }
            if let (Some(latest), None) = (&latest_ends, &self.conflict)
                && let Some((conflict, evidence)) =
                    energy::overload(&capacities, &energies, latest, meter)
            {
                self.conflict = Some(conflict);
                self.certify(Claim::Infeasible, evidence);
            }
            if energies.total_time() > heaviest.total_time() {
                heaviest = energies;
            }
        });
        heaviest
    }

    /// Adds the bound of the fast single machine on a sum.
    pub(super) fn relax_sum(
        &mut self,
        instance: &Instance,
        energies: &Energies,
        meter: &mut Meter,
        until: f64,
    ) {
        if instance.problem.has_only(TAKES) {
            self.sum = self.sum.max(fluid::bound(instance, energies, meter, until));
        }
    }

    /// Adds the bound on a sum that prices each period of time.
    pub(super) fn price_periods(&mut self, incumbent: &Incumbent, meter: &mut Meter, until: f64) {
        let (instance, best) = (incumbent.instance, &incumbent.best);
        let known = best.score.cost as f64 / instance.cost_scale as f64;
        if instance.problem.has_only(TAKES) {
            self.sum = self.sum.max(periods::bound(instance, known, best.makespan(), meter, until));
        }
    }

    /// Tells the incumbent when it can stop.
    pub(super) fn inform(&self, incumbent: &mut Incumbent) {
        let instance = incumbent.instance;
        let value = if instance.objective.is_sum() { self.sum } else { self.makespan.into() };
        incumbent.bound.cost = value.saturating_mul(instance.cost_scale.into());
        incumbent.makespan_bound = self.makespan;
        incumbent.is_overloaded |= self.is_infeasible();
    }

    pub(super) fn is_infeasible(&self) -> bool {
        self.conflict.is_some()
    }

    /// Records what exhaustive search proved: the least value of the objective.
    pub(super) fn settle_cost(&mut self, instance: &Instance, cost: u128) {
        match instance.objective.is_sum() {
            false => self.makespan = self.makespan.max(cost as Ticks),
            true => self.sum = cost,
        }
    }

    /// Records what exhaustive search proved: no schedule keeps more weight.
    pub(super) fn settle_loss(&mut self, instance: &Instance, kept_weight: u64) {
        let from = instance.jobs.iter().map(|job| job.release).min().unwrap_or(0);
        let until =
            instance.jobs.iter().map(|job| job.deadline).max().filter(|&last| last != NEVER);
        self.conflict.get_or_insert_with(|| {
            Conflict::new(instance.problem.job_ids().collect(), from, until)
        });
        // A job that is run late after all may let a successor be on time.
        if instance.jobs.iter().all(|job| job.deadline == NEVER || job.successors.is_empty()) {
            self.weight = Some(kept_weight);
        }
    }

    /// Adds to the outcome what is proved and bears on it.
    pub(super) fn attach(self, outcome: Outcome) -> Outcome {
        let is_complete = outcome.schedule().unplaced().is_empty();
        let is_about_cost =
            |claim| matches!(claim, Claim::MakespanAtLeast(_) | Claim::ObjectiveAtLeast(_));
        let certificates =
            self.certificates.into_iter().filter(|proof| is_about_cost(proof.claim) == is_complete);
        let mut outcome = certificates.fold(outcome, Outcome::with_certificate);
        if is_complete {
            outcome = outcome.with_lower_bound(self.makespan);
            if outcome.objective().is_sum() {
                outcome = outcome.with_objective_bound(self.sum);
            }
        }
        let outcome = self.weight.into_iter().fold(outcome, Outcome::with_weight_bound);
        self.conflict.into_iter().fold(outcome, Outcome::with_conflict)
    }
}
