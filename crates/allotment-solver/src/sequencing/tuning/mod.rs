//! Every tuned constant of the sequencing engine. A share is a part of the budget that is left.

pub(super) mod flow;
pub(super) mod ordering;
pub(super) mod portfolio;
pub(super) mod presolve;

pub(super) mod budget {
    /// The default budget for search: this much for each job, within these limits.
    pub(crate) const SEARCH_WORK_PER_JOB: u64 = 500_000;
    pub(crate) const LEAST_SEARCH_WORK: u64 = 20_000_000;
    pub(crate) const MOST_SEARCH_WORK: u64 = 500_000_000;
    /// What the default budget adds for each job, for the first plans and the bounds.
    pub(crate) const SETUP_WORK_PER_JOB: u64 = 15_000;
    /// The most that each kind of bound may take.
    pub(crate) const BOUNDS_SHARE: f64 = 0.05;
    /// More may go to one energy bound for each resource, since the priority rules need the energies.
    pub(crate) const FIRST_BOUNDS_SHARE: f64 = 0.3;
    /// For the bound on a sum that prices each period of time.
    pub(crate) const PERIODS_SHARE: f64 = 0.1;
    /// The most that priority rules may take.
    pub(crate) const RULES_SHARE: f64 = 0.25;
    /// For coming close to all deadlines, before the search settles for the most weight.
    pub(crate) const SOFT_DEADLINES_SHARE: f64 = 0.4;
    /// A search that has a result only at its end leaves the rest of the budget as a margin.
    pub(crate) const SAFE_SHARE: f64 = 0.97;
}

pub(super) mod exact {
    /// The default budget of `Exact`, and the most jobs that it takes on.
    pub(crate) const EXACT_WORK: u64 = 10_000_000_000;
    pub(crate) const MOST_EXACT_JOBS: usize = 200;
    /// In the default solver, exact search gets this share up to this many jobs.
    pub(crate) const EXACT_SHARES: [(usize, f64); 2] = [(12, 0.8), (24, 0.1)];
    /// Local search before it gets this times the fourth power of the jobs, up to a share.
    pub(crate) const WORK_BEFORE_EXACT: f64 = 100.0;
    pub(crate) const SHARE_BEFORE_EXACT: f64 = 0.1;
}

pub(super) mod construct {
    /// A first plan looks into every gap up to this many jobs in all, or on each machine. The time
    /// for that grows with the square of the jobs.
    pub(crate) const EXACT_INSERTION_JOBS: usize = 2500;
    pub(crate) const EXACT_INSERTION_JOBS_PER_MACHINE: usize = 64;
    /// Beyond that, jobs count as similar if needs and durations agree in this many further bits.
    pub(crate) const SIGNIFICANT_BITS: u32 = 1;
    /// And a job of a warm start looks back this many of its durations from its old start.
    pub(crate) const WARM_LOOK_BACK: u64 = 4;
    /// With more machines than this, and more pairs of job and machine, a job tries a shortlist.
    pub(crate) const MOST_MACHINES_TRIED: usize = 64;
    pub(crate) const MOST_PAIRS_TRIED: usize = 1_000_000;
    /// The shortlist has so many of the least loaded machines of each band of speeds.
    pub(crate) const SPEED_BANDS: usize = 6;
    pub(crate) const LEAST_LOADED_TRIED: usize = 3;
    /// For one job, so many loads of a band may be brought up to date.
    pub(crate) const LOADS_REFRESHED: usize = 24;
    /// What a machine on the shortlist costs, in looks at a machine.
    pub(crate) const WORK_PER_SHORTLISTED: u64 = 16;
    /// The machines whose durations stand for all in an upward rank.
    pub(crate) const SAMPLED_MACHINES: usize = 16;
    /// A resource is scarce if it is busy for this part of the time of the busiest.
    pub(crate) const SCARCE_LOAD: f64 = 0.5;
    /// Transfers are heavy if they add up to this part of the durations.
    pub(crate) const HEAVY_TRANSFERS: f64 = 0.2;
    /// From so many jobs on, the search may lack the time to order the units, so a first plan does.
    pub(crate) const JOBS_FOR_SLOPE: usize = 30_000;
    /// The rules that are tried; for a sum, one more for every so many jobs.
    pub(crate) const RULES_TRIED: usize = 12;
    pub(crate) const JOBS_PER_RULE: usize = 4;
    /// Forward-backward passes in a row that may fail to improve.
    pub(crate) const JUSTIFICATION_PATIENCE: usize = 6;
}

