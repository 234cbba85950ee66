//! Keeps users' names text, wherever they are shown.

use std::borrow::Cow;

/// What a spreadsheet takes for the start of a formula.
const FORMULA_STARTS: [char; 8] =
    ['=', '+', '-', '@', '\u{ff1d}', '\u{ff0b}', '\u{ff0d}', '\u{ff20}'];

/// The text with every character that could steer a terminal, break the line or reverse the
/// direction of writing spelled as an escape.
///
/// ```
/// assert_eq!(allotment_io::terminal_safe("a\x1b[2J\n"), r"a\u{1b}[2J\n");
/// ```
pub fn terminal_safe(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if steers(letter) { safe.extend(letter.escape_default()) } else { safe.push(letter) }
    }
    Cow::Owned(safe)
}

pub(crate) fn steers(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{fffe}' | '\u{ffff}')
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A writer of tables. Pass users' text through [`csv_cell`].
pub(crate) fn csv_writer() -> csv::WriterBuilder {
    let mut builder = csv::WriterBuilder::new();
    // Some spreadsheets split at semicolons. Cells that hold the mark of a comment get quotes.
    builder.comment(Some(b';'));
    builder
}

/// The text for a cell of a CSV file: [`terminal_safe`], and behind an apostrophe if a spreadsheet
/// would run it as a formula. This crate's readers drop that apostrophe.
pub(crate) fn csv_cell(text: &str) -> Cow<'_, str> {
    let mut cell = terminal_safe(text);
    if needs_guard(&cell) {
        cell.to_mut().insert(0, '\'');
    }
    cell
}

/// Text that already looks guarded is guarded again, so that [`unguarded`] restores it.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace()).starts_with(FORMULA_STARTS)
}

/// The cell without the apostrophe that [`csv_cell`] put before it.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

/// A user's text for a message: in quotes, safe, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 200;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("\"{}...\"", terminal_safe(&text[..end])),
        None => format!("\"{}\"", terminal_safe(text)),
    }
}

/// The first few of these texts, quoted.
pub(crate) fn listed<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let mut texts = texts.into_iter();
    let shown = texts.by_ref().take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
    match texts.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The end of a message that names the known name nearest to this one; empty if there is none.
pub(crate) fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    /// These bound the time that a refusal takes: the letters of a name, and the names, compared.
    const LETTERS: usize = 64;
    const CANDIDATES: usize = 100_000;
    let start =
        |name: &str| name.chars().take(LETTERS).flat_map(char::to_lowercase).collect::<String>();
    let wanted = start(name);
    let distance = |other: &&str| strsim::osa_distance(&wanted, &start(other));
    let nearest = known.take(CANDIDATES).min_by_key(distance);
    nearest.map(|name| format!("; the nearest name is {}", quoted(name))).unwrap_or_default()
}

/// Whether one name looks like the other with a slip in typing. Numbers and single letters tell
/// names apart on purpose, as in `node18` and `node20`, or `line a` and `line b`.
pub(crate) fn is_slip(name: &str, other: &str) -> bool {
    const LONGEST: usize = 64;
    if name.len().max(other.len()) > LONGEST || name.len().abs_diff(other.len()) > 1 {
        return false;
    }
    let [a, b] = [name, other].map(str::to_lowercase);
    let stem = |name: &str| -> String {
        name.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).collect()
    };
    a == b || stem(&a) != stem(&b) && a.len().max(b.len()) > 2 && strsim::osa_distance(&a, &b) == 1
}
