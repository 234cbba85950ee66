//! The pricing sweep on each instruction set, and the moves of both searches.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use std::hint::black_box;

use allotment::generate::{Braun, Durations, Planted};
use allotment::neural::priced::{Instructions, Sweep, Table};
use allotment::{Budget, Solver};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The sweep as one would write it without vectors: a job at a time.
fn scalar_sweep(durations: &[f32], rates: &[f32], paid: &mut [f64]) {
    paid.fill(0.0);
    for row in durations.chunks_exact(rates.len()) {
        let (mut least, mut winner) = (f32::INFINITY, 0);
        for (machine, (duration, rate)) in row.iter().zip(rates).enumerate() {
            if duration * rate < least {
                (least, winner) = (duration * rate, machine);
            }
        }
        paid[winner] += f64::from(least);
    }
}

/// Reads every value once on the widest instructions: the most that a sweep could reach.
fn read_all(durations: &[f32]) -> u32 {
    pulp::Arch::new()
        .dispatch(|| durations.iter().fold(0, |bits, duration| bits | duration.to_bits()))
}

fn sweep(criterion: &mut Criterion) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for (jobs, machines) in [(512, 16), (2048, 64), (100_000, 256)] {
        let mut draw =
            |count| (0..count).map(|_| random.random_range(1.0..100.0)).collect::<Vec<f32>>();
        let (durations, rates) = (draw(jobs * machines), draw(machines));
        let rates: Vec<f32> = rates.iter().map(|rate| 1.0 + rate / 100.0).collect();
        let mut table = Table::new(machines, 1);
        for row in durations.chunks_exact(machines) {
            table.push(0, &(0..).zip(row.iter().copied()).collect::<Vec<_>>(), None);
        }
        let mut group = criterion.benchmark_group(format!("sweep {jobs}x{machines}"));
        group.throughput(Throughput::BytesDecimal(size_of_val(&durations[..]) as u64));
        let mut paid = vec![0.0; machines];
        group.bench_function("scalar", |timer| {
            timer.iter(|| scalar_sweep(black_box(&durations), &rates, black_box(&mut paid)))
        });
        for instructions in Instructions::available() {
            let mut sweep = Sweep::new(instructions);
            group.bench_function(instructions.to_string(), |timer| {
                timer.iter(|| sweep.run(black_box(&table), 0, &rates)[0]);
            });
        }
        group.bench_function("reading alone", |timer| {
            timer.iter(|| read_all(black_box(&durations)))
        });
    }
}

/// Moves take nine tenths of these runs, and each is charged a fixed number of work units, so the
/// throughput is how fast they are.
fn moves(criterion: &mut Criterion) {
    const WORK: u64 = 30_000_000;
    let class = Braun::from_name("i_hihi").expect("a class");
    let overloaded = Planted::new(Durations::JobCorrelated).with_slack(-0.1);
    let problems = [
        ("makespan", class.problem(512, 16, 1).expect("a batch")),
        ("deadlines", overloaded.batch(500, 20, 1).expect("a batch").0),
    ];
    let mut group = criterion.benchmark_group("moves");
    group.throughput(Throughput::Elements(WORK));
    for (name, problem) in problems {
        group.bench_function(name, |timer| {
            timer.iter(|| Solver::new().solve(&problem, &Budget::work(WORK)))
        });
    }
}

criterion_group! {
    name = kernels;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(std::time::Duration::from_millis(200))
        .measurement_time(std::time::Duration::from_secs(1));
    targets = sweep, moves
}
criterion_main!(kernels);
