//! The jobs of one lane, and what a change to them costs.

/// The position of no job.
pub(super) const NOWHERE: usize = usize::MAX;

/// A job in a lane. The search counts in floats; its result is decoded again in whole ticks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub(super) job: usize,
    pub(super) release: f64,
    pub(super) duration: f64,
    pub(super) due: f64,
    pub(super) weight: f64,
    pub(super) latest_end: f64,
    pub(super) move_cost: f64,
}

impl Item {
    /// Its end and its cost if the lane is free from this time on.
    #[inline(always)]
    fn after(&self, time: f64) -> (f64, f64) {
        let end = if time > self.release { time } else { self.release } + self.duration;
        let late = if end > self.due { end - self.due } else { 0.0 };
        (
            end,
            if end > self.latest_end { f64::INFINITY } else { self.weight * late + self.move_cost },
        )
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sequence {
    pub(super) items: Vec<Item>,
    /// The time and the cost before each item, and after the last.
    pub(super) totals: Vec<(f64, f64)>,
}

impl Sequence {
    pub(super) fn update(&mut self, from: usize) {
        self.totals.truncate(from + 1);
        let (mut time, mut cost) = self.totals[from];
        self.totals.extend(self.items[from..].iter().map(|item| {
            let (end, more) = item.after(time);
            (time, cost) = (end, cost + more);
            (time, cost)
        }));
    }

    pub(super) fn cost(&self) -> f64 {
        self.totals[self.items.len()].1
    }

    /// Whether the totals are those of a sequence that is added up afresh.
    pub(super) fn matches_rebuild(&self) -> bool {
        let mut fresh = self.clone();
        fresh.update(0);
        fresh.totals == self.totals
    }

    /// The change in cost if these runs of items replace those from `from` up to `resume`.
    #[inline(always)]
    pub(super) fn change<const RUNS: usize>(
        &self,
        from: usize,
        runs: [&[Item]; RUNS],
        resume: usize,
        steps: &mut usize,
    ) -> f64 {
        let (mut time, mut cost) = self.totals[from];
        let mut append = |item: &Item, time: &mut f64| {
            let (end, more) = item.after(*time);
            (*time, cost) = (end, cost + more);
        };
        runs.iter().for_each(|run| run.iter().for_each(|item| append(item, &mut time)));
        let mut at = resume;
        while at < self.items.len() && time != self.totals[at].0 {
            append(&self.items[at], &mut time);
            at += 1;
        }
        *steps += at - from;
        cost - self.totals[at].1
    }

    /// The change if the item at `out`, if any, leaves and `item` comes in before position `into`.
    #[inline(always)]
    pub(super) fn exchange(&self, out: usize, into: usize, item: Item, steps: &mut usize) -> f64 {
        match out {
            NOWHERE => self.change(into, [&[item]], into, steps),
            _ if out < into => self.change(out, [&self.items[out + 1..into], &[item]], into, steps),
            _ => self.change(into, [&[item], &self.items[into..out]], out + 1, steps),
        }
    }

    /// Puts each run of jobs that are on time in order of due date. Without releases they stay on
    /// time, and have the most slack for another job.
    pub(super) fn sort_on_time_jobs(&mut self) {
        let mut first = 0;
        for at in 0..=self.items.len() {
            if self.items.get(at).is_none_or(|item| self.totals[at + 1].0 > item.due) {
                self.items[first..at].sort_by(|a, b| a.due.total_cmp(&b.due));
                first = at + 1;
            }
        }
        self.update(0);
    }

    pub(super) fn apply(&mut self, out: usize, into: usize, item: Item) {
        self.items.insert(into, item);
        if out != NOWHERE {
            self.items.remove(out + usize::from(out >= into));
        }
        self.update(out.min(into));
    }
}
