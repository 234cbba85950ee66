//! Validates the dependencies and stores them in both directions.

use super::{Constraints, Link};
use crate::{JobId, Problem, ProblemError};

/// `links` are pairs of a job and its predecessor.
pub(crate) fn link_jobs(
    constraints: &mut Constraints,
    job_count: usize,
    mut links: Vec<(JobId, Link)>,
) -> Result<(), ProblemError> {
    if links.is_empty() {
        return Ok(());
    }
    if links.len() > Problem::MAX_LINKS {
        return Err(ProblemError::TooManyLinks);
    }
    if let Some(job) = links.iter().map(|(job, link)| link.job.max(*job)).max()
        && job.index() >= job_count
    {
        return Err(ProblemError::UnknownLinkedJob { job });
    }
    // Of a repeated link, the longest waits hold.
    links.iter_mut().for_each(|(_, link)| link.transfer = link.transfer.max(link.lag));
    links.sort_unstable_by_key(|&(job, link)| (job, link.job));
    links.dedup_by(|(job, link), (kept_job, kept)| {
        let is_repeated = (*job, link.job) == (*kept_job, kept.job);
        if is_repeated {
            (kept.transfer, kept.lag) = (kept.transfer.max(link.transfer), kept.lag.max(link.lag));
        }
        is_repeated
    });
    links.iter().for_each(|&(job, link)| constraints.predecessors.push(job, link));
    links.sort_unstable_by_key(|&(job, link)| (link.job, job));
    for (job, link) in links {
        constraints.successors.push(link.job, Link { job, ..link });
    }
    constraints.order = topological_order(constraints, job_count)?;
    Ok(())
}

/// Kahn's algorithm.
fn topological_order(graph: &Constraints, job_count: usize) -> Result<Vec<JobId>, ProblemError> {
    let jobs = || (0..job_count).map(JobId::new);
    let mut waits_for: Vec<usize> = jobs().map(|job| graph.predecessors.of(job).len()).collect();
    let mut order: Vec<JobId> = jobs().filter(|job| waits_for[job.index()] == 0).collect();
    let mut done = 0;
    while let Some(&job) = order.get(done) {
        done += 1;
        for link in graph.successors.of(job) {
            waits_for[link.job.index()] -= 1;
            if waits_for[link.job.index()] == 0 {
                order.push(link.job);
            }
        }
    }
    let is_stuck = |job: &JobId| waits_for[job.index()] > 0;
    let Some(stuck) = jobs().find(is_stuck) else { return Ok(order) };

    // Every stuck job has a stuck predecessor, so following those must come round.
    let (mut path, mut position, mut next) = (Vec::new(), vec![None; job_count], Some(stuck));
    while let Some(job) = next.filter(|job| position[job.index()].is_none()) {
        position[job.index()] = Some(path.len());
        path.push(job);
        next = graph.predecessors.of(job).iter().map(|link| link.job).find(is_stuck);
    }
    let first = next.and_then(|job| position[job.index()]).unwrap_or(0);
    Err(ProblemError::Cycle { jobs: path.split_off(first) })
}
