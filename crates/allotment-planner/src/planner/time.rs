//! What the planner does when it is told the time.

use std::fmt::Debug;
use std::mem;
use std::time::Duration;

use super::MachineChanges;
use crate::Planner;
use crate::cluster::Attempt;
use crate::jobs::State;
use crate::learning::Ended;
use crate::time::{HORIZON, INSTANT, scaled};

/// Where estimates are wild, a job that overruns goes on for this many times as long as it has run.
const REST_OF_OVERRUN: f64 = 1.5;

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Dates and learns from what happened since the last call, and expects the jobs that overrun
    /// to end later.
    pub(super) fn advance(&mut self, now: Duration) {
        self.cluster.end_holds(now);
        self.note_machine_changes();
        for ended in mem::take(&mut self.learning.ended) {
            self.learn(ended, now);
        }
        self.note_arrivals(now);
        let changed = mem::take(&mut self.jobs.changed);
        for job in &changed {
            let Some(entry) = self.jobs.entries.get_mut(job) else { continue };
            let unsent = entry.inputs.iter_mut().rev().take_while(|input| input.sent.is_none());
            unsent.for_each(|input| input.sent = Some(now));
            if entry.after.is_empty() {
                entry.unblocked.get_or_insert(now);
            }
        }
        for job in self.jobs.inherit(changed, self.cluster.totals.top_speed()) {
            if self.jobs[&job].rating.is_some() {
                self.change(&job, |_| {});
            }
        }
        let overrun = self.cluster.ends.iter().take_while(|(end, _)| *end <= now);
        for job in Vec::from_iter(overrun.map(|(_, job)| job.clone())) {
            self.extend(&job, now);
        }
    }

    fn note_machine_changes(&mut self) {
        let MachineChanges { has_grown, has_shrunk, has_other_ids } =
            mem::take(&mut self.machine_changes);
        if has_other_ids {
            for job in self.jobs.indexes.by_machine.clone() {
                self.set_time(&job, self.usual_time(&self.jobs[&job].request));
            }
        }
        if has_grown || has_shrunk {
            let mut stale = self.queue.refresh(&self.cluster, has_shrunk);
            stale.extend(self.jobs.indexes.left_out.iter().filter(|_| has_grown).cloned());
            stale.iter().for_each(|job| self.revise(job, |_| {}));
        }
    }

    fn set_time(&mut self, job: &J, time: Duration) {
        if self.jobs[job].time != time {
            self.jobs.note_change(job);
            self.revise(job, |entry| entry.time = time);
        } else if self.jobs[job].request.is_by_machine() {
            self.change(job, |_| {});
        }
    }

    fn learn(
        &mut self,
        Ended { tenant, share, start, setup, stated, teaches }: Ended,
        now: Duration,
    ) {
        let held = now.saturating_sub(start);
        self.tenants.charge(&tenant, share.into(), held, self.cluster.ends.len());
        let run_time = held.saturating_sub(setup);
        stated.into_iter().for_each(|stated| self.tenants.compare(&tenant, stated, run_time));
        let Some((cohort, speed)) = teaches else { return };
        let waiting = self.jobs.indexes.cohorts.get(&cohort);
        let count = waiting.map_or(0, |jobs| jobs.len());
        if self.learning.predictor.learn(&cohort, scaled(run_time, speed.into()), count) {
            let time = self.learning.predictor.predict(&cohort);
            waiting.cloned().into_iter().flatten().for_each(|job| self.set_time(&job, time));
        }
    }

    fn note_arrivals(&mut self, now: Duration) {
        let added = mem::take(&mut self.learning.added);
        if 0 < added && added < self.jobs.entries.len() {
            let arrivals = &mut self.learning.arrivals;
            arrivals.note_arrival(now);
            if self
                .timetable
                .end()
                .is_some_and(|end| arrivals.would_outdate(end.saturating_sub(now), now))
            {
                self.end_plan();
            }
        }
    }

    /// A job that overruns is given as long again as it has overrun, and at least a tenth of its
    /// estimate, so the jobs behind it drain to other machines. Where estimates are uncertain, it
    /// is given longer.
    fn extend(&mut self, job: &J, now: Duration) {
        let entry = &self.jobs[job];
        let Some(attempt) = entry.attempt() else { return };
        let Attempt { start, estimate, end: before, .. } = *attempt;
        let uncertainty =
            if entry.request.is_unknown() { 1.0 } else { self.learning.patience.uncertainty() };
        let doubted = scaled(now.saturating_sub(start), uncertainty * REST_OF_OVERRUN);
        let remaining = now.saturating_sub(attempt.due()).max(estimate / 10).max(doubted);
        let end = now.saturating_add(remaining.clamp(INSTANT, HORIZON));
        let limit = start.saturating_add(entry.request.time_limit);
        let end = if limit > now { end.min(limit) } else { end };
        let [before, after] =
            [before, end].map(|end| end.saturating_sub(start).saturating_sub(attempt.setup));
        self.learning.patience.note_overrun(estimate, before, after);
        self.change_attempt(job, |attempt| attempt.end = end);
    }

    /// Works out anew how long a job takes, if it runs, and whether it may be preempted.
    pub(crate) fn estimate_anew(&mut self, job: &J) {
        let entry = &self.jobs[job];
        let (request, Some(attempt)) = (&entry.request, entry.attempt()) else { return };
        let machines = attempt.nodes.iter().filter_map(|node| self.cluster.position(&node.machine));
        let times = machines.filter_map(|at| {
            entry.estimate(request.modes.get(attempt.mode)?, &self.cluster.machines[at])
        });
        let estimate = times.max().unwrap_or(attempt.estimate);
        let preemptible_at = request.is_preemptible.then(|| entry.priority());
        if (estimate, preemptible_at) != (attempt.estimate, attempt.preemptible_at) {
            self.change_attempt(job, |attempt| {
                (attempt.estimate, attempt.preemptible_at) = (estimate, preemptible_at);
                attempt.end = attempt.due();
            });
        }
    }

    fn change_attempt(&mut self, job: &J, change: impl FnOnce(&mut Attempt<M>)) {
        if let Some(State::Running(attempt)) =
            self.jobs.entries.get_mut(job).map(|it| &mut it.state)
        {
            self.cluster.hold(job, attempt, false);
            change(attempt);
            self.cluster.hold(job, attempt, true);
        }
    }
}
