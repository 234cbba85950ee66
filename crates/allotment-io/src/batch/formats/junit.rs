//! A JUnit report as a batch: each test case is a job that takes its recorded time.

use crate::batch::draft::Draft;
use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::junit::{SECOND, TestReport, job_names, lost_set_up_warning};
use crate::output::text::quoted;
use crate::values::decimal::Decimal;

/// Cases that nothing tells apart are one job, because a runner cannot pick just one of them.
pub(crate) fn read(source: Source<'_>) -> Result<Draft> {
    let report = TestReport::parse(source)?;
    let names = job_names(report.cases().len(), |at| report.case(at))?;
    let (order, name) = (names.order(), |at: u32| names.get(at as usize));
    let jobs = || order.chunk_by(|&a, &b| name(a) == name(b));

    let (mut job_of, mut times) = (vec![0; names.len()], Vec::new());
    for (job, cases) in jobs().enumerate() {
        cases.iter().for_each(|&at| job_of[at as usize] = job);
        times.push(cases.iter().filter_map(|&at| report.case(at as usize).time()).sum());
    }
    let mut lost = 0;
    for set_up in report.set_ups(|case| Some(job_of[case])) {
        *set_up.case.map_or(&mut lost, |case| &mut times[job_of[case]]) += set_up.time;
    }

    let mut draft = Draft::default();
    for (name, &time) in jobs().map(|cases| name(cases[0])).zip(&times) {
        let fault =
            |_| Error::new(format!("the times of test {} add up to too much", quoted(name)));
        draft.add_job(name, Some(Decimal::ratio(time, SECOND).map_err(fault)?), None, None)?;
    }
    let (cases, repeats) = (names.len(), names.len() - times.len());
    draft.warnings.extend((repeats > 0).then(|| {
        format!("{repeats} of {cases} test cases repeat a name, so their times are added up")
    }));
    draft.warnings.extend_from_slice(report.warnings());
    let remedy = "shards by file keep them together";
    draft.warnings.extend(lost_set_up_warning(lost, times.iter().sum(), remedy));
    Ok(draft)
}
