//! Large neighbourhood search: which part of a plan to solve anew.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::{Model, Plan};
use crate::subproblem::Freedom;
use crate::tuning::{FIRST_NEIGHBOURHOOD, NEIGHBOURHOOD_GROWTH};

#[derive(Clone, Copy, Debug)]
enum Kind {
    /// Tasks that start one after another.
    Window,
    /// Tasks that are linked to each other.
    Linked,
    Scattered,
}

const KINDS: [Kind; 3] = [Kind::Window, Kind::Linked, Kind::Scattered];

#[derive(Debug)]
pub(crate) struct Neighbourhoods {
    random: Xoshiro256PlusPlus,
    /// By kind, the number of tasks that it frees.
    sizes: [f64; KINDS.len()],
    last: usize,
}

impl Neighbourhoods {
    pub(crate) fn new(seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { random, sizes: [FIRST_NEIGHBOURHOOD; KINDS.len()], last: 0 }
    }

    /// Keeps the last kind at a size at which about half can be solved.
    pub(crate) fn adapt(&mut self, is_solved: bool, tasks: usize) {
        let size = &mut self.sizes[self.last];
        *size *= if is_solved { NEIGHBOURHOOD_GROWTH } else { 1.0 / NEIGHBOURHOOD_GROWTH };
        *size = size.min(tasks as f64).max(2.0);
    }

    pub(crate) fn next(&mut self, model: &Model, plan: &Plan) -> Vec<Freedom> {
        let count = plan.len();
        let left_out: Vec<usize> = (0..count)
            .filter(|&task| plan[task].is_none() && !model.tasks[task].ways.is_empty())
            .collect();
        let wanted = left_out.choose(&mut self.random).copied();
        // A task that is left out needs room at about its deadline.
        self.last = if wanted.is_some() { 0 } else { self.random.random_range(0..KINDS.len()) };
        let size = (self.sizes[self.last] as usize).min(count);
        let mut order: Vec<usize> = (0..count).collect();
        order.shuffle(&mut self.random);
        let mut freedom = vec![Freedom::Ordered; count];
        match KINDS[self.last] {
            Kind::Window => {
                let latest_start = |task: usize| {
                    model.tasks[task].ways.iter().map(|way| way.latest_end - way.duration).max()
                };
                order.sort_by_key(|&task| {
                    plan[task].map_or_else(|| latest_start(task), |run| Some(run.start))
                });
                let inside = order.iter().position(|&task| Some(task) == wanted);
                let inside = inside.unwrap_or_else(|| self.random.random_range(0..count));
                let first =
                    inside.saturating_sub(self.random.random_range(0..size)).min(count - size);
                order.drain(..first).for_each(|task| freedom[task] = Freedom::Fixed);
            }
            Kind::Linked => order = linked_first(model, order, size),
            Kind::Scattered => {}
        }
        order[..size].iter().for_each(|&task| freedom[task] = Freedom::Free);
        // A task can come back only with those that it waits for.
        for task in left_out
            .iter()
            .copied()
            .filter(|&task| wanted.is_some_and(|it| task < it && model.tasks[it].ancestors[task]))
        {
            freedom[task] = Freedom::Free;
        }
        freedom
    }
}

/// At least `size` tasks: each of `seeds` in turn with some that wait for it, or that it waits for.
fn linked_first(model: &Model, seeds: Vec<usize>, size: usize) -> Vec<usize> {
    let (mut order, mut is_taken) = (Vec::new(), vec![false; seeds.len()]);
    for &seed in &seeds {
        let is_linked =
            |&&task: &&usize| task == seed || model.tasks[task.max(seed)].ancestors[task.min(seed)];
        for &task in seeds.iter().filter(is_linked).take(size.div_ceil(2)) {
            order.extend((!std::mem::replace(&mut is_taken[task], true)).then_some(task));
        }
        if order.len() >= size {
            break;
        }
    }
    order.extend(seeds.into_iter().filter(|&task| !is_taken[task]));
    order
}
