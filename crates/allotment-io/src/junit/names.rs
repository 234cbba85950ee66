//! Names that tell the cases of reports apart.

use super::Case;
use crate::error::Result;
use crate::limits::MAX_NAME_BYTES;
use crate::values::names::Names;

/// A name for each case, which tells it from the others where the reports do.
///
/// # Errors
/// If the names together are past the limit.
pub fn case_names(cases: &[Case<'_>]) -> Result<Vec<String>> {
    Ok(job_names(cases.len(), |at| cases[at])?.iter().map(str::to_owned).collect())
}

/// Each case's label. Where files share a label, the file goes before it; where the suites of one
/// file and report do, the suite. Between reports a suite's name may be that of a run or a shard.
pub(crate) fn job_names<'r>(count: usize, case: impl Fn(usize) -> Case<'r>) -> Result<Names> {
    let mut labels = Names::default();
    (0..count).try_for_each(|at| labels.push(clipped(&case(at).label())))?;
    let mut prefixes = Vec::new();
    let (mut order, file) = (labels.order(), |&at: &u32| case(at as usize).file());
    let path = |&at: &u32| {
        let case = case(at as usize);
        let names = case.suites().chain([case.project()]);
        let mut suites = Vec::from_iter(names.filter(|it| !it.is_empty()));
        suites.reverse();
        suites.join("::")
    };
    for namesakes in order.chunk_by_mut(|&a, &b| labels.get(a as usize) == labels.get(b as usize)) {
        namesakes.sort_by_key(file);
        let count = namesakes.len();
        for in_file in namesakes.chunk_by(|a, b| file(a) == file(b)) {
            let by_file = in_file.len() < count;
            let by_suite = in_file.windows(2).any(|pair| {
                let [a, b] = [pair[0], pair[1]].map(|at| case(at as usize).report);
                std::ptr::eq(a, b) && path(&pair[0]) != path(&pair[1])
            });
            for at in in_file.iter().filter(|_| by_file || by_suite) {
                let path = if by_suite { path(at) } else { String::new() };
                prefixes.push((*at as usize, if by_file { file(at) } else { "" }, path));
            }
        }
    }
    if prefixes.is_empty() {
        return Ok(labels);
    }
    prefixes.sort_unstable();
    let (mut names, mut prefixes) = (Names::default(), prefixes.into_iter().peekable());
    for (at, label) in labels.iter().enumerate() {
        let (_, file, path) = prefixes.next_if(|prefix| prefix.0 == at).unwrap_or_default();
        let parts = Vec::from_iter([file, &path, label].into_iter().filter(|it| !it.is_empty()));
        names.push(clipped(&parts.join("::")))?;
    }
    Ok(names)
}

/// Some runners put a test's whole input into its name.
pub(super) fn clipped(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}
