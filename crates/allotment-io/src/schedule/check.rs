//! Checks schedule JSON against a batch.

use std::io::Read;

use allotment_core::{Certificate, JobId, Labels, ModeId, verify_certificate};
use serde::de::{self, MapAccess};

use super::certificate::CertificateEntry;
use super::claims::{Claims, Facts, objective_value};
use super::entries::{ConflictEntry, PlacedEntry, UnplacedEntry};
use super::numbers::{finest, float, position, unless_negative};
use super::timeline::{self, ExactPlacement};
use super::verdict::Verdict;
use crate::Batch;
use crate::error::Result;
use crate::input::source::Source;
use crate::json::{self, ByteBudget, Document, Object, Raw, optional};
use crate::limits::{self, MAX_JOBS};
use crate::output::text::quoted;

/// Rechecking one takes a pass over the batch, and a solver writes two or three.
const MAX_CERTIFICATES: usize = 16;

/// A schedule with this many entries more than there are jobs is not read to its end.
const MAX_SURPLUS: usize = 1_000_000;

const KEYS: &[&str] = &[
    "version",
    "status",
    "makespan",
    "lower_bound",
    "objective",
    "objective_value",
    "objective_bound",
    "promise",
    "confidence",
    "gap",
    "on_time_weight",
    "weight_bound",
    "rests_on_prover",
    "stop_reason",
    "solve_seconds",
    "conflict",
    "placed",
    "unplaced",
    "certificates",
];

/// Reads schedule JSON and checks, in exact arithmetic, its placements, its certificates, and that
/// its status, makespan, bounds and weight agree with its entries.
///
/// A bound or a status of `infeasible` that comes without a certificate is checked only for
/// contradicting the schedule, and is listed in [`Verdict::unproved`].
///
/// # Errors
/// If the file is no schedule. One that is wrong for this batch is a [`Verdict`].
pub fn check_schedule(batch: &Batch, input: impl Read) -> Result<Verdict> {
    check(batch, Source::open(input)?).map(|(verdict, _)| verdict)
}

pub(super) fn check(batch: &Batch, source: Source<'_>) -> Result<(Verdict, Vec<ExactPlacement>)> {
    let mut file = ScheduleFile {
        batch,
        verdict: Verdict::default(),
        claims: Claims::default(),
        fates: vec![Fate::Absent; batch.problem().job_count()],
        runs: Vec::new(),
        entries: 0,
        last_end: 0,
        is_complete: true,
        certificates: 0,
        proofs: Vec::new(),
    };
    json::read(source, &mut file)?;
    file.check_entries();
    let on_time = |job: JobId| file.fates[job.index()] == Fate::OnTime;
    let value = objective_value(batch, &file.runs);
    let facts =
        Facts { makespan: file.last_end, value, complete: file.is_complete, on_time: &on_time };
    for contradiction in file.claims.contradictions(batch, &facts) {
        file.verdict.report(|| contradiction);
    }
    file.verdict.certificates = file.proofs.len();
    file.verdict.unproved = file.claims.unproved(batch, &file.proofs);
    Ok((file.verdict.finish(), file.runs))
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Absent,
    OnTime,
    Late,
    LeftOut,
}

struct ScheduleFile<'a> {
    batch: &'a Batch,
    verdict: Verdict,
    claims: Claims,
    fates: Vec<Fate>,
    runs: Vec<ExactPlacement>,
    entries: usize,
    last_end: u128,
    is_complete: bool,
    certificates: usize,
    /// The certificates that hold.
    proofs: Vec<Certificate>,
}

impl Document for ScheduleFile<'_> {
    const NAME: &'static str = "a schedule";
    const REQUIRED: &'static [&'static str] = &["placed"];

    fn read_value<'de, A: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut A,
        bytes: &ByteBudget,
    ) -> Result<(), A::Error> {
        match key {
            "placed" => return bytes.each(map, |entry| self.add_placed(&entry)),
            "unplaced" => {
                return bytes.each(map, |entry: UnplacedEntry| {
                    self.account_for(&entry.job, Fate::LeftOut).map(drop)
                });
            }
            "certificates" => return bytes.each(map, |entry| self.recheck(&entry)),
            "status" => self.claims.status = Some(map.next_value()?),
            "makespan" => self.claims.makespan = self.read_claim(key, map, finest)?,
            "lower_bound" => self.claims.lower_bound = self.read_claim(key, map, finest)?,
            "on_time_weight" => self.claims.on_time_weight = self.read_claim(key, map, finest)?,
            "weight_bound" => self.claims.weight_bound = self.read_claim(key, map, finest)?,
            "gap" => self.claims.gap = self.read_claim(key, map, float)?,
            "objective" => self.claims.objective = map.next_value()?,
            "objective_value" => {
                self.claims.objective_value = self.read_claim(key, map, Raw::wide)?
            }
            "objective_bound" => {
                self.claims.objective_bound = self.read_claim(key, map, Raw::wide)?
            }
            "solve_seconds" | "promise" | "confidence" => drop(self.read_claim(key, map, float)?),
            "rests_on_prover" => {
                self.verdict.names_prover = map.next_value::<Option<bool>>()? == Some(true);
            }
            "stop_reason" => drop(map.next_value::<Option<String>>()?),
            "conflict" => self.read_conflict(map, bytes)?,
            _ => return Err(de::Error::unknown_field(key, KEYS)),
        }
        Ok(())
    }
}

