"""What the native classes take and return. They pass the fields in this order."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeAlias, TypedDict

Id: TypeAlias = str | int


def plain(text: str) -> Any:
    """JSON that the library wrote, with its `Duration`s in seconds."""
    return json.loads(text, object_hook=lambda it: it["secs"] + it["nanos"] / 1e9 if [*it] == ["secs", "nanos"] else it)


class MachineSpec(TypedDict, total=False):
    """The keywords of `Planner.add_machine`."""

    slots: int | None
    speed: float | None
    resources: Mapping[str, int] | None
    devices: Mapping[str, int] | None
    tags: Iterable[str] | None
    windows: Sequence[tuple[float | timedelta, float | timedelta | None]] | None
    setup: float | timedelta | None
    family: str | None


class JobSpec(TypedDict, total=False):
    """The keywords of `Planner.add_job`."""

    deadline: float | timedelta | None
    soft_deadline: float | timedelta | None
    release: float | timedelta | None
    time_limit: float | timedelta | None
    weight: int | None
    priority: int | None
    needs: Mapping[str, int] | None
    fractions: Mapping[str, float] | None
    requires: Iterable[str] | None
    nodes: int | None
    tenant: str | None
    group: str | None
    family: str | None
    kind: str | None
    preemptible: bool | None


@dataclass(frozen=True, slots=True)
class Node:
    """One of a job's machines."""

    machine: Id
    slot: int
    devices: dict[str, list[int]]
    """By kind, the numbers of the devices that the job has there."""


@dataclass(frozen=True, slots=True)
class Assignment:
    """Where and when a job runs, or is planned to."""

    job: Id
    machine: Id
    slot: int
    start: float
    end: float
    setup: float
    """The time that its slot needs to change family."""
    running: bool
    late: bool
    attempt: int
    """The number to report with; 0 if the job has not started."""
    nodes: list[Node]


@dataclass(frozen=True, slots=True)
class Dispatch:
    """What to do now."""

    started: list[Assignment]
    preempted: list[Assignment]
    """Stop these before you run the others."""
    left_out: dict[Id, str]
    """Why each job cannot start as things are. It stays until you cancel it."""
    next_call: float | None
    """When to call again if nothing happens before then."""


@dataclass(frozen=True, slots=True)
class Plan:
    """A verified plan of the jobs that run and wait."""

    status: Literal["optimal", "feasible", "infeasible", "unknown"]
    makespan: float
    lower_bound: float | None
    sum: float | None
    """The value of the objective response or tardiness."""
    sum_bound: float | None
    assignments: list[Assignment]
    left_out: dict[Id, str]
    conflict: list[Id] | None
    """Jobs that are proved not to fit together."""


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a job waits."""

    reason: str
    expected_start: float | None
    jobs_ahead: int


@dataclass(frozen=True, slots=True)
class Estimate:
    """A predicted run time: a lognormal distribution, in the unit of the durations learned."""

    mean: float
    """The one to plan with."""
    median: float
    p90: float
    """Nine runs in ten are shorter."""
    cv: float
    """The standard deviation over the mean."""
    runs: int
    """The runs of this kind behind it. With 0, it is a guess from the other kinds."""
