import pickle
from datetime import timedelta

import pytest

from allotment import InputError, Planner, PlannerError


def started(planner, now):
    return {it.job: it for it in planner.dispatch(now).started}


def test_a_pipeline_is_planned_and_survives_a_restart_and_a_lost_machine():
    planner = Planner()
    planner.add_machine("small", resources={"cores": 4})
    planner.add_machine(2, resources={"cores": 8}, speed=2, tags="linux", windows=[(0, None)])
    planner.add_job("build", timedelta(minutes=1.5), needs={"cores": 8}, requires=["linux"])
    planner.add_job("test", {"small": 50, 2: 20})
    planner.add_job("never", 1, requires="mac")
    planner.add_dependency("test", "build", lag=5, transfer=7)
    plan = planner.replan(0, work_limit=1_000_000)
    assert (plan.makespan, list(plan.left_out)) == (70, ["never"])
    assert "mac" in plan.left_out["never"]
    planner.cancel("never")

    assert started(planner, 0)["build"].machine == 2
    planner = pickle.loads(pickle.dumps(planner))
    assert (planner.state("test"), "build" in planner.explain("test", 1).reason) == ("blocked", True)
    planner.finish("build")
    assert started(planner, 45) == {}
    assert started(planner, 50)["test"].end == 70
    assert planner.remove_machine(2) == ["test"]
    assert started(planner, 60)["test"].end == 110


def test_devices_tenants_and_preemption():
    planner = Planner("response")
    planner.add_machine("node", devices={"gpus": 2})
    planner.set_tenant("lab", limits={"gpus": 1})
    for job in ("a", "b"):
        planner.add_job(job, 100, needs={"gpus": 1}, tenant="lab", preemptible=True)
    [first] = started(planner, 0).values()
    assert first.nodes[0].devices == {"gpus": [0]}
    assert (planner.stats()["tenants"]["lab"]["running"], planner.stats()["waiting_since"]) == (1, 0)

    planner.add_job("urgent", needs={"gpus": 2}, priority=1)
    decided = planner.dispatch(1)
    assert ([it.job for it in decided.preempted], decided.started[0].job) == ([first.job], "urgent")
    with pytest.raises(PlannerError):
        planner.finish(first.job, first.attempt)


def test_a_bad_call_names_its_job_and_changes_nothing():
    planner = Planner()
    with pytest.raises(InputError, match='job "x": deadline: .*0 s or more'):
        planner.add_job("x", 1, deadline=-1)
    with pytest.raises(TypeError, match="dealine"):
        planner.add_job("x", 1, dealine=1)
    with pytest.raises(PlannerError, match='"x"'):
        planner.finish("x")
    assert planner.is_idle()
