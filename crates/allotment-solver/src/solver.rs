//! The default solver and the exact one. This is the only place that picks an engine.

use std::sync::Arc;

use allotment_core::{Budget, Feature, Features, Outcome, Problem, Refusal, Scheduler};

use crate::WarmStart;
use crate::assignment::{self, MOST_EXACT_PAIRS};
use crate::common::Settings;
use crate::cooperation::{self, Prover};
use crate::sequencing::{self, MOST_EXACT_JOBS, multimode};

/// Independent jobs need only be assigned to lanes. Anything more needs their order too.
fn solve(
    problem: &Problem,
    start: Option<&WarmStart>,
    settings: Settings,
    budget: &Budget,
) -> Outcome {
    if has_modes_or_budgets(problem) {
        let engine =
            |fixed: &_, start: Option<&_>, budget: &_| solve(fixed, start, settings, budget);
        return multimode::solve(problem, start, settings, budget, &engine);
    }
    match problem.has_only(Features::BASIC) {
        true => assignment::solve(problem, start, settings, budget),
        false => sequencing::solve(problem, start, settings, budget),
    }
}

pub(crate) fn has_modes_or_budgets(problem: &Problem) -> bool {
    problem.has(Feature::Modes) || problem.has(Feature::Budgets)
}

/// What the engines take between them.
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

/// The default solver, named `auto`.
///
/// It takes the whole model. It builds a first plan, improves it by the local search that suits the
/// problem's structure, and searches small problems exhaustively. It stops early when it reaches its
/// own bound. The default budget takes 0.1 ms for each independent job, and 0.5 ms for each job of a
/// problem with [features](Problem::features), from 20 ms up to a few seconds in all.
#[derive(Clone, Debug, Default)]
pub struct Solver {
    settings: Settings,
    prover: Option<Arc<dyn Prover>>,
}

impl Solver {
    /// A solver with seed 0 that runs on the calling thread.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the seed. A seed, a work budget and a number of threads give one answer on any machine.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { settings: Settings { seed, ..self.settings }, ..self }
    }

    /// Prices and searches on this many threads, at most 256, which it starts for each run and joins
    /// before it returns. Each may spend the whole work budget.
    #[cfg(feature = "rayon")]
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self { settings: Settings { helpers: threads.clamp(1, 256) - 1, ..self.settings }, ..self }
    }

    /// Shares the budget with a prover, such as that of the crate `allotment-cp`. With two threads
    /// or more, the prover has one to itself. Independent jobs have bounds of their own, and do not
    /// go to it.
    #[must_use]
    pub fn with_prover(self, prover: impl Prover + 'static) -> Self {
        Self { prover: Some(Arc::new(prover)), ..self }
    }

    /// Schedules the problem. Even without any budget the schedule is valid, and no worse than one
    /// greedy pass.
    pub fn solve(&self, problem: &Problem, budget: &Budget) -> Outcome {
        self.run(problem, None, budget)
    }

    /// Schedules the problem from an earlier plan. If that is still valid, the result is no worse.
    pub fn solve_from(&self, problem: &Problem, start: &WarmStart, budget: &Budget) -> Outcome {
        self.run(problem, Some(start), budget)
    }

    fn run(&self, problem: &Problem, start: Option<&WarmStart>, budget: &Budget) -> Outcome {
        let meter = budget.start(sequencing::default_work(problem, self.settings));
        match self.prover.as_deref() {
            Some(prover) if cooperation::suits(problem, start, &meter) && prover.takes(problem) => {
                cooperation::solve(problem, start, self.settings, meter, (&solve, prover))
            }
            _ => solve(problem, start, self.settings, budget),
        }
    }
}

impl Scheduler for Solver {
    fn name(&self) -> &str {
        "auto"
    }

    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal> {
        Ok(self.solve(problem, budget))
    }

    fn supports(&self, feature: Feature) -> bool {
        TAKES.contains(feature)
    }
}

/// Exhaustive search, named `exact`: the default solver with nine tenths of its budget given to
/// proving. It settles batches of a few dozen independent jobs, or of about fifteen with
/// dependencies or resources, and its default budget takes about ten seconds.
#[derive(Clone, Debug, Default)]
pub struct Exact {
    solver: Solver,
}

/// Takes the solver's seed, and its prover for set-ups, modes and budgets. Without a prover those
/// are not searched exhaustively.
impl From<Solver> for Exact {
    fn from(solver: Solver) -> Self {
        Self { solver }
    }
}

impl Exact {
    /// The scheduler, with seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the seed of the local search that finds it good schedules to beat.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { solver: self.solver.with_seed(seed) }
    }
}

impl Scheduler for Exact {
    fn name(&self) -> &str {
        "exact"
    }

    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal> {
        let (jobs, lanes) = (problem.job_count(), problem.lanes().len());
        if let Some(feature) = problem.features().beyond(Features::BASIC).next()
            && jobs > MOST_EXACT_JOBS
        {
            return Err(Refusal::new(format!(
                "exact search takes at most {MOST_EXACT_JOBS} jobs with {feature}, and this batch has {jobs}; \
                 use the default solver, auto"
            )));
        }
        if jobs.saturating_mul(lanes) > MOST_EXACT_PAIRS {
            return Err(Refusal::new(format!(
                "exact search takes at most {MOST_EXACT_PAIRS} pairs of job and lane, and this batch has \
                 {jobs} jobs and {lanes} lanes; use the default solver, auto"
            )));
        }
        let settings = Settings { helpers: 0, is_exact: true, ..self.solver.settings };
        let needs_prover = has_modes_or_budgets(problem) || problem.has(Feature::Setups);
        let prover = self.solver.prover.clone().filter(|_| needs_prover);
        Ok(Solver { settings, prover }.solve(problem, budget))
    }

    fn supports(&self, feature: Feature) -> bool {
        TAKES.contains(feature)
    }
}

/// Heterogeneous earliest finish time, named `heft` (Topcuoglu, Hariri and Wu 2002). It takes the
/// jobs by falling upward rank, and gives each the gap in which it ends first.
///
/// It keeps every rule of the model, and leaves out a job that would miss its deadline. Its order
/// aims at the makespan whatever the objective, by which its outcome is still judged.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Heft;

impl Heft {
    /// The scheduler.
    pub fn new() -> Self {
        Self
    }
}

impl Scheduler for Heft {
    fn name(&self) -> &str {
        "heft"
    }

    fn schedule(&self, problem: &Problem, budget: &Budget) -> Result<Outcome, Refusal> {
        Ok(match has_modes_or_budgets(problem) {
            true => {
                multimode::first_plan(problem, budget, &|fixed, _, it| sequencing::heft(fixed, it))
            }
            false => sequencing::heft(problem, budget),
        })
    }

    fn supports(&self, feature: Feature) -> bool {
        TAKES.contains(feature)
    }
}
