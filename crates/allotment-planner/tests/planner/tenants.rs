//! Shares, limits, priorities and preemption.

use allotment_planner::{JobSpec, MachineSpec, Obstacle, Planner, TenantSpec, WaitReason};

use crate::{job, secs, serve};

type Numbered = Planner<u64, u8>;

fn cluster(machines: u8, gpus: u64) -> Numbered {
    let mut planner = Planner::new();
    (0..machines).for_each(|id| {
        planner.add_machine(id, MachineSpec::new().with_devices("gpu", gpus)).unwrap()
    });
    planner
}

fn task(tenant: &str, seconds: u64, gpus: u64) -> JobSpec<u8> {
    job(seconds).with_tenant(tenant).with_need("gpu", gpus)
}

fn add(planner: &mut Numbered, ids: std::ops::Range<u64>, spec: &JobSpec<u8>) {
    ids.for_each(|id| planner.add_job(id, spec.clone()).unwrap());
}

/// The jobs that are preempted, and those that start.
fn decide(planner: &mut Numbered, now: u64) -> [Vec<u64>; 2] {
    let dispatch = planner.dispatch(secs(now));
    [dispatch.preempted, dispatch.started].map(|all| all.iter().map(|it| it.job).collect())
}

#[test]
fn shares_divide_the_dominant_resource_and_idle_ones_are_lent() {
    let mut planner = cluster(1, 8);
    planner.set_tenant("large", TenantSpec::new().with_share(3));
    planner.set_tenant("idle", TenantSpec::new().with_share(9));
    add(&mut planner, 0..20, &task("small", 1, 1));
    add(&mut planner, 20..40, &task("large", 100, 1));
    decide(&mut planner, 0);
    let stats = planner.stats();
    let figures = ["idle", "large", "small"]
        .map(|name| (stats.tenants[name].running, stats.tenants[name].entitled));
    assert_eq!(figures, [(0, 0.0), (6, 0.75), (2, 0.25)]);
    let gpu = stats.resources["gpu"];
    assert_eq!((gpu.capacity, gpu.used, gpu.wanted, stats.ready), (8.0, 8.0, 32.0, 32));
}

#[test]
fn a_flood_does_not_make_another_tenant_wait_however_old_it_is() {
    for gpus in [1, 4] {
        let mut planner = cluster(1, gpus).with_patience(secs(0));
        add(&mut planner, 0..100, &task("flood", 10, 1));
        planner.add_job(100, task("other", 50, 1).with_release(secs(95))).unwrap();
        assert_eq!(serve(&mut planner, 0, crate::as_estimated)[&100].start, secs(100));
    }
}

#[test]
fn a_tenant_gains_no_share_by_understating_its_run_times() {
    for gpus in [1, 3] {
        let mut planner = cluster(1, gpus);
        add(&mut planner, 0..100, &task("honest", 100, 1));
        add(&mut planner, 100..200, &task("liar", 0, 1));
        let starts = serve(&mut planner, 0, |_| secs(100));
        let early = starts.values().filter(|it| it.start < secs(12_000 / gpus));
        let taken = early.filter(|it| it.job >= 100).count();
        assert!((55..=65).contains(&taken), "{taken} of 120");
    }
}

#[test]
fn a_limit_holds_and_leaves_the_rest_to_others() {
    let mut planner = cluster(2, 4);
    planner.set_tenant("capped", TenantSpec::new().with_limit("gpu", 3));
    planner.set_tenant("single", TenantSpec::new().with_max_running(1));
    add(&mut planner, 0..300, &task("capped", 1, 2));
    add(&mut planner, 300..302, &task("single", 1, 1));
    add(&mut planner, 302..310, &task("free", 999, 1));
    planner.add_job(310, task("capped", 1, 2).with_nodes(2)).unwrap();
    let left_out = planner.dispatch(secs(0)).left_out;
    assert!(matches!(left_out[0].reason, Obstacle::BeyondLimit { limit: 3, .. }));
    assert_eq!(
        ["capped", "single", "free"].map(|name| planner.stats().tenants[name].running),
        [1, 1, 5]
    );
    assert_eq!(
        planner.explain(&1, secs(0)).unwrap().reason,
        WaitReason::TenantLimit(Some("gpu".into()))
    );
}

#[test]
fn a_plan_keeps_a_limit_too() {
    let mut planner = cluster(1, 8);
    planner.set_tenant("capped", TenantSpec::new().with_limit("gpu", 2));
    add(&mut planner, 0..6, &task("capped", 10, 1));
    assert_eq!(planner.replan(secs(0), &Default::default()).makespan(), secs(30));
}

#[test]
fn a_wide_job_starts_although_small_ones_never_stop_coming() {
    for (rival, limit) in [("own", 8), ("other", 8), ("own", 4)] {
        let mut planner = cluster(2, 4);
        planner.set_tenant("own", TenantSpec::new().with_limit("gpu", limit));
        let mut running = Vec::new();
        let start = (0..400).find(|&now| {
            running.retain(|&(job, end)| end > now || planner.finish(&job).is_err());
            planner.add_job(now, task(rival, 3, 1)).unwrap();
            if now == 5 {
                planner.add_job(1000, task("own", 20, limit / 2).with_nodes(2)).unwrap();
            }
            let [_, started] = decide(&mut planner, now);
            running.extend(started.iter().map(|&job| (job, now + 3)));
            started.contains(&1000)
        });
        assert!(start.is_some(), "among the jobs of {rival}, with a limit of {limit}");
    }
}

#[test]
fn a_priority_beats_weight_age_and_share() {
    let mut planner = cluster(1, 1).with_patience(secs(0));
    planner.add_job(0, task("a", 1, 1).with_weight(1000).with_deadline(secs(1))).unwrap();
    planner.set_tenant("b", TenantSpec::new().with_share(0));
    planner.add_job(1, task("b", 999, 1).with_priority(1)).unwrap();
    assert_eq!(decide(&mut planner, 0)[1], [1]);
}

#[test]
fn the_fewest_and_cheapest_victims_make_room_and_keep_their_age() {
    let mut planner = cluster(1, 8);
    for (id, gpus) in (0..).zip([2, 2, 1, 1]) {
        planner.add_job(id, task("", 999, gpus).preemptible()).unwrap();
        decide(&mut planner, id);
    }
    planner.add_job(4, task("", 999, 2)).unwrap();
    planner.add_job(5, task("", 999, 2).with_release(secs(5))).unwrap();
    decide(&mut planner, 4);
    planner.add_job(6, task("", 9, 7).with_priority(1)).unwrap();
    assert_eq!(decide(&mut planner, 5), [[0_u64; 0]; 2]);
    planner.update_job(&6, task("", 9, 2).with_priority(1)).unwrap();
    assert_eq!(decide(&mut planner, 6), [[1], [6]]);
    planner.finish(&6).unwrap();
    assert_eq!(decide(&mut planner, 15), [vec![], vec![1]]);
}

#[test]
fn a_tenant_takes_back_its_share_and_no_more() {
    let mut planner = cluster(1, 12);
    add(&mut planner, 0..12, &task("borrower", 999, 1).preemptible());
    decide(&mut planner, 0);
    add(&mut planner, 12..24, &task("owner", 999, 2).preemptible());
    assert_eq!(decide(&mut planner, 1).map(|jobs| jobs.len()), [6, 3]);
    assert_eq!(decide(&mut planner, 2), [[0_u64; 0]; 2]);
}
