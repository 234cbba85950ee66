//! The choice among the searches: each gets a short trial, and the one that gains most goes on.

use super::{Context, annealing, assigning, genetic, justification, lanes, ordering, tabu};
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::Score;
use crate::sequencing::tuning::portfolio::*;
use crate::sequencing::units::Units;

/// In the order in which they are preferred on a tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Lanes,
    Tabu,
    Genetic,
    Annealing,
    Permuting,
    Dispatching,
    Generating,
    Assigning,
}

use Method::*;

impl Method {
    const ALL: [Self; 8] =
        [Lanes, Tabu, Genetic, Annealing, Permuting, Dispatching, Generating, Assigning];

    fn suits(self, incumbent: &Incumbent, units: &Units) -> bool {
        let (instance, places_all) = (incumbent.instance, incumbent.places_all());
        match self {
            Lanes => places_all && lanes::suits(instance),
            Tabu => places_all && tabu::suits(instance),
            Genetic => places_all && genetic::suits(instance),
            Annealing => true,
            Permuting => ordering::suits(instance, units) && ordering::has_narrow_stages(instance),
            Dispatching => ordering::suits(instance, units),
            // With slots alone, dispatching is as exact and much faster.
            Generating => {
                ordering::suits(instance, units) && !(places_all && instance.has_only_slots())
            }
            Assigning => assigning::suits(incumbent),
        }
    }

    /// Whether it builds schedules of its own from a simpler problem. The others move single jobs,
    /// and can polish what it finds.
    fn is_coarse(self) -> bool {
        matches!(self, Permuting | Dispatching | Generating | Assigning)
    }

    /// Whether it is made for the problem, and so is better in the long run than a trial shows.
    fn is_specialist(self, incumbent: &Incumbent) -> bool {
        let instance = incumbent.instance;
        match self {
            Lanes => true,
            Tabu => instance.problem.lanes().len() == instance.machine_count(),
            Genetic => !instance.has_only_slots(),
            _ => false,
        }
    }

    /// If it `polishes`, the incumbent is far better than any fresh start.
    fn run(self, context: &mut Context, units: &Units, polishes: bool, until: f64) {
        match self {
            Lanes => lanes::anneal(context, until),
            Tabu => tabu::evolve(context, polishes, until),
            Genetic => genetic::evolve(context, until),
            Annealing => annealing::anneal(context, until),
            Permuting => ordering::permute(context, units, until),
            Dispatching => ordering::dispatch(context, units, until),
            Generating => ordering::generate(context, units, until),
            Assigning => assigning::assign(context, units, until),
        }
    }
}

/// Improves the incumbent up to the share `until` of the budget.
pub(super) fn improve(context: &mut Context, until: f64) {
    justification::justify(context, context.share_of(JUSTIFICATION_SHARE, until));
    if !context.goes_on(until) {
        return;
    }
    let units = Units::find(context.incumbent.instance, context.meter);
    let mut portfolio =
        Portfolio { units, dropped: Vec::new(), turns: Vec::new(), polishes: false };
    for round in 1..=ROUNDS {
        let start = context.incumbent.best.score;
        let trials = portfolio.try_each(context, until);
        let Some((winner, part)) = portfolio.choose(&trials, start, context.incumbent) else {
            break;
        };
        let turn = context.share_of(if round == ROUNDS { 1.0 } else { part }, until);
        if context.goes_on(turn) {
            winner.run(context, &portfolio.units, portfolio.polishes, turn);
        }
        if winner.is_coarse() {
            justification::justify(context, context.share_of(JUSTIFICATION_SHARE, until));
        }
        portfolio.turns.push((winner, context.incumbent.best.score < start));
    }
    annealing::anneal(context, until);
}

struct Portfolio {
    units: Units,
    dropped: Vec<Method>,
    /// The winners so far, and whether each gained in its round.
    turns: Vec<(Method, bool)>,
    /// Whether a coarse method was far ahead of the others.
    polishes: bool,
}

