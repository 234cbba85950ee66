//! How often promises at 95% hold under each kind of noise, and how late they are.
//!
//! Arguments: the number of histories, the number of samples, and the batch: `kinds`, `machines`,
//! `jobs`, `one` or `unnamed`.

#[path = "shared/noises.rs"]
mod noises;
mod shared;

use noises::{Findings, NOISES, Shape, trial};

fn main() -> shared::Result {
    let argument = |at, default: &str| std::env::args().nth(at).unwrap_or(default.to_owned());
    let (histories, samples) = (argument(1, "100").parse()?, argument(2, "4000").parse()?);
    let usual = Shape { jobs: 24, kinds: 4, names_runs: true, names_machines: false };
    let shape = match &*argument(3, "kinds") {
        "kinds" => usual,
        "machines" => Shape { names_machines: true, ..usual },
        "jobs" => Shape { kinds: 24, ..usual },
        "one" => Shape { jobs: 1, kinds: 1, ..usual },
        "unnamed" => Shape { names_runs: false, ..usual },
        other => return Err(format!("there is no batch {other:?}").into()),
    };
    println!("{:26}from 4 and from 20 nights: held, median ratio, mean ratio", "noise");
    for (name, noise) in NOISES {
        print!("{name:26}");
        for nights in [4, 20] {
            let Findings { held, median_ratio, mean_ratio } =
                trial(noise, shape, nights, histories, samples)?;
            print!("{:5.1}% {median_ratio:5.2} {mean_ratio:5.2}    ", 100.0 * held);
        }
        println!();
    }
    Ok(())
}
