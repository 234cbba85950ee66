//! How the engines and a prover share one budget.
//!
//! A short search gives the prover a schedule to beat. Each way of using the prover then gets a
//! short trial, and more only if that went well. The search has the rest.

mod prover;
mod standing;
mod turns;

use allotment_core::{Budget, Feature, Features, Meter, Outcome, Problem};

pub use self::prover::{Aim, Finding, ProofSearch, Prospect, Prover};
use self::turns::{Gain, Team};
use crate::WarmStart;
use crate::common::Settings;

/// Solves a problem without a prover.
pub(crate) type Engine<'e> =
    &'e (dyn Fn(&Problem, Option<&WarmStart>, Settings, &Budget) -> Outcome + Sync);

/// With less work than this times the square of the jobs, a trial shows nothing.
const LEAST_WORK: f64 = 4_000.0;
/// The first search gets this times the square of the jobs, up to a share of the budget.
const FIRST_SEARCH_WORK: f64 = 20_000.0;
const FIRST_SEARCH_SHARE: f64 = 0.06;
/// The share of a trial. Each further turn is twice as long.
const TRIAL_SHARE: f64 = 0.04;
/// A proof that seems near may go on up to this share, and one that all jobs fit up to that.
const PROOF_UNTIL: f64 = 0.9;
const FIT_UNTIL: f64 = 0.5;
/// One turn of the search between turns of the prover, in case the proof is not as near as it seems.
const SEARCH_BETWEEN_SHARE: f64 = 0.1;
/// In the competition a turn takes this part of what is used so far, if that is more than a trial.
const TURN_PART: f64 = 0.2;
/// A smaller gain in its trials, as a part of the value, does not earn the prover a place in it.
const LEAST_GAIN: f64 = 0.003;
/// The competition ends when this many times the share at the prover's last gain is used.
const PATIENCE: f64 = 2.0;
/// Under a sum it ends by this share, since the engine's bounds need one long run.
const SUM_UNTIL: f64 = 0.5;
/// The prover's part of the rest, if it was never ahead of the search and if it was.
const LAST_PARTS: (f64, f64) = (0.1, 0.4);
/// What following a proposal costs beyond the work that the engine counts.
const DECODING_WORK_PER_JOB: u64 = 1_000;

fn squared_jobs(problem: &Problem) -> f64 {
    (problem.job_count() as f64).powi(2)
}

fn can_afford_trials(problem: &Problem, meter: &Meter) -> bool {
    meter.nominal_work() as f64 > LEAST_WORK * squared_jobs(problem)
}

/// Whether a prover may be worth the turns. It does not know the cost of moves.
pub(crate) fn suits(problem: &Problem, start: Option<&WarmStart>, meter: &Meter) -> bool {
    // To fit all jobs in is worth far more than a better value, and is often easier.
    let has_deadlines = problem.has(Feature::Deadlines) && !problem.objective().allows_late_jobs();
    let is_worth_fitting =
        has_deadlines && meter.nominal_work() as f64 > LEAST_WORK / 4.0 * squared_jobs(problem);
    !problem.has_only(Features::BASIC)
        && start.is_none_or(|start| start.move_cost == 0)
        && (can_afford_trials(problem, meter) || is_worth_fitting)
}

pub(crate) fn solve(
    problem: &Problem,
    start: Option<&WarmStart>,
    settings: Settings,
    meter: Meter,
    (engine, prover): (Engine, &dyn Prover),
) -> Outcome {
    let first_share = FIRST_SEARCH_WORK * squared_jobs(problem) / meter.nominal_work() as f64;
    let has_trials = can_afford_trials(problem, &meter);
    let mut team = Team::new(problem, engine, settings, meter);
    team.search_from(start, first_share.min(FIRST_SEARCH_SHARE));
    if team.goes_on(1.0) && (has_trials || team.standing.may_fit_more()) {
        team.start_prover(prover);
        let rate = team.prove();
        if has_trials {
            team.improve(rate, problem);
        }
    }
    team.search(1.0);
    // The search has ended early if it can do no more with the modes that it chose.
    team.ask(Aim::Improve, 1.0);
    team.outcome()
}

