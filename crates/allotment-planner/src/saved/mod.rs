//! Saves and restores a planner, in any version of the format.

mod state;
mod v1;

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::time::Duration;

use allotment_core::Objective;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use state::Saved;
use v1::Version1;

use crate::{JobState, Planner};

const VERSION: u32 = 2;
const NAME: &str = "Saved";
/// The keys of any version.
const KEYS: &[&str] = &[
    "version",
    "objective",
    "move_cost",
    "patience",
    "attempts",
    "shared",
    "machines",
    "jobs",
    "ended",
    "state",
];

/// Comes first, so that a newer planner is refused for its version and not for a key that is new.
#[derive(Deserialize)]
#[serde(try_from = "u32")]
struct Version(u32);

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1..=VERSION => Ok(Self(version)),
            _ => Err(format!(
                "the planner has version {version}, and this release reads versions 1 to {VERSION}"
            )),
        }
    }
}

/// Version 2 has `state`, and version 1 the other keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "J: Ord + Deserialize<'de>, M: Deserialize<'de>")]
struct Keys<J, M> {
    version: Version,
    #[serde(default = "absent", deserialize_with = "present")]
    state: Option<Saved<J, M>>,
    #[serde(default, deserialize_with = "present")]
    objective: Option<Objective>,
    #[serde(default, deserialize_with = "present")]
    move_cost: Option<Duration>,
    #[serde(default, deserialize_with = "present")]
    patience: Option<v1::Patience>,
    #[serde(default, deserialize_with = "present")]
    attempts: Option<u64>,
    #[serde(default, deserialize_with = "present")]
    shared: Option<BTreeMap<String, u64>>,
    #[serde(default = "absent", deserialize_with = "present")]
    machines: Option<Vec<v1::Machine<M>>>,
    #[serde(default = "absent", deserialize_with = "present")]
    jobs: Option<Vec<v1::Job<J, M>>>,
    #[serde(default = "absent", deserialize_with = "present")]
    ended: Option<Vec<(J, JobState, Option<M>)>>,
}

fn absent<T>() -> Option<T> {
    None
}

/// A key that may be missing is not stored as an option, which some formats would spell out.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

#[allow(clippy::large_enum_variant, reason = "one is made for each planner that is restored")]
enum Stored<J, M> {
    Version1(Version1<J, M>),
    Version2(Saved<J, M>),
}

struct StoredVisitor<J, M>(PhantomData<(J, M)>);

impl<'de, J: Ord + Deserialize<'de>, M: Deserialize<'de>> Visitor<'de> for StoredVisitor<J, M> {
    type Value = Stored<J, M>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a saved planner")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        let keys = Keys::deserialize(MapAccessDeserializer::new(map))?;
        let missing = A::Error::missing_field;
        Ok(match keys.version.0 {
            1 => Stored::Version1(Version1 {
                objective: keys.objective.ok_or_else(|| missing("objective"))?,
                move_cost: keys.move_cost.ok_or_else(|| missing("move_cost"))?,
                patience: keys.patience.ok_or_else(|| missing("patience"))?,
                attempts: keys.attempts.ok_or_else(|| missing("attempts"))?,
                shared: keys.shared.ok_or_else(|| missing("shared"))?,
                machines: keys.machines.ok_or_else(|| missing("machines"))?,
                jobs: keys.jobs.ok_or_else(|| missing("jobs"))?,
                ended: keys.ended.ok_or_else(|| missing("ended"))?,
            }),
            _ => Stored::Version2(keys.state.ok_or_else(|| missing("state"))?),
        })
    }

    /// A compact format stores the values in order, without their keys.
    fn visit_seq<A: SeqAccess<'de>>(self, mut values: A) -> Result<Self::Value, A::Error> {
        fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(
            values: &mut A,
        ) -> Result<T, A::Error> {
            values.next_element()?.ok_or_else(|| A::Error::custom("the saved planner is cut short"))
        }
        let values = &mut values;
        Ok(match next::<Version, A>(values)?.0 {
            1 => Stored::Version1(Version1 {
                objective: next(values)?,
                move_cost: next(values)?,
                patience: next(values)?,
                attempts: next(values)?,
                shared: next(values)?,
                machines: next(values)?,
                jobs: next(values)?,
                ended: next(values)?,
            }),
            _ => Stored::Version2(next(values)?),
        })
    }
}

/// Saves all but the [solver](Planner::with_solver). A closure cannot be saved, so a job
/// [made from one](crate::JobSpec::from_fn) is saved with its run times on the present machines.
impl<J, M> Serialize for Planner<J, M>
where
    J: Clone + Ord + Serialize,
    M: Clone + Ord + Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut stored = serializer.serialize_struct(NAME, 2)?;
        stored.serialize_field("version", &VERSION)?;
        stored.serialize_field("state", &Saved::of(self))?;
        stored.end()
    }
}

/// Restores a planner that this release or an earlier one saved. A damaged one is an error.
impl<'de, J, M> Deserialize<'de> for Planner<J, M>
where
    J: Clone + Ord + Debug + Deserialize<'de>,
    M: Clone + Ord + Debug + Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.deserialize_struct(NAME, KEYS, StoredVisitor(PhantomData))? {
            Stored::Version2(saved) => saved.restore().map_err(D::Error::custom),
            Stored::Version1(old) => {
                let mut planner =
                    old.migrate().map_err(D::Error::custom)?.restore().map_err(D::Error::custom)?;
                planner.time_all_jobs();
                Ok(planner)
            }
        }
    }
}
