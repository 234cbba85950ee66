//! Presolve: one form for the many ways of saying a problem, without the rules that do not bind.
//!
//! Only the searches see that form. What they find is decoded again on the real problem, and no
//! bound rests on it. So a rule that is dropped in vain costs time, but never a wrong answer.

mod lanes;
mod times;

use std::cell::Cell;

use allotment_core::{
    Feature, Features, Job, JobId, Machine, MachineId, Mapping, Meter, ModeId, Problem, RunTime,
    Ticks,
};

use self::lanes::Lanes;
use self::times::Times;
use super::incumbent::Incumbent;
use super::model::{Instance, Run, Score, Solution, Timetable};
use super::tuning::presolve::WORK_PER_JOB;

const TAKES: Features = Features::BASIC.with(&[
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::FixedStarts,
    Feature::Setups,
]);

/// How far presolve goes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    /// Deadlines and ends of windows are dropped if no schedule that ends by then meets them.
    pub(super) horizon: Ticks,
    /// Whether a job keeps only the resource of which it takes the largest share.
    pub(super) drops_resources: bool,
}

/// A problem with the same jobs.
#[derive(Debug)]
pub(super) struct Presolved {
    pub(super) problem: Problem,
    pub(super) times: Times,
    lanes: Option<Lanes>,
}

impl Presolved {
    /// `None` if there is nothing to change, or it would take more than `most_work`.
    pub(super) fn new(
        incumbent: &Incumbent,
        scope: Scope,
        most_work: f64,
        meter: &mut Meter,
    ) -> Option<Self> {
        let (instance, work) =
            (incumbent.instance, WORK_PER_JOB * incumbent.instance.jobs.len() as u64);
        // An instance with move costs or softened deadlines says more than its problem does.
        let says_more =
            instance.charges_moves() || instance.objective != instance.problem.objective();
        if !instance.problem.has_only(TAKES) || says_more || work as f64 > most_work {
            return None;
        }
        let times = Times::new(instance, scope.horizon);
        let lanes = Lanes::new(instance, &times, scope.drops_resources, most_work, meter);
        if lanes.is_none() && !times.changes_any() {
            return None;
        }
        meter.spend(work);
        let rewriting =
            Rewriting { instance, times: &times, lanes: lanes.as_ref(), copied: Cell::new(0) };
        let problem = instance.problem.map(&rewriting).build().ok()?;
        Some(Self { problem, times, lanes })
    }

    /// Whether it lacks a resource that might bind.
    pub(super) fn has_dropped_resources(&self) -> bool {
        self.lanes.as_ref().is_some_and(|lanes| lanes.has_dropped_resources)
    }

    /// A schedule of the real problem, as hints for this one.
    pub(super) fn hints(&self, real: &Solution) -> Vec<Option<Run>> {
        let hint = |(job, run): (usize, &Run)| {
            let machine = self
                .lanes
                .as_ref()
                .map_or(Some(run.machine()), |it| it.merged(job, run.machine()))?;
            let (start, end) = (run.start / self.times.unit, run.end / self.times.unit);
            run.is_placed().then_some(Run { machine: machine as u32, start, end, ..*run })
        };
        real.runs.iter().enumerate().map(hint).collect()
    }

    /// A schedule of this problem, as hints for the real one.
    pub(super) fn real_hints(&self, own: &Incumbent, real: &Instance) -> Vec<Option<Run>> {
        let mut hints = vec![None; real.jobs.len()];
        for entry in own.best.schedule(own.instance).placed() {
            let (job, mut run) = (entry.job.index(), Run::of(entry));
            (run.start, run.end) = (run.start * self.times.unit, run.end * self.times.unit);
            if let Some(lanes) = &self.lanes {
                run.machine = lanes
                    .real(run.machine(), entry.slot)
                    .unwrap_or_else(|| real.mode(job, 0).0) as u32;
            }
            hints[job] = Some(run);
        }
        hints
    }

    /// What a score here is in the real problem.
    pub(super) fn real_score(&self, own: Score) -> Score {
        Score { cost: own.cost.saturating_mul(self.times.unit.into()), ..own }
    }
}

/// Whether the real problem has the resources for all these runs.
pub(super) fn has_room_for(real: &Instance, hints: &[Option<Run>], meter: &mut Meter) -> bool {
    let mut timetable = Timetable::new(real);
    let mut runs = hints.iter().enumerate().filter_map(|(job, run)| Some((job, (*run)?)));
    let fits = runs.all(|(job, run)| {
        let duration = run.end - run.start;
        let fits =
            real.duration_on(job, run.machine()) == Some(duration) && timetable.has_room(job, run);
        if fits {
            timetable.book(job, Run { slot: Run::ANY_SLOT, ..run });
        }
        fits
    });
    meter.spend(timetable.take_work());
    fits
}

struct Rewriting<'s> {
    instance: &'s Instance<'s>,
    times: &'s Times,
    lanes: Option<&'s Lanes>,
    /// The machines that are copied so far. One real machine may give several.
    copied: Cell<usize>,
}

impl Mapping for Rewriting<'_> {
    fn machines(&self, problem: &Problem) -> Vec<MachineId> {
        self.lanes.map_or_else(|| problem.machine_ids().collect(), Lanes::originals)
    }

    fn opening(&self, time: Ticks) -> Ticks {
        time.div_ceil(self.times.unit)
    }

    fn closing(&self, time: Ticks) -> Ticks {
        time / self.times.unit
    }

    fn fixed_start(&self, time: Ticks) -> Option<Ticks> {
        Some(time / self.times.unit)
    }

    fn wait(&self, time: Ticks) -> Ticks {
        time.div_ceil(self.times.unit)
    }

    fn run_time(&self, _: JobId, _: ModeId, run_time: RunTime) -> RunTime {
        run_time.map(|size| size.div_ceil(self.times.unit))
    }

    fn machine(&self, id: MachineId, machine: Machine) -> Machine {
        let real = &self.instance.problem.machines()[id.index()];
        let machine = self.times.without_far_windows(real, machine);
        let at = self.copied.replace(self.copied.get() + 1);
        self.lanes.into_iter().fold(machine, |machine, lanes| lanes.machine(at, machine))
    }

    fn job(&self, id: JobId, job: Job) -> Job {
        let job = match self.times.far_limit(self.instance, id.index()) {
            Some(_) => job.with_deadline(None),
            None => job,
        };
        self.lanes.into_iter().fold(job, |job, lanes| lanes.job(self.instance.problem, id, job))
    }
}
