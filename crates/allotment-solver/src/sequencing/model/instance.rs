//! The problem, arranged for the inner loops.

use std::ops::Range;

use allotment_core::{Feature, JobId, Link, Machine, MachineId, Objective, Problem, Ticks, Window};

use super::modes::{ModeTable, Modes};
use super::packing::{Layer, Packing, SLOT};
use super::setups::SetupTimes;
use super::{NEVER, Run};
use crate::WarmStart;
use crate::sequencing::tuning::construct::HEAVY_TRANSFERS;

#[derive(Debug)]
pub(crate) struct JobData<'a> {
    pub(crate) predecessors: &'a [Link],
    pub(crate) successors: &'a [Link],
    pub(crate) modes: Modes,
    /// What it needs of its machine's first layer.
    pub(crate) need: u64,
    further_needs: Range<usize>,
    /// Its release, or its fixed start if that is later.
    pub(crate) release: Ticks,
    /// A job that would end later is left out. A fixed start implies one.
    pub(crate) deadline: Ticks,
    /// `NEVER` if it has none.
    pub(crate) fixed_start: Ticks,
    /// Under a sum, each tick past this costs its weight.
    pub(crate) due: Ticks,
    pub(crate) weight: u64,
    /// Its place in a topological order.
    pub(crate) rank: u32,
    /// No schedule starts it before its head, or ends it before its earliest end.
    pub(crate) head: Ticks,
    pub(crate) earliest_end: Ticks,
    /// The least time that its successors take after its end.
    pub(crate) tail: Ticks,
}

impl JobData<'_> {
    /// The last start that it is allowed with this duration.
    #[inline(always)]
    pub(crate) fn latest_start(&self, duration: Ticks) -> Option<Ticks> {
        Some(self.deadline.min(NEVER - 1).checked_sub(duration)?.min(self.fixed_start))
    }
}

/// A job with modes counts with its least duration and needs, which serves only for bounds.
#[derive(Debug)]
pub(crate) struct Instance<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) objective: Objective,
    pub(crate) jobs: Vec<JobData<'a>>,
    /// The jobs that could run if no others were in the way, each after its predecessors.
    pub(crate) order: Vec<u32>,
    pub(crate) has_windows: bool,
    pub(crate) has_inputs: bool,
    /// Whether jobs of no duration compete for slots.
    pub(crate) has_instants: bool,
    pub(crate) has_setups: bool,
    pub(super) setups: SetupTimes<'a>,
    pub(super) packing: Packing,
    modes: ModeTable,
    further_needs: Vec<(Layer, u64)>,
    /// Each job's machine in the warm start; empty if moves are free.
    homes: Vec<Option<u32>>,
    move_cost: Ticks,
    /// In a score, a unit of the objective counts this much, since a move may cost a fraction of one.
    pub(crate) cost_scale: u64,
}

