//! Set-ups, modes, budgets, lags and fixed starts, from the problem to the checked schedule.

use allotment_core::{JobId, Labels, MachineId};
use allotment_io::{
    Batch, Cluster, ReadOptions, WarmStart, check_schedule, read_schedule, write_schedule_csv,
};

use crate::{assert_refused, dealt, read, schedule_json, try_read, written};

pub(crate) const FARM: &str = r#"{"setups": {"*": {"*": 60}, "rust": {"go": 20.5}}, "budgets": {"usd": 10.5},
 "machines": [{"name": "b", "slots": 2, "resources": {"cores": 8}, "tags": ["big"], "setups": {}, "price": 0.34},
              {"name": "a", "slots": 1, "resources": {"cores": 2}, "family": "rust", "busy_until": [1]}],
 "jobs": [{"name": "build", "work": 90, "family": "go", "fixed_start": 21.5, "spends": {"usd": 1}},
          {"name": "lint", "work": 5},
          {"name": "align", "after": [{"job": "build", "lag": 30, "transfer": 10}], "spends": {"usd": 0.5},
           "modes": [{"durations": [400, 500], "spends": {"usd": 8}},
                     {"work": 130, "needs": {"cores": 8}, "requires": ["big"], "spends": {"usd": 11}}]}]}"#;

const PLAN: &str = r#"{"placed": [
 {"job": "align", "machine": "b", "slot": 1, "mode": 0, "start": 141.5, "end": 541.5},
 {"job": "build", "machine": "a", "start": 21.5, "end": 111.5},
 {"job": "lint", "machine": "a", "start": 171.5, "end": 176.5}]}"#;

#[test]
fn every_key_is_read_and_written() {
    let batch = read(FARM);
    let (problem, align) = (batch.problem(), JobId::new(0));
    let modes = problem.modes(align).map(|mode| {
        let times = mode
            .durations()
            .map(|(on, time)| format!("{} on {}", batch.time(time), batch.machine_name(on)));
        let (budget, spent) = mode.spends()[0];
        (times.collect::<Vec<_>>().join(", "), mode.needs()[0].1, batch.spending(budget, spent))
    });
    assert_eq!(
        Vec::from_iter(modes),
        [("500 on a, 400 on b".into(), 1, "8.5".into()), ("130 on b".into(), 8, "11.5".into())]
    );
    assert_eq!([0, 1].map(|at| batch.price(MachineId::new(at))), [None, Some(0.34)]);
    let json = written(|output| batch.write_json(output));
    assert_eq!(read(&json), batch, "{json}");
}

#[test]
fn each_rule_is_checked_to_the_last_decimal() {
    let batch = read(FARM);
    let faults =
        |plan: &str| check_schedule(&batch, plan.as_bytes()).unwrap().violations().join("; ");
    assert_eq!(faults(PLAN), "");
    for (old, new, expected) in [
        (
            "141.5, \"end\": 541.5",
            "141.4999, \"end\": 541.4999",
            "wait for job \"build\" until 141.5",
        ),
        (
            "171.5, \"end\": 176.5",
            "171.4999, \"end\": 176.4999",
            "set-up after job \"build\" lasts until 171.5",
        ),
        ("21.5, \"end\": 111.5", "21.4999, \"end\": 111.4999", "its set-up lasts until 21.5"),
        ("21.5, \"end\": 111.5", "21.5001, \"end\": 111.5001", "its fixed start, 21.5"),
        ("\"mode\": 0", "\"mode\": 1", "takes 130"),
        ("\"mode\": 0", "\"mode\": 1", "spend 12.5 of budget \"usd\", which is 10.5"),
        ("\"mode\": 0", "\"mode\": 2", "needs a `mode` from 0 to 1"),
        ("\"mode\": 0,", "", "needs a `mode` from 0 to 1"),
    ] {
        let found = faults(&PLAN.replace(old, new));
        assert!(found.contains(expected), "{expected}: {found}");
    }
}

