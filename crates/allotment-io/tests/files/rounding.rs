//! Whatever digits a file has, its order does not matter and no rounding flatters a schedule.

use allotment_core::JobId;
use allotment_io::check_schedule;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{dealt, read, schedule_json};

/// The numbers are whole multiples of 10^-PLACES, which is finer than any scale.
const PLACES: u32 = 21;

fn number() -> impl Strategy<Value = u128> {
    (0..100_000u128, 0..=PLACES + 3).prop_map(|(digits, zeros)| digits * 10u128.pow(zeros))
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn rounding_is_safe_and_order_is_nothing(jobs in vec([number(), number(), number()], 1..6)) {
        let rows = jobs.iter().enumerate().map(|(at, [a, b, deadline])| {
            format!("j{at},{a}e-{PLACES},{b}e-{PLACES},{deadline}e-{PLACES}\n")
        });
        let batch = read(format!("job,a,b,deadline\n{}", rows.clone().collect::<String>()));
        let reversed = read(format!("job,a,b,deadline\n{}", rows.rev().collect::<String>()));
        assert_eq!(reversed, batch);

        let (problem, tick) = (batch.problem(), 10u128.pow(PLACES - batch.time_scale().decimals()));
        for (at, &[a, b, deadline]) in jobs.iter().enumerate() {
            let durations = problem.durations(JobId::new(at)).map(|(_, ticks)| u128::from(ticks));
            assert_eq!(durations.collect::<Vec<_>>(), [a.div_ceil(tick), b.div_ceil(tick)]);
            let latest = (deadline / tick).min(allotment_core::Problem::MAX_TIME.into());
            assert_eq!(problem.deadline(JobId::new(at)).map(u128::from), Some(latest));
        }
        let is_exact = jobs.iter().flatten().all(|number| number % tick == 0);
        assert_eq!(batch.warnings().is_empty(), is_exact);
        let schedule = schedule_json(&batch, &dealt(&batch));
        assert!(check_schedule(&batch, schedule.as_bytes()).unwrap().is_valid());
    }
}
