//! Machine classes: machines on which every job takes the same time. They share multipliers and
//! queues, so a thousand identical machines cost as little as one.

use std::collections::{BTreeMap, BTreeSet};

use allotment_core::{JobId, MachineId, Problem, Ticks};

#[derive(Debug)]
pub(crate) struct MachineClass {
    /// Its first machine, which stands for all.
    pub(crate) machine: MachineId,
    /// Its lanes, by opening time.
    pub(crate) lanes: Vec<u32>,
    /// Whether one of them never closes.
    pub(crate) is_endless: bool,
    /// The opening time and length of each lane that is longer than all before it.
    pub(super) reach: Vec<(Ticks, Ticks)>,
}

impl MachineClass {
    /// When a job of this duration ends if it has the class to itself.
    #[inline]
    pub(crate) fn earliest_end(&self, duration: Ticks) -> Option<Ticks> {
        let first = match self.reach.first()? {
            first if first.1 >= duration => first,
            _ => self.reach.get(self.reach.partition_point(|lane| lane.1 < duration))?,
        };
        Some(first.0 + duration)
    }
}

/// For each class, when it opens and the shortest duration that it is too short for.
#[derive(Debug)]
pub(crate) struct Spans {
    pub(crate) opens: Vec<Ticks>,
    pub(crate) too_long: Vec<Ticks>,
}

impl Spans {
    /// `None` unless each class's first lane is its longest.
    fn of(classes: &[MachineClass]) -> Option<Self> {
        let spans = classes.iter().map(|class| match class.reach[..] {
            [] => Some((0, 0)),
            [(opens, length)] => Some((opens, length.min(Problem::MAX_TIME) + 1)),
            _ => None,
        });
        let (opens, too_long) = spans.collect::<Option<_>>()?;
        Some(Self { opens, too_long })
    }
}

#[derive(Debug)]
pub(crate) struct MachineClasses {
    pub(crate) all: Vec<MachineClass>,
    pub(crate) of_machine: Vec<u32>,
    pub(crate) spans: Option<Spans>,
}

impl MachineClasses {
    /// The fewest classes.
    pub(crate) fn merged(problem: &Problem) -> Self {
        let mut groups = Groups::by_speed(problem);
        let (mut row, mut seen) = (Vec::new(), BTreeSet::new());
        for job in problem.job_ids().filter(|&job| has_row(problem, job)) {
            if groups.sizes.len() >= problem.machine_count() {
                break;
            }
            // Jobs of one number that require the same tags tell the same machines apart.
            if !is_one_number(problem, job) || seen.insert(problem.requires(job)) {
                groups.split_by(problem, job, &mut row);
            }
        }
        Self::from_groups(problem, &groups.of_machine)
    }

    /// A class for each machine.
    pub(crate) fn separate(problem: &Problem) -> Self {
        Self::from_groups(problem, &(0..problem.machine_count()).collect::<Vec<_>>())
    }

    fn from_groups(problem: &Problem, groups: &[usize]) -> Self {
        let (mut all, mut of_machine) =
            (Vec::<MachineClass>::new(), Vec::with_capacity(groups.len()));
        let mut class_of_group = vec![None; groups.len()];
        for (machine, &group) in problem.machine_ids().zip(groups) {
            let class = *class_of_group[group].get_or_insert_with(|| {
                all.push(MachineClass {
                    machine,
                    lanes: Vec::new(),
                    is_endless: false,
                    reach: Vec::new(),
                });
                all.len() - 1
            });
            all[class].lanes.extend(problem.lanes_of(machine).map(|lane| lane as u32));
            of_machine.push(class as u32);
        }
        for class in &mut all {
            class.lanes.sort_by_key(|&lane| problem.lanes()[lane as usize].opens);
            for lane in class.lanes.iter().map(|&lane| problem.lanes()[lane as usize]) {
                class.is_endless |= lane.closes == Ticks::MAX;
                let length = lane.closes - lane.opens;
                if class.reach.last().is_none_or(|longest| longest.1 < length) {
                    class.reach.push((lane.opens, length));
                }
            }
        }
        Self { spans: Spans::of(&all), all, of_machine }
    }
}

/// Whether the job's durations differ by more than speed, or it may not run on some machine.
#[inline]
pub(crate) fn has_row(problem: &Problem, job: JobId) -> bool {
    !problem.runs_anywhere(job)
}

/// Whether the job is one duration or one amount of work, even if tags keep it off some machines.
#[inline]
pub(crate) fn is_one_number(problem: &Problem, job: JobId) -> bool {
    problem.work(job).is_some() || problem.fixed_duration(job).is_some()
}

/// Machines that no job so far has told apart.
struct Groups {
    of_machine: Vec<usize>,
    sizes: Vec<usize>,
}

impl Groups {
    fn by_speed(problem: &Problem) -> Self {
        let speed_matters = problem.job_ids().any(|job| problem.work(job).is_some());
        let (mut known, mut sizes) = (BTreeMap::new(), Vec::new());
        let of_machine = problem.machines().iter().map(|machine| {
            let speed = speed_matters.then(|| machine.speed().as_ratio());
            let group = *known.entry(speed).or_insert_with(|| {
                sizes.push(0);
                sizes.len() - 1
            });
            sizes[group] += 1;
            group
        });
        Self { of_machine: of_machine.collect(), sizes }
    }

    fn split_by(&mut self, problem: &Problem, job: JobId, row: &mut Vec<(usize, Ticks, usize)>) {
        row.clear();
        problem.durations(job).for_each(|(machine, duration)| {
            let group = self.of_machine[machine.index()];
            if self.sizes[group] > 1 {
                row.push((group, duration, machine.index()));
            }
        });
        row.sort_unstable();
        for alike in row.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let group = alike[0].0;
            if alike.len() < self.sizes[group] {
                self.sizes[group] -= alike.len();
                alike.iter().for_each(|entry| self.of_machine[entry.2] = self.sizes.len());
                self.sizes.push(alike.len());
            }
        }
    }
}
