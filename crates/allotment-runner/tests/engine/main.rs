//! The engine of a run, against a scripted backend. No test waits on a real clock.

mod dispatching;
mod nights;
mod queueing;
mod scripted;

use std::sync::atomic::Ordering;

use allotment::io::{Batch, ReadOptions};
use allotment_runner::{Report, Request, Runner, State, Update};
use scripted::Scripted;
use serde_json::{Value, json};
use tempfile::TempDir;

fn runner(file: &Value) -> Runner {
    Runner::new(&Batch::read(file.to_string().as_bytes(), &ReadOptions::new()).unwrap()).unwrap()
}

/// These jobs on one machine with so many cores.
fn on_cores(cores: u32, jobs: Value) -> Value {
    json!({"machines": [{"name": "m", "resources": {"cores": cores}}], "jobs": jobs})
}

/// A state and a backend that outlast each run.
struct Site {
    folder: TempDir,
    backend: Scripted,
}

impl Site {
    fn new(backend: Scripted) -> Self {
        Self { folder: TempDir::new().unwrap(), backend }
    }

    fn watch(&mut self, runner: &Runner, observer: impl FnMut(Update<'_>)) -> Report {
        runner
            .run(&mut State::open(self.folder.path()).unwrap(), &mut self.backend, observer)
            .unwrap()
    }

    fn run(&mut self, runner: &Runner) -> Report {
        self.watch(runner, |_| {})
    }

    /// Runs until this second, and then makes the request.
    fn run_until(&mut self, runner: &Runner, second: u64, request: Request) -> Report {
        let clock = self.backend.clock.clone();
        let is_time = move || clock.load(Ordering::Relaxed) >= 1000 * second;
        self.run(&runner.clone().with_requests(move || is_time().then_some(request)))
    }
}

/// Each job as `name state attempts start-end`, in whole seconds.
fn timeline(report: &Report) -> Vec<String> {
    let line = |job: &allotment_runner::JobReport| {
        let span = job.start.zip(job.end).map(|(start, end)| format!(" {start:.0}-{end:.0}"));
        format!("{} {} {}{}", job.job, job.state, job.attempts, span.unwrap_or_default())
    };
    report.jobs.iter().map(line).collect()
}

fn timeline_of(file: &Value) -> Vec<String> {
    timeline(&Site::new(Scripted::default()).run(&runner(file)))
}
