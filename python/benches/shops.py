"""Builds each model by the same calls in allotment and in PyJobShop, and solves both on one thread.

usage: shops.py SHOP.jsp PROJECT.sm [SECONDS...]
"""

import random
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any

import psplib
import pyjobshop

import allotment


def job_shop(path: Path, model: Any) -> None:
    size, *rows = [list(map(int, line.split())) for line in path.read_text().splitlines() if line.strip()]
    machines = [model.add_machine() for _ in range(size[1])]
    for row in rows:
        add_route(model, [machines[at] for at in row[::2]], row[1::2])


def project(path: Path, model: Any) -> None:
    found = psplib.parse(path)
    resources = [model.add_renewable(resource.capacity) for resource in found.resources]
    tasks = [model.add_task() for _ in found.activities]
    for task, activity in zip(tasks, found.activities, strict=True):
        model.add_mode(task, resources, activity.modes[0].duration, activity.modes[0].demands)
        for later in activity.successors:
            model.add_end_before_start(task, tasks[later])


def shop_with_setups(model: Any) -> None:
    """A flow shop of 20 orders on 5 machines, with times from 1 to 99 and set-ups from 1 to 49."""
    draw = random.Random(1)
    machines = [model.add_machine() for _ in range(5)]
    routes = [add_route(model, machines, [draw.randint(1, 99) for _ in machines]) for _ in range(20)]
    for stage, machine in enumerate(machines):
        for first, second in permutations(routes, 2):
            model.add_setup_time(machine, first[stage], second[stage], draw.randint(1, 49))


def add_route(model: Any, machines: list[Any], durations: list[int]) -> list[Any]:
    job = model.add_job()
    tasks = [model.add_task(job) for _ in machines]
    for task, machine, duration in zip(tasks, machines, durations, strict=True):
        model.add_mode(task, machine, duration)
    for first, second in pairwise(tasks):
        model.add_end_before_start(first, second)
    return tasks


def main(shop: str, activities: str, *limits: str) -> None:
    builders: dict[str, Callable[[Any], None]] = {
        Path(shop).stem: partial(job_shop, Path(shop)),
        Path(activities).stem: partial(project, Path(activities)),
        "set-ups": shop_with_setups,
    }
    for name, build in builders.items():
        ours, theirs = allotment.Model(), pyjobshop.Model()
        build(ours)
        build(theirs)
        for seconds in map(float, limits or ("1", "10")):
            result = ours.solve(time_limit=seconds)
            peer = theirs.solve(time_limit=seconds, display=False, num_workers=1)
            print(
                f"{name} at {seconds:g} s: allotment {result.makespan} (bound {result.lower_bound}),",
                f"PyJobShop {peer.objective:g} (bound {peer.lower_bound:g})",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
