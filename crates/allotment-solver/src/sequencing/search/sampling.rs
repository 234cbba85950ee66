//! Hill climbing over the numbers of a priority rule. On a large batch, a pass with a better rule
//! gains more than the same time spent on single moves.

use allotment_core::Meter;

use super::Context;
use crate::sequencing::construct::{Rules, Serial};
use crate::sequencing::model::{Score, Solution};
use crate::sequencing::tuning::construct::{JOBS_PER_RULE, RULES_TRIED};

pub(super) fn sample(context: &mut Context, until: f64) {
    let instance = context.incumbent.instance;
    if !context.goes_on(until) {
        return;
    }
    let rules = Rules::new(instance, context.energies);
    let classic = rules.classic();
    // Under a sum, the first plan has tried the first rule.
    let is_sum = instance.objective.is_sum();
    let (mut best, mut to_beat) =
        (classic[0], if is_sum { context.incumbent.best.score } else { Score::WORST });
    let mut waiting = classic.into_iter().skip(is_sum.into());
    let mut workers = vec![(Serial::new(instance), best); context.workers.size()];
    // Search does more than rules for a small batch, and for a makespan.
    for _ in 0..RULES_TRIED + if is_sum { instance.order.len() / JOBS_PER_RULE } else { 0 } {
        for (_, rule) in &mut workers {
            *rule = waiting.next().unwrap_or_else(|| rules.vary(best, context.random));
        }
        let decode = |(serial, rule): &mut (Serial, _), meter: &mut Meter| -> Option<Solution> {
            rules.decode(*rule, serial, to_beat, meter, true)
        };
        let found = context.workers.each(&mut workers, context.meter, decode);
        for (solution, &(_, rule)) in found.iter().zip(&workers) {
            if let Some(solution) = solution.as_ref().filter(|solution| solution.score < to_beat) {
                (best, to_beat) = (rule, solution.score);
                context.incumbent.offer(solution);
            }
        }
        if !context.goes_on(until) {
            break;
        }
    }
}
