//! What the readers accept. A reader stops as soon as a file passes a limit, and never reserves
//! memory on the word of a header.

use crate::error::{Error, Result};

/// Bytes in a file, before and after decompression.
pub const MAX_BYTES: usize = 1 << 30;
/// Bytes in a line, a table's row or an entry of a JSON list.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// Bytes in a file that is read whole by [`read_text`](crate::read_text).
pub const MAX_TEXT_BYTES: usize = 16 << 20;
/// Jobs in a batch, a schedule or a log; rounds in a history; rows of samples or data.
pub const MAX_JOBS: usize = 10_000_000;
/// Machines in a batch.
pub const MAX_MACHINES: usize = 100_000;
/// Columns in a table.
pub const MAX_COLUMNS: usize = 110_000;
/// Numbers in a matrix of durations or in data to fit.
pub const MAX_CELLS: usize = 100_000_000;
/// Slots of one machine.
pub const MAX_SLOTS: usize = 1_000_000;
/// Windows of one machine.
pub const MAX_WINDOWS: usize = 100_000;
/// Dependencies in a batch; likewise the needs of all its jobs, and the tags that they require.
pub const MAX_LINKS: usize = 20_000_000;
/// Different resources in a batch.
pub const MAX_RESOURCES: usize = allotment_core::Problem::MAX_RESOURCES;
/// Different tags in a batch; likewise the tags and resources that all its machines list.
pub const MAX_TAGS: usize = 1_000_000;
/// Modes of one job. All jobs together may have [`MAX_JOBS`].
pub const MAX_MODES: usize = allotment_core::Problem::MAX_MODES;
/// Entries in all tables of set-up times.
pub const MAX_SETUPS: usize = allotment_core::Problem::MAX_SETUPS;
/// Budgets in a batch.
pub const MAX_BUDGETS: usize = allotment_core::Problem::MAX_BUDGETS;
/// Operations times machines in a job shop.
pub const MAX_SHOP_CELLS: usize = 10_000_000;
/// Cells in a workbook, which is read whole.
pub const MAX_WORKBOOK_CELLS: usize = 10_000_000;
/// Bytes in a WfFormat workflow, which is read whole.
pub const MAX_WORKFLOW_BYTES: usize = 256 << 20;
/// Different winners or kinds in a history, or classes in data to fit.
pub const MAX_LABELS: usize = 1_000_000;
/// Bytes in a name.
pub const MAX_NAME_BYTES: usize = 16 << 10;
/// Bytes in all the names of a file.
pub const MAX_ALL_NAME_BYTES: usize = 256 << 20;
/// Characters in a number.
pub const MAX_NUMBER_LENGTH: usize = 100;
/// Bytes in an XML tag, or in the text between two tags.
pub const MAX_XML_NODE_BYTES: usize = 256 << 20;
/// Levels of nesting in XML.
pub const MAX_DEPTH: usize = 64;

#[inline]
pub(crate) fn ensure(count: usize, limit: usize, what: &str) -> Result<()> {
    if count <= limit { Ok(()) } else { Err(passed(limit, what)) }
}

#[cold]
pub(crate) fn passed(limit: usize, what: &str) -> Error {
    Error::new(format!("more than the limit of {limit} {what}"))
}
