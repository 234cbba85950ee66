//! Figures, progress, cancelling and errors.

use allotment_core::CancelFlag;
use allotment_sim::{
    Arrivals, Distribution, EventLog, Grid, JobRecord, Machines, Policies, SimError, Simulation,
    Tenant, Watch, Workload,
};
use approx::assert_abs_diff_eq;

use crate::common::{one_machine, policies, queue, replay, run, site};

fn small_queue(jobs: u64) -> Simulation {
    queue(1, Distribution::exponential(1.0), jobs)
}

#[test]
fn figures_are_as_defined() {
    let jobs = [("a", 100.0, 20.0), ("b", 100.0, 10.0), ("a", 170.0, 10.0)].into_iter().zip(1..);
    let jobs = jobs.map(|((tenant, at, time), number)| {
        JobRecord::new(number, at, time).with_tenant(tenant).with_deadline(at + 20.0)
    });
    let run = run(&replay([site([Machines::new(1)])], jobs).with_delay_threshold(20.0), "fcfs");
    let all = &run.figures;
    assert_eq!((all.mean_wait, all.max_wait), (Some(20.0 / 3.0), Some(20.0)));
    assert_eq!((all.median_wait, all.p99_wait), (Some(0.0), Some(20.0)));
    assert_eq!((all.mean_response, all.mean_slowdown), (Some(20.0), Some(5.0 / 3.0)));
    assert_eq!((all.with_deadline, all.deadline_misses), (3, 1));
    assert_eq!((run.makespan, all.utilization, run.overhead), (Some(80.0), Some(0.5), Some(0.0)));
    assert_abs_diff_eq!(run.fairness.unwrap(), 0.8, epsilon = 1e-12);
    assert_eq!((all.intervals.mean_wait, run.wait_difference), (None, None));

    let second = &run.tenants[1];
    assert_eq!((&*second.tenant, second.figures.median_wait), ("b", Some(20.0)));
    assert_eq!((second.figures.utilization, second.figures.deadline_misses), (Some(0.125), 1));
    let delay = all.delay.as_ref().unwrap();
    assert_eq!((delay.measured, delay.upper_limit), (1.0 / 3.0, None));
    assert_eq!(delay.withheld.as_deref(), Some("a log is one history, not a random sample"));
}

#[test]
fn no_jobs_give_no_figures() {
    let run = run(&one_machine(&[]).with_delay_threshold(1.0), "greedy");
    let figures = &run.figures;
    assert_eq!([figures.mean_wait, figures.max_wait, figures.p95_wait, run.makespan], [None; 4]);
    assert!(figures.utilization.is_none() && figures.delay.is_none() && run.timeline.is_empty());
}

#[test]
fn many_tenants_leave_the_overall_quantiles() {
    let jobs = (0..300).map(|at| JobRecord::new(at, 0.0, 1.0).with_tenant(at.to_string()));
    let run = run(&replay([site([Machines::new(1)])], jobs), "fcfs");
    assert!((149.0..149.2).contains(&run.figures.median_wait.unwrap()));
    assert_eq!(run.tenants[7].figures.median_wait, None);
}

#[test]
fn the_timeline_adds_up_to_the_run() {
    let run = run(&small_queue(5000), "fcfs");
    assert!((128..=256).contains(&run.timeline.len()));
    assert!(run.timeline.array_windows().all(|[first, next]| first.until == next.from));
    let sum = |level: fn(&allotment_sim::Period) -> f64| {
        run.timeline.iter().map(|period| level(period) * (period.until - period.from)).sum::<f64>()
    };
    let busy = run.figures.utilization.unwrap() * run.makespan.unwrap();
    assert_abs_diff_eq!(sum(|period| period.utilization.unwrap()), busy, epsilon = 1e-6);
    // Little's law.
    assert_abs_diff_eq!(
        sum(|period| period.queue),
        5000.0 * run.figures.mean_wait.unwrap(),
        epsilon = 1e-6
    );
}

#[test]
fn differences_are_paired() {
    let simulation = small_queue(500).with_replications(5);
    let runs = simulation.compare(&policies(), ["fcfs", "forecast", "sjf"]).unwrap().runs;
    let same = runs[1].wait_difference.unwrap();
    assert_eq!((same.mean, same.half_width), (0.0, 0.0));
    assert!(runs[0].figures.intervals.mean_wait.unwrap().half_width > 0.0);
    assert!(runs[2].response_difference.unwrap().high() < 0.0);
    assert_eq!(runs[2].figures.submitted, 2500);
}

#[test]
fn an_overloaded_queue_gets_no_delay_limit() {
    let overloaded = queue(1, Distribution::exponential(2.0), 20_000).with_delay_threshold(5000.0);
    let delay = run(&overloaded, "fcfs").figures.delay.unwrap();
    assert!(delay.upper_limit.is_none() && delay.withheld.is_some(), "{delay:?}");
}

