//! Where a run stands, seen from outside.

use std::path::Path;

use crate::backend::Event;
use crate::error::{Result, RunError};
use crate::report::Report;
use crate::state::{Record, State};

/// The report on the last run of the batch in this file, whose state is in this folder. It takes no
/// lock and changes nothing, so the run may be going on.
///
/// # Errors
/// If no run has begun, or the state is another's or cannot be read.
pub fn status(folder: &Path, file: Option<&Path>) -> Result<Report> {
    let mut state = State::peek(folder, file)?;
    state.check_owner(false)?;
    if !state.replay.run.exists() {
        return Err(RunError::State(format!("no run has begun: {} has none", folder.display())));
    }
    let is_watched = state.is_watched();
    if !is_watched {
        for event in unheard(&state)? {
            state.record(match event {
                Event::Started(id, machine, time) => Record::Move { id, machine, time: Some(time) },
                Event::Ended(id, end) => Record::End { id, end, files: 0, wait: 0.0 },
                _ => continue,
            })?;
        }
    }
    Ok(state.report(is_watched))
}

/// What the jobs have noted since the program left them.
pub(crate) fn unheard(state: &State) -> Result<Vec<Event>> {
    match state.replay.run.backend.as_str() {
        _ if state.replay.open.is_empty() => Ok(Vec::new()),
        #[cfg(unix)]
        crate::local::NAME => crate::local::unheard(state),
        #[cfg(unix)]
        crate::slurm::NAME => Ok(crate::slurm::unheard(state)),
        _ => Ok(Vec::new()),
    }
}
