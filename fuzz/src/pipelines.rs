//! Problems with any mix of the model's features, drawn from the fuzzer's bytes.

use allotment_core::{
    BudgetId, FamilyId, Job, JobId, Link, Machine, Mode, Objective, Problem, ResourceId, RunTime,
    Setups, TagId,
};
use libfuzzer_sys::arbitrary::{Error, Result, Unstructured};

use crate::problems::Draw;

/// Resource 0 is shared, and the others are each machine's own.
const RESOURCES: usize = 3;
const TAGS: usize = 2;
const FAMILIES: usize = 3;

/// Draws a problem.
///
/// # Errors
/// If its sums would overflow, or a job needs what no machine has.
pub fn pipeline(bytes: &mut Unstructured<'_>) -> Result<Problem> {
    let mut draw = Draw { unit: *bytes.choose(&[1, 6, 1 << 24, 1 << 48])?, bytes };
    let [releases, links, transfers, needs, tags, deadlines, weights] = draw.bytes.arbitrary()?;
    let [lags, fixed_starts, has_setups, modes, spends] = draw.bytes.arbitrary()?;
    let machines = (0..draw.bytes.int_in_range(1..=4)?).map(|_| {
        let machine = machine(&mut draw, needs, tags)?.with_family(family(&mut draw, has_setups)?);
        let own = has_setups && machine.slot_limit().is_some() && draw.bytes.arbitrary()?;
        Ok(match own || machine.slot_limit().is_none() {
            true => machine.with_setups(setups(&mut draw, own)?),
            false => machine,
        })
    });
    let machines = machines.collect::<Result<Vec<_>>>()?;
    let (count, builder) = (machines.len(), Problem::builder(machines));
    let mut builder = builder
        .objective(*draw.bytes.choose(Objective::ALL)?)
        .setups(setups(&mut draw, has_setups)?)
        .budget(BudgetId::new(0), draw.bytes.int_in_range(0..=60)?)
        .shared(ResourceId::new(0), draw.bytes.int_in_range(0..=4)?);
    for at in 0..draw.bytes.int_in_range(0..=30)? {
        let kind = draw.bytes.arbitrary()?;
        let mut job = draw.job(kind, count)?;
        if modes && draw.bytes.arbitrary()? {
            let modes =
                (0..draw.bytes.int_in_range(1..=3)?).map(|_| mode(&mut draw, needs, spends));
            job = Job::with_modes(modes.collect::<Result<Vec<_>>>()?);
        }
        job = job.with_family(family(&mut draw, has_setups)?);
        if spends {
            job = job.with_spend(BudgetId::new(0), draw.bytes.int_in_range(0..=4)?);
        }
        if fixed_starts && draw.bytes.ratio(1, 4)? {
            job = job.with_fixed_start(draw.time()?);
        }
        if releases {
            job = job.with_release(draw.time()?);
        }
        if deadlines {
            job = job.with_deadline(draw.optional_time()?.map(|time| time.saturating_mul(4)));
        }
        if weights {
            job = job.with_weight(draw.time()?);
        }
        for _ in 0..if links && at > 0 { draw.bytes.int_in_range(0..=3)? } else { 0 } {
            let transfer = if transfers { draw.time()? } else { 0 };
            let lag = if lags { draw.time()? } else { 0 };
            let link = Link::new(JobId::new(draw.bytes.choose_index(at)?));
            job = job.after_link(link.with_transfer(transfer).with_lag(lag));
        }
        for resource in (0..RESOURCES).filter(|_| needs) {
            job = job.with_need(ResourceId::new(resource), draw.bytes.int_in_range(0..=4)?);
        }
        builder.add_job(some_tags(&mut draw, tags)?.fold(job, Job::requiring));
    }
    builder.build().map_err(|_| Error::IncorrectFormat)
}

fn machine(draw: &mut Draw<'_, '_>, has_resources: bool, has_tags: bool) -> Result<Machine> {
    let mut machine = draw.machine()?;
    for resource in (1..RESOURCES).filter(|_| has_resources) {
        machine = machine.with_resource(ResourceId::new(resource), draw.bytes.int_in_range(0..=8)?);
    }
    if has_resources && draw.bytes.arbitrary()? {
        machine = machine.without_slot_limit();
    }
    Ok(some_tags(draw, has_tags)?.fold(machine, Machine::with_tag))
}

fn mode(draw: &mut Draw<'_, '_>, needs: bool, spends: bool) -> Result<Mode> {
    let run_time = if draw.bytes.arbitrary()? { RunTime::Work } else { RunTime::Fixed };
    let mut mode = Mode::new(run_time(draw.time()?));
    if needs {
        let resource = ResourceId::new(draw.bytes.choose_index(RESOURCES)?);
        mode = mode.with_need(resource, draw.bytes.int_in_range(0..=4)?);
    }
    let spent = if spends { draw.bytes.int_in_range(0..=8)? } else { 0 };
    Ok(mode.with_spend(BudgetId::new(0), spent))
}

fn family(draw: &mut Draw<'_, '_>, any: bool) -> Result<Option<FamilyId>> {
    let at = if any { draw.bytes.choose_index(FAMILIES + 1)? } else { FAMILIES };
    Ok((at < FAMILIES).then(|| FamilyId::new(at)))
}

fn setups(draw: &mut Draw<'_, '_>, any: bool) -> Result<Setups> {
    let mut entries = 0..if any { draw.bytes.int_in_range(0..=6)? } else { 0 };
    entries.try_fold(Setups::new(), |table, _| {
        Ok(table.with(family(draw, true)?, family(draw, true)?, draw.time()?))
    })
}

fn some_tags(draw: &mut Draw<'_, '_>, any: bool) -> Result<impl Iterator<Item = TagId> + use<>> {
    let chosen: [bool; TAGS] = if any { draw.bytes.arbitrary()? } else { [false; TAGS] };
    Ok((0..TAGS).filter(move |&at| chosen[at]).map(TagId::new))
}
