//! A problem as the solvers see it.

use allotment_core::{JobId, Lane, MachineId, Problem, Ticks};
use num_integer::gcd;

use super::speed_bands::{MOST_BANDS, SpeedBands};
use super::{MachineClasses, has_row, is_one_number};

/// Marks a machine on which a job may not run, in a row of the problem.
pub(crate) const INELIGIBLE: Ticks = Ticks::MAX;
/// Work units to look up one job's duration on one class and do a little with it.
pub(crate) const CELL_WORK: u64 = 3;
const MOST_GRAIN_WORK: u64 = 1_000_000;

#[derive(Debug)]
pub(crate) struct Instance<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) lanes: &'a [Lane],
    pub(crate) classes: MachineClasses,
    /// `None` unless there are many classes, and jobs of one number.
    pub(crate) bands: Option<SpeedBands>,
    /// The work that the fastest machine does in a tick.
    pub(crate) top_speed: f64,
    /// Divides every duration and opening time, and so every end.
    pub(crate) grain: Ticks,
    /// When the last lane that closes does so.
    last_close: Ticks,
    /// Whether a lane never closes.
    is_endless: bool,
}

impl<'a> Instance<'a> {
    pub(crate) fn new(problem: &'a Problem, classes: MachineClasses) -> Self {
        let lanes = problem.lanes();
        let closes = lanes.iter().map(|lane| lane.closes).filter(|&closes| closes < Ticks::MAX);
        let last_close = closes.max().unwrap_or(0);
        let is_endless = classes.all.iter().any(|class| class.is_endless);
        let has_bands = classes.all.len() > MOST_BANDS
            && problem.job_ids().any(|job| is_one_number(problem, job));
        let bands = has_bands.then(|| SpeedBands::new(problem, &classes));
        let speeds = problem.machines().iter().map(|machine| machine.speed().as_ratio());
        let top_speed = speeds.map(|(work, ticks)| work as f64 / ticks as f64).fold(0.0, f64::max);
        let mut instance =
            Self { problem, lanes, classes, bands, top_speed, grain: 1, last_close, is_endless };
        let mut grain = instance.lanes.iter().map(|lane| lane.opens).fold(0, gcd);
        let mut cells = 0;
        for job in problem.job_ids() {
            if grain == 1 {
                break;
            }
            match problem.fixed_duration(job) {
                Some(duration) => grain = gcd(grain, duration),
                None => cells += instance.for_each_class(job, |_, ticks| grain = gcd(grain, ticks)),
            }
            // On many speeds, a grain is not worth a look at every pair of job and speed.
            if has_bands && cells > MOST_GRAIN_WORK {
                grain = 1;
            }
        }
        instance.grain = grain.max(1);
        instance
    }

    #[inline]
    pub(crate) fn class_count(&self) -> usize {
        self.classes.all.len()
    }

    #[inline]
    pub(crate) fn class_of(&self, lane: u32) -> usize {
        self.classes.of_machine[self.lanes[lane as usize].machine.index()] as usize
    }

    /// The job's work, if that gives its duration on every machine.
    #[inline]
    pub(crate) fn common_work(&self, job: JobId) -> Option<u64> {
        self.problem.work(job).filter(|_| self.problem.runs_anywhere(job))
    }

    /// The job's deadline; `Ticks::MAX` if it has none.
    #[inline]
    pub(crate) fn due(&self, job: JobId) -> Ticks {
        self.problem.deadline(job).unwrap_or(Ticks::MAX)
    }

    /// When the job must end, by its deadline, the horizon or because all its machines leave.
    #[inline]
    pub(crate) fn latest_end(&self, job: JobId, horizon: Ticks) -> Ticks {
        let due = self.due(job).min(horizon);
        if due <= self.last_close || horizon < Ticks::MAX {
            return due;
        }
        let machines = || self.problem.durations(job).map(|(machine, _)| machine.index());
        let class = |machine: usize| &self.classes.all[self.classes.of_machine[machine] as usize];
        let endless = self.is_endless
            && (!has_row(self.problem, job) || machines().any(|machine| class(machine).is_endless));
        if endless { due } else { self.last_close }
    }

    /// Whether no job has a deadline and no lane closes.
    pub(crate) fn is_unlimited(&self) -> bool {
        !self.problem.has_deadlines() && self.lanes.iter().all(|lane| lane.closes == Ticks::MAX)
    }

    /// Whether every job is an amount of work that may run anywhere, and the speeds differ.
    pub(crate) fn has_speeds_alone(&self) -> bool {
        let (problem, machines) = (self.problem, self.problem.machines());
        machines.iter().any(|machine| machine.speed() != machines[0].speed())
            && problem
                .job_ids()
                .all(|job| problem.work(job).is_some() && problem.runs_anywhere(job))
    }

