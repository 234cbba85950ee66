//! How the run times of a batch vary: a random factor on each job's duration.
//!
//! The logarithm of a learned factor is a sum of errors: one that the whole run shares, one that
//! the jobs of a kind share, the error of the estimate itself, and the job's own. Every random
//! number is a standard normal one, so that the search can stratify them.

mod errors;
mod history;
mod learn;
mod runs;
mod split;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use crate::estimator::Rise;
use crate::normal;
use errors::Errors;
pub use learn::{Basis, UncertainJob};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Noise {
    pub(crate) jobs: Vec<JobNoise>,
    pub(crate) basis: Basis,
    kinds: Vec<KindNoise>,
    run: RunNoise,
    /// The own errors of the jobs of all kinds.
    pooled: Errors,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct JobNoise {
    /// About the mean of its factor, and the factor's coefficient of variation.
    pub(crate) mean: f64,
    pub(crate) cv: f64,
    shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Lognormal(Stretch),
    /// `level` is added to the errors, and `doubt` is the standard error of its estimate.
    Learned {
        kind: usize,
        level: f64,
        doubt: f64,
    },
}

/// What a whole run shares. The part of it that has passed moves and narrows the errors.
#[derive(Clone, Debug, Default, PartialEq)]
struct RunNoise {
    errors: Errors,
    shift: f64,
    narrowing: f64,
    rise: Option<Rise>,
}

#[derive(Clone, Debug, PartialEq)]
struct KindNoise {
    /// Whether the history shows how it varies with the others. If not, all such kinds are taken
    /// to be slow together.
    is_compared: bool,
    shared: Errors,
    own: Errors,
    /// The chance that it has slow runs like the other kinds, and was just too lucky to show them.
    likeness: f64,
    /// The mean of its errors, and the standard error that a recent change adds to that.
    offset: f64,
    drift: f64,
    rise: Option<Rise>,
}

/// What the jobs of a kind have in common in one sample.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KindDraw {
    error: f64,
    doubt: f64,
    is_like_others: bool,
}

impl JobNoise {
    pub(crate) fn lognormal(mean: f64, cv: f64) -> Self {
        Self { mean, cv, shape: Shape::Lognormal(Stretch::new(cv)) }
    }

    pub(crate) fn varies(&self) -> bool {
        !matches!(self.shape, Shape::Lognormal(stretch) if !stretch.varies())
    }
}

impl Noise {
    pub(crate) fn lognormal(cvs: impl IntoIterator<Item = f64>) -> Self {
        let jobs = Vec::from_iter(cvs.into_iter().map(|cv| JobNoise::lognormal(1.0, cv)));
        let with_cv = jobs.iter().filter(|job| job.varies()).count();
        let basis = Basis { with_cv, exact: jobs.len() - with_cv, ..Basis::default() };
        Self { jobs, basis, ..Self::default() }
    }

    /// Draws what each kind shares in one sample.
    pub(crate) fn draw_kinds(&self, normal: &mut impl FnMut() -> f64, draws: &mut Vec<KindDraw>) {
        draws.clear();
        if self.kinds.is_empty() {
            return;
        }
        // Kinds often change for one reason, so their doubts about a change go together.
        let (of_run, of_change) = (normal(), normal());
        // A rise of one or two runs is taken to be real half of the time.
        let risen = |rise: Option<Rise>, z: f64| {
            rise.filter(|rise| rise.has_lasted || z > 0.0)
                .map_or(0.0, |rise| rise.size + rise.deviation * of_change)
        };
        let RunNoise { errors, shift, narrowing, rise } = &self.run;
        let run = shift + (1.0 - narrowing) * (errors.at(of_run) + risen(*rise, normal()));
        draws.extend(self.kinds.iter().map(|kind| {
            let drift = kind.offset + kind.drift * of_change + risen(kind.rise, normal());
            let shared = match kind.is_compared {
                true => run + kind.shared.at(normal()),
                false => kind.shared.at(of_run),
            };
            let (doubt, is_like_others) = (normal(), normal::below(normal()) < kind.likeness);
            KindDraw { error: shared + drift, doubt, is_like_others }
        }));
    }

    /// The factor on a job's duration, given what the kinds share and a normal value of its own.
    #[inline]
    pub(crate) fn factor(&self, job: usize, kinds: &[KindDraw], z: f64) -> f64 {
        match self.jobs[job] {
            JobNoise { mean, shape: Shape::Lognormal(stretch), .. } => mean * stretch.at(z),
            JobNoise { shape: Shape::Learned { kind, level, doubt }, .. } => {
                let (draw, mut own) = (kinds[kind], self.kinds[kind].own.at(z));
                if draw.is_like_others && z > 0.0 {
                    let (other, largest) =
                        (self.pooled.at(z), self.kinds[kind].own.values().last());
                    own = if Some(&other) > largest { own.max(other) } else { own };
                }
                libm::exp(level + draw.error + doubt * draw.doubt + own)
            }
        }
    }

    pub(crate) fn draws(&self, seed: u64) -> Draws<'_> {
        let factors = self.jobs.iter().map(|job| job.mean).collect();
        Draws { noise: self, rng: Rng::seed_from_u64(seed), kinds: Vec::new(), factors }
    }
}

/// Seeded samples of the jobs' factors.
pub(crate) struct Draws<'a> {
    noise: &'a Noise,
    rng: Rng,
    kinds: Vec<KindDraw>,
    pub(crate) factors: Vec<f64>,
}

impl Draws<'_> {
    /// Drawn by job and not by turn, so that one seed tries two schedules on the same run times.
    pub(crate) fn next(&mut self) -> &[f64] {
        self.noise.draw_kinds(&mut || self.rng.sample(StandardNormal), &mut self.kinds);
        for job in (0..self.factors.len()).filter(|&job| self.noise.jobs[job].varies()) {
            self.factors[job] = self.again(job);
        }
        &self.factors
    }

    /// Another factor for this job in the same sample.
    #[inline]
    pub(crate) fn again(&mut self, job: usize) -> f64 {
        let z = self.normal();
        self.noise.factor(job, &self.kinds, z)
    }

    #[inline]
    pub(crate) fn normal(&mut self) -> f64 {
        self.rng.sample(StandardNormal)
    }
}

/// The lognormal distribution with mean 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stretch {
    sigma: f64,
}

impl Stretch {
    pub(crate) fn new(cv: f64) -> Self {
        Self { sigma: libm::log1p(cv * cv).sqrt() }
    }

    pub(crate) fn varies(self) -> bool {
        self.sigma > 0.0
    }

    /// Its value at a value of the standard normal distribution.
    #[inline]
    pub(crate) fn at(self, normal: f64) -> f64 {
        libm::exp(self.sigma * (normal - self.sigma / 2.0))
    }
}
