"""Measures `allotment run` against xargs, make and Slurm's own dependencies, and kills it at random.

The trials on Slurm need SLURM_CONF to name the cluster of scripts/slurm-cluster.
"""

import argparse
import gzip
import json
import os
import random
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

PROGRAM = os.environ.get("ALLOTMENT", "allotment")
RUN = [PROGRAM, "run", "batch.json", "--state", "state", "--output", "report.json"]
SHELL = ["bash", "-e", "-o", "pipefail", "-c"]
NOBODY = 65534


@dataclass
class Task:
    name: str
    seconds: float
    after: list[str]


def as_user() -> dict[str, Any]:
    """Slurm treats root unlike anyone else."""
    return {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}


def timed(command: list[str], folder: Path, given: str = "") -> float:
    began = time.perf_counter()
    with (folder / "said").open("a") as said:
        subprocess.run(command, cwd=folder, input=given, text=True, check=True, stderr=said, **as_user())
    return time.perf_counter() - began


def new_batch(parent: Path, jobs: list[dict[str, Any]]) -> Path:
    folder = Path(tempfile.mkdtemp(dir=parent))
    folder.chmod(0o777)
    (folder / "batch.json").write_text(json.dumps({"jobs": jobs}))
    return folder


def overhead(scratch: Path, count: int, cores: int, rounds: int) -> None:
    for command, words in [(["true"], ["true"]), ("true", [*SHELL, "true"])]:
        ours, theirs = [], []
        for _ in range(rounds):
            folder = new_batch(scratch, [{"name": f"j{n}", "command": command} for n in range(count)])
            theirs.append(timed(["xargs", f"-P{cores}", "-n1", *words], folder, "x\n" * count))
            ours.append(timed([*RUN, f"--cores={cores}"], folder))
        run, xargs = statistics.median(ours), statistics.median(theirs)
        print(f"{count} x {json.dumps(command)}: run {run:.2f} s, xargs {xargs:.2f} s, ratio {run / xargs:.2f}")


def read_workflow(path: Path, cores: int, seconds: float) -> list[Task]:
    """The tasks in the file's order, scaled so that no schedule on these cores takes less than `seconds`."""
    workflow = json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())["workflow"]
    took = {task["id"]: task["runtimeInSeconds"] for task in workflow["execution"]["tasks"]}
    parents = {task["id"]: task["parents"] for task in workflow["specification"]["tasks"]}
    ends: dict[str, float] = {}
    for name in TopologicalSorter(parents).static_order():
        ends[name] = took[name] + max((ends[parent] for parent in parents[name]), default=0)
    scale = seconds / max(max(ends.values()), sum(took.values()) / cores)
    short = {name: f"t{n}" for n, name in enumerate(parents)}
    return [Task(short[name], round(took[name] * scale, 3), [short[it] for it in parents[name]]) for name in parents]


def as_jobs(tasks: list[Task]) -> list[dict[str, Any]]:
    return [{"name": t.name, "work": t.seconds, "after": t.after, "command": ["sleep", str(t.seconds)]} for t in tasks]


def against_make(scratch: Path, path: Path, cores: int, seconds: float) -> None:
    tasks = read_workflow(path, cores, seconds)
    folder = new_batch(scratch, as_jobs(tasks))
    rules = [f"{task.name}: {' '.join(task.after)}\n\tsleep {task.seconds}\n" for task in tasks]
    (folder / "Makefile").write_text(f"all: {' '.join(task.name for task in tasks)}\n{''.join(rules)}")
    make = timed(["make", "--silent", "--no-builtin-rules", f"-j{cores}"], folder)
    run = timed([*RUN, f"--cores={cores}"], folder)
    plan = json.loads((folder / "report.json").read_text())["planned_makespan"]
    late = f"{run / plan - 1:+.1%}"
    print(f"{path.name}, {len(tasks)} jobs: plan {plan:.2f} s, run {run:.2f} s ({late}), make {make:.2f} s")


def reruns(scratch: Path) -> None:
    """40 samples pass two steps, and are then merged in four groups and once more."""
    rules = {f"a{n}": [f"in{n}"] for n in range(40)} | {f"b{n}": [f"a{n}"] for n in range(40)}
    rules |= {f"g{n}": [f"b{it}" for it in range(n, 40, 4)] for n in range(4)} | {"all": [f"g{n}" for n in range(4)]}
    lines = {out: f"cat {' '.join(ins)} > {out}; echo {out} >> ran" for out, ins in rules.items()}
    jobs = [{"name": out, "inputs": ins, "outputs": [out], "command": lines[out]} for out, ins in rules.items()]
    for command in [RUN, ["make", "--silent", "all"]]:
        folder = new_batch(scratch, jobs)
        (folder / "Makefile").write_text("".join(f"{it}: {' '.join(rules[it])}\n\t{lines[it]}\n" for it in rules))
        for n in range(40):
            (folder / f"in{n}").write_text("old")
        timed(command, folder)
        (folder / "ran").unlink()
        time.sleep(0.1)
        (folder / "in17").write_text("new")
        timed(command, folder)
        print(f"{Path(command[0]).name} reran", *sorted((folder / "ran").read_text().split()))


def memory(scratch: Path, count: int, rounds: int) -> None:
    folder = new_batch(scratch, [{"name": f"j{n}", "command": ["true"]} for n in range(count)])
    for number in range(1, rounds + 1):
        with subprocess.Popen(RUN, cwd=folder, stderr=subprocess.DEVNULL) as run:
            peak = os.wait4(run.pid, 0)[2].ru_maxrss
        files = [it.stat().st_size for it in (folder / "state").rglob("*")]
        print(f"run {number}: {peak / 1024:.1f} MiB; the state has {len(files)} files, {sum(files) / 1e6:.1f} MB")


