//! Which queued jobs must go ahead to meet their deadlines.

use std::time::Duration;

use super::{Area, Queue};
use crate::cluster::Cluster;
use crate::jobs::Jobs;
use crate::time::{from_nanos, scaled};

/// How many jobs are looked at one by one, by deadline. The rest count as all due with the next.
const LOOKED_AT: usize = 64;

struct Due<'a, J> {
    job: &'a J,
    due: Duration,
    time: Duration,
    /// How long the machines together need for it.
    load: Duration,
    /// Its weight for its load.
    worth: f64,
}

impl<J: Ord, M: Ord> Queue<J, M> {
    /// The first jobs by deadline, each with the time by which it and all later ones can be put
    /// off. The estimate treats the machines as one pool, as Graham's bound on list schedules does.
    pub(crate) fn slacks(
        &self,
        jobs: &Jobs<J, M>,
        cluster: &Cluster<J, M>,
        now: Duration,
    ) -> Vec<(&J, Duration)> {
        if self.by_due.is_empty() {
            return Vec::new();
        }
        let mut kept: Vec<Due<J>> = Vec::new();
        let (mut total, mut unseen) = (Duration::ZERO, self.load(|sums| &sums.due));
        for (due, job) in self.by_due.iter().take(LOOKED_AT) {
            let member = &self.members[job];
            let (key, entry) = &member.places[member.rating.mode];
            let capacity = self.classes[key].capacity;
            let load = capacity.load(&Area::of(&entry.size.needs, entry.size.time));
            let time = scaled(Duration::from_nanos(entry.size.time), capacity.mean_speed.recip());
            (total, unseen) = (total.saturating_add(load), unseen.saturating_sub(load));
            let worth = jobs[job].weight() as f64 / load.as_secs_f64();
            kept.push(Due { job, due: *due, time, load, worth });
            // In overload the least weight for its load gives way, as in Moore and Hodgson's rule.
            while member.rating.deadline < Some(now.saturating_add(total))
                && kept.last().is_some_and(|last| last.job == job)
                && let Some(worst) =
                    (0..kept.len()).rev().min_by(|&a, &b| kept[a].worth.total_cmp(&kept[b].worth))
            {
                total = total.saturating_sub(kept.remove(worst).load);
            }
        }

        let running = from_nanos(
            cluster.sum_of_ends.saturating_sub(cluster.ends.len() as u128 * now.as_nanos()),
        );
        let last_end = cluster.ends.last().map_or(now, |last| last.0.max(now));
        let mut ahead = Duration::ZERO;
        let mut slacks =
            Vec::from_iter(kept.into_iter().map(|Due { job, due, time, load, .. }| {
                let share = if time.is_zero() { 0.0 } else { load.div_duration_f64(time) };
                let room_at = now.saturating_add(scaled(running, share)).min(last_end);
                let end = room_at.saturating_add(ahead).saturating_add(time.max(load));
                ahead = ahead.saturating_add(load);
                (job, due.saturating_sub(end))
            }));
        let all_done = last_end.saturating_add(ahead).saturating_add(unseen);
        let next = self.by_due.iter().nth(LOOKED_AT);
        let mut least = next.map_or(Duration::MAX, |(due, _)| due.saturating_sub(all_done));
        for (_, slack) in slacks.iter_mut().rev() {
            least = least.min(*slack);
            *slack = least;
        }
        slacks
    }
}
