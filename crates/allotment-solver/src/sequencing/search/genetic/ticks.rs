//! Serial schedule generation on a [`Timeline`].

use allotment_core::{Link, Ticks};

use super::timeline::{Shape, Timeline};
use crate::common::vectors::{Loop, Vectors, run_on_best};
use crate::sequencing::model::Instance;

/// Links are read this many at a time, so that most jobs take no branch.
const LINKS: usize = 4;

/// A job's predecessors, then its successors. Each list is padded with a job that ends at 0.
#[derive(Clone, Debug)]
pub(super) struct Neighbours([([u32; LINKS], Vec<u32>); 2]);

impl Neighbours {
    /// By job.
    pub(super) fn all(instance: &Instance) -> Vec<Self> {
        let padded = |links: &[Link]| {
            let at =
                |at: usize| links.get(at).map_or(instance.jobs.len(), |it| it.job.index()) as u32;
            (std::array::from_fn(at), (LINKS..links.len()).map(at).collect())
        };
        let jobs = instance.jobs.iter();
        jobs.map(|job| Self([padded(job.predecessors), padded(job.successors)])).collect()
    }

    /// The last end of the jobs that come before this one in the pass.
    #[inline(always)]
    pub(super) fn ready(&self, is_backward: bool, end_of: impl Fn(usize) -> Ticks) -> usize {
        let ((first, further), mut ready) = (&self.0[usize::from(is_backward)], 0);
        for &other in first {
            ready = ready.max(end_of(other as usize) as usize);
        }
        for &other in further {
            ready = ready.max(end_of(other as usize) as usize);
        }
        ready
    }
}

#[derive(Clone, Debug)]
pub(super) struct TickDecoder {
    activities: Vec<(Shape, Neighbours)>,
    timeline: Timeline,
    /// Of the last pass.
    makespan: usize,
}

impl TickDecoder {
    /// `None` if the problem does not fit a timeline.
    pub(super) fn new(instance: &Instance) -> Option<Self> {
        let (timeline, shapes) = Timeline::new(instance)?;
        let activities = shapes.into_iter().zip(Neighbours::all(instance)).collect();
        Some(Self { activities, timeline, makespan: 0 })
    }

    /// Fills in the ends of the listed jobs, and returns the makespan and the chunks searched.
    /// `ends` has a last entry of 0.
    pub(super) fn decode(
        &mut self,
        list: &[u32],
        is_backward: bool,
        ends: &mut [Ticks],
    ) -> (Ticks, u64) {
        let mut result = (0, 0);
        run_on_best(Pass { decoder: self, list, is_backward, ends, result: &mut result });
        result
    }
}

struct Pass<'s> {
    decoder: &'s mut TickDecoder,
    list: &'s [u32],
    is_backward: bool,
    ends: &'s mut [Ticks],
    result: &'s mut (Ticks, u64),
}

impl Loop for Pass<'_> {
    #[inline(always)]
    fn run(self, vectors: impl Vectors) {
        let Self { decoder, list, is_backward, ends, result } = self;
        decoder.timeline.clear(decoder.makespan);
        let (mut makespan, mut searched) = (0, 0);
        for &job in list {
            let (shape, neighbours) = &decoder.activities[job as usize];
            let ready = neighbours.ready(is_backward, |other| ends[other]);
            let start = decoder.timeline.earliest(vectors, shape, ready, &mut searched);
            decoder.timeline.book(shape, start);
            let end = start + usize::from(shape.duration);
            ends[job as usize] = end as Ticks;
            makespan = makespan.max(end);
        }
        decoder.makespan = makespan;
        *result = (makespan as Ticks, searched);
    }
}