impl<'a> Instance<'a> {
    /// Unless `keeps_deadlines`, jobs may be late.
    pub(crate) fn new(problem: &'a Problem, keeps_deadlines: bool) -> Self {
        let (packing, (table, modes)) = (Packing::new(problem), ModeTable::new(problem));
        let mut further_needs: Vec<(Layer, u64)> = Vec::new();
        let data = |(job, modes): (JobId, Modes)| {
            let first = further_needs.len();
            let mut need = if packing.most_slots > 0 { SLOT } else { 0 };
            // A need that no machine meets would not fit in its field.
            let needs = problem.needs(job).iter().filter(|_| modes.count() > 0);
            for (layer, bits) in
                needs.filter_map(|&(resource, amount)| packing.pack(resource, amount))
            {
                match further_needs[first..].iter_mut().find(|known| known.0 == layer) {
                    Some(known) => known.1 += bits,
                    None if layer == Layer::Own(0) => need += bits,
                    None => further_needs.push((layer, bits)),
                }
            }
            let fixed_start = problem.fixed_start(job);
            let longest = modes.count().checked_sub(1).map_or(0, |last| table.get(&modes, last).1);
            let longest = if problem.has_modes(job) { NEVER } else { longest };
            let deadline = problem.hard_deadline(job).filter(|_| keeps_deadlines).unwrap_or(NEVER);
            JobData {
                predecessors: problem.predecessors(job),
                successors: problem.successors(job),
                modes,
                need,
                further_needs: first..further_needs.len(),
                release: problem.release(job).max(fixed_start.unwrap_or(0)),
                deadline: fixed_start
                    .map_or(deadline, |start| deadline.min(start.saturating_add(longest))),
                fixed_start: fixed_start.unwrap_or(NEVER),
                due: problem.objective().due(problem, job).unwrap_or(NEVER),
                weight: problem.weight(job),
                rank: 0,
                head: NEVER,
                earliest_end: NEVER,
                tail: 0,
            }
        };
        let jobs: Vec<JobData> = problem.job_ids().zip(modes).map(data).collect();
        let is_instant = |job: &JobData| job.modes.count() > 0 && table.get(&job.modes, 0).1 == 0;
        let is_always_there = |windows: &[_]| windows == [Window::new(0, None)];
        let mut instance = Self {
            problem,
            objective: problem.objective(),
            order: Vec::new(),
            has_windows: !problem
                .machines()
                .iter()
                .all(|machine| is_always_there(machine.windows())),
            has_inputs: problem.job_ids().any(|job| !problem.inputs(job).is_empty()),
            has_instants: packing.most_slots > 0 && jobs.iter().any(is_instant),
            has_setups: problem.has(Feature::Setups),
            setups: SetupTimes::new(problem),
            jobs,
            packing,
            modes: table,
            further_needs,
            homes: Vec::new(),
            move_cost: 0,
            cost_scale: 1,
        };
        instance.find_heads_and_tails();
        instance
    }

    /// The problem of coming as close as possible to all deadlines, which may be missed.
    pub(crate) fn with_soft_deadlines(problem: &'a Problem) -> Self {
        let mut instance = Self { objective: Objective::Tardiness, ..Self::new(problem, false) };
        for (job, data) in problem.job_ids().zip(&mut instance.jobs) {
            (data.due, data.weight) = (problem.deadline(job).unwrap_or(NEVER), 1);
        }
        instance
    }

    /// Charges for each job that leaves its machine in the warm start.
    pub(crate) fn charge_moves(&mut self, start: &WarmStart) {
        if start.move_cost > 0 {
            (self.move_cost, self.cost_scale) = (start.move_cost, start.per_moves);
            self.homes = self.hints(start).iter().map(|hint| hint.map(|run| run.machine)).collect();
        }
    }

    /// By job, its entry in the warm start, if it can still run on that machine.
    pub(crate) fn hints(&self, start: &WarmStart) -> Vec<Option<Run>> {
        let mut hints = vec![None; self.jobs.len()];
        for entry in start.placements.iter().filter(|entry| entry.job.index() < self.jobs.len()) {
            let (job, machine) = (entry.job.index(), entry.machine.index());
            if self.duration_on(job, machine).is_some() {
                hints[job] = Some(Run::of(entry));
            }
        }
        hints
    }

    pub(crate) fn charges_moves(&self) -> bool {
        !self.homes.is_empty()
    }

    /// The machine that the job pays for leaving.
    pub(crate) fn home(&self, job: usize) -> Option<usize> {
        Some((*self.homes.get(job)?)? as usize)
    }

    #[inline(always)]
    pub(crate) fn move_cost(&self, job: usize, machine: usize) -> Ticks {
        match self.homes.get(job) {
            Some(&Some(home)) if home as usize != machine => self.move_cost,
            _ => 0,
        }
    }

    /// `move_cost` in units of the objective.
    #[inline(always)]
    pub(crate) fn move_price(&self, job: usize, machine: usize) -> f64 {
        match self.move_cost(job, machine) {
            0 => 0.0,
            cost => cost as f64 / self.cost_scale as f64,
        }
    }

    pub(crate) fn machine_count(&self) -> usize {
        self.problem.machine_count()
    }

