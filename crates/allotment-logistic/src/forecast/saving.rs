//! Saving and loading forecasters.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Engine, Roster};
use crate::saved::{Envelope, load, require};
use crate::{FitReport, ForecastOptions, Forecaster, KindForecaster, MAX_KINDS, Model};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedForecaster<Players, State> {
    options: ForecastOptions,
    players: Players,
    report: Option<FitReport>,
    state: State,
}

impl<P: Serialize> Serialize for Forecaster<P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { options, report, .. } = *self;
        let saved =
            SavedForecaster { options, players: self.players(), report, state: &self.engine };
        Envelope::new(saved).serialize(serializer)
    }
}

impl<'de, P: Deserialize<'de> + Ord + Clone> Deserialize<'de> for Forecaster<P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        load(deserializer, |saved: SavedForecaster<Vec<P>, Engine>| {
            let SavedForecaster { options, players, report, state } = saved;
            options.check().map_err(|_| "options")?;
            let (roster, _) = Roster::of(&players).map_err(|_| "players")?;
            require(roster.labels().len() == players.len(), "players")?;
            match (&state, options.model) {
                (Engine::Shared(model), Model::Shared) => model.check(&options, players.len()),
                (Engine::Paper(model), Model::Paper) => model.check(options.lags, players.len()),
                _ => Err("state"),
            }?;
            Ok(Self { options, roster, engine: state, report })
        })
    }
}

/// The kinds are a list of pairs, since many formats allow only text as a key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedKinds<K, F> {
    options: ForecastOptions,
    kinds: Vec<(K, F)>,
}

impl<K: Serialize, P: Serialize> Serialize for KindForecaster<K, P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = SavedKinds { options: self.options, kinds: self.kinds.iter().collect() };
        Envelope::new(saved).serialize(serializer)
    }
}

impl<'de, K, P> Deserialize<'de> for KindForecaster<K, P>
where
    K: Deserialize<'de> + Ord,
    P: Deserialize<'de> + Ord + Clone,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        load(deserializer, |SavedKinds { options, kinds }| {
            options.check().map_err(|_| "options")?;
            let listed = kinds.len();
            let kinds = BTreeMap::from_iter(kinds);
            require(kinds.len() == listed && listed <= MAX_KINDS, "kinds")?;
            Ok(Self { options, kinds })
        })
    }
}
