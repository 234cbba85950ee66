//! One hysteresis network, and its settings.

use crate::common::{build, problems, seeded};
use allotment_core::{Budget, Job, Machine, Problem, Reason, verify};
use allotment_neural::engine::{Ending, Network, run};
use allotment_neural::hysteresis::{HysteresisNetwork, Settings, Term};
use allotment_neural::{Hysteresis, SettingError};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_converged_network_has_every_job_on_time_that_fits_alone(
        problem in prop_oneof![problems(8, 1), problems(8, 1_000), problems(5, 1 << 54)],
        preset in prop_oneof![Just(Settings::amended()), Just(Settings::printed())],
        seed: u64,
    ) {
        let settings = preset.with_neuron_limit(1_500).unwrap();
        let Ok(mut network) = HysteresisNetwork::new(&problem, &settings, seed) else {
            return Err(TestCaseError::reject("too large"));
        };
        prop_assert!(network.neuron_count() <= 1_500);
        run(&mut network, 120, &mut Budget::work(u64::MAX).start(0), |_, network| {
            assert_eq!(verify(&problem, &network.schedule()), Ok(()));
            assert_eq!(network.conflicts() == 0, network.has_converged());
        });
        let schedule = network.schedule();
        let crowded = schedule.unplaced().iter().any(|entry| entry.reason == Reason::CrowdedOut);
        prop_assert_eq!(verify(&problem, &schedule), Ok(()));
        prop_assert!(!(network.has_converged() && crowded));
    }
}

/// Two jobs that are due at 6 units. The second fits only on the second machine.
fn pair(unit: u64) -> Problem {
    let job =
        |row: [u64; 2]| Job::with_durations(row.map(|time| time * unit)).with_deadline(6 * unit);
    build([Machine::new(), Machine::new()], [job([6, 2]), job([7, 5])])
}

#[test]
fn the_printed_network_is_a_full_box_and_the_amended_one_only_where_jobs_fit() {
    let neurons = |settings| HysteresisNetwork::new(&pair(1), &settings, 0).unwrap().neuron_count();
    assert_eq!((neurons(Settings::printed()), neurons(Settings::amended())), (2 * 2 * 6, 3 * 6));
}

#[test]
fn time_is_coarsened_only_above_the_neuron_limit_and_still_converges() {
    let problem = pair(1_000);
    for (limit, steps) in [(18_000, 1..=1), (17_999, 2..=2), (180, 100..=120)] {
        let settings = Settings::amended().with_neuron_limit(limit).unwrap();
        let mut network = HysteresisNetwork::new(&problem, &settings, 0).unwrap();
        assert!(steps.contains(&network.time_step()), "{}", network.time_step());
        let ran = run(&mut network, 1_000, &mut Budget::work(u64::MAX).start(0), |_, _| {});
        assert_eq!((ran.ending, network.schedule().makespan()), (Ending::Converged, 6_000));
    }
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    let amended = Settings::amended();
    for (result, message) in [
        (amended.with_coefficient(Term::Overlap, -1.0), "(A) must be from 0 to 1e9, not -1"),
        (amended.with_coefficient(Term::Misfit, f64::NAN), "(F) must be from 0 to 1e9, not NaN"),
        (amended.with_coefficient(Term::Duration, 0.0), "(C) must be finite and above 0"),
        (amended.with_trip_points(3.0, 1.0), "the trip points are 3 and 1"),
        (amended.with_trip_points(0.0, f64::INFINITY), "the trip points must be finite"),
        (amended.with_trip_points(-30.0, 0.0), "the input limit must be further from zero"),
        (amended.with_input_limit(Some(10.0)), "the input limit must be further from zero"),
        (amended.with_input_limit(Some(f64::NAN)), "the input limit must be further from zero"),
        (amended.with_start_range(1.0, 0.0), "the start range are 1 and 0"),
        (amended.with_neuron_limit(0), "the neuron limit must be from 1 to 2^30, not 0"),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn the_setters_lead_from_a_preset_to_itself_and_away() -> Result<(), SettingError> {
    let amended = Settings::default();
    let moved = amended.with_coefficient(Term::Migration, 2.0)?.with_input_limit(None)?;
    assert_eq!(moved.coefficient(Term::Migration), 2.0);
    assert_eq!(
        moved.with_coefficient(Term::Migration, 0.0)?.with_input_limit(Some(30.0))?,
        amended
    );
    assert_eq!(amended.with_trip_points(0.0, 10.0)?.with_start_range(-5.0, 0.0)?, amended);
    assert_ne!(amended.with_restart_interval(None), amended);
    Ok(())
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Hysteresis, HysteresisNetwork<'_>, Settings, SettingError)>();
};
