//! Turns the sheets of an `.xlsx` workbook into tables of text, so that one reader serves both.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::error::{Error, Result, csv_error};
use crate::limits::{self, MAX_BYTES, MAX_WORKBOOK_CELLS};
use crate::output::text::quoted;

/// What stands for a formula that no program has computed, so that a reader refuses it as a number.
const NO_VALUE: &str = "#NO VALUE! (open and save the workbook, to compute its formulas)";

#[derive(Clone)]
pub(crate) struct Sheet {
    pub(crate) name: String,
    /// As CSV, with a line for each row.
    pub(super) table: Arc<[u8]>,
}

impl Sheet {
    pub(crate) fn remark(&self) -> String {
        format!("of the workbook, only the sheet {} is read", quoted(&self.name))
    }
}

type Cells = BTreeMap<(u32, u32), String>;

fn damaged(error: XlsxError) -> Error {
    let error = error.to_string();
    Error::new(format!(
        "the file is a zip archive, but no .xlsx workbook ({error:.200}); unpack it, or save the sheet as CSV"
    ))
}

/// The sheets that are visible and hold something.
pub(super) fn sheets(file: Vec<u8>) -> Result<Vec<Sheet>> {
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(damaged)?;
    let (mut sheets, mut count, mut bytes) = (Vec::new(), 0, 0);
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.visible != SheetVisible::Visible || sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let merged = workbook.merge_cells_by_sheet_name(&sheet.name).map_err(damaged)?;
        let mut reader = workbook.worksheet_cells_reader(&sheet.name).map_err(damaged)?;
        let mut cells = Cells::new();
        let mut add = |cells: &mut Cells, place, text: String| {
            (count, bytes) = (count + 1, bytes + text.len());
            cells.insert(place, text);
            limits::ensure(count, MAX_WORKBOOK_CELLS, "cells in a workbook")
                .and(limits::ensure(bytes, MAX_BYTES, "bytes"))
        };
        while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
            let text = text(cell.value).or(cell.formula.map(|_| NO_VALUE.to_owned()));
            text.filter(|text| !text.is_empty())
                .map_or(Ok(()), |text| add(&mut cells, cell.pos, text))?;
        }
        // A cell that spans rows holds for each of them. One that also spans columns is a title.
        let last = cells.keys().next_back().map_or(0, |place| place.0);
        for area in merged.iter().filter(|area| area.start.1 == area.end.1) {
            if let Some(text) = cells.get(&area.start).cloned() {
                (area.start.0..=area.end.0.min(last))
                    .try_for_each(|row| add(&mut cells, (row, area.start.1), text.clone()))?;
            }
        }
        if !cells.is_empty() {
            sheets.push(Sheet { name: sheet.name, table: table(&cells, last)?.into() });
        }
    }
    Ok(sheets)
}

fn table(cells: &Cells, last_row: u32) -> Result<Vec<u8>> {
    let first = cells.keys().map(|place| place.1).min().unwrap_or(0);
    let last = cells.keys().map(|place| place.1).max().unwrap_or(0);
    let area = (last_row as usize + 1).saturating_mul((last - first) as usize + 1);
    limits::ensure(area, MAX_WORKBOOK_CELLS, "cells in a workbook")?;
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in 0..=last_row {
        let cell = |column| cells.get(&(row, column)).map_or("", String::as_str);
        writer.write_record((first..=last).map(cell)).map_err(csv_error)?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

fn text(value: DataRef<'_>) -> Option<String> {
    Some(match value {
        DataRef::Empty => return None,
        DataRef::Int(number) => number.to_string(),
        // A spreadsheet shows 15 digits, which hides the errors of its binary fractions.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(number).to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(time) => moment(time),
        DataRef::SharedString(text) => text.to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
        DataRef::Error(error) => error.to_string(),
    })
}

/// A length or a time of day as `1:30:00`, or a date with its time unless that is midnight.
fn moment(time: ExcelDateTime) -> String {
    /// A smaller number of days is a length, whatever its format: a date in 1900 plans nothing.
    const DATES_FROM: f64 = 366.0;
    if time.is_duration() || time.as_f64() < DATES_FROM {
        let (sign, millis) = (
            if time.as_f64() < 0.0 { "-" } else { "" },
            (time.as_f64().abs() * 864e5).round() as u64,
        );
        let (hours, minutes) = (millis / 3_600_000, millis / 60_000 % 60);
        return format!("{sign}{hours}:{minutes:02}:{:06.3}", (millis % 60_000) as f64 / 1e3)
            .replace(".000", "");
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").replace(" 00:00:00", "")
}
