//! Carries a plan out, or only makes it.

mod ahead;
mod attempt;
mod driver;
mod dry_run;
mod events;
mod failures;
mod gpus;
mod intake;
mod launch;
mod planning;
mod promise;
mod resume;
mod session;

use allotment::RunHistory;
use allotment::io::Batch;

use crate::backend::Backend;
use crate::error::{Result, RunError};
use crate::report::{Report, Update};
use crate::settings::Settings;
use crate::state::{Record, State};
use driver::Driver;
pub(crate) use dry_run::dry_run;
use planning::Planning;
use session::Session;

pub(crate) fn run(
    batch: &Batch,
    settings: &Settings,
    history: RunHistory,
    state: &mut State,
    backend: &mut dyn Backend,
    observer: &mut dyn FnMut(Update<'_>),
) -> Result<Report> {
    let mut session = Session::new(batch, settings, history, state, backend, observer)?;
    let finishes = resume::begin(&mut session)?;
    let planning = Planning::new(&mut session, None);
    if let Err(error) = planning.and_then(|it| Driver::new(&mut session, it).drive()) {
        // A state that is gone explains any other error. One that another run has taken over keeps
        // its jobs for that run.
        let error = session.state.maintain().err().unwrap_or(error);
        if !matches!(error, RunError::StateInUse { .. }) {
            let open = session.open();
            // The first error is the one to tell.
            let _ = events::stop_and_wait(&mut session, &open);
        }
        return Err(error);
    }
    if finishes && session.is_over() {
        state.record(Record::Finish)?;
    }
    state.sync()?;
    Ok(state.report(false))
}
