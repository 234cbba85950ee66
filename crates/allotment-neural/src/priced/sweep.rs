//! Fires every job's maximum neuron: the vector kernel.

use std::fmt;

use pulp::{Arch, Simd, WithSimd};

use super::table::{BLOCK, Class, Strip, Table};

/// Strips that are summed on their own, so that the sums do not depend on the number of threads.
/// They take 512 kB: much less is not worth handing to another thread.
const PART_STRIPS: usize = 1 << 12;

/// Which blocks, and which sparse jobs, fire.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) first: usize,
    pub(super) every: usize,
}

/// An instruction set that this processor has. All of them give the same result, bit for bit.
#[derive(Clone, Copy, Debug)]
pub struct Instructions(Arch);

impl Instructions {
    /// The widest one.
    pub fn best() -> Self {
        Self(Arch::new())
    }

    /// Every one, from the portable one to the widest.
    pub fn available() -> Vec<Self> {
        let mut all = vec![Self(Arch::Scalar)];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        all.extend(pulp::x86::V3::try_new().map(|simd| Self(Arch::V3(simd))));
        if all.iter().all(|known| known.name() != Self::best().name()) {
            all.push(Self::best());
        }
        all
    }

    fn name(self) -> &'static str {
        match self.0 {
            Arch::Scalar => "portable",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Arch::V3(_) => "AVX2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Arch::V4(_) => "AVX-512",
            #[cfg(target_arch = "aarch64")]
            Arch::Neon(_) => "NEON",
            #[allow(unreachable_patterns, reason = "other targets have other variants")]
            _ => "vector",
        }
    }
}

impl fmt::Display for Instructions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One firing of all the maximum neurons, and what the jobs then pay.
#[derive(Clone, Debug)]
pub struct Sweep {
    instructions: Instructions,
    parallel: bool,
    paid: Vec<f64>,
}

impl Sweep {
    /// A sweep on these instructions and on the calling thread.
    pub fn new(instructions: Instructions) -> Self {
        Self { instructions, parallel: false, paid: Vec::new() }
    }

    /// Spreads a large table over the current rayon pool. The result stays the same.
    #[cfg(feature = "rayon")]
    #[must_use]
    pub fn in_parallel(self) -> Self {
        Self { parallel: true, ..self }
    }

    /// Lets each job of a class choose its cheapest machine, the first of equals, at `rates` (one
    /// above zero for each machine). Returns what each machine is paid, then what the jobs that
    /// stay out pay; nothing if the class or the number of rates does not match the table.
    pub fn run(&mut self, table: &Table, class: usize, rates: &[f32]) -> &[f64] {
        match table.classes.get(class).filter(|_| rates.len() == table.machines) {
            Some(class) => self.run_on(class, rates, &[], Sample { first: 0, every: 1 }),
            None => &[],
        }
    }

    /// `limits` is empty or as long as `rates`. What a sample pays is scaled up to the whole class.
    pub(super) fn run_on(
        &mut self,
        class: &Class,
        rates: &[f32],
        limits: &[f32],
        sample: Sample,
    ) -> &[f64] {
        let (arch, block, every) = (self.instructions.0, rates.len() + 1, sample.every);
        self.paid.clear();
        self.paid.resize(block, 0.0);
        let add_up = |strips: &[Strip], paid: &mut [f64]| {
            let strips = strips.get(sample.first * block..).unwrap_or_default();
            match limits {
                [] => arch.dispatch(Kernel::<false> { strips, every, rates, limits: rates, paid }),
                _ => arch.dispatch(Kernel::<true> { strips, every, rates, limits, paid }),
            }
        };
        let part = (PART_STRIPS.div_ceil(block) * block).saturating_mul(every);
        if class.strips.len() <= part {
            add_up(&class.strips, &mut self.paid);
        } else {
            let sum_part = |strips| {
                let mut paid = vec![0.0; block];
                add_up(strips, &mut paid);
                paid
            };
            let parts: Vec<Vec<f64>> = match self.parallel {
                #[cfg(feature = "rayon")]
                true => {
                    use rayon::prelude::*;
                    class.strips.par_chunks(part).map(sum_part).collect()
                }
                _ => class.strips.chunks(part).map(sum_part).collect(),
            };
            for part in parts {
                self.paid.iter_mut().zip(part).for_each(|(total, paid)| *total += paid);
            }
        }
        sweep_sparse(class, rates, limits, sample, &mut self.paid);
        if every > 1 {
            self.paid.iter_mut().for_each(|paid| *paid *= every as f64);
        }
        &self.paid
    }
}

fn sweep_sparse(class: &Class, rates: &[f32], limits: &[f32], sample: Sample, paid: &mut [f64]) {
    let jobs = class.sparse_jobs.iter().enumerate().skip(sample.first).step_by(sample.every);
    for (at, &(end, stay_out)) in jobs {
        let start = at.checked_sub(1).map_or(0, |before| class.sparse_jobs[before].0);
        let (mut least, mut winner) = (stay_out, rates.len());
        for &(machine, duration) in &class.sparse_options[start..end] {
            let cost = rates[machine as usize] * duration;
            if cost < least && limits.get(machine as usize).is_none_or(|&limit| duration <= limit) {
                (least, winner) = (cost, machine as usize);
            }
        }
        paid[winner] += f64::from(least);
    }
}

struct Kernel<'a, const LIMITED: bool> {
    strips: &'a [Strip],
    every: usize,
    rates: &'a [f32],
    limits: &'a [f32],
    paid: &'a mut [f64],
}

impl<const LIMITED: bool> WithSimd for Kernel<'_, LIMITED> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { strips, every, rates, limits, paid } = self;
        let never = simd.splat_f32s(f32::INFINITY);
        for block in strips.chunks_exact(rates.len() + 1).step_by(every) {
            // Floats of one sign order as their bits do, and whole-number minima are faster.
            let mut least = block[0].0.map(|cost| cost.to_bits() as i32);
            let mut winner = [rates.len() as u32; BLOCK];
            let (least_vectors, _) = S::as_mut_simd_i32s(&mut least);
            let (winner_vectors, _) = S::as_mut_simd_u32s(&mut winner);
            let columns = block[1..].iter().zip(rates).zip(limits).enumerate();
            for (machine, ((strip, &rate), &limit)) in columns {
                let (rate, machine) = (simd.splat_f32s(rate), simd.splat_u32s(machine as u32));
                let (durations, _) = S::as_simd_f32s(&strip.0);
                for at in 0..BLOCK / S::F32_LANES {
                    let mut cost = simd.mul_f32s(durations[at], rate);
                    if LIMITED {
                        let too_long =
                            simd.greater_than_f32s(durations[at], simd.splat_f32s(limit));
                        cost = simd.select_f32s(too_long, never, cost);
                    }
                    let cost = simd.transmute_i32s_f32s(cost);
                    let cheaper = simd.less_than_i32s(cost, least_vectors[at]);
                    least_vectors[at] = simd.min_i32s(cost, least_vectors[at]);
                    winner_vectors[at] = simd.select_u32s(cheaper, machine, winner_vectors[at]);
                }
            }
            for (&machine, &cost) in winner.iter().zip(&least) {
                paid[machine as usize] += f64::from(f32::from_bits(cost as u32));
            }
        }
    }
}
