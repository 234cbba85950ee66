//! Turns a pipeline into a flow shop. A stage of several lanes becomes one that is so much faster.

use std::collections::HashMap;

use super::super::pipeline::{Pipeline, Task};
use super::shop::{Operation, Shop};
use crate::sequencing::tuning::flow::MOST_SETUPS;

impl Shop {
    /// `side` is 0 forward in time, and 1 backward.
    pub(super) fn new(pipeline: &Pipeline, side: usize) -> Self {
        let (stages, is_sum) = (pipeline.depths.len(), pipeline.instance.objective.is_sum());
        let mut shop = Self {
            stages,
            is_sum,
            depths: pipeline.depths.clone(),
            penalty: pipeline.penalty,
            ..Self::default()
        };
        let family_of = shop.add_setups(pipeline, side);
        // By stage, the last unit that came there, and the place of its operation.
        let mut visits = vec![(usize::MAX, 0); stages];
        for (unit, tasks) in pipeline.units.iter().enumerate() {
            let place = |task: usize| [task - tasks.start, tasks.end - 1 - task][side];
            let mut operations = Vec::<Operation>::with_capacity(tasks.len());
            for at in 0..tasks.len() {
                let number = [tasks.start + at, tasks.end - 1 - at][side];
                let (task, family) =
                    (&pipeline.tasks[number], family_of.get(number).copied().unwrap_or(0));
                let before =
                    pipeline.links[task.links[side].clone()].iter().map(|&(other, wait)| {
                        (place(other as usize), pipeline.tasks[other as usize].duration + wait)
                    });
                let visit = std::mem::replace(&mut visits[task.stage], (unit, at));
                let earlier = (visit.0 == unit).then(|| {
                    let other = &operations[visit.1];
                    let setup =
                        (family > 0).then(|| shop.setups_for(task.stage, family)[other.family]);
                    (visit.1, other.load + setup.unwrap_or(0.0))
                });
                let (first, mut delay) = (shop.links.len(), f32::NEG_INFINITY);
                for (other, time) in before.chain(earlier) {
                    match other + 1 == at {
                        true => delay = delay.max(time),
                        false => shop.links.push((other, time)),
                    }
                }
                operations.push(Operation {
                    stage: task.stage,
                    duration: task.duration,
                    load: task.load,
                    delay,
                    links: first..shop.links.len(),
                    is_first_visit: earlier.is_none(),
                    head: task.heads[side],
                    tail: task.heads[1 - side],
                    family,
                    due: task.due,
                    weight: task.weight,
                    deadline: task.deadline,
                });
            }
            shop.units.push(operations);
        }
        shop
    }

    /// Fills the table, unless it would be too large. Returns each task's family in it.
    fn add_setups(&mut self, pipeline: &Pipeline, side: usize) -> Vec<usize> {
        let instance = pipeline.instance;
        if !instance.has_setups {
            return Vec::new();
        }
        // One job of each family, and one machine of each stage with the share of it that a lane is.
        let (mut jobs, mut numbers) = (Vec::new(), HashMap::new());
        let mut hosts = vec![(0, 0.0); self.stages];
        let number = |task: &Task| {
            let machine =
                pipeline.lanes[pipeline.options[task.options.start].0.start as usize].machine;
            hosts[task.stage] = (machine, (task.load / task.duration).min(1.0));
            *numbers.entry(instance.family(task.job)).or_insert_with(|| {
                jobs.push(task.job);
                jobs.len()
            })
        };
        let family_of = pipeline.tasks.iter().map(number).collect();
        if (jobs.len() + 1).pow(2).saturating_mul(self.stages) > MOST_SETUPS {
            return Vec::new();
        }
        self.families = jobs.len() + 1;
        let all = || [None].into_iter().chain(jobs.iter().copied().map(Some));
        for (machine, share) in hosts {
            for pair in all().flat_map(|job| all().map(move |other| [other, job])) {
                let time = pair[1 - side].map_or(0, |job| instance.setup(machine, pair[side], job));
                self.setups.push(time as f32 * share);
            }
        }
        family_of
    }
}
