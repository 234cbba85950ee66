//! A test suite: the tests that a runner lists, with their times from JUnit reports.

mod estimate;
mod listing;
mod matching;
mod measured;
mod test;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::time::Duration;

use allotment_io::junit::{Case, TestReport, Time, case_names, lost_set_up_warning};
use allotment_io::{Error, quoted, terminal_safe};
pub use listing::TestList;

use self::matching::{Match, Matcher};
use self::measured::Measured;
use self::test::Test;

/// Which tests stay in one shard, to share their set-up. It prints as `test`, `class` or `file`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grouping {
    /// Each test goes by itself.
    #[default]
    Test,
    /// The tests of a class stay together, and so do those of a file that are in no class.
    Class,
    /// The tests of a file, a Go package or a Rust test binary stay together.
    File,
}

impl Grouping {
    /// Every grouping.
    pub const ALL: &[Self] = &[Self::Test, Self::Class, Self::File];
}

impl fmt::Display for Grouping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Test => "test",
            Self::Class => "class",
            Self::File => "file",
        })
    }
}

/// Tests that stay in one shard.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestGroup {
    /// How long they take, with their set-up.
    pub duration: Duration,
    /// No report has a time for any of them, so the duration is that of typical tests.
    pub is_guessed: bool,
}

/// Tests in groups with durations, ready to be split. The groups do not depend on the order of the
/// reports or of the list.
///
/// ```
/// use allotment_io::TestReport;
/// use allotment_shard::{Grouping, TestList, TestSuite};
///
/// let report = r#"<testsuite><testcase classname="tests.db" name="old" time="2"/></testsuite>"#;
/// let reports = [TestReport::read(report.as_bytes())?];
/// let list = TestList::read("tests/db.py::old\ntests/db.py::new\n".as_bytes())?;
/// let suite = TestSuite::new(&list, &reports, Grouping::File);
/// assert_eq!(suite.groups()[0].duration.as_secs(), 4);
/// # Ok::<(), allotment_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestSuite {
    ids: Vec<(String, usize)>,
    groups: Vec<TestGroup>,
    warnings: Vec<String>,
}

impl TestSuite {
    /// The listed tests, each with its median time in the reports, or else a typical time.
    pub fn new(list: &TestList, reports: &[TestReport], by: Grouping) -> Self {
        let tests = sorted(list.tests.clone());
        let mut matcher = Matcher::new(&tests);
        let matches = Vec::from_iter(all_cases(reports).map(|case| matcher.find(case)));
        let mut closest = vec![0; tests.len()];
        for &Match { test, closeness } in matches.iter().flatten() {
            closest[test] = closeness.max(closest[test]);
        }
        let matches =
            matches.into_iter().map(|it| it.filter(|it| it.closeness == closest[it.test]));
        let test_of_case = Vec::from_iter(matches.map(|it| Some(it?.test)));
        Self::timed(&tests, &list.tests, reports, &test_of_case, by)
    }

    /// The tests that the reports hold. A test that is newer than they are is in no group, so
    /// prefer [`new`](Self::new).
    ///
    /// # Errors
    /// If their names together are past the limit.
    pub fn from_reports(reports: &[TestReport], by: Grouping) -> Result<Self, Error> {
        let cases = Vec::from_iter(all_cases(reports));
        let names = case_names(&cases)?;
        let found = cases.iter().zip(names.iter()).map(|(&case, name)| Test::from_case(case, name));
        let found = Vec::from_iter(found.zip(&cases));
        // Reports may name a test's suite differently, and it is still one test.
        let mut first_spellings = HashMap::new();
        for (test, case) in found.iter().filter(|(_, case)| !case.name().is_empty()) {
            let first = first_spellings.entry((&test.id, case.class())).or_insert(test);
            *first = test.min(first);
        }
        let tests = sorted(first_spellings.values().map(|&test| test.clone()).collect());
        let test_of_case = Vec::from_iter(found.iter().map(|(test, case)| {
            tests.binary_search(first_spellings.get(&(&test.id, case.class()))?).ok()
        }));
        Ok(Self::timed(&tests, &tests, reports, &test_of_case, by))
    }

    /// `tests` are those `listed`, sorted. `matches` has the test of each case of each report.
    fn timed(
        tests: &[Test],
        listed: &[Test],
        reports: &[TestReport],
        matches: &[Option<usize>],
        by: Grouping,
    ) -> Self {
        let (group_of, group_count) = test::group(tests, by);
        let measured = Measured::new(reports, matches, &group_of, group_count);
        let remedy = "if a suite is a file or a class, keep it together with --by";
        let lost = lost_set_up_warning(measured.lost_set_up, measured.in_cases, remedy);
        let warnings = few_times_warning(tests, &measured.tests, reports).into_iter();
        Self {
            ids: in_running_order(tests, listed, &group_of),
            groups: estimate::groups(tests, &measured, &group_of),
            warnings: warnings.chain(lost.filter(|_| by != Grouping::File)).collect(),
        }
    }

    /// Each id once, with the position of its group. They go file by file, and within a file in
    /// the order of the list.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.ids.iter().map(|(id, group)| (id.as_str(), *group))
    }

    /// The groups.
    pub fn groups(&self) -> &[TestGroup] {
        &self.groups
    }

    /// Reasons to doubt the durations. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn all_cases(reports: &[TestReport]) -> impl Iterator<Item = Case<'_>> {
    reports.iter().flat_map(TestReport::cases)
}

fn sorted(mut tests: Vec<Test>) -> Vec<Test> {
    tests.sort_unstable();
    tests.dedup();
    tests
}

/// pytest runs tests in the order in which they are named, and a file's tests may count on theirs.
fn in_running_order(tests: &[Test], listed: &[Test], group_of: &[usize]) -> Vec<(String, usize)> {
    let (mut listed, mut seen) = (Vec::from_iter(listed), HashSet::with_capacity(tests.len()));
    listed.sort_by_key(|test| &test.file);
    let ids = listed.into_iter().filter(|test| seen.insert(&test.id)).filter_map(|test| {
        Some((terminal_safe(&test.id).into_owned(), group_of[tests.binary_search(test).ok()?]))
    });
    ids.collect()
}

fn few_times_warning(
    tests: &[Test],
    known: &[Option<Time>],
    reports: &[TestReport],
) -> Option<String> {
    let timed = known.iter().flatten().count();
    let (untimed, _) = tests.iter().zip(known).find(|(_, time)| time.is_none())?;
    let reported = all_cases(reports).next()?;
    (timed * 2 < tests.len()).then(|| {
        format!(
            "only {timed} of {} tests match a time in the reports, so the shards may be uneven; \
             the list has {}, and the reports have {}",
            tests.len(),
            quoted(&untimed.id),
            quoted(&reported.label())
        )
    })
}
