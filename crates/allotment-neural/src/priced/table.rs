//! Durations, laid out for the sweep.

/// Jobs in a block: two AVX-512 vectors, four of AVX2 or eight of NEON.
pub(super) const BLOCK: usize = 32;

/// A job with fewer than one machine in this many is cheaper to sweep without vectors.
const SPARSE_BELOW: usize = 8;

/// One value for each job of a block. Jobs lie along the vector, so that finding each job's
/// cheapest machine needs no step across it.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Strip(pub(super) [f32; BLOCK]);

/// The jobs of one deadline class.
#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    /// For each block, what its jobs pay to stay out, then their durations on each machine.
    pub(super) strips: Vec<Strip>,
    dense_jobs: usize,
    /// For each sparse job, where its options end and what it pays to stay out.
    pub(super) sparse_jobs: Vec<(usize, f32)>,
    pub(super) sparse_options: Vec<(u32, f32)>,
}

/// Each job's duration on each machine, in single precision, grouped by deadline class.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) machines: usize,
    pub(super) classes: Vec<Class>,
    /// For each machine, the sum and the number of its durations.
    pub(super) column_totals: Vec<(f64, u32)>,
    pub(super) total_weight: f64,
}

impl Table {
    /// An empty table. Class 0 holds the earliest deadlines; there is always at least one class.
    pub fn new(machines: usize, classes: usize) -> Self {
        Self {
            machines,
            classes: vec![Class::default(); classes.max(1)],
            column_totals: vec![(0.0, 0); machines],
            total_weight: 0.0,
        }
    }

    /// Adds a job by its `(machine, duration)` options, in machine order. With a `weight` it may
    /// stay out at that cost. A class past the last counts as the last. An option on no machine of
    /// the table, or whose duration is negative or not finite, is one where the job may not run.
    pub fn push(&mut self, class: usize, options: &[(u32, f32)], weight: Option<f32>) {
        let (machines, last) = (self.machines, self.classes.len() - 1);
        let class = &mut self.classes[class.min(last)];
        let stay_out = weight.map_or(f32::INFINITY, |weight| weight.max(0.0).abs());
        self.total_weight += weight.map_or(0.0, |_| f64::from(stay_out));
        let usable = options
            .iter()
            .filter(|&&(machine, time)| (machine as usize) < machines && time >= 0.0)
            .filter(|option| option.1.is_finite())
            .map(|&(machine, time)| (machine, time.abs()))
            .inspect(|&(machine, time)| {
                let total = &mut self.column_totals[machine as usize];
                *total = (total.0 + f64::from(time), total.1.saturating_add(1));
            });
        if options.len() * SPARSE_BELOW < machines {
            class.sparse_options.extend(usable);
            class.sparse_jobs.push((class.sparse_options.len(), stay_out));
            return;
        }
        let position = class.dense_jobs % BLOCK;
        if position == 0 {
            // The unused places of a block stay out for nothing.
            class.strips.push(Strip([0.0; BLOCK]));
            class.strips.extend(std::iter::repeat_n(Strip([f32::INFINITY; BLOCK]), machines));
        }
        class.dense_jobs += 1;
        let block = class.strips.len() - machines - 1;
        class.strips[block].0[position] = stay_out;
        usable.for_each(|(machine, time)| {
            class.strips[block + 1 + machine as usize].0[position] = time;
        });
    }

    /// The work units that one sweep of this table takes.
    pub fn sweep_work(&self) -> u64 {
        let work = self.classes.iter().map(|class| {
            class.strips.len() * 3
                + (class.dense_jobs + class.sparse_jobs.len() + class.sparse_options.len()) * 2
        });
        work.sum::<usize>() as u64
    }
}
