//! A tokio service that plans on a blocking thread, so the async threads stay free. A client can
//! ask for the best plan so far, and one that goes away stops the search.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use allotment::{Budget, CancelFlag, JobSpec, MachineSpec, Plan, Planner, PlannerError};
use tokio::sync::Mutex;
use tokio::task::{JoinError, spawn_blocking};
use tokio::time::{sleep, timeout};

const LONGEST_SEARCH: Duration = Duration::from_secs(60);

struct Service {
    planner: Arc<Mutex<Planner<u64, u64>>>,
    origin: Instant,
}

/// Dropping a future does not stop the blocking task that it started. This does.
struct CancelOnDrop(CancelFlag);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Service {
    /// Improves the plan until `enough` completes.
    async fn replan(&self, enough: impl Future<Output = ()>) -> Result<Plan<u64, u64>, JoinError> {
        let mut planner = Arc::clone(&self.planner).lock_owned().await;
        let cancel = CancelOnDrop(CancelFlag::new());
        let budget = Budget::time(LONGEST_SEARCH).with_cancel(cancel.0.clone());
        let now = self.origin.elapsed();
        let mut search = spawn_blocking(move || planner.replan(now, &budget));
        tokio::select! {
            plan = &mut search => return plan,
            () = enough => cancel.0.cancel(),
        }
        search.await
    }
}

/// A service with 2000 jobs whose run times depend on which of 16 machines they get.
fn loaded_service() -> Result<Service, PlannerError> {
    let mut planner = Planner::new();
    for machine in 0..16 {
        planner.add_machine(machine, MachineSpec::new())?;
    }
    for job in 0..2000 {
        let micros = move |machine| 1_000_000 + (job + 99_u64).pow(3) * (machine + 7) % 9_999_991;
        planner
            .add_job(job, JobSpec::from_fn(move |&on| Some(Duration::from_micros(micros(on)))))?;
    }
    Ok(Service { planner: Arc::new(Mutex::new(planner)), origin: Instant::now() })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (service, patience) = (loaded_service()?, Duration::from_millis(100));
    if timeout(patience, service.replan(std::future::pending())).await.is_err() {
        println!("the first client went away");
    }
    service.planner.lock().await.add_job(2000, JobSpec::new(Duration::from_secs(5)))?;
    let plan = service.replan(sleep(patience)).await?;
    let (jobs, makespan) = (plan.assignments().len(), plan.makespan());
    println!("the second got {jobs} jobs in {makespan:.1?} ({})", plan.stop_reason());
    Ok(())
}

#[tokio::test]
async fn a_cancelled_search_gives_a_whole_plan_and_frees_the_planner() {
    let service = loaded_service().unwrap();
    assert!(timeout(Duration::ZERO, service.replan(std::future::pending())).await.is_err());
    let plan = timeout(LONGEST_SEARCH / 2, service.replan(async {})).await.unwrap().unwrap();
    assert_eq!(plan.assignments().len(), 2000);
    assert_eq!(plan.stop_reason(), allotment::StopReason::Cancelled);
}
