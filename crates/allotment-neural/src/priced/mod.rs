//! The priced network.
