//! Random problems with any mix of features.

use allotment_core::{
    BudgetId, FamilyId, Job, JobId, Link, Machine, MachineId, Mode, Objective, Problem, ResourceId,
    Setups, TagId, Ticks,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The magnitudes of a problem's numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Units {
    /// Every time is this plus a multiple of `time`, plus something below `jitter`.
    pub(crate) epoch: Ticks,
    pub(crate) time: Ticks,
    pub(crate) jitter: Ticks,
    /// For weights, needs and spending.
    pub(crate) amount: u64,
}

pub(crate) const SMALL: Units = Units { epoch: 0, time: 1, jitter: 1, amount: 1 };

struct Dice(Xoshiro256PlusPlus, Units);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0.random_range(0..bound)
    }

    fn span(&mut self, least: u64, choices: u64) -> Ticks {
        (least + self.below(choices)) * self.1.time + self.below(self.1.jitter)
    }

    fn time(&mut self, least: u64, choices: u64) -> Ticks {
        self.1.epoch + self.span(least, choices)
    }

    fn amount(&mut self, least: u64, choices: u64) -> u64 {
        (least + self.below(choices)) * self.1.amount + self.below(self.1.amount.min(2))
    }

    fn family(&mut self) -> FamilyId {
        FamilyId::new(self.below(3) as usize)
    }
}

/// A problem, and whether it has none of the things that the model relaxes.
pub(crate) fn problem(seed: u64, job_count: usize, units: Units) -> (Problem, bool) {
    let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(seed), units);
    let share = [0.2, 0.5][seed as usize % 2];
    let [
        releases,
        transfers,
        lags,
        own,
        shared,
        tags,
        windows,
        busy,
        deadlines,
        zeros,
        inputs,
        slots,
        fixed,
        setups,
        shortcuts,
        modes,
        budgets,
    ] = std::array::from_fn(|_| dice.0.random_bool(share));
    let ([cores, licence], money, tag) =
        ([0, 1].map(ResourceId::new), BudgetId::new(0), TagId::new(0));
    let (horizon, machine_count) = (3 * job_count as u64, 1 + dice.below(2));

    let machine = |at| {
        let mut machine = Machine::new();
        if own {
            machine = machine.with_resource(cores, dice.amount(2, 3));
            if busy {
                machine = machine.with_held(cores, dice.amount(0, 3), dice.time(0, 6));
            }
        }
        if slots || setups {
            machine = machine.with_slots(1 + usize::from(slots && at == 0));
        }
        if windows {
            let closes = dice.time(3, horizon);
            let (opens, last) = (closes + dice.span(0, 3), closes + dice.span(4, horizon));
            machine = machine
                .with_window(dice.time(0, 3), closes)
                .with_window(opens, (at > 0).then_some(last));
        }
        if busy {
            machine = machine.with_busy_until([dice.time(0, 6)]);
        }
        if setups && dice.below(2) == 0 {
            machine = machine.with_family(dice.family());
        }
        if tags && dice.below(3) > 0 { machine.with_tag(tag) } else { machine }
    };
    let machines: Vec<Machine> = (0..machine_count).map(machine).collect();
    let mut builder = Problem::builder(machines).objective(Objective::ALL[dice.below(3) as usize]);
    if shared {
        builder = builder.shared(licence, dice.amount(2, 2));
        builder = builder.held(licence, dice.amount(0, 1 + u64::from(busy)), dice.time(0, 6));
    }
    if setups {
        // Times within a factor of two are never shortened by a job in between.
        let (least, choices) = if shortcuts { (0, 9) } else { (2, 3) };
        let table = Setups::new().with(None, None, dice.span(least, choices));
        let (from, to) = (FamilyId::new(0), FamilyId::new(1));
        builder = builder.setups(table.with(from, to, dice.span(least, choices)).with(
            to,
            None,
            dice.span(least, choices),
        ));
    }
    builder = builder.budget(money, dice.amount(job_count as u64 / 2, job_count as u64));
    for at in 0..job_count {
        let size = |dice: &mut Dice| if zeros && dice.below(3) == 0 { 0 } else { dice.span(1, 6) };
        let mode = |dice: &mut Dice| {
            let mode = Mode::with_duration(size(dice));
            let mode = if own { mode.with_need(cores, dice.amount(0, 2)) } else { mode };
            if budgets { mode.with_spend(money, dice.amount(0, 3)) } else { mode }
        };
        let mut job = match dice.below(2) {
            0 if modes => {
                Job::with_modes((0..2 + dice.below(2)).map(|_| mode(&mut dice)).collect::<Vec<_>>())
            }
            0 => Job::with_duration(size(&mut dice)),
            _ => Job::with_durations(
                (0..machine_count)
                    .map(|on| (on == 0 || dice.below(3) > 0).then(|| size(&mut dice))),
            ),
        };
        job = job.with_weight(dice.amount(0, 4)).with_family(dice.family());
        job = job.with_release(if releases { dice.time(0, horizon / 2) } else { units.epoch });
        for _ in 0..if at > 0 { dice.below(2) } else { 0 } {
            let link = Link::new(JobId::new(dice.below(at as u64) as usize));
            let link = if transfers { link.with_transfer(dice.span(0, 5)) } else { link };
            job = job.after_link(if lags { link.with_lag(dice.span(0, 3)) } else { link });
        }
        for (resource, _) in [(cores, own), (licence, shared)].into_iter().filter(|it| it.1) {
            job = job.with_need(resource, dice.amount(0, 3));
        }
        if budgets {
            job = job.with_spend(money, dice.amount(0, 2));
        }
        if tags && dice.below(4) == 0 {
            job = job.requiring(tag);
        }
        if inputs && dice.below(3) == 0 {
            job =
                job.with_input(MachineId::new(dice.below(machine_count) as usize), dice.time(0, 8));
        }
        if fixed && dice.below(4) == 0 {
            job = job.with_fixed_start(dice.time(horizon / 2, horizon));
        }
        if (deadlines || seed.is_multiple_of(3)) && dice.below(4) > 0 {
            job = job.with_deadline(dice.time(2, horizon));
        }
        builder.add_job(job);
    }
    let is_relaxed = slots && (zeros || setups) || setups && (shortcuts || zeros);
    (builder.build().unwrap(), !is_relaxed)
}
