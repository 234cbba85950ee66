//! Finds the cycle that a new dependency would close.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt::Debug;
use std::iter::successors;

use super::JobEntry;
use crate::error::name;

/// The cycle that `job` would close by waiting for `earlier`. It searches from both ends in turn,
/// so a long chain costs little in whichever order its links are added.
pub(super) fn cycle<J: Ord + Debug, M>(
    jobs: &BTreeMap<J, JobEntry<J, M>>,
    job: &J,
    earlier: &J,
) -> Option<Vec<String>> {
    let mut down = Search::new(jobs, job, |entry| entry.dependents.iter());
    let mut up = Search::new(jobs, earlier, |entry| entry.after.keys());
    // Once either search runs dry, there is no path.
    while !up.came_from.contains_key(job) {
        if down.came_from.contains_key(earlier) {
            let mut path = down.path_from(earlier);
            path.rotate_right(1);
            return Some(path);
        }
        down.step()?;
        up.step()?;
    }
    let mut path = up.path_from(job);
    path[1..].reverse();
    Some(path)
}

/// A depth-first search that follows one link at a time.
struct Search<'a, J, M, Links> {
    jobs: &'a BTreeMap<J, JobEntry<J, M>>,
    links: fn(&'a JobEntry<J, M>) -> Links,
    stack: Vec<(&'a J, Links)>,
    came_from: BTreeMap<&'a J, Option<&'a J>>,
}

impl<'a, J: Ord + Debug, M, Links: Iterator<Item = &'a J>> Search<'a, J, M, Links> {
    fn new(
        jobs: &'a BTreeMap<J, JobEntry<J, M>>,
        from: &'a J,
        links: fn(&'a JobEntry<J, M>) -> Links,
    ) -> Self {
        let stack = Vec::from_iter(jobs.get(from).map(|entry| (from, links(entry))));
        Self { jobs, links, stack, came_from: BTreeMap::from([(from, None)]) }
    }

    /// `None` if nothing is left to visit.
    fn step(&mut self) -> Option<()> {
        let (job, links) = self.stack.last_mut()?;
        match links.next() {
            None => _ = self.stack.pop(),
            Some(next) => {
                if let Entry::Vacant(unseen) = self.came_from.entry(next) {
                    unseen.insert(Some(*job));
                    self.stack.push((next, (self.links)(&self.jobs[next])));
                }
            }
        }
        Some(())
    }

    /// The way back from a job that was visited.
    fn path_from(&self, job: &'a J) -> Vec<String> {
        successors(Some(job), |job| self.came_from[job]).map(name).collect()
    }
}
