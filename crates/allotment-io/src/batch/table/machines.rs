//! Which columns of a table without a duration are machines. Any column of numbers could be one, and
//! could as well be a quantity or a cost, so a name must show it.

use std::collections::HashMap;

use super::roles::{Role, role, unit_of};
use crate::table::heading::{self, is_among};

/// Makes any name that of a machine.
const MARK: &str = "machine:";

/// Words for a machine, or for one machine among others.
const WORDS: &str = "machine node host server worker runner agent vm instance computer pc box laptop \
    desktop workstation cluster cloud local remote cpu gpu tpu fpga arm x86 amd intel nvidia linux \
    mac macos windows ubuntu fast slow big small large xlarge medium tiny high low old new east \
    west north south left right alpha beta gamma one two three first second third station line \
    saw mill lathe drill press oven printer robot";

/// With a number, these tell the parts of a job apart, or its measurements.
const SERIES: &str = "step stage phase op operation part item task job run trial try attempt sample \
    day week month year shift period q p t col column field param arg value";

/// The machine that a heading names.
pub(super) fn machine_name(heading: &str) -> &str {
    marked(heading).unwrap_or(heading)
}

pub(super) fn marked(heading: &str) -> Option<&str> {
    let (mark, name) = heading.split_at_checked(MARK.len())?;
    mark.eq_ignore_ascii_case(MARK).then(|| name.trim_start())
}

/// The headings under which these machines are read back, whatever else the table has.
pub(crate) fn machine_headings<'a>(names: &[&'a str]) -> Vec<String> {
    let is_clear = |(name, shown): (&&str, bool)| {
        shown && role(name) == Role::Unknown && unit_of(name).is_none() && marked(name).is_none()
    };
    let are_clear = names.iter().zip(show_machines(names)).all(is_clear);
    let heading =
        |name: &&'a str| if are_clear { name.to_string() } else { format!("{MARK} {name}") };
    names.iter().map(heading).collect()
}

/// For each of these headings, whether it shows a machine.
pub(super) fn show_machines(headings: &[&str]) -> Vec<bool> {
    let names = Vec::from_iter(headings.iter().map(|name| without_unit(name).to_lowercase()));
    let mut siblings = HashMap::<_, usize>::new();
    names
        .iter()
        .filter_map(|name| numbered(name))
        .for_each(|it| *siblings.entry(it).or_default() += 1);
    let mut letters = Vec::from_iter(names.iter().map(String::as_bytes));
    letters.sort_unstable();
    let is_alphabet = letters.len() > 1
        && letters
            .windows(2)
            .all(|pair| matches!(pair, [[a], [b]] if a.is_ascii_lowercase() && a + 1 == *b));
    let processors = names.iter().filter(|name| name.contains("pu")).count();
    let shows = |name: &String| match numbered(name) {
        // Beside other machines, these may be what a job needs.
        _ if name == "cpu" || name == "gpu" => names.len() - processors < 2,
        Some(stem) if is_among(SERIES, stem) => false,
        Some(stem) if stem.len() == 1 || siblings[stem] > 1 && role(stem) == Role::Unknown => true,
        _ => is_alphabet || has_only_words_for_machines(name),
    };
    names.iter().map(shows).collect()
}

fn without_unit(heading: &str) -> &str {
    let stem = heading.rsplit_once(['(', '[']).filter(|_| unit_of(heading).is_some());
    stem.map_or(heading, |(stem, _)| stem.trim_end())
}

/// The `node` of `node-12`.
fn numbered(name: &str) -> Option<&str> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    Some(stem.trim_end_matches([' ', '-', '_', '#'])).filter(|it| stem != name && !it.is_empty())
}

/// As `gpu-a100`, `Machine B` and `m5.large` have, and `machine cost` has not.
fn has_only_words_for_machines(name: &str) -> bool {
    let is_known = |word: &str| {
        is_among(WORDS, word)
            || is_among(WORDS, word.trim_end_matches(|c: char| c.is_ascii_digit()))
    };
    let is_label = |word: &str| word.len() == 1 || word.contains(|c: char| c.is_ascii_digit());
    heading::words(name).any(is_known)
        && heading::words(name).all(|it| is_known(it) || is_label(it))
}