    /// The jobs of `order`.
    pub(crate) fn live_jobs(
        &self,
    ) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        self.order.iter().map(|&job| job as usize)
    }

    /// Whether jobs need nothing but a slot, and every machine limits those.
    pub(crate) fn has_only_slots(&self) -> bool {
        !self.problem.has(Feature::Resources)
    }

    /// Whether every machine and resource is there and free from the start.
    pub(crate) fn starts_empty(&self) -> bool {
        let is_free = |machine: &Machine| machine.holds().is_empty() && machine.is_always_free();
        self.problem.shared_holds().is_empty() && self.problem.machines().iter().all(is_free)
    }

    pub(crate) fn has_releases(&self) -> bool {
        self.problem.has(Feature::Releases) || self.problem.has(Feature::FixedStarts)
    }

    pub(crate) fn has_transfers(&self) -> bool {
        self.jobs.iter().flat_map(|job| job.predecessors).any(|link| link.transfer > link.lag)
    }

    /// Whether the transfers take a good part of the time that the jobs do.
    pub(crate) fn has_heavy_transfers(&self) -> bool {
        let links = self.live_jobs().flat_map(|job| self.jobs[job].predecessors);
        let transfers: f64 = links.map(|link| (link.transfer - link.lag) as f64).sum();
        transfers
            > HEAVY_TRANSFERS * self.live_jobs().map(|job| self.shortest(job) as f64).sum::<f64>()
    }

    pub(crate) fn has_deadlines(&self) -> bool {
        self.live_jobs().any(|job| self.jobs[job].deadline != NEVER)
    }

    /// The machine and the duration of one of the job's modes. They come shortest first.
    #[inline(always)]
    pub(crate) fn mode(&self, job: usize, at: usize) -> (usize, Ticks) {
        self.modes.get(&self.jobs[job].modes, at)
    }

    #[inline(always)]
    pub(crate) fn modes(&self, job: usize) -> impl ExactSizeIterator<Item = (usize, Ticks)> {
        let modes = &self.jobs[job].modes;
        (0..modes.count()).map(move |at| self.modes.get(modes, at))
    }

    /// For a job that has a mode.
    #[inline]
    pub(crate) fn shortest(&self, job: usize) -> Ticks {
        self.mode(job, 0).1
    }

    #[inline]
    pub(crate) fn duration_on(&self, job: usize, machine: usize) -> Option<Ticks> {
        self.modes.duration_on(&self.jobs[job].modes, machine)
    }

    /// The set-up before `job` on a slot of the machine, after the job `before` or as its first.
    #[inline(always)]
    pub(crate) fn setup(&self, machine: usize, before: Option<usize>, job: usize) -> Ticks {
        self.setups.before(machine, before, job)
    }

    /// Equal for the jobs of a family, and counted from 0; always 0 without set-ups.
    #[inline]
    pub(crate) fn family(&self, job: usize) -> usize {
        self.setups.family(job)
    }

    /// What the job needs beyond its machine's first layer.
    #[inline(always)]
    pub(crate) fn further_needs(&self, job: usize) -> &[(Layer, u64)] {
        &self.further_needs[self.jobs[job].further_needs.clone()]
    }

    /// The position of a layer in a timetable, for a job on this machine.
    #[inline(always)]
    pub(crate) fn profile_of(&self, layer: Layer, machine: usize) -> usize {
        match layer {
            Layer::Own(layer) => layer * self.machine_count() + machine,
            Layer::Shared(layer) => self.packing.own.len() * self.machine_count() + layer,
        }
    }

    #[inline(always)]
    pub(crate) fn release_on(&self, job: usize, machine: usize) -> Ticks {
        match self.has_inputs {
            true => self
                .problem
                .release_on(JobId::new(job), MachineId::new(machine))
                .max(self.jobs[job].release),
            false => self.jobs[job].release,
        }
    }

    /// When the job's release and predecessors let it start on the machine; `NEVER` if one is out.
    #[inline(always)]
    pub(crate) fn ready_on(&self, job: usize, machine: usize, runs: &[Run]) -> Ticks {
        self.jobs[job].predecessors.iter().fold(self.release_on(job, machine), |ready, link| {
            let before = runs[link.job.index()];
            ready.max(before.end.saturating_add(link.wait(before.machine() == machine)))
        })
    }
}
