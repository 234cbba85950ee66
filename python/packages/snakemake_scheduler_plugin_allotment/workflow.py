"""What is read from Snakemake beyond its scheduler interface. Without it, only knowledge of run times is lost."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

# Snakemake's own classes, which are not typed and have more than the interface shows.
Job: TypeAlias = Any
Dag: TypeAlias = Any
Amounts: TypeAlias = dict[str, int]
Sizes: TypeAlias = Mapping[Any, int | None]


def amounts(resources: Mapping[str, object]) -> Amounts:
    """The resources that are numbers, which Snakemake rounds to whole ones."""
    return {name: amount for name, amount in resources.items() if isinstance(amount, int)}


def members(job: Job) -> list[Job]:
    """The jobs of a group, or else the job itself."""
    jobs = getattr(job, "jobs", [job])
    # The interface has a method where Snakemake has a property.
    return list(jobs() if callable(jobs) else jobs)


def rule_name(job: Job) -> str:
    return str(job.rule.name) if hasattr(job, "rule") else "job"


def first_output(job: Job) -> Any:
    """The file by which a job is known from one run to the next, if it has any."""
    return next(iter(job.output), None)


def expected_resources(job: Job) -> Amounts:
    """The resources of a job whose inputs may not exist yet."""
    # Snakemake works `resources` out again once the job is ready, but would keep `scheduler_resources` for good.
    try:
        return amounts(job.resources if hasattr(job, "rule") else job.scheduler_resources)
    except Exception:  # noqa: BLE001 (a rule's own function may fail in any way without its input)
        return {"_cores": 1}


def finished_or_up_to_date(dag: Dag) -> list[Job]:
    if not hasattr(dag, "needrun"):
        return []
    return [job for job in dag.jobs if not dag.needrun(job) or dag.finished(job)]


def state_folder(dag: Dag) -> Path | None:
    """`.snakemake`, unless this process only runs jobs for another."""
    workflow = getattr(dag, "workflow", None)
    return Path(workflow.persistence.path) if workflow and workflow.is_main_process else None


@dataclass(frozen=True)
class Record:
    """Snakemake's record of the job that last made a file."""

    rule: str
    start: float
    seconds: float
    inputs: Iterable[str]

    def input_size(self) -> int | None:
        """The bytes that the job read, if its inputs are still as they were."""
        try:
            files = [os.stat(path) for path in self.inputs]
        except OSError:
            return None
        return sum(file.st_size for file in files) if all(file.st_mtime <= self.start for file in files) else None


def record(dag: Dag, output: Any) -> Record | None:
    """`output` is one of Snakemake's files, or the path of an earlier run's."""
    if output is None or not hasattr(dag, "workflow"):
        return None
    from snakemake.io import IOFile

    found = dag.workflow.persistence.metadata(IOFile(output) if type(output) is str else output)
    start, end = (found.get("starttime"), found.get("endtime")) if found else (None, None)
    # The end is the output's time stamp, which a job that copies or links may set back.
    if not start or not end or end < start or found.get("incomplete"):
        return None
    return Record(found.get("rule"), start, end - start, found.get("input") or [])