impl ScheduleFile<'_> {
    /// Reads a number that the schedule states. A negative one breaks a rule, but not the format.
    fn read_claim<'de, A: MapAccess<'de>, T>(
        &mut self,
        key: &str,
        map: &mut A,
        read: fn(&Raw, &str) -> Result<T>,
    ) -> Result<Option<T>, A::Error> {
        let Some(value) = map.next_value::<Option<Raw>>()? else { return Ok(None) };
        let number = unless_negative(&value, key, read).map_err(de::Error::custom)?;
        if number.is_none() {
            self.verdict.report(|| format!("`{key}` is negative"));
        }
        Ok(number)
    }

    fn read_conflict<'de, A: MapAccess<'de>>(
        &mut self,
        map: &mut A,
        bytes: &ByteBudget,
    ) -> Result<(), A::Error> {
        // A conflict may name every job, and so be far longer than any other entry.
        let names = self.batch.problem().job_ids().map(|job| self.batch.job_name(job));
        bytes.allow(names.map(|name| (name.len() + 2) * r"\u0000".len()).sum());
        let Some(Object(entry)) = map.next_value::<Option<Object<ConflictEntry>>>()? else {
            return Ok(());
        };
        optional(&entry.from, "conflict.from")
            .and(optional(&entry.until, "conflict.until"))
            .map_err(de::Error::custom)?;
        let jobs = entry.jobs.iter().filter_map(|name| self.known_job(name));
        self.claims.conflict = Some(jobs.collect());
        Ok(())
    }

    fn known_job(&mut self, name: &str) -> Option<JobId> {
        let job = self.batch.job_id(name);
        if job.is_none() {
            self.verdict.report(|| format!("the problem has no job {}", quoted(name)));
        }
        job
    }

    /// Notes an entry, and returns its job if that is known and was not seen before.
    fn account_for(&mut self, name: &str, fate: Fate) -> Result<Option<JobId>> {
        self.entries += 1;
        limits::ensure(self.entries, MAX_JOBS, "jobs")?;
        let problem = self.batch.problem();
        let surplus = self.entries.saturating_sub(problem.job_count());
        limits::ensure(surplus, MAX_SURPLUS, "entries beyond the batch's jobs")?;
        let may_be_late = problem.objective().allows_late_jobs();
        self.is_complete &= fate == Fate::OnTime || fate == Fate::Late && may_be_late;
        let Some(job) = self.known_job(name) else { return Ok(None) };
        if self.fates[job.index()] != Fate::Absent {
            self.verdict.report(|| format!("job {} appears more than once", quoted(name)));
            return Ok(None);
        }
        self.fates[job.index()] = fate;
        Ok(Some(job))
    }

    fn add_placed(&mut self, entry: &PlacedEntry) -> Result<()> {
        let (start, end) = (
            unless_negative(&entry.start, "start", finest)?,
            unless_negative(&entry.end, "end", finest)?,
        );
        let (slot, mode) = (position(&entry.slot, "slot")?, position(&entry.mode, "mode")?);
        self.last_end = self.last_end.max(end.unwrap_or(0));
        let fate = if entry.late { Fate::Late } else { Fate::OnTime };
        let Some(job) = self.account_for(&entry.job, fate)? else { return Ok(()) };
        let name = || self.batch.job(job);
        let modes = self.batch.problem().modes(job).len();
        let Some(mode) = mode.filter(|&mode| mode < modes && (modes == 1 || entry.mode.is_some()))
        else {
            self.verdict.report(|| format!("{} needs a `mode` from 0 to {}", name(), modes - 1));
            return Ok(());
        };
        let mode = ModeId::new(mode);
        match (self.batch.machine_id(&entry.machine), slot, start.zip(end)) {
            (None, ..) => self.verdict.report(|| {
                format!(
                    "{} is on machine {}, which the problem lacks",
                    name(),
                    quoted(&entry.machine)
                )
            }),
            (_, None, _) => self.verdict.report(|| format!("{} is on a negative slot", name())),
            (.., None) => self.verdict.report(|| format!("{} runs before time 0", name())),
            (Some(machine), Some(slot), Some((start, end))) => {
                self.runs.push(ExactPlacement {
                    job,
                    machine,
                    slot,
                    mode,
                    start,
                    end,
                    late: entry.late,
                });
            }
        }
        Ok(())
    }

    fn recheck(&mut self, entry: &CertificateEntry) -> Result<()> {
        let (batch, at) = (self.batch, self.certificates);
        self.certificates += 1;
        limits::ensure(self.certificates, MAX_CERTIFICATES, "certificates")?;
        let checked = entry.resolve(batch).map_err(|error| error.to_string()).and_then(|proof| {
            verify_certificate(batch.problem(), &proof)
                .map_err(|fault| fault.describe(batch))
                .map(|()| proof)
        });
        match checked {
            Ok(proof) => self.proofs.push(proof),
            Err(fault) => self.verdict.report(|| format!("certificates[{at}]: {fault}")),
        }
        Ok(())
    }

    fn check_entries(&mut self) {
        let Self { batch, verdict, fates, runs, .. } = self;
        for job in batch.problem().job_ids().filter(|job| fates[job.index()] == Fate::Absent) {
            verdict.report(|| format!("{} is neither placed nor left out", batch.job(job)));
        }
        timeline::check(batch, runs, &mut |message| verdict.report(message));
    }
}
