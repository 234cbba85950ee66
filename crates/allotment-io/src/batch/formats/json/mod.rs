//! Problem JSON.

pub(crate) mod entries;
mod jobs;

use allotment_core::{Objective, Problem};
use jobs::add_job;
use serde::de::{self, IgnoredAny, MapAccess};

use crate::batch::draft::{Draft, MachineDraft, SetupsDraft};
use crate::error::{Error, Result};
use crate::input::source::Source;
use crate::json::{self, Amounts, ByteBudget, Document, Object, Raw, optional};
use crate::limits::{self, MAX_BYTES, MAX_RESOURCES, MAX_SETUPS, MAX_SLOTS, MAX_WINDOWS};
use crate::output::text::quoted;
use crate::table::Unit;
use crate::values::decimal::Decimal;
use entries::{MachineEntry, SetupsEntry, WindowEntry};

const KEYS: &[&str] =
    &["version", "unit", "objective", "resources", "budgets", "setups", "machines", "jobs"];

#[derive(Default)]
struct ProblemFile {
    draft: Draft,
    lanes: usize,
    setups: usize,
}

/// Problem JSON whose jobs, if it has any, are passed over.
struct ClusterFile(ProblemFile);

pub(crate) fn read(source: Source<'_>) -> Result<Draft> {
    let mut file = ProblemFile::default();
    file.draft.sizes_are_work = true;
    json::read(source, &mut file).map(|()| file.draft)
}

pub(crate) fn read_cluster(source: Source<'_>) -> Result<Draft> {
    let mut file = ClusterFile(ProblemFile::default());
    json::read(source, &mut file).map(|()| file.0.draft)
}

impl Document for ClusterFile {
    const NAME: &'static str = "a cluster";
    const REQUIRED: &'static [&'static str] = &["machines"];

    fn read_value<'de, A: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut A,
        bytes: &ByteBudget,
    ) -> Result<(), A::Error> {
        match key {
            "jobs" => bytes.each(map, |_: IgnoredAny| Ok(())),
            _ => self.0.read_value(key, map, bytes),
        }
    }
}

impl Document for ProblemFile {
    const NAME: &'static str = "a problem";
    const REQUIRED: &'static [&'static str] = &["jobs"];

    fn read_value<'de, A: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut A,
        bytes: &ByteBudget,
    ) -> Result<(), A::Error> {
        match key {
            "jobs" => return bytes.each(map, |job| add_job(&mut self.draft, job)),
            "machines" => {
                self.draft.lists_machines = true;
                return bytes.each(map, |machine| self.add_machine(machine));
            }
            "resources" => {
                let shared = amounts(map.next_value()?, key).map_err(de::Error::custom)?;
                self.draft.shared = shared.unwrap_or_default();
            }
            "budgets" => {
                let budgets = amounts(map.next_value()?, key).map_err(de::Error::custom)?;
                self.draft.budgets = budgets.unwrap_or_default();
            }
            "setups" => {
                bytes.allow(MAX_BYTES);
                self.draft.setups =
                    self.read_setups(map.next_value()?).map_err(de::Error::custom)?;
            }
            "unit" => {
                let name = map.next_value::<Option<String>>()?;
                self.draft.unit =
                    name.as_deref().map(unit).transpose().map_err(de::Error::custom)?;
            }
            "objective" => {
                let name = map.next_value::<Option<String>>()?;
                self.draft.objective = name
                    .map_or(Ok(Objective::Makespan), |it| objective(&it))
                    .map_err(de::Error::custom)?;
            }
            _ => return Err(de::Error::unknown_field(key, KEYS)),
        }
        Ok(())
    }
}

fn objective(name: &str) -> Result<Objective> {
    Objective::ALL.iter().copied().find(|it| it.to_string() == name).ok_or_else(|| {
        let found = quoted(name);
        Error::new(format!(
            "objective: expected `makespan`, `response` or `tardiness`, found {found}"
        ))
    })
}

