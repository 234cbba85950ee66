//! The private cluster, and a folder to run in.

use std::env;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Running, eventually};

pub(crate) fn home() -> Option<PathBuf> {
    env::var_os("ALLOTMENT_TEST_SLURM").map(PathBuf::from)
}

pub(crate) struct Folder(pub(crate) TempDir);

impl Folder {
    pub(crate) fn write(&self, name: &str, content: &str) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        // Under `nohup` the program would inherit that hang-ups are ignored.
        let mut command = Command::new("env");
        command.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_allotment")]);
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }
}

/// The cluster, which one test has at a time, and a folder for the run.
pub(crate) struct Cluster {
    home: PathBuf,
    pub(crate) folder: Folder,
    _turn: File,
}

impl Cluster {
    pub(crate) fn with(file: Value) -> Self {
        let home = home().unwrap();
        let turn = File::create(home.join("test.lock")).unwrap();
        turn.lock().unwrap();
        let folder = Folder(TempDir::new().unwrap());
        folder.write("b.json", &file.to_string());
        fs::create_dir(folder.0.path().join("bin")).unwrap();
        Self { home, folder, _turn: turn }
    }

    pub(crate) fn prepare(&self, mut command: Command) -> Command {
        let path = format!("{}/bin:{}", self.folder.0.path().display(), env::var("PATH").unwrap());
        command.env("SLURM_CONF", self.home.join("slurm.conf")).env("PATH", path);
        command.current_dir(self.folder.0.path());
        command
    }

    pub(crate) fn start(&self, flags: &str) -> Running {
        Running::start(self.prepare(self.folder.command(&format!("run b.json --on slurm {flags}"))))
    }

    /// What a run says on standard error.
    pub(crate) fn said(&self, flags: &str) -> String {
        let mut run = self.prepare(self.folder.command(&format!("run b.json --on slurm {flags}")));
        String::from_utf8(run.output().unwrap().stderr).unwrap()
    }

    #[track_caller]
    pub(crate) fn shell(&self, script: &str) -> String {
        let mut shell = self.prepare(Command::new("sh"));
        let output = shell.args(["-c", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub(crate) fn daemon(&self, verb: &str, name: &str) {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/slurm-cluster");
        assert!(
            Command::new(script).arg(verb).arg(&self.home).arg(name).status().unwrap().success()
        );
    }

    /// Puts a script in the place of one of Slurm's commands, which it has as `$real`.
    pub(crate) fn wrap(&self, program: &str, script: &str) {
        let real = self.shell(&format!("command -v {program}"));
        self.folder.write("wrapper", &format!("#!/bin/sh\nreal={real}\n{script}\n"));
        self.shell(&format!("install wrapper bin/{program}"));
    }

    /// Fills a node with another user's job, and returns that job's id.
    pub(crate) fn hold(&self, node: &str) -> String {
        let id = self.shell(&format!(
            "sbatch --parsable -w {node} --exclusive -o /dev/null --wrap 'sleep 300'"
        ));
        eventually("the node was held", || {
            self.shell(&format!("squeue -h -j {id} -o %T")) == "RUNNING"
        });
        id
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        fs::remove_dir_all(self.folder.0.path().join("bin")).unwrap();
        ["controller", "n1", "n2", "n3"].into_iter().for_each(|name| self.daemon("up", name));
        self.shell("squeue -h -o %i | xargs -r scancel");
        self.shell("for n in $(sinfo -hN -t down -o %N); do scontrol update nodename=$n state=resume; done; true");
        eventually("the nodes were idle", || self.shell("sinfo -h -p all -o %T") == "idle");
    }
}
