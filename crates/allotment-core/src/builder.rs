//! Validates a problem once, so that solvers need not.

use crate::job::Demand;
use crate::problem::{INELIGIBLE, Stored};
use crate::{Job, JobId, Lane, Machine, MachineId, Problem, ProblemError, Speed, Ticks};

/// Collects jobs for a [`Problem`]. [`build`](Self::build) reports the first bad machine or job.
#[derive(Clone, Debug)]
pub struct ProblemBuilder {
    problem: Problem,
    slowest: Speed,
    /// No left-justified schedule ends later than this.
    latest_end: Ticks,
    error: Option<ProblemError>,
}

impl ProblemBuilder {
    pub(crate) fn new(machines: Vec<Machine>) -> Self {
        let mut lane_count = 0;
        let error = machines
            .iter()
            .enumerate()
            .find_map(|(at, machine)| check(MachineId::new(at), machine, &mut lane_count).err());
        let (mut lanes, mut first_lane) = (Vec::new(), vec![0]);
        for (at, machine) in machines.iter().enumerate().filter(|_| error.is_none()) {
            lanes.extend(Lane::all_of(MachineId::new(at), machine));
            first_lane.push(lanes.len());
        }
        let slowest = machines.iter().map(Machine::speed).min_by(|a, b| {
            let ((a_work, a_ticks), (b_work, b_ticks)) = (a.as_ratio(), b.as_ratio());
            let product = |x, y| u128::from(x) * u128::from(y);
            product(a_work, b_ticks).cmp(&product(b_work, a_ticks))
        });
        Self {
            slowest: slowest.unwrap_or(Speed::ONE),
            latest_end: lanes.iter().map(|lane| lane.opens).max().unwrap_or(0),
            error,
            problem: Problem {
                best_lanes: Lane::best_of(&lanes, &machines),
                machines,
                lanes,
                first_lane,
                jobs: Vec::new(),
                dense: Vec::new(),
                sparse: Vec::new(),
                deadlines: Vec::new(),
                weights: Vec::new(),
                total_weight: 0,
            },
        }
    }

