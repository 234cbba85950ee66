//! The caller starts a job where it chooses.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::time::Duration;

use crate::dispatch::begin;
use crate::error::name;
use crate::{Assignment, Node, Planner, PlannerError};

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Marks a job as started on a machine of your choice, whatever the plan, the windows, its
    /// release, its deadline and its tenant's limits say. No later plan moves it. It takes its
    /// planned mode or else the first that has room.
    ///
    /// # Errors
    /// If the job or the machine is unknown, the job is running, waits for another or may not run
    /// there, or the machine has no free slot or too little of a resource.
    pub fn start<Q, R>(
        &mut self,
        job: &Q,
        machine: &R,
        now: Duration,
    ) -> Result<Assignment<J, M>, PlannerError>
    where
        J: Borrow<Q>,
        M: Borrow<R>,
        Q: Ord + Debug + ?Sized,
        R: Ord + Debug + ?Sized,
    {
        let (id, at) = (self.waiting_id(job)?, self.machine_at(machine)?);
        let (entry, nodes) = (&self.jobs[&id], [Node::new(self.cluster.machines[at].id.clone())]);
        let mut modes =
            entry.planned().map(|it| it.mode).into_iter().chain(0..entry.request.modes.len());
        let mode = modes.find(|&mode| self.check_start(&id, mode, &nodes).is_ok());
        self.start_with::<J>(&id, mode.unwrap_or(0), &nodes, now)
    }

    /// As [`start`](Self::start), in this mode and on these nodes, as for a job that already runs.
    /// The planner chooses the slots, and the devices of each kind of which a node names none.
    ///
    /// # Errors
    /// As [`start`](Self::start), and if the mode, the number of nodes or the devices are wrong.
    pub fn start_with<Q>(
        &mut self,
        job: &Q,
        mode: usize,
        nodes: &[Node<M>],
        now: Duration,
    ) -> Result<Assignment<J, M>, PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let id = self.waiting_id(job)?;
        let nodes = self.check_start(&id, mode, nodes)?;
        self.advance(now);
        let attempt =
            begin(&self.jobs[&id], mode, nodes, (self.attempts + 1, now), &mut self.cluster);
        self.cluster.hold(&id, &attempt, true);
        self.tenants.hold(&attempt, &self.cluster, true);
        Ok(self.note_start(&id, attempt))
    }

    /// Gives the nodes with the positions of their machines.
    fn check_start(
        &self,
        id: &J,
        mode: usize,
        nodes: &[Node<M>],
    ) -> Result<Vec<(usize, Node<M>)>, PlannerError> {
        let (entry, job) = (&self.jobs[id], name(id));
        if let Some(predecessor) = entry.after.keys().next().map(name) {
            return Err(PlannerError::Blocked { job, predecessor });
        }
        let Some(way) = entry.request.modes.get(mode) else {
            return Err(PlannerError::UnknownMode { job, mode });
        };
        let different = BTreeSet::from_iter(nodes.iter().map(|node| &node.machine)).len();
        if different != entry.request.nodes || different != nodes.len() {
            return Err(PlannerError::WrongNodes { job, nodes: entry.request.nodes });
        }
        let check = |node: &Node<M>| {
            let at = self.machine_at(&node.machine)?;
            let (host, job, machine) =
                (&self.cluster.machines[at], job.clone(), name(&node.machine));
            if entry.run_time(way, host).is_none() {
                return Err(PlannerError::NotAllowed { job, machine });
            }
            if host.slots.free() <= 0 {
                return Err(PlannerError::MachineFull { machine });
            }
            if let Some(need) = self.cluster.lacking(&way.needs, host) {
                return Err(PlannerError::ResourceInUse {
                    job,
                    machine,
                    resource: name(&need.resource),
                });
            }
            match host.wrong_devices(node, &way.needs).map(name) {
                Some(resource) => Err(PlannerError::WrongDevices { job, machine, resource }),
                None => Ok((at, node.clone())),
            }
        };
        nodes.iter().map(check).collect()
    }
}
