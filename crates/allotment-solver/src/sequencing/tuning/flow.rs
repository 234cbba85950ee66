//! The search for one order on all stages.

/// The beam searches of a run: the share of each, and how much it minds waste. Less suits short orders.
pub(crate) const BEAMS: [(f64, f32); 2] = [(0.33, 0.3), (0.5, 1.0)];
/// The most nodes in all the levels of a beam, which limits its memory.
pub(crate) const MOST_NODES: usize = 1 << 20;
/// The part of the units that a vector of nodes lacks, on average.
pub(crate) const CHOICES_LEFT: f64 = 0.55;
/// The weight of waste in the guide. It grows by the second factor with the units placed, and
/// falls to the third part as they run out.
pub(crate) const THRIFT: f32 = 5.3;
pub(crate) const THRIFT_GROWTH: f32 = 4.0;
pub(crate) const LAST_THRIFT: f32 = 0.05;
/// The weight of the bound before any unit is placed. It grows by 1.
pub(crate) const FIRST_BOUND_WEIGHT: f32 = 0.13;
/// Waste at the last stage counts this much less, since it also keeps that stage supplied.
pub(crate) const DOWNSTREAM_DISCOUNT: f32 = 0.55;
/// The slack at which a stage's waste counts half, in typical loads for each root of a unit left.
pub(crate) const CHANCE: f32 = 0.17;
/// So many typical units are added to a stage's time, which keeps the first shares from swinging.
pub(crate) const OFFSET: f32 = 8.0;
/// Iterated greedy: the units removed, the vectors of places tried, and its temperatures.
pub(crate) const REMOVED_UNITS: usize = 4;
pub(crate) const REACH: usize = 8;
pub(crate) const GREEDY_TEMPERATURE: f32 = 0.04;
pub(crate) const TIE_TEMPERATURE: f32 = 0.0002;
/// A place that is so many temperatures worse than the best draws no lot.
pub(crate) const LUCK: f32 = 8.0;
/// For a sum: the units that are placed again after a move, and the temperatures.
pub(crate) const LOOK_AHEAD: usize = 64;
pub(crate) const SUM_TEMPERATURES: (f64, f64) = (0.6, 0.05);
pub(crate) const SWEEPS_FOR_FULL_HEAT: f64 = 500.0;
/// The largest table of set-ups.
pub(crate) const MOST_SETUPS: usize = 1 << 22;
/// For a vector: an operation, its set-up, and trying a unit. Then making one node.
pub(crate) const WORK_PER_OPERATION: u64 = 12;
pub(crate) const WORK_PER_SETUP: u64 = 20;
pub(crate) const WORK_PER_CHOICE: u64 = 50;
pub(crate) const WORK_PER_NODE: u64 = 150;
