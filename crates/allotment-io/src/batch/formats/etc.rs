//! ETC matrices: an optional header, then the expected time to compute each job on each machine.

use crate::batch::ReadOptions;
use crate::batch::draft::Draft;
use crate::error::{Error, Result};
use crate::input::lines::{Lines, words};
use crate::input::source::Source;
use crate::limits::{self, MAX_CELLS, MAX_JOBS, MAX_MACHINES};
use crate::logs::swf;
use crate::values::decimal::{BadNumber, Decimal};
use crate::values::names::Names;

/// The jobs and machines of the published benchmark sets, some of whose copies have no header.
const KNOWN_SHAPES: [(usize, usize); 5] =
    [(512, 16), (1024, 32), (2048, 64), (4096, 128), (8192, 256)];

/// The durations that are read between two looks at whether the matrix can still be within the limits.
const LOOK_EVERY: usize = 1 << 20;

/// Whether the file starts with numbers. A log does too, but has remarks or unknown values.
pub(crate) fn is_matrix(source: &Source<'_>) -> Result<bool> {
    let Some(line) = source.first_content() else { return Ok(false) };
    if swf::is_log(source)
        && (line.starts_with(b";") || words(line).filter(|word| word == b"-1").count() > 1)
    {
        return Err(Error::new(
            "the file is an SWF log, not a batch; it can be replayed in a simulation",
        ));
    }
    let mut numbers = words(line).take_while(|word| !word.starts_with(b"#")).take(4);
    Ok(numbers.all(|word| Decimal::parse(word) != Err(BadNumber::Malformed)))
}

/// How the numbers lie on the lines.
#[derive(Default)]
struct Layout {
    /// The number and the count of numbers of the first line, the second, and the first later one
    /// that is not as wide as the second.
    first: Option<(u64, usize)>,
    second: Option<(u64, usize)>,
    odd: Option<(u64, usize)>,
}

impl Layout {
    #[inline]
    fn add(&mut self, line: u64, width: usize) {
        match (self.first, self.second) {
            (_, Some((_, usual))) if usual == width => {}
            (_, Some(_)) => self.odd = self.odd.or(Some((line, width))),
            (Some(_), None) => self.second = Some((line, width)),
            (None, None) => self.first = Some((line, width)),
        }
    }

    /// Checks that each line after the first has this many numbers.
    fn expect_width(&self, width: usize) -> Result<()> {
        match self.second.into_iter().chain(self.odd).find(|&(_, found)| found != width) {
            Some((line, found)) => Err(Error::at(
                line,
                format!("expected {width} durations on each line, found {found}"),
            )),
            None => Ok(()),
        }
    }
}

pub(crate) fn read(source: Source<'_>, options: &ReadOptions) -> Result<Draft> {
    let machines = options.machines;
    let (mut lines, mut draft, mut layout) =
        (Lines::new(source), Draft::default(), Layout::default());
    draft.option_names = options.names;
    let mut next_look = LOOK_EVERY;
    while let Some((number, line)) = lines.next()? {
        let before = draft.cells.len();
        add_line(&mut draft, line).map_err(|error| error.on_line(number))?;
        if draft.cells.len() > before {
            layout.add(number, draft.cells.len() - before);
            if draft.cells.len() >= next_look {
                next_look += LOOK_EVERY;
                refuse_early(&draft, &layout, machines).map_err(|error| error.on_line(number))?;
            }
        } else {
            lines.count_remark()?;
        }
    }
    let (jobs, machines) = shape(&mut draft, &layout, machines)?;
    limits::ensure(jobs, MAX_JOBS, "jobs")?;
    limits::ensure(draft.cells.len(), MAX_CELLS, "durations")?;
    draft.number_machines(machines)?;
    draft.lists_machines = true;
    draft.job_names = Names::numbered('j', jobs);
    Ok(draft)
}

/// Refuses a matrix that has too many jobs already, whatever its first line turns out to be.
fn refuse_early(draft: &Draft, layout: &Layout, asked: Option<usize>) -> Result<()> {
    let (Some((_, first)), Some((_, width))) = (layout.first, layout.second) else { return Ok(()) };
    let stated =
        draft.cells.get(1).filter(|_| first > 1).map(|machines| machines.floor(0) as usize);
    let most_known = KNOWN_SHAPES[KNOWN_SHAPES.len() - 1].1;
    let machines =
        if width > 1 { width.max(first) } else { stated.or(asked).unwrap_or(most_known) };
    if width == 1 && first > 1 {
        let jobs = draft.cells.get(0).map_or(0, |jobs| jobs.floor(0) as usize);
        limits::ensure(jobs, MAX_JOBS, "jobs")?;
        limits::ensure(jobs.saturating_mul(machines), MAX_CELLS, "durations")?;
    }
    limits::ensure((draft.cells.len() - first) / machines.max(1), MAX_JOBS, "jobs")
}