    /// When the last lane closes; `Ticks::MAX` if one never does.
    pub(crate) fn last_end(&self) -> Ticks {
        if self.is_endless { Ticks::MAX } else { self.last_close }
    }

    /// The job's duration in a lane in which it may run.
    #[inline]
    pub(crate) fn ticks(&self, job: JobId, lane: u32) -> Ticks {
        self.ticks_on(job, self.lanes[lane as usize].machine)
    }

    /// The job's duration on a machine on which it may run.
    #[inline]
    pub(crate) fn ticks_on(&self, job: JobId, machine: MachineId) -> Ticks {
        let duration = self.problem.duration(job, machine);
        debug_assert!(duration.is_some());
        duration.unwrap_or(0)
    }

    /// Visits the classes on which the job may run, in order, with its duration on each. Returns
    /// the work units that this took.
    #[inline]
    pub(crate) fn for_each_class(&self, job: JobId, mut visit: impl FnMut(usize, Ticks)) -> u64 {
        let (classes, mut cells) = (&self.classes, 2);
        if let Some(row) = self.problem.dense_durations(job) {
            cells += classes.all.len() as u64;
            for (at, class) in classes.all.iter().enumerate() {
                if row[class.machine.index()] != INELIGIBLE {
                    visit(at, row[class.machine.index()]);
                }
            }
        } else if !is_one_number(self.problem, job) || self.width(job) < classes.all.len() {
            self.problem.durations(job).for_each(|(machine, duration)| {
                cells += 1;
                let class = classes.of_machine[machine.index()] as usize;
                if classes.all[class].machine == machine {
                    visit(class, duration);
                }
            });
        } else {
            for (at, class) in classes.all.iter().enumerate() {
                cells += 1;
                if let Some(duration) = self.problem.duration(job, class.machine) {
                    visit(at, duration);
                }
            }
        }
        cells * CELL_WORK
    }

    /// At most how many classes the job may run on.
    #[inline]
    pub(crate) fn width(&self, job: JobId) -> usize {
        let listed = has_row(self.problem, job).then(|| self.problem.durations(job).size_hint().1);
        listed.flatten().unwrap_or(usize::MAX).min(self.class_count())
    }

    /// The speed bands, if they spare this job a look at many classes.
    #[inline]
    pub(crate) fn bands_for(&self, job: JobId) -> Option<&SpeedBands> {
        self.bands
            .as_ref()
            .filter(|it| is_one_number(self.problem, job) && it.count < self.width(job))
    }

    /// As `for_each_class`, but it may skip classes on which the job, if alone, does no better than
    /// on another.
    #[inline]
    pub(crate) fn for_each_dominant(&self, job: JobId, mut visit: impl FnMut(usize, Ticks)) -> u64 {
        let Some(bands) = self.bands_for(job) else { return self.for_each_class(job, visit) };
        for class in bands.dominant.iter().map(|&class| class as usize) {
            if let Some(duration) = self.problem.duration(job, self.classes.all[class].machine) {
                visit(class, duration);
            }
        }
        (2 + bands.dominant.len() as u64) * CELL_WORK
    }

    /// As `for_each_class`, for those in which the job alone ends by its deadline and the horizon.
    #[inline]
    pub(crate) fn for_each_fit(
        &self,
        job: JobId,
        horizon: Ticks,
        mut visit: impl FnMut(usize, Ticks),
    ) -> u64 {
        let due = self.due(job).min(horizon);
        self.for_each_class(job, |class, duration| {
            if self.classes.all[class].earliest_end(duration).is_some_and(|end| end <= due) {
                visit(class, duration);
            }
        })
    }

    /// The lane's ticks before `time` that jobs can fill.
    #[inline]
    pub(crate) fn lane_room(&self, lane: u32, time: Ticks) -> Ticks {
        let lane = &self.lanes[lane as usize];
        let length = lane.closes.min(time).saturating_sub(lane.opens);
        if self.grain == 1 { length } else { length - length % self.grain }
    }

    /// The class's ticks before `time` that jobs can fill.
    pub(crate) fn class_room(&self, class: usize, time: Ticks) -> u128 {
        self.classes.all[class]
            .lanes
            .iter()
            .map(|&lane| u128::from(self.lane_room(lane, time)))
            .sum()
    }

    /// Sorts jobs by deadline, and keeps the order of equals.
    pub(crate) fn sort_by_due(&self, jobs: &mut [JobId]) {
        if self.problem.has_deadlines() {
            jobs.sort_by_cached_key(|&job| self.due(job));
        }
    }
}