fn unit(name: &str) -> Result<Unit> {
    Unit::named(name).ok_or_else(|| {
        let found = quoted(name);
        Error::new(format!(
            "unit: expected `ns`, `us`, `ms`, `s`, `min`, `h` or `d`, found {found}"
        ))
    })
}

fn amounts(given: Option<Amounts<Raw>>, key: &str) -> Result<Option<Vec<(String, Decimal)>>> {
    let read = |(name, amount): (String, Raw)| match amount.number(&name) {
        Ok(amount) => Ok((name, amount)),
        Err(error) => Err(json::under(key, error)),
    };
    let Some(Amounts(all)) = given else { return Ok(None) };
    limits::ensure(all.len(), MAX_RESOURCES, &format!("names in `{key}`"))?;
    all.into_iter().map(read).collect::<Result<_>>().map(Some)
}

impl ProblemFile {
    fn read_setups(&mut self, entry: Option<SetupsEntry>) -> Result<Option<SetupsDraft>> {
        let Some(Amounts(rows)) = entry else { return Ok(None) };
        self.setups += rows.iter().map(|row| row.1.0.len()).sum::<usize>();
        limits::ensure(self.setups, MAX_SETUPS, "set-up times in all tables")?;
        let rows = rows.into_iter().map(|(before, Amounts(row))| {
            let row =
                row.into_iter().map(|(after, time)| time.number(&after).map(|it| (after, it)));
            let row = row.collect::<Result<_>>();
            let row = row.map_err(|error| json::under(&format!("setups: {before}"), error))?;
            Ok((before, row))
        });
        rows.collect::<Result<_>>().map(|rows| Some(SetupsDraft(rows)))
    }

    fn add_machine(&mut self, entry: MachineEntry) -> Result<()> {
        let mut machine = MachineDraft::PLAIN;
        machine.resources = amounts(entry.resources, "resources")?;
        machine.is_unlimited = machine.resources.is_some();
        machine.setups = self.read_setups(entry.setups)?;
        machine.family = entry.family;
        machine.price = optional(&entry.price, "price")?;
        machine.tags = entry.tags.unwrap_or_default();
        machine.slots = entry.slots.map(|slots| slots.count("slots")).transpose()?;
        let slots =
            machine.slots.unwrap_or(if machine.resources.is_some() { MAX_SLOTS } else { 1 });
        limits::ensure(slots, MAX_SLOTS, "slots")?;
        machine.speed = optional(&entry.speed, "speed")?.unwrap_or(Decimal::ONE);
        if machine.speed.digits == 0 {
            return Err(Error::new("speed: expected a number above 0, at least 1e-18"));
        }
        if let Some(times) = &entry.busy_until {
            times.each_number("busy_until", |time| {
                if machine.busy_until.len() == slots {
                    return Err(Error::new(format!("expected at most {slots}, one for each slot")));
                }
                machine
                    .busy_until
                    .push(time.ok_or_else(|| Error::new("expected a number, not null"))?);
                Ok(())
            })?;
            while machine.busy_until.pop_if(|time| *time == Decimal::default()).is_some() {}
        }
        if let Some(windows) = &entry.windows {
            limits::ensure(windows.len(), MAX_WINDOWS, "windows")?;
            let windows = windows.iter().enumerate().map(|(at, Object(window))| {
                window.span().map_err(|error| json::under(&format!("windows[{at}]"), error))
            });
            machine.windows = Some(windows.collect::<Result<_>>()?);
        }
        let windows = machine.windows.as_ref().map_or(1, Vec::len).max(1);
        let rows = machine.slots.unwrap_or(machine.busy_until.len());
        self.lanes = self.lanes.saturating_add(rows.max(1).saturating_mul(windows));
        limits::ensure(self.lanes, Problem::MAX_LANES, "slots times windows on all machines")?;
        self.draft.add_machine(&entry.name, machine)
    }
}

impl WindowEntry {
    fn span(&self) -> Result<(Decimal, Option<Decimal>)> {
        Ok((optional(&self.from, "from")?.unwrap_or_default(), optional(&self.until, "until")?))
    }
}
