//! Budgets and their meters.

use std::sync::mpsc;
use std::time::Duration;

use allotment_core::{Budget, CancelFlag, Progress, StopReason};

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn work_runs_out_on_the_very_unit() {
    for limit in [1, 100, 4_096, 10_001] {
        let mut meter = Budget::work(limit).start(0);
        while meter.spend(1) {}
        assert_eq!((meter.spent(), meter.stop_reason()), (limit, Some(StopReason::WorkLimit)));
    }
}

#[test]
fn the_default_work_applies_only_if_no_limit_is_set() {
    let goes_on = |budget: Budget| budget.start(10).spend(10);
    assert!(!goes_on(Budget::default()));
    assert!(!goes_on(Budget::default().with_cancel(CancelFlag::new())));
    assert!(goes_on(Budget::work(11)));
    assert!(goes_on(Budget::time(HOUR)));
    assert!(goes_on(Budget::time(Duration::MAX)));
    assert!(!goes_on(Budget::time(HOUR).with_work(10)));
}

#[test]
fn a_budget_that_is_over_before_the_start_is_stopped_at_the_start() {
    let flag = CancelFlag::new();
    flag.cancel();
    for (budget, reason) in [
        (Budget::work(0), StopReason::WorkLimit),
        (Budget::time(Duration::ZERO), StopReason::TimeLimit),
        (Budget::work(0).with_cancel(flag), StopReason::Cancelled),
    ] {
        let mut meter = budget.start(u64::MAX);
        assert_eq!((meter.stop_reason(), meter.share_used()), (Some(reason), 1.0));
        assert!(!meter.spend(0));
    }
}

#[test]
fn time_runs_out_and_never_early() {
    let limit = Duration::from_millis(2);
    let mut meter = Budget::time(limit).start(1);
    while meter.spend(1) {}
    assert_eq!(meter.stop_reason(), Some(StopReason::TimeLimit));
    assert!(meter.elapsed() >= limit);
}

#[test]
fn a_cancel_from_another_thread_reaches_every_clone_within_microseconds_of_work() {
    let flag = CancelFlag::new();
    let meter = Budget::work(10_000).with_cancel(flag.clone()).start(0);
    assert_eq!(meter.stop_reason(), None);
    std::thread::spawn(move || flag.cancel()).join().unwrap();
    for mut meter in [meter.clone(), meter] {
        while meter.spend(1) {}
        assert_eq!(meter.stop_reason(), Some(StopReason::Cancelled));
        assert!(meter.spent() < 5_000);
    }
}

#[test]
fn the_first_reason_stays_and_work_does_not_overflow() {
    let flag = CancelFlag::new();
    let mut meter = Budget::work(5).with_cancel(flag.clone()).start(0);
    meter.spend(5);
    flag.cancel();
    meter.spend(u64::MAX);
    assert_eq!((meter.stop_reason(), meter.spent()), (Some(StopReason::WorkLimit), u64::MAX));
}

#[test]
fn a_clone_counts_its_own_work() {
    let mut meter = Budget::work(1_000).start(0);
    meter.spend(250);
    let mut clone = meter.clone();
    clone.spend(250);
    assert_eq!((meter.share_used(), clone.share_used()), (0.25, 0.5));
}

#[test]
fn progress_reaches_the_observer() {
    let (sender, receiver) = mpsc::channel();
    let budget = Budget::default().with_progress(move |progress| sender.send(progress).unwrap());
    budget.start(1).report(Progress::new(9, 7, 1));
    let seen = receiver.try_recv().unwrap();
    assert_eq!((seen.makespan, seen.lower_bound, seen.unplaced), (9, 7, 1));
}
