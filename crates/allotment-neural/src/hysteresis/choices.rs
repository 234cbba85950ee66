//! The lanes from which each job chooses, in real ticks.

use allotment_core::{JobId, Meter, Problem, Refusal, Ticks};

use super::settings::{Form, Settings};

/// The share of the neuron limit that a choice takes at least: its bookkeeping is about as large
/// as this many neurons.
const NEURONS_PER_CHOICE: u64 = 8;
/// Work units to look at one choice while preparing.
pub(super) const CHOICE_WORK: u64 = 12;

/// A job on a lane of a machine that may run it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub lane: usize,
    pub duration: Ticks,
    pub opens: Ticks,
    /// The job's deadline or the lane's closing time, whichever is earlier.
    pub due: Ticks,
}

impl Choice {
    pub(super) fn earliest_end(&self) -> Ticks {
        self.opens + self.duration
    }

    /// Whether the job fits with the lane to itself and a deadline common to all jobs.
    pub(super) fn fits(&self, common_deadline: Ticks) -> bool {
        self.earliest_end() <= self.due.min(common_deadline)
    }
}

/// A job that fits on some lane.
#[derive(Clone, Debug)]
pub(super) struct JobChoices {
    pub id: JobId,
    pub choices: Vec<Choice>,
    pub shortest: Ticks,
    /// Its shortest duration above zero, if it has one.
    pub size: Option<Ticks>,
    pub earliest_end: Ticks,
}

/// Every job that fits somewhere, in the problem's order. The others take no part in the network.
#[derive(Clone, Debug)]
pub(super) struct Choices {
    pub jobs: Vec<JobChoices>,
    /// Positions in `jobs`, earliest deadline first.
    pub by_deadline: Vec<usize>,
    pub lane_count: usize,
    pub count: u64,
    /// The earliest time at which a job could start.
    pub origin: Ticks,
}

impl Choices {
    /// Lists the choices, or only some of them if the meter runs out.
    pub(super) fn new(
        problem: &Problem,
        settings: &Settings,
        meter: &mut Meter,
    ) -> Result<Self, Refusal> {
        let most = settings.neuron_limit / NEURONS_PER_CHOICE;
        let (mut jobs, mut count, mut origin) = (Vec::new(), 0, Ticks::MAX);
        for id in problem.job_ids() {
            let (mut looked_at, room) = (1, (most - count) as usize);
            let choices: Vec<Choice> = choices_of(problem, id)
                .inspect(|_| looked_at += 1)
                .filter(|choice| settings.form == Form::Printed || choice.fits(Ticks::MAX))
                .take(room + 1)
                .collect();
            if choices.len() > room {
                return Err(Refusal::new(format!(
                    "the hysteresis network's limit of {} neurons allows {most} pairs of a job and \
                     a lane, and this problem has more; use the default solver or raise the limit",
                    settings.neuron_limit
                )));
            }
            let fitting = || choices.iter().filter(|choice| choice.fits(Ticks::MAX));
            let shortest = fitting().map(|choice| choice.duration).min();
            if let Some((shortest, earliest_end)) =
                shortest.zip(fitting().map(Choice::earliest_end).min())
            {
                origin = choices.iter().map(|choice| choice.opens).fold(origin, Ticks::min);
                count += choices.len() as u64;
                let size = fitting().map(|choice| choice.duration).filter(|&time| time > 0).min();
                jobs.push(JobChoices { id, choices, shortest, size, earliest_end });
            }
            if !meter.spend(looked_at * CHOICE_WORK) {
                break;
            }
        }
        let mut by_deadline: Vec<usize> = (0..jobs.len()).collect();
        by_deadline.sort_by_key(|&job| problem.deadline(jobs[job].id).unwrap_or(Ticks::MAX));
        Ok(Self { jobs, by_deadline, lane_count: problem.lanes().len(), count, origin })
    }

    /// The mean size of the jobs that have one, rounded up.
    pub(super) fn typical_duration(&self) -> Ticks {
        let sizes = || self.jobs.iter().filter_map(|job| job.size);
        sizes().sum::<Ticks>().div_ceil(sizes().count().max(1) as u64).max(1)
    }

    /// Whether any job has more than one lane to choose from.
    pub(super) fn leave_freedom(&self) -> bool {
        let fitting = |job: &JobChoices| job.choices.iter().filter(|c| c.fits(Ticks::MAX)).count();
        self.jobs.iter().any(|job| fitting(job) > 1)
    }

    /// No schedule of all these jobs ends earlier: each job must end, and the lanes must have
    /// been open for as long as all jobs take at their shortest.
    pub(super) fn lower_bound(&self) -> Ticks {
        let mut spans = vec![(0, 0); self.lane_count];
        for choice in self.jobs.iter().flat_map(|job| &job.choices) {
            if choice.fits(Ticks::MAX) {
                spans[choice.lane] = (choice.opens, spans[choice.lane].1.max(choice.due));
            }
        }
        spans.retain(|(opens, closes)| opens < closes);
        let offered = |end: Ticks| {
            let lengths =
                spans.iter().map(|&(opens, closes)| closes.min(end).saturating_sub(opens));
            lengths.fold(0, Ticks::saturating_add)
        };
        let needed: Ticks = self.jobs.iter().map(|job| job.shortest).sum();
        let mut low = self.jobs.iter().map(|job| job.earliest_end).max().unwrap_or(0);
        let mut high = spans.iter().map(|span| span.1.min(span.0 + needed)).fold(low, Ticks::max);
        while low < high {
            let middle = low.midpoint(high);
            if offered(middle) >= needed { high = middle } else { low = middle + 1 }
        }
        low
    }

    /// How long the batch takes if each job in turn goes where it ends first. Only this number is
    /// kept, to size the first network.
    pub(super) fn rough_makespan(&self) -> Ticks {
        let (mut loads, mut makespan) = (vec![0; self.lane_count], 0);
        for &job in &self.by_deadline {
            let ends = self.jobs[job].choices.iter().filter_map(|choice| {
                let end = choice.earliest_end() + loads[choice.lane];
                (end <= choice.due).then_some((end, choice))
            });
            if let Some((end, choice)) = ends.min_by_key(|&(end, _)| end) {
                loads[choice.lane] += choice.duration;
                makespan = end.max(makespan);
            }
        }
        makespan
    }
}

fn choices_of(problem: &Problem, job: JobId) -> impl Iterator<Item = Choice> {
    let deadline = problem.deadline(job).unwrap_or(Ticks::MAX);
    problem.durations(job).flat_map(move |(machine, duration)| {
        problem.lanes_of(machine).map(move |lane| {
            let span = problem.lanes()[lane];
            Choice { lane, duration, opens: span.opens, due: span.closes.min(deadline) }
        })
    })
}
