//! Pumpkin, loaded with one subproblem.

use allotment_core::Meter;
use pumpkin_conflict_resolvers::resolvers::{AnalysisMode, ResolutionResolver};
use pumpkin_core::Solver;
use pumpkin_core::propagation::ReadDomains;
use pumpkin_core::results::SatisfactionResultUnderAssumptions as Verdict;
use pumpkin_core::termination::Indefinite;
use pumpkin_core::variables::DomainId;

use crate::branching::{Branching, Completion, Descent};
use crate::encoding::{Formula, Objective, Variables, encode};
use crate::model::{Plan, Run};
use crate::propagators::Shared;
use crate::subproblem::Subproblem;
use crate::tuning::work;

#[derive(Debug)]
pub(crate) enum Answer {
    Found(Plan),
    /// There is no solution within the limit.
    Refuted,
    /// There is no solution with less than this.
    AtLeast(u128),
    /// The budget or the conflicts ran out.
    Stopped,
    /// Propagation took too long, and the engine is of no more use.
    Stalled,
}

#[derive(Debug)]
pub(crate) struct Engine {
    solver: Solver,
    resolver: ResolutionResolver,
    branching: Branching,
    shared: Shared,
    tasks: Vec<Variables>,
    objective: Objective,
}

impl Engine {
    /// `None` if there plainly is no solution.
    pub(crate) fn new(part: &Subproblem, meter: &mut Meter) -> Option<Self> {
        let mut formula = Formula::new();
        let shared = formula.shared.clone();
        let encoded = encode(part, &mut formula);
        let has_timetable = formula.has_timetable;
        let (solver, targets) = formula.finish();
        meter.spend(shared.take_work() + work::WAY * part.domains.len() as u64);
        let (tasks, objective) = encoded?;
        // Where literals decide every order, branching on times only gets in the way.
        let times = tasks.iter().flat_map(|task| [task.start, task.end]).filter(|_| !has_timetable);
        let mut is_candidate = vec![true; targets.len()];
        times.chain([objective.variable]).for_each(|it| is_candidate[it.id.id() as usize] = false);
        let branching = Branching::new(targets, is_candidate, completions(part, &tasks));
        // Recursive minimisation pays for itself; the iterative kind does not.
        let resolver = ResolutionResolver::new(AnalysisMode::OneUIP, true, false);
        Some(Self { solver, resolver, branching, shared, tasks, objective })
    }

    /// The conflicts so far, and the sum of their depths.
    pub(crate) fn conflicts(&self) -> (u64, u64) {
        (self.branching.conflicts, self.branching.depths)
    }

    /// Lowers the limit. Returns whether it could.
    pub(crate) fn tighten(&mut self, limit: u128) -> bool {
        let tag = self.solver.new_constraint_tag();
        self.objective
            .at_most(limit)
            .map(|literal| self.solver.add_clause([literal], tag))
            .is_some()
    }

    /// Searches until this share of the budget is used, or it has met this many conflicts in all.
    /// With a `probe`, it looks only for a loss or cost of at most about that.
    pub(crate) fn solve(
        &mut self,
        probe: Option<u128>,
        meter: &mut Meter,
        until: (f64, u64),
    ) -> Answer {
        let Self { solver, resolver, branching, shared, tasks, objective } = self;
        let probe = probe.map(|limit| objective.value_for(limit));
        let assumption = probe.map(|value| objective.variable.at_most(value));
        let mut descent =
            Descent { branching, shared, meter, until, is_stopped: false, is_stalled: false };
        let values: Vec<i32> = match solver.satisfy_under_assumptions(
            &mut descent,
            &mut Indefinite,
            resolver,
            assumption.as_slice(),
        ) {
            Verdict::Unsatisfiable(_) => return Answer::Refuted,
            Verdict::UnsatisfiableUnderAssumptions(_) => {
                return Answer::AtLeast(probe.map_or(0, |it| objective.least(it + 1)));
            }
            Verdict::Unknown(..) => return Answer::Stopped,
            Verdict::Satisfiable(found) if found.brancher().is_stalled => return Answer::Stalled,
            Verdict::Satisfiable(found) if found.brancher().is_stopped => return Answer::Stopped,
            // Every variable that is still open can take its least value.
            Verdict::Satisfiable(found) => {
                let solution = found.solution();
                (0..solution.number_of_domains())
                    .map(|id| solution.lower_bound(&DomainId::new(id)))
                    .collect()
            }
        };
        let plan = tasks.iter().map(|task| task.run(&values)).collect();
        branching.targets = values;
        Answer::Found(plan)
    }
}

impl Variables {
    fn run(&self, values: &[i32]) -> Option<Run> {
        let value = |id: DomainId| values[id.id() as usize];
        let chosen = self.choice.literals.iter().position(|literal| {
            let (value, bound) = (value(literal.get_domain()), literal.get_right_hand_side());
            if literal.is_lower_bound_predicate() { value >= bound } else { value <= bound }
        })?;
        let (start, (way, duration)) =
            (value(self.start.id) + self.start.offset, self.ways[chosen]?);
        Some(Run { way, start, end: start + duration })
    }
}

/// The tasks in the plan's order, each in the plan's way or else its fastest, and as early as it can.
fn completions(part: &Subproblem, tasks: &[Variables]) -> Vec<Completion> {
    let mut order: Vec<usize> = (0..tasks.len()).collect();
    let latest_start =
        |task: usize| part.domains[task].latest_end - tasks[task].ways[0].map_or(0, |way| way.1);
    order.sort_by_key(|&task| part.plan[task].map_or_else(|| latest_start(task), |run| run.start));
    let mut steps = Vec::new();
    for task in order {
        let planned = part.plan[task].map(|run| run.way);
        let mut ways: Vec<_> = tasks[task].ways.iter().zip(&tasks[task].choice.literals).collect();
        ways.sort_by_key(|&(&way, _)| {
            (way.is_none(), way.map(|it| it.0) != planned, way.map(|it| it.1))
        });
        steps.extend(ways.into_iter().map(|(_, &literal)| Completion::Choose(literal)));
        steps.push(Completion::StartEarly(tasks[task].start));
    }
    steps
}
