//! The search over units. Temperatures are the first and the last, as parts of a typical change.

/// The least share of the jobs that must lie in units of several jobs.
pub(crate) const LEAST_SHARE_OF_JOBS: f64 = 0.3;
/// What turning a plan into a schedule costs for each job.
pub(crate) const WORK_TO_DECODE: u64 = 300;
/// More lanes would make each choice slow, and a pool that needs them is seldom full.
pub(crate) const MOST_LANES_IN_POOL: usize = 1024;
/// A tick past a hard deadline costs as much as delaying all jobs by this many.
pub(crate) const LATENESS_PENALTY: f32 = 2.0;
/// A job that fits in no window counts as waiting for this many durations.
pub(crate) const MISSED_WINDOW: f32 = 100.0;
pub(crate) const MAKESPAN_TEMPERATURES: (f64, f64) = (0.03, 0.01);
pub(crate) const SUM_TEMPERATURES: (f64, f64) = (0.5, 0.05);
/// How often a search for the makespan turns the direction of time.
pub(crate) const TURNS: usize = 8;
/// How often a move takes one of the first or last units, and from how many.
pub(crate) const END_CHANCE: f32 = 0.6;
pub(crate) const END_UNITS: usize = 30;
/// How often a unit moves only a little way, and how far that is.
pub(crate) const NEAR_CHANCE: f32 = 0.5;
pub(crate) const NEAR_UNITS: usize = 6;
/// A decoder keeps so many states to go on from, at least so many units apart.
pub(crate) const CHECKPOINTS: usize = 32;
pub(crate) const LEAST_STRIDE: usize = 4;
/// Dispatching a job, and looking at a lane for it.
pub(crate) const WORK_PER_TASK: u64 = 35;
pub(crate) const WORK_PER_LANE: u64 = 1;
