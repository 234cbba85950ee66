//! Runs scikit-learn in a process of its own, which times only its fits.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::Result;
use crate::task::{Run, Task};

pub(crate) fn runs(python: &str, task: &Task) -> Result<Vec<Run>> {
    let mut child = Command::new(python)
        .args(["-c", include_str!("scikit.py")])
        .envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run {python}: {error}"))?;
    let sent = child.stdin.take().ok_or("no pipe")?.write_all(&serde_json::to_vec(task)?);
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("{python} failed; it needs scikit-learn").into());
    }
    sent?;
    Ok(serde_json::from_slice(&output.stdout)?)
}
