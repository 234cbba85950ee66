//! Backtests the forecasters on histories or SWF logs: `logs TOP FILE...`, where TOP is a number
//! of players or `all`.

use std::error::Error;
use std::time::Instant;

use allotment_io::{History, open_input};
use allotment_logistic::{Backtest, ForecastOptions, Model};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [top, paths @ ..] = &arguments[..] else {
        return Err("usage: logs TOP FILE..., where TOP is a number of players or `all`".into());
    };
    let top = if top == "all" { usize::MAX } else { top.parse()? };
    for path in paths {
        let history = History::read(open_input(path)?)?;
        println!("{path}\n  {:<18} accuracy  log-loss  seconds", "");
        let mut last = None;
        for (name, options) in [
            ("paper", ForecastOptions::new().model(Model::Paper)),
            ("shared", ForecastOptions::new()),
            ("shared, online", ForecastOptions::new().online(true)),
        ] {
            let start = Instant::now();
            match Backtest::new(options).top(top).run(history.winners()) {
                Ok(found) => {
                    let (accuracy, loss) = (found.accuracy, found.log_loss);
                    let seconds = start.elapsed().as_secs_f64();
                    println!("  {name:<18} {accuracy:8.4}  {loss:8.4}  {seconds:7.2}");
                    last = Some(found);
                }
                Err(error) => println!("  {name:<18} {error}"),
            }
        }
        if let Some(found) = last {
            let (majority, again) = (found.baselines.majority, found.baselines.last_winner);
            for (name, score) in [("last winner again", again), ("majority", majority)] {
                println!("  {name:<18} {:8.4}  {:8.4}", score.accuracy, score.log_loss);
            }
            println!("  {} players, {} rounds", found.shares.len(), found.rounds);
        }
    }
    Ok(())
}
