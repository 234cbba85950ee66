//! A provider's three questions: who is next, what share does each tenant need, and what delay
//! can be promised?

use std::error::Error;

use allotment_forecast_examples::markov_chain;
use allotment_logistic::{Backtest, ForecastOptions, Forecaster};
use allotment_stats::DelayQuery;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn main() -> Result<(), Box<dyn Error>> {
    // Stand-ins for the provider's own records.
    let tenant = |player: usize| ["batch", "web"][player].to_owned();
    let winners: Vec<String> = markov_chain(5000, 1).into_iter().map(tenant).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let waits: Vec<f64> = (0..2000).map(|_| -20.0 * random.random::<f64>().ln()).collect();

    let options = ForecastOptions::new().online(true);
    let evaluation = Backtest::new(options).run(&winners)?;
    println!("accuracy {:.3}, shares {:.3?}", evaluation.accuracy, evaluation.shares);
    evaluation.warnings.iter().for_each(|warning| println!("warning: {warning}"));

    let saved = serde_json::to_string(&options.fit(&winners)?)?;
    let mut forecaster: Forecaster<String> = serde_json::from_str(&saved)?;
    forecaster.observe(&"reports".to_owned())?;
    for (tenant, probability) in forecaster.probabilities() {
        println!("{tenant} is next with probability {probability:.3}");
    }

    let report = DelayQuery::new(100.0).report(&waits)?;
    println!("at 95% confidence, at most {:.2}% of waits reach 100 ms", 100.0 * report.upper_limit);
    report.warnings.iter().for_each(|warning| println!("warning: {warning}"));
    Ok(())
}
