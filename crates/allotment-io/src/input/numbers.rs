//! Numbers between spaces, for the formats of published benchmarks.

use crate::error::{Error, Result};
use crate::input::lines::Lines;
use crate::input::source::Source;
use crate::output::text::quoted;
use crate::values::decimal::Decimal;

pub(crate) struct Numbers<'a> {
    lines: Lines<'a>,
    line: u64,
    text: String,
    /// `text[read..]` is not yet handed out.
    read: usize,
}

impl<'a> Numbers<'a> {
    pub(crate) fn new(source: Source<'a>) -> Self {
        Self { lines: Lines::new(source), line: 1, text: String::new(), read: 0 }
    }

    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// What is left of the current line.
    pub(crate) fn rest(&self) -> &str {
        self.text[self.read..].trim_start()
    }

    pub(crate) fn skip_line(&mut self) {
        self.read = self.text.len();
    }

    /// Moves on to a line that has something left other than a remark; false at the end.
    pub(crate) fn has_more(&mut self) -> Result<bool> {
        while self.rest().is_empty() || self.rest().starts_with(['#', '`']) {
            let Some((number, line)) = self.lines.next()? else { return Ok(false) };
            (self.line, self.text, self.read) =
                (number, String::from_utf8_lossy(line).into_owned(), 0);
            // Any line may turn out to be passed over.
            self.lines.count_remark()?;
        }
        Ok(true)
    }

    pub(crate) fn decimal(&mut self, what: &str) -> Result<Decimal> {
        if !self.has_more()? {
            return Err(Error::new(format!("the file ends where {what} was expected")));
        }
        let rest = self.text[self.read..].trim_start();
        let word = rest.split(char::is_whitespace).next().unwrap_or(rest);
        self.read = self.text.len() - rest.len() + word.len();
        let fault = |_| Error::new(format!("expected {what}, found {}", quoted(word)));
        Decimal::parse(word.as_bytes()).map_err(fault)
    }

    pub(crate) fn count(&mut self, what: &str) -> Result<usize> {
        let number = self.decimal(what)?;
        let whole = number.exactly(0).and_then(|count| usize::try_from(count).ok());
        whole.ok_or_else(|| Error::new(format!("expected {what}, a whole number, found {number}")))
    }
}
