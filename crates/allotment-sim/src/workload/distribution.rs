//! How long jobs take, and when they come.

use rand::RngExt;
use rand_distr::{Gamma, LogNormal, Pareto, Weibull};

use crate::Time;
use crate::error::{ANY_TIME, Checked, POSITIVE, check_number, invalid};
use crate::random::{Stream, exponential};

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "scenario", derive(serde::Deserialize))]
#[cfg_attr(
    feature = "scenario",
    serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)
)]
#[cfg_attr(
    feature = "scenario",
    serde(expecting = "a table such as { kind = \"exponential\", mean = 1 }")
)]
pub(crate) enum Shape {
    Constant { value: f64 },
    Uniform { low: f64, high: f64 },
    Exponential { mean: f64 },
    Lognormal { mean: f64, cv: f64 },
    Gamma { mean: f64, cv: f64 },
    Weibull { mean: f64, shape: f64 },
    Pareto { mean: f64, shape: f64 },
}

/// A random quantity: a job's work, the size of its data, or how far its request overshoots.
/// [`Workload::generated`](crate::Workload::generated) checks the parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distribution(pub(crate) Shape);

impl Distribution {
    /// Always this value.
    pub fn constant(value: f64) -> Self {
        Self(Shape::Constant { value })
    }

    /// Uniform between two values.
    pub fn uniform(low: f64, high: f64) -> Self {
        Self(Shape::Uniform { low, high })
    }

    /// Exponential.
    pub fn exponential(mean: f64) -> Self {
        Self(Shape::Exponential { mean })
    }

    /// Log-normal; `cv` is the standard deviation over the mean.
    pub fn lognormal(mean: f64, cv: f64) -> Self {
        Self(Shape::Lognormal { mean, cv })
    }

    /// Gamma; `cv` is the standard deviation over the mean.
    pub fn gamma(mean: f64, cv: f64) -> Self {
        Self(Shape::Gamma { mean, cv })
    }

    /// Weibull. A shape below 1 has a longer tail than the exponential.
    pub fn weibull(mean: f64, shape: f64) -> Self {
        Self(Shape::Weibull { mean, shape })
    }

    /// Pareto. The shape must be above 1; up to 2 the variance is infinite.
    pub fn pareto(mean: f64, shape: f64) -> Self {
        Self(Shape::Pareto { mean, shape })
    }

    pub(crate) fn mean(self) -> f64 {
        match self.0 {
            Shape::Constant { value } => value,
            Shape::Uniform { low, high } => f64::midpoint(low, high),
            Shape::Exponential { mean }
            | Shape::Lognormal { mean, .. }
            | Shape::Gamma { mean, .. }
            | Shape::Weibull { mean, .. }
            | Shape::Pareto { mean, .. } => mean,
        }
    }

    pub(crate) fn sampler(self) -> Checked<Sampler> {
        if !matches!(self.0, Shape::Constant { .. } | Shape::Uniform { .. }) {
            check_number("mean", self.mean(), POSITIVE)?;
        }
        let sampler = match self.0 {
            Shape::Constant { value } => {
                check_number("value", value, ANY_TIME)?;
                Some(Sampler::Constant(value))
            }
            Shape::Uniform { low, high } => {
                check_number("low", low, ANY_TIME)?;
                check_number("high", high, low..=Time::MAX_UNITS)?;
                Some(Sampler::Uniform { low, width: high - low })
            }
            Shape::Exponential { mean } => Some(Sampler::Exponential(mean)),
            Shape::Lognormal { mean, cv } => {
                check_number("cv", cv, 0.001..=100.0)?;
                LogNormal::from_mean_cv(mean, cv).ok().map(Sampler::Lognormal)
            }
            Shape::Gamma { mean, cv } => {
                check_number("cv", cv, 0.001..=100.0)?;
                Gamma::new(1.0 / (cv * cv), mean * cv * cv).ok().map(Sampler::Gamma)
            }
            Shape::Weibull { mean, shape } => {
                check_number("shape", shape, 0.1..=100.0)?;
                let scale = mean / libm::tgamma(1.0 + 1.0 / shape);
                Weibull::new(scale, shape).ok().map(Sampler::Weibull)
            }
            Shape::Pareto { mean, shape } => {
                check_number("shape", shape, 1.001..=100.0)?;
                Pareto::new(mean * (shape - 1.0) / shape, shape).ok().map(Sampler::Pareto)
            }
        };
        sampler.ok_or_else(|| invalid("mean", "no such distribution has this mean"))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Sampler {
    Constant(f64),
    Uniform { low: f64, width: f64 },
    Exponential(f64),
    Lognormal(LogNormal<f64>),
    Gamma(Gamma<f64>),
    Weibull(Weibull<f64>),
    Pareto(Pareto<f64>),
}

impl Sampler {
    pub(crate) fn draw(&self, stream: &mut Stream) -> f64 {
        let value = match *self {
            Self::Constant(value) => value,
            Self::Uniform { low, width } => low + width * stream.random::<f64>(),
            Self::Exponential(mean) => exponential(stream, mean),
            Self::Lognormal(shape) => stream.sample(shape),
            Self::Gamma(shape) => stream.sample(shape),
            Self::Weibull(shape) => stream.sample(shape),
            Self::Pareto(shape) => stream.sample(shape),
        };
        value.min(Time::MAX_UNITS)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "scenario", derive(serde::Deserialize))]
#[cfg_attr(
    feature = "scenario",
    serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)
)]
#[cfg_attr(
    feature = "scenario",
    serde(expecting = "a table such as { kind = \"poisson\", rate = 1 }")
)]
pub(crate) enum Process {
    Poisson { rate: f64 },
    Bursty { rate: f64, burst: f64, peak_rate: f64 },
    Regular { gap: f64 },
}

