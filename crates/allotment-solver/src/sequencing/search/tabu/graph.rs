//! The disjunctive graph: each job follows its predecessors and the job before it in its lane.
//!
//! It keeps a topological order, so that a move updates heads only from the change on, and tails
//! only up to it.

use allotment_core::{Lane, Link, Ticks};

use crate::sequencing::model::{Instance, NEVER, Run};

/// The neighbours are positions in `Graph::ends` and `Graph::tails`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Node {
    pub(super) duration: Ticks,
    pub(super) lane_before: u32,
    pub(super) lane_after: u32,
    /// The only predecessor, or an entry that sums up the release and all predecessors.
    job_before: u32,
    job_after: u32,
    pub(super) lane: u32,
    /// In the topological order.
    position: u32,
}

/// `ends` and `tails` hold the jobs, then an entry for no job, then each lane's opening, then one
/// summary for each job.
#[derive(Clone, Debug)]
pub(super) struct Graph<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(super) lanes: &'a [Lane],
    pub(super) nodes: Vec<Node>,
    pub(super) ends: Vec<Ticks>,
    /// From a job's start to the end of the schedule.
    pub(super) tails: Vec<Ticks>,
    pub(super) sequences: Vec<Vec<u32>>,
    /// The longest path. With deadlines, it is at most `target` only if all jobs are on time.
    pub(super) makespan: Ticks,
    /// A deadline counts as a tail: the time from it to this makespan.
    pub(super) target: Ticks,
    /// The jobs that have one.
    pub(super) with_deadlines: Vec<u32>,
    order: Vec<u32>,
    first_summary: u32,
    /// False for chains without releases or transfers, as in a job shop.
    pub(super) has_summaries: bool,
    is_carried: Vec<bool>,
    carried: Vec<u32>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(instance: &'a Instance<'a>) -> Self {
        let (jobs, lanes) = (instance.jobs.len(), instance.problem.lanes());
        let first_summary = jobs + 1 + lanes.len();
        let mut ends = vec![0; first_summary + jobs];
        lanes.iter().enumerate().for_each(|(at, lane)| ends[jobs + 1 + at] = lane.opens);
        let node = |job: usize| {
            let neighbour = |links: &[Link], is_simple: bool| match links {
                [] if is_simple => jobs,
                [only] if is_simple && only.wait(false) == 0 => only.job.index(),
                _ => first_summary + job,
            };
            let data = &instance.jobs[job];
            let job_before =
                neighbour(data.predecessors, data.release == 0 && !instance.has_inputs) as u32;
            Node {
                job_before,
                job_after: neighbour(data.successors, data.deadline == NEVER) as u32,
                ..Node::default()
            }
        };
        let nodes: Vec<Node> = (0..jobs).map(node).collect();
        Self {
            has_summaries: nodes
                .iter()
                .any(|node| node.job_before.max(node.job_after) as usize >= first_summary),
            instance,
            lanes,
            nodes,
            tails: vec![0; ends.len()],
            is_carried: vec![false; ends.len()],
            ends,
            sequences: vec![Vec::new(); lanes.len()],
            makespan: 0,
            target: 0,
            with_deadlines: instance
                .order
                .iter()
                .copied()
                .filter(|&job| instance.jobs[job as usize].deadline != NEVER)
                .collect(),
            order: Vec::new(),
            first_summary: first_summary as u32,
            carried: Vec::new(),
        }
    }

    /// Puts the jobs into these lanes in this topological order.
    pub(super) fn load(&mut self, order: Vec<u32>, lane_of: &[u32]) {
        self.sequences.iter_mut().for_each(Vec::clear);
        for (position, &job) in order.iter().enumerate() {
            let lane = lane_of[job as usize] as usize;
            let duration =
                self.instance.duration_on(job as usize, self.lanes[lane].machine.index());
            self.nodes[job as usize].position = position as u32;
            self.link(job, lane, self.sequences[lane].len(), duration.unwrap_or(0));
        }
        self.order = order;
        self.update(0, self.order.len() - 1);
    }

    #[inline(always)]
    pub(super) fn is_job(&self, entry: u32) -> bool {
        (entry as usize) < self.nodes.len()
    }

    #[inline(always)]
    pub(super) fn machine(&self, job: usize) -> usize {
        self.lanes[self.nodes[job].lane as usize].machine.index()
    }

    #[inline(always)]
    pub(super) fn start(&self, job: usize) -> Ticks {
        self.ends[job] - self.nodes[job].duration
    }

    /// When its release and its predecessors let it start.
    #[inline(always)]
    pub(super) fn ready(&self, job: usize) -> Ticks {
        self.ends[self.nodes[job].job_before as usize]
    }

    /// The time that its successors take after its end.
    #[inline(always)]
    pub(super) fn after(&self, job: usize) -> Ticks {
        self.tails[self.nodes[job].job_after as usize]
    }

    /// `ready` and `after`, if it were on this machine.
    #[inline(always)]
    pub(super) fn margins_on(&self, job: usize, machine: usize) -> (Ticks, Ticks) {
        let node = &self.nodes[job];
        (
            if node.job_before < self.first_summary {
                self.ready(job)
            } else {
                self.ready_on(job, machine)
            },
            if node.job_after < self.first_summary {
                self.after(job)
            } else {
                self.after_on(job, machine)
            },
        )
    }

    #[inline(always)]
    pub(super) fn transfer(&self, link: &Link, machine: usize) -> Ticks {
        link.wait(link.transfer == 0 || self.machine(link.job.index()) == machine)
    }

    fn ready_on(&self, job: usize, machine: usize) -> Ticks {
        let links = self.instance.jobs[job].predecessors.iter();
        links
            .map(|link| self.ends[link.job.index()] + self.transfer(link, machine))
            .fold(self.instance.release_on(job, machine), Ticks::max)
    }

    fn after_on(&self, job: usize, machine: usize) -> Ticks {
        let links = self.instance.jobs[job].successors.iter();
        links
            .map(|link| self.tails[link.job.index()] + self.transfer(link, machine))
            .fold(self.deadline_tail(job), Ticks::max)
    }

    #[inline(always)]
    pub(super) fn deadline_tail(&self, job: usize) -> Ticks {
        self.target.saturating_sub(self.instance.jobs[job].deadline)
    }

    /// Aims just below the last end of its schedule, and returns that end.
    pub(super) fn lower_target(&mut self) -> Ticks {
        let last_end = self.order.iter().map(|&job| self.ends[job as usize]).max().unwrap_or(0);
        self.target = last_end.saturating_sub(1);
        self.update(self.order.len(), self.order.len() - 1);
        last_end
    }

    /// Whether heads and tails show that no path leads from one entry to the other.
    #[inline(always)]
    fn has_no_path(&self, from: usize, to: usize) -> bool {
        from != to
            && (self.tails[to] + self.nodes[from].duration > self.tails[from]
                || self.start(to) < self.ends[from])
    }

    /// Whether putting the job right after this entry is sure to make no cycle.
    #[inline]
    pub(super) fn may_follow(&self, job: usize, entry: u32) -> bool {
        let mut successors = self.instance.jobs[job].successors.iter();
        !self.is_job(entry)
            || successors.all(|link| self.has_no_path(link.job.index(), entry as usize))
    }

    #[inline]
    pub(super) fn may_precede(&self, job: usize, entry: u32) -> bool {
        let mut predecessors = self.instance.jobs[job].predecessors.iter();
        !self.is_job(entry)
            || predecessors.all(|link| self.has_no_path(entry as usize, link.job.index()))
    }

    /// The entries before and after a place in a lane.
    #[inline(always)]
    pub(super) fn around(&self, lane: usize, place: usize) -> (u32, u32) {
        let (sequence, none) = (&self.sequences[lane], self.nodes.len() as u32);
        let before = place.checked_sub(1).map_or(none + 1 + lane as u32, |at| sequence[at]);
        (before, sequence.get(place).copied().unwrap_or(none))
    }

    #[inline]
    pub(super) fn place_of(&self, job: u32) -> usize {
        let node = &self.nodes[job as usize];
        self.sequences[node.lane as usize]
            .partition_point(|&other| self.nodes[other as usize].position < node.position)
    }

    #[inline(always)]
    fn join(&mut self, before: u32, after: u32) {
        if let Some(node) = self.nodes.get_mut(before as usize) {
            node.lane_after = after;
        }
        if let Some(node) = self.nodes.get_mut(after as usize) {
            node.lane_before = before;
        }
    }

    fn link(&mut self, job: u32, lane: usize, place: usize, duration: Ticks) {
        let (before, after) = self.around(lane, place);
        self.sequences[lane].insert(place, job);
        self.join(before, job);
        self.join(job, after);
        let node = &mut self.nodes[job as usize];
        (node.lane, node.duration) = (lane as u32, duration);
    }

    /// Takes the job out of its lane and puts it at a place in a lane. Returns how many heads and
    /// tails it updated.
    pub(super) fn relocate(
        &mut self,
        job: u32,
        lane: usize,
        place: usize,
        duration: Ticks,
    ) -> usize {
        let (old, old_place) = (self.nodes[job as usize], self.place_of(job));
        self.sequences[old.lane as usize].remove(old_place);
        self.join(old.lane_before, old.lane_after);
        self.link(job, lane, place, duration);
        let position = |graph: &Self, entry: u32| {
            graph.nodes.get(entry as usize).map(|node| node.position as usize)
        };
        let (new, from) = (self.nodes[job as usize], old.position as usize);
        if let Some(last) = position(self, new.lane_before).filter(|&last| last > from) {
            self.carry(from..=last, true);
        } else if let Some(first) = position(self, new.lane_after).filter(|&first| first < from) {
            self.carry((first..=from).rev(), false);
        }
        let own = self.nodes[job as usize].position as usize;
        let first = position(self, old.lane_after).map_or(own, |other| other.min(own));
        let last = position(self, old.lane_before).map_or(own, |other| other.max(own));
        self.update(first, last);
        self.order.len() - first + last
    }

    /// Whether the order is topological, and the lanes, heads and tails are those of a graph that is
    /// loaded afresh.
    pub(super) fn matches_rebuild(&self) -> bool {
        let position = |job: usize| self.nodes[job].position;
        let is_in_order = |(at, &job): (usize, &u32)| {
            let mut before = self.instance.jobs[job as usize].predecessors.iter();
            position(job as usize) as usize == at
                && before.all(|link| (position(link.job.index()) as usize) < at)
        };
        let mut fresh = Self { target: self.target, ..Self::new(self.instance) };
        fresh
            .load(self.order.clone(), &self.nodes.iter().map(|node| node.lane).collect::<Vec<_>>());
        self.order.iter().enumerate().all(is_in_order)
            && (&self.nodes, &self.sequences, self.makespan)
                == (&fresh.nodes, &fresh.sequences, fresh.makespan)
            && (&self.ends, &self.tails) == (&fresh.ends, &fresh.tails)
    }

    /// Repairs the topological order: the job at the first of these positions goes to the far end,
    /// and takes along the jobs between that must stay beyond it.
    #[inline(always)]
    fn carry(&mut self, positions: impl Iterator<Item = usize> + Clone, is_forward: bool) {
        let mut free = positions.clone();
        for position in positions {
            let job = self.order[position];
            let (node, data) = (&self.nodes[job as usize], &self.instance.jobs[job as usize]);
            let (in_lane, in_job, links) = match is_forward {
                true => (node.lane_before, node.job_before, data.predecessors),
                false => (node.lane_after, node.job_after, data.successors),
            };
            let follows = self.carried.is_empty()
                | self.is_carried[in_lane as usize]
                | self.is_carried[in_job as usize];
            if follows
                || (in_job >= self.first_summary
                    && links.iter().any(|link| self.is_carried[link.job.index()]))
            {
                self.is_carried[job as usize] = true;
                self.carried.push(job);
            } else if let Some(position) = free.next() {
                (self.order[position], self.nodes[job as usize].position) = (job, position as u32);
            }
        }
        for (job, position) in self.carried.drain(..).zip(free) {
            (self.order[position], self.nodes[job as usize].position) = (job, position as u32);
            self.is_carried[job as usize] = false;
        }
    }

    /// Updates the heads from the position `first` on, and the tails up to `last`.
    fn update(&mut self, first: usize, last: usize) {
        if self.has_summaries {
            for position in first..self.order.len() {
                let job = self.order[position] as usize;
                let node = self.nodes[job];
                if node.job_before >= self.first_summary {
                    self.ends[node.job_before as usize] = self.ready_on(job, self.machine(job));
                }
                self.ends[job] =
                    self.ready(job).max(self.ends[node.lane_before as usize]) + node.duration;
            }
            for position in (0..=last).rev() {
                let job = self.order[position] as usize;
                let node = self.nodes[job];
                if node.job_after >= self.first_summary {
                    self.tails[node.job_after as usize] = self.after_on(job, self.machine(job));
                }
                self.tails[job] =
                    self.after(job).max(self.tails[node.lane_after as usize]) + node.duration;
            }
        } else {
            let (nodes, ends, tails) = (&self.nodes[..], &mut self.ends[..], &mut self.tails[..]);
            for job in self.order[first..].iter().map(|&job| job as usize) {
                let node = &nodes[job];
                ends[job] = ends[node.job_before as usize].max(ends[node.lane_before as usize])
                    + node.duration;
            }
            for job in self.order[..=last].iter().rev().map(|&job| job as usize) {
                let node = &nodes[job];
                tails[job] = tails[node.job_after as usize].max(tails[node.lane_after as usize])
                    + node.duration;
            }
        }
        let last_ends = self.sequences.iter().filter_map(|sequence| sequence.last());
        let late = self
            .with_deadlines
            .iter()
            .map(|&job| self.ends[job as usize] + self.deadline_tail(job as usize));
        self.makespan =
            last_ends.map(|&job| self.ends[job as usize]).chain(late).max().unwrap_or(0);
    }

    pub(super) fn run(&self, job: usize) -> Run {
        Run {
            machine: self.machine(job) as u32,
            start: self.start(job),
            end: self.ends[job],
            ..Run::OUT
        }
    }
}
