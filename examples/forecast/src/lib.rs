//! The experiments of Kumar, Saha, Sundaresan and Goswami.
//!
//! Their data is unpublished. The processes here are *calibrated* to their figures, so a match
//! shows consistency with the paper and does not confirm it.

mod process;
mod trial;

pub use process::{Bids, LAGS, Process, markov_chain};
pub use trial::{TRAINING_SAMPLES, Trials, trials};
