//! What the tests of runs share, here and on Slurm.

use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Folder;

/// Shell code that waits for a file. It gives up after two minutes, so no test leaves it behind.
pub(super) fn wait_for(file: &str) -> String {
    format!("i=0; until [ -e {file} ]; do i=$((i+1)); [ $i -lt 2400 ] || exit 99; sleep 0.05; done")
}

#[track_caller]
pub(super) fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(60), "it never happened that {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub(super) fn signal(name: &str, pid: impl ToString) {
    let kill = Command::new("sh").args(["-c", "kill -$0 $1", name, &pid.to_string()]).status();
    assert!(kill.unwrap().success());
}

pub(super) fn is_alive(pid: &str) -> bool {
    let listed = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    listed.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

/// A run in the background, which is stopped if its test fails.
pub(super) struct Running(Option<Child>);

impl Running {
    pub(super) fn start(mut command: Command) -> Self {
        Self(Some(command.args(["--format", "json"]).stdout(Stdio::piped()).spawn().unwrap()))
    }

    pub(super) fn id(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub(super) fn kill(mut self) {
        let mut child = self.0.take().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
    }

    #[track_caller]
    pub(super) fn report(mut self, status: i32) -> Value {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        serde_json::from_str(&text).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            signal("TERM", child.id());
            child.wait().unwrap();
        }
    }
}

impl Folder {
    pub(super) fn start(&self, line: &str) -> Running {
        Running::start(self.command(line))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    /// The lines of a file, once it has so many.
    #[track_caller]
    pub(super) fn await_lines(&self, name: &str, count: usize) -> Vec<String> {
        let is_long = || self.has(name) && self.read(name).matches('\n').count() >= count;
        eventually(&format!("{name} had {count} lines"), is_long);
        self.read(name).lines().map(str::to_owned).collect()
    }
}

pub(super) fn job<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["jobs"].as_array().unwrap().iter().find(|job| job["job"] == name).unwrap()
}

/// Each job as `name state attempts exit_code`.
pub(super) fn outcomes(report: &Value) -> Vec<String> {
    let jobs = report["jobs"].as_array().unwrap().iter();
    let line =
        |job: &Value| ["job", "state", "attempts", "exit_code"].map(|key| job[key].to_string());
    jobs.map(|job| line(job).join(" ").replace('"', "")).collect()
}

/// Whether no two of these jobs ran at once.
pub(super) fn ran_apart(report: &Value, names: &[&str]) -> bool {
    let time = |name, key: &str| job(report, name)[key].as_f64().unwrap();
    let mut spans =
        Vec::from_iter(names.iter().map(|name| (time(name, "start"), time(name, "end"))));
    spans.sort_by(|a, b| a.partial_cmp(b).unwrap());
    spans.windows(2).all(|pair| pair[0].1 <= pair[1].0)
}
