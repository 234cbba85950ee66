//! One time for each test and each group's set-up, from any number of reports.

use allotment_io::junit::{Case, TestReport, Time};

use super::test::without_xdist_group;

pub(super) struct Measured {
    /// By test; `None` if no report times it.
    pub(super) tests: Vec<Option<Time>>,
    /// By group, for the suites that lie wholly in it.
    pub(super) set_ups: Vec<Option<Time>>,
    /// The set-up of the other suites, and the time of all cases, summed over the reports.
    pub(super) lost_set_up: Time,
    pub(super) in_cases: Time,
}

impl Measured {
    /// `matches` has the test of each case of each report, and `group_of` the group of each test.
    pub(super) fn new(
        reports: &[TestReport],
        mut matches: &[Option<usize>],
        group_of: &[usize],
        groups: usize,
    ) -> Self {
        let (mut of_cases, mut of_set_ups, mut lost_set_up) = (Vec::new(), Vec::new(), 0);
        for (number, report) in reports.iter().enumerate() {
            let test_of;
            (test_of, matches) = matches.split_at(report.cases().len());
            let cases = report.cases().zip(test_of);
            of_cases.extend(cases.filter_map(|(case, &test)| Sample::of_case(test?, number, case)));
            let group_of_case = |case: usize| Some(group_of[test_of[case]?]);
            for set_up in report.set_ups(group_of_case) {
                match set_up.case.and_then(|case| Some((group_of_case(case)?, report.case(case)))) {
                    Some((group, case)) => {
                        of_set_ups.push(Sample::of_set_up(group, number, case, set_up.time));
                    }
                    None => lost_set_up += set_up.time,
                }
            }
        }
        Self {
            in_cases: of_cases.iter().map(|sample| sample.time).sum(),
            tests: robust_times(of_cases, group_of.len()),
            set_ups: robust_times(of_set_ups, groups),
            lost_set_up,
        }
    }
}

/// One measurement. The order of the fields is the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sample<'r> {
    /// The test or the group.
    owner: usize,
    /// Which of the owner's cases: a listed file has many.
    case: (&'r str, &'r str),
    is_skipped: bool,
    /// The report, and the run within it.
    run: (usize, u32),
    /// With its project.
    suite_name: (&'r str, &'r str),
    suite: u32,
    time: Time,
}

impl<'r> Sample<'r> {
    fn of_case(test: usize, report: usize, case: Case<'r>) -> Option<Self> {
        // The start of a class depends on the folder that the runner was started in.
        let class = case.class().rsplit('.').next().unwrap_or("");
        let sample = Self::of_set_up(test, report, case, case.time()?);
        Some(Self {
            case: (class, without_xdist_group(case.name())),
            is_skipped: case.is_skipped(),
            ..sample
        })
    }

    fn of_set_up(group: usize, report: usize, case: Case<'r>, time: Time) -> Self {
        let ((root, suite), suite_name) = (case.place(), (case.project(), case.suite()));
        let run = (report, root);
        Self { owner: group, case: ("", ""), is_skipped: false, run, suite_name, suite, time }
    }
}

/// For each owner, the sum over its cases of their median time. `None` if it has no sample.
fn robust_times(mut samples: Vec<Sample<'_>>, owners: usize) -> Vec<Option<Time>> {
    // Within a suite, cases of one name are retries, which add up. A suite that stands twice in a
    // report ran twice, as when reports are merged. Suites of different names are different work.
    let of_suite = |samples: &[Sample<'_>]| samples.iter().map(|it| it.time).sum();
    let of_name =
        |all: &[Sample<'_>]| median(all.chunk_by(|a, b| a.suite == b.suite).map(of_suite));
    let of_run = |all: &[Sample<'_>]| -> Time {
        all.chunk_by(|a, b| a.suite_name == b.suite_name).map(of_name).sum()
    };
    samples.sort_unstable();
    let mut times = vec![None; owners];
    for case in samples.chunk_by(|a, b| (a.owner, a.case) == (b.owner, b.case)) {
        // A skip says nothing of a test that also ran.
        let case = &case[..case.partition_point(|it| it.is_skipped == case[0].is_skipped)];
        *times[case[0].owner].get_or_insert(0) +=
            median(case.chunk_by(|a, b| a.run == b.run).map(of_run));
    }
    times
}

/// 0 if there are no times.
pub(super) fn median(times: impl IntoIterator<Item = Time>) -> Time {
    let mut times = Vec::from_iter(times);
    times.sort_unstable();
    let middle = |at: usize| times.get(at / 2).copied().unwrap_or(0);
    middle(times.len().saturating_sub(1)).midpoint(middle(times.len()))
}
