//! The list heuristics against their textbook definitions.

use std::cmp::Reverse;

use allotment_core::{Budget, Job, JobId, Machine, Problem, Scheduler};
use allotment_neural::Hysteresis;
use allotment_solver::ListHeuristic;
use proptest::collection::vec;
use proptest::prelude::*;

/// Each job's machine. `min_by_key` takes the first of equals.
fn by_the_book(rule: ListHeuristic, rows: &[Vec<u64>]) -> Vec<usize> {
    let mut clocks = vec![0; rows[0].len()];
    let (mut waiting, mut machines) = ((0..rows.len()).collect::<Vec<_>>(), vec![0; rows.len()]);
    while !waiting.is_empty() {
        let sorted_ends = |job: usize| {
            let mut ends: Vec<u64> =
                clocks.iter().zip(&rows[job]).map(|(clock, time)| clock + time).collect();
            ends.sort_unstable();
            ends
        };
        let jobs = waiting.iter().copied();
        let job = match rule {
            ListHeuristic::MinMin => jobs.min_by_key(|&job| sorted_ends(job)[0]),
            ListHeuristic::MaxMin => jobs.min_by_key(|&job| Reverse(sorted_ends(job)[0])),
            ListHeuristic::Sufferage => {
                jobs.min_by_key(|&job| Reverse(sorted_ends(job)[1] - sorted_ends(job)[0]))
            }
            _ => jobs.min(),
        };
        let job = job.unwrap();
        let machine = (0..clocks.len()).min_by_key(|&machine| match rule {
            ListHeuristic::Met => rows[job][machine],
            ListHeuristic::Olb => clocks[machine],
            _ => clocks[machine] + rows[job][machine],
        });
        machines[job] = machine.unwrap();
        clocks[machines[job]] += rows[job][machines[job]];
        waiting.retain(|&other| other != job);
    }
    machines
}

proptest! {
    #![proptest_config(crate::common::seeded(300))]

    #[test]
    fn each_rule_does_what_its_definition_says(
        rows in vec(vec(0..9_u64, 4), 1..14),
        // Repeated columns make identical machines.
        columns in vec(0..4_usize, 2..6),
    ) {
        let rows: Vec<Vec<u64>> = rows.iter().map(|row| columns.iter().map(|&at| row[at]).collect()).collect();
        let jobs = rows.iter().map(|row| Job::with_durations(row.iter().copied()));
        let problem = Problem::builder(vec![Machine::new(); columns.len()]).jobs(jobs).build().unwrap();
        for &rule in ListHeuristic::ALL {
            let outcome = rule.schedule(&problem, &Budget::default()).unwrap();
            let machines: Vec<_> = outcome.schedule().placed().iter().map(|entry| entry.machine.index()).collect();
            prop_assert_eq!(machines, by_the_book(rule, &rows), "{}", rule.name());
        }
    }
}

#[test]
fn the_rules_and_the_network_refuse_what_they_cannot_honour_by_name() {
    let jobs = [Job::with_duration(1).with_release(2), Job::with_duration(1).after(JobId::new(0))];
    let problem = Problem::builder([Machine::new()]).jobs(jobs).build().unwrap();
    let (rules, network) =
        (ListHeuristic::ALL.iter().map(|rule| rule as &dyn Scheduler), Hysteresis::new());
    for scheduler in rules.chain([&network as &dyn Scheduler]) {
        let refusal = scheduler.schedule(&problem, &Budget::default()).unwrap_err().to_string();
        assert!(refusal.contains("release times or dependencies"), "{refusal}");
    }
}
