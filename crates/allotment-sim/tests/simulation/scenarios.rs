//! Scenario files.

use allotment_sim::{
    Arrivals, Batching, Bids, Comparison, Distribution, Grid, Machines, Predictor, Scenario,
    Simulation, Site, Tenant, Workload,
};

use crate::common::{policies, records, run};

const VERSION_1: &str = include_str!("../data/scenario-v1.toml");

fn outcome(simulation: &Simulation) -> Comparison {
    let mut comparison = simulation.compare(&policies(), ["round-robin", "greedy"]).unwrap();
    comparison.runs.iter_mut().for_each(|run| run.deciding_seconds = 0.0);
    comparison
}

fn outcome_of(text: impl AsRef<[u8]>) -> Comparison {
    outcome(&Scenario::parse("s.toml", text).unwrap().simulation().unwrap())
}

fn error_of(text: impl AsRef<[u8]>) -> String {
    let checked = Scenario::parse("s.toml", text).and_then(|it| it.policies(&policies()).map(drop));
    checked.unwrap_err().to_string()
}

fn version_1_in_code() -> Simulation {
    let machines = Machines::new(2).with_slots(2).with_speed(0.5).with_speed_for("a.b", 2.0);
    let machines = machines.with_window(0.0, 9.0).with_window(12.0, None);
    let near = Site::new("near", [machines.with_switch_time(0.2).with_failures(30.0, 2.0)]);
    let grid = Grid::new([
        near.with_link(0.1, 10.0).with_horizon(5.0).with_predictor(Predictor::noisy(0.3)),
        Site::new("far", [Machines::new(1)]).with_predictor(Predictor::requested()),
        Site::new("new", [Machines::new(1).with_window(5.0, None)])
            .with_predictor(Predictor::learned()),
    ]);
    let tenants = [
        Tenant::new("a.b", Distribution::lognormal(2.0, 1.0))
            .with_arrivals(Arrivals::bursty(0.5, 3.0, 5.0))
            .with_data(Distribution::uniform(1.0, 2.0))
            .with_request(Distribution::pareto(2.0, 3.0))
            .with_deadline(2.0, 1.5)
            .with_home("near"),
        Tenant::new("c", Distribution::weibull(1.0, 2.0))
            .with_arrivals(Arrivals::regular(4.0))
            .with_data(Distribution::constant(3.0)),
        Tenant::new("d", Distribution::gamma(3.0, 0.5)).with_data(Distribution::exponential(1.0)),
    ];
    let bids = Bids::new(Arrivals::poisson(1.0)).after("c", [("c", 1.0), ("d", 3.0)]);
    let workload = Workload::contested(60, tenants, bids.after("d", [("c", 1.0)]));
    let batching = Batching::every(2.0).with_max_jobs(16).with_work_per_job(1000).with_replans(1);
    (Simulation::new(grid.unwrap(), workload.unwrap()).unwrap())
        .with_seed(7)
        .with_replications(2)
        .with_confidence(0.9)
        .with_retries(5)
        .with_quantum(1.5)
        .with_slowdown_floor(0.5)
        .with_delay_threshold(4.0)
        .with_batching(batching.with_drop_late(true).with_tick(0.01))
}

#[test]
fn version_1_keeps_its_meaning() {
    let read = outcome_of(VERSION_1);
    assert_eq!(read, outcome(&version_1_in_code()));
    // As first released: a seed must keep its meaning too.
    assert_eq!(read.runs[0].makespan, Some(35.7710549875));
}

#[test]
fn windows_editors_change_nothing() {
    let crlf = format!("\u{FEFF}{}", VERSION_1.replace('\n', "\r\n"));
    let little: Vec<u8> = crlf.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = crlf.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [crlf.into_bytes(), little, big] {
        assert_eq!(outcome_of(bytes), outcome_of(VERSION_1));
    }
}

