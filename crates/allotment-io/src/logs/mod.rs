//! Records of the past: run times, delays, winners, data to fit and cluster logs.

pub(crate) mod dataset;
pub(crate) mod history;
pub(crate) mod run_times;
pub(crate) mod samples;
pub(crate) mod swf;
