//! The limit on the loss or the cost, as a variable that can be tightened.

use num_integer::gcd;
use pumpkin_core::predicates::Predicate;

use super::Encoder;
use crate::propagators::Term;
use crate::subproblem::Goal;
use crate::variable::{Int, LARGEST, always};

/// The loss or cost is at most `limit`, less `step` for each unit by which `variable` is below `top`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Objective {
    pub(crate) variable: Int,
    top: i32,
    limit: u128,
    step: u128,
    /// It divides every loss or cost, and `limit`.
    divisor: u128,
}

impl Objective {
    /// The literal that allows this much and no more; `None` if the steps are too coarse for that.
    pub(crate) fn at_most(&self, limit: u128) -> Option<Predicate> {
        let gain = self.limit.saturating_sub(limit - limit % self.divisor);
        gain.is_multiple_of(self.step)
            .then(|| self.variable.at_most(self.top - (gain / self.step) as i32))
    }

    /// The least value of the variable that allows this much.
    pub(crate) fn value_for(&self, limit: u128) -> i32 {
        self.top - (self.limit.saturating_sub(limit) / self.step) as i32
    }

    /// The least loss or cost of a solution that needs the variable to be at least this.
    pub(crate) fn least(&self, value: i32) -> u128 {
        let gain = self.step * (self.top - value + 1) as u128;
        self.limit.checked_sub(gain).map_or(0, |refuted| refuted + self.divisor)
    }
}

impl Encoder<'_> {
    pub(super) fn add_objective(&mut self, users: &[Vec<usize>]) -> Objective {
        let (model, limit) = (self.part.model, self.part.limit);
        let losses = self.tasks.iter().zip(&model.tasks);
        let losses = losses.map(|(own, task)| Term::when(!own.is_placed, task.loss)).collect();
        match self.part.goal {
            Goal::Fit => self.minimise(Vec::new(), 0),
            Goal::Loss => self.minimise(losses, limit),
            Goal::Cost => {
                if self.part.plan.contains(&None) {
                    self.formula.sum_at_most(losses, model.loss(self.part.plan));
                }
                if model.is_sum() { self.add_sum() } else { self.add_makespan(users) }
            }
        }
    }

    fn minimise(&mut self, mut terms: Vec<Term>, limit: u128) -> Objective {
        let divisor = terms.iter().map(|term| term.weight).fold(0, gcd).max(1);
        let limit = limit - limit % divisor;
        let step = divisor * (limit / divisor).div_ceil(LARGEST as u128).max(1);
        let top = (limit / step) as i32;
        let variable = self.formula.integer(0, top, top);
        terms.push(Term { weight: step, first: variable.at_most(top - 1), most: top });
        self.formula.sum_at_most(terms, limit);
        Objective { variable, top, limit, step, divisor }
    }

    fn add_sum(&mut self) -> Objective {
        let mut terms = Vec::new();
        for (at, task) in self.part.model.tasks.iter().enumerate().filter(|it| it.1.weight > 0) {
            let (domain, own) = (&self.part.domains[at], &self.tasks[at]);
            let mut end = own.end;
            if !domain.is_certain() {
                let target = self.part.plan[at].map_or(0, |run| run.end);
                end = self.formula.integer(0, domain.latest_end.max(0), target);
                self.formula.edge(own.is_placed, own.end, end);
            }
            let most = (domain.latest_end - task.due).max(0);
            terms.push(Term { weight: task.weight, first: end.at_least(task.due + 1), most });
        }
        self.minimise(terms, self.part.limit)
    }

    fn add_makespan(&mut self, users: &[Vec<usize>]) -> Objective {
        let limit = self.part.limit.min(self.part.model.scale.horizon as u128);
        let top = limit as i32;
        let variable = self.formula.integer(0, top, top);
        // Only the tasks that no other is sure to follow need an edge.
        let mut is_last = vec![true; self.tasks.len()];
        for link in self.part.model.links.iter().chain(&self.part.orders) {
            is_last[link.before] &= !self.part.domains[link.after].is_certain();
        }
        for (task, _) in self.tasks.iter().zip(is_last).filter(|it| it.1) {
            self.formula.edge(task.is_placed, task.end, variable);
        }
        for (resource, users) in users.iter().enumerate() {
            self.limit_energy(resource, users, variable, top);
        }
        Objective { variable, top, limit, step: 1, divisor: 1 }
    }

    /// What the tasks take of a resource must fit before the makespan. The timetable sees that only
    /// once they have times, which is long after they have ways.
    fn limit_energy(&mut self, resource: usize, users: &[usize], makespan: Int, top: i32) {
        if users.iter().all(|&task| self.tasks[task].ways.len() == 1) {
            return;
        }
        let capacity = u128::from(self.part.model.resources[resource].capacity);
        let mut terms =
            vec![Term { weight: capacity, first: makespan.at_most(top - 1), most: top }];
        let mut most = 0;
        for &task in users {
            let ways = self.ways(task);
            let energies = ways
                .map(|way| way.map_or(0, |it| u128::from(it.need(resource)) * it.duration as u128));
            let energies: Vec<u128> = energies.collect();
            let least = energies.iter().copied().min().unwrap_or(0);
            most += energies.iter().max().unwrap_or(&0);
            terms.push(Term::when(always(), least));
            let literals = self.tasks[task].choice.literals.iter();
            terms.extend(
                literals.zip(energies).map(|(&way, energy)| Term::when(way, energy - least)),
            );
        }
        // A resource that cannot even be half full is not worth the time.
        if most > capacity * top as u128 / 2 {
            self.formula.sum_at_most(terms, capacity * top as u128);
        }
    }
}
