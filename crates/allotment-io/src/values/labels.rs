//! A sequence of labels that repeat, such as winners or classes.

use std::cmp::Ordering;
use std::collections::HashMap;

use indexmap::IndexSet;
use unicode_normalization::UnicodeNormalization;

use crate::error::Result;
use crate::limits::{self, MAX_ALL_NAME_BYTES, MAX_LABELS, MAX_NAME_BYTES};
use crate::output::text::listed;

/// Each item is a position among the names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Labelled {
    pub(crate) names: Vec<String>,
    pub(crate) items: Vec<usize>,
}

impl Labelled {
    /// How often each name occurs.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        self.items.iter().for_each(|&item| counts[item] += 1);
        counts
    }

    /// Sorts the names, merges those that compare equal into the shortest, and drops the unused.
    pub(crate) fn sorted(mut self, compare: impl Fn(&str, &str) -> Ordering) -> Self {
        let counts = self.counts();
        let mut used: Vec<_> =
            self.names.drain(..).enumerate().filter(|(at, _)| counts[*at] > 0).collect();
        used.sort_by(|(_, a), (_, b)| compare(a, b).then_with(|| (a.len(), a).cmp(&(b.len(), b))));
        let mut new_position = vec![0; counts.len()];
        for (old, name) in used {
            if self.names.last().is_none_or(|last| compare(last, &name).is_ne()) {
                self.names.push(name);
            }
            new_position[old] = self.names.len() - 1;
        }
        self.items.iter_mut().for_each(|item| *item = new_position[*item]);
        self
    }

    /// A warning if two names may be one, typed in two ways.
    pub(crate) fn lookalike_warning(&self) -> Option<String> {
        let mut seen = HashMap::new();
        self.names.iter().find_map(|name| {
            let plain: String =
                name.trim_end_matches('.').nfkc().flat_map(char::to_lowercase).collect();
            let pair = listed([seen.insert(plain, name.as_str())?, name]);
            Some(format!("{pair} look like one name, but count as two"))
        })
    }
}

#[derive(Default)]
pub(crate) struct Collector {
    names: IndexSet<String>,
    items: Vec<usize>,
    bytes: usize,
}

impl Collector {
    pub(crate) fn push(&mut self, name: &str) -> Result<()> {
        let next = self.names.len();
        let position = self.names.get_index_of(name).unwrap_or(next);
        if position == next {
            self.bytes += name.len();
            limits::ensure(next + 1, MAX_LABELS, "different labels")?;
            limits::ensure(name.len(), MAX_NAME_BYTES, "bytes in a name")?;
            limits::ensure(self.bytes, MAX_ALL_NAME_BYTES, "bytes in all names")?;
            self.names.insert(name.to_owned());
        }
        self.items.push(position);
        Ok(())
    }

    /// The names in order of first appearance.
    pub(crate) fn finish(self) -> Labelled {
        Labelled { names: self.names.into_iter().collect(), items: self.items }
    }
}
