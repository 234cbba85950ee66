//! Models of one neuron.

use crate::SettingError;

/// A neuron's input/output function, `V = f(U)`.
pub trait Neuron {
    /// `bool` for a binary neuron, `f64` for a graded one.
    type Output: Copy;

    /// The output for this input. Only a model with memory reads the previous output.
    fn output(&self, input: f64, previous: Self::Output) -> Self::Output;
}

/// The McCulloch-Pitts neuron: it fires while its input is above zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct McCullochPitts;

impl McCullochPitts {
    /// The neuron.
    pub const fn new() -> Self {
        Self
    }
}

impl Neuron for McCullochPitts {
    type Output = bool;

    #[inline]
    fn output(&self, input: f64, _previous: bool) -> bool {
        input > 0.0
    }
}

/// The McCulloch-Pitts neuron with hysteresis (Eq. 9): it starts to fire above the upper trip
/// point and stops below the lower one, which damps oscillation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HysteresisNeuron {
    pub(crate) lower: f64,
    pub(crate) upper: f64,
}

impl HysteresisNeuron {
    /// A neuron with these trip points, `LTP` and `UTP`.
    ///
    /// # Errors
    /// If one is not finite, or `lower` is above `upper`.
    pub fn new(lower: f64, upper: f64) -> Result<Self, SettingError> {
        SettingError::check_range("the trip points", lower, upper)?;
        Ok(Self { lower, upper })
    }
}

impl Neuron for HysteresisNeuron {
    type Output = bool;

    #[inline]
    fn output(&self, input: f64, previous: bool) -> bool {
        input > self.upper || (previous && input >= self.lower)
    }
}

/// Hopfield's graded neuron (Eq. 3): `V = (tanh(gain U) + 1) / 2`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sigmoid {
    gain: f64,
}

impl Sigmoid {
    /// A neuron with this gain, which sets its slope.
    ///
    /// # Errors
    /// Unless the gain is finite and above zero.
    pub fn new(gain: f64) -> Result<Self, SettingError> {
        SettingError::check_positive("the gain", gain)?;
        Ok(Self { gain })
    }
}

impl Neuron for Sigmoid {
    type Output = f64;

    #[inline]
    fn output(&self, input: f64, _previous: f64) -> f64 {
        0.5 * (libm::tanh(self.gain * input) + 1.0)
    }
}