#[test]
fn progress_rises_to_its_total_and_cancelling_stops_it() {
    let simulation = small_queue(3000).with_replications(2);
    let mut seen = Vec::new();
    let watch = Watch::new().on_progress(|progress| seen.push((progress.done, progress.total)));
    simulation.compare_watched(&policies(), ["fcfs", "sjf"], watch).unwrap();
    assert!(seen.is_sorted() && seen.len() > 12 && seen.ends_with(&[(12_000, 12_000)]));

    let flag = CancelFlag::new();
    let watch = Watch::new().with_cancel(flag.clone()).on_progress(|_| flag.cancel());
    let endless = small_queue(1_000_000_000_000).compare_watched(&policies(), ["fcfs"], watch);
    assert!(matches!(endless, Err(SimError::Cancelled)));
}

#[test]
fn the_event_log_is_csv() {
    let job = JobRecord::new(7, 0.25, 1.0).with_tenant("a, b");
    let mut bytes = Vec::new();
    let mut log = EventLog::new(&mut bytes).unwrap();
    let watch = Watch::new().on_event(|event| log.write(event));
    replay([site([Machines::new(1)])], [job]).compare_watched(&policies(), ["sjf"], watch).unwrap();
    log.finish().unwrap();
    let expected = "policy,replication,time,event,job,tenant,site,machine,slot\n\
                    sjf,0,0,join,,,site,0,\n\
                    sjf,0,0.25,arrive,7,\"a, b\",,,\n\
                    sjf,0,0.25,start,7,\"a, b\",site,0,0\n\
                    sjf,0,1.25,finish,7,\"a, b\",site,0,0\n";
    assert_eq!(String::from_utf8(bytes).unwrap(), expected);

    let full = Watch::new().on_event(|_| Err(std::io::Error::other("disk full")));
    let error = small_queue(9).compare_watched(&policies(), ["sjf"], full).unwrap_err();
    assert_eq!(error.to_string(), "cannot write the event log: disk full");
}

#[test]
fn bad_settings_are_named() {
    let error = |simulation: Simulation, names: &[&str]| {
        simulation.compare(&Policies::new(), names).unwrap_err().to_string()
    };
    let plain = || small_queue(1);
    assert!(error(plain(), &["lifo"]).starts_with("unknown policy `lifo`; choose from fcfs, "));
    assert_eq!(error(plain(), &["sjf", "sjf"]), "policies: `sjf` is named twice");
    assert_eq!(error(plain(), &[]), "policies: name at least one policy");
    assert!(error(plain().with_quantum(f64::NAN), &["sjf"]).starts_with("quantum: must be"));
    assert!(error(plain().with_replications(0), &["sjf"]).starts_with("replications: must be"));
    let record = Workload::from_records([JobRecord::new(5, 0.0, -1.0)]).unwrap_err();
    assert_eq!(record.to_string(), "job 5, run time: must be 0 to 1e15, not -1");
    assert!(Grid::identical(0).is_err() && Grid::identical(usize::MAX).is_err());
}

#[test]
fn a_new_tenant_leaves_the_jobs_of_the_others_alone() {
    let tenant = |name| Tenant::new(name, Distribution::exponential(1.0));
    let first = tenant("a").with_arrivals(Arrivals::poisson(1.0));
    let second = tenant("b").with_arrivals(Arrivals::regular(10.0));
    let response = |workload: Result<Workload, SimError>| {
        let simulation = Simulation::new(Grid::identical(50).unwrap(), workload.unwrap()).unwrap();
        let figures = run(&simulation, "fcfs").tenants.remove(0).figures;
        (figures.completed, figures.mean_response)
    };
    let together = response(Workload::generated(500, [first.clone(), second]));
    assert_eq!(response(Workload::generated(together.0, [first])), together);
}

#[test]
fn a_simulation_can_cross_threads() {
    fn is_shared<T: Send + Sync>(value: T) -> T {
        value
    }
    let (simulation, policies) = is_shared((small_queue(10), policies()));
    let comparison = std::thread::spawn(move || simulation.compare(&policies, ["greedy"])).join();
    assert_eq!(comparison.unwrap().unwrap().runs[0].figures.completed, 10);
}

#[cfg(feature = "serde")]
#[test]
fn a_comparison_serializes_with_flat_keys() {
    let comparison = one_machine(&[(0.0, 2.0), (0.0, 2.0)]).compare(&policies(), ["fcfs"]).unwrap();
    let json = serde_json::to_value(comparison).unwrap();
    let expected = serde_json::json!({
        "policy": "fcfs", "submitted": 2, "completed": 2, "dropped": 0,
        "mean_wait": 1.0, "max_wait": 2.0, "makespan": 4.0, "utilization": 1.0,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&json["runs"][0][key], value, "{key}");
    }
    assert_eq!(json["runs"][0]["tenants"][0]["mean_wait"], 1.0);
}
