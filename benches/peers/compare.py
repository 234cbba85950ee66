"""Compares allotment with min-min, HiGHS and CP-SAT on the same batches.

Peers get all cores and the better of a cold and a min-min start; building their model is free.
"""

import argparse
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import mean

from batch import Batch, read_etc, read_planted
from contest import Program, Result, contest
from model import Goal
from peers import PEERS
from plot import draw, gap

CLASSES = [f"{kind}_{jobs}{machines}" for kind, jobs, machines in product("cis", ("hi", "lo"), ("hi", "lo"))]
DURATIONS = ["uniform", "jobcorr", "inconsistent", "consistent"]
LIMITS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]
DEADLINE_LIMIT = 0.5


@dataclass(frozen=True)
class Bench:
    program: Program
    folder: Path
    seconds: float
    every: int

    def generate(self, name: str, size: str, *options: object) -> Path:
        jobs, machines = size.split("x")
        path = self.folder / f"{size} {name}"
        self.program.run("generate", *options, "--jobs", jobs, "--machines", machines, "--seed", 1, "--output", path)
        return path

    def matrices(self, size: str, etc: Path | None) -> list[Batch]:
        if etc and (etc / size).is_dir():
            return [read_etc(path) for path in sorted((etc / size).iterdir())[:: self.every]]
        return [read_etc(self.generate(f"{kind}.etc", size, kind)) for kind in CLASSES[:: self.every]]

    def makespan(self, size: str, etc: Path | None) -> list[Result]:
        batches = self.matrices(size, etc)
        results = [contest(self.program, batch, Goal.MAKESPAN, LIMITS, self.seconds) for batch in batches]
        rows = {"min-min": [result.min_min for result in results]}
        rows |= {f"{peer} {self.seconds:g} s": [result.peers[peer][0] for result in results] for peer in PEERS}
        rows |= {
            f"allotment {limit:g} s": [result.ours[at][1] for result in results] for at, limit in enumerate(LIMITS)
        }
        print(f"\n{size}: % above the best proved bound, the mean and then each of {len(results)} batches")
        for name, makespans in rows.items():
            gaps = [gap(result, makespan) for result, makespan in zip(results, makespans)]
            print(f"  {name:18}{mean(gaps):8.3f}   " + "".join(f"{each:8.3f}" for each in gaps), flush=True)
        return results

    def planted(self, goal: Goal, sizes: list[str], shapes: list[tuple[float, int]]) -> None:
        print(f"\n{goal.value}: weight on time of allotment in {DEADLINE_LIMIT} s, the peers in {self.seconds:g} s")
        print(f"  {'':42}" + "".join(f"{name:>10}" for name in ["all", "min-min", *PEERS, "allotment"]))
        for kind, size, (slack, tiers) in list(product(DURATIONS, sizes, shapes))[:: self.every]:
            options = ("planted", "--durations", kind, f"--slack={slack}", "--tiers", tiers)
            batch = read_planted(self.generate(f"{kind}, slack {slack}, {tiers} tiers.json", size, *options))
            result = contest(self.program, batch, goal, [DEADLINE_LIMIT], self.seconds)
            costs = [result.min_min, *(result.peers[peer][0] for peer in PEERS), result.ours[0][1]]
            weights = [sum(job.weight for job in batch.jobs), *(-cost for cost in costs)]
            print(f"  {batch.path.stem:42}" + "".join(f"{weight:10}" for weight in weights), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--etc", type=Path, help="a folder of ETC files for each size; default: generate them")
    parser.add_argument("--sizes", nargs="*", default=["100x16", "512x16", "1024x32", "2048x64"], help="for makespan")
    parser.add_argument("--no-deadlines", action="store_true", help="leave out tight and overloaded batches")
    parser.add_argument("--seconds", type=float, default=10, help="for each run of a peer")
    parser.add_argument("--every", type=int, default=1, help="take one batch in so many; all take over an hour")
    parser.add_argument("--plot", type=Path, help="draw quality against time to this SVG file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Program(options.program), Path(folder), options.seconds, options.every)
        sets = {size: bench.makespan(size, options.etc) for size in options.sizes}
        if options.plot and sets:
            draw(sets, options.seconds, options.plot)
        if not options.no_deadlines:
            bench.planted(Goal.FIT, ["100x50", "500x20"], [(0.01, 0), (0.01, 4)])
            bench.planted(Goal.WEIGHT, ["100x10", "500x20"], [(-0.15, 4)])


if __name__ == "__main__":
    main()
