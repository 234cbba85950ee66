//! Writes problem JSON.

use std::io::Write;

use allotment_core::{
    BudgetId, FamilyId, Feature, Features, JobId, JobMode, Link, Machine, MachineId, Objective,
    ResourceId, RunTime, Setups, Speed, TagId,
};
use indexmap::IndexMap;
use serde::Serialize;

use crate::batch::formats::json::entries::{
    CommandEntry, JobEntry, LinkEntry, MachineEntry, ModeEntry, SetupsEntry, Waits, WindowEntry,
};
use crate::batch::{Batch, CORES, Command};
use crate::error::{Error, Result};
use crate::json::{self, Amounts, List, Object, VERSION};
use crate::values::decimal::{Decimal, power};

#[derive(Serialize)]
struct ProblemFile<M, J> {
    version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    objective: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Amounts<Decimal>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    budgets: Option<Amounts<Decimal>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    setups: Option<SetupsEntry<Decimal>>,
    machines: M,
    jobs: J,
}

/// The rules that problem JSON has keys for.
const WRITTEN: Features = Features::of(&[
    Feature::Deadlines,
    Feature::Windows,
    Feature::Tags,
    Feature::Releases,
    Feature::Dependencies,
    Feature::Resources,
    Feature::Response,
    Feature::Tardiness,
    Feature::Lags,
    Feature::FixedStarts,
    Feature::Setups,
    Feature::Modes,
    Feature::Budgets,
]);

