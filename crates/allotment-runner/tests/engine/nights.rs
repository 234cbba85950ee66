//! One state, run after run.

use std::fs;

use allotment::RunHistory;
use allotment_runner::{Request, Reuse, Update};
use serde_json::json;

use crate::{Scripted, Site, on_cores, runner, timeline};

fn pair() -> allotment_runner::Runner {
    runner(&on_cores(
        1,
        json!([
        {"name": "a", "work": 10, "command": "10"},
        {"name": "b", "work": 10, "after": ["a"], "command": "10"}]),
    ))
}

fn labelled(label: &str) -> Reuse {
    let mut reuse = Reuse::default();
    reuse.label = Some(label.to_owned());
    reuse
}

#[test]
fn an_unfinished_run_goes_on_and_first_says_what_it_keeps() {
    let mut site = Site::new(Scripted::default());
    let stopped = site.run_until(&pair(), 15, Request::Stop);
    assert_eq!(timeline(&stopped), ["a done 1 0-10", "b cancelled 1 10-15"]);
    let mut first = None;
    let report = site.watch(&pair(), |update| {
        first.get_or_insert(matches!(update, Update::Resumed { done: 1, adopted: 0, .. }));
    });
    assert_eq!(first, Some(true));
    assert_eq!(timeline(&report), ["a done 1 0-10", "b done 2 15-25"]);
}

#[test]
fn another_label_ends_the_survivors_and_begins_anew() {
    let mut site = Site::new(Scripted::default());
    site.run_until(&pair().with_reuse(labelled("monday")), 15, Request::Detach);
    let report = site.run(&pair().with_reuse(labelled("tuesday")));
    assert_eq!(timeline(&report), ["a done 1 0-10", "b done 1 10-20"]);
}

#[test]
fn neither_the_journal_nor_the_logs_grow_from_run_to_run() {
    let (mut site, mut sizes) = (Site::new(Scripted::default()), Vec::new());
    for _ in 0..20 {
        for job in site.run(&pair()).jobs {
            fs::write(job.log.unwrap(), "").unwrap();
        }
        let lines = fs::read_to_string(site.folder.path().join("journal.jsonl")).unwrap();
        let starts = lines.matches("\"command\"").count();
        sizes.push((starts, fs::read_dir(site.folder.path().join("logs")).unwrap().count()));
    }
    assert_eq!([sizes[0], sizes[4], sizes[19]], [(2, 2), (2, 10), (2, 10)]);
}

#[test]
fn only_a_run_with_a_history_promises() {
    let (mut site, mut history) = (Site::new(Scripted::default()), RunHistory::new());
    let mut promises = Vec::new();
    for night in 0..6 {
        promises.clear();
        site.watch(&pair().with_history(history.clone()), |update| match update {
            Update::Ended { row, .. } => history.learn(row.unwrap()).unwrap(),
            Update::Promise(left) => promises.push(left.ok().map(|it| it.as_secs_f64())),
            _ => {}
        });
        assert_eq!(promises[0].is_some(), night > 0, "{promises:?}");
    }
    assert!((20.0..60.0).contains(&promises[0].unwrap()), "{promises:?}");
}
