//! `allotment run --on slurm`, on the cluster of `scripts/slurm-cluster`. The tests are skipped
//! unless `ALLOTMENT_TEST_SLURM` names its folder.

#[cfg(unix)]
mod cluster;
#[cfg(unix)]
#[path = "../program/run/support.rs"]
mod support;
#[cfg(unix)]
mod trials;

#[cfg(unix)]
use cluster::Folder;

#[cfg(unix)]
fn main() {
    use libtest_mimic::{Arguments, Completion, Trial};

    let trial = |&(name, test): &(&str, fn())| {
        Trial::ignorable_test(name, move || {
            if cluster::home().is_none() {
                return Ok(Completion::ignored_with("it needs Slurm; see docs/slurm.md"));
            }
            test();
            Ok(Completion::Completed)
        })
    };
    libtest_mimic::run(&Arguments::from_args(), trials::ALL.iter().map(trial).collect()).exit();
}

#[cfg(not(unix))]
fn main() {}
