//! No evidence proves a false claim, and each kind proves what it should.

use crate::common::{brute_force, build, plain, problems, seeded};
use allotment_core::Claim::{Infeasible, MakespanAtLeast, WeightAtMost};
use allotment_core::{
    Certificate, Claim, Evidence, Job, JobId, Machine, MachineId, Price, Problem, Speed, Ticks,
    verify_certificate,
};
use proptest::prelude::*;

fn proves(problem: &Problem, claim: Claim, evidence: &Evidence, grain: Ticks) -> bool {
    let certificate = Certificate::new(claim, evidence.clone()).with_grain(grain);
    verify_certificate(problem, &certificate).is_ok()
}

/// The highest makespan bound below 100 that the evidence proves.
fn best_bound(problem: &Problem, evidence: &Evidence, grain: Ticks) -> Option<Ticks> {
    (0..100).rfind(|&bound| proves(problem, MakespanAtLeast(bound), evidence, grain))
}

fn price(machine: usize, until: Ticks, per_tick: u64) -> Price {
    Price::new(MachineId::new(machine), until, per_tick)
}

fn any_evidence() -> impl Strategy<Value = Evidence> {
    let until = prop_oneof![0..25_u64, Just(Ticks::MAX)];
    let per_tick = prop_oneof![9 => 0..4_u64, 1 => Just(u64::MAX)];
    let values = prop::collection::vec(((0..5_usize).prop_map(JobId::new), per_tick.clone()), 0..7);
    let work_prices = prop::collection::vec((until.clone(), per_tick.clone()), 0..3);
    let scattered = prop::collection::vec((0..3_usize, until.clone(), per_tick), 0..5)
        .prop_map(|prices| prices.into_iter().map(|(at, until, p)| price(at, until, p)).collect());
    // One price on every machine is what proves most, so it comes nearest to proving too much.
    let level = (1..=3_usize, until)
        .prop_map(|(count, until)| (0..count).map(|at| price(at, until, 1)).collect());
    let prices = prop_oneof![scattered, level];
    let rate = prop_oneof![9 => 0..9_u128, 1 => Just(u128::MAX)];
    prop_oneof![
        1 => (0..6_usize).prop_map(|job| Evidence::Job(JobId::new(job))),
        1 => Just(Evidence::TotalWork),
        3 => prices.clone().prop_map(Evidence::Prices),
        3 => (prices, rate.clone()).prop_map(|(prices, rate)| Evidence::PricesAndWeightRate(prices, rate)),
        4 => (values, rate.clone()).prop_map(|(values, rate)| Evidence::JobValues(values, rate)),
        4 => (work_prices, rate).prop_map(|(prices, rate)| Evidence::WorkPrices(prices, rate)),
    ]
}

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn no_evidence_proves_a_claim_just_past_the_truth(
        problem in prop_oneof![problems(5, 1), problems(3, 2)],
        evidence in prop::collection::vec(any_evidence(), 12),
    ) {
        let truth = brute_force(&problem);
        let mut false_claims: Vec<_> = truth.weight.checked_sub(1).map(WeightAtMost).into_iter().collect();
        if let Some(least) = truth.makespan {
            false_claims.extend([Infeasible, MakespanAtLeast(least + 1), MakespanAtLeast(Ticks::MAX)]);
        }
        for (evidence, &claim) in evidence.iter().flat_map(|e| false_claims.iter().map(move |c| (e, c))) {
            for grain in 0..=3 {
                prop_assert!(!proves(&problem, claim, evidence, grain), "{claim:?} by {evidence:?}");
            }
        }
    }
}

#[test]
fn a_job_proves_its_earliest_end() {
    let machines = [Machine::new().with_window(0, 3).with_window(5, None), Machine::new()];
    let problem = build(machines.clone(), [Job::with_durations([4, 12])]);
    let job = Evidence::Job(JobId::new(0));
    assert_eq!(best_bound(&problem, &job, 1), Some(9));
    assert_eq!(best_bound(&problem, &Evidence::Job(JobId::new(1)), 1), Some(0));
    let urgent = build(machines, [Job::with_durations([4, 12]).with_deadline(8)]);
    assert!(proves(&urgent, Infeasible, &job, 1));
}

