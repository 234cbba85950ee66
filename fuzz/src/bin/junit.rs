//! JUnit reports.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|file: &[u8]| -> Corpus { allotment_fuzz::batch_starting(file, |byte| byte == b'<') });
