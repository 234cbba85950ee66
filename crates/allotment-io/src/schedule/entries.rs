//! The entries of schedule JSON. Texts (`S`) and numbers (`N`) have one type to be read, and another
//! to be written.

use serde::{Deserialize, Serialize};

use crate::json::Raw;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PlacedEntry<S = String, N = Raw> {
    pub(super) job: S,
    pub(super) machine: S,
    pub(super) slot: Option<N>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) mode: Option<N>,
    pub(super) start: N,
    pub(super) end: N,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) late: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) start_clock: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) end_clock: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct UnplacedEntry<S = String> {
    pub(super) job: S,
    pub(super) reason: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ConflictEntry<S = String, N = Raw> {
    pub(super) from: Option<N>,
    pub(super) until: Option<N>,
    pub(super) jobs: Vec<S>,
}
