//! A shared cluster with every feature at once, checked against a plain ledger.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use allotment_planner::{
    Assignment, Budget, JobSpec, MachineSpec, ModeSpec, Planner, TenantSpec, WaitReason,
};
use proptest::prelude::*;

use crate::{secs, seeded};

const MACHINES: u8 = 3;
const GPUS: usize = 2;
const CORES: u64 = 4;
const SLOTS: usize = 3;
/// On the cores of the first tenant.
const LIMIT: u64 = 6;

#[derive(Clone, Debug)]
struct Task {
    /// `None` if it is unknown.
    estimate: Option<u64>,
    takes: u64,
    /// In its first mode. Its second, if it has one, takes one core.
    cores: u64,
    has_modes: bool,
    /// In tenths of a device.
    gpu: u64,
    licences: u64,
    nodes: usize,
    /// Its tenant, its group and its family.
    labels: [u8; 3],
    priority: i32,
    is_preemptible: bool,
    deadline: Option<u64>,
    /// How many jobs back its predecessor is.
    after: Option<usize>,
}

prop_compose! {
    fn task()(
        (estimate, takes, cores) in (prop::option::weighted(0.8, 0..9_u64), 0..12_u64, 1..=CORES),
        (gpu, nodes) in (prop::sample::select(&[0, 0, 3, 6, 10, 20]), prop::sample::select(&[1, 1, 1, 2, 3])),
        (licences, labels, priority) in (0..2_u64, prop::array::uniform3(0..3_u8), 0..2),
        (has_modes, is_preemptible) in any::<(bool, bool)>(),
        (deadline, after) in (prop::option::weighted(0.3, 0..60_u64), prop::option::weighted(0.3, 1..5_usize)),
    ) -> Task {
        let has_modes = has_modes && estimate.is_some();
        Task { estimate, takes, cores, has_modes, gpu, licences, nodes, labels, priority, is_preemptible, deadline, after }
    }
}

impl Task {
    fn spec(&self) -> JobSpec<u8> {
        let mode = |time, cores| ModeSpec::new(secs(time)).with_need("cores", cores);
        let mut spec = match self.estimate {
            Some(time) if self.has_modes => {
                JobSpec::from_modes([mode(time, self.cores), mode(2 * time, 1)])
            }
            Some(time) => {
                JobSpec::from_fn(move |&machine| Some(secs(time + u64::from(machine % 2))))
                    .with_need("cores", self.cores)
            }
            None => JobSpec::unknown().with_need("cores", self.cores),
        };
        spec = match self.gpu {
            1..10 => spec.with_fraction("gpu", self.gpu as f64 / 10.0),
            tenths => spec.with_need("gpu", tenths / 10),
        };
        let [tenant, group, family] = self.labels.map(|label| label.to_string());
        spec = if self.labels[1] > 0 { spec.with_group(group) } else { spec };
        spec = if self.is_preemptible { spec.preemptible() } else { spec };
        spec = self.deadline.map(secs).into_iter().fold(spec, JobSpec::with_soft_deadline);
        let spec = spec.with_tenant(tenant).with_family(family).with_priority(self.priority);
        spec.with_nodes(self.nodes).with_need("licence", self.licences)
    }
}

#[derive(Clone, Debug)]
enum Event {
    Add(Task),
    Wait(u64),
    Replan,
    Ask(u8),
    /// The machine leaves, or comes back.
    Toggle(u8),
    Retry,
    Reweigh(usize, u32),
}

/// Without `is_mixed` all jobs are of one tenant, group and priority, so that plans are followed.
fn events(is_mixed: bool) -> impl Strategy<Value = Vec<Event>> {
    let task = task().prop_map(move |task| match is_mixed {
        true => task,
        false => Task { labels: [0, 0, task.labels[2]], priority: 0, ..task },
    });
    let event = prop_oneof![
        10 => task.prop_map(Event::Add),
        5 => (1..6_u64).prop_map(Event::Wait),
        2 => Just(Event::Replan),
        2 => (0..MACHINES).prop_map(Event::Ask),
        1 => (0..MACHINES).prop_map(Event::Toggle),
        1 => Just(Event::Retry),
        1 => (0..20_usize, 0..9_u32).prop_map(|(job, weight)| Event::Reweigh(job, weight)),
    ];
    prop::collection::vec(event, 1..40)
}

#[derive(Default)]
struct Ledger {
    planner: Planner<usize, u8>,
    now: Duration,
    next_call: Option<Duration>,
    tasks: Vec<Task>,
    running: BTreeMap<usize, Assignment<usize, u8>>,
    finished: BTreeSet<usize>,
    log: Vec<Assignment<usize, u8>>,
    #[cfg_attr(not(feature = "serde"), allow(dead_code))]
    restarts: bool,
}

impl Ledger {
    fn run(events: &[Event], restarts: bool) -> Self {
        let mut ledger = Self { restarts, ..Self::default() };
        ledger.planner.set_shared("licence", 2).unwrap();
        ledger.planner.set_tenant("0", TenantSpec::new().with_share(2).with_limit("cores", LIMIT));
        ledger.add_machines(0..MACHINES);
        for event in events {
            ledger.restart();
            ledger.apply(event);
        }
        ledger.add_machines(0..MACHINES);
        ledger.wait(secs(100_000));
        ledger
    }

    /// Only while all machines are there, since a closure is saved for those alone.
    fn restart(&mut self) {
        #[cfg(feature = "serde")]
        if self.restarts && self.planner.machines().count() == usize::from(MACHINES) {
            self.planner =
                serde_json::from_str(&serde_json::to_string(&self.planner).unwrap()).unwrap();
        }
    }

