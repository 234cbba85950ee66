"""Writes a `Model` as problem JSON."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeAlias

from ._errors import InputError
from ._parts import Job, Machine, Parts, Task
from ._sources import Time, seconds_in

# Where a task runs that needs no machine. It has no limit on slots.
NO_MACHINE = "(none)"
# The tag of the real machines, which keeps a task with `work` off the other.
REAL = "(machine)"

Entry: TypeAlias = dict[str, Any]
Number: TypeAlias = Callable[[Time], float]


def to_problem(parts: Parts) -> Entry:
    unit = seconds_in(parts.keys.get("unit", "s"))

    def number(time: Time) -> float:
        return time.total_seconds() / unit if isinstance(time, timedelta) else time

    objective = parts.keys.get("objective", "makespan")
    entries = {task: _task(task, objective, number) for task in parts.tasks}
    members = defaultdict(list)
    for task in parts.tasks:
        members[task.job].append(task)
    ends = [_count_end(job, tasks, entries, objective) for job, tasks in members.items() if job]
    tasks = parts.tasks
    has_extra = not parts.machines or any(ends) or any(not mode.machine for task in tasks for mode in task.modes)

    columns: list[Machine | None] = [*parts.machines, *[None] * has_extra]
    machines = [_machine(machine, number) for machine in parts.machines]
    for task, entry in entries.items():
        entry.update(_modes(task, columns))
    if has_extra and machines and (anywhere := [entries[task] for task in tasks if not task.modes]):
        for key, tagged in [("tags", machines), ("requires", anywhere)]:
            for entry in tagged:
                entry[key] = [*entry.get(key, ()), REAL]
    # An empty table of set-ups replaces the model's, which a machine without a limit on slots could not take.
    extra: Entry = {"name": NO_MACHINE, "resources": {}} | ({"setups": {}} if "setups" in parts.keys else {})
    jobs = [*entries.values(), *({**end, "durations": [None] * len(machines) + [0]} for end in ends if end)]

    problem = {**parts.keys, "machines": machines + [extra] * has_extra, "jobs": jobs}
    for resource in parts.resources:
        key = "resources" if resource.is_renewable else "budgets"
        problem[key] = {**problem.get(key, {}), resource.name: resource.capacity}
    return problem


def _machine(machine: Machine, number: Number) -> Entry:
    entry = {"name": machine.name, **machine.keys}
    if machine.setups:
        given = entry.get("setups", machine.owner.keys.get("setups", {}))
        entry["setups"] = given | {family: given.get(family, {}) | row for family, row in machine.setups.items()}
    if machine.breaks:
        if "windows" in entry:
            raise InputError(f"machine {machine.name!r}: give it either breaks or windows")
        windows: list[Entry] = []
        opens: float = 0
        for start, end in ((number(start), number(end)) for start, end in machine.breaks):
            if end <= start:
                raise InputError(f"machine {machine.name!r}: the break from {start} to {end} must end after it starts")
            windows += [{"from": opens, "until": start}] * (start > opens)
            opens = max(opens, end)
        entry["windows"] = [*windows, {"from": opens}]
    return entry


def _task(task: Task, objective: str, number: Number) -> Entry:
    entry, job = {"name": task.name, **task.keys}, task.job
    if task.is_own_family:
        entry["family"] = task.name
    if task.after:
        entry["after"] = [*entry.get("after", ()), *task.after]
    releases = [entry.get("release"), task.earliest_start, job.release_date if job else None]
    if release := max((number(time) for time in releases if time is not None), default=0):
        entry["release"] = release
    if deadlines := [time for time in (task.latest_end, job.deadline if job else None) if time is not None]:
        if objective == "tardiness":
            raise InputError(f"task {task.name!r}: under tardiness a job may be late, so it takes only a due date")
        entry["deadline"] = min(map(number, [*deadlines, entry.get("deadline", deadlines[0])]))
    if job:
        if "weight" in entry:
            raise InputError(f"task {task.name!r}: its weight is that of job {job.name!r}")
        entry["weight"] = job.weight if objective == "makespan" else 0
    return entry


def _count_end(job: Job, tasks: list[Task], entries: dict[Task, Entry], objective: str) -> Entry | None:
    """Puts a job's weight on its last task. If no task can stand for the job, returns one of no duration that does."""
    if objective == "makespan":
        return None
    last = [entries[task] for task in tasks if all(later.job is not job for later in task.successors)]
    counted: Entry = {"weight": job.weight}
    if objective == "tardiness" and job.due_date is not None:
        counted["deadline"] = job.due_date
    # Flow time runs from the release of the task that is counted.
    if len(last) == 1 and (objective == "tardiness" or last[0].get("release", 0) == (job.release_date or 0)):
        last[0].update(counted)
        return None
    after = [entry["name"] for entry in last]
    return {"name": f"end of {job.name}", "after": after, "release": job.release_date or 0, **counted}


def _modes(task: Task, columns: list[Machine | None]) -> Entry:
    """Modes that differ only in their machine are one row of durations, which the solver searches best."""
    modes = task.modes
    if not modes:
        return {}
    if clash := sorted(task.keys.keys() & {"work", "durations", "modes"}):
        raise InputError(f"task {task.name!r} has both `{clash[0]}` and a mode")
    durations = {mode.machine: mode.duration for mode in modes}
    keys = modes[0].keys
    if len(durations) == len(modes) and all(mode.keys == keys for mode in modes) and not keys.keys() & task.keys:
        return {"durations": [durations.get(column) for column in columns], **keys}
    rows = ([mode.duration if column is mode.machine else None for column in columns] for mode in modes)
    return {"modes": [{"durations": row, **mode.keys} for row, mode in zip(rows, modes, strict=True)]}
