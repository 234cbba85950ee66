//! The files by which a job and the run hear of each other without Slurm. `job.sh` is the other side.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::backend::Attempt;
use crate::error::{Result, RunError, at};
use crate::exit::Exit;
use crate::time::unix_seconds;

/// By then a job that cannot reach its lease has killed itself.
pub(super) const FENCE_TIME: Duration = Duration::from_secs(40);

/// The path of an attempt's marks, without an extension.
#[derive(Debug)]
pub(super) struct Marks(pub(super) PathBuf);

impl Marks {
    /// Writes the lease, which tells the job what to do. `after` are the attempts that it awaits.
    pub(super) fn grant_lease(
        &self,
        attempt: &Attempt,
        folder: &str,
        after: &[&str],
    ) -> Result<()> {
        let quoted = |words: &[String]| shlex::try_join(words.iter().map(String::as_str));
        let variables = attempt.environment.iter().map(|(name, value)| format!("{name}={value}"));
        let limit = attempt.time_limit.map(|it| it.as_secs_f64().to_string()).unwrap_or_default();
        let lease = || -> Result<String, shlex::QuoteError> {
            Ok(format!(
                "_folder={} _after='{}' _limit={limit}\nexport {}\n\
                 removable() {{ \"$@\" {}; }}\noutputs() {{ \"$@\" {}; }}\nset -- {}\n",
                shlex::try_quote(folder)?,
                after.join(" "),
                quoted(&Vec::from_iter(variables))?,
                quoted(&attempt.removable)?,
                quoted(&attempt.outputs)?,
                quoted(&attempt.command)?,
            ))
        };
        let lease =
            lease().map_err(|error| RunError::Batch(format!("{}: {error}", attempt.name)))?;
        let path = self.0.with_extension("sh");
        fs::write(&path, lease).map_err(at(&path))
    }

    pub(super) fn revoke_lease(&self) {
        // There is none if the job was never submitted.
        let _ = fs::rename(self.0.with_extension("sh"), self.0.with_extension("stop"));
    }

    pub(super) fn remove(&self) {
        for extension in ["sh", "stop", "start", "exit"] {
            // Old marks do no harm.
            let _ = fs::remove_file(self.0.with_extension(extension));
        }
    }

    /// On which node and when the job started.
    pub(super) fn start(&self) -> Option<(String, f64)> {
        read(&self.0.with_extension("start"))
    }

    /// How the command ended, unless a signal from outside cut it short, and when.
    pub(super) fn exit(&self, attempt: &Attempt) -> Option<(Option<Exit>, f64)> {
        let (word, time) = read(&self.0.with_extension("exit"))?;
        let exit = match (word.as_str(), word.strip_prefix("missing ")) {
            (_, Some(index)) => {
                let path = index.parse().ok().and_then(|index: usize| attempt.outputs.get(index));
                let unnamed = || Exit::Failed("it did not make an output".to_owned());
                Some(path.map_or_else(unnamed, |path| Exit::missing_output(path)))
            }
            ("overdue", _) => {
                let unnamed = || Exit::Failed("time limit reached".to_owned());
                Some(attempt.time_limit.map_or_else(unnamed, Exit::time_limit))
            }
            ("lost", _) => Some(Exit::Lost),
            (status, _) => status.parse().ok().map(Exit::Code),
        };
        Some((exit, time))
    }
}

fn read(path: &Path) -> Option<(String, f64)> {
    let line = fs::read_to_string(path).ok()?.strip_suffix('\n')?.to_owned();
    Some((line, unix_seconds(fs::metadata(path).ok()?.modified().ok()?)))
}
