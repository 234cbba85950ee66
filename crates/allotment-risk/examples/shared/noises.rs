//! Seeded histories whose truth is known, and how promises from them fare.

use allotment_risk::{Estimator, JobProfile};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::shared::{Promised, Result, median};

const MACHINES: [&str; 4] = ["a", "b", "c", "d"];
const SECONDS: [f64; 4] = [60.0, 100.0, 150.0, 240.0];

/// What multiplies a job's usual time.
#[derive(Clone, Copy)]
pub(crate) struct Noise {
    /// The sigmas of a lognormal factor for the job, and of one for the whole night.
    own: f64,
    night: f64,
    /// The chances that a job, or all jobs of a kind, take three times as long.
    slow_job: f64,
    slow_kind: f64,
    /// The chance that a whole night takes twice as long.
    slow_night: f64,
    /// A factor with a Pareto tail of index 2.5.
    has_pareto_tail: bool,
    /// A factor on all jobs, from the last quarter of the history on.
    change: f64,
}

const STEADY: Noise = Noise {
    own: 0.1,
    night: 0.0,
    slow_job: 0.0,
    slow_kind: 0.0,
    slow_night: 0.0,
    has_pareto_tail: false,
    change: 1.0,
};

pub(crate) const NOISES: [(&str, Noise); 11] = [
    ("lognormal, sigma 0.3", Noise { own: 0.3, ..STEADY }),
    ("nights, sigma 0.2", Noise { night: 0.2, ..STEADY }),
    ("slow jobs, one in five", Noise { slow_job: 0.2, ..STEADY }),
    ("Pareto tail", Noise { has_pareto_tail: true, ..STEADY }),
    ("lasting change", Noise { change: 3.0, ..STEADY }),
    ("slow kinds, one in five", Noise { slow_kind: 0.2, ..STEADY }),
    ("slow nights, one in five", Noise { slow_night: 0.2, ..STEADY }),
    ("nights, slow jobs", Noise { night: 0.2, slow_job: 0.2, ..STEADY }),
    ("nights, Pareto", Noise { night: 0.2, has_pareto_tail: true, ..STEADY }),
    ("nights, change by 1.5", Noise { night: 0.2, change: 1.5, ..STEADY }),
    ("all five", Noise { night: 0.2, slow_job: 0.2, has_pareto_tail: true, change: 3.0, ..STEADY }),
];

impl Noise {
    fn night(&self, rng: &mut Rng, shape: Shape, is_changed: bool) -> Vec<f64> {
        let lognormal =
            |rng: &mut Rng, sigma: f64| (sigma * rng.sample::<f64, _>(StandardNormal)).exp();
        let maybe =
            |rng: &mut Rng, chance, factor| if rng.random_bool(chance) { factor } else { 1.0 };
        let change = if is_changed { self.change } else { 1.0 };
        let all = change * lognormal(rng, self.night) * maybe(rng, self.slow_night, 2.0);
        let kinds = Vec::from_iter((0..shape.kinds).map(|_| maybe(rng, self.slow_kind, 3.0)));
        Vec::from_iter((0..shape.jobs).map(|job| {
            let tail =
                if self.has_pareto_tail { (1.0 - rng.random::<f64>()).powf(-0.4) } else { 1.0 };
            let own = lognormal(rng, self.own) * maybe(rng, self.slow_job, 3.0) * tail;
            SECONDS[job % SECONDS.len()] * all * kinds[job % shape.kinds] * own
        }))
    }
}

/// A batch, and what its history records.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) jobs: usize,
    pub(crate) kinds: usize,
    pub(crate) names_runs: bool,
    pub(crate) names_machines: bool,
}

/// Over some histories: how often the promise holds, and its ratio to the true quantile.
pub(crate) struct Findings {
    pub(crate) held: f64,
    pub(crate) median_ratio: f64,
    pub(crate) mean_ratio: f64,
}

/// Each promise is at 95%, from `samples` samples, and is held against as many fresh nights.
pub(crate) fn trial(
    noise: Noise,
    shape: Shape,
    nights: u64,
    histories: u64,
    samples: usize,
) -> Result<Findings> {
    let names = Vec::from_iter((0..shape.jobs).map(|job| (job % shape.kinds).to_string()));
    let kinds = Vec::from_iter(names.iter().map(String::as_str));
    let machines = if shape.names_machines { MACHINES } else { [""; 4] };
    let (mut held, mut ratios, mut rng) = (0, Vec::new(), Rng::seed_from_u64(nights));
    let futures = Vec::from_iter((0..4 * samples).map(|_| noise.night(&mut rng, shape, true)));
    for history in 0..histories as usize {
        let mut estimator = Estimator::new();
        for night in 0..nights {
            let times = noise.night(&mut rng, shape, 4 * night >= 3 * nights);
            for (kind, seconds) in kinds.iter().zip(times) {
                let job = JobProfile::new(kind).with_machine(machines[rng.random_range(0..4)]);
                estimator.learn(job.with_run(shape.names_runs.then_some(night)), seconds)?;
            }
        }
        let plan = Promised::new(&estimator, &kinds, &machines, samples)?;
        let fresh = futures[history % 4 * samples..][..samples].iter();
        let mut ends = Vec::from_iter(fresh.map(|times| plan.end(times)));
        held += ends.iter().filter(|&&end| end <= plan.promise).count();
        ratios.push(
            plan.promise / *ends.select_nth_unstable_by(samples * 95 / 100, f64::total_cmp).1,
        );
    }
    Ok(Findings {
        held: held as f64 / (histories as f64 * samples as f64),
        mean_ratio: ratios.iter().sum::<f64>() / histories as f64,
        median_ratio: median(ratios),
    })
}
