"""The plug-in in the real Snakemake. Jobs note their starts in a file, so no test looks at a clock."""

import json
import subprocess
import sys
from collections import Counter
from textwrap import dedent, indent

import pytest

FAILURE = "The scheduler allotment failed"


@pytest.fixture
def snakemake(tmp_path):
    def run(snakefile, *flags, scheduler="allotment", failures=0):
        (tmp_path / "Snakefile").write_text(snakefile)
        (tmp_path / "log").write_text("")
        command = [sys.executable, "-m", "snakemake", "--scheduler", scheduler, "--forceall", *flags]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
        assert (ended.returncode, ended.stderr.count(FAILURE)) == (0, failures), ended.stderr
        return (tmp_path / "log").read_text().split()

    return run


def rule(name, inputs=(), output=None, does="true", more=""):
    output = output or repr(name)
    shell = f"echo {name}{{wildcards}} >> log; {does}; touch {{output}}"
    return (
        f"rule {name}:\n    input: {list(inputs)}\n    output: {output}\n{indent(more, '    ')}\n    shell: {shell!r}\n"
    )


def targets(*files):
    return f"rule all:\n    input: {list(files)}\n"


def test_it_starts_from_the_stated_runtime_but_keeps_to_priorities(snakemake):
    rules = [
        rule("short", more="resources: runtime=5"),
        rule("first", more="resources: runtime=1"),
        rule("second", ["first"], more="resources: runtime=lambda wildcards: 60"),
        rule("vip", more="priority: 1\nresources: runtime=1"),
    ]
    # On one core every order is as good, so only the ranks tell them apart.
    assert snakemake(targets("short", "second", "vip") + "".join(rules), "-c1") == ["vip", "first", "second", "short"]


def test_it_learns_from_a_run_under_another_scheduler(snakemake):
    quick = [f"quick{at}" for at in range(6)]
    snakefile = targets(*quick, "slow") + "".join(map(rule, quick)) + rule("slow", does="sleep 2")
    snakemake(snakefile, "-c7", scheduler="greedy")
    assert "slow" in snakemake(snakefile, "-c2")[:2]


def test_it_learns_from_the_sizes_of_inputs_that_are_gone(snakemake, tmp_path):
    def workflow(*sizes):
        unpack = rule("unpack", output="temp('{n}.in')", does="head -c {wildcards.n} /dev/zero > {output}")
        work = rule("work", ["{n}.in"], "'{n}.out'", "sleep $(({wildcards.n} / 1000))")
        return targets(*(f"{size}.out" for size in sizes)) + unpack + work

    snakemake(workflow(1000, 2000, 3000), "-c3")
    lines = (tmp_path / ".snakemake/allotment/input-sizes.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)[:3] for line in lines) == [["work", f"{n}.out", n] for n in (1000, 2000, 3000)]

    # Asked about a sample that it has never seen, it goes by the size.
    probe = "onstart:\n    from snakemake_scheduler_plugin_allotment.run_times import RunTimes\n"
    probe += "    times, jobs = RunTimes(workflow.dag), [job for job in workflow.dag.jobs if job.name == 'work']\n"
    probe += "    times.learn(jobs, {})\n"
    probe += (
        "    open('log', 'a').write(f'{times.seconds(jobs[0], 1100, None)} {times.seconds(jobs[0], 2900, None)} ')\n"
    )
    small, large = map(float, snakemake(workflow(10) + probe, "-c1")[:2])
    assert 1.3 * small < large


def test_temporary_files_go_as_soon_as_that_costs_nothing(snakemake):
    make, use = rule("make", output="temp('{n}.tmp')"), rule("use", ["{n}.tmp"], "'{n}.out'")
    started = snakemake(targets(*(f"{n}.out" for n in range(5))) + make + use, "-c1")
    assert [name[:3] for name in started] == ["mak", "use"] * 5


def test_it_keeps_to_cores_and_resources(snakemake):
    def holding(name, amount):
        return f"echo {name}:{amount} >> log; sleep 0.3; echo {name}:-{amount} >> log"

    wide = rule("wide", output="'{n}.wide'", does=holding("cores", 3), more="threads: 3\nresources: runtime=2")
    gpu = rule("gpu", output="'{n}.gpu'", does=holding("gpu", 1), more="threads: 0\nresources: gpu=1, runtime=1")
    files = [f"{n}.{kind}" for n in range(3) for kind in ("wide", "gpu")]
    used, peak = Counter(), Counter()
    for event in snakemake(targets(*files) + wide + gpu, "-c4", "--resources", "gpu=2"):
        name, _, amount = event.partition(":")
        used[name] += int(amount or 0)
        peak |= used
    assert peak["cores"] == 3
    assert peak["gpu"] in (1, 2)


def test_checkpoints_pipes_retries_and_resources_that_read_inputs(snakemake):
    snakefile = dedent("""
        def parts(wildcards):
            folder = checkpoints.split.get().output[0]
            return expand("{part}.done", part=glob_wildcards(folder + "/{part}.txt").part)

        rule all:
            input: parts, "piped", "flaky"
        checkpoint split:
            output: directory("parts")
            shell: "mkdir parts; echo 2 | tee parts/a.txt parts/b.txt"
        rule copy:
            input: "parts/{part}.txt"
            output: "{part}.copy"
            shell: "cp {input} {output}"
        rule work:
            input: "{part}.copy"
            output: "{part}.done"
            resources: gpu=lambda wildcards, input: int(open(input[0]).read()) if os.path.exists(input[0]) else 0
            shell: "echo begin >> log; sleep 0.3; echo end >> log; touch {output}"
        rule send:
            output: pipe("stream")
            shell: "echo x > {output}"
        rule receive:
            input: "stream"
            output: "piped"
            shell: "cat {input} > {output}"
        rule retry:
            output: "flaky"
            retries: 1
            shell: "if [ -e tried ]; then touch {output}; else touch tried; false; fi"
    """)
    assert snakemake("import os\n" + snakefile, "-c4", "--resources", "gpu=2") == ["begin", "end"] * 2


def test_after_a_failure_snakemake_takes_over(snakemake):
    broken = "from snakemake_scheduler_plugin_allotment import ready\nready.ReadyJobs.choose = None\n"
    assert snakemake(broken + targets("b") + rule("a") + rule("b", ["a"]), "-c1", failures=1) == ["a", "b"]
