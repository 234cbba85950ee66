//! Ways to say one problem that change neither its best schedule nor its value.

use allotment_core::{
    Job, JobId, Machine, MachineId, Mapping, ModeId, Problem, ResourceId, RunTime, Ticks,
};

use super::super::shapes::Draw;
use super::shapes::{Shape, Stages};

pub(crate) struct Wording {
    pub(crate) name: &'static str,
    pub(crate) problem: Problem,
    /// Each of its times is this many times that of the plain wording.
    pub(crate) scale: u64,
}

/// The wordings that differ, the plain one first. No good schedule ends after `horizon`.
pub(crate) fn wordings(shape: &Shape, jobs: u64, seed: u64, horizon: Ticks) -> Vec<Wording> {
    let make = |stages| shape.1(jobs, stages, &mut Draw::new(seed)).problem;
    let plain = make(Stages::Machines);
    let changed = |change| {
        let builder = plain.map(&Rewording { problem: &plain, change });
        let builder =
            if change == Change::Licence { builder.shared(spare(), jobs) } else { builder };
        builder.build().expect("a valid wording")
    };
    let has_whole_durations =
        plain.machines().iter().all(|machine| machine.speed().as_ratio().0 == 1);
    let all = [
        ("plain", plain.clone(), 1),
        ("stages as slots", make(Stages::Slots), 1),
        ("stages as resources", make(Stages::Resources), 1),
        ("a far deadline", changed(Change::Deadline(horizon)), 1),
        ("a far end of windows", changed(Change::Window(horizon)), 1),
        ("a spare licence", changed(Change::Licence), 1),
        ("in reverse", changed(Change::Reversed), 1),
        (
            "in seconds",
            if has_whole_durations { changed(Change::Scale(60)) } else { plain.clone() },
            60,
        ),
    ];
    let differs = |(name, problem, _): &(_, Problem, _)| *name == "plain" || *problem != plain;
    all.into_iter()
        .filter(differs)
        .map(|(name, problem, scale)| Wording { name, problem, scale })
        .collect()
}

fn spare() -> ResourceId {
    ResourceId::new(20)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Deadline(Ticks),
    Window(Ticks),
    Licence,
    Reversed,
    Scale(u64),
}

struct Rewording<'a> {
    problem: &'a Problem,
    change: Change,
}

impl Rewording<'_> {
    fn scaled(&self, time: Ticks) -> Ticks {
        if let Change::Scale(scale) = self.change { scale * time } else { time }
    }

    fn ordered<T>(&self, items: impl DoubleEndedIterator<Item = T>) -> Vec<T> {
        if self.change == Change::Reversed { items.rev().collect() } else { items.collect() }
    }
}

impl Mapping for Rewording<'_> {
    fn machines(&self, problem: &Problem) -> Vec<MachineId> {
        self.ordered(problem.machine_ids())
    }

    fn jobs(&self, problem: &Problem) -> Vec<(JobId, Option<ModeId>)> {
        self.ordered(problem.job_ids().map(|job| (job, None)))
    }

    fn opening(&self, time: Ticks) -> Ticks {
        self.scaled(time)
    }

    fn closing(&self, time: Ticks) -> Ticks {
        self.scaled(time)
    }

    fn fixed_start(&self, time: Ticks) -> Option<Ticks> {
        Some(self.scaled(time))
    }

    fn wait(&self, time: Ticks) -> Ticks {
        self.scaled(time)
    }

    fn run_time(&self, _: JobId, _: ModeId, run_time: RunTime) -> RunTime {
        run_time.map(|size| self.scaled(size))
    }

    fn machine(&self, _: MachineId, machine: Machine) -> Machine {
        if let Change::Window(until) = self.change {
            machine.with_window(0, until)
        } else {
            machine
        }
    }

    fn job(&self, id: JobId, job: Job) -> Job {
        match self.change {
            Change::Deadline(far) => job.with_deadline(self.problem.deadline(id).unwrap_or(far)),
            Change::Licence => job.with_need(spare(), 1),
            _ => job,
        }
    }
}
