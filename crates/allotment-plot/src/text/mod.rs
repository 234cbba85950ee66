//! Numbers and times as people say them.

mod times;

use std::collections::BTreeMap;

use allotment_core::{Labels, Problem, ResourceId, Schedule, Ticks};
use allotment_io::Batch;
pub use times::{Times, duration};

/// A number of up to this many characters is read at a glance.
const FEW_DIGITS: usize = 3;

/// The count with its noun: `1 job`, `2 jobs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `9 jobs on 2 machines, 1 left out`.
pub fn batch_size(problem: &Problem, schedule: &Schedule) -> String {
    let machines = counted(problem.machine_count(), "machine");
    let mut text = format!("{} on {machines}", counted(problem.job_count(), "job"));
    let late = schedule.placed().iter().filter(|entry| entry.late).count();
    for (count, fate) in [(late, "late"), (schedule.unplaced().len(), "left out")] {
        if count > 0 {
            text += &format!(", {count} {fate}");
        }
    }
    text
}

/// A length of time in full, with the unit that the file names. One of many digits is followed by
/// what people would say: `668.685008 s (11 min 9 s)`.
pub fn length(batch: &Batch, time: Ticks) -> String {
    let number = batch.time(time);
    let Some(unit) = batch.unit_symbol() else { return number };
    let (exact, said) =
        (format!("{number} {unit}"), Times::of(batch).length(batch.time_scale().to_f64(time)));
    if number.len() > FEW_DIGITS && said != exact { format!("{exact} ({said})") } else { exact }
}

/// Shows the moments of a column that reach to `end`: by the clock if the batch has one, as
/// `1:02:05` if they are long and have many digits, and otherwise in full.
pub fn instant(batch: &Batch, end: Ticks) -> impl Fn(Ticks) -> String + Copy {
    let seconds = |time| Some(batch.time_scale().to_f64(time) * batch.seconds_per_unit()?);
    let is_unwieldy = batch.time(end).len() > FEW_DIGITS + 2
        && batch.seconds_per_unit().is_some_and(|unit| unit < 3600.0)
        && seconds(end) >= Some(600.0);
    move |time| {
        let rounded = seconds(time).filter(|_| is_unwieldy).map(|it| it.round() as u64);
        let stopwatch =
            rounded.map(|it| format!("{}:{:02}:{:02}", it / 3600, it / 60 % 60, it % 60));
        batch.clock_time(time).or(stopwatch).unwrap_or_else(|| batch.time(time))
    }
}

/// An amount of a resource. Memory is in MiB, and is shown in the unit that suits it.
pub fn amount(batch: &Batch, resource: ResourceId, amount: u64) -> String {
    let mebibytes = batch.resource_scale(resource).to_f64(amount);
    // A file may also count memory in a unit of its own, and then has little of it.
    if batch.resource_name(resource) != "memory" || mebibytes < 1024.0 {
        return batch.amount(resource, amount);
    }
    match mebibytes / 1024.0 {
        gibibytes @ ..1024.0 => format!("{} GiB", rounded(gibibytes, 3)),
        gibibytes => format!("{} TiB", rounded(gibibytes / 1024.0, 3)),
    }
}

/// The shares with their names, from the largest down.
pub fn largest_first<'a>(shares: &BTreeMap<&'a str, f64>) -> Vec<(&'a str, f64)> {
    let mut ranking = Vec::from_iter(shares.iter().map(|(&name, &share)| (name, share)));
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranking
}

/// The value to this many significant digits, or all those before the point. Nothing but 0 is `0`.
pub fn rounded(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    if !(1e-6..1e15).contains(&value.abs()) {
        let padded = format!("{value:.*e}", digits - 1);
        return format!("{:e}", padded.parse().unwrap_or(value));
    }
    let decimals = (digits as f64 - 1.0 - value.abs().log10().floor()).max(0.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// A limit, which is rounded up so that it still holds.
pub fn percent_at_most(share: f64) -> String {
    if share <= 0.0 {
        return fine_percent(share);
    }
    let step = 10_f64.powf(share.log10().floor() - 2.0);
    // The division can land a hair above a whole number.
    fine_percent((share / step - 1e-9).ceil() * step)
}

/// A chance, however small.
pub fn fine_percent(share: f64) -> String {
    format!("{}%", rounded(100.0 * share, 3))
}

/// A confidence or a quantile, which must not be rounded up to 100%.
pub fn level(fraction: f64) -> String {
    format!("{}%", rounded(100.0 * fraction, 12))
}

/// A share, in a column of others.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A time that was measured, in seconds or milliseconds.
pub fn seconds(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{} ms", rounded(1e3 * seconds, 3))
    } else {
        format!("{} s", rounded(seconds, 3))
    }
}

const TIME_UNITS: [(f64, &str); 5] = [
    (86_400.0, "days"),
    (3600.0, "hours"),
    (60.0, "minutes"),
    (1.0, "seconds"),
    (0.001, "milliseconds"),
];

/// The largest unit that is at most this many seconds: its seconds, and its name.
pub fn unit_for(seconds: f64) -> (f64, &'static str) {
    TIME_UNITS.into_iter().find(|unit| unit.0 <= seconds).unwrap_or((1.0, "seconds"))
}

/// The unit in which to show times up to `longest`: the factor that converts to it, and its name.
pub(crate) fn shown_unit(longest: f64, seconds_per_unit: Option<f64>) -> (f64, &'static str) {
    seconds_per_unit.map_or((1.0, "the file's unit of time"), |given| {
        let (seconds, name) = unit_for(longest * given / 3.0);
        (given / seconds, name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_keeps_small_values_and_whole_digits() {
        let shown = [0.0, 0.012_345, -2.5, 1200.4, 99.996, 3e-9].map(|value| rounded(value, 3));
        assert_eq!(shown, ["0", "0.0123", "-2.5", "1200", "100", "3e-9"]);
        assert_eq!(
            [0.0, 0.007_211, 0.07, 1.0].map(percent_at_most),
            ["0%", "0.722%", "7%", "100%"]
        );
    }
}
