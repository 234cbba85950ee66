//! Runs the program as a user does, in a folder of its own.

mod capacity;
mod delay;
mod fit;
mod forecast;
mod gantt;
mod generate;
#[cfg(unix)]
mod interruptions;
mod names;
#[cfg(unix)]
mod one_meaning;
mod pipelines;
mod released;
mod risk;
#[cfg(unix)]
mod run;
mod shard;
mod simulate;
mod solve;
mod usage;

use approx::assert_abs_diff_eq;
use std::fs;
use std::process::Output;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// Longest first ends at 7, and the best schedule at 6.
const FIVE_JOBS: &str = "job,duration\na,3\nb,3\nc,2\nd,2\ne,2\n";

/// Only one of `x` and `y` can be on time.
const OVERLOADED: &str = r#"{"machines": [{"name": "a"}], "jobs": [
    {"name": "x", "work": 4, "deadline": 5, "weight": 2.5},
    {"name": "y", "work": 3, "deadline": 5}]}"#;

/// On one machine the waits are 0, 9 and 14 in order of arrival, and 0, 10 and 8 if the shortest goes
/// first. The last job has no run time.
const LOG: &str = "\
1 0 -1 10 1 -1 -1 -1 20 -1 1 7 1 -1 -1 -1 -1 -1
2 1 -1 6 1 -1 -1 -1 7 -1 1 8 1 -1 -1 -1 -1 -1
3 2 -1 1 1 -1 -1 -1 9 -1 1 7 1 -1 -1 -1 -1 -1
4 3 -1 -1 1 -1 -1 -1 -1 -1 0 7 1 -1 -1 -1 -1 -1
";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, content)| folder.write(name, content));
        folder
    }

    fn write(&self, name: &str, content: &str) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The labels and tooltips of a picture, which must be well formed and have no NaN in it.
    fn words_of(&self, picture: &str) -> String {
        let svg = self.read(picture);
        assert!(!svg.contains("NaN") && !svg.contains("inf\""), "{svg}");
        let document = roxmltree::Document::parse(&svg).unwrap();
        let texts = document.descendants().filter(|node| node.is_text());
        Vec::from_iter(texts.filter_map(|node| node.text()).flat_map(str::split_whitespace))
            .join(" ")
    }

    fn command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_allotment"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    /// Standard output and standard error of a run that must end with this status.
    #[track_caller]
    fn run(&self, line: &str, input: &str, status: i32) -> (String, String) {
        let ended = Command::from_std(self.command(line)).write_stdin(input).assert().code(status);
        let Output { stdout, stderr, .. } = ended.get_output().clone();
        (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    #[track_caller]
    fn text(&self, line: &str, status: i32) -> String {
        self.run(line, "", status).0
    }

    #[track_caller]
    fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --format json"), status)).unwrap()
    }

    #[track_caller]
    fn refuses(&self, line: &str, cause: &str) {
        let (result, message) = self.run(line, "", 2);
        assert_eq!(result, "", "{line}");
        assert_has(&message, &["error: ", cause]);
    }
}

/// Columns are padded, so any run of spaces counts as one.
#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let plain = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(plain.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert_abs_diff_eq!(value.as_f64().unwrap(), expected, epsilon = 1e-6);
}
