//! Models in files.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use allotment::io::limits::MAX_TEXT_BYTES;
use allotment::io::read_text;
use allotment::logistic::{Forecaster, KindForecaster};
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::Rounds;
use crate::files;

/// Either is written as the library writes it, so a program that embeds the library can load it.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Saved {
    Plain(Box<Forecaster<String>>),
    ByKind(KindForecaster<String, String>),
}

/// What a loaded model expects, after the rounds that it was shown.
#[derive(Serialize)]
pub(super) struct Outlook<'a> {
    pub(super) rounds: usize,
    pub(super) accuracy: Option<f64>,
    #[serde(flatten)]
    pub(super) overall: Option<Next<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) kinds: BTreeMap<&'a str, Next<'a>>,
}

#[derive(Serialize)]
pub(super) struct Next<'a> {
    pub(super) next: Option<&'a str>,
    pub(super) next_probabilities: BTreeMap<&'a str, f64>,
}

impl<'a> Next<'a> {
    fn new(model: &'a Forecaster<String>) -> Self {
        let chances = model.probabilities().map(|(player, chance)| (player.as_str(), chance));
        Self { next: model.predict().map(String::as_str), next_probabilities: chances.collect() }
    }
}

impl Saved {
    pub(super) fn read(input: impl Read) -> Result<Self> {
        let text = read_text(input)?;
        let parse = || -> serde_json::Result<Self> {
            // Parsing the text again, not this value, keeps the line of an error.
            match serde_json::from_str::<serde_json::Value>(&text)?.pointer("/model/kinds") {
                Some(_) => serde_json::from_str(&text).map(Self::ByKind),
                None => serde_json::from_str(&text).map(Self::Plain),
            }
        };
        parse().context("expected a model written by --save")
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        files::write(Some(path), |out| {
            let mut json = Vec::new();
            files::write_json(&mut json, self)?;
            ensure!(
                json.len() <= MAX_TEXT_BYTES,
                "the model is larger than the {MAX_TEXT_BYTES} bytes that --load reads; use --top"
            );
            Ok(out.write_all(&json)?)
        })
    }

    /// Shows the model each round, and counts those whose winner it had predicted.
    pub(super) fn observe(&mut self, rounds: &Rounds<'_>) -> Result<usize> {
        let mut predicted = 0;
        for (at, winner) in rounds.winners.iter().map(|&winner| winner.to_owned()).enumerate() {
            match (&mut *self, rounds.kinds.as_ref().map(|kinds| kinds[at].to_owned())) {
                (Self::Plain(model), None) => {
                    predicted += usize::from(model.predict() == Some(&winner));
                    model.observe(&winner)?;
                }
                (Self::ByKind(model), Some(kind)) => {
                    predicted += usize::from(model.predict(&kind) == Some(&winner));
                    model.observe(&kind, &winner)?;
                }
                (Self::Plain(_), Some(_)) => {
                    bail!("it has a `kind` column; the model has no kinds")
                }
                (Self::ByKind(_), None) => bail!("it has no `kind` column, which the model needs"),
            }
        }
        Ok(predicted)
    }

    pub(super) fn outlook(&self, rounds: usize, predicted: usize) -> Outlook<'_> {
        let (overall, kinds) = match self {
            Self::Plain(model) => (Some(Next::new(model)), BTreeMap::new()),
            Self::ByKind(models) => {
                (None, models.iter().map(|(kind, it)| (kind.as_str(), Next::new(it))).collect())
            }
        };
        let accuracy = (rounds > 0).then(|| predicted as f64 / rounds as f64);
        Outlook { rounds, accuracy, overall, kinds }
    }
}
