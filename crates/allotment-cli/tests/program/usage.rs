//! What holds for every command.

use std::process::Stdio;

use crate::{FIVE_JOBS, Folder, assert_has};

#[test]
fn errors_name_the_file_and_the_place() {
    let folder =
        Folder::with(&[("bad.csv", "job,duration\na,3\nb,soon\n"), ("jobs.csv", FIVE_JOBS)]);
    folder.refuses("solve bad.csv --machines 2", "bad.csv: line 3: ");
    folder.refuses("solve missing.json", "missing.json: ");
    folder.refuses("solve -", "standard input: the file is empty");
    folder.refuses("solve jobs.csv", "--machines");
    folder.refuses("check jobs.csv bad.csv --machines 2", "bad.csv: ");
    folder.refuses("check - -", "only one of the two files");
}

#[test]
fn absurd_values_are_refused_by_name() {
    let folder = Folder::with(&[("jobs.csv", FIVE_JOBS), ("plan", r#"{"placed": []}"#)]);
    for (command, flags) in [
        ("solve jobs.csv", "--time-limit --work-limit --seed --threads --machines"),
        ("solve jobs.csv --machines 2 --warm-start plan", "--move-cost"),
        ("generate planted", "--jobs --machines --seed --slack --tiers"),
    ] {
        for flag in flags.split(' ') {
            for value in ["NaN", "inf", "-2", "1e300", "99999999999999999999999", "x"] {
                folder.refuses(&format!("{command} {flag} {value}"), flag);
            }
        }
    }
}

#[test]
fn a_failure_leaves_every_file_as_it_was() {
    let folder = Folder::with(&[("jobs.csv", FIVE_JOBS), ("old.etc", "old")]);
    folder.refuses("generate planted -o old.etc", "cannot write old.etc");
    folder.refuses("solve jobs.csv --machines 2 -o ./jobs.csv", "already uses that file");
    folder.refuses("solve jobs.csv --machines 2 -o no/plan.json", "cannot write no/plan.json");
    assert_eq!((&*folder.read("old.etc"), &*folder.read("jobs.csv")), ("old", FIVE_JOBS));
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let folder = Folder::with(&[("jobs.csv", FIVE_JOBS)]);
    for (line, status) in [
        ("generate", 0),
        ("solve jobs.csv --machines 2", 0),
        ("solve jobs.csv --machines 2 --format json", 0),
        ("completions zsh", 0),
        ("solve missing.json", 2),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = folder.command(line);
        command.stdin(Stdio::null()).stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().unwrap().code(), Some(status), "{line}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_has(&Folder::with(&[]).text(&format!("completions {shell}"), 0), &["time-limit"]);
    }
}
