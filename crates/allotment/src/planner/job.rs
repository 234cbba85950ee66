//! A job: what the caller says about it, and where it stands.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::clock::HORIZON;
use super::machine::MachineEntry;

type Estimator<M> = Arc<dyn Fn(&M) -> Option<Duration> + Send + Sync>;

#[derive(Clone)]
pub(super) enum RunTime<M> {
    AtUnitSpeed(Duration),
    ByMachine(Estimator<M>),
}

impl<M> fmt::Debug for RunTime<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtUnitSpeed(run_time) => run_time.fmt(f),
            Self::ByMachine(_) => f.write_str("<closure>"),
        }
    }
}

/// What a [`Planner`](crate::Planner) knows of a job. `M` is the type of your machine ids.
///
/// It has no deadline and weight 1 unless you set them.
#[derive(Clone, Debug)]
pub struct JobSpec<M> {
    pub(super) run_time: RunTime<M>,
    /// `Duration::MAX` if there is none.
    pub(super) deadline: Duration,
    pub(super) may_be_late: bool,
    pub(super) weight: u32,
}

impl<M> JobSpec<M> {
    /// Takes this long at speed 1, and may run on any machine.
    pub fn new(run_time: Duration) -> Self {
        Self::taking(RunTime::AtUnitSpeed(run_time))
    }

    /// Takes as long as the closure says on each machine, whatever that machine's speed, and may
    /// not run where it says `None`. Each plan asks anew, so machines that join later are covered.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let train = allotment::JobSpec::from_fn(|machine: &String| {
    ///     machine.starts_with("gpu").then_some(Duration::from_secs(40))
    /// });
    /// ```
    pub fn from_fn(run_time: impl Fn(&M) -> Option<Duration> + Send + Sync + 'static) -> Self {
        Self::taking(RunTime::ByMachine(Arc::new(run_time)))
    }

    fn taking(run_time: RunTime<M>) -> Self {
        Self { run_time, deadline: Duration::MAX, may_be_late: false, weight: 1 }
    }

    /// Sets the time by which it must end. A plan that cannot meet it leaves the job out.
    #[must_use]
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, may_be_late: false, ..self }
    }

    /// Sets the time by which it should end. A plan that cannot meet it runs the job after the
    /// others, marked late, where it makes no other job late. Once the time has passed, the job
    /// waits its turn among those without a deadline.
    #[must_use]
    pub fn with_soft_deadline(self, deadline: Duration) -> Self {
        Self { deadline, may_be_late: true, ..self }
    }

    /// Sets what finishing it on time is worth when not every job fits.
    #[must_use]
    pub fn with_weight(self, weight: u32) -> Self {
        Self { weight, ..self }
    }
}

/// A slot of a machine, with a time whose meaning the [`State`] gives.
#[derive(Clone, Debug)]
pub(super) struct Seat<M> {
    pub(super) machine: M,
    pub(super) slot: usize,
    pub(super) time: Duration,
}

#[derive(Clone, Debug)]
pub(super) enum State<M> {
    Unplanned,
    /// Waits for this seat of the last plan, and was to end at its time.
    Planned(Seat<M>),
    /// Started in this seat at its time.
    Running(Seat<M>),
}

#[derive(Clone, Debug)]
pub(super) struct JobEntry<M> {
    pub(super) spec: JobSpec<M>,
    pub(super) pin: Option<M>,
    pub(super) state: State<M>,
}

impl<M> JobEntry<M> {
    pub(super) fn running(&self) -> Option<&Seat<M>> {
        if let State::Running(seat) = &self.state { Some(seat) } else { None }
    }

    pub(super) fn planned(&self) -> Option<&Seat<M>> {
        if let State::Planned(seat) = &self.state { Some(seat) } else { None }
    }

    /// Whether its deadline is soft and has passed.
    pub(super) fn is_overdue(&self, now: Duration) -> bool {
        self.spec.may_be_late && self.spec.deadline < now
    }
}

impl<M: Ord> JobEntry<M> {
    /// How long it takes on this machine; `None` if it may not run there.
    pub(super) fn run_time<J>(&self, id: &M, machine: &MachineEntry<J>) -> Option<Duration> {
        if self.pin.as_ref().is_some_and(|pin| pin != id) {
            return None;
        }
        match &self.spec.run_time {
            RunTime::AtUnitSpeed(work) => Some(machine.offer.time_for(*work)),
            RunTime::ByMachine(run_time) => run_time(id),
        }
    }
}

/// When a running job is expected to end. One that overruns is given as long again as it has
/// overrun, and at least a tenth of its estimate, so the queue behind it drains to other machines.
pub(super) fn expected_end(started: Duration, estimate: Duration, now: Duration) -> Duration {
    let due = started.saturating_add(estimate);
    let remaining = match now.checked_sub(due) {
        Some(overrun) => overrun.max(estimate / 10).max(Duration::from_nanos(1)),
        None => due - now,
    };
    now.saturating_add(remaining.min(HORIZON))
}
