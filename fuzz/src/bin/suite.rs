//! A listing of tests and, from the first `<` on, a report of their times.
#![no_main]

use allotment_fuzz::{accepted, assert_printable};
use allotment_io::TestReport;
use allotment_shard::{Grouping, TestList, TestSuite};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let (list, report) =
        file.split_at(file.iter().position(|&byte| byte == b'<').unwrap_or(file.len()));
    let reports = Vec::from_iter(accepted(TestReport::read(report)));
    let list = accepted(TestList::read(list));
    for &by in Grouping::ALL {
        let listed = list.as_ref().map(|list| TestSuite::new(list, &reports, by));
        for suite in listed.into_iter().chain(accepted(TestSuite::from_reports(&reports, by))) {
            assert_printable(suite.warnings());
            assert!(suite.ids().all(|(_, group)| group < suite.groups().len()));
        }
    }
});
