//! Test listings, and the times that reports give their tests.

use allotment_io::{Error, TestReport};
use allotment_shard::{Grouping, TestList, TestSuite};

#[track_caller]
fn assert_refused(result: Result<TestList, Error>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected), "`{message}` lacks `{expected}`");
}

/// A report of one suite; each case is a class, a name and seconds.
fn report(cases: &[(&str, &str, u32)]) -> String {
    let case = |(class, name, time): &(&str, &str, u32)| {
        format!(r#"<testcase classname="{class}" name="{name}" time="{time}"/>"#)
    };
    format!("<testsuite>{}</testsuite>", String::from_iter(cases.iter().map(case)))
}

fn suite(list: &str, reports: &[&str], by: Grouping) -> TestSuite {
    let reports = Vec::from_iter(reports.iter().map(|it| TestReport::read(it.as_bytes()).unwrap()));
    TestSuite::new(&TestList::read(list.as_bytes()).unwrap(), &reports, by)
}

/// Each group as its ids and its seconds, with `?` behind a guess.
fn groups(list: &str, reports: &[&str], by: Grouping) -> Vec<String> {
    let suite = suite(list, reports, by);
    let groups = suite.groups().iter().enumerate().map(|(at, group)| {
        let ids = Vec::from_iter(suite.ids().filter(|id| id.1 == at).map(|id| id.0)).join(" ");
        format!("{ids} {}{}", group.duration.as_secs_f64(), if group.is_guessed { "?" } else { "" })
    });
    groups.collect()
}

fn ids(list: &str) -> Vec<String> {
    suite(list, &[], Grouping::Test).ids().map(|(id, _)| id.to_owned()).collect()
}

#[test]
fn only_tests_are_taken_from_a_listing() {
    let pytest = "Using --randomly-seed=1\na.py::z\na.py::b[1 error in x]\n\n=== warnings summary ===\n\
                  a.py::old\n  a.py:3: Warning: see A::b\n2/3 tests collected (1 deselected) in 0.1s\n";
    assert_eq!(ids(pytest), ["a.py::z", "a.py::b[1 error in x]"]);
    assert_eq!(ids("a.py: 3\nb.py: 1\n\n=== warnings summary ===\na.py::old"), ["a.py", "b.py"]);
    let go = "starting the database\nTestA\nok  \tm/a\t0.1s\n?   \tm/b\t[no test files]\n\
              TestA\nExample\nok  \tm/c\t(cached)\n";
    assert_eq!(ids(go), ["TestA", "Example"]);
    let built = "   Compiling demo v0.1.0\n    Finished `test` profile in 1s\n";
    for tests in
        ["demo a::b\ndemo::bin/x c\n", "demo:\n  bin: /x\n    a::b\n    d (skipped)\ne:\n    c\n"]
    {
        assert_eq!(ids(&format!("{built}{tests}")), ["a::b", "c"]);
    }
    assert_eq!(
        ids("\u{feff}\r\n> shop@1.0.0 test\r\nmy b.js\r\nmy a.js\r\nmy b.js"),
        ["my a.js", "my b.js"]
    );
}

#[test]
fn no_name_is_too_odd_to_be_listed() {
    for (list, expected) in [
        (
            "README: 1\ndocs/guide.rst: 2\ntest_a.py: 3",
            &["README", "docs/guide.rst", "test_a.py"][..],
        ),
        ("guide.rst: 1", &["guide.rst"]),
        ("seed: 7\na.py::t[n: 1]\n1 test collected in 0.1s", &["a.py::t[n: 1]"]),
        ("demo a::b\ndemo two words\ndemo in/put.txt", &["a::b", "two words", "in/put.txt"]),
        ("demo::files cases/a b.txt", &["cases/a b.txt"]),
        ("demo:\n    bin: x\n    a b/c", &["bin: x", "a b/c"]),
        ("  Finished `test`\na x\n   Compiling b\n  Finished `test`\nb y", &["x", "y"]),
        ("starting...TestA\nTestB\nok  m/a 0.1s", &["TestA", "TestB"]),
        ("yarn run v1\n$ jest\nDone in time\n> 5\nDone in 0.5s.", &["> 5", "Done in time"]),
    ] {
        assert_eq!(ids(list), expected, "{list}");
    }
}

#[test]
fn projects_add_up_and_computers_do_not() {
    let run = |suites: [(&str, &str, u32); 3]| {
        let suites = suites.map(|(host, timestamp, time)| {
            let tag =
                format!(r#"<testsuite name="a.ts" hostname="{host}" timestamp="{timestamp}">"#);
            report(&[("a.ts", "t", time)]).replace("<testsuite>", &tag)
        });
        groups("a.ts", &[&format!("<testsuites>{}</testsuites>", suites.concat())], Grouping::Test)
    };
    assert_eq!(
        run([("chromium", "9:00", 1), ("firefox", "9:00", 2), ("webkit", "9:00", 4)]),
        ["a.ts 7"]
    );
    assert_eq!(run([("ci-1", "9:00", 1), ("ci-2", "10:00", 2), ("ci-3", "11:00", 4)]), ["a.ts 2"]);
}

#[test]
fn a_listing_that_lacks_tests_is_refused() {
    for (list, expected) in [
        ("a.py::b\n\n1 test collected, 1 error in 0.1s", "line 3: the runner could not list"),
        ("TestA\nok  m/a 0.1s\nFAIL\tm/b [build failed]\n", "line 3: the runner could not list"),
        ("<Dir x>\n  <Module a.py>\n=== 1 test collected in 0.1s ===", "--verbosity=-1"),
        ("a.py::b\nlint.yaml\n2 tests collected in 0.1s", "collected 2 tests, but the list has 1"),
        ("a.py: 3\n!!! Interrupted: 1 error during collection !!!", "line 2: the runner could not"),
        ("\nno tests collected in 0.00s\n", "the list has no tests"),
        ("", "the list has no tests"),
        ("[\"/a.test.js\"]", "the file is JSON"),
        ("a\u{202e}.js", "control character"),
    ] {
        assert_refused(TestList::read(list.as_bytes()), expected);
    }
}

#[test]
fn a_test_is_found_however_the_report_spells_its_place() {
    for (id, class, name) in [
        ("tests/v1.2/test_a.py::A::B::t[x::y.z]", "tests.v1.2.test_a.A.B", "t[x::y.z]"),
        ("tests/test_a.py::t", "prefix.app.tests.test_a", "t"),
        ("app/tests/test_a.py::t", "test_a", "t"),
        ("./tests/test_a.py", "tests.test_a.A", "t"),
        ("tests/api/", "tests.api.test_a.A", "t"),
        (r"C:\ci\src\a.test.js", "src/a.test.js", "t"),
        ("src/test/java/com/shop/CartTest.java", "com.shop.CartTest", "t"),
        ("com.shop.CartTest#t", "com.shop.CartTest", "t"),
        ("example.com/shop/cart", "example.com/shop/cart", "TestA"),
        ("com.shop.CartTest", "com.shop.CartTest$WhenEmpty", "t"),
        ("src/test/java/com/shop/CartTest.java", "com.shop.CartTest$A$B", "t"),
        ("Shop.CartTests", "Shop.CartTests+WhenEmpty", "t"),
        ("a.py::t[me@x]", "a", "t[me@x]@db"),
        ("TestA", "example.com/shop/cart", "TestA"),
        ("tests::a", "demo", "tests::a"),
    ] {
        let found = groups(id, &[&report(&[(class, name, 7)])], Grouping::Test);
        assert_eq!(found, [format!("{id} 7")]);
    }
}

#[test]
fn files_of_one_name_keep_their_own_times_in_any_checkout() {
    let timed =
        report(&[("src/a.js", "t", 1), ("src/ui/a.js", "t", 2), ("src/old/ui/b.js", "t", 3)]);
    for root in ["/ci/1/src", "/home/src/src"] {
        let found = groups(&format!("{root}/ui/a.js\n{root}/a.js"), &[&timed], Grouping::Test);
        assert_eq!(found, [format!("{root}/a.js 1"), format!("{root}/ui/a.js 2")]);
    }
    let timed = report(&[("tests.test_a", "t", 1), ("deleted.test_a", "t", 50)]);
    assert_eq!(groups("tests/test_a.py::t", &[&timed], Grouping::Test), ["tests/test_a.py::t 1"]);
}

#[test]
fn several_runs_give_the_median() {
    let [a, b, c] = [2, 90, 3].map(|time| report(&[("m", "t", time)]));
    let skipped =
        r#"<testsuite><testcase classname="m" name="t" time="0"><skipped/></testcase></testsuite>"#;
    let (joined, merged) = (format!("{a}{b}{c}"), format!("<testsuites>{a}{b}{c}</testsuites>"));
    for reports in [&[&*a, &b, &c][..], &[&c, skipped, &b, skipped, &a], &[&joined], &[&merged]] {
        assert_eq!(groups("m.py::t", reports, Grouping::Test), ["m.py::t 3"]);
    }
    let grouped = report(&[("m", "t@db", 3)]);
    assert_eq!(groups("m.py::t", &[&a, &b, &grouped], Grouping::Test), ["m.py::t 3"]);
    // Two shards ran a part of the file each.
    assert_eq!(groups("m.py", &[&a, &report(&[("m", "u", 5)])], Grouping::Test), ["m.py 7"]);
}

#[test]
fn without_a_list_runs_of_different_names_still_time_one_test() {
    let reports = [(2, "monday"), (90, "tuesday"), (3, "wednesday")].map(|(time, run)| {
        let named = format!(r#"<testsuite name="{run}">"#);
        TestReport::read(report(&[("Cart", "t", time)]).replace("<testsuite>", &named).as_bytes())
    });
    let suite = TestSuite::from_reports(&reports.map(Result::unwrap), Grouping::Test).unwrap();
    assert_eq!(Vec::from_iter(suite.ids()), [("Cart::t", 0)]);
    assert_eq!(suite.groups()[0].duration.as_secs(), 3);
}

#[test]
fn a_new_test_takes_as_long_as_those_most_like_it() {
    let mut cases = vec![("a", "p[1]", 9), ("a", "p[2]", 9), ("a", "p[3]", 9)];
    cases.extend(
        ["q", "r", "s", "t"]
            .into_iter()
            .flat_map(|name| [("a", name, 5), ("b", name, 1), ("c", name, 1)]),
    );
    let known =
        String::from_iter(cases.iter().map(|(file, name, _)| format!("{file}.py::{name}\n")));
    let list = known + "a.py::p[4]\na.py::new\nd.py::new\n";
    let mut found = groups(&list, &[&report(&cases)], Grouping::Test);
    found.retain(|group| group.ends_with('?'));
    assert_eq!(found, ["a.py::new 5?", "a.py::p[4] 9?", "d.py::new 1?"]);
}

#[test]
fn set_up_counts_where_its_suite_stays_together() {
    let timed = report(&[("a.A", "x", 1), ("a.A", "y", 1)])
        .replace("<testsuite>", r#"<testsuite time="60">"#)
        + &report(&[("a", "z", 4)]);
    let list = "a.py::A::y\na.py::A::x\na.py::z";
    assert_eq!(groups(list, &[&timed], Grouping::File), ["a.py::A::y a.py::A::x a.py::z 64"]);
    assert_eq!(groups(list, &[&timed], Grouping::Class), ["a.py::A::y a.py::A::x 60", "a.py::z 4"]);
    assert!(suite(list, &[&timed], Grouping::Class).warnings().is_empty());
    assert!(suite(list, &[&timed], Grouping::Test).warnings()[0].contains("58.0 s more"));
}

#[test]
fn packages_that_share_a_test_name_stay_together() {
    let list = "TestA\nTestNew\nok m/a 0s\nTestB\nok m/b 0s\nTestC\nTestNew\nok m/c 0s";
    assert_eq!(groups(list, &[], Grouping::File), ["TestA TestNew TestC 0.004?", "TestB 0.001?"]);
}

#[test]
fn few_matches_give_a_warning() {
    let timed = report(&[("a", "x", 1)]);
    let warnings = |list| suite(list, &[&timed], Grouping::Test).warnings().join("\n");
    assert_eq!(warnings("a.py::x\na.py::y"), "");
    assert!(warnings("a.py::x\nb.py::y\nb.py::z").starts_with("only 1 of 3 tests match a time"));
}
