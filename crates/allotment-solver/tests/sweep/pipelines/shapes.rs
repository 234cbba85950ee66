//! Seeded pipelines of many shapes, at any size.

use allotment_core::{
    BudgetId, FamilyId, Job, JobId, Machine, Mode, Objective, Problem, ProblemBuilder, ResourceId,
    Setups, Speed, TagId, Ticks,
};

use super::super::shapes::Draw;

/// How the workers of a stage are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stages {
    Machines,
    Slots,
    /// As the resources of one machine.
    Resources,
}

/// A problem, with the jobs of each sample or build. Every job comes after its predecessors.
pub(crate) struct Pipeline {
    pub(crate) problem: Problem,
    pub(crate) units: Vec<Vec<JobId>>,
}

/// A name, and what makes a pipeline of about so many jobs.
pub(crate) type Shape = (&'static str, fn(u64, Stages, &mut Draw) -> Pipeline);

pub(crate) const SHAPES: [Shape; 17] = [
    ("flow line", |jobs, stages, draw| {
        Maker::staged(stages, &[1; 5]).chains(jobs / 5, |_| line(stages, 0..5, draw))
    }),
    ("flow line, response", |jobs, stages, draw| {
        let maker = Maker::staged(stages, &[1; 4]).with(Objective::Response);
        maker.chains(jobs / 4, |_| worth(line(stages, 0..4, draw), draw.between(1, 5)))
    }),
    ("wide stages", |jobs, stages, draw| {
        Maker::staged(stages, &[3, 4, 3, 3]).chains(jobs / 4, |_| line(stages, 0..4, draw))
    }),
    ("wide stages, tardiness", |jobs, stages, draw| {
        Maker::staged(stages, &[2, 3, 2]).with(Objective::Tardiness).chains(jobs / 3, |_| {
            let mut steps = line(stages, 0..3, draw);
            steps[2] = steps[2].clone().with_deadline(draw.between(0, 5 * jobs));
            steps
        })
    }),
    ("skipped stages", |jobs, stages, draw| {
        Maker::staged(stages, &[1; 8]).chains(jobs / 5, |_| {
            let visited: Vec<usize> = (0..8).filter(|_| draw.between(0, 7) > 2).collect();
            line(stages, visited, draw)
        })
    }),
    ("a stage twice", |jobs, stages, draw| {
        Maker::staged(stages, &[2, 1, 1]).chains(jobs / 4, |_| line(stages, [0, 1, 2, 0], draw))
    }),
    ("forks, joins and a report", |jobs, stages, draw| {
        let mut maker = Maker::staged(stages, &[1, 1, 1, 1, 1]);
        let mut step = |stage: usize| on_stage(stages, stage, draw.between(1, 99));
        let prepare = maker.add_unit([step(0)], &[]);
        let mut sample = || {
            let first = maker.add_unit([step(0)], &[prepare]);
            let branches = [1, 2, 3].map(|stage| maker.add(step(stage), &[first]));
            maker.add(step(4), &branches)
        };
        let lasts: Vec<_> = (0..jobs / 5).map(|_| sample()).collect();
        maker.add_unit([step(4)], &lasts);
        maker.build()
    }),
    ("a barrier", |jobs, stages, draw| {
        let mut maker = Maker::staged(stages, &[1, 2, 1]);
        let early: Vec<_> =
            (0..jobs / 6).map(|_| maker.add_unit(line(stages, 0..3, draw), &[])).collect();
        let joint = maker.add_unit(line(stages, [1], draw), &early);
        for last in early {
            maker.add_unit(line(stages, 0..3, draw), &[joint, last]);
        }
        maker.build()
    }),
    ("chains on cores, response", |jobs, _, draw| {
        Maker::new(with_cores(4)).with(Objective::Response).chains(jobs / 4, |_| {
            let steps = (0..draw.between(2, 6)).map(|_| needing_cores(draw)).collect();
            worth(steps, draw.between(1, 9))
        })
    }),
    ("overload", |jobs, _, draw| {
        let machines = (jobs / 50).clamp(2, 200);
        Maker::new(vec![Machine::new(); machines as usize]).chains(jobs / 4, |_| {
            let step = |_| Job::with_work(draw.between(1, 30)).with_deadline(5 * jobs / machines);
            worth((0..4).map(step).collect(), draw.between(1, 100))
        })
    }),
    ("heavy transfers", |jobs, _, draw| {
        let mut maker = Maker::new(vec![Machine::new(); (jobs as usize / 30).clamp(2, 200)]);
        for _ in 0..jobs / 5 {
            let mut step = || Job::with_work(draw.between(5, 15));
            let first = maker.add_unit([step()], &[]);
            let parts = [(); 3].map(|()| maker.add(step().after_transfer(first, 500), &[]));
            maker.add(parts.iter().fold(step(), |job, &part| job.after_transfer(part, 500)), &[]);
        }
        maker.build()
    }),
    ("a scarce licence", |jobs, _, draw| {
        let mut maker = Maker::new(with_cores(4));
        maker.builder = maker.builder.shared(ResourceId::new(1), 1);
        maker.chains(jobs, |at| match at % 2 {
            0 => vec![Job::with_work(draw.between(100, 300)).with_need(ResourceId::new(0), 4)],
            _ => vec![
                Job::with_work(draw.between(6, 18))
                    .with_need(ResourceId::new(0), 1)
                    .with_need(ResourceId::new(1), 1),
            ],
        })
    }),
    ("few machines with a GPU", |jobs, _, draw| {
        let machine = |at: u64| Machine::new().with_speed(Speed::ratio(1 + at % 2, 1));
        let machines = (0..8).map(|at| machine(at).with_tag(TagId::new(usize::from(at > 1))));
        Maker::new(machines.collect()).chains(jobs / 2, |_| {
            let train = Job::with_work(draw.heavy_tail().min(300)).requiring(TagId::new(0));
            vec![Job::with_work(draw.between(20, 200)), train]
        })
    }),
    ("unrelated machines, few links", |jobs, _, draw| {
        Maker::new(vec![Machine::new(); 8]).chains(jobs, |at| {
            let step = |_| Job::with_durations([(); 8].map(|()| draw.between(10, 1000)));
            (0..1 + u64::from(at % 20 == 0)).map(step).collect()
        })
    }),
    ("set-ups and lags", |jobs, _, draw| {
        let mut maker = Maker::staged(Stages::Machines, &[1; 4]);
        maker.builder = maker.builder.setups(Setups::new().with(None, None, 40));
        for _ in 0..jobs / 4 {
            let family = FamilyId::new(draw.between(0, 5) as usize);
            let mut steps =
                line(Stages::Machines, 0..4, draw).into_iter().map(|job| job.with_family(family));
            let first = maker.add_unit(steps.next(), &[]);
            steps.fold(first, |last, job| maker.add(job.after_lag(last, draw.between(0, 30)), &[]));
        }
        maker.build()
    }),
    ("fixed starts", |jobs, stages, draw| {
        Maker::staged(stages, &[2, 2, 2]).chains(jobs / 3, |at| match at % 10 {
            9 => vec![on_stage(stages, 1, 40).with_fixed_start(20 * at)],
            _ => line(stages, 0..3, draw),
        })
    }),
    ("modes and a budget", |jobs, _, draw| {
        let (mut maker, money) = (Maker::new(with_cores(2)), BudgetId::new(0));
        maker.builder = maker.builder.budget(money, 2 * jobs);
        maker.chains(jobs / 2, |_| {
            let mut step = || {
                let work = draw.between(20, 200);
                let mode = |cores, work| Mode::with_work(work).with_need(ResourceId::new(0), cores);
                Job::with_modes([
                    mode(2, work).with_spend(money, 1),
                    mode(8, work / 3).with_spend(money, 4),
                ])
            };
            vec![step(), step()]
        })
    }),
];

fn on_stage(stages: Stages, stage: usize, work: Ticks) -> Job {
    match stages {
        Stages::Resources => Job::with_work(work).with_need(ResourceId::new(stage), 1),
        Stages::Machines | Stages::Slots => Job::with_work(work).requiring(TagId::new(stage)),
    }
}

fn line(stages: Stages, visited: impl IntoIterator<Item = usize>, draw: &mut Draw) -> Vec<Job> {
    visited.into_iter().map(|stage| on_stage(stages, stage, draw.between(1, 99))).collect()
}

/// Only the last step has weight.
fn worth(steps: Vec<Job>, weight: u64) -> Vec<Job> {
    let last = steps.len() - 1;
    steps
        .into_iter()
        .enumerate()
        .map(|(at, job)| job.with_weight(if at == last { weight } else { 0 }))
        .collect()
}

fn with_cores(machines: usize) -> Vec<Machine> {
    vec![Machine::new().with_resource(ResourceId::new(0), 16); machines]
}

fn needing_cores(draw: &mut Draw) -> Job {
    Job::with_work(draw.heavy_tail().min(500))
        .with_need(ResourceId::new(0), 1 << draw.between(0, 3))
}

struct Maker {
    builder: ProblemBuilder,
    units: Vec<Vec<JobId>>,
}

impl Maker {
    fn new(machines: Vec<Machine>) -> Self {
        Self { builder: Problem::builder(machines), units: Vec::new() }
    }

    /// With so many workers at each stage.
    fn staged(stages: Stages, widths: &[usize]) -> Self {
        let all = widths.iter().copied().enumerate();
        let tagged = |stage| Machine::new().with_tag(TagId::new(stage));
        let add = |machine: Machine, (stage, width)| {
            machine.with_resource(ResourceId::new(stage), width as u64)
        };
        Self::new(match stages {
            Stages::Machines => all.flat_map(|(stage, width)| vec![tagged(stage); width]).collect(),
            Stages::Slots => all.map(|(stage, width)| tagged(stage).with_slots(width)).collect(),
            Stages::Resources => vec![all.fold(Machine::new(), add)],
        })
    }

    fn with(self, objective: Objective) -> Self {
        Self { builder: self.builder.objective(objective), ..self }
    }

    /// Adds a job to the last unit.
    fn add(&mut self, job: Job, before: &[JobId]) -> JobId {
        let id = self.builder.add_job(before.iter().fold(job, |job, &other| job.after(other)));
        self.units.last_mut().expect("a unit").push(id);
        id
    }

    /// Starts a unit with a chain, and returns its last job.
    fn add_unit(&mut self, chain: impl IntoIterator<Item = Job>, before: &[JobId]) -> JobId {
        self.units.push(Vec::new());
        chain.into_iter().fold(before.to_vec(), |before, job| vec![self.add(job, &before)])[0]
    }

    fn chains(mut self, count: u64, chain: impl FnMut(u64) -> Vec<Job>) -> Pipeline {
        for steps in (0..count).map(chain).filter(|steps| !steps.is_empty()) {
            self.add_unit(steps, &[]);
        }
        self.build()
    }

    fn build(self) -> Pipeline {
        Pipeline { problem: self.builder.build().expect("a valid pipeline"), units: self.units }
    }
}
