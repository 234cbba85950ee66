//! Data to fit.
#![no_main]

use allotment_fuzz::{accepted, assert_printable};
use allotment_io::Dataset;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Some(data) = accepted(Dataset::read(file, "won")) else { return };
    assert_printable(data.warnings());
    assert!(data.rows().flatten().all(|value| value.is_finite()));
    assert!(data.targets().iter().all(|&class| class < data.classes().len()));
});
