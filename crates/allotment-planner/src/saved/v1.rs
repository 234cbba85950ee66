//! A planner as version 1 stored it, and its migration.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use allotment_core::Objective;
use serde::Deserialize;

use super::state::{self, Saved};
use crate::cluster::Attempt;
use crate::jobs::{self, Advice, JobEntry, Link, Placement};
use crate::learning::{self, Learning};
use crate::plan::Terms;
use crate::spec::RunTime;
use crate::{JobSpec, JobState, ModeSpec, Node, PlannerError};

pub(super) struct Version1<J, M> {
    pub(super) objective: Objective,
    pub(super) move_cost: Duration,
    pub(super) patience: Patience,
    pub(super) attempts: u64,
    pub(super) shared: BTreeMap<String, u64>,
    pub(super) machines: Vec<Machine<M>>,
    pub(super) jobs: Vec<Job<J, M>>,
    pub(super) ended: Vec<(J, JobState, Option<M>)>,
}

#[derive(Deserialize)]
pub(super) struct Patience {
    given: Option<Duration>,
    #[serde(rename = "longest_backlog")]
    _longest_backlog: Duration,
    starts: u64,
    estimated: Duration,
    bad_overruns: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Machine<M> {
    id: M,
    slots: Option<usize>,
    speed: f64,
    windows: Vec<(Duration, Option<Duration>)>,
    resources: BTreeMap<String, u64>,
    tags: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Time<M> {
    AtUnitSpeed(Duration),
    ByMachine(Vec<(M, Duration)>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Job<J, M> {
    id: J,
    run_time: Time<M>,
    deadline: Option<Duration>,
    may_be_late: bool,
    weight: u32,
    release: Duration,
    time_limit: Option<Duration>,
    needs: BTreeMap<String, u64>,
    requires: BTreeSet<String>,
    pin: Option<M>,
    state: State<M>,
    after: Vec<(J, Duration)>,
    inputs: Vec<Input<M>>,
    failed_on: Vec<M>,
    retry_at: Duration,
    unblocked: Option<Duration>,
    is_starving: bool,
}

#[derive(Deserialize)]
struct Seat<M> {
    machine: M,
    slot: usize,
    start: Duration,
    end: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum State<M> {
    Queued(Option<Seat<M>>),
    Planned(Seat<M>),
    LeftOut,
    Running { seat: Seat<M>, attempt: u64 },
}

#[derive(Deserialize)]
struct Input<M> {
    machine: M,
    transfer: Duration,
    sent: Option<Duration>,
}

impl<J: Clone + Ord + std::fmt::Debug, M: Ord> Version1<J, M> {
    /// Run times and what predecessors inherit are worked out once the planner is restored.
    pub(super) fn migrate(self) -> Result<Saved<J, M>, PlannerError> {
        let Self { objective, move_cost, patience, attempts, shared, machines, jobs, ended } = self;
        let patience = learning::Patience::resumed(
            patience.given,
            patience.starts,
            patience.estimated,
            patience.bad_overruns,
        );
        let machines =
            machines.into_iter().map(|Machine { id, slots, speed, windows, resources, tags }| {
                state::Machine {
                    id,
                    slots,
                    speed,
                    windows,
                    resources,
                    tags,
                    numbered: BTreeSet::new(),
                    setups: Vec::new(),
                    family: None,
                    is_drained: false,
                    families: Vec::new(),
                }
            });
        let has_plan = jobs.iter().any(|job| matches!(job.state, State::Planned(_)));
        let terms = Terms {
            tenant: String::new(),
            priority: 0,
            group: None,
            mean_cost: 0.0,
            delay: Duration::ZERO,
        };
        Ok(Saved {
            objective,
            move_cost,
            attempts,
            preemptions: 0,
            holds_room: has_plan,
            shared,
            machines: machines.collect(),
            holds: Vec::new(),
            machine_changes: Default::default(),
            tenants: Default::default(),
            changed: jobs.iter().map(|job| job.id.clone()).collect(),
            weakened: BTreeSet::new(),
            jobs: jobs.into_iter().map(|job| job.migrate(has_plan)).collect::<Result<_, _>>()?,
            ended,
            groups: Vec::new(),
            plan: has_plan.then_some(terms),
            learning: Learning { patience, ..Learning::default() },
        })
    }
}

impl<J: Ord + std::fmt::Debug, M: Ord> Job<J, M> {
    fn migrate(self, has_plan: bool) -> Result<(J, JobEntry<J, M>), PlannerError> {
        let mode = ModeSpec::taking(match self.run_time {
            Time::AtUnitSpeed(work) => RunTime::AtUnitSpeed(work),
            Time::ByMachine(times) => {
                RunTime::ByMachine(BTreeMap::from_iter(times).into_iter().collect())
            }
        });
        let mode = self.requires.into_iter().fold(mode, ModeSpec::requiring);
        let mode =
            self.needs.into_iter().fold(mode, |mode, (name, amount)| mode.with_need(name, amount));
        let [deadline, limit] =
            [self.deadline, self.time_limit].map(|it| it.unwrap_or(Duration::MAX));
        let spec = JobSpec::from_modes([mode])
            .with_weight(self.weight)
            .with_release(self.release)
            .with_time_limit(limit);
        let spec = if self.may_be_late {
            spec.with_soft_deadline(deadline)
        } else {
            spec.with_deadline(deadline)
        };
        let mut entry = JobEntry::new(spec.checked(&self.id)?, Duration::ZERO);

        let placement = |Seat { machine, slot, start, end }| Placement {
            machine,
            slot,
            mode: 0,
            setup: Duration::ZERO,
            start,
            end,
        };
        match self.state {
            State::Queued(seat) => entry.placement = seat.map(placement),
            State::Planned(seat) => {
                (entry.placement, entry.advice) = (Some(placement(seat)), Advice::Planned)
            }
            State::LeftOut if has_plan => entry.advice = Advice::CrowdedOut,
            State::LeftOut => {}
            State::Running { seat: Seat { machine, slot, start, end }, attempt } => {
                entry.state = jobs::State::Running(Box::new(Attempt {
                    number: attempt,
                    mode: 0,
                    nodes: vec![Node { slot, ..Node::new(machine) }],
                    needs: entry.request.modes[0].needs.clone(),
                    tenant: String::new(),
                    preemptible_at: None,
                    start,
                    setup: Duration::ZERO,
                    estimate: end.saturating_sub(start),
                    end,
                }));
            }
        }
        let input = |Input { machine, transfer, sent }| jobs::Input {
            machine: Some(machine),
            wait: transfer,
            sent,
        };
        entry.inputs = self.inputs.into_iter().map(input).collect();
        entry.after = self
            .after
            .into_iter()
            .map(|(job, transfer)| (job, Link { transfer, ..Link::default() }))
            .collect();
        let Self { id, pin, failed_on, retry_at, unblocked, is_starving, .. } = self;
        Ok((id, JobEntry { pin, failed_on, retry_at, unblocked, is_starving, ..entry }))
    }
}
