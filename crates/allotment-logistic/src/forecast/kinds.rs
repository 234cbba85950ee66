//! One forecaster for each kind of request.

use std::collections::BTreeMap;

use crate::error::{check_length, check_limit};
use crate::{ForecastOptions, Forecaster, LogisticError, MAX_KINDS};

/// A [`Forecaster`] for each kind of request, each with the history of its own kind.
///
/// ```
/// let kinds = ["gpu", "disk"].repeat(30);
/// let winners = ["training", "backup"].repeat(30);
/// let forecaster = allotment_logistic::ForecastOptions::new().fit_by_kind(&kinds, &winners)?;
/// assert_eq!(forecaster.predict(&"disk"), Some(&"backup"));
/// assert_eq!(forecaster.predict(&"tape"), None);
/// # Ok::<(), allotment_logistic::LogisticError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KindForecaster<K, P> {
    pub(super) options: ForecastOptions,
    pub(super) kinds: BTreeMap<K, Forecaster<P>>,
}

impl ForecastOptions {
    /// Fits to `winners`, oldest first, where `kinds` has the kind of request of each round.
    ///
    /// A kind with no more rounds than lags, or one that appears later, has too little to fit to.
    /// It gets the shared model, learning online.
    pub fn fit_by_kind<K: Ord + Clone, P: Ord + Clone>(
        &self,
        kinds: &[K],
        winners: &[P],
    ) -> Result<KindForecaster<K, P>, LogisticError> {
        self.check()?;
        let histories = split_by_kind(kinds, winners.iter().cloned().map(Some))?;
        if histories.is_empty() && !self.online {
            return Err(LogisticError::Empty);
        }
        let fallback = Forecaster::<P>::untrained(*self).options;
        let fitted = histories.into_iter().map(|(kind, winners)| {
            let options = if winners.len() > self.lags { self } else { &fallback };
            Ok((kind.clone(), options.fit(&winners)?))
        });
        Ok(KindForecaster { options: *self, kinds: fitted.collect::<Result<_, _>>()? })
    }
}

impl<K: Ord + Clone, P: Ord + Clone> KindForecaster<K, P> {
    /// Records who won a round of one kind. Either may be new.
    pub fn observe(&mut self, kind: &K, winner: &P) -> Result<(), LogisticError> {
        if let Some(forecaster) = self.kinds.get_mut(kind) {
            return forecaster.observe(winner);
        }
        check_kinds(self.kinds.len() + 1)?;
        self.kinds
            .entry(kind.clone())
            .or_insert(Forecaster::untrained(self.options))
            .observe(winner)
    }

    /// The likeliest next winner of a request of this kind. `None` for a kind never seen.
    pub fn predict(&self, kind: &K) -> Option<&P> {
        self.get(kind)?.predict()
    }

    /// The forecaster of one kind, for its probabilities.
    pub fn get(&self, kind: &K) -> Option<&Forecaster<P>> {
        self.kinds.get(kind)
    }

    /// Each kind, in order, with its forecaster.
    pub fn iter(&self) -> impl Iterator<Item = (&K, &Forecaster<P>)> {
        self.kinds.iter()
    }
}

fn check_kinds(kinds: usize) -> Result<(), LogisticError> {
    check_limit(kinds, MAX_KINDS, "kinds of request", "merge the rare ones")
}

/// The history of each kind. A round whose winner is `None` is left out.
pub(crate) fn split_by_kind<K: Ord, P>(
    kinds: &[K],
    winners: impl ExactSizeIterator<Item = Option<P>>,
) -> Result<BTreeMap<&K, Vec<P>>, LogisticError> {
    check_length("kinds", kinds.len(), winners.len())?;
    let mut histories: BTreeMap<&K, Vec<P>> = BTreeMap::new();
    for (kind, winner) in kinds.iter().zip(winners) {
        if let Some(winner) = winner {
            histories.entry(kind).or_default().push(winner);
            check_kinds(histories.len())?;
        }
    }
    Ok(histories)
}
