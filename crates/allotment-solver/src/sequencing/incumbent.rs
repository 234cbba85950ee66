//! The best schedule of a run so far.

use allotment_core::{Meter, Progress, Ticks};

use super::model::{Instance, Run, Score, Solution};

#[derive(Clone, Debug)]
pub(super) struct Incumbent<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(super) best: Solution,
    /// No score is better than this.
    pub(super) bound: Score,
    pub(super) makespan_bound: Ticks,
    /// Whether there is no more hope of placing every job.
    pub(super) is_overloaded: bool,
    /// The score of the last report.
    reported: Score,
}

impl<'a> Incumbent<'a> {
    pub(super) fn new(instance: &'a Instance<'a>, best: Solution) -> Self {
        Self {
            instance,
            best,
            bound: Score::default(),
            makespan_bound: 0,
            is_overloaded: false,
            reported: Score::WORST,
        }
    }

    /// Stops its reports of progress.
    pub(super) fn silence(&mut self) {
        self.reported = Score::default();
    }

    /// Goes on with the reports of another that counts in the same units.
    pub(super) fn report_after(&mut self, other: &Incumbent) {
        self.reported = other.reported;
    }

    /// A copy for a worker, which reports no progress.
    pub(super) fn silent_copy(&self) -> Self {
        Self { reported: Score::default(), ..self.clone() }
    }

    /// Keeps the solution if it is better. Returns whether it is.
    pub(super) fn offer(&mut self, solution: &Solution) -> bool {
        let is_better = solution.score < self.best.score;
        if is_better {
            self.best.runs.copy_from_slice(&solution.runs);
            self.best.score = solution.score;
        }
        is_better
    }

    /// As `offer`, for runs that have no score yet.
    pub(super) fn offer_runs(&mut self, runs: &[Run]) -> bool {
        let score = self.instance.score(runs);
        let is_better = score < self.best.score;
        if is_better {
            self.best.runs.copy_from_slice(runs);
            self.best.score = score;
        }
        is_better
    }

    pub(super) fn is_proved(&self) -> bool {
        self.best.score <= self.bound
    }

    /// Whether it places every job that could run at all.
    pub(super) fn places_all(&self) -> bool {
        self.best.score.loss() == (0, 0)
    }

    pub(super) fn progress(&self) -> Progress {
        let unplaced = self.best.runs.iter().filter(|run| !run.is_placed()).count();
        Progress::new(self.best.makespan(), self.makespan_bound, unplaced)
    }

    /// Whether a search that may use the budget up to the share `until` should go on. Tells the
    /// budget's observer of any improvement.
    pub(super) fn goes_on(&mut self, meter: &Meter, until: f64) -> bool {
        if self.best.score < self.reported {
            self.reported = self.best.score;
            meter.report(self.progress());
        }
        !self.is_proved() && meter.share_used() < until
    }
}
