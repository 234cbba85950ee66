//! A child's list of jobs, with crossover and mutation.

use allotment_core::Ticks;

use crate::common::Random;
use crate::sequencing::model::Instance;
use crate::sequencing::tuning::genetic::{CROSSED, LONGEST_SHIFT, MOST_SHIFTS};

/// A schedule's jobs by start, and by falling end: its lists forward and backward in time.
pub(super) type Lists = [Vec<u32>; 2];

#[derive(Debug, Default)]
pub(super) struct List {
    pub(super) jobs: Vec<u32>,
    is_taken: Vec<bool>,
    counts: Vec<u32>,
    spare: Vec<u32>,
}

impl List {
    /// Two-point crossover (Hartmann 1998): the child takes its first jobs in the order of one parent,
    /// the next in that of the other, and the rest in that of the first again. Then a few jobs shift.
    pub(super) fn cross(
        &mut self,
        instance: &Instance,
        parents: [&Lists; 2],
        is_backward: bool,
        random: &mut Random,
        from_inner: impl FnOnce(&[u32]),
    ) {
        let [outer, inner] = parents.map(|lists| &lists[usize::from(is_backward)]);
        let count = outer.len();
        let length = ((CROSSED.0 + (CROSSED.1 - CROSSED.0) * f64::from(random.share()))
            * count as f64) as usize;
        let (first, mut next) = (random.below(count - length + 1), 0);
        self.jobs.resize(count, 0);
        self.is_taken.clear();
        self.is_taken.resize(instance.jobs.len(), false);
        for (parent, until) in [(outer, first), (inner, first + length), (outer, count)] {
            for &job in parent {
                if next == until {
                    break;
                }
                self.jobs[next] = job;
                next += usize::from(!std::mem::replace(&mut self.is_taken[job as usize], true));
            }
        }
        from_inner(&self.jobs[first..first + length]);
        for _ in 0..random.below(MOST_SHIFTS + 1) {
            self.shift(instance, is_backward, random);
        }
    }

    /// Moves a random job to a random place between its predecessors and its successors.
    fn shift(&mut self, instance: &Instance, is_backward: bool, random: &mut Random) {
        let from = random.below(self.jobs.len());
        let data = &instance.jobs[self.jobs[from] as usize];
        let goes_later = random.below(2) == 0;
        let links = if goes_later != is_backward { data.successors } else { data.predecessors };
        let is_free = |&&job: &&u32| {
            links.binary_search_by_key(&(job as usize), |link| link.job.index()).is_err()
        };
        if goes_later {
            let most = random.below(self.jobs.len() - from).min(LONGEST_SHIFT);
            let distance = self.jobs[from + 1..].iter().take(most).take_while(is_free).count();
            self.jobs[from..=from + distance].rotate_left(1);
        } else {
            let most = random.below(from + 1).min(LONGEST_SHIFT);
            let distance = self.jobs[..from].iter().rev().take(most).take_while(is_free).count();
            self.jobs[from - distance..=from].rotate_right(1);
        }
    }

    /// Orders the list by falling end, for a pass the other way. Among equal ends the later job comes
    /// first, since it may be a successor of no duration.
    pub(super) fn turn(&mut self, end_of: impl Fn(usize) -> Ticks, makespan: Ticks) {
        if makespan > 8 * self.jobs.len() as Ticks {
            self.jobs.sort_by_key(|&job| end_of(job as usize));
            return self.jobs.reverse();
        }
        self.counts.clear();
        self.counts.resize(makespan as usize + 1, 0);
        self.jobs.iter().for_each(|&job| self.counts[end_of(job as usize) as usize] += 1);
        let mut later = 0;
        for count in self.counts.iter_mut().rev() {
            later += *count;
            *count = later;
        }
        self.spare.resize(self.jobs.len(), 0);
        for &job in &self.jobs {
            let place = &mut self.counts[end_of(job as usize) as usize];
            *place -= 1;
            self.spare[*place as usize] = job;
        }
        std::mem::swap(&mut self.jobs, &mut self.spare);
    }
}
