//! How large a cluster must be.
//!
//! ```
//! use allotment::capacity::{CapacityOptions, fewest_machines};
//! use allotment::io::{Batch, ReadOptions};
//!
//! let table = "job,duration\na,60\nb,50\nc,40\nd,30\n";
//! let batch = Batch::read(table.as_bytes(), &ReadOptions::new().with_machines(1))?;
//! let capacity = fewest_machines(&batch, 70.0, &CapacityOptions::new())?;
//! assert_eq!((capacity.machines, capacity.proved), (Some(3), true));
//! # Ok::<(), allotment::Error>(())
//! ```

mod batch;
mod mix;
mod search;
mod supply;
mod trial;

use std::fmt;
use std::sync::Arc;

pub use batch::{Capacity, Point, fewest_machines};
pub use mix::{CheapestMix, Mix, cheapest_mix};
pub use search::{Sizing, fewest};

use crate::io::Batch;
#[cfg(feature = "risk")]
use crate::risk::RiskModel;
use crate::{Error, Solver};

/// The cluster that a batch needs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
pub enum ClusterSize {
    /// Its machines have no prices.
    Fewest(Capacity),
    /// They have.
    Cheapest(CheapestMix),
}

/// Finds the [`cheapest_mix`] if any machine has a price, and otherwise the [`fewest_machines`].
///
/// # Errors
/// As those.
pub fn size_cluster(
    batch: &Batch,
    finish_by: f64,
    options: &CapacityOptions,
) -> Result<ClusterSize, Error> {
    match batch.problem().machine_ids().any(|machine| batch.price(machine).is_some()) {
        true => cheapest_mix(batch, finish_by, options).map(ClusterSize::Cheapest),
        false => fewest_machines(batch, finish_by, options).map(ClusterSize::Fewest),
    }
}

/// The settings of a search for a size.
#[derive(Clone, Default)]
#[must_use]
pub struct CapacityOptions {
    explores: bool,
    solver: Solver,
    #[cfg(feature = "risk")]
    risk_model: Option<RiskModel>,
    observer: Option<Arc<dyn Fn(usize) + Send + Sync>>,
}

impl CapacityOptions {
    /// Tries only the sizes that the answer needs, and reports none.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to try some sizes on both sides of the answer too, as for a plot.
    pub fn with_neighbours(self, explores: bool) -> Self {
        Self { explores, ..self }
    }

    /// Plans each cluster with this solver.
    pub fn with_solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// A cluster is then enough only if this model promises that the batch is done in time.
    #[cfg(feature = "risk")]
    pub fn with_risk_model(self, model: impl Into<Option<RiskModel>>) -> Self {
        Self { risk_model: model.into(), ..self }
    }

    fn has_risk_model(&self) -> bool {
        #[cfg(feature = "risk")]
        return self.risk_model.is_some();
        #[cfg(not(feature = "risk"))]
        false
    }

    /// Calls `observer` with each size before it is tried.
    pub fn with_progress(self, observer: impl Fn(usize) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }
}

impl fmt::Debug for CapacityOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CapacityOptions").field("explores", &self.explores).finish_non_exhaustive()
    }
}
