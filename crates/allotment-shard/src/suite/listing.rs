//! The tests that a suite has now, as its runner lists them.

use std::io::Read;

use allotment_io::junit::is_go_test;
use allotment_io::{Error, quoted, read_lines, terminal_safe};

use super::Test;

/// The tests that a runner listed.
#[derive(Clone, Debug)]
pub struct TestList {
    pub(super) tests: Vec<Test>,
}

/// A line that is not blank, with its number.
type Line = (u64, String);

impl TestList {
    /// Reads what `pytest --collect-only -q`, `cargo nextest list`, `jest --listTests` or
    /// `go test -list` printed, or any list with one path or id a line. The content tells which.
    ///
    /// # Errors
    /// If reading fails, the list is empty or past a limit, or it shows that the runner could not
    /// list every test. Tests that are missing from a list would run in no shard.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        let lines = Vec::from_iter(read_lines(input)?.into_iter().filter_map(cleaned));
        let tests = if lines.iter().any(|(_, line)| is_from_pytest(line)) {
            pytest(&lines)?
        } else if lines.iter().any(|(_, line)| go_summary(line).is_some()) {
            go(&lines)?
        } else {
            nextest(&lines).unwrap_or_else(|| plain(&lines))
        };
        if let Some(test) = tests.iter().find(|test| terminal_safe(&test.id) != test.id) {
            return Err(Error::new(format!("the id {} has a control character", quoted(&test.id))));
        } else if lines.first().is_some_and(|(_, line)| line.starts_with("<testsuite")) {
            return Err(Error::new("the file is a JUnit report; expected a list of tests"));
        } else if tests.is_empty() {
            return Err(Error::new("the list has no tests; see whether the runner failed"));
        }
        Ok(Self { tests })
    }
}

/// CI often forces colours on, and a pasted list may stand between fences.
fn cleaned((number, line): Line) -> Option<Line> {
    let line = match line.contains('\x1b') {
        true => anstream::adapter::strip_str(&line).to_string(),
        false => line,
    };
    let is_content = !line.trim().is_empty() && !line.starts_with("```");
    is_content.then(|| (number, line.trim_end().to_owned()))
}

fn incomplete(number: u64, line: &str) -> Error {
    Error::at(number, format!("the runner could not list every test: {}", quoted(line)))
}

fn is_from_pytest(line: &str) -> bool {
    line.starts_with("===")
        || pytest_summary(line).is_some()
        || pytest_file(line).is_some_and(|file| file.contains('.'))
}

/// With -qq, pytest prints each file with its number of tests, and no summary. Plugins collect
/// files of any name, such as the doctests of `guide.rst`.
fn pytest_file(line: &str) -> Option<&str> {
    let (file, count) = line.rsplit_once(": ")?;
    (count.parse::<u64>().is_ok() && !file.contains("::")).then_some(file)
}

/// pytest's last line, such as `3/5 tests collected (2 deselected), 1 error in 0.1s`.
struct Summary {
    tests: usize,
    has_errors: bool,
}

fn pytest_summary(line: &str) -> Option<Summary> {
    let (counts, _) = line.trim_matches(['=', ' ']).rsplit_once(" in ")?;
    let (first, rest) = counts.split_once(' ')?;
    let tests = if first == "no" { 0 } else { first.split('/').next()?.parse().ok()? };
    let is_about_tests =
        ["test collected", "tests collected", "error"].iter().any(|it| rest.starts_with(it));
    is_about_tests.then(|| Summary { tests, has_errors: rest.contains("error") })
}

fn pytest(lines: &[Line]) -> Result<Vec<Test>, Error> {
    let (mut tests, mut in_ids) = (Vec::new(), true);
    // Where this listing's tests begin, since another may follow.
    let mut first = 0;
    for (number, line) in lines {
        match pytest_summary(line) {
            Some(Summary { has_errors: true, .. }) => return Err(incomplete(*number, line)),
            Some(Summary { tests: collected, .. }) => {
                // A line such as `seed: 7` was a plugin's. `a.py: 7` is of an earlier listing.
                let ids = tests.split_off(first).into_iter();
                tests.extend(ids.filter(|test: &Test| test.id.contains(['.', ':', '/'])));
                let found = tests[first..].iter().filter(|test| !test.name.is_empty()).count();
                if found < collected {
                    let fault = format!(
                        "pytest collected {collected} tests, but the list has {found} ids like \
                         file::name; the others would run in no shard"
                    );
                    return Err(Error::at(*number, fault));
                }
                (first, in_ids) = (tests.len(), true);
            }
            None if line.starts_with("!!!") => return Err(incomplete(*number, line)),
            None if line.trim_start().starts_with("<Module ") => {
                let fault = "this is pytest's tree of tests; list them with --verbosity=-1";
                return Err(Error::at(*number, fault));
            }
            // Below a heading stand warnings, which repeat ids, and the like.
            None if line.starts_with('=') => in_ids = line.contains(" test session starts "),
            None if in_ids && line.contains("::") => tests.push(Test::from_id(line.trim_start())),
            None => tests.extend(pytest_file(line).filter(|_| in_ids).map(Test::from_id)),
        }
    }
    Ok(tests)
}

