"""What a `Model` is made of."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ._sources import Time


@dataclass(eq=False, repr=False)
class Part:
    owner: Parts
    name: str

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


@dataclass(eq=False, repr=False)
class Machine(Part):
    """Made by `Model.add_machine`."""

    keys: dict[str, Any]
    breaks: list[tuple[Time, Time]]
    setups: dict[str, dict[str, Time]] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Resource(Part):
    """Made by `Model.add_renewable` and `Model.add_consumable`."""

    capacity: float
    is_renewable: bool


@dataclass(eq=False, repr=False)
class Job(Part):
    """Made by `Model.add_job`."""

    weight: float
    release_date: Time | None
    deadline: Time | None
    due_date: Time | None


@dataclass(eq=False)
class Mode:
    """Made by `Model.add_mode`."""

    machine: Machine | None
    duration: Time
    keys: dict[str, Any]


@dataclass(eq=False, repr=False)
class Task(Part):
    """Made by `Model.add_task`."""

    keys: dict[str, Any]
    job: Job | None
    earliest_start: Time | None
    latest_end: Time | None
    modes: list[Mode] = field(default_factory=list)
    after: list[str | dict[str, Any]] = field(default_factory=list)
    successors: list[Task] = field(default_factory=list)
    is_own_family: bool = False


@dataclass
class Parts:
    keys: dict[str, Any]
    machines: list[Machine] = field(default_factory=list)
    resources: list[Resource] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