pub(super) mod bounds {
    /// Rounds of multiplicative weights, and the first and the last step.
    pub(crate) const PRICE_ROUNDS: usize = 100;
    pub(crate) const PRICE_STEPS: (f64, f64) = (0.5, 0.005);
    /// The most sets of machines, and of fastest machines, that get an energy bound of their own.
    pub(crate) const PRICED_SETS: usize = 64;
    pub(crate) const PRICED_SPEEDS: usize = 4;
    /// Steps for the bound on a sum.
    pub(crate) const FLUID_ROUNDS: usize = 200;
    /// More periods give a better bound in the end, but slower and shorter steps.
    pub(crate) const PERIODS: usize = 32;
    /// The most subgradient steps on their prices, and the fewest that are worth starting on.
    pub(crate) const PERIOD_ROUNDS: usize = 3000;
    pub(crate) const LEAST_PERIOD_ROUNDS: f64 = 40.0;
    /// A step aims to close this part of the gap. It shrinks after so many that fail.
    pub(crate) const FIRST_PRICE_STEP: f64 = 0.1;
    pub(crate) const PRICE_PATIENCE: usize = 20;
    pub(crate) const PRICE_STEP_DECAY: f64 = 0.7;
    /// The part of the last direction that the next one keeps.
    pub(crate) const DEFLECTION: f64 = 0.85;
}

pub(super) mod tabu {
    /// With more lanes than this for each job, most moves would be between idle lanes.
    pub(crate) const MOST_LANES_PER_JOB: usize = 2;
    /// The least and the most work of one search, for each square of the number of jobs.
    pub(crate) const LEAST_SEARCH_WORK: f64 = 100.0;
    pub(crate) const MOST_SEARCH_WORK: f64 = 20_000.0;
    /// The population grows with the cube root of the budget, within these limits.
    pub(crate) const POPULATION: (usize, usize) = (2, 40);
    pub(crate) const SEARCHES_PER_MEMBER: f64 = 8.0;
    /// Members keep this part of their first distance, which falls to 0 with the budget.
    pub(crate) const RADIUS: f64 = 0.6;
    /// How far a child may be from the middle between its parents, either way.
    pub(crate) const RELINKING_SPREAD: f64 = 0.2;
    /// The first members move each start by up to this part of the makespan, and count a tick of
    /// duration this many times when they choose a machine.
    pub(crate) const FOUNDER_NOISE: f64 = 0.3;
    pub(crate) const FOUNDER_DURATION_BIAS: f64 = 4.0;
    /// The least tenure is drawn from this range. Short ones suit shops with a choice of machine.
    pub(crate) const TENURES: std::ops::Range<usize> = 5..11;
    /// Changing lanes again is tabu for up to this part of the critical path's length more.
    pub(crate) const LANE_TENURE: f64 = 0.5;
    /// The price of work on a machine is a base of at most this. To it come `MACHINE_PRICE` over the
    /// square of its idle share, and `SHOP_PRICE` over that of all machines. A share counts as at
    /// least `LEAST_IDLE`.
    pub(crate) const MOST_BASE_PRICE: f64 = 2.0;
    pub(crate) const MACHINE_PRICE: f64 = 0.003;
    pub(crate) const SHOP_PRICE: f64 = 0.01;
    pub(crate) const LEAST_IDLE: f64 = 0.05;
    /// How much it counts that a move takes work from a dear machine to a cheap one.
    pub(crate) const BALANCE_WEIGHT: f64 = 0.8;
    pub(crate) const STEPS_BETWEEN_PRICES: u32 = 32;
    /// A job passes at most so many others in a move, and a step stops looking for other lanes after
    /// this much work.
    pub(crate) const LONGEST_MOVE: usize = 100;
    pub(crate) const MOST_WORK_TO_REASSIGN: u64 = 200_000;
    /// Each so many jobs make the update of a head a unit dearer.
    pub(crate) const CACHED_JOBS: usize = 4000;
    /// Debug builds hold the graph against a rebuild this often.
    pub(crate) const STEPS_BETWEEN_REBUILDS: u32 = 64;
}

