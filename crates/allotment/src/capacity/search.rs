//! Finds a size that is enough while the one below it is not.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::CapacityOptions;

/// How many sizes on each side of the answer a plot shows.
const NEIGHBOURS: usize = 4;

/// The result of [`fewest`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sizing<T> {
    /// This size is enough, and the one below is not. `None` if even the largest is not.
    pub size: Option<usize>,
    /// What each size that was tried gave.
    pub trials: BTreeMap<usize, Option<T>>,
}

/// Finds the size at which a measure, such as a makespan or a wait, falls to `limit`. It doubles
/// the size from `guess` on until that is enough, and then bisects. A measure of `None`, as when
/// some job never ends, is not enough.
///
/// # Errors
/// The first error of `measure`.
pub fn fewest<T: PartialOrd + Copy, E>(
    sizes: RangeInclusive<usize>,
    guess: usize,
    limit: T,
    options: &CapacityOptions,
    mut measure: impl FnMut(usize) -> Result<Option<T>, E>,
) -> Result<Sizing<T>, E> {
    let mut trials = BTreeMap::new();
    let mut is_enough = |size| {
        let value = match trials.get(&size) {
            Some(&known) => known,
            None => {
                options.observer.iter().for_each(|observer| observer(size));
                *trials.entry(size).or_insert(measure(size)?)
            }
        };
        Ok(value.is_some_and(|value| value <= limit))
    };
    let size = bisect(&sizes, guess, &mut is_enough)?;
    if let Some(size) = size.filter(|_| options.explores) {
        let step = size.div_ceil(20);
        let around = (1..=NEIGHBOURS)
            .flat_map(|at| [size.saturating_sub(at * step), size.saturating_add(at * step)]);
        for size in around.filter(|size| sizes.contains(size)) {
            is_enough(size)?;
        }
    }
    Ok(Sizing { size, trials })
}

fn bisect<E>(
    sizes: &RangeInclusive<usize>,
    guess: usize,
    mut is_enough: impl FnMut(usize) -> Result<bool, E>,
) -> Result<Option<usize>, E> {
    if sizes.is_empty() {
        return Ok(None);
    }
    let (mut least, most) = (*sizes.start(), *sizes.end());
    let mut enough = guess.clamp(least, most);
    while !is_enough(enough)? {
        if enough == most {
            return Ok(None);
        }
        (least, enough) = (enough + 1, enough.saturating_mul(2).clamp(enough + 1, most));
    }
    while least < enough {
        let middle = least.midpoint(enough - 1);
        if is_enough(middle)? { enough = middle } else { least = middle + 1 }
    }
    Ok(Some(enough))
}
