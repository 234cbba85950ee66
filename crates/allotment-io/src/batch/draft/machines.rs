//! Settles a draft's machines: where they come from, and how many jobs each runs at once.

use std::collections::HashSet;

use super::Draft;
use crate::batch::{CORES, Cluster, ReadOptions};
use crate::error::{Error, Result};
use crate::output::text::listed;
use crate::table::Unit;
use crate::values::decimal::Decimal;

impl Draft {
    /// Takes the machines from the file, the options, or a cluster.
    pub(crate) fn settle_machines(&mut self, options: &ReadOptions) -> Result<()> {
        let has_own = self.lists_machines || self.machine_count() > 0;
        let [machines, cluster] = ["machines", "cluster"].map(|name| options.names.of(name));
        match (&options.cluster, options.machines, &options.default_cluster) {
            (Some(_), ..) if has_own && !self.is_table => {
                return Err(Error::new(format!(
                    "the file has its own machines; leave out {cluster}"
                )));
            }
            (Some(cluster), ..) => self.adopt(cluster)?,
            _ if has_own => {}
            (_, Some(count), _) => self.number_machines(count)?,
            (.., Some(cluster)) => {
                self.adopt(cluster)?;
                self.has_default_cluster = true;
            }
            _ if options.amounts().next().is_some() => self.number_machines(1)?,
            _ => {
                return Err(Error::new(format!(
                    "the file names no machines; say how many there are with {machines}, or list \
                     them with {cluster}"
                )));
            }
        }
        if let Some(asked) = options.machines.filter(|&asked| asked != self.machine_count()) {
            let holder = if options.cluster.is_some() { "cluster" } else { "file" };
            return Err(Error::new(format!(
                "{machines} is {asked}, but the {holder} has {}; leave out {machines}",
                self.machine_count()
            )));
        }
        for (name, amount) in options.amounts() {
            self.machines.iter_mut().for_each(|machine| machine.set_amount(name, amount));
        }
        self.sizes_are_work |= self.machines.iter().any(|machine| machine.speed != Decimal::ONE);
        // Resources that no job needs would let all jobs run at once.
        let needed: HashSet<_> = self.all_needs().map(|need| need.1).collect();
        let needed: HashSet<_> = needed.into_iter().map(str::to_owned).collect();
        for machine in self.machines.iter_mut().filter(|machine| !machine.is_unlimited) {
            let mut names = machine.resources.iter().flatten().map(|resource| &resource.0);
            if !names.any(|name| name == CORES || needed.contains(name)) {
                machine.slots.get_or_insert(1);
            }
        }
        Ok(())
    }

    fn adopt(&mut self, cluster: &Cluster) -> Result<()> {
        let columns = std::mem::take(&mut self.machine_names);
        self.machines.clear();
        let mut positions: Vec<_> = (0..cluster.machines.len()).collect();
        if columns.len() > 0 {
            // The table's durations are in the order of its columns.
            let (ours, theirs) = (columns.order(), cluster.names.order());
            if columns.arranged(&ours) != cluster.names.arranged(&theirs) {
                return Err(Error::new(format!(
                    "the table has a column for each machine, {}, but the cluster has {}; make them \
                     agree, or call the one column of times `duration`",
                    listed(columns.iter()),
                    listed(cluster.names.iter())
                )));
            }
            ours.iter()
                .zip(theirs)
                .for_each(|(&column, at)| positions[column as usize] = at as usize);
        }
        for at in positions {
            self.add_machine(cluster.names.get(at), cluster.machines[at].clone())?;
        }
        let differs = |own: &&(String, _)| {
            cluster.budgets.iter().any(|other| other.0 == own.0 && other.1 != own.1)
        };
        if let Some((name, _)) = self.budgets.iter().find(differs) {
            return Err(Error::new(format!(
                "the file and the cluster give different amounts of the budget {name:?}; keep one"
            )));
        }
        for (own, given) in
            [(&mut self.shared, &cluster.shared), (&mut self.budgets, &cluster.budgets)]
        {
            own.retain(|(name, _)| given.iter().all(|other| other.0 != *name));
            own.extend(given.iter().cloned());
        }
        if self.setups.is_some() && cluster.setups.is_some() {
            return Err(Error::new("both the file and the cluster give set-up times; keep one"));
        }
        self.has_cluster_setups = self.setups.is_none();
        self.setups = self.setups.take().or_else(|| cluster.setups.clone());
        let own = self.unit.unwrap_or(Unit::SECOND);
        match cluster.unit.filter(|&unit| unit != own) {
            Some(unit) => Err(Error::new(format!(
                "the cluster counts time in {}, but the file in {}; make them agree",
                unit.symbol(),
                own.symbol()
            ))),
            None => Ok(()),
        }
    }
}
