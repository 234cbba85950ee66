//! Slots and resources: a timetable for each, and literals that order tasks that cannot overlap.

use std::collections::BTreeMap;

use pumpkin_core::predicates::Predicate;

use super::Encoder;
use crate::propagators::{Demand, Interval};
use crate::tuning::{CHOICE_IN_PAIRS, MOST_PAIRS, work};
use crate::variable::{Int, always, is_constant};

/// A task that may need a resource, with its demands.
type User = (usize, Vec<Demand>);

/// Two tasks, each with the gap that must follow it if it comes first.
type Pair = [(usize, i32); 2];

/// For each pair that cannot overlap: on each resource, the literals that excuse it.
type Pairs = BTreeMap<Pair, Vec<[Predicate; 2]>>;

impl Encoder<'_> {
    /// By resource, the tasks that may need it.
    pub(super) fn users(&self) -> Vec<Vec<usize>> {
        let mut users = vec![Vec::new(); self.part.model.resources.len()];
        for task in 0..self.tasks.len() {
            for &(resource, _) in self.ways(task).flatten().flat_map(|way| &way.needs) {
                if users[resource].last() != Some(&task) {
                    users[resource].push(task);
                }
            }
        }
        users
    }

    pub(super) fn add_resources(&mut self, users: &[Vec<usize>]) {
        let domains = &self.part.domains;
        let count = |&task: &usize| {
            if domains[task].ways.len() > 1 {
                CHOICE_IN_PAIRS
            } else {
                domains[task].is_free.into()
            }
        };
        let free = |users: &[usize]| users.iter().map(count).sum::<usize>();
        let pair_count: usize = users.iter().map(|users| free(users) * users.len() / 2).sum();
        let mut pairs = Pairs::new();
        for (at, (resource, users)) in self.part.model.resources.iter().zip(users).enumerate() {
            if free(users) == 0 && resource.holds.is_empty() {
                continue;
            }
            // A task that ends before any other can move competes with none.
            let may_move = |&&task: &&usize| {
                domains[task].is_free || !is_constant(self.tasks[task].start.at_least(0))
            };
            let opens =
                users.iter().filter(may_move).map(|&task| domains[task].earliest_start).min();
            let competes = |&&task: &&usize| {
                resource.setups.is_some() || opens.is_none_or(|it| domains[task].latest_end >= it)
            };
            let users = users.iter().filter(competes);
            let users: Vec<User> = users.map(|&task| (task, self.demands(task, at))).collect();
            let most = users.iter().filter_map(|user| user.1.last()).map(|demand| demand.amount);
            let most =
                most.chain(resource.holds.iter().map(|hold| hold.1)).fold(0, u64::saturating_add);
            if most <= resource.capacity {
                continue;
            }
            let is_ordered = pair_count <= MOST_PAIRS && self.find_pairs(&users, at, &mut pairs);
            if !is_ordered || !resource.holds.is_empty() {
                self.add_timetable(users, at);
            }
        }
        pairs.into_iter().for_each(|(pair, excuses)| self.order(pair, &excuses));
    }

    fn demands(&mut self, task: usize, resource: usize) -> Vec<Demand> {
        let levels = self.levels(task, |way| way.need(resource));
        let demand = |(amount, when)| {
            let ways = self.ways(task).flatten().filter(|way| way.need(resource) >= amount);
            Demand { when, amount, duration: ways.map(|way| way.duration).min().unwrap_or(0) }
        };
        levels.into_iter().map(demand).collect()
    }

    fn add_timetable(&mut self, users: Vec<User>, resource: usize) {
        let resource = &self.part.model.resources[resource];
        let users = users.into_iter().filter(|user| user.1[0].duration > 0);
        let tasks = users.map(|(task, demands)| Interval {
            start: self.tasks[task].start,
            end: self.tasks[task].end,
            demands,
        });
        let holds = resource.holds.iter().map(|&(duration, amount)| Interval {
            start: Int::constant(0),
            end: Int::constant(duration),
            demands: vec![Demand { when: always(), amount, duration }],
        });
        self.formula.cumulative(tasks.chain(holds).collect(), resource.capacity);
    }

    /// Adds the pairs that are worth a literal. Returns whether they leave a timetable nothing to do.
    fn find_pairs(&self, users: &[User], resource: usize, pairs: &mut Pairs) -> bool {
        let (model, capacity) = (self.part.model, self.part.model.resources[resource].capacity);
        let mut least: Vec<u64> = users.iter().map(|user| user.1[0].amount).collect();
        least.sort_unstable();
        let is_unary = least.iter().take(2).sum::<u64>() > capacity;
        let users: Vec<_> = users
            .iter()
            .map(|user| (user.0, user.1[0]))
            .filter(|it| is_unary || it.1.when == always())
            .collect();
        self.formula.shared.spend(work::PAIR * (users.len() * users.len() / 2) as u64);
        for (at, &(second, its)) in users.iter().enumerate() {
            for &(first, own) in &users[..at] {
                let (a, b) = (&self.part.domains[first], &self.part.domains[second]);
                let (onward, back) =
                    (model.gap(resource, first, second), model.gap(resource, second, first));
                if own.amount + its.amount > capacity
                    && (a.is_free || b.is_free)
                    && a.earliest_start < b.latest_end + back
                    && b.earliest_start < a.latest_end + onward
                    && (onward > 0 || !model.tasks[second].ancestors[first])
                {
                    pairs
                        .entry([(first, onward), (second, back)])
                        .or_default()
                        .push([!own.when, !its.when]);
                }
            }
        }
        is_unary
    }

    fn order(&mut self, pair: Pair, excuses: &[[Predicate; 2]]) {
        let [first, second] = pair.map(|(task, _)| {
            let due = self.part.domains[task].latest_end;
            self.part.plan[task].map_or((due, due), |run| (run.start, run.end))
        });
        let (onward, back);
        if excuses.contains(&[!always(); 2]) {
            onward = self.formula.literal(first <= second);
            back = !onward;
        } else {
            onward = self.formula.literal(first.1 + pair[0].1 <= second.0);
            back = self.formula.literal(second.1 + pair[1].1 <= first.0);
            for excuse in excuses {
                self.formula.clause(excuse.iter().copied().chain([onward, back]));
            }
        }
        for (when, (before, gap), (after, _)) in
            [(onward, pair[0], pair[1]), (back, pair[1], pair[0])]
        {
            self.formula.edge(when, self.tasks[before].end.plus(gap), self.tasks[after].start);
        }
    }
}
