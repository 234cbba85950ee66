//! The stored form of an estimator: the runs that it remembers. A later release may fit them better.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use super::{Estimator, JobProfile, in_order, intern};

/// Version 1 lacks the fields that have a default.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    version: u32,
    memory: NonZeroUsize,
    machines: Vec<String>,
    kinds: Vec<SavedKind>,
    #[serde(default)]
    learned: u64,
}

#[derive(Serialize, Deserialize)]
struct SavedKind {
    name: String,
    /// Oldest first: the position in `machines`, the size and the duration.
    runs: Vec<(usize, Option<f64>, f64)>,
    /// For each: its place among all jobs learned, its batch's run, and whether it had changed.
    #[serde(default)]
    origins: Vec<(u64, Option<u64>, bool)>,
    /// How many jobs of the latest run were seen, remembered or not.
    #[serde(default)]
    seen: u32,
}

impl From<Estimator> for Saved {
    fn from(estimator: Estimator) -> Self {
        let kinds = in_order(&estimator.kind_ids).into_iter().zip(&estimator.kinds);
        let kinds = kinds.map(|(name, kind)| {
            let all = kind.observations.iter();
            SavedKind {
                name: name.to_owned(),
                runs: all.clone().map(|it| (it.machine, it.size, it.duration)).collect(),
                origins: all.map(|it| (it.order, it.run, it.is_changed)).collect(),
                seen: kind.latest.0.try_into().unwrap_or(u32::MAX),
            }
        });
        Self {
            version: VERSION,
            memory: estimator.memory,
            machines: in_order(&estimator.machine_ids).into_iter().map(str::to_owned).collect(),
            kinds: kinds.collect(),
            learned: estimator.learned,
        }
    }
}

impl TryFrom<Saved> for Estimator {
    type Error = String;

    fn try_from(saved: Saved) -> Result<Self, String> {
        let Saved { version, memory, machines, kinds, learned } = saved;
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "the estimator has version {version}; this release reads 1 to {VERSION}"
            ));
        }
        let mut estimator = Self::with_memory(memory);
        for name in &machines {
            intern(&mut estimator.machine_ids, name);
        }
        for SavedKind { name, runs, origins, seen } in &kinds {
            for (at, &(machine, size, duration)) in runs.iter().enumerate() {
                let machine = machines.get(machine).ok_or_else(|| {
                    format!("kind {name:?}: a run is on machine {machine} of {}", machines.len())
                })?;
                let (order, run, is_changed) =
                    origins.get(at).copied().unwrap_or((estimator.learned, None, false));
                let job = JobProfile::new(name).with_machine(machine.as_str()).with_size(size);
                estimator.learned = order;
                estimator
                    .learn(job.with_run(run).with_change(is_changed), duration)
                    .map_err(|error| format!("kind {name:?}: {error}"))?;
            }
            if let Some(&id) = estimator.kind_ids.get(name) {
                let latest = &mut estimator.kinds[id].latest;
                latest.0 = latest.0.max(*seen as usize);
            }
        }
        estimator.learned = estimator.learned.max(learned);
        Ok(estimator)
    }
}
