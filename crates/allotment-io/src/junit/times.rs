//! The times of a report: how they are written, and which of them contain others.

use std::collections::BTreeMap;

use super::TestReport;
use crate::table::{Notation, Units};
use crate::values::decimal::{MAX_PLACES, power};

/// A time in units of 10^-18 s, which keeps every decimal that a batch can.
pub type Time = u128;
/// One second.
pub const SECOND: Time = 10_u128.pow(MAX_PLACES as u32);
/// A time of over 30 years is a date.
const LONGEST: Time = 1_000_000_000 * SECOND;

/// Reads times, and notes which decimal marks they show.
#[derive(Default)]
pub(super) struct TimeReader {
    notation: Notation,
    shows_point: bool,
    shows_comma: bool,
}

impl TimeReader {
    /// `None` if the text is no time. One like `1,234` is read with decimals, and calls `in_doubt`.
    pub(super) fn read(&mut self, text: &str, in_doubt: impl FnOnce()) -> Option<Time> {
        let time = self.notation.time(text, Units::SECONDS).ok()?;
        match text.rfind(['.', ',']).map(|at| text.split_at(at)) {
            Some((_, fraction)) if fraction.starts_with('.') => self.shows_point = true,
            Some((whole, fraction)) if fraction.len() == 4 && is_first_group(whole) => in_doubt(),
            Some((whole, _)) => self.shows_comma |= !whole.contains(','),
            None => {}
        }
        let rounding = if time.cut { power(MAX_PLACES - time.places) } else { 0 };
        Some(time.finest() + Time::from(rounding)).filter(|&time| time <= LONGEST)
    }

    pub(super) fn comma_parts_thousands(&self) -> bool {
        self.shows_point && !self.shows_comma
    }

    pub(super) fn shows_its_mark(&self) -> bool {
        self.shows_point != self.shows_comma
    }
}

fn is_first_group(digits: &str) -> bool {
    !digits.starts_with('0') && digits.parse::<u16>().is_ok_and(|number| number < 1000)
}

/// What a suite took beyond its cases and its inner suites.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SetUp {
    /// How long.
    pub time: Time,
    /// One of the suite's cases, if they all stay together.
    pub case: Option<usize>,
}

impl TestReport {
    /// Go reports `TestA/x` beside `TestA`, whose time contains it unless it ran in parallel. So a
    /// test takes its own time or the sum of its subtests', whichever is more, and they are dropped.
    pub(super) fn fold_subtests(&mut self) {
        if !self.cases().any(|case| case.name().contains('/') && is_go_test(case.name())) {
            return;
        }
        // For each name its cases, and the time of its subtests.
        let mut tests = BTreeMap::<_, (Vec<usize>, Time)>::new();
        for (at, case) in self.cases().enumerate().filter(|(_, case)| is_go_test(case.name())) {
            tests.entry((case.place(), case.class(), case.name())).or_default().0.push(at);
        }
        let (mut is_subtest, mut raises) = (vec![false; self.cases.len()], Vec::new());
        // A subtest sorts after its parent, so it is summed up first.
        while let Some(((place, class, name), (cases, inner))) = tests.pop_last() {
            let own: Time = cases.iter().map(|&at| self.cases[at].time).sum();
            let mut outer = name.rmatch_indices('/').map(|(end, _)| (place, class, &name[..end]));
            match outer.find(|key| tests.contains_key(key)).and_then(|key| tests.get_mut(&key)) {
                Some(parent) => {
                    parent.1 += own.max(inner);
                    cases.iter().for_each(|&at| is_subtest[at] = true);
                }
                None if inner > own => raises.push((cases[0], inner - own)),
                None => {}
            }
        }
        for (at, more) in raises {
            self.cases[at].time += more;
            self.cases[at].is_timed = true;
        }
        let mut is_subtest = is_subtest.into_iter();
        self.cases.retain(|_| is_subtest.next() == Some(false));
    }

    /// The set-up of each suite that has a case in some group. `group_of` takes a case's position.
    pub fn set_ups(&self, group_of: impl Fn(usize) -> Option<usize>) -> Vec<SetUp> {
        #[derive(Clone, Copy, Default)]
        struct Content {
            time: Time,
            first: Option<usize>,
            is_split: bool,
        }
        let add = |to: &mut Content, part: Content| {
            let differ = to.first.zip(part.first).is_some_and(|(a, b)| group_of(a) != group_of(b));
            to.is_split |= part.is_split || differ;
            to.first = to.first.or(part.first);
            to.time += part.time;
        };
        let mut contents = vec![Content::default(); self.suites.len()];
        for (at, case) in self.cases.iter().enumerate() {
            let part =
                Content { time: case.time, first: group_of(at).and(Some(at)), is_split: false };
            add(&mut contents[case.suite as usize], part);
        }
        let mut set_ups = Vec::new();
        for (at, suite) in self.suites.iter().enumerate().rev() {
            let content = contents[at];
            if content.first.is_some() && suite.time > content.time {
                let case = content.first.filter(|_| !content.is_split);
                set_ups.push(SetUp { time: suite.time - content.time, case });
            }
            if let Some(parent) = suite.parent {
                let time = content.time.max(suite.time);
                add(&mut contents[parent as usize], Content { time, ..content });
            }
        }
        set_ups
    }
}

/// Whether `go test` would take this for the name of a test, a subtest or the like.
pub fn is_go_test(name: &str) -> bool {
    let function = name.split('/').next().unwrap_or(name);
    ["Test", "Fuzz", "Example", "Benchmark"].iter().any(|kind| function.starts_with(kind))
        && function.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// A warning if set-up that is not counted is a second or more, and a tenth of what is counted.
pub fn lost_set_up_warning(lost: Time, counted: Time, remedy: &str) -> Option<String> {
    (lost >= SECOND.max(counted / 10)).then(|| {
        let seconds = lost as f64 / SECOND as f64;
        format!(
            "the suites took {seconds:.1} s more than their test cases; this set-up is not \
             counted, because a suite's cases may be parted; {remedy}"
        )
    })
}
