//! Puts the jobs that changed in their places in the queue, and sets their timers.

use std::fmt::Debug;
use std::time::Duration;

use allotment_core::Objective;

use crate::jobs::{Advice, JobEntry, Opportunity, Rating, Remainder, State};
use crate::queue::{cost, time_in_group};
use crate::time::{INSTANT, scaled};
use crate::{LeftOut, Planner};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Brings the queue and the timers up to date. Returns the jobs that it leaves out.
    pub(super) fn enqueue(&mut self, now: Duration) -> Vec<LeftOut<J>> {
        let mut stale = self.jobs.refresh_groups(&self.cluster, now);
        let due = self.jobs.indexes.timers.iter().take_while(|(time, _)| *time <= now);
        stale.extend(due.map(|(_, job)| job.clone()));
        stale.iter().for_each(|job| self.change(job, |_| {}));

        let mut left_out = self.enqueue_pending(now);
        self.learning.patience.is_among_tenants = self.tenants.are_several();
        self.learning.patience.note_backlog(self.queue.counted_backlog());
        let patience = self.learning.patience.limit();
        while let Some((since, job)) = self.queue.by_age.first().cloned()
            && since.saturating_add(patience) <= now
        {
            self.change(&job, |entry| entry.is_starving = true);
        }
        left_out.extend(self.enqueue_pending(now));
        left_out
    }

    fn enqueue_pending(&mut self, now: Duration) -> Vec<LeftOut<J>> {
        let mut left_out = Vec::new();
        while let Some(job) = self.jobs.indexes.pending.first().cloned() {
            let entry = &self.jobs[&job];
            if entry.release() > now {
                let timer = entry.next_ready(now);
                self.change(&job, |entry| entry.timer = timer);
            } else if self.outdates_plan(entry) {
                self.end_plan();
            } else {
                match self.opportunity(&job, entry, now) {
                    Ok(opportunity) => self.queue_up(&job, opportunity, now),
                    Err(obstacle) => {
                        self.change(&job, |entry| entry.state = State::LeftOut);
                        left_out.push(obstacle);
                    }
                }
            }
        }
        left_out
    }

    /// Behind a whole plan a new job would wait for long, so where waits count it ends the plan.
    fn outdates_plan(&self, entry: &JobEntry<J, M>) -> bool {
        let is_new = entry.advice == Advice::None && self.objective == Objective::Response;
        self.timetable.terms.as_ref().is_some_and(|terms| is_new || !terms.admit(entry))
    }

    /// When a job that waits for no other could start on idle machines, or why it cannot.
    pub(super) fn opportunity(
        &self,
        job: &J,
        entry: &JobEntry<J, M>,
        now: Duration,
    ) -> Result<Opportunity, LeftOut<J>> {
        let found = entry.opportunity(&self.cluster, &[], now, entry.deadline() < Duration::MAX);
        let found = found.filter(|it| !entry.is_too_late(now, it.end, self.objective));
        let found = found.ok_or_else(|| entry.obstacle(job, &self.cluster, now))?;
        entry.beyond_limit(job, &self.tenants, &self.cluster).map_or(Ok(found), Err)
    }

    fn remainder(&self, entry: &JobEntry<J, M>) -> Option<&Remainder> {
        Some(&self.jobs.groups.by_name.get(entry.request.group.as_ref()?)?.remainder)
    }

    /// The cost by which a job ranks, if it holds this share of the cluster.
    pub(super) fn cost_of(&self, entry: &JobEntry<J, M>, share: f64) -> f32 {
        match self.remainder(entry) {
            Some(group) => {
                cost(time_in_group(group, entry.path()), entry.weight(), group.share.into())
            }
            None => cost(entry.time.as_secs_f64(), entry.weight(), share),
        }
    }

    pub(super) fn share_of(&self, entry: &JobEntry<J, M>, mode: usize) -> f64 {
        self.cluster.dominant_share(&entry.request.modes[mode].needs, entry.request.nodes)
    }

    fn queue_up(&mut self, job: &J, opportunity: Opportunity, now: Duration) {
        let Opportunity { mode, end, last_start } = opportunity;
        let (entry, patience) = (&self.jobs[job], &self.learning.patience);
        let (request, share) = (&entry.request, self.share_of(entry, mode));
        let mut deadlines = [entry.deadline(), request.deadline].into_iter();
        let is_advised = matches!(entry.advice, Advice::Planned | Advice::CrowdedOut);
        let deadline = deadlines.find(|&it| end <= it && it < Duration::MAX && !is_advised);
        let load = self.remainder(entry).map_or(Duration::ZERO, |group| {
            scaled(group.work, group.share.into()).saturating_add(group.critical_path)
        });
        let ages_from = patience.ages_from(entry.waits_since(), load, request.nodes);
        // Jobs that take only a slot each leave no room idle.
        let width =
            if request.modes[mode].needs.is_empty() && request.nodes == 1 { 0.0 } else { share };
        let rating = Rating {
            mode,
            counted: patience.counted(entry.time, width),
            cost: self.cost_of(entry, share),
            ages_from: if entry.advice == Advice::CrowdedOut {
                request.deadline.max(ages_from)
            } else {
                ages_from
            },
            deadline,
        };

        let hard = entry.is_too_late(Duration::MAX, Duration::MAX, self.objective).then(|| {
            if request.is_unknown() {
                request.deadline
            } else {
                now.saturating_add(request.deadline.saturating_sub(end))
            }
        });
        let last_starts = [deadline.map(|it| now.saturating_add(it - end)), hard, Some(last_start)];
        let missed = last_starts.into_iter().flatten().map(|time| time.saturating_add(INSTANT));
        let timer =
            missed.chain(entry.next_ready(now)).filter(|&it| now < it && it < Duration::MAX).min();

        let advice = match self.timetable.terms.as_ref().zip(self.timetable.end()) {
            Some((terms, end)) if entry.advice == Advice::None => {
                let is_pressing =
                    deadline.is_some_and(|it| entry.safe_end(it) < end.saturating_add(entry.time));
                if is_pressing || rating.cost < terms.mean_cost {
                    Advice::Ahead
                } else {
                    Advice::Behind
                }
            }
            _ => entry.advice,
        };
        self.jobs.change(
            job,
            |_, _| {},
            |entry| (entry.rating, entry.timer, entry.advice) = (Some(rating), timer, advice),
        );
        self.queue.insert(job, &self.jobs[job], rating, &self.cluster);
    }
}
