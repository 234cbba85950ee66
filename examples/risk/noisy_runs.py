"""Runs a pipeline of noisy commands again and again, and counts the promises of `run` that held.

Usage: noisy_runs.py PROGRAM RUNS [SEED]
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# These only fill the history.
FIRST_RUNS = 4
SAMPLES = 4
SECONDS = {"fetch": 0.3, "align": 0.6, "sort": 0.3}


def table() -> str:
    """Each sample passes through the three steps. A job sleeps for as long as its file says."""
    rows = ["job,kind,after,command"]
    for sample in range(SAMPLES):
        before = ""
        for kind in SECONDS:
            rows.append(f"{kind}{sample},{kind},{before},sleep $(cat {kind}{sample}.s)")
            before = f"{kind}{sample}"
    return "\n".join(rows) + "\n"


def draw_times(folder: Path, rng: random.Random) -> None:
    """A factor for the run and one for each job. One job in five takes three times as long."""
    night = rng.lognormvariate(0, 0.2)
    for sample in range(SAMPLES):
        for kind, seconds in SECONDS.items():
            own = rng.lognormvariate(0, 0.1) * (3 if rng.random() < 0.2 else 1)
            (folder / f"{kind}{sample}.s").write_text(f"{seconds * night * own:.3f}")


def first_promise(journal: Path) -> float | None:
    """The promise with which the latest run began, in seconds from its beginning."""
    lines = journal.read_text().splitlines()
    records = [json.loads(line) for line in lines if line.startswith("{")]
    begun = max(at for at, record in enumerate(records) if "run" in record or at == 0)
    promises = (record.get("promise") for record in records[begun:])
    return next((float(promise["end"]) for promise in promises if promise), None)


def main() -> None:
    program, runs = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    rng = random.Random(sys.argv[3] if len(sys.argv) > 3 else "0")
    ratios = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "jobs.csv").write_text(table())
        command = [str(program), "run", "jobs.csv", "--cores", "3", "--state", "state"]
        for run in range(runs):
            draw_times(folder, rng)
            report = subprocess.run([*command, "--format", "json"], cwd=folder, capture_output=True, check=True)
            promise = first_promise(folder / "state" / "journal.jsonl")
            if run >= FIRST_RUNS and promise is not None:
                ratios.append(promise / json.loads(report.stdout)["makespan"])
    held, ratio = sum(ratio >= 1 for ratio in ratios), statistics.median(ratios)
    print(f"{held} of {len(ratios)} promises held, at {ratio:.2f} times the end in the median")


if __name__ == "__main__":
    main()