#[test]
fn a_mistake_is_named_by_file_and_line() {
    for (right, wrong, message) in [
        ("version = 1", "version = 2\nnew = 1", "version: is 2, and this release reads version 1"),
        ("seed = 7", "sede = 7", "unknown key `sede`"),
        ("seed = 7", "seed = -7", "expected a whole number from 0"),
        ("seed = 7", "seed = ", ""),
        ("confidence = 0.9", "confidence = 90", "confidence: must be above 0 and below 1, not 90"),
        ("\"round-robin\"]", "\"lifo\"]", "policies[1]: unknown policy `lifo`; choose from fcfs"),
        ("\"round-robin\"]", "\"fcfs\"]", "policies[1]: `fcfs` is named twice"),
        ("period = 2", "period = 0", "batching.period: must be 1e-9 to 1e15, not 0"),
        ("sigma = 0.3", "sigma = nan", "site[0].predictor.sigma: must be 0 to 3, not NaN"),
        ("\"requested\"", "\"requested\", sigma = 1", "unknown key `sigma`"),
        ("count = 2", "count = 9999999999", "site[0].machines[0].count: must be 1 to 1048576"),
        ("speed = 0.5", "speed = \"fast\"", "expected a number"),
        ("\"a.b\" = 2", "\"a.x\" = 2", "speed_for.a.x: no tenant is named `a.x`"),
        ("\"a.b\" = 2", "\"a.b\" = 0", "speed_for.a.b: must be"),
        ("from = 12", "from = 8", "windows[1]: must start after the window before it has ended"),
        ("[{ from = 5 }]", "[]", "site[2].machines[0].windows: is empty"),
        ("name = \"far\"", "name = \"near\"", "site[1].name: `near` is used twice"),
        ("\"weibull\"", "\"normal\"", "unknown kind `normal`"),
        ("mean = 3, cv = 0.5", "mean = 3", "missing key `cv`"),
        ("peak_rate = 5", "peak_rate = 0.1", "tenant[0].arrivals.peak_rate: must be 0.5 to"),
        ("home = \"near\"", "home = \"moon\"", "tenant[0].home: no site is named `moon`"),
        ("after.d = { c", "after.d = { e", "bids.after.d: no tenant is named `e`"),
    ] {
        let line = 1 + VERSION_1.lines().position(|line| line.contains(right)).unwrap();
        let error = error_of(VERSION_1.replacen(right, wrong, 1));
        assert!(
            error.starts_with(&format!("s.toml:{line}: ")) && error.contains(message),
            "{error}"
        );
    }
}

#[test]
fn a_file_that_is_no_scenario_is_refused() {
    assert_eq!(error_of(""), "s.toml:1: version: is missing: begin the file with `version = 1`");
    assert_eq!(error_of("version = 1"), "s.toml:1: site: needs at least one site");
    assert!(error_of(b"version = 1\n# caf\xE9").starts_with("s.toml:2: this is not UTF-8"));
    assert!(error_of("#".repeat(2 << 20)).ends_with("at most 1 MiB long"));
    assert!(
        error_of(format!("version = 1\na = {}", "[".repeat(100_000))).starts_with("s.toml:2: ")
    );
    let missing = Scenario::read("no/such.toml").unwrap_err();
    assert!(missing.to_string().starts_with("cannot read no/such.toml: "));
}

#[test]
fn a_scenario_without_tenants_takes_a_log() {
    let text = "version = 1\nsite = [{ name = 'a', machines = [{ speed = 2 }] }]\n";
    let scenario = Scenario::parse("s.toml", text).unwrap();
    assert!(scenario.simulation().unwrap_err().to_string().ends_with("or give a log"));
    let log = Workload::from_records(records(&[(0.0, 8.0)])).unwrap();
    assert_eq!(run(&scenario.simulation_of(log).unwrap(), "fcfs").makespan, Some(4.0));
    assert!(error_of(format!("{text}quantum = -1")).starts_with("s.toml:3: quantum: "));
}

#[test]
fn the_bundled_scenarios_run() {
    for name in Scenario::bundled_names() {
        let simulation =
            Scenario::bundled(name).unwrap().simulation().unwrap().with_replications(1);
        assert_eq!(run(&simulation, "greedy").figures.completed, simulation.workload().job_count());
    }
    assert!(Scenario::bundled("mesh").unwrap_err().to_string().ends_with("grid, contested"));
}

#[test]
fn a_message_spells_out_the_control_characters_of_a_name() {
    let error = error_of(VERSION_1.replacen("home = \"near\"", "home = \"\\u001b[2J\"", 1));
    assert!(error.ends_with("no site is named `\\u{1b}[2J`"), "{error:?}");
}
