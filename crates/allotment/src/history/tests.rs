use std::time::Duration;

use super::{NoPromise, RunHistory, RunSnapshot};
use crate::MachineId;
use crate::io::{Batch, PastRun, ReadOptions};

/// One job without a duration, which the reader is told takes a second.
fn batch(command: &str) -> Batch {
    let mut guesses = RunHistory::new();
    guesses.learn(&PastRun::new("load", 1.0)).unwrap();
    let table = format!("job,command\nload,{command}\n");
    guesses.read_batch(table.as_bytes(), &ReadOptions::new().with_machines(1)).unwrap()
}

fn ran(history: &mut RunHistory, batch: &Batch, seconds: f64, wait: Option<f64>) {
    let row = PastRun::of(batch, batch.job_id("load").unwrap(), seconds).with_wait(wait);
    history.learn(&row.with_run(&history.len().to_string())).unwrap();
}

fn promise(history: &RunHistory, batch: &Batch, has_queue: bool) -> Result<f64, NoPromise> {
    let mut snapshot = RunSnapshot::new("tonight", Duration::ZERO).with_queue(has_queue);
    snapshot.waiting(batch.job_id("load").unwrap(), None);
    history.promise_run(batch, &snapshot, 0.95).map(|end| end.as_secs_f64())
}

#[test]
fn a_run_is_promised_only_from_past_runs_of_its_command() {
    let (mut history, old, new) = (RunHistory::new(), batch("old"), batch("new"));
    assert!(matches!(promise(&history, &old, false), Err(NoPromise::NeverRan(_))));
    (0..20).for_each(|at| ran(&mut history, &old, 100.0 + f64::from(at % 3), None));
    assert!((102.0..110.0).contains(&promise(&history, &old, false).unwrap()));
    assert_eq!(promise(&history, &old, true), Err(NoPromise::UnknownQueue));

    assert_eq!(promise(&history, &new, false), Err(NoPromise::ChangedCommand("load".into())));
    ran(&mut history, &new, 10.0, None);
    assert!((10.0..11.5).contains(&promise(&history, &new, false).unwrap()));
    let expected = history.expected(&new, new.job_id("load").unwrap(), MachineId::new(0));
    assert_eq!(expected.map(|time| time.as_secs_f64().round()), Some(10.0));
}

#[test]
fn a_command_that_holds_the_date_keeps_its_history_and_its_waits() {
    let mut history = RunHistory::new();
    for day in 0..20 {
        ran(
            &mut history,
            &batch(&format!("load {day}")),
            100.0,
            Some(f64::from(40 + day % 4 * 10)),
        );
    }
    let tonight = batch("load 20");
    assert!((100.0..108.0).contains(&promise(&history, &tonight, false).unwrap()));
    assert!((168.0..190.0).contains(&promise(&history, &tonight, true).unwrap()));
}
