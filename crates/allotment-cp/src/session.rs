//! The prover's work on one problem.

use allotment_core::{Meter, Outcome};
use allotment_solver::{Aim, Finding, ProofSearch, Prospect};

use crate::engine::{Answer, Engine};
use crate::model::{Model, Plan};
use crate::neighbourhoods::Neighbourhoods;
use crate::subproblem::{Freedom, Goal, Subproblem};
use crate::tuning::*;

/// The search through the whole problem, for one goal.
#[derive(Debug)]
struct Attempt {
    goal: Goal,
    /// It looks for a loss or cost of at most this; `None` if that cannot fall.
    limit: Option<u128>,
    /// `None` if it must be built anew.
    engine: Option<Engine>,
    is_over: bool,
}

#[derive(Debug)]
pub(crate) struct Session<'a> {
    model: Model<'a>,
    attempt: Option<Attempt>,
    is_loss_least: bool,
    /// The weight of the recent conflicts of the attempts, and their mean depth.
    depth: (f64, f64),
    neighbourhoods: Neighbourhoods,
}

impl ProofSearch for Session<'_> {
    fn step(&mut self, aim: Aim, best: &Outcome, meter: &mut Meter, until: f64) -> Finding {
        let plan = self.model.plan(best.schedule());
        meter.spend(work::WAY * plan.len() as u64);
        // What a better schedule must achieve first, and the limit that it keeps.
        let (goal, limit) = match self.model.loss(&plan) {
            0 => (Goal::Cost, self.model.cost_to_beat(best.schedule())),
            _ if aim != Aim::Improve && best.conflict().is_none() => (Goal::Fit, Some(0)),
            loss if !self.is_loss_least => (Goal::Loss, Some(loss - 1)),
            _ => (Goal::Cost, self.model.cost_to_beat(best.schedule())),
        };
        if aim == Aim::Improve {
            let better = limit.and_then(|limit| self.improve(&plan, goal, limit, meter, until));
            return better
                .map_or(Finding::Nothing, |plan| Finding::Proposal(self.model.proposal(&plan)));
        }
        let fresh = Attempt { goal, limit, engine: None, is_over: false };
        let mut attempt = self.attempt.take().filter(|it| it.goal == goal).unwrap_or(fresh);
        if limit < attempt.limit {
            // The schedule is a better guide than the engine's own, and may narrow the model.
            attempt = Attempt { goal, limit, engine: None, is_over: false };
        }
        let bound = best.objective_bound().filter(|_| aim == Aim::Bound);
        let finding = match self.go_on(&mut attempt, &plan, bound, meter, until) {
            Answer::Found(better) => Finding::Proposal(self.model.proposal(&better)),
            Answer::AtLeast(cost) => Finding::ValueAtLeast(self.model.value(cost)),
            Answer::Refuted if attempt.limit == limit => self.conclude(goal),
            // A solution of the model was no schedule, or a worse one.
            Answer::Refuted if !plan.contains(&None) => {
                Finding::ValueAtLeast(self.model.value(attempt.limit.map_or(0, |limit| limit + 1)))
            }
            Answer::Refuted | Answer::Stopped | Answer::Stalled => Finding::Nothing,
        };
        self.attempt = Some(attempt);
        finding
    }

    fn prospect(&self) -> Prospect {
        match self.depth.1 {
            ..=PROOF_DEPTH => Prospect::Proof,
            ..=BOUND_DEPTH => Prospect::Bound,
            _ => Prospect::Nothing,
        }
    }
}

impl<'a> Session<'a> {
    pub(crate) fn new(model: Model<'a>, seed: u64) -> Self {
        let depth = (DEPTH_PRIOR.0, DEPTH_PRIOR.1 * model.tasks.len() as f64);
        Self {
            model,
            attempt: None,
            is_loss_least: false,
            depth,
            neighbourhoods: Neighbourhoods::new(seed),
        }
    }

    /// The limit that a better plan than this one keeps.
    fn limit_below(&self, goal: Goal, plan: &Plan) -> Option<u128> {
        if goal == Goal::Cost { self.model.cost(plan) } else { self.model.loss(plan) }
            .checked_sub(1)
    }

    /// What follows if no schedule achieves the goal.
    fn conclude(&mut self, goal: Goal) -> Finding {
        match goal {
            Goal::Fit => Finding::Infeasible,
            Goal::Loss => {
                self.is_loss_least = true;
                Finding::MostWeight
            }
            Goal::Cost => Finding::Best,
        }
    }

    /// With a `bound` on the objective, it looks just above that.
    fn go_on(
        &mut self,
        attempt: &mut Attempt,
        plan: &Plan,
        bound: Option<u128>,
        meter: &mut Meter,
        until: f64,
    ) -> Answer {
        let Attempt { goal, limit, engine: slot, is_over } = attempt;
        if *is_over {
            return Answer::Stopped;
        }
        if let (None, Some(limit)) = (&slot, *limit) {
            *slot = Engine::new(
                &Subproblem::new(&self.model, plan, *goal, limit, &vec![Freedom::Free; plan.len()]),
                meter,
            );
        }
        let mut answer = Answer::Refuted;
        if let Some(engine) = slot {
            let gap = bound
                .map(|value| self.model.cost_of(value))
                .zip(*limit)
                .filter(|gap| gap.0 < gap.1);
            let probe = gap.map(|(bound, limit)| bound + (limit - bound) / PROBE_PARTS);
            let before = engine.conflicts();
            answer = engine.solve(probe, meter, (until, u64::MAX));
            let (conflicts, depths) =
                (engine.conflicts().0 - before.0, engine.conflicts().1 - before.1);
            if probe.is_none() {
                let (weight, total) = (self.depth.0, self.depth.0 + conflicts as f64);
                self.depth =
                    (total.min(DEPTH_MEMORY), (weight * self.depth.1 + depths as f64) / total);
            }
        }
        match &answer {
            Answer::Found(better) => {
                *limit = self.limit_below(*goal, better);
                slot.take_if(|engine| !limit.is_some_and(|limit| engine.tighten(limit)));
            }
            Answer::Refuted | Answer::Stalled => (*slot, *is_over) = (None, true),
            Answer::AtLeast(_) | Answer::Stopped => {}
        }
        answer
    }

    /// Solves one neighbourhood after another, until one holds a better plan.
    fn improve(
        &mut self,
        plan: &Plan,
        goal: Goal,
        limit: u128,
        meter: &mut Meter,
        until: f64,
    ) -> Option<Plan> {
        let mut found = None;
        while found.is_none() && meter.share_used() < until {
            let freedom = self.neighbourhoods.next(&self.model, plan);
            let mut engine =
                Engine::new(&Subproblem::new(&self.model, plan, goal, limit, &freedom), meter);
            let is_solved = loop {
                match engine
                    .as_mut()
                    .map(|it| it.solve(None, meter, (until, NEIGHBOURHOOD_CONFLICTS)))
                {
                    Some(Answer::Found(better)) => {
                        let limit = self.limit_below(goal, found.insert(better));
                        engine.take_if(|engine| !limit.is_some_and(|limit| engine.tighten(limit)));
                    }
                    Some(Answer::Stopped | Answer::Stalled) => break false,
                    _ => break true,
                }
            };
            self.neighbourhoods.adapt(is_solved, plan.len());
        }
        found
    }
}
