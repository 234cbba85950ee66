//! Fires every job's maximum neuron: the vector kernel.

use std::fmt;

use pulp::{Arch, Simd, WithSimd};

use super::table::{BLOCK, Class, Strip, Table};

/// Strips that are summed on their own, so that the sums do not depend on the number of threads.
/// They take 2 MB: much less is not worth handing to another thread.
const PART_STRIPS: usize = 1 << 14;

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
        self.paid.clear();
        let Some(class) = table.classes.get(class).filter(|_| rates.len() == table.machines) else {
            return &self.paid;
        };
        self.paid.resize(rates.len() + 1, 0.0);
        let (arch, block) = (self.instructions.0, rates.len() + 1);
        let part = PART_STRIPS.div_ceil(block) * block;
        if class.strips.len() <= part {
            arch.dispatch(Kernel { strips: &class.strips, rates, paid: &mut self.paid });
        } else {
            let sum_part = |strips| {
                let mut paid = vec![0.0; block];
                arch.dispatch(Kernel { strips, rates, paid: &mut paid });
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
        sweep_sparse(class, rates, &mut self.paid);
        &self.paid
    }
}

fn sweep_sparse(class: &Class, rates: &[f32], paid: &mut [f64]) {
    let mut start = 0;
    for &(end, stay_out) in &class.sparse_jobs {
        let (mut least, mut winner) = (stay_out, rates.len());
        for &(machine, duration) in &class.sparse_options[start..end] {
            let cost = rates[machine as usize] * duration;
            if cost < least {
                (least, winner) = (cost, machine as usize);
            }
        }
        paid[winner] += f64::from(least);
        start = end;
    }
}

struct Kernel<'a> {
    strips: &'a [Strip],
    rates: &'a [f32],
    paid: &'a mut [f64],
}

impl WithSimd for Kernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { strips, rates, paid } = self;
        for block in strips.chunks_exact(rates.len() + 1) {
            // Floats of one sign order as their bits do, and whole-number minima are faster.
            let mut least = block[0].0.map(|cost| cost.to_bits() as i32);
            let mut winner = [rates.len() as u32; BLOCK];
            let (least_vectors, _) = S::as_mut_simd_i32s(&mut least);
            let (winner_vectors, _) = S::as_mut_simd_u32s(&mut winner);
            for (machine, (strip, &rate)) in block[1..].iter().zip(rates).enumerate() {
                let (rate, machine) = (simd.splat_f32s(rate), simd.splat_u32s(machine as u32));
                let (durations, _) = S::as_simd_f32s(&strip.0);
                for at in 0..BLOCK / S::F32_LANES {
                    let cost = simd.transmute_i32s_f32s(simd.mul_f32s(durations[at], rate));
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
