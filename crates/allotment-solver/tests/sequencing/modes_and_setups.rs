//! Set-ups, modes, budgets, lags and fixed starts, in any mix with the other rules.

use allotment_core::{
    Budget, BudgetId, FamilyId, Job, JobId, Link, Machine, MachineId, Mapping, Mode, Outcome,
    Problem, Reason, ResourceId, Schedule, Scheduler, Setups, Status, verify, verify_outcome,
};
use allotment_solver::{Heft, Solver, WarmStart, run_late};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::brute_force::{self, Rank};

const USD: BudgetId = BudgetId::new(0);

/// Adds a random mix of the rules to a random problem.
struct Rules {
    plain: Problem,
    seed: u64,
}

impl Rules {
    fn has(&self, rule: u32) -> bool {
        self.seed >> (rule + 1) & 1 == 1
    }

    fn draws(&self, stream: usize) -> impl FnMut(u64) -> u64 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed << 20 | stream as u64);
        move |bound| random.random_range(0..bound)
    }

    fn in_modes(&self, id: JobId, below: &mut impl FnMut(u64) -> u64) -> Job {
        let plain = self.plain.modes(id).next().unwrap();
        let mode = |slower: u64| {
            let mode = Mode::new(plain.run_time().map(|size| size + slower));
            let mode = plain.requires().iter().copied().fold(mode, Mode::requiring);
            let mode = plain
                .needs()
                .iter()
                .fold(mode, |it, need| it.with_need(need.0, need.1 >> slower.min(1)));
            mode.with_spend(USD, if self.has(2) { below(4) } else { 0 })
        };
        let job = Job::with_modes([0, 2].map(mode)).with_deadline(self.plain.deadline(id));
        let job = self.plain.predecessors(id).iter().copied().fold(job, Job::after_link);
        job.with_weight(self.plain.weight(id)).with_release(self.plain.release(id))
    }
}

fn family(at: u64) -> Option<FamilyId> {
    (at < 3).then(|| FamilyId::new(at as usize))
}

impl Mapping for Rules {
    fn machine(&self, id: MachineId, machine: Machine) -> Machine {
        let mut below = self.draws(1 << 19 | id.index());
        if !self.has(0) || machine.slot_limit().is_none() || below(5) == 0 {
            return machine;
        }
        // A detour over a third family may be shorter than the direct set-up.
        let table = (0..6)
            .fold(Setups::new(), |it, _| it.with(family(below(4)), family(below(4)), below(6)));
        machine.with_setups(table).with_family(family(below(5)))
    }

    fn job(&self, id: JobId, job: Job) -> Job {
        let mut below = self.draws(id.index());
        let job = if self.has(1) && below(3) > 0 { self.in_modes(id, &mut below) } else { job };
        let lag = |link: &Link| link.with_lag(if self.has(3) { below(4) } else { 0 });
        let job = self.plain.predecessors(id).iter().map(lag).fold(job, Job::after_link);
        let fixed =
            (self.has(4) && below(4) == 0).then(|| below(3 * self.plain.job_count() as u64));
        job.with_family(family(below(4)))
            .with_fixed_start(fixed)
            .with_spend(USD, below(2) * u64::from(self.has(2)))
    }
}

fn problem(seed: u64, jobs: usize) -> Problem {
    let rules = Rules { plain: crate::random::problem(seed, jobs), seed };
    rules.plain.map(&rules).budget(USD, jobs as u64 + seed % 5).build().unwrap()
}

fn checked(seed: u64, problem: &Problem, outcome: &Outcome) -> Rank {
    assert_eq!(verify_outcome(problem, outcome), Ok(()), "seed {seed}");
    brute_force::rank(problem, outcome.schedule().placed())
}

#[test]
fn no_claim_is_false_and_tiny_problems_are_nearly_always_solved() {
    let mut missed = Vec::new();
    for seed in 2..322 {
        let problem = problem(seed, 2 + seed as usize % 3);
        let best = brute_force::best(&problem);
        let outcome = Solver::new().solve(&problem, &Budget::work(400_000));
        let found = checked(seed, &problem, &outcome);
        assert!(found >= best && outcome.objective_bound() <= Some(best.2), "seed {seed}");
        assert!(
            outcome.status() != Status::Infeasible || (best.0, best.1) != (0, 0),
            "seed {seed}"
        );
        missed.extend((found > best).then_some(seed));
    }
    assert!(missed.len() <= 9, "{missed:?}");
}

