//! Hands attempts to `sbatch`.

use std::time::Duration;

use super::client::{self, Cause};
use super::job::Stage;
use super::time_limits::minutes;
use super::{SCRIPT, Slurm};
use crate::backend::Attempt;
use crate::error::Result;
use crate::exit::Exit;

impl Slurm {
    /// Submits the first job that can be. Returns whether there was one.
    pub(super) fn submit(&mut self) -> Result<bool> {
        let Some(at) = self.next_to_submit() else { return Ok(false) };
        let Ok(guess) = self.guess(&self.jobs[at].attempt) else {
            let cause = "it needs more time than Slurm allows".to_owned();
            self.jobs[at].fence(Exit::Failed(cause));
            return Ok(true);
        };
        let (job, attempt) = (&self.jobs[at], &self.jobs[at].attempt);
        // Those that the backend no longer has are done.
        let after = Vec::from_iter(attempt.after.iter().filter_map(|id| self.jobs.get(id)));
        let names = Vec::from_iter(after.iter().map(|job| job.attempt.id.as_str()));
        job.marks.grant_lease(attempt, &self.work_folder, &names)?;

        let mut sbatch = self.partition.sbatch(attempt, &self.work_folder);
        sbatch.args(attempt.time_limit.or(guess).map(|it| format!("--time={}", minutes(it))));
        match self.pinning {
            Some(_) => sbatch.arg(format!("--nodelist={}", attempt.machine)),
            None => sbatch.args(self.partition.constraint(attempt)),
        };
        if !after.is_empty() {
            let ids = Vec::from_iter(after.iter().filter_map(|job| job.id())).join(":");
            sbatch.args([&format!("--dependency=afterok:{ids}"), "--kill-on-invalid-dep=yes"]);
        }
        let has_dependency = !after.is_empty();
        let answer = client::output(sbatch.args([&self.marks_folder.join(SCRIPT), &job.marks.0]));

        self.pace.note_submission(answer.as_ref().is_err_and(|it| it.cause == Cause::SubmitLimit));
        let job = &mut self.jobs[at];
        job.guess = guess;
        let failure = match answer {
            Ok(answer) => {
                job.enter(Stage::Sent(job_id(&answer)));
                return Ok(true);
            }
            Err(failure) => failure,
        };
        // Later versions refuse to wait for a job that has failed, of which the run has yet to hear.
        let is_early = has_dependency && failure.message.contains("Job dependency problem");
        match (failure.cause, guess) {
            (Cause::SubmitLimit, _) => {
                self.warn(format!("{}; the run waits until Slurm takes more", failure.message))
            }
            (Cause::TimeLimit, Some(guess)) => self.partition.limits.note_refusal(guess),
            (cause, _) if cause == Cause::NoAnswer || is_early => {
                job.enter(Stage::Sent(None));
                self.lose_touch(&failure);
            }
            _ => {
                job.fence(Exit::Failed(failure.message));
                self.abandoned.insert(job.attempt.id.clone());
            }
        }
        Ok(true)
    }

    fn next_to_submit(&self) -> Option<usize> {
        let sent = self.jobs.values().filter(|job| matches!(job.stage, Stage::Sent(_))).count();
        if !self.is_answering || sent >= self.most_jobs || !self.pace.may_submit() {
            return None;
        }
        let is_known = |id| self.jobs.get::<String>(id).is_none_or(|job| job.id().is_some());
        let mut jobs = self.jobs.values();
        jobs.position(|it| {
            matches!(it.stage, Stage::Unsent) && it.attempt.after.iter().all(is_known)
        })
    }

    /// The limit to ask for if the user gave none. It is an error if none would do.
    pub(super) fn guess(&self, attempt: &Attempt) -> Result<Option<Duration>, ()> {
        if attempt.time_limit.is_some() || self.partition.options.time().is_some() {
            return Ok(None);
        }
        self.partition.limits.guess(attempt).map(|it| Some(Duration::from_mins(it))).ok_or(())
    }
}

/// `sbatch` prints `ID` or `ID;CLUSTER`, and a site may print more before that.
fn job_id(answer: &str) -> Option<String> {
    let id = answer.lines().last()?.split(';').next()?.trim();
    id.parse::<u64>().is_ok().then(|| id.to_owned())
}
