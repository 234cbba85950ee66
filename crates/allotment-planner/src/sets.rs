//! Indexes are entered and left by the same code, with a flag for which.

use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn set_member<T: Ord>(set: &mut BTreeSet<T>, item: T, is_member: bool) {
    _ = if is_member { set.insert(item) } else { set.remove(&item) };
}

/// The map keeps no empty set.
pub(crate) fn set_keyed_member<K: Clone + Ord, T: Ord>(
    sets: &mut BTreeMap<K, BTreeSet<T>>,
    key: &K,
    item: T,
    is_member: bool,
) {
    match sets.get_mut(key) {
        Some(set) => {
            set_member(set, item, is_member);
            if set.is_empty() {
                sets.remove(key);
            }
        }
        None if is_member => _ = sets.insert(key.clone(), BTreeSet::from([item])),
        None => {}
    }
}

/// Stores a map as a list of pairs, since many formats take only text as keys.
#[cfg(feature = "serde")]
pub(crate) mod as_pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(map)
    }

    pub(crate) fn deserialize<'de, K, V, D>(from: D) -> Result<BTreeMap<K, V>, D::Error>
    where
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Ok(Vec::<(K, V)>::deserialize(from)?.into_iter().collect())
    }
}
