//! From a file to text, lines and words.

pub(crate) mod lines;
pub(crate) mod numbers;
pub(crate) mod source;
pub(crate) mod workbook;
