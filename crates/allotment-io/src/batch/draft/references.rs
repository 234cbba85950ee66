//! What jobs say of other things by name: their predecessors, resources, tags and so on.

use indexmap::IndexSet;

use super::column::Column;
use crate::error::Result;
use crate::limits::{self, MAX_ALL_NAME_BYTES, MAX_LINKS};
use crate::values::decimal::Decimal;
use crate::values::names::check_name;

/// Names, each perhaps with an amount, in the order of the jobs that refer to them. The things that
/// they name may come later in the file, so each name has a number until all is read.
#[derive(Default)]
pub(crate) struct References {
    names: IndexSet<Box<str>>,
    bytes: usize,
    /// The job's position and the name's number.
    pairs: Vec<(u32, u32)>,
    amounts: Column,
}

impl References {
    /// Adds one for the last job so far, or a later one.
    pub(crate) fn push(&mut self, job: usize, name: &str, amount: Option<Decimal>) -> Result<()> {
        check_name(name).and_then(|()| self.push_list(job, name, amount))
    }

    /// As [`push`](Self::push), for a cell that may list any number of names.
    pub(crate) fn push_list(
        &mut self,
        job: usize,
        name: &str,
        amount: Option<Decimal>,
    ) -> Result<()> {
        limits::ensure(self.pairs.len() + 1, MAX_LINKS, "links, needs or required tags")?;
        let next = self.names.len() as u32;
        let number = self.number(name).map_or(next, |number| number as u32);
        if number == next {
            self.bytes += name.len();
            limits::ensure(self.bytes, MAX_ALL_NAME_BYTES, "bytes in all names")?;
            self.names.insert(name.into());
        }
        self.amounts.push_at(self.pairs.len(), amount);
        self.pairs.push((job as u32, number));
        Ok(())
    }

    pub(crate) fn number(&self, name: &str) -> Option<usize> {
        self.names.get_index_of(name)
    }

    /// The names, by number.
    pub(crate) fn names(&self) -> Vec<&str> {
        self.names.iter().map(|name| &**name).collect()
    }

    /// Each one's job, name's number and amount.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = (usize, usize, Option<Decimal>)> {
        let pairs = self.pairs.iter().enumerate();
        pairs.map(|(at, &(job, name))| (job as usize, name as usize, self.amounts.get(at)))
    }

    /// Each one's job, name and amount, which is 0 if it has none.
    pub(crate) fn named(&self) -> impl Iterator<Item = (usize, &str, Decimal)> {
        self.iter().map(|(job, name, amount)| (job, &*self.names[name], amount.unwrap_or_default()))
    }

    /// This job's names, with their amounts.
    pub(crate) fn of(&self, job: usize) -> impl Iterator<Item = (&str, Decimal)> {
        let first = self.pairs.partition_point(|pair| (pair.0 as usize) < job);
        let own = (first..self.pairs.len()).take_while(move |&at| self.pairs[at].0 as usize == job);
        own.map(|at| {
            (&*self.names[self.pairs[at].1 as usize], self.amounts.get(at).unwrap_or_default())
        })
    }

    /// The first job that refers to the name of this number.
    pub(crate) fn first_job(&self, name: usize) -> usize {
        self.iter().find(|it| it.1 == name).map_or(0, |it| it.0)
    }
}
