//! The user's labels, numbered in the order in which they first appear.

use std::collections::BTreeMap;

use crate::error::check_limit;
use crate::{LogisticError, MAX_PLAYERS};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Roster<P> {
    labels: Vec<P>,
    numbers: BTreeMap<P, usize>,
}

impl<P> Roster<P> {
    pub(crate) fn new() -> Self {
        Self { labels: Vec::new(), numbers: BTreeMap::new() }
    }

    #[inline]
    pub(crate) fn labels(&self) -> &[P] {
        &self.labels
    }
}

impl<P: Ord + Clone> Roster<P> {
    /// The roster of `winners`, and the number of each.
    pub(crate) fn of<'a>(
        winners: impl IntoIterator<Item = &'a P>,
    ) -> Result<(Self, Vec<usize>), LogisticError>
    where
        P: 'a,
    {
        let mut roster = Self::new();
        let numbers = winners.into_iter().map(|winner| roster.enrol(winner));
        let numbers = numbers.collect::<Result<_, _>>()?;
        Ok((roster, numbers))
    }

    #[inline]
    pub(crate) fn find(&self, label: &P) -> Option<usize> {
        self.numbers.get(label).copied()
    }

    #[inline]
    pub(crate) fn enrol(&mut self, label: &P) -> Result<usize, LogisticError> {
        if let Some(number) = self.find(label) {
            return Ok(number);
        }
        let number = self.labels.len();
        check_limit(number + 1, MAX_PLAYERS, "players", "keep only the most frequent")?;
        self.labels.push(label.clone());
        self.numbers.insert(label.clone(), number);
        Ok(number)
    }
}
