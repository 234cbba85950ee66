//! Starts the jobs that can start, without making a plan.

use std::borrow::Borrow;
use std::fmt::Debug;
use std::time::Duration;

use crate::dispatch::{Decisions, Pass, Situation};
use crate::jobs::Advice;
use crate::{Assignment, LeftOut, Planner, PlannerError};

/// An overrun of a very short job is not looked at more often than this.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);

/// What [`Planner::dispatch`] decided.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "the started jobs are yours to run"]
pub struct Dispatch<J, M> {
    /// The jobs that are now marked as started, for you to run.
    pub started: Vec<Assignment<J, M>>,
    /// The attempts that must stop, before you run the jobs that take their room. Their jobs wait
    /// again with the time that they have waited, and may be among those that start, elsewhere.
    pub preempted: Vec<Assignment<J, M>>,
    /// The jobs that were found unable to start as things are: no machine can hold them, or they
    /// would miss a hard deadline. They stay in the planner until you cancel them, and are tried
    /// again when they or the machines change.
    pub left_out: Vec<LeftOut<J>>,
    /// When to call again if nothing happens before then: see [`Planner::next_call`].
    pub next_call: Option<Duration>,
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Marks as started every job that should start now, on all machines. Call it after each event.
    /// It does not plan, and its cost does not grow with the number of waiting jobs.
    ///
    /// Higher priorities go first, and within one, tenants that are within their shares. Then the
    /// order is made for short waits:
    ///
    /// 1. jobs that would otherwise miss their deadlines;
    /// 2. jobs that have run out of [patience](Self::with_patience), oldest first;
    /// 3. the jobs of a plan that is [followed](crate::Plan::is_followed), in its order;
    /// 4. the shortest job or group for its weight.
    ///
    /// A job waits for a faster machine if that is worth it. One that finds no room gets a
    /// reservation, and others backfill around it.
    ///
    /// ```
    /// use allotment_planner::{JobSpec, MachineSpec, Planner};
    /// use std::time::Duration;
    ///
    /// let secs = Duration::from_secs;
    /// let mut planner = Planner::new();
    /// planner.add_machine("worker", MachineSpec::new())?;
    /// planner.add_job("export", JobSpec::new(secs(600)))?;
    /// planner.add_job("thumbnail", JobSpec::new(secs(2)))?;
    ///
    /// let first = planner.dispatch(secs(0)).started.remove(0);
    /// assert_eq!(first.job, "thumbnail");
    /// planner.finish_attempt(first.job, first.attempt)?;
    /// assert_eq!(planner.dispatch(secs(2)).started[0].job, "export");
    /// # Ok::<(), allotment_planner::PlannerError>(())
    /// ```
    pub fn dispatch(&mut self, now: Duration) -> Dispatch<J, M> {
        self.advance(now);
        let (mut started, mut preempted, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        let attempts_before = self.attempts;
        loop {
            left_out.extend(self.enqueue(now));
            let decisions = self.pass(now, None, attempts_before);
            self.holds_room = decisions.holds_room;
            for victim in &decisions.preempted {
                preempted.extend(Assignment::of_running(victim, &self.jobs[victim]));
                self.note_end(victim, false);
                self.send_back(victim);
                self.change(victim, |entry| entry.advice = Advice::None);
                self.preemptions += 1;
            }
            started.extend(
                decisions.started.into_iter().map(|(job, attempt)| self.note_start(&job, attempt)),
            );
            if decisions.preempted.is_empty() {
                self.check_indexes();
                return Dispatch { started, preempted, left_out, next_call: self.next_call(now) };
            }
        }
    }

    /// Marks this machine's next job as started, and returns it for you to run. Call it whenever
    /// the machine has room. It does not plan, so it is cheap.
    ///
    /// It takes the job that [`dispatch`](Self::dispatch) would give this machine, and one that
    /// would do as well on another that is free. It preempts nothing. A job of several nodes starts
    /// on its other machines too.
    ///
    /// It gives `None` if there is no room, or no job should take it now.
    ///
    /// # Errors
    /// If the machine is unknown.
    pub fn start_next<Q>(
        &mut self,
        machine: &Q,
        now: Duration,
    ) -> Result<Option<Assignment<J, M>>, PlannerError>
    where
        M: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let at = self.machine_at(machine)?;
        self.advance(now);
        self.enqueue(now);
        let Decisions { mut started, holds_room, .. } = self.pass(now, Some(at), 0);
        self.holds_room = holds_room || (self.holds_room && self.queue.len() > 0);
        let started = started.pop().map(|(job, attempt)| self.note_start(&job, attempt));
        self.check_indexes();
        Ok(started)
    }

    /// When to call [`dispatch`](Self::dispatch) or [`start_next`](Self::start_next) again if
    /// nothing happens before then; `None` if only an event can let a job start. Ask after those.
    ///
    /// That is when a release, a retry's delay or a transfer is due, a window opens, or a deadline
    /// can no longer be met. While room is kept free, it is also when a running job should have
    /// ended, a waiting one runs out of patience, or the plan runs late.
    pub fn next_call(&self, now: Duration) -> Option<Duration> {
        let indexes = &self.jobs.indexes;
        if self.jobs.entries.len() == self.cluster.ends.len() + indexes.left_out.len() {
            return None;
        }
        let pending = indexes.pending.iter().filter_map(|job| self.jobs[job].next_ready(now));
        let timer = indexes.timers.iter().map(|timer| timer.0).find(|&time| time > now);
        let patience = self
            .queue
            .by_age
            .first()
            .map(|first| first.0.saturating_add(self.learning.patience.limit()));
        let overrun =
            self.cluster.ends.first().map(|first| first.0.max(now.saturating_add(SHORTEST_PAUSE)));
        let reviews = [patience, overrun, self.timetable.late_from()].into_iter().flatten();
        let times = pending
            .chain(timer)
            .chain(self.cluster.next_opening(now))
            .chain(reviews.filter(|_| self.holds_room));
        times.filter(|&time| now < time && time < Duration::MAX).min()
    }

    fn pass(
        &mut self,
        now: Duration,
        asking: Option<usize>,
        preemptible_attempts: u64,
    ) -> Decisions<J, M> {
        let Self { jobs, queue, timetable, learning, cluster, tenants, .. } = self;
        let situation = Situation {
            now,
            jobs,
            queue,
            timetable,
            patience: &learning.patience,
            objective: self.objective,
            move_cost: self.move_cost,
            asking,
            attempts: self.attempts,
            preemptible_attempts,
        };
        Pass::run(situation, cluster, tenants)
    }
}
