//! The files in `tests/suites` are what pytest 9.2, cargo-nextest 0.9, Jest 30 with jest-junit, and
//! Go 1.26 with gotestsum wrote. Each suite lost a test and gained some after its report.

use crate::{Folder, assert_has};

macro_rules! suite {
    ($report:literal, $list:literal) => {
        Folder::with(&[
            ("report.xml", include_str!(concat!("../suites/", $report, ".xml"))),
            ("tests.txt", include_str!(concat!("../suites/", $list, ".txt"))),
        ])
    };
}

fn shards(folder: &Folder, arguments: &str, count: usize) -> Vec<Vec<String>> {
    let ids = |index| folder.text(&format!("shard {arguments} --of {count} --index {index}"), 0);
    (1..=count).map(|index| ids(index).lines().map(str::to_owned).collect()).collect()
}

/// `sleeps` has each current test with the tenths of a second that it sleeps.
#[track_caller]
fn assert_splits(folder: &Folder, sleeps: &[(&str, u32)]) {
    let found = shards(folder, "report.xml --tests tests.txt", 3);
    let (mut all, mut expected) = (found.concat(), Vec::from_iter(sleeps.iter().map(|it| it.0)));
    all.sort();
    expected.sort();
    assert_eq!(all, expected);

    let sleep = |id: &String| sleeps.iter().find(|it| it.0 == id).unwrap().1;
    let slowest: u32 = found.iter().map(|ids| ids.iter().map(sleep).sum()).max().unwrap();
    let least = sleeps.iter().map(|it| it.1).sum::<u32>().div_ceil(3);
    assert!(slowest * 10 <= least * 11, "{slowest} against {least}: {found:?}");
    assert_eq!(folder.run("shard report.xml --tests tests.txt --of 3 --index 1", "", 0).1, "");
}

#[test]
fn pytest_runs_every_current_test_once() {
    let sleeps = [
        ("tests/api/test_http.py::test_get", 6),
        ("tests/api/test_http.py::test_post", 4),
        ("tests/api/test_http.py::TestLogin::test_good", 5),
        ("tests/api/test_http.py::TestLogin::test_bad", 3),
        ("tests/api/test_http.py::TestLogin::test_locked", 3),
        ("tests/test_cart.py::test_add[a b]", 2),
        ("tests/test_cart.py::test_add[x::y]", 2),
        ("tests/test_cart.py::test_add[1.5/2]", 2),
        (r"tests/test_cart.py::test_add[\xe9$(id)]", 2),
        ("tests/test_cart.py::test_add[it's]", 2),
        ("tests/test_cart.py::test_old_style", 1),
        ("tests/test_cart.py::test_later", 0),
        ("tests/test_db.py::test_migrate", 10),
        ("tests/test_db.py::test_get", 1),
        ("tests/test_db.py::test_pool", 3),
        ("tests/test_search.py::test_index", 3),
        ("tests/test_search.py::test_query", 2),
    ];
    assert_splits(&suite!("pytest", "pytest"), &sleeps);
}

#[test]
fn nextest_runs_every_current_test_once() {
    let sleeps = [
        ("tests::a", 6),
        ("tests::a_b", 4),
        ("tests::parses", 10),
        ("tests::prints", 3),
        ("cache::tests::a", 5),
        ("cache::tests::evicts", 2),
        ("login", 7),
        ("logout", 3),
        ("signup", 4),
        ("help", 1),
        // Two binaries have it.
        ("smoke", 5),
    ];
    assert_splits(&suite!("nextest", "nextest"), &sleeps);
    assert_splits(&suite!("nextest", "nextest-terminal"), &sleeps);
}

#[test]
fn jest_runs_every_current_file_once() {
    let sleeps = [
        ("/tmp/shop/jest/src/api.test.js", 6),
        ("/tmp/shop/jest/src/cart.test.js", 12),
        // Nearly all of it is set-up.
        ("/tmp/shop/jest/src/db.test.js", 18),
        ("/tmp/shop/jest/src/index.test.js", 4),
        ("/tmp/shop/jest/src/search.test.js", 8),
        ("/tmp/shop/jest/src/ui/[id].test.js", 6),
        ("/tmp/shop/jest/src/ui/index.test.js", 8),
        ("/tmp/shop/jest/src/user menu.test.js", 10),
    ];
    assert_splits(&suite!("jest", "jest"), &sleeps);
}

