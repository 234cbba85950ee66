//! Plugs in two policies and compares them with the built-in ones: earliest deadline first, which is
//! one line, and fair share, which keeps a queue for each tenant.

use std::collections::VecDeque;

use allotment_sim::{Cluster, Job, Policies, Policy, Scenario, Setup, SimError, Time};
use allotment_simulation_examples::{cell, print_table};

#[derive(Default)]
struct Account {
    queue: VecDeque<Job>,
    used: Time,
}

/// Serves the waiting tenant that has had the least slot time so far.
struct FairShare {
    accounts: Vec<Account>,
}

impl FairShare {
    fn new(setup: &Setup<'_>) -> Self {
        Self { accounts: setup.tenants().iter().map(|_| Account::default()).collect() }
    }

    fn neediest(&mut self) -> Option<&mut Account> {
        let waiting = self.accounts.iter_mut().filter(|account| !account.queue.is_empty());
        waiting.min_by_key(|account| account.used)
    }
}

impl Policy for FairShare {
    fn enqueue(&mut self, job: Job) {
        self.accounts[job.tenant()].queue.push_back(job);
    }

    fn decide(&mut self, cluster: &mut Cluster) -> Result<(), SimError> {
        while let Some(account) = self.neediest()
            && let Some(slot) = cluster.best_idle_slot(&account.queue[0])
            && let Some(job) = account.queue.pop_front()
        {
            account.used += cluster.predicted_time(&job, slot).unwrap_or_default();
            cluster.start(job, slot)?;
        }
        Ok(())
    }
}

fn main() -> Result<(), SimError> {
    let policies = Policies::new()
        .with_priority("deadline", |job| (job.deadline().is_none(), job.deadline()))
        .with("fair-share", FairShare::new);
    let simulation = Scenario::bundled("grid")?.simulation()?;
    let comparison = simulation.compare(&policies, ["fcfs", "sjf", "deadline", "fair-share"])?;
    print_table(&comparison);

    println!("\nMean wait of each tenant");
    for run in &comparison.runs {
        let waits = run.tenants.iter().map(|own| {
            let wait = cell(own.figures.mean_wait, own.figures.intervals.mean_wait, 1.0);
            format!("{:>12} {wait:<12}", own.tenant)
        });
        println!("{:<12}{}", run.policy, waits.collect::<String>().trim_end());
    }
    Ok(())
}
