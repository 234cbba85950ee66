//! Rules that hold for any grid, workload and policy, checked on the event log alone.

use std::collections::{BTreeMap, BTreeSet};

use allotment_sim::{
    Arrivals, Batching, Distribution, EventKind, Grid, Machines, Predictor, Simulation, Site,
    Tenant, Workload,
};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::common::{Logged, logged, policies};

/// Whole numbers, so that events often fall on one moment.
fn time(most: u8) -> impl Strategy<Value = f64> {
    (1..=most).prop_map(f64::from)
}

prop_compose! {
    fn machines()(
        count in 1..3_usize,
        slots in 1..3_usize,
        speed in select(&[0.5, 1.0, 3.0]),
        switch in select(&[0.0, 1.0]),
        windows in vec((time(20), time(30)), 0..4),
        stays in any::<bool>(),
        failures in option::of((time(30), time(10))),
    ) -> Machines {
        let mut machines = Machines::new(count).with_slots(slots).with_speed(speed);
        let mut end = -1.0;
        for (gap, length) in windows {
            machines = machines.with_window(end + gap, end + gap + length);
            end += gap + length;
        }
        if stays {
            machines = machines.with_window(end + 1.0, None);
        }
        if let Some((uptime, repair)) = failures {
            machines = machines.with_failures(uptime, repair);
        }
        machines.with_switch_time(switch)
    }
}

fn grid() -> impl Strategy<Value = Grid> {
    let predictors = [Predictor::exact, Predictor::learned, Predictor::requested].map(|it| it());
    let predictor = select([&predictors[..], &[Predictor::noisy(1.0)]].concat());
    let site = (vec(machines(), 1..3), predictor, select(&[0.0, 3.0, 1e9]), select(&[0.0, 1.0]));
    vec(site, 1..3).prop_map(|sites| {
        let sites =
            sites.into_iter().enumerate().map(|(at, (machines, predictor, horizon, latency))| {
                let site = Site::new(at.to_string(), machines).with_predictor(predictor);
                if horizon < 1e9 { site.with_horizon(horizon) } else { site }
                    .with_link(latency, 2.0)
            });
        Grid::new(sites).unwrap()
    })
}

prop_compose! {
    fn batching()(
        period in option::of(time(5)),
        max_jobs in 1..20_usize,
        replans in 0..3_u32,
        drop_late in any::<bool>(),
    ) -> Batching {
        let batching = period.map_or(Batching::when_idle(), Batching::every);
        batching.with_max_jobs(max_jobs).with_replans(replans).with_drop_late(drop_late)
    }
}

prop_compose! {
    fn simulation()(
        grid in grid(),
        batching in batching(),
        jobs in 0..60_u64,
        length in select(&[0.0, 1.0, 6.0]),
        retries in select(&[0, 2, 100]),
        seed in any::<u64>(),
    ) -> Simulation {
        let steady = Tenant::new("steady", Distribution::constant(length))
            .with_arrivals(Arrivals::regular(2.0))
            .with_deadline(4.0, 1.0);
        let bursty = Tenant::new("bursty", Distribution::pareto(4.0, 2.0))
            .with_arrivals(Arrivals::bursty(0.5, 5.0, 10.0))
            .with_request(Distribution::uniform(0.0, 3.0))
            .with_data(Distribution::exponential(1.0));
        let workload = Workload::generated(jobs, [steady, bursty]).unwrap();
        let simulation = Simulation::new(grid, workload).unwrap().with_seed(seed);
        simulation.with_batching(batching).with_retries(retries).with_quantum(2.0)
    }
}

/// The state that a log implies. Each event must be possible in it.
#[derive(Default)]
struct Auditor {
    present: BTreeSet<usize>,
    failed: BTreeSet<usize>,
    waiting: BTreeSet<u64>,
    running: BTreeMap<(usize, usize), u64>,
    submitted: u64,
    completed: u64,
    dropped: u64,
}

impl Auditor {
    fn apply(&mut self, event: &Logged) {
        let (job, machine) = (event.job.unwrap_or(0), event.machine.unwrap_or(usize::MAX));
        let slot = (machine, event.slot.unwrap_or(usize::MAX));
        let is_idle = self.is_available(machine) && !self.running.contains_key(&slot);
        let is_possible = match event.kind {
            EventKind::Arrive => job == self.submitted + 1 && self.waiting.insert(job),
            EventKind::Start => {
                self.running.insert(slot, job);
                is_idle && self.waiting.remove(&job)
            }
            EventKind::Finish => self.running.remove(&slot) == Some(job),
            EventKind::Preempt | EventKind::Interrupt => {
                self.running.remove(&slot) == Some(job) && self.waiting.insert(job)
            }
            EventKind::Drop => self.waiting.remove(&job),
            EventKind::Prepare => is_idle,
            EventKind::Join => self.present.insert(machine),
            EventKind::Leave => self.present.remove(&machine),
            EventKind::Fail => self.failed.insert(machine),
            EventKind::Repair => self.failed.remove(&machine),
            _ => false,
        };
        assert!(is_possible, "{event:?}");
        self.submitted += u64::from(event.kind == EventKind::Arrive);
        self.completed += u64::from(event.kind == EventKind::Finish);
        self.dropped += u64::from(event.kind == EventKind::Drop);
        let in_flight = (self.waiting.len() + self.running.len()) as u64;
        assert_eq!(self.submitted, self.completed + self.dropped + in_flight);
    }

    fn is_available(&self, machine: usize) -> bool {
        self.present.contains(&machine) && !self.failed.contains(&machine)
    }
}

fn audit(log: &[Logged]) -> Auditor {
    assert!(log.is_sorted_by_key(|event| event.time));
    let mut auditor = Auditor::default();
    for moment in log.chunk_by(|first, next| first.time == next.time) {
        moment.iter().for_each(|event| auditor.apply(event));
        assert!(auditor.running.keys().all(|&(machine, _)| auditor.is_available(machine)));
    }
    auditor
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn jobs_are_conserved_and_run_alone_on_machines_that_are_there(simulation in simulation()) {
        for policy in policies().names() {
            let (run, log) = logged(&simulation, policy);
            let (books, figures) = (audit(&log), &run.figures);
            prop_assert!(books.running.is_empty());
            prop_assert_eq!(books.submitted, simulation.workload().job_count());
            prop_assert_eq!(
                (books.submitted, books.completed, books.dropped, books.waiting.len() as u64),
                (figures.submitted, figures.completed, figures.dropped, figures.waiting)
            );
            prop_assert!(books.waiting.is_empty() || books.present.is_empty(), "{} starves", policy);
            prop_assert!(run.overhead <= figures.utilization && figures.utilization <= Some(1.0));
        }
    }

    #[test]
    fn one_seed_gives_one_run(simulation in simulation()) {
        for policy in policies().names() {
            let [mut first, second] = [(); 2].map(|()| logged(&simulation, policy));
            first.0.deciding_seconds = second.0.deciding_seconds;
            prop_assert_eq!(first, second);
        }
    }

    #[test]
    fn every_policy_meets_the_same_arrivals_and_failures(simulation in simulation()) {
        let of_kind = |policy, kind| {
            let log = logged(&simulation, policy).1.into_iter();
            log.filter(|event| event.kind == kind).collect::<Vec<_>>()
        };
        for kind in [EventKind::Arrive, EventKind::Fail] {
            let (ours, theirs) = (of_kind("greedy", kind), of_kind("round-robin", kind));
            // The run that lasts longer sees more failures.
            prop_assert!(ours.starts_with(&theirs) || theirs.starts_with(&ours));
        }
    }
}
