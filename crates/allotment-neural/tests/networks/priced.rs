//! The priced network and its sweep.

use allotment_neural::priced::{Goal, Instructions, PricedNetwork, Sweep, Table};
use approx::assert_abs_diff_eq;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

type Row = (Vec<(u32, f32)>, Option<f32>);

/// Dense and sparse rows, with ties, zeros and jobs that may stay out.
fn random_rows(rng: &mut Xoshiro256PlusPlus, jobs: usize, machines: u32) -> Vec<Row> {
    let row = |rng: &mut Xoshiro256PlusPlus| {
        let (density, sure) = ([0.02, 0.9][rng.random_range(0..2)], rng.random_range(0..machines));
        let mut options = Vec::new();
        for machine in 0..machines {
            if machine == sure || rng.random_bool(density) {
                options.push((machine, rng.random_range(0..30) as f32));
            }
        }
        (options, rng.random_bool(0.3).then(|| rng.random_range(1..9) as f32))
    };
    (0..jobs).map(|_| row(rng)).collect()
}

fn table_of(rows: &[Row], machines: usize) -> Table {
    let mut table = Table::new(machines, 1);
    rows.iter().for_each(|(options, weight)| table.push(0, options, *weight));
    table
}

fn settle(network: &mut PricedNetwork) {
    (0..400).for_each(|round| network.round(0.1 * 0.985_f64.powi(round)));
}

#[test]
fn every_instruction_set_equals_the_plain_minimum() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for (jobs, machines) in [(0, 3), (1, 1), (31, 5), (32, 16), (33, 17), (500, 64), (9000, 130)] {
        let rows = random_rows(&mut rng, jobs, machines);
        // Quarters keep every product and sum exact.
        let rates: Vec<f32> = (0..machines).map(|_| rng.random_range(1..9) as f32 / 4.0).collect();
        let mut expected = vec![0.0; rates.len() + 1];
        for (options, weight) in &rows {
            let costs = options.iter().map(|&(at, time)| (at as usize, time * rates[at as usize]));
            let all = weight.map(|weight| (rates.len(), weight)).into_iter().chain(costs);
            let (winner, cost) = all.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            expected[winner] += f64::from(cost);
        }
        let table = table_of(&rows, rates.len());
        for instructions in Instructions::available() {
            assert_eq!(Sweep::new(instructions).run(&table, 0, &rates), expected, "{instructions}");
        }
        #[cfg(feature = "rayon")]
        assert_eq!(Sweep::new(Instructions::best()).in_parallel().run(&table, 0, &rates), expected);
    }
}

#[test]
fn every_instruction_set_reaches_the_same_prices() {
    let table = table_of(&random_rows(&mut Xoshiro256PlusPlus::seed_from_u64(2), 200, 12), 12);
    let prices = |instructions| {
        let mut network =
            PricedNetwork::new(&table, Goal::Fit, &[1.0; 12]).with_sweep(Sweep::new(instructions));
        network.set_limits(&[29.0; 12]);
        (0..20).for_each(|_| network.sampled_round(0.1, 3));
        settle(&mut network);
        network.best_prices().to_vec()
    };
    let expected = prices(Instructions::best());
    for instructions in Instructions::available() {
        assert_eq!(prices(instructions), expected, "{instructions}");
    }
}

#[test]
fn an_early_class_that_does_not_fit_shows_in_the_value() {
    let mut table = Table::new(1, 2);
    table.push(0, &[(0, 6.0)], None);
    table.push(1, &[(0, 1.0)], None);
    let mut network = PricedNetwork::new(&table, Goal::Fit, &[4.0, 10.0]);
    settle(&mut network);
    assert!((1.4..=1.5).contains(&network.best_value()), "{}", network.best_value());
}

#[test]
fn the_weight_goal_reaches_the_fractional_knapsack() {
    // In 5 ticks the job of weight 9 fits, and a quarter of the one of weight 4: 3 + 1 is lost.
    let rows = [9.0, 4.0, 1.0].map(|weight| (vec![(0, 4.0)], Some(weight)));
    let table = table_of(&rows, 1);
    let mut network = PricedNetwork::new(&table, Goal::Weight, &[5.0]);
    settle(&mut network);
    assert_abs_diff_eq!(network.best_value(), 4.0, epsilon = 0.01);
}

#[test]
fn malformed_input_is_ignored_without_a_panic() {
    let mut table = Table::new(2, 0);
    table.push(7, &[(0, f32::NAN), (1, 3.0), (9, 1.0)], None);
    let mut sweep = Sweep::new(Instructions::best());
    assert_eq!(sweep.run(&table, 0, &[1.0, 2.0]), [0.0, 6.0, 0.0]);
    assert!(sweep.run(&table, 1, &[1.0, 2.0]).is_empty());
    assert!(sweep.run(&table, 0, &[1.0]).is_empty());
}

#[test]
fn a_limit_keeps_jobs_off_a_machine_where_they_take_too_long() {
    // On 20 machines these rows are stored sparsely.
    for machines in [2, 20] {
        let table = table_of(&vec![(vec![(0, 2.0), (1, 8.0)], None); 3], machines);
        let mut network = PricedNetwork::new(&table, Goal::Fit, &[1.0, 1.0]);
        settle(&mut network);
        assert_abs_diff_eq!(network.best_value(), 4.8, epsilon = 0.01);
        network.set_limits(&[7.0, 7.0]);
        settle(&mut network);
        assert_abs_diff_eq!(network.best_value(), 6.0, epsilon = 0.01);
    }
}

#[test]
fn sampled_rounds_together_cover_every_job_once() {
    let table = table_of(&random_rows(&mut Xoshiro256PlusPlus::seed_from_u64(3), 9000, 130), 130);
    let mut network = PricedNetwork::new(&table, Goal::Fit, &[1.0; 130]);
    let mut demand_of = |every| {
        network.sampled_round(0.0, every);
        network.last_round().1 / every as f64
    };
    let (whole, parts) = (demand_of(1), demand_of(3) + demand_of(3) + demand_of(3));
    assert_abs_diff_eq!(parts / whole, 1.0, epsilon = 1e-9);
}
