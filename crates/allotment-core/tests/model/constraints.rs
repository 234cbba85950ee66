//! Releases, dependencies, resources, tags and objectives: in the builder, the verifier and proofs.

use allotment_core::{
    Budget, Certificate, Claim, Evidence, Feature, Features, Job, JobId, Machine, MachineId,
    Objective, Outcome, Problem, ProblemBuilder, ProblemError, Reason, ResourceId, ResourcePrice,
    Schedule, Status, TagId, Ticks, verify, verify_certificate, verify_outcome,
};

fn job(at: usize) -> JobId {
    JobId::new(at)
}

fn cores() -> ResourceId {
    ResourceId::new(0)
}

fn licence() -> ResourceId {
    ResourceId::new(1)
}

/// Two machines of four cores, and one licence.
fn cluster() -> ProblemBuilder {
    Problem::builder(vec![Machine::new().with_resource(cores(), 4); 2]).shared(licence(), 1)
}

/// Each job's machine and start, in order. Further jobs are left out.
fn starting(problem: &Problem, starts: &[(usize, Ticks)]) -> Schedule {
    let start_of = |job: JobId| starts.get(job.index()).map(|it| (MachineId::new(it.0), it.1));
    Schedule::from_starts(problem, start_of)
}

fn faults(problem: &Problem, starts: &[(usize, Ticks)]) -> Vec<String> {
    let violations = verify(problem, &starting(problem, starts)).err().into_iter().flatten();
    violations.map(|violation| violation.to_string()).collect()
}

#[test]
fn a_transfer_is_paid_only_between_machines() {
    let jobs =
        [Job::with_duration(3).with_release(2), Job::with_duration(1).after_transfer(job(0), 4)];
    let problem = cluster().jobs(jobs).build().unwrap();
    assert!(faults(&problem, &[(0, 2), (0, 5)]).is_empty());
    assert!(faults(&problem, &[(0, 2), (1, 9)]).is_empty());
    let too_soon = "job 1 starts too soon: it must wait for job 0 until 9";
    assert_eq!(faults(&problem, &[(0, 2), (1, 8)]), [too_soon]);
    assert_eq!(faults(&problem, &[(0, 1), (0, 5)]), ["job 0 starts before its release at 2"]);
    let orphan =
        Schedule::from_starts(&problem, |id| (id == job(1)).then_some((MachineId::new(0), 9)));
    assert_eq!(
        verify(&problem, &orphan).unwrap_err().to_string(),
        "job 1 runs although job 0 is left out"
    );
}

#[test]
fn an_input_delays_only_the_other_machines() {
    let problem =
        cluster().jobs([Job::with_duration(1).with_input(MachineId::new(1), 6)]).build().unwrap();
    assert!(faults(&problem, &[(1, 0)]).is_empty());
    assert_eq!(faults(&problem, &[(0, 5)]), ["job 0 starts before its release at 6"]);
}

#[test]
fn own_and_shared_resources_are_held_from_start_to_end() {
    let wide = Job::with_duration(5).with_need(cores(), 3);
    let problem = cluster().jobs([wide.clone(), wide]).build().unwrap();
    assert!(faults(&problem, &[(0, 0), (0, 5)]).is_empty());
    assert!(faults(&problem, &[(0, 0), (1, 0)]).is_empty());
    let over = "when job 1 starts, at 4, more resource 0 is in use than machine 0 has";
    assert_eq!(faults(&problem, &[(0, 0), (0, 4)]), [over]);

    let licensed = Job::with_duration(5).with_need(licence(), 1);
    let problem =
        cluster().held(licence(), 1, 2).jobs([licensed.clone(), licensed]).build().unwrap();
    assert!(faults(&problem, &[(0, 2), (1, 7)]).is_empty());
    assert_eq!(faults(&problem, &[(0, 2), (1, 6)]).len(), 1);
    assert_eq!(faults(&problem, &[(0, 1), (1, 7)]).len(), 1);
}

