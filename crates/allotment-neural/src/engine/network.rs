//! The loop of Fig. 3, and what ends it.

use allotment_core::{Meter, StopReason};

/// A network that [`run`] can iterate.
pub trait Network {
    /// Updates the neurons once and charges the meter for it. Iterations count from 0, so that a
    /// step size can follow them. A long iteration should return early when the meter runs out.
    fn iterate(&mut self, iteration: u64, meter: &mut Meter);

    /// Whether the outputs are a solution, so that there is no reason to go on.
    fn has_converged(&self) -> bool;
}

/// Which stopping rule ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The network converged.
    Converged,
    /// It used all its iterations.
    IterationLimit,
    /// The meter stopped it.
    Budget(StopReason),
}

/// How a run went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The iterations made.
    pub iterations: u64,
    /// Why there were no more.
    pub ending: Ending,
}

/// Iterates until the network converges, the meter runs out or `max_iterations` are made.
///
/// After each iteration the observer gets the number made so far and the network.
pub fn run<N: Network + ?Sized>(
    network: &mut N,
    max_iterations: u64,
    meter: &mut Meter,
    mut observer: impl FnMut(u64, &N),
) -> Run {
    let mut iterations = 0;
    let ending = loop {
        if network.has_converged() {
            break Ending::Converged;
        } else if let Some(reason) = meter.stop_reason() {
            break Ending::Budget(reason);
        } else if iterations == max_iterations {
            break Ending::IterationLimit;
        }
        network.iterate(iterations, meter);
        // A network that charges nothing must still meet the clock and the cancel flag.
        meter.spend(1);
        iterations += 1;
        observer(iterations, network);
    };
    Run { iterations, ending }
}
