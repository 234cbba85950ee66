//! The profiles of all machines and shared resources.

use allotment_core::{Hold, MachineId, Ticks};

use super::packing::{Layer, SLOT};
use super::profile::Profile;
use super::setups::SlotSequence;
use super::{Instance, NEVER, Run};
use crate::sequencing::tuning::work::{STEP, STEPS_PER_LOOKUP};

/// Profile `m` is the first layer of machine `m`. Further own layers and the shared ones follow.
#[derive(Clone, Debug)]
pub(crate) struct Timetable<'a> {
    instance: &'a Instance<'a>,
    profiles: Vec<Profile>,
    /// By machine, its slots if they need set-ups. Empty if no machine does.
    slots: Vec<Vec<SlotSequence>>,
    /// Steps read and written since [`take_work`](Self::take_work).
    steps: u64,
}

impl<'a> Timetable<'a> {
    /// With nothing taken, not even by earlier work, and blind to set-ups.
    pub(crate) fn empty(instance: &'a Instance<'a>) -> Self {
        let (problem, packing) = (instance.problem, &instance.packing);
        let profile = |machine, layer, guards| {
            Profile::new(packing.capacity(problem, machine, layer), guards, instance.has_instants)
        };
        let own = packing.own.iter().enumerate().flat_map(|(layer, &guards)| {
            problem.machine_ids().map(move |machine| profile(machine, Layer::Own(layer), guards))
        });
        let shared = packing.shared.iter().enumerate();
        let shared =
            shared.map(|(layer, &guards)| profile(MachineId::new(0), Layer::Shared(layer), guards));
        Self { instance, profiles: own.chain(shared).collect(), slots: Vec::new(), steps: 0 }
    }

    /// With what earlier work still holds.
    pub(crate) fn new(instance: &'a Instance<'a>) -> Self {
        let mut timetable = Self::empty(instance);
        timetable.hold(MachineId::new(0), instance.problem.shared_holds());
        for (at, machine) in instance.problem.machines().iter().enumerate() {
            timetable.hold(MachineId::new(at), machine.holds());
            for slot in 0..machine.slot_limit().unwrap_or(0) {
                timetable.profiles[at].hold(machine.busy_until(slot), SLOT);
            }
            if instance.has_setups {
                let slots =
                    0..machine.slot_limit().filter(|_| instance.setups.are_on(at)).unwrap_or(0);
                let slots = slots.map(|slot| SlotSequence::new(at, machine.busy_until(slot)));
                timetable.slots.push(slots.collect());
            }
        }
        timetable
    }

    fn hold(&mut self, machine: MachineId, holds: &[Hold]) {
        for hold in holds.iter().filter(|_| self.instance.machine_count() > 0) {
            if let Some((layer, bits)) = self.instance.packing.pack(hold.resource, hold.amount) {
                let at = self.instance.profile_of(layer, machine.index());
                self.profiles[at].hold(hold.until, bits);
            }
        }
    }

    pub(crate) fn profile_count(&self) -> usize {
        self.profiles.len()
    }

    /// Makes one profile a copy of the other timetable's from this time on.
    #[inline]
    pub(crate) fn copy_profile(&mut self, other: &Self, profile: usize, time: Ticks) {
        self.profiles[profile].copy_from(&other.profiles[profile], time);
        self.steps += STEPS_PER_LOOKUP;
        if let Some(slots) = other.slots.get(profile) {
            if self.slots.is_empty() {
                self.slots.clone_from(&other.slots);
            }
            self.slots[profile].iter_mut().zip(slots).for_each(|(own, it)| own.copy_from(it, time));
            self.steps += STEPS_PER_LOOKUP * slots.len() as u64;
        }
    }

    /// Becomes a copy of the other timetable from this time on.
    pub(crate) fn copy_from(&mut self, other: &Self, time: Ticks) {
        (0..self.profiles.len()).for_each(|profile| self.copy_profile(other, profile, time));
    }

    /// The job's first start on the machine from `ready` on. If that is after `latest`, some time
    /// after `latest` before which there is none.
    #[inline(always)]
    pub(crate) fn earliest(
        &mut self,
        job: usize,
        machine: usize,
        duration: Ticks,
        ready: Ticks,
        latest: Ticks,
    ) -> Ticks {
        self.earliest_run(job, (machine, Run::ANY_SLOT), duration, ready, latest).start
    }

