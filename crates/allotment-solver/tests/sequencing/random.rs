//! Random problems with any mix of features.

use std::ops::RangeInclusive;

use allotment_core::{
    Features, Job, JobId, Machine, MachineId, Objective, Problem, ResourceId, Speed, TagId,
};
use proptest::array::uniform12;
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any, prop_oneof};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Each seed turns on its own mix of features, so that the special searches get their turn too.
pub(crate) fn problem(seed: u64, job_count: usize) -> Problem {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let share = [0.15, 0.5][seed as usize % 2];
    let mut mix: Mix = std::array::from_fn(|at| at < 12 && random.random_bool(share));
    (mix[12], mix[2]) = (random.random_bool(0.7), mix[2] || random.random_bool(0.2));
    build(mix, job_count, |bound| random.random_range(0..bound))
}

/// Problems that the sequencing engine gets. They shrink to fewer jobs, fewer rules and smaller numbers.
pub(crate) fn problems(jobs: RangeInclusive<usize>) -> impl Strategy<Value = Problem> {
    let mix = prop_oneof![Just(0.15), Just(0.5)]
        .prop_flat_map(|share| (uniform12(weighted(share)), weighted(0.7)));
    let draws = vec(any::<u8>(), 40 + 20 * jobs.end());
    let problem = |(jobs, (mix, links), draws): (usize, ([bool; 12], bool), Vec<u8>)| {
        let mut draws = draws.into_iter().map(u64::from);
        let mix = std::array::from_fn(|at| mix.get(at).copied().unwrap_or(links));
        build(mix, jobs, |bound| draws.next().unwrap_or(0) % bound)
    };
    (jobs, mix, draws)
        .prop_map(problem)
        .prop_filter("independent jobs", |it| !it.has_only(Features::BASIC))
}

/// Which rules a problem has.
type Mix = [bool; 13];

/// `below` gives a number below its argument.
fn build(mix: Mix, job_count: usize, mut below: impl FnMut(u64) -> u64) -> Problem {
    let [
        releases,
        transfers,
        own,
        shared,
        tags,
        windows,
        busy,
        deadlines,
        zeros,
        inputs,
        slots,
        wide,
        links,
    ] = mix;
    let [cores, memory, licence] = [0, 1, 2].map(ResourceId::new);
    // Amounts this wide do not fit in one word with the others.
    let unit = if wide { 1 << 59 } else { 1 };
    let (horizon, machine_count) = (3 * job_count as u64, 1 + below(3));

    let machine = |at| {
        let mut machine = Machine::new().with_speed(Speed::ratio(1 + below(3), 1 + below(2)));
        if own {
            machine = machine
                .with_resource(cores, 2 + below(3))
                .with_resource(memory, unit * (2 + below(3)));
            if busy {
                machine = machine.with_held(cores, below(4), below(6)).with_held(
                    cores,
                    below(4),
                    below(6),
                );
            }
        }
        if slots {
            machine = machine.with_slots(1 + below(2) as usize);
        }
        if windows {
            let (opens, closes) = (below(3), 3 + below(horizon));
            machine = machine
                .with_window(opens, closes)
                .with_window(closes + below(3), Some(closes + 3 + horizon).filter(|_| at > 0));
        }
        if busy {
            machine = machine.with_busy_until([below(6)]);
        }
        if tags && below(3) > 0 { machine.with_tag(TagId::new(0)) } else { machine }
    };
    let machines: Vec<Machine> = (0..machine_count).map(machine).collect();
    let objective =
        [Objective::Makespan, Objective::Makespan, Objective::Response, Objective::Tardiness]
            [below(4) as usize];
    let mut builder = Problem::builder(machines).objective(objective);
    if shared {
        builder = builder.shared(licence, 2).held(licence, u64::from(busy), below(6));
    }
    for at in 0..job_count as u64 {
        let size = |below: &mut dyn FnMut(u64) -> u64| {
            if zeros && below(3) == 0 { 0 } else { 1 + below(6) }
        };
        let mut job = match below(3) {
            0 => Job::with_work(size(&mut below)),
            1 => Job::with_duration(size(&mut below)),
            _ => Job::with_durations(
                (0..machine_count).map(|on| (on == 0 || below(3) > 0).then(|| size(&mut below))),
            ),
        };
        job = job.with_weight(below(4)).with_release(if releases { below(horizon / 2) } else { 0 });
        for _ in 0..if links && at > 0 { below(3) } else { 0 } {
            job = job.after_transfer(
                JobId::new(below(at) as usize),
                if transfers { below(5) } else { 0 },
            );
        }
        if own {
            job = job.with_need(cores, below(4)).with_need(memory, unit * below(3));
        }
        if shared {
            job = job.with_need(licence, below(3));
        }
        if tags && below(4) == 0 {
            job = job.requiring(TagId::new(0));
        }
        if inputs && below(3) == 0 {
            job = job.with_input(MachineId::new(below(machine_count) as usize), below(8));
        }
        if (deadlines || objective == Objective::Tardiness) && below(4) > 0 {
            job = job.with_deadline(2 + below(horizon));
        }
        builder.add_job(job);
    }
    builder.build().unwrap()
}
