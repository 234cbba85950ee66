//! The crate's error.

/// A setting that a neuron or a network cannot work with.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// A number is outside its range.
    #[error("{name} must be {allowed}, not {value}")]
    #[non_exhaustive]
    OutOfRange {
        /// The setting.
        name: &'static str,
        /// What was given.
        value: f64,
        /// What may be given.
        allowed: &'static str,
    },
    /// The ends of a range are the wrong way round.
    #[error("{name} are {lower} and {upper}; give the lower one first")]
    #[non_exhaustive]
    Reversed {
        /// The setting.
        name: &'static str,
        /// What was given as the lower end.
        lower: f64,
        /// What was given as the upper end.
        upper: f64,
    },
}

impl SettingError {
    pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<(), Self> {
        let valid = value > 0.0 && value.is_finite();
        valid.then_some(()).ok_or(Self::OutOfRange { name, value, allowed: "finite and above 0" })
    }

    pub(crate) fn check_range(name: &'static str, lower: f64, upper: f64) -> Result<(), Self> {
        match [lower, upper].into_iter().find(|end| !end.is_finite()) {
            Some(value) => Err(Self::OutOfRange { name, value, allowed: "finite" }),
            None if lower > upper => Err(Self::Reversed { name, lower, upper }),
            None => Ok(()),
        }
    }
}
