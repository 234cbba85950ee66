//! The engine's parts, against values worked out from the equations.

use allotment_core::{Budget, Meter, StopReason};
use allotment_neural::engine::{
    Ending, HysteresisNeuron, Inputs, McCullochPitts, Network, Neuron, SegmentMaximum, Sigmoid,
    maximum_neuron, run,
};
use approx::assert_abs_diff_eq;

#[test]
fn a_mcculloch_pitts_neuron_fires_above_zero_and_has_no_memory() {
    let output = |input| McCullochPitts::new().output(input, true);
    assert_eq!([-1.0, 0.0, 0.1].map(output), [false, false, true]);
}

#[test]
fn a_hysteresis_neuron_keeps_its_output_between_and_at_the_trip_points() {
    let neuron = HysteresisNeuron::new(-2.0, 3.0).unwrap();
    let outputs = |previous| [-2.1, -2.0, 3.0, 3.1].map(|input| neuron.output(input, previous));
    assert_eq!(outputs(false), [false, false, false, true]);
    assert_eq!(outputs(true), [false, true, true, true]);
}

#[test]
fn the_sigmoid_follows_equation_3() {
    let output = |input| Sigmoid::new(2.0).unwrap().output(input, 0.0);
    assert_eq!([-1e9, 0.0, 1e9].map(output), [0.0, 0.5, 1.0]);
    // tanh(ln 2) = 3/5.
    assert_abs_diff_eq!(output(std::f64::consts::LN_2 / 2.0), 0.8, epsilon = 1e-15);
    assert!([0.0, -1.0, f64::NAN, f64::INFINITY].iter().all(|&gain| Sigmoid::new(gain).is_err()));
}

#[test]
fn the_maximum_neuron_is_the_first_largest_number() {
    assert_eq!(maximum_neuron([f64::NAN, -3.0, 2.0, 2.0]), Some(2));
    assert_eq!(maximum_neuron([f64::NAN]), None);
}

#[test]
fn the_segment_with_the_largest_input_wins_and_ties_are_fair() {
    let segments: [&[f64]; 5] = [&[4.0, 4.0, 4.0], &[5.0, -9.0], &[], &[0.0, 5.0, 5.0], &[5.0]];
    let (mut maximum, mut wins) = (SegmentMaximum::new(1), [0; 5]);
    for _ in 0..3_000 {
        wins[maximum.winner(segments).unwrap()] += 1;
    }
    assert_eq!((wins[0], wins[2]), (0, 0));
    assert!([1, 3, 4].iter().all(|&at| (900..1_100).contains(&wins[at])), "{wins:?}");
    assert_eq!(maximum.winner([]), None);
}

#[test]
fn an_euler_step_adds_the_motion_times_dt_up_to_the_limit() {
    let mut inputs = Inputs::new(vec![1.0; 3]).with_limit(10.0);
    inputs.step_all(&|neuron| [4.0, 40.0, -40.0][neuron], 0.5);
    assert_eq!(inputs.values(), [3.0, 10.0, -10.0]);
    assert!(inputs.step(3, &|_| 1.0, 1.0).is_nan());
}

#[test]
fn momentum_builds_up_from_rest_after_each_start() {
    let mut inputs = Inputs::new(vec![0.0]).with_momentum(0.75);
    for _ in 0..2 {
        assert_eq!([(); 2].map(|()| inputs.step(0, &|_| 16.0, 1.0)), [4.0, 11.0]);
        inputs.randomize(0.0..=0.0, 1);
    }
}

#[test]
fn random_inputs_fill_their_range_and_follow_the_seed() {
    let draw = |seed| {
        let mut inputs = Inputs::new(vec![0.0; 200]);
        inputs.randomize(-5.0..=-1.0, seed);
        inputs.values_mut().sort_by(f64::total_cmp);
        inputs.values().to_vec()
    };
    assert!((-5.0..-4.8).contains(&draw(1)[0]) && (-1.2..=-1.0).contains(&draw(1)[199]));
    assert!(draw(1) == draw(1) && draw(1) != draw(2));
}

/// Converges after this many iterations, and charges nothing for them.
struct Countdown(u64);

impl Network for Countdown {
    fn iterate(&mut self, _iteration: u64, _meter: &mut Meter) {
        self.0 -= 1;
    }

    fn has_converged(&self) -> bool {
        self.0 == 0
    }
}

#[test]
fn a_run_ends_by_the_first_rule_that_holds_and_shows_every_iteration() {
    for (needed, most, work, iterations, ending) in [
        (0, 0, 0, 0, Ending::Converged),
        (3, 3, 9, 3, Ending::Converged),
        (3, 2, 9, 2, Ending::IterationLimit),
        (9, 9, 4, 4, Ending::Budget(StopReason::WorkLimit)),
    ] {
        let (mut meter, mut seen) = (Budget::work(work).start(0), Vec::new());
        let ran = run(&mut Countdown(needed), most, &mut meter, |at, now| seen.push((at, now.0)));
        assert_eq!((ran.iterations, ran.ending), (iterations, ending));
        assert!(seen.into_iter().eq((1..=iterations).map(|at| (at, needed - at))));
    }
}
