//! The priced network: one maximum neuron for each job, and no time axis.
//!
//! Each machine has a price for a tick of its time. A job's maximum neuron fires the machine on
//! which the job costs least, and the motion equation raises the price of an overloaded machine.
//! At any prices, what the jobs pay bounds what a schedule can achieve; near the fixed point that
//! is the linear-programming bound, and the neurons point at a nearly optimal assignment.
//!
//! ```
//! use allotment_neural::priced::{Goal, PricedNetwork, Table};
//!
//! let mut table = Table::new(2, 1);
//! for row in [[2.0, 4.0], [2.0, 4.0], [2.0, 4.0]] {
//!     table.push(0, &[(0, row[0]), (1, row[1])], None);
//! }
//! // With a capacity of one tick each, the value is a bound on the makespan.
//! let mut network = PricedNetwork::new(&table, Goal::Fit, &[1.0, 1.0]);
//! for round in 0..200 {
//!     network.round(0.1 * 0.97_f64.powi(round));
//! }
//! assert!((network.best_value() - 4.0).abs() < 0.01);
//! ```

mod network;
mod sweep;
mod table;

pub use network::{Goal, PricedNetwork};
pub use sweep::{Instructions, Sweep};
pub use table::Table;
