//! Chooses the coarsest scales that are exact, or else the finest that do not overflow.
//!
//! Everything here is a sum, a maximum or a divisor, so the order of the file cannot matter.

use allotment_core::{Problem, Speed};
use num_integer::gcd;

use super::Draft;
use crate::batch::rounding::Rounding;
use crate::output::text::quoted;
use crate::values::decimal::{Decimal, MAX_PLACES, Scale, power};

/// Work divided by speed is rounded up at this place, or a later one.
pub(crate) const QUOTIENT_PLACES: u8 = 6;

pub(crate) struct Scales {
    pub(crate) time: Scale,
    pub(crate) work: Scale,
    pub(crate) weight: Scale,
    pub(crate) rounding: Rounding,
}

/// What some numbers ask of a scale.
#[derive(Clone, Copy, Default)]
struct Digits {
    places: u8,
    cut: bool,
    /// In the finest unit.
    total: u128,
}

impl Digits {
    #[inline]
    fn hold(&mut self, number: Decimal) -> u128 {
        self.places = self.places.max(number.places);
        self.cut |= number.cut;
        number.finest()
    }

    /// Holds all these numbers, of which only the largest counts in the total.
    #[inline]
    fn add_largest(&mut self, numbers: impl IntoIterator<Item = Decimal>) {
        let largest = numbers.into_iter().map(|number| self.hold(number)).max();
        self.total = self.total.saturating_add(largest.unwrap_or(0));
    }

    /// The most places, up to `wanted`, at which the total stays within `limit`. Unless the scale
    /// is `exact_from` or finer, each of the `terms` may be rounded up.
    fn fitting(&self, wanted: u8, exact_from: Option<u8>, terms: usize, limit: u64) -> u8 {
        let fits = |&places: &u8| {
            let rounding = if exact_from.is_some_and(|from| places >= from) { 0 } else { terms };
            let total = self.total.div_ceil(power(MAX_PLACES - places).into());
            total.saturating_add(rounding as u128) <= limit.into()
        };
        (0..=wanted).rev().find(fits).unwrap_or(0)
    }

    fn exact_from(&self) -> Option<u8> {
        (!self.cut).then_some(self.places)
    }
}

impl Scales {
    pub(crate) fn choose(draft: &Draft, warnings: &mut Vec<String>) -> Self {
        let (mut times, work) = (time_digits(draft), Work::of(draft));
        let (mut wanted, mut exact_from) = (times.places, times.exact_from());
        let (mut required, mut cut) = (times.places, times.cut);
        let exact = work.as_ref().map_or(Some(0), |work| work.exact_places(draft));
        if let Some(work) = &work {
            wanted = wanted.max(exact.unwrap_or_else(|| work.rounding_places(draft)));
            required = required.max(exact.unwrap_or(MAX_PLACES).min(QUOTIENT_PLACES));
            cut |= work.cut || draft.machines.iter().any(|machine| machine.speed.cut);
            times.total = times.total.saturating_add(work.longest_time(draft));
            exact_from = None;
        }
        let terms = 2 * (draft.job_names.len() + draft.modes.len()) + draft.links.iter().len() + 1;
        let places = times.fitting(wanted, exact_from, terms, Problem::MAX_TIME);
        if cut || places < required {
            warnings.push(format!(
                "the times have more digits than fit, so {places} decimals are kept: durations and \
                 openings are rounded up, deadlines and closings down"
            ));
        }
        let rounding = match exact {
            _ if cut || places < times.places => Rounding::All,
            Some(exact) if exact <= places => Rounding::None,
            _ => Rounding::Quotients,
        };
        // Work shares the scale of time where it can, which keeps a speed of 1 at 1.
        let work = work.map_or(places, |work| work.holding(places.max(work.places)));
        let weight = weight_scale(draft, warnings);
        Self { time: Scale { places }, work: Scale { places: work }, weight, rounding }
    }

    /// The speed in units of work for each tick; rounded down if that fraction is too long.
    pub(crate) fn speed(&self, speed: Decimal) -> Speed {
        let finer = i32::from(speed.places + self.time.places) - i32::from(self.work.places);
        let ten_to = |exponent: i32| 10u128.pow(exponent.max(0).unsigned_abs());
        let (work, ticks) = (u128::from(speed.digits) * ten_to(-finer), ten_to(finer));
        let divisor = gcd(work, ticks);
        let (work, ticks) = (work / divisor, ticks / divisor);
        let shrink = work.max(ticks).div_ceil(u64::MAX.into());
        Speed::ratio((work / shrink).max(1) as u64, ticks.div_ceil(shrink) as u64)
    }
}

