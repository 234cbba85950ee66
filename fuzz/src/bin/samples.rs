//! Samples of delay.
#![no_main]

use allotment_fuzz::{accepted, assert_printable};
use allotment_io::Samples;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for column in [None, Some("lag")] {
        let Some(samples) = accepted(Samples::read(file, column)) else { continue };
        assert_printable(samples.warnings());
        assert!(samples.values().iter().all(|delay| (0.0..f64::INFINITY).contains(delay)));
    }
});
