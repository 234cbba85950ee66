//! The schedulers that go by a name.

use crate::{Exact, Heft, Hysteresis, ListHeuristic, Scheduler, Solver};

/// Every scheduler that can be asked for by its [name](Scheduler::name), the default one first.
pub fn schedulers(seed: u64) -> impl Iterator<Item = Box<dyn Scheduler>> {
    let searches: [Box<dyn Scheduler>; 4] = [
        Box::new(Solver::new().with_seed(seed)),
        Box::new(Hysteresis::new().with_seed(seed)),
        Box::new(Exact::new().with_seed(seed)),
        Box::new(Heft::new()),
    ];
    searches.into_iter().chain(ListHeuristic::ALL.iter().map(|&rule| Box::new(rule) as _))
}
