//! Searches that other threads run beside, and that Ctrl-C stops.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{panic, thread};

use allotment::{Budget, CancelFlag, Progress};
use pyo3::prelude::*;

use crate::values::Time;

/// How often the calling thread looks for a signal, and reports progress.
const LOOK_INTERVAL: Duration = Duration::from_millis(50);
/// As much as a program's main thread has.
const STACK_BYTES: usize = 8 << 20;

pub(crate) fn budget(time_limit: Option<Time>, work_limit: Option<u64>) -> Budget {
    let budget = time_limit.map(|Time(limit)| Budget::time(limit)).unwrap_or_default();
    work_limit.into_iter().fold(budget, Budget::with_work)
}

/// Runs the search on a thread of its own, since only the calling thread may run Python's signal
/// handlers. An exception from one of those, or from `report`, cancels the search and is raised.
pub(crate) fn interruptible<T: Send>(
    py: Python<'_>,
    budget: Budget,
    mut report: impl FnMut(Python<'_>, Progress) -> PyResult<()> + Send,
    search: impl FnOnce(Budget) -> T + Send,
) -> PyResult<T> {
    let (cancel, latest) = (CancelFlag::new(), Arc::new(Mutex::new(None)));
    let shared = Arc::clone(&latest);
    let budget = budget.with_cancel(cancel.clone()).with_progress(move |progress| {
        *shared.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
    });
    let mut look = || {
        let progress = latest.lock().unwrap_or_else(PoisonError::into_inner).take();
        // While the interpreter shuts down there is nobody to tell.
        let heard = Python::try_attach(|py| {
            py.check_signals().and_then(|()| progress.map_or(Ok(()), |it| report(py, it)))
        });
        heard.unwrap_or(Ok(())).inspect_err(|_| cancel.cancel())
    };
    py.detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                    let _alive = alive;
                    search(budget)
                })?;
            while ended.recv_timeout(LOOK_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                look()?;
            }
            look()?;
            Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
        })
    })
}
