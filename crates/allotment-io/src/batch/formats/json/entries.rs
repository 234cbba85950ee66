//! The entries of problem JSON. Its reader and its writer share them, so neither can lose a key.
//! Numbers (`N`) and lists of them (`L`) are raw text when read, and decimals when written.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::json::{Amounts, Object, Raw};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MachineEntry<N = Raw, L = Raw> {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) slots: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) speed: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) busy_until: Option<L>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) windows: Option<Vec<Object<WindowEntry<N>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) resources: Option<Amounts<N>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) family: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) setups: Option<SetupsEntry<N>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) price: Option<N>,
}

/// By the family before, and then by the family after.
pub(crate) type SetupsEntry<N = Raw> = Amounts<Amounts<N>>;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WindowEntry<N = Raw> {
    pub(crate) from: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) until: Option<N>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct JobEntry<S = String, N = Raw, L = Raw> {
    pub(crate) name: S,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) durations: Option<L>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) work: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) modes: Option<Vec<Object<ModeEntry<S, N, L>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) deadline: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) weight: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) release: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fixed_start: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) after: Option<Vec<LinkEntry<N>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) needs: Option<Amounts<N>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) requires: Option<Vec<S>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) spends: Option<Amounts<N>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) family: Option<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cv: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) kind: Option<S>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) size: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) command: Option<CommandEntry<S>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) inputs: Option<Vec<S>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) outputs: Option<Vec<S>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) time_limit: Option<N>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModeEntry<S = String, N = Raw, L = Raw> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) durations: Option<L>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) work: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) needs: Option<Amounts<N>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) requires: Option<Vec<S>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) spends: Option<Amounts<N>>,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a text, or a list of texts")]
pub(crate) enum CommandEntry<S> {
    Shell(S),
    List(Vec<S>),
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum LinkEntry<N> {
    Name(String),
    Full(Waits<N>),
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Waits<N> {
    pub(crate) job: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) transfer: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lag: Option<N>,
}

/// A derived reader would buffer the number as a float.
impl<'de, N: Deserialize<'de>> Deserialize<'de> for LinkEntry<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::Name(String::new()))
    }
}

impl<'de, N: Deserialize<'de>> Visitor<'de> for LinkEntry<N> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a job's name, or an object with `job`, and `transfer` or `lag`")
    }

    fn visit_str<E>(self, name: &str) -> Result<Self, E> {
        Ok(Self::Name(name.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        Waits::deserialize(MapAccessDeserializer::new(map)).map(Self::Full)
    }
}
