//! Single-mode projects of PSPLIB. The project's resources become those of one machine, `m0`.

use crate::batch::draft::{Draft, MachineDraft};
use crate::error::{Error, Result};
use crate::input::numbers::Numbers;
use crate::input::source::Source;
use crate::limits::{self, MAX_LINKS, MAX_RESOURCES};

const PRECEDENCES: &str = "PRECEDENCE RELATIONS";

pub(crate) fn is_project(source: &Source<'_>) -> bool {
    source.first_content().is_some_and(|line| line.starts_with(b"*****"))
        && source.first_lines().any(|line| line.starts_with(PRECEDENCES.as_bytes()))
}

pub(crate) fn read(source: Source<'_>) -> Result<Draft> {
    let mut numbers = Numbers::new(source);
    read_project(&mut numbers).map_err(|error| error.on_line(numbers.line()))
}

fn read_project(numbers: &mut Numbers<'_>) -> Result<Draft> {
    let jobs = setting(numbers, "jobs")?;
    let resources = setting(numbers, "- renewable")?;
    limits::ensure(resources, MAX_RESOURCES, "kinds of resource")?;
    if setting(numbers, "- nonrenewable")? > 0 || setting(numbers, "- doubly constrained")? > 0 {
        return Err(Error::new("only renewable resources can be scheduled"));
    }
    let resources: Vec<_> = (1..=resources).map(|number| format!("R{number}")).collect();
    open_section(numbers, "PROJECT INFORMATION")?;
    numbers.count("the project's number").and_then(|_| numbers.count("its number of jobs"))?;
    let release = Some(numbers.decimal("its release date")?).filter(|date| date.digits > 0);

    open_section(numbers, PRECEDENCES)?;
    let mut links = Vec::new();
    for job in 1..=jobs {
        start_row(numbers, job)?;
        for _ in 0..numbers.count("a number of successors")? {
            limits::ensure(links.len() + 1, MAX_LINKS, "links")?;
            match numbers.count("a successor")? {
                successor if (1..=jobs).contains(&successor) => links.push((successor, job)),
                other => {
                    return Err(Error::new(format!(
                        "expected a job from 1 to {jobs}, found {other}"
                    )));
                }
            }
        }
    }
    links.sort_unstable();
    let mut draft = Draft { sizes_are_work: true, lists_machines: true, ..Draft::default() };
    for (successor, job) in links {
        draft.links.push(successor - 1, &format!("j{job}"), None)?;
    }

    open_section(numbers, "REQUESTS/DURATIONS")?;
    for job in 1..=jobs {
        start_row(numbers, job)?;
        let duration = numbers.decimal("a duration")?;
        for name in &resources {
            draft.needs.push(job - 1, name, Some(numbers.decimal("a request")?))?;
        }
        draft.releases.push_at(job - 1, release);
        draft.lines.push(numbers.line() as u32);
        draft.add_job(&format!("j{job}"), Some(duration), None, None)?;
    }
    let mut machine =
        MachineDraft { resources: Some(Vec::new()), is_unlimited: true, ..MachineDraft::PLAIN };
    if !resources.is_empty() {
        open_section(numbers, "RESOURCEAVAILABILITIES")?;
    }
    for name in &resources {
        machine.set_amount(name, numbers.decimal("a capacity")?);
    }
    draft.add_machine("m0", machine)?;
    Ok(draft)
}

fn find_line(numbers: &mut Numbers<'_>, start: &str) -> Result<()> {
    while numbers.has_more()? {
        if numbers.rest().starts_with(start) {
            return Ok(());
        }
        numbers.skip_line();
    }
    Err(Error::new(format!("the file ends before the line `{start}` of a PSPLIB project")))
}

/// The number after the colon of the next line that starts so.
fn setting(numbers: &mut Numbers<'_>, name: &str) -> Result<usize> {
    find_line(numbers, name)?;
    let value = numbers.rest().split_once(':').and_then(|(_, rest)| rest.split_whitespace().next());
    let fault = || Error::new(format!("expected a whole number after `{name}` and a colon"));
    value.and_then(|value| value.parse().ok()).ok_or_else(fault)
}

/// Moves past the section's title and the names of its columns.
fn open_section(numbers: &mut Numbers<'_>, title: &str) -> Result<()> {
    find_line(numbers, title)?;
    while numbers.has_more()? && !numbers.rest().starts_with(|c: char| c.is_ascii_digit()) {
        numbers.skip_line();
    }
    Ok(())
}

/// Reads a row's job and its mode.
fn start_row(numbers: &mut Numbers<'_>, job: usize) -> Result<()> {
    if job > 1 && !numbers.rest().is_empty() {
        return Err(Error::new("the row has more numbers than expected"));
    }
    match (numbers.count("a job's number")?, numbers.count("a mode")?) {
        (found, _) if found != job => Err(Error::new(format!("expected job {job}, found {found}"))),
        (_, 1) => Ok(()),
        _ => Err(Error::new("only projects with one mode for each job can be scheduled")),
    }
}
