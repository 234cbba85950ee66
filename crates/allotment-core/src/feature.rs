//! The rules of the model, so that whatever reads a problem can say which it takes.

use std::fmt;

use crate::constraints::Constraints;
use crate::{Machine, Objective, Problem, Refusal};

/// Something that a problem may have beyond jobs, their durations and weights, and slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// A job has a deadline.
    Deadlines,
    /// A machine is not always there, or a slot is still busy.
    Windows,
    /// A job requires a tag. It then has no duration on a machine that lacks the tag.
    Tags,
    /// A job may not start at once.
    Releases,
    /// A job waits for another, and perhaps for a transfer.
    Dependencies,
    /// A job needs a resource, or a machine is limited by resources instead of slots.
    Resources,
    /// The objective is [`Response`](crate::Objective::Response).
    Response,
    /// The objective is [`Tardiness`](crate::Objective::Tardiness).
    Tardiness,
    /// A job waits for some time after a predecessor, on any machine.
    Lags,
    /// A job starts at a given time or not at all.
    FixedStarts,
    /// A slot needs time between jobs of some families.
    Setups,
    /// A job has several ways to run.
    Modes,
    /// A job spends from a budget.
    Budgets,
}

impl Feature {
    /// Every feature.
    pub const ALL: &[Self] = &[
        Self::Deadlines,
        Self::Windows,
        Self::Tags,
        Self::Releases,
        Self::Dependencies,
        Self::Resources,
        Self::Response,
        Self::Tardiness,
        Self::Lags,
        Self::FixedStarts,
        Self::Setups,
        Self::Modes,
        Self::Budgets,
    ];
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deadlines => "deadlines",
            Self::Windows => "windows or busy slots",
            Self::Tags => "tags",
            Self::Releases => "release times",
            Self::Dependencies => "dependencies",
            Self::Resources => "resources",
            Self::Response => "the objective response",
            Self::Tardiness => "the objective tardiness",
            Self::Lags => "lags",
            Self::FixedStarts => "fixed starts",
            Self::Setups => "set-up times",
            Self::Modes => "modes",
            Self::Budgets => "budgets",
        })
    }
}

/// A set of features. There is no set of all of them: code lists what it can take, so that it
/// refuses a rule that is added later.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Features(u32);

impl Features {
    /// What [lanes](crate::Lane) and durations express, and so every scheduler must take. Jobs with
    /// no more than this are independent: only their lanes need choosing.
    pub const BASIC: Self = Self::of(&[Feature::Deadlines, Feature::Windows, Feature::Tags]);

    /// The set of these features.
    pub const fn of(features: &[Feature]) -> Self {
        Self(0).with(features)
    }

    /// This set and these features.
    #[must_use]
    pub const fn with(self, features: &[Feature]) -> Self {
        match features {
            [] => self,
            [first, rest @ ..] => Self(self.0 | 1 << *first as u32).with(rest),
        }
    }

    /// Whether it has this feature.
    #[inline]
    pub const fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    /// Its features that `taken` lacks.
    pub fn beyond(self, taken: Self) -> impl Iterator<Item = Feature> {
        Self(self.0 & !taken.0).iter()
    }

    /// Its features, in the order of [`Feature::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }

    pub(crate) fn found_in(problem: &Problem) -> Self {
        // No `..`, so that a new table cannot be forgotten here.
        let Constraints {
            objective,
            releases,
            fixed_starts,
            inputs,
            predecessors,
            needs,
            requires,
            modes,
            spends,
            has_machine_without_slot_limit,
            successors: _,
            order: _,
            shared: _,
            holds: _,
            budgets: _,
            families: _,
            setups: _,
        } = &problem.constraints;
        let (links, modes) = (predecessors.all(), modes.all());
        let present = [
            (Feature::Deadlines, problem.has_deadlines()),
            (Feature::Windows, !problem.machines().iter().all(Machine::is_always_free)),
            (Feature::Tags, !requires.all().is_empty()),
            (Feature::Tags, modes.iter().any(|mode| !mode.requires.is_empty())),
            (Feature::Releases, !releases.is_empty() || !inputs.all().is_empty()),
            (Feature::Dependencies, !links.is_empty()),
            (Feature::Resources, !needs.all().is_empty() || *has_machine_without_slot_limit),
            (Feature::Resources, modes.iter().any(|mode| !mode.needs.is_empty())),
            (Feature::Lags, links.iter().any(|link| link.lag > 0)),
            (Feature::FixedStarts, !fixed_starts.is_empty()),
            (Feature::Setups, problem.machine_ids().any(|id| problem.setups(id).is_some())),
            (Feature::Modes, !modes.is_empty()),
            (Feature::Budgets, !spends.all().is_empty()),
            (Feature::Budgets, modes.iter().any(|mode| !mode.spends.is_empty())),
        ];
        let of_objective = match objective {
            Objective::Makespan => None,
            Objective::Response => Some(Feature::Response),
            Objective::Tardiness => Some(Feature::Tardiness),
        };
        let present = present.into_iter().filter_map(|(feature, has)| has.then_some(feature));
        present.chain(of_objective).collect()
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        features.into_iter().fold(Self(0), |set, feature| set.with(&[feature]))
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl Problem {
    /// The rules that the problem uses.
    #[inline]
    pub fn features(&self) -> Features {
        self.features
    }

    /// Whether it uses this rule.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// Whether it uses no rule but these.
    #[inline]
    pub fn has_only(&self, taken: Features) -> bool {
        self.features.0 & !taken.0 == 0
    }

    /// Passes if it uses no rule but these.
    ///
    /// # Errors
    /// A refusal that says which rules `name` cannot honour.
    pub fn refuse_beyond(&self, taken: Features, name: &str) -> Result<(), Refusal> {
        let others: Vec<_> = self.features.beyond(taken).map(|it| it.to_string()).collect();
        match others.is_empty() {
            true => Ok(()),
            false => Err(Refusal::new(format!("{name} cannot honour {}", others.join(" or ")))),
        }
    }
}
