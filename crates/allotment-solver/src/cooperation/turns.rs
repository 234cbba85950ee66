//! A turn of the search, of the prover, or of both side by side.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread;

use allotment_core::{Budget, Meter, Outcome, Problem, Progress, Schedule, StopReason};

use super::standing::Standing;
use super::{Aim, Engine, Finding, ProofSearch, Prospect, Prover};
use crate::WarmStart;
use crate::common::Settings;

/// By how much a turn improved each part of the rank. The first that differs decides.
pub(super) type Gain = [f64; 3];

pub(super) struct Team<'a> {
    problem: &'a Problem,
    engine: Engine<'a>,
    settings: Settings,
    pub(super) meter: Meter,
    pub(super) standing: Standing<'a>,
    /// `None` before its start, and after a panic or a false claim.
    prover: Option<Box<dyn ProofSearch + 'a>>,
    reporter: Reporter,
    /// Why the last search ended.
    stop_reason: StopReason,
}

/// Passes on the progress of several runs as that of one.
#[derive(Clone)]
struct Reporter {
    meter: Meter,
    /// Under a sum, a better schedule may end later.
    is_sum: bool,
    last: Arc<Mutex<Option<Progress>>>,
}

impl Reporter {
    fn report(&self, Progress { makespan, lower_bound, unplaced, .. }: Progress) {
        let Ok(mut last) = self.last.lock() else { return };
        let order = last.map(|last| (unplaced, makespan).cmp(&(last.unplaced, last.makespan)));
        if order.is_none_or(|order| order.is_lt() || self.is_sum && order.is_ne()) {
            let bound = last.map_or(0, |last| last.lower_bound).max(lower_bound);
            self.meter.report(*last.insert(Progress::new(makespan, bound, unplaced)));
        }
    }
}

impl<'a> Team<'a> {
    pub(super) fn new(
        problem: &'a Problem,
        engine: Engine<'a>,
        settings: Settings,
        meter: Meter,
    ) -> Self {
        let reporter = Reporter {
            meter: meter.clone(),
            is_sum: problem.objective().is_sum(),
            last: Arc::default(),
        };
        Self {
            problem,
            engine,
            settings,
            meter,
            standing: Standing::new(problem),
            prover: None,
            reporter,
            stop_reason: StopReason::Finished,
        }
    }

    pub(super) fn goes_on(&self, until: f64) -> bool {
        !self.standing.is_settled() && self.meter.share_used() < until
    }

    pub(super) fn outcome(&self) -> Outcome {
        // The last search may have used up its part just short of the whole.
        let reason = self.meter.stop_reason().unwrap_or(self.stop_reason);
        let reason = if self.standing.is_settled() { StopReason::Finished } else { reason };
        self.standing.outcome(&self.meter).with_stop_reason(reason)
    }

    pub(super) fn start_prover(&mut self, prover: &dyn Prover) {
        let best = self.standing.outcome(&self.meter);
        let start = || prover.start(self.problem, &best, self.settings.seed, &mut self.meter);
        self.prover = catch_unwind(AssertUnwindSafe(start)).ok();
    }

    pub(super) fn prospect(&self) -> Prospect {
        self.prover.as_ref().map_or(Prospect::Nothing, |prover| prover.prospect())
    }

    /// The next run of the engine, with new random numbers.
    fn run(
        &mut self,
        share: f64,
        helpers: usize,
    ) -> impl FnOnce(Option<&WarmStart>) -> Outcome + Send + use<'a> {
        let (problem, engine, reporter) = (self.problem, self.engine, self.reporter.clone());
        let settings = Settings { helpers, ..self.settings };
        self.settings.seed = self.settings.seed.wrapping_add(SEED_STRIDE);
        let share = share.min(1.0 - self.meter.share_used());
        let budget = self.meter.part(share).with_progress(move |found| reporter.report(found));
        move |start| engine(problem, start, settings, &budget)
    }

    /// Lets the engine search for this share of the budget, from the caller's plan.
    pub(super) fn search_from(&mut self, start: Option<&WarmStart>, share: f64) {
        let found = self.run(share, self.settings.helpers)(start);
        self.meter.spend(found.work());
        self.stop_reason = found.stop_reason();
        self.add(found);
    }

    /// Lets the engine search for this share of the budget, from the best schedule.
    pub(super) fn search(&mut self, share: f64) -> Gain {
        self.gain_of(|team| {
            if team.goes_on(1.0) {
                team.search_from(Some(&WarmStart::new(&team.standing.schedule)), share);
            }
        })
    }

    /// Gives the prover this share of the budget. Any further threads search meanwhile.
    pub(super) fn ask(&mut self, aim: Aim, share: f64) -> Gain {
        let until = (self.meter.share_used() + share).min(1.0);
        if self.settings.helpers == 0 || self.prover.is_none() || !self.goes_on(until) {
            return self.gain_of(|team| team.consult(aim, until));
        }
        let (run, spent) = (self.run(share, self.settings.helpers - 1), self.meter.spent());
        let start = WarmStart::new(&self.standing.schedule);
        thread::scope(|scope| {
            let search = scope.spawn(|| run(Some(&start)));
            let gain = self.gain_of(|team| team.consult(aim, until));
            let found = search.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            self.meter.spend((spent + found.work()).saturating_sub(self.meter.spent()));
            self.add(found);
            gain
        })
    }

    fn consult(&mut self, aim: Aim, until: f64) {
        while self.goes_on(until)
            && let Some(prover) = &mut self.prover
        {
            let best = self.standing.outcome(&self.meter);
            match catch_unwind(AssertUnwindSafe(|| prover.step(aim, &best, &mut self.meter, until)))
            {
                Ok(Finding::Nothing) => return,
                Ok(Finding::Proposal(placed)) => {
                    // Without a budget the engine only follows the plan, and keeps every rule.
                    let start = WarmStart::new(&Schedule::new(placed, Vec::new()));
                    let found =
                        (self.engine)(self.problem, Some(&start), self.settings, &Budget::work(0));
                    self.meter.spend(
                        found.work()
                            + super::DECODING_WORK_PER_JOB * self.problem.job_count() as u64,
                    );
                    self.add(found);
                    self.reporter.report(self.standing.progress());
                }
                Ok(claim) => {
                    self.standing.believe(&claim);
                    self.check_prover();
                }
                Err(_) => self.prover = None,
            }
        }
    }

    fn add(&mut self, found: Outcome) {
        self.standing.add(found);
        self.check_prover();
    }

    fn check_prover(&mut self) {
        if self.standing.refutes_prover() {
            self.standing.forget_prover();
            self.prover = None;
        }
    }

    fn gain_of(&mut self, turn: impl FnOnce(&mut Self)) -> Gain {
        let before = self.standing.rank;
        turn(self);
        std::array::from_fn(|at| before[at].saturating_sub(self.standing.rank[at]) as f64)
    }
}

/// Keeps the seeds of one run's turns apart from those of runs with nearby seeds.
const SEED_STRIDE: u64 = 1 << 32;
