//! How early each job could run if nothing but its own predecessors were in its way.

use super::LikeMachines;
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
        Self::among(problem, job, problem.durations(job), ready_on)
    }

    fn among(
        problem: &Problem,
        job: JobId,
        durations: impl Iterator<Item = (MachineId, Ticks)>,
        ready_on: impl Fn(MachineId) -> Ticks,
    ) -> Self {
        let never = Ticks::MAX;
        let mut best =
            Self { ready: never, start: never, end: never, machine: None, end_elsewhere: never };
        let fixed = problem.fixed_start(job);
        for (machine, duration) in durations {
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
    let hosts = problem.machines();
    let like = LikeMachines::new(problem, |id| {
        (hosts[id.index()].windows(), hosts[id.index()].first_free())
    });
    let mut near = Vec::new();
    for job in problem.topological_order() {
        let links = problem.predecessors(job);
        let ready_on = |machine| {
            let arrivals = links.iter().map(|link| times[link.job.index()].arrives(machine, link));
            arrivals.fold(problem.release_on(job, machine), Ticks::max)
        };
        // It may be ready sooner where its data is. Two others show its end and its end elsewhere.
        near.clear();
        near.extend(links.iter().filter_map(|link| times[link.job.index()].machine));
        near.extend(problem.inputs(job).iter().map(|input| input.0));
        near.sort_unstable();
        near.dedup();
        times[job.index()] = match like.sample(job, &near, 2) {
            Some(durations) => Earliest::among(problem, job, durations, ready_on),
            None => Earliest::of(problem, job, ready_on),
        };
    }
    times
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Job, Machine, Speed};

    #[test]
    fn like_machines_give_the_times_that_asking_each_gives() {
        let machine = |at: u64| {
            let machine = Machine::new().with_speed(Speed::ratio(1 + at % 2, 1));
            machine.with_busy_until([3 * u64::from(at.is_multiple_of(5))])
        };
        let problem = |is_row: bool| {
            let job = |at: usize| {
                let work = 2 * (1 + at as u64 * 7 % 11);
                let row = (0..12).map(|machine| work / (1 + machine % 2));
                let job = if is_row { Job::with_durations(row) } else { Job::with_work(work) };
                let job = job.with_input(MachineId::new(at * 5 % 12), at as u64 % 4 * 9);
                (0..at).filter(|it| (at + it).is_multiple_of(3)).fold(job, |job, it| {
                    job.after_link(Link::new(JobId::new(it)).with_transfer(it as u64 % 6 * 4))
                })
            };
            Problem::builder((0..12).map(machine)).jobs((0..20).map(job)).build().unwrap()
        };
        let [sampled, asked] = [false, true].map(|is_row| {
            let times = earliest_times(&problem(is_row));
            Vec::from_iter(times.iter().map(|it| [it.ready, it.start, it.end, it.end_elsewhere]))
        });
        assert_eq!(sampled, asked);
    }
}
