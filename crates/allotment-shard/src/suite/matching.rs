//! Finds the listed test that a report's case belongs to.
//!
//! Lists and reports spell a place differently: `tests/api/test_http.py::TestLogin` and
//! `tests.api.test_http.TestLogin`, or an absolute path and a relative one. So a case's class, file
//! and suite are compared with the ends of the listed files, with every slash taken for a dot.

use std::collections::HashMap;

use allotment_io::junit::Case;

use super::test::{Test, without_xdist_group};

/// Only this many of the last parts of a path are compared, which bounds the work for odd names.
const MOST_PARTS: usize = 24;

/// A case's test.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub(super) test: usize,
    /// How many parts of the file's path agree. A test is timed by its closest matches only, so a
    /// deleted file does not lend its times to one of the same name that has its own.
    pub(super) closeness: usize,
}

/// What the end of a path stands for.
#[derive(Clone, Copy)]
struct Ending<'t> {
    /// `None` if several files end so.
    file: Option<&'t str>,
    parts: usize,
    /// It is the file's whole path, which outranks the end of a longer one.
    is_whole: bool,
}

pub(super) struct Matcher<'t, 'r> {
    endings: HashMap<String, Ending<'t>>,
    by_name: HashMap<(&'t str, &'t str), usize>,
    by_id: HashMap<&'t str, usize>,
    /// For each text of a report: the file, the closeness, and what follows the file in the text.
    places: HashMap<&'r str, Option<(&'t str, usize, &'r str)>>,
}

impl<'t, 'r> Matcher<'t, 'r> {
    /// The tests are sorted by file.
    pub(super) fn new(tests: &'t [Test]) -> Self {
        let mut matcher = Self {
            endings: HashMap::new(),
            by_name: tests.iter().zip(0..).map(|(it, at)| ((&*it.file, &*it.name), at)).collect(),
            by_id: tests.iter().zip(0..).map(|(it, at)| (&*it.id, at)).collect(),
            places: HashMap::new(),
        };
        let checkout = checkout_length(tests);
        for in_file in tests.chunk_by(|a, b| a.file == b.file) {
            matcher.add_file(&in_file[0].file, checkout);
        }
        matcher
    }

    fn add_file(&mut self, file: &'t str, checkout: usize) {
        let path = file[checkout..].trim_start_matches("./").trim_end_matches('/');
        let starts = path.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1).chain([0]);
        let base = starts.clone().next().unwrap_or(0);
        let without_extension = path[base..].rfind('.').map_or(path.len(), |at| base + at);
        let mut add = |text: &str, parts, is_whole| {
            let new = Ending { file: Some(file), parts, is_whole };
            let known = self.endings.entry(dotted(text)).or_insert(new);
            if new.is_whole && !known.is_whole {
                *known = new;
            } else if new.is_whole == known.is_whole && new.file != known.file {
                known.file = None;
            }
        };
        for (start, parts) in starts.zip(1..=MOST_PARTS) {
            add(&path[start..], parts, start == 0);
            add(&path[start..without_extension], parts, false);
        }
        // Unless told to name files, Jest names a suite by its first `describe`, which for
        // `cart.test.js` is often `Cart`.
        add(path[base..].split('.').next().unwrap_or(""), 0, false);
    }

    pub(super) fn find(&mut self, case: Case<'r>) -> Option<Match> {
        let mut best: Option<Match> = None;
        for text in [case.class(), case.file()].into_iter().chain(case.suites()) {
            let place = *self.places.entry(text).or_insert_with(|| locate(&self.endings, text));
            let Some((file, closeness, class)) = place else { continue };
            if best.is_none_or(|best| closeness > best.closeness) {
                let test = self.test_in(file, class, case.name());
                best = test.map(|test| Match { test, closeness }).or(best);
            }
        }
        best.or_else(|| {
            let (class, name) = (case.class(), case.name());
            let ids = ["::", ".", "#"].into_iter().map(|mark| [class, name].join(mark));
            let test = ids.chain([name.to_owned()]).find_map(|id| self.by_id.get(&*id).copied())?;
            Some(Match { test, closeness: 0 })
        })
    }

    fn test_in(&self, file: &str, class: &str, name: &str) -> Option<usize> {
        let find = |name: &str| self.by_name.get(&(file, name)).copied();
        let by_name = |name: &str| match class {
            "" => find(name),
            class => find(&format!("{}::{name}", class.replace('.', "::"))),
        };
        by_name(name).or_else(|| by_name(without_xdist_group(name))).or_else(|| find(""))
    }
}

/// The listed file that the text names, trying the longest stretch that starts earliest.
fn locate<'t, 'r>(
    endings: &HashMap<String, Ending<'t>>,
    text: &'r str,
) -> Option<(&'t str, usize, &'r str)> {
    let key = dotted(text);
    let mut marks = Vec::from_iter(key.rmatch_indices('.').take(MOST_PARTS).map(|(at, _)| at));
    marks.reverse();
    // A class may follow its file after a dot. A slash leads to another file.
    let last_slash = text.rfind(['/', '\\']);
    let ends = marks.iter().rev().copied().take_while(|&at| Some(at) > last_slash);
    for start in [0].into_iter().chain(marks.iter().map(|at| at + 1)) {
        for end in [key.len()].into_iter().chain(ends.clone()).take_while(|&end| end > start) {
            if let Some(ending) = endings.get(&key[start..end]) {
                return Some((ending.file?, ending.parts, text.get(end + 1..).unwrap_or("")));
            }
        }
    }
    None
}

/// The same bytes stand at the same positions, apart from case, slashes and the marks with which
/// Java and .NET name a nested class.
fn dotted(path: &str) -> String {
    path.to_ascii_lowercase().replace(['/', '\\', '$', '+'], ".")
}

/// The length of the folder that absolute paths share. It is not compared, so that runners with
/// different checkouts compute the same split.
fn checkout_length(tests: &[Test]) -> usize {
    let (Some(first), Some(last)) = (tests.first(), tests.last()) else { return 0 };
    let is_absolute =
        first.file.starts_with('/') || matches!(first.file.get(1..3), Some(":\\" | ":/"));
    let shared = first.file.bytes().zip(last.file.bytes()).take_while(|(a, b)| a == b);
    let slashes = shared.zip(1..).filter(|((byte, _), _)| is_absolute && b"/\\".contains(byte));
    slashes.last().map_or(0, |(_, length)| length)
}
