//! List scheduling with random run times, event by event.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use allotment_core::{JobId, MachineId, Problem};

use crate::noise::Draws;
use allotment_core::follow::{Follower, Interval, NEVER, Step, Time};

/// A machine looks past this many jobs that cannot start.
const LOOKAHEAD: usize = 16;
/// A running job's time is drawn this often, until it is longer than the job has run.
const REDRAWS: usize = 16;
/// Failing that, it goes on for about as long as it has overrun, and this share of its mean.
const LEAST_OVERRUN: f64 = 0.05;

pub(super) struct Task {
    pub(super) job: JobId,
    pub(super) since: Option<Time>,
    /// Its mean wait in the cluster's queue.
    pub(super) wait: Time,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    /// Of the step at this position.
    End(usize),
    Ready(usize),
    /// Earlier work gives something back.
    Return,
}

#[derive(Clone, Default)]
struct Host {
    /// Positions of steps, and so in the plan's order. Some are of jobs that have started elsewhere.
    ready: BinaryHeap<Reverse<usize>>,
    /// What each of its steps [uses](Step::uses), so that nothing starts if that is lacking.
    common: u8,
    is_due: bool,
}

pub(super) struct Simulation<'a> {
    problem: &'a Problem,
    follower: Follower<'a>,
    tasks: Vec<Task>,
    steps: Vec<Step>,
    /// By job: its task and its steps, or `None` if it has ended.
    places: Vec<Option<(usize, Range<usize>)>>,
    begin: Time,
    now: Time,
    /// By job: the predecessors that have not ended, and whether it has started.
    blockers: Vec<usize>,
    has_started: Vec<bool>,
    events: BinaryHeap<Reverse<(Time, Event)>>,
    hosts: Vec<Host>,
    /// The machines that may have something to start, and those that wait for another resource.
    due: Vec<usize>,
    starved: Vec<usize>,
    passed: Vec<Reverse<usize>>,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(
        problem: &'a Problem,
        mut follower: Follower<'a>,
        backlog: Vec<(Task, Vec<Step>)>,
        begin: Time,
    ) -> Self {
        let (mut tasks, mut steps) = (Vec::new(), Vec::new());
        let mut places = vec![None; problem.job_count()];
        let mut hosts = vec![Host { common: u8::MAX, ..Host::default() }; problem.machine_count()];
        for (task, options) in backlog {
            places[task.job.index()] =
                Some((tasks.len(), steps.len()..steps.len() + options.len()));
            options.iter().for_each(|step| hosts[step.machine.index()].common &= step.uses());
            tasks.push(task);
            steps.extend(options);
        }
        // When the other jobs ended is not known, so their lags and transfers count from now.
        follower.runs.fill(Interval { machine: MachineId::new(0), start: begin, end: begin });
        Self {
            problem,
            follower,
            tasks,
            steps,
            places,
            begin,
            now: begin,
            blockers: vec![0; problem.job_count()],
            has_started: vec![false; problem.job_count()],
            events: BinaryHeap::new(),
            hosts,
            due: Vec::new(),
            starved: Vec::new(),
            passed: Vec::new(),
        }
    }

    /// When the last job ends; `None` if some job never starts. `waits` are factors, by job.
    pub(super) fn sample(&mut self, draws: &mut Draws<'_>, waits: Option<&[f64]>) -> Option<Time> {
        draws.next();
        self.restart(draws, waits);
        let (mut left, mut last) = (self.tasks.len(), self.begin);
        loop {
            while let Some(&Reverse((_, event))) =
                self.events.peek().filter(|it| it.0.0 <= self.now)
            {
                self.events.pop();
                match event {
                    Event::End(at) => {
                        (left, last) = (left - 1, self.now);
                        self.end(at, waits);
                    }
                    Event::Ready(at) => self.enqueue(at),
                    Event::Return => (0..self.hosts.len()).for_each(|host| self.wake(host)),
                }
            }
            while let Some(host) = self.due.pop() {
                self.fill(host, &draws.factors);
            }
            match self.events.peek() {
                Some(&Reverse((time, _))) if left > 0 && time < NEVER => self.now = time,
                _ => return (left == 0).then_some(last),
            }
        }
    }

    fn restart(&mut self, draws: &mut Draws<'_>, waits: Option<&[f64]>) {
        self.now = self.begin;
        self.follower.reset();
        self.events.clear();
        self.events.extend(self.follower.returns().map(|time| Reverse((time, Event::Return))));
        self.hosts.iter_mut().for_each(|host| host.ready.clear());
        self.starved.clear();
        for at in 0..self.tasks.len() {
            let Task { job, since, .. } = self.tasks[at];
            let is_left = |job: JobId| self.places[job.index()].is_some();
            let blockers =
                self.problem.predecessors(job).iter().filter(|it| is_left(it.job)).count();
            (self.blockers[job.index()], self.has_started[job.index()]) = (blockers, false);
            match (since, &self.places[job.index()]) {
                (Some(since), Some((_, steps))) => {
                    let (at, elapsed) = (steps.start, self.now.saturating_sub(since));
                    let rest = time_left(&self.steps[at], elapsed as f64, draws);
                    self.start(at, rest as Time);
                }
                _ if blockers == 0 => self.release(job, waits),
                _ => {}
            }
        }
    }

    /// Offers a job whose predecessors have ended to its machines.
    fn release(&mut self, job: JobId, waits: Option<&[f64]>) {
        let Some((task, steps)) = self.places[job.index()].clone() else { return };
        let wait = waits.map_or(0.0, |waits| self.tasks[task].wait as f64 * waits[job.index()]);
        // The last machine to be woken is the first to be filled.
        for at in steps.rev() {
            let mut ready = self.now;
            self.follower
                .waits_to_be_ready(&self.steps[at], &mut |_, time| ready = ready.max(time));
            match ready.saturating_add(wait as Time) {
                ready if ready > self.now => self.events.push(Reverse((ready, Event::Ready(at)))),
                _ => self.enqueue(at),
            }
        }
    }

    fn enqueue(&mut self, at: usize) {
        let host = self.steps[at].machine.index();
        self.hosts[host].ready.push(Reverse(at));
        self.wake(host);
    }

    fn wake(&mut self, host: usize) {
        if !std::mem::replace(&mut self.hosts[host].is_due, true) {
            self.due.push(host);
        }
    }

    fn end(&mut self, at: usize, waits: Option<&[f64]>) {
        let Step { job, machine, .. } = self.steps[at];
        self.wake(machine.index());
        while let Some(host) = self.starved.pop() {
            self.wake(host);
        }
        for link in self.problem.successors(job) {
            let next = link.job.index();
            if self.places[next].is_some() && !self.has_started[next] {
                self.blockers[next] -= 1;
                if self.blockers[next] == 0 {
                    self.release(link.job, waits);
                }
            }
        }
    }

    /// Starts all that the machine has room for.
    fn fill(&mut self, host: usize, factors: &[f64]) {
        self.hosts[host].is_due = false;
        let (mut reserved, mut is_starved) = (0, false);
        while reserved & self.hosts[host].common == 0
            && self.passed.len() < LOOKAHEAD
            && let Some(Reverse(at)) = self.hosts[host].ready.pop()
        {
            let step = &self.steps[at];
            if self.has_started[step.job.index()] {
                continue;
            }
            let opening = self.follower.fit(step, self.now, step.duration);
            if opening.start > self.now || opening.end == NEVER {
                let next =
                    (opening.end < NEVER).then_some(Reverse((opening.start, Event::Ready(at))));
                self.events.extend(next);
                continue;
            }
            let (lacking, lacks_other) = self.follower.lacks(step, self.now);
            if lacking == 0 && !lacks_other && step.uses() & reserved == 0 {
                self.start(at, (step.duration as f64 * factors[step.job.index()]) as Time);
            } else {
                (reserved, is_starved) = (reserved | lacking, is_starved || lacks_other);
                self.passed.push(Reverse(at));
            }
        }
        self.hosts[host].ready.extend(self.passed.drain(..));
        self.starved.extend(is_starved.then_some(host));
    }

    fn start(&mut self, at: usize, duration: Time) {
        let (step, end) = (&self.steps[at], self.now.saturating_add(duration));
        self.has_started[step.job.index()] = true;
        self.follower.start(step, Interval { machine: step.machine, start: self.now, end });
        self.events.push(Reverse((end, Event::End(at))));
    }
}

fn time_left(step: &Step, elapsed: f64, draws: &mut Draws<'_>) -> f64 {
    let (job, mean) = (step.job.index(), step.duration as f64);
    let first = draws.factors[job];
    let factors = [first].into_iter().chain((1..REDRAWS).map(|_| draws.again(job)));
    let longer = factors.map(|factor| mean * factor - elapsed).find(|&left| left > 0.0);
    let overrun = (elapsed - mean * first) + LEAST_OVERRUN * mean * first;
    longer.unwrap_or_else(|| overrun * libm::exp(draws.normal()))
}
