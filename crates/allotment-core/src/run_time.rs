//! How long a job takes on each machine.

use crate::{JobId, Machine, MachineId, Problem, Ticks};

/// How long a job or a mode takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunTime {
    /// This long on every machine, whatever its speed.
    Fixed(Ticks),
    /// `work / speed`, rounded up, on every machine.
    Work(u64),
    /// One duration for each machine, in order; `None` where it may not run.
    Row(Vec<Option<Ticks>>),
    /// It may run only on these machines, with these durations.
    Only(Vec<(MachineId, Ticks)>),
}

impl RunTime {
    /// With each duration, or the work, changed.
    #[must_use]
    pub fn map(mut self, mut change: impl FnMut(u64) -> u64) -> Self {
        let mut apply = |size: &mut u64| *size = change(*size);
        match &mut self {
            Self::Fixed(size) | Self::Work(size) => apply(size),
            Self::Row(row) => row.iter_mut().flatten().for_each(apply),
            Self::Only(options) => options.iter_mut().for_each(|option| apply(&mut option.1)),
        }
        self
    }
}

/// Marks a machine on which a job may not run, in a dense row.
pub(crate) const INELIGIBLE: Ticks = Ticks::MAX;

/// Where a run time is kept in its problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stored {
    Duration(Ticks),
    Work(u64),
    Dense {
        start: usize,
    },
    Sparse {
        start: usize,
        count: u32,
    },
    /// One duration, or one amount of work, on the machines of a set in `Problem::tagged`.
    Tagged {
        size: u64,
        is_work: bool,
        set: u32,
    },
}

impl Stored {
    pub(crate) const NOWHERE: Self = Self::Sparse { start: 0, count: 0 };

    #[inline]
    pub(crate) fn on(self, problem: &Problem, machine: MachineId) -> Option<Ticks> {
        let speed = problem.machines.get(machine.index())?.speed();
        match self {
            Self::Duration(duration) => Some(duration),
            Self::Work(work) => Some(speed.time_for(work)),
            Self::Dense { start } => {
                Some(problem.dense[start + machine.index()]).filter(|&time| time != INELIGIBLE)
            }
            Self::Sparse { start, count } => {
                let row = &problem.sparse[start..start + count as usize];
                row.binary_search_by_key(&machine, |pair| pair.0).ok().map(|at| row[at].1)
            }
            Self::Tagged { size, is_work, set } => {
                problem.tagged[set as usize].binary_search(&machine).ok()?;
                Some(if is_work { speed.time_for(size) } else { size })
            }
        }
    }

    #[inline]
    pub(crate) fn on_each(self, problem: &Problem) -> impl Iterator<Item = (MachineId, Ticks)> {
        let machines = &problem.machines[..];
        let (mut dense, mut sparse, mut computed): (&[_], &[_], &[Machine]) = (&[], &[], &[]);
        let (mut size, mut by_speed, mut tagged): (_, _, &[MachineId]) = (0, false, &[]);
        match self {
            Self::Duration(duration) => (computed, size) = (machines, duration),
            Self::Work(work) => (computed, size, by_speed) = (machines, work, true),
            Self::Dense { start } => dense = &problem.dense[start..][..machines.len()],
            Self::Sparse { start, count } => sparse = &problem.sparse[start..][..count as usize],
            Self::Tagged { size: given, is_work, set } => {
                (tagged, size, by_speed) = (&problem.tagged[set as usize], given, is_work);
            }
        }
        let dense = dense.iter().enumerate().filter(|&(_, &time)| time != INELIGIBLE);
        let on =
            move |machine: &Machine| if by_speed { machine.speed().time_for(size) } else { size };
        let computed =
            computed.iter().enumerate().map(move |(at, host)| (MachineId::new(at), on(host)));
        let tagged = tagged.iter().map(move |&id| (id, on(&machines[id.index()])));
        let dense = dense.map(|(at, &time)| (MachineId::new(at), time));
        dense.chain(sparse.iter().copied()).chain(computed).chain(tagged)
    }

    pub(crate) fn given(self, problem: &Problem) -> RunTime {
        match self {
            Self::Duration(size) | Self::Tagged { size, is_work: false, .. } => {
                RunTime::Fixed(size)
            }
            Self::Work(size) | Self::Tagged { size, is_work: true, .. } => RunTime::Work(size),
            Self::Dense { .. } => {
                RunTime::Row(problem.machine_ids().map(|id| self.on(problem, id)).collect())
            }
            Self::Sparse { .. } => RunTime::Only(self.on_each(problem).collect()),
        }
    }
}

impl Problem {
    #[inline]
    pub(crate) fn stored(&self, job: JobId) -> Stored {
        self.jobs.get(job.index()).copied().unwrap_or(Stored::NOWHERE)
    }

    /// How long the job takes on the machine; `None` if it may not run there.
    #[inline]
    pub fn duration(&self, job: JobId, machine: MachineId) -> Option<Ticks> {
        self.stored(job).on(self, machine)
    }

    /// The machines on which the job may run, in order, with its duration on each. A job with few
    /// such machines is stored sparsely, and this then takes time for those alone.
    #[inline]
    pub fn durations(&self, job: JobId) -> impl Iterator<Item = (MachineId, Ticks)> + use<'_> {
        self.stored(job).on_each(self)
    }

    /// The job's duration on every machine, with `Ticks::MAX` where it may not run, if the problem
    /// happens to store it so. This is a shortcut for vector code: [`durations`](Self::durations)
    /// always works.
    #[inline]
    pub fn dense_durations(&self, job: JobId) -> Option<&[Ticks]> {
        match self.stored(job) {
            Stored::Dense { start } => Some(&self.dense[start..][..self.machines.len()]),
            _ => None,
        }
    }

    /// The job's work, if it was given as [`Job::with_work`](crate::Job::with_work).
    #[inline]
    pub fn work(&self, job: JobId) -> Option<u64> {
        match self.stored(job) {
            Stored::Work(size) | Stored::Tagged { size, is_work: true, .. } => Some(size),
            _ => None,
        }
    }

    /// The job's duration, if it was given as one number, or as a row that repeats one number.
    #[inline]
    pub fn fixed_duration(&self, job: JobId) -> Option<Ticks> {
        match self.stored(job) {
            Stored::Duration(size) | Stored::Tagged { size, is_work: false, .. } => Some(size),
            _ => None,
        }
    }

    /// Whether the job is one duration or one amount of work, and no tag keeps it off a machine.
    #[inline]
    pub fn runs_anywhere(&self, job: JobId) -> bool {
        matches!(self.stored(job), Stored::Duration(_) | Stored::Work(_))
    }
}
