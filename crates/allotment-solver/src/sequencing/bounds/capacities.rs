//! All slots and resources as one list, with equal machines taken together.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use allotment_core::{
    JobId, JobMode, Machine, MachineId, Meter, Problem, ResourceId, ResourcePrice, RunTime, Ticks,
};

use crate::sequencing::model::Instance;
use crate::sequencing::tuning::work;

/// The slots of a class of machines, one of their resources, or a shared resource.
#[derive(Clone, Debug)]
pub(super) struct Capacity {
    /// None for a shared resource.
    pub(super) machines: Vec<usize>,
    calendars: Vec<(usize, usize)>,
    /// `None` for slots.
    pub(super) resource: Option<ResourceId>,
    /// On each of the machines.
    amount: u64,
}

impl Capacity {
    pub(super) fn total(&self) -> u128 {
        u128::from(self.amount) * self.machines.len().max(1) as u128
    }
}

#[derive(Debug)]
pub(super) struct Capacities<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(super) all: Vec<Capacity>,
    /// By resource, and then by the first machine of a class: the position in `all`.
    positions: BTreeMap<Option<ResourceId>, Vec<Option<usize>>>,
    /// For each list of modes, the places of those on the first machine of a class. Empty if each
    /// machine is a class of its own.
    distinct_modes: HashMap<usize, Vec<usize>>,
}

/// What each job pays under some prices: its energy.
#[derive(Debug)]
pub(crate) struct Energies {
    /// By capacity.
    pub(super) prices: Vec<u64>,
    /// By job.
    pub(super) paid: Vec<u128>,
    /// What all the capacity earns in a tick.
    pub(super) rate: u128,
}

impl Energies {
    pub(crate) fn none(instance: &Instance) -> Self {
        Self { prices: Vec::new(), paid: vec![0; instance.jobs.len()], rate: 1 }
    }

    /// For the problem in which a tick is this many of ours.
    pub(crate) fn in_units_of(&self, ticks: Ticks) -> Self {
        Self {
            prices: Vec::new(),
            paid: self.paid.clone(),
            rate: self.rate.saturating_mul(ticks.into()),
        }
    }

    /// How long the job would take if it could use all the capacity.
    pub(crate) fn time(&self, job: usize) -> f64 {
        self.paid[job] as f64 / self.rate as f64
    }

    pub(crate) fn total_time(&self) -> f64 {
        self.paid.iter().copied().fold(0, u128::saturating_add) as f64 / self.rate as f64
    }
}

fn has_row_in_a_mode(problem: &Problem, job: usize) -> bool {
    let is_row = |mode: JobMode| !matches!(mode.run_time(), RunTime::Fixed(_) | RunTime::Work(_));
    problem.has_modes(JobId::new(job)) && problem.modes(JobId::new(job)).any(is_row)
}

