//! Which run a command line is about, and whose state it uses.

use std::fs;

use super::{Running, outcomes};
use crate::Folder;

/// `b` fails until the file `go` is there.
const TABLE: &str = "\
job,after,command
a,,echo a >> runs
b,a,echo b >> runs; test -e go
c,b,echo c >> runs
d,c,echo d >> runs
";

impl Folder {
    /// The jobs that this command line runs, by what they add to the file `runs`.
    #[track_caller]
    pub(super) fn runs(&self, line: &str, status: i32) -> String {
        self.write("runs", "");
        self.text(line, status);
        let text = self.read("runs");
        let mut names = Vec::from_iter(text.lines());
        names.sort_unstable();
        names.join(" ")
    }
}

#[test]
fn a_finished_run_is_followed_by_a_new_one_unless_it_is_asked_for() {
    let folder = Folder::with(&[("p.csv", TABLE)]);
    assert_eq!(folder.runs("run p.csv", 1), "a b");
    assert_eq!(folder.runs("run p.csv --label monday", 1), "a b");
    assert_eq!(folder.runs("run p.csv --label monday", 1), "b");
    folder.write("go", "");
    assert_eq!(folder.runs("run p.csv --resume", 0), "b c d");
    assert_eq!(folder.runs("run p.csv --label monday", 0), "");
    assert_eq!(folder.runs("run p.csv --label tuesday", 0), "a b c d");
    assert_eq!(folder.runs("run p.csv --only c", 0), "c d");
    assert_eq!(folder.runs("run p.csv", 0), "a b c d");
    folder.refuses("run p.csv --only x", "--only names \"x\", which is no job");
}

#[test]
fn only_runs_what_its_jobs_need_and_no_other() {
    let table = "job,after,command\na,,echo a >> runs\nb,a,echo b >> runs\nx,,echo x >> runs\n";
    let folder = Folder::with(&[("p.csv", table)]);
    assert_eq!(folder.runs("run p.csv --only b", 0), "a b");
    assert_eq!(outcomes(&folder.json("status p.csv", 0))[2], "x omitted 0 null");
}

#[test]
fn a_change_of_command_or_of_predecessors_runs_a_done_job_again() {
    let folder = Folder::with(&[("p.csv", TABLE), ("go", "")]);
    folder.text("run p.csv", 0);
    let changed = TABLE.replace("echo c", "echo C");
    folder.write("p.csv", &changed);
    assert_eq!(folder.runs("run p.csv --resume", 0), "C d");
    folder.write("p.csv", &changed.replace("d,c,", "d,,"));
    assert_eq!(folder.runs("run p.csv --resume", 0), "d");
}

#[test]
fn a_state_belongs_to_one_file_and_folder_and_moves_with_them() {
    let folder = Folder::with(&[("go", "")]);
    for name in ["north", "south"] {
        fs::create_dir(folder.0.path().join(name)).unwrap();
        folder.write(&format!("{name}/p.csv"), TABLE);
        assert_eq!(folder.runs(&format!("run {name}/p.csv --resume"), 0), "a b c d");
    }
    let moved = Folder::with(&[]);
    fs::rename(folder.0.path(), moved.0.path()).unwrap();
    for file in ["./south/p.csv", "north/../north/p.csv"] {
        assert_eq!(moved.runs(&format!("run {file} --resume"), 0), "");
    }

    moved.text("run north/p.csv --state s", 0);
    moved.refuses("run south/p.csv --state s", "is the state of");
    let mut elsewhere = moved.command("run p.csv --state ../s --resume");
    assert_eq!(
        elsewhere.current_dir(moved.0.path().join("north")).status().unwrap().code(),
        Some(2)
    );
    Running::start(moved.command("run south/p.csv --state s --fresh")).report(0);
}
