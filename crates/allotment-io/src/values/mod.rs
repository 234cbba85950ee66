//! Exact numbers and names.

pub(crate) mod decimal;
pub(crate) mod labels;
pub(crate) mod names;
