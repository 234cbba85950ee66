//! Plans what a run would do.

use std::mem;
use std::time::Duration;

use allotment::io::Batch;
use allotment::{Budget, RunHistory};

use super::planning::Planning;
use super::resume;
use super::session::Session;
use crate::backend::{Attempt, Backend, Event};
use crate::error::Result;
use crate::exit::{End, Exit};
use crate::report::{JobState, Report};
use crate::settings::Settings;
use crate::state::State;
use crate::status::unheard;
use crate::time::rounded;

/// Tells how the state's attempts ended, and calls those that still run not started.
struct Onlooker {
    name: String,
    events: Vec<Event>,
}

impl Backend for Onlooker {
    fn name(&self) -> &str {
        &self.name
    }

    fn start(&mut self, attempt: Attempt) -> Result<()> {
        self.adopt(attempt);
        Ok(())
    }

    fn adopt(&mut self, attempt: Attempt) {
        self.events.push(Event::Ended(attempt.id, End::new(Exit::NotStarted, None, self.now())));
    }

    fn stop(&mut self, _attempt: &str) {}

    fn wait(&mut self, _timeout: Duration) -> Result<Vec<Event>> {
        Ok(mem::take(&mut self.events))
    }
}

pub(crate) fn dry_run(
    batch: &Batch,
    settings: &Settings,
    history: RunHistory,
    state: &mut State,
) -> Result<Report> {
    let mut backend = Onlooker { name: state.replay.run.backend.clone(), events: unheard(state)? };
    let observer = &mut |_: crate::Update<'_>| {};
    let mut session = Session::new(batch, settings, history, state, &mut backend, observer)?;
    resume::begin(&mut session)?;
    let planning = Planning::new(&mut session, Some(Budget::default()))?;
    planning.skip_left_out(&mut session)?;
    let (run, mut report) = (&state.replay.run, state.report(true));
    let time = |time: Duration| Some(rounded(run.origin - run.began + time.as_secs_f64()));
    for assignment in planning.plan.assignments() {
        let job = &mut report.jobs[assignment.job.index()];
        job.machine = Some(batch.machine_name(assignment.machine).to_owned());
        job.mode = batch.problem().has_modes(assignment.job).then_some(assignment.mode);
        (job.start, job.end) = (time(assignment.start), time(assignment.end));
        (job.state, job.late) = (JobState::Planned, assignment.late);
        (job.reason, job.exit_code, job.log, job.wait) = (None, None, None, None);
    }
    report.makespan = report.jobs.iter().filter_map(|job| job.end).fold(0.0, f64::max);
    Ok(report)
}
