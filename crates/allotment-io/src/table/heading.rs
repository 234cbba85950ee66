//! Column names as people type them.

use unicode_normalization::UnicodeNormalization;

use super::duration::Unit;

/// The name in lower case, without spaces and punctuation.
pub(crate) fn key(name: &str) -> String {
    name.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a header's cell is this name, in any case and spacing.
pub(crate) fn same_name(cell: &str, name: &str) -> bool {
    let wanted = key(name);
    if wanted.is_empty() { !cell.is_empty() && cell == name } else { key(cell) == wanted }
}

/// The name's key, without the unit of time that ends it: `Run time (ms)`, `run_time_ms` or
/// `runTimeMs`.
pub(crate) fn key_and_unit(name: &str) -> (String, Option<Unit>) {
    let mut parts = name.trim_end_matches([')', ']']).rsplitn(2, ['(', '[', '_', ' ', '/', '-']);
    match (parts.next().and_then(Unit::named), parts.next()) {
        (Some(unit), Some(rest)) => (key(rest.trim_end().trim_end_matches(" in")), Some(unit)),
        _ => {
            let (rest, last) = name.split_at(humps(name).last().unwrap_or(name.len()));
            Unit::named(last).map_or_else(|| (key(name), None), |unit| (key(rest), Some(unit)))
        }
    }
}

/// Where a capital follows a small letter.
fn humps(name: &str) -> impl Iterator<Item = usize> {
    let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    name.as_bytes().windows(2).zip(1..).filter(move |(pair, _)| is_hump(pair)).map(|(_, at)| at)
}

/// The words of `job weight`, `job_weight` or `jobWeight`.
pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    let ends = humps(name).chain([name.len()]);
    let parts = ends.scan(0, |start, end| Some(&name[std::mem::replace(start, end)..end]));
    parts
        .flat_map(|part| part.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
}

/// Whether the column has no name, or the one that pandas gives such a column.
pub(crate) fn is_nameless(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ")
}

/// Whether a column of this name only counts the rows.
pub(crate) fn is_row_number(name: &str) -> bool {
    matches!(name, "#" | "№")
        || name.eq_ignore_ascii_case("no.")
        || matches!(key(name).as_str(), "index" | "row" | "nr" | "number")
}

/// Whether a column of this name holds remarks, whatever they look like.
pub(crate) fn is_for_notes(name: &str) -> bool {
    matches!(key(name).trim_end_matches('s'), "note" | "comment" | "remark" | "description")
}

/// Whether a row that starts with this cell may be a spreadsheet's sum.
pub(crate) fn is_total(cell: &str) -> bool {
    const TOTALS: [&str; 7] =
        ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"];
    TOTALS.iter().any(|total| cell.trim_end_matches(':').eq_ignore_ascii_case(total))
}

/// The key's position in a list of keys between spaces.
pub(crate) fn rank(list: &str, key: &str) -> Option<usize> {
    list.split_ascii_whitespace().position(|known| known == key)
}

pub(crate) fn is_among(list: &str, key: &str) -> bool {
    rank(list, key).is_some()
}
