//! A service that runs random pipelines with wrong estimates and failures, checked against the rules.

use std::collections::BTreeMap;
use std::time::Duration;

use allotment_planner::{Assignment, Budget, JobSpec, MachineSpec, Objective, Planner};
use proptest::prelude::*;

use crate::{secs, seeded};

#[derive(Clone, Debug)]
struct Step {
    arrives: u64,
    estimate: u64,
    takes: u64,
    release: u64,
    deadline: Option<(u64, bool)>,
    cores: u64,
    licences: u64,
    needs_gpu: bool,
    /// How many steps back each predecessor is, and its transfer.
    after: Vec<(usize, u64)>,
    failures: u8,
}

prop_compose! {
    fn step()(
        (arrives, estimate, error) in (0..3_u64, 0..8_u64, prop::sample::select(&[1, 1, 1, 0, 3])),
        release in prop_oneof![3 => Just(0), 1 => 0..40_u64],
        deadline in prop::option::weighted(0.3, (0..80_u64, any::<bool>())),
        (cores, licences, needs_gpu) in (0..5_u64, 0..3_u64, prop::bool::weighted(0.2)),
        after in prop::collection::vec((1..6_usize, prop::sample::select(&[0, 0, 3])), 0..3),
        failures in prop::sample::select(&[0, 0, 0, 1, 2]),
    ) -> Step {
        let takes = estimate * error;
        Step { arrives, estimate, takes, release, deadline, cores, licences, needs_gpu, after, failures }
    }
}

const LICENCES: u64 = 2;
/// Each machine's cores and slots. The last has the GPU, and is twice as fast.
const MACHINES: [(u64, usize); 3] = [(2, 9), (4, 2), (3, 9)];
const GPU: usize = 2;
/// The first machine is away between these times.
const ABSENCE: (u64, u64) = (15, 25);

struct Service {
    planner: Planner<usize, usize>,
    steps: Vec<Step>,
    now: Duration,
    /// With its true end.
    running: BTreeMap<usize, (Assignment<usize, usize>, Duration)>,
    finished: BTreeMap<usize, (usize, Duration)>,
    given_up: Vec<usize>,
    log: Vec<Assignment<usize, usize>>,
}

impl Service {
    fn new(steps: Vec<Step>, objective: Objective) -> Self {
        let mut planner = Planner::new().with_objective(objective);
        planner.set_shared("licence", LICENCES).unwrap();
        for (id, (cores, slots)) in MACHINES.into_iter().enumerate() {
            let spec = MachineSpec::new().with_resource("cores", cores);
            let spec = match id {
                0 => spec.with_window(..secs(ABSENCE.0)).with_window(secs(ABSENCE.1)..),
                GPU => spec.with_tag("gpu").with_speed(2.0),
                _ => spec,
            };
            planner.add_machine(id, spec.with_slots(slots)).unwrap();
        }
        let (running, finished) = Default::default();
        Self {
            planner,
            steps,
            now: secs(0),
            running,
            finished,
            given_up: Vec::new(),
            log: Vec::new(),
        }
    }

    fn predecessors(&self, id: usize) -> impl Iterator<Item = (usize, Duration)> + use<> {
        let links = self.steps[id].after.clone().into_iter();
        links.filter_map(move |(back, transfer)| Some((id.checked_sub(back)?, secs(transfer))))
    }

    fn submit(&mut self, id: usize) {
        let step = &self.steps[id];
        let spec = JobSpec::new(secs(step.estimate)).with_release(secs(step.release));
        let spec = spec.with_need("cores", step.cores).with_need("licence", step.licences);
        let spec = if step.needs_gpu { spec.requiring("gpu") } else { spec };
        let spec = match step.deadline {
            Some((time, true)) => spec.with_soft_deadline(secs(time)),
            Some((time, false)) => spec.with_deadline(secs(time)),
            None => spec,
        };
        self.planner.add_job(id, spec).unwrap();
        for (earlier, transfer) in self.predecessors(id) {
            let is_linked = self.planner.add_transfer(&id, &earlier, transfer).is_ok();
            assert_eq!(is_linked, !self.given_up.contains(&earlier));
            if !is_linked {
                return self.give_up(id);
            }
        }
    }

    fn give_up(&mut self, id: usize) {
        if !self.given_up.contains(&id) {
            self.given_up.push(id);
            self.given_up.extend(self.planner.cancel(&id).unwrap());
        }
    }

