//! Notices when a job's command changes.

use std::collections::HashMap;

use crate::io::JobRow;

/// By kind, and then by the job's name.
#[derive(Clone, Debug, Default)]
pub(super) struct Commands(HashMap<(String, Option<String>), Latest>);

#[derive(Clone, Debug)]
struct Latest {
    checksum: String,
    runs: usize,
    changes: usize,
}

impl Commands {
    /// Whether the job's command is not the one that it last had. One that differs in most runs, as
    /// when it holds the date, says nothing by differing again.
    pub(super) fn is_changed(&self, job: &JobRow) -> bool {
        let latest = job.command.as_ref().and_then(|new| Some((new, self.0.get(&key(job))?)));
        latest.is_some_and(|(new, Latest { checksum, runs, changes })| {
            new != checksum && (*changes < 2 || 2 * changes < *runs)
        })
    }

    pub(super) fn record(&mut self, job: &JobRow) {
        let Some(new) = &job.command else { return };
        let first = || Latest { checksum: new.clone(), runs: 0, changes: 0 };
        let latest = self.0.entry(key(job)).or_insert_with(first);
        latest.runs += 1;
        latest.changes += usize::from(latest.checksum != *new);
        latest.checksum.clone_from(new);
    }
}

fn key(job: &JobRow) -> (String, Option<String>) {
    (job.kind.clone(), job.job.clone().filter(|name| *name != job.kind))
}
