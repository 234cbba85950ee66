//! Set-ups, modes, budgets, lags and fixed starts, and copies of a problem.

use allotment_core::{
    BudgetId, FamilyId, Feature, Features, Job, JobId, Machine, MachineId, Mapping, Mode, ModeId,
    Objective, Placement, Problem, ResourceId, Schedule, Setups, Speed, TagId, Ticks, verify,
};

fn family(at: usize) -> FamilyId {
    FamilyId::new(at)
}

fn job(at: usize) -> JobId {
    JobId::new(at)
}

/// The messages for entries of a machine, a start and a mode, on the first slot.
fn faults(problem: &Problem, entries: &[(usize, Ticks, usize)]) -> Vec<String> {
    let entry = |(at, &(machine, start, mode)): (usize, &(usize, Ticks, usize))| {
        let (machine, mode) = (MachineId::new(machine), ModeId::new(mode));
        let duration = problem.mode(job(at), mode).and_then(|mode| mode.duration(machine));
        Placement::new(job(at), machine, 0, start, start + duration.unwrap_or(0)).in_mode(mode)
    };
    let schedule = Schedule::from_placements(problem, entries.iter().enumerate().map(entry));
    verify(problem, &schedule).err().into_iter().flatten().map(|it| it.to_string()).collect()
}

fn reasons(problem: &Problem) -> Vec<String> {
    let schedule = Schedule::from_lanes(problem, |_| Some(0));
    assert_eq!(verify(problem, &schedule), Ok(()));
    schedule.unplaced().iter().map(|entry| entry.reason.to_string()).collect()
}

#[test]
fn the_most_specific_set_up_holds() {
    let [a, b, c] = [0, 1, 2].map(|at| Some(family(at)));
    let table = Setups::new().with(None, None, 1).with(None, b, 2).with(a, None, 3);
    let table = table.with(a, c, 4).with(c, c, 5);
    let pairs =
        [(b, a), (c, b), (None, b), (a, b), (a, None), (a, c), (c, c), (a, a), (None, None)];
    assert_eq!(pairs.map(|(from, to)| table.between(from, to)), [1, 2, 2, 3, 3, 4, 5, 0, 0]);
}

#[test]
fn a_slot_needs_time_between_families() {
    let first = Machine::new().with_family(family(1)).with_busy_until([2]);
    let jobs = [0, 1].map(|at| Job::with_duration(5).with_family(family(at)));
    let problem =
        Problem::builder([first, Machine::new(), Machine::new().with_setups(Setups::new())]);
    let problem = problem.setups(Setups::new().with(None, None, 10)).jobs(jobs).build().unwrap();
    assert_eq!(faults(&problem, &[(0, 12, 0), (0, 27, 0)]), [""; 0]);
    assert_eq!(faults(&problem, &[(1, 0, 0), (0, 2, 0)]), [""; 0]);
    assert_eq!(faults(&problem, &[(2, 0, 0), (2, 5, 0)]), [""; 0]);
    assert_eq!(
        faults(&problem, &[(0, 11, 0), (0, 25, 0)]),
        [
            "job 0 starts too soon: its set-up lasts until 12",
            "job 1 starts too soon: its set-up after job 0 lasts until 26"
        ]
    );
    assert_eq!(Schedule::from_lanes(&problem, |_| Some(0)).makespan(), 32);
}

#[test]
fn a_lag_holds_on_any_machine_and_the_longer_wait_counts() {
    let second = Job::with_duration(1).after_lag(job(0), 4).after_transfer(job(0), 7);
    let problem = Problem::builder(vec![Machine::new(); 2]).jobs([Job::with_duration(1), second]);
    let problem = problem.build().unwrap();
    let is_valid = |machine, start| faults(&problem, &[(0, 0, 0), (machine, start, 0)]).is_empty();
    assert_eq!(
        [is_valid(0, 4), is_valid(0, 5), is_valid(1, 7), is_valid(1, 8)],
        [false, true, false, true]
    );
}

#[test]
fn a_fixed_start_is_kept_or_the_job_is_left_out() {
    let jobs = [Job::with_duration(5).with_fixed_start(3), Job::with_duration(1).after(job(0))];
    let batch = Problem::builder([Machine::new()]).objective(Objective::Tardiness).jobs(jobs);
    let problem = batch.clone().build().unwrap();
    assert_eq!(
        faults(&problem, &[(0, 4, 0), (0, 9, 0)]),
        ["job 0 does not start at its fixed start, 3"]
    );
    assert_eq!(reasons(&problem), [""; 0]);
    let problem =
        batch.jobs([Job::with_duration(1).after(job(0)).with_fixed_start(7)]).build().unwrap();
    assert!(reasons(&problem)[0].contains("rule out a start at 7"));
}

