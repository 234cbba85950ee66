//! Histories of winners.
#![no_main]

use allotment_fuzz::{accepted, assert_printable};
use allotment_io::History;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Some(history) = accepted(History::read(file)) else { return };
    assert_printable(history.warnings());
    assert!(!history.winners().is_empty());
    assert!(history.winners().iter().all(|&winner| winner < history.players().len()));
    assert!(history.kinds().is_none_or(|kinds| kinds.len() == history.winners().len()));
});
