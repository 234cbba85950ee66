//! The planner of a run, and when it plans anew.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use allotment::{Budget, JobId, Labels, MachineId, Plan, Planner, Reason, Status};
use cpu_time::ThreadTime;

use super::attempt::Placement;
use super::events::{self, Change};
use super::session::Session;
use super::{failures, intake, launch, resume};
use crate::error::Result;
use crate::exit::Exit;
use crate::report::{JobState, Update};
use crate::state::Record;
use crate::workload::options;

/// A search may take this share of the time that the plan has left, up to a limit.
const SEARCH_SHARE: f64 = 0.005;
const LONGEST_SEARCH: Duration = Duration::from_millis(100);
/// No job starts during planning, so the pause after it is this many times its processor time. By
/// the clock, a stall of the computer would keep the next plan away just when one is needed.
pub(super) const PAUSE_FACTOR: u32 = 40;
/// The plan is stale when a job is off by this share of the time left.
const DRIFT_SHARE: f64 = 0.01;

pub(super) struct Planning {
    planner: Planner<JobId, MachineId>,
    pub(super) plan: Plan<JobId, MachineId>,
    /// The planner's numbers for the attempts that run.
    running: HashMap<JobId, u64>,
    /// Whether the planner's estimates lack runs that were measured since.
    has_learned: bool,
    /// Whether nothing tells of any job's run time.
    is_guessing: bool,
    is_stale: bool,
    next_plan: Instant,
    /// Until then, plans are made without a search.
    next_search: Instant,
}

impl Planning {
    /// Plans the jobs that are not settled, and skips those that no machine can take. Without a
    /// budget, the search takes a small share of the run.
    pub(super) fn new(session: &mut Session, budget: Option<Budget>) -> Result<Self> {
        let (batch, problem) = (session.batch, session.batch.problem());
        for job in problem.topological_order().filter(|&it| options(batch, it).next().is_none()) {
            let reason = Reason::for_job(problem, job).describe(batch);
            failures::give_up(session, job, JobState::Skipped, reason)?;
        }
        let (mut planner, running) = with_adopted(session)?;
        let (mut known, mut unknown) = (0, 0);
        for job in problem.job_ids().filter(|&it| !session.entry(it).is_settled()) {
            let mut first = options(batch, job).take(1);
            match first.any(|(mode, machine)| session.expected(job, mode, machine).is_some()) {
                true => known += 1,
                false => unknown += 1,
            }
        }
        let (cost, now) = (ThreadTime::now(), session.now());
        // A dry run starts at 0 sharp.
        let now =
            if budget.is_some() { session.time(session.state.replay.run.resumed) } else { now };
        let plan = planner.replan(now, budget.as_ref().unwrap_or(&Budget::work(0)));
        let mut planning = Self {
            planner,
            running,
            has_learned: false,
            is_guessing: known == 0,
            is_stale: false,
            next_plan: Instant::now() + cost.elapsed() * PAUSE_FACTOR,
            next_search: Instant::now(),
            plan,
        };
        for &machine in &session.unavailable {
            planning.planner.drain(&machine)?;
        }
        let is_best = planning.plan.status() == Status::Optimal || planning.is_guessing;
        if budget.is_none() && !(is_best && session.unavailable.is_empty()) {
            planning.replan(session)?;
        }
        if unknown == 0 {
            let end = session.state.replay.run.origin + planning.end().as_secs_f64();
            session.state.record(Record::Plan { end })?;
        }
        Ok(planning)
    }

    /// The jobs of the last plan that are not settled, by their planned starts.
    pub(super) fn order(&self, session: &Session) -> Vec<Placement> {
        let mut planned = Vec::from_iter(self.plan.assignments());
        planned.retain(|it| !session.entry(it.job).is_settled());
        planned.sort_by_key(|it| (it.start, it.end));
        planned.into_iter().map(intake::placement).collect()
    }

    /// Starts all that can start, and returns when to try again if nothing happens.
    pub(super) fn dispatch(&mut self, session: &mut Session) -> Result<Option<Duration>> {
        let next_call = self.start_jobs(session)?;
        // The jobs that were just started run during the search.
        if session.is_stuck(next_call) || (self.is_stale && Instant::now() >= self.next_plan) {
            self.replan(session)?;
            return self.start_jobs(session);
        }
        Ok(next_call)
    }

    fn start_jobs(&mut self, session: &mut Session) -> Result<Option<Duration>> {
        let dispatch = self.planner.dispatch(session.now());
        for started in &dispatch.started {
            self.running.insert(started.job, started.attempt);
            launch::start(session, intake::placement(started))?;
        }
        if let Some(first) = dispatch.left_out.first().filter(|_| !session.unavailable.is_empty()) {
            let job = session.batch.job(first.job);
            let warning = format!("{job} waits for a machine that is down or held by others");
            (session.observer)(Update::Warning(&warning));
        }
        Ok(dispatch.next_call)
    }