#[test]
fn a_mode_adds_to_its_job_and_spends_from_the_budgets() {
    let (cores, usd) = (ResourceId::new(0), BudgetId::new(0));
    let mode =
        |work, need, cost| Mode::with_work(work).with_need(cores, need).with_spend(usd, cost);
    let modes = [mode(40, 1, 2), mode(10, 3, 5), mode(1, 9, 1)];
    let aligner = Job::with_modes(modes).with_need(cores, 1).with_spend(usd, 1);
    let batch = Problem::builder([Machine::new().with_resource(cores, 6)]).jobs(vec![aligner; 2]);
    let problem = batch.clone().budget(usd, 9).build().unwrap();
    // The last mode fits no machine.
    assert_eq!((problem.work(job(0)), problem.needs(job(0))), (Some(10), &[(cores, 2)][..]));
    assert_eq!(faults(&problem, &[(0, 0, 0), (0, 0, 1)]), [""; 0]);
    assert_eq!(
        faults(&problem, &[(0, 0, 1), (0, 10, 1)]),
        ["the jobs spend 12 of budget 0, which is 9"]
    );
    assert!(faults(&problem, &[(0, 0, 1), (0, 9, 1)])[0].contains("more resource 0 is in use"));
    assert_eq!(faults(&problem, &[(0, 0, 0), (0, 0, 3)]), ["job 1 runs in mode 3, which it lacks"]);
    assert!(
        reasons(&batch.clone().budget(usd, 5).build().unwrap())[0]
            .starts_with("too little of budget 0")
    );
    assert_eq!(
        batch.build().unwrap_err().to_string(),
        "job 0 spends from budget 0, which the problem lacks"
    );
}

#[test]
fn what_cannot_be_stated_is_refused() {
    let unlimited = Problem::builder([Machine::new().without_slot_limit()]);
    let error = unlimited.setups(Setups::new().with(None, None, 1)).build().unwrap_err();
    assert!(error.to_string().starts_with("machine 0 has set-up times"));
    let many = Job::with_modes(vec![Mode::with_work(1); Problem::MAX_MODES + 1]);
    let error = Problem::builder([Machine::new()]).jobs([many]).build().unwrap_err();
    assert_eq!(error.to_string(), "job 0 has more modes than the limit of 256");
}

/// A problem with every rule, in which each time is a multiple of `unit`.
fn everything(unit: Ticks, objective: Objective) -> Problem {
    let (cores, licence, usd, tag) =
        (ResourceId::new(0), ResourceId::new(1), BudgetId::new(0), TagId::new(0));
    let table = |time| Setups::new().with(family(0), None, time * unit);
    let first = Machine::new().with_slots(2).with_resource(cores, 4).with_held(cores, 1, unit);
    let first = first.with_tag(tag).with_busy_until([2 * unit]).with_family(family(0));
    let second = Machine::new().with_speed(Speed::ratio(2, 1)).with_window(unit, 90 * unit);
    let modes = [
        Mode::with_work(8 * unit).with_need(cores, 2).with_spend(usd, 3),
        Mode::with_duration(3 * unit).requiring(tag),
    ];
    let jobs = [
        Job::with_durations([4 * unit, 5 * unit])
            .with_release(unit)
            .with_weight(3)
            .with_spend(usd, 1),
        Job::with_modes(modes).with_need(licence, 1).after_lag(job(0), unit).with_family(family(1)),
        Job::only_on([(MachineId::new(1), unit)])
            .after_transfer(job(1), 2 * unit)
            .with_fixed_start(40 * unit),
        Job::with_work(unit)
            .with_input(MachineId::new(1), 6 * unit)
            .with_deadline(50 * unit)
            .requiring(tag),
    ];
    let batch = Problem::builder([first, second.with_setups(table(3))]).setups(table(2));
    let batch = batch.shared(licence, 1).held(licence, 1, unit).budget(usd, 9).objective(objective);
    batch.jobs(jobs).build().unwrap()
}

#[test]
fn a_copy_keeps_every_rule_and_changes_every_time() {
    struct Same;
    impl Mapping for Same {}
    struct Tenfold;
    impl Mapping for Tenfold {
        fn opening(&self, time: Ticks) -> Ticks {
            10 * time
        }
        fn closing(&self, time: Ticks) -> Ticks {
            10 * time
        }
        fn fixed_start(&self, time: Ticks) -> Option<Ticks> {
            Some(10 * time)
        }
        fn wait(&self, time: Ticks) -> Ticks {
            10 * time
        }
    }
    let problems = [Objective::Response, Objective::Tardiness].map(|it| everything(1, it));
    let features: Features = problems.iter().flat_map(|it| it.features().iter()).collect();
    assert_eq!(features, Features::of(Feature::ALL), "add the new rule to this problem");
    for problem in problems {
        assert_eq!(problem.map(&Same).build().unwrap(), problem);
        let tenfold = problem.stretched(|_| 10.0).unwrap().map(&Tenfold).build().unwrap();
        assert_eq!(tenfold, everything(10, problem.objective()));
    }
}

#[test]
fn a_copy_may_take_some_jobs_and_machines() {
    struct Part;
    impl Mapping for Part {
        fn machines(&self, _: &Problem) -> Vec<MachineId> {
            [1, 1, 0].map(MachineId::new).to_vec()
        }
        fn jobs(&self, _: &Problem) -> Vec<(JobId, Option<ModeId>)> {
            vec![(job(2), None), (job(1), Some(ModeId::new(1)))]
        }
    }
    let part = everything(1, Objective::Makespan).map(&Part).build().unwrap();
    let options = |at| Vec::from_iter(part.durations(job(at)).map(|(on, time)| (on.index(), time)));
    assert_eq!((options(0), options(1)), (vec![(0, 1), (1, 1)], vec![(2, 3)]));
    assert_eq!((part.predecessors(job(0))[0].job, part.predecessors(job(1))), (job(1), &[][..]));
    let refusal = part
        .refuse_beyond(Features::BASIC.with(&[Feature::Dependencies, Feature::Resources]), "it");
    assert_eq!(refusal.unwrap_err().to_string(), "it cannot honour fixed starts or set-up times");
}