impl Portfolio {
    /// The score that each method reaches in a short time, all from the same start.
    fn try_each(&self, context: &mut Context, until: f64) -> Vec<(Method, Score)> {
        let start = context.incumbent.silent_copy();
        let mut methods = Method::ALL.to_vec();
        methods
            .retain(|method| !self.dropped.contains(method) && method.suits(&start, &self.units));
        let needed =
            TRIAL_WORK_PER_JOB * start.instance.order.len() as f64 / context.work_left(until);
        let length =
            needed.clamp(TRIAL_SHARES.0, TRIAL_SHARES.1) * (until - context.meter.share_used());
        // On a large problem trials are dear, and moves of single jobs show nothing in one.
        let (is_large, mut trials) = (needed > DEAR_TRIAL, Vec::new());
        for &method in &methods {
            let (mut own, end) = (start.clone(), until.min(context.meter.share_used() + length));
            if !context.goes_on(end) {
                break;
            }
            if method.is_coarse() {
                // It is judged by its own schedule, even if that is worse than the start.
                own.best.score.cost = own.best.score.cost.saturating_mul(2);
            }
            if methods.len() > 1 && (method.is_coarse() || !is_large) {
                method.run(&mut context.with(&mut own), &self.units, self.polishes, end);
                context.incumbent.offer(&own.best);
            }
            trials.push((method, own.best.score));
            if is_large && is_ahead(own.best.score, start.best.score, FAR_AHEAD) {
                break;
            }
        }
        trials
    }

    /// The method that goes on and its share. Drops those that have no more to give.
    fn choose(
        &mut self,
        trials: &[(Method, Score)],
        start: Score,
        incumbent: &Incumbent,
    ) -> Option<(Method, f64)> {
        let &(leader, best) = trials.iter().min_by_key(|trial| trial.1)?;
        if best >= start
            && let Some(choice) = self.without_evidence(trials)
        {
            return Some(choice);
        }
        let margin = if leader.is_coarse() { SPECIALIST_MARGINS.0 } else { SPECIALIST_MARGINS.1 };
        let specialist = trials.iter().find(|&&(method, score)| {
            self.turns.is_empty()
                && method.is_specialist(incumbent)
                && !is_ahead(best, score, margin)
        });
        let winner = specialist.map_or(leader, |trial| trial.0);
        // A coarse method leaves work for the others, however far behind it they are.
        let stays = |&(method, score): &(Method, Score)| {
            let is_close = !is_ahead(best, score, MARGIN) || self.turns.contains(&(method, true));
            method == winner || is_close || (winner.is_coarse() && !method.is_coarse())
        };
        let (others, dropped): (Vec<_>, Vec<_>) =
            trials.iter().filter(|trial| trial.0 != winner).partition(|trial| stays(trial));
        self.dropped.extend(dropped.iter().map(|trial: &&(Method, Score)| trial.0));
        let is_far_ahead =
            others.iter().all(|other| other.0.is_coarse() || is_ahead(best, other.1, FAR_AHEAD));
        self.polishes |= winner.is_coarse() && is_far_ahead;
        let part = match winner.is_coarse() {
            _ if others.is_empty() || (specialist.is_some() && !leader.is_coarse()) => 1.0,
            false => FINE_SHARE,
            true if is_far_ahead => COARSE_SHARES.1,
            true => COARSE_SHARES.0,
        };
        Some((winner, part))
    }

    /// For a later round in which no trial gained. After a coarse method, polishing gets a short
    /// turn. Otherwise the last method that gained goes on.
    fn without_evidence(&self, trials: &[(Method, Score)]) -> Option<(Method, f64)> {
        let methods = || trials.iter().map(|trial| trial.0);
        if self.turns.last()?.0.is_coarse() {
            return methods()
                .find(|method| !method.is_coarse())
                .map(|method| (method, POLISHING_SHARE));
        }
        let gained = self.turns.iter().rev().filter(|turn| turn.1).map(|turn| turn.0);
        let untried = methods().filter(|&method| self.turns.iter().all(|turn| turn.0 != method));
        let mut choices =
            gained.filter(|&method| methods().any(|other| other == method)).chain(untried);
        choices.next().map(|method| (method, FINE_SHARE))
    }
}

/// Whether the score is better than the other by more than this part of it.
fn is_ahead(score: Score, other: Score, margin: f64) -> bool {
    let by_cost = (score.cost as f64) < other.cost as f64 * (1.0 - margin);
    score.loss() < other.loss() || (score.loss() == other.loss() && by_cost)
}