fn time_digits(draft: &Draft) -> Digits {
    let mut digits = Digits::default();
    for row in
        [&draft.cells, &draft.mode_cells].into_iter().flat_map(|it| it.rows(draft.machine_count()))
    {
        digits.add_largest(row);
    }
    for duration in draft.sizes.values().filter(|_| !draft.sizes_are_work) {
        digits.add_largest([duration]);
    }
    let windows = || draft.machines.iter().flat_map(|machine| machine.windows.iter().flatten());
    let busy = draft.machines.iter().flat_map(|machine| &machine.busy_until).copied();
    let starts = draft.releases.values().chain(draft.fixed_starts.values());
    digits.add_largest(busy.chain(windows().map(|window| window.0)).chain(starts));
    for job in 0..draft.job_lags.len() {
        digits.add_largest(draft.job_lags.get(job));
    }
    for (at, (_, _, transfer)) in draft.links.iter().enumerate() {
        digits.add_largest(transfer.into_iter().chain(draft.lags.get(at)));
    }
    let setup = draft.setup_entries().map(|entry| digits.hold(entry.2)).max().unwrap_or(0);
    let setups = setup.saturating_mul((draft.job_names.len() + draft.modes.len()) as u128);
    digits.total = digits.total.saturating_add(setups);
    for closing in draft.deadlines.values().chain(windows().filter_map(|window| window.1)) {
        digits.hold(closing);
    }
    digits
}

fn weight_scale(draft: &Draft, warnings: &mut Vec<String>) -> Scale {
    let (mut digits, jobs) = (Digits::default(), draft.job_names.len());
    for job in 0..jobs {
        digits.add_largest([draft.weights.get(job).unwrap_or(Decimal::ONE)]);
    }
    let places = digits.fitting(digits.places, digits.exact_from(), jobs, Problem::MAX_WEIGHT);
    if digits.cut || places < digits.places {
        warnings.push(format!(
            "the weights have more digits than fit, so they are rounded up to {places} decimals"
        ));
    }
    Scale { places }
}

/// The scale for all the capacities and needs of a resource, or for a budget and what is spent of it.
pub(crate) fn amount_scale(name: &str, amounts: Vec<Decimal>, warnings: &mut Vec<String>) -> Scale {
    let mut digits = Digits::default();
    digits.add_largest(amounts);
    let places = digits.fitting(digits.places, digits.exact_from(), 1, Problem::MAX_AMOUNT);
    if digits.cut || places < digits.places {
        warnings.push(format!(
            "the amounts of {} have more digits than fit, so {places} decimals are kept: needs are \
             rounded up, capacities down",
            quoted(name)
        ));
    }
    Scale { places }
}

/// The jobs that are given as work. Amounts are in the finest unit.
struct Work {
    places: u8,
    cut: bool,
    count: usize,
    total: u128,
    largest: u128,
    divisor: u128,
}

impl Work {
    fn of(draft: &Draft) -> Option<Self> {
        let amounts = draft.sizes.values().filter(|_| draft.sizes_are_work);
        let amounts = amounts.chain(draft.modes.iter().filter_map(|mode| mode.work));
        let largest = amounts.clone().map(Decimal::finest).max()?;
        let (mut digits, mut divisor, mut count) = (Digits::default(), 0, 0);
        for amount in amounts {
            digits.add_largest([amount]);
            // Most amounts are multiples of the divisor so far, which the remainder shows at once.
            let rest = amount.finest().checked_rem(divisor).unwrap_or(amount.finest());
            (divisor, count) = (gcd(rest, divisor), count + 1);
        }
        let Digits { places, cut, total } = digits;
        let mut work = Self { places, cut, count, total, largest, divisor };
        work.cut |= work.holding(places) < places;
        Some(work)
    }

    /// The most places, up to `wanted`, at which every amount fits a `u64`.
    fn holding(&self, wanted: u8) -> u8 {
        Digits { total: self.largest, ..Digits::default() }.fitting(wanted, None, 1, u64::MAX)
    }

    /// The places at which every amount divides by every speed, if there are any.
    fn exact_places(&self, draft: &Draft) -> Option<u8> {
        draft.machines.iter().try_fold(0, |places: u8, machine| {
            let time = Decimal::ratio(self.divisor, machine.speed.finest()).ok()?;
            (!time.cut).then_some(places.max(time.places))
        })
    }

    /// A millionth, or finer if even the largest job would have few digits at that.
    fn rounding_places(&self, draft: &Draft) -> u8 {
        const ENOUGH_TICKS: f64 = 1e5;
        let fastest = draft.machines.iter().map(|machine| machine.speed.finest()).max();
        let time = self.largest as f64 / fastest.unwrap_or(1) as f64;
        let enough = |&places: &u8| time * power(places) as f64 >= ENOUGH_TICKS;
        (QUOTIENT_PLACES..MAX_PLACES).find(enough).unwrap_or(MAX_PLACES)
    }

    /// At least the time of all the work on the slowest machine, in the finest unit.
    fn longest_time(&self, draft: &Draft) -> u128 {
        /// Covers the error of the floats, and of a speed that is rounded down.
        const MARGIN: f64 = 1.0 + 1e-9;
        let slowest = draft.machines.iter().map(|machine| machine.speed.finest()).min();
        let last_place = power(MAX_PLACES - self.holding(self.places));
        let rounding = if self.cut { self.count as f64 * last_place as f64 } else { 0.0 };
        let time = (self.total as f64 + rounding) / slowest.unwrap_or(Decimal::ONE.finest()) as f64;
        (time * MARGIN * power(MAX_PLACES) as f64) as u128
    }
}
