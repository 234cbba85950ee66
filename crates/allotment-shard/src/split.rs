//! Splits named durations into even parts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::Debug;
use std::time::Duration;

use allotment_core::{Budget, Job, Machine, Problem, Ticks};
use allotment_solver::Solver;

use crate::ShardError;

/// One part of a split by [`shard`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Shard<J> {
    /// Its jobs, by id.
    pub jobs: Vec<J>,
    /// The sum of their durations.
    pub total: Duration,
}

/// Splits jobs into `count` shards so that the longest shard is as short as the solver can make it.
///
/// Every job is in exactly one shard, and no shard is empty unless there are fewer jobs than
/// shards. Jobs that take no time even out the numbers of jobs.
///
/// With one version of this library the split depends on the ids and durations alone, not on their
/// order or on the processor, so each CI runner can compute it and keep its own part.
///
/// # Errors
/// If an id is repeated, or `count` is 0 or above [`Problem::MAX_LANES`].
pub fn shard<J: Clone + Ord + Debug>(
    jobs: impl IntoIterator<Item = (J, Duration)>,
    count: usize,
) -> Result<Vec<Shard<J>>, ShardError> {
    let mut jobs: Vec<(J, Duration)> = jobs.into_iter().collect();
    jobs.sort_unstable();
    if let Some(pair) = jobs.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(ShardError::RepeatedJob { job: format!("{:?}", pair[0].0) });
    }
    let durations = Vec::from_iter(jobs.iter().map(|&(_, duration)| duration));
    let split = Split::new(&durations, &[], count)?;
    Ok(split.shards(jobs.into_iter().map(|(job, _)| job).zip(0..)))
}

/// Splits a test suite into `count` shards of its runner's ids, as [`shard`] splits jobs.
///
/// A group of tests stays in one shard. Tests whose time is a guess are spread evenly, so that a
/// wrong guess delays every shard alike. A shard is empty if there are fewer groups than shards:
/// do not start the runner then, since most run everything when given no test.
///
/// ```
/// use allotment_io::TestReport;
/// use allotment_shard::{Grouping, TestList, TestSuite};
///
/// let report = r#"<testsuite>
///     <testcase classname="db" name="slow" time="9"/><testcase classname="db" name="a" time="1"/>
///     <testcase classname="db" name="b" time="1"/><testcase classname="db" name="gone" time="5"/>
/// </testsuite>"#;
/// let reports = [TestReport::read(report.as_bytes())?];
/// let list = TestList::read("db.py::slow\ndb.py::a\ndb.py::b\ndb.py::new\n".as_bytes())?;
/// let suite = TestSuite::new(&list, &reports, Grouping::Test);
/// let mut shards = allotment_shard::shard_suite(&suite, 2)?;
/// shards.sort_by_key(|shard| shard.total);
/// assert_eq!(shards[0].jobs, ["db.py::a", "db.py::b", "db.py::new"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If `count` is 0 or above [`Problem::MAX_LANES`].
#[cfg(feature = "io")]
pub fn shard_suite(suite: &crate::TestSuite, count: usize) -> Result<Vec<Shard<&str>>, ShardError> {
    /// The longest shard may grow by one part in this many for the sake of spreading the guesses.
    const SPREADING_COST: u32 = 100;
    let groups = suite.groups();
    let durations = Vec::from_iter(groups.iter().map(|group| group.duration));
    let mut split = Split::new(&durations, &[], count)?;

    // The solver may put all guesses in one shard. So the shortest are also tried dealt out in
    // whole rounds after the rest is balanced.
    let mut guesses = Vec::from_iter((0..groups.len()).filter(|&at| groups[at].is_guessed));
    guesses.retain(|&at| !durations[at].is_zero());
    guesses.sort_by_key(|&at| durations[at]);
    guesses.truncate(guesses.len() - guesses.len() % count);
    if !guesses.is_empty() {
        let spread = Split::new(&durations, &guesses, count)?;
        if spread.longest() <= split.longest().saturating_add(split.longest() / SPREADING_COST) {
            split = spread;
        }
    }
    Ok(split.shards(suite.ids()))
}