/// When jobs come. Rates are in jobs per unit of time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrivals(pub(crate) Process);

impl Arrivals {
    /// Independently of each other.
    pub fn poisson(rate: f64) -> Self {
        Self(Process::Poisson { rate })
    }

    /// In bursts of `burst` jobs on average that come at `peak_rate`, with pauses that bring the
    /// long-run rate down to `rate`: an interrupted Poisson process.
    pub fn bursty(rate: f64, burst: f64, peak_rate: f64) -> Self {
        Self(Process::Bursty { rate, burst, peak_rate })
    }

    /// One after each `gap`.
    pub fn regular(gap: f64) -> Self {
        Self(Process::Regular { gap })
    }

    pub(crate) fn check(self) -> Checked {
        const FASTEST: f64 = 1e6;
        match self.0 {
            Process::Poisson { rate } => check_number("rate", rate, 1e-12..=FASTEST),
            Process::Bursty { rate, burst, peak_rate } => {
                check_number("rate", rate, 1e-12..=FASTEST)?;
                check_number("burst", burst, 1.0..=1e6)?;
                check_number("peak_rate", peak_rate, rate..=FASTEST)
            }
            Process::Regular { gap } => check_number("gap", gap, 1.0 / FASTEST..=1e12),
        }
    }

    pub(crate) fn rate(self) -> f64 {
        match self.0 {
            Process::Poisson { rate } | Process::Bursty { rate, .. } => rate,
            Process::Regular { gap } => 1.0 / gap,
        }
    }

    pub(crate) fn gap(self, stream: &mut Stream) -> Time {
        match self.0 {
            Process::Poisson { rate } => Time::near(exponential(stream, 1.0 / rate)),
            Process::Bursty { rate, burst, peak_rate } => {
                let mut gap = exponential(stream, 1.0 / peak_rate);
                if stream.random::<f64>() * burst < 1.0 {
                    gap += exponential(stream, burst * (1.0 / rate - 1.0 / peak_rate));
                }
                Time::near(gap)
            }
            Process::Regular { gap } => Time::near(gap),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Purpose, Seed};

    /// The mean and the coefficient of variation of 200,000 draws.
    fn moments(mut draw: impl FnMut(&mut Stream) -> f64) -> (f64, f64) {
        let mut stream = Seed(1).stream(Purpose::Service, 0);
        let values: Vec<f64> = (0..200_000).map(|_| draw(&mut stream)).collect();
        let mean = values.iter().sum::<f64>() / 2e5;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 2e5;
        (mean, variance.sqrt() / mean)
    }

    #[test]
    fn distributions_have_the_mean_and_spread_asked_for() {
        for (distribution, cv) in [
            (Distribution::constant(3.0), 0.0),
            (Distribution::uniform(0.0, 6.0), 0.577),
            (Distribution::exponential(3.0), 1.0),
            (Distribution::lognormal(3.0, 0.8), 0.8),
            (Distribution::gamma(3.0, 1.5), 1.5),
            (Distribution::weibull(3.0, 2.0), 0.523),
            (Distribution::pareto(3.0, 6.0), 0.204),
        ] {
            let sampler = distribution.sampler().unwrap();
            let found = moments(|stream| sampler.draw(stream));
            assert!((found.0 - 3.0).abs() < 0.04, "{distribution:?}: {found:?}");
            assert!((found.1 - cv).abs() < 0.02, "{distribution:?}: {found:?}");
        }
    }

    #[test]
    fn bursts_keep_the_long_run_rate() {
        let arrivals = Arrivals::bursty(0.5, 10.0, 5.0);
        let (gap, cv) = moments(|stream| arrivals.gap(stream).as_f64());
        assert!((gap - 2.0).abs() < 0.06 && cv > 3.5, "{gap} {cv}");
    }
}
