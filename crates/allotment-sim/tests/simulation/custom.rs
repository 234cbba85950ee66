//! What a user's policy can and cannot do.

use std::cmp::Reverse;

use allotment_sim::{
    Cluster, Job, Machines, Policies, Policy, Run, SimError, Simulation, Slot, Time,
};

use crate::common::{one_machine, records, replay, site};

type Step = fn(&mut Vec<Job>, &mut Cluster, Slot) -> Result<(), SimError>;

/// Takes this step at each decision, with the grid's first slot.
struct Scripted(Vec<Job>, Step);

impl Policy for Scripted {
    fn enqueue(&mut self, job: Job) {
        self.0.push(job);
    }

    fn decide(&mut self, cluster: &mut Cluster) -> Result<(), SimError> {
        let first = cluster.slots().next().unwrap();
        self.1(&mut self.0, cluster, first)
    }
}

fn run_with(simulation: &Simulation, step: Step) -> Result<Run, String> {
    let policies = Policies::new().with("mine", move |_| Scripted(Vec::new(), step));
    let comparison = simulation.compare(&policies, ["mine"]).map_err(|error| error.to_string());
    Ok(comparison?.runs.remove(0))
}

fn start_all(jobs: &mut Vec<Job>, cluster: &mut Cluster, slot: Slot) -> Result<(), SimError> {
    jobs.drain(..).try_for_each(|job| cluster.start(job, slot))
}

#[test]
fn a_busy_or_absent_slot_is_refused() {
    let expected = "policy `mine` at time 1: slot 0 is not idle: it is busy or away";
    assert_eq!(run_with(&one_machine(&[(0.0, 5.0), (1.0, 5.0)]), start_all).unwrap_err(), expected);
    let absent = replay([site([Machines::new(1).with_window(9.0, None)])], records(&[(1.0, 1.0)]));
    assert_eq!(run_with(&absent, start_all).unwrap_err(), expected);
}

#[test]
fn bad_arguments_are_refused() {
    let jobs = one_machine(&[(0.0, 5.0)]);
    let error =
        run_with(&jobs, |jobs, cluster, slot| cluster.start_for(jobs.remove(0), slot, Time::ZERO));
    assert!(error.unwrap_err().ends_with("a quantum must be above zero"));
    let error = run_with(&jobs, |_, cluster, slot| cluster.prepare(slot, 1));
    assert!(error.unwrap_err().ends_with("there is no tenant 1"));
}

#[test]
fn a_policy_can_prepare_a_slot_and_wait() {
    let machine = site([Machines::new(1).with_switch_time(5.0).with_window(0.0, 50.0)]);
    let run = run_with(&replay([machine], records(&[(0.0, 1.0)])), |jobs, cluster, slot| {
        if cluster.now() == Time::ZERO {
            cluster.wake_at(Time::new(3.0));
            return cluster.prepare(slot, 0);
        }
        let Some(job) = jobs.pop() else { return Ok(()) };
        assert_eq!(cluster.predicted_time(&job, slot), Some(Time::new(3.0)));
        assert_eq!((cluster.leaves_at(slot), cluster.site(slot)), (Some(Time::new(50.0)), Some(0)));
        cluster.start(job, slot)?;
        assert_eq!(cluster.expected_free(slot), Some(Time::new(6.0)));
        assert_eq!(cluster.idle_slots().count(), 0);
        Ok(())
    });
    assert_eq!(run.unwrap().makespan, Some(6.0));
}

#[test]
fn jobs_that_a_policy_drops_or_forgets_are_counted() {
    let run = run_with(&one_machine(&[(0.0, 1.0); 3]), |jobs, cluster, _| {
        jobs.drain(..).take(1).try_for_each(|job| cluster.drop_job(job))
    });
    let figures = run.unwrap().figures;
    assert_eq!((figures.submitted, figures.dropped, figures.waiting), (3, 1, 2));
}

#[test]
fn a_policy_that_only_asks_to_be_woken_is_stopped() {
    let error = run_with(&one_machine(&[(0.0, 1.0)]), |_, cluster, _| {
        cluster.wake_at(Time::ZERO);
        Ok(())
    });
    assert!(error.unwrap_err().contains("the policy starts no job"));
}

#[test]
fn a_priority_replaces_a_policy_of_its_name() {
    let policies = Policies::new().with_priority("fcfs", |job| Reverse(job.number()));
    let comparison = one_machine(&[(0.0, 8.0), (0.0, 2.0)]).compare(&policies, ["fcfs"]).unwrap();
    assert_eq!(comparison.runs[0].figures.max_wait, Some(2.0));
    assert_eq!(policies.names().count(), Policies::new().names().count());
}
