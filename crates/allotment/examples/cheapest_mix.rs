//! Times the search for the cheapest mix, and holds its answer against solving every mix in turn:
//! `cheapest_mix BATCH KINDS FINISH_BY`.

use std::error::Error;
use std::fs::File;
use std::time::Instant;

use allotment::capacity::{CapacityOptions, cheapest_mix};
use allotment::io::{Batch, Cluster, ReadOptions};
use allotment::{Budget, MachineId, Mapping, Problem, Solver, Ticks};

struct Copies(Vec<MachineId>);

impl Mapping for Copies {
    fn machines(&self, _: &Problem) -> Vec<MachineId> {
        self.0.clone()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [batch, kinds, finish_by] = &arguments[..] else {
        return Err("usage: cheapest_mix BATCH KINDS FINISH_BY".into());
    };
    let batch =
        Batch::open(batch, &ReadOptions::new().with_cluster(Cluster::read(File::open(kinds)?)?))?;
    let (problem, finish_by, began) =
        (batch.problem(), batch.parse_time(finish_by)?, Instant::now());
    let found = cheapest_mix(&batch, finish_by, &CapacityOptions::new())?;
    let (best, bound) = found.best.zip(found.cost_bound).ok_or("no mix is in time")?;
    println!("{:?} costs {}, bound {bound}, found in {:.2?}", best.mix, best.cost, began.elapsed());

    let time = |ticks: Ticks| batch.time_scale().to_f64(ticks);
    let hours = |ticks| time(ticks) * batch.seconds_per_unit().unwrap_or(1.0) / 3600.0;
    let rate = |mix: &[MachineId]| mix.iter().filter_map(|&kind| batch.price(kind)).sum::<f64>();
    let solve = |mix: &[MachineId], budget: &Budget| {
        problem.map(&Copies(mix.to_vec())).build().map(|sized| Solver::new().solve(&sized, budget))
    };
    // A mix that costs more even at the speed of the largest cluster cannot be the cheapest.
    let largest =
        Vec::from_iter(problem.machine_ids().flat_map(|kind| vec![kind; problem.job_count()]));
    let shortest = solve(&largest, &Budget::work(0))?.lower_bound().unwrap_or(0);
    let (mut open, mut mixes, mut least) = (vec![Vec::new()], 0, f64::INFINITY);
    while let Some(smaller) = open.pop() {
        for kind in problem.machine_ids().filter(|kind| smaller.last() <= Some(kind)) {
            let mix = [&smaller[..], &[kind]].concat();
            let can_win =
                |end| time(end) <= finish_by && rate(&mix) * hours(end) <= 1.000_001 * best.cost;
            if !can_win(shortest) || mix.len() > problem.job_count() {
                continue;
            }
            mixes += 1;
            if solve(&mix, &Budget::work(10_000_000))?.lower_bound().is_none_or(can_win) {
                let outcome = solve(&mix, &Budget::default())?;
                if outcome.schedule().is_complete() && time(outcome.makespan()) <= finish_by {
                    least = least.min(rate(&mix) * hours(outcome.makespan()));
                }
            }
            open.push(mix);
        }
    }
    println!("the cheapest of all {mixes} mixes costs {least}");
    Ok(())
}