    fn replan(&mut self, session: &Session) -> Result<()> {
        let (began, cost, now) = (Instant::now(), ThreadTime::now(), session.now());
        // A plan made of guesses says nothing of what a search is worth.
        let may_search = !self.is_guessing && began >= self.next_search;
        let left = if may_search { self.end().saturating_sub(now) } else { Duration::ZERO };
        let search = left.mul_f64(SEARCH_SHARE).min(LONGEST_SEARCH);
        if std::mem::take(&mut self.has_learned) {
            intake::estimate(&mut self.planner, session)?;
            self.is_guessing = false;
        }
        self.plan = self.planner.replan(now, &Budget::time(search));
        self.is_stale = false;
        let took = cost.elapsed();
        self.next_plan = Instant::now() + took.saturating_sub(search) * PAUSE_FACTOR;
        self.next_search = self.next_search.max(began + took.min(search) * PAUSE_FACTOR);
        Ok(())
    }

    fn end(&self) -> Duration {
        self.plan.now().saturating_add(self.plan.makespan())
    }

    fn is_off(&self, job: JobId, now: Duration, has_ended: bool) -> bool {
        let planned = self.plan.assignment(&job).map_or(Duration::ZERO, |it| it.end);
        let drift = if has_ended { now.abs_diff(planned) } else { now.saturating_sub(planned) };
        drift > self.end().saturating_sub(now).mul_f64(DRIFT_SHARE)
    }

    pub(super) fn look_for_overruns(&mut self, now: Duration) {
        self.is_stale |= self.running.keys().any(|&job| self.is_off(job, now, false));
    }

    pub(super) fn hear(&mut self, session: &Session, change: Change) -> Result<()> {
        let (now, planner) = (session.now(), &mut self.planner);
        match change {
            Change::Ended(job, exit) => {
                let Some(attempt) = self.running.remove(&job) else { return Ok(()) };
                match exit {
                    Exit::SUCCESS => {
                        planner.finish_attempt(&job, attempt)?;
                        self.has_learned = true;
                        self.is_stale |= self.is_guessing || self.is_off(job, now, true);
                        return Ok(());
                    }
                    _ if session.entry(job).is_settled() => drop(planner.fail(&job, attempt)?),
                    Exit::NeedsMoreTime(_) | Exit::NotStarted => planner.requeue(&job)?,
                    _ => planner.retry(&job, attempt, now)?,
                }
            }
            // It may have ended in the same news.
            Change::Moved(job) if session.entry(job).open().is_none() => {}
            Change::Moved(job) => {
                let earlier = planner.attempt(&job).map(|it| intake::placement(&it));
                planner.requeue(&job)?;
                // At worst it gets back the room that it has just left.
                let mut places = resume::placement(session, job).into_iter().chain(earlier);
                self.running.extend(
                    places.find_map(|it| intake::book(planner, &it, now)).map(|it| (job, it)),
                );
            }
            Change::Available(machine, true) => planner.resume(&machine)?,
            Change::Available(machine, false) => planner.drain(&machine)?,
        }
        self.is_stale = true;
        Ok(())
    }

    pub(super) fn skip_left_out(&self, session: &mut Session) -> Result<()> {
        let reasons =
            HashMap::<_, _>::from_iter(self.plan.left_out().iter().map(|it| (it.job, &it.reason)));
        for job in session.batch.problem().topological_order() {
            if let Some(reason) = reasons.get(&job) {
                failures::give_up(session, job, JobState::Skipped, reason.to_string())?;
            }
        }
        Ok(())
    }

    /// For when nothing runs and nothing can start.
    pub(super) fn skip_the_rest(&self, session: &mut Session) -> Result<()> {
        self.skip_left_out(session)?;
        session.batch.problem().topological_order().try_for_each(|job| {
            failures::give_up(session, job, JobState::Skipped, "no machine can take it".to_owned())
        })
    }
}

/// A planner in which the adopted attempts run, with its numbers for them. One that has no room any
/// more is stopped. A backend that chooses machines needs no booking.
fn with_adopted(session: &mut Session) -> Result<(Planner<JobId, MachineId>, HashMap<JobId, u64>)> {
    loop {
        let (mut planner, mut running, mut crowded) =
            (intake::planner(session)?, HashMap::new(), Vec::new());
        for at in session.open().into_iter().filter(|_| session.ahead().is_none()) {
            let (job, now) = (JobId::new(at), session.now());
            let started = session.entry(job).open().and_then(|it| it.started());
            let since = started.map_or(now, |it| session.time(it).min(now));
            match resume::placement(session, job)
                .and_then(|it| intake::book(&mut planner, &it, since))
            {
                Some(attempt) => running.extend([(job, attempt)]),
                None => crowded.push(at),
            }
        }
        if crowded.is_empty() {
            return Ok((planner, running));
        }
        // Ends that are heard meanwhile are judged as those were that came before the run.
        let open = session.open();
        events::stop_and_wait(session, &crowded)?;
        for job in open.into_iter().map(JobId::new) {
            if !session.entry(job).is_done() && session.entry(job).open().is_none() {
                failures::judge(session, job)?;
            }
        }
    }
}
