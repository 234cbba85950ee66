//! The files with the output of attempts.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::replay::{AttemptEntry, Replay};

pub(super) const FOLDER: &str = "logs";
/// The letters of a job's name that go into the name of its log.
const STEM_LETTERS: usize = 80;

/// A job's name in a form that is safe in any path or command.
fn stem(job: &str) -> String {
    let letters = job.chars().take(STEM_LETTERS);
    letters.map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}

/// The number makes it unique, and the name only readable.
pub(super) fn path(state: &Path, attempt: &AttemptEntry) -> PathBuf {
    state.join(FOLDER).join(format!("{}.{}.log", stem(&attempt.start.job), attempt.number))
}

/// Removes the logs of old runs, but for those of the jobs that are still up to date.
pub(super) fn prune(state: &Path, replay: &Replay) {
    let attempts = replay.jobs.values().flat_map(|job| &job.attempts);
    let kept = HashSet::<u64>::from_iter(attempts.map(|attempt| attempt.number));
    let number = |name: &str| {
        let stem = name.strip_suffix(".log").or(name.strip_suffix(".sh"))?;
        stem.rsplit_once('.')?.1.parse().ok()
    };
    for entry in fs::read_dir(state.join(FOLDER)).into_iter().flatten().flatten() {
        let number = entry.file_name().to_str().and_then(number);
        if number.is_some_and(|it| it <= replay.last_old_attempt() && !kept.contains(&it)) {
            // The next run tries again.
            let _ = fs::remove_file(entry.path());
        }
    }
}
