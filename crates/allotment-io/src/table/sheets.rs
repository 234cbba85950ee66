//! Finds the sheet of a workbook that has the table.

use super::heading::{is_among, key, same_name};
use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::input::workbook::Sheet;
use crate::output::text::{listed, quoted};

impl Source<'_> {
    /// Keeps only a workbook's sheet of this name, or else one whose key is in the list.
    pub(crate) fn on_sheet(mut self, name: Option<&str>, keys: &str) -> Result<Self> {
        let is_it = |sheet: &Sheet| {
            name.map_or(is_among(keys, &key(&sheet.name)), |it| same_name(&sheet.name, it))
        };
        match (self.sheets.iter().position(is_it), name) {
            (Some(at), _) => Self::of_sheet(Some(&self.sheets.swap_remove(at))),
            (None, Some(name)) => {
                let found = self.sheets.iter().map(|sheet| sheet.name.as_str());
                let found = if self.is_workbook() { listed(found) } else { "no workbook".into() };
                Err(Error::new(format!("expected the sheet {}, found {found}", quoted(name))))
            }
            (None, None) => Ok(self),
        }
    }

    /// Of several sheets, the one that has the table, with a warning that names it.
    pub(crate) fn with_table(
        self,
        has_table: impl Fn(&Self) -> bool,
    ) -> Result<(Self, Option<String>)> {
        if self.sheets.len() < 2 {
            return Ok((self, None));
        }
        let has_table = |sheet: &&Sheet| Self::of_sheet(Some(sheet)).is_ok_and(|it| has_table(&it));
        match Vec::from_iter(self.sheets.iter().filter(has_table))[..] {
            [] => Self::of_sheet(self.sheets.first())
                .map(|first| (first, Some(self.sheets[0].remark()))),
            [sheet] => Ok((Self::of_sheet(Some(sheet))?, Some(sheet.remark()))),
            ref several => Err(Error::new(format!(
                "each of the sheets {} could be meant; name the one to read, or save it alone",
                listed(several.iter().map(|sheet| sheet.name.as_str()))
            ))),
        }
    }
}
