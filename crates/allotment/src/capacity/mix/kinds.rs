//! The kinds of machine that can be rented.

use crate::capacity::trial::most_copies;
use crate::io::Batch;
use crate::{MachineId, Problem, Refusal};

/// A set of kinds is the bits of a `u64`.
const MOST_KINDS: usize = 64;

pub(super) struct Kind {
    /// The first of the batch's machines that are of this kind.
    pub(super) machine: MachineId,
    /// Per hour.
    pub(super) price: f64,
    /// A mix has at most this many.
    pub(super) most: usize,
}

/// A mix is a count for each of these.
pub(super) struct Kinds(Vec<Kind>);

impl Kinds {
    pub(super) fn of(batch: &Batch) -> Result<Self, Refusal> {
        let (problem, mut kinds) = (batch.problem(), Vec::<Kind>::new());
        for machine in problem.machine_ids() {
            let Some(price) = batch.price(machine) else {
                return Err(Refusal::new(format!(
                    "machine {:?} has no price; give it one, or 0 if it is yours",
                    batch.machine_name(machine)
                )));
            };
            let is_same =
                |it: &&mut Kind| it.price == price && are_alike(problem, it.machine, machine);
            match kinds.iter_mut().find(is_same) {
                Some(kind) => kind.most += 1,
                None => kinds.push(Kind { machine, price, most: 1 }),
            }
            if kinds.len() > MOST_KINDS {
                return Err(Refusal::new(format!("the limit is {MOST_KINDS} kinds of machine")));
            }
        }
        let count = kinds.len();
        for kind in kinds.iter_mut().filter(|kind| kind.price > 0.0) {
            kind.most = most_copies(problem, kind.machine, count);
        }
        match count {
            0 => Err(Refusal::new("the batch has no machine to take as a model")),
            _ => Ok(Self(kinds)),
        }
    }

    pub(super) fn all(&self) -> &[Kind] {
        &self.0
    }

    /// The mix's price per hour.
    pub(super) fn rate(&self, counts: &[usize]) -> f64 {
        self.0.iter().zip(counts).map(|(kind, &count)| kind.price * count as f64).sum()
    }

    pub(super) fn machines(&self, counts: &[usize]) -> Vec<MachineId> {
        let copies = self.0.iter().zip(counts).map(|(kind, &count)| vec![kind.machine; count]);
        copies.flatten().collect()
    }

    /// Whether no mix beyond the [`most`](Kind::most) of a kind can do better.
    pub(super) fn are_enough(&self, problem: &Problem) -> bool {
        self.0.iter().all(|kind| kind.price == 0.0 || kind.most >= problem.job_count())
    }
}

fn are_alike(problem: &Problem, a: MachineId, b: MachineId) -> bool {
    let mut modes = problem.job_ids().flat_map(|job| problem.modes(job));
    problem.machines()[a.index()] == problem.machines()[b.index()]
        && modes.all(|mode| mode.duration(a) == mode.duration(b))
}