def sbatch(folder: Path, *options: str, **user: Any) -> str:
    command = ["sbatch", "--parsable", "--output=/dev/null", *options]
    return str(subprocess.check_output(command, cwd=folder, text=True, **user)).strip()


def queued(name: str, *options: str) -> int:
    return len(subprocess.check_output(["squeue", "--noheader", f"--name={name}", *options]).splitlines())


@contextmanager
def crowded(scratch: Path, waiting: int) -> Iterator[None]:
    """Meanwhile this process's own user keeps so many jobs of 2 s waiting."""
    name, stop = f"crowd-{os.getpid()}", threading.Event()

    def top_up() -> None:
        for _ in range(waiting - queued(name, "--states=pending")):
            sbatch(scratch, f"--job-name={name}", "--wrap=sleep 2")

    def keep_up() -> None:
        while not stop.wait(0.5):
            top_up()

    while queued(name, "--states=pending") < waiting:
        top_up()
    thread = threading.Thread(target=keep_up)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        subprocess.run(["scancel", f"--name={name}"], check=True)
        while queued(name):
            time.sleep(0.2)


def samples() -> list[Task]:
    """Eight samples of six steps, between a first and a last job."""
    draw, tasks = random.Random(1), [Task("first", 1, [])]
    for sample in range(8):
        for step in range(6):
            after = tasks[-1].name if step else "first"
            tasks.append(Task(f"s{sample}-{step}", round(draw.uniform(0.5, 3), 2), [after]))
    return [*tasks, Task("last", 1, [f"s{sample}-5" for sample in range(8)])]


def against_dependencies(scratch: Path, waiting: int) -> None:
    tasks = samples()
    folder = new_batch(scratch, as_jobs(tasks))
    with crowded(scratch, waiting):
        began = time.perf_counter()
        ids: dict[str, str] = {}
        for task in tasks:
            after = [f"--dependency=afterok:{':'.join(ids[it] for it in task.after)}"] if task.after else []
            options = [f"--job-name={folder.name}", *after, f"--wrap=sleep {task.seconds}"]
            ids[task.name] = sbatch(folder, *options, **as_user())
        while queued(folder.name):
            time.sleep(0.2)
        slurm = time.perf_counter() - began
    with crowded(scratch, waiting):
        run = timed([*RUN, "--on=slurm"], folder)
    print(f"{len(tasks)} jobs, {waiting} others: run {run:.1f} s, --dependency {slurm:.1f} s, ratio {run / slurm:.2f}")


def kills(scratch: Path, count: int, on_slurm: bool) -> None:
    """Kills each run at random moments until it ends. A job that ran twice leaves two marks."""
    draw, length = random.Random(1), 0.5 if on_slurm else 0.1
    jobs = [
        {
            "name": f"j{n}",
            "after": [f"j{it}" for it in draw.sample(range(n), min(n, 1))],
            "command": f"echo start {n} >> marks; sleep {draw.uniform(0, length):.3f}; echo end {n} >> marks",
        }
        for n in range(20)
    ]
    command = [*RUN, "--resume", "--on=slurm" if on_slurm else "--cores=4"]
    once = Counter(f"{mark} {n}" for mark in ["start", "end"] for n in range(len(jobs)))
    whole = timed(command, new_batch(scratch, jobs))
    killed = batches = wrong = 0
    while killed < count:
        folder, status = new_batch(scratch, jobs), -signal.SIGKILL.value
        while status == -signal.SIGKILL.value:
            with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, **as_user()) as run:
                time.sleep(draw.uniform(0, whole / 2))
                run.kill()
            status = run.returncode
            killed += status < 0
        batches += 1
        wrong += status != 0 or Counter((folder / "marks").read_text().splitlines()) != once
    print(f"{killed} kills in {batches} batches; in {wrong} a job did not start and end exactly once")
    if wrong:
        raise SystemExit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=["overhead", "make", "reruns", "memory", "slurm", "kills", "slurm-kills"])
    parser.add_argument("workflows", nargs="*", type=Path, help="WfFormat files, for make")
    parser.add_argument("--count", type=int, help="jobs for overhead (10,000) and memory (5000), or kills (100)")
    parser.add_argument("--cores", type=int, help="by default this computer's for overhead, and else 8")
    parser.add_argument("--rounds", type=int, default=3, help="of overhead and memory")
    parser.add_argument("--seconds", type=float, default=20, help="the lower bound to which a workflow is scaled")
    parser.add_argument("--others", type=int, default=0, help="the jobs that another user keeps waiting, for slurm")
    flags = parser.parse_intermixed_args()
    if flags.trial.startswith("slurm") and "SLURM_CONF" not in os.environ:
        parser.error("set SLURM_CONF")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        scratch.chmod(0o755)
        match flags.trial:
            case "overhead":
                overhead(scratch, flags.count or 10_000, flags.cores or os.cpu_count() or 1, flags.rounds)
            case "make":
                for path in flags.workflows:
                    against_make(scratch, path, flags.cores or 8, flags.seconds)
            case "reruns":
                reruns(scratch)
            case "memory":
                memory(scratch, flags.count or 5000, flags.rounds)
            case "slurm":
                against_dependencies(scratch, flags.others)
            case _:
                kills(scratch, flags.count or 100, flags.trial == "slurm-kills")


if __name__ == "__main__":
    main()
