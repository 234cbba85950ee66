//! Times fits and predictions: `allotment-forecast-benches [PYTHON]`.
//!
//! The feature `peers` adds linfa-logistic and smartcore. A Python with scikit-learn adds that.

#[cfg(feature = "peers")]
mod peers;
mod predictions;
mod scikit;
mod task;

use allotment_forecast_examples::Process;
use allotment_logistic::Regression;

use crate::task::{Run, Task, fastest};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let python = std::env::args().nth(1);
    predictions::print()?;
    let [two, .., five] = Process::INDEPENDENT;
    for (name, process, rows) in [
        ("Markov chain", Process::MARKOV, 1000),
        ("independent histories", two, 1000),
        ("independent histories", two, 100_000),
        ("independent histories", five, 1000),
    ] {
        let bids = process.bids(rows, 1);
        let (features, classes) = (bids.rows[0].len(), process.players());
        println!("{rows} x {features}, {classes} classes, {name}");
        let (model, seconds) = fastest(|| Regression::new().fit(&bids.rows, &bids.winners));
        let model = model?;
        let (intercepts, coefficients) = (model.intercepts().into(), model.coefficients().into());
        let ours = Run { name: "allotment".into(), seconds, intercepts, coefficients };
        let task = Task::new(bids.rows, bids.winners, &ours);

        let mut runs = vec![ours];
        #[cfg(feature = "peers")]
        runs.extend([peers::linfa(&task)?, peers::smartcore(&task)?]);
        if let Some(python) = &python {
            runs.extend(scikit::runs(python, &task)?);
        }
        for run in &runs {
            let (ratio, excess) = (run.seconds / seconds, task.excess(run));
            let (name, milliseconds) = (&run.name, run.seconds * 1e3);
            println!("  {name:<30} {milliseconds:10.3} ms {ratio:7.1}x   loss {excess:+.0e}");
        }
    }
    Ok(())
}
