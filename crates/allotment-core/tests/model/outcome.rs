//! Schedules, reasons and statuses.

use crate::common::{build, plain};
use allotment_core::{
    Budget, CancelFlag, Certificate, Claim, Conflict, Evidence, Job, JobId, Machine, MachineId,
    Meter, Numbered, Outcome, Placement, Problem, ProblemBuilder, ProblemError, Reason, Refusal,
    Schedule, Scheduler, Speed, Status, StopReason, Violation, verify, verify_outcome,
};

/// Jobs of 4 and 6 on two machines.
fn pair() -> Problem {
    plain(2, [4, 6])
}

fn outcome(lanes: [Option<usize>; 2]) -> Outcome {
    let schedule = Schedule::from_lanes(&pair(), |job| lanes[job.index()]);
    Outcome::new(schedule, &Budget::default().start(1))
}

fn conflict(jobs: impl IntoIterator<Item = usize>) -> Conflict {
    Conflict::new(jobs.into_iter().map(JobId::new).collect(), 0, Some(9))
}

#[test]
fn a_complete_schedule_is_optimal_only_at_its_bound() {
    let apart = outcome([Some(0), Some(1)]);
    assert_eq!((apart.status(), apart.gap()), (Status::Feasible, None));
    let near = apart.with_lower_bound(4);
    assert_eq!((near.status(), near.gap()), (Status::Feasible, Some(0.5)));
    let proved = near.with_lower_bound(6).with_lower_bound(5);
    assert_eq!((proved.status(), proved.gap()), (Status::Optimal, Some(0.0)));
}

#[test]
fn a_partial_schedule_is_infeasible_only_with_a_conflict() {
    let partial = outcome([Some(0), None]).with_lower_bound(4);
    assert_eq!((partial.status(), partial.lower_bound()), (Status::Unknown, None));
    assert_eq!(partial.with_conflict(conflict([0, 1])).status(), Status::Infeasible);
}

#[test]
fn no_jobs_is_optimal() {
    let empty = Schedule::from_lanes(&plain(0, []), |_| None);
    let empty = Outcome::new(empty, &Budget::work(0).start(0));
    assert_eq!((empty.status(), empty.makespan()), (Status::Optimal, 0));
}

#[test]
fn a_late_job_makes_a_schedule_incomplete_and_has_no_weight() {
    let problem = build([Machine::new()], [Job::with_duration(5).with_deadline(4).with_weight(3)]);
    let late = Placement::new(JobId::new(0), MachineId::new(0), 0, 0, 5).marked_late(true);
    let outcome = outcome([None; 2]).with_schedule(Schedule::new(vec![late], vec![]));
    assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
    assert_eq!(outcome.status(), Status::Unknown);
    assert_eq!(outcome.schedule().on_time_weight(&problem), 0);
}

#[test]
fn certificates_record_the_tightest_of_their_bounds() {
    let claims = [Claim::MakespanAtLeast(5), Claim::WeightAtMost(2), Claim::WeightAtMost(3)];
    let outcome = claims.into_iter().fold(outcome([Some(0), Some(1)]), |outcome, claim| {
        outcome.with_certificate(Certificate::new(claim, Evidence::TotalWork))
    });
    assert_eq!((outcome.lower_bound(), outcome.weight_bound()), (Some(5), Some(2)));
    assert_eq!(outcome.certificates().len(), 3);
}

#[test]
fn an_outcome_takes_its_work_and_stop_reason_from_the_meter() {
    let mut meter = Budget::work(10).start(0);
    for expected in [(7, StopReason::Finished), (14, StopReason::WorkLimit)] {
        meter.spend(7);
        let outcome = Outcome::new(Schedule::default(), &meter);
        assert_eq!((outcome.work(), outcome.stop_reason()), expected);
    }
}

