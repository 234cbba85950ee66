"""The waiting jobs as a graph, and how long an order of them takes."""

from __future__ import annotations

from bisect import insort
from collections import Counter
from dataclasses import dataclass, field
from heapq import heappop, heappush

from .workflow import Amounts

# The simulation looks this far down the queue for a job that fits.
LOOK_AHEAD = 32


@dataclass(slots=True, eq=False)
class Step:
    """A waiting job, as the plan sees it."""

    needs: Amounts
    stated: float | None
    successors: list[Step] = field(default_factory=list)
    # The size of its input over what is usual for its rule.
    growth: float = 1.0
    seconds: float = 0.0
    # The longest chain of jobs from its start to the end.
    rank: float = 0.0
    # The time from its start to the end of the plan, which adds the waits for resources to the rank.
    lead: float = 0.0


def makespan(leads: dict[Step, float], capacity: Amounts) -> float:
    """When the last step ends, if each starts as soon as it fits, the one with the longest lead first."""
    blockers = Counter(later for step in leads for later in step.successors)
    ready = sorted((step for step in leads if not blockers[step]), key=leads.__getitem__)
    running: list[tuple[float, int, Step]] = []
    free, now, started = Counter(capacity), 0.0, 0
    while ready or running:
        at, misses = len(ready), 0
        while at and misses < LOOK_AHEAD:
            at -= 1
            if not running or all(amount <= free[name] for name, amount in ready[at].needs.items()):
                step, started = ready.pop(at), started + 1
                free.subtract(step.needs)
                heappush(running, (now + step.seconds, started, step))
            else:
                misses += 1
        now, _, step = heappop(running)
        free.update(step.needs)
        for later in step.successors:
            blockers[later] -= 1
            if not blockers[later]:
                insort(ready, later, key=leads.__getitem__)
    return now
