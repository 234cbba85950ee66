//! Scenario files.
#![no_main]

use allotment_sim::{Policies, Scenario};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let policies = Policies::new();
    let checked = Scenario::parse("scenario.toml", file).and_then(|scenario| {
        assert!(Scenario::parse("again.toml", scenario.text()).is_ok());
        scenario.policies(&policies).and(scenario.simulation())
    });
    if let Err(error) = checked {
        let message = error.to_string();
        assert!(message.starts_with("scenario.toml"), "{message}");
        assert!(!message.contains(|c: char| c.is_control() && c != '\n'), "{message:?}");
    }
});
