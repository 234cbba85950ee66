//! Job shops and flexible job shops, as the published benchmarks have them. Operation `k` of job `i`
//! becomes the job `ji.k`, which comes after the operation before it.

use crate::batch::draft::Draft;
use crate::error::{Error, Result};
use crate::input::lines::words;
use crate::input::numbers::Numbers;
use crate::input::source::Source;
use crate::limits::{self, MAX_SHOP_CELLS};
use crate::values::decimal::Decimal;

/// Whether the file has Taillard's heading, OR-Library's, or rows that pass each machine once.
pub(crate) fn is_job_shop(source: &Source<'_>) -> bool {
    let numbers = |line| -> Option<Vec<usize>> {
        words(line).map(|word| str::from_utf8(word).ok()?.parse().ok()).collect()
    };
    let first = source.first_content().unwrap_or_default().to_ascii_lowercase();
    let mut lines = source.first_lines().filter(|line| !line.starts_with(b"#"));
    if [&b"nb of jobs,"[..], b"number of jobs, number of machines", b"+++++", b"instance "]
        .iter()
        .any(|it| first.starts_with(it))
    {
        return lines.take(HEADING_LINES).any(|line| numbers(line).is_some_and(|it| it.len() > 1));
    }
    let Some(&[(2..), machines @ (2..)]) = lines.next().and_then(numbers).as_deref() else {
        return false;
    };
    let is_route = |row: Vec<usize>| {
        let mut visited = Vec::from_iter(row.iter().copied().step_by(2));
        visited.sort_unstable();
        row.len().is_multiple_of(2) && visited.into_iter().eq(0..machines)
    };
    lines.take(2).filter_map(numbers).map(is_route).eq([true; 2])
}

/// The most lines of text above a shop's numbers.
const HEADING_LINES: usize = 10;

pub(crate) fn read(source: Source<'_>, is_flexible: bool) -> Result<Draft> {
    let mut numbers = Numbers::new(source);
    read_jobs(&mut numbers, is_flexible).map_err(|error| error.on_line(numbers.line()))
}

fn read_jobs(numbers: &mut Numbers<'_>, is_flexible: bool) -> Result<Draft> {
    let mut draft = Draft::default();
    for _ in 0..HEADING_LINES {
        if numbers.has_more()? && !numbers.rest().starts_with(|c: char| c.is_ascii_digit()) {
            numbers.skip_line();
        }
    }
    let jobs = numbers.count("the number of jobs")?;
    let machines = numbers.count("the number of machines")?;
    if machines == 0 {
        return Err(Error::new("expected at least one machine"));
    }
    // The header may go on with the mean number of machines for an operation.
    numbers.skip_line();
    draft.number_machines(machines)?;
    let tables = taillard(numbers, jobs, machines)?;
    for job in 0..jobs {
        let steps = if is_flexible { numbers.count("a number of operations")? } else { machines };
        for step in 0..steps {
            limits::ensure(
                draft.cells.len() + machines,
                MAX_SHOP_CELLS,
                "operations times machines",
            )?;
            let row = match tables.get(job * machines + step).filter(|_| !is_flexible) {
                Some(&(on, time)) => (0..machines).map(|it| (it == on).then_some(time)).collect(),
                None => read_operation(numbers, machines, is_flexible)?,
            };
            for duration in row {
                draft.add_cell(duration)?;
            }
            if step > 0 {
                draft.links.push(draft.job_names.len(), &format!("j{job}.{}", step - 1), None)?;
            }
            draft.add_job(&format!("j{job}.{step}"), None, None, None)?;
        }
    }
    while numbers.has_more()? && numbers.rest().starts_with("+++") {
        numbers.skip_line();
    }
    if numbers.has_more()? {
        return Err(Error::new(format!(
            "the header says {jobs} jobs, but more follows them; keep one shop in a file"
        )));
    }
    Ok(draft)
}

/// Each operation's machine and duration, if they stand in tables as Taillard published them: `Times`
/// and `Machines` by job, or for a flow shop `processing times` by machine.
fn taillard(
    numbers: &mut Numbers<'_>,
    jobs: usize,
    machines: usize,
) -> Result<Vec<(usize, Decimal)>> {
    let title = if numbers.has_more()? { numbers.rest().to_lowercase() } else { String::new() };
    if !title.contains("times") {
        return Ok(Vec::new());
    }
    numbers.skip_line();
    let count = jobs.saturating_mul(machines);
    limits::ensure(count.saturating_mul(machines), MAX_SHOP_CELLS, "operations times machines")?;
    let times: Vec<_> = (0..count).map(|_| numbers.decimal("a duration")).collect::<Result<_>>()?;
    if title.starts_with("processing") {
        return Ok((0..count)
            .map(|at| (at % machines, times[at % machines * jobs + at / machines]))
            .collect());
    } else if !(numbers.has_more()? && numbers.rest().trim_end().eq_ignore_ascii_case("machines")) {
        return Err(Error::new("expected the line `Machines` after the times"));
    }
    numbers.skip_line();
    let operations = times.into_iter().map(|time| match numbers.count("a machine")? {
        machine if (1..=machines).contains(&machine) => Ok((machine - 1, time)),
        other => Err(Error::new(format!("expected a machine from 1 to {machines}, found {other}"))),
    });
    operations.collect()
}

/// Its duration on each machine. Flexible shops count machines from 1, and the others from 0.
fn read_operation(
    numbers: &mut Numbers<'_>,
    machines: usize,
    is_flexible: bool,
) -> Result<Vec<Option<Decimal>>> {
    let (mut row, first) = (vec![None; machines], usize::from(is_flexible));
    for _ in 0..if is_flexible { numbers.count("a number of machines")? } else { 1 } {
        let machine = numbers.count("a machine")?;
        let Some(cell) = machine.checked_sub(first).and_then(|at| row.get_mut(at)) else {
            let last = first + machines - 1;
            return Err(Error::new(format!(
                "expected a machine from {first} to {last}, found {machine}"
            )));
        };
        if cell.replace(numbers.decimal("a duration")?).is_some() {
            return Err(Error::new(format!("an operation lists machine {machine} twice")));
        }
    }
    Ok(row)
}
