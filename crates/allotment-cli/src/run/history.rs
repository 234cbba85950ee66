//! Keeps the history in a state's folder whole and short. A file of the user's is only added to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use allotment::io::replace_file;
use anyhow::Result;

/// So many rows stay, or those of so many runs if that is more.
const KEPT_ROWS: usize = 20_000;
const KEPT_RUNS: usize = 4;

/// Drops half a row, which a full disk can leave. Once the history is half as long again as it need
/// be, its oldest runs move to a file beside it, in the place of those that moved the last time.
pub(super) fn tidy(path: &Path, jobs: usize) -> Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let (mut whole, mut rows, mut line) = (0, 0_usize, Vec::new());
    let mut lines = BufReader::new(&file);
    while lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        (whole, rows) = (whole + line.len() as u64, rows + 1);
        line.clear();
    }
    file.set_len(whole)?;
    let kept = KEPT_ROWS.max(KEPT_RUNS * jobs);
    if rows <= kept + kept / 2 {
        return Ok(());
    }

    file.rewind()?;
    let mut table = csv::ReaderBuilder::new().flexible(true).from_reader(&file);
    let run = table.byte_headers()?.iter().position(|name| name == b"run");
    let header = table.position().byte();
    let (mut cut, mut last_run) = (header, Vec::new());
    for row in table.byte_records() {
        let row = row?;
        let Some(position) = row.position().filter(|it| it.line() as usize <= rows - kept + 2)
        else {
            break;
        };
        let id = run.and_then(|at| row.get(at)).unwrap_or_default();
        if id.is_empty() || id != last_run {
            (cut, last_run) = (position.byte(), id.to_vec());
        }
    }
    for (path, from, until) in [(&*path.with_extension("old.csv"), header, cut), (path, cut, whole)]
    {
        replace_file(path, |out| {
            [(0, header), (from, until)].into_iter().try_for_each(|(from, until)| {
                file.seek(SeekFrom::Start(from))?;
                io::copy(&mut (&file).take(until - from), out).map(drop)
            })
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_oldest_runs_move_whole_and_no_row_is_lost() {
        let folder = tempfile::tempdir().unwrap();
        let (path, header) = (folder.path().join("history.csv"), "kind,duration,run\n");
        let run = |run| format!("a,1,r{run}\n").repeat(3000);
        let runs =
            |range: std::ops::Range<u32>| header.to_owned() + &String::from_iter(range.map(run));
        fs::write(&path, runs(0..9) + "a,").unwrap();
        tidy(&path, 3000).unwrap();
        assert!(fs::read_to_string(&path).unwrap() == runs(0..9));
        fs::write(&path, runs(0..11)).unwrap();
        tidy(&path, 3000).unwrap();
        assert!(fs::read_to_string(&path).unwrap() == runs(4..11));
        assert!(fs::read_to_string(path.with_extension("old.csv")).unwrap() == runs(0..4));
    }
}
