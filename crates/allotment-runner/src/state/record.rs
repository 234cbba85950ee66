//! The events of a run, as its journal has them.

use serde::{Deserialize, Deserializer, Serialize};

use crate::digest::Digest;
use crate::exit::End;
use crate::report::{JobState, Promise};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    /// Only in version 1: the program was started. With `fresh`, it set aside all that was done.
    Begin {
        time: f64,
        backend: String,
        after_kill: bool,
        fresh: bool,
    },
    /// Written before the backend hears of the attempt, so that none runs unrecorded.
    Start(Start),
    /// The attempt runs on this machine. With a time, it has just left the queue.
    Move {
        id: String,
        machine: String,
        time: Option<f64>,
    },
    /// Written before the attempt is told to stop, since it may then exit with 0 unfinished.
    Stop {
        id: String,
        time: f64,
    },
    End {
        id: String,
        end: End,
        /// The fingerprint of all its inputs.
        #[serde(default)]
        files: u64,
        /// Its seconds in the queue once it was ready.
        #[serde(default)]
        wait: f64,
    },
    /// The job will not be done.
    GiveUp {
        job: String,
        state: JobState,
        reason: String,
    },
    /// When the first plan has the run end.
    Plan {
        end: f64,
    },
    Promise(Option<Promise>),
    /// The run had nothing left to do.
    Finish,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) id: String,
    pub(crate) job: String,
    #[serde(deserialize_with = "command_digest")]
    pub(crate) command: u64,
    pub(crate) machine: String,
    pub(crate) time: f64,
    /// A digest of the numbers of its predecessors' attempts. Version 1 has none.
    pub(crate) after: Option<u64>,
    /// The fingerprint of what it reads; `None` if it was queued before that was made.
    pub(crate) read: Option<u64>,
    /// Whether it has yet to leave a queue.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) queued: bool,
    /// `None` for a job without modes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) mode: Option<usize>,
    /// The numbers of its machine's GPUs that it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) gpus: Vec<usize>,
}

/// Version 1 has the words of the command.
fn command_digest<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Digest(u64),
        Words(Vec<String>),
    }
    Ok(match Stored::deserialize(input)? {
        Stored::Digest(digest) => digest,
        Stored::Words(words) => Digest::of(words),
    })
}
