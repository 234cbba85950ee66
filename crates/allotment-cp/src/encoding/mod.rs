//! A subproblem as variables, clauses and propagators.

mod choice;
mod formula;
mod objective;
mod resources;

use allotment_core::{BudgetId, MachineId};
use pumpkin_core::predicates::Predicate;

use self::choice::Choice;
pub(crate) use self::formula::Formula;
pub(crate) use self::objective::Objective;
use crate::model::{Link, Way};
use crate::propagators::Term;
use crate::subproblem::Subproblem;
use crate::variable::{Int, always};

/// The variables of a task.
#[derive(Debug)]
pub(crate) struct Variables {
    pub(crate) start: Int,
    /// It may be later than the duration demands, which never helps.
    pub(crate) end: Int,
    /// The ways that `choice` is among, with their durations.
    pub(crate) ways: Vec<Option<(usize, i32)>>,
    pub(crate) choice: Choice,
    is_placed: Predicate,
}

struct Encoder<'a> {
    part: &'a Subproblem<'a>,
    formula: &'a mut Formula,
    tasks: Vec<Variables>,
}

/// `None` if a task has no way left, so that there is no solution.
pub(crate) fn encode(
    part: &Subproblem,
    formula: &mut Formula,
) -> Option<(Vec<Variables>, Objective)> {
    if part.domains.iter().any(|domain| domain.ways.is_empty()) {
        return None;
    }
    let mut encoder = Encoder { part, formula, tasks: Vec::new() };
    (0..part.domains.len()).for_each(|task| encoder.add_task(task));
    part.model.links.iter().chain(&part.orders).for_each(|&link| encoder.add_link(link));
    let users = encoder.users();
    encoder.add_resources(&users);
    part.model.problem.budgets().iter().for_each(|&budget| encoder.add_budget(budget));
    let objective = encoder.add_objective(&users);
    Some((encoder.tasks, objective))
}

impl<'a> Encoder<'a> {
    /// The ways that are open to the task; `None` leaves it out.
    fn ways(&self, task: usize) -> impl Iterator<Item = Option<&'a Way>> + use<'a> {
        let (open, ways) = (&self.part.domains[task].ways, &self.part.model.tasks[task].ways);
        open.iter().map(|way| way.map(|way| &ways[way]))
    }

    /// As [`Choice::levels`], for a property of the ways that is 0 if the task is left out.
    fn levels(&mut self, task: usize, value: impl Fn(&Way) -> u64) -> Vec<(u64, Predicate)> {
        let values: Vec<u64> = self.ways(task).map(|way| way.map_or(0, &value)).collect();
        self.tasks[task].choice.levels(self.formula, &values)
    }

    fn runs_on(&mut self, task: usize, machine: MachineId) -> Predicate {
        let marks = self.ways(task).map(|way| way.is_some_and(|way| way.machine == machine));
        self.tasks[task].choice.any(self.formula, marks)
    }

    fn add_task(&mut self, task: usize) {
        let (domain, run) = (&self.part.domains[task], self.part.plan[task]);
        let durations = || self.ways(task).flatten().map(|way| way.duration);
        let (shortest, longest) = (durations().min().unwrap_or(0), durations().max().unwrap_or(0));
        let first = domain.earliest_start;
        let last = first.max(domain.latest_end - shortest);
        let target = run.map_or((last, last + shortest), |run| (run.start, run.end));
        let start = self.formula.integer(first, last, target.0);
        let end = match shortest == longest {
            true => start.plus(shortest),
            false => self.formula.integer(first + shortest, domain.latest_end, target.1),
        };
        let target = domain.ways.iter().position(|&way| way == run.map(|run| run.way));
        let mut choice = Choice::new(self.formula, domain.ways.len(), target);
        let is_placed = choice.any(self.formula, domain.ways.iter().map(Option::is_some));
        for (way, &chosen) in self.ways(task).zip(&choice.literals) {
            let Some(way) = way else { continue };
            self.formula.clause([!chosen, start.at_least(way.earliest_start)]);
            self.formula.clause([!chosen, end.at_most(way.latest_end)]);
            for &(closes, opens) in &self.part.model.breaks[way.machine.index()] {
                self.formula.clause([!chosen, end.at_most(closes), start.at_least(opens)]);
            }
        }
        let ways = domain
            .ways
            .iter()
            .zip(self.ways(task))
            .map(|(&at, way)| at.zip(way.map(|it| it.duration)))
            .collect();
        self.tasks.push(Variables { start, end, ways, choice, is_placed });
        if shortest < longest {
            self.formula.edge(always(), start.plus(shortest), end);
            for (extra, when) in self.levels(task, |way| (way.duration - shortest) as u64) {
                self.formula.edge(when, start.plus(shortest + extra as i32), end);
            }
        }
    }

    fn add_budget(&mut self, (budget, amount): (BudgetId, u64)) {
        let (model, mut terms) = (self.part.model, Vec::new());
        for task in 0..self.tasks.len() {
            let mut counted = 0;
            for (spending, when) in self.levels(task, |way| model.spending(task, way, budget)) {
                terms.push(Term::when(when, (spending - counted).into()));
                counted = spending;
            }
        }
        self.formula.sum_at_most(terms, amount.into());
    }

    fn add_link(&mut self, Link { before, after, lag, transfer }: Link) {
        let (end, Variables { start, is_placed, .. }) =
            (self.tasks[before].end, &self.tasks[after]);
        let (start, is_placed) = (*start, *is_placed);
        self.formula.clause([!is_placed, self.tasks[before].is_placed]);
        self.formula.edge(is_placed, end.plus(lag), start);
        if transfer <= lag {
            return;
        }
        let planned = |task: usize| {
            self.part.plan[task].map(|run| self.part.model.tasks[task].ways[run.way].machine)
        };
        let are_apart = self.formula.literal(planned(before) != planned(after));
        self.formula.edge(are_apart, end.plus(transfer), start);
        let ways = self.ways(before).chain(self.ways(after));
        let mut machines: Vec<_> = ways.flatten().map(|way| way.machine).collect();
        machines.sort_unstable();
        machines.dedup();
        for machine in machines {
            let (first, second) = (self.runs_on(before, machine), self.runs_on(after, machine));
            self.formula.clause([!first, second, !is_placed, are_apart]);
            self.formula.clause([first, !second, are_apart]);
        }
    }
}
