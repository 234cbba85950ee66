"""The plug-in's choices, through Snakemake's interface alone."""

import logging
from collections import defaultdict

from snakemake.io import AnnotatedString
from snakemake_interface_scheduler_plugins import tests

from snakemake_scheduler_plugin_allotment import Scheduler
from snakemake_scheduler_plugin_allotment.size_log import RUNS_OF_A_RULE, SizeLog


class TestTheInterface(tests.TestSchedulerBase):
    __test__ = True

    def get_scheduler_cls(self):
        return Scheduler

    def get_scheduler_settings(self):
        return None


def job(name, minutes, cores=1):
    return tests.DummyJob([], [AnnotatedString(name)], {"_cores": cores, "_job_count": 1, "runtime": minutes})


def decider(jobs, dependencies):
    dag = tests.DummyDAG()
    dag._jobs, dag._dependencies = jobs, dependencies
    scheduler = Scheduler(dag, None, logging.getLogger())

    def decide(ready, cores, ended=(), starts=100):
        dag._finished.update(ended)
        chosen = scheduler.select_jobs(
            set(ready), list(jobs), {"_cores": cores, "_job_count": starts}, defaultdict(int)
        )
        jobs[:] = [other for other in jobs if other not in chosen]
        return set(chosen)

    return decide


def test_an_urgent_wide_job_is_not_starved_but_short_jobs_pass_it():
    first, beside = job("first", 1), job("beside", 10)
    wide, tail, short, long = job("wide", 5, cores=2), job("tail", 100), job("short", 2), job("long", 30)
    after = {wide: [first], short: [first], long: [first], tail: [wide]}
    decide = decider([first, beside, wide, tail, short, long], after)
    assert decide([first, beside], 2) == {first, beside}
    assert decide([wide, short, long], 1, ended=[first]) == {short}
    assert decide([wide, long], 2, ended=[beside, short]) == {wide}


def test_only_offered_jobs_start_and_no_faster_than_allowed():
    jobs = [job(str(minutes), minutes) for minutes in (4, 3, 2, 1)]
    decide = decider(list(jobs), {})
    started = decide(jobs, 4, starts=1)
    assert len(started) == 1
    last = [other for other in jobs if other not in started][-1:]
    assert decide(last, 3) == set(last)


def test_the_log_of_sizes_stays_short_and_survives_damage(tmp_path):
    SizeLog(tmp_path).add(("rule", str(at), at) for at in range(3 * RUNS_OF_A_RULE))
    path = tmp_path / "allotment" / "input-sizes.jsonl"
    path.write_bytes(b'\xff\n[1]\n["a", "b", 1e999, 0]\n' + path.read_bytes() + b'["cut", "sh')
    assert SizeLog(tmp_path).starts[str(3 * RUNS_OF_A_RULE - 1)].size == 3 * RUNS_OF_A_RULE - 1
    assert len(path.read_text().splitlines()) == RUNS_OF_A_RULE
