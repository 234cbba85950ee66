//! The event loop: one run of one policy.

use std::time::Instant;

use crate::error::Checked;
use crate::measure::Ledger;
use crate::random::Seed;
use crate::{Cluster, Event, EventKind, Job, Policy, Progress, SimError, Simulation, Time, Watch};

/// A run may take this many events, and as many more for each job, before it counts as stuck.
const EVENTS_ALLOWED: u64 = 20_000_000;
const EVENTS_PER_JOB: u64 = 10_000;
/// This many generated jobs take about a gigabyte.
const MAX_BACKLOG: u64 = 4_000_000;
const STEPS_PER_REPORT: u64 = 1024;

/// One replication of one policy.
pub(crate) struct Engine<'a, 'w> {
    pub(crate) simulation: &'a Simulation,
    pub(crate) watch: &'a mut Watch<'w>,
    /// Where the comparison stands at the start of this run.
    pub(crate) progress: Progress<'a>,
}

impl Engine<'_, '_> {
    /// Runs until every job is dealt with or nothing more can happen, and adds that to `ledger`.
    pub(crate) fn run(
        mut self,
        policy: &mut dyn Policy,
        seed: Seed,
        ledger: Ledger,
    ) -> Checked<Ledger> {
        let mut cluster = Cluster::new(self.simulation, self.progress.policy, seed, ledger);
        cluster.cancel = self.watch.cancel.clone();
        cluster.notes = self.watch.events.is_some().then(Vec::new);
        let mut submissions = self.simulation.workload.submissions(seed);
        let mut upcoming = submissions.next();
        let (mut queued, mut submitted, mut events) = (Vec::new(), 0, 0);

        for step in 1_u64.. {
            self.check_limits(&cluster, submitted, events)?;
            let now =
                upcoming.as_ref().map_or(Time::NEVER, |job| job.arrival).min(cluster.next_due());
            if now == Time::NEVER || (upcoming.is_none() && cluster.ledger.levels.in_flight() == 0)
            {
                break;
            }
            cluster.now = now;
            cluster.ledger.advance(now);
            events += cluster.run_agenda().max(1);
            while let Some(submission) = upcoming.take_if(|job| job.arrival <= now) {
                let job = Job::new(submission, submitted);
                cluster.note_job(EventKind::Arrive, &job, None);
                cluster.ledger.submit(&job);
                queued.push(job);
                submitted += 1;
                upcoming = submissions.next();
            }
            queued.append(&mut cluster.requeued);
            let decided = decide(policy, &mut cluster, &mut queued);
            // The log should lead up to an error too.
            self.pass_events_on(&mut cluster)?;
            decided?;
            if step % STEPS_PER_REPORT == 0 {
                self.report(submitted.saturating_sub(cluster.ledger.levels.in_flight()));
            }
        }
        self.report(submitted);
        Ok(cluster.ledger)
    }

    fn check_limits(&self, cluster: &Cluster, submitted: u64, events: u64) -> Checked {
        if cluster.cancel.is_cancelled() {
            return Err(SimError::Cancelled);
        }
        if events > submitted.saturating_mul(EVENTS_PER_JOB).saturating_add(EVENTS_ALLOWED) {
            return Err(cluster.error(format_args!(
                "{events} events for {submitted} jobs; the policy starts no job, or the quantum, \
                 the batch period or the time between failures is far too short"
            )));
        }
        if cluster.ledger.levels.waiting > MAX_BACKLOG && !self.simulation.workload.is_recorded() {
            return Err(cluster.error(format_args!(
                "more than {MAX_BACKLOG} jobs are waiting; lower the load or add machines"
            )));
        }
        Ok(())
    }

    fn pass_events_on(&mut self, cluster: &mut Cluster) -> Checked {
        let (Some(receiver), Some(notes)) = (&mut self.watch.events, &mut cluster.notes) else {
            return Ok(());
        };
        let (sites, tenants) = (&self.simulation.grid.sites, self.simulation.workload.tenants());
        for note in notes.drain(..) {
            let event = Event {
                policy: self.progress.policy,
                replication: self.progress.replication,
                time: cluster.now,
                kind: note.kind,
                job: note.job,
                tenant: note.tenant.map(|at| tenants[at].as_str()),
                site: note.host.map(|(site, _)| sites[site].name.as_str()),
                machine: note.host.map(|(_, machine)| machine),
                slot: note.slot,
            };
            receiver(&event).map_err(SimError::EventLog)?;
        }
        Ok(())
    }

    fn report(&mut self, done: u64) {
        if let Some(receiver) = &mut self.watch.progress {
            receiver(Progress { done: self.progress.done + done, ..self.progress });
        }
    }
}

fn decide(policy: &mut dyn Policy, cluster: &mut Cluster, queued: &mut Vec<Job>) -> Checked {
    queued.iter_mut().for_each(|job| cluster.appraise(job));
    let started = Instant::now();
    queued.drain(..).for_each(|job| policy.enqueue(job));
    let decided = policy.decide(cluster);
    cluster.ledger.deciding += started.elapsed();
    cluster.freed.clear();
    cluster.lost.clear();
    decided
}
