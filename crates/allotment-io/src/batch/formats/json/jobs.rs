//! The jobs of problem JSON.

use super::amounts;
use super::entries::{CommandEntry, JobEntry, LinkEntry, ModeEntry};
use crate::batch::details::{Command, Details, ZERO_LIMIT};
use crate::batch::draft::{Draft, ModeDraft};
use crate::error::{Error, Result};
use crate::json::{self, Object, optional};
use crate::limits::{self, MAX_CELLS, MAX_JOBS, MAX_MODES};
use crate::output::text::quoted;
use crate::values::decimal::Decimal;
use crate::values::names::check_name;

pub(super) fn add_job(draft: &mut Draft, job: JobEntry) -> Result<()> {
    let at = draft.job_names.len();
    let ways = [job.durations.is_some(), job.work.is_some(), job.modes.is_some()];
    let mut given = ["durations", "work", "modes"].into_iter().zip(ways).filter(|way| way.1);
    if let (Some((first, _)), Some((second, _))) = (given.next(), given.next()) {
        let name = quoted(&job.name);
        return Err(Error::new(format!(
            "expected either `{first}` or `{second}`, but job {name} has both"
        )));
    }
    if let Some(modes) = job.modes {
        limits::ensure(modes.len(), MAX_MODES, "modes of a job")?;
        if modes.is_empty() {
            return Err(Error::new("modes: the list is empty; give the job a way to run"));
        }
        for (number, Object(mode)) in modes.into_iter().enumerate() {
            add_mode(draft, mode).map_err(|it| json::under(&format!("modes[{number}]"), it))?;
        }
    }
    if let Some(durations) = &job.durations {
        let before = draft.cells.len();
        durations.each_number("durations", |duration| draft.add_cell(duration))?;
        draft.note_row(draft.cells.len() - before);
    }
    draft.releases.push_at(at, optional(&job.release, "release")?);
    for link in job.after.iter().flatten() {
        match link {
            LinkEntry::Name(name) => draft.add_link(at, name, None, None),
            LinkEntry::Full(link) => {
                let transfer = optional(&link.transfer, "after: transfer")?;
                draft.add_link(at, &link.job, transfer, optional(&link.lag, "after: lag")?)
            }
        }?;
    }
    draft.fixed_starts.push_at(at, optional(&job.fixed_start, "fixed_start")?);
    if let Some(family) = &job.family {
        draft.families.push(at, family, None).map_err(|error| json::under("family", error))?;
    }
    for (name, amount) in amounts(job.spends, "spends")?.into_iter().flatten() {
        draft.spends.push(at, &name, Some(amount))?;
    }
    for (name, amount) in amounts(job.needs, "needs")?.into_iter().flatten() {
        draft.needs.push(at, &name, Some(amount))?;
    }
    job.requires.iter().flatten().try_for_each(|tag| draft.requires.push(at, tag, None))?;
    let command = job.command.map(|command| match command {
        CommandEntry::Shell(line) => Ok(Command::Shell(line)),
        CommandEntry::List(words) if !words.is_empty() => Ok(Command::List(words)),
        CommandEntry::List(_) => Err(Error::new("command: the list is empty; name a program")),
    });
    let time_limit = optional(&job.time_limit, "time_limit")?;
    if time_limit == Some(Decimal::default()) {
        return Err(Error::new(format!("time_limit: {ZERO_LIMIT}")));
    }
    draft.describe(Details {
        inputs: names(job.inputs, "inputs")?,
        outputs: names(job.outputs, "outputs")?,
        time_limit,
        is_cv_estimated: false,
        cv: optional(&job.cv, "cv")?,
        size: optional(&job.size, "size")?,
        kind: job.kind,
        command: command.transpose()?,
        is_untimed: !ways.contains(&true),
    });
    draft.add_job(
        &job.name,
        optional(&job.work, "work")?.or(ways[2].then(Decimal::default)),
        optional(&job.deadline, "deadline")?,
        optional(&job.weight, "weight")?,
    )
}

/// Adds a mode to the job that is added next.
fn add_mode(draft: &mut Draft, mode: ModeEntry) -> Result<()> {
    limits::ensure(draft.modes.len() + 1, MAX_JOBS, "modes of all jobs")?;
    if mode.work.is_some() == mode.durations.is_some() {
        return Err(Error::new("expected either `durations` or `work`"));
    }
    let first_cell = draft.mode_cells.len();
    if let Some(durations) = &mode.durations {
        durations.each_number("durations", |duration| {
            draft.mode_cells.push(duration);
            limits::ensure(draft.mode_cells.len(), MAX_CELLS, "durations")
        })?;
        draft.note_row(draft.mode_cells.len() - first_cell);
    }
    draft.modes.push(ModeDraft {
        job: draft.job_names.len(),
        work: optional(&mode.work, "work")?,
        first_cell,
        needs: amounts(mode.needs, "needs")?.unwrap_or_default(),
        requires: names(mode.requires, "requires")?,
        spends: amounts(mode.spends, "spends")?.unwrap_or_default(),
    });
    Ok(())
}

fn names(given: Option<Vec<String>>, key: &str) -> Result<Vec<String>> {
    let names = given.unwrap_or_default();
    names.iter().try_for_each(|name| check_name(name)).map_err(|error| json::under(key, error))?;
    Ok(names)
}
