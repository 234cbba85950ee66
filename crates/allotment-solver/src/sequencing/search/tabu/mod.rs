//! For the makespan of jobs that need only a slot: tabu search on the disjunctive graph, started
//! again and again between two good schedules (path relinking).

mod graph;
mod neighbourhood;
mod search;

use allotment_core::Meter;
use allotment_core::{Feature, Features};

use self::graph::Graph;
use self::search::{Elite, Strategy, search};
use super::population::{Member, Population, scaled};
use super::{Context, Phase};
use crate::common::Random;
use crate::sequencing::construct::{Choice, Serial};
use crate::sequencing::model::{Instance, NEVER, Solution, by_priority, float_key};
use crate::sequencing::tuning::tabu::*;
use crate::sequencing::tuning::work;

pub(super) fn suits(instance: &Instance) -> bool {
    use Feature::{Dependencies, Lags, Releases};
    instance.problem.has_only(Features::BASIC.with(&[Releases, Dependencies, Lags]))
        && !instance.objective.is_sum()
        && !instance.charges_moves()
        && instance.problem.lanes().iter().all(|lane| lane.closes == NEVER)
        && instance.problem.lanes().len() <= MOST_LANES_PER_JOB * instance.order.len()
}

/// If it `polishes`, every first member starts from the incumbent.
pub(super) fn evolve(context: &mut Context, polishes: bool, until: f64) {
    let instance = context.incumbent.instance;
    if !context.goes_on(until) {
        return;
    }
    // A larger budget goes into more members, more generations and longer searches alike.
    let (jobs, workers) = (instance.order.len() as f64, context.workers.size());
    let most_searches =
        context.work_left(until) * workers as f64 / (jobs * jobs * LEAST_SEARCH_WORK);
    let size = (libm::cbrt(most_searches) as usize).clamp(POPULATION.0, POPULATION.1);
    let rounds = (SEARCHES_PER_MEMBER * size as f64).min(most_searches) as usize / workers + 1;
    let (mut population, mut spread) = (Population::<Elite>::new(size), 0.0);
    let mut workers: Vec<_> = (0..workers)
        .map(|_| (Graph::new(instance), Random::new(context.random.bits()), false))
        .collect();
    workers[0].2 = true;
    let whole = Phase::new(context.meter, until, f64::INFINITY);
    for done in 0.. {
        if !context.goes_on(until) {
            break;
        }
        let part = 1.0 / rounds.saturating_sub(done).max(1) as f64;
        let phase = Phase::new(
            context.meter,
            context.share_of(part, until),
            MOST_SEARCH_WORK * jobs * jobs,
        );
        let (best, good_enough) = (&context.incumbent.best, context.incumbent.makespan_bound);
        let is_founding = done * workers.len() < size;
        let found = context.workers.each(
            &mut workers,
            context.meter,
            |(graph, random, takes_best), meter| {
                let mut strategy = Strategy::random(random);
                graph.target = best.makespan().saturating_sub(1);
                if std::mem::take(takes_best) || (polishes && is_founding) {
                    load(graph, best);
                } else if is_founding || population.members.len() < 2 {
                    let founder = random_solution(instance, best, random, meter)?;
                    load(graph, if founder.score.loss() == (0, 0) { &founder } else { best });
                } else {
                    let parents = population.parents(random).map(|member| &member.genes);
                    relink(graph, parents, random);
                    strategy =
                        parents.get(random.below(3)).map_or(strategy, |parent| parent.strategy);
                }
                meter.spend(4 * work::SORTED_JOB * jobs as u64);
                Some(search(graph, phase, strategy, good_enough, random, meter))
            },
        );
        let radius = RADIUS * spread * (1.0 - whole.progress(context.meter).unwrap_or(1.0));
        for elite in found.into_iter().flatten() {
            if instance.live_jobs().all(|job| elite.runs[job].end <= instance.jobs[job].deadline) {
                context.incumbent.offer_runs(&elite.runs);
            }
            let times = elite.runs.iter().map(|run| scaled(run.start, elite.makespan)).collect();
            population.insert(Member { makespan: elite.makespan, times, genes: elite }, radius);
        }
        if is_founding {
            spread = population.spread();
        }
    }
}

fn load(graph: &mut Graph, solution: &Solution) {
    let middle = |job: usize| solution.runs[job].start + solution.runs[job].end;
    graph.load(by_priority(graph.instance, middle), &solution.lanes(graph.instance));
}

/// A schedule from the starts of a good one, with much noise.
fn random_solution(
    instance: &Instance,
    good: &Solution,
    random: &mut Random,
    meter: &mut Meter,
) -> Option<Solution> {
    let noise = FOUNDER_NOISE * good.makespan() as f64;
    let keys: Vec<f64> =
        good.runs.iter().map(|run| run.start as f64 + noise * f64::from(random.share())).collect();
    Serial::new(instance).try_decode(
        &by_priority(instance, |job| float_key(keys[job])),
        |_| Choice::Least(FOUNDER_DURATION_BIAS),
        meter,
    )
}

/// Loads a schedule on the way from one to the other. Two jobs that are in the same order in both
/// stay in that order.
fn relink(graph: &mut Graph, [from, to]: [&Elite; 2], random: &mut Random) {
    let share = 0.5 + RELINKING_SPREAD * f64::from(2.0 * random.share() - 1.0);
    let middle = |elite: &Elite, job: usize| (elite.runs[job].start + elite.runs[job].end) as f64;
    let order = by_priority(graph.instance, |job| {
        float_key((1.0 - share) * middle(from, job) + share * middle(to, job))
    });
    let pick =
        |(&from, &to): (&u32, &u32)| if f64::from(random.share()) < share { to } else { from };
    graph.load(order, &from.lanes.iter().zip(&to.lanes).map(pick).collect::<Vec<_>>());
}