#[inline]
fn add_line(draft: &mut Draft, line: &[u8]) -> Result<()> {
    const HEADER_NUMBERS: usize = 3;
    let mut rest = line;
    draft.cells.reserve(line.len().div_ceil(2))?;
    while let Some((duration, after @ ([] | [b' ' | b'\t', ..]))) = Decimal::leading(rest) {
        draft.cells.push(Some(duration));
        rest = after.trim_ascii_start();
    }
    for word in words(rest) {
        match Decimal::parse(word) {
            Ok(duration) => draft.cells.push(Some(duration)),
            Err(_) if word.starts_with(b"#") || word.starts_with(b"```") => break,
            Err(fault) => return Err(Error::new(fault.describe(&String::from_utf8_lossy(word)))),
        }
    }
    limits::ensure(draft.cells.len().saturating_sub(HEADER_NUMBERS), MAX_CELLS, "durations")
}

/// The jobs and machines. A header looks like a row, so it is told by the count that follows it.
fn shape(draft: &mut Draft, layout: &Layout, asked: Option<usize>) -> Result<(usize, usize)> {
    let (line, width) = layout.first.unwrap_or((1, 1));
    let count = draft.cells.len();
    let whole = |at| usize::try_from(draft.cells.get(at)?.exactly(0)?).ok();
    // A third number is the consistency class of the published sets.
    let header = match (width, whole(0), whole(1), whole(2)) {
        (2, Some(jobs), Some(machines), _) | (3, Some(jobs), Some(machines), Some(0..=2)) => {
            Some((jobs, machines))
        }
        _ => None,
    };
    let Some((jobs, machines)) = header else { return headless_shape(draft, layout, asked) };
    let found = count - width;
    let body_width = layout.second.map_or(1, |(_, width)| width);
    if jobs.checked_mul(machines) == Some(found) && asked.is_none_or(|asked| asked == machines) {
        let one_line = body_width == found;
        layout.expect_width(if body_width == 1 || one_line { body_width } else { machines })?;
        draft.cells.remove_first(width);
        return Ok((jobs, machines));
    }
    let all_rows = layout.expect_width(width).is_ok();
    if all_rows && asked == Some(width) {
        return headless_shape(draft, layout, asked);
    }
    if let Some(asked) = asked.filter(|&asked| asked != machines) {
        let fault = format!("the header says {machines} machines, but {asked} were asked for");
        return Err(Error::at(line, fault));
    }
    limits::ensure(jobs, MAX_JOBS, "jobs")
        .and_then(|()| limits::ensure(machines, MAX_MACHINES, "machines"))
        .and_then(|()| limits::ensure(jobs.saturating_mul(machines), MAX_CELLS, "durations"))
        .map_err(|error| Error::at(line, format!("the header asks for {error}")))?;
    if body_width == machines {
        layout.expect_width(machines)?;
    }
    let hint = if all_rows && found > 0 {
        format!(
            "; if this line is a job's durations, set {} to {width}",
            draft.option_names.of("machines")
        )
    } else {
        String::new()
    };
    Err(Error::at(
        line,
        format!(
            "the header says {jobs} jobs on {machines} machines, so {} durations were expected, \
             but {found} follow{hint}",
            jobs * machines
        ),
    ))
}

fn headless_shape(
    draft: &mut Draft,
    layout: &Layout,
    asked: Option<usize>,
) -> Result<(usize, usize)> {
    let (line, width) = layout.first.unwrap_or((1, 1));
    let count = draft.cells.len();
    let has_rows = width > 1 && layout.second.is_some();
    if width <= 3 && layout.second.is_some_and(|(_, next)| next == 1) && has_rows {
        return Err(Error::at(
            line,
            "expected the header `JOBS MACHINES`, perhaps with a 0, 1 or 2",
        ));
    }
    layout.expect_width(width)?;
    match (asked, KNOWN_SHAPES.iter().find(|(jobs, machines)| jobs * machines == count)) {
        _ if has_rows => Ok((count / width, width)),
        (Some(machines), _) if machines > 0 && count.is_multiple_of(machines) => {
            if machines > 1 {
                draft.warnings.push(format!(
                    "the file has no header, so its {count} durations are read as a matrix of {} by \
                     {machines}. For one duration a job, use a table with the header `job,duration`",
                    count / machines
                ));
            }
            Ok((count / machines, machines))
        }
        (Some(machines), _) => Err(Error::new(format!(
            "{count} durations do not make rows for {machines} machines; a matrix has one for each \
             job and machine. For one duration a job, use a table with the header `job,duration`"
        ))),
        (None, Some(&(jobs, machines))) => {
            draft.warnings.push(format!(
                "the matrix has no header; its {count} durations are read as {jobs} jobs on \
                 {machines} machines"
            ));
            Ok((jobs, machines))
        }
        (None, None) => Err(Error::new(format!(
            "the matrix has {count} durations and no header; add a first line `JOBS MACHINES`, or \
             set {}",
            draft.option_names.of("machines")
        ))),
    }
}
