//! Fills a report from its tags.

use quick_xml::events::BytesStart;

use super::names::clipped;
use super::times::TimeReader;
use super::xml::{attributes, walk};
use super::{NO_TEXT, StoredCase, Suite, TestReport, TextId};
use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::limits::{self, MAX_JOBS};
use crate::output::text::quoted;

#[derive(Default)]
struct Parser {
    report: TestReport,
    /// For each open tag, the innermost suite and case that it is or lies in.
    open: Vec<(u32, Option<usize>)>,
    times: TimeReader,
    /// The cases and the suites whose times may have a comma between thousands.
    doubtful_cases: Vec<usize>,
    doubtful_suites: Vec<usize>,
    first_bad_time: Option<String>,
    /// Each suite that has a `hostname`: its position, that name, and its `timestamp`.
    hosts: Vec<(usize, TextId, TextId)>,
}

impl TestReport {
    pub(crate) fn parse(source: Source<'_>) -> Result<Self> {
        let mut parser = Parser::default();
        walk(source, |tag| {
            match tag {
                Some(tag) => parser.enter(tag)?,
                None => _ = parser.open.pop(),
            }
            Ok(())
        })?;
        parser.finish()
    }
}

impl Parser {
    fn enter(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        let place = match (tag.local_name().into_inner(), self.open.last().copied()) {
            (kind @ ("testsuites" | "testsuite"), around) => {
                (self.add_suite(tag, kind == "testsuite", around.map(|it| it.0))?, None)
            }
            (name, None) => return Err(no_report(&format!("the tag {}", quoted(name)))),
            ("testcase", Some((suite, _))) => (suite, Some(self.add_case(tag, suite)?)),
            (name, Some(around)) => {
                if let ("skipped", Some(case)) = (name, around.1) {
                    self.report.cases[case].is_skipped = true;
                }
                around
            }
        };
        self.open.push(place);
        Ok(())
    }

    fn add_suite(
        &mut self,
        tag: &BytesStart<'_>,
        is_one: bool,
        parent: Option<u32>,
    ) -> Result<u32> {
        let at = self.report.suites.len();
        limits::ensure(at + 1, MAX_JOBS, "suites")?;
        let [name, file, time, host, timestamp] =
            attributes(tag, ["name", "file", "time", "hostname", "timestamp"]);
        if !host.is_empty() {
            let last = self.hosts.last().map_or((NO_TEXT, NO_TEXT), |it| (it.1, it.2));
            let host = self.store(&host, last.0, NO_TEXT)?;
            let timestamp = self.store(&timestamp, last.1, NO_TEXT)?;
            self.hosts.push((at, host, timestamp));
        }
        let around = parent.map(|parent| &self.report.suites[parent as usize]);
        let (root, outer_file) = around.map_or((at as u32, NO_TEXT), |it| (it.root, it.file));
        // The time of <testsuites> is that of the whole run, with the build.
        let time = self.times.read(time.trim(), || self.doubtful_suites.push(at));
        let suite = Suite {
            name: self.store(&name, NO_TEXT, NO_TEXT)?,
            file: self.store(&file, outer_file, outer_file)?,
            time: time.filter(|_| is_one).unwrap_or(0),
            project: NO_TEXT,
            parent,
            root,
            is_one,
        };
        self.report.suites.push(suite);
        Ok(at as u32)
    }

    fn add_case(&mut self, tag: &BytesStart<'_>, suite: u32) -> Result<usize> {
        let at = self.report.cases.len();
        limits::ensure(at + 1, MAX_JOBS, "jobs")?;
        let [class, name, file, written] = attributes(tag, ["classname", "name", "file", "time"]);
        let time = self.times.read(written.trim(), || self.doubtful_cases.push(at));
        if time.is_none() && !written.trim().is_empty() {
            self.first_bad_time.get_or_insert_with(|| quoted(&written));
        }
        let last = self.report.cases.last().map_or((NO_TEXT, NO_TEXT), |it| (it.class, it.file));
        let class = self.store(&class, last.0, NO_TEXT)?;
        let case = StoredCase {
            class,
            name: self.store(&name, class, NO_TEXT)?,
            file: self.store(&file, last.1, self.report.suites[suite as usize].file)?,
            suite,
            time: time.unwrap_or(0),
            is_timed: time.is_some(),
            is_skipped: false,
        };
        self.report.cases.push(case);
        Ok(at)
    }

    /// Keeps a text, unless it is empty or the same as `likely`.
    fn store(&mut self, text: &str, likely: TextId, if_empty: TextId) -> Result<TextId> {
        Ok(match clipped(text.trim()) {
            "" => if_empty,
            text if text == self.report.text(likely) => likely,
            text => {
                self.report.texts.push(text)?;
                self.report.texts.len() as TextId - 1
            }
        })
    }

    /// Playwright writes a suite for each project, with the project as its host. Those of one run
    /// share their timestamp, unlike the runs of a suite on several computers.
    fn name_projects(&mut self) {
        let report = &self.report;
        let run = |&(at, _, timestamp): &(usize, TextId, TextId)| {
            let suite = &report.suites[at];
            (suite.root, report.text(suite.name), report.text(timestamp))
        };
        self.hosts.sort_by_key(run);
        let runs = self.hosts.chunk_by(|a, b| run(a) == run(b));
        let several =
            runs.filter(|run| run.iter().any(|it| report.text(it.1) != report.text(run[0].1)));
        for (at, host, _) in Vec::from_iter(several.flatten().copied()) {
            self.report.suites[at].project = host;
        }
    }

    fn finish(mut self) -> Result<TestReport> {
        self.name_projects();
        let mut report = self.report;
        if report.suites.is_empty() {
            return Err(no_report("no tag"));
        }
        if self.times.comma_parts_thousands() {
            self.doubtful_cases.iter().for_each(|&at| report.cases[at].time *= 1000);
            self.doubtful_suites.iter().for_each(|&at| report.suites[at].time *= 1000);
        }
        let count =
            |is_odd: fn(super::Case<'_>) -> bool| report.cases().filter(|&it| is_odd(it)).count();
        let example = self.first_bad_time.map(|text| format!(", or one like {text}"));
        let untimed = format!("have no time{}", example.unwrap_or_default());
        let oddities = [
            (count(|it| it.time().is_none()), untimed.as_str()),
            (count(|it| it.name().is_empty()), "have no name"),
            (
                count(|it| it.class().contains('\u{fffd}') || it.name().contains('\u{fffd}')),
                "have a name that is not valid in the file's encoding",
            ),
            (
                if self.times.shows_its_mark() { 0 } else { self.doubtful_cases.len() },
                "have a time like 1,234, whose comma is read as a decimal mark",
            ),
        ];
        let cases = report.cases.len();
        let found = oddities.into_iter().filter(|&(count, _)| count > 0);
        report.warnings =
            found.map(|(count, what)| format!("{count} of {cases} test cases {what}")).collect();
        if cases == 0 {
            report.warnings.push("the report has no <testcase>".to_owned());
        }
        report.fold_subtests();
        Ok(report)
    }
}

fn no_report(found: &str) -> Error {
    Error::new(format!(
        "expected a JUnit report, which starts with <testsuites> or <testsuite>, found {found}"
    ))
}