#[test]
fn a_schedule_keeps_its_modes() {
    let batch = read(FARM.replace("10.5", "20"));
    let plan = PLAN.replace("\"mode\": 0", "\"mode\": 1").replace("541.5", "271.5");
    let schedule = read_schedule(&batch, plan.as_bytes()).unwrap();
    assert_eq!(WarmStart::read(&batch, plan.as_bytes()).unwrap().schedule(), &schedule);
    let outcome = dealt(&batch).with_schedule(schedule);
    let json = schedule_json(&batch, &outcome);
    assert!(
        json.contains(r#""slot": 1, "mode": 1,"#) && json.matches("mode").count() == 1,
        "{json}"
    );
    assert!(crate::schemas::allows("schedule", &json));
    let table = written(|output| write_schedule_csv(&batch, &outcome, output));
    assert!(table.contains("reason,mode\n") && table.ends_with("271.5,placed,,1\n"), "{table}");
}

#[test]
fn faults_are_named() {
    let many = format!("[{}", r#"{"work": 1},"#.repeat(255));
    for (old, new, expected) in [
        (
            "{\"go\"",
            "{\"goo\"",
            "unknown family \"goo\", which no job or machine has; the nearest name is \"go\"",
        ),
        ("\"family\": \"go\"", "\"family\": \"golang\"", "unknown family \"go\""),
        ("\"family\": \"go\"", "\"family\": \"*\"", "cannot name one"),
        (
            "\"usd\": 11",
            "\"eur\": 11",
            "spends from the unknown budget \"eur\"; the nearest name is \"usd\"",
        ),
        ("\"slots\": 1, ", "", "machine \"a\" has set-up times"),
        ("{\"work\": 130,", "{", "modes[1]: expected either `durations` or `work`"),
        ("\"align\",", "\"align\", \"work\": 1,", "either `work` or `modes`"),
        ("[400, 500]", "[400]", "one for each machine"),
        ("[{\"durations\"", &format!("{many}{{\"durations\""), "limit of 256 modes"),
        ("21.5", "0.33333333333333333333333", "fixed start with more digits"),
    ] {
        assert_refused(try_read(FARM.replace(old, new), None), expected);
    }
}

#[test]
fn a_cluster_may_know_more_families_than_the_jobs() {
    let cluster =
        r#"{"setups": {"rust": {"go": 2}, "java": {"go": 3}}, "machines": [{"name": "m"}]}"#;
    let options = ReadOptions::new().with_cluster(Cluster::read(cluster.as_bytes()).unwrap());
    let on_it = |family: &str| {
        let jobs = format!(
            r#"{{"jobs": [{{"name": "a", "work": 1, "family": "rust"}}, {{"name": "b", "work": 1, "family": "go"}},
                          {{"name": "c", "work": 1, "family": "{family}"}}]}}"#
        );
        Batch::read(jobs.as_bytes(), &options)
    };
    let batch = on_it("rust").unwrap();
    let setup = batch.problem().setup(MachineId::new(0), Some(JobId::new(0)), JobId::new(1));
    assert_eq!((setup, batch.warnings()), (2, &[][..]));
    assert_refused(on_it("rsut"), "unknown family \"rsut\", which `setups` does not name");
}

#[test]
fn work_may_be_rounded_at_any_decimal_also_with_tags() {
    for tags in ["[]", "[\"x\"]"] {
        let batch = read(format!(
            r#"{{"machines": [{{"name": "a", "speed": 3, "tags": ["x"]}}, {{"name": "b"}}],
                "jobs": [{{"name": "j", "work": 10, "requires": {tags}}}]}}"#
        ));
        let plan = r#"{"placed": [{"job": "j", "machine": "a", "start": 0, "end": 3.33333334}]}"#;
        assert_eq!(check_schedule(&batch, plan.as_bytes()).unwrap().violations(), [""; 0]);
    }
}

#[test]
fn a_cluster_cannot_raise_a_budget_of_the_file() {
    let cluster = r#"{"budgets": {"usd": 20}, "machines": [{"name": "a"}]}"#;
    let options = ReadOptions::new().with_cluster(Cluster::read(cluster.as_bytes()).unwrap());
    let file =
        r#"{"budgets": {"usd": 5}, "jobs": [{"name": "x", "work": 1, "spends": {"usd": 8}}]}"#;
    crate::assert_refused(Batch::read(file.as_bytes(), &options), r#"amounts of the budget "usd""#);
}

#[test]
fn a_rows_lag_holds_after_every_predecessor() {
    let file = "job,minutes,inputs,outputs,after,successors,lag\n\
                maker,10,,f,,,\nnamed,1,,,,,\nleader,1,,,,last,\nlast,5,f,,named,,30\n";
    let batch = Batch::read(file.as_bytes(), &ReadOptions::new().with_machines(2)).unwrap();
    let links = batch.problem().predecessors(batch.job_id("last").unwrap());
    assert_eq!(Vec::from_iter(links.iter().map(|link| link.lag)), [30, 30, 30]);
}

fn on_two(table: &str) -> Result<Batch, allotment_io::Error> {
    Batch::read(table.as_bytes(), &ReadOptions::new().with_machines(2))
}

#[test]
fn a_lag_needs_a_predecessor_of_any_kind() {
    let table = "job,minutes,inputs,outputs,lag\nmaker,10,,f,\nlast,5,f,,30\n";
    let batch = on_two(table).unwrap();
    assert_eq!(batch.problem().predecessors(batch.job_id("last").unwrap())[0].lag, 30);
    assert_refused(on_two(&table.replace("5,f", "5,g")), "job \"last\" has a lag");
}

#[test]
fn the_id_of_any_mode_names_its_job() {
    for (second, link) in [(2, 1), (2, 2), (1, 1)] {
        let rows = format!("1,align,narrow,9,\n{second},align,wide,4,\n3,report,,1,{link}\n");
        let batch = on_two(&format!("id,job,mode,minutes,after\n{rows}")).unwrap();
        let links = batch.problem().predecessors(batch.job_id("report").unwrap());
        assert_eq!(Vec::from_iter(links.iter().map(|it| batch.job_name(it.job))), ["align"]);
    }
}

#[test]
fn a_misspelt_family_is_noticed_where_any_may_be_named() {
    let table = "job,minutes,family,setup\na,1,rust,5\nb,1,rust,5\nc,1,rsut,";
    assert_refused(on_two(table), "unknown family \"rsut\"");
    let expected =
        r#"only job "c" has the family "rsut", so it counts as another family than "rust""#;
    assert_eq!(on_two(&format!("{table}5")).unwrap().warnings(), [expected]);
    assert_eq!(on_two(&format!("{table}5").replace("rsut", "go")).unwrap().warnings(), [""; 0]);
    let file = FARM.replace("\"lint\",", "\"lint\", \"family\": \"rsut\",");
    assert_refused(try_read(file, None), "the nearest name is \"rust\"");
}
