//! Building a problem: durations, lanes, speeds and refusals.

use crate::common::{build, plain, problems, seeded};
use allotment_core::{
    Job, JobId, Labels, Machine, MachineId, Problem, ProblemError, Speed, Ticks, Window,
};
use proptest::prelude::*;

fn row(problem: &Problem, job: JobId) -> Vec<Option<Ticks>> {
    problem.machine_ids().map(|machine| problem.duration(job, machine)).collect()
}

/// Each lane's slot, opening and closing time.
fn lanes(machine: Machine) -> Vec<(usize, Ticks, Ticks)> {
    build([machine], []).lanes().iter().map(|lane| (lane.slot, lane.opens, lane.closes)).collect()
}

fn refusal(machines: Vec<Machine>, jobs: Vec<Job>) -> ProblemError {
    Problem::builder(machines).jobs(jobs).build().unwrap_err()
}

#[test]
fn durations_come_as_a_number_as_work_as_a_row_or_from_a_closure() {
    let speeds = [Speed::ONE, Speed::ratio(3, 2), Speed::ratio(1, 4)];
    let mut batch = Problem::builder(speeds.map(|speed| Machine::new().with_speed(speed)));
    let number = batch.add_job(Job::with_duration(10));
    let work = batch.add_job(Job::with_work(10));
    let listed = batch.add_job(Job::with_durations([Some(4), None, Some(0)]));
    let computed = batch.add_job_with(
        |machine| (machine.index() > 0).then(|| 5 * machine.index() as u64),
        |job| job.with_deadline(12).with_weight(3),
    );
    let few = batch.add_job(Job::only_on([(MachineId::new(2), 6), (MachineId::new(0), 7)]));
    let problem = batch.build().unwrap();

    assert_eq!(row(&problem, number), [Some(10); 3]);
    assert_eq!(row(&problem, work), [Some(10), Some(7), Some(40)]);
    assert_eq!(row(&problem, listed), [Some(4), None, Some(0)]);
    assert_eq!(row(&problem, computed), [None, Some(5), Some(10)]);
    assert_eq!(row(&problem, few), [Some(7), None, Some(6)]);
    assert_eq!((problem.fixed_duration(number), problem.work(number)), (Some(10), None));
    assert_eq!((problem.fixed_duration(work), problem.work(work)), (None, Some(10)));
    let settings: Vec<_> =
        [listed, computed, few].map(|job| (problem.deadline(job), problem.weight(job))).into();
    assert_eq!(settings, [(None, 1), (Some(12), 3), (None, 1)]);
    assert_eq!((problem.total_weight(), problem.has_deadlines()), (7, true));
}

#[test]
fn an_id_from_another_problem_may_run_nowhere() {
    let (problem, job, machine) = (plain(1, [5]), JobId::new(1), MachineId::new(usize::MAX));
    assert_eq!(row(&problem, job), [None]);
    assert_eq!(problem.durations(job).count(), 0);
    assert_eq!(problem.duration(JobId::new(0), machine), None);
    assert!(problem.lanes_of(machine).is_empty());
}

#[test]
fn a_lane_is_a_window_of_a_slot_less_its_busy_time() {
    assert_eq!(lanes(Machine::new()), [(0, 0, Ticks::MAX)]);
    let shifts = Machine::new().with_slots(2).with_window(20, None).with_window(2, 10);
    let later = [(0, 20, Ticks::MAX), (1, 20, Ticks::MAX)];
    let busy = |until| lanes(shifts.clone().with_busy_until([until]));
    assert_eq!(busy(4), [(0, 4, 10), (1, 2, 10), later[0], later[1]]);
    assert_eq!(busy(10), [(0, 10, 10), (1, 2, 10), later[0], later[1]]);
    assert_eq!(busy(25), [(1, 2, 10), (0, 25, Ticks::MAX), later[1]]);
    assert_eq!(lanes(Machine::new().with_windows([])), []);
}

#[test]
fn windows_may_touch_and_come_in_any_order() {
    let windows = [Window::new(5, 9), Window::new(5, 5), Window::new(0, 5)];
    assert_eq!(lanes(Machine::new().with_windows(windows)), [(0, 0, 5), (0, 5, 5), (0, 5, 9)]);
}

#[test]
fn a_job_fits_a_lane_up_to_its_deadline_and_the_closing_time() {
    let lane = build([Machine::new().with_window(2, 10)], []).lanes()[0];
    assert!(lane.fits(8, None) && lane.fits(3, Some(5)));
    assert!(!lane.fits(9, None) && !lane.fits(3, Some(4)) && !lane.fits(Ticks::MAX, None));
}

#[test]
fn a_speed_is_kept_in_lowest_terms_and_never_overflows() {
    assert_eq!(Speed::ratio(6, 4).as_ratio(), (3, 2));
    assert_eq!(Speed::ratio(4, 3).time_for(u64::MAX), 3 << 62);
    assert_eq!(Speed::ratio(1, 2).time_for(u64::MAX), Ticks::MAX);
    assert_eq!(Speed::ratio(0, 0).time_for(1), Ticks::MAX);
}

