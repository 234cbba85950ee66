//! Teams share a cluster of GPUs, under a `Planner` and under dominant resource fairness. Neither
//! is told a run time.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::error::Error;
use std::time::Duration;

use allotment::{JobSpec, MachineSpec, Planner};

const USAGE: &str = "usage: planner_gpus TRACE.csv NODES FLOOD

The trace has the columns submit,seconds,gpus,team, in order of submit time. One more team submits
FLOOD jobs of ten minutes every three days.";
const GPUS_PER_NODE: u64 = 8;
const DAY: u64 = 86_400;
const FLOODER: &str = "";

struct Job {
    submit: u64,
    seconds: u64,
    /// On each of its nodes.
    gpus: u64,
    nodes: usize,
    team: String,
}

impl Job {
    fn size(&self) -> u64 {
        self.gpus * self.nodes as u64
    }
}

/// Jobs, each with its nodes.
type Starts = Vec<(usize, Vec<usize>)>;

trait Policy {
    /// Returns the jobs to start, and when to be asked again.
    fn decide(
        &mut self,
        now: u64,
        jobs: &[Job],
        ended: &[usize],
        arrived: &[usize],
    ) -> (Starts, Option<u64>);
}

impl Policy for Planner<usize, usize> {
    fn decide(
        &mut self,
        now: u64,
        jobs: &[Job],
        ended: &[usize],
        arrived: &[usize],
    ) -> (Starts, Option<u64>) {
        ended.iter().for_each(|id| self.finish(id).expect("it runs"));
        for &id in arrived {
            let spec = JobSpec::unknown().with_tenant(&jobs[id].team).with_nodes(jobs[id].nodes);
            self.add_job(id, spec.with_need("gpu", jobs[id].gpus)).expect("it is new");
        }
        let decided = self.dispatch(Duration::from_secs(now));
        let starts = decided
            .started
            .into_iter()
            .map(|it| (it.job, it.nodes.iter().map(|node| node.machine).collect()));
        (starts.collect(), decided.next_call.map(|time| time.as_secs() + 1))
    }
}

/// The team that holds least starts its oldest job, on the fullest nodes that have room. The first
/// job that has none keeps the emptiest nodes to itself.
#[derive(Default)]
struct Fairness {
    free: Vec<u64>,
    /// What each team holds, and its queue.
    teams: BTreeMap<String, (u64, VecDeque<usize>)>,
    places: BTreeMap<usize, Vec<usize>>,
}

impl Policy for Fairness {
    fn decide(
        &mut self,
        _: u64,
        jobs: &[Job],
        ended: &[usize],
        arrived: &[usize],
    ) -> (Starts, Option<u64>) {
        for &id in ended {
            self.teams.entry(jobs[id].team.clone()).or_default().0 -= jobs[id].size();
            self.places
                .remove(&id)
                .into_iter()
                .flatten()
                .for_each(|node| self.free[node] += jobs[id].gpus);
        }
        arrived
            .iter()
            .for_each(|&id| self.teams.entry(jobs[id].team.clone()).or_default().1.push_back(id));
        let (mut starts, mut blocked, mut usable) =
            (Vec::new(), BTreeSet::new(), Vec::from_iter(0..self.free.len()));
        loop {
            let teams = self
                .teams
                .values_mut()
                .filter(|team| team.1.front().is_some_and(|id| !blocked.contains(id)));
            let Some((held, queue)) = teams.min_by_key(|team| (team.0, team.1[0])) else {
                return (starts, None);
            };
            let (id, job) = (queue[0], &jobs[queue[0]]);
            usable.sort_by_key(|&node| (self.free[node], node));
            let first = usable.partition_point(|&node| self.free[node] < job.gpus);
            if let Some(nodes) = usable.get(first..first + job.nodes) {
                nodes.iter().for_each(|&node| self.free[node] -= job.gpus);
                *held += job.size();
                queue.pop_front();
                self.places.insert(id, nodes.to_vec());
                starts.push((id, nodes.to_vec()));
            } else {
                usable.truncate(usable.len() - if blocked.is_empty() { job.nodes } else { 0 });
                blocked.insert(id);
            }
        }
    }
}

