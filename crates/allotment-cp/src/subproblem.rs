//! What one engine may change, and what it must achieve.

use crate::model::{Link, Model, Plan, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Place every task, at any cost.
    Fit,
    /// Lose as little weight as possible.
    Loss,
    /// The least cost, at no more loss than the plan's.
    Cost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freedom {
    Free,
    /// It keeps its way, and its order among the others that are not free.
    Ordered,
    /// It keeps its way and its time.
    Fixed,
}

/// What is left open for a task.
#[derive(Clone, Debug)]
pub(crate) struct Domain {
    /// `None` leaves it out.
    pub(crate) ways: Vec<Option<usize>>,
    pub(crate) earliest_start: i32,
    pub(crate) latest_end: i32,
    shortest: i32,
    pub(crate) is_free: bool,
}

impl Domain {
    pub(crate) fn is_certain(&self) -> bool {
        !self.ways.contains(&None)
    }
}

#[derive(Debug)]
pub(crate) struct Subproblem<'a> {
    pub(crate) model: &'a Model<'a>,
    /// The search looks for solutions that resemble it.
    pub(crate) plan: &'a Plan,
    pub(crate) goal: Goal,
    /// The most loss or cost, by the goal.
    pub(crate) limit: u128,
    pub(crate) domains: Vec<Domain>,
    /// What keeps the tasks that are not free from competing with each other.
    pub(crate) orders: Vec<Link>,
}

impl<'a> Subproblem<'a> {
    pub(crate) fn new(
        model: &'a Model,
        plan: &'a Plan,
        goal: Goal,
        limit: u128,
        freedom: &[Freedom],
    ) -> Self {
        let may_lose = goal != Goal::Fit && plan.contains(&None);
        let domain = |at: usize| {
            let (task, is_free) = (&model.tasks[at], freedom[at] == Freedom::Free);
            let ways: Vec<_> = match is_free {
                true => (0..task.ways.len()).map(Some).chain(may_lose.then_some(None)).collect(),
                false => vec![plan[at].map(|run| run.way)],
            };
            let open = || ways.iter().flatten().map(|&way| &task.ways[way]);
            let mut earliest_start = open().map(|way| way.earliest_start).min().unwrap_or(0);
            let mut latest_end = open().map(|way| way.latest_end).max().unwrap_or(0);
            if let (Freedom::Fixed, Some(run)) = (freedom[at], plan[at]) {
                (earliest_start, latest_end) = (run.start, run.end);
            } else if goal == Goal::Cost && !model.is_sum() && !may_lose {
                latest_end = (latest_end as u128).min(limit) as i32;
            }
            let shortest = open().map(|way| way.duration).min().unwrap_or(0);
            Domain { ways, earliest_start, latest_end, shortest, is_free }
        };
        let domains = (0..plan.len()).map(domain).collect();
        let mut part = Self { model, plan, goal, limit, domains, orders: Vec::new() };
        part.chain();
        part.tighten();
        part
    }

    /// Makes each task that is not free wait for those whose share of a resource it takes over
    /// (Policella, Cesta, Oddi and Smith 2007).
    fn chain(&mut self) {
        let held = self.plan.iter().enumerate().filter(|it| !self.domains[it.0].is_free);
        let mut held: Vec<(usize, Run)> = held.filter_map(|(at, &run)| Some((at, run?))).collect();
        held.sort_by_key(|(_, run)| (run.start, run.end));
        // By resource, and then by end: who had which amount last.
        let resources = self.model.resources.iter();
        let mut holders: Vec<_> = resources.map(|it| vec![(0, None, it.capacity)]).collect();
        for (after, run) in held {
            for &(resource, need) in &self.model.tasks[after].ways[run.way].needs {
                let (holders, mut lacking) = (&mut holders[resource], need);
                let done = holders.partition_point(|holder| holder.0 <= run.start);
                for (_, before, amount) in holders[..done].iter_mut().rev() {
                    let taken = lacking.min(*amount);
                    (lacking, *amount) = (lacking - taken, *amount - taken);
                    if let Some(before) = before.filter(|_| taken > 0) {
                        let lag = self.model.gap(resource, before, after);
                        self.orders.push(Link { before, after, lag, transfer: lag });
                    }
                }
                holders.retain(|holder| holder.2 > 0);
                let at = holders.partition_point(|holder| holder.0 <= run.end);
                holders.insert(at, (run.end, Some(after), need));
            }
        }
    }

    /// Narrows the windows along the links, which spares the engine literals and steps.
    fn tighten(&mut self) {
        let mut links: Vec<_> = self.model.links.iter().chain(&self.orders).collect();
        links.sort_by_key(|link| {
            (self.plan[link.before].map_or(i32::MAX, |run| run.start), link.before)
        });
        let past_horizon = self.model.scale.horizon + 1;
        for link in &links {
            let before = &self.domains[link.before];
            let ready = (before.earliest_start + before.shortest + link.lag).min(past_horizon);
            let after = &mut self.domains[link.after];
            after.earliest_start = after.earliest_start.max(ready);
        }
        for link in links.iter().rev() {
            let after = &self.domains[link.after];
            if after.is_certain() {
                let due = (after.latest_end - after.shortest - link.lag).max(-1);
                let before = &mut self.domains[link.before];
                before.latest_end = before.latest_end.min(due);
            }
        }
        for (domain, task) in self.domains.iter_mut().zip(&self.model.tasks) {
            let Domain { earliest_start, latest_end, .. } = *domain;
            domain.ways.retain(|way| {
                way.map(|way| &task.ways[way]).is_none_or(|way| {
                    earliest_start.max(way.earliest_start) + way.duration
                        <= latest_end.min(way.latest_end)
                })
            });
        }
    }
}