#[test]
fn a_proof_that_the_schedule_contradicts_is_rejected() {
    let (complete, partial) = (|| outcome([Some(0), Some(1)]), || outcome([Some(0), None]));
    let false_proof = Certificate::new(Claim::Infeasible, Evidence::TotalWork);
    let all_on_time = "the jobs said to conflict are all on time";
    for (outcome, message) in [
        (complete().with_lower_bound(7), "the lower bound 7 is above the makespan 6"),
        (complete().with_weight_bound(1), "the weight bound 1 is below the weight on time, 2"),
        (complete().with_conflict(conflict([0, 1])), all_on_time),
        (partial().with_conflict(conflict([0])), all_on_time),
        (partial().with_conflict(conflict([])), all_on_time),
        (partial().with_conflict(conflict([0, 2])), "the problem has no job 2"),
        (
            partial().with_certificate(false_proof),
            "the certificate does not prove that the batch is infeasible",
        ),
    ] {
        let found = verify_outcome(&pair(), &outcome).unwrap_err();
        assert_eq!(found.iter().map(Violation::to_string).collect::<Vec<_>>(), [message]);
    }
}

#[test]
fn a_lane_runs_earliest_deadline_first_and_leaves_out_what_would_be_late() {
    let jobs = [(2, None), (3, Some(9)), (4, Some(5)), (5, Some(10))];
    let jobs =
        jobs.map(|(duration, deadline)| Job::with_duration(duration).with_deadline(deadline));
    let schedule =
        Schedule::from_lanes(&build([Machine::new().with_window(1, 20)], jobs), |_| Some(0));
    let start = |job| schedule.placement(JobId::new(job)).map(|entry| entry.start);
    assert_eq!([0, 1, 2, 3].map(start), [Some(8), Some(5), Some(1), None]);
    assert_eq!((schedule.makespan(), schedule.is_complete()), (10, false));
}

#[test]
fn a_job_left_out_gets_the_reason_that_applies() {
    let machines = [Machine::new().with_window(0, 3).with_window(10, 18)];
    for (job, reason) in [
        (Job::only_on([]), "may run on no machine"),
        (Job::with_duration(9), "too long for any window: it needs at least 9"),
        (
            Job::with_duration(4).with_deadline(13),
            "too long for its deadline: it cannot end before 14",
        ),
        (Job::with_duration(4).with_deadline(14), "crowded out by other jobs"),
    ] {
        let given = Reason::for_job(&build(machines.clone(), [job]), JobId::new(0)).to_string();
        assert!(given.starts_with(reason), "{given}");
    }
}

#[test]
fn a_reason_looks_at_every_speed_and_at_absent_machines() {
    let reason = |machines: &[Machine], job| {
        Reason::for_job(&build(machines.to_vec(), [job]), JobId::new(0)).to_string()
    };
    let absent = Machine::new().with_windows([]);
    let fast = Machine::new().with_speed(Speed::ratio(4, 1)).with_window(5, 8);
    let machines = [absent.clone(), Machine::new().with_window(0, 9), fast];
    assert!(reason(&machines, Job::with_work(12).with_deadline(7)).contains("end before 8"));
    assert!(reason(&machines, Job::with_work(16)).contains("at least 4"));
    assert!(reason(&machines, Job::with_durations([Some(1), None, None])).contains("available"));
    assert!(reason(&[absent], Job::with_duration(1)).contains("available"));
    assert!(reason(&[], Job::with_duration(1)).starts_with("may run on no machine"));
}

#[test]
fn violations_are_an_error_that_names_the_first() {
    let problem = build([Machine::new()], vec![Job::with_duration(1); 3]);
    let broken = verify(&problem, &Schedule::new(vec![], vec![])).unwrap_err();
    let expected = format!("{} (and 2 more)", broken[0]);
    assert_eq!(Box::<dyn std::error::Error>::from(broken).to_string(), expected);
}

#[test]
fn a_conflict_names_its_first_jobs_and_its_span() {
    assert_eq!(conflict([3]).describe(&Numbered), "job 3 does not fit between 0 and 9");
    assert_eq!(
        conflict(0..7).describe(&Numbered),
        "job 0, job 1, job 2, job 3, job 4 and 2 more do not all fit between 0 and 9"
    );
}

const _: () = {
    const fn crosses_threads<T: Send + Sync + 'static>() {}
    crosses_threads::<(Job, Machine, ProblemBuilder, Problem, ProblemError)>();
    crosses_threads::<(Budget, CancelFlag, Meter, Box<dyn Scheduler>, Refusal)>();
    crosses_threads::<(Schedule, Outcome, Certificate, Conflict, Violation)>();
};
