//! Where and when a job could run if nothing else did.

use std::time::Duration;

use allotment_core::Objective;

use super::JobEntry;
use crate::cluster::{Cluster, Machine};
use crate::spec::{Mode, RunTime};

/// For a job of several nodes, so many choices of its slowest machine are tried, and the slowest.
const SPANS_TRIED: usize = 4;

/// When a job can start on idle machines.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Opportunity {
    pub(crate) mode: usize,
    pub(crate) end: Duration,
    /// The windows of those machines let it start until then, at least.
    pub(crate) last_start: Duration,
}

impl<J, M: Ord> JobEntry<J, M> {
    /// How long it takes on this machine, whatever its pin and the tags say.
    pub(crate) fn estimate(&self, mode: &Mode<M>, machine: &Machine<J, M>) -> Option<Duration> {
        match &mode.run_time {
            RunTime::AtUnitSpeed(work) => Some(machine.spec.time_for(*work)),
            RunTime::Unknown => Some(machine.spec.time_for(self.time)),
            by_machine => by_machine.on(&machine.id),
        }
    }

    /// How long it takes on this machine; `None` if it may not run there.
    pub(crate) fn run_time(&self, mode: &Mode<M>, machine: &Machine<J, M>) -> Option<Duration> {
        let is_allowed = self.pin.as_ref().is_none_or(|pin| *pin == machine.id)
            && mode.requires.is_subset(&machine.spec.tags);
        is_allowed.then(|| self.estimate(mode, machine))?
    }

    /// The same, and `None` too if the machine is too small for it.
    pub(crate) fn run_time_if_fits(
        &self,
        mode: &Mode<M>,
        machine: &Machine<J, M>,
        cluster: &Cluster<J, M>,
    ) -> Option<Duration> {
        cluster.fits_when_idle(&mode.needs, machine).then(|| self.run_time(mode, machine))?
    }

    /// The positions of the machines that its pin allows.
    pub(crate) fn candidates(&self, cluster: &Cluster<J, M>) -> std::ops::Range<usize> {
        cluster.allowed_by(self.pin.as_ref())
    }

    /// Whether it must not run over this span. No job is dropped on a guess of its length.
    pub(crate) fn is_too_late(&self, start: Duration, end: Duration, objective: Objective) -> bool {
        let end = if self.request.is_unknown() { start } else { end };
        end > self.request.deadline && !self.request.may_be_late && !objective.allows_late_jobs()
    }

    /// Its earliest end if `is_exact`, and otherwise any that is possible.
    pub(crate) fn opportunity(
        &self,
        cluster: &Cluster<J, M>,
        avoided: &[M],
        now: Duration,
        is_exact: bool,
    ) -> Option<Opportunity> {
        let mut best: Option<Opportunity> = None;
        let is_uniform = !cluster.totals.speeds_differ() && !self.request.is_by_machine();
        for (index, mode) in self.request.modes.iter().enumerate() {
            let machine = |at: usize| &cluster.machines[at];
            let allowed = self.candidates(cluster).filter(|&at| !avoided.contains(&machine(at).id));
            let timed = allowed
                .filter_map(|at| Some((at, self.run_time_if_fits(mode, machine(at), cluster)?)));
            let earliest = |at: usize, span, from: Duration| {
                machine(at).first_in_window(self.ready_on(&machine(at).id).max(from), span)
            };
            let mut note = |start: Duration, span, machines: &[usize]| {
                let last = machines.iter().filter_map(|&at| machine(at).last_in_window(span)).min();
                let found = Opportunity {
                    mode: index,
                    end: start + span,
                    last_start: last.unwrap_or(start),
                };
                best = best.filter(|best| best.end <= found.end).or(Some(found));
            };
            if self.request.nodes > 1 {
                if let Some(it) =
                    common_start(&Vec::from_iter(timed), self.request.nodes, now, earliest)
                {
                    note(it.start, it.span, &it.machines);
                }
                continue;
            }
            for (at, span) in timed {
                let Some(start) = earliest(at, span, now) else { continue };
                note(start, span, &[at]);
                if !is_exact || (is_uniform && start == now) {
                    break;
                }
            }
        }
        best
    }

    /// The machines that it stays away from: those on which it failed. If no others can run it in
    /// time, those where it failed longest ago are tried again.
    pub(crate) fn avoided(&self, cluster: &Cluster<J, M>, now: Duration) -> &[M] {
        let is_bound = !self.request.may_be_late && self.request.deadline < Duration::MAX;
        let mut choices = (0..self.failed_on.len()).map(|forgiven| &self.failed_on[forgiven..]);
        let is_enough = |avoided: &&[M]| {
            let opportunity = self.opportunity(cluster, avoided, now, is_bound);
            opportunity.is_some_and(|it| !is_bound || it.end <= self.request.deadline)
        };
        choices.find(is_enough).unwrap_or_default()
    }
}

/// Machines that are free for a job together.
pub(crate) struct CommonStart {
    pub(crate) start: Duration,
    /// The run time on the slowest of them.
    pub(crate) span: Duration,
    pub(crate) machines: Vec<usize>,
}

/// The `count` machines on which a job ends first, of those that are given with their run times.
/// Where there is a choice, it takes those that are given first.
///
/// `earliest` gives a machine's first start for a span, from a time on.
pub(crate) fn common_start(
    timed: &[(usize, Duration)],
    count: usize,
    now: Duration,
    earliest: impl Fn(usize, Duration, Duration) -> Option<Duration>,
) -> Option<CommonStart> {
    let mut spans = Vec::from_iter(timed.iter().map(|it| it.1));
    spans.sort_unstable();
    let mut spans = spans.get(count - 1..)?.to_vec();
    spans.dedup();
    let slowest = spans.pop()?;
    let tried = spans.iter().step_by(spans.len().div_ceil(SPANS_TRIED).max(1)).chain([&slowest]);
    let with_span = |&span: &Duration| {
        let mut start = now;
        loop {
            let fast = timed.iter().filter(|it| it.1 <= span);
            let mut starts =
                Vec::from_iter(fast.filter_map(|it| Some((earliest(it.0, span, start)?, it))));
            starts.sort_by_key(|it| it.0);
            let chosen = starts.get(..count)?;
            if chosen[0].0 == chosen[count - 1].0 {
                let span = chosen.iter().map(|it| it.1.1).max()?;
                let machines = chosen.iter().map(|it| it.1.0).collect();
                return Some(CommonStart { start: chosen[0].0, span, machines });
            }
            start = chosen[count - 1].0;
        }
    };
    tried.filter_map(with_span).min_by_key(|it| it.start.saturating_add(it.span))
}