#[test]
fn go_runs_every_current_test_once() {
    let sleeps = [
        // Two packages have it.
        ("TestNew", 5),
        ("TestAdd", 6),
        ("TestAddTwice", 4),
        ("TestTotals", 10),
        ("TestRemove", 4),
        ("BenchmarkAdd", 0),
        ("TestLogin", 7),
        ("TestLogout", 3),
        ("TestHealth", 1),
        ("TestOrders", 5),
        ("TestSignup", 4),
    ];
    assert_splits(&suite!("go", "go"), &sleeps);
}

#[test]
fn without_a_list_the_ids_are_still_the_runners() {
    for (folder, id) in [
        (suite!("pytest", "pytest"), "tests/api/test_http.py::TestLogin::test_bad"),
        (suite!("nextest", "nextest"), "tests::a"),
        (suite!("jest", "jest"), "src/db.test.js"),
        (suite!("go", "go"), "TestTotals"),
    ] {
        let ids = folder.text("shard report.xml --tests-from-reports --of 1 --index 1", 0);
        assert_eq!(ids.lines().filter(|&line| line == id).count(), 1, "{ids}");
        folder.refuses("shard report.xml --of 1 --index 1", "would run in no shard");
    }
}

#[test]
fn the_order_of_reports_and_of_the_list_changes_nothing() {
    let folder = suite!("jest", "jest");
    folder.write("other.xml", &folder.read("report.xml").replace("time=\"0.", "time=\"2."));
    folder
        .write("reversed.txt", &Vec::from_iter(folder.read("tests.txt").lines().rev()).join("\n"));
    assert_eq!(
        shards(&folder, "report.xml other.xml --tests tests.txt", 3),
        shards(&folder, "other.xml report.xml --tests reversed.txt", 3)
    );
}

#[test]
fn without_a_usable_report_the_counts_are_even() {
    let folder = suite!("pytest", "pytest");
    folder.write("cut.xml", &folder.read("report.xml")[..500]);
    folder.write("empty.xml", "");
    for reports in ["", "cut.xml empty.xml reports/*.xml"] {
        let found = shards(&folder, &format!("{reports} --tests tests.txt"), 4);
        assert!(found.iter().all(|ids| (4..=5).contains(&ids.len())), "{found:?}");
    }
    let warnings = folder.run("shard cut.xml --tests tests.txt --of 1 --index 1", "", 0).1;
    assert_has(&warnings, &["warning: cut.xml: ", "does without it"]);
    folder.refuses("shard missing.xml --tests tests.txt --of 2 --index 1", "missing.xml: ");
}

#[test]
fn new_tests_are_spread_evenly() {
    let case = |at: u32| format!(r#"<testcase name="old{at}" time="{}"/>"#, 1 + at * at % 17);
    let report = format!("<testsuite>{}</testsuite>", String::from_iter((0..40).map(case)));
    let list = String::from_iter((0..40).map(|at| format!("old{at}\nnew{at}\n")));
    let folder = Folder::with(&[("report.xml", &report), ("tests.txt", &list)]);
    for ids in shards(&folder, "report.xml --tests tests.txt", 4) {
        assert_eq!(ids.iter().filter(|id| id.starts_with("new")).count(), 10);
    }
}

#[test]
fn files_stay_together_and_a_spare_shard_prints_nothing() {
    let folder = suite!("pytest", "pytest");
    let found = shards(&folder, "report.xml --tests tests.txt --by file", 5);
    let mut sizes = Vec::from_iter(found.iter().map(Vec::len));
    sizes.sort();
    assert_eq!(sizes, [0, 2, 3, 5, 7]);
    let (ids, warning) = folder.run("shard --tests tests.txt --by file --of 5 --index 5", "", 0);
    assert_eq!(ids, "");
    assert_has(&warning, &["shard 5 of 5 is empty"]);
}

#[test]
fn json_adds_the_expected_times_and_bad_usage_is_refused() {
    let folder = suite!("go", "go");
    let part = folder.json("shard report.xml --tests tests.txt --of 2 --index 2", 0);
    assert_eq!(
        part["tests"],
        serde_json::json!(shards(&folder, "report.xml --tests tests.txt", 2)[1])
    );
    assert!((2.0..3.0).contains(&part["slowest_seconds"].as_f64().unwrap()), "{part}");
    folder.refuses("shard report.xml --of 2 --index 0", "--index");
    folder.refuses("shard report.xml --of 2 --index 3", "count from 1 to 2");
    folder.refuses("shard --of 2 --index 1", "REPORT");
    folder.refuses("shard - --tests - --of 2 --index 1", "only one of the files");
    folder.refuses("shard --tests report.xml --of 2 --index 1", "report.xml: ");
}