/// The verdict and the package of a line such as `ok  example.com/shop 0.1s`.
fn go_summary(line: &str) -> Option<(&str, &str)> {
    let mut words = line.split_whitespace();
    let verdict = words.next().filter(|word| matches!(*word, "ok" | "?" | "FAIL"))?;
    let (package, after) = (words.next()?, words.next()?);
    after
        .starts_with(|it: char| it.is_ascii_digit() || "[(".contains(it))
        .then_some((verdict, package))
}

/// Each package's tests stand above its summary, among whatever its start-up code printed.
fn go(lines: &[Line]) -> Result<Vec<Test>, Error> {
    let (mut tests, mut first_of_package) = (Vec::<Test>::new(), 0);
    for (number, line) in lines {
        match go_summary(line) {
            Some(("FAIL", _)) => return Err(incomplete(*number, line)),
            Some((_, package)) => {
                tests[first_of_package..]
                    .iter_mut()
                    .for_each(|test| test.file = package.to_owned());
                first_of_package = tests.len();
            }
            None => {
                // Start-up code that prints no line end stands before the first name. A name too
                // many selects nothing.
                let mut ends = line.match_indices(['T', 'F', 'E', 'B']).map(|(at, _)| &line[at..]);
                let name = ends.find(|end| !end.contains('/') && is_go_test(end));
                tests.extend(name.map(|name| Test::named("", name)));
            }
        }
    }
    Ok(tests)
}

/// nextest prints `binary test` on each line, or for people `binary:` with its tests indented
/// below. `None` if the lines are neither.
fn nextest(lines: &[Line]) -> Option<Vec<Test>> {
    let is_word = |text: &str| {
        let word = text.split("::").next().unwrap_or(text);
        !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "_-#".contains(it))
    };
    let is_binary = |id: &str| is_word(id) && !id.contains([' ', '.', '[']) && !id.ends_with(':');
    // Cargo's own lines come before each listing, if standard error was kept too.
    let starts = |line: &str, start| line.trim_start().starts_with(start);
    let built = lines.iter().position(|(_, line)| starts(line, "Finished `"));
    let lines = lines[built.map_or(0, |at| at + 1)..].iter().map(|(_, line)| line);
    let is_from_cargo =
        |line: &str| line.starts_with("   Compiling ") || starts(line, "Finished `");
    // A custom harness may give a test any name, so one that Rust gave is enough to tell the list.
    let (mut tests, mut heading, mut is_rust) = (Vec::new(), None, built.is_some());
    for line in lines.filter(|line| !is_from_cargo(line)) {
        if let Some(binary) = line.strip_suffix(':').filter(|id| is_binary(id)) {
            (heading, is_rust) = (Some(binary), true);
        } else if let Some(binary) = heading {
            let name = line.strip_prefix(char::is_whitespace)?.trim_start();
            let is_about_binary = !line.starts_with("    ")
                && ["bin: ", "cwd: ", "build platform: "].iter().any(|it| name.starts_with(it));
            if !is_about_binary && name != "(no tests)" && !name.ends_with(" (skipped)") {
                tests.push(Test::named(binary, name));
            }
        } else {
            let (binary, name) = line.trim_start().split_once(' ')?;
            tests.push(is_binary(binary).then(|| Test::named(binary, name))?);
            is_rust |= is_word(name) || binary.contains("::") && name.contains('/');
        }
    }
    is_rust.then_some(tests)
}

/// Each line is a test, but for remarks and what npm and Yarn print around a script's output.
fn plain(lines: &[Line]) -> Vec<Test> {
    let is_banner = |line: &&str| ["> ", "$ ", "yarn run v"].iter().any(|it| line.starts_with(it));
    let is_timing = |line: &str| {
        let time = line.strip_prefix("Done in ").and_then(|rest| rest.strip_suffix("s."));
        time.is_some_and(|time| time.parse::<f64>().is_ok())
    };
    let lines = lines.iter().map(|(_, line)| line.trim_start());
    let ids = lines.filter(|line| !line.starts_with("# ") && !is_timing(line));
    ids.skip_while(is_banner).map(Test::from_id).collect()
}
