//! The job x lane x time box of Fig. 2: which neurons exist, and how long a time step is.

use std::ops::Range;

use allotment_core::{Meter, Refusal, Ticks};

use super::choices::{CHOICE_WORK, Choice, Choices, JobChoices};
use super::settings::{Form, Settings};

/// However slow a lane is for a job, it pulls with this share of the duration term.
const LEAST_PULL: f64 = 0.05;

/// The neurons of one job on one lane, one for each time step. Times are in steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    /// Its position among the job's choices.
    pub choice: usize,
    /// The position of its first neuron among the job's.
    pub offset: usize,
    pub len: usize,
    /// The position of the lane's first step among those of all lanes.
    pub first_cell: usize,
    /// `P`.
    pub duration: u32,
    /// The first step at which the lane is open.
    pub opens: u32,
    /// `d`: the first step that the job may not use.
    pub deadline: u32,
    /// The share of the duration term with which it excites.
    pub pull: f64,
}

impl Segment {
    pub(super) fn neurons(&self) -> Range<usize> {
        self.offset..self.offset + self.len
    }

    pub(super) fn allows(&self, step: usize) -> bool {
        (self.opens as usize..self.deadline as usize).contains(&step)
    }
}

/// The neurons of one job.
#[derive(Clone, Debug)]
pub(super) struct Cluster {
    /// The position of its first neuron in the network.
    pub first_neuron: usize,
    /// The position of its first segment in the network.
    pub first_segment: usize,
    pub segments: Vec<Segment>,
    /// A choice that takes no time. The job then needs no neurons.
    pub instant: Option<usize>,
}

impl Cluster {
    pub(super) fn neuron_count(&self) -> usize {
        self.segments.last().map_or(0, |last| last.neurons().end)
    }
}

/// Where every neuron is. There is a cluster for each job of the [`Choices`].
#[derive(Clone, Debug)]
pub(super) struct Grid {
    pub clusters: Vec<Cluster>,
    pub step: Ticks,
    pub neuron_count: usize,
    pub segment_count: usize,
    pub cell_count: usize,
}

/// A time axis: all that is needed to count a network's neurons without allocating them.
pub(super) struct Axis<'a> {
    choices: &'a Choices,
    form: Form,
    common_deadline: Ticks,
    pub step: Ticks,
    /// For each lane, the steps that it would take to run every job that fits on it. A far
    /// deadline gets no neurons beyond that.
    demand: Vec<u64>,
    /// For each lane, the latest step to which a job that fits on it may run.
    lengths: Vec<u64>,
    /// `T`.
    longest: u64,
}

impl<'a> Axis<'a> {
    /// An axis with steps of `step` ticks, or longer ones if the neuron limit needs that.
    pub(super) fn within_limit(
        choices: &'a Choices,
        settings: &Settings,
        common_deadline: Ticks,
        mut step: Ticks,
        meter: &mut Meter,
    ) -> Option<Self> {
        while meter.spend((3 * choices.count + choices.lane_count as u64) * CHOICE_WORK) {
            let axis = Self::new(choices, settings.form, common_deadline, step);
            let neurons = axis.neuron_count();
            if neurons <= u128::from(settings.neuron_limit) || step == Ticks::MAX {
                return Some(axis);
            }
            // A little more than in proportion, because rounding up adds neurons.
            let scaled = step as f64 * 1.05 * neurons as f64 / settings.neuron_limit as f64;
            step = (scaled as Ticks).max(step + 1);
        }
        None
    }

    fn new(choices: &'a Choices, form: Form, common_deadline: Ticks, step: Ticks) -> Self {
        let (demand, lengths) = (vec![0; choices.lane_count], Vec::new());
        let mut axis = Self { choices, form, common_deadline, step, demand, lengths, longest: 0 };
        let fitting = || {
            let timed = choices.jobs.iter().filter(|job| instant(job, common_deadline).is_none());
            timed.flat_map(|job| &job.choices).filter(|choice| choice.fits(common_deadline))
        };
        for choice in fitting() {
            axis.demand[choice.lane] += choice.duration.div_ceil(step);
        }
        let mut lengths = vec![0; choices.lane_count];
        for choice in fitting() {
            lengths[choice.lane] = axis.span(choice).end.max(lengths[choice.lane]);
        }
        let longest = lengths.iter().copied().max().unwrap_or(0);
        Self { lengths, longest, ..axis }
    }

