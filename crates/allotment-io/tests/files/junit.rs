use crate::{assert_refused, rows, try_read};

const REPORT: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="all" time="99">
  <testcase classname="shop.Cart" name="adds &lt;é&gt;" time="1,234.5"><failure/></testcase>
  <testsuite><testcase name="retried" time="0.25"/><testcase name="retried" time="0.5"/></testsuite>
  <testcase name="skipped"><system-out><![CDATA[<testcase name="not one"/>]]></system-out></testcase>
</testsuite></testsuites>"#;

/// The jobs and the warnings of a report with these suites.
fn jobs(suites: &str) -> (Vec<String>, String) {
    let batch = try_read(format!("<testsuites>{suites}</testsuites>"), Some(1)).unwrap();
    (rows(&batch), batch.warnings().join("\n"))
}

fn cases(cases: &[(&str, &str)]) -> String {
    cases.iter().map(|(name, time)| format!(r#"<testcase name="{name}" time="{time}"/>"#)).collect()
}

#[test]
fn each_test_is_a_job() {
    let batch = try_read(REPORT, Some(1)).unwrap();
    assert_eq!(rows(&batch), ["retried: 0.75", "shop.Cart::adds <é>: 1234.5", "skipped: 0"]);
    assert!(batch.warnings()[0].starts_with("1 of 4 test cases repeat a name"));
    assert!(batch.warnings()[1].starts_with("1 of 4 test cases have no time"));
    let latin = REPORT.replace("UTF-8", "ISO-8859-1");
    assert_eq!(try_read(encoding_rs::WINDOWS_1252.encode(&latin).0, Some(1)).unwrap(), batch);
}

#[test]
fn joined_reports_are_one_batch() {
    let report = |name| {
        format!(r#"<?xml version="1.0"?><testsuite><testcase name="{name}" time="2"/></testsuite>"#)
    };
    assert_eq!(rows(&try_read(report("b") + &report("a"), Some(1)).unwrap()), ["a: 2", "b: 2"]);
}

#[test]
fn subtests_count_once() {
    let nested = [("TestA/x/1", "3"), ("TestA/x", "3"), ("TestA", "6"), ("TestA/y", "3")];
    assert_eq!(jobs(&cases(&nested)).0, ["TestA: 6"]);
    let parallel = [("TestA", "0"), ("TestA/a/b", "3"), ("TestA/y", "2"), ("TestAB", "1")];
    assert_eq!(jobs(&cases(&parallel)).0, ["TestA: 5", "TestAB: 1"]);
    let others = [("TestB/x", "1"), ("get", "1"), ("get/users", "2")];
    assert_eq!(jobs(&cases(&others)).0, ["TestB/x: 1", "get: 1", "get/users: 2"]);
}

#[test]
fn set_up_is_counted_or_named() {
    let suite = |names| format!(r#"<testsuite time="60">{}</testsuite>"#, cases(names));
    assert_eq!(jobs(&suite(&[("a", "1")])), (vec!["a: 60".into()], String::new()));
    let (rows, warnings) = jobs(&suite(&[("a", "1"), ("b", "1")]));
    assert_eq!(rows, ["a: 1", "b: 1"]);
    assert!(warnings.contains("58.0 s more than their test cases"), "{warnings}");
    let nested = format!(r#"<testsuite time="70">{}</testsuite>"#, suite(&[("a", "1")]));
    assert_eq!(jobs(&nested).0, ["a: 70"]);
}

#[test]
fn namesakes_in_other_files_or_suites_are_other_jobs() {
    let (rows, warnings) = jobs(
        r#"<testsuite name="s"><testcase name="renders" file="a.js" time="1"/>
             <testcase name="alone" file="a.js" time="2"/><testcase name="opens" time="3"/></testsuite>
           <testsuite name="s" file="b.js"><testcase name="renders" time="4"/></testsuite>
           <testsuite name="t"><testcase name="opens" time="5"/></testsuite>"#,
    );
    let expected =
        ["a.js::renders: 1", "alone: 2", "b.js::renders: 4", "s::opens: 3", "t::opens: 5"];
    assert_eq!((rows, warnings), (expected.map(String::from).to_vec(), String::new()));
}

#[test]
fn one_odd_case_never_refuses_a_report() {
    let long = format!(r#"name="{}" time="1""#, "é".repeat(9000));
    for (attributes, warning) in [
        (r#"name="" time="1""#, "have no name"),
        (r#"time="1""#, "have no name"),
        (r#"name="z" time="-0.001""#, r#"have no time, or one like "-0.001""#),
        (r#"name="z" time="NaN""#, "have no time"),
        (r#"name="z" time="fast""#, "have no time"),
        (r#"name="z" time="1e300""#, "have no time"),
        (r#"name="z" time="1700000000000""#, "have no time"),
        (r#"name="z & &bomb; &#0;" time="1""#, ""),
        (r#"name="z" name="y" time="1""#, ""),
        (&long, ""),
    ] {
        let (rows, warnings) =
            jobs(&format!(r#"<testcase name="a" time="2"/><testcase {attributes}/>"#));
        assert_eq!((rows.len(), rows[0].as_str()), (2, "a: 2"), "{attributes}");
        assert!(warnings.contains(warning), "{attributes}: {warnings}");
    }
}

#[test]
fn other_times_tell_what_a_comma_means() {
    for (other, expected, is_in_doubt) in [
        ("1,030.5", "a: 1024", false),
        ("0.5", "a: 1024", false),
        ("2.125", "a: 1024", false),
        ("0,5", "a: 1.024", false),
        ("2,125", "a: 1.024", true),
    ] {
        let (rows, warnings) = jobs(&cases(&[("a", "1,024"), ("b", other)]));
        assert_eq!((rows[0].as_str(), warnings.contains("comma")), (expected, is_in_doubt));
    }
}

#[test]
fn faults_are_named() {
    for (old, new, expected) in [
        ("</testcase>", "</case>", "line 3: not valid XML: expected `</testcase>`"),
        ("</testsuites>", "", "ends before its JUnit report does"),
        ("<testsuites>", "<html>", "line 2: expected a JUnit report"),
        ("<failure/>", &"<a>".repeat(70), "limit of 64 levels of nesting"),
    ] {
        assert_refused(try_read(REPORT.replace(old, new), Some(2)), expected);
    }
    assert_refused(try_read(REPORT, None), "the option `machines`");
}