    /// As `earliest`, with the slot. On a machine with set-ups, that may be given.
    #[inline(always)]
    pub(crate) fn earliest_run(
        &mut self,
        job: usize,
        (machine, slot): (usize, u32),
        duration: Ticks,
        ready: Ticks,
        latest: Ticks,
    ) -> Run {
        let instance = self.instance;
        let (need, further) = (instance.jobs[job].need, instance.further_needs(job));
        let (mut start, mut found) = (ready, Run::ANY_SLOT);
        loop {
            self.steps += STEPS_PER_LOOKUP;
            start = match duration {
                0 => self.profiles[machine].earliest_instant(start),
                _ => {
                    self.profiles[machine].earliest(start, latest, duration, need, &mut self.steps)
                }
            };
            let settled = start;
            for &(layer, need) in further {
                if duration > 0 && start <= latest {
                    let profile = &self.profiles[instance.profile_of(layer, machine)];
                    start = profile.earliest(start, latest, duration, need, &mut self.steps);
                    self.steps += STEPS_PER_LOOKUP;
                }
            }
            if instance.has_setups && start <= latest {
                (start, found) = self.first_slot((job, duration), (machine, slot), (start, latest));
            }
            if instance.has_windows {
                let host = &instance.problem.machines()[machine];
                start = host.first_in_window(start, duration).unwrap_or(NEVER);
            }
            if start == settled || start > latest || start == NEVER {
                let end = start.saturating_add(duration);
                return Run { machine: machine as u32, slot: found, start, end };
            }
        }
    }

    /// The first start that set-ups allow, and the slot that needs the least set-up for it.
    fn first_slot(
        &mut self,
        job: (usize, Ticks),
        (machine, wanted): (usize, u32),
        (ready, latest): (Ticks, Ticks),
    ) -> (Ticks, u32) {
        let slots = self.slots.get(machine).map_or(&[][..], Vec::as_slice);
        let is_given = (wanted as usize) < slots.len();
        let tried = if is_given { wanted as usize..wanted as usize + 1 } else { 0..slots.len() };
        let distinct =
            tried.filter(|&at| is_given || at == 0 || !slots[at].is_twin_of(&slots[at - 1]));
        let (times, steps) = (&self.instance.setups, &mut self.steps);
        let starts =
            distinct.map(|at| (slots[at].earliest(times, job, (ready, latest), steps), at));
        starts.min().map_or((ready, Run::ANY_SLOT), |((start, _), at)| (start, at as u32))
    }

    /// Whether the job's slot and resources are free during the run, whatever set-ups and windows say.
    pub(crate) fn has_room(&mut self, job: usize, run: Run) -> bool {
        let (instance, machine) = (self.instance, run.machine());
        let further = instance.further_needs(job).iter();
        let mut needs = further
            .map(|&(layer, need)| (instance.profile_of(layer, machine), need))
            .chain([(machine, instance.jobs[job].need)]);
        run.start == run.end
            || needs.all(|(profile, need)| {
                self.profiles[profile].earliest(
                    run.start,
                    run.start,
                    run.end - run.start,
                    need,
                    &mut self.steps,
                ) == run.start
            })
    }

    /// Takes what the job needs during its run.
    #[inline(always)]
    pub(crate) fn book(&mut self, job: usize, run: Run) {
        let (instance, machine) = (self.instance, run.machine());
        self.book_one(job, machine, instance.jobs[job].need, run);
        for &(layer, need) in instance.further_needs(job) {
            self.book_one(job, instance.profile_of(layer, machine), need, run);
        }
    }

    /// As `book`, for one of the job's profiles.
    #[inline]
    pub(crate) fn book_one(&mut self, job: usize, profile: usize, need: u64, run: Run) {
        self.steps += 2 * STEPS_PER_LOOKUP;
        if run.start < run.end {
            self.profiles[profile].take(run.start, run.end, need);
        } else if profile == run.machine() {
            self.profiles[profile].take_instant(run.start);
        }
        if let Some(slot) = self.slots.get_mut(profile).and_then(|it| it.get_mut(run.slot as usize))
        {
            slot.book(&self.instance.setups, job, run);
        }
    }

    /// The work units done since the last call.
    pub(crate) fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.steps) * STEP
    }
}
