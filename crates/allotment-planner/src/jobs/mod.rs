//! The jobs, and the dependencies between them.

mod cycle;
mod eligibility;
mod entry;
mod groups;
mod history;
mod inherit;
mod obstacles;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::ops::Index;
use std::time::Duration;

use allotment_core::Problem;

pub(crate) use eligibility::{CommonStart, Opportunity, common_start};
pub(crate) use entry::{Advice, Inherited, Input, JobEntry, Link, Placement, Rating, State};
use groups::Groups;
pub(crate) use groups::Remainder;
use history::History;
pub use history::JobState;

use crate::error::{PlannerError, name, unknown_job};
use crate::learning::Cohort;
use crate::sets::{set_keyed_member, set_member};

/// Jobs by what they wait for, so that no event need look at every job.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Indexes<J> {
    /// Those that wait for no other job, and have yet to get a place in the queue or a timer.
    pub(crate) pending: BTreeSet<J>,
    pub(crate) timers: BTreeSet<(Duration, J)>,
    pub(crate) left_out: BTreeSet<J>,
    pub(crate) blocked: usize,
    /// The waiting jobs whose run times are given by machine, and those whose times are predicted.
    pub(crate) by_machine: BTreeSet<J>,
    pub(crate) cohorts: BTreeMap<Cohort, BTreeSet<J>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Jobs<J, M> {
    pub(crate) entries: BTreeMap<J, JobEntry<J, M>>,
    pub(crate) ended: History<J, M>,
    pub(crate) groups: Groups<J>,
    pub(crate) indexes: Indexes<J>,
    /// Jobs that came or changed, or lost a predecessor, since the planner was last told the time.
    pub(crate) changed: BTreeSet<J>,
    /// Jobs that may have inherited more than their dependents now have to give.
    pub(crate) weakened: BTreeSet<J>,
    links: usize,
}

impl<J: Ord, M> Index<&J> for Jobs<J, M> {
    type Output = JobEntry<J, M>;

    fn index(&self, job: &J) -> &Self::Output {
        &self.entries[job]
    }
}

impl<J, M> Jobs<J, M> {
    pub(crate) fn new() -> Self {
        let indexes = Indexes {
            pending: BTreeSet::new(),
            timers: BTreeSet::new(),
            left_out: BTreeSet::new(),
            blocked: 0,
            by_machine: BTreeSet::new(),
            cohorts: BTreeMap::new(),
        };
        Self {
            entries: BTreeMap::new(),
            ended: History::new(),
            groups: Groups::new(),
            indexes,
            changed: BTreeSet::new(),
            weakened: BTreeSet::new(),
            links: 0,
        }
    }
}

impl<J: Clone + Ord> Indexes<J> {
    fn index<M>(&mut self, job: &J, entry: &JobEntry<J, M>, enters: bool) {
        match entry.state {
            State::Running(_) => return,
            State::LeftOut => set_member(&mut self.left_out, job.clone(), enters),
            State::Waiting if !entry.after.is_empty() => {
                self.blocked = self.blocked.wrapping_add_signed(if enters { 1 } else { -1 });
            }
            State::Waiting => match entry.timer {
                Some(time) => set_member(&mut self.timers, (time, job.clone()), enters),
                None if entry.rating.is_none() => {
                    set_member(&mut self.pending, job.clone(), enters)
                }
                None => {}
            },
        }
        if entry.request.is_by_machine() {
            set_member(&mut self.by_machine, job.clone(), enters);
        } else if entry.request.is_unknown() {
            set_keyed_member(&mut self.cohorts, &Cohort::of(&entry.request), job.clone(), enters);
        }
    }
}

impl<J: Clone + Ord + Debug, M> Jobs<J, M> {
    /// Changes a job, and keeps the indexes in step. `index` is called before the change with
    /// `false` and after it with `true`, for the indexes that others keep.
    pub(crate) fn change<T>(
        &mut self,
        job: &J,
        mut index: impl FnMut(&JobEntry<J, M>, bool),
        change: impl FnOnce(&mut JobEntry<J, M>) -> T,
    ) -> T {
        let entry = self.entries.get_mut(job).expect("the caller found the job");
        let mut index = |entry: &JobEntry<J, M>, enters| {
            self.indexes.index(job, entry, enters);
            self.groups.index(job, entry, enters);
            index(entry, enters);
        };
        index(entry, false);
        let result = change(entry);
        index(entry, true);
        result
    }

