"""`solve`, `check` and `risk`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, Literal, NamedTuple, Unpack

from ._errors import InputError
from ._native import Batch
from ._reading import Problem, ReadOptions, read
from ._result import Result, Verdict
from ._sources import Data, Source, Time, source, warn


class Progress(NamedTuple):
    """The best schedule of a search so far."""

    makespan: float
    lower_bound: float
    unplaced: int
    seconds: float

    def __str__(self) -> str:
        rest = f"{self.unplaced} left out" if self.unplaced else f"lower bound {self.lower_bound:.12g}"
        return f"{self.seconds:.2f} s: makespan {self.makespan:.12g}, {rest}"


def solve(
    problem: Problem,
    *,
    time_limit: Time | None = None,
    work_limit: int | None = None,
    seed: int = 0,
    threads: int = 1,
    solver: str = "auto",
    warm_start: Data | None = None,
    move_cost: Time = 0,
    late: Literal["drop", "run"] = "drop",
    confidence: float | None = None,
    slowdown: float = 0,
    progress: bool | Callable[[Progress], object] = False,
    **options: Unpack[ReadOptions],
) -> Result:
    """Schedules a batch, verifies the schedule and proves how good it is.

    Other threads run meanwhile, and Ctrl-C raises `KeyboardInterrupt`.

    Args:
        problem: A dict in the form of problem JSON, a `Model`, a pandas table, or a file in any format that the
            program reads.
        time_limit: The longest search, in seconds. Without it, one seed gives one schedule.
        work_limit: The longest search, in units of about a nanosecond.
        seed: The seed of the search.
        threads: How many threads search.
        solver: The method, as for `--solver`.
        warm_start: An earlier result, or its JSON, to start from.
        move_cost: What a job must gain to leave its earlier machine, in the problem's unit.
        late: Whether jobs that cannot be on time are left out, or run after the others.
        confidence: Plan for the earliest end that holds with this chance, given each job's `cv`.
        slowdown: With `confidence`, the cv of one random factor on all jobs of a machine.
        progress: `True` prints each better schedule. A function is called with it, on this thread.
        options: What the problem leaves unsaid, such as `machines`, `cluster` or `history`: see `ReadOptions`.

    Raises:
        InputError: The problem or a setting is wrong. Jobs that do not fit are in the result's `unplaced`.
        OSError: A file cannot be read.
    """
    if late not in ("drop", "run"):
        raise InputError(f"late: expected 'drop' or 'run', found {late!r}")
    if slowdown and confidence is None:
        raise InputError("slowdown needs a confidence")
    if threads < 1:
        raise InputError(f"threads: expected 1 or more, found {threads}")
    batch = read(problem, options)
    report = partial(print, file=sys.stderr) if progress is True else progress
    solution = batch.solve(
        time_limit=time_limit,
        work_limit=work_limit,
        seed=seed,
        threads=threads,
        solver=solver,
        warm_start=None if warm_start is None else _schedule(warm_start, batch).read_and_warn(batch.warm_start),
        move_cost=_in_unit(move_cost, batch),
        runs_late_jobs=late == "run",
        confidence=confidence,
        slowdown=slowdown,
        progress=(lambda *figures: report(Progress(*figures))) if report else None,
    )
    warn(solution.warnings)
    return Result(solution)


def check(problem: Problem, schedule: Data, **options: Unpack[ReadOptions]) -> Verdict:
    """Checks a schedule against its problem in exact arithmetic, without trusting whoever made it.

    `schedule` is a `Result`, or schedule JSON as a dict or a file. The options are those of `solve`.
    """
    batch = read(problem, options)
    return Verdict(*_schedule(schedule, batch).read(batch.check))


def risk(
    problem: Problem,
    schedule: Data,
    *,
    confidence: float = 0.95,
    by: Time | None = None,
    slowdown: float = 0,
    samples: int | None = None,
    seed: int = 0,
    **options: Unpack[ReadOptions],
) -> dict[str, Any]:
    """Says when a schedule will be done, given uncertain run times: what `allotment risk --format json` prints.

    Its key `promise` is the time by which the batch ends with the chance `confidence`. With `by`, its key `chance` is
    the chance of ending by then. Run times vary by each job's `cv`, or as in the option `history`.
    """
    batch = read(problem, options)
    plan = _schedule(schedule, batch).read_and_warn(batch.schedule)
    limit = None if by is None else _in_unit(by, batch)
    return batch.risk(plan, confidence=confidence, by=limit, slowdown=slowdown, samples=samples, seed=seed)


def _schedule(schedule: Data, batch: Batch) -> Source:
    # A float may have lost the last digits of a time, and the result's own JSON has not.
    return source(schedule.to_json().encode() if isinstance(schedule, Result) else schedule, batch.seconds_per_unit)


def _in_unit(time: Time, batch: Batch) -> float:
    return time.total_seconds() / batch.seconds_per_unit if isinstance(time, timedelta) else time
