//! Works out why a job waits, and when it should start.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use crate::dispatch::{Claim, Profile};
use crate::jobs::{JobEntry, common_start};
use crate::queue::{Constraints, Rank};
use crate::time::{from_seconds, scaled};
use crate::{Explanation, Planner, PlannerError, WaitReason};

/// For a job that waits for others, so many of those that are ready have their own waits estimated.
const ROOTS_ESTIMATED: usize = 8;

/// Ready jobs, and the seconds that the machines together need for them.
#[derive(Clone, Copy, Default)]
struct Backlog {
    jobs: f64,
    load: f64,
}

impl Backlog {
    fn add(&mut self, other: Self, share: f64) {
        self.jobs += other.jobs * share;
        self.load += other.load * share;
    }
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Planner<J, M> {
    /// Says why a job waits and when it should start. It changes nothing.
    ///
    /// The start is the plan's if one is followed. Otherwise it is when the running jobs should
    /// leave room, plus the time that the machines need for the jobs ahead. Jobs that come later
    /// and pass it put that off.
    ///
    /// ```
    /// use allotment_planner::{JobSpec, MachineSpec, Planner};
    /// use std::time::Duration;
    ///
    /// let secs = Duration::from_secs;
    /// let mut planner = Planner::new();
    /// planner.add_machine("node", MachineSpec::new().with_devices("gpu", 1))?;
    /// for (job, time) in [("a", 10), ("b", 20), ("c", 30)] {
    ///     planner.add_job(job, JobSpec::new(secs(time)).with_need("gpu", 1))?;
    /// }
    /// assert_eq!(planner.dispatch(secs(0)).started[0].job, "a");
    /// let explanation = planner.explain("c", secs(0))?;
    /// assert_eq!(explanation.to_string(), r#"waits for "gpu", behind 1 job; should start at 30s"#);
    /// # Ok::<(), allotment_planner::PlannerError>(())
    /// ```
    ///
    /// # Errors
    /// If the job is unknown.
    pub fn explain<Q>(&self, job: &Q, now: Duration) -> Result<Explanation<J>, PlannerError>
    where
        J: Borrow<Q>,
        Q: Ord + Debug + ?Sized,
    {
        let job = &self.job_id(job)?;
        let entry = &self.jobs[job];
        let mut explanation = match entry.attempt() {
            Some(attempt) => Explanation {
                reason: WaitReason::Running,
                expected_start: Some(attempt.start),
                jobs_ahead: 0,
            },
            None if entry.after.is_empty() => self.explain_unblocked(job, now),
            None => self.explain_blocked(job, now),
        };
        if let Some(placement) = entry.planned().filter(|_| explanation.expected_start.is_some()) {
            let overdue = self
                .timetable
                .all
                .first()
                .map_or(Duration::ZERO, |first| now.saturating_sub(first.0));
            explanation.expected_start =
                Some(placement.handover().saturating_add(overdue.max(self.timetable.delay())));
        }
        Ok(explanation)
    }

    /// Follows the longest chain of predecessors back to the jobs that wait for no other.
    fn explain_blocked(&self, job: &J, now: Duration) -> Explanation<J> {
        let (mut ends, mut pending, mut roots) =
            (BTreeMap::<&J, Duration>::new(), Vec::from_iter(self.jobs[job].after.keys()), 0);
        let ready = |entry: &JobEntry<J, M>, ends: &BTreeMap<&J, Duration>| {
            let waits = entry
                .after
                .iter()
                .map(|(earlier, link)| (ends[earlier].saturating_add(link.lag), earlier.clone()));
            waits.max().map(|(end, last)| (end.max(entry.request.release), last))
        };
        while let Some(&next) = pending.last() {
            let (entry, count) = (&self.jobs[next], pending.len());
            pending.extend(entry.after.keys().filter(|earlier| !ends.contains_key(earlier)));
            if pending.len() > count {
                continue;
            }
            pending.pop();
            let start = || match ready(entry, &ends) {
                Some((ready, _)) => ready,
                None if roots >= ROOTS_ESTIMATED => now,
                None => self.explain_unblocked(next, now).expected_start.unwrap_or(Duration::MAX),
            };
            if !ends.contains_key(next) {
                let speed = if entry.request.is_by_machine() {
                    1.0
                } else {
                    self.cluster.totals.top_speed()
                };
                let end = entry.attempt().map_or_else(
                    || start().saturating_add(scaled(entry.time, speed.recip())),
                    |it| it.end.max(now),
                );
                roots += usize::from(entry.attempt().is_none() && entry.after.is_empty());
                ends.insert(next, end);
            }
        }
        let (start, last) = ready(&self.jobs[job], &ends).expect("the job has a predecessor");
        Explanation {
            reason: WaitReason::Predecessor(last),
            expected_start: Some(start).filter(|&it| it < Duration::MAX),
            jobs_ahead: 0,
        }
    }

    fn explain_unblocked(&self, job: &J, now: Duration) -> Explanation<J> {
        // Waits that count from the next call that gives the time count from now.
        let mut entry = self.jobs[job].clone();
        entry.inputs.iter_mut().for_each(|input| _ = input.sent.get_or_insert(now));
        entry.unblocked.get_or_insert(now);
        let index = match self.opportunity(job, &entry, now) {
            Ok(opportunity) => opportunity.mode,
            Err(left_out) => {
                return Explanation {
                    reason: WaitReason::LeftOut(left_out),
                    expected_start: None,
                    jobs_ahead: 0,
                };
            }
        };
        let (mode, machines, nodes) =
            (&entry.request.modes[index], &self.cluster.machines, entry.request.nodes);
        let timed = entry.candidates(&self.cluster).filter_map(|at| {
            Some((at, entry.run_time_if_fits(mode, &machines[at], &self.cluster)?))
        });
        let timed = Vec::from_iter(timed);
        let earliest = |at: usize, span, from: Duration| {
            let from = from.max(entry.ready_on(&machines[at].id));
            Profile::default().earliest(
                &self.cluster,
                Claim { at, needs: &mode.needs, span },
                (from, Duration::MAX),
            )
        };
        let room = common_start(&timed, nodes, now, earliest).map(|it| it.start);
        let ahead = self.ahead_of(job, &entry, index);
        let reason = self.reason(&entry, index, &timed, now);
        let start = match &reason {
            WaitReason::TenantLimit(_) => {
                room.zip(self.first_end_of(&entry.request.tenant)).map(|(room, end)| room.max(end))
            }
            _ => room,
        };
        // The jobs ahead need not wait for this one's release.
        let from = if matches!(reason, WaitReason::Release | WaitReason::Window) {
            Some(now)
        } else {
            start
        };
        let start = start
            .zip(from)
            .map(|(start, from)| start.max(from.saturating_add(from_seconds(ahead.load))));
        Explanation { reason, expected_start: start, jobs_ahead: ahead.jobs.round() as usize }
    }

    fn first_end_of(&self, tenant: &str) -> Option<Duration> {
        let is_own = |job: &J| self.jobs[job].attempt().is_some_and(|it| it.tenant == tenant);
        self.cluster.ends.iter().find(|(_, job)| is_own(job)).map(|it| it.0)
    }

    /// `timed` has the machines that could run the job, with its run times.
    fn reason(
        &self,
        entry: &JobEntry<J, M>,
        mode: usize,
        timed: &[(usize, Duration)],
        now: Duration,
    ) -> WaitReason<J> {
        let (request, needs) = (&entry.request, &entry.request.modes[mode].needs);
        let machines = timed.iter().map(|&(at, span)| (&self.cluster.machines[at], span));
        let ready = machines.filter(|(machine, _)| entry.ready_on(&machine.id) <= now);
        let open = ready
            .clone()
            .filter(|(machine, span)| machine.first_in_window(now, *span) == Some(now));
        let lacking = open.clone().map(|(machine, _)| match self.cluster.lacking(needs, machine) {
            Some(need) => Some(Some(need)),
            None => (machine.slots.free() <= 0).then_some(None),
        });
        let free = lacking.clone().filter(Option::is_none).count();
        if ready.clone().next().is_none() {
            WaitReason::Release
        } else if !self.tenants.may_run_another(&request.tenant) {
            WaitReason::TenantLimit(None)
        } else if let Some(need) =
            self.tenants.beyond_limit(&request.tenant, (needs, request.nodes), &self.cluster)
        {
            WaitReason::TenantLimit(Some(need.resource.clone()))
        } else if free >= request.nodes {
            WaitReason::Turn
        } else {
            match lacking.flatten().next() {
                None => WaitReason::Window,
                Some(Some(need)) if request.nodes == 1 || self.cluster.is_shared(need) => {
                    WaitReason::Resource(need.resource.clone())
                }
                Some(None) if request.nodes == 1 => WaitReason::Slot,
                Some(_) => WaitReason::Nodes { needed: request.nodes, free },
            }
        }
    }

    /// The ready jobs that go first: higher priorities, the tenant's own that rank before this one,
    /// and as much of each other tenant's as its share gives it meanwhile.
    fn ahead_of(&self, job: &J, entry: &JobEntry<J, M>, mode: usize) -> Backlog {
        let rank_of = |job: &J, entry: &JobEntry<J, M>, mode| {
            let cost = entry
                .rating
                .map_or_else(|| self.cost_of(entry, self.share_of(entry, mode)), |it| it.cost);
            Rank::of(job.clone(), entry, cost)
        };
        let (rank, tenant) = (rank_of(job, entry, mode), entry.request.tenant.as_str());
        let own = Constraints::of(entry, &entry.request.modes[mode], &self.cluster);
        let (mut ahead, mut by_tenant) = (Backlog::default(), BTreeMap::<&str, Backlog>::new());
        let mut higher = Backlog::default();
        let mut rivals = BTreeMap::new();
        for (key, class) in &self.queue.classes {
            let competes = *rivals.entry(&key.constraints).or_insert_with(|| {
                let machines = &self.cluster.machines
                    [self.cluster.allowed_by(own.pin.as_ref().or(key.constraints.pin.as_ref()))];
                machines.iter().any(|machine| own.allow(machine) && key.constraints.allow(machine))
            });
            let Some(summary) = class.tree.summary().filter(|_| competes) else { continue };
            let all = Backlog {
                jobs: class.sums.jobs as f64,
                load: class.capacity.load(&class.sums.area).as_secs_f64(),
            };
            match key.priority.0.cmp(&entry.priority()) {
                Ordering::Greater => higher.add(all, 1.0),
                Ordering::Equal if key.tenant == tenant => {
                    let (count, time) = class.tree.ahead_of(&rank);
                    ahead.jobs += all.jobs * count as f64 / summary.count as f64;
                    ahead.load += all.load * time as f64 / summary.time.max(1) as f64;
                }
                Ordering::Equal => by_tenant.entry(&key.tenant).or_default().add(all, 1.0),
                Ordering::Less => {}
            }
        }
        // Jobs that came since the last decision are not in the queue yet.
        for (id, other) in
            self.jobs.indexes.pending.iter().map(|id| (id, &self.jobs[id])).filter(|it| it.0 != job)
        {
            let one =
                Backlog { jobs: 1.0, load: other.time.as_secs_f64() * self.share_of(other, 0) };
            match other.priority().cmp(&entry.priority()) {
                Ordering::Greater => higher.add(one, 1.0),
                Ordering::Equal if other.request.tenant != tenant => {
                    by_tenant.entry(&other.request.tenant).or_default().add(one, 1.0)
                }
                Ordering::Equal if rank_of(id, other, 0) < rank_of(job, &self.jobs[job], mode) => {
                    ahead.add(one, 1.0)
                }
                _ => {}
            }
        }
        let (own_load, own_share) = (ahead.load, f64::from(self.tenants.spec(tenant).share));
        for (other, all) in by_tenant {
            let served = own_load * f64::from(self.tenants.spec(other).share) / own_share;
            // A tenant without a share waits for all others.
            ahead.add(
                all,
                if own_share > 0.0 && all.load > 0.0 { (served / all.load).min(1.0) } else { 1.0 },
            );
        }
        ahead.add(higher, 1.0);
        ahead
    }
}
