//! The envelope of a saved model: `{"version": 1, "model": ...}`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

/// The version of the format in which models are saved. Later versions are refused on loading.
const FORMAT_VERSION: u32 = 1;

/// Checked as soon as it is read, so that a later format is not reported as a damaged file.
#[derive(Serialize)]
#[serde(transparent)]
struct Version(u32);

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            FORMAT_VERSION => Ok(Self(FORMAT_VERSION)),
            other => Err(D::Error::custom(format_args!(
                "the model has format version {other}, but this release reads {FORMAT_VERSION}"
            ))),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Envelope<T> {
    version: Version,
    model: T,
}

impl<T> Envelope<T> {
    pub(crate) fn new(model: T) -> Self {
        Self { version: Version(FORMAT_VERSION), model }
    }
}

/// The name of the part of a loaded model that is wrong.
pub(crate) type Damage = &'static str;

pub(crate) fn require(holds: bool, part: Damage) -> Result<(), Damage> {
    if holds { Ok(()) } else { Err(part) }
}

/// Reads an envelope and passes its content through `check`.
pub(crate) fn load<'de, D: Deserializer<'de>, T: Deserialize<'de>, M>(
    deserializer: D,
    check: impl FnOnce(T) -> Result<M, Damage>,
) -> Result<M, D::Error> {
    check(Envelope::deserialize(deserializer)?.model)
        .map_err(|part| D::Error::custom(format_args!("the model is damaged: bad {part}")))
}

/// No fit comes near this, and scores from features in range stay finite below it.
const LARGEST_COEFFICIENT: f64 = 1e200;

pub(crate) fn are_coefficients(values: &[f64], count: usize) -> bool {
    values.len() == count && values.iter().all(|value| value.abs() <= LARGEST_COEFFICIENT)
}
