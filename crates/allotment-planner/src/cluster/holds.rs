//! Earlier work that is no job of the planner, and holds room until a known time.

use std::time::Duration;

use super::Cluster;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case", deny_unknown_fields))]
pub(crate) enum Held<M> {
    Slot { machine: M, slot: usize },
    Own { machine: M, resource: String, amount: u64 },
    Shared { resource: String, amount: u64 },
}

impl<J, M: Ord> Cluster<J, M> {
    /// `None` if there is no such thing to hold.
    pub(crate) fn add_hold(&mut self, until: Duration, held: Held<M>) -> Option<()> {
        self.apply(until, &held, true)?;
        self.holds.insert(self.holds.partition_point(|(other, _)| *other >= until), (until, held));
        Some(())
    }

    pub(crate) fn end_holds(&mut self, now: Duration) {
        while let Some((until, held)) = self.holds.pop_if(|(until, _)| *until <= now) {
            self.apply(until, &held, false);
        }
    }

    fn apply(&mut self, until: Duration, held: &Held<M>, holds: bool) -> Option<()> {
        let signed = |amount: &u64| i128::from(*amount) * if holds { 1 } else { -1 };
        let at = match held {
            Held::Shared { resource, amount } => {
                return self.shared.get_mut(resource).map(|it| it.hold(signed(amount), until));
            }
            Held::Slot { machine, slot } => {
                let at = self.position(machine)?;
                if holds && !self.machines[at].can_restore(*slot) {
                    return None;
                }
                self.machines[at].hold_slot(*slot, None, until, holds);
                at
            }
            Held::Own { machine, resource, amount } => {
                let at = self.position(machine)?;
                self.machines[at]
                    .resources
                    .entry(resource.clone())
                    .or_default()
                    .hold(signed(amount), until);
                at
            }
        };
        self.free.update(at, &self.machines[at]);
        Some(())
    }
}
