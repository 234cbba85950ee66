//! Sorts a batch's jobs into kinds, so that a large plan can be told in a few lines and colours.

use std::collections::HashMap;

use allotment_core::JobId;
use allotment_io::Batch;

/// Kinds that are read from names count only if this many of them hold half of the jobs.
const FEW: usize = 12;
/// A name of more bytes is cut to the end of its path...
const LONG_NAME: usize = 24;
/// ...which has at least this many, unlike a file's extension.
const SHORTEST_END: usize = 6;

/// The kinds of a batch's jobs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kinds {
    names: Vec<String>,
    of_job: Vec<usize>,
}

impl Kinds {
    /// The families or kinds that the file states, or else those that the names show, as `align` for
    /// `align_17`. `None` if all jobs are of one kind, or hardly any two are.
    pub fn of(batch: &Batch) -> Option<Self> {
        let jobs = || batch.problem().job_ids();
        let family = |job| batch.problem().family(job).map(|family| batch.family_name(family));
        let stated = |job| family(job).or_else(|| batch.kind(job));
        if jobs().any(|job| stated(job).is_some()) {
            let kind = |job| stated(job).map_or_else(|| stem(batch.job_name(job)), str::to_owned);
            let kinds = Self::new(jobs().map(kind));
            if kinds.names.len() < kinds.of_job.len().max(FEW) {
                return (kinds.names.len() > 1).then_some(kinds);
            }
        }
        Self::of_names(jobs().map(|job| stated(job).unwrap_or(batch.job_name(job))))
    }

    /// The kinds that these names show, for jobs that are numbered in their order.
    pub fn of_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let names = Vec::from_iter(names);
        let by = |rule: fn(&str) -> String| Self::new(names.iter().map(|name| rule(name)));
        let rules: [fn(&str) -> String; 3] = [
            stem,
            |name| words(name).next().unwrap_or(name).to_owned(),
            |name| words(name).next_back().unwrap_or(name).to_owned(),
        ];
        rules.into_iter().map(by).find(Self::are_telling)
    }

    /// The name of each kind.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The position of the job's kind among the [names](Self::names).
    ///
    /// # Panics
    /// If the job is not of the batch.
    pub fn of_job(&self, job: JobId) -> usize {
        self.of_job[job.index()]
    }

    fn new(labels: impl Iterator<Item = String>) -> Self {
        let (mut names, mut known) = (Vec::new(), HashMap::new());
        let of_job = Vec::from_iter(labels.map(|label| {
            *known.entry(label).or_insert_with_key(|label| {
                names.push(label.clone());
                names.len() - 1
            })
        }));
        drop_paths(&mut names);
        Self { names, of_job }
    }

    fn are_telling(&self) -> bool {
        let mut sizes = vec![0; self.names.len()];
        self.of_job.iter().for_each(|&kind| sizes[kind] += 1);
        sizes.sort_unstable();
        let (jobs, in_largest) = (self.of_job.len(), sizes.iter().rev().take(FEW).sum::<usize>());
        (2..=jobs / 2).contains(&sizes.len()) && 2 * in_largest >= jobs
    }
}

fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The name without what numbers it: the digits of its first word, and later words that hold any.
fn stem(name: &str) -> String {
    let is_plain = |part: &&str| !part.contains(char::is_numeric);
    let mut parts = name.split_inclusive(|letter: char| !letter.is_alphanumeric());
    let plain = String::from_iter(parts.clone().filter(is_plain));
    let stem = match plain.contains(char::is_alphabetic) {
        true => plain,
        false => parts.next().unwrap_or("").replace(char::is_numeric, ""),
    };
    match stem.trim_matches(|letter: char| !letter.is_alphanumeric()) {
        "" => "(numbered)".to_owned(),
        stem => stem.to_owned(),
    }
}

/// The ends of a name like `rnaseq.align.star_index`, from the shortest to the whole.
pub(crate) fn path_ends(name: &str) -> impl Iterator<Item = &str> {
    let ends = name.rmatch_indices(['.', ':', '/']).map(|(at, _)| &name[at + 1..]);
    ends.filter(|end| end.len() >= SHORTEST_END && end.starts_with(char::is_alphabetic))
        .chain([name])
}

/// Workflow systems name a step by its whole path, of which the end is enough to tell it.
fn drop_paths(names: &mut [String]) {
    let mut counts = HashMap::new();
    for end in names.iter().flat_map(|name| path_ends(name)) {
        *counts.entry(end.to_owned()).or_insert(0) += 1;
    }
    for name in names.iter_mut().filter(|name| name.len() > LONG_NAME) {
        let end = path_ends(name).find(|end| counts[*end] == 1).unwrap_or(name);
        *name = end.to_owned();
    }
}