impl Batch {
    /// Writes problem JSON, which holds any batch that was read from a file.
    ///
    /// # Errors
    /// If writing fails, or the problem has the inputs or held resources of a replanning.
    pub fn write_json(&self, output: impl Write) -> Result<()> {
        let problem = &self.problem;
        problem.refuse_beyond(WRITTEN, "problem JSON").map_err(|it| Error::new(it.to_string()))?;
        if !problem.shared_holds().is_empty()
            || problem.machines().iter().any(|machine| !machine.holds().is_empty())
            || problem.job_ids().any(|job| !problem.inputs(job).is_empty())
        {
            return Err(Error::new(
                "problem JSON cannot hold the inputs and resources of earlier work",
            ));
        }
        // A speed such as 1/3 has no decimal. Work is then written as its durations.
        let speeds: Option<Vec<_>> =
            problem.machines().iter().map(|machine| self.decimal_speed(machine.speed())).collect();
        let all_at_one = speeds.iter().flatten().all(|&speed| speed == Decimal::ONE);
        let machine = |id: MachineId| {
            self.machine_entry(id, speeds.as_ref().map_or(Decimal::ONE, |all| all[id.index()]))
        };
        let work = |mode: JobMode<'_>| match mode.run_time() {
            RunTime::Work(work) if speeds.is_some() => Some(self.work.decimal(work)),
            RunTime::Fixed(time) if all_at_one => self.written_time(Some(time)),
            _ => None,
        };
        let objective = Some(problem.objective()).filter(|&it| it != Objective::default());
        let file = ProblemFile {
            version: VERSION,
            unit: self.unit_symbol(),
            objective: objective.map(|it| it.to_string()),
            resources: self.amounts(problem.shared_resources()),
            budgets: self.sums(problem.budgets()),
            setups: Some(self.setups(problem.default_setups())).filter(|it| !it.0.is_empty()),
            machines: List(|| problem.machine_ids().map(machine)),
            jobs: List(|| problem.job_ids().map(|job| self.job_entry(job, work))),
        };
        json::write(output, &file)
    }

    fn decimal_speed(&self, speed: Speed) -> Option<Decimal> {
        let (work, ticks) = speed.as_ratio();
        let scaled = |count: u64, places| u128::from(count) * u128::from(power(places));
        Decimal::ratio(scaled(work, self.labels.time.places), scaled(ticks, self.work.places))
            .ok()
            .filter(|speed| !speed.cut)
    }

    fn machine_entry(&self, id: MachineId, speed: Decimal) -> impl Serialize {
        let (machine, time) = (&self.problem.machines()[id.index()], self.labels.time);
        let busy = Vec::from_iter(machine.busy_times().iter().map(|&until| time.decimal(until)));
        let resources = self.amounts(machine.resources());
        let slots = machine.slot_limit().filter(|&slots| slots != 1 || resources.is_some());
        let windows = machine.windows().iter().map(|window| WindowEntry {
            from: Some(time.decimal(window.from)),
            until: self.written_time(window.until),
        });
        let has_windows = machine.windows() != Machine::new().windows();
        MachineEntry {
            name: self.machine_name(id).to_owned(),
            slots: slots.map(|slots| Decimal::new(slots as u64, 0)),
            speed: Some(speed).filter(|&speed| speed != Decimal::ONE),
            busy_until: filled(busy),
            windows: has_windows.then(|| windows.map(Object).collect()),
            resources: resources.or(machine.slot_limit().is_none().then(|| Amounts(Vec::new()))),
            tags: filled(self.tag_names(machine.tags()).map(str::to_owned).collect()),
            family: machine.family().map(|id| self.family_name(id).to_owned()),
            setups: machine.setups().map(|table| self.setups(table)),
            price: self.prices.get(id.index()).copied().flatten(),
        }
    }

    fn job_entry(
        &self,
        job: JobId,
        work: impl Fn(JobMode<'_>) -> Option<Decimal>,
    ) -> impl Serialize {
        let (problem, details) = (&self.problem, self.details(job));
        let mut modes = problem.modes(job).map(|mode| ModeEntry {
            work: work(mode),
            durations: work(mode).is_none().then_some(List(move || self.row(mode))),
            needs: self.needs(mode.needs()),
            requires: filled(self.tag_names(mode.requires()).collect()),
            spends: self.sums(mode.spends()),
        });
        let only = if problem.has_modes(job) { None } else { modes.next() };
        let ModeEntry { work, durations, needs, requires, spends } = only.unwrap_or(ModeEntry {
            work: None,
            durations: None,
            needs: None,
            requires: None,
            spends: None,
        });
        let texts = |texts| filled(<[String]>::iter(texts).map(String::as_str).collect());
        JobEntry {
            name: self.job_name(job),
            work,
            durations,
            modes: filled(modes.map(Object).collect()),
            deadline: self.written_time(problem.deadline(job)),
            weight: self.written_weight(job),
            release: self.written_time(Some(problem.release(job)).filter(|&time| time > 0)),
            fixed_start: self.written_time(problem.fixed_start(job)),
            after: filled(problem.predecessors(job).iter().map(|it| self.link(it)).collect()),
            needs,
            requires,
            spends,
            family: problem.family(job).map(|id| self.family_name(id)),
            cv: details.and_then(|details| details.cv),
            kind: self.kind(job),
            size: details.and_then(|details| details.size),
            command: self.command(job).map(|command| match command {
                Command::Shell(line) => CommandEntry::Shell(line.as_str()),
                Command::List(words) => CommandEntry::List(texts(words).unwrap_or_default()),
            }),
            inputs: texts(self.inputs(job)),
            outputs: texts(self.outputs(job)),
            time_limit: details.and_then(|details| details.time_limit),
        }
    }

    fn link(&self, link: &Link) -> LinkEntry<Decimal> {
        let job = self.job_name(link.job).to_owned();
        let transfer = self.written_time(Some(link.transfer).filter(|&time| time > link.lag));
        match (transfer, self.written_time(Some(link.lag).filter(|&time| time > 0))) {
            (None, None) => LinkEntry::Name(job),
            (transfer, lag) => LinkEntry::Full(Waits { job, transfer, lag }),
        }
    }

    fn setups(&self, table: &Setups) -> SetupsEntry<Decimal> {
        let name = |id: Option<FamilyId>| id.map_or("*", |id| self.family_name(id)).to_owned();
        let mut rows = IndexMap::<_, Vec<_>>::new();
        for (before, after, time) in table.entries() {
            rows.entry(before).or_default().push((name(after), self.labels.time.decimal(time)));
        }
        Amounts(rows.into_iter().map(|(before, row)| (name(before), Amounts(row))).collect())
    }

    /// To say nothing of cores would be to take one.
    fn needs(&self, needs: &[(ResourceId, u64)]) -> Option<Amounts<Decimal>> {
        let cores = self.resource_id(CORES).filter(|&id| needs.iter().all(|need| need.0 != id));
        self.amounts(&[needs, cores.map(|id| (id, 0)).as_slice()].concat())
    }

    fn amounts(&self, amounts: &[(ResourceId, u64)]) -> Option<Amounts<Decimal>> {
        let named = amounts.iter().map(|&(id, amount)| {
            (self.resource_name(id).to_owned(), self.resource_scale(id).decimal(amount))
        });
        filled(named.collect()).map(Amounts)
    }

    fn sums(&self, sums: &[(BudgetId, u64)]) -> Option<Amounts<Decimal>> {
        let named = sums.iter().map(|&(id, sum)| {
            (self.budget_name(id).to_owned(), self.budget_scale(id).decimal(sum))
        });
        filled(named.collect()).map(Amounts)
    }

    fn tag_names(&self, tags: &[TagId]) -> impl Iterator<Item = &str> {
        tags.iter().map(|&tag| self.tag_name(tag))
    }
}

fn filled<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}
