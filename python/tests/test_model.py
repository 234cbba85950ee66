from datetime import timedelta
from itertools import pairwise

import pytest

from allotment import InputError, Model, check


def solved(model):
    result = model.solve(work_limit=3_000_000)
    assert check(model, result)
    return result


def shop(routes, **job_keys):
    model = Model()
    machines = [model.add_machine() for _ in range(3)]
    for at, route in enumerate(routes):
        job = model.add_job(**{key: values[at] for key, values in job_keys.items()})
        tasks = [model.add_task(job) for _ in route]
        for task, (machine, duration) in zip(tasks, route, strict=True):
            model.add_mode(task, machines[machine], duration)
        for first, second in pairwise(tasks):
            model.add_end_before_start(first, second)
    return model


def test_a_job_shop():
    routes = [[(0, 3), (1, 2), (2, 2)], [(0, 2), (2, 1), (1, 4)], [(1, 4), (2, 3)]]
    assert solved(shop(routes)).makespan == 11


def test_a_job_counts_once_in_a_sum():
    routes = [[(0, 3), (1, 2)], [(0, 1), (1, 1)]]
    model = shop(routes, weight=[1, 2], release_date=[0, 1], due_date=[5, 3])
    model.set_objective(weight_total_flow_time=1)
    # The heavy job runs from 1 to 3, and the other then ends at 7.
    assert solved(model).objective_value == 2 * 2 + 7
    model.set_objective(weight_total_tardiness=1)
    assert solved(model).objective_value == 2


def test_a_job_with_several_last_tasks_ends_with_the_latest():
    model = Model()
    job = model.add_job(weight=3)
    for duration in (2, 5):
        model.add_mode(model.add_task(job), model.add_machine(), duration)
    model.set_objective(weight_total_flow_time=1)
    assert solved(model).objective_value == 15


def test_a_project_with_modes_and_a_budget():
    model = Model()
    workers, money = model.add_renewable(3), model.add_consumable(7)
    for _ in range(2):
        task = model.add_task()
        model.add_mode(task, [workers, money], 10, [1, 2])
        model.add_mode(task, [workers, money], 4, [2, 5])
    model.add_end_before_start(*model.tasks, delay=1)
    result = solved(model)
    assert (result.makespan, sorted(row["mode"] for row in result.placed)) == (15, [0, 1])


def test_set_ups_between_tasks_and_between_families():
    model = Model()
    press, tasks = model.add_machine(), [model.add_task() for _ in range(3)]
    for at, task in enumerate(tasks):
        model.add_mode(task, press, 1)
        for other, later in enumerate(tasks):
            model.add_setup_time(press, task, later, 1 if other == at - 1 else 10)
    assert solved(model).to_pandas()["job"].tolist() == ["t2", "t1", "t0"]

    model = Model()
    press = model.add_machine(family="red")
    for family in ["blue", "red", "blue", "red"]:
        model.add_task(work=1, family=family)
    model.add_setup_time(press, "*", "*", timedelta(seconds=10))
    assert solved(model).makespan == 14


def test_breaks_and_tasks_that_need_no_machine():
    model = Model()
    model.add_machine(breaks=[(2, 5), (4, 6)], name="oven")
    bake, cool = model.add_task(work=3, name="bake"), model.add_task(name="cool")
    model.add_mode(cool, [], 4)
    model.add_end_before_start(bake, cool)
    result = solved(model)
    assert (result.by_job["bake"]["machine"], result.by_job["bake"]["start"], result.makespan) == ("oven", 6, 13)


def test_what_the_model_cannot_honour_is_refused():
    model = Model()
    task, machines = model.add_task(latest_end=5, name="cut"), [model.add_machine(), model.add_machine()]
    with pytest.raises(InputError, match="'cut': a mode takes one machine"):
        model.add_mode(task, machines, 1)
    with pytest.raises(InputError, match="another model"):
        model.add_mode(task, Model().add_machine(), 1)
    with pytest.raises(InputError, match="cannot be mixed"):
        model.set_objective(1, weight_total_tardiness=1)
    with pytest.raises(InputError, match="cut"):
        model.solve()
    model.set_objective(weight_total_tardiness=1)
    with pytest.raises(InputError, match="'cut': under tardiness"):
        model.problem()
