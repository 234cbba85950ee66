//! Reasons to doubt a result.

use std::fmt;

use crate::Baseline;

/// A reason to doubt a fit or an evaluation. It serializes as its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// The fit stopped short of the optimum.
    NotConverged,
    /// The features separate the classes and there is no penalty, so there is no optimum.
    Separated,
    /// One player won every round that the model learned from.
    OneWinner,
    /// The model is no better than a baseline, by one measure or both.
    #[non_exhaustive]
    DoesNotBeat {
        /// Which baseline.
        baseline: Baseline,
        /// Whether the model's accuracy is no higher.
        on_accuracy: bool,
        /// Whether the model's log-loss is no lower.
        on_log_loss: bool,
    },
    /// The test part is too short for its figures to mean much.
    #[non_exhaustive]
    FewTests {
        /// Its length.
        rounds: usize,
    },
    /// Some players first won after training.
    #[non_exhaustive]
    UnseenPlayers {
        /// How many.
        players: usize,
    },
    /// Some kinds of request have too few rounds and were left out.
    #[non_exhaustive]
    ShortKinds {
        /// How many kinds.
        kinds: usize,
        /// How many rounds they have in all.
        rounds: usize,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotConverged => {
                out.write_str("the fit did not converge; a larger L2 penalty may help")
            }
            Self::Separated => out.write_str(
                "the classes are separable, so some coefficients grow without bound; \
                 use an L2 penalty",
            ),
            Self::OneWinner => {
                out.write_str("only one player won in training, so there was nothing to learn")
            }
            Self::DoesNotBeat { baseline, on_accuracy, on_log_loss } => {
                let measure = match (on_accuracy, on_log_loss) {
                    (true, true) => "accuracy or log-loss",
                    (true, false) => "accuracy, only on log-loss",
                    (false, _) => "log-loss, only on accuracy",
                };
                write!(out, "the model does not beat the baseline \"{baseline}\" on {measure}")
            }
            Self::FewTests { rounds } => {
                write!(out, "the figures are rough, as few rounds were tested: {rounds}")
            }
            Self::UnseenPlayers { players } => {
                write!(out, "players who first won after training: {players}")
            }
            Self::ShortKinds { kinds, rounds } => write!(
                out,
                "kinds left out for having too few rounds: {kinds} (rounds in all: {rounds})"
            ),
        }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Warning {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