pub(super) mod batching {
    /// The most that plans in batches may take, after so many passes that any budget allows.
    pub(crate) const SHARE: f64 = 0.3;
    pub(crate) const CERTAIN_PASSES: usize = 2;
    /// Steps of the search for how full a slot may be.
    pub(crate) const LIMITS_TRIED: usize = 12;
    /// The fewest jobs in a period.
    pub(crate) const LEAST_PERIOD: usize = 8;
    /// The next batch is the one with the least set-up among this many.
    pub(crate) const BATCHES_COMPARED: usize = 64;
    /// The lanes of its batch that a job asks first.
    pub(crate) const OPEN_LANES: usize = 3;
}

pub(super) mod multimode {
    /// With this much work for each square of the jobs, a genetic algorithm searches order and modes
    /// together. It leaves the engine a share, which is small if the engine has only the order to choose.
    pub(crate) const LEAST_WORK_TO_EVOLVE: f64 = 2000.0;
    pub(crate) const EVOLVING_SHARE: f64 = 0.6;
    pub(crate) const EVOLVING_SHARE_ON_ONE_MACHINE: f64 = 0.95;
    /// The most that choosing modes by prices may take, and the selections that it tries.
    pub(crate) const PRICING_SHARE: f64 = 0.35;
    pub(crate) const ROUNDS: usize = 24;
    /// Sweeps over the jobs: for the first selection, for each further one, and without a budget.
    pub(crate) const FIRST_SWEEPS: usize = 20;
    pub(crate) const SWEEPS: usize = 4;
    pub(crate) const LEAST_SWEEPS: usize = 8;
    /// Sweeps go on for this much work while a budget is overspent.
    pub(crate) const SWEEP_WORK_TO_PAY: u64 = 2_000_000;
    /// Holding a job to its mode, and turning its entry back.
    pub(crate) const COPY_WORK_PER_JOB: u64 = 1000;
    /// A mode's duration is the mean over this many of its machines.
    pub(crate) const MACHINES_AVERAGED: usize = 16;
    /// The first prices: of all jobs' time together, and of a budget as a part of the load.
    pub(crate) const FIRST_TIME_PRICE: f64 = 1.0;
    pub(crate) const FIRST_MONEY_PRICE: f64 = 0.3;
    pub(crate) const MOST_TIME_PRICE: f64 = 100.0;
    pub(crate) const TIME_PRICE_NOISE: f64 = 0.2;
    /// The factor by which a price falls or rises in a sweep. That of time rises by `PATH_GAIN`
    /// times the path's share of excess, up to `MOST_PATH_STEP`.
    pub(crate) const PRICE_STEP: f64 = 1.3;
    pub(crate) const PATH_GAIN: f64 = 4.0;
    pub(crate) const MOST_PATH_STEP: f64 = 3.0;
    /// In the last round, the logarithm of a job's worth varies by this much.
    pub(crate) const ORDER_NOISE: f64 = 3.0;
    /// In the last round, paths are to be this much shorter than the load.
    pub(crate) const PATH_MARGIN: f64 = 0.6;
    /// Under a sum, the first and the last price of the time of all weight.
    pub(crate) const SUM_PRICES: (f64, f64) = (1.0, 300.0);
}

