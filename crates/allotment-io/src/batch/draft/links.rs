//! Finds the jobs that a draft's dependencies name.

use std::collections::HashMap;

use allotment_core::{JobId, Link, ProblemBuilder};

use super::Draft;
use crate::error::Result;
use crate::output::text::{quoted, suggestion};

impl Draft {
    /// Adds every link. `order` has the jobs' positions in the file, by id.
    pub(crate) fn add_links(
        &self,
        order: &[u32],
        places: u8,
        problem: &mut ProblemBuilder,
    ) -> Result<()> {
        let file_links = self.file_links()?;
        self.refuse_idle_lag(&file_links)?;
        if self.links.iter().len() == 0 && file_links.is_empty() {
            return Ok(());
        }
        let mut ids = vec![JobId::new(0); order.len()];
        order.iter().enumerate().for_each(|(id, &at)| ids[at as usize] = JobId::new(id));
        let job_lag = |job: usize| self.job_lags.get(job).unwrap_or_default().ceil(places);
        for (maker, job) in file_links {
            problem.add_dependency(ids[job], Link::new(ids[maker]).with_lag(job_lag(job)));
        }
        let known: HashMap<&str, JobId> = self.job_names.iter().zip(ids.iter().copied()).collect();
        for (at, (job, name, transfer)) in self.links.named().enumerate() {
            let Some(&predecessor) = known.get(name) else {
                let (unknown, hint) = (quoted(name), suggestion(name, self.job_names.iter()));
                return Err(
                    self.fault(job, &format!("comes after the unknown job {unknown}{hint}"))
                );
            };
            let lag = self.lags.get(at).unwrap_or_default().ceil(places).max(job_lag(job));
            let link = Link::new(predecessor).with_transfer(transfer.ceil(places)).with_lag(lag);
            problem.add_dependency(ids[job], link);
        }
        Ok(())
    }

    fn refuse_idle_lag(&self, file_links: &[(usize, usize)]) -> Result<()> {
        let mut is_idle =
            Vec::from_iter((0..self.job_lags.len()).map(|job| self.job_lags.get(job).is_some()));
        for job in self.links.iter().map(|it| it.0).chain(file_links.iter().map(|it| it.1)) {
            is_idle.get_mut(job).into_iter().for_each(|is_idle| *is_idle = false);
        }
        is_idle.iter().position(|&it| it).map_or(Ok(()), |job| {
            Err(self.fault(job, "has a lag, which is a wait after its predecessors, but has none"))
        })
    }
}
