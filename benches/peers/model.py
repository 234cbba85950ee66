"""The integer model that both peers get.

A binary says that a job runs on a machine. For deadlines, each machine has a running sum of the
work that is due by each distinct time, which is exact because earliest deadline first is optimal on
one machine, and keeps the model linear in size.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum

from batch import Assignment, Batch


class Goal(Enum):
    MAKESPAN = "the least makespan"
    FIT = "every job on time"
    WEIGHT = "the most weight on time"


@dataclass(frozen=True)
class Column:
    upper: int
    cost: int
    start: int
    # The job and the machine of a binary. Other columns are times.
    pair: tuple[int, int] | None = None


@dataclass(frozen=True)
class Row:
    terms: list[tuple[int, int]]
    lower: int | None
    upper: int
    is_time: bool = True


@dataclass
class Model:
    """Minimises the columns' cost. `start` holds the values of a given assignment."""

    ticks_per_unit: int
    columns: list[Column] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def add(self, column: Column) -> int:
        self.columns.append(column)
        return len(self.columns) - 1

    def assignment(self, values: list[float], jobs: int) -> Assignment:
        chosen = dict(column.pair for column, value in zip(self.columns, values) if column.pair and value > 0.5)
        return [chosen.get(job) for job in range(jobs)]


def build(batch: Batch, goal: Goal, start: Assignment) -> Model:
    model = Model(10**batch.decimals)
    due_terms: list[dict[int | None, list[tuple[int, int]]]] = [defaultdict(list) for _ in batch.machines]
    for at, job in enumerate(batch.jobs):
        binaries = []
        for place, (machine, ticks) in enumerate(zip(batch.machines, job.durations, strict=True)):
            due = min((time for time in (job.deadline, machine.closes) if time is not None), default=None)
            if ticks is not None and (due is None or machine.opens + ticks <= due):
                cost = -job.weight if goal is Goal.WEIGHT else 0
                binaries.append(model.add(Column(1, cost, int(start[at] == place), (at, place))))
                due_terms[place][due].append((binaries[-1], ticks))
        model.rows.append(Row([(binary, 1) for binary in binaries], int(goal is not Goal.WEIGHT), 1, is_time=False))

    def at_start(terms: list[tuple[int, int]]) -> int:
        return sum(model.columns[column].start * factor for column, factor in terms)

    if goal is Goal.MAKESPAN:
        loads = [terms[None] for terms in due_terms]
        longest = max(sum(ticks for _, ticks in load) for load in loads)
        makespan = model.add(Column(longest, 1, max(map(at_start, loads))))
        model.rows += [Row([*load, (makespan, -1)], None, 0) for load in loads]
        return model
    for machine, by_due in zip(batch.machines, due_terms, strict=True):
        earlier: list[tuple[int, int]] = []
        for due in sorted(time for time in by_due if time is not None):
            terms = earlier + by_due[due]
            total = model.add(Column(due - machine.opens, 0, at_start(terms)))
            model.rows.append(Row([*terms, (total, -1)], 0, 0))
            earlier = [(total, 1)]
    return model
