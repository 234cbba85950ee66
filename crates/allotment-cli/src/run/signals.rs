//! What signals ask of a run.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use allotment::CancelFlag;
use allotment_runner::Request;
use signal_hook::consts::{SIGCONT, SIGTSTP};

use super::Place;
use crate::terminal;

/// A cluster's jobs outlive a hang-up, and Ctrl-Z pauses those of this computer.
pub(super) fn requests(
    cancel: CancelFlag,
    place: Place,
) -> io::Result<impl Fn() -> Option<Request> + Send + Sync + 'static> {
    let wants_pause = Arc::new(AtomicUsize::new(0));
    if place == Place::Local {
        // The later of the two signals counts.
        signal_hook::flag::register_usize(SIGTSTP, Arc::clone(&wants_pause), 1)?;
        signal_hook::flag::register_usize(SIGCONT, Arc::clone(&wants_pause), 0)?;
    }
    Ok(move || match cancel.is_cancelled() {
        true if place == Place::Slurm && terminal::has_hung_up() => Some(Request::Detach),
        true => Some(Request::Stop),
        false => (wants_pause.swap(0, Ordering::Relaxed) == 1).then_some(Request::Pause),
    })
}

/// Stops this process as Ctrl-Z would have, until `fg`.
pub(super) fn suspend() {
    // If it cannot stop, the jobs go on with it.
    let _ = signal_hook::low_level::emulate_default_handler(SIGTSTP);
}