    fn add_machines(&mut self, ids: std::ops::Range<u8>) {
        for id in ids {
            let spec = MachineSpec::new().with_slots(SLOTS).with_resource("cores", CORES);
            let spec = spec.with_devices("gpu", GPUS as u64).with_setup(secs(u64::from(id)));
            self.planner.add_machine(id, spec).ok();
        }
    }

    fn apply(&mut self, event: &Event) {
        match *event {
            Event::Add(ref task) => {
                let id = self.tasks.len();
                self.planner.add_job(id, task.spec()).unwrap();
                self.tasks.push(task.clone());
                self.predecessor(id)
                    .into_iter()
                    .for_each(|earlier| self.planner.add_dependency(&id, &earlier).unwrap());
            }
            Event::Wait(seconds) => self.wait(self.now + secs(seconds)),
            Event::Replan => drop(self.planner.replan(self.now, &Budget::work(0))),
            Event::Ask(machine) => {
                let started = self.planner.start_next(&machine, self.now).ok().flatten();
                assert!(
                    started.iter().all(|it| it.nodes.iter().any(|node| node.machine == machine))
                );
                started.into_iter().for_each(|it| self.begin(it));
            }
            Event::Toggle(machine) => match self.planner.remove_machine(&machine) {
                Ok(jobs) => jobs.iter().for_each(|job| drop(self.running.remove(job).unwrap())),
                Err(_) => self.add_machines(machine..machine + 1),
            },
            Event::Retry => {
                if let Some((job, it)) = self.running.pop_first() {
                    self.planner.retry(&job, it.attempt, self.now + secs(1)).unwrap();
                }
            }
            Event::Reweigh(job, weight) => drop(self.planner.set_weight(&job, weight)),
        }
    }

    fn predecessor(&self, job: usize) -> Option<usize> {
        job.checked_sub(self.tasks[job].after?)
    }

    fn wait(&mut self, until: Duration) {
        loop {
            let true_end =
                |it: &Assignment<usize, u8>| it.start + it.setup + secs(self.tasks[it.job].takes);
            for (job, it) in
                Vec::from_iter(self.running.extract_if(.., |_, it| true_end(it) <= self.now))
            {
                self.planner.finish_attempt(&job, it.attempt).unwrap();
                assert!(self.finished.insert(job));
            }
            self.restart();
            let dispatch = self.planner.dispatch(self.now);
            assert!(dispatch.preempted.is_empty() || !dispatch.started.is_empty());
            for victim in dispatch.preempted {
                assert!(self.tasks[victim.job].is_preemptible);
                assert_eq!(self.running.remove(&victim.job).unwrap().attempt, victim.attempt);
            }
            dispatch.started.into_iter().for_each(|it| self.begin(it));
            self.next_call = dispatch.next_call;
            let ends = self
                .running
                .values()
                .map(|it| it.start + it.setup + secs(self.tasks[it.job].takes));
            match ends.chain(self.next_call).min().filter(|&next| next <= until) {
                Some(next) => self.now = next,
                None => return self.now = until,
            }
        }
    }

    fn begin(&mut self, started: Assignment<usize, u8>) {
        let (job, task) = (started.job, &self.tasks[started.job]);
        assert!(self.predecessor(job).is_none_or(|earlier| self.finished.contains(&earlier)));
        assert_eq!(
            BTreeSet::from_iter(started.nodes.iter().map(|node| node.machine)).len(),
            task.nodes
        );
        assert!(
            started.nodes.iter().all(|node| node.devices.len() as u64 == task.gpu.div_ceil(10))
        );
        self.log.push(started.clone());
        assert!(self.running.insert(job, started).is_none());

        let mut left = BTreeMap::new();
        let mut take = |what, capacity: u64, amount| {
            let left = left.entry(what).or_insert(capacity);
            *left = left.checked_sub(amount).unwrap_or_else(|| panic!("{what:?} is overbooked"));
        };
        for it in self.running.values() {
            let task = &self.tasks[it.job];
            let cores = if it.mode == 0 { task.cores } else { 1 };
            take(("licence", 0, 0), 2, task.licences);
            for node in &it.nodes {
                assert!(node.slot < SLOTS && node.indices("gpu").all(|index| index < GPUS));
                take(("slot", node.machine, node.slot), 1, 1);
                take(("cores", node.machine, 0), CORES, cores);
                take(("limit", 0, 0), LIMIT, if task.labels[0] == 0 { cores } else { 0 });
                node.indices("gpu")
                    .for_each(|index| take(("gpu", node.machine, index), 10, task.gpu.min(10)));
            }
        }
    }

    /// Whether the job, or one before it, needs more than its tenant may hold.
    fn is_impossible(&self, job: usize) -> bool {
        let task = &self.tasks[job];
        (task.labels[0] == 0 && !task.has_modes && task.cores * task.nodes as u64 > LIMIT)
            || self.predecessor(job).is_some_and(|earlier| self.is_impossible(earlier))
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn nothing_is_overbooked_lost_or_started_in_part(events in any::<bool>().prop_flat_map(events)) {
        let ledger = Ledger::run(&events, false);
        prop_assert!(ledger.running.is_empty() && ledger.next_call.is_none());
        for job in 0..ledger.tasks.len() {
            prop_assert_eq!(ledger.finished.contains(&job), !ledger.is_impossible(job), "job {}", job);
            if let Ok(explanation) = ledger.planner.explain(&job, ledger.now) {
                prop_assert!(matches!(explanation.reason, WaitReason::LeftOut(_) | WaitReason::Predecessor(_)));
            }
        }
    }

    #[cfg(feature = "serde")]
    #[test]
    fn a_restored_copy_decides_the_same(events in any::<bool>().prop_flat_map(events)) {
        prop_assert_eq!(Ledger::run(&events, false).log, Ledger::run(&events, true).log);
    }
}
