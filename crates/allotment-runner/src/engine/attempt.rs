//! What a backend is told of an attempt.

use std::{env, fs};

use allotment::io::Command;
use allotment::{JobId, MachineId, ModeId};

use super::session::Session;
use crate::backend::Attempt;
use crate::error::{Result, at};
use crate::exit::Exit;
use crate::state::AttemptEntry;
use crate::workload::{needs, whole};

/// Linux takes no argument of 128 KiB, so a longer command goes to its shell in a file.
const LONGEST_ARGUMENT: usize = 100_000;

/// Where and how a job is to run.
#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub(super) job: JobId,
    pub(super) machine: MachineId,
    pub(super) mode: ModeId,
    /// The numbers of the machine's GPUs that it holds.
    pub(super) gpus: Vec<usize>,
}

/// All that is known of an attempt whose job or machine the batch no longer has.
pub(super) fn bare(session: &Session, entry: &AttemptEntry) -> Attempt {
    let start = &entry.start;
    let (id, name, machine) = (start.id.clone(), start.job.clone(), start.machine.clone());
    Attempt { id, name, machine, cores: 1, log: session.state.log(entry), ..Attempt::default() }
}

/// All but its command.
pub(super) fn describe(session: &Session, entry: &AttemptEntry, place: &Placement) -> Attempt {
    let (batch, job) = (session.batch, place.job);
    let (problem, mut attempt) = (batch.problem(), bare(session, entry));
    for &(resource, amount) in needs(batch, job, place.mode) {
        match (batch.resource_name(resource), whole(batch, resource, amount)) {
            ("cores", cores) => attempt.cores = cores.max(1),
            ("memory", memory) => attempt.memory = memory,
            (name, amount) => attempt.needs.push((name.to_owned(), amount)),
        }
    }
    // Whoever has asked for fewer threads keeps them.
    let threads = env::var("OMP_NUM_THREADS").ok().and_then(|it| it.parse().ok());
    let threads = threads.filter(|it| (1..attempt.cores).contains(it)).unwrap_or(attempt.cores);
    let variables = [
        ("ALLOTMENT_CORES", Some(attempt.cores.to_string())),
        ("ALLOTMENT_MODE", problem.has_modes(job).then(|| place.mode.index().to_string())),
        ("OMP_NUM_THREADS", Some(threads.to_string())),
        (
            "CUDA_VISIBLE_DEVICES",
            session.gpus.as_ref().map(|it| it.visible(place.machine, &place.gpus)),
        ),
    ];
    let variables =
        variables.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    attempt.environment = variables.collect();
    let mode = problem.mode(job, place.mode);
    attempt.requires =
        mode.iter().flat_map(|it| it.requires()).map(|&it| batch.tag_name(it).to_owned()).collect();
    (attempt.time_limit, attempt.outputs) = (batch.time_limit(job), batch.outputs(job).to_vec());
    let before = problem.predecessors(job).iter().filter_map(|it| session.entry(it.job).open());
    attempt.after = before.map(|it| it.start.id.clone()).collect();
    if session.ahead().is_none() {
        attempt.eligible = mode
            .iter()
            .flat_map(|it| it.options())
            .map(|it| batch.machine_name(it.0).to_owned())
            .collect();
    }
    if session.queue.is_some() {
        attempt.expected = session.expected(job, place.mode, place.machine);
        attempt.too_short =
            session.entry(job).attempts.iter().rev().find_map(|it| match it.exit() {
                Some(&Exit::NeedsMoreTime(limit)) if session.counts(it) => Some(limit),
                _ => None,
            });
        let removable = session.files.removable(job).into_iter();
        attempt.removable =
            removable.filter_map(|it| it.into_os_string().into_string().ok()).collect();
    }
    attempt
}

/// The words that run the job. A script, if it takes one, lies beside the log.
pub(super) fn command(session: &Session, job: JobId, attempt: &Attempt) -> Result<Vec<String>> {
    let shell = session.settings.shell.iter().cloned();
    Ok(match session.batch.command(job) {
        Some(Command::Shell(script)) if script.len() > LONGEST_ARGUMENT => {
            let path = attempt.log.with_extension("sh");
            fs::write(&path, script).map_err(at(&path))?;
            shell.chain([path.display().to_string()]).collect()
        }
        Some(Command::Shell(script)) => shell.chain(["-c".to_owned(), script.clone()]).collect(),
        Some(Command::List(words)) => words.clone(),
        _ => Vec::new(),
    })
}
