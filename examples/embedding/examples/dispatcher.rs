//! Runs closures on worker threads of different speeds. One worker leaves in the middle of a job,
//! and one job takes far longer than its estimate; the dispatcher replans around both.

use std::collections::BTreeMap;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use allotment::{Budget, JobSpec, MachineSpec, Planner};

/// Shared, since a job runs again if its worker leaves.
type Work = Arc<dyn Fn() -> u64 + Send + Sync>;

/// A job that ends this far from its estimate is worth a new plan.
const TOLERANCE: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
struct Worker {
    name: &'static str,
    speed: f64,
    leaves_after: usize,
}

enum Event {
    Finished { job: usize, result: u64 },
    Panicked { job: usize },
    Left { worker: &'static str },
}

impl Worker {
    fn serve(self, inbox: Receiver<(usize, Work)>, events: Sender<Event>) {
        for (done, (job, work)) in inbox.into_iter().enumerate() {
            if done == self.leaves_after {
                _ = events.send(Event::Left { worker: self.name });
                return;
            }
            let started = Instant::now();
            let Ok(result) = catch_unwind(AssertUnwindSafe(|| work())) else {
                _ = events.send(Event::Panicked { job });
                continue;
            };
            // Stands in for slower hardware.
            thread::sleep(started.elapsed().mul_f64(1.0 / self.speed - 1.0));
            _ = events.send(Event::Finished { job, result });
        }
    }
}

/// Runs every job, given with its estimate, and returns the results by position.
fn dispatch(
    workers: &[Worker],
    jobs: &[(Duration, Work)],
) -> Result<BTreeMap<usize, u64>, Box<dyn Error>> {
    let mut planner = Planner::new();
    let (report, events) = mpsc::channel();
    let mut inboxes = BTreeMap::new();
    for &worker in workers {
        let ((sender, inbox), report) = (mpsc::channel(), report.clone());
        thread::spawn(move || worker.serve(inbox, report));
        inboxes.insert(worker.name, sender);
        planner.add_machine(worker.name, MachineSpec::new().with_speed(worker.speed))?;
    }
    for (job, (estimate, _)) in jobs.iter().enumerate() {
        planner.add_job(job, JobSpec::new(*estimate))?;
    }

    let (origin, budget) = (Instant::now(), Budget::time(Duration::from_millis(2)));
    let (mut results, mut expected_ends) = (BTreeMap::new(), BTreeMap::new());
    let mut news = Some("start".to_owned());
    while !planner.is_idle() {
        if let Some(news) = news {
            let plan = planner.replan(origin.elapsed(), &budget);
            println!("{:>6.0?}  {news}: {:.0?} to go", plan.now(), plan.makespan());
            if let Some(left_out) = plan.left_out().first() {
                return Err(left_out.to_string().into());
            }
            let running = plan.assignments().iter().filter(|entry| entry.running);
            expected_ends = running.map(|entry| (entry.job, entry.end)).collect();
        }
        for (worker, inbox) in &inboxes {
            if let Some(next) = planner.start_next(worker, origin.elapsed())? {
                inbox.send((next.job, Arc::clone(&jobs[next.job].1)))?;
                expected_ends.insert(next.job, next.end);
            }
        }
        let first_end = expected_ends.values().min().copied().unwrap_or_default();
        news = match events.recv_timeout((first_end + TOLERANCE).saturating_sub(origin.elapsed())) {
            Ok(Event::Finished { job, result }) => {
                planner.finish(&job)?;
                results.insert(job, result);
                let early = expected_ends.remove(&job) > Some(origin.elapsed() + TOLERANCE);
                early.then(|| format!("job {job} ended early"))
            }
            Ok(Event::Panicked { job }) => return Err(format!("job {job} panicked").into()),
            Ok(Event::Left { worker }) => {
                inboxes.remove(worker);
                Some(format!("{worker} left with jobs {:?}", planner.remove_machine(worker)?))
            }
            Err(_) => Some("a job overran".to_owned()),
        };
    }
    Ok(results)
}

const WORKERS: [Worker; 3] = [
    Worker { name: "fast", speed: 1.0, leaves_after: usize::MAX },
    Worker { name: "slow", speed: 0.5, leaves_after: usize::MAX },
    Worker { name: "spot", speed: 1.0, leaves_after: 1 },
];

/// Job `n` squares `n`, slowly. Job 3 takes ten times its estimate.
fn squares() -> Vec<(Duration, Work)> {
    let job = |n: u64| {
        let estimate = Duration::from_millis(10 + n * 7 % 30);
        let work: Work = Arc::new(move || {
            thread::sleep(estimate * if n == 3 { 10 } else { 1 });
            n * n
        });
        (estimate, work)
    };
    (0..20).map(job).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let results = dispatch(&WORKERS, &squares())?;
    println!("{} results, which add up to {}", results.len(), results.values().sum::<u64>());
    Ok(())
}

#[test]
fn every_job_gives_its_result() {
    let results = dispatch(&WORKERS, &squares()).unwrap();
    assert!(results.into_values().eq((0..20).map(|n| n * n)));
}

#[test]
fn losing_the_last_worker_is_an_error() {
    let error = dispatch(&WORKERS[2..], &squares()).unwrap_err();
    assert!(error.to_string().contains("may run on no machine"), "{error}");
}

#[test]
fn a_job_that_panics_is_an_error() {
    let error = dispatch(&WORKERS, &[(TOLERANCE, Arc::new(|| panic!("on purpose")))]).unwrap_err();
    assert_eq!(error.to_string(), "job 0 panicked");
}