    /// Adds a job.
    pub fn add_job(&mut self, job: Job) -> JobId {
        let id = JobId::new(self.problem.jobs.len());
        let stored = self.store(id, job).unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            Stored::Duration(0)
        });
        self.problem.jobs.push(stored);
        id
    }

    /// Adds a job whose duration on each machine comes from a closure (`None`: it may not run
    /// there). `settings` gives it a deadline or weight; pass `|job| job` for neither.
    pub fn add_job_with(
        &mut self,
        duration_on: impl FnMut(MachineId) -> Option<Ticks>,
        settings: impl FnOnce(Job) -> Job,
    ) -> JobId {
        let job = Job::with_durations(self.problem.machine_ids().map(duration_on));
        self.add_job(settings(job))
    }

    /// Adds these jobs, in order.
    #[must_use]
    pub fn jobs(mut self, jobs: impl IntoIterator<Item = Job>) -> Self {
        for job in jobs {
            self.add_job(job);
        }
        self
    }

    /// Finishes the problem.
    ///
    /// # Errors
    /// If a machine or job is malformed, or if times or weights could overflow. A batch that does
    /// not fit its machines is no error.
    pub fn build(mut self) -> Result<Problem, ProblemError> {
        self.problem.dense.shrink_to_fit();
        self.error.map_or(Ok(self.problem), Err)
    }

    fn store(&mut self, id: JobId, job: Job) -> Result<Stored, ProblemError> {
        if id.index() >= Problem::MAX_JOBS {
            return Err(ProblemError::TooManyJobs);
        }
        let (stored, longest) = match job.demand {
            Demand::Duration(duration) => (Stored::Duration(duration), duration),
            Demand::Work(work) => (Stored::Work(work), self.slowest.time_for(work)),
            Demand::Row(row) => self.store_row(id, &row)?,
            Demand::Only(options) => self.store_options(id, options)?,
        };
        self.latest_end = self.latest_end.saturating_add(longest);
        if self.latest_end > Problem::MAX_TIME {
            return Err(ProblemError::TimeOverflow { job: id });
        }
        let problem = &mut self.problem;
        problem.total_weight = problem.total_weight.saturating_add(job.weight);
        if problem.total_weight > Problem::MAX_WEIGHT {
            return Err(ProblemError::WeightOverflow { job: id });
        }
        if job.deadline.is_some() {
            problem.deadlines.resize(id.index(), None);
            problem.deadlines.push(job.deadline);
        }
        if job.weight != 1 {
            problem.weights.resize(id.index(), 1);
            problem.weights.push(job.weight);
        }
        Ok(stored)
    }

    fn store_row(
        &mut self,
        job: JobId,
        row: &[Option<Ticks>],
    ) -> Result<(Stored, Ticks), ProblemError> {
        let machines = self.problem.machine_count();
        if row.len() != machines {
            return Err(ProblemError::WrongRowLength { job, given: row.len(), machines });
        }
        // A sparse entry takes the room of two dense ones.
        if row.iter().flatten().count() * 2 < machines {
            let options = self.problem.machine_ids().zip(row);
            let options = options.filter_map(|(machine, &time)| Some((machine, time?))).collect();
            return self.store_options(job, options);
        }
        let longest = row.iter().flatten().copied().max().unwrap_or(0);
        if row.iter().all(|&time| time == Some(longest)) {
            return Ok((Stored::Duration(longest), longest));
        }
        let start = self.problem.dense.len();
        self.problem.dense.extend(row.iter().map(|time| time.unwrap_or(INELIGIBLE)));
        Ok((Stored::Dense { start }, longest))
    }

    fn store_options(
        &mut self,
        job: JobId,
        mut options: Vec<(MachineId, Ticks)>,
    ) -> Result<(Stored, Ticks), ProblemError> {
        options.sort_unstable();
        if let Some(pair) = options.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(ProblemError::RepeatedMachine { job, machine: pair[0].0 });
        }
        if let Some(&(machine, _)) = options.last()
            && machine.index() >= self.problem.machine_count()
        {
            return Err(ProblemError::UnknownMachine { job, machine });
        }
        let stored =
            Stored::Sparse { start: self.problem.sparse.len(), count: options.len() as u32 };
        self.problem.sparse.extend_from_slice(&options);
        Ok((stored, options.iter().map(|option| option.1).max().unwrap_or(0)))
    }
}

fn check(id: MachineId, machine: &Machine, lane_count: &mut usize) -> Result<(), ProblemError> {
    let (slots, windows) = (machine.slots(), machine.windows());
    if slots == 0 {
        return Err(ProblemError::NoSlots { machine: id });
    }
    if let (0, _) | (_, 0) = machine.speed().as_ratio() {
        return Err(ProblemError::BadSpeed { machine: id });
    }
    let given = machine.busy_entries();
    if given > slots {
        return Err(ProblemError::TooManyBusyTimes { machine: id, given, slots });
    }
    *lane_count = lane_count.saturating_add(slots.saturating_mul(windows.len().max(1)));
    if *lane_count > Problem::MAX_LANES {
        return Err(ProblemError::TooManyLanes { machine: id });
    }
    let mut previous_end = 0;
    for &window in windows {
        let until = window.until.unwrap_or(Ticks::MAX);
        if until < window.from {
            return Err(ProblemError::BackwardWindow { machine: id, window });
        }
        if window.from < previous_end {
            return Err(ProblemError::OverlappingWindows { machine: id, window });
        }
        previous_end = until;
    }
    let busy = (0..given).map(|slot| machine.busy_until(slot));
    if busy.chain(windows.iter().map(|window| window.from)).any(|time| time > Problem::MAX_TIME) {
        return Err(ProblemError::OpensTooLate { machine: id });
    }
    Ok(())
}
