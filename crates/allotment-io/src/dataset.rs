//! Data to fit: numbers, and a class for each row.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::io::Read;

use crate::error::{Error, Result};
use crate::labels::{Collector, Labelled};
use crate::limits::{self, MAX_CELLS};
use crate::source::Source;
use crate::table::heading::key_and_unit;
use crate::table::{Table, Unit, header_with};
use crate::text::quoted;

/// A table of finite numbers with a class for each of its rows, of which it has at least one.
///
/// ```
/// let data = allotment_io::Dataset::read("load;won\n0,5;yes\n2;no\n".as_bytes(), "won")?;
/// assert_eq!(data.rows().collect::<Vec<_>>(), [[0.5], [2.0]]);
/// assert_eq!(data.classes(), ["no", "yes"]);
/// assert_eq!(data.targets(), [1, 0]);
/// # Ok::<(), allotment_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    feature_names: Vec<String>,
    values: Vec<f64>,
    targets: Labelled,
    warnings: Vec<String>,
}

impl Dataset {
    /// Reads a table whose column `target` holds the classes. Every other column of numbers, times
    /// or truth values is a feature; columns of text are passed over with a warning.
    ///
    /// # Errors
    /// If reading fails, or the content is empty, malformed, ambiguous or past a limit.
    pub fn read(input: impl Read, target: &str) -> Result<Self> {
        let source = Source::open(input)?.filled("a table with a header")?.tabular()?;
        let mut table = Table::open(source, &|rows| header_with(rows, target))?;
        let target = table.named_column(target)?;
        let header = table.header().cloned().unwrap_or_default();
        let mut columns = (0..header.width()).filter(|&column| column != target).collect();
        table.keep_numeric(&mut columns, |cell| truth(cell).is_some());
        let names = columns.iter().map(|&column| header.get(column));
        let mut seen = HashSet::new();
        if let Some(name) = names.clone().find(|&name| !seen.insert(name)) {
            return Err(Error::at(header.line, format!("two columns are called {}", quoted(name))));
        }
        let units: Vec<_> =
            names.clone().map(|name| key_and_unit(name).1.unwrap_or(Unit::SECOND)).collect();
        let (mut values, mut targets) = (Vec::new(), Collector::default());
        while table.advance()? {
            for (&column, &unit) in columns.iter().zip(&units) {
                let truth = truth(table.row().get(column));
                values.push(truth.map_or_else(|| table.float(column, unit), Ok)?);
            }
            let added = targets.push(table.text(target)?).and(limits::ensure(
                values.len(),
                MAX_CELLS,
                "numbers",
            ));
            added.map_err(|error| error.on_line(table.row().line))?;
        }
        table.refuse_total()?;
        let (targets, mut warnings) = (sorted_classes(targets.finish()), table.finish()?);
        if targets.items.is_empty() {
            return Err(Error::at(header.line, "the table has no rows below its header"));
        }
        warnings.extend(targets.lookalike_warning());
        Ok(Self { feature_names: names.map(str::to_owned).collect(), values, targets, warnings })
    }

    /// The names of the features, in the file's order.
    pub fn feature_names(&self) -> &[String] {
        &self.feature_names
    }

    /// The features of each row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        let width = self.feature_names.len();
        (0..self.targets.items.len()).map(move |row| &self.values[row * width..][..width])
    }

    /// The classes, sorted: by value if all are numbers, and otherwise as text.
    pub fn classes(&self) -> &[String] {
        &self.targets.names
    }

    /// Each row's class, as a position in [`classes`](Self::classes).
    pub fn targets(&self) -> &[usize] {
        &self.targets.items
    }

    /// What the reader assumed or passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn truth(cell: &str) -> Option<f64> {
    const WORDS: [(&str, f64); 4] = [("true", 1.0), ("false", 0.0), ("yes", 1.0), ("no", 0.0)];
    WORDS.iter().find(|(word, _)| cell.eq_ignore_ascii_case(word)).map(|&(_, value)| value)
}

/// Among numbers, `1` and `1.0` are one class.
fn sorted_classes(targets: Labelled) -> Labelled {
    /// Past this, different whole numbers can be the same float.
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let value =
        |name: &str| name.replace(',', ".").parse::<f64>().ok().filter(|value| value.abs() < EXACT);
    if targets.names.iter().all(|name| value(name).is_some()) {
        targets.sorted(|a, b| value(a).partial_cmp(&value(b)).unwrap_or(Ordering::Equal))
    } else {
        targets.sorted(str::cmp)
    }
}