#[test]
fn every_way_to_a_schedule_keeps_the_rules() {
    for seed in 2..130 {
        let problem = problem(seed, [12, 40, 90][seed as usize % 3]);
        let lane_of = |job: JobId| (job.index() * 7).checked_rem(problem.lanes().len());
        assert_eq!(
            verify(&problem, &Schedule::from_lanes(&problem, lane_of)),
            Ok(()),
            "seed {seed}"
        );
        checked(seed, &problem, &Heft::new().schedule(&problem, &Budget::default()).unwrap());
        let work = if seed % 3 == 0 { 2_000_000 } else { 800_000 };
        let searched = Solver::new().with_seed(seed).solve(&problem, &Budget::work(work));
        let rank = checked(seed, &problem, &searched);
        let start = WarmStart::new(searched.schedule());
        let again = Solver::new().solve_from(&problem, &start, &Budget::work(0));
        assert!(checked(seed, &problem, &again) <= rank, "seed {seed}");
        assert_eq!(
            verify(&problem, &run_late(&problem, searched.schedule())),
            Ok(()),
            "seed {seed}"
        );
    }
}

#[test]
fn even_the_first_plan_keeps_families_together() {
    let job = |at: usize| Job::with_duration(10).with_family(FamilyId::new(at % 6));
    let batch =
        Problem::builder(vec![Machine::new(); 4]).setups(Setups::new().with(None, None, 50));
    let problem = batch.jobs((0..120).map(job)).build().unwrap();
    // Two families are split over two machines each, so each machine changes once.
    let makespan = |work| Solver::new().solve(&problem, &Budget::work(work)).makespan();
    assert_eq!((makespan(0), makespan(2_000_000)), (360, 350));
}

/// Alignments on 16 cores, each on 2, 4 or 8 of them, at a cost of 8, 10 or 16.
fn alignments(count: usize, budget: u64) -> Outcome {
    let cores = ResourceId::new(0);
    let mode = |(work, need)| {
        Mode::with_work(work).with_need(cores, need).with_spend(USD, work * need / 10)
    };
    let job = Job::with_modes([(40, 2), (25, 4), (20, 8)].map(mode));
    let batch = Problem::builder([Machine::new().with_resource(cores, 16)]).budget(USD, budget);
    let problem = batch.jobs(vec![job; count]).build().unwrap();
    let outcome = Solver::new().solve(&problem, &Budget::work(1_000_000));
    assert_eq!(verify_outcome(&problem, &outcome), Ok(()));
    outcome
}

#[test]
fn jobs_go_wide_where_cores_and_money_allow() {
    let makespans = [(2, 99), (4, 99), (8, 99), (2, 31), (2, 19)]
        .map(|(jobs, usd)| alignments(jobs, usd).makespan());
    assert_eq!(makespans, [20, 25, 40, 25, 40]);
    // The bound takes each job's least energy, not its least duration times its least need.
    assert_eq!(alignments(16, 999).status(), Status::Optimal);
}

#[test]
fn a_budget_that_is_too_small_is_proved_so() {
    let outcome = alignments(3, 23);
    assert_eq!((outcome.status(), outcome.schedule().placed().len()), (Status::Infeasible, 2));
    assert!(matches!(outcome.schedule().unplaced()[0].reason, Reason::OverBudget { .. }));
}

#[test]
fn the_job_that_ends_last_may_have_to_slow_down() {
    let cores = ResourceId::new(0);
    let mode =
        |(work, need, usd)| Mode::with_work(work).with_need(cores, need).with_spend(USD, usd);
    let jobs = [[(200, 2, 10), (110, 4, 11), (65, 8, 13)], [(120, 2, 6), (66, 4, 7), (39, 8, 8)]];
    let batch = Problem::builder([Machine::new().with_resource(cores, 8)]).budget(USD, 20);
    let problem = batch.jobs(jobs.map(|modes| Job::with_modes(modes.map(mode)))).build().unwrap();
    assert_eq!(Solver::new().solve(&problem, &Budget::work(1_000_000)).makespan(), 110);
}

#[test]
fn a_job_may_have_to_pass_up_a_gap_to_serve_as_a_shortcut() {
    let [go, rust, java] = [0, 1, 2].map(family);
    let table = Setups::new().with(None, None, 12).with(rust, go, 1).with(rust, java, 1);
    let table = table.with(java, rust, 0).with(java, java, 2);
    let jobs = [(2, go), (1, rust), (3, java)].map(|it| Job::with_work(it.0).with_family(it.1));
    let batch = Problem::builder([Machine::new().with_family(java)]).setups(table);
    let outcome = Solver::new().solve(&batch.jobs(jobs).build().unwrap(), &Budget::default());
    assert_eq!(outcome.makespan(), 9);
}
