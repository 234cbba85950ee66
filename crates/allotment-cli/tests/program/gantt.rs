use crate::{Folder, OVERLOADED, assert_has};

/// The left and right edge of each rectangle that `is_wanted`, given its fill and its tooltip.
fn edges(svg: &str, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<(f64, f64)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let rectangles = document.descendants().filter(|node| {
        let tooltip = node.first_element_child().and_then(|title| title.text()).unwrap_or("");
        node.has_tag_name("rect") && is_wanted(node.attribute("fill").unwrap(), tooltip)
    });
    let edges = rectangles.map(|node| {
        let [x, width] = ["x", "width"].map(|key| node.attribute(key).unwrap().parse().unwrap());
        (x, x + width)
    });
    edges.collect()
}

#[test]
fn jobs_absences_deadlines_and_the_bound_are_where_they_belong() {
    let batch = r#"{"machines": [{"name": "a", "busy_until": [1],
                                  "windows": [{"from": 0, "until": 3}, {"from": 6}]}],
                    "jobs": [{"name": "x", "work": 2, "deadline": 4}, {"name": "y", "work": 4}]}"#;
    let folder = Folder::with(&[]);
    folder.run("solve - --gantt plan.svg", batch, 0);
    let words = folder.words_of("plan.svg");
    assert_has(&words, &["Makespan 10, proved optimal", "lower bound 10", "due 4", "machine away"]);

    let svg = folder.read("plan.svg");
    let named = |name: &str| edges(&svg, |_, tooltip| tooltip == name)[0];
    let (zero, ten) = (named("still busy: 0 to 1").0, named("y: 6 to 10").1);
    let times =
        |(from, to): (f64, f64)| [from, to].map(|x| (10.0 * (x - zero) / (ten - zero)).round());
    assert_eq!(times(named("x: 1 to 3, due 4")), [1.0, 3.0]);
    assert_eq!(times(edges(&svg, |fill, _| fill == "url(#away)")[0]), [3.0, 6.0]);
}

#[test]
fn jobs_that_are_late_or_left_out_are_told() {
    let folder = Folder::with(&[("batch.json", OVERLOADED)]);
    for (late, status, words) in [("drop", 1, "1 left out"), ("run", 0, "1 late")] {
        folder.text(&format!("solve batch.json --late {late} --gantt plan.svg"), status);
        assert_has(&folder.words_of("plan.svg"), &["1 of 2 jobs on time", words]);
    }
}

#[test]
fn any_size_gives_a_small_picture() {
    let folder = Folder::with(&[]);
    for (jobs, machines, words) in [
        (0, 1, "Makespan 0"),
        (30_000, 2, "30000 jobs"),
        (3000, 1500, "first 1000 of 1500 machines"),
    ] {
        let batch =
            folder.text(&format!("generate identical --jobs {jobs} --machines {machines}"), 0);
        folder.run("solve - --solver mct --gantt plan.svg", &batch, 0);
        assert_has(&folder.words_of("plan.svg"), &[words]);
        assert!(folder.read("plan.svg").len() < 500_000);
    }
}
