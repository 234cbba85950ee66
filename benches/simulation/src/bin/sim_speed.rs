//! Jobs a second of CPU time, and how time and memory grow with the number of jobs.

use allotment_sim::{Distribution, SimError};
use allotment_simulation_benches::{figures, queue};
use cpu_time::ProcessTime;

/// The best of three runs.
fn seconds(servers: usize, load: f64, policy: &str, jobs: u64) -> Result<f64, SimError> {
    let simulation = queue(servers, load, Distribution::exponential(1.0), jobs)?;
    (0..3).try_fold(f64::INFINITY, |best, _| {
        let started = ProcessTime::now();
        assert_eq!(figures(&simulation, policy)?.completed, jobs);
        Ok(best.min(started.elapsed().as_secs_f64()))
    })
}

/// Of the process so far, where Linux tells it.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().to_owned())
}

fn main() -> Result<(), SimError> {
    println!("policy  servers  load  jobs/s at 5M  time, 5M over 0.5M  peak memory at 0.5M, 5M");
    // The overloaded queue comes last, since its backlog raises the peak for good.
    for (policy, servers, load) in [
        ("fcfs", 1, 0.8),
        ("fcfs", 16, 0.8),
        ("fcfs", 1024, 0.8),
        ("sjf", 16, 0.8),
        ("fcfs", 16, 1.2),
    ] {
        let (few, memory_of_few) = (seconds(servers, load, policy, 500_000)?, peak_memory());
        let (many, memory_of_many) = (seconds(servers, load, policy, 5_000_000)?, peak_memory());
        let memory = memory_of_few.zip(memory_of_many).map(|(few, many)| format!("{few}, {many}"));
        println!(
            "{policy:<6}{servers:>9}{load:>6}{:>13.2}M{:>20.1}  {}",
            5.0 / many,
            many / few,
            memory.as_deref().unwrap_or("unknown")
        );
    }
    Ok(())
}
