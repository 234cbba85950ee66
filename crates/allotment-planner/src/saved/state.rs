//! A planner as it is stored: all that is not derived from the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Debug;
use std::time::Duration;

use allotment_core::{Objective, Problem};
use serde::{Deserialize, Serialize};

use crate::cluster::{self, Held};
use crate::jobs::{Advice, JobEntry, Remainder, State};
use crate::learning::Learning;
use crate::plan::Terms;
use crate::planner::MachineChanges;
use crate::spec::RunTime;
use crate::tenants::Tenants;
use crate::{JobState, MachineSpec, Planner};

/// Lists stand in for maps, since many formats take only text as keys.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "J: Ord + Deserialize<'de>, M: Deserialize<'de>"))]
pub(super) struct Saved<J, M> {
    pub(super) objective: Objective,
    pub(super) move_cost: Duration,
    pub(super) attempts: u64,
    pub(super) preemptions: u64,
    pub(super) holds_room: bool,
    pub(super) shared: BTreeMap<String, u64>,
    pub(super) machines: Vec<Machine<M>>,
    pub(super) holds: Vec<(Duration, Held<M>)>,
    pub(super) machine_changes: MachineChanges,
    pub(super) tenants: Tenants,
    pub(super) jobs: Vec<(J, JobEntry<J, M>)>,
    pub(super) changed: BTreeSet<J>,
    pub(super) weakened: BTreeSet<J>,
    pub(super) ended: Vec<(J, JobState, Option<M>)>,
    pub(super) groups: Vec<(String, Remainder)>,
    pub(super) plan: Option<Terms>,
    pub(super) learning: Learning,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Machine<M> {
    pub(super) id: M,
    pub(super) slots: Option<usize>,
    pub(super) speed: f64,
    pub(super) windows: Vec<(Duration, Option<Duration>)>,
    pub(super) resources: BTreeMap<String, u64>,
    pub(super) numbered: BTreeSet<String>,
    pub(super) tags: BTreeSet<String>,
    pub(super) setups: Vec<(Option<String>, Option<String>, Duration)>,
    pub(super) family: Option<String>,
    pub(super) is_drained: bool,
    /// Of each slot's last job.
    pub(super) families: Vec<(usize, Option<String>)>,
}

impl<M: Clone> Machine<M> {
    fn of<J>(machine: &cluster::Machine<J, M>) -> Self {
        let (spec, owned) = (&machine.spec, |name: Option<&str>| name.map(str::to_owned));
        let setups = spec.setups.iter().flat_map(|table| table.entries());
        Self {
            id: machine.id.clone(),
            slots: spec.slots,
            speed: spec.speed_factor(),
            windows: spec
                .windows
                .iter()
                .map(|it| (it.start, (it.end < Duration::MAX).then_some(it.end)))
                .collect(),
            resources: spec.resources.clone(),
            numbered: spec.numbered.clone(),
            tags: spec.tags.clone(),
            setups: setups
                .map(|(before, after, time)| (owned(before), owned(after), time))
                .collect(),
            family: spec.family.clone(),
            is_drained: machine.is_drained,
            families: machine.families.clone().into_iter().collect(),
        }
    }

