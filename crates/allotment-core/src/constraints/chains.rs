//! How early each job could run if nothing but its own predecessors were in its way.

use crate::{JobId, Link, MachineId, Problem, Ticks};

/// Times that no schedule beats. They are `Ticks::MAX` if the job fits in no window, or cannot
/// keep its fixed start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Earliest {
    /// When its release and its predecessors first let it start on some machine.
    pub(crate) ready: Ticks,
    pub(crate) start: Ticks,
    pub(crate) end: Ticks,
    /// Where it ends first.
    machine: Option<MachineId>,
    end_elsewhere: Ticks,
}

impl Earliest {
    /// For a job that is ready on each machine at the time given.
    pub(crate) fn of(problem: &Problem, job: JobId, ready_on: impl Fn(MachineId) -> Ticks) -> Self {
        let never = Ticks::MAX;
        let mut best =
            Self { ready: never, start: never, end: never, machine: None, end_elsewhere: never };
        let fixed = problem.fixed_start(job);
        for (machine, duration) in problem.durations(job) {
            let ready = ready_on(machine);
            let is_beaten =
                ready >= best.start && ready.saturating_add(duration) >= best.end_elsewhere;
            if is_beaten || !problem.meets_needs(job, machine) {
                continue;
            }
            best.ready = best.ready.min(ready);
            let host = &problem.machines()[machine.index()];
            let ready = ready.max(host.first_free()).max(fixed.unwrap_or(0));
            let start = host.first_in_window(ready, duration);
            let Some(start) = start.filter(|&start| fixed.is_none_or(|fixed| start == fixed))
            else {
                continue;
            };
            best.start = best.start.min(start);
            best.end_elsewhere = best.end_elsewhere.min(best.end.max(start + duration));
            if start + duration < best.end {
                (best.end, best.machine) = (start + duration, Some(machine));
            }
        }
        best
    }

    /// When its result can be on this machine.
    fn arrives(&self, machine: MachineId, link: &Link) -> Ticks {
        match self.machine == Some(machine) {
            true => self.end.saturating_add(link.lag),
            false => (self.end_elsewhere.saturating_add(link.lag))
                .min(self.end.saturating_add(link.transfer)),
        }
    }
}

/// By job.
pub(crate) fn earliest_times(problem: &Problem) -> Vec<Earliest> {
    let unset = Earliest { ready: 0, start: 0, end: 0, machine: None, end_elsewhere: 0 };
    let mut times = vec![unset; problem.job_count()];
    for job in problem.topological_order() {
        times[job.index()] = Earliest::of(problem, job, |machine| {
            let links = problem.predecessors(job).iter();
            let arrivals = links.map(|link| times[link.job.index()].arrives(machine, link));
            arrivals.fold(problem.release_on(job, machine), Ticks::max)
        });
    }
    times
}