pub(super) mod genetic {
    pub(crate) mod modes {
        /// As for a project with one mode.
        pub(crate) const POPULATION_FACTOR: f64 = 60.0;
        pub(crate) const RADIUS: f64 = 0.5;
        /// The most jobs of a child that get a random mode.
        pub(crate) const MOST_MUTATIONS: usize = 4;
        /// The passes in which a first member chooses modes, and the share of its jobs that choose.
        pub(crate) const FOUNDER_PASSES: usize = 3;
        pub(crate) const FOUNDER_CHANCE: f32 = 0.7;
        /// In a child's second pass, up to this share of the jobs choose.
        pub(crate) const MOST_CHANCE: f32 = 0.36;
        /// They aim to end up to this many mean durations sooner.
        pub(crate) const MOST_GAIN: f32 = 1.5;
        /// Factors on the prices of time and of money, and the price of a tick past the aim. Each
        /// pass varies them by a factor of up to e.
        pub(crate) const TIME_FACTOR: f32 = 0.8;
        pub(crate) const MONEY_FACTOR: f32 = 0.4;
        pub(crate) const OVERRUN_PRICE: f32 = 1.0;
    }
    /// About what a child costs for each job.
    pub(crate) const CHILD_WORK_PER_JOB: f64 = 100.0;
    /// The population is this times the root of the children, over the jobs, within these limits.
    pub(crate) const POPULATION_FACTOR: f64 = 60.0;
    pub(crate) const POPULATION: (usize, usize) = (8, 1000);
    /// Workers exchange members after this many children for each member.
    pub(crate) const GENERATIONS_PER_EPOCH: f64 = 20.0;
    /// Members keep this part of their first distance, which falls to 0 with the budget.
    pub(crate) const RADIUS: f64 = 0.45;
    /// The first members add up to this part of the makespan to each job's tail.
    pub(crate) const FOUNDER_NOISE: f64 = 0.5;
    /// The least and the most of a child that comes from its second parent.
    pub(crate) const CROSSED: (f64, f64) = (0.25, 0.75);
    pub(crate) const MOST_SHIFTS: usize = 4;
    pub(crate) const LONGEST_SHIFT: usize = 30;
}

/// Temperatures are the first and the last, as parts of the cost of delaying a typical job by its own
/// duration. The work of a run is given for each square of the number of jobs.
pub(super) mod annealing {
    pub(crate) type Temperatures = (f64, f64);

    /// With less work than this in the budget, the list is only polished, not annealed from hot.
    pub(crate) const LEAST_WORK_TO_EXPLORE: f64 = 5000.0;
    /// Runs from random lists get this share: first on priorities, then on the list by start.
    pub(crate) const EXPLORING_SHARE: f64 = 0.8;
    pub(crate) const PRIORITIES_RUN: (f64, Temperatures) = (8000.0, (0.4, 0.04));
    pub(crate) const REFINING_RUN: (f64, Temperatures) = (2500.0, (1.5, 0.05));
    /// Runs from the best schedule.
    pub(crate) const REHEATING_RUN: (f64, Temperatures) = (4000.0, (1.0, 0.05));
    pub(crate) const POLISHING_RUN: (f64, Temperatures) = (4000.0, (0.03, 0.003));
    /// In overload, the first temperature of the weight lost, as a part of a typical weight.
    pub(crate) const LOSS_TEMPERATURE: f64 = 0.2;
    /// On priorities, losing a unit of weight costs this many typical delays.
    pub(crate) const LOSS_PENALTY: f64 = 100.0;
    /// The temperature is lowered this often in a run.
    pub(crate) const COOLING_STEPS: f64 = 100.0;
    /// Moves for a job of mean duration at each sweep. A job that is `n` times as long, up to
    /// `MOST_ATTENTION`, gets `1 + ATTENTION * (n - 1)` times as many.
    pub(crate) const MOVES_PER_JOB: f64 = 2.0;
    pub(crate) const ATTENTION: f64 = 0.7;
    pub(crate) const MOST_ATTENTION: f64 = 10.0;
    /// The shortest moves pass up to this many jobs for each machine.
    pub(crate) const NEAR_JOBS_PER_MACHINE: usize = 4;
    /// A job that a move delays looks at this many of its machines.
    pub(crate) const MACHINES_TRIED: usize = 6;
    /// How often a move on priorities fixes a job's machine.
    pub(crate) const PINNING_CHANCE: f32 = 0.3;
    /// A move is given up once it costs a temperature and this many typical delays too much.
    pub(crate) const HOPELESS_MARGIN: f64 = 0.7;
    /// For the makespan: the cost of a tick of overrun, and that of doing all the work a tick later.
    pub(crate) const OVERRUN_WEIGHT: f64 = 0.2;
    pub(crate) const PACKING_WEIGHT: f64 = 0.4;
    /// Slots leave no fragments, so there packing only distracts.
    pub(crate) const PACKING_WEIGHT_OF_SLOTS: f64 = 0.1;
}

