//! Serial schedule generation: each job of a list in turn takes the earliest room that it finds.

use allotment_core::{Meter, Ticks};

use super::shortlist::Shortlist;
use super::skips::Skips;
use crate::sequencing::model::{
    Arrival, Instance, NEVER, Run, Score, Solution, Tally, Timetable, by_priority,
};
use crate::sequencing::tuning::construct::*;
use crate::sequencing::tuning::work;

/// How a job gets its machine.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Choice {
    /// This one, unless the job cannot be on time there.
    Keep(usize),
    /// As `Keep`, and on this slot of it if it has set-ups.
    KeepSlot(usize, u32),
    /// The one with the least start plus this many times the duration.
    Least(f64),
}

impl Choice {
    pub(crate) const EARLIEST_END: Self = Self::Least(1.0);
}

#[derive(Clone, Debug)]
pub(crate) struct Serial<'a> {
    pub(crate) instance: &'a Instance<'a>,
    pub(crate) timetable: Timetable<'a>,
    initial: Timetable<'a>,
    skips: Option<Skips>,
    shortlist: Option<Shortlist>,
    /// The machines that the current job tries, with a shortlist.
    tried: Vec<(usize, Ticks)>,
    modes_tried: u64,
}

impl<'a> Serial<'a> {
    pub(crate) fn new(instance: &'a Instance<'a>) -> Self {
        let jobs = instance.order.len();
        let is_crowded = jobs > EXACT_INSERTION_JOBS
            && jobs > EXACT_INSERTION_JOBS_PER_MACHINE * instance.machine_count();
        Self { skips: is_crowded.then(|| Skips::new(instance)), ..Self::exact(instance) }
    }

    /// One that misses no gap, however long the list.
    pub(crate) fn exact(instance: &'a Instance<'a>) -> Self {
        let initial = Timetable::new(instance);
        let (timetable, shortlist) = (initial.clone(), Shortlist::new(instance));
        Self {
            instance,
            timetable,
            initial,
            skips: None,
            shortlist,
            tried: Vec::new(),
            modes_tried: 0,
        }
    }

    /// Schedules a topological list of the live jobs. It gives up once the score is no better than
    /// `to_beat`, and, if the pass `is_optional`, when the budget ends.
    pub(crate) fn decode(
        &mut self,
        list: &[u32],
        choice: impl Fn(usize) -> Choice,
        to_beat: Score,
        meter: &mut Meter,
        is_optional: bool,
    ) -> Option<Solution> {
        self.reset(false);
        let (mut runs, mut tally) = (vec![Run::OUT; self.instance.jobs.len()], Tally::default());
        for job in list.iter().map(|&job| job as usize) {
            runs[job] = self.place(job, choice(job), 0, &runs);
            tally.add(self.instance, job, runs[job]);
            if (!meter.spend(self.take_work()) && is_optional) || tally.score() >= to_beat {
                return None;
            }
        }
        Some(Solution { runs, score: tally.score() })
    }

    /// Schedules the jobs in the order and on the machines of another plan, and then the jobs that it
    /// lacks. If that plan is valid, no job starts later than in it.
    pub(crate) fn follow(&mut self, hints: &[Option<Run>], meter: &mut Meter) -> Solution {
        let shifted = self.replay(hints, false, meter);
        // A job that moves forward may leave its neighbours a longer set-up than it saves.
        let kept = self.instance.has_setups.then(|| self.replay(hints, true, meter));
        kept.filter(|kept| kept.score < shifted.score).unwrap_or(shifted)
    }

