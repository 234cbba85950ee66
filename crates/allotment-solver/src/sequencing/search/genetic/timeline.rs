//! A timeline with a byte for each resource and tick.
//!
//! For one machine with small capacities and short jobs. One vector instruction then tests 32 ticks.

use allotment_core::{Feature, Features, JobId, MachineId, ResourceId};

use crate::common::vectors::Vectors;
use crate::sequencing::model::Instance;

const CHUNK: usize = 32;
const RESOURCES: usize = 4;
const TAKES: Features = Features::BASIC.with(&[Feature::Dependencies, Feature::Resources]);

/// What is free in 32 ticks.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Chunk([[u8; CHUNK]; RESOURCES]);

/// What a job takes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    needs: [u8; RESOURCES],
    pub(super) duration: u8,
    /// Shifting and masking by these in turn leaves a bit only where `duration` of them follow.
    shifts: [u8; 5],
}

#[derive(Clone, Debug)]
pub(super) struct Timeline {
    capacity: Chunk,
    chunks: Vec<Chunk>,
}

impl Timeline {
    /// An empty timeline, and each job's shape; `None` if the problem does not fit this form.
    pub(super) fn new(instance: &Instance) -> Option<(Self, Vec<Shape>)> {
        let (problem, machine) = (instance.problem, MachineId::new(0));
        let is_plain =
            !instance.has_instants && instance.starts_empty() && !instance.has_deadlines();
        if instance.machine_count() != 1 || !problem.has_only(TAKES) || !is_plain {
            return None;
        }
        // `None` stands for the slots.
        let mut resources: Vec<Option<ResourceId>> = Vec::new();
        let mut capacity = Chunk([[0; CHUNK]; RESOURCES]);
        let slots = problem.machines()[0].slot_limit();
        let shape = |job: JobId| {
            let is_live = instance.jobs[job.index()].modes.count() > 0;
            let needs = problem.needs(job).iter().map(|&(resource, need)| {
                (Some(resource), need, problem.capacity(machine, resource))
            });
            let mut packed = [0; RESOURCES];
            for (resource, need, most) in
                needs.chain(slots.map(|slots| (None, 1, slots as u64))).filter(|_| is_live)
            {
                let row = resources
                    .iter()
                    .position(|&known| known == resource)
                    .unwrap_or(resources.len());
                resources.extend((row == resources.len()).then_some(resource));
                *capacity.0.get_mut(row)? = [u8::try_from(most).ok()?; CHUNK];
                packed[row] = need as u8;
            }
            let duration = problem.duration(job, machine).filter(|_| is_live).unwrap_or(0);
            let duration =
                u8::try_from(duration).ok().filter(|&ticks| usize::from(ticks) <= CHUNK)?;
            Some(Shape {
                needs: if duration == 0 { [0; RESOURCES] } else { packed },
                duration,
                shifts: std::array::from_fn(|step| {
                    duration.saturating_sub(1 << step).min(1 << step)
                }),
            })
        };
        let shapes: Vec<Shape> = problem.job_ids().map(shape).collect::<Option<_>>()?;
        let horizon: usize = shapes.iter().map(|shape| usize::from(shape.duration)).sum();
        Some((Self { capacity, chunks: vec![capacity; horizon / CHUNK + 3] }, shapes))
    }

    /// Frees everything up to this tick.
    #[inline(always)]
    pub(super) fn clear(&mut self, until: usize) {
        self.chunks[..until / CHUNK + 1].fill(self.capacity);
    }

    /// The first start from `ready` on. Counts the chunks that it searches.
    #[inline(always)]
    pub(super) fn earliest(
        &self,
        vectors: impl Vectors,
        shape: &Shape,
        ready: usize,
        searched: &mut u64,
    ) -> usize {
        let (mut at, offset) = (ready / CHUNK, ready % CHUNK);
        let mut free = (room(vectors, &self.chunks[at], shape.needs) >> offset) << offset;
        loop {
            *searched += 1;
            let next = room(vectors, &self.chunks[at + 1], shape.needs);
            let mut starts = free | next << CHUNK;
            for shift in shape.shifts {
                starts &= starts >> shift;
            }
            if starts != 0 {
                return at * CHUNK + starts.trailing_zeros() as usize;
            }
            (at, free) = (at + 1, next);
        }
    }

    #[inline(always)]
    pub(super) fn book(&mut self, shape: &Shape, start: usize) {
        let (at, offset) = (start / CHUNK, (start % CHUNK) as u8);
        take(&mut self.chunks[at], 0u8.wrapping_sub(offset), shape);
        take(&mut self.chunks[at + 1], CHUNK as u8 - offset, shape);
    }
}

/// A bit for each tick of the chunk at which the needs fit.
#[inline(always)]
fn room(vectors: impl Vectors, chunk: &Chunk, needs: [u8; RESOURCES]) -> u64 {
    let mut lacking = [0; CHUNK];
    for (row, need) in chunk.0.iter().zip(needs) {
        for (lacking, &free) in lacking.iter_mut().zip(row) {
            *lacking |= need.saturating_sub(free);
        }
    }
    vectors.zero_bytes(lacking).into()
}

/// The chunk's first tick is `elapsed` ticks after the job's start, modulo 256.
#[inline(always)]
fn take(chunk: &mut Chunk, elapsed: u8, shape: &Shape) {
    let mut running = [0u8; CHUNK];
    for (tick, running) in running.iter_mut().enumerate() {
        *running = 0u8.wrapping_sub(u8::from((tick as u8).wrapping_add(elapsed) < shape.duration));
    }
    for (row, need) in chunk.0.iter_mut().zip(shape.needs) {
        for (free, running) in row.iter_mut().zip(running) {
            *free = free.wrapping_sub(need & running);
        }
    }
}
