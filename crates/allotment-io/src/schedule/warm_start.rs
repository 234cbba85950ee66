//! Reads an earlier schedule as a plan to start from.

use std::io::Read;

use allotment_core::{JobId, ModeId, Placement, Schedule};
use serde::Deserialize;
use serde::de::{IgnoredAny, MapAccess};

use crate::Batch;
use crate::error::Result;
use crate::input::source::Source;
use crate::json::{self, ByteBudget, Document, Raw, optional};
use crate::limits::{self, MAX_ALL_NAME_BYTES, MAX_JOBS};

/// Where an earlier schedule had the jobs that a batch still has.
///
/// Jobs and machines may have come or gone, and durations may have changed, so this is a hint for
/// a solver and need not be a valid schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WarmStart {
    schedule: Schedule,
    warnings: Vec<String>,
}

impl WarmStart {
    /// Reads schedule JSON. Only `placed` is needed, and in each entry only `job` and `machine`.
    /// Entries whose job or machine the batch lacks are passed over with a warning.
    ///
    /// # Errors
    /// If the file is no schedule.
    pub fn read(batch: &Batch, input: impl Read) -> Result<Self> {
        let seen = vec![false; batch.problem().job_count()];
        let mut file = PlanFile { batch, seen, placed: Vec::new(), entries: 0 };
        json::read(Source::open(input)?, &mut file)?;
        let (entries, unused) = (file.entries, file.entries - file.placed.len());
        let warning = (unused > 0).then(|| {
            format!(
                "{unused} of the {entries} placements are not used: they repeat a job, or name a \
                 job or a machine that the problem lacks"
            )
        });
        let schedule = Schedule::new(file.placed, Vec::new());
        Ok(Self { schedule, warnings: warning.into_iter().collect() })
    }

    /// The job's earlier machine, slot, mode and times, if it had any. The slot is one that the machine
    /// still has.
    pub fn placement(&self, job: JobId) -> Option<&Placement> {
        self.schedule.placement(job)
    }

    /// All those placements, at most one for each job.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// What was passed over. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

#[derive(Deserialize)]
struct Entry {
    job: String,
    machine: String,
    slot: Option<Raw>,
    mode: Option<Raw>,
    start: Option<Raw>,
    #[serde(default)]
    late: bool,
}

struct PlanFile<'a> {
    batch: &'a Batch,
    seen: Vec<bool>,
    placed: Vec<Placement>,
    entries: usize,
}

impl Document for PlanFile<'_> {
    const NAME: &'static str = "a schedule";
    const REQUIRED: &'static [&'static str] = &["placed"];

    fn read_value<'de, A: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut A,
        bytes: &ByteBudget,
    ) -> Result<(), A::Error> {
        match key {
            "placed" => bytes.each(map, |entry| self.add(&entry)),
            "unplaced" | "certificates" => bytes.each(map, |_: IgnoredAny| Ok(())),
            _ => {
                bytes.allow(if key == "conflict" { MAX_ALL_NAME_BYTES } else { 0 });
                map.next_value::<IgnoredAny>().map(drop)
            }
        }
    }
}

impl PlanFile<'_> {
    fn add(&mut self, entry: &Entry) -> Result<()> {
        let (batch, problem) = (self.batch, self.batch.problem());
        let late = entry.late;
        self.entries += 1;
        limits::ensure(self.entries, MAX_JOBS, "jobs")?;
        let slot = entry.slot.as_ref().map_or(Ok(0), |slot| slot.count("slot"))?;
        let mode = entry.mode.as_ref().map_or(Ok(0), |mode| mode.count("mode"))?;
        let start = optional(&entry.start, "start")?.unwrap_or_default();
        if let (Some(job), Some(machine)) =
            (batch.job_id(&entry.job), batch.machine_id(&entry.machine))
            && !std::mem::replace(&mut self.seen[job.index()], true)
        {
            let slot =
                problem.machines()[machine.index()].slot_limit().map_or(slot, |slots| slot % slots);
            let start = start.ceil(batch.time_scale().places);
            let mode = ModeId::new(if mode < problem.modes(job).len() { mode } else { 0 });
            let duration = problem.mode(job, mode).and_then(|mode| mode.duration(machine));
            let end = start.saturating_add(duration.unwrap_or(0));
            let entry = Placement::new(job, machine, slot, start, end).in_mode(mode);
            self.placed.push(entry.marked_late(late));
        }
        Ok(())
    }
}
