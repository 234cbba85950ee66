//! JUnit XML reports: test cases with their times, in suites.

mod names;
mod parse;
mod times;
mod xml;

use std::io::Read;

use crate::error::Result;
use crate::input::source::Source;
use crate::values::names::Names;

pub use names::case_names;
pub(crate) use names::job_names;
pub use times::{SECOND, SetUp, Time, is_go_test, lost_set_up_warning};

/// The test cases of a JUnit XML report, or of several that are joined end to end.
#[derive(Clone, Debug, Default)]
pub struct TestReport {
    texts: Names,
    cases: Vec<StoredCase>,
    /// Each suite comes after the one that it stands in.
    suites: Vec<Suite>,
    warnings: Vec<String>,
}

/// A position among the report's texts. One past their end stands for no text.
type TextId = u32;
const NO_TEXT: TextId = TextId::MAX;

#[derive(Clone, Debug)]
struct StoredCase {
    class: TextId,
    name: TextId,
    file: TextId,
    suite: u32,
    time: Time,
    is_timed: bool,
    is_skipped: bool,
}

/// A `<testsuite>` or `<testsuites>`.
#[derive(Clone, Debug)]
struct Suite {
    name: TextId,
    file: TextId,
    /// Its `hostname`, where that names a project and not a computer.
    project: TextId,
    parent: Option<u32>,
    /// The outermost suite around it, which stands for one run of the tests.
    root: u32,
    /// Its own word on how long it took.
    time: Time,
    /// It is a `<testsuite>`. The name of a `<testsuites>` is that of the run.
    is_one: bool,
}

/// One test case. A text that the report lacks is empty.
#[derive(Clone, Copy, Debug)]
pub struct Case<'r> {
    report: &'r TestReport,
    stored: &'r StoredCase,
}

impl TestReport {
    /// Reads a report, plain or gzipped. A test case that lacks a name or a usable time gives a
    /// warning, never an error.
    ///
    /// # Errors
    /// If reading fails, or the content is no JUnit report, is cut short or is past a limit.
    pub fn read(input: impl Read) -> Result<Self> {
        Self::parse(Source::open(input)?.filled("a JUnit report")?)
    }

    /// What the reader assumed. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The cases in the file's order. A Go test stands for its subtests too.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = Case<'_>> + Clone {
        (0..self.cases.len()).map(|at| self.case(at))
    }

    /// The case at this position.
    ///
    /// # Panics
    /// If there is none.
    pub fn case(&self, at: usize) -> Case<'_> {
        Case { report: self, stored: &self.cases[at] }
    }

    fn text(&self, id: TextId) -> &str {
        self.texts.get(id as usize)
    }
}

impl<'r> Case<'r> {
    /// Its `classname`.
    pub fn class(self) -> &'r str {
        self.report.text(self.stored.class)
    }

    /// Its `name`.
    pub fn name(self) -> &'r str {
        self.report.text(self.stored.name)
    }

    /// The file that the case names, or else the one that its suite names.
    pub fn file(self) -> &'r str {
        self.report.text(self.stored.file)
    }

    /// How long it took, if the report says.
    pub fn time(self) -> Option<Time> {
        self.stored.is_timed.then_some(self.stored.time)
    }

    /// Whether it did not run.
    pub fn is_skipped(self) -> bool {
        self.stored.is_skipped
    }

    /// The positions of its outermost and its innermost suite.
    pub fn place(self) -> (u32, u32) {
        (self.report.suites[self.stored.suite as usize].root, self.stored.suite)
    }

    /// The names of its suites, from the innermost outwards.
    pub fn suites(self) -> impl Iterator<Item = &'r str> {
        let suite = |at: u32| &self.report.suites[at as usize];
        std::iter::successors(Some(suite(self.stored.suite)), move |it| it.parent.map(suite))
            .filter(|it| it.is_one)
            .map(|it| self.report.text(it.name))
    }

    /// The name of its outermost suite, where runners sign the report.
    pub fn run_name(self) -> &'r str {
        self.report.text(self.report.suites[self.place().0 as usize].name)
    }

    /// The name of its innermost suite.
    pub fn suite(self) -> &'r str {
        self.suites().next().unwrap_or("")
    }

    /// The project, such as a browser, if the run has its suite once for each of several.
    pub fn project(self) -> &'r str {
        self.report.text(self.report.suites[self.stored.suite as usize].project)
    }

    /// `class::name`, or whichever of the two says something.
    pub fn label(self) -> String {
        match (self.class(), self.name()) {
            ("", "") => "unnamed test".to_owned(),
            ("", only) | (only, "") => only.to_owned(),
            (class, name) if class == name => name.to_owned(),
            (class, name) => [class, name].join("::"),
        }
    }
}