#[test]
fn a_bad_machine_is_refused_by_position_and_cause() {
    let machine = Machine::new;
    for (bad, cause) in [
        (machine().with_slots(0), "has 0 slots"),
        (machine().with_speed(Speed::ratio(0, 1)), "needs a finite speed above 0"),
        (machine().with_speed(Speed::ratio(1, 0)), "needs a finite speed above 0"),
        (machine().with_busy_until([1, 2]), "has 2 busy times for 1 slots"),
        (machine().with_window(5, 4), "has a window from 5 that ends earlier, at 4"),
        (machine().with_window(4, 9).with_window(0, 5), "has a window from 4 that overlaps"),
        (machine().with_window(0, None).with_window(7, 8), "has a window from 7 that overlaps"),
        (machine().with_window(Problem::MAX_TIME + 1, None), "becomes available after"),
        (machine().with_busy_until([Ticks::MAX]), "becomes available after"),
        (machine().with_slots(Problem::MAX_LANES), "the slots times windows"),
        (machine().with_slots(usize::MAX), "the slots times windows"),
    ] {
        let message = refusal(vec![machine(), bad], vec![Job::with_work(1)]).to_string();
        assert!(message.contains(&format!("machine 1 {cause}")), "{message}");
    }
}

#[test]
fn the_first_bad_job_is_refused_by_position_and_cause() {
    let on = |machine| (MachineId::new(machine), 1);
    let slow = Machine::new().with_speed(Speed::ratio(1, 4));
    for (bad, cause) in [
        (Job::with_durations([1]), "has 1 durations; expected 2"),
        (Job::with_durations([1, 2, 3]), "has 3 durations; expected 2"),
        (Job::only_on([on(2), on(0)]), "names machine 2, which the problem lacks"),
        (Job::only_on([on(1), on(0), on(1)]), "has two durations on machine 1"),
        (Job::with_duration(Problem::MAX_TIME), "the durations add up"),
        (Job::with_durations([1, Ticks::MAX]), "the durations add up"),
        (Job::with_work(Problem::MAX_TIME / 4), "the durations add up"),
        (Job::with_duration(1).with_weight(Problem::MAX_WEIGHT), "the weights add up"),
        (Job::with_duration(1).with_weight(u64::MAX), "the weights add up"),
    ] {
        let jobs = vec![Job::with_duration(1), bad, Job::with_durations([1; 9])];
        let message = refusal(vec![Machine::new(), slow.clone()], jobs).to_string();
        assert!(message.contains(&format!("job 1 {cause}")), "{message}");
    }
}

#[test]
fn the_limits_themselves_are_allowed() {
    let late = || vec![Machine::new().with_window(Problem::MAX_TIME - 5, None)];
    let job = |duration| vec![Job::with_duration(duration).with_weight(Problem::MAX_WEIGHT)];
    assert_eq!(build(late(), job(5)).total_weight(), Problem::MAX_WEIGHT);
    assert!(matches!(refusal(late(), job(6)), ProblemError::TimeOverflow { .. }));
}

#[test]
fn a_refusal_can_speak_in_the_callers_names_and_units() {
    struct Seconds;
    impl Labels for Seconds {
        fn machine(&self, _: MachineId) -> String {
            "gpu".to_owned()
        }
        fn time(&self, ticks: Ticks) -> String {
            format!("{} s", ticks / 1000)
        }
    }
    let error = refusal(vec![Machine::new().with_window(5000, 4000)], vec![]);
    assert_eq!(error.describe(&Seconds), "gpu has a window from 5 s that ends earlier, at 4 s");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_time_is_the_fewest_ticks_that_do_the_work(
        work in prop_oneof![0..100_u64, 0..1_u64 << 54],
        done in 1..5_000_u64,
        ticks in 1..1_000_u64,
    ) {
        let time = u128::from(Speed::ratio(done, ticks).time_for(work));
        let (done, needed) = (u128::from(done), u128::from(work) * u128::from(ticks));
        prop_assert!((needed..needed + done).contains(&(time * done)));
    }

    #[test]
    fn a_row_reads_back_however_it_is_stored(
        given in prop::collection::vec(prop::option::of(0..3_u64), 0..7),
    ) {
        let job = Job::with_durations(given.clone());
        let problem = build(vec![Machine::new(); given.len()], [job.clone(), job]);
        prop_assert_eq!(row(&problem, JobId::new(1)), given);
    }

    #[test]
    fn the_lists_agree_with_the_lookups(problem in problems(5, 1)) {
        for job in problem.job_ids() {
            let looked_up = problem.machine_ids().filter_map(|m| Some((m, problem.duration(job, m)?)));
            prop_assert!(problem.durations(job).eq(looked_up));
        }
        let owners = problem.machine_ids().flat_map(|m| problem.lanes_of(m).map(move |at| (at, m)));
        prop_assert!(owners.eq(problem.lanes().iter().map(|lane| lane.machine).enumerate()));
    }
}
