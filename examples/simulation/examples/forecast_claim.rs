//! Kumar et al. hold that forecasting who wins a contested resource serves tenants better than the
//! usual queues. This measures it on the bundled `contested` scenario, and then on other bidders.

use allotment_sim::{
    Arrivals, Bids, Distribution, Grid, Machines, Policies, Scenario, SimError, Simulation, Site,
    Tenant, Workload,
};
use allotment_simulation_examples::{cell, print_table};

/// Two tenants with jobs of mean length 1, each of whom bids again with its chance in `repeats`.
fn contest(rate: f64, repeats: [f64; 2]) -> Result<Simulation, SimError> {
    let bids = Bids::new(Arrivals::poisson(rate))
        .after("C", [("C", repeats[0]), ("D", 1.0 - repeats[0])])
        .after("D", [("D", repeats[1]), ("C", 1.0 - repeats[1])]);
    let tenants = ["C", "D"].map(|name| Tenant::new(name, Distribution::exponential(1.0)));
    let grid = Grid::new([Site::new("resource", [Machines::new(1).with_switch_time(0.5)])])?;
    Ok(Simulation::new(grid, Workload::contested(10_000, tenants, bids)?)?.with_replications(10))
}

fn main() -> Result<(), SimError> {
    let (scenario, policies) = (Scenario::bundled("contested")?, Policies::new());
    print_table(&scenario.simulation()?.compare(&policies, scenario.policies(&policies)?)?);

    println!("\nMean wait under fcfs, and how the others differ from it");
    println!("{:<20}{:>6}{:>8}{:>18}{:>18}", "bidders", "rate", "fcfs", "forecast", "sjf");
    for (bidders, repeats) in [
        ("take turns", [0.1, 0.1]),
        ("random, 80 to 20", [0.8, 0.2]),
        // This chain is calibrated to the accuracy and the shares that the paper reports.
        ("long runs (paper)", [0.93, 0.895]),
    ] {
        for rate in [0.2, 0.6] {
            let runs =
                contest(rate, repeats)?.compare(&policies, ["fcfs", "forecast", "sjf"])?.runs;
            let fcfs = cell(runs[0].figures.mean_wait, None, 1.0);
            let [forecast, sjf] = [&runs[1], &runs[2]].map(|run| match run.wait_difference {
                Some(change) => format!("{:+.4} ± {:.4}", change.mean, change.half_width),
                None => "-".to_owned(),
            });
            println!("{bidders:<20}{rate:>6}{fcfs:>8}{forecast:>18}{sjf:>18}");
        }
    }
    Ok(())
}
