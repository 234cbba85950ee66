//! Schedule JSON, checked and as a warm start.
#![no_main]

use std::sync::LazyLock;

use allotment_fuzz::{accepted, assert_printable};
use allotment_io::{Batch, ReadOptions, WarmStart, check_schedule};

static BATCH: LazyLock<Batch> = LazyLock::new(|| {
    Batch::read(&include_bytes!("../../seeds/problem/overloaded.json")[..], &ReadOptions::new())
        .unwrap()
});

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let start = accepted(WarmStart::read(&BATCH, file));
    if let Some(verdict) = accepted(check_schedule(&BATCH, file)) {
        assert_printable(verdict.violations());
        assert!(start.is_some() || !verdict.is_valid(), "a valid schedule is a warm start");
    }
});
