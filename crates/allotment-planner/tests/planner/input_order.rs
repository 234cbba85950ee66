//! The order in which machines and jobs are added never changes a plan.

use std::collections::BTreeSet;

use allotment_planner::{Budget, Plan, Planner};
use proptest::prelude::*;

use crate::model::{Host, MACHINES, Task, host, task};
use crate::{secs, seeded};

/// A first plan, and one made after each machine has started a job.
fn plans(hosts: &[(u8, Host)], tasks: &[(u8, Task)]) -> [Plan<u8, u8>; 2] {
    let mut planner = Planner::new();
    hosts.iter().for_each(|(id, host)| planner.add_machine(*id, host.spec()).unwrap());
    tasks.iter().for_each(|(id, task)| planner.add_job(*id, task.spec()).unwrap());
    let first = planner.replan(secs(0), &Budget::work(200_000));
    for id in BTreeSet::from_iter(hosts.iter().map(|host| &host.0)) {
        planner.start_next(id, secs(0)).unwrap();
    }
    [first, planner.replan(secs(3), &Budget::work(200_000))]
}

fn shuffled<T: Clone + std::fmt::Debug>(
    item: impl Strategy<Value = T>,
    most: u8,
) -> impl Strategy<Value = Vec<(u8, T)>> {
    let items = prop::collection::vec(item, 1..=usize::from(most));
    items.prop_map(|items| (0..).zip(items).collect::<Vec<_>>()).prop_shuffle()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn shuffled_input_gives_the_same_plans(
        mut hosts in shuffled(host(), MACHINES),
        mut tasks in shuffled(task(), 40),
    ) {
        let of_shuffled = plans(&hosts, &tasks);
        hosts.sort_by_key(|entry| entry.0);
        tasks.sort_by_key(|entry| entry.0);
        prop_assert_eq!(plans(&hosts, &tasks), of_shuffled);
    }
}
