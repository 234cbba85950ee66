//! The choice among the ways of a task, and literals for what follows from it.

use pumpkin_core::predicates::Predicate;

use super::Formula;
use crate::propagators::Term;
use crate::tuning::MOST_PAIRWISE_WAYS;
use crate::variable::always;

/// Exactly one of some alternatives holds.
#[derive(Debug)]
pub(crate) struct Choice {
    pub(crate) literals: Vec<Predicate>,
    target: Option<usize>,
    /// For each ranking of the alternatives so far, a literal for "at least this rank".
    rankings: Vec<(Vec<usize>, Vec<Predicate>)>,
}

impl Choice {
    pub(super) fn new(formula: &mut Formula, count: usize, target: Option<usize>) -> Self {
        let literals = match count {
            1 => vec![always()],
            2 => {
                let first = formula.literal(target != Some(1));
                vec![first, !first]
            }
            _ => (0..count).map(|at| formula.literal(target == Some(at))).collect(),
        };
        formula.clause(literals.iter().copied());
        if count > MOST_PAIRWISE_WAYS {
            formula.sum_at_most(literals.iter().map(|&it| Term::when(it, 1)).collect(), 1);
        } else {
            for (at, &first) in literals.iter().enumerate() {
                literals[..at].iter().for_each(|&second| formula.clause([!first, !second]));
            }
        }
        Self { literals, target, rankings: Vec::new() }
    }

    /// Given a value for each alternative: the values above 0 in rising order, each with a literal
    /// that holds exactly if the chosen one has at least that value.
    pub(super) fn levels(
        &mut self,
        formula: &mut Formula,
        values: &[u64],
    ) -> Vec<(u64, Predicate)> {
        let mut levels = values.to_vec();
        levels.sort_unstable();
        levels.dedup();
        let rank = |value| levels.partition_point(|level| level < value);
        let ranks: Vec<usize> = values.iter().map(rank).collect();
        let at = self.rankings.iter().position(|known| known.0 == ranks).unwrap_or_else(|| {
            let literals = self.rank(formula, &ranks, levels.len());
            self.rankings.push((ranks, literals));
            self.rankings.len() - 1
        });
        levels.into_iter().zip(self.rankings[at].1.iter().copied()).filter(|it| it.0 > 0).collect()
    }

    /// The literal for: the chosen alternative is one of those marked.
    pub(super) fn any(
        &mut self,
        formula: &mut Formula,
        marks: impl Iterator<Item = bool>,
    ) -> Predicate {
        let values: Vec<u64> = marks.map(u64::from).collect();
        self.levels(formula, &values).first().map_or(!always(), |level| level.1)
    }

    fn rank(&self, formula: &mut Formula, ranks: &[usize], count: usize) -> Vec<Predicate> {
        let split = |least: usize| -> (Vec<_>, Vec<_>) {
            let side = |is_high| {
                ranks.iter().zip(&self.literals).filter(move |it| (*it.0 >= least) == is_high)
            };
            (side(false).map(|it| *it.1).collect(), side(true).map(|it| *it.1).collect())
        };
        // A split that sets one alternative apart needs no new variable.
        let existing = (0..count).map(|least| match split(least) {
            (low, _) if low.is_empty() => Some(always()),
            (_, high) if high.len() == 1 => Some(high[0]),
            (low, _) => (low.len() == 1).then(|| !low[0]),
        });
        if let Some(literals) = existing.collect() {
            return literals;
        }
        let rank =
            formula.integer(0, count as i32 - 1, self.target.map_or(0, |at| ranks[at] as i32));
        for (&own, &literal) in ranks.iter().zip(&self.literals) {
            formula.clause([!literal, rank.at_least(own as i32)]);
            formula.clause([!literal, rank.at_most(own as i32)]);
        }
        for least in 1..count {
            let ((low, high), is_high) = (split(least), rank.at_least(least as i32));
            formula.clause(low.into_iter().chain([is_high]));
            formula.clause(high.into_iter().chain([!is_high]));
        }
        (0..count as i32).map(|least| rank.at_least(least)).collect()
    }
}
