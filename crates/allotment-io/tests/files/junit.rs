use crate::{assert_refused, rows, try_read};

const REPORT: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="all" time="99">
  <testcase classname="shop.Cart" name="adds &lt;é&gt;" time="1,234.5"><failure/></testcase>
  <testsuite><testcase name="retried" time="0.25"/><testcase name="retried" time="0.5"/></testsuite>
  <testcase name="skipped"><system-out><![CDATA[<testcase name="not one"/>]]></system-out></testcase>
</testsuite></testsuites>"#;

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
fn faults_are_named() {
    for (old, new, expected) in [
        ("0.25", "fast", "line 4: the time of test \"retried\": expected a number"),
        ("1,234.5", "1,234", "line 3: \"1,234\" is ambiguous"),
        ("name=\"skipped\"", "", "line 5: <testcase> has no `name`"),
        ("&lt;", "&bomb;", "line 3: not valid XML"),
        ("</testcase>", "</case>", "line 3: not valid XML: expected `</testcase>`"),
        ("</testsuites>", "", "ends before its JUnit report does"),
        ("<testsuites>", "<html>", "line 2: expected a JUnit report"),
        ("<failure/>", &"<a>".repeat(70), "limit of 64 levels of nesting"),
    ] {
        assert_refused(try_read(REPORT.replace(old, new), Some(2)), expected);
    }
    assert_refused(try_read(REPORT, None), "--machines N");
}
