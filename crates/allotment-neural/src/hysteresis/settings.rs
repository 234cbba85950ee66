//! Coefficients, trip points and the two presets.

use std::num::NonZeroU64;

use crate::SettingError;
use crate::engine::HysteresisNeuron;

/// One of the six terms of the motion equation (Eq. 8).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Term {
    /// `A`: other jobs hold this tick of this lane.
    Overlap,
    /// `B`: the job holds ticks of other lanes.
    Migration,
    /// `C`: the job holds too few or too many ticks of this lane. It alone can excite.
    Duration,
    /// `D`: more than one job holds this tick of this lane.
    Capacity,
    /// `E`: the tick is past the job's deadline, or the lane is not open at it.
    Lateness,
    /// `F`: the job takes longer on this lane than its deadline allows.
    Misfit,
}

impl Term {
    fn coefficient_name(self) -> &'static str {
        match self {
            Self::Overlap => "the overlap coefficient (A)",
            Self::Migration => "the migration coefficient (B)",
            Self::Duration => "the duration coefficient (C)",
            Self::Capacity => "the capacity coefficient (D)",
            Self::Lateness => "the lateness coefficient (E)",
            Self::Misfit => "the misfit coefficient (F)",
        }
    }
}

/// The structure of the network, as opposed to its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Printed,
    Amended,
}

/// How the hysteresis network is set up. Start from a preset; every change is checked.
///
/// ```
/// use allotment_neural::hysteresis::{Settings, Term};
///
/// let settings = Settings::printed().with_coefficient(Term::Capacity, 20.0)?;
/// assert!(settings.with_trip_points(10.0, 0.0).is_err());
/// # Ok::<(), allotment_neural::SettingError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub(super) form: Form,
    coefficients: [f64; 6],
    pub(super) neuron: HysteresisNeuron,
    pub(super) start_range: (f64, f64),
    pub(super) input_limit: f64,
    pub(super) restart_interval: Option<NonZeroU64>,
    pub(super) neuron_limit: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self::amended()
    }
}

impl Settings {
    /// The most neurons that either preset allocates. Each takes 9 bytes.
    pub const DEFAULT_NEURON_LIMIT: u64 = 1 << 24;

    /// The network as the paper prints it. It seldom converges, and is here to be compared with.
    ///
    /// The paper gives no numbers. These are `A` to `F` = 5, 1, 10, 5, 1, 100, trip points -10 and
    /// 10, and inputs that start in -5 to 5, with no limit and no restart.
    pub fn printed() -> Self {
        Self {
            form: Form::Printed,
            coefficients: [5.0, 1.0, 10.0, 5.0, 1.0, 100.0],
            neuron: HysteresisNeuron { lower: -10.0, upper: 10.0 },
            start_range: (-5.0, 5.0),
            input_limit: f64::INFINITY,
            restart_interval: None,
            neuron_limit: Self::DEFAULT_NEURON_LIMIT,
        }
    }

    /// The default: the paper's network, changed so that it converges.
    ///
    /// - Neurons exist only where a job fits, so the `E` and `F` terms are always zero.
    /// - A job that is free of conflict sits the iteration out.
    /// - The `A` term also holds back a silent neuron, and the `C` term pulls a job harder towards
    ///   the lanes on which it is short.
    /// - A job's winning lane is chosen right after its update, so the `B` term is not needed.
    ///
    /// `A` to `F` are 10, 0, 20, 10, 0, 0, and the trip points 0 and 10. Inputs start in -5 to 0,
    /// stay within 30 of zero, and start afresh every 100 iterations.
    pub fn amended() -> Self {
        Self {
            form: Form::Amended,
            coefficients: [10.0, 0.0, 20.0, 10.0, 0.0, 0.0],
            neuron: HysteresisNeuron { lower: 0.0, upper: 10.0 },
            start_range: (-5.0, 0.0),
            input_limit: 30.0,
            restart_interval: NonZeroU64::new(100),
            neuron_limit: Self::DEFAULT_NEURON_LIMIT,
        }
    }

    /// The coefficient of a term.
    #[inline]
    pub fn coefficient(&self, term: Term) -> f64 {
        self.coefficients[term as usize]
    }

    /// Sets the coefficient of a term. Zero switches the term off.
    ///
    /// # Errors
    /// Unless it is from 0 to 10^9, or if it switches off [`Term::Duration`].
    pub fn with_coefficient(mut self, term: Term, value: f64) -> Result<Self, SettingError> {
        let name = term.coefficient_name();
        // The upper end keeps inputs without a limit finite in a run of any length.
        if !(0.0..=1e9).contains(&value) {
            return Err(SettingError::OutOfRange { name, value, allowed: "from 0 to 1e9" });
        } else if term == Term::Duration {
            SettingError::check_positive(name, value)?;
        }
        self.coefficients[term as usize] = value;
        Ok(self)
    }

    /// Sets the trip points, `LTP` and `UTP` of Eq. 9.
    ///
    /// # Errors
    /// Unless they are in order and inside the input limit.
    pub fn with_trip_points(self, lower: f64, upper: f64) -> Result<Self, SettingError> {
        Self { neuron: HysteresisNeuron::new(lower, upper)?, ..self }.with_reachable_trip_points()
    }

    /// Keeps inputs within this distance of zero, or lets them grow freely.
    ///
    /// # Errors
    /// Unless it is beyond both trip points.
    pub fn with_input_limit(self, limit: Option<f64>) -> Result<Self, SettingError> {
        Self { input_limit: limit.unwrap_or(f64::INFINITY), ..self }.with_reachable_trip_points()
    }

    fn with_reachable_trip_points(self) -> Result<Self, SettingError> {
        let value = self.input_limit;
        (self.neuron.lower.abs().max(self.neuron.upper.abs()) < value).then_some(self).ok_or(
            SettingError::OutOfRange {
                name: "the input limit",
                value,
                allowed: "further from zero than both trip points",
            },
        )
    }

    /// Sets the range from which inputs are drawn at the start.
    ///
    /// # Errors
    /// Unless its ends are finite and in order.
    pub fn with_start_range(self, lower: f64, upper: f64) -> Result<Self, SettingError> {
        SettingError::check_range("the ends of the start range", lower, upper)?;
        Ok(Self { start_range: (lower, upper), ..self })
    }

    /// Starts afresh after this many iterations, or never. If inputs have a limit, a restart draws
    /// them from as low as that allows, so that it does not retrace the first run.
    #[must_use]
    pub fn with_restart_interval(self, iterations: Option<NonZeroU64>) -> Self {
        Self { restart_interval: iterations, ..self }
    }

    /// Sets the most neurons. A network that would have more gets coarser time, or is refused.
    ///
    /// # Errors
    /// Unless it is from 1 to 2^30.
    pub fn with_neuron_limit(self, neurons: u64) -> Result<Self, SettingError> {
        if (1..=1 << 30).contains(&neurons) {
            return Ok(Self { neuron_limit: neurons, ..self });
        }
        let (name, allowed) = ("the neuron limit", "from 1 to 2^30");
        Err(SettingError::OutOfRange { name, value: neurons as f64, allowed })
    }
}
