//! Seeded batches of many shapes, at any size.

use allotment_core::{Job, Machine, MachineId, Problem, Speed, Ticks, Window};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A name, and what makes a batch of so many jobs.
pub(crate) type Shape = (&'static str, fn(u64, &mut Draw) -> Problem);

pub(crate) const SHAPES: [Shape; 14] = [
    ("heavy tails", |jobs, draw| {
        let machines = vec![Machine::new(); (jobs as usize / 20).max(2)];
        batch(machines, jobs, || Job::with_duration(draw.heavy_tail()))
    }),
    ("heavy tails, unrelated", |jobs, draw| {
        batch(vec![Machine::new(); 16], jobs, || {
            let size = draw.heavy_tail();
            Job::with_durations([(); 16].map(|()| size * draw.between(10, 100)))
        })
    }),
    ("consistent matrix", |jobs, draw| {
        batch(vec![Machine::new(); 32], jobs, || {
            let size = draw.between(1, 3000);
            let mut row = [(); 32].map(|()| size * draw.between(1, 1000));
            row.sort_unstable();
            Job::with_durations(row)
        })
    }),
    ("few machine types", |jobs, draw| {
        batch(vec![Machine::new(); 24], jobs, || {
            let types = [(); 3].map(|()| draw.between(10, 1000));
            Job::with_durations((0..24).map(|machine| types[machine % 3]))
        })
    }),
    ("sparse eligibility", |jobs, draw| {
        let machines = (jobs / 10).max(4);
        batch(vec![Machine::new(); machines as usize], jobs, || draw.sparse(machines))
    }),
    ("many windows", |jobs, draw| {
        let machines = draw.shifts(4, jobs / 5);
        batch(machines, jobs, || draw.weighted())
    }),
    ("many windows, deadlines", |jobs, draw| {
        let machines = draw.shifts(4, jobs / 5);
        batch(machines, jobs, || draw.weighted().with_deadline(draw.between(100, 30 * jobs)))
    }),
    ("many windows, overload", |jobs, draw| {
        let machines = draw.shifts(8, (jobs * 3 / 110).max(1));
        batch(machines, jobs, || draw.weighted())
    }),
    ("many speeds", |jobs, draw| {
        let machines = draw.speeds(jobs / 10);
        batch(machines, jobs, || Job::with_work(draw.between(100, 10_000)))
    }),
    ("many speeds, deadlines", |jobs, draw| {
        let machines = draw.speeds(jobs / 10);
        batch(machines, jobs, || {
            Job::with_work(draw.between(10, 100)).with_deadline(draw.between(50, 400))
        })
    }),
    ("many speeds, overload", |jobs, draw| {
        let machines = draw.speeds(jobs / 10);
        batch(machines, jobs, || draw.weighted().with_deadline(draw.between(50, 130)))
    }),
    ("identical, overload", |jobs, draw| {
        let machines = vec![Machine::new(); 8];
        batch(machines, jobs, || draw.weighted().with_deadline(draw.between(50, 50 + 4 * jobs)))
    }),
    ("unrelated, overload", |jobs, draw| {
        batch(vec![Machine::new(); 10], jobs, || {
            let job = Job::with_durations([(); 10].map(|()| draw.between(10, 100)));
            job.with_weight(draw.between(1, 50)).with_deadline(draw.between(20, 20 + jobs))
        })
    }),
    ("one small clash", |jobs, draw| {
        let clash = Job::only_on([(MachineId::new(0), 30)]).with_deadline(50);
        let loose = (2..jobs).map(|_| Job::with_durations([(); 8].map(|()| draw.between(10, 100))));
        let jobs = [clash.clone(), clash].into_iter().chain(loose);
        Problem::builder(vec![Machine::new(); 8]).jobs(jobs).build().expect("a valid batch")
    }),
];

fn batch(machines: Vec<Machine>, jobs: u64, mut job: impl FnMut() -> Job) -> Problem {
    Problem::builder(machines).jobs((0..jobs).map(|_| job())).build().expect("a valid batch")
}

pub(crate) struct Draw(Xoshiro256PlusPlus);

impl Draw {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub(crate) fn between(&mut self, least: u64, most: u64) -> u64 {
        self.0.random_range(least..=most)
    }

    /// Pareto with shape 1, from 10 to 10,000.
    pub(crate) fn heavy_tail(&mut self) -> Ticks {
        10_000_000 / self.between(1000, 1_000_000)
    }

    fn weighted(&mut self) -> Job {
        Job::with_work(self.between(10, 100)).with_weight(self.between(1, 50))
    }

    /// A job that may run on three machines.
    fn sparse(&mut self, machines: u64) -> Job {
        let (first, step) = (self.between(0, machines - 1), self.between(1, machines / 3));
        let machine = |at| MachineId::new(((first + at * step) % machines) as usize);
        Job::only_on([0, 1, 2].map(|at| (machine(at), self.between(10, 1000))))
    }

    fn shifts(&mut self, machines: u64, days: u64) -> Vec<Machine> {
        let machine = |_| {
            let shift = |day| Window::new(200 * day, 200 * day + self.between(60, 190));
            Machine::new().with_windows((0..days).map(shift))
        };
        (0..machines).map(machine).collect()
    }

    fn speeds(&mut self, machines: u64) -> Vec<Machine> {
        let speed = |_| Speed::ratio(self.between(10_000, 40_000), 10_000);
        (0..machines.max(2)).map(speed).map(|speed| Machine::new().with_speed(speed)).collect()
    }
}
