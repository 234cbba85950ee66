//! Each term against values worked out from Eq. 8, and the running counts against its plain sums.

use allotment_core::{Job, Machine, Problem};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::hysteresis::HysteresisNetwork;

const DURATIONS: [[i64; 2]; 3] = [[2, 4], [3, 5], [1, 2]];
const DEADLINES: [i64; 3] = [6, 4, 5];
const OPENS: [i64; 2] = [0, 1];
const STEPS: usize = 6;

/// A neuron: job `i`, machine `j`, step `k`.
type At = (usize, usize, usize);

fn problem() -> Problem {
    let machines = OPENS.map(|from| Machine::new().with_window(from as u64, None));
    let jobs = DURATIONS.iter().zip(DEADLINES).map(|(row, deadline)| {
        Job::with_durations(row.map(|time| time as u64)).with_deadline(deadline as u64)
    });
    Problem::builder(machines).jobs(jobs).build().unwrap()
}

/// Reads the equation of a job on a machine while the given neurons fire.
fn read<T>(
    settings: &Settings,
    firing: &[At],
    (job, machine): (usize, usize),
    term: impl Fn(&Equation<'_>) -> T,
) -> T {
    let problem = problem();
    let HysteresisNetwork { grid, mut outputs, .. } =
        HysteresisNetwork::new(&problem, settings, 0).unwrap();
    for &(i, j, k) in firing {
        outputs.set(Row::new(&grid, i, j), k, true);
    }
    term(&Equation { settings, outputs: &outputs, row: Row::new(&grid, job, machine) })
}

fn printed<T>(firing: &[At], row: (usize, usize), term: impl Fn(&Equation<'_>) -> T) -> T {
    read(&Settings::printed(), firing, row, term)
}

/// On machine 0, all jobs hold step 0, jobs 1 and 2 hold step 1, and job 0 holds step 2.
const CROWD: [At; 6] = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 0, 1), (2, 0, 1), (0, 0, 2)];

#[test]
fn the_functions_l_k_and_h() {
    assert_eq!([-4, 0, 4].map(sign), [-1, 0, 1]);
    assert_eq!([-4, 0, 4].map(ramp), [0, 0, 4]);
    assert_eq!([-4, 0, 4].map(heaviside), [0, 0, 1]);
}

#[test]
fn a_counts_the_other_jobs_on_a_step_and_as_printed_only_while_firing() {
    let overlaps = |settings| read(&settings, &CROWD, (0, 0), |e| [0, 1, 2].map(|k| e.overlap(k)));
    assert_eq!(overlaps(Settings::printed()), [2.0, 0.0, 0.0]);
    assert_eq!(overlaps(Settings::amended()), [2.0, 2.0, 0.0]);
}

#[test]
fn b_counts_the_steps_that_a_firing_job_holds_on_other_machines() {
    let firing = [(0, 0, 0), (0, 0, 1), (0, 1, 2), (0, 1, 3), (0, 1, 5), (2, 1, 4)];
    assert_eq!(printed(&firing, (0, 0), |e| [0, 2].map(|k| e.migration(k))), [3.0, 0.0]);
    assert_eq!(printed(&firing, (0, 1), |e| e.migration(2)), 2.0);
}

#[test]
fn c_is_the_sign_of_the_steps_held_beyond_the_duration() {
    // Each job holds two steps; they need 2, 3 and 1.
    assert_eq!([0, 1, 2].map(|job| printed(&CROWD, (job, 0), |e| e.duration())), [0.0, -1.0, 1.0]);
}

#[test]
fn amended_c_excites_half_as_much_where_a_job_takes_twice_as_long() {
    let duration = |firing, row| read(&Settings::amended(), firing, row, |e| e.duration());
    assert_eq!((duration(&[], (2, 0)), duration(&[], (2, 1))), (-1.0, -0.5));
    assert_eq!(duration(&[(2, 1, 0), (2, 1, 1), (2, 1, 2)], (2, 1)), 1.0);
}

#[test]
fn d_is_twice_the_jobs_too_many_on_a_step() {
    let capacities = printed(&CROWD, (0, 0), |e| [0, 1, 2, 3].map(|k| e.capacity(k)));
    assert_eq!(capacities, [4.0, 2.0, 0.0, 0.0]);
}

#[test]
fn e_marks_the_steps_from_the_deadline_on_and_before_the_machine_opens() {
    let lateness = |row| printed(&[], row, |e| [0, 1, 3, 4, 5].map(|k| e.lateness(k)));
    assert_eq!(lateness((1, 0)), [0.0, 0.0, 0.0, 1.0, 1.0]);
    assert_eq!(lateness((2, 1)), [1.0, 0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn f_marks_a_machine_on_which_the_job_is_longer_than_its_deadline() {
    assert_eq!([0, 1].map(|machine| printed(&[], (1, machine), |e| e.misfit())), [0.0, 1.0]);
}

/// The outputs, with nothing kept beside them.
#[derive(Default)]
struct Plain([[[i64; STEPS]; 2]; 3]);

impl Plain {
    /// Eq. 8 with the printed preset's coefficients.
    fn motion(&self, (i, j, k): At) -> i64 {
        let (v, p, d) = (&self.0, DURATIONS[i][j], DEADLINES[i]);
        let a: i64 = (0..3).filter(|&i1| i1 != i).map(|i1| v[i][j][k] * v[i1][j][k]).sum();
        let b: i64 = (0..STEPS).map(|k1| v[i][j][k] * v[i][1 - j][k1]).sum();
        let c = sign(2 * (v[i][j].iter().sum::<i64>() - p));
        let crowding = ramp(2 * ((0..3).map(|i1| v[i1][j][k]).sum::<i64>() - 1));
        let e = heaviside(k as i64 - (d - 1)) + heaviside(OPENS[j] - k as i64);
        -5 * a - b - 10 * c - 5 * crowding - e - 100 * heaviside(p - d)
    }

    fn is_settled(&self, i: usize, j: usize) -> bool {
        let held = |j: usize| (0..STEPS).filter(move |&k| self.0[i][j][k] == 1);
        let is_alone = |k: usize| self.0.iter().map(|job| job[j][k]).sum::<i64>() == 1;
        held(j).count() as i64 == DURATIONS[i][j]
            && held(1 - j).count() == 0
            && held(j).all(|k| is_alone(k) && (OPENS[j]..DEADLINES[i]).contains(&(k as i64)))
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_running_counts_equal_the_plain_sums(
        changes in prop::collection::vec((0..3_usize, 0..2_usize, 0..STEPS, 0..6), 0..150),
    ) {
        let (problem, settings, mut plain) = (problem(), &Settings::printed(), Plain::default());
        let HysteresisNetwork { grid, mut outputs, .. } =
            HysteresisNetwork::new(&problem, settings, 0).unwrap();
        for (i, j, k, action) in changes {
            if action == 0 {
                outputs.silence(Row::new(&grid, i, j));
                plain.0[i][j].fill(0);
            } else {
                outputs.set(Row::new(&grid, i, j), k, action > 1);
                plain.0[i][j][k] = i64::from(action > 1);
            }
            for (i, j) in (0..3).flat_map(|i| [(i, 0), (i, 1)]) {
                let row = Row::new(&grid, i, j);
                prop_assert_eq!(outputs.is_settled(row), plain.is_settled(i, j));
                let equation = Equation { settings, outputs: &outputs, row };
                for (k, neuron) in row.segment.neurons().enumerate() {
                    prop_assert_eq!(equation.motion(neuron), plain.motion((i, j, k)) as f64);
                }
            }
        }
    }
}