#[test]
fn a_job_of_no_duration_holds_nothing_but_must_still_fit() {
    let instant = |need| Job::with_duration(0).with_need(cores(), need);
    let jobs = [Job::with_duration(5).with_need(cores(), 4), instant(4), instant(5)];
    let problem = cluster().jobs(jobs).build().unwrap();
    let too_much = "job 2 needs more resource 0 than machine 1 can give";
    assert_eq!(faults(&problem, &[(0, 0), (0, 2), (1, 0)]), [too_much]);
}

#[test]
fn slots_limit_a_machine_with_resources_only_if_they_are_given() {
    let on =
        |machine| Problem::builder([machine]).jobs(vec![Job::with_duration(1); 3]).build().unwrap();
    let machine = Machine::new().with_resource(cores(), 4);
    assert!(faults(&on(machine.clone()), &[(0, 0); 3]).is_empty());
    assert_eq!(
        faults(&on(machine.with_slots(2)), &[(0, 0); 3]),
        ["job 2 is on slot 2, which machine 0 lacks"]
    );
    assert_eq!(Machine::new().with_slots(1), Machine::new());
}

#[test]
fn tags_are_missing_durations_and_no_feature() {
    let gpu = TagId::new(7);
    let jobs = [Job::with_work(4), Job::with_duration(4), Job::with_durations([3, 4])];
    let machines = [Machine::new(), Machine::new().with_tag(gpu)];
    let problem =
        Problem::builder(machines).jobs(jobs.map(|job| job.requiring(gpu))).build().unwrap();
    for id in problem.job_ids() {
        assert_eq!(problem.durations(id).collect::<Vec<_>>(), [(MachineId::new(1), 4)]);
        assert_eq!(problem.duration(id, MachineId::new(0)), None);
    }
    assert_eq!((problem.runs_anywhere(job(0)), problem.work(job(0))), (false, Some(4)));
    assert_eq!(problem.features(), Features::of(&[Feature::Tags]));
    let problem = cluster().objective(Objective::Response).build().unwrap();
    assert_eq!(problem.features(), Features::of(&[Feature::Resources, Feature::Response]));
}

#[test]
fn a_cycle_is_refused_with_exactly_the_jobs_on_it() {
    let after = |at| Job::with_duration(1).after(job(at));
    let error = cluster().jobs([after(1), after(2), after(3), after(1)]).build().unwrap_err();
    let message = "the dependencies form a cycle: job 1 waits for job 2, which waits for job 3, which \
                   waits for job 1; remove one of these links";
    assert_eq!(error.to_string(), message);
    assert!(matches!(cluster().jobs([after(0)]).build(), Err(ProblemError::Cycle { .. })));
}

#[test]
fn unknown_names_and_overflows_are_refused() {
    let error = |jobs: Vec<Job>| cluster().jobs(jobs).build().unwrap_err();
    let one = || Job::with_duration(1);
    assert!(matches!(error(vec![one().after(job(1))]), ProblemError::UnknownLinkedJob { .. }));
    let unknown = one().with_need(ResourceId::new(5000), 1);
    assert!(matches!(error(vec![unknown]), ProblemError::UnknownResource { .. }));
    for far in [one().with_release(Problem::MAX_TIME), one().after_transfer(job(0), Ticks::MAX)] {
        assert!(matches!(error(vec![one(), far]), ProblemError::TimeOverflow { .. }));
    }
    assert!(matches!(
        cluster().shared(cores(), 1).build(),
        Err(ProblemError::SharedAndOwned { .. })
    ));
}

#[test]
fn a_long_chain_needs_no_stack() {
    let jobs = (0..300_000).map(|at| Job::with_duration(1).after(job(at + 1)));
    let problem = cluster().jobs(jobs).jobs([Job::with_duration(1)]).build().unwrap();
    assert_eq!(Schedule::from_lanes(&problem, |_| Some(0)).makespan(), 300_001);
}

