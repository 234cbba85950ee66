//! The common factor of the times, and the limits in time that lie beyond the schedule.

use allotment_core::{JobId, Machine, Ticks, Window};
use num_integer::Integer;

use crate::sequencing::model::{Instance, NEVER};

#[derive(Debug)]
pub(crate) struct Times {
    /// The real ticks in one of the presolved problem.
    pub(crate) unit: Ticks,
    horizon: Ticks,
    /// No schedule that ends by this time can break a limit that is dropped.
    pub(crate) safe_until: Ticks,
}

impl Times {
    pub(super) fn new(instance: &Instance, horizon: Ticks) -> Self {
        let mut times = Self { unit: common_factor(instance), horizon, safe_until: NEVER };
        let deadlines = instance.live_jobs().filter_map(|job| times.far_limit(instance, job));
        let machines = instance.problem.machines().iter();
        let closings =
            machines.filter_map(|machine| machine.windows()[times.last_window(machine)?].until);
        times.safe_until = deadlines.chain(closings).min().unwrap_or(NEVER);
        times
    }

    pub(super) fn changes_any(&self) -> bool {
        self.unit > 1 || self.safe_until != NEVER
    }

    /// The makespan up to which the job is sure to meet its deadline, if that is past the horizon.
    pub(super) fn far_limit(&self, instance: &Instance, job: usize) -> Option<Ticks> {
        let data = &instance.jobs[job];
        let deadline =
            instance.problem.deadline(JobId::new(job)).filter(|&it| data.earliest_end <= it)?;
        Some(deadline.saturating_add(data.tail).min(NEVER - 1))
            .filter(|&limit| limit >= self.horizon)
    }

    /// The position of the window that is open at the horizon.
    fn last_window(&self, machine: &Machine) -> Option<usize> {
        let holds = |window: &Window| {
            window.from < self.horizon && window.until.is_none_or(|until| until >= self.horizon)
        };
        machine.windows().iter().position(holds)
    }

    /// The copy of the real machine, whose window at the horizon never closes.
    pub(super) fn without_far_windows(&self, real: &Machine, copy: Machine) -> Machine {
        let Some(last) = self.last_window(real) else { return copy };
        let window = |(at, real): (usize, &Window)| {
            let (from, until) = (real.from.div_ceil(self.unit), real.until.filter(|_| at < last));
            Window::new(from, until.map(|until| from.max(until / self.unit)))
        };
        copy.with_windows(real.windows()[..=last].iter().enumerate().map(window))
    }
}

/// Of all times but those by which something must end, which can be rounded down.
fn common_factor(instance: &Instance) -> Ticks {
    let problem = instance.problem;
    let of_jobs = instance.live_jobs().flat_map(|job| {
        let (data, id) = (&instance.jobs[job], JobId::new(job));
        let work = problem.work(id);
        // Some speeds round the duration, and the fastest and the slowest show that.
        let last = instance.modes(job).len() - 1;
        let modes = (0..=last).step_by(if data.modes.is_row() { 1 } else { last.max(1) });
        let waits = data.predecessors.iter().flat_map(|link| [link.lag, link.transfer]);
        let inputs = problem.inputs(id).iter().map(|input| input.1);
        let due = Some(data.due).filter(|&due| due != NEVER);
        modes
            .map(move |at| instance.mode(job, at).1)
            .chain(work)
            .chain(due)
            .chain([data.release])
            .chain(waits)
            .chain(inputs)
    });
    let of_machines = problem.machines().iter().flat_map(|machine| {
        let openings = machine.windows().iter().map(|window| window.from);
        openings
            .chain(machine.busy_times().iter().copied())
            .chain(machine.holds().iter().map(|hold| hold.until))
    });
    let tables = problem.machine_ids().filter_map(|machine| problem.setups(machine));
    let setups = tables.flat_map(|table| table.entries().map(|entry| entry.2));
    let mut times = of_jobs
        .chain(of_machines)
        .chain(problem.shared_holds().iter().map(|hold| hold.until))
        .chain(setups);
    let factor = times
        .try_fold(0, |factor: Ticks, time| Some(factor.gcd(&time)).filter(|&factor| factor != 1));
    factor.unwrap_or(1).max(1)
}