    fn begin(&mut self, started: Assignment<usize, usize>) {
        let Assignment { job, machine, end, .. } = started;
        let step = &self.steps[job];
        assert!(secs(step.release) <= self.now && (!step.needs_gpu || machine == GPU));
        assert!(machine != 0 || end <= secs(ABSENCE.0) || secs(ABSENCE.1) <= self.now);
        for (earlier, transfer) in self.predecessors(job) {
            let (place, ended) = self.finished[&earlier];
            assert!(ended + if place == machine { secs(0) } else { transfer } <= self.now);
        }
        self.log.push(started.clone());
        assert!(self.running.insert(job, (started, self.now + secs(step.takes))).is_none());
        let here = self.running.iter().filter(|(_, (other, _))| other.machine == machine);
        assert!(here.clone().count() <= MACHINES[machine].1);
        assert!(here.map(|(&id, _)| self.steps[id].cores).sum::<u64>() <= MACHINES[machine].0);
        assert!(self.running.keys().map(|&id| self.steps[id].licences).sum::<u64>() <= LICENCES);
    }

    /// Runs every step, and calls `between` before each decision.
    fn run(mut self, mut between: impl FnMut(&mut Planner<usize, usize>, Duration)) -> Self {
        let (mut submitted, mut last_arrival) = (0, secs(0));
        for _ in 0..2000 {
            let now = self.now;
            for (id, (started, _)) in
                Vec::from_iter(self.running.extract_if(.., |_, run| run.1 <= now))
            {
                if self.steps[id].failures > 0 {
                    self.steps[id].failures -= 1;
                    self.planner.retry(&id, started.attempt, now + secs(1)).unwrap();
                } else {
                    self.planner.finish_attempt(&id, started.attempt).unwrap();
                    self.finished.insert(id, (started.machine, now));
                }
            }
            while self
                .steps
                .get(submitted)
                .is_some_and(|next| last_arrival + secs(next.arrives) <= now)
            {
                self.submit(submitted);
                (submitted, last_arrival) = (submitted + 1, now);
            }
            between(&mut self.planner, now);
            let decided = self.planner.dispatch(now);
            decided.started.into_iter().for_each(|started| self.begin(started));
            for left_out in &decided.left_out {
                let step = &self.steps[left_out.job];
                let is_too_wide = step.needs_gpu && step.cores > MACHINES[GPU].0;
                assert!(
                    is_too_wide || step.deadline.is_some_and(|(_, is_soft)| !is_soft),
                    "{left_out}"
                );
                self.give_up(left_out.job);
            }
            let arrival = self.steps.get(submitted).map(|next| last_arrival + secs(next.arrives));
            let ends = self.running.values().map(|run| run.1);
            match ends.chain(arrival).chain(decided.next_call).min() {
                Some(next) => self.now = next,
                None => return self,
            }
        }
        panic!("the service makes no progress");
    }
}

fn objective() -> impl Strategy<Value = Objective> {
    prop::sample::select(&[Objective::Makespan, Objective::Response, Objective::Tardiness])
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn every_rule_is_kept_and_every_job_is_dealt_with(
        steps in prop::collection::vec(step(), 1..25),
        objective in objective(),
        plans in prop::collection::vec(prop::bool::weighted(0.15), 0..40),
    ) {
        let (count, mut plans, mut left_out) = (steps.len(), plans.into_iter(), Vec::new());
        let mut service = Service::new(steps, objective).run(|planner, now| {
            if plans.next() == Some(true) {
                let plan = planner.replan(now, &Budget::work(20_000));
                left_out = plan.left_out().iter().map(|entry| entry.job).collect();
            }
        });
        left_out.retain(|id| service.planner.waiting().any(|waiting| waiting == id));
        left_out.into_iter().for_each(|id| service.give_up(id));
        prop_assert!(service.planner.is_idle(), "{:?} never run", Vec::from_iter(service.planner.waiting()));
        prop_assert_eq!(service.finished.len() + service.given_up.len(), count);
    }

    #[cfg(feature = "serde")]
    #[test]
    fn a_restart_at_every_event_changes_nothing(
        steps in prop::collection::vec(step(), 1..12),
        objective in objective(),
    ) {
        let plan_once = |planner: &mut Planner<_, _>, now| {
            if now == secs(4) {
                planner.replan(now, &Budget::work(0));
            }
        };
        let steady = Service::new(steps.clone(), objective).run(plan_once);
        let restarted = Service::new(steps, objective).run(|planner, now| {
            plan_once(planner, now);
            *planner = serde_json::from_str(&serde_json::to_string(planner).unwrap()).unwrap();
        });
        prop_assert_eq!(steady.log, restarted.log);
    }
}
