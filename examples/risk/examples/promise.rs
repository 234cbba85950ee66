//! Learns run times, plans for the earliest promise, and says how sure a later time is.

use allotment::risk::{Estimator, JobProfile, RiskModel, UncertainJob};
use allotment::{Budget, Job, Machine, Problem, Solver};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut estimator = Estimator::new();
    let nights = [(300.0, 95.0), (310.0, 130.0), (295.0, 80.0), (320.0, 105.0), (290.0, 110.0)];
    for (night, (build, test)) in (0..).zip(nights) {
        estimator.learn(JobProfile::new("build").with_run(night), build)?;
        estimator.learn(JobProfile::new("test").with_run(night), test)?;
    }

    let mut batch = Problem::builder(vec![Machine::new(); 4]);
    let jobs = ["build", "build", "test"].map(JobProfile::new).repeat(4);
    for &job in &jobs {
        let estimate = estimator.estimate(job).ok_or("no history")?;
        batch.add_job(Job::with_duration(estimate.mean.ceil() as u64));
    }

    let jobs = jobs.into_iter().map(UncertainJob::new);
    let model = RiskModel::from_history(&estimator, jobs).with_confidence(0.95);
    let problem = batch.build()?;
    let outcome = model.plan(&problem, &Solver::new(), &Budget::work(50_000_000))?;
    let risk = model.assess(&problem, outcome.schedule())?;
    println!("planned to end at {} s", outcome.makespan());
    println!("95% certain to end by {} s", risk.promise().ok_or("no promise")?.ceil());
    println!("{:.0}% certain to end by 900 s", (100.0 * risk.chance_by(900.0).at_least()).floor());
    Ok(())
}
