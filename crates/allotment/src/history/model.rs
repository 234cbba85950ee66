//! How the run times of a batch vary, by its file and the history.

use std::collections::{BTreeSet, HashMap};

use super::{RunHistory, kind_of, profile_in, seconds_per_tick};
use crate::io::Batch;
use crate::risk::{RiskModel, UncertainJob};
use crate::{JobId, Labels, MachineId};

/// The doubt about a kind's estimates is taken from about this many of the batch's machines.
const COMPARED_MACHINES: usize = 64;

impl RunHistory {
    /// How the batch's run times vary. A job varies as its kind did in the history, unless the file
    /// gives it a `cv`. Where the history expects more than the file's durations, that counts.
    ///
    /// An empty history leaves just the file's `cv`s.
    pub fn risk_model(&self, batch: &Batch) -> RiskModel {
        RiskModel::from_history(&self.run_times, self.uncertain_jobs(batch))
    }

    /// What the history cannot tell about this batch, and where it contradicts it.
    pub fn warnings_for(&self, batch: &Batch) -> Vec<String> {
        let (jobs, mut warnings) = (|| batch.problem().job_ids(), Vec::new());
        let guessed = jobs().filter(|&job| batch.is_estimated(job)).map(|job| kind_of(batch, job));
        warnings.extend(self.guess_warning(guessed));
        if let Some(kind) = self.changed_kinds(batch).first() {
            warnings.push(format!("the command of {kind:?} has changed since it last ran"));
        }
        let longer =
            jobs().filter(|&job| !batch.is_estimated(job) && !self.is_empty()).find_map(|job| {
                let (machine, ticks) = batch.problem().durations(job).next()?;
                let stated = ticks as f64 * seconds_per_tick(batch);
                let expected = self.expected(batch, job, machine)?.as_secs_f64();
                (expected > 1.1 * stated).then_some((batch.job(job), stated, expected))
            });
        warnings.extend(longer.map(|(job, stated, expected)| {
            let digits = if expected < 10.0 { 3 } else { 0 };
            format!(
                "{job} is stated to take {stated:.digits$} s, but its past runs say {expected:.digits$} s; \
                 plans show the stated time, and promises go by the past runs"
            )
        }));
        warnings
    }

    /// Says which of these kinds never ran.
    pub fn guess_warning<'a>(&self, kinds: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let unknown = kinds.into_iter().filter(|kind| !self.run_times.knows_kind(kind));
        let unknown = BTreeSet::from_iter(unknown);
        let others = match unknown.len().checked_sub(1)? {
            0 => String::new(),
            1 => " or of 1 other kind".to_owned(),
            more => format!(" or of {more} other kinds"),
        };
        let first = unknown.first()?;
        Some(format!(
            "there is no run of {first:?}{others}; such jobs get a wide guess from the rest"
        ))
    }

    /// The kinds of which most jobs have a new command.
    pub(super) fn changed_kinds<'a>(&self, batch: &'a Batch) -> BTreeSet<&'a str> {
        let mut balances = HashMap::<_, isize>::new();
        for job in batch.problem().job_ids().filter(|_| !self.is_empty()) {
            let vote = if self.is_changed(batch, job) { 1 } else { -1 };
            *balances.entry(kind_of(batch, job)).or_default() += vote;
        }
        balances.into_iter().filter_map(|(kind, balance)| (balance > 0).then_some(kind)).collect()
    }

    pub(super) fn uncertain_jobs<'a>(&self, batch: &'a Batch) -> Vec<UncertainJob<'a>> {
        let (problem, changed, mut typical) =
            (batch.problem(), self.changed_kinds(batch), HashMap::new());
        let mut from_history = |job: JobId| {
            let (kind, is_estimated) = (kind_of(batch, job), batch.is_estimated(job));
            if !self.run_times.knows_kind(kind) && (!is_estimated || self.is_empty()) {
                return None;
            }
            let usual = *typical.entry(kind).or_insert_with(|| self.typical_machine(batch, job));
            let first = || Some(problem.durations(job).next()?.0);
            let machine = usual.filter(|&it| problem.duration(job, it).is_some()).or_else(first)?;
            let (name, speed) = self.place(batch, machine);
            // The history does not tell modes apart, so it must exceed even the slowest.
            let ticks = problem.modes(job).filter_map(|mode| mode.duration(machine)).max()?;
            let stated = ticks.max(1) as f64 * seconds_per_tick(batch) * speed;
            let profile =
                profile_in(batch, job).with_machine(name).with_change(changed.contains(kind));
            Some(UncertainJob::new(profile).with_duration((!is_estimated).then_some(stated)))
        };
        let jobs = problem.job_ids().map(|job| match from_history(job) {
            Some(known) => known.with_cv(batch.given_cv(job)),
            None => UncertainJob::without_history().with_cv(batch.cv(job)),
        });
        jobs.collect()
    }

    /// The machine on which the job's estimate is as uncertain as on the average one, or just more.
    fn typical_machine(&self, batch: &Batch, job: JobId) -> Option<MachineId> {
        let problem = batch.problem();
        let machines = problem
            .durations(job)
            .step_by(problem.machine_count().div_ceil(COMPARED_MACHINES).max(1));
        let spread = |(machine, _)| Some((machine, self.estimate_on(batch, job, machine)?.cv));
        let spreads = Vec::from_iter(machines.filter_map(spread));
        let mean = spreads.iter().map(|it| it.1).sum::<f64>() / spreads.len() as f64;
        let above = spreads.into_iter().filter(|it| it.1 >= mean * (1.0 - 1e-9));
        above.min_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
    }
}
