"""Compares allotment with HEFT and with CP-SAT on problems with dependencies and resources.

Each folder is one set. Its rows give the mean percent above the best known value, or, where there is none, above the
best value that a contestant reached. A star marks a value that the contestant proved optimal, and the last row gives
their share. CP-SAT gets all cores, and building its model is free. It starts from HEFT, or for a sum from allotment's
plan after 10 ms, and is credited with its start if it finds nothing better.
"""

import argparse
import csv
import json
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import pipeline_peer
from contest import Program
from pipeline_problems import Json, cluster, read

START_SECONDS = 0.01


def value(schedule: Json) -> float:
    return float(schedule["objective_value" if "objective_value" in schedule else "makespan"])


class Result(NamedTuple):
    value: float
    is_proved: bool


def result(schedule: Json) -> Result:
    return Result(value(schedule), schedule["status"] == "optimal")


@dataclass(frozen=True)
class Contest:
    program: Program
    path: Path
    limits: list[float]
    threads: int
    peer_seconds: float

    def check(self, schedule: Json) -> None:
        verdict = self.program.run("check", self.path, "-", text=json.dumps(schedule))
        if verdict.returncode:
            raise RuntimeError(verdict.stdout)

    def solve(self, *options: object) -> Json:
        schedule: Json = json.loads(self.program.run("solve", self.path, "--format", "json", *options).stdout)
        self.check(schedule)
        return schedule

    def run(self, problem: Json) -> tuple[dict[str, Result], float]:
        """Each contestant's result, and the bound that allotment proved."""
        self.path.write_text(json.dumps(problem))
        heft = self.solve("--solver", "heft")
        results = {"HEFT": result(heft)}
        if self.peer_seconds:
            start = self.solve("--time-limit", START_SECONDS) if "objective_value" in heft else heft
            found = pipeline_peer.solve(problem, start, self.peer_seconds)
            peer = Result(value(start), False)
            if found:
                self.check(found[0])
                peer = Result(min(peer.value, found[1]), found[2])
            results[f"CP-SAT {self.peer_seconds:g} s"] = peer
        ours = [self.solve("--time-limit", limit, "--threads", self.threads) for limit in self.limits]
        results |= {f"{limit:g} s": result(schedule) for limit, schedule in zip(self.limits, ours)}
        return results, ours[-1]["objective_bound" if "objective_value" in heft else "lower_bound"]

    def report(self, title: str, problems: dict[str, Json], best_known: dict[str, float]) -> None:
        rows: list[list[float]] = []
        proofs: list[list[bool]] = []
        for name, problem in problems.items():
            results, bound = self.run(problem)
            values = [each.value for each in results.values()]
            if bound > min(values):
                raise RuntimeError(f"{name}: the bound {bound} is above a schedule of {min(values)}")
            best = best_known.get(name, min(values))
            if not rows:
                print(f"\n{title:36}" + "".join(f"{column:>13} " for column in [*results, "gap"]))
            rows.append([percent_above(each, best) for each in values] + [percent_above(values[-1], bound)])
            proofs.append([each.is_proved for each in results.values()])
            cells = (f"{cell:13.2f}{'*' if star else ' '}" for cell, star in zip(rows[-1], [*proofs[-1], False]))
            print(f"  {name:34}{''.join(cells)}  {values[-1]:.0f}", flush=True)
        print(f"  {'mean':34}" + "".join(f"{mean(column):13.2f} " for column in zip(*rows)))
        print(f"  {'proved optimal':34}" + "".join(f"{mean(column):14.0%}" for column in zip(*proofs)))


def percent_above(found: float, best: float) -> float:
    return 100 * (found / best - 1) if best else float("inf") if found else 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("folders", type=Path, nargs="*", help="of .fjs, .jsp, .sm, WfFormat or problem files")
    parser.add_argument("--best", type=Path, help="a table with the columns instance and best_known")
    parser.add_argument("--cluster", type=int, nargs="*", default=[], metavar="JOBS", help="generate cluster batches")
    parser.add_argument("--seeds", type=int, default=1, help="cluster batches of each size")
    parser.add_argument("--limits", type=float, nargs="+", default=[0.01, 0.1, 1], help="seconds for allotment")
    parser.add_argument("--threads", type=int, default=1, help="for allotment")
    parser.add_argument("--seconds", type=float, default=10, help="for CP-SAT; 0 leaves it out")
    parser.add_argument("--every", type=int, default=1, help="take one file in so many")
    options = parser.parse_args()
    table = csv.DictReader(options.best.read_text().splitlines() if options.best else [])
    known = {Path(row["instance"]): float(row["best_known"]) for row in table if row["best_known"]}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "problem.json")
        contest = Contest(Program(options.program), path, options.limits, options.threads, options.seconds)
        for folder in options.folders:
            files = sorted(folder.iterdir())[:: options.every]
            # Two sets may each have a file of one name.
            best_known = {it.name: best for it, best in known.items() if it.parent.name in ("", folder.name)}
            contest.report(folder.name, {file.name: read(file) for file in files}, best_known)
        for objective in pipeline_peer.OBJECTIVES if options.cluster else []:
            draws = product(options.cluster, range(options.seeds))
            batches = {f"{jobs} jobs, seed {seed}": cluster(jobs, objective, seed) for jobs, seed in draws}
            contest.report(f"cluster, {objective}", batches, {})


if __name__ == "__main__":
    main()
