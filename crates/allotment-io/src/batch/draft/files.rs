//! Links each job to those that make its inputs. Paths are compared as text; no file is looked at.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::PathBuf;

use path_clean::clean;

use super::Draft;
use crate::error::Result;
use crate::limits::{self, MAX_LINKS};
use crate::output::text::quoted;

impl Draft {
    /// Each maker and a job that waits for it, by position. A folder stands for all that is in it.
    pub(super) fn file_links(&self) -> Result<Vec<(usize, usize)>> {
        let (makers, mut links) = (self.makers()?, Vec::new());
        for (job, details) in self.details.iter().enumerate() {
            for input in details.iter().flat_map(|details| &details.inputs).map(clean) {
                let around = input.ancestors().filter_map(|folder| makers.get(folder));
                let inside = makers.range::<PathBuf, _>((Excluded(&input), Unbounded));
                let inside = inside.take_while(|(output, _)| output.starts_with(&input));
                let others = around.chain(inside.map(|entry| entry.1)).filter(|&&it| it != job);
                links.extend(others.map(|&maker| (maker, job)));
                limits::ensure(links.len(), MAX_LINKS, "links")?;
            }
        }
        links.sort_unstable();
        links.dedup();
        Ok(links)
    }

    /// The job of each output. Outputs are removed before an attempt, so no two jobs may share one.
    fn makers(&self) -> Result<BTreeMap<PathBuf, usize>> {
        let outputs = self.details.iter().enumerate().flat_map(|(job, details)| {
            details.iter().flat_map(|it| &it.outputs).map(move |output| (clean(output), job))
        });
        let (mut outputs, mut makers) = (Vec::from_iter(outputs), BTreeMap::new());
        outputs.sort_unstable();
        for (output, job) in outputs {
            let mut around = output.ancestors().filter_map(|path| makers.get_key_value(path));
            if let Some((shared, &other)) = around.find(|&(_, &other)| other != job) {
                let [output, shared] = [&output, shared].map(|it: &PathBuf| it.to_string_lossy());
                let fault = format!(
                    "has the output {}, but job {} makes {}; give each output to one job",
                    quoted(&output),
                    quoted(self.job_names.get(other)),
                    quoted(&shared)
                );
                return Err(self.fault(job, &fault));
            }
            makers.insert(output, job);
        }
        Ok(makers)
    }
}
