//! The largest inputs. Anything past them is refused before memory is set aside for it.

/// The most past rounds that a forecaster takes as features.
pub const MAX_LAGS: usize = 64;

/// The most players that one forecaster follows.
pub const MAX_PLAYERS: usize = 10_000;

/// The most kinds of request.
pub const MAX_KINDS: usize = 1_000;

/// The most classes of a regression.
pub const MAX_CLASSES: usize = 1_000;

/// The most features of a regression.
pub const MAX_FEATURES: usize = 10_000;

/// The most coefficients of one model. The paper's has lags × players², so at 15 lags it takes
/// 129 players.
pub const MAX_COEFFICIENTS: usize = 250_000;

/// The most cells in a table of rows by features, or of rows by classes: a gibibyte.
pub const MAX_CELLS: usize = 1 << 27;

/// The largest magnitude of a feature, a sample weight or a penalty. Scores stay finite below it.
pub const MAX_MAGNITUDE: f64 = 1e100;
