//! The formats of a batch other than tables. Each fills a draft.

pub(crate) mod etc;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod psplib;
pub(crate) mod shop;
pub(crate) mod workflow;
