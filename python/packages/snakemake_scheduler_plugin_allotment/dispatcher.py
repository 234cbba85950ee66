"""Follows a run of Snakemake from one decision to the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import count
from time import monotonic

from . import workflow
from .plan import MOST_SOLVED_JOBS, Plan, input_size
from .ready import Entry, ReadyJobs
from .run_times import RunTimes
from .workflow import Amounts, Dag, Job, Sizes

# Snakemake's limit on starts in a span of time. Jobs need it to start, but do not hold it.
START_RATE = "_job_count"
# Snakemake gives a resource without a limit the largest integer.
UNLIMITED = 1e15
# A plan that is merely better waits until planning has taken less than this share of the run.
PLANNING_SHARE = 0.01


class Dispatcher:
    """Plans when it must or has learned more, and otherwise only takes jobs off the head of the queue."""

    def __init__(self, dag: Dag) -> None:
        self._dag = dag
        self._times = RunTimes(dag)
        self._began, self._planning = monotonic(), 0.0
        self._plan: Plan | None = None
        self._known: set[Job] = set()
        self._capacity: Amounts = {}
        self._ready = ReadyJobs()
        self._running: dict[Job, Entry] = {}
        # By rule, the jobs that have ended since the last plan.
        self._news: Counter[str] = Counter()
        self._arrivals = count()

    def forget_plan(self) -> None:
        self._plan = None

    def select(
        self, selectable: Collection[Job], remaining: Collection[Job], available: Mapping[str, object], sizes: Sizes
    ) -> list[Job]:
        offered = selectable if isinstance(selectable, set) else set(selectable)
        free = workflow.amounts(available)
        self._note_ends(offered)
        self._capacity = {name: max(amount, self._capacity.get(name, 0)) for name, amount in free.items()}
        plan = self._plan
        new = offered - self._ready.jobs
        # A checkpoint shows as jobs that the plan lacks.
        if not (plan and self._known.issuperset(remaining) and _covers(plan, new)) or self._has_learned(plan):
            plan, new = self._replan(offered, remaining, sizes), offered
        self._ready.add([self._entry(job, plan, sizes) for job in new])

        chosen = self._ready.choose(offered, tuple(free.values()), self._running.values(), plan, monotonic())
        for entry in chosen:
            self._ready.remove(entry)
            self._running[entry.job] = entry
        started = [job for entry in chosen for job in workflow.members(entry.job)]
        for job in started:
            plan.start(job)
        outputs = [(job, workflow.first_output(job), input_size(job, sizes)) for job in started]
        self._times.log.add((workflow.rule_name(job), str(out), size) for job, out, size in outputs if out and size)
        return [entry.job for entry in chosen]

    def _note_ends(self, offered: set[Job]) -> None:
        for job in list(self._running):
            members = workflow.members(job)
            if job in offered:
                # It failed, and will be tried again.
                del self._running[job]
            elif all(map(self._dag.finished, members)):
                del self._running[job]
                for member in members:
                    self._times.has_ended(member)
                    self._news[workflow.rule_name(member)] += 1

    def _has_learned(self, plan: Plan) -> bool:
        """Whether the known runs of a rule that still has jobs have doubled, and there is time to plan."""
        if len(plan.steps) > MOST_SOLVED_JOBS or not self._has_time():
            return False
        return any(plan.rules[rule] > 0 and ended >= self._times.runs_of(rule) for rule, ended in self._news.items())

    def _has_time(self) -> bool:
        return self._planning <= PLANNING_SHARE * (monotonic() - self._began)

    def _replan(self, offered: set[Job], remaining: Collection[Job], sizes: Sizes) -> Plan:
        began, has_time = monotonic(), self._has_time()
        # Snakemake counts the jobs of a running group as remaining.
        running = {member for job in self._running for member in workflow.members(job)}
        ready = [member for job in offered for member in workflow.members(job)]
        jobs = [job for job in dict.fromkeys([*remaining, *ready]) if job not in running]
        limits = {name: most for name, most in self._capacity.items() if name != START_RATE and 0 < most < UNLIMITED}
        plan = self._plan = Plan(self._dag, jobs, limits, self._times, sizes)
        if plan.is_informed and has_time and limits and 1 < len(jobs) <= MOST_SOLVED_JOBS:
            plan.search()
        self._known, self._ready, self._news = {*jobs, *running}, ReadyJobs(), Counter()
        self._planning += monotonic() - began
        return plan

    def _entry(self, job: Job, plan: Plan, sizes: Sizes) -> Entry:
        steps = [plan.revise(member, input_size(member, sizes)) for member in workflow.members(job)]
        rank, lead = max(step.rank for step in steps), max(step.lead for step in steps)
        seconds = rank - min(step.rank - step.seconds for step in steps)
        temporary = [file for file in job.input if file in plan.readers]
        frees = sum(max(sizes.get(file) or 0, 1) / plan.readers[file] for file in temporary)
        resources, priority = job.scheduler_resources, job.priority
        needs = tuple(resources.get(name, 0) for name in self._capacity)
        place = -priority, -lead, -input_size(job, sizes), next(self._arrivals)
        return Entry(job, needs, priority, seconds, rank, frees, place)


def _covers(plan: Plan, jobs: set[Job]) -> bool:
    return all(member in plan.steps for job in jobs for member in workflow.members(job))
