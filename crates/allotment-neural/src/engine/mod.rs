//! The parts of an optimising network in Takefuji's style. Equation numbers are those of Kalantari
//! and Akbari, *A Neural Network Realization of Scheduling in Grid Computing Environment*.
//!
//! Each neuron has an input `U` and an output `V`. A [`MotionEquation`] says how the outputs push
//! each input, [`Inputs`] follows it by Euler steps, and a [`Neuron`] model or a maximum neuron
//! turns inputs back into outputs. A [`Network`] does that once for every neuron, and [`run`]
//! repeats it until a stopping rule holds.
//!
//! ```
//! use allotment_core::{Budget, Meter};
//! use allotment_neural::engine::{
//!     Ending, Inputs, McCullochPitts, MotionEquation, Network, Neuron, run,
//! };
//!
//! /// Outputs of which exactly two should fire.
//! struct Outputs([bool; 5]);
//!
//! impl Outputs {
//!     fn missing(&self) -> f64 {
//!         2.0 - self.0.iter().filter(|&&fires| fires).count() as f64
//!     }
//! }
//!
//! impl MotionEquation for Outputs {
//!     fn motion(&self, _neuron: usize) -> f64 {
//!         self.missing()
//!     }
//! }
//!
//! struct TwoOfFive(Inputs, Outputs);
//!
//! impl Network for TwoOfFive {
//!     fn iterate(&mut self, _iteration: u64, meter: &mut Meter) {
//!         let Self(inputs, outputs) = self;
//!         for neuron in 0..5 {
//!             let input = inputs.step(neuron, outputs, 1.0);
//!             outputs.0[neuron] = McCullochPitts::new().output(input, outputs.0[neuron]);
//!         }
//!         meter.spend(5);
//!     }
//!
//!     fn has_converged(&self) -> bool {
//!         self.1.missing() == 0.0
//!     }
//! }
//!
//! let mut inputs = Inputs::new(vec![0.0; 5]);
//! inputs.randomize(-9.0..=0.0, 1);
//! let mut network = TwoOfFive(inputs, Outputs([false; 5]));
//! let mut meter = Budget::default().start(1_000);
//! let ran = run(&mut network, 100, &mut meter, |iteration, network| {
//!     println!("{iteration}: {:?}", network.1.0);
//! });
//! assert_eq!(ran.ending, Ending::Converged);
//! ```

mod maximum;
mod motion;
mod network;
mod neuron;

pub use maximum::{SegmentMaximum, maximum_neuron};
pub use motion::{Inputs, MotionEquation};
pub use network::{Ending, Network, Run, run};
pub use neuron::{HysteresisNeuron, McCullochPitts, Neuron, Sigmoid};
