//! How a batch is to be solved.

use crate::io::Batch;
#[cfg(feature = "risk")]
use crate::risk::RiskModel;
use crate::{
    Budget, Error, Exact, Outcome, Prover, Refusal, Schedule, Scheduler, Solver, WarmStart,
    schedulers,
};

/// A move cost is kept to this many parts of a tick, so that all the moves of a batch add up right.
const TICK_PARTS: u64 = 1_000_000_000;

/// The settings of [`solve_batch`](crate::solve_batch). The default is the solver `auto`, with seed
/// 0 and its own budget, on the calling thread.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SolveOptions {
    pub(super) budget: Budget,
    pub(super) runs_late_jobs: bool,
    pub(super) solver: Solver,
    seed: u64,
    scheduler: Option<String>,
    warm_start: Option<Schedule>,
    move_cost: f64,
    #[cfg(feature = "risk")]
    pub(super) risk_model: Option<RiskModel>,
}

impl SolveOptions {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Limits, watches or cancels the search.
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Sets the seed of the search.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, solver: self.solver.with_seed(seed), ..self }
    }

    /// Lets the solver `auto` search on this many threads. The others take one.
    #[cfg(feature = "rayon")]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { solver: self.solver.with_threads(threads), ..self }
    }

    /// Gives the solvers `auto` and `exact` a prover, as the program does with `ClauseLearning`.
    pub fn with_prover(self, prover: impl Prover + 'static) -> Self {
        Self { solver: self.solver.with_prover(prover), ..self }
    }

    /// Picks one of the [`schedulers`] by its name.
    pub fn with_scheduler(self, name: impl Into<String>) -> Self {
        Self { scheduler: Some(name.into()), ..self }
    }

    /// Starts from an earlier schedule, such as one that
    /// [`io::WarmStart`](crate::io::WarmStart) has read. Only the solver `auto` can.
    pub fn with_warm_start(self, earlier: impl Into<Option<Schedule>>) -> Self {
        Self { warm_start: earlier.into(), ..self }
    }

    /// Moves a job off its machine in the warm start only to gain more than this, in the file's
    /// unit of time. Under a weighted objective, it is the gain of a job of weight 1.
    pub fn with_move_cost(self, move_cost: f64) -> Self {
        Self { move_cost, ..self }
    }

    /// Whether jobs that cannot be on time run after the others. By default they are left out.
    pub fn with_late_jobs(self, runs_late_jobs: bool) -> Self {
        Self { runs_late_jobs, ..self }
    }

    /// Plans for the earliest end that this model can promise, rather than for mean run times.
    #[cfg(feature = "risk")]
    pub fn with_risk_model(self, model: impl Into<Option<RiskModel>>) -> Self {
        Self { risk_model: model.into(), ..self }
    }

    pub(super) fn search(&self, batch: &Batch) -> Result<Outcome, Error> {
        let (problem, other) = (batch.problem(), self.other_scheduler()?);
        let scheduler = other.as_deref().unwrap_or(&self.solver);
        let refuse = |message: &str| Err(Refusal::new(message).into());
        #[cfg(feature = "risk")]
        if let Some(model) = &self.risk_model {
            return match self.warm_start {
                Some(_) => refuse("a plan for a promise cannot take a warm start"),
                None => Ok(model.plan(problem, scheduler, &self.budget)?),
            };
        }
        match &self.warm_start {
            None if self.move_cost != 0.0 => refuse("a move cost needs a warm start"),
            None => Ok(scheduler.schedule(problem, &self.budget)?),
            Some(_) if other.is_some() => refuse("a warm start needs the default solver, auto"),
            Some(_) if !(0.0..).contains(&self.move_cost) => {
                refuse("a move cost must be 0 or more")
            }
            Some(earlier) => {
                let start = charge_moves(WarmStart::new(earlier), self.move_cost, batch);
                Ok(self.solver.solve_from(problem, &start, &self.budget))
            }
        }
    }

    /// `None` for the default solver.
    fn other_scheduler(&self) -> Result<Option<Box<dyn Scheduler>>, Refusal> {
        let Some(name) = self.scheduler.as_deref().filter(|&it| it != self.solver.name()) else {
            return Ok(None);
        };
        let exact = Exact::from(self.solver.clone());
        if name == exact.name() {
            return Ok(Some(Box::new(exact)));
        }
        schedulers(self.seed).find(|it| it.name() == name).map(Some).ok_or_else(|| {
            let names = Vec::from_iter(schedulers(0).map(|it| it.name().to_owned())).join(", ");
            Refusal::new(format!("there is no solver {name:?}; the solvers are {names}"))
        })
    }
}

/// Brings a cost in the file's unit to the unit of the problem's objective.
fn charge_moves(start: WarmStart, move_cost: f64, batch: &Batch) -> WarmStart {
    let is_weighted = batch.problem().objective().is_sum();
    let weight_decimals = if is_weighted { batch.weight_scale().decimals() } else { 0 };
    let cost = move_cost * 10_f64.powi((batch.time_scale().decimals() + weight_decimals) as i32);
    let parts = (cost * TICK_PARTS as f64).round().max(f64::from(cost > 0.0)) as u64;
    match parts.is_multiple_of(TICK_PARTS) || parts == u64::MAX {
        true => start.with_move_cost(cost.round() as u64),
        false => start.with_move_cost_ratio(parts, TICK_PARTS),
    }
}
