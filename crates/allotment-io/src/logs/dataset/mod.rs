//! Data to fit: numbers, and a class for each row.

mod feature;

use std::cmp::Ordering;
use std::collections::HashSet;
use std::io::Read;

use self::feature::{Feature, is_missing};
use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::limits::{self, MAX_CELLS};
use crate::output::text::{listed, quoted};
use crate::table::{Table, header_with};
use crate::values::labels::{Collector, Labelled};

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
    /// or truth values is a feature. Columns of text or of row names are passed over, and so are
    /// rows in which a value is missing; both give a warning.
    ///
    /// # Errors
    /// If reading fails, or the content is empty, malformed, ambiguous or past a limit.
    pub fn read(input: impl Read, target: &str) -> Result<Self> {
        let source = Source::open(input)?.filled("a table with a header")?.tabular()?;
        let mut table = Table::open(source, &|rows| header_with(rows, target))?;
        let target = table.named_column(target)?;
        let header = table.header().cloned().unwrap_or_default();
        let (columns, mut unused): (Vec<_>, Vec<_>) = (0..header.width())
            .filter(|&column| column != target)
            .partition(|&column| Feature::may_be(header.get(column), column, table.preview()));
        let mut features =
            Vec::from_iter(columns.iter().map(|&column| Feature::new(header.get(column), column)));

        let (mut values, mut targets, mut unlabelled) = (Vec::new(), Collector::default(), 0);
        while table.advance()? {
            let (line, class) = (table.row().line, table.row().get(target));
            if is_missing(class) {
                unlabelled += 1;
                continue;
            }
            let added = targets.push(class).and_then(|()| make_room(&mut values, features.len()));
            added.map_err(|error| error.on_line(line))?;
            for feature in &mut features {
                values.push(feature.read(&mut table)?);
            }
        }
        table.refuse_total()?;
        let mut targets = targets.finish();
        let rows = targets.items.len() + unlabelled;
        if rows == 0 {
            return Err(Error::at(header.line, "the table has no rows below its header"));
        }

        let is_kept =
            features.iter_mut().map(Feature::holds_numbers).collect::<Result<Vec<_>>>()?;
        let (kept, dropped): (Vec<_>, Vec<_>) = features.iter().zip(&is_kept).partition(|it| *it.1);
        let names = Vec::from_iter(kept.iter().map(|(feature, _)| header.get(feature.column)));
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Err(Error::at(header.line, format!("two columns are called {}", quoted(name))));
        }
        unused.extend(dropped.iter().map(|(feature, _)| feature.column));
        unused.sort_unstable();
        table.warn_unused(unused);
        let mut warnings = table.finish()?;

        keep_complete_rows(&mut values, &mut targets.items, &is_kept);
        if targets.items.len() < rows {
            let gapped = kept.iter().filter(|(feature, _)| feature.has_gaps).map(|it| it.0.column);
            let gapped = gapped.chain((unlabelled > 0).then_some(target));
            let cause =
                format!("a value is missing in {}", listed(gapped.map(|it| header.get(it))));
            match rows - targets.items.len() {
                all if all == rows => {
                    return Err(Error::new(format!("no row is complete: {cause}")));
                }
                some => warnings.push(format!("{some} of {rows} rows are left out: {cause}")),
            }
        }
        let targets = sorted_classes(targets);
        warnings.extend(targets.lookalike_warning());
        let feature_names = names.into_iter().map(str::to_owned).collect();
        Ok(Self { feature_names, values, targets, warnings })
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

/// A small gzipped file can hold more numbers than memory does, which must not abort the program.
fn make_room(values: &mut Vec<f64>, more: usize) -> Result<()> {
    limits::ensure(values.len() + more, MAX_CELLS, "numbers")?;
    let count = values.len();
    let fault = |_| Error::new(format!("there is no memory for more than {count} numbers"));
    values.try_reserve(more).map_err(fault)
}

/// Drops the columns that are not kept, and then the rows with a NaN, without a second table.
fn keep_complete_rows(values: &mut Vec<f64>, targets: &mut Vec<usize>, is_kept: &[bool]) {
    let (mut read, mut written) = (0, 0);
    targets.retain(|_| {
        let start = written;
        for &is_kept in is_kept {
            values[written] = values[read];
            (read, written) = (read + 1, written + usize::from(is_kept));
        }
        let is_complete = !values[start..written].iter().any(|value| value.is_nan());
        written = if is_complete { written } else { start };
        is_complete
    });
    values.truncate(written);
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