    fn restore<J: Clone + Ord + Debug>(
        self,
        cluster: &mut cluster::Cluster<J, M>,
    ) -> Result<(), Box<dyn Error>>
    where
        M: Ord + Debug,
    {
        let Self {
            id,
            slots,
            speed,
            windows,
            resources,
            mut numbered,
            tags,
            setups,
            family,
            is_drained,
            families,
        } = self;
        if families.iter().any(|(slot, _)| *slot >= Problem::MAX_LANES) {
            return Err(format!("machine {id:?} names a slot that no machine can have").into());
        }
        numbered.retain(|name| resources.contains_key(name));
        let windows = Some(
            windows.into_iter().map(|(from, until)| from..until.unwrap_or(Duration::MAX)).collect(),
        );
        let setups =
            setups.into_iter().map(|(before, after, time)| ((before, after), time)).collect();
        let at = cluster.add(
            id,
            MachineSpec {
                slots: Some(slots),
                speed,
                windows,
                resources,
                numbered,
                tags,
                setups,
                family,
            },
        )?;
        cluster.set_drained(at, is_drained);
        families
            .into_iter()
            .for_each(|(slot, family)| cluster.machines[at].set_family(slot, family));
        Ok(())
    }
}

impl<J: Clone + Ord, M: Clone + Ord> Saved<J, M> {
    pub(super) fn of(planner: &Planner<J, M>) -> Self {
        let Planner { jobs, cluster, .. } = planner;
        let tabulated = |(job, entry): (&J, &JobEntry<J, M>)| {
            let mut entry = entry.clone();
            for mode in entry
                .request
                .modes
                .iter_mut()
                .filter(|mode| matches!(mode.run_time, RunTime::Closure(_)))
            {
                let times =
                    cluster.ids().filter_map(|id| Some((id.clone(), mode.run_time.on(id)?)));
                mode.run_time = RunTime::ByMachine(times.collect());
            }
            (job.clone(), entry)
        };
        Self {
            objective: planner.objective,
            move_cost: planner.move_cost,
            attempts: planner.attempts,
            preemptions: planner.preemptions,
            holds_room: planner.holds_room,
            shared: cluster
                .shared
                .iter()
                .map(|(name, usage)| (name.clone(), usage.capacity))
                .collect(),
            machines: cluster.machines.iter().map(Machine::of).collect(),
            holds: cluster.holds.clone(),
            machine_changes: planner.machine_changes,
            tenants: planner.tenants.clone(),
            jobs: jobs.entries.iter().map(tabulated).collect(),
            changed: jobs.changed.clone(),
            weakened: jobs.weakened.clone(),
            ended: jobs
                .ended
                .iter()
                .map(|(job, end)| (job.clone(), end.state, end.machine.clone()))
                .collect(),
            groups: jobs
                .groups
                .by_name
                .iter()
                .map(|(name, group)| (name.clone(), group.remainder))
                .collect(),
            plan: planner.timetable.terms.clone(),
            learning: planner.learning.clone(),
        }
    }
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Saved<J, M> {
    pub(super) fn restore(self) -> Result<Planner<J, M>, Box<dyn Error>> {
        if self.attempts.max(self.preemptions) > u64::MAX / 2 {
            return Err(format!(
                "no planner can have made {} attempts",
                self.attempts.max(self.preemptions)
            )
            .into());
        }
        let mut planner =
            Planner::new().with_objective(self.objective).with_move_cost(self.move_cost);
        (planner.attempts, planner.preemptions, planner.holds_room) =
            (self.attempts, self.preemptions, self.holds_room);
        (planner.tenants, planner.learning) = (self.tenants, self.learning);
        (planner.machine_changes, planner.timetable.terms) = (self.machine_changes, self.plan);
        (planner.jobs.changed, planner.jobs.weakened) = (self.changed, self.weakened);
        for (name, capacity) in &self.shared {
            planner.cluster.set_shared(name, *capacity)?;
        }
        for machine in self.machines {
            machine.restore(&mut planner.cluster)?;
        }
        for (until, held) in self.holds {
            planner
                .cluster
                .add_hold(until, held)
                .ok_or("earlier work holds something that does not exist")?;
        }
        for (job, state, machine) in self.ended {
            planner.jobs.ended.record(job, state, machine);
        }
        for (name, remainder) in self.groups {
            planner.jobs.groups.touch(&name).remainder = remainder;
        }
        let mut links = Vec::new();
        for (job, entry) in self.jobs {
            entry.request.check(&job)?;
            if !planner.is_possible(&entry) {
                return Err(format!("job {job:?} is in a state that the rest rules out").into());
            }
            links.extend(
                entry.after.iter().map(|(earlier, link)| (job.clone(), earlier.clone(), *link)),
            );
            planner.restore_job(job, entry)?;
        }
        planner.jobs.restore_links(links)?;
        Ok(planner)
    }
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    fn is_possible(&self, entry: &JobEntry<J, M>) -> bool {
        let is_ready = matches!(entry.state, State::Waiting) && entry.after.is_empty();
        let mut modes = entry
            .rating
            .map(|it| it.mode)
            .into_iter()
            .chain(entry.placement.as_ref().map(|it| it.mode));
        let has_room = |node: &crate::Node<M>| {
            self.cluster.position(&node.machine).map(|at| &self.cluster.machines[at]).is_some_and(
                |machine| {
                    machine.can_restore(node.slot)
                        && machine.spec.slots.is_none_or(|slots| node.slot < slots)
                },
            )
        };
        modes.all(|mode| mode < entry.request.modes.len())
            && (is_ready || (entry.rating.is_none() && entry.timer.is_none()))
            && (entry.advice == Advice::None || self.timetable.terms.is_some())
            && entry.attempt().is_none_or(|attempt| {
                let machines = BTreeSet::from_iter(attempt.nodes.iter().map(|node| &node.machine));
                machines.len() == attempt.nodes.len().max(1)
                    && attempt.nodes.iter().all(has_room)
                    && (1..=self.attempts).contains(&attempt.number)
                    && entry.after.is_empty()
            })
    }

    fn restore_job(&mut self, job: J, entry: JobEntry<J, M>) -> Result<(), Box<dyn Error>> {
        self.jobs.insert(job.clone(), entry)?;
        let entry = &self.jobs[&job];
        self.timetable.index(&job, entry, &self.cluster, true);
        if let Some(rating) = entry.rating {
            self.queue.insert(&job, entry, rating, &self.cluster);
        }
        if let Some(attempt) = entry.attempt() {
            self.cluster.hold(&job, attempt, true);
            self.tenants.hold(attempt, &self.cluster, true);
        }
        Ok(())
    }

    /// Works out the run times that version 1 did not store.
    pub(super) fn time_all_jobs(&mut self) {
        for job in self.jobs.changed.clone() {
            let time = self.usual_time(&self.jobs[&job].request);
            self.jobs.change(&job, |_, _| {}, |entry| entry.time = time);
            self.estimate_anew(&job);
        }
    }
}
