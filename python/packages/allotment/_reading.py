"""Reads a problem with the options that the program takes as flags."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, time
from functools import partial
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, runtime_checkable

from . import _native
from ._errors import InputError
from ._sources import Data, source

Objective: TypeAlias = Literal["makespan", "response", "tardiness"]


@runtime_checkable
class HasProblem(Protocol):
    """Such as a `Model`."""

    def problem(self) -> Mapping[str, Any]: ...


Problem: TypeAlias = "Data | HasProblem"


class ReadOptions(TypedDict, total=False):
    """What a problem may leave unsaid. Each is the program's flag of the same name."""

    machines: int | None
    cores: int | None
    memory: int | str | None
    cluster: Data | Sequence[Mapping[str, Any]] | None
    objective: Objective | None
    start: str | time | datetime | None
    input_format: str | None
    machine_columns: Sequence[str] | None
    ignore_columns: Sequence[str] | None
    sheet: str | None
    bandwidth: int | None
    history: Data | None


def read(problem: Problem, options: ReadOptions) -> _native.Batch:
    rest: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if unknown := sorted(options.keys() - ReadOptions.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    for key in ("machines", "cores"):
        if rest.get(key) == 0:
            raise InputError(f"{key}: expected 1 or more")
    # A table may have a column of any name.
    data = problem.problem() if isinstance(problem, HasProblem) and callable(problem.problem) else problem
    if "cluster" in rest:
        cluster = {"machines": rest["cluster"]} if isinstance(rest["cluster"], list | tuple) else rest["cluster"]
        if isinstance(cluster, Mapping) and isinstance(data, Mapping) and "unit" in data:
            cluster = {"unit": data["unit"], **cluster}
        rest["cluster"] = source(cluster).read_and_warn(_native.Cluster)
    if "history" in rest:
        rest["history"] = source(rest["history"]).read_and_warn(_native.History)
    if isinstance(rest.get("start"), time | datetime):
        rest["start"] = rest["start"].isoformat(timespec="seconds")
    if "memory" in rest:
        rest["memory"] = str(rest["memory"])
    return source(data).read_and_warn(partial(_native.Batch, **rest))
