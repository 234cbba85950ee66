//! How much time a job asks for. Slurm counts whole minutes.

use std::time::Duration;

use crate::backend::Attempt;

/// A job asks for twice its expected time and this much more, so that it can be backfilled.
const MARGIN: Duration = Duration::from_secs(30);
/// After a guess that was too short. The time that is lost stays below a third of the last limit.
const GROWTH: u64 = 4;
/// A job of which nothing is known asks for what `sbatch` would give it, within these minutes.
const UNKNOWN: (u64, u64) = (60, 24 * 60);

#[derive(Clone, Debug, Default)]
pub(super) struct TimeLimits {
    /// The partition's.
    pub(super) max: Option<u64>,
    pub(super) default: Option<u64>,
    /// The shortest guess that was refused, by a limit of the account or the QOS.
    refused: Option<u64>,
}

impl TimeLimits {
    /// The limit for a job that has none; `None` if it has outrun the most that it can get.
    pub(super) fn guess(&self, attempt: &Attempt) -> Option<u64> {
        let too_short = attempt.too_short.map_or(0, minutes);
        let first = match attempt.expected {
            Some(expected) => minutes(expected.saturating_mul(2).saturating_add(MARGIN)),
            None => self.default.unwrap_or(u64::MAX).clamp(UNKNOWN.0, UNKNOWN.1),
        };
        let wanted = first.max(too_short * GROWTH).min(self.max.unwrap_or(u64::MAX));
        let guess = match self.refused {
            Some(refused) if wanted >= refused => too_short.midpoint(refused),
            _ => wanted,
        };
        (guess > too_short).then_some(guess)
    }

    pub(super) fn note_refusal(&mut self, guess: Duration) {
        self.refused = Some(minutes(guess).min(self.refused.unwrap_or(u64::MAX)));
    }
}

pub(super) fn minutes(time: Duration) -> u64 {
    time.as_millis().div_ceil(60_000).clamp(1, u32::MAX.into()) as u64
}

/// Reads `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`. Anything else, and 0, is no limit.
pub(super) fn parse_minutes(text: &str) -> Option<u64> {
    let (days, rest) = text.split_once('-').map_or((None, text), |(days, rest)| (Some(days), rest));
    let numbers = days.into_iter().chain(rest.split(':')).map(|it| it.parse::<u32>().ok());
    let numbers = numbers.collect::<Option<Vec<_>>>()?;
    let units: &[u64] = match (days, numbers.len()) {
        (Some(_), _) => &[86_400, 3600, 60, 1],
        (None, 3) => &[3600, 60, 1],
        (None, _) => &[60, 1],
    };
    let seconds: u64 = numbers.iter().zip(units).map(|(&it, unit)| u64::from(it) * unit).sum();
    (seconds > 0).then(|| seconds.div_ceil(60))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_sbatch_reads_them() {
        let texts = ["7", "1:30", "2:00:00", "1-2", "1-00:05", "infinite", "n/a", "0"];
        let expected = [Some(7), Some(2), Some(120), Some(1560), Some(1445), None, None, None];
        assert_eq!(texts.map(parse_minutes), expected);
    }

    /// Whether a job of so many minutes ever gets them, when Slurm refuses more than `hidden`.
    fn completes(needed: u64, expected: Option<u64>, max: Option<u64>, hidden: u64) -> bool {
        let mut limits = TimeLimits { max, ..TimeLimits::default() };
        let mut attempt =
            Attempt { expected: expected.map(Duration::from_mins), ..Attempt::default() };
        while let Some(guess) = limits.guess(&attempt) {
            match guess {
                _ if guess > hidden => limits.note_refusal(Duration::from_mins(guess)),
                _ if guess >= needed => return true,
                _ => attempt.too_short = Some(Duration::from_mins(guess)),
            }
        }
        false
    }

    #[test]
    fn a_guess_fails_only_a_job_that_no_limit_would_do_for() {
        for expected in [None, Some(0), Some(10), Some(5000)] {
            for needed in [1, 2, 59, 100, 101, 3000] {
                assert_eq!(completes(needed, expected, Some(100), u64::MAX), needed <= 100);
                assert_eq!(completes(needed, expected, None, 100), needed <= 100);
            }
        }
    }
}
