"""The jobs that could start, and the choice among them."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import add, attrgetter, le, sub

from .plan import Plan
from .workflow import Job

# Run times are estimates, so ranks within this share of each other count as equal.
TOLERANCE = 0.05
# This many jobs at the head of each order are compared with each other.
HEAD = 500

# An amount of each resource, in the order of Snakemake's free resources.
Vector = tuple[float, ...]


@dataclass(slots=True, eq=False)
class Entry:
    """A job, or a group of jobs that start as one."""

    job: Job
    needs: Vector
    priority: float
    seconds: float
    rank: float
    # Its share of the temporary files that it reads, in bytes.
    frees: float
    # The lowest starts first.
    place: tuple[float, ...]
    end: float = 0.0

    def place_by_space(self) -> tuple[float, ...]:
        return -self.priority, -self.frees, *self.place


_place = attrgetter("place")


class ReadyJobs:
    """Kept in order from one decision to the next, so that a decision reads only their head."""

    def __init__(self) -> None:
        self.jobs: set[Job] = set()
        self._by_place: list[Entry] = []
        self._by_space: list[Entry] = []
        # No job needs less than this of any resource.
        self._least: Vector = ()

    def add(self, entries: list[Entry]) -> None:
        self.jobs.update(entry.job for entry in entries)
        if entries:
            needs = {entry.needs for entry in entries} | {self._least or entries[0].needs}
            self._least = tuple(map(min, zip(*needs, strict=True)))
        _insert(self._by_place, entries, _place)
        _insert(self._by_space, [entry for entry in entries if entry.frees], Entry.place_by_space)

    def remove(self, entry: Entry) -> None:
        self.jobs.remove(entry.job)
        del self._by_place[bisect_left(self._by_place, entry.place, key=_place)]
        if entry.frees:
            del self._by_space[bisect_left(self._by_space, entry.place_by_space(), key=Entry.place_by_space)]

    def choose(
        self, offered: Container[Job], free: Vector, running: Collection[Entry], plan: Plan, now: float
    ) -> list[Entry]:
        """Takes jobs in order while they fit. The first urgent one that does not gets a reservation."""
        chosen: dict[Entry, None] = {}
        reservation: tuple[float, Vector] | None = None
        may_reserve = plan.is_informed
        for entry in chain(self._freeing_first(offered, plan), self._by_place):
            if not all(map(le, entry.needs, free)):
                if may_reserve and entry.job in offered and entry not in chosen:
                    may_reserve = False
                    if plan.slack(entry.rank) < 0:
                        reservation = _reserve(entry.needs, free, [*running, *chosen], now)
                continue
            if entry in chosen or entry.job not in offered:
                continue
            if reservation and now + entry.seconds > reservation[0]:
                if not all(map(le, entry.needs, reservation[1])):
                    continue
                reservation = reservation[0], tuple(map(sub, reservation[1], entry.needs))
            chosen[entry], entry.end, free = None, now + entry.seconds, tuple(map(sub, free, entry.needs))
            if not all(map(le, self._least, free)):
                break
        return list(chosen)

    def _freeing_first(self, offered: Container[Job], plan: Plan) -> Iterator[Entry]:
        """The jobs that free temporary files and can go first at no cost, those that free the most first."""
        head = list(islice((entry for entry in self._by_place if entry.job in offered), HEAD))
        if not head:
            return
        priority = head[0].priority
        rank = max(entry.rank for entry in head if entry.priority == priority)
        slack, tolerance = plan.slack(rank), TOLERANCE * rank
        for entry in islice((entry for entry in self._by_space if entry.job in offered), HEAD):
            if entry.priority == priority and min(entry.seconds - slack, rank - entry.rank) <= tolerance:
                yield entry


def _insert(order: list[Entry], new: list[Entry], key: Callable[[Entry], tuple[float, ...]]) -> None:
    if len(new) > HEAD:
        order[:] = sorted(order + new, key=key)
    else:
        for entry in new:
            insort(order, entry, key=key)


def _reserve(needs: Vector, free: Vector, running: Iterable[Entry], now: float) -> tuple[float, Vector] | None:
    """When enough running jobs should have ended, and what the reserved job leaves free then."""
    # A job that has overrun is expected to take as long again, so a hung one holds nothing back for long.
    for end, held in sorted((now + abs(entry.end - now), entry.needs) for entry in running):
        free = tuple(map(add, free, held))
        if all(map(le, needs, free)):
            return end, tuple(map(sub, free, needs))
    return None
