//! Stores run times in the most compact form, and the modes of a job.

use super::ProblemBuilder;
use crate::constraints::{amount_of, set_amount};
use crate::modes::StoredMode;
use crate::run_time::{INELIGIBLE, Stored};
use crate::{JobId, MachineId, Mode, Problem, ProblemError, RunTime, TagId, Ticks};

type Result<T> = std::result::Result<T, ProblemError>;

impl ProblemBuilder {
    /// Stores a run time for the machines that have these tags, and counts its longest duration.
    #[inline]
    pub(super) fn store_run_time(
        &mut self,
        job: JobId,
        run_time: RunTime,
        tags: &[TagId],
    ) -> Result<Stored> {
        let (stored, longest) = self.store_tagged(job, run_time, tags)?;
        self.add_time(job, longest)?;
        Ok(stored)
    }

    #[inline]
    fn store_tagged(
        &mut self,
        job: JobId,
        run_time: RunTime,
        tags: &[TagId],
    ) -> Result<(Stored, Ticks)> {
        let machines = &self.problem.machines;
        let lacks = |at: usize| machines.get(at).is_some_and(|machine| !machine.has_tags(tags));
        let (stored, longest) = match run_time {
            RunTime::Fixed(duration) => (Stored::Duration(duration), duration),
            RunTime::Work(work) => (Stored::Work(work), self.slowest.time_for(work)),
            RunTime::Row(mut row) => {
                if !tags.is_empty() {
                    (0..row.len()).filter(|&at| lacks(at)).for_each(|at| row[at] = None);
                }
                self.store_row(job, &row)?
            }
            RunTime::Only(mut options) => {
                options.retain(|option| !lacks(option.0.index()));
                self.store_options(job, options)?
            }
        };
        Ok((self.restrict_to_tags(stored, tags), longest))
    }

    /// Keeps a job of one number off the machines that lack a required tag, without a row for it.
    #[inline]
    fn restrict_to_tags(&mut self, stored: Stored, tags: &[TagId]) -> Stored {
        let (size, is_work) = match stored {
            Stored::Duration(duration) if !tags.is_empty() => (duration, false),
            Stored::Work(work) if !tags.is_empty() => (work, true),
            _ => return stored,
        };
        let set = *self.tag_sets.entry(tags.to_vec()).or_insert_with(|| {
            let machines = self.problem.machines.iter().enumerate();
            let having = machines.filter(|(_, machine)| machine.has_tags(tags));
            self.problem.tagged.push(having.map(|(at, _)| MachineId::new(at)).collect());
            self.problem.tagged.len() as u32 - 1
        });
        match self.problem.tagged[set as usize].len() == self.problem.machine_count() {
            true => stored,
            false => Stored::Tagged { size, is_work, set },
        }
    }

    fn store_row(&mut self, job: JobId, row: &[Option<Ticks>]) -> Result<(Stored, Ticks)> {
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
    ) -> Result<(Stored, Ticks)> {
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

    /// Stores the modes with `own` added to each, and leaves in `own` what they all have in common.
    pub(super) fn store_modes(
        &mut self,
        job: JobId,
        modes: Vec<Mode>,
        own: &mut Mode,
    ) -> Result<()> {
        if modes.len() > Problem::MAX_MODES {
            return Err(ProblemError::TooManyModes { job });
        }
        for Mode { run_time, needs, mut requires, spends } in modes {
            requires.extend(&own.requires);
            requires.sort_unstable();
            requires.dedup();
            let run_time = self.store_run_time(job, run_time, &requires)?;
            let (needs, spends) = (sum(needs, &own.needs), sum(spends, &own.spends));
            self.problem
                .constraints
                .modes
                .push(job, StoredMode { run_time, needs, requires, spends });
        }
        let modes = self.problem.constraints.modes.of(job);
        own.needs = least(modes.iter().map(|mode| &mode.needs[..]));
        own.spends = least(modes.iter().map(|mode| &mode.spends[..]));
        own.requires.clone_from(&modes[0].requires);
        own.requires.retain(|tag| modes.iter().all(|mode| mode.requires.contains(tag)));
        Ok(())
    }

    /// Gives a job with modes a run time that none beats which some machine can run. It waits for
    /// the shared resources.
    pub(super) fn store_least_run_time(&mut self, job: JobId) -> Result<()> {
        let problem = &self.problem;
        let can_run = problem.modes(job).any(|mode| mode.options().next().is_some());
        let usable = problem.modes(job).filter(|mode| !can_run || mode.options().next().is_some());
        let run_times = usable.clone().map(|mode| Some(mode.run_time()));
        let one_number = run_times.reduce(|a, b| match (a?, b?) {
            (RunTime::Fixed(a), RunTime::Fixed(b)) => Some(RunTime::Fixed(a.min(b))),
            (RunTime::Work(a), RunTime::Work(b)) => Some(RunTime::Work(a.min(b))),
            _ => None,
        });
        let run_time = one_number.flatten().unwrap_or_else(|| {
            let mut options: Vec<_> = usable.flat_map(|mode| mode.durations()).collect();
            options.sort_unstable();
            options.dedup_by_key(|option| option.0);
            RunTime::Only(options)
        });
        let tags = problem.requires(job).to_vec();
        self.problem.jobs[job.index()] = self.store_tagged(job, run_time, &tags)?.0;
        Ok(())
    }
}

fn sum<K: Copy + Ord>(mut amounts: Vec<(K, u64)>, more: &[(K, u64)]) -> Vec<(K, u64)> {
    for &(key, amount) in more {
        let total = amount.saturating_add(amount_of(&amounts, key).unwrap_or(0));
        set_amount(&mut amounts, key, total);
    }
    amounts.retain(|pair| pair.1 > 0);
    amounts
}

fn least<'a, K: Copy + Ord + 'a>(mut lists: impl Iterator<Item = &'a [(K, u64)]>) -> Vec<(K, u64)> {
    let mut least = lists.next().unwrap_or_default().to_vec();
    for list in lists {
        least.iter_mut().for_each(|pair| pair.1 = pair.1.min(amount_of(list, pair.0).unwrap_or(0)));
    }
    least
}
