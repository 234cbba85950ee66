//! Tries a move. Only the jobs whose machine, resource or predecessor changed are placed again.

use allotment_core::Ticks;

use super::annealer::Annealer;
use super::moves::Move;
use crate::sequencing::model::{NEVER, Run};
use crate::sequencing::tuning::annealing::MACHINES_TRIED;
use crate::sequencing::tuning::work;

/// A change in the loss below this is rounding.
const NO_LOSS: f64 = 1e-9;

/// One profile of the trial timetable. A stamp counts only if it is that of the current move.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ProfileState {
    /// It no longer holds what it held before the move.
    changed: u64,
    /// It holds the jobs of the list before `booked`.
    copied: u64,
    booked: usize,
}

/// By how much a move may raise the loss and the cost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub(super) loss: f64,
    pub(super) cost: f64,
    /// A move that has cost this much so far is given up, as is one that loses a job.
    pub(super) hopeless: Option<f64>,
}

impl Annealer<'_> {
    /// Returns the change in loss and cost if the move is made and changes anything. If it
    /// `repairs`, jobs that it delays look for a better machine.
    #[inline]
    pub(super) fn try_move(
        &mut self,
        step: Move,
        repairs: bool,
        allowance: Allowance,
    ) -> Option<(f64, f64)> {
        let (instance, part) = (self.instance, self.position..self.position + step.last + 1);
        let (first, last) = (self.list[part.start] as usize, self.list[part.end - 1] as usize);
        self.work += work::MOVE + work::PASSED_JOB * step.last as u64;
        let mut modes = [(usize::MAX, 0, 0); 2];
        for (mode, (job, machine)) in modes.iter_mut().zip([(last, step.pull), (first, step.push)])
        {
            if let Some(machine) = machine {
                *mode = (job, machine, instance.duration_on(job, machine)?);
            }
        }
        let (pulled, pushed) = self.mover.apply(instance, step, &mut self.list[part.clone()])?;
        self.stamp += 1;
        for at in (part.start..part.start + pulled).chain(part.end - pushed..part.end) {
            let job = self.list[at] as usize;
            self.unsettled[job] = self.stamp;
            // Without a job, its neighbours on a slot may need a longer set-up.
            if at >= part.end - pushed || instance.has_setups {
                self.mark_changed(job, self.runs[job].machine());
            }
        }
        self.replaced.clear();
        let change = self.place_again(part.end, modes, repairs, allowance);
        let is_accepted = |&(loss, cost): &(f64, f64)| {
            if loss.abs() < NO_LOSS { cost <= allowance.cost } else { loss <= allowance.loss }
        };
        if let Some(change) = change.filter(is_accepted) {
            return Some(change);
        }
        self.replaced.iter().for_each(|&(job, run)| self.runs[job] = run);
        self.list[part].copy_from_slice(&self.mover.before);
        None
    }

    /// `modes` gives a new machine and duration to up to two jobs. The move ends at `moved_until`.
    #[inline]
    fn place_again(
        &mut self,
        moved_until: usize,
        modes: [(usize, usize, Ticks); 2],
        repairs: bool,
        allowance: Allowance,
    ) -> Option<(f64, f64)> {
        let (instance, stamp, mut loss, mut cost) = (self.instance, self.stamp, 0.0, 0.0);
        for at in self.position..self.list.len() {
            if at == moved_until && self.replaced.is_empty() {
                return None;
            }
            let job = self.list[at] as usize;
            let old = self.runs[job];
            self.work += work::PASSED_JOB;
            let has_changed = |profile: usize| self.profiles[profile].changed == stamp;
            let mut further = instance.further_needs(job).iter();
            if !(has_changed(old.machine())
                || self.unsettled[job] == stamp
                || further.any(|need| has_changed(instance.profile_of(need.0, old.machine()))))
            {
                continue;
            }
            let given = modes.iter().find(|mode| mode.0 == job);
            let (machine, duration) = match given {
                Some(&(_, machine, duration)) => (machine, duration),
                None if old.is_placed() => (old.machine(), old.end - old.start),
                None => (old.machine(), instance.duration_on(job, old.machine())?),
            };
            let mut new = self
                .fit(at, machine, duration, NEVER)
                .unwrap_or_else(|| self.left_out(job, machine, old.start));
            if repairs && given.is_none() && (new.end > old.end || !new.is_placed()) {
                new = self.fit_elsewhere(at, new);
            }
            self.book(at, new);
            if (new.machine, new.start, new.end) == (old.machine, old.start, old.end)
                && (new.slot == old.slot || !instance.has_setups)
            {
                continue;
            }
            self.replaced.push((job, old));
            self.runs[job] = new;
            self.mark_changed(job, old.machine());
            self.mark_changed(job, new.machine());
            instance.jobs[job]
                .successors
                .iter()
                .for_each(|link| self.unsettled[link.job.index()] = stamp);
            let (before, after) =
                (self.costs[job].of(instance, job, old), self.costs[job].of(instance, job, new));
            (loss, cost) = (loss + after.0 - before.0, cost + after.1 - before.1);
            if allowance
                .hopeless
                .is_some_and(|hopeless| loss > 0.0 || (at + 1 >= moved_until && cost > hopeless))
            {
                return None;
            }
        }
        (!self.replaced.is_empty()).then_some((loss, cost))
    }

    /// The first run in the trial timetable of the job at this place of the list that ends before
    /// `to_beat`.
    #[inline(always)]
    fn fit(&mut self, at: usize, machine: usize, duration: Ticks, to_beat: Ticks) -> Option<Run> {
        let (instance, job) = (self.instance, self.list[at] as usize);
        let mut ready = instance.ready_on(job, machine, &self.runs).max(self.floor);
        if instance.has_setups && self.stamp.is_multiple_of(2) {
            // Filling every gap would put some orders of families out of reach.
            let before = self.list[self.position..at].iter().rev().take(MACHINES_TRIED);
            let mut runs = before.map(|&job| self.runs[job as usize]);
            let last = runs.find(|run| run.is_placed() && run.machine() == machine);
            ready = ready.max(last.map_or(0, |run| run.start));
        }
        let latest =
            instance.jobs[job].latest_start(duration)?.min(to_beat.checked_sub(duration + 1)?);
        (ready <= latest).then_some(())?;
        self.catch_up(machine, at);
        for &(layer, _) in instance.further_needs(job) {
            self.catch_up(instance.profile_of(layer, machine), at);
        }
        let run = self.trial.earliest_run(job, (machine, Run::ANY_SLOT), duration, ready, latest);
        (run.start <= latest).then_some(run)
    }

    /// A run on another machine that ends sooner, or else this one.
    fn fit_elsewhere(&mut self, at: usize, run: Run) -> Run {
        let (instance, job, mut best) = (self.instance, self.list[at] as usize, run);
        let count = instance.modes(job).len();
        let stride = count.div_ceil(MACHINES_TRIED);
        for mode in (self.stamp as usize % stride..count).step_by(stride) {
            let (machine, duration) = instance.mode(job, mode);
            self.work += work::JOB;
            if machine != run.machine() {
                best = self.fit(at, machine, duration, best.end).unwrap_or(best);
            }
        }
        best
    }

    #[inline(always)]
    fn book(&mut self, at: usize, run: Run) {
        let (instance, job) = (self.instance, self.list[at] as usize);
        if run.is_placed() {
            self.trial.book(job, run);
            self.profiles[run.machine()].booked = at + 1;
            for &(layer, _) in instance.further_needs(job) {
                self.profiles[instance.profile_of(layer, run.machine())].booked = at + 1;
            }
        }
    }

    #[inline(always)]
    fn mark_changed(&mut self, job: usize, machine: usize) {
        self.profiles[machine].changed = self.stamp;
        for &(layer, _) in self.instance.further_needs(job) {
            self.profiles[self.instance.profile_of(layer, machine)].changed = self.stamp;
        }
    }

    /// Makes a profile of the trial timetable hold the jobs of the list before `until`.
    #[inline(always)]
    fn catch_up(&mut self, profile: usize, until: usize) {
        let (instance, state) = (self.instance, &mut self.profiles[profile]);
        if state.copied != self.stamp {
            (state.copied, state.booked) = (self.stamp, self.position);
            self.trial.copy_profile(&self.before_position, profile, self.floor);
        }
        for job in self.list[state.booked..until].iter().map(|&job| job as usize) {
            let run = self.runs[job];
            if profile < instance.machine_count() {
                if run.machine() == profile && run.is_placed() {
                    self.trial.book_one(job, profile, instance.jobs[job].need, run);
                }
            } else if let Some(need) = instance
                .further_needs(job)
                .iter()
                .find(|need| instance.profile_of(need.0, run.machine()) == profile)
                && run.is_placed()
            {
                self.trial.book_one(job, profile, need.1, run);
            }
        }
        self.work += (until - state.booked) as u64;
        state.booked = until;
    }
}
