//! Heads and tails: the time that must pass before each job and after it.

use allotment_core::{Machine, Ticks};

use super::{Arrival, Instance, NEVER};

impl Instance<'_> {
    /// Also fills `order`, which leaves out the jobs that cannot run or cannot be on time.
    pub(super) fn find_heads_and_tails(&mut self) {
        let problem = self.problem;
        let first_free: Vec<Ticks> = problem.machines().iter().map(Machine::first_free).collect();
        // Where each job ends first, and its earliest end on any other machine.
        let mut best = vec![(0, NEVER); self.jobs.len()];
        let mut is_live = vec![false; self.jobs.len()];
        for (rank, job) in problem.topological_order().map(|job| job.index()).enumerate() {
            let mut arrival = Arrival::of(self, job);
            for link in self.jobs[job].predecessors {
                let (end, (machine, other)) =
                    (self.jobs[link.job.index()].earliest_end, best[link.job.index()]);
                let elsewhere =
                    other.saturating_add(link.lag).min(end.saturating_add(link.transfer));
                arrival.add(machine, end.saturating_add(link.lag), elsewhere);
            }
            let (mut head, mut end, (mut fastest, mut other)) = (NEVER, NEVER, best[job]);
            for (machine, duration) in self.modes(job) {
                if head == arrival.there && arrival.there.saturating_add(duration) >= other {
                    break;
                }
                let mut start = arrival.on(machine).max(first_free[machine]);
                if self.has_windows {
                    start = problem.machines()[machine]
                        .first_in_window(start, duration)
                        .unwrap_or(NEVER);
                }
                if start > self.jobs[job].fixed_start {
                    continue;
                }
                head = head.min(start);
                other = other.min(end.max(start.saturating_add(duration)));
                if start.saturating_add(duration) < end {
                    (end, fastest) = (start + duration, machine);
                }
            }
            best[job] = (fastest, other);
            let data = &mut self.jobs[job];
            (data.rank, data.head, data.earliest_end) = (rank as u32, head, end);
            let follows_live = data.predecessors.iter().all(|link| is_live[link.job.index()]);
            is_live[job] = follows_live && end != NEVER && end <= data.deadline;
            self.order.extend(is_live[job].then_some(job as u32));
        }
        for job in self.order.iter().rev().map(|&job| job as usize) {
            let after_start = self.shortest(job) + self.jobs[job].tail;
            for link in self.jobs[job].predecessors {
                let tail = &mut self.jobs[link.job.index()].tail;
                *tail = (after_start + link.lag).max(*tail);
            }
        }
    }
}
