"""What `solve` and `check` return."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, NotRequired, TypedDict, TypeVar

from . import _native
from ._errors import InputError
from ._reading import Objective

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")


class Placed(TypedDict):
    """Where and when a job runs."""

    job: str
    machine: str
    slot: int
    start: float
    end: float
    mode: NotRequired[int]
    late: NotRequired[bool]
    start_clock: NotRequired[str]
    end_clock: NotRequired[str]


class Unplaced(TypedDict):
    """A job that is left out, and why."""

    job: str
    reason: str


class _Key(Generic[T]):
    """A key of schedule JSON as an attribute. Where the schedule lacks it, `otherwise` stands in."""

    def __init__(self, doc: str, otherwise: str | None = None) -> None:
        self.__doc__, self._otherwise = doc, otherwise

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Result | None, owner: type | None = None) -> T:
        value: Any = self if result is None else result.get(self._name, result.get(self._otherwise or self._name))
        return value  # type: ignore[no-any-return]


class Result(Mapping[str, Any]):
    """A verified schedule. The keys of schedule JSON are its attributes, and its keys as a mapping.

    Times are numbers in the problem's unit. In a notebook it shows as a Gantt chart.
    """

    version = _Key[int]("The version of schedule JSON.")
    status = _Key[Literal["optimal", "feasible", "infeasible", "unknown"]]("What is known about the schedule.")
    makespan = _Key[float]("When the last job ends.")
    lower_bound = _Key[float | None]("No schedule with every job on time ends earlier.")
    objective_value = _Key[float]("The value of the objective.", "makespan")
    objective_bound = _Key[float | None]("No schedule with every job has a lower value.", "lower_bound")
    gap = _Key[float | None]("How far the value may be above the best, as a share of the bound.")
    on_time_weight = _Key[float]("The weight of the jobs that are on time.")
    weight_bound = _Key[float | None]("No schedule has more weight on time.")
    promise = _Key[float | None]("With a `confidence`, the time by which the batch ends with that chance.")
    confidence = _Key[float | None]("The chance with which the promise holds.")
    stop_reason = _Key[Literal["finished", "work_limit", "time_limit", "cancelled"]]("What ended the search.")
    solve_seconds = _Key[float]("How long the search took.")
    conflict = _Key[dict[str, Any] | None]("Jobs that are proved not to fit together, and the span they compete for.")
    placed = _Key[list[Placed]]("A row for each job that runs, in the order of the names.")
    unplaced = _Key[list[Unplaced]]("A row for each job that is left out.")
    certificates = _Key[list[dict[str, Any]] | None]("The proofs that `check` rechecks.")
    rests_on_prover = _Key[bool | None]("True if a claim rests on clause learning, which leaves no certificate.")

    def __init__(self, solution: _native.Solution) -> None:
        self._solution = solution

    @cached_property
    def _document(self) -> dict[str, Any]:
        return self.to_dict()

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._document)

    def __len__(self) -> int:
        return len(self._document)

    @property
    def objective(self) -> Objective:
        """What was minimised."""
        name: Objective = self.get("objective", "makespan")
        return name

    @property
    def reasons(self) -> dict[str, str]:
        """By name, why each job is left out."""
        return {row["job"]: row["reason"] for row in self.unplaced}

    @property
    def critical_path(self) -> list[str]:
        """The chain of jobs that ends last, in order. Independent jobs have none."""
        return self._solution.critical_path()

    @cached_property
    def by_job(self) -> dict[str, Placed]:
        """The rows of `placed`, by the job's name."""
        return {row["job"]: row for row in self.placed}

    def to_json(self) -> str:
        """Schedule JSON, as `allotment check` reads it."""
        return self._solution.render("json")

    def to_dict(self) -> dict[str, Any]:
        """Schedule JSON as a new dict. Unlike the result, it can be pickled."""
        return dict(json.loads(self.to_json()))

    def to_pandas(self) -> DataFrame:
        """The rows of `placed`, in the order of their starts."""
        import pandas

        rows = sorted(self.placed, key=lambda row: (row["start"], row["end"]))
        return pandas.DataFrame(rows, columns=None if rows else ["job", "machine", "slot", "start", "end"])

    def gantt(self) -> str:
        """The Gantt chart, as SVG."""
        return self._solution.render("svg")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the schedule (`.json`, `.csv`) or its chart (`.svg`, `.html`). A file is replaced whole or not at all."""
        kind = Path(path).suffix.lower().lstrip(".")
        if kind not in ("json", "csv", "svg", "html"):
            raise InputError(f"{os.fspath(path)}: expected a name that ends in .json, .csv, .svg or .html")
        self._solution.save(os.fspath(path), kind)

    def _repr_svg_(self) -> str:
        return self.gantt()

    def __repr__(self) -> str:
        bound = "" if self.objective_bound is None else f", bound {self.objective_bound}"
        left_out = f", {len(self.unplaced)} left out" if self.unplaced else ""
        value = f"{self.objective} {self.objective_value}"
        return f"<Result {self.status}: {value}{bound}, {len(self.placed)} placed{left_out}>"


@dataclass(frozen=True)
class Verdict:
    """What `check` found. It is true if the schedule is valid."""

    valid: bool
    violations: list[str]
    """A sentence for each broken rule."""
    certificates_checked: int
    bound_proved: bool
    """Whether the certificates prove every bound and the status that the schedule states."""
    rests_on_prover: bool
    """Whether the schedule says that such a claim rests on clause learning, which leaves no certificate."""

    def __bool__(self) -> bool:
        return self.valid
