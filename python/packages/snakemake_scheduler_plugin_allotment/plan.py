"""The order in which the waiting jobs should start."""

from __future__ import annotations

import math
from collections import Counter
from graphlib import TopologicalSorter
from statistics import fmean
from typing import Any

import allotment

from . import workflow
from .run_times import RunTimes
from .step import Step, makespan
from .workflow import Amounts, Dag, Job, Sizes

# Up to this many jobs the solver orders them. A larger workflow keeps its resources busy in almost any order.
MOST_SOLVED_JOBS = 5000
# The search takes at most this share of the workflow's expected time, and at most this many seconds.
SEARCH_SHARE = 0.004
LONGEST_SEARCH = 2.0
LEAST_GAIN = 0.005


class Plan:
    """The steps of the jobs that have not started, and how much work they are."""

    def __init__(self, dag: Dag, jobs: list[Job], capacity: Amounts, times: RunTimes, sizes: Sizes) -> None:
        self._capacity, self._times = capacity, times
        self.steps = _steps(jobs, capacity)
        stated = {workflow.rule_name(job): step.stated for job, step in self.steps.items() if step.stated}
        times.learn(jobs, stated)
        self.readers = _readers_of_temporary_files(dag, jobs)
        self.rules = Counter(map(workflow.rule_name, jobs))
        # Without any run time, a search would only fit its order to the guesses.
        self.is_informed = bool(stated) or any(map(times.runs_of, self.rules))

        before = {job: [other for other in dag.job_dependencies(job) if other in self.steps] for job in jobs}
        order = list(TopologicalSorter(before).static_order())
        for job in order:
            self._estimate(job, [self.steps[other] for other in before[job]], sizes)
        for step in map(self.steps.__getitem__, reversed(order)):
            step.lead = step.rank = step.seconds + max((later.rank for later in step.successors), default=0)
        self._seconds = sum(step.seconds for step in self.steps.values())
        self._work = {name: sum(it.seconds * it.needs.get(name, 0) for it in self.steps.values()) for name in capacity}

    def _estimate(self, job: Job, before: list[Step], sizes: Sizes) -> None:
        step, usual = self.steps[job], self._times.usual_size(workflow.rule_name(job))
        for earlier in before:
            earlier.successors.append(step)
        size: float | None
        if before:
            # Its input does not exist yet. A large sample stays large from step to step.
            step.growth = fmean(earlier.growth for earlier in before)
            size = usual and usual * step.growth
        else:
            size = input_size(job, sizes)
            step.growth = size / usual if size and usual else 1.0
        step.seconds = self._times.seconds(job, size, step.stated)

    def search(self) -> None:
        """Sets each lead from a schedule that is built backwards, in which every job starts as late as it may."""
        steps = list(self.steps.values())
        horizon = max(self.load(), *(step.rank for step in steps))
        names = {step: str(number) for number, step in enumerate(steps)}
        jobs: list[dict[str, Any]] = [
            {
                "name": name,
                "work": math.ceil(1000 * step.seconds),
                "needs": step.needs,
                "after": [names[later] for later in step.successors],
            }
            for step, name in names.items()
        ]
        # Only what a job states counts, whereas a machine's own `cores` would take one for each job.
        problem = {"resources": self._capacity, "machines": [{"name": "all", "resources": {}}], "jobs": jobs}
        result = allotment.solve(problem, time_limit=min(SEARCH_SHARE * horizon, LONGEST_SEARCH))
        ranks = {step: step.rank for step in steps}
        leads = ranks | {steps[int(row["job"])]: row["end"] / 1000 for row in result.placed}
        # Ranks bear wrong estimates better, so they stay unless the plan gains.
        if makespan(leads, self._capacity) < (1 - LEAST_GAIN) * makespan(ranks, self._capacity):
            for step, lead in leads.items():
                step.lead = lead

    def revise(self, job: Job, size: int) -> Step:
        """The step of a job that is ready, now that the size of its input is known."""
        step = self.steps[job]
        change = self._times.seconds(job, size, step.stated) - step.seconds
        self._add_work(step, change)
        step.seconds, step.rank, step.lead = step.seconds + change, step.rank + change, step.lead + change
        return step

    def start(self, job: Job) -> None:
        step = self.steps[job]
        self._add_work(step, -step.seconds)
        self.rules[workflow.rule_name(job)] -= 1

    def _add_work(self, step: Step, seconds: float) -> None:
        self._seconds += seconds
        for name, amount in step.needs.items():
            self._work[name] += seconds * amount

    def load(self) -> float:
        """For how long the waiting jobs fill the scarcest resource."""
        return max((work / self._capacity[name] for name, work in self._work.items()), default=0.0)

    def slack(self, rank: float) -> float:
        """How long a job of this rank can wait before its chain, rather than the load, decides the end."""
        load = self.load()
        # As in Graham's bound, a chain counts up to twice when jobs run side by side, and once when they do not.
        return load - rank * (2 - min(load / self._seconds, 1) if self._seconds > 0 else 1)


def input_size(job: Job, sizes: Sizes) -> int:
    return sum(sizes.get(file) or 0 for file in job.input)


def _readers_of_temporary_files(dag: Dag, jobs: list[Job]) -> Counter[Any]:
    # An input that is written as a plain path lacks the flag, which only the output has.
    makers = {maker for job in jobs for maker in dag.job_dependencies(job)}
    temporary = {file for maker in makers for file in maker.output if file.is_flagged("temp")}
    return Counter(file for job in jobs for file in job.input if file in temporary or file.is_flagged("temp"))


def _steps(jobs: list[Job], capacity: Amounts) -> dict[Job, Step]:
    steps: dict[Job, Step] = {}
    known: dict[object, tuple[Amounts, float | None]] = {}
    for job in jobs:
        # A rule's functions may be slow, so in a large workflow one job speaks for its rule.
        key = job if len(jobs) <= MOST_SOLVED_JOBS else workflow.rule_name(job)
        if key not in known:
            resources = workflow.expected_resources(job)
            needs = {name: min(resources[name], most) for name, most in capacity.items() if resources.get(name, 0) > 0}
            minutes = resources.get("runtime", 0)
            known[key] = needs, 60 * minutes if minutes > 0 else None
        steps[job] = Step(*known[key])
    return steps