    /// The steps that a job may use. Durations are rounded up and deadlines down, so whatever fits
    /// in steps fits in ticks.
    fn span(&self, choice: &Choice) -> Range<u64> {
        let due = choice.due.min(self.common_deadline);
        // The amended network counts each lane's time from its opening.
        let origin = if self.form == Form::Printed { self.choices.origin } else { choice.opens };
        let opens = (choice.opens - origin).div_ceil(self.step);
        if !choice.fits(self.common_deadline) {
            return opens..due.saturating_sub(origin) / self.step;
        }
        // Rounding must not shut out a job that fits alone. It then takes all of its steps, so it
        // runs first and is on time.
        let room = ((due - choice.opens) / self.step).max(choice.duration.div_ceil(self.step));
        opens..opens + room.min(self.demand[choice.lane])
    }

    /// The choices of a job that get neurons, with their number.
    fn segments(&self, job: &'a JobChoices) -> impl Iterator<Item = (usize, u64)> {
        let timed = instant(job, self.common_deadline).is_none();
        job.choices.iter().enumerate().filter_map(move |(at, choice)| match self.form {
            _ if !timed || choice.duration == 0 => None,
            Form::Printed => Some((at, self.longest)),
            Form::Amended => choice.fits(self.common_deadline).then(|| (at, self.span(choice).end)),
        })
    }

    fn neuron_count(&self) -> u128 {
        let segments = self.choices.jobs.iter().flat_map(|job| self.segments(job));
        segments.map(|(_, len)| u128::from(len)).sum()
    }

    /// Refuses steps so long that most jobs would look alike.
    pub(super) fn check_resolution(&self, settings: &Settings) -> Result<(), Refusal> {
        let typical = self.choices.typical_duration();
        if self.step <= typical {
            return Ok(());
        }
        let needed = Self::new(self.choices, self.form, self.common_deadline, typical);
        Err(Refusal::new(format!(
            "the hysteresis network needs {} neurons even with time steps as long as an average \
             job, and its limit is {}; use the default solver or raise the limit",
            needed.neuron_count(),
            settings.neuron_limit
        )))
    }

    pub(super) fn into_grid(self, meter: &mut Meter) -> Grid {
        meter.spend(2 * self.choices.count * CHOICE_WORK);
        let mut grid = Grid {
            clusters: Vec::with_capacity(self.choices.jobs.len()),
            step: self.step,
            neuron_count: 0,
            segment_count: 0,
            cell_count: 0,
        };
        let mut first_cells = vec![None; self.choices.lane_count];
        let narrow = |steps: u64| u32::try_from(steps).unwrap_or(u32::MAX);
        for job in &self.choices.jobs {
            let mut cluster = Cluster {
                first_neuron: grid.neuron_count,
                first_segment: grid.segment_count,
                segments: Vec::new(),
                instant: instant(job, self.common_deadline),
            };
            for (at, len) in self.segments(job) {
                let choice = &job.choices[at];
                let (cells, pull) = match self.form {
                    Form::Printed => (self.longest, 1.0),
                    Form::Amended => {
                        let share =
                            job.size.unwrap_or(choice.duration) as f64 / choice.duration as f64;
                        (self.lengths[choice.lane], share.max(LEAST_PULL))
                    }
                };
                let first_cell = *first_cells[choice.lane].get_or_insert_with(|| {
                    grid.cell_count += cells as usize;
                    grid.cell_count - cells as usize
                });
                let span = self.span(choice);
                cluster.segments.push(Segment {
                    choice: at,
                    offset: cluster.neuron_count(),
                    len: len as usize,
                    first_cell,
                    duration: narrow(choice.duration.div_ceil(self.step)),
                    opens: narrow(span.start),
                    deadline: narrow(span.end),
                    pull,
                });
            }
            grid.neuron_count += cluster.neuron_count();
            grid.segment_count += cluster.segments.len();
            grid.clusters.push(cluster);
        }
        grid
    }
}

/// The earliest lane on which the job takes no time.
fn instant(job: &JobChoices, common_deadline: Ticks) -> Option<usize> {
    if job.shortest > 0 {
        return None;
    }
    let choices = job.choices.iter().enumerate();
    let free = choices.filter(|(_, choice)| choice.duration == 0 && choice.fits(common_deadline));
    free.min_by_key(|(_, choice)| choice.opens).map(|(at, _)| at)
}
