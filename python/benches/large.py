"""Times what grows with 100,000 jobs: passing them to `solve`, and a decision of each of Snakemake's schedulers."""

import logging
import random
import time
from typing import Any

from snakemake.io import AnnotatedString
from snakemake.scheduling import greedy, milp
from snakemake_interface_scheduler_plugins.tests import DummyDAG, DummyJob

import allotment
from snakemake_scheduler_plugin_allotment import Scheduler

JOBS = 100_000


def passing() -> None:
    draw = random.Random(1)
    jobs = [{"name": f"j{at}", "work": draw.randint(1, 1000), "weight": draw.randint(1, 5)} for at in range(JOBS)]
    began = time.perf_counter()
    result = allotment.solve({"jobs": jobs}, machines=100, work_limit=0)
    solved = time.perf_counter()
    search = result.solve_seconds
    print(f"solve: {solved - began - search:.2f} s beside a search of {search:.2f} s,", end=" ")
    print(f"and {time.perf_counter() - solved:.2f} s to get the rows")


def deciding(name: str, kind: Any, settings: Any, decisions: int) -> None:
    """All jobs are ready, and before each decision the jobs of the last one end."""
    draw, dag = random.Random(1), DummyDAG()
    jobs: list[Any] = [
        DummyJob(
            [AnnotatedString(f"{at}.in")],
            [AnnotatedString(f"{at}.out")],
            {"_cores": draw.choice([1, 2, 4]), "mem_mb": draw.randint(100, 8000), "runtime": draw.randint(1, 60)},
        )
        for at in range(JOBS)
    ]
    dag._jobs, dag._dependencies = jobs, {}
    sizes = {file: draw.randint(1, 10**9) for job in jobs for file in job.input}
    scheduler, ready, times = kind(dag, settings, logging.getLogger(name)), set(jobs), []
    for _ in range(decisions):
        remaining = list(ready)
        began = time.perf_counter()
        chosen = scheduler.select_jobs(ready, remaining, {"_cores": 16, "mem_mb": 32_000}, sizes)
        times.append(time.perf_counter() - began)
        ready.difference_update(chosen or ())
        dag._finished.update(chosen or ())
    print(
        f"{name}: the first decision {times[0]:.2f} s, the slowest of the next {decisions - 1} {max(times[1:]):.3f} s"
    )


if __name__ == "__main__":
    passing()
    deciding("allotment", Scheduler, None, 20)
    deciding("greedy", greedy.Scheduler, greedy.SchedulerSettings(), 2)
    deciding("ilp", milp.Scheduler, milp.SchedulerSettings(), 2)