    pub(crate) fn insert(&mut self, job: J, entry: JobEntry<J, M>) -> Result<(), PlannerError> {
        if self.entries.contains_key(&job) {
            return Err(PlannerError::RepeatedJob { job: name(&job) });
        }
        if self.entries.len() == Problem::MAX_JOBS {
            return Err(PlannerError::TooManyJobs);
        }
        self.ended.forget(&job);
        self.indexes.index(&job, &entry, true);
        self.groups.index(&job, &entry, true);
        self.entries.insert(job, entry);
        Ok(())
    }

    /// Takes a job out, with its links to its predecessors. Its dependents still name it.
    pub(crate) fn remove(&mut self, job: &J) -> JobEntry<J, M> {
        self.weaken_predecessors(job);
        let entry = self.entries.remove(job).expect("the caller found the job");
        self.indexes.index(job, &entry, false);
        self.groups.index(job, &entry, false);
        self.groups.note_change(&entry);
        self.changed.remove(job);
        self.weakened.remove(job);
        self.links -= entry.after.len();
        for predecessor in entry.after.keys() {
            self.entries.get_mut(predecessor).map(|it| it.dependents.remove(job));
        }
        entry
    }

    /// Notes that a job is new, or has changed in a way that its group or its predecessors feel.
    pub(crate) fn note_change(&mut self, job: &J) {
        self.groups.note_change(&self.entries[job]);
        self.changed.insert(job.clone());
    }

    /// Call it before the job leaves or is given less to pass on.
    pub(crate) fn weaken_predecessors(&mut self, job: &J) {
        let entry = &self.entries[job];
        let is_heir = |other: &&J| self.entries.get(*other).is_some_and(|it| entry.outranks(it));
        self.weakened.extend(entry.after.keys().filter(is_heir).cloned());
    }

    /// Records a dependency at the predecessor's end. The caller adds it at the job's.
    pub(crate) fn link(&mut self, job: &J, earlier: &J, link: Link) -> Result<(), PlannerError> {
        if !self.entries.contains_key(earlier) {
            return Err(unknown_job(earlier));
        }
        if let Some(jobs) = cycle::cycle(&self.entries, job, earlier) {
            return Err(PlannerError::Cycle { jobs });
        }
        if self.links == Problem::MAX_LINKS {
            return Err(PlannerError::TooManyLinks);
        }
        let entry = self.entries.get_mut(earlier).expect("it was just found");
        entry.transfer_out = entry.transfer_out.max(link.transfer);
        self.links += usize::from(entry.dependents.insert(job.clone()));
        Ok(())
    }

    /// Records dependencies that the jobs name already. They are added anew, one by one, so that
    /// each is checked against those before it.
    #[cfg(feature = "serde")]
    pub(crate) fn restore_links(&mut self, links: Vec<(J, J, Link)>) -> Result<(), PlannerError> {
        self.entries.values_mut().for_each(|entry| entry.after.clear());
        for (job, earlier, link) in links {
            self.link(&job, &earlier, link)?;
            self.entries.entry(job).and_modify(|entry| _ = entry.after.insert(earlier, link));
        }
        Ok(())
    }

    /// Drops a dependency at the predecessor's end, if that is still there.
    pub(crate) fn unlink(&mut self, job: &J, earlier: &J) {
        self.entries.get_mut(earlier).map(|entry| entry.dependents.remove(job));
        self.links -= 1;
    }

    /// Compares the indexes with those of a rebuild.
    pub(crate) fn assert_consistent(&self) {
        let mut rebuilt = Self::new();
        for (job, entry) in &self.entries {
            rebuilt.indexes.index(job, entry, true);
            rebuilt.groups.index(job, entry, true);
            assert!(entry.after.keys().all(|earlier| self[earlier].dependents.contains(job)));
            assert!(entry.dependents.iter().all(|later| self[later].after.contains_key(job)));
        }
        assert_eq!(self.indexes, rebuilt.indexes);
        assert_eq!(self.links, self.entries.values().map(|it| it.after.len()).sum::<usize>());
        for (name, group) in &rebuilt.groups.by_name {
            let kept = &self.groups.by_name[name];
            assert_eq!((kept.work, &kept.active), (group.work, &group.active));
        }
    }
}
