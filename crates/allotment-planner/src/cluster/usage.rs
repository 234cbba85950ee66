//! What jobs hold while they run: slots, cores, memory, licences, devices.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::spec::WHOLE_DEVICE;

/// The use of one resource of a machine, or of one that all machines share.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    pub(crate) capacity: u64,
    /// An update can leave this above the capacity.
    used: i128,
    /// How much running jobs are expected to give back at each time.
    pub(crate) returns: BTreeMap<Duration, i128>,
    /// The share and the expected end of each job on a device, in order. A device with any job on
    /// it counts as one unit in use, until the last of them ends.
    devices: BTreeMap<usize, Vec<(Duration, u64)>>,
}

impl Usage {
    /// Below zero while more is in use than there is.
    pub(crate) fn free(&self) -> i128 {
        i128::from(self.capacity) - self.used
    }

    pub(crate) fn is_used(&self) -> bool {
        self.used > 0
    }

    /// Records that a job holds `amount` until `end`. A negative amount takes that record back.
    pub(super) fn hold(&mut self, amount: i128, end: Duration) {
        self.used += amount;
        let returned = self.returns.entry(end).or_default();
        *returned += amount;
        if *returned == 0 {
            self.returns.remove(&end);
        }
    }

    /// Records that a job holds a share of a device until `end`, or takes that record back.
    pub(super) fn hold_device(&mut self, index: usize, share: u64, end: Duration, holds: bool) {
        let mut users = self.devices.remove(&index).unwrap_or_default();
        users.last().into_iter().for_each(|last| self.hold(-1, last.0));
        let at = users.partition_point(|user| *user < (end, share));
        if holds {
            users.insert(at, (end, share));
        } else {
            users.remove(at);
        }
        if let Some(last) = users.last() {
            self.hold(1, last.0);
            self.devices.insert(index, users);
        }
    }

    /// The devices in use, each with its free share and the time until which it is in use.
    pub(crate) fn used_devices(&self) -> impl Iterator<Item = (usize, u64, Duration)> {
        self.devices.range(..self.capacity as usize).filter_map(|(&index, users)| {
            let taken: u64 = users.iter().map(|user| user.1).sum();
            Some((index, WHOLE_DEVICE.saturating_sub(taken), users.last()?.0))
        })
    }

    /// The fullest device in use that has room for this share, and until when it is in use.
    pub(crate) fn device_to_share(&self, share: u64) -> Option<(usize, Duration)> {
        let fitting = self.used_devices().filter(|device| device.1 >= share);
        fitting.min_by_key(|device| device.1).map(|(index, _, until)| (index, until))
    }

    pub(super) fn idle_devices(&self) -> impl Iterator<Item = usize> {
        (0..self.capacity as usize).filter(|index| !self.devices.contains_key(index))
    }

    /// Whether a device can take this share beside its jobs.
    pub(super) fn device_has_room(&self, index: usize, share: u64) -> bool {
        match self.used_devices().find(|device| device.0 == index) {
            Some((_, free, _)) => free >= share,
            None => (index as u64) < self.capacity && self.free() > 0,
        }
    }
}
