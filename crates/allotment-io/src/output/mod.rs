//! Safe text and files that are replaced whole.

pub(crate) mod replace;
pub(crate) mod text;