/// A shard for each job.
struct Split {
    shard_of: Vec<usize>,
    totals: Vec<Duration>,
    sizes: Vec<usize>,
}

impl Split {
    /// The solver places the jobs that take time, apart from those in `dealt`. These then go to the
    /// shortest shard, from last to first, and jobs of no time to the shard with the fewest jobs.
    fn new(durations: &[Duration], dealt: &[usize], count: usize) -> Result<Self, ShardError> {
        if !(1..=Problem::MAX_LANES).contains(&count) {
            return Err(ShardError::BadCount { count });
        }
        let mut split = Self {
            shard_of: vec![0; durations.len()],
            totals: vec![Duration::ZERO; count],
            sizes: vec![0; count],
        };
        let mut is_dealt = vec![false; durations.len()];
        dealt.iter().for_each(|&job| is_dealt[job] = true);
        let (instant, solved): (Vec<_>, Vec<_>) = (0..durations.len())
            .filter(|&job| !is_dealt[job])
            .partition(|&job| durations[job].is_zero());

        let shards = solve(&Vec::from_iter(solved.iter().map(|&job| durations[job])), count)?;
        solved.iter().zip(shards).for_each(|(&job, shard)| split.add(job, durations[job], shard));
        split.deal(dealt.iter().rev(), durations, |total, _| total);
        split.deal(instant.iter(), durations, |total, size| (size, total));
        Ok(split)
    }

    fn add(&mut self, job: usize, duration: Duration, shard: usize) {
        self.shard_of[job] = shard;
        self.totals[shard] = self.totals[shard].saturating_add(duration);
        self.sizes[shard] += 1;
    }

    /// Gives each job to the shard of the least key, which comes from its total and its size.
    fn deal<'a, K: Ord>(
        &mut self,
        jobs: impl Iterator<Item = &'a usize>,
        durations: &[Duration],
        key: impl Fn(Duration, usize) -> K,
    ) {
        let entry = |split: &Self, at: usize| Reverse((key(split.totals[at], split.sizes[at]), at));
        let mut shards = BinaryHeap::from_iter((0..self.totals.len()).map(|at| entry(self, at)));
        for &job in jobs {
            if let Some(mut least) = shards.peek_mut() {
                let Reverse((_, shard)) = *least;
                self.add(job, durations[job], shard);
                *least = entry(self, shard);
            }
        }
    }

    #[cfg(feature = "io")]
    fn longest(&self) -> Duration {
        self.totals.iter().copied().max().unwrap_or_default()
    }

    /// Each id comes with the position of its job.
    fn shards<J>(self, ids: impl Iterator<Item = (J, usize)>) -> Vec<Shard<J>> {
        let shards = self.totals.into_iter().map(|total| Shard { jobs: Vec::new(), total });
        let mut shards = Vec::from_iter(shards);
        ids.for_each(|(id, job)| shards[self.shard_of[job]].jobs.push(id));
        shards
    }
}

/// The shard of each duration, of which none is zero.
fn solve(durations: &[Duration], count: usize) -> Result<Vec<usize>, ShardError> {
    /// About 50 ms. A count of work gives the same split on every processor.
    const WORK: u64 = 50_000_000;
    if durations.len() <= count {
        return Ok(Vec::from_iter(0..durations.len()));
    }
    // A tick is a nanosecond, or as many as it takes for the sum to fit.
    let total: u128 = durations.iter().map(Duration::as_nanos).sum();
    let tick = total.div_ceil((Problem::MAX_TIME / 2).into());
    let mut builder = Problem::builder(vec![Machine::new(); count]);
    for duration in durations {
        builder.add_job(Job::with_duration(duration.as_nanos().div_ceil(tick) as Ticks));
    }
    let problem = builder.build().map_err(|_| ShardError::TooManyJobs)?;
    let outcome = Solver::new().solve(&problem, &Budget::work(WORK));
    // Without deadlines and windows, every job has a place.
    let mut shards = vec![0; durations.len()];
    for placement in outcome.schedule().placed() {
        shards[placement.job.index()] = placement.machine.index();
    }
    Ok(shards)
}
