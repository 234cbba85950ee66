//! The queue of ready jobs, in classes that can be searched by rank and by size.

mod class;
mod deadlines;
mod rank;
mod size;
mod tree;

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use class::Capacity;
pub(crate) use class::{Area, Class, ClassKey, Constraints};
pub(crate) use rank::{Band, Rank, cost, time_in_group};
pub(crate) use size::{DIMENSIONS, Holes, Size};
pub(crate) use tree::{Cursor, QueueEntry, Tree};

use crate::cluster::Cluster;
use crate::jobs::{JobEntry, Rating};
use crate::sets::set_member;
use crate::spec::Mode;
use crate::time::{scaled, to_nanos};

/// A job without a time limit may take this many times its estimate.
const WORST_OVERRUN: f64 = 4.0;
/// So many capacities are kept for classes that may come back.
const CACHED_CAPACITIES: usize = 1024;

type Place<J, M> = (Arc<ClassKey<M>>, Arc<QueueEntry<J>>);

/// A queued job.
#[derive(Clone, Debug)]
struct Member<J, M> {
    /// By mode.
    places: Vec<Place<J, M>>,
    rating: Rating,
    /// Of each need, in the mode of the rating.
    amounts: Vec<u64>,
    /// Its deadline less a margin.
    due: Option<Duration>,
}

#[derive(Clone, Debug)]
pub(crate) struct Queue<J, M> {
    pub(crate) classes: BTreeMap<Arc<ClassKey<M>>, Class<J>>,
    members: BTreeMap<J, Member<J, M>>,
    /// The jobs that can still run out of patience, by the time from which that counts.
    pub(crate) by_age: BTreeSet<(Duration, J)>,
    by_due: BTreeSet<(Duration, J)>,
    capacities: BTreeMap<Constraints<M>, Capacity>,
    /// The state of the generator of the trees' lots.
    lot: u64,
}

/// The longest that a job may take if its estimate is wrong.
pub(crate) fn worst_time<J, M>(entry: &JobEntry<J, M>, run_time: Duration) -> Duration {
    match entry.request.time_limit {
        Duration::MAX => scaled(run_time, WORST_OVERRUN),
        limit => limit,
    }
}

pub(crate) fn size_of<J, M: Ord>(
    entry: &JobEntry<J, M>,
    mode: &Mode<M>,
    cluster: &Cluster<J, M>,
) -> Size {
    let own = (entry.request.modes.len() > 1).then(|| mode.run_time.shortest(cluster.ids()));
    let time = own.flatten().unwrap_or(entry.time);
    let needs = from_fn(|at| mode.needs.get(at).map_or(0, |need| need.amount));
    Size { needs, time: to_nanos(time), worst_time: to_nanos(worst_time(entry, time)) }
}

