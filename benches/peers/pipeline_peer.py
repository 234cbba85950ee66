"""CP-SAT through PyJobShop's model. Transfers, which that model lacks, are added to it."""

from math import ceil
from typing import Any

import pyjobshop  # type: ignore[import-untyped]
from pipeline_problems import Json
from pyjobshop.solvers.ortools import CPModel  # type: ignore[import-untyped]

OBJECTIVES = {
    "makespan": "weight_makespan",
    "response": "weight_total_flow_time",
    "tardiness": "weight_total_tardiness",
}


def durations(problem: Json, job: Json) -> dict[int, int]:
    """By machine, where the job can run."""
    found = {}
    for at, machine in enumerate(problem["machines"]):
        offered = problem.get("resources", {}) | machine.get("resources", {})
        duration = job["durations"][at] if "durations" in job else ceil(job["work"] / machine.get("speed", 1))
        has_room = all(need <= offered.get(name, 0) for name, need in job.get("needs", {}).items())
        if duration is not None and has_room and set(job.get("requires", [])) <= set(machine.get("tags", [])):
            found[at] = duration
    return found


def build(problem: Json) -> tuple[Any, list[dict[int, int]]]:
    """The model, and for each job the number of its mode on each machine."""
    model, objective = pyjobshop.Model(), problem.get("objective", "makespan")
    shared = {name: model.add_renewable(amount) for name, amount in problem.get("resources", {}).items()}
    slots, own = [], []
    for machine in problem["machines"]:
        limit = machine.get("slots", None if "resources" in machine else 1)
        slots.append([] if limit is None else [model.add_machine() if limit == 1 else model.add_renewable(limit)])
        own.append({name: model.add_renewable(amount) for name, amount in machine.get("resources", {}).items()})
    modes: list[dict[int, int]] = []
    for job in problem["jobs"]:
        release, due = job.get("release", 0), job.get("deadline", pyjobshop.MAX_VALUE)
        owner = None if objective == "makespan" else model.add_job(job.get("weight", 1), release, due_date=due)
        task = model.add_task(owner, release, latest_end=pyjobshop.MAX_VALUE if objective == "tardiness" else due)
        needs = {name: need for name, need in job.get("needs", {}).items() if need}
        modes.append({})
        for at, duration in durations(problem, job).items():
            modes[-1][at] = len(model.modes)
            resources = slots[at] + [(own[at] | shared)[name] for name in needs]
            demands = [int(isinstance(slot, pyjobshop.Renewable)) for slot in slots[at]] + list(needs.values())
            model.add_mode(task, resources, duration, demands)
    for job, before, _ in links(problem):
        model.add_end_before_start(model.tasks[before], model.tasks[job])
    model.set_objective(**{OBJECTIVES[objective]: 1})
    return model.data(), modes


def links(problem: Json) -> list[tuple[int, int, int]]:
    """Each job, its predecessor and the transfer."""
    number = {job["name"]: at for at, job in enumerate(problem["jobs"])}
    return [
        (at, number[link], 0) if isinstance(link, str) else (at, number[link["job"]], link.get("transfer", 0))
        for at, job in enumerate(problem["jobs"])
        for link in job.get("after", [])
    ]


def solve(problem: Json, start: Json, seconds: float) -> tuple[Json, float, bool] | None:
    """The schedule, its value and whether that is proved; None if CP-SAT has none by then, not even its start."""
    data, modes = build(problem)
    peer = CPModel(data)
    tasks, chosen = peer.variables.task_vars, peer.variables.mode_vars
    for job, before, transfer in links(problem):
        for machine, mode in modes[job].items() if transfer else []:
            elsewhere = [~chosen[modes[before][machine]]] if machine in modes[before] else []
            peer.model.add(tasks[job].start >= tasks[before].end + transfer).only_enforce_if([chosen[mode], *elsewhere])

    names = [machine["name"] for machine in problem["machines"]]
    entries = {entry["job"]: entry for entry in start["placed"]}
    hints = []
    for job, options in zip(problem["jobs"], modes):
        entry = entries[job["name"]]
        mode = options[names.index(entry["machine"])]
        hints.append(pyjobshop.ScheduledTask(mode, data.modes[mode].resources, entry["start"], entry["end"]))
    result = peer.solve(seconds, initial_solution=pyjobshop.Solution(data, hints))
    if not result.best.tasks:
        return None

    placed = []
    rows: dict[str, list[int]] = {name: [] for name in names}
    for task, job, options in sorted(
        zip(result.best.tasks, problem["jobs"], modes), key=lambda it: (it[0].start, it[0].end)
    ):
        machine = next(names[at] for at, mode in options.items() if mode == task.mode)
        ends = rows[machine]
        slot = next((row for row, end in enumerate(ends) if end <= task.start), len(ends))
        ends[slot : slot + 1] = [task.end]
        late = task.end > job.get("deadline", task.end)
        placed.append(
            {"job": job["name"], "machine": machine, "slot": slot, "start": task.start, "end": task.end, "late": late}
        )
    return {"placed": placed}, result.objective, result.status == pyjobshop.SolveStatus.OPTIMAL