/// Run times are cut at two days, and jobs of over half the cluster are left out.
fn read(text: &str, nodes: usize, flood: usize) -> Result<Vec<Job>, Box<dyn Error>> {
    let mut jobs = Vec::new();
    for line in text.lines().skip(1) {
        let [submit, seconds, gpus, team] = Vec::from_iter(line.split(','))[..] else {
            return Err(USAGE.into());
        };
        let (submit, seconds, gpus) =
            (submit.parse()?, seconds.parse::<u64>()?.clamp(1, 2 * DAY), gpus.parse::<u64>()?);
        let (gpus, nodes) = (gpus.min(GPUS_PER_NODE), gpus.div_ceil(GPUS_PER_NODE) as usize);
        jobs.push(Job { submit, seconds, gpus, nodes, team: team.to_owned() });
    }
    jobs.retain(|job| (1..=nodes / 2).contains(&job.nodes));
    for submit in (0..jobs.last().map_or(0, |last| last.submit)).step_by(3 * DAY as usize) {
        jobs.extend((0..flood).map(|_| Job {
            submit,
            seconds: 600,
            gpus: 1,
            nodes: 1,
            team: FLOODER.to_owned(),
        }));
    }
    jobs.sort_by_key(|job| job.submit);
    Ok(jobs)
}

fn replay(name: &str, mut policy: impl Policy, jobs: &[Job], nodes: usize) {
    let mut demand = BTreeMap::from_iter(jobs.iter().map(|job| (&job.team, 0)));
    let share = GPUS_PER_NODE * nodes as u64 / demand.len() as u64;
    let (mut ends, mut arrivals, mut call) =
        (BTreeSet::<(u64, usize)>::new(), (0..jobs.len()).peekable(), None);
    let (mut waits, mut within_share) = (BTreeMap::new(), BTreeSet::new());
    while let Some(now) =
        [arrivals.peek().map(|&id| jobs[id].submit), ends.first().map(|end| end.0), call]
            .into_iter()
            .flatten()
            .min()
    {
        let ended = Vec::from_iter(ends.extract_if(..(now + 1, 0), |_| true).map(|end| end.1));
        ended.iter().for_each(|&id| *demand.entry(&jobs[id].team).or_default() -= jobs[id].size());
        let arrived =
            Vec::from_iter(std::iter::from_fn(|| arrivals.next_if(|&id| jobs[id].submit <= now)));
        for &id in &arrived {
            let asked = demand.entry(&jobs[id].team).or_default();
            *asked += jobs[id].size();
            within_share.extend((*asked <= share && jobs[id].nodes == 1).then_some(id));
        }
        let starts;
        (starts, call) = policy.decide(now, jobs, &ended, &arrived);
        for (id, _) in starts {
            ends.insert((now + jobs[id].seconds, id));
            waits.insert(id, (now - jobs[id].submit) as f64 / 60.0);
        }
    }
    assert_eq!(waits.len(), jobs.len(), "some jobs never start");
    waits.retain(|&id, _| jobs[id].team != FLOODER);
    let mean = |counts: &dyn Fn(usize) -> bool| {
        let waits = waits.iter().filter(|(id, _)| counts(**id)).map(|(_, wait)| wait);
        waits.clone().sum::<f64>() / waits.count() as f64
    };
    let means =
        [mean(&|_| true), mean(&|id| within_share.contains(&id)), mean(&|id| jobs[id].nodes > 1)];
    let longest = waits.values().copied().fold(0.0, f64::max);
    println!("{name:<10}{:>10.1}{:>14.1}{:>15.0}{longest:>10.0}", means[0], means[1], means[2]);
}

fn main() -> Result<(), Box<dyn Error>> {
    let [trace, nodes, flood] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        eprintln!("{USAGE}");
        std::process::exit(2);
    };
    let nodes = nodes.parse()?;
    let jobs = read(&std::fs::read_to_string(trace)?, nodes, flood.parse()?)?;
    println!(
        "{:<10}{:>10}{:>14}{:>15}{:>10}",
        "minutes", "mean wait", "within share", "several nodes", "longest"
    );
    replay(
        "fairness",
        Fairness { free: vec![GPUS_PER_NODE; nodes], ..Fairness::default() },
        &jobs,
        nodes,
    );
    let mut planner = Planner::new();
    (0..nodes).try_for_each(|id| {
        planner.add_machine(id, MachineSpec::new().with_devices("gpu", GPUS_PER_NODE))
    })?;
    replay("planner", planner, &jobs, nodes);
    Ok(())
}
