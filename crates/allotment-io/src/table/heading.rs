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

/// The name's key, without the unit of time that ends it: `Run time (ms)` or `run_time_ms`.
pub(crate) fn key_and_unit(name: &str) -> (String, Option<Unit>) {
    let mut parts = name.trim_end_matches([')', ']']).rsplitn(2, ['(', '[', '_', ' ', '/', '-']);
    match (parts.next().and_then(Unit::named), parts.next()) {
        (Some(unit), Some(rest)) => (key(rest.trim_end().trim_end_matches(" in")), Some(unit)),
        _ => (key(name), None),
    }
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
