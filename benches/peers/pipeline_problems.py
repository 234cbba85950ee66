"""Published and generated pipelines as problem JSON in whole numbers, which every contestant gets."""

import gzip
import json
import random
from math import ceil
from pathlib import Path
from typing import Any

import fjsplib  # type: ignore[import-untyped]
import psplib  # type: ignore[import-untyped]

Json = dict[str, Any]

# Workflows run on machines of these slots and speeds, in milliseconds, over 100 Mbit/s.
WORKFLOW_MACHINES = [(4, 1), (4, 1), (4, 1), (2, 2), (2, 2), (1, 4)]
BYTES_IN_A_MILLISECOND = 12_500
# Work is a multiple of the highest speed, so that durations are whole.
FASTEST = 4


def shop(machine_count: int, routes: list[list[list[tuple[int, int]]]]) -> Json:
    """Each route is a list of operations, and each of those a list of machines with durations."""
    jobs = [
        {
            "name": f"{route}/{step}",
            "durations": list(map(dict(options).get, range(machine_count))),
            "after": [f"{route}/{step - 1}"][:step],
        }
        for route, operations in enumerate(routes)
        for step, options in enumerate(operations)
    ]
    return {"machines": [{"name": str(at)} for at in range(machine_count)], "jobs": jobs}


def job_shop(path: Path) -> Json:
    size, *rows = [list(map(int, line.split())) for line in path.read_text().splitlines() if line.strip()]
    return shop(size[1], [[[pair] for pair in zip(row[::2], row[1::2])] for row in rows])


def project(path: Path) -> Json:
    found = psplib.parse(path)
    jobs = [
        {
            "name": str(at),
            "work": activity.modes[0].duration,
            "needs": {str(kind): need for kind, need in enumerate(activity.modes[0].demands)},
            "after": [str(other) for other, before in enumerate(found.activities) if at in before.successors],
        }
        for at, activity in enumerate(found.activities)
    ]
    resources = {str(kind): resource.capacity for kind, resource in enumerate(found.resources)}
    return {"machines": [{"name": "site", "resources": resources}], "jobs": jobs}


def workflow(run: Json) -> Json:
    size = {file["id"]: file["sizeInBytes"] for file in run["specification"]["files"]}
    written = {task["id"]: set(task.get("outputFiles", [])) for task in run["specification"]["tasks"]}
    ticks = {task["id"]: 1000 * task["runtimeInSeconds"] for task in run["execution"]["tasks"]}
    jobs = []
    for task in run["specification"]["tasks"]:
        read = task.get("inputFiles", [])
        passed = {parent: sum(map(size.__getitem__, written[parent].intersection(read))) for parent in task["parents"]}
        after = [{"job": job, "transfer": ceil(total / BYTES_IN_A_MILLISECOND)} for job, total in passed.items()]
        jobs.append({"name": task["id"], "work": FASTEST * (ceil(ticks[task["id"]] / FASTEST) or 1), "after": after})
    machines = [
        {"name": str(at), "slots": slots, "speed": speed} for at, (slots, speed) in enumerate(WORKFLOW_MACHINES)
    ]
    return {"machines": machines, "jobs": jobs}


def read(path: Path) -> Json:
    if path.suffix == ".fjs":
        found = fjsplib.read(path)
        return shop(found.num_machines, found.jobs)
    if path.suffix in (".jsp", ".sm"):
        return job_shop(path) if path.suffix == ".jsp" else project(path)
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        document: Json = json.load(file)
    return workflow(document["workflow"]) if "workflow" in document else document


def cluster(job_count: int, objective: str, seed: int) -> Json:
    """Fork-join pipelines on one machine for every 100 jobs, and at least three.

    Under a sum they arrive a quarter faster than the cores can serve them.
    """
    draw = random.Random(job_count + (seed << 32))
    shapes = [(32, 128, 1), (16, 64, 2), (8, 64, FASTEST)]
    machines: list[Json] = [
        {"name": str(at), "resources": {"cores": cores, "memory": memory}, "speed": speed}
        for at in range(max(3, job_count // 100))
        for cores, memory, speed in [shapes[at % len(shapes)]]
    ]
    capacity = sum(machine["speed"] * machine["resources"]["cores"] for machine in machines)
    jobs: list[Json] = []
    release = 0.0
    while len(jobs) < job_count:
        first, weight = len(jobs), draw.randint(1, 5)
        stage_before: list[Json] = []
        for width in [1, draw.randint(1, 4), 1][: draw.randint(1, 3)]:
            for _ in range(width):
                cores = 2 ** draw.randint(0, 4)
                needs = {"cores": cores, "memory": cores * draw.randint(1, 4), "database": int(draw.random() < 0.1)}
                after = [{"job": job["name"], "transfer": draw.randint(0, 20)} for job in stage_before]
                work = FASTEST * ceil(draw.expovariate(1 / 50))
                jobs.append({"name": str(len(jobs)), "work": work, "needs": needs, "after": after})
            stage_before = jobs[-width:]
        pipeline = jobs[first:]
        for job in pipeline if objective != "makespan" else []:
            job |= {"release": round(release), "weight": weight}
            if objective == "tardiness":
                job["deadline"] = round(release) + sum(other["work"] for other in pipeline) // 2
        release += sum(job["work"] * job["needs"]["cores"] for job in pipeline) / capacity / 1.25
    shared = {"database": len(machines)}
    return {"objective": objective, "resources": shared, "machines": machines, "jobs": jobs[:job_count]}
