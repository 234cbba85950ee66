"""How long each job should take."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median
from typing import Any, NamedTuple

from allotment import Estimator

from . import workflow
from .size_log import RUNS_OF_A_RULE, SizeLog
from .workflow import Dag, Job

# Snakemake takes about this long to see that a job has ended and to start the next.
OVERHEAD = 0.03
# Reading a record takes a fraction of a millisecond. Past this many, only a sample of each rule's is read.
MOST_RECORDS = 5000
# A size in the log belongs to a run that Snakemake started within this many seconds.
LAUNCH_SECONDS = 600
SHORTEST = 0.001


class Run(NamedTuple):
    rule: str
    seconds: float
    size: int | None


class RunTimes:
    """Predicts from a job's own last run, else from its rule's runs, else from `runtime`."""

    def __init__(self, dag: Dag) -> None:
        self._dag = dag
        self.log = SizeLog(workflow.state_folder(dag))
        self._estimator = Estimator()
        self._runs: dict[str, Run] = {}
        self._looked_up: set[str] = set()
        self._by_rule: dict[str, list[Run]] = defaultdict(list)
        self._medians: dict[tuple[str, float | None], float] = {}
        self._usual_sizes: dict[str, float] = {}
        self._share_of_stated = 1.0
        self._guess = 1.0

    def learn(self, jobs: list[Job], stated: dict[str, float]) -> None:
        """Reads the records that bear on these jobs. `stated` has the seconds of the rules that give a `runtime`."""
        rules = {workflow.rule_name(job) for job in jobs}
        read: Counter[str] = Counter()
        own = RUNS_OF_A_RULE if len(jobs) > MOST_RECORDS else MOST_RECORDS
        logged = [(start.rule, start.output) for start in self.log.starts.values()]
        done = workflow.finished_or_up_to_date(self._dag)
        for outputs, most in [(_outputs(jobs), own), (logged, RUNS_OF_A_RULE), (_outputs(done), RUNS_OF_A_RULE)]:
            for rule, output in outputs:
                if rule in rules and read[rule] < most and str(output) not in self._looked_up:
                    read[rule] += 1
                    self._read(rule, output)
        self._medians.clear()
        sizes = {rule: [run.size for run in runs if run.size] for rule, runs in self._by_rule.items()}
        self._usual_sizes = {rule: median(known) for rule, known in sizes.items() if known}
        # People state a limit, far above the real time. Both kinds of figure must share a scale.
        usual = {rule: median(run.seconds for run in runs) for rule, runs in self._by_rule.items()}
        self._share_of_stated = median([usual[rule] / stated[rule] for rule in usual.keys() & stated.keys()] or [1.0])
        known = {rule: seconds * self._share_of_stated for rule, seconds in stated.items()} | usual
        self._guess = median(list(known.values()) or [1.0])

    def has_ended(self, job: Job) -> None:
        """The job has a new record, which `learn` will read."""
        self._looked_up.discard(str(workflow.first_output(job)))

    def runs_of(self, rule: str) -> int:
        return len(self._by_rule.get(rule, ()))

    def usual_size(self, rule: str) -> float | None:
        return self._usual_sizes.get(rule)

    def seconds(self, job: Job, size: float | None, stated: float | None) -> float:
        rule, output = workflow.rule_name(job), workflow.first_output(job)
        last = self._runs.get(str(output))
        if output is None:
            # Such as `all`, which only collects.
            return OVERHEAD + (stated or 0) * self._share_of_stated
        if last and size and last.size and size != last.size:
            return OVERHEAD + last.seconds * self._median(rule, size) / self._median(rule, last.size)
        if last:
            return OVERHEAD + last.seconds
        if self.runs_of(rule):
            return OVERHEAD + self._median(rule, size)
        return OVERHEAD + (stated * self._share_of_stated if stated else self._guess)

    def _read(self, rule: str, output: Any) -> None:
        self._looked_up.add(str(output))
        record = workflow.record(self._dag, output)
        if record is None or record.rule != rule:
            return
        start = self.log.starts.get(str(output))
        size = start.size if start and -1 < record.start - start.time < LAUNCH_SECONDS else record.input_size()
        run = self._runs[str(output)] = Run(rule, max(record.seconds, SHORTEST), size or None)
        self._by_rule[rule].append(run)
        self._estimator.learn(rule, run.seconds, size=run.size)

    def _median(self, rule: str, size: float | None) -> float:
        # Two digits are all that an estimate can use, and leave few to work out.
        key = rule, float(f"{size:.1e}") if size else None
        if key not in self._medians:
            estimate = self._estimator.estimate(rule, size=key[1])
            self._medians[key] = max(estimate.median if estimate else self._guess, SHORTEST)
        return self._medians[key]


def _outputs(jobs: Iterable[Job]) -> Iterable[tuple[str, Any]]:
    outputs = ((workflow.rule_name(job), workflow.first_output(job)) for job in jobs)
    return (pair for pair in outputs if pair[1] is not None)
