//! Durations, laid out for the sweep.

use pulp::Arch;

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

impl Class {
    /// Adds a dense job that may run nowhere yet. Returns its block's strips and its place in them.
    fn next_place(&mut self, machines: usize, stay_out: f32) -> (&mut [Strip], usize) {
        let position = self.dense_jobs % BLOCK;
        if position == 0 {
            // The unused places of a block stay out for nothing.
            self.strips.push(Strip([0.0; BLOCK]));
            self.strips.extend(std::iter::repeat_n(Strip([f32::INFINITY; BLOCK]), machines));
        }
        self.dense_jobs += 1;
        let first = self.strips.len() - machines;
        self.strips[first - 1].0[position] = stay_out;
        (&mut self.strips[first..], position)
    }
}

#[inline(always)]
fn is_usable(duration: f32) -> bool {
    (0.0..f32::INFINITY).contains(&duration)
}

/// Each job's duration on each machine, in single precision, grouped by deadline class.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) machines: usize,
    pub(super) classes: Vec<Class>,
    /// For each machine, the sum and the number of its durations.
    pub(super) column_sums: Vec<f64>,
    pub(super) column_counts: Vec<f64>,
    pub(super) total_weight: f64,
}

impl Table {
    /// An empty table. Class 0 holds the earliest deadlines; there is always at least one class.
    pub fn new(machines: usize, classes: usize) -> Self {
        Self {
            machines,
            classes: vec![Class::default(); classes.max(1)],
            column_sums: vec![0.0; machines],
            column_counts: vec![0.0; machines],
            total_weight: 0.0,
        }
    }

    /// Makes room in a class for so many more whole rows, which saves copying as a large table grows.
    pub fn reserve(&mut self, class: usize, jobs: usize) {
        let strips = jobs.div_ceil(BLOCK).saturating_mul(self.machines + 1);
        let class = self.class_at(class);
        // It is only a hint, so a number that is too large is no error.
        let _ = self.classes[class].strips.try_reserve_exact(strips);
    }

    /// Adds a job by its `(machine, duration)` options, in machine order. With a `weight` it may
    /// stay out at that cost. A class past the last counts as the last. An option on no machine of
    /// the table, or whose duration is negative or not finite, is one where the job may not run.
    pub fn push(&mut self, class: usize, options: &[(u32, f32)], weight: Option<f32>) {
        let (machines, class, stay_out) = (self.machines, self.class_at(class), self.weigh(weight));
        let usable = options
            .iter()
            .filter(|&&(machine, time)| (machine as usize) < machines && is_usable(time))
            .map(|&(machine, time)| (machine, time.abs()))
            .inspect(|&(machine, time)| {
                self.column_sums[machine as usize] += f64::from(time);
                self.column_counts[machine as usize] += 1.0;
            });
        let class = &mut self.classes[class];
        if options.len() * SPARSE_BELOW < machines {
            class.sparse_options.extend(usable);
            class.sparse_jobs.push((class.sparse_options.len(), stay_out));
        } else {
            let (strips, position) = class.next_place(machines, stay_out);
            usable.for_each(|(machine, time)| strips[machine as usize].0[position] = time);
        }
    }

    /// As [`push`](Self::push), but faster, for a job with a duration for each machine in turn.
    pub fn push_row(&mut self, class: usize, durations: &[f32], weight: Option<f32>) {
        let (class, stay_out) = (self.class_at(class), self.weigh(weight));
        let (strips, position) = self.classes[class].next_place(self.machines, stay_out);
        let columns = self.column_sums.iter_mut().zip(&mut self.column_counts);
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for ((sum, count), &time) in columns.zip(durations) {
                    *sum += f64::from(if is_usable(time) { time } else { 0.0 });
                    *count += if is_usable(time) { 1.0 } else { 0.0 };
                }
            },
        );
        for (strip, &time) in strips.iter_mut().zip(durations) {
            strip.0[position % BLOCK] = if time >= 0.0 { time.abs() } else { f32::INFINITY };
        }
    }

    fn class_at(&self, class: usize) -> usize {
        class.min(self.classes.len() - 1)
    }

    /// Counts a job's weight, and returns what it pays to stay out.
    fn weigh(&mut self, weight: Option<f32>) -> f32 {
        let stay_out = weight.map(|weight| weight.max(0.0).abs());
        self.total_weight += stay_out.map_or(0.0, f64::from);
        stay_out.unwrap_or(f32::INFINITY)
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