/// The machines with equal keys, each group in the place of its first.
fn group_by<K: Eq + Hash>(
    machines: impl Iterator<Item = usize>,
    key: impl Fn(usize) -> K,
) -> Vec<Vec<usize>> {
    let (mut places, mut groups) = (HashMap::new(), Vec::<Vec<usize>>::new());
    for machine in machines {
        let place = *places.entry(key(machine)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(machine);
    }
    groups
}

/// Machines on which each job takes the same. They may be free at different times, as they are
/// when jobs already run.
fn machine_classes(instance: &Instance) -> Vec<Vec<usize>> {
    let has_rows = instance
        .live_jobs()
        .any(|job| instance.jobs[job].modes.is_row() || has_row_in_a_mode(instance.problem, job));
    let machines = instance.problem.machines();
    group_by(0..machines.len(), |at| {
        let it = &machines[at];
        (has_rows.then_some(at), it.speed(), it.slot_limit(), it.resources(), it.tags())
    })
}

/// The first machine of each group that is free at the same times, with the size of the group.
fn calendars(problem: &Problem, class: &[usize]) -> Vec<(usize, usize)> {
    let machines = problem.machines();
    let times = |at: usize| (machines[at].windows(), machines[at].busy_times());
    Vec::from_iter(group_by(class.iter().copied(), times).iter().map(|it| (it[0], it.len())))
}

impl<'a> Capacities<'a> {
    pub(super) fn new(instance: &'a Instance<'a>) -> Self {
        let (problem, classes) = (instance.problem, machine_classes(instance));
        let mut needed = BTreeSet::from([None]);
        needed.extend(
            instance
                .live_jobs()
                .flat_map(|job| problem.modes(JobId::new(job)).flat_map(JobMode::needs))
                .map(|need| Some(need.0)),
        );
        let (mut all, mut positions) = (Vec::new(), BTreeMap::new());
        for resource in needed {
            let mut by_machine = vec![None; problem.machine_count()];
            if let Some(amount) = resource.and_then(|resource| problem.shared_capacity(resource)) {
                by_machine.fill(Some(all.len()));
                all.push(Capacity {
                    machines: Vec::new(),
                    calendars: Vec::new(),
                    resource,
                    amount,
                });
            } else {
                for class in &classes {
                    let slots = problem.machines()[class[0]].slot_limit().unwrap_or(0) as u64;
                    let amount = resource.map_or(slots, |resource| {
                        problem.capacity(MachineId::new(class[0]), resource)
                    });
                    by_machine[class[0]] = (amount > 0).then_some(all.len());
                    all.extend((amount > 0).then(|| Capacity {
                        machines: class.clone(),
                        calendars: calendars(problem, class),
                        resource,
                        amount,
                    }));
                }
            }
            positions.insert(resource, by_machine);
        }
        let mut distinct_modes = HashMap::new();
        for job in instance.live_jobs().filter(|_| classes.len() < problem.machine_count()) {
            distinct_modes.entry(instance.jobs[job].modes.list_id()).or_insert_with(|| {
                let is_first = |&at: &usize| {
                    classes
                        .binary_search_by_key(&instance.mode(job, at).0, |class| class[0])
                        .is_ok()
                };
                (0..instance.modes(job).len()).filter(is_first).collect()
            });
        }
        Self { instance, all, positions, distinct_modes }
    }

    /// The resources that jobs need, with `None` for slots.
    pub(super) fn resources(&self) -> impl Iterator<Item = Option<ResourceId>> {
        self.positions.keys().copied()
    }

    /// Calls `visit` for each live job and each of its modes, one for each class of machines and
    /// shortest first, with the duration and the amounts of the capacities that it takes.
    #[inline]
    pub(super) fn for_each_mode(
        &self,
        meter: &mut Meter,
        mut visit: impl FnMut(usize, Ticks, &[(usize, u64)]),
    ) {
        let (instance, mut needs, mut uses) = (self.instance, Vec::new(), Vec::new());
        for job in instance.live_jobs() {
            let distinct = self.distinct_modes.get(&instance.jobs[job].modes.list_id());
            let count = distinct.map_or(instance.modes(job).len(), Vec::len);
            let has_modes = instance.problem.has_modes(JobId::new(job));
            for mode in instance.problem.modes(JobId::new(job)) {
                let own = mode.needs().iter().map(|&(resource, amount)| (Some(resource), amount));
                needs.clear();
                needs.extend(
                    own.chain([(None, 1)])
                        .map(|(resource, amount)| (&self.positions[&resource], amount)),
                );
                for (machine, least) in (0..count)
                    .map(|at| instance.mode(job, distinct.map_or(at, |places| places[at])))
                {
                    let id = MachineId::new(machine);
                    let duration = match has_modes {
                        true => mode.duration(id).filter(|_| mode.meets_needs(id)),
                        false => Some(least),
                    };
                    uses.clear();
                    uses.extend(
                        needs
                            .iter()
                            .filter_map(|(positions, amount)| Some((positions[machine]?, *amount))),
                    );
                    duration.into_iter().for_each(|duration| visit(job, duration, &uses));
                }
            }
            meter.spend(2 * work::JOB + 2 * work::MODE * count as u64);
        }
    }

    /// The energies under these prices in a schedule that ends by `horizon`. A job then cannot use
    /// a machine that is too slow for the time between its head and its tail.
    pub(super) fn energies(&self, prices: Vec<u64>, horizon: Ticks, meter: &mut Meter) -> Energies {
        let jobs = &self.instance.jobs;
        let rate = self
            .all
            .iter()
            .zip(&prices)
            .map(|(capacity, &price)| capacity.total() * u128::from(price))
            .sum();
        let (mut paid, mut last_job) = (vec![0; jobs.len()], usize::MAX);
        self.for_each_mode(meter, |job, duration, uses| {
            if jobs[job].head + duration + jobs[job].tail <= horizon {
                let per_tick: u128 = uses
                    .iter()
                    .map(|&(at, amount)| u128::from(prices[at]) * u128::from(amount))
                    .sum();
                let cost = per_tick.saturating_mul(duration.into());
                paid[job] = if job == last_job { cost.min(paid[job]) } else { cost };
                last_job = job;
            }
        });
        Energies { prices, paid, rate }
    }

    /// What the capacity is worth between two times, as far as machines are there and not busy.
    pub(super) fn worth(&self, energies: &Energies, from: Ticks, until: Ticks) -> u128 {
        let open = |machine: &Machine, from: Ticks| -> u128 {
            let ends =
                machine.windows().iter().map(|window| (window.from, window.until.unwrap_or(until)));
            ends.map(|(opens, closes)| {
                u128::from(closes.min(until).saturating_sub(opens.max(from)))
            })
            .sum()
        };
        let worth = self.priced(energies).map(|(capacity, price)| {
            let ticks_of = |&(at, count): &(usize, usize)| {
                let machine = &self.instance.problem.machines()[at];
                let ticks = match capacity.resource {
                    Some(_) => open(machine, from).saturating_mul(capacity.amount.into()),
                    None => (0..machine.slot_limit().unwrap_or(0))
                        .map(|slot| open(machine, from.max(machine.busy_until(slot))))
                        .sum(),
                };
                ticks.saturating_mul(count as u128)
            };
            let ticks = match capacity.machines.is_empty() {
                true => capacity.total().saturating_mul(until.saturating_sub(from).into()),
                false => capacity.calendars.iter().map(ticks_of).fold(0, u128::saturating_add),
            };
            ticks.saturating_mul(price.into())
        });
        worth.fold(0, u128::saturating_add)
    }

    fn priced(&self, energies: &Energies) -> impl Iterator<Item = (&Capacity, u64)> {
        self.all.iter().zip(energies.prices.iter().copied()).filter(|priced| priced.1 > 0)
    }

    pub(super) fn price_list(&self, energies: &Energies) -> Vec<ResourcePrice> {
        let entries = self.priced(energies).flat_map(|(capacity, price)| {
            let machines = capacity.machines.iter().map(|&at| Some(MachineId::new(at)));
            let owners = machines.chain(capacity.machines.is_empty().then_some(None));
            owners.map(move |owner| ResourcePrice::new(owner, capacity.resource, price))
        });
        entries.collect()
    }
}