#[test]
fn each_job_left_out_has_its_own_reason() {
    let jobs = [
        Job::with_duration(5),
        Job::with_duration(5).after(job(0)).with_deadline(9),
        Job::with_duration(1).after(job(1)),
        Job::with_duration(1).with_need(cores(), 5),
        Job::with_duration(1).requiring(TagId::new(0)),
        Job::with_duration(2).with_release(8).with_deadline(9),
        Job::with_duration(1),
    ];
    let problem = cluster().jobs(jobs).build().unwrap();
    let reasons: Vec<_> =
        starting(&problem, &[(0, 0)]).unplaced().iter().map(|it| it.reason).collect();
    assert!(
        matches!(
            reasons[..],
            [
                Reason::ChainTooLongForDeadline { earliest_end: 10, .. },
                Reason::PredecessorLeftOut { .. },
                Reason::NeedsTooMuch { need: 5, most: 4, .. },
                Reason::MissingTag { .. },
                Reason::TooLongForDeadline { earliest_end: 10, .. },
                Reason::CrowdedOut
            ]
        ),
        "{reasons:?}"
    );
}

#[test]
fn under_tardiness_a_late_schedule_can_be_optimal_but_not_by_its_makespan() {
    let jobs = [Job::with_duration(5).with_deadline(2).with_weight(3)];
    let problem = cluster().objective(Objective::Tardiness).jobs(jobs).build().unwrap();
    let outcome = |start| {
        let outcome = Outcome::new(starting(&problem, &[(0, start)]), &Budget::default().start(0));
        outcome.with_objective_of(&problem).with_lower_bound(5 + start)
    };
    let proof = |bound| Certificate::new(Claim::ObjectiveAtLeast(bound), Evidence::CriticalPath);
    let best = outcome(0).with_certificate(proof(9));
    assert_eq!((best.status(), best.objective_value()), (Status::Optimal, Some(9)));
    assert!(verify_outcome(&problem, &best).is_ok());
    assert_eq!(outcome(1).with_certificate(proof(9)).status(), Status::Feasible);
    assert!(verify_certificate(&problem, &proof(10)).is_err());
}

#[test]
fn certificates_prove_their_bound_and_no_more() {
    let proves = |problem: &Problem, bound, evidence: &Evidence| {
        verify_certificate(
            problem,
            &Certificate::new(Claim::MakespanAtLeast(bound), evidence.clone()),
        )
        .is_ok()
    };
    let jobs = [Job::with_durations([2, 9]), Job::with_durations([9, 2]).after_transfer(job(0), 3)];
    let chain = cluster().jobs(jobs).build().unwrap();
    assert!(
        proves(&chain, 7, &Evidence::CriticalPath) && !proves(&chain, 8, &Evidence::CriticalPath)
    );

    let licensed = Job::with_duration(4).with_release(10).with_need(licence(), 1);
    let queue = cluster().jobs(vec![licensed; 3]).build().unwrap();
    let energy =
        |until| Evidence::Energy(10, until, vec![ResourcePrice::new(None, Some(licence()), 1)]);
    assert!(proves(&queue, 22, &energy(21)) && !proves(&queue, 23, &energy(22)));

    // Counting slots says nothing about machines that have no limit on them.
    let loose = cluster().jobs(vec![Job::with_duration(4); 6]).build().unwrap();
    let slots = (0..2).map(|at| ResourcePrice::new(Some(MachineId::new(at)), None, 1)).collect();
    assert!(
        !proves(&loose, 5, &Evidence::TotalWork)
            && !proves(&loose, 5, &Evidence::Energy(0, 4, slots))
    );
}

#[test]
fn stretching_changes_durations_alone() {
    let batch = |factor: u64| {
        let row = Job::with_durations([Some(factor), None]).after_transfer(job(0), 3);
        cluster().jobs([Job::with_work(2 * factor).with_need(cores(), 1), row]).build().unwrap()
    };
    assert_eq!(batch(2).stretched(|_| 1.5), Ok(batch(3)));
    assert!(matches!(batch(2).stretched(|_| 1e30), Err(ProblemError::TimeOverflow { .. })));
}
