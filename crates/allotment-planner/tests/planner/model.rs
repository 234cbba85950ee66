//! Random jobs and machines, in a form that a test can read back.

use std::time::Duration;

use allotment_planner::{JobSpec, MachineSpec};
use proptest::prelude::*;

use crate::secs;

pub(crate) const MACHINES: u8 = 4;

#[derive(Clone, Debug)]
pub(crate) struct Task {
    /// One run time at speed 1, or one for each machine.
    run_times: Vec<Option<Duration>>,
    pub(crate) deadline: Duration,
    pub(crate) is_soft: bool,
    weight: u32,
}

impl Task {
    pub(crate) fn spec(&self) -> JobSpec<u8> {
        let spec = match self.run_times.clone() {
            row if row.len() == 1 => JobSpec::new(row[0].unwrap()),
            row => JobSpec::from_fn(move |&machine| row[usize::from(machine)]),
        };
        match self.is_soft {
            true => spec.with_weight(self.weight).with_soft_deadline(self.deadline),
            false => spec.with_weight(self.weight).with_deadline(self.deadline),
        }
    }

    pub(crate) fn run_time(&self, machine: u8, host: &Host) -> Option<Duration> {
        match self.run_times[..] {
            [work] => Some(work?.saturating_mul(host.slowness)),
            _ => self.run_times[usize::from(machine)],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Host {
    pub(crate) slots: usize,
    slowness: u32,
    /// The machine is away between these times.
    pub(crate) absence: Option<(Duration, Duration)>,
}

impl Host {
    pub(crate) fn spec(&self) -> MachineSpec {
        let speed = 1.0 / f64::from(self.slowness);
        let spec = MachineSpec::new().with_slots(self.slots).with_speed(speed);
        match self.absence {
            Some((from, until)) => spec.with_window(..from).with_window(until..),
            None => spec,
        }
    }
}

/// Mostly whole seconds below `most`, and now and then a value at an edge.
pub(crate) fn span(most: u64) -> impl Strategy<Value = Duration> + Clone {
    let decades = secs(80 * 365 * 24 * 60 * 60);
    let edges = vec![Duration::ZERO, Duration::from_nanos(1), decades, Duration::MAX];
    prop_oneof![12 => (0..most).prop_map(secs), 1 => prop::sample::select(edges)]
}

pub(crate) fn task() -> impl Strategy<Value = Task> {
    let run_times = prop_oneof![
        span(12).prop_map(|work| vec![Some(work)]),
        prop::collection::vec(prop::option::weighted(0.8, span(12)), usize::from(MACHINES)),
    ];
    let deadline = prop_oneof![Just(Duration::MAX), span(60)];
    let weight = prop::sample::select(vec![0, 1, 1, 1, 5, u32::MAX]);
    (run_times, deadline, any::<bool>(), weight).prop_map(
        |(run_times, deadline, is_soft, weight)| Task { run_times, deadline, is_soft, weight },
    )
}

pub(crate) fn host() -> impl Strategy<Value = Host> {
    let absence = (0..40_u64, span(20))
        .prop_map(|(from, length)| (secs(from), secs(from + 1).saturating_add(length)));
    let slowness = prop::sample::select(vec![1, 1, 1, 2, 2, 4, 1_000_000]);
    (1..4_usize, slowness, prop::option::weighted(0.4, absence))
        .prop_map(|(slots, slowness, absence)| Host { slots, slowness, absence })
}