pub(super) mod rolling {
    /// A window holds this many jobs, and this many more for each that runs at once.
    pub(crate) const LEAST_WINDOW: f64 = 60.0;
    pub(crate) const WINDOW_PER_RUNNING_JOB: f64 = 2.0;
    /// A list of this many windows is long. One of fewer is rolled only if the budget is short.
    pub(crate) const LONG_LIST: usize = 3;
    pub(crate) const SHORT_LIST: usize = 2;
    /// Up to this many, it pays to score the whole schedule after each move in the last window.
    pub(crate) const JUDGED_LIST: usize = 20;
    /// If less of the makespan than this is needed for the work, a few paths decide it, and a
    /// window sees too little of them.
    pub(crate) const LEAST_LOAD: f64 = 0.75;
    /// Each job passes through this many windows.
    pub(crate) const OVERLAP: usize = 4;
    pub(crate) const TEMPERATURES: (f64, f64) = (0.04, 0.005);
    /// More work than this for each job gains less than a second sweep.
    pub(crate) const MOST_WORK_PER_JOB: f64 = 3_000_000.0;
    /// With less than this, jobs enter a window on their old machines, since few moves follow.
    pub(crate) const LEAST_WORK_TO_REASSIGN: f64 = 50_000.0;
    /// A job counts as queued in full if it waits for this many typical durations.
    pub(crate) const FULL_WAIT: f64 = 4.0;
    /// A successor presses half as hard if it has this many typical durations of slack.
    pub(crate) const HALVING_SLACK: f64 = 0.5;
    /// The parts of the queued weight, and of that of successors, that a window is charged.
    pub(crate) const QUEUE_WEIGHT: f64 = 0.5;
    pub(crate) const SUCCESSOR_WEIGHT: f64 = 0.5;
    /// For the makespan, the weight of packing in the last window; before, it is 1.
    pub(crate) const LAST_PACKING_WEIGHT: f64 = 0.3;
}

pub(super) mod lanes {
    /// With more lanes than this for each job, the list annealer does better.
    pub(crate) const MOST_LANES_PER_JOB: usize = 8;
    /// As in [`annealing`](super::annealing).
    pub(crate) const RUN: (f64, (f64, f64)) = (2000.0, (0.6, 0.004));
    /// Where Smith's rule orders the lanes, a long run does better than many short ones.
    pub(crate) const ASSIGNING_RUN: (f64, (f64, f64)) = (20_000.0, (0.2, 0.004));
    /// The shortest moves pass up to this many jobs, or machines in order of speed.
    pub(crate) const NEAR: usize = 4;
}

pub(super) mod matching {
    /// The most that the Hungarian method may take.
    pub(crate) const SHARE: f64 = 0.7;
    /// What it usually takes, for each square of the jobs times the positions.
    pub(crate) const USUAL_WORK: f64 = 1.0;
    pub(crate) const WORK_PER_LOOK: u64 = 3;
}

/// Work units, which are about nanoseconds.
pub(super) mod work {
    /// Handling a job once in a pass.
    pub(crate) const JOB: u64 = 20;
    /// Looking at one of its machines.
    pub(crate) const MODE: u64 = 8;
    /// Passing it through a sort or a heap.
    pub(crate) const SORTED_JOB: u64 = 60;
    /// Reading a step of a profile, and finding or inserting one, in steps read.
    pub(crate) const STEP: u64 = 3;
    pub(crate) const STEPS_PER_LOOKUP: u64 = 8;
    /// Drawing a move, and passing over one job for it.
    pub(crate) const MOVE: u64 = 60;
    pub(crate) const PASSED_JOB: u64 = 3;
    /// Updating a head or a tail along one link, or along several.
    pub(crate) const HEAD: u64 = 2;
    pub(crate) const HEAD_WITH_LINKS: u64 = 9;
    /// Following one link, and rating one place in a lane.
    pub(crate) const LINK: u64 = 3;
    pub(crate) const PLACE: u64 = 4;
}
