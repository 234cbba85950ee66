//! Cluster logs.
#![no_main]

use allotment_fuzz::accepted;
use allotment_io::SwfLog;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Some(jobs) = accepted(SwfLog::new(file).and_then(|mut log| log.arrivals())) else { return };
    assert!(jobs.is_sorted_by_key(|job| job.submit));
    assert!(jobs.iter().all(|job| (0.0..f64::INFINITY).contains(&job.run_time)));
});
