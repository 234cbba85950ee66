"""A batch in whole ticks, for machines with one slot and at most one window."""

import json
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

# Each job's machine, or None if it is left out.
Assignment = list[int | None]


@dataclass(frozen=True)
class Job:
    name: str
    durations: list[int | None]
    deadline: int | None = None
    weight: int = 1


@dataclass(frozen=True)
class Machine:
    name: str
    opens: int = 0
    closes: int | None = None


@dataclass(frozen=True)
class Batch:
    path: Path
    jobs: list[Job]
    machines: list[Machine]
    decimals: int = 0

    def ticks(self, time: Decimal | int) -> int:
        return int(Decimal(time).scaleb(self.decimals))

    def assignment(self, schedule: dict[str, Any]) -> Assignment:
        position = {machine.name: at for at, machine in enumerate(self.machines)}
        placed = {entry["job"]: position[entry["machine"]] for entry in schedule["placed"]}
        return [placed.get(job.name) for job in self.jobs]

    def schedule(self, assignment: Assignment) -> str:
        """The schedule file that runs each machine's jobs by deadline. It may be invalid."""
        clocks = [machine.opens for machine in self.machines]
        placed, unplaced, makespan = [], [], 0
        for job, at in sorted(zip(self.jobs, assignment, strict=True), key=lambda pair: pair[0].deadline or 0):
            if at is None:
                unplaced.append({"job": job.name, "reason": "left out by the peer"})
                continue
            start, clocks[at] = clocks[at], clocks[at] + (job.durations[at] or 0)
            makespan = max(makespan, clocks[at])
            place = {"job": job.name, "machine": self.machines[at].name, "slot": 0}
            placed.append(place | {"start": self.marked(start), "end": self.marked(clocks[at])})
        status = "unknown" if unplaced else "feasible"
        head = {"version": 1, "status": status, "makespan": self.marked(makespan), "lower_bound": 0}
        return json.dumps(head | {"placed": placed, "unplaced": unplaced}).replace('"<', "").replace('>"', "")

    def marked(self, ticks: int) -> str:
        """An exact decimal, marked so that its quotes can be taken off: json writes only floats."""
        return f"<{Decimal(ticks).scaleb(-self.decimals):f}>"


def read_etc(path: Path) -> Batch:
    header, body = path.read_text().split("\n", 1)
    machines = int(header.split()[1])
    cells = body.split()
    decimals = max(len(cell.partition(".")[2].rstrip("0")) for cell in cells)
    ticks: list[int | None] = [int(Decimal(cell).scaleb(decimals)) for cell in cells]
    jobs = [Job(f"j{at}", ticks[at * machines : (at + 1) * machines]) for at in range(len(ticks) // machines)]
    return Batch(path, jobs, [Machine(f"m{at}") for at in range(machines)], decimals)


def read_planted(path: Path) -> Batch:
    problem = json.loads(path.read_text())
    jobs = [Job(job["name"], job["durations"], job["deadline"], job.get("weight", 1)) for job in problem["jobs"]]
    windows = [(machine["name"], machine["windows"][0]) for machine in problem["machines"]]
    return Batch(path, jobs, [Machine(name, window["from"], window["until"]) for name, window in windows])