impl<J, M> Queue<J, M> {
    pub(crate) fn new() -> Self {
        Self {
            classes: BTreeMap::new(),
            members: BTreeMap::new(),
            by_age: BTreeSet::new(),
            by_due: BTreeSet::new(),
            capacities: BTreeMap::new(),
            lot: 1,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    pub(crate) fn jobs(&self) -> impl Iterator<Item = &J> {
        self.members.keys()
    }

    /// The backlog by which the patience goes.
    pub(crate) fn counted_backlog(&self) -> Duration {
        self.load(|sums| &sums.counted)
    }

    /// How long the machines together need for an area of each class.
    pub(crate) fn load(&self, area: impl Fn(&class::Sums) -> &Area) -> Duration {
        let loads = self.classes.values().map(|class| class.capacity.load(area(&class.sums)));
        loads.fold(Duration::ZERO, Duration::saturating_add)
    }
}

impl<J: Clone + Ord + Debug, M: Clone + Ord + Debug> Queue<J, M> {
    pub(crate) fn insert(
        &mut self,
        job: &J,
        entry: &JobEntry<J, M>,
        rating: Rating,
        cluster: &Cluster<J, M>,
    ) {
        let rank = Rank::of(job.clone(), entry, rating.cost);
        let places = entry.request.modes.iter().enumerate().map(|(index, mode)| {
            let key = self.class(
                ClassKey {
                    priority: Reverse(entry.priority()),
                    tenant: entry.request.tenant.clone(),
                    band: rank.band,
                    family: entry.request.family.clone(),
                    failed_on: entry.failed_on.clone(),
                    constraints: Constraints::of(entry, mode, cluster),
                },
                cluster,
            );
            let size = size_of(entry, mode, cluster);
            (
                key,
                Arc::new(QueueEntry {
                    rank: rank.clone(),
                    mode: index,
                    size,
                    waits_since: entry.waits_since(),
                }),
            )
        });
        let member = Member {
            places: places.collect(),
            rating,
            amounts: entry.request.modes[rating.mode]
                .needs
                .iter()
                .map(|need| need.amount)
                .collect(),
            due: rating.deadline.map(|deadline| entry.safe_end(deadline)),
        };
        self.index(job, &member, true);
        self.members.insert(job.clone(), member);
    }

    pub(crate) fn remove(&mut self, job: &J) {
        if let Some(member) = self.members.remove(job) {
            self.index(job, &member, false);
        }
    }

    /// Finds a class, or founds it.
    fn class(&mut self, key: ClassKey<M>, cluster: &Cluster<J, M>) -> Arc<ClassKey<M>> {
        if let Some((key, _)) = self.classes.get_key_value(&key) {
            return Arc::clone(key);
        }
        let capacity = capacity(&mut self.capacities, &key.constraints, cluster);
        let sums =
            class::Sums { amounts: vec![0; key.constraints.needs.len()], ..Default::default() };
        let key = Arc::new(key);
        self.classes.insert(Arc::clone(&key), Class { tree: Tree::default(), sums, capacity });
        key
    }

    fn index(&mut self, job: &J, member: &Member<J, M>, enters: bool) {
        let Member { places, rating, amounts, due } = member;
        for (key, entry) in places {
            let Class { tree, sums, .. } =
                self.classes.get_mut(key).expect("a class outlives its jobs");
            if entry.mode == rating.mode {
                let (Size { needs, time, .. }, sign) = (entry.size, if enters { 1 } else { -1 });
                sums.jobs = sums.jobs.wrapping_add_signed(sign);
                for (sum, &amount) in sums.amounts.iter_mut().zip(amounts) {
                    *sum = sum.wrapping_add_signed(sign as i128 * i128::from(amount));
                }
                sums.area.count(Area::of(&needs, time), enters);
                sums.counted.count(Area::of(&needs, to_nanos(rating.counted)), enters);
                sums.due.count(Area::of(&needs, due.map_or(0, |_| time)), enters);
            }
            if enters {
                // Knuth's linear congruential generator.
                self.lot =
                    self.lot.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                tree.insert(Arc::clone(entry), self.lot);
            } else {
                tree.remove(entry);
                if tree.summary().is_none() {
                    self.classes.remove(key);
                }
            }
        }
        if matches!(places[0].0.band, Band::AheadOfPlan | Band::Queued) {
            set_member(&mut self.by_age, (rating.ages_from, job.clone()), enters);
        }
        if let Some(due) = due {
            set_member(&mut self.by_due, (*due, job.clone()), enters);
        }
    }

    /// Takes note of changed machines. Returns the jobs for which none may have room any more.
    pub(crate) fn refresh(&mut self, cluster: &Cluster<J, M>, has_shrunk: bool) -> Vec<J> {
        self.capacities.clear();
        let (mut doubtful, mut holes) = (Vec::new(), BTreeMap::new());
        for (key, class) in &mut self.classes {
            class.capacity = capacity(&mut self.capacities, &key.constraints, cluster);
            if has_shrunk {
                let holes = holes
                    .entry(&key.constraints)
                    .or_insert_with_key(|it| it.lasting_holes(cluster));
                class.tree.failing(&|size| holes.take(size), &mut |job| doubtful.push(job.clone()));
            }
        }
        doubtful
    }

    /// Compares the indexes with those of a rebuild.
    pub(crate) fn assert_consistent(
        &self,
        entries: &BTreeMap<J, JobEntry<J, M>>,
        cluster: &Cluster<J, M>,
    ) {
        let mut rebuilt = Self::new();
        for (job, entry) in entries {
            entry.rating.into_iter().for_each(|rating| rebuilt.insert(job, entry, rating, cluster));
        }
        let contents = |queue: &Self| {
            Vec::from_iter(queue.classes.iter().map(|(key, class)| {
                let (mut cursor, mut entries) = (Cursor::new(&class.tree), Vec::new());
                while let Some(entry) = cursor.peek(|_| true) {
                    entries.push((entry.rank.clone(), entry.size));
                    cursor.advance();
                }
                let least = class.tree.summary().map(|it| it.least);
                (Arc::clone(key), class.sums.clone(), class.capacity, least, entries)
            }))
        };
        assert_eq!(contents(self), contents(&rebuilt));
        assert_eq!((&self.by_age, &self.by_due), (&rebuilt.by_age, &rebuilt.by_due));
    }
}

fn capacity<J, M: Clone + Ord>(
    cache: &mut BTreeMap<Constraints<M>, Capacity>,
    constraints: &Constraints<M>,
    cluster: &Cluster<J, M>,
) -> Capacity {
    if let Some(&capacity) = cache.get(constraints) {
        return capacity;
    }
    if cache.len() >= CACHED_CAPACITIES {
        cache.clear();
    }
    *cache.entry(constraints.clone()).or_insert(constraints.capacity(cluster))
}
