"""Runs every contestant on one batch, and checks every schedule."""

import json
import subprocess
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from batch import Assignment, Batch
from model import Goal, build
from peers import PEERS, ask

# Pairs of seconds and the cost reached by then: the makespan in ticks, or else minus the weight on time.
Trace = list[tuple[float, float]]


@dataclass(frozen=True)
class Program:
    path: Path

    def run(self, *arguments: object, text: str | None = None) -> subprocess.CompletedProcess[str]:
        command = [str(self.path), *map(str, arguments)]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{' '.join(command)}: {done.stderr}")
        return done

    def solve(self, batch: Batch, *options: object) -> dict[str, Any]:
        text = self.run("solve", batch.path, "--format", "json", *options).stdout
        if not self.accepts(batch, text):
            raise RuntimeError(f"{batch.path}: the schedule for {options} is invalid")
        schedule: dict[str, Any] = json.loads(text, parse_float=Decimal)
        return schedule

    def accepts(self, batch: Batch, schedule: str) -> bool:
        return self.run("check", batch.path, "-", text=schedule).returncode == 0


@dataclass(frozen=True)
class Result:
    min_min: float
    # One run of allotment for each time limit.
    ours: Trace
    # For each peer: the cost of its best valid schedule, and every solution of both its runs.
    peers: dict[str, tuple[float, Trace]]
    # The best bound on the makespan that any of them proved.
    bound: float


def cost(batch: Batch, goal: Goal, assignment: Assignment) -> float:
    if goal is not Goal.MAKESPAN:
        return -sum(job.weight for job, at in zip(batch.jobs, assignment) if at is not None)
    loads = [0] * len(batch.machines)
    for job, at in zip(batch.jobs, assignment):
        if at is None:
            return float("inf")
        loads[at] += job.durations[at] or 0
    return max(loads)


def contest(program: Program, batch: Batch, goal: Goal, limits: list[float], seconds: float) -> Result:
    start = batch.assignment(program.solve(batch, "--solver", "min-min"))
    schedules = [program.solve(batch, "--time-limit", limit) for limit in limits]
    ours = [(float(found["solve_seconds"]), cost(batch, goal, batch.assignment(found))) for found in schedules]
    bound: float = max(batch.ticks(found["lower_bound"] or 0) for found in schedules)

    model, peers = build(batch, goal, start), {}
    for peer in PEERS:
        # A peer that finds nothing still has its start.
        best, trace = cost(batch, goal, start), []
        for warm in (False, True):
            answer = ask(peer, model, seconds, warm)
            found = model.assignment(answer.values, len(batch.jobs))
            if answer.values and not program.accepts(batch, batch.schedule(found)):
                print(f"{batch.path.name}: {peer} returned an invalid schedule, which does not count")
                continue
            best, bound = min(best, cost(batch, goal, found)), max(bound, answer.bound)
            trace += answer.trace
            if answer.values and (goal is Goal.FIT or answer.bound >= best - 1e-9 * abs(best)):
                break
        peers[peer] = (best, sorted(trace))
    return Result(cost(batch, goal, start), ours, peers, bound)
