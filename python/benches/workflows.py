"""Times Snakemake on recorded workflows in WfFormat, as jobs that sleep, on 8 cores.

usage: workflows.py WORKFLOW.json[.gz]...
Run times are scaled so that no schedule takes less than 20 s. The rules state none.
"""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
import time
from graphlib import TopologicalSorter
from pathlib import Path

CORES = 8
LEAST_SECONDS = 20


def snakefile(path: Path) -> str:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        run = json.load(file)["workflow"]
    parents = {task["id"]: task["parents"] for task in run["specification"]["tasks"]}
    seconds = {task["id"]: task["runtimeInSeconds"] for task in run["execution"]["tasks"]}
    ends: dict[str, float] = {}
    for task in TopologicalSorter(parents).static_order():
        ends[task] = seconds[task] + max((ends[parent] for parent in parents[task]), default=0)
    scale = LEAST_SECONDS / max(sum(seconds.values()) / CORES, *ends.values())
    files = {task: f"out/{number}" for number, task in enumerate(parents)}
    rules = [f"rule all:\n    input: {list(files.values())}\n"]
    for number, (task, output) in enumerate(files.items()):
        inputs, command = (
            [files[parent] for parent in parents[task]],
            f"sleep {scale * seconds[task]:.3f}; touch {output}",
        )
        rules.append(f"rule task{number}:\n    input: {inputs}\n    output: {output!r}\n    shell: {command!r}\n")
    return "".join(rules)


def timed(folder: Path, *flags: str) -> float:
    shutil.rmtree(folder / "out", ignore_errors=True)
    began = time.perf_counter()
    command = [sys.executable, "-m", "snakemake", f"--cores={CORES}", *flags]
    ended = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    if "allotment failed" in ended.stderr:
        sys.exit(ended.stderr)
    return time.perf_counter() - began


def main(*paths: str) -> None:
    for path in map(Path, paths):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "Snakefile").write_text(snakefile(path))
            first, second = (timed(folder, "--scheduler=allotment") for _ in range(2))
            default = timed(folder)
        print(
            f"{path.name}: default {default:.1f} s; allotment {first:.1f} s at first, then {second:.1f} s", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
