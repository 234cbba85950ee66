//! The verifier accepts every valid schedule and names each way to break one.

use crate::common::{build, problems, seeded};
use allotment_core::{
    Job, JobId, Machine, MachineId, Placement, Problem, Schedule, Ticks, Unplaced, Violation,
    verify,
};
use proptest::prelude::*;
use proptest::sample::Index;

/// A problem and a valid schedule of it. Some jobs ask for a lane that does not exist.
fn scheduled() -> impl Strategy<Value = (Problem, Schedule)> {
    (problems(8, 1), any::<[Index; 8]>()).prop_map(|(problem, picks)| {
        let lanes = problem.lanes().len() + 1;
        let schedule = Schedule::from_lanes(&problem, |job| Some(picks[job.index()].index(lanes)));
        (problem, schedule)
    })
}

/// A problem, a valid schedule less one placement, and that placement.
fn taken_apart() -> impl Strategy<Value = (Problem, Schedule, Placement)> {
    (scheduled(), any::<Index>()).prop_filter_map("nothing runs", |((problem, schedule), pick)| {
        let mut placed = schedule.placed().to_vec();
        let entry = (!placed.is_empty()).then(|| placed.remove(pick.index(placed.len())))?;
        Some((problem, Schedule::new(placed, schedule.unplaced().to_vec()), entry))
    })
}

fn violations(problem: &Problem, rest: &Schedule, entries: &[Placement]) -> Vec<Violation> {
    let schedule = Schedule::new([rest.placed(), entries].concat(), rest.unplaced().to_vec());
    verify(problem, &schedule).err().into_iter().flatten().collect()
}

fn changed(mut entry: Placement, change: impl FnOnce(&mut Placement)) -> Placement {
    change(&mut entry);
    entry
}

macro_rules! has {
    ($found:expr, $kind:ident) => {
        $found.iter().any(|violation| matches!(violation, Violation::$kind { .. }))
    };
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn any_choice_of_lanes_gives_a_valid_schedule((problem, schedule) in scheduled()) {
        prop_assert_eq!(verify(&problem, &schedule), Ok(()));
    }

    #[test]
    fn each_corruption_of_a_placement_is_named((problem, rest, entry) in taken_apart()) {
        let with = |entries: &[Placement]| violations(&problem, &rest, entries);
        let after = |change: &dyn Fn(&mut Placement)| with(&[changed(entry, change)]);
        let slots = problem.machines()[entry.machine.index()].slot_limit().unwrap();
        let (job, machine) = (JobId::new(problem.job_count()), MachineId::new(problem.machine_count()));

        prop_assert!(has!(with(&[]), MissingJob));
        prop_assert!(has!(with(&[entry, entry]), RepeatedJob));
        prop_assert!(has!(after(&|entry| entry.job = job), UnknownJob));
        prop_assert!(has!(after(&|entry| entry.machine = machine), UnknownMachine));
        prop_assert!(has!(after(&|entry| entry.slot = slots), UnknownSlot));
        prop_assert!(has!(after(&|entry| entry.end += 1), WrongDuration));
        prop_assert!(has!(after(&|entry| entry.start += 1), WrongDuration));
        prop_assert!(has!(after(&|entry| entry.start = Ticks::MAX), WrongDuration));
        prop_assert!(has!(after(&|entry| entry.late = true), NotLate));
    }

    #[test]
    fn a_moved_job_breaks_exactly_the_rules_that_it_breaks_by_definition(
        (problem, rest, entry) in taken_apart(),
        (machine, slot) in any::<(Index, Index)>(),
        start in 0..25_u64,
    ) {
        let machine = MachineId::new(machine.index(problem.machine_count()));
        let host = &problem.machines()[machine.index()];
        let (slot, duration) = (slot.index(host.slot_limit().unwrap()), problem.duration(entry.job, machine));
        let end = start + duration.unwrap_or(1);
        let found = violations(&problem, &rest, &[Placement::new(entry.job, machine, slot, start, end)]);

        let mut neighbours = rest.placed().iter().filter(|o| (o.machine, o.slot) == (machine, slot));
        let mut opened = host.windows().iter().filter(|window| window.from <= start);
        let expected = [
            duration.is_none(),
            problem.deadline(entry.job).is_some_and(|deadline| end > deadline),
            !opened.any(|window| window.until.is_none_or(|until| end <= until)),
            start < host.busy_until(slot),
            neighbours.any(|other| start < other.end && other.start < end),
        ];
        let named = [
            has!(found, Ineligible),
            has!(found, MissedDeadline),
            has!(found, OutsideWindows),
            has!(found, SlotBusy),
            has!(found, Overlap),
        ];
        prop_assert_eq!(named, expected);
        prop_assert_eq!(found.is_empty(), !expected.contains(&true));
    }
}

/// The messages for jobs that run from these starts to these ends on one machine.
fn messages(machine: Machine, spans: &[(Ticks, Ticks)]) -> Vec<String> {
    let problem = build([machine], spans.iter().map(|span| Job::with_duration(span.1 - span.0)));
    let place = |(job, &(start, end))| Placement::new(job, MachineId::new(0), 0, start, end);
    let placed: Vec<_> = problem.job_ids().zip(spans).map(place).collect();
    violations(&problem, &Schedule::default(), &placed).iter().map(Violation::to_string).collect()
}

#[test]
fn a_long_job_overlaps_each_job_inside_it() {
    assert_eq!(
        messages(Machine::new(), &[(0, 10), (1, 2), (5, 6), (10, 10), (10, 11)]),
        ["job 0 and job 1 overlap on machine 0", "job 0 and job 2 overlap on machine 0"]
    );
}

#[test]
fn a_job_may_not_span_two_windows_that_touch() {
    assert_eq!(
        messages(Machine::new().with_window(0, 5).with_window(5, 9), &[(0, 4), (4, 6), (6, 9)]),
        ["job 1 does not run inside one window of machine 0"]
    );
}

#[test]
fn a_job_may_not_be_both_placed_and_left_out() {
    let (problem, job) = (crate::common::plain(1, [3]), JobId::new(0));
    let left_out = Schedule::new(vec![], vec![Unplaced::new(&problem, job)]);
    let found = violations(&problem, &left_out, &[Placement::new(job, MachineId::new(0), 0, 0, 3)]);
    assert!(matches!(found[..], [Violation::RepeatedJob { .. }]));
}
