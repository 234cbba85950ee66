//! Gantt charts, read back from their SVG. `scripts/check-page` tests the page in a browser.

use allotment_core::Budget;
use allotment_io::{Batch, Cluster, ReadOptions};
use allotment_plot::{Attempt, Gantt, Kinds};
use allotment_solver::Solver;

fn batch(table: &str, cores: u32) -> Batch {
    let cluster = Cluster::read(format!("machine,cores\nbox,{cores}\n").as_bytes()).unwrap();
    Batch::read(table.as_bytes(), &ReadOptions::new().with_cluster(cluster)).unwrap()
}

fn picture(batch: &Batch) -> String {
    Gantt::of_plan(batch, &Solver::new().solve(batch.problem(), &Budget::work(0))).svg()
}

#[derive(Debug)]
struct Rectangle {
    tooltip: String,
    fill: String,
    x: (f64, f64),
    y: (f64, f64),
}

fn rectangles(svg: &str) -> Vec<Rectangle> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let rectangles = document.descendants().filter(|node| node.has_tag_name("rect"));
    let rectangles = rectangles.filter_map(|node| {
        let number = |key| node.attribute(key)?.parse::<f64>().ok();
        let span = |from, size| Some((number(from)?, number(from)? + number(size)?));
        Some(Rectangle {
            tooltip: node.first_element_child()?.text()?.to_owned(),
            fill: node.attribute("fill")?.to_owned(),
            x: span("x", "width")?,
            y: span("y", "height")?,
        })
    });
    rectangles.collect()
}

fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| Some(node.text()?.trim().to_owned())).collect()
}

#[test]
fn each_job_is_as_high_as_its_cores_and_covers_no_other() {
    let cores = |job: usize| [1, 2, 3, 5, 8][job * job % 7 % 5];
    let rows = (0..150).map(|job| format!("j{job},{},{}\n", 20 + job * 37 % 41, cores(job)));
    let all = rectangles(&picture(&batch(
        &format!("job,seconds,cores\n{}", String::from_iter(rows)),
        12,
    )));
    let top = all.iter().map(|it| it.y.0).fold(f64::INFINITY, f64::min);
    let core = (all.iter().map(|it| it.y.1).fold(0.0, f64::max) - top) / 12.0;
    for job in 0..150 {
        let pieces = all.iter().filter(|it| it.tooltip.starts_with(&format!("j{job}:")));
        let height: f64 = pieces.map(|it| it.y.1 - it.y.0).sum();
        assert_eq!((height / core).round(), f64::from(cores(job)), "j{job}");
    }
    let overlap = |a: (f64, f64), b: (f64, f64)| a.1.min(b.1) - a.0.max(b.0) > 0.5;
    for (at, a) in all.iter().enumerate() {
        assert!(!all[..at].iter().any(|b| overlap(a.x, b.x) && overlap(a.y, b.y)), "{a:?}");
    }
}

#[test]
fn kinds_have_colours_and_units_are_those_that_people_say() {
    let table =
        "job,seconds,after\nget_1,300,\nget_2,300,\nmap_1,368.685008,get_1\nmap_2,1,get_2\n";
    let svg = picture(&batch(table, 2));
    let fill =
        |job| rectangles(&svg).into_iter().find(|it| it.tooltip.starts_with(job)).unwrap().fill;
    assert!(fill("get_1") == fill("get_2") && fill("get_1") != fill("map_1"));
    for text in ["Makespan 11 min 9 s, proved optimal", "get", "map", "2 cores", "map_1"] {
        assert!(texts(&svg).iter().any(|it| it == text), "{text} is not in {:?}", texts(&svg));
    }
    assert!(!texts(&svg).contains(&"map_2".to_owned()), "that name has no room");
}

#[test]
fn kinds_are_read_from_names_only_where_they_tell_something() {
    let kinds = |names: &str| {
        let rows = String::from_iter(names.split(' ').map(|name| format!("{name},1\n")));
        Kinds::of(&batch(&format!("job,seconds\n{rows}"), 1)).map(|it| it.names().join(" "))
    };
    assert_eq!(kinds("s1-call-snps s2-call-snps s1-map s2-map").unwrap(), "call-snps map");
    let steps = ["FASTQC_1", "FASTQC_2", "MULTIQC_3", "MULTIQC_4"];
    let paths = steps.map(|step| format!("NFCORE_RNASEQ.RNASEQ.{step}")).join(" ");
    assert_eq!(kinds(&paths).unwrap(), "FASTQC MULTIQC");
    assert_eq!(kinds("build-api build-web test-api test-web").unwrap(), "build test");
    assert_eq!(kinds("j1.1 j1.2 j2.1 j2.2").unwrap(), "j1 j2");
    assert_eq!((kinds("j1 j2 j3 j4"), kinds("load clean train ship")), (None, None));
}

#[test]
fn a_run_shows_its_waits_and_failures() {
    let batch = batch("job,seconds,after\na,10,\nb,10,a\n", 1);
    let [a, b] = ["a", "b"].map(|name| batch.job_id(name).unwrap());
    let machine = batch.machine_id("box").unwrap();
    let attempts = [
        Attempt::new(a, machine, 0.0, 10.0),
        Attempt::new(b, machine, 100.0, 105.0).with_queue_wait(90.0).with_failure(true),
        Attempt::new(b, machine, 105.0, 115.0),
    ];
    let svg = Gantt::of_run(&batch, "Ran", &attempts).svg();
    assert_eq!(
        Vec::from_iter(rectangles(&svg).into_iter().map(|it| it.tooltip)),
        [
            "a: 0 to 10 s",
            "b: 1 min 40 s to 1 min 45 s, waited 1 min 30 s",
            "b: 1 min 45 s to 1 min 55 s"
        ]
    );
    for text in ["failed", "jobs waiting", "waiting to start"] {
        assert!(texts(&svg).iter().any(|it| it == text), "{text}");
    }
}

#[test]
fn a_name_cannot_end_the_page_s_data() {
    let batch = batch("job,seconds\n</script><!--<b>,1\n", 1);
    let outcome = Solver::new().solve(batch.problem(), &Budget::work(0));
    let page = Gantt::of_plan(&batch, &outcome).for_file("PLAN.HTML");
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(page.contains(r"\u003c/script>\u003c!--\u003cb>"));
}

#[test]
fn set_ups_and_the_cores_of_the_chosen_mode_are_drawn() {
    let read = |json: &str| Batch::read(json.as_bytes(), &ReadOptions::new()).unwrap();
    let svg = picture(&read(
        r#"{"setups": {"*": {"*": 3}}, "machines": [{"name": "m"}], "jobs": [
            {"name": "a", "work": 5, "family": "go"},
            {"name": "b", "work": 5, "family": "rust", "after": ["a"]}]}"#,
    ));
    assert!(rectangles(&svg).iter().any(|it| it.tooltip == "set-up: 5 to 8"));
    assert!(["go", "rust", "set-up"].iter().all(|&text| texts(&svg).iter().any(|it| it == text)));

    let all = rectangles(&picture(&read(
        r#"{"machines": [{"name": "m", "resources": {"cores": 5}}], "jobs": [{"name": "a", "work": 9},
            {"name": "b", "modes": [{"work": 90, "needs": {"cores": 1}}, {"work": 9, "needs": {"cores": 4}}]}]}"#,
    )));
    let [a, b] = [0, 1].map(|job| all[job].y.1 - all[job].y.0);
    assert_eq!((b / a).round(), 4.0);
}