    fn replay(&mut self, hints: &[Option<Run>], keeps_starts: bool, meter: &mut Meter) -> Solution {
        let instance = self.instance;
        // A job that was late must not displace one that was on time.
        let on_time = |job: usize| hints[job].filter(|run| run.end <= instance.jobs[job].deadline);
        // A job that moves forward must not cover the instant of one that takes no time.
        let turn = |run: Run| run.start.saturating_mul(2) | u64::from(run.end > run.start);
        let mut runs = vec![Run::OUT; hints.len()];
        self.reset(false);
        for job in by_priority(instance, |job| on_time(job).map_or(NEVER, turn)) {
            let job = job as usize;
            let choice = hints[job]
                .map_or(Choice::EARLIEST_END, |run| Choice::KeepSlot(run.machine(), run.slot));
            // With skips a job could miss the very gap that it had, so it looks there first.
            let had =
                on_time(job).filter(|_| self.skips.is_some() || keeps_starts).map(|run| run.start);
            runs[job] = match had {
                Some(start) if keeps_starts => self.place_from(job, choice, start, &runs),
                Some(start) => {
                    let back = instance.shortest(job).saturating_mul(WARM_LOOK_BACK);
                    self.place_from(job, choice, start.saturating_sub(back), &runs)
                }
                None => self.place(job, choice, 0, &runs),
            };
            meter.spend(self.take_work() + work::SORTED_JOB);
        }
        Solution::new(instance, runs)
    }

    /// As `place` without skips.
    fn place_from(&mut self, job: usize, choice: Choice, floor: Ticks, runs: &[Run]) -> Run {
        let skips = self.skips.take();
        let run = self.place(job, choice, floor, runs);
        self.skips = skips;
        run
    }

    /// As `decode`, for a pass that may be dropped and has no score to beat.
    pub(crate) fn try_decode(
        &mut self,
        list: &[u32],
        choice: impl Fn(usize) -> Choice,
        meter: &mut Meter,
    ) -> Option<Solution> {
        self.decode(list, choice, Score::WORST, meter, true)
    }

    /// Schedules a list backward in time, successors first. Releases, deadlines and earlier work
    /// are ignored: the result only guides a forward pass.
    pub(crate) fn decode_backward(
        &mut self,
        list: &[u32],
        choice: impl Fn(usize) -> Choice,
        meter: &mut Meter,
    ) -> Option<Vec<Run>> {
        self.reset(true);
        let mut runs = vec![Run::OUT; self.instance.jobs.len()];
        for job in list.iter().map(|&job| job as usize) {
            let mut arrival = Arrival::at(0);
            for link in self.instance.jobs[job].successors {
                let run = runs[link.job.index()];
                if run.is_placed() {
                    arrival.add(run.machine(), run.end + link.lag, run.end + link.transfer);
                }
            }
            runs[job] = self.best_run(job, choice(job), (arrival, 0), false);
            self.book(job, runs[job]);
            meter.spend(self.take_work()).then_some(())?;
        }
        Some(runs)
    }

    pub(crate) fn reset(&mut self, is_backward: bool) {
        match is_backward {
            true => self.timetable = Timetable::empty(self.instance),
            false => self.timetable.copy_from(&self.initial, 0),
        }
        self.skips.iter_mut().for_each(Skips::clear);
        self.shortlist = Shortlist::new(self.instance);
    }

    pub(crate) fn take_work(&mut self) -> u64 {
        self.timetable.take_work() + std::mem::take(&mut self.modes_tried) * work::MODE + work::JOB
    }

    /// Books the job from `floor` on, after its predecessors in `runs`, or leaves it out.
    #[inline]
    pub(crate) fn place(&mut self, job: usize, choice: Choice, floor: Ticks, runs: &[Run]) -> Run {
        let run = self.find(job, choice, floor, runs);
        self.book(job, run);
        run
    }

    /// As `place`, without booking it.
    #[inline]
    pub(crate) fn find(&mut self, job: usize, choice: Choice, floor: Ticks, runs: &[Run]) -> Run {
        let links = self.instance.jobs[job].predecessors;
        let mut arrival = Arrival::of(self.instance, job);
        for link in links {
            let run = runs[link.job.index()];
            if !run.is_placed() {
                return Run::OUT;
            }
            arrival.add(run.machine(), run.end + link.lag, run.end + link.transfer);
        }
        self.best_run(job, choice, (arrival, floor), true)
    }

    #[inline]
    pub(crate) fn book(&mut self, job: usize, run: Run) {
        if run.is_placed() {
            self.timetable.book(job, run);
            self.shortlist.iter_mut().for_each(|list| list.book(self.instance, job, run));
        }
    }

