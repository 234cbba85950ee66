//! The problem's times as small whole numbers.

use allotment_core::{JobId, Problem, Schedule, Ticks};
use num_integer::gcd;

use super::reading::{earliest_start, options};
use crate::variable::LARGEST;

/// Counts steps of `grain` ticks from `origin`.
///
/// Rounding every time and duration down keeps every valid schedule valid, so the model is a
/// relaxation and its bounds hold. If the grain divides them all, it is exact.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub(crate) origin: Ticks,
    pub(crate) grain: Ticks,
    /// No job need end later.
    pub(crate) horizon: i32,
}

impl Scale {
    /// In a schedule without needless waits each start is a sum of an opening time, durations and
    /// gaps. That gives the horizon and the grain.
    pub(super) fn new(problem: &Problem, best: &Schedule) -> Self {
        let holds = problem.machines().iter().flat_map(|machine| machine.holds());
        let holds = holds.chain(problem.shared_holds()).map(|hold| hold.until);
        let busy = problem.machines().iter().flat_map(|machine| machine.busy_times()).copied();
        let opens =
            problem.machines().iter().flat_map(|machine| machine.windows()).map(|it| it.from);
        let mut openings: Vec<Ticks> = opens.chain(busy).chain(holds).collect();
        let tables = || problem.machine_ids().filter_map(|machine| problem.setups(machine));
        let setups = || tables().flat_map(|table| table.entries()).map(|entry| entry.2);
        let (longest_setup, mut divisor) = (setups().max().unwrap_or(0), setups().fold(0, gcd));
        let (mut origin, mut length) = (Ticks::MAX, 0);
        for job in problem.job_ids() {
            let mut longest = 0;
            for (_, machine, duration) in options(problem, job) {
                let start = earliest_start(problem, job, machine);
                (origin, divisor, longest) =
                    (origin.min(start), gcd(divisor, duration), longest.max(duration));
                openings.push(start);
            }
            let waits = || {
                problem
                    .predecessors(job)
                    .iter()
                    .flat_map(|link| [link.wait(true), link.wait(false)])
            };
            divisor = waits().fold(divisor, gcd);
            length = (longest + waits().fold(longest_setup, Ticks::max)).saturating_add(length);
        }
        let safe = openings.iter().max().map_or(0, |latest| latest.saturating_add(length));
        let horizon = problem
            .job_ids()
            .map(|job| latest_end(problem, job, best).min(safe))
            .max()
            .unwrap_or(0);
        let objective = problem.objective();
        let dues = || {
            problem
                .job_ids()
                .filter_map(|job| objective.due(problem, job))
                .filter(|_| objective.is_sum())
        };
        let origin = dues().fold(origin.min(horizon), Ticks::min);
        // A slot's first set-up may begin before the origin.
        let counts = |&time: &Ticks| time <= horizon && (time >= origin || longest_setup > 0);
        let times = openings.into_iter().chain(dues()).chain([0]).filter(counts);
        let divisor = times.map(|time| time.abs_diff(origin)).fold(divisor, gcd).max(1);
        let span = horizon - origin;
        let grain = divisor * (span / divisor).div_ceil(LARGEST as u64 - 1).max(1);
        Self { origin, grain, horizon: (span / grain) as i32 }
    }

    /// All that is longer than the horizon counts alike.
    pub(crate) fn duration(&self, ticks: Ticks) -> i32 {
        (ticks / self.grain).min(self.horizon as u64 + 1) as i32
    }

    pub(crate) fn time(&self, time: Ticks) -> i32 {
        self.duration(time.saturating_sub(self.origin))
    }

    /// Rounded up, so that no job seems later than it is.
    pub(crate) fn due(&self, time: Ticks) -> i32 {
        self.time(time.saturating_add(self.grain - 1))
    }

    pub(crate) fn ticks(&self, time: i32) -> Ticks {
        self.origin + self.grain * time as u64
    }
}

/// The job ends by then in any schedule that is as good as `best`.
fn latest_end(problem: &Problem, job: JobId, best: &Schedule) -> Ticks {
    let objective = problem.objective();
    let by_value = || {
        let weight = if objective.is_sum() { problem.weight(job) } else { 1 };
        let delay = objective.value(problem, best).checked_div(weight.into())?;
        Ticks::try_from(delay).ok()?.checked_add(objective.due(problem, job)?)
    };
    let by_value = best.unplaced().is_empty().then(by_value).flatten();
    by_value.into_iter().chain(problem.hard_deadline(job)).min().unwrap_or(Ticks::MAX)
}
