//! Exact search: every order of starts, with every choice of machines.
//!
//! Some best schedule has each job at the earliest start that the jobs before it allow, so only
//! lists whose starts never fall are followed. Every node is also a schedule, with the rest left out.

use allotment_core::{Feature, Features, Meter, Ticks};

use super::incumbent::Incumbent;
use super::model::{Instance, Run, Tally, Timetable};
use super::tuning::work;

/// With set-ups, the earliest start of each job in turn need not lead to a best schedule.
pub(super) const TAKES: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::FixedStarts,
]);

/// Returns whether the search was completed, which proves the incumbent best. It may use the budget
/// up to the share `until`.
pub(super) fn prove(incumbent: &mut Incumbent, meter: &mut Meter, until: f64) -> bool {
    let instance = incumbent.instance;
    let mut search = Search {
        instance,
        timetables: vec![Timetable::new(instance); instance.order.len() + 1],
        runs: vec![Run::OUT; instance.jobs.len()],
        earliest_ends: vec![0; instance.jobs.len()],
        jobs_on: vec![0; instance.machine_count()],
        twins: twins(instance),

        until,
        incumbent,
        meter,
    };
    search.branch(0, (0, 0), Tally::default()) || search.incumbent.is_proved()
}

/// By machine, the last one before it that no job can tell from it.
fn twins(instance: &Instance) -> Vec<Option<usize>> {
    let machines = instance.problem.machines();
    let view = |job, machine| {
        (
            instance.duration_on(job, machine),
            instance.release_on(job, machine),
            instance.move_cost(job, machine),
        )
    };
    let are_twins = |a: usize, b: usize| {
        machines[a] == machines[b] && instance.live_jobs().all(|job| view(job, a) == view(job, b))
    };
    (0..machines.len())
        .map(|machine| (0..machine).rfind(|&other| are_twins(other, machine)))
        .collect()
}

struct Search<'s, 'a> {
    instance: &'a Instance<'a>,
    incumbent: &'s mut Incumbent<'a>,
    meter: &'s mut Meter,
    until: f64,
    /// By depth.
    timetables: Vec<Timetable<'a>>,
    runs: Vec<Run>,
    earliest_ends: Vec<Ticks>,
    jobs_on: Vec<u32>,
    twins: Vec<Option<usize>>,
}

impl Search<'_, '_> {
    /// The next job's start and rank must be at least `floor`. Returns false if it was cut short.
    fn branch(&mut self, depth: usize, floor: (Ticks, u32), placed: Tally) -> bool {
        let (children, bound) = self.children(depth, floor, placed);
        let work =
            self.timetables[depth].take_work() + work::JOB * self.instance.order.len() as u64;
        if !self.meter.spend(work) || !self.incumbent.goes_on(self.meter, self.until) {
            return false;
        }
        if children.is_empty() {
            self.incumbent.offer_runs(&self.runs);
        }
        for (job, run) in children {
            if bound.score() >= self.incumbent.best.score {
                break;
            }
            let (above, below) = self.timetables.split_at_mut(depth + 1);
            below[0].copy_from(&above[depth], 0);
            below[0].book(job, run);
            let mut placed = placed;
            placed.add(self.instance, job, run);
            self.runs[job] = run;
            self.jobs_on[run.machine()] += 1;
            let is_complete =
                self.branch(depth + 1, (run.start, self.instance.jobs[job].rank + 1), placed);
            self.jobs_on[run.machine()] -= 1;
            self.runs[job] = Run::OUT;
            if !is_complete {
                return false;
            }
        }
        true
    }

    /// The runs that may come next, and a bound on the score below this node. A schedule there
    /// either places every job that still can be, or loses more, so its cost does not matter.
    fn children(
        &mut self,
        depth: usize,
        floor: (Ticks, u32),
        mut bound: Tally,
    ) -> (Vec<(usize, Run)>, Tally) {
        let (instance, timetable, mut children) =
            (self.instance, &mut self.timetables[depth], Vec::new());
        for job in instance.live_jobs().filter(|&job| !self.runs[job].is_placed()) {
            let data = &instance.jobs[job];
            let before = data.predecessors.iter().map(|link| link.job.index());
            let waits_until = before
                .filter(|&other| !self.runs[other].is_placed())
                .map(|other| self.earliest_ends[other])
                .max();
            let mut best = Run::OUT;
            for (machine, duration) in instance.modes(job) {
                let ready = waits_until.map_or_else(
                    || instance.ready_on(job, machine, &self.runs),
                    |end| end.max(data.head),
                );
                let Some(latest) = data.latest_start(duration) else {
                    continue;
                };
                let mut earliest = |ready| {
                    Some(ready)
                        .filter(|&ready| ready <= latest)
                        .map(|ready| timetable.earliest(job, machine, duration, ready, latest))
                        .filter(|&start| start <= latest)
                };
                let Some(mut start) = earliest(ready) else { continue };
                if start < floor.0 {
                    // Later jobs cannot take this room away, so the job would start too early for ever.
                    let Some(later) = earliest(floor.0).filter(|_| start + duration > floor.0)
                    else {
                        continue;
                    };
                    start = later;
                } else if waits_until.is_none()
                    && (start, data.rank) >= floor
                    && self.twins[machine].is_none_or(|twin| self.jobs_on[twin] > 0)
                {
                    children.push((job, Run::new(machine, start, duration)));
                }
                if start + duration < best.end {
                    best = Run::new(machine, start, duration);
                }
            }
            self.earliest_ends[job] = best.end;
            bound.add_end(instance, job, best.end);
        }
        children.sort_unstable_by_key(|&(job, run)| (run.start, run.end, job));
        (children, bound)
    }
}