    /// For a job that is ready at an arrival and a floor. Backward in time, no job is late.
    #[inline]
    pub(crate) fn best_run(
        &mut self,
        job: usize,
        choice: Choice,
        ready @ (arrival, floor): (Arrival, Ticks),
        is_forward: bool,
    ) -> Run {
        let instance = self.instance;
        let (kept, bias) = match choice {
            Choice::Least(bias) => (None, bias),
            Choice::Keep(machine) => (Some((machine, Run::ANY_SLOT)), 1.0),
            Choice::KeepSlot(machine, slot) => (Some((machine, slot)), 1.0),
        };
        if let Some(lane) = kept
            && let Some(duration) = instance.duration_on(job, lane.0)
            && let Some(run) =
                self.fit(job, lane, duration, (arrival.on(lane.0).max(floor), NEVER), is_forward)
        {
            return run;
        }
        if let Some(shortlist) = &mut self.shortlist
            && shortlist.fill(instance, job, &mut self.tried)
        {
            let mut tried = std::mem::take(&mut self.tried);
            let near = arrival.machine().into_iter().chain(instance.home(job));
            tried.extend(
                near.filter_map(|machine| Some((machine, instance.duration_on(job, machine)?))),
            );
            tried.sort_unstable_by_key(|&(machine, duration)| (duration, machine));
            tried.dedup();
            self.modes_tried += WORK_PER_SHORTLISTED * tried.len() as u64;
            let best = self.best_of(job, tried.drain(..), bias, ready, is_forward);
            self.tried = tried;
            // The least load says nothing of when a machine is there.
            if best.is_placed() || !instance.has_windows {
                return best;
            }
        }
        self.best_of(job, instance.modes(job), bias, ready, is_forward)
    }

    /// Among these machines, which come shortest first.
    #[inline(always)]
    fn best_of(
        &mut self,
        job: usize,
        modes: impl Iterator<Item = (usize, Ticks)>,
        bias: f64,
        (arrival, floor): (Arrival, Ticks),
        is_forward: bool,
    ) -> Run {
        let (mut best, mut least) = (Run::OUT, NEVER);
        for (machine, duration) in modes {
            let charge = if bias == 1.0 { duration } else { (bias * duration as f64) as Ticks };
            // Among equals the first machine wins.
            let Some(to_match) = least.checked_sub((machine > best.machine()).into()) else {
                continue;
            };
            if best.is_placed() && arrival.there.max(floor).saturating_add(charge) > to_match {
                break;
            }
            self.modes_tried += 1;
            let price = self.instance.move_price(job, machine) as Ticks;
            let charge = charge.saturating_add(price).min(NEVER / 2);
            let Some(latest) = to_match.checked_sub(charge) else { continue };
            let times = (arrival.on(machine).max(floor), latest);
            if let Some(run) = self.fit(job, (machine, Run::ANY_SLOT), duration, times, is_forward)
            {
                (best, least) = (run, run.start + charge);
            }
        }
        best
    }

    /// The job's first run on this machine, and perhaps slot, from `ready` on. It must start by
    /// `latest`, and be on time.
    #[inline(always)]
    fn fit(
        &mut self,
        job: usize,
        lane: (usize, u32),
        duration: Ticks,
        (ready, latest): (Ticks, Ticks),
        is_forward: bool,
    ) -> Option<Run> {
        let allowed = match is_forward {
            true => self.instance.jobs[job].latest_start(duration)?,
            false => NEVER - 1 - duration,
        };
        let latest = Some(latest.min(allowed)).filter(|&latest| ready <= latest)?;
        let mut run = Run::OUT;
        let mut search = |ready, latest| {
            run = self.timetable.earliest_run(job, lane, duration, ready, latest);
            run.start
        };
        let start = match &mut self.skips {
            Some(skips) => skips.earliest((job, lane.0), ready, latest, search),
            None => search(ready, latest),
        };
        (start <= latest).then_some(run)
    }
}
