//! Prints the tables of Kumar et al. beside measured values. Given a folder, it also draws their
//! three figures there.

mod figures;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use allotment_forecast_examples::{LAGS, Process, TRAINING_SAMPLES, trials};
use allotment_logistic::{Classifier, Regression};
use allotment_stats::{DelayQuery, Summary, Thinning, markov_estimate};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Row = [f64; LAGS];

const SEEDS: u64 = 50;
/// The paper's requests, accuracy and utilisation of C.
const PAPER_RESULTS: [(usize, f64, f64); 3] =
    [(1000, 91.2, 58.0), (5000, 91.08, 60.1), (10_000, 91.52, 59.98)];
/// The paper's requests and their total microseconds.
const PAPER_DELAYS: [(usize, f64); 7] = [
    (10, 25.81),
    (50, 26.13),
    (100, 26.64),
    (500, 119.54),
    (1000, 132.91),
    (5000, 176.97),
    (10_000, 230.48),
];
/// The paper's D_max, in microseconds.
const THRESHOLD: f64 = 1000.0;

/// A figure of the paper beside the one measured here.
#[derive(Clone, Copy)]
struct Pair {
    requests: usize,
    paper: f64,
    measured: f64,
}

impl Pair {
    fn per_request(&self) -> Self {
        let count = self.requests as f64;
        Self { paper: self.paper / count, measured: self.measured / count, ..*self }
    }
}

fn main() -> Result {
    println!("The paper's data is unpublished. The processes below are calibrated to its figures,");
    println!("so a match shows consistency, not confirmation.");
    println!("Percentages are the mean ± standard deviation over {SEEDS} seeds.");
    let shares = two_players("a Markov chain", Process::MARKOV)?;
    two_players("independent histories", Process::INDEPENDENT[0])?;
    more_players()?;

    let bids = Process::MARKOV.bids(TRAINING_SAMPLES + 10_000, 0);
    let start = Instant::now();
    let (rows, winners) = (&bids.rows[..TRAINING_SAMPLES], &bids.winners[..TRAINING_SAMPLES]);
    let model = Regression::new().l2(0.0).fit(rows, winners)?;
    println!("\nTraining: paper 2.404 s, here {:.6} s", start.elapsed().as_secs_f64());
    let matrix = bids.rows[TRAINING_SAMPLES..].concat();
    let (requests, _) = matrix.as_chunks();
    let delays = delay_table(&model, requests);
    bounds(&model, requests, &delays)?;

    if let Some(folder) = std::env::args_os().nth(1).map(PathBuf::from) {
        figures::draw(&folder, &shares, &delays)?;
        println!("\nThe figures are in {}", folder.display());
    }
    Ok(())
}

fn spread(figure: Summary) -> String {
    let (mean, deviation) = (figure.mean(), figure.std_dev());
    format!("{:.2} ± {:.2}", mean.unwrap_or(f64::NAN), deviation.unwrap_or(f64::NAN))
}

/// Returns the utilisation of C.
fn two_players(name: &str, process: Process) -> Result<Vec<Pair>> {
    println!("\nTwo players, on {name}");
    println!("{:8}{:<39}utilisation of C (D has the rest)", "", "accuracy");
    println!("     n  paper  here          last winner       paper  here          by probability");
    let rows = PAPER_RESULTS.into_iter().map(|(requests, accuracy, paper)| {
        let found = trials(process, requests, SEEDS)?;
        let [here, again, counted, expected] =
            [found.accuracy, found.last_winner, found.predicted_share, found.expected_share]
                .map(spread);
        println!(
            "{requests:6}  {accuracy:.2}  {here}  {again}      {paper:.2}  {counted}  {expected}"
        );
        Ok(Pair { requests, paper, measured: found.predicted_share.mean().ok_or("no trials")? })
    });
    rows.collect()
}

fn more_players() -> Result {
    println!("\nMore players, on independent histories, n = 10000");
    println!("players  paper     accuracy      last winner");
    for &process in &Process::INDEPENDENT[1..] {
        let found = trials(process, 10_000, SEEDS)?;
        let (here, again) = (spread(found.accuracy), spread(found.last_winner));
        println!("{:7}  75 to 80  {here}  {again}", process.players());
    }
    Ok(())
}

fn microseconds(model: &Classifier<usize>, rows: &[Row]) -> f64 {
    let start = Instant::now();
    rows.iter().for_each(|row| _ = black_box(model.predict(black_box(row)).ok()));
    start.elapsed().as_secs_f64() * 1e6
}

fn delay_table(model: &Classifier<usize>, bids: &[Row]) -> Vec<Pair> {
    const RUNS: usize = 51;
    println!("\nTime to predict, in µs (here: the median of {RUNS} runs)");
    println!("        total             per request\n     n   paper     here    paper    here");
    let rows = PAPER_DELAYS.into_iter().map(|(requests, paper)| {
        let rows = &bids[..requests];
        let mut runs = [0.0; RUNS].map(|_| microseconds(model, rows));
        runs.sort_by(f64::total_cmp);
        let total = Pair { requests, paper, measured: runs[RUNS / 2] };
        let (each, measured) = (total.per_request(), total.measured);
        println!(
            "{requests:6}  {paper:6.2}  {measured:7.2}   {:.4}  {:.4}",
            each.paper, each.measured
        );
        total
    });
    rows.collect()
}

fn bounds(model: &Classifier<usize>, bids: &[Row], delays: &[Pair]) -> Result {
    println!("\nThe chance that a prediction takes 1 ms or more");
    let requests: usize = delays.iter().map(|pair| pair.requests).sum();
    for name in ["paper", "here"] {
        let side = |pair: &Pair| if name == "paper" { pair.paper } else { pair.measured };
        let of_means = delays.iter().map(|pair| side(&pair.per_request())).sum::<f64>();
        let of_means = of_means / delays.len() as f64;
        let weighted = delays.iter().map(side).sum::<f64>() / requests as f64;
        for (how, mean) in [("mean of the rows", of_means), ("mean of the requests", weighted)] {
            let bound = markov_estimate(mean, THRESHOLD)?;
            println!("  {name:<5}  {how:<20} {mean:.4} µs, Markov's estimate {bound:.3e}");
        }
    }
    let each: Vec<f64> = bids.chunks(1).map(|row| microseconds(model, row)).collect();
    let report = DelayQuery::new(THRESHOLD).thinning(Thinning::Auto).report(&each)?;
    println!(
        "  here   {} of {} timed singly took that long: at most {:.3e}, at 95% confidence",
        report.exceeded, report.count, report.upper_limit
    );
    report.warnings.iter().for_each(|warning| println!("  warning: {warning}"));
    Ok(())
}
