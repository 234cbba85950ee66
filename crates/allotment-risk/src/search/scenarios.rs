//! The fixed samples on which the search compares plans.

use allotment_core::Problem;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::noise::Stretch;
use crate::{RiskModel, normal};

/// The samples wanted past the promise. Fewer let the search fit their noise; more slow it down.
const TAIL_SAMPLES: f64 = 100.0;
/// The limit on jobs and machines times samples. Each takes 20 bytes.
const MOST_VALUES: usize = 1 << 20;
/// With fewer samples than this past the promise, there is no search.
const FEWEST_TAIL_SAMPLES: f64 = 10.0;

/// A Latin hypercube: each job meets every quantile of its distribution once, in a random order.
/// That gives each erratic job just its share of the bad samples.
#[derive(Clone)]
pub(super) struct Scenarios {
    pub(super) count: usize,
    /// By job and then sample, the factor on its duration.
    pub(super) jobs: Vec<Vec<f32>>,
    pub(super) machines: Vec<Vec<f32>>,
}

impl Scenarios {
    /// `None` if enough samples would take too much memory.
    pub(super) fn draw(model: &RiskModel, problem: &Problem, rng: &mut Rng) -> Option<Self> {
        let tail = (1.0 - model.confidence).min(0.1);
        let affordable = MOST_VALUES / (problem.job_count() + problem.machine_count()).max(1);
        let count = affordable.min((TAIL_SAMPLES / tail) as usize);
        if (count as f64) * tail < FEWEST_TAIL_SAMPLES {
            return None;
        }
        // The middles of equally likely slices of the standard normal distribution.
        let mut normals =
            Vec::from_iter((0..count).map(|at| normal::quantile((at as f64 + 0.5) / count as f64)));
        let mut shuffled = || {
            normals.shuffle(rng);
            Vec::from_iter(normals.iter().map(|&normal| normal as f32))
        };
        let mut jobs = Vec::from_iter(problem.job_ids().map(|_| shuffled()));
        let mut machines = Vec::from_iter(problem.machine_ids().map(|_| shuffled()));
        let slowdown = Stretch::new(model.slowdown);
        machines.iter_mut().flatten().for_each(|z| *z = slowdown.at(f64::from(*z)) as f32);
        let (mut shared, mut kinds) = (Vec::new(), Vec::new());
        for sample in 0..count {
            let mut used = 0;
            let mut next = || {
                used += 1;
                shared.resize_with(shared.len().max(used), &mut shuffled);
                f64::from(shared[used - 1][sample])
            };
            model.noise.draw_kinds(&mut next, &mut kinds);
            for (job, values) in jobs.iter_mut().enumerate() {
                values[sample] = model.noise.factor(job, &kinds, values[sample].into()) as f32;
            }
        }
        Some(Self { count, jobs, machines })
    }
}
