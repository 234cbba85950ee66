//! On a machine with cores, a job that does not mention them takes one.

use super::{Draft, ModeDraft};
use crate::batch::CORES;
use crate::values::decimal::Decimal;

/// The tag that keeps jobs which state their cores off the machines that have none.
const HAS_CORES: &str = "has cores";

/// What the rule adds to a job or a mode.
#[derive(Clone, Copy)]
pub(super) struct CoreRule {
    has_cores: bool,
    is_tagged: bool,
}

impl CoreRule {
    /// The model's needs are the same on every machine. So if only some have cores, the others get
    /// enough never to run out, and a tag keeps off the jobs that ask for some.
    pub(super) fn prepare(draft: &mut Draft) -> Self {
        let with_cores = draft.machines.iter().filter(|machine| machine.has(CORES)).count();
        let (jobs, has_cores) = (draft.job_names.len(), with_cores > 0);
        let takes_one = |job| match draft.modes_of(job) {
            [] => stated(draft, job, None).is_none(),
            modes => modes.iter().any(|mode| stated(draft, job, Some(mode)).is_none()),
        };
        if !has_cores || with_cores == draft.machines.len() || !(0..jobs).any(takes_one) {
            return Self { has_cores, is_tagged: false };
        }
        let is_tagged = draft.all_needs().any(|need| need.1 == CORES && need.2.digits > 0);
        for machine in &mut draft.machines {
            if !machine.has(CORES) {
                machine.set_amount(CORES, Decimal::new(machine.slots.unwrap_or(jobs) as u64, 0));
            } else if is_tagged {
                machine.tags.push(HAS_CORES.to_owned());
            }
        }
        Self { has_cores, is_tagged }
    }

    /// The need and the tag to add to a mode, or to a job that has none.
    pub(super) fn additions(
        self,
        draft: &Draft,
        job: usize,
        mode: Option<&ModeDraft>,
    ) -> (Option<(&'static str, Decimal)>, Option<&'static str>) {
        match self.has_cores.then(|| stated(draft, job, mode)) {
            Some(None) => (Some((CORES, Decimal::ONE)), None),
            Some(Some(1..)) if self.is_tagged => (None, Some(HAS_CORES)),
            _ => (None, None),
        }
    }
}

/// The most cores that the job or its mode states, rounded up.
fn stated(draft: &Draft, job: usize, mode: Option<&ModeDraft>) -> Option<u64> {
    let of_mode = mode.iter().flat_map(|mode| &mode.needs).map(|need| (need.0.as_str(), need.1));
    let needs = draft.needs.of(job).chain(of_mode);
    needs.filter(|need| need.0 == CORES).map(|need| need.1.ceil(0)).max()
}