impl Team<'_> {
    /// Searches the whole problem for as long as that promises an answer. Returns the rate of gain.
    fn prove(&mut self) -> Gain {
        let (mut turns, mut until, mut rate) = (1.0, PROOF_UNTIL, Gain::default());
        while self.goes_on(until) {
            let planned = (self.meter.share_used() + turns * TRIAL_SHARE).min(until);
            rate = self.ask(Aim::Prove, planned - self.meter.share_used()).map(|gain| gain / turns);
            until = match self.prospect() {
                // It has given up.
                _ if self.meter.share_used() < planned => break,
                Prospect::Proof => PROOF_UNTIL,
                _ if self.standing.may_fit_more() => FIT_UNTIL,
                _ => break,
            };
            if turns == 2.0 {
                self.search(SEARCH_BETWEEN_SHARE);
            }
            turns *= 2.0;
        }
        rate
    }

    /// Gives each turn to whatever has gained fastest of late, until that is the search or nothing
    /// gains. Returns whether the prover gained at all, and whether it was ever ahead of the search.
    fn compete(&mut self, proving: Gain, until: f64) -> (bool, bool) {
        const ARMS: [Option<Aim>; 3] = [Some(Aim::Prove), Some(Aim::Improve), None];
        let mut rates = [Some(proving), None, None];
        let least = [0.0, 0.0, LEAST_GAIN * self.standing.rank[2] as f64];
        let (mut last_gain, mut has_gained, mut has_led) =
            (self.meter.share_used(), proving > Gain::default(), false);
        let leader = |rates: &[Option<Gain>; 3]| {
            let best =
                (0..ARMS.len()).reduce(|best, at| if rates[at] >= rates[best] { at } else { best });
            rates.iter().position(Option::is_none).or(best).unwrap_or(0)
        };
        while self.goes_on(until.min(PATIENCE * last_gain + 2.0 * TRIAL_SHARE)) {
            let (arm, share) =
                (leader(&rates), TRIAL_SHARE.max(TURN_PART * self.meter.share_used()));
            let gain = match ARMS[arm] {
                // A short search says little of a long one, so the prover must have shown more.
                None if rates[2].is_none() && rates.iter().all(|&rate| rate < Some(least)) => break,
                None => self.search(share),
                Some(aim) => self.ask(aim, share),
            };
            has_led |= rates[2].is_some() && ARMS[arm].is_some();
            let rate = gain.map(|gain| gain * TRIAL_SHARE / share);
            rates[arm] = Some(
                rates[arm].map_or(rate, |old| std::array::from_fn(|at| old[at].midpoint(rate[at]))),
            );
            match ARMS[arm] {
                None if leader(&rates) == arm => break,
                Some(Aim::Prove) if self.prospect() == Prospect::Proof => {
                    rates[arm] = Some(self.prove())
                }
                _ => {}
            }
            if ARMS[arm].is_some() && gain > Gain::default() {
                (last_gain, has_gained) = (self.meter.share_used(), true);
            }
        }
        (has_gained, has_led)
    }

    /// Lets the prover and the search compete, and shares out the rest by the result.
    fn improve(&mut self, proving: Gain, problem: &Problem) {
        let (has_gained, has_led) =
            self.compete(proving, if problem.objective().is_sum() { SUM_UNTIL } else { 1.0 });
        if has_led {
            // A better schedule may have brought the proof within reach.
            self.prove();
        }
        let is_small = self.prospect() != Prospect::Nothing;
        if is_small {
            self.ask(Aim::Bound, TRIAL_SHARE);
        }
        if has_gained || is_small {
            // The search may get stuck where the prover does not.
            let part = if has_led { LAST_PARTS.1 } else { LAST_PARTS.0 };
            self.search((1.0 - part) * (1.0 - self.meter.share_used()));
            self.ask(Aim::Improve, 1.0);
        }
    }
}
