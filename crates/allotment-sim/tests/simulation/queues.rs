//! The queue policies, on cases that can be worked out by hand.

use approx::assert_abs_diff_eq;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use allotment_sim::{
    Arrivals, Bids, Distribution, EventKind, Grid, JobRecord, Machines, Predictor, Simulation,
    Tenant, Time, Workload,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{finishes, logged, one_machine, records, replay, run, site};

fn order(simulation: &Simulation, policy: &str) -> Vec<u64> {
    finishes(simulation, policy).into_iter().map(|(job, ..)| job).collect()
}

#[test]
fn each_policy_has_its_order() {
    let jobs = one_machine(&[(0.0, 3.0), (1.0, 2.0), (1.0, 5.0), (2.0, 1.0)]).with_quantum(1.0);
    assert_eq!(order(&jobs, "fcfs"), [1, 2, 3, 4]);
    assert_eq!(order(&jobs, "sjf"), [1, 4, 2, 3]);
    assert_eq!(order(&jobs, "ljf"), [1, 3, 2, 4]);
    // The turns are 1 2 3 1 4 2 3 1 3 3 3.
    assert_eq!(
        finishes(&jobs, "round-robin"),
        [(4, 5.0, 0), (2, 6.0, 0), (1, 8.0, 0), (3, 11.0, 0)]
    );
}

#[test]
fn records_arrive_by_time_and_then_number() {
    let jobs = [(9, 1.0), (4, 1.0), (7, 0.5)].map(|(number, at)| JobRecord::new(number, at, 1.0));
    assert_eq!(order(&replay([site([Machines::new(1)])], jobs), "fcfs"), [7, 4, 9]);
}

/// Against the textbook recurrence, in whole milliseconds from a Unix time.
#[test]
fn fcfs_starts_are_exact() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let seconds = |milliseconds: u64| milliseconds as f64 / 1000.0;
    for servers in [1, 3, 17] {
        let mut free: BinaryHeap<_> = vec![Reverse(0_u64); servers].into();
        let (mut submit, mut jobs, mut starts, mut waits) =
            (1_700_000_000_000, vec![], vec![], vec![]);
        for _ in 0..3000 {
            submit += random.random_range(0..3) * random.random_range(0..1000);
            let length = random.random_range(0..3) * random.random_range(0..1000) * servers as u64;
            let start = free.pop().unwrap().0.max(submit);
            free.push(Reverse(start + length));
            jobs.push((seconds(submit), seconds(length)));
            starts.push(Time::new(seconds(start)));
            waits.push(start - submit);
        }
        let (run, log) = logged(&replay([site([Machines::new(servers)])], records(&jobs)), "fcfs");
        let found =
            log.iter().filter(|event| event.kind == EventKind::Start).map(|start| start.time);
        assert_eq!(found.collect::<Vec<_>>(), starts);
        assert_eq!(run.figures.max_wait, waits.iter().copied().max().map(seconds));
        let mean = seconds(waits.iter().sum()) / 3000.0;
        assert_abs_diff_eq!(run.figures.mean_wait.unwrap() / mean, 1.0, epsilon = 1e-14);
    }
}

#[test]
fn sjf_goes_by_predictions() {
    let jobs = [
        ("a", 0.0, 1.0, 50.0),
        ("b", 0.0, 9.0, 60.0),
        ("b", 20.0, 2.0, 3.0),
        ("a", 20.0, 8.0, 90.0),
    ];
    let order_under = |predictor| {
        let jobs = jobs.iter().zip(1..).map(|(&(tenant, at, time, asked), number)| {
            JobRecord::new(number, at, time).with_tenant(tenant).with_requested(asked)
        });
        order(&replay([site([Machines::new(1)]).with_predictor(predictor)], jobs), "sjf")
    };
    assert_eq!(order_under(Predictor::exact()), [1, 2, 3, 4]);
    assert_eq!(order_under(Predictor::learned()), [1, 2, 4, 3]);

    let misleading = [(1.0, 9.0), (5.0, 6.0)].into_iter().zip(1..);
    let jobs = misleading.map(|(job, at)| JobRecord::new(at, 0.0, job.0).with_requested(job.1));
    let asked = site([Machines::new(1)]).with_predictor(Predictor::requested());
    assert_eq!(order(&replay([asked], jobs), "sjf"), [2, 1]);
}

#[test]
fn noise_costs_sjf_some_of_its_lead() {
    let exact = crate::common::queue(1, Distribution::exponential(1.0), 20_000);
    let grid = exact.grid().clone().with_predictor(Predictor::noisy(1.0)).unwrap();
    let noisy = Simulation::new(grid, exact.workload().clone()).unwrap();
    let wait = |simulation, policy| run(simulation, policy).figures.mean_wait.unwrap();
    assert!(
        wait(&exact, "sjf") < wait(&noisy, "sjf") && wait(&noisy, "sjf") < wait(&exact, "fcfs")
    );
    assert_eq!(wait(&noisy, "fcfs"), wait(&exact, "fcfs"));
}

/// Three tenants with jobs of length 1, on a machine that takes 2 to switch.
fn contest(arrivals: Arrivals, followers: [[f64; 3]; 3]) -> Simulation {
    let names = ["a", "b", "c"];
    let bids = names.iter().zip(followers).fold(Bids::new(arrivals), |bids, (&last, weights)| {
        bids.after(last, names.into_iter().zip(weights))
    });
    let tenants = names.map(|name| Tenant::new(name, Distribution::constant(1.0)));
    let grid = Grid::new([site([Machines::new(1).with_switch_time(2.0)])]).unwrap();
    Simulation::new(grid, Workload::contested(3000, tenants, bids).unwrap()).unwrap()
}

#[test]
fn a_right_forecast_saves_the_switch() {
    let in_turn = [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]];
    let simulation = contest(Arrivals::regular(5.0), in_turn);
    assert_eq!(run(&simulation, "fcfs").figures.mean_wait, Some(2.0));
    assert_eq!(run(&simulation, "forecast").figures.p99_wait, Some(0.0));
}

#[test]
fn a_wrong_forecast_costs_one_switch_and_no_turn() {
    let unforeseeable = [[0.9, 0.09, 0.01]; 3];
    let sparse = run(&contest(Arrivals::regular(5.0), unforeseeable), "forecast");
    assert_eq!(sparse.tenants[2].figures.max_wait, Some(2.0));
    assert_eq!(sparse.figures.max_wait, Some(2.0));
    let crowded = contest(Arrivals::poisson(0.6), unforeseeable);
    assert_eq!(order(&crowded, "forecast"), Vec::from_iter(1..=3000));
}