#[test]
fn total_work_counts_speeds_slots_and_only_lanes_that_are_open() {
    let machines = [
        Machine::new().with_speed(Speed::ratio(3, 1)),
        Machine::new().with_slots(2).with_busy_until([4]),
        Machine::new().with_window(50, None),
    ];
    // By time t they do 3t + t + (t - 4) units of work.
    let problem = build(machines, [12, 12, 12].map(Job::with_work));
    assert_eq!(best_bound(&problem, &Evidence::TotalWork, 1), Some(8));
}

#[test]
fn a_grain_rounds_a_bound_up_if_it_divides_every_time() {
    let bound = |problem, grain| best_bound(problem, &Evidence::TotalWork, grain);
    let even = plain(2, [4, 4, 4]);
    assert_eq!([0, 1, 3, 4].map(|grain| bound(&even, grain)), [None, Some(6), None, Some(8)]);
    let offset = build([Machine::new().with_busy_until([1])], [Job::with_duration(4)]);
    assert_eq!(bound(&offset, 4), None);
}

#[test]
fn prices_prove_the_cheapest_costs_over_the_sum_of_the_prices() {
    let problem = build([Machine::new(), Machine::new()], vec![Job::with_durations([1, 2]); 9]);
    let prices =
        |first| Evidence::Prices(vec![price(0, Ticks::MAX, first), price(1, Ticks::MAX, 1)]);
    assert_eq!([1, 2].map(|first| best_bound(&problem, &prices(first), 1)), [Some(5), Some(6)]);
    assert_eq!(best_bound(&problem, &Evidence::Prices(vec![price(2, 9, 1)]), 1), Some(0));
}

#[test]
fn prices_that_end_early_prove_an_overload_and_bound_its_weight() {
    let urgent = Job::with_duration(3).with_deadline(7).with_weight(2);
    let jobs = [urgent.clone(), urgent.clone(), urgent, Job::with_duration(50)];
    let (problem, prices) = (build([Machine::new()], jobs), vec![price(0, 7, 2)]);
    assert!(proves(&problem, Infeasible, &Evidence::Prices(prices.clone()), 1));
    assert!(!proves(&problem, Infeasible, &Evidence::TotalWork, 1));
    // The ticks are worth 14 and the last job gains 3, which is 5 at a rate of 3.
    let evidence = Evidence::PricesAndWeightRate(prices, 3);
    assert_eq!((0..9).find(|&most| proves(&problem, WeightAtMost(most), &evidence, 1)), Some(5));
}

#[test]
fn values_of_one_prove_a_pigeonhole() {
    let ones = Evidence::JobValues((0..3).map(|job| (JobId::new(job), 1)).collect(), 1);
    assert_eq!(best_bound(&plain(2, [5, 6, 7]), &ones, 1), Some(11));
    let jobs = [5, 6, 7].map(|duration| Job::with_duration(duration).with_deadline(10));
    let problem = build([Machine::new(), Machine::new()], jobs);
    assert!(proves(&problem, Infeasible, &ones, 1));
    assert_eq!((0..9).find(|&most| proves(&problem, WeightAtMost(most), &ones, 1)), Some(2));
}

#[test]
fn prices_of_work_see_that_a_long_job_must_start_early() {
    // The long job must do 4 of its 10 ticks before time 5, where the short one needs 2.
    let jobs =
        |due| [Job::with_duration(10).with_deadline(due), Job::with_duration(2).with_deadline(5)];
    let evidence = Evidence::WorkPrices(vec![(5, 1)], 0);
    assert!(proves(&build([Machine::new()], jobs(11)), Infeasible, &evidence, 1));
    assert!(!proves(&build([Machine::new()], jobs(12)), Infeasible, &evidence, 1));
}
