//! The time of one prediction for two players. Each computes its score afresh.

use std::hint::black_box;

use allotment_forecast_examples::{Process, markov_chain};
use allotment_logistic::{ForecastOptions, Model, Regression};

use crate::Result;
use crate::task::fastest;

const ROUNDS: usize = 1000;
/// Enough that reading the clock does not count.
const PASSES: usize = 20;

pub(crate) fn print() -> Result {
    println!("two players, 15 lags");
    let bids = Process::MARKOV.bids(ROUNDS, 1);
    let model = Regression::new().fit(&bids.rows, &bids.winners)?;
    time("classifier: predict", |round| _ = black_box(model.predict(&bids.rows[round]).ok()));

    let winners = markov_chain(ROUNDS, 1);
    for (name, options) in [
        ("paper", ForecastOptions::new().model(Model::Paper)),
        ("shared", ForecastOptions::new()),
        ("shared, online", ForecastOptions::new().online(true)),
    ] {
        let mut forecaster = options.fit(&winners)?;
        // A copy for each round, so that the processor cannot learn one history by heart.
        let step = |winner| forecaster.observe(winner).map(|()| forecaster.clone());
        let states = winners.iter().map(step).collect::<std::result::Result<Vec<_>, _>>()?;
        time(&format!("{name}: predict"), |round| _ = black_box(states[round].predict()));
        time(&format!("{name}: observe and predict"), |round| {
            _ = black_box((forecaster.observe(&winners[round]), forecaster.predict()));
        });
    }
    Ok(())
}

fn time(name: &str, mut work: impl FnMut(usize)) {
    let mut pass = |_| (0..ROUNDS).for_each(|round| work(black_box(round)));
    let ((), seconds) = fastest(|| (0..PASSES).for_each(&mut pass));
    println!("  {name:<36} {:8.1} ns", seconds * 1e9 / (PASSES * ROUNDS) as f64);
}
